//! Lines as agents show them: broken by real or escaped newlines, behind a margin of line
//! numbers, file names or diff signs.

/// Joins the strings of a JSON array, which are a command's words or a file's lines. Finders take
/// it for a space between words, and for the end of a line.
pub const ITEM_BREAK: u8 = 0x0c;
pub const WIDEST_GAP: usize = 48;
/// A longer line is read no further, and has no next one.
const LONGEST_LINE: usize = 4096;
const WIDEST_MARGIN: usize = 160;

/// The length of the line break that the bytes begin with.
fn break_length(bytes: &[u8]) -> Option<usize> {
    match bytes {
        [b'\\', b'r', b'\\', b'n', ..] => Some(4),
        [b'\r', b'\n' | ITEM_BREAK, ..] | [b'\n', ITEM_BREAK, ..] | [b'\\', b'n', ..] => Some(2),
        [b'\r' | b'\n' | ITEM_BREAK, ..] => Some(1),
        _ => None,
    }
}

/// The text's first line, and what follows its line break.
pub fn split(text: &str) -> (&str, Option<&str>) {
    let reach = text.floor_char_boundary(LONGEST_LINE);
    match (0..reach).find_map(|at| Some((at, break_length(&text.as_bytes()[at..])?))) {
        Some((at, length)) => (&text[..at], Some(&text[at + length..])),
        None => (&text[..reach], None),
    }
}

pub fn lines(text: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(split(text)), |(_, rest)| rest.map(split)).map(|(line, _)| line)
}

/// The text's last line, or its last `most` bytes.
pub fn last(text: &str, most: usize) -> &str {
    let from = text.ceil_char_boundary(text.len().saturating_sub(most));
    let after_break = |at: usize| Some(at + break_length(&text.as_bytes()[at..])?);
    &text[(from..text.len()).rev().find_map(after_break).unwrap_or(from)..]
}

/// Without `12→`, `12<tab>`, `12:` or `file:12:` in front. Indentation and a diff's sign stay.
pub fn without_margin(line: &str) -> &str {
    fn after_number(text: &str) -> Option<&str> {
        let rest = text.trim_start_matches(|it: char| it.is_ascii_digit());
        rest.strip_prefix(['→', '\t', ':', '-', '|']).filter(|_| rest.len() < text.len())
    }
    let after_file = || {
        let word = run(line.as_bytes(), WIDEST_MARGIN, |it| {
            it.is_ascii_graphic() && !b"=,;|\"".contains(&it)
        });
        line[..word].match_indices([':', '-']).find_map(|(at, _)| {
            after_number(&line[at + 1..]).filter(|_| line[..at].contains(['.', '/']))
        })
    };
    after_number(skip_blanks(line)).or_else(after_file).unwrap_or(line)
}

/// Without its margin, indentation and diff or list sign.
pub fn content(line: &str) -> &str {
    without_margin(line).trim_start_matches([' ', '\t', '+', '-']).trim_end()
}

/// Whether what follows this text is the first word of its line, as a name in YAML is.
pub fn is_at_start(before: &str) -> bool {
    let line = last(before, WIDEST_MARGIN);
    let is_file = |it: &str| it.ends_with(':') && it.contains('/') && !it.contains(' ');
    !without_margin(line).contains(|it: char| it.is_ascii_alphabetic()) || is_file(line.trim_end())
}

pub fn is_at_end(after: &str) -> bool {
    after.is_empty() || break_length(after.as_bytes()).is_some()
}

pub fn is_blank_or_comment(after: &str) -> bool {
    let rest = skip_blanks(after);
    is_at_end(rest) || (rest.len() < after.len() && rest.starts_with('#'))
}

pub fn skip_blanks(text: &str) -> &str {
    &text[run(text.as_bytes(), WIDEST_GAP, |byte| byte == b' ' || byte == b'\t')..]
}

/// How many of the first `most` bytes are a part.
pub fn run(bytes: &[u8], most: usize, is_part: impl Fn(u8) -> bool) -> usize {
    bytes.iter().take(most).take_while(|&&byte| is_part(byte)).count()
}
