//! Sums the weight that each material absorbs.

use crate::device::Buffer;
use crate::error::Result;
use crate::photon::geometry::Scene;
use crate::photon::photons::counters;

/// Additions to one line of the cache wait for each other, so on a GPU each warp has its own sums.
const MAX_COPIES: usize = 1 << 11;
/// With many materials, few warps add to the same one.
const MAX_SUMS: usize = 1 << 17;

/// In fixed point, by the material's first table.
#[derive(Debug)]
pub(in crate::photon) struct AbsorptionSums {
    pub sums: Buffer<u64>,
    /// The number of sums for each table, which is a power of two.
    pub copies: usize,
}

impl AbsorptionSums {
    pub fn new(scene: &Scene) -> Result<Self> {
        let tables = scene.material_tables().max().map_or(1, |last| last + 1);
        let most = if scene.device().info().is_cpu() { 4 } else { MAX_COPIES };
        let copies = (MAX_SUMS / tables.next_power_of_two()).clamp(1, most);
        Ok(Self { sums: counters(scene.device(), tables * copies)?, copies })
    }

    /// Waits for the queued work, and returns the sums in the order of [`Scene::materials`].
    pub fn read(&self, scene: &Scene) -> Result<Vec<u64>> {
        let sums = self.sums.to_vec()?;
        let of = |table| sums[table * self.copies..][..self.copies].iter().sum();
        Ok(scene.material_tables().map(of).collect())
    }
}
