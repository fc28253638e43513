//! Gathers values from the blocks to the host, in chunks that need little memory, and from the
//! ranks that hold them to the ranks that ask for them.

use rayon::prelude::*;

use super::block::DivergenceRecord;
use super::{Block, Partition};
use crate::device::Range;
use crate::error::{Error, Result};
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
    /// Waits for the queued work, and reports the first divergence in any block.
    pub fn sync(&self) -> Result<()> {
        let own = self.blocks.iter().map(|block| Ok(block.divergence.to_vec()?[0]));
        let all = self.partition.ranks().concat(own.collect::<Result<_>>()?)?;
        match all.into_iter().filter(|record| record.field != 0).min_by_key(|record| record.step) {
            None => Ok(()),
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
        let sample = |region: &Region| {
            let parts = self.blocks.iter().filter_map(|own| own.layout().subdomain.clip(region));
            let mut values = zeros(parts.map(|part| part.len()).sum(), components)?;
            let mut done = 0;
            self.for_each_chunk(region, sampler, |precision, bytes| {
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
        if self.partition.ranks().count() == 1 {
            return sample(region);
        }
        let mut values = zeros(region.len(), components)?;
        self.exchange_samples(region, &mut values, sample).map(|()| values)
    }

    /// Samples this rank's cells of every rank's region, and fills `values` with all ranks'
    /// answers.
    fn exchange_samples(
        &self,
        region: &Region,
        values: &mut [f64],
        sample: impl Fn(&Region) -> Result<Vec<f64>>,
    ) -> Result<()> {
        let (ranks, components) = (self.partition.ranks(), values.len() / region.len());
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
        let (mut rest, mut outbound, mut inbound) = (values, Vec::new(), Vec::new());
        for rank in 0..ranks.count() {
            let cells =
                self.partition.subdomain_of_rank(rank).clip(region).map_or(0, |part| part.len());
            let (room, more) = rest.split_at_mut(cells * components);
            rest = more;
            if rank == ranks.rank() {
                room.copy_from_slice(answer_to(rank));
            } else {
                outbound.push((rank, 2, bytemuck::cast_slice(answer_to(rank))));
                inbound.push((rank, 2, bytemuck::cast_slice_mut(room)));
            }
        }
        ranks.exchange(outbound, inbound)
    }

    /// Sums the sampler's results over the grid. The devices add up parts of rows, and the host
    /// adds those layer by layer, so the order is the same however the grid is split.
    pub fn total(&self, sampler: Sampler<'_>) -> Result<[f64; 4]> {
        self.sync()?;
        let (ranks, cells) = (self.partition.ranks(), self.partition.grid.cells);
        let add = |sums: [f64; 4], parts: [f64; 4]| [0, 1, 2, 3].map(|k| sums[k] + parts[k]);
        let partial_sums = Region::partial_sums(cells);
        let per_layer = partial_sums.len() / cells[self.partition.axis()];
        let (mut count, mut layers) = (0, Vec::new());
        ranks.agree(self.for_each_chunk(&partial_sums, sampler, |precision, bytes| {
            let cells = bytes.chunks_exact(4 * precision.real_bytes());
            cells.map(|bytes| precision.decode_cell(bytes)).position(|parts| {
                layers.resize(count / per_layer + 1, [0.0; 4]);
                layers[count / per_layer] = add(layers[count / per_layer], parts);
                count += 1;
                !is_finite(parts)
            })
        }))?;
        Ok(ranks.concat(layers)?.into_iter().fold([0.0; 4], add))
    }

    /// An empty vector with room for some values of each cell of a region, which must lie in the
    /// grid.
    pub fn reserve(&self, region: &Region, components: usize) -> Result<Vec<f64>> {
        region.require_inside(self.partition.grid.axes())?;
        let (mut values, cells) = (Vec::new(), region.len());
        values.try_reserve_exact(cells * components).map_err(|_| no_memory(cells))?;
        Ok(values)
    }

    /// Runs the sampler over this rank's cells of a region, and hands on the four reals of each cell.
    /// `take` returns the first of its cells that is not finite.
    fn for_each_chunk(
        &self,
        region: &Region,
        sampler: Sampler<'_>,
        mut take: impl FnMut(Precision, &[u8]) -> Option<usize>,
    ) -> Result<()> {
        for (n, block) in self.blocks.iter().enumerate() {
            let (layout, precision) = (block.layout(), block.layout().precision);
            let Some(part) = layout.subdomain.clip(region) else { continue };
            for chunk in part.chunks(layout.staged_cells()) {
                let (count, size) = (chunk.count as usize, 4 * precision.real_bytes());
                let launch = sampler(n, list_range(count))?;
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
fn zeros(cells: usize, components: usize) -> Result<Vec<f64>> {
    bytemuck::allocation::try_zeroed_vec(cells * components).map_err(|()| no_memory(cells))
}

fn no_memory(cells: usize) -> Error {
    Error::Memory(format!("the host has no memory for {cells} cells; read a region at a time"))
}
