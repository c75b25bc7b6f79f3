//! Names of fields, variables, flags and headers whose value is a secret.

use super::line::run;

/// A word in every such name ends in one of these, in any letter case.
#[rustfmt::skip]
pub const KEYWORDS: &[&str] = &[
    "password", "passwords", "passwd", "passphrase", "passcode", "pass", "pwd", "_pw", "-pw", ".pw",
    " pw", "rootpw", "bindpw", "masterauth", "secret", "token", "_pat", "-pat",  "credential",
    "credentials", "creds", "key", "_keys", "psk", "_salt", "auth", "authorization", "cookie",
];

/// Most keys are those of a map.
#[rustfmt::skip]
const SECRET_KEYS: &[&str] = &[
    "apikey", "secretkey", "accesskey", "privatekey", "accountkey", "encryptionkey", "signingkey",
    "masterkey", "authkey", "appkey", "adminkey", "licensekey", "servicekey", "rolekey",
    "subscriptionkey", "hmackey", "presharedkey", "applicationkey", "consumerkey", "jwtkey",
];

/// Cursors, the keys of stored data, public keys and the tokens of a language model.
#[rustfmt::skip]
const HARMLESS: &[&str] = &[
    "pagetoken", "nexttoken", "continuationtoken", "synctoken", "cancellationtoken",
    "progresstoken", "idempotencytoken", "publickeytoken", "eostoken", "bostoken", "padtoken",
    "publickey", "pubkey", "publishablekey", "cachekey", "idempotencykey", "partitionkey",
    "primarykey", "foreignkey", "sortkey", "rowkey", "objectkey", "dedupekey", "dedupkey",
    "hostkey", "sitekey", "sessionkey", "projectkey", "groupkey",
];

/// After these a name means what it does without them: `DB_PASSWORD_PROD`.
#[rustfmt::skip]
const QUALIFIERS: &[&str] = &[
    "prod", "production", "prd", "dev", "development", "staging", "stage", "stg", "test", "qa",
    "uat", "live", "local", "sandbox", "ci", "old", "new", "previous", "primary", "secondary",
    "backup", "replica", "admin", "root", "readonly", "ro", "rw", "eu", "us", "v", "b", "base",
    "hex", "raw", "plain", "plaintext", "value", "data", "string", "confirmation",
];

/// After these a name says something about a secret: `API_KEY_ID`.
#[rustfmt::skip]
const DESCRIPTIONS: &[&str] = &[
    "id", "ids", "name", "names", "file", "path", "dir", "url", "uri", "endpoint", "type", "kind",
    "length", "len", "size", "count", "limit", "usage", "hash", "digest", "sha", "fingerprint",
    "thumbprint", "prefix", "suffix", "regex", "re", "pattern", "format", "chars", "charset",
    "alphabet", "field", "header", "label", "env", "var", "ref", "arn", "version", "at", "ttl",
    "expiry", "expires", "time", "timeout", "algorithm", "method", "policy", "error", "message",
    "user", "username", "email", "host", "domain", "provider", "selector", "stdin", "uuid",
];

/// In configuration files a password follows these after a space.
pub const DIRECTIVES: &[&str] = &["requirepass", "masterauth", "rootpw", "bindpw"];

const LONGEST_NAME: usize = 80;
const MOST_LATER_WORDS: usize = 3;

#[derive(Clone, Copy, PartialEq)]
pub enum Holds {
    /// Chosen by a person, so it can be short and look like a word.
    Password,
    Key,
    /// Also a word of lexers and designers, so it takes more evidence.
    Token,
    /// Such as `MAPS_KEY` or `auth`: only a value that does not read as words is a secret.
    Anything,
    AwsSecret,
    Authorization,
    Cookie,
}

#[derive(Clone, Copy)]
pub struct Name {
    pub holds: Holds,
    /// In capitals, as an environment variable is.
    pub is_upper: bool,
    /// It may mean something else, as `pass` and `token_for_ci` may, so the value has to tell.
    pub is_vague: bool,
}

impl Name {
    pub fn read(name: &str) -> Option<Self> {
        if name.len() > LONGEST_NAME {
            return None;
        }
        let is_upper = !name.bytes().any(|byte| byte.is_ascii_lowercase());
        let (mut rest, mut has_unknown_word) = (name, false);
        for _ in 0..=MOST_LATER_WORDS {
            rest = rest.trim_end_matches(|it: char| !it.is_ascii_alphabetic());
            let (before, word) = split_last_word(rest);
            if let Some((holds, is_vague)) = meaning(rest, word, is_upper) {
                let takes_later_words = holds != Holds::Cookie || rest.len() == name.len();
                let is_vague = is_vague || has_unknown_word;
                let is_secret = takes_later_words && !ends_in_any(rest, HARMLESS, word);
                return is_secret.then_some(Self { holds, is_upper, is_vague });
            }
            // In `token.start` the last word is a field of the token.
            if is_among(word, DESCRIPTIONS)
                || (before.ends_with('.') && !is_among(word, QUALIFIERS))
            {
                return None;
            }
            has_unknown_word |= !is_among(word, QUALIFIERS);
            rest = before;
        }
        None
    }
}

/// What a name that ends in this word holds, and whether it is vague.
fn meaning(name: &str, word: &str, is_upper: bool) -> Option<(Holds, bool)> {
    let ends = |endings: &[&str]| ends_in_any(name, endings, word);
    let is = |words: &[&str]| is_among(word, words);
    let is_alone = word.len() == name.trim_start_matches('-').len();
    Some(if ends(&["key"]) {
        if is_alone && is(&["key"]) {
            is_upper.then_some((Holds::Anything, true))?
        } else if ends(&["secretaccesskey", "awssecretkey"]) {
            (Holds::AwsSecret, false)
        } else if ends(SECRET_KEYS) {
            (Holds::Key, false)
        } else {
            (Holds::Anything, !name.ends_with("_KEY"))
        }
    } else if ends(&["password", "passwd", "passphrase", "passcode", "pwd"]) || is(DIRECTIVES) {
        (Holds::Password, false)
    } else if is(&["pass", "pw", "passwords"]) {
        (Holds::Password, (is_alone || !is_upper) && !name.starts_with("--"))
    } else if ends(&["pass"]) {
        (!ends(&["bypass", "compass"]))
            .then_some((Holds::Password, !is_upper || ends(&["askpass"])))?
    } else if ends(&["secret", "credential", "credentials"]) || is(&["psk"]) {
        (Holds::Key, false)
    } else if ends(&["token"]) {
        (Holds::Token, false)
    } else if is(&["pat"]) {
        (Holds::Token, true)
    } else if ends(&["authorization"]) {
        (Holds::Authorization, false)
    } else if ends(&["cookie"]) {
        (Holds::Cookie, false)
    } else if is(&["auth"]) && !is_upper {
        (Holds::Anything, word != "auth")
    } else {
        (is(&["auth", "creds", "salt"]) || ends(&["apikeys"]))
            .then_some((Holds::Anything, !is_upper))?
    })
}

/// Whatever the case and the signs between words. `word` is the name's last.
fn ends_in_any(name: &str, endings: &[&str], word: &str) -> bool {
    let last = word.bytes().last().map(|byte| byte.to_ascii_lowercase());
    endings.iter().filter(|ending| ending.bytes().last() == last).any(|ending| {
        let mut letters = name.bytes().rev().filter(|byte| !b"_-. ".contains(byte));
        ending.bytes().rev().all(|it| letters.next().map(|it| it.to_ascii_lowercase()) == Some(it))
    })
}

pub fn is_among(word: &str, words: &[&str]) -> bool {
    words.iter().any(|it| it.eq_ignore_ascii_case(word))
}

fn split_last_word(name: &str) -> (&str, &str) {
    let count = |is_part: fn(&u8) -> bool, end: usize| {
        name.as_bytes()[..end].iter().rev().take_while(|it| is_part(it)).count()
    };
    let small = count(u8::is_ascii_lowercase, name.len());
    let capitals = count(u8::is_ascii_uppercase, name.len() - small);
    name.split_at(name.len() - small - if small > 0 { capitals.min(1) } else { capitals })
}

/// A secret's name where it stands in a text.
#[derive(Clone, Copy)]
pub struct Mention<'a> {
    pub before: &'a str,
    /// With a flag's dashes.
    pub written: &'a str,
    pub after: &'a str,
    pub name: Name,
}

impl<'a> Mention<'a> {
    pub fn ending_at(text: &'a str, end: usize) -> Option<Self> {
        let mut start = start_of(text, end);
        let word = &text[start..end];
        if word.eq_ignore_ascii_case("key")
            && text[..start].strip_suffix(' ').is_some_and(|it| it.ends_with(char::is_alphabetic))
        {
            // The `API` of `API key` belongs to the name.
            start = start_of(text, start - 1);
        }
        let (before, written, after) = (&text[..start], &text[start..end], &text[end..]);
        let name = Name::read(written).or_else(|| bare_key(before, word))?;
        let is_placeholder = name.is_upper && before.ends_with('[') && after.starts_with(']');
        let is_verdict = written == "PASS" && after.starts_with(':');
        (!is_placeholder && !is_verdict).then_some(Self { before, written, after, name })
    }

    /// As in `CHALLENGE_PASSWORD = "challengePassword"`.
    pub fn is_respelt_by(&self, value: &str) -> bool {
        let [name, value] = [self.written, value].map(|text| {
            text.bytes().filter(u8::is_ascii_alphanumeric).map(|byte| byte.to_ascii_lowercase())
        });
        name.eq(value)
    }
}

/// In quotes, a bare `key` is that of a map.
fn bare_key(before: &str, word: &str) -> Option<Name> {
    (word.trim_start_matches('-').eq_ignore_ascii_case("key") && !before.ends_with(['"', '\'']))
        .then_some(Name { holds: Holds::Anything, is_upper: false, is_vague: true })
}

fn is_part(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.')
}

fn start_of(text: &str, end: usize) -> usize {
    let before = &text.as_bytes()[..end];
    let start = end - before.iter().rev().take(LONGEST_NAME).take_while(|&&it| is_part(it)).count();
    let escape = match before[start..] {
        _ if !before[..start].ends_with(b"\\") => 0,
        [b'u', b'0', b'0', _, _, ..] => "u0000".len(),
        _ => usize::from(start < end),
    };
    let has_diff_sign = matches!(before[start..], [b'-', b'A'..=b'Z' | b'a'..=b'z', ..]);
    start + escape.max(has_diff_sign.into())
}

/// Where the name ends that has a keyword ending here, unless the keyword's word goes on.
pub fn end_of(bytes: &[u8], keyword_end: usize) -> Option<usize> {
    let rest = &bytes[keyword_end..];
    if rest.first().is_some_and(u8::is_ascii_lowercase) {
        return None;
    }
    let mut length = run(rest, LONGEST_NAME, |byte| is_part(byte) && byte != b'.');
    if let [b'.', field @ ..] = &rest[length..] {
        let field = &field[..run(field, LONGEST_NAME, is_part)];
        let is_qualifier = QUALIFIERS.iter().any(|it| it.as_bytes() == field);
        length += if is_qualifier && rest.get(length + 1 + field.len()) == Some(&b'=') {
            1 + field.len()
        } else {
            0
        };
    }
    Some(
        keyword_end
            + rest[..length].iter().rposition(u8::is_ascii_alphanumeric).map_or(0, |at| at + 1),
    )
}
