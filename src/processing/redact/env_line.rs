//! A password on a line of an env file, where it needs no quotes even if it looks like code.

use super::line::{self, WIDEST_GAP, run};
use super::name::{Holds, Mention};
use super::value::{is_password, names_a_secret};
use super::wording::{is_expression, is_made_up, is_opaque};

const SHORTEST: usize = 6;
const LONGEST: usize = 128;
/// What may stand before the name. Indented, it would be a call's argument.
const LEADS: &[&str] = &["", "export "];

pub fn password<'a>(&Mention { before, after, name, .. }: &Mention<'a>) -> Option<&'a str> {
    let is_sure = name.is_upper && name.holds == Holds::Password && !name.is_vague;
    let rest = after.strip_prefix('=').filter(|_| is_sure)?;
    let lead = line::without_margin(line::last(before, 2 * WIDEST_GAP));
    let is_entry = LEADS.contains(&lead.strip_prefix(['+', '-']).unwrap_or(lead))
        || lead.trim_start_matches([' ', '+', '-']).is_empty() && lead.ends_with(" - ");
    // With these signs it is a variable, a string, a placeholder, or one of several settings.
    let is_part = |byte: u8| byte.is_ascii_graphic() && !b"$`\\\"'[],;&|=".contains(&byte);
    let (value, end) = rest.split_at(run(rest.as_bytes(), LONGEST, is_part));
    (is_entry && value.len() >= SHORTEST && line::is_blank_or_comment(end) && is_chosen(value))
        .then_some(value)
}

fn is_chosen(value: &str) -> bool {
    match value.as_bytes() {
        // A real path begins with a word.
        [b'/', ..] => value.split('/').nth(1).is_some_and(|it| is_opaque(it) && is_made_up(it)),
        [b'(', ..] => is_made_up(value.trim_matches(['(', ')'])) && is_password(value),
        _ => {
            let is_call = is_expression(value) && !is_opaque(value);
            is_password(value) && !names_a_secret(value) && !is_call && !value.ends_with('(')
        }
    }
}
