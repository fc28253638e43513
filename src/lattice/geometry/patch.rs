//! Patches: the parts of the edge of the fluid that each have one boundary condition.

use glam::IVec3;

use super::{Face, Opening};

/// Where a boundary condition takes the population from that enters the fluid along a link.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LinkSource {
    /// It returns the population that left along the same link.
    BounceBack,
    /// It reflects the population of a neighbouring cell specularly.
    Reflection,
    /// It copies the population of a neighbouring cell, as if the flow went on.
    Extrapolation,
}

/// All that the classification of cells and links knows of a boundary condition. Replacing a
/// boundary by one for which this is the same needs no new classification.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BoundaryTopology {
    pub source: LinkSource,
    pub is_impermeable: bool,
    /// A link that leaves through an edge of the grid belongs to the face with the lowest number.
    pub precedence: u8,
    pub has_wall_model: bool,
}

impl BoundaryTopology {
    pub fn bounces_back(&self) -> bool {
        self.source == LinkSource::BounceBack
    }

    pub fn is_no_slip(&self) -> bool {
        self.bounces_back() && self.is_impermeable
    }
}

/// Where the boundary of one task acts.
#[derive(Clone)]
pub struct Patch {
    pub task: usize,
    pub topology: BoundaryTopology,
    pub face: Option<Face>,
    pub opening: Option<Opening>,
    /// Along each periodic axis, the first cell of the period that holds the whole of an obstacle.
    pub period: [Option<i32>; 3],
    /// Set if the patch is an edge or a corner of the grid at which impermeable faces meet.
    pub joint: Option<EdgeJoint>,
}

impl Patch {
    /// The lowest cell of the period that holds the whole patch.
    pub fn corner(&self) -> IVec3 {
        self.period.map(|first| first.unwrap_or(0)).into()
    }
}

/// The impermeable faces that meet at an edge or a corner of the grid.
#[derive(Clone)]
pub struct EdgeJoint {
    /// The patches of the no-slip walls among them.
    pub walls: Vec<usize>,
    /// Whether one of them is normal to each axis.
    pub is_normal: [bool; 3],
}
