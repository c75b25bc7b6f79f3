//! Matches a query against a few short texts that are in no index.

use super::forms::other_forms;
use super::grammar::{Node, Text};
use super::tokenizer::stands_alone;
use super::word::Word;
use super::{Highlighter, Query};
use crate::model::is_stop_word;

/// How far from the query a match may be. Each is tried only if those before it found nothing.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Reach {
    Exact,
    Prefixes,
    MostWords,
    AnyWord,
}

impl Query {
    /// The positions of the texts that match, best first, and otherwise in their order.
    pub fn scan(&self, texts: &[&str], reach: Reach) -> Vec<usize> {
        let Some(root) = &self.root else { return Vec::new() };
        let holders = |node: &Node, completes| {
            let holds = holding(node, texts, completes);
            Vec::from_iter((0..texts.len()).filter(|at| holds[*at]))
        };
        let mut found = holders(root, false);
        if found.is_empty() && self.has_operators {
            found = holders(&Node::Text(self.literal()), false);
        }
        if found.is_empty() && reach >= Reach::Prefixes {
            found = holders(root, true);
        }
        if found.is_empty() && reach >= Reach::MostWords && !self.is_strict() {
            let keywords = keywords(&self.words);
            let enough = if reach == Reach::AnyWord { 1 } else { keywords.len() / 2 + 1 };
            let mut counts = vec![0; texts.len()];
            keywords.iter().flat_map(|word| holders(word, false)).for_each(|at| counts[at] += 1);
            found.extend((0..texts.len()).filter(|at| counts[*at] >= enough));
            found.sort_by_key(|at| std::cmp::Reverse(counts[*at]));
        }
        found
    }
}

/// For each text, whether it matches. `completes` takes words outside quotes as prefixes.
fn holding(node: &Node, texts: &[&str], completes: bool) -> Vec<bool> {
    let joined = |nodes: &[Node], start: bool, join: fn(bool, bool) -> bool| {
        nodes.iter().fold(vec![start; texts.len()], |so_far, node| {
            let next = holding(node, texts, completes);
            so_far.into_iter().zip(next).map(|(one, other)| join(one, other)).collect()
        })
    };
    match node {
        Node::Everything => vec![true; texts.len()],
        Node::And(nodes) => joined(nodes, true, |one, other| one && other),
        Node::Or(nodes) => joined(nodes, false, |one, other| one || other),
        Node::Not(node) => holding(node, texts, false).into_iter().map(|holds| !holds).collect(),
        Node::Text(sought) => {
            let spellings = spellings(sought, completes);
            texts.iter().map(|text| spellings.is_in(text)).collect()
        }
    }
}

fn spellings(Text { words, is_quoted, is_prefix }: &Text, completes: bool) -> Highlighter {
    let mut spellings = Highlighter::default();
    let Some(last) = words.last() else { return spellings };
    let mut typed = Vec::from_iter(words.iter().map(|word| vec![word.text.clone()]));
    if words.len() == 1 && !is_quoted && !is_prefix {
        typed[0].extend(other_forms(&last.text));
    }
    spellings.add_sequence(typed, *is_prefix || (completes && !is_quoted && last.text.len() > 2));
    // Lets `getUser` and `get_user` find each other.
    let parts = words.iter().flat_map(|word| &word.runs).map(|part| vec![part.clone()]);
    let parts = Vec::from_iter(parts);
    if !is_quoted && parts.len() > 1 {
        spellings.add_sequence(parts, false);
    }
    spellings
}

/// Each distinct word that says something. Characters that stand alone are taken in pairs.
fn keywords(words: &[Word]) -> Vec<Node> {
    let is_character = |word: &Word| word.text.starts_with(stands_alone);
    let runs = words.chunk_by(|one, next| is_character(one) && is_character(next));
    let mut keywords = Vec::new();
    for group in runs.flat_map(|run| run.windows(run.len().min(2))) {
        let node = Node::Text(Text { words: group.to_vec(), is_quoted: false, is_prefix: false });
        if !is_stop_word(&group[0].text) && !keywords.contains(&node) {
            keywords.push(node);
        }
    }
    keywords
}

#[test]
fn texts_are_matched_by_the_query_language() {
    let texts =
        ["Run the migrations before get_user tests", "Deploy on Fridays", "배포는 금요일에"];
    for (query, reach, found) in [
        ("migrate", Reach::Exact, &[0][..]),
        ("getUser OR friday", Reach::Exact, &[0, 1]),
        (r#""the migrations" NOT deploy"#, Reach::Exact, &[0]),
        (r#""migrations the""#, Reach::AnyWord, &[]),
        ("depl", Reach::Exact, &[]),
        ("depl*", Reach::Exact, &[1]),
        ("배포", Reach::Prefixes, &[2]),
        ("deploy to staging", Reach::MostWords, &[]),
        ("do the tests deploy on friday", Reach::AnyWord, &[1, 0]),
        ("=>", Reach::AnyWord, &[]),
    ] {
        assert_eq!(Query::parse(query).scan(&texts, reach), found, "{query}");
    }
}
