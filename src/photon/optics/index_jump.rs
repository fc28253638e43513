//! Finds jumps in a graded index. Rays treat those as gradients, and so refract wrongly there.

use std::fmt;

use super::material::Material;
use crate::device::{Buffer, Program, Range, Source};
use crate::error::Result;
use crate::field::Grid;
use crate::schedule::Launch;
use crate::text;

/// The largest jump in the index of a material with a formula: a change of over 0.5 % within two
/// cells, beside which the index hardly changes.
///
/// Rays cross a jump as if it were a gradient over three cells. None is partly reflected, and they
/// are displaced. See [`Scene::index_jumps`](crate::photon::Scene::index_jumps).
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct IndexJump {
    /// The material's name.
    pub material: String,
    /// The centre of a cell at the jump, in metres.
    pub position: [f64; 3],
    /// The difference between the indices on its two sides.
    pub size: f64,
}

impl IndexJump {
    /// Searches the material's voxels, whose header is at `start`.
    pub(super) fn find(
        material: &Material,
        grid: &Grid,
        voxels: &Buffer<[f32; 4]>,
        start: usize,
    ) -> Result<Option<Self>> {
        let device = voxels.device();
        let program =
            Program::build(device, &Source::new().include("photon/optics/index_jumps.cl"))?;
        let found = Buffer::from_slice(device, "varying materials", &[0, u32::MAX])?;
        let search = |sought: f32| {
            let launch = Launch::new(&program, "find_jump", Range::grid(grid.cells(), [32, 2, 1]));
            let launch = launch.buffer(voxels).value(start as u64);
            let launch = launch.value(material.index.at(0.0) as f32).value(sought).buffer(&found);
            launch.builtin()?.run().and_then(|()| found.to_vec())
        };
        let size = f32::from_bits(search(0.0)?[0]);
        if size == 0.0 {
            return Ok(None);
        }
        let (cell, [nx, ny, _]) = (search(size)?[1] as usize, grid.cells());
        let position = grid.center_of([cell % nx, cell / nx % ny, cell / nx / ny]);
        Ok(Some(Self { material: material.name.clone(), position, size: size.into() }))
    }
}

impl fmt::Display for IndexJump {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "material `{}`: its refractive index jumps by {} near {} m",
            self.material,
            text::figure(self.size),
            text::point(&self.position)
        )
    }
}
