//! A case, and the ways to make one.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use serde_json::Value as Json;

use super::checksums::{self, Checksums};
use super::context::Inputs;
use super::data::Data;
use super::definition::{Kind, schema_of};
use super::document::{Document, FORMAT, read_document};
use super::literal::{Content, Literal};
use super::tree::{CHANGES, Node, checked_path};
use crate::device::lock;
use crate::error::{Error, Result, require};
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
    tree: Arc<Mutex<Node>>,
    inputs: Arc<Inputs>,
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

    /// Fails if the case has kernels of its own, which run unchecked.
    pub fn forbid_kernels(&self) -> Result<()> {
        let mut kernels = self.setup.flow.iter().flat_map(|flow| &flow.kernels);
        let cause =
            "a case's own kernel runs unchecked; if you trust it, opt in with `allow_kernels`";
        kernels.next().map_or(Ok(()), |kernel| Err(kernel.location.error(cause)))
    }

    pub(crate) fn setup(&self) -> &Arc<Setup> {
        &self.setup
    }

    /// The case with other values of some keys, for a simulation that already exists. Its bodies
    /// keep their geometry, and its flow keeps its reference pressure.
    pub(crate) fn changed(&self, changes: &[(String, Option<Literal>)]) -> Result<Self> {
        let mut root = lock(&self.tree).unread();
        changes.iter().try_for_each(|(key, value)| root.set_value(key, value.clone()))?;
        let keys = changes.iter().map(|own| Ok(root.location.key_at(&checked_path(&own.0)?)));
        let readings = self.inputs.readings.without(&keys.collect::<Result<Vec<_>>>()?).into();
        let inputs = Inputs { readings, ..Inputs::clone(&self.inputs) };
        let setup = Arc::new(read_document(&root, &self.setup.title, &inputs)?);
        Ok(Self { setup, tree: Arc::new(Mutex::new(root)), inputs: Arc::new(inputs) })
    }

    pub(crate) fn has(&self, key: &str) -> bool {
        checked_path(key).is_ok_and(|path| lock(&self.tree).at(&path).is_some())
    }

    /// The dotted key of a path, and its value as it is written or else null.
    pub(crate) fn written(&self, path: &[String]) -> (String, Json) {
        let root = lock(&self.tree);
        (root.location.key_at(path), root.at(path).map_or(Json::Null, Node::written))
    }

    /// Those of all files and arrays that it names.
    pub(crate) fn checksums(&self) -> Checksums {
        let mut all = self.inputs.checksums.clone();
        lock(&self.tree).add_checksums(&mut all, &|_| true);
        for (name, data) in &self.inputs.data {
            all.insert(format!("the input `{name}`"), checksums::of_data(data));
        }
        all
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
    changes: Vec<Change>,
    inputs: Inputs,
}

#[derive(Clone, Debug)]
enum Change {
    Assignment(String),
    Value(String, Option<Literal>),
}

#[derive(Clone, Debug)]
enum Origin {
    File(PathBuf),
    Text(String),
    Values(Literal),
}

impl CaseBuilder {
    fn new(origin: Origin) -> Self {
        Self { origin, changes: Vec::new(), inputs: Inputs::default() }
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
        Self::literal(document.into_literal())
    }

    /// Starts from a table with the keys of a case file.
    pub fn literal(table: Literal) -> Self {
        Self::new(Origin::Values(table))
    }

    /// Sets where relative paths start. The default is the case file's folder, or else the working
    /// directory.
    pub fn folder(mut self, folder: impl AsRef<Path>) -> Self {
        self.inputs.folder = folder.as_ref().to_owned();
        self
    }

    /// Changes a key by `KEY=VALUE`, as `--set` does.
    pub fn set(mut self, assignment: impl AsRef<str>) -> Self {
        self.changes.push(Change::Assignment(assignment.as_ref().to_owned()));
        self
    }

    /// Gives a dotted key a value, or with `None` removes it. A table replaces the whole table.
    pub fn set_value(mut self, key: &str, value: Option<Literal>) -> Self {
        self.changes.push(Change::Value(key.to_owned(), value));
        self
    }

    /// Accepts light without a source, for a simulation that is given its photons or sources later.
    pub fn await_photons(mut self) -> Self {
        self.inputs.awaits_photons = true;
        self
    }

    /// The dotted key that an error of this case, or of its simulation, is about.
    pub fn key_at_fault<'a>(&self, error: &'a Error) -> Option<&'a str> {
        let Error::Input(message) = error else { return None };
        let own = match &self.origin {
            Origin::File(path) => path.to_string_lossy(),
            Origin::Text(_) | Origin::Values(_) => UNNAMED.into(),
        };
        [&own, CHANGES, "--set"].iter().find_map(|source| Location::key_in(message, source))
    }

    /// Gives data that the case uses wherever it has this name in place of a file's. An input that
    /// the case never names is an error.
    pub fn input(mut self, name: &str, data: impl Into<Data>) -> Self {
        self.inputs.data.insert(name.to_owned(), Arc::new(data.into()));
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
            Origin::Values(table) => (tree_of(table.clone()), UNNAMED.into()),
        };
        self.changes.iter().try_for_each(|change| match change {
            Change::Assignment(assignment) => root.set(assignment),
            Change::Value(key, value) => root.set_value(key, value.clone()),
        })?;
        let mut inputs = Inputs { readings: Arc::default(), ..self.inputs.clone() };
        let mut setup = read_document(&root, &title, &inputs)?;
        if let Some(name) = &setup.unused_input {
            return Err(root.location.error(format_args!(
                "no key names the input `{name}`; write that name where the case would name a file"
            )));
        }
        // Any run of light may need a checkpoint, by when its files may have changed.
        let mut files = setup.inputs.iter().filter(|_| setup.light.is_some());
        files.try_for_each(|path| checksums::add_file(&mut inputs.checksums, path))?;
        if let Origin::File(path) = &self.origin {
            setup.inputs.extend(path.canonicalize());
        }
        // No change can reach a body's geometry, whose arrays may be many times its size.
        root.add_checksums(&mut inputs.checksums, &|key| {
            setup.light.is_some() && key.starts_with("body.")
        });
        root.drop_arrays(&|key| key.starts_with("body.") && inputs.readings.has(key));
        inputs.reference_pressure =
            setup.flow.as_ref().map(|flow| flow.grid.scales.reference_pressure());
        // The working directory may have changed when the case is read again.
        inputs.folder = std::env::current_dir().unwrap_or_default().join(&inputs.folder);
        Ok(Case { setup: Arc::new(setup), tree: Arc::new(root.into()), inputs: Arc::new(inputs) })
    }
}

/// A program is compiled against one format, so it need not state which.
fn tree_of(mut literal: Literal) -> Node {
    if let Content::Table(entries) = &mut literal.0
        && entries.iter().all(|entry| entry.0 != "format")
    {
        entries.insert(0, ("format".to_owned(), Literal(Content::Integer(FORMAT.into()))));
    }
    Node::of_literal(literal, Location { source: UNNAMED.into(), line: None, key: String::new() })
}
