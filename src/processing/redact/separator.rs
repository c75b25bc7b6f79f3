//! The signs and words that attach a value to the name before it on the same line.

use super::extent::{self, MOST_BACKSLASHES};
use super::line::{self, ITEM_BREAK, WIDEST_GAP, run, skip_blanks};
use super::name::{DIRECTIVES, Mention, is_among};
use super::value::Form;

const LONGEST_ATTRIBUTES: usize = 256;
/// What may stand between a variable that is read and the quote of its default.
#[rustfmt::skip]
const FALLBACKS: &[&str] = &[
    "||=", "||", "??=", "??", "?:", "or ", "| default(", "| default", "|default(", ".unwrap_or(",
    ".unwrap_or_else(|_|", ".unwrap_or_else(||", ".orElse(", ".getOrElse(", ", default=",
    ", default:", ", fallback=", ") {",
];
/// Calls that only wrap a literal.
#[rustfmt::skip]
const WRAPPERS: &[&str] = &[
    "Some(", "String::from(", "SecretString::from(", "Secret::new(", "SecretStr(", "[]byte(",
    "Field(default=", "Field(", "Buffer.from(", "aws.String(", "ConvertTo-SecureString ",
];
/// Words after which a name and a value follow with only a space between them.
const SETTERS: &[&str] =
    &["ENV", "ARG", "setenv", "setx", "set", "-x", "-gx", "-Ux", "#define", "config", "--global"];

/// Where the value begins, and how it is attached if it has no quotes.
pub fn value_of<'a>(mention: &Mention<'a>) -> Option<(&'a str, Form)> {
    let (value, form) = after_flag(mention)
        .or_else(|| after_tag(mention))
        .or_else(|| after_fallback(mention))
        .or_else(|| after_sign(mention))
        .or_else(|| in_call(mention))
        .or_else(|| after_setter(mention))?;
    let unwrapped =
        WRAPPERS.iter().find_map(|it| value.strip_prefix(it).filter(|it| is_quoted(it)));
    Some(match shell_default(value) {
        Some(default) => (default, Form::Tight),
        None => (unwrapped.unwrap_or(value), form),
    })
}

fn after_flag<'a>(&Mention { written, after, .. }: &Mention<'a>) -> Option<(&'a str, Form)> {
    let is_flag = written.starts_with("--") && !written.starts_with("--no-");
    let value = after.strip_prefix(['=', ' ', char::from(ITEM_BREAK)]).filter(|_| is_flag)?;
    let form = if after.starts_with('=') { Form::Tight } else { Form::Loose };
    (!value.starts_with('-')).then_some((value, form))
}

fn after_tag<'a>(&Mention { before, after, .. }: &Mention<'a>) -> Option<(&'a str, Form)> {
    let opening =
        before.strip_suffix(':').map_or(before, |it| it.trim_end_matches(char::is_alphabetic));
    let after = Some(after).filter(|_| opening.ends_with('<'))?;
    let attributes =
        &after[..run(after.as_bytes(), LONGEST_ATTRIBUTES, |it| it.is_ascii() && it != b'>')];
    let is_tag =
        attributes.is_empty() || (attributes.starts_with(' ') && attributes.ends_with('"'));
    let value = after[attributes.len()..].strip_prefix('>').filter(|_| is_tag)?;
    Some((value.strip_prefix("<![CDATA[").unwrap_or(value), Form::Tag))
}

/// `env.X || "value"`, `env::var("X").unwrap_or("value")`
fn after_fallback<'a>(mention: &Mention<'a>) -> Option<(&'a str, Form)> {
    let rest = after_quote(mention.after);
    let closed = skip_blanks(rest.strip_prefix([')', ']']).unwrap_or(rest));
    let value =
        FALLBACKS.iter().find_map(|it| rest.strip_prefix(it).or(closed.strip_prefix(it)))?;
    Some((skip_blanks(value), Form::Code)).filter(|(value, _)| is_quoted(value))
}

fn after_sign<'a>(mention: &Mention<'a>) -> Option<(&'a str, Form)> {
    let &Mention { before, after, .. } = mention;
    let rest = after_quote(after);
    // In `"Password:" + name` and `"token=" + token` the quote closes a string.
    let is_in_string = rest.len() == after.len() && before.ends_with(['"', '\'']);
    let closers = ["**", "`**", "`", "[]", "]"];
    let separator =
        skip_blanks(closers.iter().find_map(|it| rest.strip_prefix(it)).unwrap_or(rest));
    let (value, form) = match separator.as_bytes() {
        [b':', b'-' | b'=', ..] if before.ends_with("${") => (&separator[2..], Form::Tight),
        [b'=', b'=' | b'~', ..] | [b':', b':' | b'-' | b'?' | b'+', ..] => return None,
        [b'=', b'>', ..] if before.ends_with("::") => return None,
        [b'?' | b':', b'=', ..] if mention.name.is_upper => {
            (skip_blanks(&separator[2..]), Form::Loose)
        }
        [b':', b'=', ..] | [b'=', b'>', ..] | [b'<', b'-', b' ', ..] => {
            (&separator[2..], Form::Code)
        }
        [b'=', ..] if separator.len() == after.len() => (&separator[1..], Form::Tight),
        [b'=', ..] => (&separator[1..], Form::Code),
        // A path such as `/etc/passwd:12:`, or a branch of `a ? token : other`.
        [b':', ..] if before.ends_with('/') || before.ends_with("::") => return None,
        [b':', ..] if before.ends_with("? ") || before.ends_with("? \"") => return None,
        [b':', b'*', b'*', b' ', ..] => (&separator[3..], Form::Loose),
        [b':', ..] => match after_type(&separator[1..]) {
            Some(value) => (value, Form::Code),
            None => (&separator[1..], Form::Loose),
        },
        _ => (separator.strip_prefix("string =")?, Form::Code),
    };
    let value = if form == Form::Tight { value } else { skip_blanks(value) };
    let closes = is_in_string && before.bytes().last() == value.bytes().next();
    // Backticks mark a value in Markdown, but as often a name or a file.
    let is_remark = form == Form::Loose && value.starts_with('`') && rest.starts_with('`');
    (!closes).then_some((value, if is_remark { Form::Nearby } else { form }))
}

/// `: &str = "value"`
fn after_type(text: &str) -> Option<&str> {
    let text = skip_blanks(text);
    let is_part = |byte: u8| byte.is_ascii_alphabetic() || b"&' []<>|?".contains(&byte);
    let (kind, rest) = text.split_at(run(text.as_bytes(), WIDEST_GAP, is_part));
    rest.strip_prefix("= ").filter(|_| kind.contains("str") || kind.contains("Str"))
}

/// `getenv("X", "value")`, `define('X', 'value')`, `setPassword("value")`
fn in_call<'a>(mention: &Mention<'a>) -> Option<(&'a str, Form)> {
    let &Mention { before, after, written, name } = mention;
    let (value, is_sure) = if let Some(argument) = after.strip_prefix('(') {
        let method = written.rsplit('.').next()?;
        let is_setter = method.starts_with("set") || method.starts_with("with");
        (Some(argument).filter(|_| is_setter || method.len() < written.len())?, is_setter)
    } else {
        let callee = before.strip_suffix(['"', '\''])?.trim_end_matches(['\\', ' ']);
        let is_first = callee.ends_with('(') || (name.is_upper && line::is_at_start(callee));
        let argument = after_quote(after).strip_prefix(',').filter(|_| is_first)?;
        let is_setting = name.is_upper || written.contains(['.', '-']);
        (skip_blanks(argument), is_setting && callee.ends_with('('))
    };
    (is_quoted(value) && !name.is_vague)
        .then_some((value, if is_sure { Form::Code } else { Form::Nearby }))
}

/// `ENV X value`, `requirepass value`, `gh secret set X --body value`
fn after_setter<'a>(mention: &Mention<'a>) -> Option<(&'a str, Form)> {
    let &Mention { before, after, written, name } = mention;
    let value = skip_blanks(after.strip_prefix([' ', '\t', char::from(ITEM_BREAK)])?);
    let flagged = ["--body ", "-b ", "--value "].iter().find_map(|it| value.strip_prefix(it));
    let setter = line::content(line::last(before, WIDEST_GAP)).rsplit([' ', '"']).next()?;
    let is_set = SETTERS.contains(&setter) && (name.is_upper || written.contains(['_', '.']));
    let is_directive = is_among(written, DIRECTIVES) && line::is_at_start(before);
    // In a sentence more words would follow.
    let word = extent::bare_length(value.as_bytes(), Form::Tight);
    let is_last = is_quoted(value) || line::is_blank_or_comment(&value[word..]);
    let is_value = (is_set || is_directive) && is_last && !value.starts_with('-');
    Some((flagged.or(is_value.then_some(value))?, Form::Tight))
}

/// What follows `${OTHER:-`, in quotes or not.
fn shell_default(value: &str) -> Option<&str> {
    let inside = value.strip_prefix('"').unwrap_or(value).strip_prefix("${")?;
    let name = run(inside.as_bytes(), WIDEST_GAP, |it| it.is_ascii_alphanumeric() || it == b'_');
    [":-", ":=", "-"].iter().find_map(|sign| inside[name..].strip_prefix(sign))
}

fn after_quote(text: &str) -> &str {
    &text[run(text.as_bytes(), MOST_BACKSLASHES + 2, |byte| b"\\\"'".contains(&byte))..]
}

fn is_quoted(text: &str) -> bool {
    text[run(text.as_bytes(), MOST_BACKSLASHES, |byte| byte == b'\\')..].starts_with(['"', '\''])
}
