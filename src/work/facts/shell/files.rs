//! The files that a command writes or removes.

use super::Intent;
use super::folders::Folders;
use super::script::SimpleCommand;
use crate::work::observation::Files;

pub fn intents(command: &SimpleCommand, folders: &Folders) -> Vec<Intent> {
    let Some(program) = command.words.first() else { return Vec::new() };
    let operands = || {
        let arguments = command.arguments_after(program).into_iter();
        Vec::from_iter(arguments.filter(|word| !word.is_empty() && !word.starts_with('-')))
    };
    let paths = |named: &[String]| {
        let folder = folders.current();
        Vec::from_iter(named.iter().filter_map(|path| folders.path(folder.as_deref(), path)))
    };
    let is_in_place = |word: &&str| {
        word.starts_with("--in-place")
            || (!word.starts_with("--")
                && word.starts_with('-')
                && word.split('.').next().is_some_and(|it| it.contains('i') && it.len() <= 5))
    };
    let (removed, written) = match command.program() {
        "rm" => (operands(), Vec::new()),
        "tee" => (Vec::new(), operands()),
        "sed" | "perl" if command.words.iter().take(4).any(is_in_place) => {
            // The first is the script, and so may others be.
            let files = operands().into_iter().skip(1).filter(|word| is_file_name(word));
            (Vec::new(), files.collect())
        }
        "mv" | "cp" => {
            let mut sources = operands();
            let target = sources.pop().filter(|target| is_file_name(target));
            sources.retain(|_| command.program() == "mv");
            (sources, Vec::from_iter(target))
        }
        "cat" | "echo" | "printf" => (Vec::new(), Vec::from_iter(redirected_to(command))),
        _ => return Vec::new(),
    };
    let (removed, written) = (paths(&removed), paths(&written));
    // A file that was made and removed again is no change.
    let removal = (!removed.is_empty()).then(|| Intent::Discard(Files::only(removed)));
    removal.into_iter().chain((!written.is_empty()).then_some(Intent::Write(written))).collect()
}

fn is_file_name(word: &str) -> bool {
    let has_extension = word
        .rsplit_once('.')
        .is_some_and(|(_, it)| !it.is_empty() && it.chars().all(char::is_alphanumeric));
    has_extension && !word.contains(['|', ';', '\\', ' ', '^', '('])
}

fn redirected_to(command: &SimpleCommand) -> Option<String> {
    let line = command.text().lines().next().filter(|line| line.contains('>'))?;
    command.has_word(|word| word.starts_with('>')).then_some(())?;
    let mut words = shlex::Shlex::new(line).skip_while(|word| !word.starts_with('>'));
    let attached = words.next()?.trim_start_matches('>').to_owned();
    Some(attached)
        .filter(|path| !path.is_empty())
        .or_else(|| words.next())
        .filter(|path| !path.starts_with('&'))
}
