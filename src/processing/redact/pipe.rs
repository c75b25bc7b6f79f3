//! A password that a command reads from its input: `echo … | sudo -S`.

use super::span::Span;
use super::{line, shell, value};

#[rustfmt::skip]
pub const KEYWORDS: &[&str] = &[
    "sudo -S", "--password-stdin", "chpasswd", "passwd --stdin", "--with-token", "--passphrase-fd",
    "secret set", "secret put", "secret create", "secrets create", "secrets versions add", "kinit",
];

/// `keyword` is where one of [`KEYWORDS`] starts.
pub fn find(text: &str, keyword: usize) -> Option<Span> {
    let rest = &text[keyword..text.floor_char_boundary(keyword + shell::REACH)];
    let input = match line::split(rest).0.split_once("<<<") {
        Some((_, string)) => shell::words(string).next()?,
        None => printed(line::last(&text[..keyword], shell::REACH).rsplit_once('|')?.0)?,
    };
    let input = input.trim_end_matches("\\n");
    let password = if rest.starts_with("chpasswd") { input.split_once(':')?.1 } else { input };
    value::is_password(password).then(|| Span::over(text, password))
}

/// The last argument of an `echo` or `printf` that the command ends with.
fn printed(command: &str) -> Option<&str> {
    let (_, arguments) = command.rsplit_once("echo").or_else(|| command.rsplit_once("printf"))?;
    let word = shell::words(arguments).last()?;
    let ends_command = arguments.trim_end_matches([' ', '"', '\'', '\\']).ends_with(word);
    ends_command.then_some(word)
}
