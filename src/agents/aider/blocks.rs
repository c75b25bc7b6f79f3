//! Tells apart the voices in Aider's Markdown.
//!
//! `#### ` begins the user's lines and `> ` Aider's. The model's text is not escaped and may use
//! both, but only the lines that Aider writes itself end in two spaces.

const USER: &str = "#### ";
const AIDER: &str = "> ";
const OWN_ENDING: &str = "  ";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Speaker {
    User,
    Aider,
    Model,
}

pub struct Block {
    pub speaker: Speaker,
    /// Counted from 1.
    pub line: u32,
    pub text: String,
}

pub fn split(text: &str) -> Vec<Block> {
    let mut lines: Vec<&str> = text.lines().collect();
    // Until such a line is whole, it cannot be told whose it is.
    lines.pop_if(|last| {
        !text.ends_with('\n') && last.starts_with(['#', '>']) && !last.ends_with(OWN_ENDING)
    });
    // An editor may have trimmed the endings, which leaves only the beginnings to go by.
    let has_endings = lines.iter().any(|line| is_marked(line) && line.ends_with(OWN_ENDING));
    let mut blocks: Vec<Block> = Vec::new();
    let (mut rest, mut follows_user) = (&lines[..], false);
    while let [line, after @ ..] = rest {
        let last = blocks.last().map(|block| block.speaker);
        let is_own = !has_endings || line.ends_with(OWN_ENDING);
        let mut extra = 0;
        let (speaker, text) = match (line.strip_prefix(USER), line.strip_prefix(AIDER)) {
            (Some(typed), _) if is_own => (Speaker::User, typed.trim_end().to_owned()),
            (_, Some(said)) if is_own => (Speaker::Aider, said.trim_end().to_owned()),
            (_, Some(said))
                if last != Some(Speaker::Model)
                    && let Some(more) = rest_of_notice(after) =>
            {
                extra = more.len();
                (Speaker::Aider, format!("{said}\n{}", more.join("\n").trim_end()))
            }
            _ => (Speaker::Model, (*line).to_owned()),
        };
        let continues = match speaker {
            Speaker::User => follows_user,
            Speaker::Model => last == Some(Speaker::Model),
            Speaker::Aider => false,
        };
        match blocks.last_mut().filter(|_| continues) {
            Some(block) => block.text.extend(["\n", &text]),
            None if text.trim().is_empty() => {}
            None => {
                let line = u32::try_from(lines.len() - after.len()).unwrap_or(u32::MAX);
                blocks.push(Block { speaker, line, text });
            }
        }
        follows_user =
            speaker == Speaker::User && blocks.last().is_some_and(|block| block.speaker == speaker);
        rest = &after[extra..];
    }
    for block in &mut blocks {
        block.text.truncate(block.text.trim_end().len());
    }
    blocks
}

fn is_marked(line: &str) -> bool {
    line.starts_with(USER) || line.starts_with(AIDER)
}

/// Of a notice of several lines, only the first has the beginning and only the last the ending.
fn rest_of_notice<'a>(lines: &'a [&'a str]) -> Option<&'a [&'a str]> {
    let end = lines.iter().position(|line| line.ends_with(OWN_ENDING))?;
    (!is_marked(lines[end])).then(|| &lines[..=end])
}
