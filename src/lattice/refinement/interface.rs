//! The work that joins a coarse level to the next finer one.

use std::sync::Arc;

use super::Nest;
use super::crossings::{InterfacePiece, interface_pieces};
use super::level_pair::LevelPair;
use super::overlap::Overlaps;
use super::reflux::Reflux;
use crate::error::{Result, require};
use crate::lattice::step::{LevelTopology, LevelView, TimeStep};
use crate::schedule::Schedule;
use crate::text::figure;

/// With a longer relaxation time on its coarse side, the stress that an interface rebuilds from the
/// gradient feeds back and grows.
const LONGEST_RELAXATION: f64 = 2.5;
/// So do the odd moments if the magic parameter is above this, which only BGK reaches.
const LARGEST_MAGIC: f64 = 1.0;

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
    /// Sets both overlaps.
    pub fill: Schedule,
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
        require!(
            tau <= longest,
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
        let fill = (topology.overlaps.schedule(levels)?)
            .then(coarse.step.halo.exchange())
            .then(fine.step.halo.exchange());
        let mut conserved = topology.pieces.iter();
        let reflux =
            conserved.try_fold(Reflux::default(), |all, own| all.add(&own.1, levels, own.0))?;
        Ok(Self { topology, reflux, steps: [coarse.step.clone(), fine.step.clone()], fill })
    }

    /// Whether it was made for the present steps of the levels.
    pub fn is_current(&self, levels: &[LevelView<'_>]) -> bool {
        self.steps.iter().zip(levels).all(|(own, view)| Arc::ptr_eq(own, &view.step))
    }

    /// One step of the coarse level and two of the fine one, from a step of each.
    pub fn join(&self, coarse: Schedule, fine: Schedule) -> Schedule {
        let Reflux { before_coarse, before_fine, correct } = &self.reflux;
        (before_coarse.clone().then(coarse))
            .then(before_fine.clone().then(fine).repeat(2))
            .then(correct.clone())
            .then(self.fill.clone())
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
