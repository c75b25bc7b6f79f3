//! Stop words, which search and briefings both set aside.

/// English words that say nothing of what a text is about.
#[rustfmt::skip]
const STOP_WORDS: &[&str] = &[
    "a", "about", "after", "all", "also", "am", "an", "and", "any", "are", "as", "at", "be", "because",
    "been", "but", "by", "can", "could", "did", "do", "does", "each", "for", "from", "had", "has",
    "have", "how", "i", "if", "in", "into", "is", "it", "its", "just", "let", "ll", "me", "my", "of",
    "on", "or", "our", "please", "s", "should", "so", "some", "t", "than", "that", "the", "their",
    "them", "then", "there", "these", "they", "this", "those", "to", "too", "us", "ve", "very", "was",
    "we", "were", "what", "when", "where", "whether", "which", "while", "who", "why", "will", "with",
    "would", "you", "your",
];

/// `word` must be in lower case.
pub fn is_stop_word(word: &str) -> bool {
    // Comparing numbers is several times as quick as comparing texts.
    const PACKED: [u64; STOP_WORDS.len()] = {
        let (mut all, mut index) = ([0; STOP_WORDS.len()], 0);
        while index < all.len() {
            all[index] = packed(STOP_WORDS[index].as_bytes());
            index += 1;
        }
        all
    };
    word.len() <= size_of::<u64>() && PACKED.binary_search(&packed(word.as_bytes())).is_ok()
}

/// Words of up to eight bytes keep their order.
const fn packed(word: &[u8]) -> u64 {
    let mut bytes = [0; size_of::<u64>()];
    bytes.split_at_mut(word.len()).0.copy_from_slice(word);
    u64::from_be_bytes(bytes)
}

#[test]
fn every_stop_word_is_found() {
    assert!(STOP_WORDS.iter().all(|word| is_stop_word(word)) && !is_stop_word("abouts"));
}
