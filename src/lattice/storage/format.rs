//! A layout with its storage scheme, and the memory that they take.

use super::schemes::StorageScheme;
use super::{Layout, Precision, Storage, Tuning};
use crate::lattice::geometry::RowFormat;
use crate::lattice::model::Descriptor;

/// On a CPU each plane starts this many bytes later than the last: some pages and some cache lines.
const PLANE_SKEW: usize = 4 * 4096 + 256;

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

    /// The bytes of a cell that the next layer needs, in the direction `way` (1 or -1).
    pub fn crossing_bytes(&self, way: i32) -> usize {
        let Layout { descriptor, subdomain, precision, .. } = &self.layout;
        precision.stored_bytes() * self.scheme().crossing_planes(descriptor, subdomain.axis(), way)
    }

    /// The number of places in a plane.
    pub(super) fn stored_cells(&self) -> usize {
        self.layout.padded_cells().saturating_add(self.scheme().extra_cells(&self.layout))
    }

    pub(super) fn skew_bytes(&self) -> usize {
        if self.layout.on_cpu && self.layout.is_large() { PLANE_SKEW } else { 0 }
    }

    pub(super) fn plane_bytes(&self) -> usize {
        let bytes = self.stored_cells().saturating_mul(self.layout.precision.stored_bytes());
        bytes.saturating_add(self.planes() * self.skew_bytes())
    }

    /// The bytes of all planes.
    pub fn total_bytes(&self) -> u64 {
        let sets = if self.scheme().is_in_place() { 1 } else { 2 };
        self.plane_bytes().saturating_mul(sets * self.planes()) as u64
    }

    pub fn rows(&self) -> RowFormat {
        RowFormat {
            pitch: self.layout.pitch(),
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
