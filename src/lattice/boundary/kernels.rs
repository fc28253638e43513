//! The tasks that apply the boundary conditions to the fluid or to one scalar.

use super::definition::LinkGrouping;
use super::link::LABEL;
use super::load_log::LoadLog;
use super::loads::LoadMeter;
use super::program::{Gathering, LinkProgram, for_each_block};
use super::pull::PulledLinks;
use super::{Amendment, DistributionSet, LinkGroup, LinkGroups, LinkSet};
use crate::cluster::Ranks;
use crate::device::Buffer;
use crate::error::Result;
use crate::lattice::geometry::CellMap;
use crate::lattice::partition::{Block, ExactSum, Partition};
use crate::lattice::storage::{Precision, list_range};
use crate::schedule::{Launch, Schedule, Task};

pub struct BoundaryKernels {
    /// It runs before the sweep.
    pub schedule: Schedule,
    /// For each block, the links whose populations that leaves for the sweep to pull.
    pub pulled: Vec<Option<PulledLinks>>,
    /// Stores those populations too, for other kernels that read what enters a cell.
    pub store_pulled: Schedule,
    /// Every block has a copy of all groups, in the same state.
    pub groups: Vec<Buffer<LinkGroup>>,
    /// There is none if the lattice has no boundary.
    meter: Option<LoadMeter>,
    /// The fluid of a small grid in one block has one, unless a body moves.
    pub log: Option<LoadLog>,
    /// Computes the populations of the next step's links, and leaves the run as it is.
    measuring: Schedule,
    /// What that leaves in each block.
    populations: Vec<MeasuredLinks>,
    precision: Precision,
}

struct MeasuredLinks {
    populations: Buffer<u8>,
    /// The speed and the value at each open link of an advective scalar.
    carried: Option<Buffer<u8>>,
    /// Where the links of each patch start.
    starts: Vec<usize>,
}

/// What a scalar's own links carry through an open patch.
pub struct Throughflow {
    /// The volume that enters along them. They lie along the axes, so it differs from the fluid's.
    pub volume: f64,
    /// The scalar's mean there, weighted by the speed.
    pub mean: f64,
}

impl BoundaryKernels {
    /// `links` and `amendments` have those of each block, and `link_count` counts the fluid's in all
    /// blocks. With `is_still`, no body moves, so only the sweep reads the incoming populations.
    pub fn new(
        (partition, blocks): (&Partition, &[Block]),
        map: &CellMap,
        set: DistributionSet<'_>,
        (links, amendments): (Vec<LinkSet>, Vec<Vec<Amendment<'_>>>),
        groups: &LinkGroups,
        (link_count, is_still): (u64, bool),
    ) -> Result<Self> {
        let upload_groups = || -> Result<Vec<_>> {
            blocks
                .iter()
                .map(|own| Buffer::from_slice(&own.device, LABEL, &groups.states))
                .collect()
        };
        let states = upload_groups()?;
        let precision = blocks[0].layout().precision;
        if map.patches.is_empty() {
            let (schedule, store_pulled, measuring, populations) = Default::default();
            return Ok(Self {
                schedule,
                pulled: blocks.iter().map(|_| None).collect(),
                store_pulled,
                groups: states,
                meter: None,
                log: None,
                measuring,
                populations,
                precision,
            });
        }
        let starts = links.iter().map(|set| {
            let start = |patch| set.owned_before(|link| (link.boundary as usize) < patch);
            (0..=map.patches.len()).map(start).collect()
        });
        let starts: Vec<Vec<usize>> = starts.collect();
        let programs = links.into_iter().zip(amendments).enumerate();
        let programs = programs.map(|(n, links)| {
            LinkProgram::new(&blocks[n], (n, map), set, links, (groups, &states[n]), is_still)
        });
        let mut programs = programs.collect::<Result<Vec<_>>>()?;
        let pulled = Vec::from_iter(programs.iter_mut().map(|own| own.pulled.take()));
        let programs = &programs;
        // Only the fluid has a staggered momentum that an impulsive start would excite.
        let start_step = match set {
            DistributionSet::Fluid { start_step, .. } => start_step,
            DistributionSet::Scalar { .. } => u64::MAX,
        };
        let gather = |states: &[Buffer<LinkGroup>], gathering: Gathering| -> Result<Schedule> {
            let amend = |are_corrected| {
                for_each_block(programs, |n, own| own.amend(&states[n], are_corrected))
            };
            let gather =
                for_each_block(programs, |n, own| own.gather(&states[n], start_step, gathering))?;
            let corrections =
                corrections(partition, programs, (groups, states), (set, gathering.is_measuring))?;
            let advect = for_each_block(programs, |_, own| own.advect(gathering))?;
            Ok(gather.then(amend(false)?).then(corrections).then(amend(true)?).then(advect))
        };
        let scatter = |gathering: Gathering, is_pulled: bool| {
            for_each_block(programs, |n, own| {
                match gathering.defers_all || pulled[n].is_some() == is_pulled {
                    true => own.scatter(&states[n], gathering).map(Schedule::from),
                    false => Ok(Schedule::new()),
                }
            })
        };
        let apply = |gathering| -> Result<Schedule> {
            Ok(gather(&states, gathering)?.then(scatter(gathering, false)?))
        };
        let store_pulled = scatter(Gathering::USUAL, true)?;
        // In some steps any link may be corrected after it has been gathered.
        let end = programs.iter().map(LinkProgram::end_of_amendments).max().unwrap_or(0);
        let periods = Vec::from_iter(groups.corrected.iter().map(|own| own.correction.period));
        let defers_all = move |step: u64| {
            step < end || periods.iter().any(|&period| period > 1 && step.is_multiple_of(period))
        };
        let clock = &programs[0].populations.memory;
        let in_step = |keeps_all| -> Result<Schedule> {
            let work = |defers_all| apply(Gathering { defers_all, keeps_all, ..Gathering::USUAL });
            Ok(Task::choose(clock, defers_all.clone(), [work(false)?, work(true)?]).into())
        };
        let is_fluid = matches!(set, DistributionSet::Fluid { .. });
        let meter = |groups, rows| {
            LoadMeter::new(programs, (map, partition.ranks()), groups, (link_count, is_fluid), rows)
        };
        let has_log = is_fluid
            && is_still
            && partition.block_count() == 1
            && blocks[0].layout().frame.is_none()
            && blocks[0].layout().is_launch_bound();
        let log = has_log.then(|| LoadLog::new(map.patches.len(), |rows| meter(&states, rows)));
        let log = log.transpose()?.flatten();
        let schedule = match &log {
            Some(log) => log.around(clock, [in_step(false)?, in_step(true)?]),
            None => in_step(false)?,
        };
        // Only `gather_links` softens the start.
        let schedule = match programs.iter().any(LinkProgram::has_reflections) {
            true => Task::choose(clock, move |step| step == start_step, [schedule, in_step(true)?])
                .into(),
            false => schedule,
        };

        // Measuring must leave the run as it is, so it corrects a copy of the groups.
        let copies = upload_groups()?;
        let copy = |n: usize, own: &LinkProgram<'_>| {
            let launch = Launch::new(&own.program, "copy_groups", list_range(states[n].len()));
            launch.buffer(&states[n]).buffer(&copies[n]).value(states[n].len() as u32).builtin()
        };
        let copying =
            (!groups.corrected.is_empty()).then(|| for_each_block(programs, copy)).transpose()?;
        let measuring = copying.unwrap_or_default().then(gather(&copies, Gathering::MEASURING)?);
        let meter = meter(&copies, 1)?;
        let populations = programs.iter().zip(starts).map(|(own, starts)| MeasuredLinks {
            populations: own.buffers.populations.clone(),
            carried: own.advected.as_ref().map(|own| own.carried.clone()),
            starts,
        });
        let populations = populations.collect();
        Ok(Self {
            schedule,
            pulled,
            store_pulled,
            groups: states,
            meter: Some(meter),
            log,
            measuring,
            populations,
            precision,
        })
    }

    /// What enters along each of a patch's links in the next step, in the order of memory. It is for
    /// a scalar, whose links are in no group and so are sorted by patch.
    pub fn link_inflows(&self, patch: usize) -> Result<Vec<f64>> {
        self.measuring.run(1)?;
        let pairs = self.pairs(patch, |own| Some(&own.populations))?;
        Ok(pairs.iter().map(|[incoming, outgoing]| incoming - outgoing).collect())
    }

    /// The same for an open patch as a whole, in the last measurement.
    pub fn throughflow(&self, patch: usize, ranks: &Ranks) -> Result<Throughflow> {
        let pairs = self.pairs(patch, |own| own.carried.as_ref())?;
        let rows = Vec::from_iter(
            pairs.iter().map(|&[speed, value]| [speed, speed.abs(), speed.abs() * value]),
        );
        let [volume, flow, carried] = ExactSum::of_rows(ranks, &rows)?;
        Ok(Throughflow { volume, mean: carried / flow.max(f64::MIN_POSITIVE) })
    }

    /// Runs a measurement for `throughflow` alone.
    pub fn gather_unsummed(&self) -> Result<()> {
        self.measuring.run(1)
    }

    /// The two reals of each of a patch's links, in some buffer of each block.
    fn pairs(
        &self,
        patch: usize,
        buffer: fn(&MeasuredLinks) -> Option<&Buffer<u8>>,
    ) -> Result<Vec<[f64; 2]>> {
        let (mut values, bytes) = (Vec::new(), 2 * self.precision.real_bytes());
        for (buffer, starts) in
            self.populations.iter().filter_map(|own| Some((buffer(own)?, &own.starts)))
        {
            let mut own = vec![0; bytes * (starts[patch + 1] - starts[patch])];
            buffer.read((bytes * starts[patch]).min(buffer.len()), &mut own)?;
            self.precision.decode(&own, &mut values);
        }
        Ok(values.as_chunks().0.to_vec())
    }

    /// For each patch, the inflow, the force, and the torque about its corner cell in the next
    /// step.
    pub fn measure(&self) -> Result<Vec<[f64; 7]>> {
        self.measuring.run(1)?;
        self.meter.as_ref().map_or(Ok(Vec::new()), LoadMeter::measure)
    }
}

/// Sums what each group of links gains, and runs the kernel of its boundary condition on it.
fn corrections(
    partition: &Partition,
    programs: &[LinkProgram<'_>],
    (groups, states): (&LinkGroups, &[Buffer<LinkGroup>]),
    (set, is_measuring): (DistributionSet<'_>, bool),
) -> Result<Schedule> {
    let mut all = Schedule::new();
    for (index, corrected) in groups.corrected.iter().enumerate().skip(groups.fused.iter().len()) {
        let (correction, range) = (corrected.correction, &corrected.groups);
        let mut work = for_each_block(programs, |n, own| {
            let links = &own.corrected_links[index];
            let launch = own.reduction("sum_group_gains", links.len()).value(links.start);
            launch.value(links.end).buffer(&own.buffers.populations).buffer(&states[n]).builtin()
        })?;
        if partition.block_count() > 1 {
            work = work.then(LinkGroup::merge_gains(states, partition.ranks()));
        }
        work = work.then(for_each_block(programs, |n, own| {
            let launch = Launch::new(&own.program, correction.kernel, list_range(range.len()));
            let launch = launch.buffer(&states[n]).value(range.start).value(range.end);
            let (LinkGrouping::Outlet, DistributionSet::Fluid { circuits, .. }) =
                (&correction.grouping, set)
            else {
                return launch.builtin();
            };
            let (block, frame) = (own.block, own.block.frame());
            let launch = launch.buffer(&Buffer::from_slice(&block.device, LABEL, circuits)?);
            let area = frame.measure(block.layout().dimensions() - 1);
            let launch =
                launch.buffer(&block.outlets).value(area as f32).value(frame.ratio() as f32);
            launch.value(u32::from(is_measuring)).builtin()
        })?);
        all = match correction.period {
            1 => all.then(work),
            period => all.then(Task::periodic(&programs[0].populations.memory, period, work)),
        };
    }
    Ok(all)
}
