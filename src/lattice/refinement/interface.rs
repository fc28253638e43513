//! The work that joins a coarse level to the next finer one.

use std::sync::Arc;

use super::Nest;
use super::crossings::{InterfacePiece, interface_pieces};
use super::level_pair::LevelPair;
use super::overlap::Overlaps;
use super::reflux::Reflux;
use crate::device::Stream;
use crate::error::{Result, require};
use crate::lattice::step::{LevelTopology, LevelView, TimeStep};
use crate::schedule::Schedule;
use crate::text::figure;

/// With a longer relaxation time on its coarse side, the stress that an interface rebuilds from the
/// gradient feeds back and grows.
const LONGEST_RELAXATION: f64 = 2.5;
/// So do the odd moments if the magic parameter is above this, which only BGK reaches.
const LARGEST_MAGIC: f64 = 1.0;
/// A fine level with fewer cells steps so fast that forking would cost more than it gains.
const LEAST_FORKED: usize = 1 << 19;

/// The part of an interface that depends only on where the tasks act.
struct InterfaceTopology {
    levels: [Arc<LevelTopology>; 2],
    overlaps: Overlaps,
    /// Those of the fluid, and of the scalars if they are conserved.
    pieces: Vec<(Option<usize>, Vec<InterfacePiece>)>,
}

/// The `levels` and the `nests` of its methods start with the coarse one and the fine one.
pub struct Interface {
    topology: Arc<InterfaceTopology>,
    steps: [Arc<TimeStep>; 2],
    reflux: Reflux,
    /// On it the coarse level's kernels fill the gaps that the fine one's short kernels leave.
    coarse_stream: Option<Stream>,
    /// Takes the samples on the coarse level, and on the fine one.
    sample: [Schedule; 2],
    /// Sets both overlaps from those.
    rebuild: Schedule,
}

impl Interface {
    /// It keeps what still holds of an `earlier` one.
    pub fn new(levels: &[LevelView<'_>], nests: &[Nest], earlier: Option<Self>) -> Result<Self> {
        let (coarse, fine) = (&levels[0], &levels[1]);
        let collision = coarse.step.bulk_collision()?;
        let (tau, odd) = (collision.relaxation_time(), collision.odd_relaxation_time() - 0.5);
        let longest = if (tau - 0.5) * odd > LARGEST_MAGIC {
            0.5 + LARGEST_MAGIC.sqrt()
        } else {
            LONGEST_RELAXATION
        };
        let tau = coarse.tasks.viscosity().map_or(tau, |own| 0.5 + 3.0 * own.bounds()[1]);
        require!(
            tau <= longest * (1.0 + 1e-9),
            "level {} has a relaxation time of {}, and an interface is stable only up to {longest}; use a shorter time step, or fewer levels",
            coarse.frame().depth,
            figure(tau)
        );
        let is_current = |own: &Arc<InterfaceTopology>| {
            own.levels.iter().zip(levels).all(|(own, view)| Arc::ptr_eq(own, &view.step.topology))
        };
        let topology = match earlier.map(|own| own.topology).filter(is_current) {
            Some(topology) => topology,
            None => Arc::new(InterfaceTopology::new(levels, nests)?),
        };
        let samples = &topology.overlaps.samples;
        let sample = [samples.take(levels, 0)?, samples.take(levels, 1)?];
        let rebuild = (topology.overlaps.rebuild(levels)?)
            .then(coarse.step.halo.exchange())
            .then(fine.step.halo.exchange());
        let mut conserved = topology.pieces.iter();
        let reflux =
            conserved.try_fold(Reflux::default(), |all, own| all.add(&own.1, levels, own.0))?;
        // Several blocks exchange their halos through the host, which waits for the default stream.
        let forks =
            fine.partition.block_count() == 1 && fine.map().grid.cell_count() >= LEAST_FORKED;
        let coarse_stream = forks.then(|| Stream::new(&fine.blocks[0].device)).transpose()?;
        let steps = [coarse.step.clone(), fine.step.clone()];
        Ok(Self { topology, reflux, coarse_stream, steps, sample, rebuild })
    }

    /// Whether it was made for the present steps of the levels.
    pub fn is_current(&self, levels: &[LevelView<'_>]) -> bool {
        self.steps.iter().zip(levels).all(|(own, view)| Arc::ptr_eq(own, &view.step))
    }

    /// Sets both overlaps.
    pub fn fill(&self) -> Schedule {
        let [coarse, fine] = self.sample.clone();
        coarse.then(fine).then(self.rebuild.clone())
    }

    /// One step of the coarse level and two of the fine one, from a step of each.
    ///
    /// All that crosses is known before the fine level's second step, so the coarse level's work can
    /// run beside that. Other work, such as users' kernels, may share memory between the levels.
    pub fn join(&self, coarse: Schedule, fine: Schedule, has_other_work: bool) -> Schedule {
        let Reflux { before_coarse, before_fine, correct } = self.reflux.clone();
        let [sample_coarse, sample_fine] = self.sample.clone();
        let first = before_fine.clone().then(fine.clone()).then(before_fine);
        let second = fine.then(sample_fine);
        let coarse = before_coarse.then(coarse).then(correct).then(sample_coarse);
        let both = match self.coarse_stream.as_ref().filter(|_| !has_other_work) {
            Some(stream) => second.beside(coarse, stream),
            None => coarse.then(second),
        };
        first.then(both).then(self.rebuild.clone())
    }
}

impl InterfaceTopology {
    fn new(levels: &[LevelView<'_>], nests: &[Nest]) -> Result<Self> {
        let (coarse, fine) = (&levels[0], &levels[1]);
        let pair =
            LevelPair { coarse: coarse.map(), fine: fine.map(), nests: [&nests[0], &nests[1]] };
        // The advective form keeps a uniform scalar uniform, which refluxing would undo.
        let sets =
            coarse.blocks[0].all_populations().zip([None].into_iter().chain((0..).map(Some)));
        let conserved = sets.filter(|own| own.1.is_none() || !coarse.map().is_advective());
        let pieces = conserved.map(|(own, scalar)| {
            Ok((scalar, interface_pieces(pair, &own.format.layout.descriptor)?))
        });
        Ok(Self {
            levels: [coarse.step.topology.clone(), fine.step.topology.clone()],
            overlaps: Overlaps::new(pair, levels)?,
            pieces: pieces.collect::<Result<_>>()?,
        })
    }
}
