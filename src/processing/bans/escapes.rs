//! Undoes JSON's escapes in any text, and remembers where each was.

pub struct Unescaped {
    pub text: String,
    /// Where each escape ends.
    ends: Vec<End>,
}

struct End {
    unescaped: usize,
    original: usize,
}

impl Unescaped {
    /// A backslash that begins no escape stays.
    pub fn of(original: &str) -> Self {
        let (mut text, mut ends, mut rest) = (String::new(), Vec::new(), original);
        while let Some(at) = rest.find('\\') {
            let (letter, length) = read_escape(&rest[at..]).unwrap_or(('\\', 1));
            text.push_str(&rest[..at]);
            text.push(letter);
            rest = &rest[at + length..];
            ends.push(End { unescaped: text.len(), original: original.len() - rest.len() });
        }
        Self { text: text + rest, ends }
    }

    /// Where a character's boundary is in the original.
    pub fn origin(&self, at: usize) -> usize {
        let before = self.ends[..self.ends.partition_point(|end| end.unescaped <= at)].last();
        before.map_or(at, |end| end.original + (at - end.unescaped))
    }
}

/// The character that a leading escape stands for, and the escape's length.
fn read_escape(text: &str) -> Option<(char, usize)> {
    /// Of a surrogate pair, a single unit, and a letter.
    const LENGTHS: [usize; 3] = [12, 6, 2];
    match *text.as_bytes().get(1)? {
        plain @ (b'"' | b'\\' | b'/') => Some((plain.into(), 2)),
        b'n' => Some(('\n', 2)),
        _ => LENGTHS.into_iter().find_map(|length| {
            let letter = serde_json::from_str(&format!("\"{}\"", text.get(..length)?)).ok()?;
            Some((letter, length))
        }),
    }
}
