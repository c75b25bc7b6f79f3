//! Which page of hits a request means, and the cursor that leads to the next.

use crate::model::{HitOrder, MatchType, SearchQuery, Timestamp};
use crate::search::{Filter, FoundEvent, Page, Query};
use crate::service::{Error, Result, page_size};

/// Where the next page starts. In time order that is after an event. By relevance it is an offset
/// among the events that there were at first, since scores shift as others arrive.
#[derive(serde::Serialize, serde::Deserialize)]
struct Cursor(HitOrder, MatchType, i64, i64);

impl Cursor {
    fn read(text: &str) -> Result<Self> {
        let cursor =
            hex::decode(text.trim()).ok().and_then(|json| serde_json::from_slice(&json).ok());
        cursor.ok_or_else(|| {
            Error::Invalid("cursor: give it as an earlier answer did, or leave it out".into())
        })
    }
}

/// `last` is the last of the `shown` hits, and `last_event` the newest that the first page saw.
pub fn cursor_after(
    last: &FoundEvent,
    shown: usize,
    page: Page,
    match_type: MatchType,
    last_event: i64,
) -> Option<String> {
    let cursor = match page.order {
        HitOrder::Relevance => {
            Cursor(page.order, match_type, (page.offset + shown) as i64, last_event)
        }
        _ => Cursor(page.order, match_type, last.at.micros(), last.event),
    };
    serde_json::to_vec(&cursor).ok().map(hex::encode)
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
    let Cursor(order, match_type, first, second) = Cursor::read(cursor)?;
    let page = Page { order, match_type: Some(match_type), offset: 0, ..page };
    if order != HitOrder::Relevance {
        return Ok(Page { after: Some((Timestamp::from_micros(first), second)), ..page });
    }
    filter.last_event = Some(second);
    Ok(Page { offset: first.clamp(0, u32::MAX.into()) as usize, ..page })
}
