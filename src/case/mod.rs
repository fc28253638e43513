//! Simulations described in TOML. `docs/case-file.md` lists the keys.
//!
//! ```no_run
//! use schlieren::case::{Case, Run};
//! use schlieren::device::Device;
//!
//! let case = Case::read_with("examples/cavity.toml", &["flow.viscosity=0.01"])?;
//! let summary = Run::new(&case, &Device::preferred()?, "results/cavity").start()?;
//! println!("{:?} steps", summary.number("flow.steps"));
//! # Ok::<(), schlieren::Error>(())
//! ```

mod abort;
mod arrays;
mod body;
mod document;
mod flow;
mod light;
mod page;
mod render;
mod report;
mod results;
mod run;
mod schema;
mod shape;
mod summary;
mod values;

use std::cell::RefCell;
use std::fmt::Display;
use std::path::{Path, PathBuf};

#[doc(hidden)]
pub use abort::Abort;
pub use report::{Event, Progress};
pub use run::Run;
pub use summary::Summary;

use crate::error::Result;
use crate::io::input;
use crate::io::limits::TYPED_BYTES;
use crate::units::Dimension;
use document::{Node, Place};
use flow::Flow;
use light::Light;
use values::demand;

/// The version of the case file that this crate reads.
const FORMAT: u64 = 1;

/// A case file that has been read and checked, with the meshes and tables that it names.
#[derive(Debug)]
pub struct Case {
    title: String,
    resolved: serde_json::Value,
    given: Vec<Vec<String>>,
    memory: Option<u64>,
    /// Of the flow, for each device.
    shares: Vec<f64>,
    remarks: Vec<report::Fact>,
    warnings: Vec<String>,
    /// The canonical paths of the case file, and of each file that it names.
    inputs: Vec<PathBuf>,
    is_planar: bool,
    flow: Option<Flow>,
    light: Option<Light>,
    view: render::View,
}

/// What the readers of all tables share.
struct Context<'a> {
    /// Paths are relative to this.
    folder: &'a Path,
    /// Whether the case is only a flow in two dimensions.
    planar: bool,
    /// Whether a light map places the lamp.
    is_mapped: bool,
    /// What the mesh files hold, and what was mended in them.
    remarks: Vec<report::Fact>,
    /// What the formulas of materials may name, each with a typical value.
    fields: Vec<(String, f64)>,
    warnings: RefCell<Vec<String>>,
    inputs: RefCell<Vec<PathBuf>>,
}

impl Context<'_> {
    /// The path of a file that the case names, which is noted as one of its inputs.
    fn file(&self, node: &Node) -> Result<PathBuf> {
        let path = node.place.blame(input::locate(self.folder, node.text()?))?;
        self.inputs.borrow_mut().push(path.clone());
        Ok(path)
    }

    /// Notes a doubt about a value, which every run and check of the case reports.
    fn warn(&self, place: &Place, doubt: impl Display) {
        self.warnings.borrow_mut().push(format!("{place}: {doubt}"));
    }

    fn warn_of_no_effect(&self, key: &Node, reason: impl Display) {
        self.warn(&key.place, format_args!("this has no effect, since {reason}"));
    }
}

impl Case {
    /// Reads a case file.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        Self::read_with::<&str>(path, &[])
    }

    /// Reads a case file and changes it, each `KEY=VALUE` in turn, as `--set` does.
    pub fn read_with<S: AsRef<str>>(path: impl AsRef<Path>, changes: &[S]) -> Result<Self> {
        let path = path.as_ref();
        let mut document = Node::parse(&input::text(path, TYPED_BYTES)?, path)?;
        changes.iter().try_for_each(|change| document.set(change.as_ref()))?;
        // A later format may have other keys, so this comes before they are checked.
        let format = document.child("format");
        let format = format.ok_or_else(|| {
            document.place.fault(format_args!("a case file starts with `format = {FORMAT}`"))
        })?;
        demand!(
            format,
            format.count(1..=u64::MAX)? == FORMAT,
            "this version reads format {FORMAT}; update schlieren"
        );

        let case = document.table(&[
            "format", "title", "device", "material", "surface", "body", "flow", "light", "render",
            "field",
        ])?;
        let (flow, light) =
            (case.optional("flow", |node| node.table(&flow::KEYS))?, case.get("light"));
        demand!(
            case,
            flow.is_some() || light.is_some(),
            "there is nothing to run; add [flow] or [light]"
        );
        let dimensions =
            flow.map(|flow| flow.need("size")?.components(2..=3).map(<[_]>::len)).transpose()?;
        let mut context = Context {
            folder: path.parent().unwrap_or(Path::new("")),
            planar: dimensions == Some(2) && light.is_none(),
            is_mapped: false,
            remarks: Vec::new(),
            fields: ["x", "y", "z"].map(|axis| (axis.to_owned(), 0.0)).into(),
            warnings: RefCell::default(),
            inputs: RefCell::new(vec![path.to_owned()]),
        };
        let bodies = case.each("body", |name, node| context.body(name, node))?;
        if light.is_none() {
            let reason = "only light uses this, and the case has no [light]";
            case.forbid(&["material", "surface", "field"], reason)?;
            flow.map_or(Ok(()), |flow| flow.forbid(&["material", "depth"], reason))?;
            bodies
                .iter()
                .flat_map(|body| &body.parts)
                .try_for_each(|part| part.1.forbid(&body::OPTICAL_KEYS, reason))?;
        }
        if flow.is_none() {
            let reason = "only flow uses this, and the case has no [flow]";
            bodies.iter().try_for_each(|body| body.table.forbid(&body::FLOW_KEYS, reason))?;
        }
        let device = case.optional("device", |node| node.table(&["memory", "shares"]))?;
        let key = |name| device.and_then(|device| device.get(name));
        let memory = key("memory").map(|node| node.positive(Dimension::MEMORY)).transpose()?;
        let shares = key("shares").map_or(Ok(Vec::new()), |node| {
            demand!(node, flow.is_some(), "only a flow is shared out beforehand");
            node.list()?.iter().map(|share| share.positive(Dimension::NUMBER)).collect()
        })?;
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        let material = flow.and_then(|flow| flow.get("material"));
        let flow = flow
            .map(|table| Flow::read(&mut context, table, &bodies, light.is_some()))
            .transpose()?;
        let beside = flow.as_ref().map(|flow| (flow, material));
        Ok(Self {
            title: case.or("title", &*stem, Node::text)?.to_owned(),
            light: light
                .map(|node| Light::read(&mut context, case, node, &bodies, beside))
                .transpose()?,
            flow,
            view: render::View::read(case, &bodies)?,
            memory: memory.map(|bytes| bytes as u64),
            shares,
            is_planar: context.planar,
            remarks: context.remarks,
            warnings: context.warnings.take(),
            inputs: context.inputs.take().iter().flat_map(|path| path.canonicalize()).collect(),
            resolved: document.resolved(),
            given: document.given(),
        })
    }

    /// Its title, or the name of its file.
    pub fn title(&self) -> &str {
        &self.title
    }
}
