//! Gathers values from the blocks to the host, in chunks that need little memory, and from the
//! ranks that hold them to the ranks that ask for them.

use bytemuck::Zeroable;
use rayon::prelude::*;

use super::block::{AT_INTERFACE, DivergenceRecord};
use super::exact_sum::ExactSum;
use super::{Block, Partition};
use crate::device::{Range, lock};
use crate::error::{Error, Result, invalid};
use crate::lattice::geometry::{MIN_CELLS_PER_THREAD, Region};
use crate::lattice::storage::{Precision, list_range};
use crate::schedule::Launch;

/// Makes a launch, for this rank's n-th block, of a kernel that ends in `CHUNK_PARAMETERS`.
type Sampler<'a> = &'a dyn Fn(usize, Range) -> Result<Launch>;

/// Reads from all blocks of a grid. Every rank must make the same calls.
#[derive(Clone, Copy)]
pub struct Gather<'a> {
    pub partition: &'a Partition,
    /// The blocks of this rank.
    pub blocks: &'a [Block],
}

impl Gather<'_> {
    /// Like [`Gather::sync`], but does not wait again if that has passed at this step.
    pub fn check_divergence(&self) -> Result<()> {
        let checked = *lock(&self.blocks[0].checked_step);
        if checked == Some(self.blocks[0].fluid.memory.flips()) { Ok(()) } else { self.sync() }
    }

    /// Waits for the queued work, and reports the first divergence in any block.
    pub fn sync(&self) -> Result<()> {
        let own = self.blocks.iter().map(|block| Ok(block.divergence.to_vec()?[0]));
        let all = self.partition.ranks().concat(own.collect::<Result<_>>()?)?;
        match all.into_iter().filter(|record| record.field != 0).min_by_key(|record| record.step) {
            None => {
                *lock(&self.blocks[0].checked_step) = Some(self.blocks[0].fluid.memory.flips());
                Ok(())
            }
            Some(DivergenceRecord { step, cell, field: AT_INTERFACE }) => {
                let (frame, dimensions) = (self.blocks[0].frame(), self.partition.grid.dimensions);
                Err(invalid!(
                    "in step {} a body that moves has met an interface between levels, at cell {:?}; let one level hold all that its surface sweeps, with three cells to spare",
                    step.div_ceil(1 << frame.depth),
                    &frame.coarsest_cell(cell.map(|c| c as usize))[..dimensions]
                ))
            }
            Some(DivergenceRecord { step, cell, field }) => {
                let (cell, scalar) = (cell.map(|c| c as usize), (field as usize).checked_sub(2));
                Err(self.blocks[0].diverged(step, cell, scalar))
            }
        }
    }

    /// The first `components` of what `select` makes of the sampler's result in each cell. Each
    /// rank may ask for a region of its own.
    pub fn collect(
        &self,
        region: &Region,
        sampler: Sampler<'_>,
        components: usize,
        select: impl Fn([f64; 4]) -> [f64; 4] + Sync,
    ) -> Result<Vec<f64>> {
        region.require_inside(self.partition.grid.axes())?;
        self.sync()?;
        // The values of this rank's cells in a region, block by block.
        let sample = |region: &Region| {
            let parts = self.parts(self.partition.ranks().rank(), region);
            let mut values = zeros(parts.map(|part| part.len()).sum(), components)?;
            let mut done = 0;
            self.for_each_chunk(region, (sampler, 1), |precision, bytes| {
                let cells = bytes.par_chunks_exact(4 * precision.real_bytes());
                let room = &mut values[done..][..cells.len() * components];
                done += room.len();
                let cells = room.par_chunks_exact_mut(components).zip(cells);
                let faults = cells.with_min_len(MIN_CELLS_PER_THREAD).enumerate().filter_map(
                    |(n, (cell, bytes))| {
                        let field = precision.decode_cell(bytes);
                        cell.iter_mut().zip(select(field)).for_each(|(to, from)| *to = from);
                        (!is_finite(field)).then_some(n)
                    },
                );
                faults.min()
            })?;
            Ok(values)
        };
        let mut values = match self.partition.ranks().count() {
            1 => sample(region)?,
            _ => self.exchange_samples(region, components, sample)?,
        };
        // Slabs across the last axis already lie in the region's order.
        let is_cut = self.partition.is_cut();
        if (0..self.partition.grid.dimensions - 1).any(|axis| is_cut.test(axis)) {
            let by_block = std::mem::replace(&mut values, zeros(region.len(), components)?);
            let mut rest = &by_block[..];
            for part in self.partition.subdomains.iter().filter_map(|own| own.clip(region)) {
                let own;
                (own, rest) = rest.split_at(part.len() * components);
                region.insert(&mut values, &part, own);
            }
        }
        Ok(values)
    }

    /// The cells of a region in each block of a rank.
    fn parts(&self, rank: usize, region: &Region) -> impl Iterator<Item = Region> {
        let subdomains = &self.partition.subdomains[self.partition.blocks_of(rank)];
        subdomains.iter().filter_map(|own| own.clip(region))
    }

    /// Samples this rank's cells of every rank's region, and returns all ranks' answers.
    fn exchange_samples(
        &self,
        region: &Region,
        components: usize,
        sample: impl Fn(&Region) -> Result<Vec<f64>>,
    ) -> Result<Vec<f64>> {
        let (ranks, mut values) = (self.partition.ranks(), zeros(region.len(), components)?);
        let asked = ranks.concat(vec![region.to_words()])?;
        let mut distinct = asked.clone();
        distinct.dedup();
        let answer = |&words| sample(&Region::from_words(words)).map(|values| (words, values));
        let answers = ranks.agree(distinct.iter().map(answer).collect::<Result<Vec<_>>>())?;
        let answer_to = |rank: usize| {
            answers
                .iter()
                .find(|answer| answer.0 == asked[rank])
                .map_or(&[][..], |answer| &answer.1)
        };
        let (mut rest, mut outbound, mut inbound) = (&mut values[..], Vec::new(), Vec::new());
        for rank in 0..ranks.count() {
            let cells: usize = self.parts(rank, region).map(|part| part.len()).sum();
            let (room, more) = rest.split_at_mut(cells * components);
            rest = more;
            if rank == ranks.rank() {
                room.copy_from_slice(answer_to(rank));
            } else {
                outbound.push((rank, 2, bytemuck::cast_slice(answer_to(rank))));
                inbound.push((rank, 2, bytemuck::cast_slice_mut(room)));
            }
        }
        ranks.exchange(outbound, inbound).map(|()| values)
    }

    /// Sums the sampler's terms over the grid. The devices add up parts of rows, and the host adds
    /// those exactly, so the bits are the same however the grid is split.
    pub fn total(&self, sampler: Sampler<'_>) -> Result<[f64; 4]> {
        self.sync()?;
        let (ranks, grid) = (self.partition.ranks(), self.partition.grid);
        let (starts, mut sums) = (Region::partial_sums(grid), [ExactSum::zeroed(); 4]);
        let sampler = (sampler, grid.cells_per_partial_sum());
        ranks.agree(self.for_each_chunk(&starts, sampler, |precision, bytes| {
            let cells = bytes.chunks_exact(4 * precision.real_bytes());
            cells.map(|bytes| precision.decode_cell(bytes)).position(|parts| {
                let terms = sums.iter_mut().zip(parts).filter(|own| own.1 != 0.0);
                terms.for_each(|(sum, part)| sum.add(part));
                !is_finite(parts)
            })
        }))?;
        ExactSum::over_ranks(ranks, sums)
    }

    /// Runs the sampler over this rank's cells of a region, and hands on the four reals of each cell.
    /// The sampler comes with its work-items for each cell. `take` returns the first of its cells that is not finite.
    fn for_each_chunk(
        &self,
        region: &Region,
        (sampler, items): (Sampler<'_>, usize),
        mut take: impl FnMut(Precision, &[u8]) -> Option<usize>,
    ) -> Result<()> {
        for (n, block) in self.blocks.iter().enumerate() {
            let (layout, precision) = (block.layout(), block.layout().precision);
            let Some(part) = layout.subdomain.clip(region) else { continue };
            for chunk in part.chunks(layout.staged_cells()) {
                let (count, size) = (chunk.count as usize, 4 * precision.real_bytes());
                let launch = sampler(n, list_range(count * items))?;
                launch.value(chunk).buffer(&block.staging).builtin()?.run()?;
                let (mut first, mut fault) = (chunk.first as usize, None);
                block.staging.visit(&block.device.stream(), 0..size * count, |bytes| {
                    fault = fault.or(take(precision, bytes).map(|cell| first + cell));
                    first += bytes.len() / size;
                })?;
                // The sweep notices an overflow of half precision only in the step after it.
                if let Some(cell) = fault {
                    return Err(block.diverged(block.fluid.memory.flips(), part.cell(cell), None));
                }
            }
        }
        Ok(())
    }
}

fn is_finite(values: [f64; 4]) -> bool {
    values.iter().all(|value| value.is_finite())
}

/// The pages are not touched here, so the threads that fill them share that cost.
pub fn zeros(cells: usize, components: usize) -> Result<Vec<f64>> {
    bytemuck::allocation::try_zeroed_vec(cells * components).map_err(|()| no_memory(cells))
}

fn no_memory(cells: usize) -> Error {
    Error::Memory(format!("the host has no memory for {cells} cells; read a region at a time"))
}
