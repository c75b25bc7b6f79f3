//! Stored Markdown as HTML in which nothing runs or loads.

use maud::{Markup, PreEscaped};
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

/// Raw HTML stays text, an image becomes a link, and only web and mail links lead anywhere.
pub fn events(markdown: &str) -> impl Iterator<Item = Event<'_>> {
    let options =
        Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
    let mut open_links: Vec<bool> = Vec::new();
    Parser::new_ext(markdown, options).filter_map(move |event| match event {
        Event::Html(text) | Event::InlineHtml(text) => Some(Event::Text(text)),
        Event::Start(Tag::HtmlBlock) => Some(Event::Start(Tag::Paragraph)),
        Event::End(TagEnd::HtmlBlock) => Some(Event::End(TagEnd::Paragraph)),
        Event::SoftBreak => Some(Event::HardBreak),
        Event::TaskListMarker(is_done) => {
            Some(Event::Text(if is_done { "☑ " } else { "☐ " }.into()))
        }
        // Alignment would be written as a style, which the pages' policy forbids.
        Event::Start(Tag::Table(_)) => Some(Event::Start(Tag::Table(Vec::new()))),
        Event::Start(
            Tag::Link { link_type, dest_url, title, id }
            | Tag::Image { link_type, dest_url, title, id },
        ) => {
            let is_safe = ["https://", "http://", "mailto:"]
                .iter()
                .any(|scheme| dest_url.starts_with(scheme));
            open_links.push(is_safe);
            is_safe.then_some(Event::Start(Tag::Link { link_type, dest_url, title, id }))
        }
        Event::End(TagEnd::Link | TagEnd::Image) => {
            open_links.pop()?.then_some(Event::End(TagEnd::Link))
        }
        other => Some(other),
    })
}

pub fn html(markdown: &str) -> Markup {
    let mut html = String::with_capacity(markdown.len() * 3 / 2);
    pulldown_cmark::html::push_html(&mut html, events(markdown));
    PreEscaped(html)
}

#[test]
fn hostile_markdown_is_inert() {
    let markdown =
        "<script>a</script>\n\n[b](javascript:c) ![d](https://example.com/e.png) <img src=f>";
    assert_eq!(
        html(markdown).0,
        "<p>&lt;script&gt;a&lt;/script&gt;\n</p>\n<p>b <a href=\"https://example.com/e.png\">d</a> &lt;img src=f&gt;</p>\n"
    );
}
