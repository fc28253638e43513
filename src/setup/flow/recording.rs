//! What is sampled and written while a flow runs. All intervals are in steps.

use super::{FieldCatalog, FlowGrid, ForceMonitor, OutputField, Plane, Sampling};
use crate::setup::Location;

/// The first multiple of an interval after a step.
pub(crate) fn next_multiple(step: u64, every: u64) -> u64 {
    (step / every + 1).saturating_mul(every)
}

#[derive(Debug)]
pub(crate) struct Recording {
    pub catalog: FieldCatalog,
    pub averaging: Option<Averaging>,
    pub probes: Vec<PointProbe>,
    pub slices: Vec<SliceProbe>,
    pub forces: Vec<ForceMonitor>,
    /// The interval of the means over the domain.
    pub totals: Option<u64>,
    /// Whether there are checkpoints, and their interval.
    pub checkpoints: Option<Option<u64>>,
    pub output: FieldOutput,
}

impl Recording {
    /// The monitor of the force on a wall, after its index. Only a body can have one.
    pub fn force_on(&self, wall: Wall) -> Option<(usize, &ForceMonitor)> {
        self.forces.iter().enumerate().find(|own| Wall::Body(own.1.body) == wall)
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Averaging {
    pub after: u64,
    pub every: u64,
}

impl Averaging {
    /// The number of the sample that is due at a step, counted from 1.
    pub fn sample_at(&self, step: u64) -> Option<u64> {
        let since = step.checked_sub(self.after)?;
        since.is_multiple_of(self.every).then(|| since / self.every + 1)
    }

    /// The step of the first sample after this step.
    pub fn next_after(&self, step: u64) -> u64 {
        let later = |since| self.after.saturating_add(next_multiple(since, self.every));
        step.checked_sub(self.after).map_or(self.after, later)
    }
}

/// A point, or the points of a line.
#[derive(Debug)]
pub(crate) struct PointProbe {
    pub name: String,
    pub location: Location,
    /// The name as it appears in file names.
    pub file_stem: String,
    /// In metres.
    pub points: Vec<[f64; 3]>,
    pub every: Option<u64>,
}

impl PointProbe {
    pub fn file_name(&self) -> String {
        format!("probes/{}.csv", self.file_stem)
    }
}

#[derive(Debug)]
pub(crate) struct SliceProbe {
    pub file_stem: String,
    pub fields: Vec<OutputField>,
    pub plane: Plane,
    pub every: Option<u64>,
}

impl SliceProbe {
    /// A slice of a refined grid is sampled on the finest level that gives it at most this many
    /// cells along a side.
    const LONGEST: usize = 4096;

    pub fn sampling(&self, grid: &FlowGrid) -> Sampling {
        grid.layer(self.plane, Self::LONGEST)
    }
}

/// The fields and the pictures of the whole domain.
#[derive(Debug)]
pub(crate) struct FieldOutput {
    pub fields: Vec<OutputField>,
    pub stride: usize,
    pub pictures: Vec<OutputField>,
    /// The plane of the pictures.
    pub plane: Plane,
    pub surfaces: Vec<SurfaceOutput>,
    pub every: Option<u64>,
}

/// A no-slip wall, as an index into the flow's bodies or its faces.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Wall {
    Body(usize),
    Face(usize),
}

/// A wall whose surface is written.
#[derive(Debug)]
pub(crate) struct SurfaceOutput {
    pub name: String,
    /// The name as it appears in file names.
    pub file_stem: String,
    pub wall: Wall,
    /// The reference speed of the pressure coefficient, in m/s.
    pub speed: f64,
    pub averaging: Option<Averaging>,
}
