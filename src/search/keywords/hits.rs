//! Finds events.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap, HashSet};
use std::sync::Arc;

use tantivy::columnar::{ColumnValues, StrColumn};
use tantivy::query::{BooleanQuery, ConstScoreQuery, TermQuery};
use tantivy::schema::{Field, IndexRecordOption};
use tantivy::{DocId, SegmentReader, Term};

use super::compile::{Boxed, Compiler, starting_with, weight_of};
use super::schema::{AGENT, SESSION, TOOL, WORKSPACE};
use super::{Class, Highlighter, Query, Result, Snapshot};
use crate::model::{Role, Span, Timestamp};
use crate::wire::{HitOrder, MatchType};

/// The default lets everything through.
#[derive(Clone, Debug, Default)]
pub struct Filter {
    pub agents: Vec<String>,
    pub places: Option<Vec<i64>>,
    /// This folder or any below it.
    pub workspace: Option<String>,
    pub roles: Vec<Role>,
    pub tools: Vec<String>,
    pub session: Option<i64>,
    pub span: Span,
    /// Leaves out events that arrived after this one.
    pub last_event: Option<i64>,
}

#[derive(Clone, Copy, Debug)]
pub struct Page {
    pub order: HitOrder,
    pub limit: usize,
    pub offset: usize,
    /// In time order: the time and id of the last event of the page before.
    pub after: Option<(Timestamp, i64)>,
    /// Keeps later pages to the way in which the first one matched.
    pub match_type: Option<MatchType>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Facet {
    Agent,
    Workspace,
    Tool,
    Role,
    /// Keyed by the place's id.
    Place,
    /// Keyed by the start of a quarter of an hour, in microseconds.
    Time,
}

#[derive(Clone, Copy, Debug)]
pub struct FoundEvent {
    pub event: i64,
    pub at: Timestamp,
    pub score: f32,
}

#[derive(Default)]
pub struct Found {
    pub events: Vec<FoundEvent>,
    pub total: u64,
    pub has_more: bool,
    /// The latest arrival among all matches.
    pub last_event: i64,
    pub match_type: MatchType,
    /// Those of the events that hybrid search added.
    pub by_meaning: HashSet<i64>,
    pub highlighter: Highlighter,
    pub facets: HashMap<Facet, HashMap<String, u64>>,
}

type Numbers = Arc<dyn ColumnValues<i64>>;

/// A segment's values for each document.
pub(super) struct Columns {
    pub session: Numbers,
    pub event: Numbers,
    class: Numbers,
    at: Numbers,
    place: Numbers,
}

impl Columns {
    pub fn of(segment: &SegmentReader) -> Result<Self> {
        let column =
            |name| segment.fast_fields().i64(name).map(|column| column.first_or_default_col(0));
        Ok(Self {
            session: column("session")?,
            event: column("event")?,
            class: column("class")?,
            at: column("at")?,
            place: column("place")?,
        })
    }

    pub fn class(&self, document: DocId) -> Class {
        Class::numbered(self.class.get_val(document))
    }
}

impl Filter {
    /// Adds the conditions that terms can express; `admits` checks the rest.
    fn narrow(&self, query: Boxed) -> Boxed {
        let is = |term| Box::new(TermQuery::new(term, IndexRecordOption::Basic)) as Boxed;
        let named = |field: Field, names: &[String]| {
            names.iter().map(|name| is(Term::from_field_text(field, name))).collect()
        };
        let within = |folder: &String| {
            let inside = ["/", "\\"].map(|end| {
                starting_with(WORKSPACE, &format!("{}{end}", folder.trim_end_matches(['/', '\\'])))
            });
            inside.into_iter().chain([is(Term::from_field_text(WORKSPACE, folder))])
        };
        let conditions: [Vec<Boxed>; 4] = [
            named(AGENT, &self.agents),
            named(TOOL, &self.tools),
            self.workspace.iter().flat_map(within).collect(),
            self.session
                .iter()
                .map(|session| is(Term::from_field_i64(SESSION, *session)))
                .collect(),
        ];
        conditions.into_iter().filter(|any| !any.is_empty()).fold(query, |query, any| {
            let condition = ConstScoreQuery::new(Box::new(BooleanQuery::union(any)), 0.0);
            Box::new(BooleanQuery::intersection(vec![query, Box::new(condition)]))
        })
    }

    fn admits(&self, columns: &Columns, document: DocId, class: Class) -> bool {
        (self.roles.is_empty() || class.role().is_some_and(|role| self.roles.contains(&role)))
            && self
                .places
                .as_ref()
                .is_none_or(|places| places.contains(&columns.place.get_val(document)))
            && (self.span == Span::default()
                || self.span.contains(Timestamp::from_micros(columns.at.get_val(document))))
            && self.last_event.is_none_or(|last| columns.event.get_val(document) <= last)
    }
}

/// One segment of a snapshot, ready to run queries on.
pub(super) struct Segment<'a> {
    pub reader: &'a SegmentReader,
    pub columns: &'a Columns,
    filter: &'a Filter,
}

impl Segment<'_> {
    /// Gives each match with its class and its score, weighted by that class.
    pub fn each_match(
        &self,
        weight: &dyn tantivy::query::Weight,
        mut visit: impl FnMut(DocId, Class, f32),
    ) -> Result<()> {
        weight.for_each(self.reader, &mut |document, score| {
            let class = self.columns.class(document);
            if !self.reader.is_deleted(document)
                && self.filter.admits(self.columns, document, class)
            {
                visit(document, class, score * class.weight());
            }
        })
    }
}

impl Snapshot {
    pub(super) fn segments<'a>(
        &'a self,
        filter: &'a Filter,
    ) -> impl Iterator<Item = Result<Segment<'a>>> {
        let readers = self.searcher.segment_readers();
        let columns = self.columns.get_or_init(|| readers.iter().map(Columns::of).collect());
        readers.iter().enumerate().map(move |(index, reader)| {
            Ok(Segment { reader, columns: &columns.as_ref().map_err(Clone::clone)?[index], filter })
        })
    }

    pub(super) fn weight(
        &self,
        query: Boxed,
        filter: &Filter,
    ) -> Result<Box<dyn tantivy::query::Weight>> {
        weight_of(&*filter.narrow(query), &self.searcher)
    }

    /// Tries the query as typed, then as prefixes, then for most of its words.
    pub fn find(
        &self,
        query: &Query,
        filter: &Filter,
        page: Page,
        facets: &[Facet],
    ) -> Result<Found> {
        let Some(root) = &query.root else { return Ok(Found::default()) };
        let attempts = [
            (MatchType::Exact, false, true),
            (MatchType::Exact, true, query.has_operators),
            (MatchType::Prefix, false, !query.is_everything()),
            (MatchType::Partial, false, !query.is_strict() && query.words.len() > 1),
        ];
        for (match_type, is_literal, applies) in attempts {
            if !applies || page.match_type.is_some_and(|wanted| wanted != match_type) {
                continue;
            }
            let mut compiler = Compiler::new(&self.searcher);
            compiler.completes = match_type == MatchType::Prefix;
            let compiled = match match_type {
                _ if is_literal => compiler.concept(&query.literal())?.query,
                MatchType::Partial => compiler.most_of(&query.words)?,
                _ => compiler.node(root)?,
            };
            let found = self.collect(compiled, filter, page, facets)?;
            if found.total > 0 {
                return Ok(Found { match_type, highlighter: compiler.highlighter, ..found });
            }
        }
        Ok(Found::default())
    }

    fn collect(
        &self,
        query: Boxed,
        filter: &Filter,
        page: Page,
        facets: &[Facet],
    ) -> Result<Found> {
        // Greater is better. Scores are not negative, so their bits sort as they do.
        let rank = |score: f32, at: i64, event: i64| match page.order {
            HitOrder::Relevance => [score.to_bits().into(), at, event],
            HitOrder::Newest => [0, at, event],
            HitOrder::Oldest => [0, -at, -event],
        };
        let bound = page.after.map(|(at, event)| rank(0.0, at.micros(), event.max(0)));
        let wanted = page.offset.saturating_add(page.limit);
        let weight = self.weight(query, filter)?;
        let (mut found, mut ahead) = (Found::default(), 0);
        let mut best: BinaryHeap<Reverse<([i64; 3], u32)>> = BinaryHeap::new();
        for segment in self.segments(filter) {
            let segment = segment?;
            let columns = segment.columns;
            let mut tallies = facets
                .iter()
                .map(|facet| Tally::new(*facet, &segment))
                .collect::<Result<Vec<_>>>()?;
            segment.each_match(&*weight, |document, class, score| {
                if class == Class::Heading {
                    return;
                }
                found.total += 1;
                tallies.iter_mut().for_each(|tally| tally.add(columns, document));
                let worst =
                    best.peek().filter(|_| best.len() >= wanted).map(|Reverse((rank, _))| *rank);
                if worst.is_some_and(|worst| rank(score, 0, 0)[0] < worst[0]) {
                    return ahead += 1;
                }
                let rank =
                    rank(score, columns.at.get_val(document), columns.event.get_val(document));
                if bound.is_none_or(|bound| rank < bound) {
                    ahead += 1;
                    if worst.is_none_or(|worst| rank > worst) {
                        best.push(Reverse((rank, score.to_bits())));
                        if best.len() > wanted {
                            best.pop();
                        }
                    }
                }
            })?;
            found.last_event = found.last_event.max(columns.event.max_value());
            tallies.into_iter().try_for_each(|tally| tally.finish(&mut found.facets))?;
        }
        let sign = if page.order == HitOrder::Oldest { -1 } else { 1 };
        found.has_more = ahead > wanted;
        found.events = (best.into_sorted_vec().into_iter().skip(page.offset))
            .map(|Reverse(([_, at, event], score))| FoundEvent {
                event: event * sign,
                at: Timestamp::from_micros(at * sign),
                score: f32::from_bits(score),
            })
            .collect();
        Ok(found)
    }
}

/// Counts one segment's matches by one facet.
struct Tally {
    facet: Facet,
    names: Option<StrColumn>,
    counts: HashMap<i64, u64>,
}

impl Tally {
    fn new(facet: Facet, segment: &Segment) -> Result<Self> {
        let names = match facet {
            Facet::Agent => segment.reader.fast_fields().str("agent")?,
            Facet::Workspace => segment.reader.fast_fields().str("workspace")?,
            Facet::Tool => segment.reader.fast_fields().str("tool")?,
            Facet::Role | Facet::Place | Facet::Time => None,
        };
        Ok(Self { facet, names, counts: HashMap::new() })
    }

    fn add(&mut self, columns: &Columns, document: DocId) {
        let key = match self.facet {
            Facet::Role => Some(columns.class(document) as i64),
            Facet::Place => Some(columns.place.get_val(document)),
            Facet::Time => {
                Some(Timestamp::from_micros(columns.at.get_val(document)).quarter_hour().micros())
            }
            _ => self
                .names
                .as_ref()
                .and_then(|names| names.ords().first(document))
                .map(|ordinal| ordinal as i64),
        };
        if let Some(key) = key {
            *self.counts.entry(key).or_default() += 1;
        }
    }

    fn finish(self, facets: &mut HashMap<Facet, HashMap<String, u64>>) -> Result<()> {
        for (key, count) in self.counts {
            let mut name = String::new();
            match &self.names {
                Some(names) => drop(names.ord_to_str(key as u64, &mut name)?),
                None if self.facet == Facet::Role => {
                    name.extend(Class::numbered(key).role().map(Role::as_str))
                }
                None => name = key.to_string(),
            }
            *facets.entry(self.facet).or_default().entry(name).or_default() += count;
        }
        Ok(())
    }
}
