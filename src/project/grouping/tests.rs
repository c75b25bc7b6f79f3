//! Which places are one project, and what it is called.

use proptest::prelude::*;

use super::*;
use crate::model::Timestamp;
use crate::project::{located, naming};

/// A folder, then any of `git`, `remote=`, `commit=`, `instance=`, `branch=`, `device=` and `pin=`.
fn place(description: &str) -> Place {
    let folder = description.split(' ').next().unwrap();
    let value = |key: &str| {
        description.split(' ').find_map(|word| word.strip_prefix(key)).map(str::to_owned)
    };
    let place = Place {
        name: value("pin=").or(paths::last_part(folder).map(str::to_owned)),
        is_pinned: value("pin=").is_some(),
        git_repo: value("remote="),
        repo_root: value("git").map(|_| folder.to_owned()),
        device_id: value("device="),
        first_commit: value("commit="),
        repo_instance: value("instance="),
        ..Place::default()
    };
    located(place, Some(folder), value("branch=").as_deref())
}

/// Each was active after the one before it.
fn rows(descriptions: &[impl AsRef<str>]) -> Vec<PlaceRow> {
    let row = |(time, place): (i64, Place)| PlaceRow {
        id: place.id(),
        place,
        project_id: None,
        project_name: None,
        last_active: Some(Timestamp::from_micros(time)),
    };
    (0..).zip(descriptions.iter().map(|it| place(it.as_ref()))).map(row).collect()
}

fn names_by_place(rows: &[PlaceRow]) -> HashMap<Option<Timestamp>, String> {
    let groups = group(rows, &[]);
    let named = groups.iter().zip(naming::names(&groups, &[]));
    named
        .flat_map(|(group, name)| group.iter().map(move |row| (row.last_active, name.clone())))
        .collect()
}

/// Each place with the name of its project.
#[track_caller]
fn check(cases: &[(&str, &str)]) {
    let (descriptions, expected): (Vec<_>, Vec<_>) = cases.iter().copied().unzip();
    let rows = rows(&descriptions);
    let names = names_by_place(&rows);
    assert_eq!(Vec::from_iter(rows.iter().map(|row| &names[&row.last_active])), expected);
}

#[test]
fn a_remote_joins_folders_and_gives_its_name() {
    check(&[("/a/app git remote=h/o/app", "app"), ("/a/app-2 git remote=h/o/app", "app")]);
    check(&[("/a/old git remote=h/o/x", "new"), ("/a/new git remote=h/o/x", "new")]);
    check(&[("/a/app git", "app"), ("/a/app git remote=h/o/app", "app"), ("/b/app", "app")]);
    check(&[("/a/copy git remote=/a/app", "app"), ("/a/app git", "app")]);
}

#[test]
fn namesakes_are_told_apart_and_take_no_stranger() {
    check(&[
        ("/a/api remote=h/acme/api", "acme/api"),
        ("/b/api remote=h/globex/api", "globex/api"),
        ("/b/api", "globex/api"),
        ("/c/api", "c/api"),
        ("/d/x pin=api", "api"),
    ]);
    check(&[("/a/api git device=desk", "desk/a/api"), ("/a/api git device=lap", "lap/a/api")]);
    check(&[
        ("/a/api git remote=h/one/api", "one/api"),
        ("/a/api git remote=h/two/api", "two/api"),
    ]);
}

#[test]
fn a_moved_repository_is_recognised_and_a_copied_template_is_not() {
    check(&[("/a/old git commit=c instance=1", "new"), ("/b/new git commit=c instance=1", "new")]);
    check(&[("/a/app git commit=c instance=1", "app"), ("/b/app git commit=c instance=2", "app")]);
    check(&[("/a/one git commit=c instance=1", "one"), ("/a/two git commit=c instance=2", "two")]);
    check(&[("/a/app git commit=c instance=1", "app"), ("/a/app git commit=d instance=1", "app")]);
}

#[test]
fn a_new_repository_in_an_old_folder_is_another_project() {
    let (old, new) = ("/a/app git commit=c instance=1", "/a/app git commit=d instance=2");
    check(&[(old, "a/app"), ("/a/app git", "a/app"), (new, "a/app (2)")]);
    check(&[("/a/app git remote=h/o/app instance=clone", "o/app"), (new, "a/app")]);
    check(&[(old, "app"), ("/a/app git commit=c instance=1 remote=h/o/app", "app")]);
    check(&[(old, "app"), ("/a/app git commit=c instance=3", "app")]);
}

#[test]
fn a_folder_that_was_vacated_is_free_for_another_repository() {
    check(&[
        ("/a/app git commit=c instance=1", "legacy"),
        ("/a/legacy git commit=c instance=1", "legacy"),
        ("/a/app git commit=d instance=2", "app"),
    ]);
}

#[test]
fn a_lost_folder_is_a_worktree_only_if_it_is_named_after_its_branch() {
    check(&[
        ("/a/my-app-fix-login branch=fix/login", "my-app"),
        ("/a/my-app-fix-login branch=other", "my-app"),
        ("/t/worktrees/my-app/search branch=me/search", "my-app"),
        ("/a/my-app", "my-app"),
        ("/a/my-app-docs branch=main", "my-app-docs"),
        ("/a/my-app-sdk branch=retries", "my-app-sdk"),
        ("/a/my-app-web branch=web remote=h/o/my-app-web", "my-app-web"),
        ("/a/tool-fix branch=fix", "tool-fix"),
    ]);
}

proptest! {
    #![proptest_config(crate::seeded(300))]
    #[test]
    fn names_are_distinct_and_two_remotes_are_never_one(descriptions in prop::collection::vec(
        "/[ab]/(x|X|y|x-f)( git)?( remote=h/[op]/[xy]| commit=[cd] instance=[12])?( device=[dl])?( branch=f)?( pin=[xy])?",
        0..10,
    )) {
        let mut rows = rows(&descriptions);
        let groups = group(&rows, &[]);
        let names = naming::names(&groups, &[]);
        prop_assert_eq!(BTreeSet::from_iter(names.iter().map(|name| name.to_lowercase())).len(), groups.len());
        for group in &groups {
            let own = group.iter().filter(|row| !row.place.is_pinned);
            prop_assert!(BTreeSet::from_iter(own.filter_map(|row| row.place.git_repo.as_ref())).len() <= 1);
        }
        let named = names_by_place(&rows);
        rows.reverse();
        prop_assert_eq!(names_by_place(&rows), named);
    }
}
