//! The boundary condition of each patch.

use std::ops::Index;

use super::Boundary;
use super::kinds::flow_rate;
use crate::Formula;
use crate::cluster::Ranks;
use crate::error::Result;
use crate::lattice::geometry::{CellMap, Classification, EdgeJoint, LinkFinder};
use crate::lattice::model::LevelFrame;

/// The parameters that go with the patches of a [`CellMap`], in the same order.
pub struct BoundaryTable(Vec<Boundary>);

impl BoundaryTable {
    /// Takes the boundaries in the order of their tasks.
    pub fn new<'a>(map: &CellMap, boundaries: impl Iterator<Item = &'a Boundary>) -> Self {
        let mut table: Vec<Boundary> = boundaries.cloned().collect();
        for (boundary, patch) in table.iter_mut().zip(&map.patches) {
            *boundary.values = boundary.values.wrapped(patch.period, map.grid);
        }
        for joint in map.patches.iter().filter_map(|patch| patch.joint.as_ref()) {
            table.push(edge_wall(joint, &table, map.grid.dimensions));
        }
        Self(table)
    }

    /// Spreads each flow rate over the links of its opening in the blocks of all ranks.
    pub fn spread_flow_rates(
        &mut self,
        links: (LinkFinder<'_>, &[Classification]),
        level: (LevelFrame, &Ranks),
    ) -> Result<()> {
        let mut all = self.0.iter_mut().enumerate();
        all.try_for_each(|(patch, own)| {
            flow_rate::set_velocity(&mut own.values, patch, links, level)
        })
    }

    pub fn iter(&self) -> std::slice::Iter<'_, Boundary> {
        self.0.iter()
    }
}

impl Index<usize> for BoundaryTable {
    type Output = Boundary;

    fn index(&self, patch: usize) -> &Boundary {
        &self.0[patch]
    }
}

/// An edge moves with the mean velocity of its walls, and only along itself. Any other motion would
/// carry fluid through one of the walls, which costs a lid-driven cavity an order of accuracy.
fn edge_wall(joint: &EdgeJoint, table: &[Boundary], dimensions: usize) -> Boundary {
    let states: Vec<[Formula; 4]> = joint.walls.iter().map(|&n| table[n].values.state()).collect();
    let wall = Boundary::moving_wall((0..dimensions).map(|k| {
        if joint.is_normal[k] {
            return Formula::from(0.0);
        }
        let sum = states.iter().fold(Formula::from(0.0), |sum, state| sum.plus(&state[k]));
        sum.scaled(1.0 / states.len() as f64, 0.0)
    }));
    let first = &table[joint.walls[0]];
    first.wall_model.into_iter().fold(wall, |wall, model| wall.wall_model(model, first.roughness))
}
