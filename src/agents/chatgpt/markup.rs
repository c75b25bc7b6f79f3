//! The spans in a reply that ChatGPT shows as citations, names and links.

const OPENING: char = '\u{e200}';
const CLOSING: char = '\u{e201}';
/// Between a span's kind and each of its arguments.
const SEPARATOR: char = '\u{e202}';
/// The marks after the separator only enclose text that a citation supports.
const LAST_MARK: char = '\u{e204}';

/// The text with the names and links of its spans, and without their citations.
pub fn as_shown(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for stretch in text.split(OPENING) {
        let (span, rest) = stretch.split_once(CLOSING).unwrap_or(("", stretch));
        shown.extend(visible_part(span));
        shown.push_str(rest);
    }
    shown.retain(|letter| !(OPENING..=LAST_MARK).contains(&letter));
    shown
}

fn visible_part(span: &str) -> Option<String> {
    let mut fields = span.split(SEPARATOR);
    let (kind, first) = (fields.next()?, fields.next()?);
    match kind {
        "url" | "video" | "link_title" => Some(match fields.find(|it| it.starts_with("http")) {
            Some(address) => format!("[{first}]({address})"),
            None => first.to_owned(),
        }),
        // A list has the name after a category or a reference.
        _ if kind.ends_with("entity") && first.starts_with('[') => {
            let list: Vec<serde_json::Value> = serde_json::from_str(first).ok()?;
            list.get(1).or(list.first())?.as_str().map(str::to_owned)
        }
        "entity" => Some(first.to_owned()),
        _ => None,
    }
}

#[test]
fn names_and_links_are_kept() {
    for (marked, shown) in [
        (r#"See <entity|["city","Porto",0]>.<cite|turn0search1>"#, "See Porto."),
        (r#"<product_entity|["turn0product1","Tide Clock"]>"#, "Tide Clock"),
        ("<url|the tables|https://example.com/t>", "[the tables](https://example.com/t)"),
        ("<url|the tables|turn0search0>", "the tables"),
        ("<entity|[broken>cut <short", "cut short"),
    ] {
        let marked = marked.replace('<', "\u{e200}").replace('>', "\u{e201}");
        assert_eq!(as_shown(&marked.replace('|', "\u{e202}")), shown);
    }
}
