//! Which task of the lattice stands for each part of a case.

use crate::error::{Result, invalid};
use crate::lattice::TaskId;
use crate::setup::flow::Wall;

/// The lattice's task of the bulk, of each face that has one, of each body and of each opening.
pub(super) struct Tasks {
    pub bulk: TaskId,
    pub faces: Vec<Option<TaskId>>,
    pub bodies: Vec<TaskId>,
    pub openings: Vec<TaskId>,
}

impl Tasks {
    pub fn of(&self, wall: Wall) -> Result<TaskId> {
        match wall {
            Wall::Body(n) => Ok(self.bodies[n]),
            Wall::Face(n) => self.faces[n].ok_or_else(|| invalid!("a periodic face is no wall")),
        }
    }
}
