//! Reads a query. Nothing is a syntax error: what is not syntax is text.

use std::fmt;

use super::word::{Word, is_number, words};
use crate::model::limits;

#[derive(Clone, Debug, PartialEq)]
pub enum Node {
    Everything,
    Text(Text),
    And(Vec<Node>),
    Or(Vec<Node>),
    Not(Box<Node>),
}

/// Words that must stand together: a phrase in quotes, or something like `ask-codex`.
#[derive(Clone, Debug, PartialEq)]
pub struct Text {
    pub words: Vec<Word>,
    pub is_quoted: bool,
    pub is_prefix: bool,
}

impl Text {
    /// As are `utf-8` and `v1.2`, whose numbers mean nothing alone.
    pub fn is_numbered(&self) -> bool {
        matches!(&self.words[..], [_, numbers @ ..] if !numbers.is_empty() && numbers.iter().all(|word| is_number(&word.text)))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Query {
    /// `None` if there is nothing to look for, as in `=>`.
    pub(super) root: Option<Node>,
    /// Every word in order, with operators taken as words.
    pub(super) words: Vec<Word>,
    pub(super) has_operators: bool,
    has_negation: bool,
    has_quotes: bool,
}

#[derive(Clone, Debug, PartialEq)]
enum Lexeme {
    Open,
    Close,
    And,
    Or,
    Not,
    Leaf(Node),
}

impl Query {
    pub fn parse(text: &str) -> Self {
        let lexemes = lex(text);
        let has_operators =
            lexemes.iter().any(|lexeme| matches!(lexeme, Lexeme::And | Lexeme::Or | Lexeme::Not));
        let has_quotes = lexemes
            .iter()
            .any(|lexeme| matches!(lexeme, Lexeme::Leaf(Node::Text(text)) if text.is_quoted));
        let has_negation = lexemes.contains(&Lexeme::Not);
        let root = match text.trim() {
            "" => Some(Node::Everything),
            _ => alternatives(&mut lexemes.into_iter(), 0),
        };
        let mut words = words(text);
        words.truncate(limits::QUERY_WORDS);
        Self { root, words, has_operators, has_negation, has_quotes }
    }

    /// Text in which nothing is syntax.
    pub fn plain(text: &str) -> Self {
        Self::parse(
            &text
                .replace(['"', '“', '”', '(', ')', '*'], " ")
                .replace("AND", "and")
                .replace("OR", "or")
                .replace("NOT", "not"),
        )
    }

    /// All of it as one phrase: what looked like operators may be part of a message.
    pub(super) fn literal(&self) -> Text {
        Text { words: self.words.clone(), is_quoted: true, is_prefix: false }
    }

    pub fn is_everything(&self) -> bool {
        self.root == Some(Node::Everything)
    }

    pub fn word_count(&self) -> usize {
        self.words.len()
    }

    pub fn is_blank(&self) -> bool {
        self.root.is_none()
    }

    /// Quotes or operators say exactly what is wanted, unless they are part of something pasted.
    pub fn is_strict(&self) -> bool {
        const PASTED_WORDS: usize = 12;
        let is_short = self.words.len() < PASTED_WORDS;
        self.has_negation || (is_short && (self.has_operators || self.has_quotes))
    }
}

fn lex(query: &str) -> Vec<Lexeme> {
    let mut lexemes = Vec::new();
    let mut room = limits::QUERY_WORDS;
    let mut leaf = |text: &str, is_quoted, is_prefix| {
        let mut words = words(text);
        words.truncate(room);
        room -= words.len();
        (!words.is_empty()).then_some(Lexeme::Leaf(Node::Text(Text {
            words,
            is_quoted,
            is_prefix,
        })))
    };
    let (mut rest, mut previous) = (query.trim_start(), "");
    while !rest.is_empty() {
        let quoted = rest.strip_prefix(['"', '“']).and_then(|inner| inner.split_once(['"', '”']));
        if let Some(after) = rest.strip_prefix('(') {
            lexemes.push(Lexeme::Open);
            rest = after;
        } else if let Some((phrase, after)) = quoted {
            lexemes.extend(leaf(phrase, true, after.starts_with('*') || phrase.ends_with('*')));
            rest = after.trim_start_matches('*');
        } else {
            let (chunk, after) = rest.split_once(char::is_whitespace).unwrap_or((rest, ""));
            let text = chunk.trim_end_matches(')');
            let unclosed = text.matches('(').count().saturating_sub(text.matches(')').count());
            lexemes.extend(match text {
                "AND" => Some(Lexeme::And),
                "OR" => Some(Lexeme::Or),
                "NOT" if !is_part_of_message(previous, after) => Some(Lexeme::Not),
                "*" => Some(Lexeme::Leaf(Node::Everything)),
                _ => leaf(text, false, text.ends_with('*') && !text.ends_with("**")),
            });
            lexemes
                .extend(vec![Lexeme::Close; (chunk.len() - text.len()).saturating_sub(unclosed)]);
            (rest, previous) = (after, chunk);
        }
        rest = rest.trim_start();
    }
    // Operators with nothing to work on are what was searched for.
    match lexemes.iter().any(|lexeme| matches!(lexeme, Lexeme::Leaf(_))) {
        true => lexemes,
        false => leaf(query, false, false).into_iter().collect(),
    }
}

/// Whether a `NOT` between these is shouted by a program, as in `NOT NULL` or `DO NOT`.
fn is_part_of_message(before: &str, after: &str) -> bool {
    const BEFORE: &str = "ARE CAN COULD DID DO DOES IF IS MAY MUST SHALL SHOULD WAS WILL";
    const AFTER: &str = "ALLOWED AUTHORIZED AVAILABLE EXISTS FOUND IMPLEMENTED IN LIKE MODIFIED NULL OK RUNNING SET SUPPORTED VALID";
    let next = after.trim_start().split(|letter: char| !letter.is_alphanumeric()).next();
    BEFORE.split(' ').any(|word| word == before) || AFTER.split(' ').any(|word| Some(word) == next)
}

/// Reads to the end of a group. `NOT` binds tightest, then `AND`, written or not, then `OR`.
fn alternatives(lexemes: &mut impl Iterator<Item = Lexeme>, depth: usize) -> Option<Node> {
    let (mut any, mut all, mut is_negated) = (Vec::new(), Vec::new(), false);
    while let Some(lexeme) = lexemes.next() {
        let node = match lexeme {
            Lexeme::Close if depth > 0 => break,
            Lexeme::Open if depth < limits::QUERY_NESTING => alternatives(lexemes, depth + 1),
            Lexeme::Leaf(node) => Some(node),
            Lexeme::Open | Lexeme::Close | Lexeme::And => continue,
            Lexeme::Not => {
                is_negated = !is_negated;
                continue;
            }
            Lexeme::Or => {
                any.extend(combined(std::mem::take(&mut all), Node::And));
                None
            }
        };
        let is_negated = std::mem::take(&mut is_negated);
        all.extend(node.map(|node| if is_negated { Node::Not(node.into()) } else { node }));
    }
    any.extend(combined(all, Node::And));
    combined(any, Node::Or)
}

fn combined(mut nodes: Vec<Node>, combine: fn(Vec<Node>) -> Node) -> Option<Node> {
    nodes.dedup();
    if nodes.len() > 1 { Some(combine(nodes)) } else { nodes.pop() }
}

impl fmt::Display for Query {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.root.iter().try_for_each(|root| root.fmt(formatter))
    }
}

impl fmt::Display for Node {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let joined = |nodes: &[Node], operator| {
            nodes.iter().map(Node::to_string).collect::<Vec<_>>().join(operator)
        };
        match self {
            Node::Everything => write!(formatter, "*"),
            Node::And(nodes) => write!(formatter, "({})", joined(nodes, " AND ")),
            Node::Or(nodes) => write!(formatter, "({})", joined(nodes, " OR ")),
            Node::Not(node) => write!(formatter, "NOT {node}"),
            Node::Text(Text { words, is_quoted, is_prefix }) => {
                let quote = if *is_quoted || words.len() > 1 { "\"" } else { "" };
                let words: Vec<_> = words.iter().map(|word| word.text.as_str()).collect();
                write!(
                    formatter,
                    "{quote}{}{quote}{}",
                    words.join(" "),
                    if *is_prefix { "*" } else { "" }
                )
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn syntax_and_text() {
        for (query, read) in [
            ("plan users OR migrat*", "((plan AND users) OR migrat*)"),
            (r#"("build plan" OR b) NOT c"#, r#"(("build plan" OR b) AND NOT c)"#),
            ("don't TODO: ask-codex", r#"("don t" AND todo AND "ask codex")"#),
            (r#"say "what (f(x) OR y)"#, r#"(say AND what AND ("f x" OR y))"#),
            ("a ) AND", "a"),
            ("NOT", "not"),
            (" * ", "*"),
            ("404 NOT FOUND", "(404 AND not AND found)"),
            ("=>", ""),
        ] {
            assert_eq!(Query::parse(query).to_string(), read, "{query}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded(500))]

        #[test]
        fn any_word_makes_a_query(before in r#"(AND |OR |NOT |[()"* é:]){0,40}"#, after in r#"(AND |OR |NOT |[()"* ]){0,9}"#) {
            let query = Query::parse(&format!("{before} needle {after}"));
            prop_assert!(query.to_string().contains("needle"), "{query}");
        }
    }
}
