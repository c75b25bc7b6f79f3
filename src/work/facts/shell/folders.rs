//! The folder that a shell script is in, as it goes from command to command.

use crate::model::paths;

pub struct Folders<'a> {
    script: &'a str,
    start: Option<&'a str>,
    /// The script's own shell, then each subshell that it is in. Never empty.
    shells: Vec<Shell>,
}

#[derive(Clone, Default)]
struct Shell {
    current: Option<String>,
    previous: Option<String>,
}

impl<'a> Folders<'a> {
    pub fn new(script: &'a str, start: Option<&'a str>) -> Self {
        Self {
            script,
            start,
            shells: vec![Shell { current: start.map(str::to_owned), previous: None }],
        }
    }

    /// Takes in a command that is `depth` subshells deep.
    pub fn follow(&mut self, words: &[&str], depth: usize) {
        /// Bounds the work on a script that is all parentheses.
        const DEEPEST: usize = 8;
        let shells = depth.min(DEEPEST) + 1;
        if shells != self.shells.len() {
            self.shells.resize(shells, self.shells.last().cloned().unwrap_or_default());
        }
        let next = match words {
            ["cd", "-", ..] | ["popd", ..] => self.shells.last().and_then(|it| it.previous.clone()),
            ["cd" | "pushd", arguments @ ..] => self.reached_by(arguments),
            _ => return,
        };
        if let Some(shell) = self.shells.last_mut() {
            shell.previous = std::mem::replace(&mut shell.current, next);
        }
    }

    pub fn current(&self) -> Option<String> {
        self.shells.last()?.current.clone()
    }

    /// Where git works, given its own options.
    pub fn of_git(&self, options: &[&str]) -> Option<String> {
        let named = |name| options.iter().find_map(|option| option.strip_prefix(name));
        if let Some(folder) = named("--work-tree=").or(named("--git-dir=")) {
            return self.reached_by(&[folder.trim_end_matches("/.git")]);
        }
        match options.iter().position(|option| *option == "-C") {
            Some(index) => self.reached_by(&options[index + 1..]),
            None => self.current(),
        }
    }

    /// None for a folder that cannot be worked out.
    fn reached_by(&self, arguments: &[&str]) -> Option<String> {
        let (current, path) = (self.current(), self.expanded(&first_argument(arguments)?)?);
        (current.is_some() || paths::is_absolute(&path))
            .then(|| paths::resolve(current.as_deref(), &path))
    }

    /// None for a pattern, or a path that cannot be worked out.
    pub fn path(&self, folder: Option<&str>, path: &str) -> Option<String> {
        let path = self.expanded(path).filter(|it| !it.contains(['*', '?', '$', '`', '{', ':']))?;
        Some(paths::resolve(folder, &path)).filter(|_| folder.is_some() || self.start.is_none())
    }

    /// A path without the variable that it begins with.
    pub fn expanded(&self, path: &str) -> Option<String> {
        let (first, rest) = path.split_at(path.find('/').unwrap_or(path.len()));
        let value =
            first.strip_prefix('$').and_then(|it| self.value_of(it.trim_matches(['{', '}'])));
        let path = [value.unwrap_or(first), rest].concat();
        let (first, rest) = path.split_at(path.find('/').unwrap_or(path.len()));
        match first {
            "~" | "$HOME" | "${HOME}" => Some(self.home()? + rest),
            "$PWD" | "${PWD}" => Some(self.current()? + rest),
            _ if first.starts_with(['$', '`']) => None,
            _ => Some(path),
        }
    }

    fn home(&self) -> Option<String> {
        paths::home_of(self.start?).map(str::to_owned)
    }

    /// As the script itself sets it.
    fn value_of(&self, variable: &str) -> Option<&'a str> {
        let mut words = self.script.split([' ', '\n', ';', '(']);
        let value = words.find_map(|word| word.strip_prefix(variable)?.strip_prefix('='))?;
        Some(value.trim_matches(['"', '\'']))
            .filter(|value| !value.is_empty() && !variable.is_empty())
    }
}

/// Without its quotes, which may span several of the words.
pub fn first_argument(words: &[&str]) -> Option<String> {
    match words.first()? {
        on_windows if on_windows.contains(":\\") && !on_windows.starts_with(['"', '\'']) => {
            Some((*on_windows).to_owned())
        }
        _ => shlex::Shlex::new(&words.join(" ")).next(),
    }
}
