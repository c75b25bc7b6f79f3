//! Which page of hits a request means, and the cursor that leads to the next.

use crate::model::{EventId, Timestamp};
use crate::search::keywords::{Filter, FoundEvent, Page, Query};
use crate::wire::{Error, HitOrder, MatchType, Result, SearchQuery, page_size};

/// Where the next page starts. By relevance it is among the events that there were at first, since
/// scores shift as others arrive.
struct Cursor {
    order: HitOrder,
    match_type: MatchType,
    /// By relevance, how many hits came before. In time order, the time of the last of them.
    position: i64,
    /// By relevance, the newest event that the first page saw. In time order, the last hit.
    event: EventId,
}

/// A digit for each of the first two parts of a cursor, and sixteen for each of the others.
pub const CURSOR_PATTERN: &str = "^[0-2][0-3][0-9a-f]{32}$";
const ORDERS: [HitOrder; 3] = [HitOrder::Relevance, HitOrder::Newest, HitOrder::Oldest];
const MATCH_TYPES: [MatchType; 4] =
    [MatchType::Exact, MatchType::Prefix, MatchType::Partial, MatchType::Semantic];

impl Cursor {
    fn read(text: &str) -> Option<Self> {
        let mut bytes = [0; 17];
        hex::decode_to_slice(text.trim(), &mut bytes).ok()?;
        let [kinds, numbers @ ..] = bytes;
        let order = ORDERS.into_iter().find(|order| *order as u8 == kinds >> 4)?;
        let match_type = MATCH_TYPES.into_iter().find(|kind| *kind as u8 == kinds & 15)?;
        let numbers = i128::from_be_bytes(numbers);
        Some(Self {
            order,
            match_type,
            position: (numbers >> 64) as i64,
            event: EventId(numbers as i64),
        })
    }

    fn text(self) -> String {
        let Self { order, match_type, position, event: EventId(event) } = self;
        format!("{}{}{position:016x}{event:016x}", order as u8, match_type as u8)
    }
}

/// `last` is the last of the `shown` hits, and `last_event` the newest that the first page saw.
pub fn cursor_after(
    last: &FoundEvent,
    shown: usize,
    page: Page,
    match_type: MatchType,
    last_event: EventId,
) -> String {
    let (position, event) = match page.order {
        HitOrder::Relevance => ((page.offset + shown) as i64, last_event),
        _ => (last.at.micros(), last.event),
    };
    Cursor { order: page.order, match_type, position, event }.text()
}

/// A cursor by relevance also narrows the filter to the events that the first page saw.
pub fn page(request: &SearchQuery, query: &Query, filter: &mut Filter) -> Result<Page> {
    let order = request.sort.unwrap_or(if query.is_everything() {
        HitOrder::Newest
    } else {
        HitOrder::Relevance
    });
    let offset = request.offset.unwrap_or(0) as usize;
    let page =
        Page { order, limit: page_size(request.limit, 10), offset, after: None, match_type: None };
    let Some(cursor) = request.cursor.as_deref().filter(|cursor| !cursor.is_empty()) else {
        return Ok(page);
    };
    let Cursor { order, match_type, position, event } = Cursor::read(cursor).ok_or_else(|| {
        Error::Invalid("cursor: give it as an earlier answer did, or leave it out".into())
    })?;
    let page = Page { order, match_type: Some(match_type), offset: 0, ..page };
    if order != HitOrder::Relevance {
        let last = FoundEvent { event, at: Timestamp::from_micros(position), score: 0.0 };
        return Ok(Page { after: Some(last), ..page });
    }
    filter.last_event = Some(event);
    Ok(Page { offset: position.clamp(0, u32::MAX.into()) as usize, ..page })
}

#[cfg(test)]
proptest::proptest! {
    #![proptest_config(crate::seeded(64))]

    #[test]
    fn any_cursor_of_the_documented_form_is_read_and_written_alike(text in "[0-2][0-3][0-9a-f]{32}") {
        assert!(regex::Regex::new(CURSOR_PATTERN).unwrap().is_match(&text));
        assert_eq!(Cursor::read(&text).unwrap().text(), text);
    }
}
