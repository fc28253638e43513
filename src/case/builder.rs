//! A case, and the three ways to make one.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::data::Data;
use super::definition::{Kind, schema_of};
use super::document::{Document, FORMAT, read_document};
use super::tree::{Content, Literal, Node};
use crate::error::{Result, require};
use crate::io::input;
use crate::io::limits::TEXT_BYTES;
use crate::setup::{Location, Setup};

/// What messages and the default title call a case that has no file.
const UNNAMED: &str = "case";

/// A case that has been read and checked, with the meshes and tables that it names. Clones share
/// those.
#[derive(Clone, Debug)]
pub struct Case {
    setup: Arc<Setup>,
}

impl Case {
    /// Reads a case file.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        CaseBuilder::file(path).build()
    }

    /// Reads a case file and changes it, each `KEY=VALUE` in turn, as `--set` does.
    pub fn read_with<S: AsRef<str>>(path: impl AsRef<Path>, changes: &[S]) -> Result<Self> {
        changes.iter().fold(CaseBuilder::file(path), CaseBuilder::set).build()
    }

    /// Reads the text of a case file. Its paths start at the working directory.
    pub fn parse(text: &str) -> Result<Self> {
        CaseBuilder::text(text).build()
    }

    /// Checks a case that is given as [typed values](super::keys).
    pub fn new(document: Document) -> Result<Self> {
        CaseBuilder::values(document).build()
    }

    /// Its title, or the name of its file.
    pub fn title(&self) -> &str {
        &self.setup.title
    }

    /// The warnings that need no device, such as those of keys without effect.
    pub fn warnings(&self) -> impl Iterator<Item = &str> {
        self.setup.warnings.iter().map(String::as_str)
    }

    /// A JSON Schema (draft 7) of case files, with which editors complete and explain keys.
    pub fn schema() -> String {
        format!("{:#}", schema_of::<Document>("A case of schlieren"))
    }

    pub(crate) fn setup(&self) -> &Arc<Setup> {
        &self.setup
    }
}

/// Makes a [`Case`] with changed keys, or with meshes and arrays from memory.
///
/// ```
/// use schlieren::case::CaseBuilder;
/// use schlieren::mesh::Shape;
///
/// let text = r#"
///     format = 1
///     material.air.refractive_index = 1
///     surface.black.detect = 1
///     body.ball = { shape = { type = "mesh", file = "ball", unit = "cm" }, surface = "black" }
///     light.medium = "air"
///     light.source.lamp = { type = "point", position = [0, 0, 1], wavelength = "500 nm" }
/// "#;
/// let ball = Shape::sphere([0.0; 3], 5.0)?.to_mesh(32)?;
/// let case = CaseBuilder::text(text).input("ball", ball).set("light.source.lamp.photons=1e6");
/// case.build()?;
/// # Ok::<(), schlieren::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use = "the case is read only when it is built"]
pub struct CaseBuilder {
    origin: Origin,
    folder: PathBuf,
    changes: Vec<String>,
    data: BTreeMap<String, Data>,
}

#[derive(Clone, Debug)]
enum Origin {
    File(PathBuf),
    Text(String),
    Values(Document),
}

impl CaseBuilder {
    fn new(origin: Origin) -> Self {
        Self { origin, folder: PathBuf::new(), changes: Vec::new(), data: BTreeMap::new() }
    }

    /// Starts from a case file.
    pub fn file(path: impl AsRef<Path>) -> Self {
        let path = path.as_ref();
        Self::new(Origin::File(path.to_owned())).folder(path.parent().unwrap_or(Path::new("")))
    }

    /// Starts from the text of a case file.
    pub fn text(text: impl Into<String>) -> Self {
        Self::new(Origin::Text(text.into()))
    }

    /// Starts from typed values.
    pub fn values(document: Document) -> Self {
        Self::new(Origin::Values(document))
    }

    /// Sets where relative paths start. The default is the case file's folder, or else the working
    /// directory.
    pub fn folder(self, folder: impl AsRef<Path>) -> Self {
        Self { folder: folder.as_ref().to_owned(), ..self }
    }

    /// Changes a key by `KEY=VALUE`, as `--set` does.
    pub fn set(mut self, assignment: impl AsRef<str>) -> Self {
        self.changes.push(assignment.as_ref().to_owned());
        self
    }

    /// Gives data that the case uses wherever it has this name in place of a file's. An input that
    /// the case never names is an error.
    pub fn input(mut self, name: &str, data: impl Into<Data>) -> Self {
        self.data.insert(name.to_owned(), data.into());
        self
    }

    /// Reads and checks the case. The builder can be changed and built again.
    pub fn build(&self) -> Result<Case> {
        let (mut root, title) = match &self.origin {
            Origin::File(path) => {
                let root = Node::parse(&input::text(path, TEXT_BYTES)?, &path.to_string_lossy())?;
                (root, path.file_stem().unwrap_or_default().to_string_lossy())
            }
            Origin::Text(text) => {
                require!(
                    text.len() as u64 <= TEXT_BYTES,
                    "the text is over the limit of {} for a case",
                    crate::text::bytes(TEXT_BYTES as f64)
                );
                (Node::parse(text, UNNAMED)?, UNNAMED.into())
            }
            Origin::Values(document) => (tree_of(document.clone()), UNNAMED.into()),
        };
        self.changes.iter().try_for_each(|change| root.set(change))?;
        let mut setup = read_document(&root, &title, &self.folder, &self.data)?;
        if let Origin::File(path) = &self.origin {
            setup.inputs.extend(path.canonicalize());
        }
        Ok(Case { setup: Arc::new(setup) })
    }
}

/// A program is compiled against one format, so it need not state which.
fn tree_of(document: Document) -> Node {
    let mut literal = document.into_literal();
    if let Content::Table(entries) = &mut literal.0
        && entries.iter().all(|entry| entry.0 != "format")
    {
        entries.insert(0, ("format".to_owned(), Literal(Content::Integer(FORMAT.into()))));
    }
    Node::of_literal(literal, Location { source: UNNAMED.into(), line: None, key: String::new() })
}
