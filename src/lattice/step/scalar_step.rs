//! The part of a time step that belongs to one scalar.

use std::sync::Arc;

use super::contacts::{LevelContacts, contact_of};
use super::fault::PlanError;
use super::planner::StepPlanner;
use super::scalar_update::ScalarUpdate;
use super::topology::LevelTopology;
use crate::device::Program;
use crate::error::Result;
use crate::lattice::boundary::{
    Amendment, BoundaryKernels, DistributionSet, LinkGroups, LinkSet, scalar_links,
};
use crate::lattice::conduction::Solids;
use crate::lattice::geometry::LinkFinder;
use crate::lattice::partition::RunningTotal;
use crate::schedule::{Launch, Schedule, Task};

/// The steps of the coarsest level between two samples of a scalar's balance.
pub const BALANCE_PERIOD: u64 = 256;

/// The work of one scalar in all blocks.
pub struct ScalarStep {
    pub boundaries: BoundaryKernels,
    /// It ends with the flip of the populations.
    pub(super) sweep: Schedule,
    /// Sets its populations from its values.
    pub start: Schedule,
    /// The sums of `total_budget`, if it takes the advective form.
    pub budget: Option<RunningTotal>,
    /// It has them if solids conduct it.
    pub contacts: Option<LevelContacts>,
}

impl ScalarStep {
    /// `updates` has its collision in each block.
    pub(super) fn new(
        planner: &StepPlanner<'_>,
        number: usize,
        updates: &[ScalarUpdate<'_>],
        solids: Option<&Arc<Solids>>,
    ) -> Result<Self, PlanError> {
        let StepPlanner { partition, blocks, topology, collisions, boundaries, walls, .. } =
            *planner;
        let LevelTopology { map, classifications, .. } = topology;
        let (own, frame, is_advective) =
            (&blocks[0].scalars[number], blocks[0].frame(), map.is_advective());
        let [fluid, finder] = [blocks[0].layout(), &own.populations.format.layout]
            .map(|own| LinkFinder { map, descriptor: &own.descriptor });
        let contact = |link: &_| contact_of(solids?, (fluid, frame), link);
        let links = classifications.iter().map(|block| {
            scalar_links(finder, boundaries, fluid.descriptor, &own.scalar, &block.links, contact)
        });
        let mut links: Vec<LinkSet> =
            PlanError::agree(partition.ranks(), (map, frame), links.collect())?;
        let contacts = solids
            .map(|own| {
                LevelContacts::new(own, (partition, blocks), (fluid, classifications), &mut links)
            })
            .transpose()?;
        let amend = |block| Amendment::of_scalar(boundaries, block, (number, &own.scalar.name));
        let amendments = links.iter().zip(walls).map(amend).collect();
        let set = DistributionSet::Scalar {
            number,
            is_advective,
            contacts: contacts.as_ref().map_or(&[], |own| &own.buffers),
        };
        let boundaries = BoundaryKernels::new(
            (partition, blocks),
            map,
            set,
            (links, amendments),
            &LinkGroups::none(),
            (topology.link_count(), !planner.has_motion),
        )?;

        let budget =
            |n: usize, range| Ok(updates[n].bind(updates[n].launch("total_budget", range)?));
        let budget = is_advective.then(|| RunningTotal::new(blocks, budget)).transpose()?;
        let mut sweep = contacts.as_ref().map_or(Schedule::new(), |own| own.take_heat.clone());
        let mut start = Schedule::new();
        if let Some(budget) = &budget {
            sweep = sweep.then(Task::periodic(
                &own.populations.memory,
                BALANCE_PERIOD << frame.depth,
                boundaries.store_pulled.clone().then(budget.sample.clone()),
            ));
        }
        for (n, (sweeps, update)) in topology.sweeps.iter().zip(updates).enumerate() {
            let block = (&blocks[n], boundaries.pulled[n].as_ref());
            (sweep, start) = (
                sweep.then(sweeps.of_scalar(block, collisions, update)?),
                start.then(update.start()?),
            );
        }
        Ok(Self { boundaries, sweep, start, budget, contacts })
    }
}

/// Counts the cells that no body covers, and the task that does so when the scalars' balances are
/// sampled.
pub(super) fn uncovered_count(planner: &StepPlanner<'_>) -> Result<(RunningTotal, Task)> {
    let blocks = planner.blocks;
    let total = RunningTotal::new(blocks, |n, range| {
        let source = blocks[n].fluid.format.source().include("lattice/measure/planes.cl");
        let launch =
            Launch::new(&Program::build(&blocks[n].device, &source)?, "total_cells", range);
        Ok(blocks[n].bind_grid(launch).buffer(&blocks[n].flags))
    })?;
    let task = Task::periodic(
        &blocks[0].fluid.memory,
        BALANCE_PERIOD << blocks[0].frame().depth,
        total.sample.clone(),
    );
    Ok((total, task))
}
