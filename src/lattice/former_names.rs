//! The former names of public items, for the case layer's code that still calls them.

use super::{Collision, CollisionModel, Lattice, LatticeBuilder, MIN_CELLS_PER_THREAD, Storage};
use crate::cluster::Cluster;
use crate::error::Result;

pub(crate) const PER_TASK: usize = MIN_CELLS_PER_THREAD;

impl Collision {
    pub(crate) fn is_regularized(&self) -> bool {
        Storage::Moments.supports(self.model())
    }

    pub(crate) fn two_times(&self) -> Option<[f64; 2]> {
        self.two_relaxation_times()
    }
}

impl LatticeBuilder {
    pub(crate) fn fastest_allowed(&self, allows_moments: bool, on: Cluster) -> Result<Storage> {
        let model = if allows_moments { CollisionModel::Regularized } else { CollisionModel::Trt };
        self.fastest_storage(&model.collision(1.0), on)
    }
}

impl Lattice {
    pub(crate) fn wall_values(
        &mut self,
        cells: impl Iterator<Item = [usize; 3]>,
        component: usize,
    ) -> Result<Vec<Option<(f64, bool)>>> {
        let name = component.checked_sub(3).map(|n| self.scalar_names()[n].to_owned());
        let values = match name {
            Some(name) => self.wall_scalar(cells, &name)?,
            None => self.wall_velocity(cells, component)?,
        };
        Ok(values.into_iter().map(|own| own.map(|own| (own.value, own.is_unsteady))).collect())
    }
}
