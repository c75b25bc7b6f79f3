//! Patches in the format of `apply_patch`.

pub const OPENING: &str = "*** Begin Patch";
const HEADINGS: [&str; 4] =
    ["*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: "];

/// The files that a patch changes, as it names them.
pub fn files(patch: &str) -> impl Iterator<Item = &str> {
    let named = |line| HEADINGS.iter().find_map(|heading| str::strip_prefix(line, heading));
    patch.lines().filter_map(named).map(str::trim)
}

#[test]
fn a_move_changes_both_files() {
    let patch = "*** Begin Patch\n*** Update File: a.rs\n*** Move to: b.rs \n+*** Add File: c.rs";
    assert_eq!(files(patch).collect::<Vec<_>>(), ["a.rs", "b.rs"]);
}
