//! What a GDML file defines, with each name resolved to an index.

use std::path::PathBuf;
use std::sync::Arc;

use glam::DAffine3;

use super::slices::Slices;
use crate::gdml::document::Place;
use crate::gdml::optics::{MaterialDefinition, SurfaceDefinition};
use crate::gdml::solids::Solid;

/// A solid, or why it cannot be made. That is an error only if it is placed.
pub(super) type Attempt = Result<Arc<Solid>, Arc<str>>;

#[derive(Debug, Default)]
pub(in crate::gdml) struct Detector {
    pub materials: Vec<MaterialDefinition>,
    pub surfaces: Vec<SurfaceDefinition>,
    /// Each comes after all those that it holds.
    pub(super) volumes: Vec<LogicalVolume>,
    /// The names of the physical volumes.
    pub(super) physical: Vec<String>,
    /// Each with its logical volume.
    pub skins: Vec<Attachment<usize>>,
    /// Each with the physical volumes that it leads from and to.
    pub borders: Vec<Attachment<[usize; 2]>>,
    /// Its logical and its physical volume.
    pub(super) world: [usize; 2],
    pub files: Vec<PathBuf>,
    pub warnings: Vec<String>,
}

/// A skin or a border.
#[derive(Debug)]
pub(in crate::gdml) struct Attachment<T> {
    pub name: String,
    pub place: Place,
    pub surface: usize,
    pub to: T,
}

/// A volume or an assembly.
#[derive(Debug)]
pub(super) struct LogicalVolume {
    pub name: String,
    pub place: Place,
    /// Its material and its solid. An assembly has neither.
    pub filling: Option<(usize, Attempt)>,
    pub daughters: Vec<Daughter>,
    /// The value of its `SensDet` tag.
    pub sensitive_detector: Option<String>,
    /// The levels of the tree from it down, and the volumes in that.
    pub depth: usize,
    pub count: usize,
}

#[derive(Debug)]
pub(super) struct Daughter {
    pub logical: usize,
    pub physical: usize,
    pub copies: Copies,
}

#[derive(Debug)]
pub(super) enum Copies {
    /// With its copy number.
    One(DAffine3, i64),
    /// Each has a solid of its own.
    Parameterised(Vec<(DAffine3, Attempt)>),
    Slices(Slices),
}
