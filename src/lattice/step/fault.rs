//! Why a time step could not be prepared.

use std::fmt;

use super::TaskId;
use crate::cluster::Ranks;
use crate::error::Error;
use crate::lattice::boundary::NonFiniteLink;
use crate::lattice::geometry::{CellMap, Face};
use crate::lattice::model::LevelFrame;

/// A boundary whose formula is not finite where it cuts a link.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct BoundaryFault {
    /// The boundary's task.
    pub task: TaskId,
    /// Its face, unless it acts on cells or on an obstacle.
    pub face: Option<Face>,
    /// The indices of a fluid cell beside the place, on the coarsest level.
    pub cell: Vec<usize>,
}

impl fmt::Display for BoundaryFault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = self
            .face
            .map_or_else(|| format!("the boundary of {}", self.task), |face| face.to_string());
        write!(f, "the formula on {name} is not finite beside cell {:?}", self.cell)
    }
}

pub enum PlanError {
    Boundary(BoundaryFault),
    Other(Error),
}

impl PlanError {
    pub fn into_error(self) -> Error {
        match self {
            Self::Boundary(fault) => Error::Input(fault.to_string()),
            Self::Other(error) => error,
        }
    }

    /// Gives every rank the fault of the first rank that has one.
    pub fn agree<T>(
        ranks: &Ranks,
        (map, frame): (&CellMap, LevelFrame),
        outcome: Result<T, NonFiniteLink>,
    ) -> Result<T, Self> {
        let words = |link: &NonFiniteLink| link.cell.extend(link.patch as i32).to_array();
        let all = ranks.concat(Vec::from_iter(outcome.as_ref().err().map(words)))?;
        let [x, y, z, patch] = match (all.first(), outcome) {
            (Some(&first), _) => first,
            (None, Err(link)) => words(&link),
            (None, Ok(value)) => return Ok(value),
        };
        let patch = &map.patches[patch as usize];
        let cell = frame.coarsest_cell([x, y, z].map(|index| index as usize))
            [..map.grid.dimensions]
            .to_vec();
        Err(Self::Boundary(BoundaryFault { task: TaskId(patch.task), face: patch.face, cell }))
    }
}

impl From<Error> for PlanError {
    fn from(error: Error) -> Self {
        Self::Other(error)
    }
}
