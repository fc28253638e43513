//! Measures the flux through each boundary, and the force and torque on it by momentum exchange.

use bytemuck::{Pod, Zeroable};

use super::LinkGroup;
use super::link::LABEL;
use super::program::{EXPONENT_BIAS, LinkProgram, for_each_block};
use crate::cluster::Ranks;
use crate::device::Buffer;
use crate::error::Result;
use crate::lattice::geometry::CellMap;
use crate::schedule::{Schedule, Task};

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
    bound: Schedule,
    /// Adds them up in a unit that suits that size.
    sum: Schedule,
    /// For each block, the sums of each patch.
    sums: Vec<Buffer<LoadSums>>,
    /// The binary digits that the largest population of a boundary keeps in the sums.
    bits: i32,
    ranks: Ranks,
}

impl LoadMeter {
    /// `gather` computes the populations of all links and corrects `groups`, which the run itself
    /// must not use. `link_count` counts the links of all blocks. The fluid's forces include the
    /// outlets' common pressure.
    pub fn new(
        programs: &[LinkProgram<'_>],
        map: &CellMap,
        ranks: &Ranks,
        gather: Schedule,
        groups: &[Buffer<LinkGroup>],
        (link_count, is_fluid): (u64, bool),
    ) -> Result<Self> {
        // A link's torque has two lever arms, each with two populations of under twice the bound.
        let longest = map.grid.cells.into_iter().fold(1, usize::max);
        let bits = 60 - (link_count.max(1).ilog2() + longest.ilog2() + 2) as i32;
        let sums =
            programs.iter().map(|own| Buffer::zeroed(&own.block.device, LABEL, map.patches.len()));
        let sums = sums.collect::<Result<Vec<Buffer<LoadSums>>>>()?;
        let launch = |kernel: &str, n: usize, own: &LinkProgram<'_>| {
            let launch = own.reduction(kernel, own.owned_links).value(own.owned_links as u32);
            launch
                .buffer(&own.buffers.populations)
                .buffer(&groups[n])
                .buffer(&sums[n])
                .buffer(&own.block.outlets)
                .value(f32::from(is_fluid))
        };
        let bound = gather
            .then(for_each_block(programs, |n, _| Ok(Task::fill(&sums[n], LoadSums::zeroed())))?)
            .then(for_each_block(programs, |n, own| {
                launch("bound_link_populations", n, own).builtin()
            })?);
        let corners = map.patches.iter().map(|patch| map.grid.wrapped(patch.corner()).to_array());
        let corners: Vec<[i32; 3]> = corners.collect();
        let sum = for_each_block(programs, |n, own| {
            let corners = Buffer::from_slice(&own.block.device, LABEL, &corners)?;
            let launch = launch("sum_momentum_exchange", n, own).value(bits).buffer(&corners);
            own.block.bind_grid(launch).buffer(&own.block.flags).builtin()
        })?;
        Ok(Self { bound, sum, sums, bits, ranks: ranks.clone() })
    }

    /// For each patch, the inflow, the force, and the torque about its corner cell in the next
    /// step.
    pub fn measure(&self) -> Result<Vec<[f64; 7]>> {
        self.bound.run(1)?;
        if self.sums.len() * self.ranks.count() > 1 {
            self.share_exponents()?;
        }
        self.sum.run(1)?;
        let blocks = self.download()?;
        let mut total = vec![[0i64; 7]; self.sums[0].len()];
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
        Ok(scaled.map(|(sums, own)| sums.map(|sum| sum as f64 * unit(own))).collect())
    }

    /// Gives all blocks the same unit for each patch, so that a split changes no bit of the sums.
    fn share_exponents(&self) -> Result<()> {
        let all = self.ranks.concat(self.download()?.concat())?;
        let mut largest = vec![LoadSums::zeroed(); self.sums[0].len()];
        for (patch, own) in (0..largest.len()).cycle().zip(all) {
            largest[patch].exponent = largest[patch].exponent.max(own.exponent);
        }
        self.sums.iter().try_for_each(|sums| sums.write(0, &largest))
    }

    fn download(&self) -> Result<Vec<Vec<LoadSums>>> {
        self.sums.iter().map(Buffer::to_vec).collect()
    }
}
