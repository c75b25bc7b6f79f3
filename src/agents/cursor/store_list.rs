//! Which sessions have a store. A transcript does not say in which project's folder its store
//! would be, so the folders are listed once for all the transcripts of a scan.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, SystemTime};

use super::{acp_folder, chat_folders, store};
use crate::agents::Environment;
use crate::agents::files::{children, file_stem};

/// Bounds how long a store that was copied in from elsewhere goes unnoticed.
const LIFETIME: Duration = Duration::from_secs(5);

struct StoreList {
    home: PathBuf,
    made_at: SystemTime,
    folders: HashMap<OsString, Vec<PathBuf>>,
}

static LATEST: Mutex<Option<StoreList>> = Mutex::new(None);

pub fn has_store(environment: &Environment, transcript: &Path) -> bool {
    let mut latest = LATEST.lock().unwrap_or_else(PoisonError::into_inner);
    latest.take_if(|list| list.home != environment.home || !list.covers(transcript));
    let list = latest.get_or_insert_with(|| StoreList::of(environment));
    let mut folders = list.folders.get(OsStr::new(file_stem(transcript))).into_iter().flatten();
    folders.any(|folder| folder.join(store::DATABASE).is_file())
}

impl StoreList {
    fn of(environment: &Environment) -> Self {
        let (made_at, mut folders) = (SystemTime::now(), HashMap::<_, Vec<_>>::new());
        let projects = chat_folders(environment).into_iter().flat_map(|chats| children(&chats));
        for folder in projects.chain([acp_folder(environment)]).flat_map(|all| children(&all)) {
            let id = folder.file_name().unwrap_or_default().to_owned();
            folders.entry(id).or_default().push(folder);
        }
        Self { home: environment.home.clone(), made_at, folders }
    }

    /// A transcript that was written since may be of a session that the list lacks.
    fn covers(&self, transcript: &Path) -> bool {
        let modified = transcript.metadata().and_then(|file| file.modified());
        modified.is_ok_and(|modified| modified < self.made_at)
            && self.made_at.elapsed().is_ok_and(|age| age < LIFETIME)
    }
}

#[test]
fn stores_are_noticed_as_they_come_and_go() {
    use std::fs::{self, File};
    let home = tempfile::TempDir::new().unwrap();
    let (environment, transcript) = (Environment::at(home.path()), home.path().join("id.jsonl"));
    let log = File::create(&transcript).unwrap();
    assert!(!has_store(&environment, &transcript));
    let folder = home.path().join(".cursor/chats/project/id");
    fs::create_dir_all(&folder).unwrap();
    File::create(folder.join(store::DATABASE)).unwrap();
    log.set_modified(SystemTime::now()).unwrap();
    assert!(has_store(&environment, &transcript));
    fs::remove_dir_all(folder).unwrap();
    assert!(!has_store(&environment, &transcript));
}
