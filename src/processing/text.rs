//! Plain text: its words and sentences, on one line, and cut short.

pub const SENTENCE_ENDS: [char; 6] = ['.', '!', '?', '。', '！', '？'];

/// Words separated by single spaces, without control characters or decoration.
pub fn one_line(text: &str) -> String {
    let is_decoration = |word: &str| {
        word.chars().all(|letter| matches!(letter, '\u{2500}'..='\u{27bf}' | '\u{fe0f}' | '\u{1f300}'..='\u{1faff}'))
            || (word.len() > 2 && word.chars().all(|letter| "\"'`=-*_#".contains(letter)))
    };
    let text = console::strip_ansi_codes(text);
    words(&text).filter(|word| !is_decoration(word)).collect::<Vec<_>>().join(" ")
}

/// What stands between spaces and control characters.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| letter.is_whitespace() || letter.is_control())
        .filter(|word| !word.is_empty())
}

pub fn sentences(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = text.trim();
    std::iter::from_fn(move || {
        let end = rest.char_indices().find_map(|(at, letter)| {
            let end = at + letter.len_utf8();
            let is_end = match letter {
                '。' | '！' | '？' => true,
                '.' | '!' | '?' => {
                    rest[end..].starts_with(' ')
                        && !["e.g.", "i.e.", " vs.", ".."]
                            .iter()
                            .any(|short| rest[..end].ends_with(short))
                        && !rest[..at].bytes().all(|byte| byte.is_ascii_digit())
                }
                _ => false,
            };
            is_end.then_some(end)
        });
        let (sentence, after) = rest.split_at(end.unwrap_or(rest.len()));
        rest = after.trim_start();
        (!sentence.is_empty()).then_some(sentence)
    })
}

/// At most `chars` characters, ending with a sentence if that keeps enough, else with a word.
pub fn clip(text: &str, chars: usize) -> String {
    let Some((limit, _)) = text.char_indices().nth(chars) else { return text.to_owned() };
    let window = &text[..text.ceil_char_boundary(limit + 1)];
    let ends = sentences(window)
        .map(|sentence| sentence.as_ptr().addr() - text.as_ptr().addr() + sentence.len());
    let is_whole = |end: &usize| *end <= limit && text[..*end].ends_with(SENTENCE_ENDS);
    match ends.take_while(is_whole).last() {
        Some(end) if end * 5 >= limit * 2 => text[..end].to_owned(),
        _ => {
            let room = &text[..text.floor_char_boundary(limit.saturating_sub(1))];
            let cut = room.rfind(' ').filter(|at| at * 2 >= limit).unwrap_or(room.len());
            format!("{}…", room[..cut].trim_end_matches([' ', ',', ';', ':', '-', '(']))
        }
    }
}
