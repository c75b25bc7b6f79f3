//! SEARCH/REPLACE blocks, as Aider and Cline write them.

use std::ops::RangeInclusive;

use crate::model::Change;

/// Models miscount the seven signs of a marker.
const MARKER_SIGNS: RangeInclusive<usize> = 5..=9;

fn is_marker(line: &str, signs: &[char], word: &str) -> bool {
    let rest = line.trim_start_matches(signs);
    MARKER_SIGNS.contains(&(line.len() - rest.len())) && rest.trim().trim_end_matches('>') == word
}

pub fn opens(line: &str) -> bool {
    is_marker(line, &['<', '-'], "SEARCH")
}

/// Reads the block whose opening line has just been taken. `None` if it is cut short.
pub fn rest_of_block<'a>(lines: &mut impl Iterator<Item = &'a str>) -> Option<Change> {
    let mut text_until = |signs: &[char], word: &str| {
        let mut text = String::new();
        loop {
            match lines.next()? {
                line if is_marker(line, signs, word) => return Some(text),
                line => text.extend([line, "\n"]),
            }
        }
    };
    Some(Change::Replace { old: text_until(&['='], "")?, new: text_until(&['>', '+'], "REPLACE")? })
}

/// `None` unless the text begins with a block. One that is cut short is left out.
pub fn changes(text: &str) -> Option<Vec<Change>> {
    let mut lines = text.trim_start().lines().peekable();
    lines.peek().filter(|first| opens(first))?;
    let mut changes = Vec::new();
    while lines.any(opens) {
        changes.extend(rest_of_block(&mut lines));
    }
    Some(changes)
}

#[test]
fn both_styles_of_marker_are_read() {
    let text = "------- SEARCH\na\n===\n=======\n+++++++ REPLACE\n\n\
                <<<<<<< SEARCH\n=======\nb\n>>>>>>> REPLACE\n<<<<<<< SEARCH\ncut";
    let replace = |old: &str, new: &str| Change::Replace { old: old.into(), new: new.into() };
    assert_eq!(changes(text).unwrap(), [replace("a\n===\n", ""), replace("", "b\n")]);
    assert_eq!(changes("A file about\n<<<<<<< SEARCH\n"), None);
}
