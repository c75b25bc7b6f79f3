//! What `gh` and its like printed of pull requests.

use serde::Deserialize;

use super::shell::SUBJECT_CHARS;
use crate::processing::text;
use crate::work::observation::{Pull, PullState};

pub const MAX_LISTED: usize = 30;

/// The address of a pull request.
pub struct Address<'a> {
    /// The last part of its name.
    pub repository: &'a str,
    pub number: u32,
}

pub fn address(word: &str) -> Option<Address<'_>> {
    let (start, number) = word.strip_prefix("http")?.rsplit_once("/pull/")?;
    Some(Address { repository: start.rsplit('/').next()?, number: number.parse().ok()? })
}

/// Those that stand alone on a line or in quotes, as a new one's does.
pub fn addresses(output: &str) -> impl Iterator<Item = Address<'_>> {
    output.split(['\n', '"']).filter_map(|part| address(part.trim().trim_end_matches('\\')))
}

pub fn reports_failure(output: &str) -> bool {
    let signs = [
        "GraphQL:",
        "not mergeable",
        "HTTP 4",
        "no pull requests found",
        "not found",
        "could not",
        "error connecting",
        "X Pull request",
    ];
    signs.iter().any(|sign| output.contains(sign))
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Fields {
    number: Option<u32>,
    url: String,
    state: String,
    is_draft: bool,
    title: Option<String>,
    head_ref_name: Option<String>,
}

/// As `gh pr view` and `gh pr list` print them. The number is 0 where none is printed.
pub fn pulls(output: &str) -> Vec<Pull> {
    let mut all = in_json(output);
    all.extend(output.lines().filter_map(|line| {
        let [number, title, head, state, ..] = Vec::from_iter(line.split('\t'))[..] else {
            return None;
        };
        let (title, head_ref_name) = (Some(title.to_owned()), Some(head.to_owned()));
        Some(Fields {
            number: Some(number.parse().ok()?),
            state: state.into(),
            title,
            head_ref_name,
            ..Fields::default()
        })
    }));
    let labelled =
        |label: &str| output.lines().find_map(|line| line.strip_prefix(label)?.strip_prefix(":\t"));
    all.extend(labelled("state").or(Some(output.trim())).map(|state| Fields {
        number: labelled("number").and_then(|number| number.parse().ok()),
        state: state.to_owned(),
        title: labelled("title").map(str::to_owned),
        ..Fields::default()
    }));
    all.into_iter().filter_map(Fields::pull).take(MAX_LISTED).collect()
}

fn in_json(output: &str) -> Vec<Fields> {
    let mut start = 0;
    let starts = output.split_inclusive('\n').filter_map(|line| {
        let rest = &output[start..];
        start += line.len();
        line.starts_with(['{', '[']).then_some(rest)
    });
    let read = |text: &str| {
        let mut json = serde_json::Deserializer::from_str(text);
        match text.starts_with('{') {
            true => Fields::deserialize(&mut json).map(|one| vec![one]),
            false => Vec::deserialize(&mut json),
        }
    };
    starts.take(MAX_LISTED).flat_map(|text| read(text).unwrap_or_default()).collect()
}

impl Fields {
    fn pull(self) -> Option<Pull> {
        let state = match self.state.as_str() {
            "OPEN" if self.is_draft => PullState::Draft,
            "OPEN" => PullState::Open,
            "DRAFT" => PullState::Draft,
            "MERGED" => PullState::Merged,
            "CLOSED" => PullState::Closed,
            _ => return None,
        };
        let clipped = |text: String| text::clip(&text, SUBJECT_CHARS);
        Some(Pull {
            number: self.number.or(address(&self.url).map(|it| it.number)).unwrap_or_default(),
            state: Some(state),
            title: self.title.map(clipped),
            head: self.head_ref_name.map(clipped),
            is_own: false,
        })
    }
}
