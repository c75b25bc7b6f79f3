//! A value that stands apart from its name: on the next line, or in a field of its own.

use super::line::{self, WIDEST_GAP, skip_blanks};
use super::name::{Mention, is_among};
use super::span;
use super::value::Form;

const NAME_FIELDS: &[&str] =
    &["name", "key", "ParameterKey", "OptionName", "variable", "output", "id"];
const VALUE_FIELDS: &[&str] = &["value", "default", "ParameterValue", "defaultValue", "result"];
/// How far a field may be from the name that it belongs to.
const REACH: usize = 400;
const MOST_LINES: usize = 6;

/// The type of Terraform's resource whose `result` is a password.
pub const GENERATED_PASSWORD: &str = "random_password";
const RESOURCE_REACH: usize = 2000;

pub fn holds_name(field: &str) -> bool {
    is_among(field, NAME_FIELDS)
}

pub fn holds_value(field: &str) -> bool {
    is_among(field, VALUE_FIELDS)
}

/// `name: X` and then `value: …`, or a block called X with a `value` or a `default` in it.
pub fn in_value_field<'a>(&Mention { before, after, .. }: &Mention<'a>) -> Option<(&'a str, Form)> {
    let is_sign = |it: char| " \t\\\"':=>".contains(it);
    let lead = line::last(before, WIDEST_GAP)
        .trim_end_matches(|it: char| it == '/' || it.is_alphanumeric());
    let field = lead.trim_end_matches(is_sign).rsplit(|it: char| !it.is_alphabetic()).next()?;
    let reach = &after[..after.floor_char_boundary(REACH)];
    let rest_of_line = line::split(reach).0.trim_start_matches(['\\', '"', '\'']).trim();
    let opens_block = matches!(rest_of_line, ":" | ": {" | "= {");
    if !holds_name(field) && !opens_block {
        return None;
    }
    if let Some(value) = in_element(after).filter(|_| !opens_block) {
        return Some((value, Form::Tag));
    }
    for (number, line) in line::lines(reach).take(MOST_LINES).enumerate() {
        let line = if number == 0 { line } else { line::without_margin(line) };
        for word in line.split(|it: char| !it.is_ascii_alphabetic()).filter(|it| !it.is_empty()) {
            let rest = &after[span::offset(after, word) + word.len()..];
            let sign = skip_blanks(rest.trim_start_matches(['\\', '"', '\'']));
            let lead = &line[..span::offset(line, word)];
            if lead.ends_with("=\"") {
                continue;
            }
            let Some(value) = sign.strip_prefix([':', '=', '>']) else {
                if word == "value" && lead.ends_with("--") {
                    return Some((sign, Form::Loose));
                }
                continue;
            };
            if holds_value(word) || (word == "string" && sign.starts_with('>')) {
                let form = if sign.starts_with('>') { Form::Tag } else { Form::Setting };
                return Some((skip_blanks(value), form));
            }
            let closes_name = lead.ends_with("</");
            let is_attribute = number == 0 && sign.starts_with("=\"") && !holds_name(word);
            if !closes_name && !is_attribute && !is_description(word) {
                return None;
            }
            if word.eq_ignore_ascii_case("description") {
                break;
            }
        }
        if line.contains('}') || line.contains("/>") {
            return None;
        }
    }
    None
}

/// `value: …` and then `name: X`, in one item of a list or in one pair of braces.
pub fn in_earlier_field<'a>(&Mention { before, .. }: &Mention<'a>) -> Option<(&'a str, Form)> {
    let lead = before.trim_end_matches(['"', '\'']).strip_suffix(": ")?;
    let up_to_field = lead.trim_end_matches(|it: char| it.is_ascii_alphabetic());
    holds_name(&lead[up_to_field.len()..]).then_some(())?;
    let own_line = line::last(up_to_field, REACH);
    let field = if own_line.ends_with(", ") {
        own_line.rsplit_once('{').filter(|(_, inside)| !inside.contains('}'))?.1.trim_start()
    } else {
        let above = &up_to_field[..up_to_field.len() - own_line.len()];
        let above = ["\r\n", "\n", "\\r\\n", "\\n"].iter().find_map(|it| above.strip_suffix(it))?;
        let indent = line::without_margin(own_line);
        let (opening, field) =
            line::without_margin(line::last(above, REACH)).split_at_checked(indent.len())?;
        let is_same_item = opening.ends_with("- ") && indent.ends_with("  ");
        is_same_item.then_some(field)?
    };
    let (_, value) = field.split_once(": ").filter(|(field, _)| holds_value(field))?;
    Some((&before[span::offset(before, skip_blanks(value))..], Form::Setting))
}

/// In Terraform's state, shown as lines.
pub fn in_result<'a>(mention: &Mention<'a>) -> Option<(&'a str, Form)> {
    const FIELD: &str = "\"result\": ";
    let after = Some(mention.after).filter(|_| mention.written == GENERATED_PASSWORD)?;
    let start = after[..after.floor_char_boundary(RESOURCE_REACH)].find(FIELD)?;
    Some((&after[start + FIELD.len()..], Form::Code))
}

/// Fields that may come before the value without beginning something else.
fn is_description(field: &str) -> bool {
    is_among(field, &["type", "description", "sensitive", "nullable", "NoEcho", "secure", "class"])
}

/// `<entry key="X">value</entry>`
fn in_element(after: &str) -> Option<&str> {
    after.strip_prefix("\">").filter(|value| !value.starts_with('<') && !line::is_at_end(value))
}

/// The next line that says anything, if the name's line ends where its value should begin.
pub fn on_next_line<'a>(mention: &Mention<'a>) -> Option<(&'a str, Form)> {
    let reach = &mention.after[..mention.after.floor_char_boundary(REACH)];
    let mut lines = line::lines(reach).take(MOST_LINES);
    let sign = lines.next()?.trim_matches([' ', '"', '\'', '*', '`']);
    let is_block = matches!(sign, ": |" | ": |-" | ": >" | ": >-");
    let is_heading = sign.is_empty() && line::is_at_start(mention.before);
    if !is_block
        && !is_heading
        && !matches!(sign, ":" | "is:" | "=" | "= (" | "= \\" | "\\" | ">" | ": [" | "= [")
    {
        return None;
    }
    let next = lines.map(line::content).find(|it| !it.is_empty() && !it.starts_with("```"))?;
    let is_quoted = next.starts_with(['"', '\'']) && !next.contains(": ");
    let is_one_word = !next.trim_end_matches([' ', '\\']).contains(' ')
        && !next.ends_with(':')
        && !next.trim_end_matches('=').contains('=');
    let form = match sign {
        "=" | "= (" | "= \\" | ":" if is_quoted => Form::Code,
        _ if is_block => Form::Setting,
        _ => Form::Nearby,
    };
    (is_one_word || form == Form::Code).then(|| (&mention.after[span::offset(reach, next)..], form))
}
