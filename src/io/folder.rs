//! Folders that must be writable.

use std::path::Path;
use std::{fs, io};

/// Creates a folder if it is missing, and checks that a file can be created in it.
pub(crate) fn create_writable(folder: &Path) -> io::Result<()> {
    fs::create_dir_all(folder).and_then(|()| tempfile::tempfile_in(folder)).map(drop)
}
