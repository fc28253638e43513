//! The schedule of one time step, from a level's topology and the tasks' present parameters.
//!
//! The wall model goes first. The scalars follow, in the velocity of the last step, so that their
//! buoyancy is up to date. The outer cells of the fluid's blocks go next, and their halo exchange
//! overlaps with the sweep of the interior.

use std::sync::{Arc, OnceLock};

use glam::IVec3;

use super::fault::PlanError;
use super::topology::LevelTopology;
use super::{CellFormulas, TaskList};
use crate::device::Buffer;
use crate::error::{Result, invalid};
use crate::lattice::boundary::{
    Amendment, BoundaryKernels, BoundaryTable, DistributionSet, ElementRecord, LinkGroup,
    LinkGroups, LinkSet, ModelledWalls, advance_outlets, circuits, fluid_links, scalar_links,
};
use crate::lattice::geometry::LinkFinder;
use crate::lattice::model::{Collision, fluid_fields};
use crate::lattice::partition::{
    Block, GhostRequest, Halo, HaloContents, HaloPopulations, Partition,
};
use crate::lattice::storage::ProgramsByFile;
use crate::schedule::{Schedule, Task};

/// The tasks as the devices run them.
pub struct TimeStep {
    pub topology: Arc<LevelTopology>,
    /// The collision of each entry of the map's `collision_tasks`.
    pub collisions: Vec<Option<Collision>>,
    pub boundaries: BoundaryTable,
    pub schedule: Schedule,
    /// On the coarsest level, the work of the outlets that follows the steps of all levels.
    pub outlets: Schedule,
    /// Brings the states of the modelled walls up to date, which their links need.
    pub wall_model: Schedule,
    /// The elements of those walls in each block.
    pub wall_records: Vec<Buffer<ElementRecord>>,
    pub fluid_boundaries: BoundaryKernels,
    pub scalars: Vec<ScalarStep>,
    /// The acceleration in each block.
    pub accelerations: Vec<CellFormulas>,
    /// For each block, the programs that depend on its acceleration.
    pub programs: Vec<ProgramsByFile>,
    /// Fills the ghosts that the next step reads.
    pub halo: Halo,
    /// Fills the ghosts that derivatives read. It is made when it is first needed.
    pub deep_halo: OnceLock<Halo>,
}

/// The work of one scalar in all blocks.
pub struct ScalarStep {
    pub boundaries: BoundaryKernels,
    sweep: Schedule,
    /// Sets its populations from its values.
    pub start: Schedule,
}

/// What a step takes over from the run so far.
pub struct RunHistory<'a> {
    /// The step at which the fluid was last set.
    pub start_step: u64,
    /// The link groups of the step that this one replaces.
    pub groups: Option<&'a Buffer<LinkGroup>>,
}

impl TimeStep {
    pub fn new(
        partition: &Partition,
        blocks: &[Block],
        topology: Arc<LevelTopology>,
        tasks: &TaskList,
        history: RunHistory<'_>,
    ) -> Result<Self, PlanError> {
        tasks.check_combination()?;
        let collisions = tasks.collisions(&topology.map);
        let mut boundaries = BoundaryTable::new(&topology.map, tasks.boundaries());
        let finder = LinkFinder { map: &topology.map, descriptor: &blocks[0].layout().descriptor };
        let frame = blocks[0].frame();
        boundaries
            .spread_flow_rates((finder, &topology.classifications), (frame, partition.ranks()))?;
        let mut outlets = Schedule::new();
        for block in blocks.iter().filter(|_| frame.depth == 0) {
            let task = advance_outlets(block, &topology.map, &boundaries)?;
            outlets = task.into_iter().fold(outlets, Schedule::then);
        }
        let walls = blocks.iter().zip(&topology.classifications).zip(&topology.walls);
        let walls = walls.map(|((block, classification), walls)| {
            ModelledWalls::new(block, (finder, classification), walls, &boundaries, &collisions)
        });
        let walls = walls.collect::<Result<Vec<_>>>()?;
        let wall_model =
            walls.iter().flatten().fold(Schedule::new(), |all, own| all.then(own.update.clone()));
        let planner = StepPlanner {
            partition,
            blocks,
            topology: &topology,
            collisions: &collisions,
            boundaries: &boundaries,
            walls: &walls,
        };
        let (fluid_boundaries, halo) = planner.fluid_boundaries(history)?;
        let scalars = (0..blocks[0].scalars.len()).map(|number| planner.scalar(number));
        let scalars = scalars.collect::<Result<Vec<_>, _>>()?;

        let mut schedule = wall_model.clone();
        for scalar in &scalars {
            schedule = schedule.then(scalar.boundaries.schedule.clone()).then(scalar.sweep.clone());
        }
        // The values flip only now, so that every source term sees the same step of each scalar.
        for scalar in blocks.iter().flat_map(|block| &block.scalars) {
            schedule = schedule.then(Task::flip(&scalar.values));
        }
        schedule = schedule.then(fluid_boundaries.schedule.clone());
        let (mut interiors, mut accelerations) = (Schedule::new(), Vec::new());
        for (block, sweeps) in blocks.iter().zip(&topology.sweeps) {
            let acceleration = CellFormulas::with_viscosity(
                block,
                &tasks.total_acceleration(),
                tasks.viscosity(),
            )?;
            let [outer, interior] =
                planner.sponges(block, sweeps.of_fluid(block, &collisions, &acceleration)?)?;
            schedule = schedule.then(outer);
            interiors = interiors.then(interior).then(Task::flip(&block.fluid.memory));
            accelerations.push(acceleration);
        }
        let records = blocks.iter().zip(walls).map(|(block, own)| match own {
            Some(own) => Ok(own.records),
            None => Buffer::new(&block.device, "boundaries", 0),
        });
        let wall_records = records.collect::<Result<_>>()?;
        Ok(Self {
            schedule: schedule
                .then(halo.send_early.clone())
                .then(interiors)
                .then(halo.receive.clone()),
            topology,
            collisions,
            boundaries,
            outlets,
            wall_model,
            wall_records,
            fluid_boundaries,
            scalars,
            accelerations,
            programs: blocks.iter().map(|_| ProgramsByFile::default()).collect(),
            halo,
            deep_halo: OnceLock::new(),
        })
    }

    pub fn bulk_collision(&self) -> Result<Collision> {
        self.collisions[0].ok_or_else(|| invalid!("schedule a collision on `Site::Bulk` first"))
    }
}

/// What the parts of a step are made from.
struct StepPlanner<'a> {
    partition: &'a Partition,
    blocks: &'a [Block],
    topology: &'a LevelTopology,
    collisions: &'a [Option<Collision>],
    boundaries: &'a BoundaryTable,
    walls: &'a [Option<ModelledWalls<'a>>],
}

impl StepPlanner<'_> {
    /// Also returns the step's halo exchange, which depends on what the links read.
    fn fluid_boundaries(
        &self,
        history: RunHistory<'_>,
    ) -> Result<(BoundaryKernels, Halo), PlanError> {
        let Self { partition, blocks, topology, collisions, boundaries, walls } = *self;
        let LevelTopology { map, classifications, link_buffers, .. } = topology;
        let finder = LinkFinder { map, descriptor: &blocks[0].layout().descriptor };
        let links = blocks.iter().zip(classifications).map(|(block, own)| {
            fluid_links(finder, boundaries, collisions, &block.fluid.format, &own.links)
        });
        let mut links: Vec<LinkSet> =
            PlanError::agree(partition.ranks(), (map, blocks[0].frame()), links.collect())?;
        let halo = self.halo(&links)?;
        let mut groups =
            LinkGroups::new(finder, (boundaries, walls), partition.ranks(), &mut links)?;
        if let Some(earlier) = history.groups {
            LinkGroup::inherit(&mut groups.states, earlier.to_vec()?);
        }
        let set = DistributionSet::Fluid {
            classifications,
            link_buffers,
            start_step: history.start_step,
            walls,
            circuits: &circuits(map, boundaries),
        };
        let amendments = Amendment::of_fluid(finder, boundaries, &links);
        Ok((
            BoundaryKernels::new(
                (partition, blocks),
                map,
                set,
                (links, amendments),
                &groups,
                topology.link_count(),
            )?,
            halo,
        ))
    }

    fn scalar(&self, number: usize) -> Result<ScalarStep, PlanError> {
        let Self { partition, blocks, topology, collisions, boundaries, walls } = *self;
        let LevelTopology { map, classifications, .. } = topology;
        let is_advective = map.is_advective();
        let (fluid, own) = (&blocks[0].layout().descriptor, &blocks[0].scalars[number]);
        let finder = LinkFinder { map, descriptor: &own.populations.format.layout.descriptor };
        let links = (classifications.iter())
            .map(|block| scalar_links(finder, boundaries, fluid, &own.scalar, &block.links));
        let links: Vec<LinkSet> =
            PlanError::agree(partition.ranks(), (map, blocks[0].frame()), links.collect())?;
        let amend = |block| Amendment::of_scalar(boundaries, block, (number, &own.scalar.name));
        let amendments = links.iter().zip(walls).map(amend).collect();
        let (set, groups) = (DistributionSet::Scalar { number, is_advective }, LinkGroups::none());
        let boundaries = BoundaryKernels::new(
            (partition, blocks),
            map,
            set,
            (links, amendments),
            &groups,
            topology.link_count(),
        )?;
        let (mut sweep, mut start) = (Schedule::new(), Schedule::new());
        for (block, sweeps) in blocks.iter().zip(&topology.sweeps) {
            let (own_sweep, own_start) =
                sweeps.of_scalar(block, collisions, number, is_advective)?;
            (sweep, start) = (sweep.then(own_sweep), start.then(own_start));
        }
        Ok(ScalarStep { boundaries, sweep, start })
    }

    /// Appends the work of the sponge layers to a block's two sweeps.
    fn sponges(&self, block: &Block, mut sweeps: [Schedule; 2]) -> Result<[Schedule; 2]> {
        for (patch, boundary) in self.topology.map.patches.iter().zip(self.boundaries.iter()) {
            if let Some((face, sponge)) = patch.face.zip(boundary.sponge.as_ref()) {
                if block.frame().depth == 0 {
                    sponge.check_velocity(face, &self.topology.map)?;
                }
                let ([outer, interior], after) =
                    (sweeps, sponge.tasks(block, face, &boundary.values.pressure)?);
                let [after_outer, after_interior] = after;
                sweeps = [outer.then(after_outer), interior.then(after_interior)];
            }
        }
        Ok(sweeps)
    }

    fn halo(&self, links: &[LinkSet]) -> Result<Halo> {
        let Self { partition, blocks, topology, .. } = *self;
        // A link that reads a whole ghost cell needs more than the populations that stream across.
        let requests = self.requests(links.iter().map(LinkSet::cells_read_whole))?;
        // A scalar reads the velocity behind each cell, even around a face that is not periodic.
        let has_scalars = !blocks[0].scalars.is_empty();
        let across = (0..partition.grid.dimensions).filter(|&k| partition.is_cut().test(k));
        let velocity = Vec::from_iter(across.map(|k| fluid_fields(3)[k]));
        let contents = HaloContents {
            map: &topology.map,
            populations: HaloPopulations::Crossing,
            planes: if has_scalars { &velocity } else { &[] },
            requests: &requests,
            is_periodic: topology.map.periodic.map(|own| own || has_scalars),
        };
        let halo = Halo::new(partition, blocks, &contents)?;

        // A wall model's samples may lie in the second layer, which is swept with the interior.
        let requests = &self.requests(topology.walls.iter().map(|own| own.sampled_cells()))?;
        if requests.is_empty() {
            return Ok(halo);
        }
        let (populations, planes) = (HaloPopulations::None, &blocks[0].scalar_names());
        let samples = HaloContents { populations, planes, requests, ..contents };
        Ok(halo.followed_by(&Halo::new(partition, blocks, &samples)?))
    }

    /// The ghosts among some cells of each block, on all ranks.
    fn requests(
        &self,
        cells: impl Iterator<Item = impl Iterator<Item = IVec3>>,
    ) -> Result<Vec<GhostRequest>> {
        let (partition, mut requests) = (self.partition, Vec::new());
        let all = self.blocks.iter().zip(cells).zip(partition.local_blocks());
        for ((block, cells), number) in all.filter(|_| partition.block_count() > 1) {
            let ghosts = cells.filter_map(|cell| block.layout().subdomain.ghost_at(cell));
            let block = number as u32;
            requests.extend(ghosts.map(|cell| GhostRequest { block, cell: cell.into() }));
        }
        requests.sort_unstable();
        requests.dedup();
        partition.ranks().concat(requests)
    }
}
