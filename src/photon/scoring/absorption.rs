//! Sums the weight that each material absorbs.

use crate::device::Buffer;
use crate::error::Result;
use crate::photon::geometry::Scene;
use crate::photon::photons::counters;

/// The number of sums for each material, so that few atomic additions collide.
pub(in crate::photon) const ABSORPTION_COPIES: usize = 32;

/// In fixed point, by the material's first table.
#[derive(Debug)]
pub(in crate::photon) struct AbsorptionSums(pub Buffer<u64>);

impl AbsorptionSums {
    pub fn new(scene: &Scene) -> Result<Self> {
        let tables = scene.material_tables().max().map_or(0, |last| last + 1);
        counters(scene.device(), tables * ABSORPTION_COPIES).map(Self)
    }

    /// Waits for the queued work, and returns the sums in the order of [`Scene::materials`].
    pub fn read(&self, scene: &Scene) -> Result<Vec<u64>> {
        let sums = self.0.to_vec()?;
        let of = |table| sums[table * ABSORPTION_COPIES..][..ABSORPTION_COPIES].iter().sum();
        Ok(scene.material_tables().map(of).collect())
    }
}
