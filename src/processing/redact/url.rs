//! The password, or the token given as a user name, in `scheme://user:password@host`.

use super::span::{REDACTED, Span};
use super::value;

const SHORTEST_USER_TOKEN: usize = 20;
const LONGEST_USER_INFO: usize = 128;

/// The length of what stands between `://`, which ends at `start`, and the host's `@`.
pub fn user_info(bytes: &[u8], start: usize) -> Option<usize> {
    let rest = &bytes[start..];
    let is_part = |byte: &&u8| **byte > b' ' && !b"\"'`".contains(byte);
    let authority = rest.iter().take_while(is_part).take_while(|it| !b"/<>".contains(it)).count();
    let last_at = |length: usize| rest[..length].iter().rposition(|&byte| byte == b'@');
    let word = || rest.iter().take(LONGEST_USER_INFO).take_while(is_part).count();
    // A password may have a slash in it, unless what is before the slash reads as a host.
    let after_slash = || last_at(word()).filter(|&at| at > authority && rest[at - 1] != b'/');
    if let Some(at) = last_at(authority) {
        let is_host =
            rest[at..authority].iter().any(|it| b".:".contains(it)) || !rest[..at].contains(&b':');
        return if is_host { None } else { after_slash() }.or(Some(at));
    }
    let port = &rest[rest[..authority].iter().position(|&byte| byte == b':')? + 1..authority];
    let may_be_port = port.iter().all(|it| it.is_ascii_digit() || b"\\*".contains(it))
        || port.first().is_some_and(|it| b"${%".contains(it))
        || port.eq_ignore_ascii_case(b"port");
    if may_be_port { None } else { after_slash() }
}

pub fn find(text: &str, start: usize) -> Option<Span> {
    let end = start + user_info(text.as_bytes(), start)?;
    let info = &text[start..end];
    let (user, password) = info.split_once(':').unwrap_or((info, ""));
    // In `host:80?to=a@b` it is a port and a query.
    let after_port = password.trim_start_matches(|it: char| it.is_ascii_digit());
    let has_port =
        after_port.len() < password.len() && (after_port.starts_with(['?', '#', ',', '/']));
    if has_port || user.contains(['?', '#', '[', '/']) || info.contains('\\') {
        None
    } else if user.len() >= SHORTEST_USER_TOKEN && password.is_empty() && value::is_random(user) {
        Some(Span::new(start..start + user.len(), REDACTED))
    } else {
        value::is_password(password).then(|| Span::new(end - password.len()..end, REDACTED))
    }
}
