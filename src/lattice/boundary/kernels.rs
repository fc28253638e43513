//! The tasks that apply the boundary conditions to the fluid or to one scalar.

use super::loads::LoadMeter;
use super::program::{LABEL, LinkProgram, for_each_block};
use super::{DistributionSet, LinkGroup, LinkGroups, LinkSet};
use crate::device::Buffer;
use crate::error::Result;
use crate::lattice::geometry::CellMap;
use crate::lattice::partition::{Block, Partition};
use crate::lattice::storage::list_range;
use crate::schedule::{Launch, Schedule, Task};

pub struct BoundaryKernels {
    /// It runs before the sweep.
    pub schedule: Schedule,
    /// Every block has a copy of all groups, in the same state.
    pub groups: Vec<Buffer<LinkGroup>>,
    /// There is none if the lattice has no boundary.
    meter: Option<LoadMeter>,
}

impl BoundaryKernels {
    /// `links` has the links of each block, and `link_count` counts the fluid's in all blocks.
    pub fn new(
        (partition, blocks): (&Partition, &[Block]),
        map: &CellMap,
        set: DistributionSet<'_>,
        links: Vec<LinkSet>,
        groups: &LinkGroups,
        link_count: u64,
    ) -> Result<Self> {
        let upload_groups = || -> Result<Vec<_>> {
            blocks
                .iter()
                .map(|own| Buffer::from_slice(&own.device, LABEL, &groups.states))
                .collect()
        };
        let states = upload_groups()?;
        if map.patches.is_empty() {
            return Ok(Self { schedule: Schedule::new(), groups: states, meter: None });
        }
        let programs = links.into_iter().enumerate();
        let programs =
            programs.map(|(n, links)| LinkProgram::new(&blocks[n], n, set, links, groups));
        let programs = &programs.collect::<Result<Vec<_>>>()?;
        // Only the fluid has a staggered momentum that an impulsive start would excite.
        let start_step = match set {
            DistributionSet::Fluid { start_step, .. } => start_step,
            DistributionSet::Scalar { .. } => u64::MAX,
        };
        let gather = |states: &[Buffer<LinkGroup>], is_measuring| -> Result<Schedule> {
            let gather = for_each_block(programs, |_, own| own.gather(start_step, is_measuring))?;
            Ok(gather.then(corrections(partition, programs, groups, states)?))
        };

        let mut schedule = gather(&states, false)?;
        if let DistributionSet::Scalar { number, is_advective: true } = set {
            schedule = schedule.then(for_each_block(programs, |_, own| own.advect(number))?);
        }
        let scatter =
            for_each_block(programs, |n, own| own.scatter(&states[n], map.closed_axes()))?;

        // Measuring must leave the run as it is, so it corrects a copy of the groups.
        let copies = upload_groups()?;
        let measuring = for_each_block(programs, |n, _| Ok(Task::copy(&states[n], &copies[n])))?
            .then(gather(&copies, true)?);
        let meter =
            LoadMeter::new(programs, map, partition.ranks(), measuring, &copies, link_count)?;
        Ok(Self { schedule: schedule.then(scatter), groups: states, meter: Some(meter) })
    }

    /// For each patch, the inflow, the force, and the torque about its corner cell in the next
    /// step.
    pub fn measure(&self) -> Result<Vec<[f64; 7]>> {
        self.meter.as_ref().map_or(Ok(Vec::new()), LoadMeter::measure)
    }
}

/// Sums what each group of links gains, and runs the kernel of its boundary condition on it.
fn corrections(
    partition: &Partition,
    programs: &[LinkProgram<'_>],
    groups: &LinkGroups,
    states: &[Buffer<LinkGroup>],
) -> Result<Schedule> {
    let mut all = Schedule::new();
    for (index, corrected) in groups.corrected.iter().enumerate() {
        let (correction, range) = (corrected.correction, &corrected.groups);
        let mut work = for_each_block(programs, |n, own| {
            let links = &own.corrected_links[index];
            let launch = own.reduction("sum_group_gains", links.len()).value(links.start);
            launch.value(links.end).buffer(&own.link_populations).buffer(&states[n]).builtin()
        })?;
        if partition.block_count() > 1 {
            work = work.then(LinkGroup::merge_gains(states, partition.ranks()));
        }
        work = work.then(for_each_block(programs, |n, own| {
            let launch = Launch::new(&own.program, correction.kernel, list_range(range.len()));
            launch.buffer(&states[n]).value(range.start).value(range.end).builtin()
        })?);
        all = match correction.period {
            1 => all.then(work),
            period => all.then(Task::periodic(&programs[0].populations.memory, period, work)),
        };
    }
    Ok(all)
}
