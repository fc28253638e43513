//! Input files, both in the dialects that real programs write and damaged. These tests need no
//! device.

#[path = "../common/mod.rs"]
mod common;
mod constants;
mod damage;
mod fields;
mod gdml;
mod ies;
mod labels;
mod limits;
mod parsers;
mod tables;
mod typed;

use std::fs;
use std::path::PathBuf;

use common::damage::fixtures;
use common::{assert_near, assert_refused};
use schlieren::case::Case;
use tempfile::TempDir;

/// Reads a case of the fixtures, with one of its files replaced.
fn case_with(
    case: &str,
    (file, content): (&str, impl AsRef<[u8]>),
    changes: &[&str],
) -> schlieren::Result<Case> {
    let folder = fixtures("0.2");
    fs::write(folder.path().join(file), content).unwrap();
    Case::read_with(folder.path().join(case), changes)
}

/// Writes a temporary file, which lasts as long as the returned folder.
fn saved(name: &str, content: impl AsRef<[u8]>) -> (PathBuf, TempDir) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, content).unwrap();
    (path, folder)
}
