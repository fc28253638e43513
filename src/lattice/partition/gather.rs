//! Gathers values from the blocks to the host, in chunks that need little memory, and from the
//! ranks that hold them to the ranks that ask for them.

use rayon::prelude::*;

use super::block::DivergenceRecord;
use super::{Block, Partition};
use crate::device::Range;
use crate::error::{Error, Result};
use crate::lattice::geometry::{MIN_CELLS_PER_THREAD, Region};
use crate::lattice::storage::list_range;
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
        let mut values = self.reserve(region, components)?;
        self.sync()?;
        let sample = |region: &Region, values: &mut Vec<f64>| {
            self.for_each_chunk(region, sampler, |fields| {
                let start = values.len();
                let zeros = rayon::iter::repeat_n(0.0, fields.len() * components);
                values.par_extend(zeros.with_min_len(MIN_CELLS_PER_THREAD));
                let cells = values[start..].par_chunks_exact_mut(components).zip(fields);
                cells.with_min_len(MIN_CELLS_PER_THREAD).for_each(|(cell, &field)| {
                    cell.iter_mut().zip(select(field)).for_each(|(to, from)| *to = from);
                });
            })
        };
        if self.partition.ranks().count() == 1 {
            sample(region, &mut values)?;
        } else {
            values.resize(region.len() * components, 0.0);
            self.exchange_samples(region, &mut values, sample)?;
        }
        Ok(values)
    }

    /// Samples this rank's cells of every rank's region, and fills `values` with all ranks'
    /// answers.
    fn exchange_samples(
        &self,
        region: &Region,
        values: &mut [f64],
        sample: impl Fn(&Region, &mut Vec<f64>) -> Result<()>,
    ) -> Result<()> {
        let (ranks, components) = (self.partition.ranks(), values.len() / region.len());
        let asked = ranks.concat(vec![region.to_words()])?;
        let mut distinct = asked.clone();
        distinct.dedup();
        let answer = |&words| {
            let mut values = Vec::new();
            sample(&Region::from_words(words), &mut values).map(|()| (words, values))
        };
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
        ranks.agree(self.for_each_chunk(&partial_sums, sampler, |chunk| {
            for &parts in chunk {
                layers.resize(count / per_layer + 1, [0.0; 4]);
                layers[count / per_layer] = add(layers[count / per_layer], parts);
                count += 1;
            }
        }))?;
        Ok(ranks.concat(layers)?.into_iter().fold([0.0; 4], add))
    }

    /// An empty vector with room for some values of each cell of a region, which must lie in the
    /// grid.
    pub fn reserve(&self, region: &Region, components: usize) -> Result<Vec<f64>> {
        region.require_inside(self.partition.grid.axes())?;
        let (mut values, cells) = (Vec::new(), region.len());
        values.try_reserve_exact(cells * components).map_err(|_| {
            Error::Memory(format!(
                "the host has no memory for {cells} cells; read a region at a time"
            ))
        })?;
        Ok(values)
    }

    /// Runs the sampler over this rank's cells of a region, and hands on the results of each chunk.
    fn for_each_chunk(
        &self,
        region: &Region,
        sampler: Sampler<'_>,
        mut take: impl FnMut(&[[f64; 4]]),
    ) -> Result<()> {
        let mut fields = Vec::new();
        for (n, block) in self.blocks.iter().enumerate() {
            let (layout, precision) = (block.layout(), block.layout().precision);
            let Some(part) = layout.subdomain.clip(region) else { continue };
            for chunk in part.chunks(layout.staged_cells()) {
                let count = chunk.count as usize;
                let launch = sampler(n, list_range(count))?;
                launch.value(chunk).buffer(&block.staging).builtin()?.run()?;
                fields.clear();
                let bytes = 0..4 * precision.real_bytes() * count;
                block.staging.visit(&block.device.stream(), bytes, |bytes| {
                    precision.decode(bytes, &mut fields)
                })?;
                // The sweep notices an overflow of half precision only in the step after it.
                let values = fields.par_iter().with_min_len(MIN_CELLS_PER_THREAD);
                if let Some(at) = values.position_first(|value| !value.is_finite()) {
                    let cell = part.cell(chunk.first as usize + at / 4);
                    return Err(block.diverged(block.fluid.memory.flips(), cell, None));
                }
                take(fields.as_chunks().0);
            }
        }
        Ok(())
    }
}
