//! Tells words and identifiers from what a machine generated or a person made up as a password.

const SHORTEST_GENERATED: usize = 12;
const SHORTEST_GENERATED_PIECE: usize = 8;
const SHORTEST_SCRAMBLED: usize = 10;
const SHORTEST_MADE_UP: usize = 6;
const LONGEST_EXTENSION: usize = 6;
/// Words with a digit that are said of passwords.
const TERMS: [&str; 12] = [
    "base32", "base64", "sha1", "sha256", "sha512", "md5", "argon2", "pbkdf2", "oauth", "utf",
    "aes", "ed25519",
];

/// Joined with each other and with numbers, these name an algorithm: `SHA-256`, `AES-128-GCM`.
const ALGORITHMS: &[&str] = &[
    "sha", "md", "aes", "rsa", "des", "hmac", "pbkdf", "argon", "bcrypt", "scrypt", "blake", "crc",
    "chacha", "poly", "gcm", "cbc", "scram", "utf", "base",
];

/// What follows a provider's prefix, unless it is a name such as `sk-fading-circle-wrapper`.
pub fn is_token_body(body: &str) -> bool {
    let is_name = body.contains(['-', '_']) && is_wordy(body);
    !is_name && !ends_in_filler(body)
}

pub fn ends_in_filler(value: &str) -> bool {
    value.ends_with("xxxxxxxx") || value.ends_with("XXXXXXXX")
}

/// Stricter than [`is_opaque`], for a place where paths and identifiers stand too.
pub fn is_generated(value: &str) -> bool {
    let is_random = |piece: &str| {
        let (count, letters) = count_words(piece);
        piece.len() >= SHORTEST_GENERATED_PIECE
            && is_opaque(piece)
            && (count <= 1
                || 2 * letters < 7 * count
                || numbers(piece).count() > 2
                || is_jumbled(piece))
            && !is_timestamp(piece)
    };
    let pieces = || value.split(|it: char| !it.is_ascii_alphanumeric());
    let is_hex = |piece: &str| piece.bytes().all(|byte| byte.is_ascii_hexdigit());
    // Words and then a hash, as in the key of a cache.
    let is_label = || pieces().filter(|it| it.len() > 2 && !is_hex(it) && is_wordy(it)).count() > 2;
    value.len() >= SHORTEST_GENERATED
        && value.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-+/=.~%:".contains(&byte))
        && !is_file(value)
        && (!value.contains('_') || value.contains(char::is_lowercase))
        && !is_path(value)
        && pieces().any(|piece| is_random(piece) && !(is_hex(piece) && is_label()))
}

/// Whether it has the digits or signs that tell a password from the words around it.
pub fn is_made_up(value: &str) -> bool {
    let lower = value.to_ascii_lowercase();
    let inner = value.trim_start_matches(['&', '*', '@', '#', '!']).trim_end_matches(['?', '*']);
    let has_sign = inner.contains(['!', '@', '#', '$', '%', '^', '&', '*', '+', '~', '?']);
    let has_digit = value.contains(|it: char| it.is_ascii_digit());
    let has_capital = value.contains(char::is_uppercase);
    let is_compound = value.contains(['-', '_', '.', '/', ':', '=']);
    let is_plain = if has_sign {
        !has_digit && (!has_capital || value.ends_with('!') && !value.contains(['@', '#', '$']))
    } else if is_compound {
        let ends_in_number =
            value.ends_with(char::is_numeric) && !value.contains(['.', ':', '=', '/']);
        !(is_generated(value) || (ends_in_number && value.starts_with(char::is_uppercase)))
    } else {
        !has_digit && is_wordy(value)
    };
    value.len() >= SHORTEST_MADE_UP
        && value.contains(|it: char| it.is_ascii_alphabetic())
        && !value.contains(char::is_whitespace)
        && (!is_plain || is_scrambled(value))
        && !is_expression(value)
        && !(is_wordy(value) && TERMS.iter().any(|term| lower.contains(term)))
        && !TERMS.iter().any(|term| lower == *term)
        && !is_algorithm(&lower)
}

fn is_algorithm(lower: &str) -> bool {
    let is_part = |part: &str| {
        let word = part.trim_end_matches(|it: char| it.is_ascii_digit());
        word.is_empty() || ALGORITHMS.contains(&word)
    };
    lower.contains(['-', '_']) && lower.split(['-', '_', '/']).all(is_part)
}

/// A call, an index or a generic type: `load(user)`, `env[name]`, `Option<String>`.
pub fn is_expression(value: &str) -> bool {
    let value = value.trim_end_matches([',', ';', ':', '?', '!']);
    let Some((callee, inside)) = value.split_once(['(', '[', '{', '<']) else { return false };
    let path = callee.trim_start_matches(['&', '*', '!', '$']).trim_end_matches('!');
    let is_path = |byte: u8| byte.is_ascii_alphanumeric() || b"_.:?->".contains(&byte);
    let is_qualified = path.contains(['.', ':', '_']) || callee.ends_with('!');
    let is_call = inside.is_empty()
        || inside.starts_with(['"', '\'', '&'])
        || value.ends_with([')', ']', '}', '>', '(', '[', '{', '"', '\'']);
    let has_arguments = inside.bytes().all(|it| is_path(it) || b"()[]{}<>,&*=$'".contains(&it));
    let is_named = words(path).any(|word| word.len() > 2 && word.ends_with(char::is_lowercase));
    path.bytes().all(is_path)
        && !is_scrambled(value)
        && ((is_call && is_wordy(path))
            || (is_named
                && (is_call || has_arguments)
                && (is_qualified || (is_wordy(path) && is_wordy(inside)))))
}

/// `20310102T030405Z`
fn is_timestamp(piece: &str) -> bool {
    piece.starts_with("20") && piece.bytes().all(|it| it.is_ascii_digit() || b"TZ".contains(&it))
}

/// Base64 has slashes too, but no dots and more capitals.
fn is_path(value: &str) -> bool {
    let slashes = value.matches('/').count();
    (slashes > 0 && value.contains('.')) || (slashes > 1 && !is_mixed_case(value))
}

fn is_file(value: &str) -> bool {
    value.split(':').any(has_extension)
}

fn has_extension(path: &str) -> bool {
    path.rsplit_once('.').is_some_and(|(_, extension)| {
        extension.len() <= LONGEST_EXTENSION && extension.bytes().all(|it| it.is_ascii_lowercase())
    })
}

/// Printable ASCII that does not read as words.
pub fn is_opaque(value: &str) -> bool {
    value.bytes().all(|byte| byte.is_ascii_graphic())
        && value.bytes().any(|byte| byte.is_ascii_alphabetic())
        && !is_wordy(value)
}

/// Whether it is made of words, with at most a small number as in `oauth2Token` or `sha256`.
pub fn is_wordy(value: &str) -> bool {
    const LONGEST_WORD: usize = 19;
    let (count, letters) = count_words(value);
    numbers(value).count() <= 1
        && numbers(value).all(|number| number.len() <= 2 || ["256", "512"].contains(&number))
        && words(value).all(|word| word.len() <= LONGEST_WORD || count > 3)
        && (count <= 2 || (letters >= 3 * count && !is_jumbled(value)))
}

/// Capitals and few vowels, as random letters have and identifiers have not.
fn is_jumbled(value: &str) -> bool {
    let count = |is_kind: fn(&u8) -> bool| value.bytes().filter(is_kind).count();
    let (capitals, small) = (count(u8::is_ascii_uppercase), count(u8::is_ascii_lowercase));
    let vowels = count(|byte| b"aeiouAEIOU".contains(byte));
    let lower = || value.to_ascii_lowercase();
    capitals + small >= SHORTEST_SCRAMBLED
        && 4 * small >= capitals
        && 3 * capitals >= small
        && 3 * vowels < capitals + small
        && !value.contains([' ', '.', '/'])
        && 2 * syllable_letters(value) < capitals + small
        && !["key", "pass", "secret", "token"].iter().any(|word| lower().contains(word))
}

/// What a password generator makes: the kind of character changes at most steps.
pub fn is_scrambled(value: &str) -> bool {
    let kind =
        |byte: &u8| (byte.is_ascii_lowercase(), byte.is_ascii_uppercase(), byte.is_ascii_digit());
    let stretches = value.as_bytes().chunk_by(|one, next| kind(one) == kind(next));
    value.len() >= SHORTEST_SCRAMBLED
        && 2 * stretches.count() > value.len()
        && value.contains(char::is_uppercase)
        && value.contains(char::is_lowercase)
        && !value.contains([' ', '"', '\'', '/'])
        && !value.ends_with('>')
        && 3 * syllable_letters(value) < value.len()
}

/// How many letters are in runs of small ones that could be read aloud.
fn syllable_letters(value: &str) -> usize {
    let vowels = |run: &str| run.bytes().filter(|byte| b"aeiouy".contains(byte)).count();
    let runs = value.split(|it: char| !it.is_ascii_lowercase());
    runs.filter(|run| run.len() > 2 && 4 * vowels(run) >= run.len()).map(str::len).sum()
}

pub fn is_mixed_case(value: &str) -> bool {
    let capitals = value.bytes().filter(u8::is_ascii_uppercase).count();
    capitals * 5 >= value.len()
}

/// Runs of letters, split where camel case starts a word.
pub fn words(value: &str) -> impl Iterator<Item = &str> {
    value.split(|it: char| !it.is_ascii_alphabetic()).flat_map(|letters| {
        (letters.as_bytes())
            .chunk_by(|one, next| one.is_ascii_uppercase() || next.is_ascii_lowercase())
            .filter_map(|word| str::from_utf8(word).ok())
    })
}

/// How many words there are, and how many letters in them.
fn count_words(value: &str) -> (usize, usize) {
    words(value).fold((0, 0), |(count, letters), word| (count + 1, letters + word.len()))
}

fn numbers(value: &str) -> impl Iterator<Item = &str> {
    value.split(|it: char| !it.is_ascii_digit()).filter(|it| !it.is_empty())
}
