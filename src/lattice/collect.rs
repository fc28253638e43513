//! Values from the blocks to the host, in portions so that they need little memory, and from the
//! ranks that hold them to the ranks that ask.

use rayon::prelude::*;

use super::block::Block;
use super::halo::{Freight, Halo, Streamed};
use super::populations::LIST_GROUP;
use super::step::Step;
use super::{Lattice, Region};
use crate::device::Range;
use crate::error::{Error, Result};
use crate::schedule::Launch;

/// A host loop over fewer cells than this is not worth handing to another thread.
pub const MIN_CELLS_PER_THREAD: usize = 1 << 14;
pub(crate) const PER_TASK: usize = MIN_CELLS_PER_THREAD;

/// Makes a launch of a kernel that ends in `PORTION_PARAMETERS`, for the n-th block.
pub(super) type Sampler<'a> = &'a dyn Fn(usize, Range) -> Result<Launch>;

impl Block {
    /// Runs a kernel over some of its cells, and hands on the results of each portion.
    fn stage(
        &self,
        region: &Region,
        launch: impl Fn(Range) -> Result<Launch>,
        mut take: impl FnMut(&[[f64; 4]]),
    ) -> Result<()> {
        let (precision, mut fields) = (self.layout.precision, Vec::new());
        for portion in region.portions(self.layout.staged_cells()) {
            let count = portion.count as usize;
            let launch = launch(Range::linear(count, LIST_GROUP))?;
            launch.value(portion).buffer(&self.staging).builtin()?.run()?;
            fields.clear();
            let bytes = 0..4 * precision.real_bytes() * count;
            self.staging.visit(&self.device.stream(), bytes, |bytes| {
                precision.decode(bytes, &mut fields)
            })?;
            // The kernels see an overflow of half precision only in the step after it.
            if let Some(n) =
                fields.par_iter().with_min_len(PER_TASK).position_first(|value| !value.is_finite())
            {
                let cell = region.cell(portion.first as usize + n / 4);
                return Err(self.divergence(self.fluid.memory.flips(), cell, None));
            }
            take(fields.as_chunks().0);
        }
        Ok(())
    }
}

impl Lattice {
    /// The first `components` of what `select` makes of each cell's result. Each rank may ask for a
    /// region of its own.
    pub(super) fn collect(
        &self,
        region: &Region,
        sampler: Sampler<'_>,
        components: usize,
        select: impl Fn([f64; 4]) -> [f64; 4] + Sync,
    ) -> Result<Vec<f64>> {
        let (ranks, last) = (self.cluster.ranks(), self.layout.last());
        let mut values = self.room_for(region, components)?;
        self.sync()?;
        let sample = |region: &Region, values: &mut Vec<f64>| {
            self.blocks.iter().enumerate().try_for_each(|(n, block)| {
                let Some(part) = region.within(last, block.layout.layers.clone()) else {
                    return Ok(());
                };
                let take = |fields: &[[f64; 4]]| {
                    let start = values.len();
                    values.par_extend(
                        rayon::iter::repeat_n(0.0, fields.len() * components)
                            .with_min_len(PER_TASK),
                    );
                    let cells = values[start..].par_chunks_exact_mut(components).zip(fields);
                    cells.with_min_len(PER_TASK).for_each(|(cell, &field)| {
                        cell.iter_mut().zip(select(field)).for_each(|(to, from)| *to = from);
                    });
                };
                block.stage(&part, |range| sampler(n, range), take)
            })
        };
        if ranks.count() == 1 {
            return sample(region, &mut values).map(|()| values);
        }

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
        values.resize(region.len() * components, 0.0);
        let (mut rest, mut outbound, mut inbound) = (&mut values[..], Vec::new(), Vec::new());
        for rank in 0..ranks.count() {
            let cells = region.within(last, self.layers_of(rank)).map_or(0, |part| part.len());
            let (room, more) = rest.split_at_mut(cells * components);
            rest = more;
            if rank == ranks.rank() {
                room.copy_from_slice(answer_to(rank));
            } else {
                outbound.push((rank, 2, bytemuck::cast_slice(answer_to(rank))));
                inbound.push((rank, 2, bytemuck::cast_slice_mut(room)));
            }
        }
        ranks.trade(outbound, inbound).map(|()| values)
    }

    /// The devices add up parts of rows, and the host those by layers, so always in the same order.
    pub(super) fn total(&self, sampler: Sampler<'_>) -> Result<[f64; 4]> {
        self.sync()?;
        let (ranks, last) = (self.cluster.ranks(), self.layout.last());
        let add = |sums: [f64; 4], parts: [f64; 4]| [0, 1, 2, 3].map(|k| sums[k] + parts[k]);
        let combs = Region::combs(self.layout.size);
        let (per_layer, mut count, mut layers) =
            (combs.len() / self.layout.size[last], 0, Vec::new());
        let mut take = |all: &[[f64; 4]]| {
            for &parts in all {
                layers.resize(count / per_layer + 1, [0.0; 4]);
                layers[count / per_layer] = add(layers[count / per_layer], parts);
                count += 1;
            }
        };
        ranks.agree(self.blocks.iter().enumerate().try_for_each(|(n, block)| {
            let part = combs.within(last, block.layout.layers.clone());
            part.map_or(Ok(()), |part| block.stage(&part, |range| sampler(n, range), &mut take))
        }))?;
        Ok(ranks.concat(layers)?.into_iter().fold([0.0; 4], add))
    }

    /// Room for so many values of each cell of a region, which must lie in the grid.
    pub(super) fn room_for(&self, region: &Region, components: usize) -> Result<Vec<f64>> {
        region.require_inside(self.size())?;
        let (mut values, cells) = (Vec::new(), region.len());
        values.try_reserve_exact(cells * components).map_err(|_| {
            Error::Memory(format!(
                "the host has no memory for {cells} cells; read a region at a time"
            ))
        })?;
        Ok(values)
    }

    /// Brings the ghosts up to date as far as a derivative reaches.
    pub(super) fn deepen_ghosts(&self, step: &Step) -> Result<()> {
        if step.deep_halo.get().is_none() {
            let (planes, streamed) = (&self.scalar_names(), Streamed::Whole);
            let halo = Halo::new(self, &Freight { streamed, planes, wanted: &[], closed: true })?;
            step.deep_halo.get_or_init(|| halo);
        }
        step.deep_halo.get().map_or(Ok(()), |halo| halo.exchange().run(1))
    }
}
