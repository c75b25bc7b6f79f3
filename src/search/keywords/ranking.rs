//! Ranks whole sessions: BM25 over all that a session says, plus its best single event, so the
//! words need not share a message but count for more when they do.

use std::cmp::Ordering;
use std::collections::{HashMap, HashSet};
use std::sync::{Arc, PoisonError};

use tantivy::DocId;

use super::columns::Columns;
use super::compile::{Compiler, Concept, rarity};
use super::grammar::{Node, Text};
use super::schema::TEXT;
use super::{Class, Filter, Highlighter, Query, Result, Snapshot};
use crate::model::{EventId, SessionNum};

/// BM25's `k1` and `b`.
const SATURATION: f32 = 2.0;
const LENGTH_PENALTY: f32 = 0.6;
/// The share of the best score that a session needs to be listed if it holds just one word of a
/// sentence, and if it holds several but not most.
const ENOUGH_WITH_ONE_WORD: f32 = 0.5;
const ENOUGH_WITH_SEVERAL: f32 = 0.25;
/// What a session that holds a word only in passing adds to the number that hold it.
const PASSING_MENTION: f32 = 0.25;
const MAX_CONCEPTS: usize = 48;

#[derive(Clone, Copy, Debug, Default)]
pub struct RankedSession {
    pub session: SessionNum,
    pub score: f32,
    /// `None` if only its title or summary matched.
    pub best_event: Option<EventId>,
    /// The share of the query's weight that its closest message, title or summary holds. A word
    /// that is lost in a long text counts in part.
    pub closeness: f32,
    /// How many of the query's words that text holds.
    pub shared_words: u32,
    /// Its best event holds every word of the query.
    pub is_literal: bool,
}

impl RankedSession {
    pub fn best_first(&self, other: &Self) -> Ordering {
        other.score.total_cmp(&self.score).then(other.session.cmp(&self.session))
    }
}

#[derive(Default)]
pub struct Ranking {
    /// Best first.
    pub sessions: Vec<RankedSession>,
    pub highlighter: Highlighter,
}

/// Those of each segment, with their scores.
type Documents = Vec<Vec<(DocId, f32)>>;
type Candidates = HashMap<SessionNum, Candidate>;

/// Where one concept occurs.
#[derive(Default)]
struct Occurrences {
    by_session: HashMap<SessionNum, f32>,
    documents: Documents,
}

#[derive(Clone, Copy, Default)]
struct Evidence {
    score: f32,
    weight: f32,
    words: u32,
}

#[derive(Default)]
struct Candidate {
    whole: Evidence,
    best: Evidence,
    best_event: Option<EventId>,
    closest: Evidence,
}

impl Snapshot {
    /// With `lenient`, any one word is enough for a session to be listed.
    pub fn rank_sessions(&self, query: &Query, filter: &Filter, lenient: bool) -> Result<Ranking> {
        let ranking = self.rank_with(query, filter, lenient, false)?;
        if ranking.sessions.is_empty() {
            self.rank_with(query, filter, lenient, true)
        } else {
            Ok(ranking)
        }
    }

    fn rank_with(
        &self,
        query: &Query,
        filter: &Filter,
        lenient: bool,
        completes: bool,
    ) -> Result<Ranking> {
        let Some(root) = &query.root else { return Ok(Ranking::default()) };
        let mut compiler = Compiler::new(&self.searcher);
        compiler.completes = completes;
        let mut concepts = concepts(&mut compiler, root, query)?;
        concepts.sort_by(|one, other| other.rarity.total_cmp(&one.rarity));
        concepts.truncate(MAX_CONCEPTS);
        let word_count = concepts.len() as u32;
        let (mut candidates, weighted) = self.score_wholes(concepts, filter)?;
        self.score_events(&weighted, filter, &mut candidates)?;

        let total_weight: f32 = weighted.iter().map(|(weight, _)| weight).sum();
        if query.is_strict() {
            let mut allowed = self.sessions_matching(&mut compiler, root, filter)?;
            if allowed.is_empty() && query.has_operators {
                allowed =
                    self.sessions_matching(&mut compiler, &Node::Text(query.literal()), filter)?;
            }
            candidates = allowed
                .into_iter()
                .map(|session| (session, candidates.remove(&session).unwrap_or_default()))
                .collect();
        } else if !lenient {
            keep_likely(&mut candidates, word_count);
        }
        let mut sessions: Vec<_> = (candidates.into_iter())
            .map(|(session, candidate)| RankedSession {
                session,
                score: candidate.score(),
                best_event: candidate.best_event,
                closeness: candidate.closest.weight / total_weight.max(f32::MIN_POSITIVE),
                shared_words: candidate.closest.words,
                is_literal: candidate.best.words == word_count,
            })
            .collect();
        sessions.sort_by(RankedSession::best_first);
        Ok(Ranking { sessions, highlighter: compiler.highlighter })
    }

    /// Scores all that each session says. Also gives each concept's weight, and where it occurs.
    fn score_wholes(
        &self,
        concepts: Vec<Concept>,
        filter: &Filter,
    ) -> Result<(Candidates, Vec<(f32, Documents)>)> {
        let lengths = self.session_lengths()?;
        let session_count = lengths.len().max(1) as f32;
        let typical = (lengths.values().map(|length| f64::from(*length)).sum::<f64>() as f32
            / session_count)
            .max(1.0);

        let mut candidates = Candidates::new();
        let mut weighted = Vec::new();
        for concept in concepts {
            let found = self.occurrences(concept, filter)?;
            let holders =
                found.by_session.values().map(|amount| amount.clamp(PASSING_MENTION, 1.0)).sum();
            // In a small archive, a word that nothing holds would outweigh all that do match.
            let weight = rarity(f32::max(holders, 1.0), session_count);
            for (session, amount) in &found.by_session {
                let length = lengths.get(session).map_or(0.0, |length| *length as f32);
                let norm = 1.0 - LENGTH_PENALTY + LENGTH_PENALTY * length / typical;
                let score = weight * amount * (SATURATION + 1.0) / (amount + SATURATION * norm);
                candidates.entry(*session).or_default().whole.add(score, weight);
            }
            weighted.push((weight, found.documents));
        }
        Ok((candidates, weighted))
    }

    /// Finds each session's best event.
    fn score_events(
        &self,
        weighted: &[(f32, Documents)],
        filter: &Filter,
        candidates: &mut Candidates,
    ) -> Result<()> {
        for (number, segment) in self.segments(filter).enumerate() {
            let segment = segment?;
            let mut events: HashMap<DocId, Evidence> = HashMap::new();
            for (weight, documents) in weighted {
                for (document, score) in &documents[number] {
                    events
                        .entry(*document)
                        .or_default()
                        .add(weight * score, weight * score.min(1.0));
                }
            }
            for (document, evidence) in events {
                let candidate = candidates.entry(segment.columns.session(document)).or_default();
                candidate.consider(evidence, segment.columns, document);
            }
        }
        Ok(())
    }

    fn occurrences(&self, concept: Concept, filter: &Filter) -> Result<Occurrences> {
        let weight = self.weight(concept.query, filter)?;
        let mut found = Occurrences::default();
        for segment in self.segments(filter) {
            let segment = segment?;
            let mut documents = Vec::new();
            segment.each_match(&*weight, |document, _, score| documents.push((document, score)))?;
            let session_of = |(document, _): &(DocId, f32)| segment.columns.session(*document);
            for run in documents.chunk_by(|one, next| session_of(one) == session_of(next)) {
                *found.by_session.entry(session_of(&run[0])).or_default() +=
                    run.iter().map(|(_, score)| score).sum::<f32>();
            }
            found.documents.push(documents);
        }
        Ok(found)
    }

    /// The query's operators, applied to whole sessions.
    fn sessions_matching(
        &self,
        compiler: &mut Compiler,
        node: &Node,
        filter: &Filter,
    ) -> Result<HashSet<SessionNum>> {
        let mut each = |nodes: &[Node]| {
            nodes
                .iter()
                .map(|node| self.sessions_matching(compiler, node, filter))
                .collect::<Result<Vec<_>>>()
        };
        Ok(match node {
            Node::And(nodes) => {
                each(nodes)?.into_iter().reduce(|all, next| &all & &next).unwrap_or_default()
            }
            Node::Or(nodes) => each(nodes)?.into_iter().flatten().collect(),
            Node::Not(unwanted) => {
                let unwanted =
                    self.sessions_matching(&mut Compiler::new(&self.searcher), unwanted, filter)?;
                self.session_lengths()?
                    .keys()
                    .copied()
                    .filter(|session| !unwanted.contains(session))
                    .collect()
            }
            Node::Everything => self.session_lengths()?.keys().copied().collect(),
            Node::Text(text) => {
                self.occurrences(compiler.concept(text)?, filter)?.by_session.into_keys().collect()
            }
        })
    }

    /// Words of prose.
    fn session_lengths(&self) -> Result<&HashMap<SessionNum, u32>> {
        self.session_lengths.get_or_init(|| self.sum_lengths()).as_ref().map_err(Clone::clone)
    }

    fn sum_lengths(&self) -> Result<HashMap<SessionNum, u32>> {
        let mut known = self.lengths.lock().unwrap_or_else(PoisonError::into_inner);
        let (mut current, mut lengths) = (HashMap::new(), HashMap::<SessionNum, u32>::new());
        for reader in self.searcher.segment_readers() {
            let of_segment = match known.remove(&reader.segment_id()) {
                Some(of_segment) => of_segment,
                None => Arc::new(prose_lengths(reader)?),
            };
            for (session, length) in of_segment.iter() {
                let total = lengths.entry(*session).or_default();
                *total = total.saturating_add(*length);
            }
            current.insert(reader.segment_id(), of_segment);
        }
        *known = current;
        Ok(lengths)
    }
}

/// One or two keywords are all needed; a sentence has words that its answer lacks.
fn keep_likely(candidates: &mut Candidates, word_count: u32) {
    let with_several_words = candidates.values().filter(|candidate| candidate.whole.words > 1);
    let best = with_several_words.map(Candidate::score).reduce(f32::max).unwrap_or(f32::INFINITY);
    candidates.retain(|_, candidate| match candidate.whole.words {
        words if words * 2 > word_count => true,
        _ if word_count <= 2 => false,
        1 => candidate.score() >= ENOUGH_WITH_ONE_WORD * best,
        _ => candidate.score() >= ENOUGH_WITH_SEVERAL * best,
    });
}

fn prose_lengths(reader: &tantivy::SegmentReader) -> Result<HashMap<SessionNum, u32>> {
    let (columns, words) = (Columns::of(reader)?, reader.get_fieldnorms_reader(TEXT)?);
    let mut lengths = HashMap::<SessionNum, u32>::new();
    let mut previous = None;
    for document in reader.doc_ids_alive() {
        let session = columns.session(document);
        let is_prose = matches!(columns.class(document), Class::Prompt | Class::Reply);
        if previous.replace(session) != Some(session) || is_prose {
            let length = lengths.entry(session).or_default();
            *length = length.saturating_add(if is_prose { words.fieldnorm(document) } else { 0 });
        }
    }
    Ok(lengths)
}

/// Phrases, prefixes and names as they are, and the other words one by one. `left-pad` is a name if
/// it is the whole query; in a sentence it may be just a way to write two words.
fn concepts(compiler: &mut Compiler, root: &Node, query: &Query) -> Result<Vec<Concept>> {
    fn wanted<'a>(node: &'a Node, texts: &mut Vec<&'a Text>) {
        match node {
            Node::Text(text) => texts.push(text),
            Node::And(nodes) | Node::Or(nodes) => nodes.iter().for_each(|node| wanted(node, texts)),
            Node::Everything | Node::Not(_) => {}
        }
    }
    let mut texts = Vec::new();
    wanted(root, &mut texts);
    let is_alone = texts.len() == 1 && !compiler.completes;
    let (mut fixed, mut words) = (Vec::new(), Vec::new());
    for text in texts {
        let is_name = text.words.len() > 1
            && (text.is_numbered()
                || (is_alone && text.words.iter().all(|word| word.text.is_ascii()))
                || compiler.as_parameter(&text.words)?.is_some());
        match is_name || text.is_prefix || (text.is_quoted && query.is_strict()) {
            true => fixed.push(text),
            false => words.extend(text.words.clone()),
        }
    }
    let mut concepts = compiler.keywords(&words)?;
    for text in fixed {
        concepts.push(compiler.concept(text)?);
    }
    Ok(concepts)
}

impl Evidence {
    fn add(&mut self, score: f32, weight: f32) {
        *self =
            Self { score: self.score + score, weight: self.weight + weight, words: self.words + 1 };
    }
}

impl Candidate {
    fn score(&self) -> f32 {
        self.whole.score + self.best.score
    }

    fn consider(&mut self, evidence: Evidence, columns: &Columns, document: DocId) {
        let (class, event) = (columns.class(document), columns.event(document));
        let is_earlier_tie = evidence.score == self.best.score && Some(event) < self.best_event;
        if class != Class::Heading && (evidence.score > self.best.score || is_earlier_tie) {
            self.best = evidence;
            self.best_event = Some(event);
        }
        let is_prose = matches!(class, Class::Prompt | Class::Reply | Class::Heading);
        if is_prose && evidence.weight > self.closest.weight {
            self.closest = evidence;
        }
    }
}
