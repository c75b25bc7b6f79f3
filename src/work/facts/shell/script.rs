//! A shell script, taken apart into its commands.

const READ_WORDS: usize = 24;
/// The most words that may stand before a wrapped program.
const WRAPPER_WORDS: usize = 6;
/// What follows one of these is spoken of, or run on another machine.
#[rustfmt::skip]
const NO_WRAPPERS: &[&str] = &[
    "echo", "printf", "grep", "egrep", "rg", "ag", "man", "which", "type", "whereis", "cat", "ls",
    "head", "tail", "sed", "awk", "find", "fd", "wc", "less", "nl", "jq", "cd", "rm", "mv", "cp",
    "mkdir", "touch", "pkill", "pgrep", "ssh", "docker", "podman", "kubectl", "alias", "for", "git",
    "gh", "tee", "sleep", "true", "test", "[", "[[", "sort", "cut", "tr", "diff", "pwd",
];

pub struct SimpleCommand<'a> {
    /// The text from its start on.
    pub rest: &'a str,
    /// How much of `rest` is its own.
    length: usize,
    /// Only the first few, from the program on.
    pub words: Vec<&'a str>,
    /// How many subshells it is in.
    pub depth: usize,
}

impl<'a> SimpleCommand<'a> {
    pub fn text(&self) -> &'a str {
        &self.rest[..self.length]
    }

    pub fn program(&self) -> &'a str {
        self.words.first().map_or("", |word| name_of(word))
    }

    /// The program may do anything, such as run the words after it.
    pub fn is_opaque(&self) -> bool {
        !NO_WRAPPERS.contains(&self.program()) && !self.program().starts_with('#')
    }

    /// Which of its words is this program, whatever wraps it.
    pub fn position_of(&self, program: &str) -> Option<usize> {
        let most = if self.is_opaque() { WRAPPER_WORDS + 1 } else { 1 };
        let mut unquoted = self.words.iter().take(most).take_while(|it| !it.contains(['"', '\'']));
        unquoted.position(|word| name_of(word) == program)
    }

    /// Its text from one of its words on.
    pub fn text_from(&self, word: &str) -> &'a str {
        self.text().get(word.as_ptr().addr() - self.rest.as_ptr().addr()..).unwrap_or_default()
    }

    /// All that follows one of its words, without quotes and redirections.
    pub fn arguments_after(&self, word: &str) -> Vec<String> {
        let words = shlex::Shlex::new(self.text_from(word)).skip(1);
        words.take_while(|word| !is_redirection(word)).collect()
    }

    /// Looks only outside quotes, where a message cannot pass for an option.
    pub fn has_word(&self, fits: impl Fn(&str) -> bool) -> bool {
        let before = self.text().split(['"', '\'']).next().unwrap_or_default();
        let after = self.text().rsplit(['"', '\'']).next().unwrap_or_default();
        before.split_whitespace().chain(after.split_whitespace()).any(fits)
    }

    fn after(&self) -> &str {
        self.rest[self.length..].trim()
    }

    pub fn is_piped(&self) -> bool {
        self.after().starts_with('|') && !self.after().starts_with("||")
    }

    /// Its output may go into a pipe or a file.
    pub fn is_diverted(&self) -> bool {
        let diverts = |word: &str| [">", "1>", "&>"].iter().any(|sign| word.starts_with(sign));
        self.is_piped() || self.depth > 0 || self.has_word(diverts)
    }

    /// Whether what follows runs only if this succeeds.
    pub fn is_condition(&self) -> bool {
        self.after().starts_with("&&")
    }

    pub fn is_last(&self) -> bool {
        self.after().chars().all(|letter| matches!(letter, ';' | ')') || letter.is_whitespace())
    }
}

pub fn name_of(program: &str) -> &str {
    program.rsplit('/').next().unwrap_or(program)
}

pub fn is_redirection(word: &str) -> bool {
    word.trim_start_matches(['1', '2', '&']).starts_with(['>', '<'])
}

/// Quoted text and here-documents are never commands.
pub fn simple_commands(script: &str) -> Vec<SimpleCommand<'_>> {
    let (mut commands, mut depth) = (Vec::new(), 0usize);
    let (mut start, mut quote, mut is_escaped, mut skip_to) = (0, None, false, 0);
    let mut document_end: Option<&str> = None;
    for (at, letter) in script.char_indices().chain([(script.len(), '\n')]) {
        if at < skip_to || std::mem::take(&mut is_escaped) {
            continue;
        }
        if letter == '<' && quote != Some('\'') && script[at..].starts_with("<<") {
            let name = script[at + 2..].trim_start_matches(['-', ' ', '\'', '"']);
            let end = name.find(|letter: char| !letter.is_ascii_alphabetic() && letter != '_');
            document_end = Some(&name[..end.unwrap_or(name.len())]).filter(|name| !name.is_empty());
        }
        let is_end = at == script.len();
        let redirects =
            letter == '&' && (script[..at].ends_with('>') || script[at..].starts_with("&>"));
        let splits =
            quote.is_none() && !redirects && matches!(letter, '\n' | ';' | '|' | '&' | '(' | ')');
        if splits || is_end {
            let words = script[start.min(at)..at].split_whitespace();
            let words: Vec<_> = words.skip_while(|word| is_prefix(word)).take(READ_WORDS).collect();
            let (rest, length) = (&script[start.min(at)..], at.saturating_sub(start));
            if !words.is_empty() {
                commands.push(SimpleCommand { rest, length, words, depth });
            }
            start = at + 1;
        }
        match (letter, quote) {
            ('(', None) => depth += 1,
            (')', None) => depth = depth.saturating_sub(1),
            ('\\', None | Some('"')) => is_escaped = true,
            ('\'' | '"', None) => quote = Some(letter),
            (_, Some(open)) if open == letter => quote = None,
            ('\n', _) if !is_end => {
                if let Some(name) = document_end.take() {
                    let closing = script[at..].find(&format!("\n{name}"));
                    skip_to = closing.map_or(script.len(), |end| at + end + 1 + name.len());
                    start = if splits { skip_to } else { start };
                }
            }
            _ => {}
        }
    }
    commands
}

/// Variables and keywords that come before the program.
fn is_prefix(word: &str) -> bool {
    let keywords = ["env", "time", "timeout", "nice", "sudo", "if", "then", "else", "do", "{"];
    (word.contains('=') && !word.starts_with('#'))
        || keywords.contains(&word)
        || word.starts_with(|first: char| first.is_ascii_digit())
}
