//! Measures the flux through each boundary, and the force and torque on it by momentum exchange.

use bytemuck::{Pod, Zeroable};

use super::LinkGroup;
use super::link::LABEL;
use super::program::{EXPONENT_BIAS, LinkProgram, for_each_block};
use crate::cluster::Ranks;
use crate::device::Buffer;
use crate::error::Result;
use crate::lattice::geometry::CellMap;
use crate::schedule::{Memory, Schedule};

/// `LoadSums` in `cl/lattice/boundary/loads.cl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct LoadSums {
    pub sums: [i64; 7],
    pub exponent: u32,
    pub unused: u32,
}

/// The two passes over the links of one set of populations.
pub struct LoadMeter {
    /// Finds the size of each boundary's populations.
    pub(super) bound: Schedule,
    /// Adds them up in a unit that suits that size.
    pub(super) sum: Schedule,
    /// For each block, some rows with the sums of each patch.
    sums: Vec<Buffer<LoadSums>>,
    /// Its flips are the row that the passes add to.
    pub(super) row: Memory<u8>,
    patches: usize,
    /// The binary digits that the largest population of a boundary keeps in the sums.
    bits: i32,
    ranks: Ranks,
}

impl LoadMeter {
    /// It reads the populations that the links were last left with, and the offsets of `groups`.
    /// `link_count` counts the links of all blocks. The fluid's forces include the outlets' common
    /// pressure.
    pub fn new(
        programs: &[LinkProgram<'_>],
        (map, ranks): (&CellMap, &Ranks),
        groups: &[Buffer<LinkGroup>],
        (link_count, is_fluid): (u64, bool),
        rows: usize,
    ) -> Result<Self> {
        // A link's torque has two lever arms, each with two populations of under twice the bound.
        let longest = map.grid.cells.into_iter().fold(1, usize::max);
        let bits = 60 - (link_count.max(1).ilog2() + longest.ilog2() + 2) as i32;
        let (patches, row) =
            (map.patches.len(), Memory::in_place(&programs[0].block.device, LABEL, 0, 0)?);
        let sums =
            programs.iter().map(|own| Buffer::zeroed(&own.block.device, LABEL, rows * patches));
        let sums = sums.collect::<Result<Vec<Buffer<LoadSums>>>>()?;
        let launch = |kernel: &str, n: usize, own: &LinkProgram<'_>| {
            let launch = own.reduction(kernel, own.owned_links).value(own.owned_links as u32);
            let launch =
                launch.buffer(&own.buffers.populations).buffer(&groups[n]).buffer(&sums[n]);
            launch
                .flips(&row)
                .value(patches as u32)
                .buffer(&own.block.outlets)
                .value(f32::from(is_fluid))
        };
        let bound =
            for_each_block(programs, |n, own| launch("bound_link_populations", n, own).builtin())?;
        let corners = map.patches.iter().map(|patch| map.grid.wrapped(patch.corner()).to_array());
        let corners: Vec<[i32; 3]> = corners.collect();
        let sum = for_each_block(programs, |n, own| {
            let corners = Buffer::from_slice(&own.block.device, LABEL, &corners)?;
            let launch = launch("sum_momentum_exchange", n, own).value(bits).buffer(&corners);
            own.block.bind_grid(launch).buffer(&own.block.flags).builtin()
        })?;
        Ok(Self { bound, sum, sums, row, patches, bits, ranks: ranks.clone() })
    }

    /// For each patch, the inflow, the force, and the torque about its corner cell.
    pub fn measure(&self) -> Result<Vec<[f64; 7]>> {
        self.clear()?;
        self.bound.run(1)?;
        if self.sums.len() * self.ranks.count() > 1 {
            self.share_exponents()?;
        }
        self.sum.run(1)?;
        Ok(self.read(1)?.concat())
    }

    pub(super) fn clear(&self) -> Result<()> {
        self.row.set_flips(0);
        self.sums.iter().try_for_each(Buffer::clear)
    }

    /// The loads of the first rows.
    pub(super) fn read(&self, rows: usize) -> Result<Vec<Vec<[f64; 7]>>> {
        let blocks = self.download(rows)?;
        let mut total = vec![[0i64; 7]; rows * self.patches];
        for (patch, own) in blocks.iter().flat_map(|block| block.iter().enumerate()) {
            total[patch]
                .iter_mut()
                .zip(own.sums)
                .for_each(|(sum, own)| *sum = sum.wrapping_add(own));
        }
        self.ranks.sum(&mut total)?;
        let unit =
            |own: &LoadSums| f64::from(own.exponent as i32 - EXPONENT_BIAS - self.bits).exp2();
        let scaled = total.iter().zip(&blocks[0]);
        let scaled =
            Vec::from_iter(scaled.map(|(sums, own)| sums.map(|sum| sum as f64 * unit(own))));
        Ok(scaled.chunks(self.patches).map(<[_]>::to_vec).collect())
    }

    /// Gives all blocks the same unit for each patch, so that a split changes no bit of the sums.
    fn share_exponents(&self) -> Result<()> {
        let all = self.ranks.concat(self.download(1)?.concat())?;
        let mut largest = vec![LoadSums::zeroed(); self.patches];
        for (patch, own) in (0..largest.len()).cycle().zip(all) {
            largest[patch].exponent = largest[patch].exponent.max(own.exponent);
        }
        self.sums.iter().try_for_each(|sums| sums.write(0, &largest))
    }

    fn download(&self, rows: usize) -> Result<Vec<Vec<LoadSums>>> {
        self.sums.iter().map(|own| own.first(rows * self.patches)).collect()
    }
}
