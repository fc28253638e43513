//! The fields of a refined grid on the leaves of its octree, which cover the fluid once.
//!
//! With a stride, a leaf is a block of that many cells along each side, and has the values of the
//! cell in its middle.

use glam::{DVec3, UVec3};
use rayon::prelude::*;

use super::image::{SLAB_CELLS, array};
use super::reader::{FieldReader, flat};
use crate::error::Result;
use crate::lattice::Lattice;
use crate::output::{VoxelMesh, VtkArray};
use crate::setup::flow::{FlowGrid, FlowSetup, OutputField, Sampling};

/// Some fields and `level`. An average that has no sample yet is left out.
pub(crate) struct LeafFields {
    fields: Vec<OutputField>,
    levels: Vec<LevelBlocks>,
    pub arrays: Vec<VtkArray>,
}

/// Some blocks of one level, sorted by z, y and x.
struct LevelBlocks {
    level: usize,
    stride: usize,
    /// The cells that the whole domain would have on that level.
    size: Vec<usize>,
    blocks: Vec<UVec3>,
}

impl LeafFields {
    pub fn new(
        flow: &FlowSetup,
        lattice: &mut Lattice,
        fields: &[OutputField],
        stride: usize,
    ) -> Result<Self> {
        let mut fields = fields.to_vec();
        fields.retain(|field| field.exists(lattice) && field.is_of_flow());
        fields.push(OutputField::level());
        fields.extend(flow.conducted().map(|_| OutputField::solid()));
        let (mut levels, mut candidates) = (Vec::new(), LevelBlocks::coarsest(&flow.grid, stride));
        while !candidates.blocks.is_empty() {
            let (mut leaves, mut divided) = (Vec::new(), Vec::new());
            for (cells, blocks) in candidates.slabs() {
                let region = cells.region()?;
                let (owners, solid) =
                    (flat(lattice.levels_in(&region)?), flat(lattice.solid_in(&region)?));
                let conducts = flow
                    .conducted()
                    .map(|name| lattice.conducting_in(name, &region).map(flat))
                    .transpose()?;
                for &block in blocks {
                    let n = place_in(&cells, block);
                    if usize::from(owners[n]) > cells.level {
                        divided.push(block);
                    } else if !solid[n] || conducts.as_ref().is_some_and(|own| own[n]) {
                        leaves.push(block);
                    }
                }
            }
            let finer = candidates.children(&divided);
            levels
                .push(LevelBlocks { blocks: leaves, ..std::mem::replace(&mut candidates, finer) });
        }
        Ok(Self { arrays: fields.iter().map(|field| array(flow, field)).collect(), fields, levels })
    }

    pub fn mesh(&self, grid: &FlowGrid) -> Result<VoxelMesh> {
        let mut mesh = VoxelMesh::new(grid.dimensions());
        for own in &self.levels {
            let grid = grid.on_level(own.level);
            mesh.add(&own.blocks, |corner| {
                let at = (corner.as_dvec3() * own.stride as f64).min(grid.far_corner().into());
                DVec3::from(grid.scales.point_to_si(at.into()))
            })?;
        }
        Ok(mesh)
    }

    /// Hands `take` each field in SI for the next cells of the mesh, until all are done.
    pub fn read(
        &self,
        flow: &FlowSetup,
        lattice: &mut Lattice,
        mut take: impl FnMut(Vec<Vec<f64>>) -> Result<()>,
    ) -> Result<()> {
        for (cells, blocks) in self.levels.iter().flat_map(LevelBlocks::slabs) {
            let mut reader = FieldReader::new(flow, lattice, cells.region()?);
            let fields = self.fields.iter().zip(&self.arrays).map(|(field, array)| {
                let (all, width) = (reader.values(field)?, array.components);
                let own =
                    blocks.iter().flat_map(|&own| &all[width * place_in(&cells, own)..][..width]);
                Ok(own.copied().collect())
            });
            take(fields.collect::<Result<_>>()?)?;
        }
        Ok(())
    }

    /// Like `read`, with the values encoded for a file.
    pub fn encode(
        &self,
        flow: &FlowSetup,
        lattice: &mut Lattice,
        mut take: impl FnMut(Vec<Vec<u8>>) -> Result<()>,
    ) -> Result<()> {
        self.read(flow, lattice, |fields| {
            take(
                fields
                    .iter()
                    .zip(&self.arrays)
                    .map(|(own, array)| array.number.encode(own))
                    .collect(),
            )
        })
    }
}

impl LevelBlocks {
    fn coarsest(grid: &FlowGrid, stride: usize) -> Self {
        let [x, y, z] = grid.whole(stride).counts().map(|own| own as u32);
        let rows = (0..z).flat_map(|z| (0..y).map(move |y| (y, z)));
        let blocks = rows.flat_map(|(y, z)| (0..x).map(move |x| UVec3::new(x, y, z))).collect();
        Self { level: 0, stride, size: grid.size.clone(), blocks }
    }

    /// The blocks of the next level within some of these.
    fn children(&self, parents: &[UVec3]) -> Self {
        let size = Vec::from_iter(self.size.iter().map(|cells| 2 * cells));
        let corners = || (0..1 << size.len()).map(|n| UVec3::new(n & 1, n >> 1 & 1, n >> 2));
        let all = parents.iter().flat_map(|parent| corners().map(move |own| 2 * parent + own));
        let is_inside =
            |own: &UVec3| (0..size.len()).all(|k| own[k] as usize * self.stride < size[k]);
        let mut blocks = Vec::from_iter(all.filter(is_inside));
        blocks.par_sort_unstable_by_key(|own| [own.z, own.y, own.x]);
        Self { level: self.level + 1, stride: self.stride, size, blocks }
    }

    /// The blocks in groups of whole layers, each after the box of the cells that stand for them.
    fn slabs(&self) -> impl Iterator<Item = (Sampling, &[UVec3])> {
        let (last, [min, max]) = (self.size.len() - 1, bounds(&self.blocks));
        let layer: usize = (0..last).map(|k| (max[k] - min[k] + 1) as usize).product();
        let at_once = (SLAB_CELLS / layer).max(1) as u32;
        self.blocks.chunk_by(move |a, b| a[last] / at_once == b[last] / at_once).map(|blocks| {
            // The last block along an axis may lack its middle.
            let middle = |k: usize| ((self.stride - 1) / 2).min((self.size[k] - 1) % self.stride);
            let [min, max] = bounds(blocks);
            let cell = |block: UVec3, k: usize| block[k] as usize * self.stride + middle(k);
            let axes = || 0..self.size.len();
            let corners = [
                axes().map(|k| cell(min, k)).collect(),
                axes().map(|k| cell(max, k) + 1).collect(),
            ];
            (Sampling { level: self.level, corners, stride: self.stride }, blocks)
        })
    }
}

fn bounds(blocks: &[UVec3]) -> [UVec3; 2] {
    [UVec3::min, UVec3::max].map(|end| blocks.iter().copied().reduce(end).unwrap_or_default())
}

/// The index of a block's cell among those of its slab.
fn place_in(cells: &Sampling, block: UVec3) -> usize {
    let (counts, first) = (cells.counts(), &cells.corners[0]);
    let along = |k: usize| block[k] as usize - first[k] / cells.stride;
    (0..first.len()).rfold(0, |place, k| place * counts[k] + along(k))
}
