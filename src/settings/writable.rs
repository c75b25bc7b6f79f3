//! Whether this process may write somewhere.

use std::path::Path;

/// False for a file or folder that is not there.
#[cfg(unix)]
pub fn is_read_only(path: &Path) -> bool {
    use rustix::fs::{Access, access};
    use rustix::io::Errno;
    matches!(access(path, Access::WRITE_OK), Err(Errno::ACCESS | Errno::ROFS | Errno::PERM))
}

/// A folder's read-only attribute means something else on Windows.
#[cfg(not(unix))]
pub fn is_read_only(path: &Path) -> bool {
    path.metadata().is_ok_and(|it| it.is_file() && it.permissions().readonly())
}
