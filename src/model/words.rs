//! Fixed sets of words, and the stop words that search and briefings both set aside.

/// English words that say nothing of what a text is about.
#[rustfmt::skip]
static STOP_WORDS: WordSet = WordSet::of(&[
    "a", "about", "after", "all", "also", "am", "an", "and", "any", "are", "as", "at", "be", "because",
    "been", "but", "by", "can", "could", "did", "do", "does", "each", "for", "from", "had", "has",
    "have", "how", "i", "if", "in", "into", "is", "it", "its", "just", "let", "ll", "me", "my", "of",
    "on", "or", "our", "please", "s", "should", "so", "some", "t", "than", "that", "the", "their",
    "them", "then", "there", "these", "they", "this", "those", "to", "too", "us", "ve", "very", "was",
    "we", "were", "what", "when", "where", "whether", "which", "while", "who", "why", "will", "with",
    "would", "you", "your",
]);

pub fn is_stop_word(word: &str) -> bool {
    STOP_WORDS.has(word)
}

/// Short words, found whatever the case of their ASCII letters. Every word of every reply is looked
/// up in these, so they are hash tables that the compiler fills.
pub struct WordSet([Option<&'static str>; SLOTS]);

const SLOTS: usize = 512;

impl WordSet {
    pub const fn of(words: &[&'static str]) -> Self {
        assert!(words.len() < SLOTS / 2);
        let (mut slots, mut index) = ([None; SLOTS], 0);
        while index < words.len() {
            let mut slot = first_slot(words[index]);
            while slots[slot].is_some() {
                slot = (slot + 1) % SLOTS;
            }
            slots[slot] = Some(words[index]);
            index += 1;
        }
        Self(slots)
    }

    pub fn has(&self, word: &str) -> bool {
        let mut candidates = (first_slot(word)..).map_while(|slot| self.0[slot % SLOTS]);
        candidates.any(|it| it.eq_ignore_ascii_case(word))
    }
}

const fn first_slot(word: &str) -> usize {
    const SPREAD: usize = 31;
    let (Some(first), Some(last)) = (word.as_bytes().first(), word.as_bytes().last()) else {
        return 0;
    };
    let ends = first.to_ascii_lowercase() as usize * SPREAD + last.to_ascii_lowercase() as usize;
    (ends * SPREAD + word.len() % SLOTS) % SLOTS
}

#[test]
fn a_set_has_its_own_words_alone() {
    let words = ["tide", "time", "tile", "a", "it's"];
    let set = WordSet::of(&words);
    assert!(words.iter().all(|word| set.has(word) && set.has(&word.to_uppercase())));
    assert!(["", "tire", "tides", "é"].iter().all(|word| !set.has(word)));
}
