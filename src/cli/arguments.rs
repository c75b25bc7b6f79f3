//! Reads the command line, in which a query may look like an option.

use std::ffi::OsString;

use clap::Parser;
use clap::error::{ContextKind, ContextValue, ErrorKind};

const TAKE_A_QUERY: [&str; 4] = ["search", "list", "recall", "tui"];
const TIP: &str = "to search for it, leave out its first dashes, which search ignores";

/// What is no option is part of the query if it comes first or holds a space. Elsewhere it is more
/// likely a mistake, and searching for it would hide that.
pub fn parse<Cli: Parser>(mut arguments: Vec<OsString>) -> Result<Cli, clap::Error> {
    loop {
        let mut error = match Cli::try_parse_from(&arguments) {
            Err(error) if error.kind() == ErrorKind::UnknownArgument => error,
            parsed => return parsed,
        };
        let (Some(command), Some(ContextValue::String(unknown))) =
            (query_command(&arguments), error.get(ContextKind::InvalidArg))
        else {
            return Err(error);
        };
        let is_misspelt = error.get(ContextKind::SuggestedArg).is_some();
        let text = arguments.iter_mut().skip(command + 1).enumerate().find(|(index, argument)| {
            let argument = argument.to_string_lossy();
            argument.starts_with(unknown)
                && (argument.contains(' ') || (*index == 0 && !is_misspelt))
        });
        let Some((_, text)) = text else {
            // clap would advise `--`, after which the options that follow are searched for too.
            error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![TIP.into()]));
            return Err(error);
        };
        *text = [" ".into(), text.clone()].into_iter().collect();
    }
}

/// The words of a query as one text.
pub fn query(words: &[String]) -> String {
    words.iter().map(|word| word.trim_start()).collect::<Vec<_>>().join(" ")
}

/// Where the command's name is, if it is one that takes a query.
fn query_command(arguments: &[OsString]) -> Option<usize> {
    let is_name = |at: &usize| {
        !arguments[*at].to_string_lossy().starts_with('-') && arguments[at - 1] != "--home"
    };
    let at = (1..arguments.len()).find(is_name)?;
    TAKE_A_QUERY.iter().any(|name| arguments[at] == *name).then_some(at)
}
