//! A layout with its storage scheme, and the memory that they take.

use glam::IVec3;

use super::schemes::StorageScheme;
use super::{Layout, Precision, Storage, Tuning};
use crate::lattice::geometry::{CellBox, RowFormat};
use crate::lattice::model::Descriptor;

/// How the populations of the fluid or of a scalar are stored in one subdomain.
#[derive(Clone, Debug)]
pub struct PopulationFormat {
    pub layout: Layout,
    pub storage: Storage,
}

impl PopulationFormat {
    pub fn scheme(&self) -> &'static dyn StorageScheme {
        self.storage.scheme()
    }

    /// The number of values that are stored for each cell.
    pub fn planes(&self) -> usize {
        self.scheme().planes(&self.layout.descriptor)
    }

    /// The bytes of all the values of a cell.
    pub fn cell_bytes(&self) -> usize {
        self.layout.precision.stored_bytes() * self.planes()
    }

    /// A bit for each of a cell's values.
    pub fn all_planes(&self) -> u32 {
        u32::MAX >> (32 - self.planes())
    }

    /// A bit for each value of a cell that streams into a box beside it. `way` leads toward that
    /// box, and is zero along the axes on which the cell is level with it.
    pub fn crossing_planes(&self, way: IVec3) -> u32 {
        let velocities = self.layout.descriptor.velocities().iter().map(|&c| IVec3::from(c));
        let crossing = velocities.enumerate().filter(|(_, c)| *c * way.abs() == way);
        match crossing.map(|(direction, _)| 1 << direction).sum() {
            directions if directions == 0 || self.scheme().has_plane_for_each_direction() => {
                directions
            }
            _ => self.all_planes(),
        }
    }

    /// The boxes of the outer cells, which the neighbouring blocks need, and then the interior.
    pub fn outer_and_interior(&self) -> [Vec<CellBox>; 2] {
        let (layout, all) = (&self.layout, self.layout.padded_box());
        let shell = IVec3::from(layout.subdomain.is_cut()) * self.scheme().thinnest_sweep(layout);
        let interior = all.grown(-shell);
        [all.around(&interior), Vec::from_iter((!interior.is_empty()).then_some(interior))]
    }

    /// The number of places in a plane.
    pub(super) fn stored_cells(&self) -> usize {
        self.layout.padded_cells().saturating_add(self.scheme().extra_cells(&self.layout))
    }

    pub fn rows(&self) -> RowFormat {
        RowFormat {
            lanes: self.layout.tuning.lanes,
            lists_cells_at_bodies: self.scheme().has_link_buffer(),
        }
    }

    /// The format of this fluid's scalars. They avoid f16, which would lose their small changes.
    pub fn for_scalars(&self) -> Self {
        let Layout { precision, tuning, .. } = self.layout;
        let precision = if precision == Precision::F16 { Precision::F32 } else { precision };
        let (storage, tuning) = match self.scheme().holds_scalars() {
            true => (self.storage, tuning),
            false => (Storage::default(), Tuning::new(tuning.lanes, tuning.group.min(128))),
        };
        let descriptor = Descriptor::along_axes(self.layout.dimensions());
        Self { layout: Layout { descriptor, precision, tuning, ..self.layout.clone() }, storage }
    }
}
