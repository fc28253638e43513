//! Conserves the scalars that take the advective form, by a global mass fixer after Bermejo and Conde,
//! Mon. Weather Rev. 130, 423 (2002).
//!
//! That form makes or loses some of a scalar where the velocity on its links has a divergence. Now and
//! then the host compares the scalar's total with what its boundaries and its source have given. The
//! sweep then returns the difference, in proportion to that divergence times the scalar's gradient. A
//! closed domain would keep forever what that cannot return, so there all cells share the rest.

use std::sync::{Arc, Mutex};

use bytemuck::{Pod, Zeroable};

use crate::cluster::Ranks;
use crate::device::lock;
use crate::error::Result;
use crate::lattice::model::Fixer;
use crate::lattice::partition::Block;
use crate::lattice::step::{BALANCE_PERIOD, LevelView, TimeStep};
use crate::schedule::{Schedule, Task};

/// The weight is about as large as what a cell can make, so a greater strength would be returning
/// something else.
const STRONGEST: f64 = 4.0;
/// A debt below this many roundings of the scalar's total is left alone.
const ROUNDINGS: f64 = 8.0;

/// The account of one scalar, in the units of the coarsest level. Checkpoints hold these words.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Budget {
    samples: f64,
    mean: f64,
    strength: f64,
    offset: f64,
    /// The total over the mean at the last sample.
    excess: f64,
    /// What has been made and is still to be returned.
    debt: f64,
    /// What has been made and could not be returned.
    error: f64,
    exchanged: f64,
}

/// How well a scalar has been conserved, since it was last set.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct ScalarBalance {
    /// By how much its total exceeds what the boundaries and the source have left of it.
    pub imbalance: f64,
    /// All that those have given or taken, and its difference from the reference at the start, each
    /// without regard to its sign.
    pub exchanged: f64,
}

/// The sums of one sample.
#[derive(Default)]
struct Sample {
    excess: f64,
    /// That of a step.
    weight: f64,
    gained: f64,
    exchanged: f64,
    volume: f64,
}

/// The budget of each scalar. Its task shares them.
#[derive(Clone)]
pub struct MassFixer(pub Arc<Mutex<Vec<Budget>>>);

impl MassFixer {
    pub fn new(scalars: usize) -> Self {
        Self(Arc::new(Mutex::new(vec![Budget::zeroed(); scalars])))
    }

    /// Gives a scalar another budget, on the blocks of all levels.
    pub fn set<'a>(
        &self,
        number: usize,
        budget: Budget,
        mut blocks: impl Iterator<Item = &'a Block>,
    ) -> Result<()> {
        lock(&self.0)[number] = budget;
        blocks.try_for_each(|own| {
            own.scalars[number].fixer.write(
                0,
                &own.layout().precision.encode(&[Fixer {
                    strength: budget.strength,
                    offset: budget.offset,
                    mean: budget.mean,
                }]),
            )
        })
    }

    pub fn balance(&self, number: usize) -> ScalarBalance {
        let own = lock(&self.0)[number];
        ScalarBalance { imbalance: own.debt + own.error, exchanged: own.exchanged }
    }

    /// The work that follows the steps of all levels.
    pub fn step(&self, levels: &[LevelView<'_>]) -> Schedule {
        if levels[0].step.scalars.iter().all(|own| own.budget.is_none()) {
            return Schedule::new();
        }
        let (own, ranks, clock) =
            (self.clone(), levels[0].partition.ranks().clone(), &levels[0].blocks[0].fluid.memory);
        let levels =
            Vec::from_iter(levels.iter().map(|view| (view.step.clone(), view.blocks.to_vec())));
        let update = Task::host(move || own.update(&levels, &ranks));
        Task::choose(clock, |steps| steps % BALANCE_PERIOD == 1, [Schedule::new(), update.into()])
            .into()
    }

    fn update(&self, levels: &[(Arc<TimeStep>, Vec<Block>)], ranks: &Ranks) -> Result<()> {
        let budgets = lock(&self.0).clone();
        let mut samples = Vec::from_iter(budgets.iter().map(|_| Sample::default()));
        for (step, blocks) in levels {
            add_level((step, &blocks[0]), ranks, &budgets, &mut samples)?;
        }
        let is_wide = levels[0].1[0].layout().precision.real_bytes() == 8;
        let is_closed = levels.iter().all(|own| own.0.topology.open_patches().next().is_none());
        // A scalar that has diverged is reported by the next call that waits.
        for (number, sample) in
            samples.iter().enumerate().filter(|own| (own.1.excess + own.1.gained).is_finite())
        {
            self.set(
                number,
                budgets[number].after(sample, is_wide, is_closed),
                levels.iter().flat_map(|own| &own.1),
            )?;
        }
        Ok(())
    }
}

fn add_level(
    (step, block): (&TimeStep, &Block),
    ranks: &Ranks,
    budgets: &[Budget],
    samples: &mut [Sample],
) -> Result<()> {
    let (map, frame) = (&step.topology.map, block.frame());
    let (volume, area) =
        (frame.measure(map.grid.dimensions), frame.measure(map.grid.dimensions - 1));
    let cells = step
        .uncovered
        .as_ref()
        .map_or(Ok(map.fluid_cells() as f64), |own| own.read(ranks).map(|sums| sums[0]))?;
    let open = Vec::from_iter(step.topology.open_patches());
    let fluid = if open.is_empty() {
        Vec::new()
    } else {
        step.wall_model.run(1).and_then(|()| step.fluid_boundaries.measure())?
    };
    for ((scalar, sample), budget) in step.scalars.iter().zip(samples).zip(budgets) {
        let [excess, weight, gained, exchanged] =
            scalar.budget.as_ref().map_or(Ok([0.0; 4]), |own| own.read(ranks))?;
        sample.excess += volume * excess;
        sample.weight += area * weight;
        sample.gained += volume * gained;
        sample.exchanged += volume * exchanged;
        sample.volume += volume * cells;
        open.first().map(|_| scalar.boundaries.gather_unsummed()).transpose()?;
        // The links have counted with their own flow rate, and the true one is the fluid's.
        for &patch in &open {
            let through = scalar.boundaries.throughflow(patch, ranks)?;
            sample.gained += BALANCE_PERIOD as f64
                * area
                * (fluid[patch][0] - through.volume)
                * (through.mean - budget.mean);
        }
    }
    Ok(())
}

impl Budget {
    /// With `is_wide`, the devices have double precision.
    fn after(self, sample: &Sample, is_wide: bool, is_closed: bool) -> Self {
        let mean = self.mean + sample.excess / sample.volume.max(f64::MIN_POSITIVE);
        let (mean, rounding) = if is_wide {
            (mean, f64::EPSILON)
        } else {
            (f64::from(mean as f32), f32::EPSILON.into())
        };
        let excess = sample.excess - (mean - self.mean) * sample.volume;
        let exchanged = self.exchanged + sample.exchanged;
        let next = Self { samples: self.samples + 1.0, mean, excess, exchanged, ..self };
        if self.samples == 0.0 {
            return next;
        }
        let debt = self.debt + (sample.excess - self.excess - sample.gained);
        let noise = ROUNDINGS * rounding * (mean * sample.volume).abs();
        let [before, now] = [self.debt, debt].map(|own| own - own.clamp(-noise, noise));
        // The next interval is to make nothing, and to return half of the debt.
        let wanted = self.strength * sample.weight + self.offset * sample.volume
            - (now - before + now / 2.0) / BALANCE_PERIOD as f64;
        let strength = (wanted / sample.weight.max(f64::MIN_POSITIVE)).clamp(-STRONGEST, STRONGEST);
        let rest =
            if strength.abs() == STRONGEST { wanted - strength * sample.weight } else { 0.0 };
        let given_up = if rest == 0.0 || is_closed { 0.0 } else { now / 2.0 };
        Self {
            strength,
            offset: if is_closed { rest / sample.volume.max(f64::MIN_POSITIVE) } else { 0.0 },
            debt: debt - given_up,
            error: self.error + given_up,
            ..next
        }
    }
}
