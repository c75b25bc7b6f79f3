//! What the JavaScript of an `exec` call does, as far as its literals say. Keys may be bare, and
//! quotes of any kind.

use crate::model::{Effect, PlanItem};

const QUOTES: [char; 3] = ['"', '\'', '`'];

#[derive(Default)]
pub struct Script {
    pub effects: Vec<Effect>,
    /// The running process that it reads from, if it starts none.
    pub polls: Option<String>,
}

struct Call<'a> {
    tool: &'a str,
    fields: Vec<Field<'a>>,
}

struct Field<'a> {
    key: &'a str,
    literal: &'a str,
}

impl Script {
    pub fn read(source: &str, cwd: Option<&str>) -> Self {
        let mut script = Self::default();
        for call in calls(source) {
            match call.tool {
                "exec_command" | "shell_command" => {
                    let line = call.values("cmd").chain(call.values("command")).next();
                    let folder = call.values("workdir").next();
                    let placed = |line| Effect::command_in(folder.as_deref(), cwd, line);
                    script.effects.extend(line.map(placed));
                }
                "update_plan" => {
                    let steps = call.values("step").zip(call.values("status"));
                    let item = |(text, status)| PlanItem { text, done: status == "completed" };
                    let items: Vec<_> = steps.map(item).collect();
                    script.effects.extend((!items.is_empty()).then_some(Effect::Plan(items)));
                }
                "write_stdin" if !source.contains("tools.exec_command(") => {
                    script.polls = call.values("session_id").next();
                }
                _ => {}
            }
        }
        script
    }
}

/// Each with the fields between it and the next.
fn calls(source: &str) -> Vec<Call<'_>> {
    let mut calls: Vec<Call> = Vec::new();
    let (mut rest, mut before) = (source, ["", ""]);
    while let Some(token) = first_token(rest.trim_start()) {
        rest = &rest.trim_start()[token.len()..];
        let is_literal = token.starts_with(|it: char| QUOTES.contains(&it) || it.is_ascii_digit());
        match (before, calls.last_mut()) {
            (["tools", "."], _) => calls.push(Call { tool: token, fields: Vec::new() }),
            ([key, ":"], Some(call)) if is_literal => {
                call.fields.push(Field { key: key.trim_matches(QUOTES), literal: token })
            }
            _ => {}
        }
        before = [before[1], token];
    }
    calls
}

/// A string, a comment, a word or a sign.
fn first_token(source: &str) -> Option<&str> {
    let first = source.chars().next()?;
    let is_in_word = |letter: char| letter.is_alphanumeric() || letter == '_';
    let end = if QUOTES.contains(&first) {
        let mut is_escaped = false;
        let closing = source[1..].bytes().position(|byte| {
            let closes = !is_escaped && char::from(byte) == first;
            is_escaped = !is_escaped && byte == b'\\';
            closes
        });
        closing.map(|at| at + 2)
    } else if source.starts_with("//") {
        source.find('\n')
    } else if is_in_word(first) {
        source.find(|letter| !is_in_word(letter))
    } else {
        Some(first.len_utf8())
    };
    source.get(..end.unwrap_or(source.len()))
}

impl Call<'_> {
    fn values(&self, key: &str) -> impl Iterator<Item = String> {
        self.fields.iter().filter(move |field| field.key == key).map(|field| value(field.literal))
    }
}

fn value(literal: &str) -> String {
    if let Ok(text) = serde_json::from_str(literal) {
        return text;
    }
    let quoted = literal.strip_prefix(QUOTES).and_then(|rest| rest.strip_suffix(QUOTES));
    let (mut letters, mut text) = (quoted.unwrap_or(literal).chars(), String::new());
    while let Some(letter) = letters.next() {
        text.push(match (letter == '\\').then(|| letters.next()).flatten() {
            Some('n') => '\n',
            Some('t') => '\t',
            escaped => escaped.unwrap_or(letter),
        });
    }
    text
}

#[test]
fn only_real_calls_are_commands() {
    let source = r#"await tools.apply_patch("+ tools.exec_command({cmd: 'rm x'})"); // It's next:
        await tools.exec_command({workdir: "/infra", "cmd": `git commit -m 'A \`b\`'`});
        await tools.exec_command({cmd: 'echo \'hi\'', workdir: "/app"});"#;
    let commands = ["cd /infra && git commit -m 'A `b`'", "echo 'hi'"];
    let commands = commands.map(|line| Effect::Command(line.to_owned()));
    assert_eq!(Script::read(source, Some("/app")).effects, commands);
}
