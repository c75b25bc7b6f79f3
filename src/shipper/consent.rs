//! The remote servers that the user has agreed to send this machine's history to.

use std::io::Write;
use std::path::PathBuf;

use crate::settings::Settings;

fn file(settings: &Settings) -> PathBuf {
    settings.folders.data.join("approved-servers.txt")
}

pub fn has_consent(settings: &Settings, url: &str) -> bool {
    std::fs::read_to_string(file(settings))
        .is_ok_and(|urls| urls.lines().any(|line| line.trim() == url))
}

pub fn give_consent(settings: &Settings, url: &str) -> std::io::Result<()> {
    std::fs::create_dir_all(&settings.folders.data)?;
    writeln!(std::fs::File::options().append(true).create(true).open(file(settings))?, "{url}")
}
