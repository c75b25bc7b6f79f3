//! A fork repeats its original's records, and then notes whose they were.

/// The original's id, from `Forked from "name" (id) as …` or `Forked from id as …`.
pub fn original_in(note: &str) -> Option<&str> {
    let original = note.strip_prefix("Forked from ")?;
    match original.strip_prefix('"') {
        Some(named) => Some(named.split_once("\" (")?.1.split_once(')')?.0),
        None => original.split([' ', '.']).next(),
    }
}

#[test]
fn an_original_may_have_a_name() {
    assert_eq!(original_in(r#"Forked from "Gate (old)" (a) as "Gate (fork)" (b)."#), Some("a"));
    assert_eq!(original_in("Forked from a as b."), Some("a"));
    assert_eq!(original_in(r#"Forked this session into "Gate" (b)."#), None);
}
