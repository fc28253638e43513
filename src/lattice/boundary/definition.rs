//! What the file of a boundary condition defines.

use glam::IVec3;

use super::bounce_back::LinkFactors;
use super::values::BoundaryValues;
use crate::lattice::geometry::{CutLink, GridSize, LinkFinder, LinkSource, Patch, PopulationAt};
use crate::lattice::model::Collision;
use crate::lattice::storage::Precision;

/// The definition of a kind of boundary.
pub struct BoundaryDefinition {
    /// Its name in a case file.
    pub name: &'static str,
    pub role: BoundaryRole,
    pub velocity: Requirement,
    pub pressure: Requirement,
    pub takes_ramp: bool,
    pub takes_scalars: bool,
    pub sites: AllowedSites,
    pub source: LinkSource,
    /// A link that leaves through an edge of the grid belongs to the face with the lowest number.
    pub precedence: u8,
    pub prescribes: Prescribes,
    /// Says how the incoming population of one link is formed. The link has the distance to the
    /// surface and its normal.
    pub scheme: fn(&LinkContext<'_>, &CutLink) -> LinkScheme,
    /// Its file under `cl/`, with the functions of its terms and the kernel of its correction. A
    /// boundary whose links are plain weighted sums has none.
    pub kernel: Option<&'static str>,
    pub correction: Option<&'static GroupCorrection>,
}

impl BoundaryDefinition {
    pub fn is_impermeable(&self) -> bool {
        match self.role {
            BoundaryRole::NoSlipWall | BoundaryRole::FreeSlipWall => true,
            BoundaryRole::Inlet | BoundaryRole::Outlet { .. } | BoundaryRole::Periodic => false,
        }
    }
}

/// What a boundary is to the flow.
#[derive(Clone, Copy, PartialEq)]
pub enum BoundaryRole {
    NoSlipWall,
    FreeSlipWall,
    /// An opening that sets the velocity.
    Inlet,
    /// An opening that sets the pressure.
    Outlet {
        reflects_sound: bool,
    },
    Periodic,
}

/// Whether a [`BoundaryKind`](super::BoundaryKind) takes a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Requirement {
    /// It has no use for the value.
    Unused,
    /// The value may be given.
    Optional,
    /// The value must be given.
    Required,
}

/// The sites on which a boundary may be scheduled.
#[derive(Clone, Copy)]
pub enum AllowedSites {
    Faces,
    FacesAndCells,
    Openings,
    /// Any site, though only an inlet can be on an opening.
    Anywhere,
}

/// The quantity of the fluid that has exactly the boundary's value on it. A probe takes that
/// quantity from the boundary, and extrapolates the others from the fluid.
#[derive(Clone, Copy)]
pub enum Prescribes {
    Velocity,
    NormalVelocity,
    Pressure,
    Nothing,
}

/// How the incoming population of one link is formed.
pub struct LinkScheme {
    pub factors: LinkFactors,
    /// The population that the second factor multiplies.
    pub other: PopulationAt,
    pub term: Option<&'static LinkTerm>,
}

impl LinkScheme {
    /// Copies another population, and adds the boundary's state.
    pub fn copy(other: PopulationAt) -> Self {
        Self { factors: [0.0, 1.0, 1.0], other, term: None }
    }
}

/// A term that a function in a boundary's kernel file adds to the weighted sum.
pub struct LinkTerm {
    /// The function's name. `cl/lattice/boundary/link.cl` has its signature.
    pub function: &'static str,
    pub other_cell: OtherCell,
}

/// What a [`LinkTerm`] does with the other population's cell.
#[derive(Clone, Copy, PartialEq)]
pub enum OtherCell {
    Unused,
    /// It reads all its populations.
    Read,
    /// It reads them, and the boundary's state is taken in front of that cell.
    Extrapolated,
}

/// A kernel with a state of its own, which corrects groups of links from the mass that they pass.
pub struct GroupCorrection {
    /// The kernel's name. It takes the groups and a range of them, and sets their offsets.
    pub kernel: &'static str,
    /// A function that does the same to one group in private memory, if there is one. A lattice's only
    /// such group is then corrected in the launch that gathers the links, so the period must be 1.
    pub function: Option<&'static str>,
    /// The place of its groups among those of all corrections. Checkpoints hold the groups in this
    /// order, so a new correction takes the next number.
    pub order: u8,
    /// The steps between two runs of the kernel.
    pub period: u64,
    pub grouping: LinkGrouping,
    /// Whether a patch needs the correction.
    pub is_needed: fn(&Patch, &BoundaryValues, LinkCounts) -> bool,
}

/// Which links form a group.
pub enum LinkGrouping {
    /// All links of a patch. `rate` gives the group's field of that name.
    Patch { rate: fn(&Patch, GridSize) -> f64 },
    /// The links of neighbouring cells that uncut links connect.
    ConnectedCells,
    /// All links of an opening, with those in an overlap. The kernel takes the outlets' states too.
    Outlet,
}

/// The links of one patch in all blocks.
#[derive(Clone, Copy)]
pub struct LinkCounts {
    pub all: u64,
    /// Those that give the other population a weight.
    pub interpolating: u64,
    pub are_on_refined_grid: bool,
}

/// What a boundary may consult to choose a link's scheme.
#[derive(Clone, Copy)]
pub struct LinkContext<'a> {
    pub finder: LinkFinder<'a>,
    pub patch: &'a Patch,
    pub values: &'a BoundaryValues,
    pub precision: Precision,
    /// The collision of each entry of the map's `collision_tasks`.
    pub collisions: &'a [Option<Collision>],
}

impl LinkContext<'_> {
    /// The collision of a fluid cell, if one has been scheduled.
    pub fn collision_at(&self, cell: IVec3) -> Option<Collision> {
        self.finder.map.collision_at(cell, self.collisions)
    }
}
