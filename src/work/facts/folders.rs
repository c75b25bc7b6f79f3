//! The folder that a shell script is in, as it goes from command to command.

use crate::model::paths;

/// Stands for whatever `mktemp` made.
const TEMPORARY: &str = "/tmp/mktemp";

pub struct Folders<'a> {
    script: &'a str,
    /// The script's own shell, then each subshell that it is in. Never empty.
    shells: Vec<Shell>,
}

#[derive(Clone, Default)]
struct Shell {
    current: Option<String>,
    previous: Option<String>,
}

impl<'a> Folders<'a> {
    pub fn new(script: &'a str, start: Option<&str>) -> Self {
        Self { script, shells: vec![Shell { current: start.map(str::to_owned), previous: None }] }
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
        match options.iter().position(|option| *option == "-C") {
            Some(index) => self.reached_by(&options[index + 1..]),
            None => self.current(),
        }
    }

    /// A folder that cannot be worked out is taken to be near the current one.
    fn reached_by(&self, arguments: &[&str]) -> Option<String> {
        let current = self.current();
        let path = first_argument(arguments).and_then(|path| self.expanded(path));
        path.map(|path| paths::resolve(current.as_deref(), &path)).or(current)
    }

    fn expanded(&self, path: String) -> Option<String> {
        let (first, rest) = path.split_at(path.find('/').unwrap_or(path.len()));
        let start = match first.replace(['{', '}'], "").as_str() {
            "~" | "$HOME" => self.home()?,
            "$TMPDIR" => TEMPORARY.to_owned(),
            _ if first.starts_with("$(mktemp") => TEMPORARY.to_owned(),
            other => match other.strip_prefix('$') {
                Some(variable) => self.value_of(variable)?,
                None => return Some(path),
            },
        };
        Some(start + rest)
    }

    fn home(&self) -> Option<String> {
        let start = self.shells.first()?.current.as_deref()?;
        paths::ancestors(start).find(|folder| paths::is_home(folder)).map(str::to_owned)
    }

    /// As the script itself sets it.
    fn value_of(&self, variable: &str) -> Option<String> {
        let mut words = self.script.split([' ', '\n', ';', '(']);
        let value = words.find_map(|word| word.strip_prefix(variable)?.strip_prefix('='))?;
        match value.trim_matches(['"', '\'']) {
            "$" if self.script.contains("$(mktemp") => Some(TEMPORARY.to_owned()),
            value => Some(value.to_owned()).filter(|value| paths::is_absolute(value)),
        }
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
