//! How a set of planes is laid out in buffers, as `cl/lattice/storage/memory.cl` reads them.

use super::PopulationFormat;

/// On a CPU each array starts this many bytes later than the last, which keeps the arrays out of each
/// other's cache sets: some pages and some cache lines.
const SKEW: usize = 4 * 4096 + 256;
/// Arrays that share a buffer start on a GPU's cache lines.
const ALIGNMENT: usize = 128;

/// The arrays of one set of planes. Each has a few interleaved planes, and the last has one.
pub struct PlaneArrays {
    pub count: usize,
    /// There is one buffer for all arrays, or one for each.
    pub buffer_bytes: Vec<usize>,
    /// The values by which each array starts later in its buffer than the last.
    pub stride: usize,
}

impl PlaneArrays {
    pub fn share_a_buffer(&self) -> bool {
        self.buffer_bytes.len() == 1
    }

    /// The body of a macro that applies `DO` to the number of each array and of its buffer.
    pub fn for_each(&self) -> String {
        (0..self.count).map(|n| format!("DO({n}, {}) ", n % self.buffer_bytes.len())).collect()
    }
}

impl PopulationFormat {
    pub fn arrays(&self) -> PlaneArrays {
        let (layout, packed) = (&self.layout, self.packed_planes());
        let skew = if layout.on_cpu && layout.is_large() { SKEW } else { 0 };
        let (last, packs) = (self.plane_bytes(), (self.planes() - 1) / packed);
        let full = last.saturating_mul(packed);
        let apart = full.div_ceil(ALIGNMENT).saturating_mul(ALIGNMENT).saturating_add(skew);
        let (buffer_bytes, stride) = match apart.saturating_mul(packs).saturating_add(last) {
            all if (layout.on_cpu || layout.is_launch_bound())
                && all as u64 <= layout.largest_buffer =>
            {
                (vec![all], apart)
            }
            _ => {
                let own = std::iter::repeat_n(full, packs).chain([last]);
                (own.map(|own| own.saturating_add(packs * skew)).collect(), skew)
            }
        };
        PlaneArrays {
            count: packs + 1,
            buffer_bytes,
            stride: stride / layout.precision.stored_bytes(),
        }
    }

    /// The planes in each array but the last: as many as the scheme wants, and a buffer can hold.
    pub(super) fn packed_planes(&self) -> usize {
        let wanted = self.scheme().packed_planes(&self.layout);
        let fits = |&planes: &usize| {
            self.plane_bytes().saturating_mul(planes) as u64 <= self.layout.largest_buffer
        };
        (0..=wanted.ilog2()).map(|halvings| wanted >> halvings).find(fits).unwrap_or(1)
    }

    fn plane_bytes(&self) -> usize {
        self.stored_cells().saturating_mul(self.layout.precision.stored_bytes())
    }

    /// The bytes of all planes.
    pub fn total_bytes(&self) -> u64 {
        let sets = if self.scheme().is_in_place() { 1 } else { 2 };
        let set = self.arrays().buffer_bytes.into_iter().fold(0, usize::saturating_add);
        set.saturating_mul(sets) as u64
    }
}
