//! Names of fields, variables, flags and headers whose value is a secret.

/// Every such name ends in one of these, in any letter case.
pub const ENDINGS: &[&str] = &[
    "password",
    "passwd",
    "passphrase",
    "pass",
    "pwd",
    "secret",
    "token",
    "credential",
    "credentials",
    "key",
    "key_base",
    "key-data",
    "auth",
    "authorization",
    "cookie",
];

/// Most keys are those of a map.
#[rustfmt::skip]
const SECRET_KEYS: &[&str] = &[
    "apikey", "secretkey", "accesskey", "privatekey", "accountkey", "encryptionkey", "signingkey",
    "masterkey", "authkey", "appkey", "adminkey", "licensekey", "servicekey", "rolekey",
    "subscriptionkey", "hmackey", "presharedkey", "secretkeybase", "clientkeydata",
];

/// Cursors, idempotency keys and the tokens of a language model.
#[rustfmt::skip]
const HARMLESS_TOKENS: &[&str] = &[
    "pagetoken", "nexttoken", "continuationtoken", "synctoken", "cancellationtoken",
    "progresstoken", "idempotencytoken", "publickeytoken", "eostoken", "bostoken", "padtoken",
];

const LONGEST_NAME: usize = 80;

#[derive(Clone, Copy, PartialEq)]
pub enum Holds {
    /// Chosen by a person, so it can be short and look like a word.
    Password,
    Key,
    /// Also a word of lexers and designers, so it takes more evidence.
    Token,
    /// Such as `SORT_KEY` or `auth`: only a value that looks generated is a secret.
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
}

impl Name {
    pub fn read(name: &str) -> Option<Self> {
        let ends = |ending: &&str| {
            let mut letters = name.bytes().rev().filter(|byte| !b"_-.".contains(byte));
            ending.bytes().rev().all(|it| letters.next().map(|it| it | 0x20) == Some(it))
        };
        let any = |endings: &[&str]| endings.iter().any(ends);
        let is_upper = || !name.bytes().any(|byte| byte.is_ascii_lowercase());
        let holds = if ends(&"key") || any(&["keybase", "keydata"]) {
            if any(&["secretaccesskey", "awssecretkey"]) {
                Holds::AwsSecret
            } else if any(SECRET_KEYS) {
                Holds::Key
            } else {
                (name.ends_with("_KEY") && !any(&["publickey", "cachekey", "publishablekey"]))
                    .then_some(Holds::Anything)?
            }
        } else if any(&["password", "passwd", "passphrase", "pwd"]) || name.ends_with("_PASS") {
            Holds::Password
        } else if any(&["secret", "credential", "credentials"]) {
            Holds::Key
        } else if ends(&"authorization") {
            Holds::Authorization
        } else if ends(&"cookie") {
            Holds::Cookie
        } else if ends(&"token") {
            (!any(HARMLESS_TOKENS)).then_some(Holds::Token)?
        } else {
            let is_word = |word| name.rsplit(['_', '-', '.']).next() == Some(word);
            (is_word("auth") || is_word("pass") && name != "pass").then_some(Holds::Anything)?
        };
        Some(Self { holds, is_upper: is_upper() })
    }
}

/// As in `CHALLENGE_PASSWORD = "challengePassword"`.
pub fn is_respelt(name: &str, value: &str) -> bool {
    let [name, value] = [name, value].map(|text| {
        text.bytes().filter(u8::is_ascii_alphanumeric).map(|byte| byte.to_ascii_lowercase())
    });
    name.eq(value)
}

/// The name that ends at an offset, with a flag's dashes.
pub fn ending_at(text: &str, end: usize) -> &str {
    let is_part = |byte: &&u8| byte.is_ascii_alphanumeric() || b"_-.".contains(byte);
    let before = &text.as_bytes()[..end];
    let start = end - before.iter().rev().take(LONGEST_NAME).take_while(is_part).count();
    let follows_escape = start < end && before[..start].ends_with(b"\\");
    &text[start + usize::from(follows_escape)..end]
}
