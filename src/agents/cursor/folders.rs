//! The folder of a session in the editor. The newest sessions name their workspace. Cursor 3 has it
//! in a list of all sessions, from 3.7 in a table; before that each workspace listed its own.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::editor::{DATABASE, WORKSPACES, item};
use crate::agents::database::{Database, text};
use crate::agents::files::{absolute_path, children, file_name, parse, path_in_url, read_json};
use crate::model::json::lenient;

const HEADERS: &str = "SELECT composerId, workspaceId, value FROM composerHeaders";

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Workspace {
    /// The name of its folder in the editor's storage.
    id: Option<String>,
    #[serde(deserialize_with = "lenient")]
    uri: Location,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Location {
    fs_path: Option<String>,
    path: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Listing {
    all_composers: Vec<Listed>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Listed {
    composer_id: String,
    #[serde(deserialize_with = "lenient")]
    workspace_identifier: Workspace,
}

#[derive(Deserialize)]
struct WorkspaceFile {
    folder: String,
}

pub struct Folders {
    /// If the database is a workspace's.
    own: Option<String>,
    workspaces: PathBuf,
    /// By session. Read when first needed.
    listed: Option<HashMap<String, String>>,
}

impl Folders {
    pub fn beside(database: &Path) -> Self {
        let storage = database.parent().unwrap_or(database);
        let workspaces = storage.with_file_name(WORKSPACES);
        Self { own: folder_of_workspace(storage), workspaces, listed: None }
    }

    pub fn of_session(
        &mut self,
        database: &Database,
        id: &str,
        named: Option<&Workspace>,
    ) -> Option<String> {
        let workspaces = &self.workspaces;
        named.and_then(|it| it.folder(workspaces)).or_else(|| self.own.clone()).or_else(|| {
            self.listed.get_or_insert_with(|| all_listed(database, workspaces)).get(id).cloned()
        })
    }
}

impl Workspace {
    fn folder(&self, workspaces: &Path) -> Option<String> {
        let stated = self.uri.fs_path.as_ref().or(self.uri.path.as_ref());
        let stored =
            || folder_of_workspace(&workspaces.join(file_name(Path::new(self.id.as_ref()?))));
        stated.and_then(|path| absolute_path(path)).or_else(stored)
    }
}

/// A newer list outranks an older one.
fn all_listed(global: &Database, workspaces: &Path) -> HashMap<String, String> {
    let in_item = item::<Listing>(global, "composer.composerHeaders");
    let in_table = global.rows(HEADERS, [], |row| {
        let mut listed: Listed = text(row, 2).and_then(|json| parse(&json)).unwrap_or_default();
        listed.composer_id = text(row, 0).unwrap_or_default();
        listed.workspace_identifier.id = text(row, 1).or(listed.workspace_identifier.id);
        Ok(listed)
    });
    let headers = (in_item.into_iter().flat_map(|listing| listing.all_composers))
        .chain(in_table.unwrap_or_default())
        .filter_map(|it| Some((it.composer_id, it.workspace_identifier.folder(workspaces)?)));
    children(workspaces).iter().filter_map(|it| listed_by(it)).flatten().chain(headers).collect()
}

fn listed_by(workspace: &Path) -> Option<Vec<(String, String)>> {
    let folder = folder_of_workspace(workspace)?;
    let database = Database::open(&workspace.join(DATABASE)).ok()?;
    let Listing { all_composers } = item(&database, "composer.composerData")?;
    Some(all_composers.into_iter().map(|it| (it.composer_id, folder.clone())).collect())
}

fn folder_of_workspace(workspace: &Path) -> Option<String> {
    path_in_url(&read_json::<WorkspaceFile>(&workspace.join("workspace.json"))?.folder)
}
