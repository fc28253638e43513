//! Files as people save them, and as nobody should. None of this needs a device.

#[path = "../common/mod.rs"]
mod common;
mod constants;
mod damage;
mod limits;
mod parsers;
mod tables;
mod typed;

use std::fs;
use std::path::PathBuf;

use common::{assert_near, assert_refused};
use tempfile::TempDir;

/// The file lasts as long as the folder.
fn saved(name: &str, content: impl AsRef<[u8]>) -> (PathBuf, TempDir) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, content).unwrap();
    (path, folder)
}
