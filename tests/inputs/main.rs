//! Input files, both in the dialects that real programs write and damaged. These tests need no
//! device.

#[path = "../common/mod.rs"]
mod common;
mod constants;
mod damage;
mod gdml;
mod labels;
mod limits;
mod parsers;
mod tables;
mod typed;

use std::fs;
use std::path::PathBuf;

use common::{assert_near, assert_refused};
use tempfile::TempDir;

/// Writes a temporary file, which lasts as long as the returned folder.
fn saved(name: &str, content: impl AsRef<[u8]>) -> (PathBuf, TempDir) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, content).unwrap();
    (path, folder)
}
