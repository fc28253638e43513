//! The launches that stream and collide the cells of one block.

use glam::UVec3;

use super::formulas::CellFormulas;
use super::scalar_update::ScalarUpdate;
use crate::device::Buffer;
use crate::error::Result;
use crate::lattice::boundary::{BlockWalls, PulledLinks, WallState};
use crate::lattice::geometry::{CellMap, Classification};
use crate::lattice::model::Collision;
use crate::lattice::partition::Block;
use crate::lattice::storage::{LinkBuffer, SweepCells};
use crate::schedule::{Launch, Schedule, Task};

/// From this share of solid cells on, the bulk skips them.
const MUCH_SOLID: f64 = 0.03;

pub struct BlockSweeps {
    /// The launches over the outer cells, and those over the interior.
    stages: [Vec<Sweep>; 2],
    wall_states: Buffer<WallState>,
    /// Whether any block has a wall model.
    has_wall_model: bool,
}

/// One launch.
struct Sweep {
    /// An index into the map's `collision_tasks`.
    collision: usize,
    cells: SweepCells,
    /// For each listed cell, its range of the elements of modelled walls, if any cell has one.
    wall_ranges: Option<Buffer<[u32; 2]>>,
}

impl BlockSweeps {
    pub fn new(
        block: &Block,
        map: &CellMap,
        (classification, flags): (&Classification, &[u8]),
        link_buffer: &LinkBuffer,
        walls: &BlockWalls,
    ) -> Result<Self> {
        let idle = map.solid_cells() + map.level.absent.len();
        let skip_solid = idle as f64 > MUCH_SOLID * map.grid.cell_count() as f64;
        let (closed_axes, mut stages) = (map.closed_axes(), [Vec::new(), Vec::new()]);
        for (stage, boxes) in stages.iter_mut().zip(block.fluid.format.outer_and_interior()) {
            for &cells in &boxes {
                let scheme = block.fluid.format.scheme();
                let parts = scheme.bulk_parts(block.layout(), cells, flags, skip_solid);
                if parts.as_ref().is_some_and(Vec::is_empty) {
                    continue;
                }
                let parts = parts.map(|own| Buffer::from_slice(&block.device, "tiles", &own));
                let (flags, parts) = (block.flags.clone(), parts.transpose()?);
                let cells = SweepCells::Bulk { flags, cells, parts, skip_solid, closed_axes };
                stage.push(Sweep { collision: 0, cells, wall_ranges: None });
            }
            let is_in_stage = |&cell: &[u32; 3]| {
                boxes.iter().any(|own| own.contains(UVec3::from(cell).as_ivec3()))
            };
            for collision in 0..map.collision_tasks.len() {
                let own = classification.listed.iter().filter(|entry| entry.0 == collision);
                let cells: Vec<_> = own.map(|entry| entry.1).filter(is_in_stage).collect();
                if !cells.is_empty() {
                    let links = link_buffer.links_of(classification, &cells)?;
                    let wall_ranges = (!walls.geometry.elements.is_empty()).then(|| {
                        let ranges = cells.iter().map(|&cell| walls.geometry.of_cell_at(cell));
                        Buffer::from_slice(&block.device, "listed cells", &Vec::from_iter(ranges))
                    });
                    let cells = Buffer::from_slice(&block.device, "listed cells", &cells)?;
                    let cells = SweepCells::Listed { cells, links };
                    stage.push(Sweep { collision, cells, wall_ranges: wall_ranges.transpose()? });
                }
            }
        }
        Ok(Self { stages, wall_states: walls.states.clone(), has_wall_model: map.has_wall_model() })
    }

    /// The fluid's sweeps of the outer cells and of the interior, without the flip.
    pub fn of_fluid(
        &self,
        (block, pulled): (&Block, Option<&PulledLinks>),
        collisions: &[Option<Collision>],
        acceleration: &CellFormulas,
    ) -> Result<[Schedule; 2]> {
        let sweep = |all: Schedule, (collision, sweep): (Collision, &Sweep)| -> Result<Schedule> {
            let Sweep { cells, wall_ranges, .. } = sweep;
            let update = |source| {
                let source =
                    acceleration.define_collision(block, collision, wall_ranges.is_some(), source);
                PulledLinks::include(pulled, source.switch("FUSED_SCALAR", false))
            };
            let bind = |launch: Launch| {
                let launch = acceleration.bind_collision(
                    block,
                    collision,
                    launch.buffer(&block.divergence).value(1u32),
                );
                let launch = wall_ranges
                    .iter()
                    .fold(launch, |launch, own| launch.buffer(own).buffer(&self.wall_states));
                PulledLinks::bind(pulled, launch)
            };
            Ok(all.then(block.fluid.sweep(&block.device, "fluid", cells, update, bind)?))
        };
        let [outer, interior] =
            [0, 1].map(|n| self.stage(n, collisions).try_fold(Schedule::new(), sweep));
        Ok([outer?, interior?])
    }

    /// A scalar's whole sweep, with the flip of its populations.
    pub fn of_scalar(
        &self,
        (block, pulled): (&Block, Option<&PulledLinks>),
        collisions: &[Option<Collision>],
        update: &ScalarUpdate<'_>,
    ) -> Result<Schedule> {
        let (populations, mut schedule) = (&update.lattice().populations, Schedule::new());
        let bind = |launch| PulledLinks::bind(pulled, update.bind(update.bind_divergence(launch)));
        for (_, Sweep { cells, .. }) in self.stage(0, collisions).chain(self.stage(1, collisions)) {
            schedule = schedule.then(populations.sweep(
                &block.device,
                "scalar",
                cells,
                |own| PulledLinks::include(pulled, update.include(own)),
                bind,
            )?);
        }
        Ok(schedule.then(Task::flip(&populations.memory)))
    }

    /// The cells of its only launch, if that is the bulk's.
    pub fn whole_bulk(&self) -> Option<&SweepCells> {
        match self.stages.each_ref().map(Vec::as_slice) {
            [[], [Sweep { cells: cells @ SweepCells::Bulk { .. }, .. }]] => Some(cells),
            _ => None,
        }
    }

    /// Whether any of its cells may have an eddy viscosity.
    pub fn has_subgrid(&self, collisions: &[Option<Collision>]) -> bool {
        let mut sweeps = self.stage(0, collisions).chain(self.stage(1, collisions));
        self.has_wall_model || sweeps.any(|(collision, _)| collision.has_subgrid())
    }

    /// A lattice can be read before its bulk has a collision, and the bulk's cells have no sweep
    /// then.
    fn stage(
        &self,
        stage: usize,
        collisions: &[Option<Collision>],
    ) -> impl Iterator<Item = (Collision, &Sweep)> {
        self.stages[stage].iter().filter_map(|own| Some((collisions[own.collision]?, own)))
    }
}
