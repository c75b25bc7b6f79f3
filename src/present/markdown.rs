//! Stored Markdown as HTML in which nothing runs or loads, and paths and code stay as written.

use std::collections::HashSet;
use std::ops::Range;

use maud::{Markup, PreEscaped};
use pulldown_cmark::{CowStr, Event, LinkType, Options, Parser, Tag, TagEnd};

/// Before any other character, a backslash is more likely part of a path or a pattern.
const WORTH_ESCAPING: [char; 2] = ['`', '|'];

/// Raw HTML stays text, an image becomes a link, and only web and mail links lead anywhere.
pub fn html(markdown: &str) -> Markup {
    let options =
        Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
    let mut parser = Parser::new_ext(markdown, options).into_offset_iter();
    let mut rewriter = Rewriter { markdown, ..Rewriter::default() };
    let mut html = String::with_capacity(markdown.len() * 3 / 2);
    let events = parser.by_ref().map(|(event, range)| rewriter.event(event, range));
    pulldown_cmark::html::push_html(&mut html, events);
    let definitions = parser.reference_definitions().iter();
    let mut unused: Vec<_> = definitions
        .filter(|(id, _)| !rewriter.references.contains(&id.to_lowercase()))
        .map(|(_, definition)| definition.span.clone())
        .collect();
    unused.sort_by_key(|span| span.start);
    maud::html! { (PreEscaped(html)) @for span in unused { p { (markdown[span]) } } }
}

#[derive(Default)]
struct Rewriter<'a> {
    markdown: &'a str,
    /// What ends each link that is open.
    link_ends: Vec<Event<'a>>,
    references: HashSet<String>,
    /// Where the last text ended.
    text_end: usize,
}

impl<'a> Rewriter<'a> {
    fn event(&mut self, event: Event<'a>, range: Range<usize>) -> Event<'a> {
        match event {
            Event::Html(text) | Event::InlineHtml(text) => Event::Text(text),
            Event::Start(Tag::HtmlBlock) => Event::Start(Tag::Paragraph),
            Event::End(TagEnd::HtmlBlock) => Event::End(TagEnd::Paragraph),
            Event::SoftBreak => Event::HardBreak,
            Event::TaskListMarker(is_done) => Event::Text(if is_done { "☑ " } else { "☐ " }.into()),
            // Alignment would be written as a style, which the pages' policy forbids.
            Event::Start(Tag::Table(_)) => Event::Start(Tag::Table(Vec::new())),
            Event::Start(Tag::Emphasis) | Event::End(TagEnd::Emphasis)
                if self.is_in_word(&range) =>
            {
                Event::Text("*".into())
            }
            Event::Start(Tag::Strong) | Event::End(TagEnd::Strong)
                if is_code(&self.markdown[range.clone()]) =>
            {
                Event::Text(self.markdown[range][..2].into())
            }
            Event::Start(
                Tag::Link { link_type, dest_url, title, id }
                | Tag::Image { link_type, dest_url, title, id },
            ) => {
                self.references.insert(id.to_lowercase());
                let schemes = ["https://", "http://", "mailto:"];
                if schemes.iter().any(|scheme| dest_url.starts_with(scheme)) {
                    self.link_ends.push(Event::End(TagEnd::Link));
                    return Event::Start(Tag::Link { link_type, dest_url, title, id });
                }
                let (start, end) = self.as_text(link_type, &dest_url, range);
                self.link_ends.push(Event::Text(end.into()));
                Event::Text(start.into())
            }
            Event::End(TagEnd::Link | TagEnd::Image) => self.link_ends.pop().unwrap_or(event),
            Event::Text(text) => Event::Text(self.with_backslash(text, range)),
            other => other,
        }
    }

    /// What stands before and after the text of a link that leads nowhere.
    fn as_text(&self, kind: LinkType, target: &str, range: Range<usize>) -> (&'a str, String) {
        let is_code = |letter: char| letter.is_ascii_alphanumeric() || letter == '/';
        let (before, link) = (&self.markdown[..range.start], &self.markdown[range]);
        match kind {
            // As in `handlers[0](event)`.
            LinkType::Inline if before.ends_with(is_code) => ("[", format!("]({target})")),
            LinkType::Autolink | LinkType::Email => ("", String::new()),
            _ if link.matches(target).nth(1).is_some() => ("", String::new()),
            _ => ("", format!(" ({target})")),
        }
    }

    /// As in `2*3*4`.
    fn is_in_word(&self, range: &Range<usize>) -> bool {
        let is_word = |letter: char| letter.is_ascii_alphanumeric();
        self.markdown[..range.start].ends_with(is_word)
            || self.markdown[range.end..].starts_with(is_word)
    }

    /// Puts back the backslash that the parser took from `C:\app\.env`.
    fn with_backslash(&mut self, text: CowStr<'a>, range: Range<usize>) -> CowStr<'a> {
        let skipped = self.markdown.get(self.text_end..range.start).unwrap_or_default();
        self.text_end = range.end;
        match skipped.ends_with('\\') && !text.starts_with(WORTH_ESCAPING) {
            true => format!("\\{text}").into(),
            false => text,
        }
    }
}

/// Whether what looks bold is a name such as `__init__`, or lies between the stars of two globs.
fn is_code(bold: &str) -> bool {
    (bold.starts_with("__") && !bold.contains(' '))
        || (bold.starts_with("**/") && bold.ends_with("/**"))
}

/// The fence that closes a code block which the text leaves open.
pub fn missing_fence(markdown: &str) -> Option<&str> {
    if !markdown.contains("```") && !markdown.contains("~~~") {
        return None;
    }
    let continued = format!("{markdown}\n\nmore");
    let (event, range) = Parser::new(&continued).into_offset_iter().last()?;
    let block = markdown.get(range.start..).filter(|_| event == Event::End(TagEnd::CodeBlock))?;
    let mark = block.chars().next()?;
    Some(&block[..block.len() - block.trim_start_matches(mark).len()])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hostile_markdown_is_inert() {
        let markdown =
            "<script>a</script>\n\n[b](javascript:c) ![d](https://example.com/e.png) <img src=f>";
        assert_eq!(
            html(markdown).0,
            "<p>&lt;script&gt;a&lt;/script&gt;\n</p>\n<p>b (javascript:c) <a href=\"https://example.com/e.png\">d</a> &lt;img src=f&gt;</p>\n"
        );
    }

    #[test]
    fn code_outside_backticks_is_shown_as_written() {
        for text in [
            r"pkg/__init__.py",
            r"C:\app\.env and \\host",
            "*.tmp or 2*3*4",
            "[a]: b/c",
            r"C:\_a\[x]\*.txt",
            "**/a.rs and src/**/b",
            "arr[0](x)",
        ] {
            assert_eq!(html(text).0.trim(), format!("<p>{text}</p>"));
        }
        let styled = html(r"*a* __b b__ \`c [d](e.rs#L4) [f.rs](f.rs)").0;
        assert_eq!(styled, "<p><em>a</em> <strong>b b</strong> `c d (e.rs#L4) f.rs</p>\n");
    }

    #[test]
    fn only_an_open_fence_is_closed() {
        assert_eq!(missing_fence("a\n\n ````rust\nb\n```"), Some("````"));
        assert_eq!(missing_fence("```\nb\n```"), None);
        assert_eq!(missing_fence("- a\n  ```\n  b"), None);
    }

    proptest::proptest! {
        #![proptest_config(crate::seeded(500))]

        #[test]
        fn no_text_becomes_a_script(text in r"(\[|\]|\(|\)|[*_\\`~>!é\n a:]|```|<script>|javascript:){0,40}") {
            let html = html(&text).0;
            assert!(!html.contains("<script") && !html.contains("href"), "{html}");
            assert!(missing_fence(&text).is_none_or(|fence| fence.len() >= 3));
        }
    }
}
