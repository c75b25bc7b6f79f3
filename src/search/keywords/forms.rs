//! The other forms of an English word.
//!
//! The index holds words as they were written, so that phrases and prefixes are exact and indexing
//! is cheap. A query tries each ending on the word's stem, and keeps what has the same stem.

use std::collections::BTreeSet;

use rust_stemmers::{Algorithm, Stemmer};

#[rustfmt::skip]
const ENDINGS: &[&str] = &[
    "", "s", "e", "es", "ed", "ing", "ings", "y", "er", "ers", "or", "ors", "ly", "ely", "ion", "ions",
    "ate", "ates", "ated", "ating", "ation", "ations", "ator", "ize", "izes", "ized", "izing", "izer",
    "ization", "al", "ally", "ment", "ments", "ement", "ements", "able", "ible", "ity", "ities", "ility",
    "ive", "ent", "ents", "ence", "ency", "encies", "ance", "ant", "ful", "ness", "ic", "ical", "ous",
];

/// Not the word itself.
pub fn other_forms(word: &str) -> BTreeSet<String> {
    if word.len() < 3 || !word.bytes().all(|byte| byte.is_ascii_lowercase()) {
        return BTreeSet::new();
    }
    let stemmer = Stemmer::create(Algorithm::English);
    let stem = stemmer.stem(word);
    let Some((start, last)) = stem.split_at_checked(stem.len().saturating_sub(1)) else {
        return BTreeSet::new();
    };
    let respelt = match last {
        "i" => format!("{start}y"),
        "e" => start.to_owned(),
        _ => format!("{stem}{last}"),
    };
    [&*stem, &respelt]
        .into_iter()
        .flat_map(|base| ENDINGS.iter().map(move |ending| format!("{base}{ending}")))
        .filter(|form| form != word && stemmer.stem(form) == stem)
        .collect()
}

#[test]
fn forms_find_each_other() {
    for family in [
        ["run", "running", "runs"],
        ["migrate", "migrations", "migrating"],
        ["retry", "retries", "retrying"],
    ] {
        for word in family {
            let forms = other_forms(word);
            assert!(
                family.iter().all(|other| *other == word || forms.contains(*other)),
                "{word}: {forms:?}"
            );
        }
    }
}
