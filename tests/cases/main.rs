//! Tests the case format against the fixtures of each release.

#[path = "../common/mod.rs"]
mod common;
mod keys;
mod limits;
mod released;
mod schema;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use schlieren::case::{Case, Run};
use serde_json::Value as Json;
use tempfile::TempDir;

/// A released case, in a folder of its own with the files beside it.
struct Fixture {
    name: String,
    folder: TempDir,
    document: Json,
}

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let mut files: Vec<_> =
        fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    files.sort();
    files
}

impl Fixture {
    fn open(name: &str) -> Self {
        let (path, folder) = (Path::new("tests/fixtures").join(name), tempfile::tempdir().unwrap());
        for file in files_in(path.parent().unwrap()).into_iter().filter(|own| own.is_file()) {
            fs::copy(&file, folder.path().join(file.file_name().unwrap())).unwrap();
        }
        let document = toml::from_str(&fs::read_to_string(path).unwrap()).unwrap();
        Self { name: name.to_owned(), folder, document }
    }

    fn all() -> Vec<Self> {
        let releases =
            files_in(Path::new("tests/fixtures")).into_iter().filter(|path| path.is_dir());
        let cases = releases
            .flat_map(|release| files_in(&release))
            .filter(|path| path.extension().is_some_and(|own| own == "toml"));
        cases
            .map(|path| Self::open(path.strip_prefix("tests/fixtures").unwrap().to_str().unwrap()))
            .collect()
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Reads a variant of the case.
    fn read(&self, document: &Json) -> schlieren::Result<Case> {
        fs::write(self.path("case.toml"), toml::to_string(document).unwrap()).unwrap();
        Case::read(self.path("case.toml"))
    }
}

/// A value in a case, with the table of the schema that lists its key.
struct Key {
    pointer: String,
    table: String,
    /// The key's entry in the schema.
    property: Json,
}

/// Every key in a document, or the first value that the schema does not allow.
fn keys_of(document: &Json) -> Result<Vec<Key>, String> {
    let root: Json = serde_json::from_str(&Case::schema()).unwrap();
    walk(&root, ("case", &root), document, "")
}

fn walk(
    root: &Json,
    (table, schema): (&str, &Json),
    value: &Json,
    at: &str,
) -> Result<Vec<Key>, String> {
    if let Some(name) = schema["$ref"].as_str().and_then(|path| path.rsplit('/').next()) {
        return walk(root, (name, root["definitions"].get(name).expect(name)), value, at);
    }
    if let Some(options) = schema["anyOf"].as_array().or(schema["allOf"].as_array()) {
        return options
            .iter()
            .map(|option| walk(root, (table, option), value, at))
            .reduce(Result::or)
            .unwrap();
    }
    let mut keys = Vec::new();
    match (schema["type"].as_str(), value) {
        (Some("object"), Json::Object(entries)) => {
            let mut required = schema["required"].as_array().into_iter().flatten();
            if let Some(key) = required.find(|key| !entries.contains_key(key.as_str().unwrap())) {
                return Err(format!("{at} lacks {key}"));
            }
            for (name, value) in entries {
                let (pointer, listed) = (format!("{at}/{name}"), schema["properties"].get(name));
                let property = listed.unwrap_or(&schema["additionalProperties"]);
                keys.extend(walk(root, (table, property), value, &pointer)?);
                let table = if listed.is_some() { table } else { "" }.to_owned();
                keys.push(Key { pointer, table, property: property.clone() });
            }
        }
        (Some("array"), Json::Array(items)) => {
            for (index, item) in items.iter().enumerate() {
                keys.extend(walk(root, (table, &schema["items"]), item, &format!("{at}/{index}"))?);
            }
        }
        (Some("number"), Json::Number(_))
        | (Some("string"), Json::String(_))
        | (Some("boolean"), Json::Bool(_)) => {}
        _ if schema["enum"].as_array().is_some_and(|words| words.contains(value)) => {}
        _ => return Err(format!("{at} cannot be {value}")),
    }
    Ok(keys)
}

/// The content of every file below a folder.
fn contents(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let below = |path: PathBuf| match path.is_dir() {
        true => contents(&path),
        false => [(path.clone(), fs::read(path).unwrap())].into(),
    };
    files_in(folder).into_iter().flat_map(below).collect()
}
