//! The launches that stream and collide the cells of one block.

use glam::UVec3;

use super::CellFormulas;
use crate::device::{Buffer, Program, Source};
use crate::error::Result;
use crate::lattice::boundary::{BlockWalls, WallState};
use crate::lattice::geometry::{CellMap, Classification};
use crate::lattice::model::Collision;
use crate::lattice::partition::{Block, ScalarLattice};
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
        block: &Block,
        collisions: &[Option<Collision>],
        acceleration: &CellFormulas,
    ) -> Result<[Schedule; 2]> {
        let sweep = |all: Schedule, (collision, sweep): (Collision, &Sweep)| -> Result<Schedule> {
            let Sweep { cells, wall_ranges, .. } = sweep;
            let update = |source| {
                let source = acceleration.define_as_force(block, source);
                collision.include(acceleration.define_viscosity(source), wall_ranges.is_some())
            };
            let bind = |launch: Launch| {
                let rates = block.layout().precision.encode(&[collision.rates()]);
                let launch = launch.buffer(&block.divergence).value(1u32).bytes(rates);
                let launch = block.bind_published(acceleration.bind(launch));
                wall_ranges
                    .iter()
                    .fold(launch, |launch, own| launch.buffer(own).buffer(&self.wall_states))
            };
            Ok(all.then(block.fluid.sweep(&block.device, "fluid", cells, update, bind)?))
        };
        let [outer, interior] =
            [0, 1].map(|n| self.stage(n, collisions).try_fold(Schedule::new(), sweep));
        Ok([outer?, interior?])
    }

    /// A scalar's whole sweep, and the task that sets its populations from its values.
    pub fn of_scalar(
        &self,
        block: &Block,
        collisions: &[Option<Collision>],
        number: usize,
        is_advective: bool,
    ) -> Result<(Schedule, Task)> {
        let (ScalarLattice { scalar, populations, values }, layout) =
            (&block.scalars[number], block.layout());
        let sweeps = || self.stage(0, collisions).chain(self.stage(1, collisions));
        let formulas = CellFormulas::new(block, std::slice::from_ref(&scalar.source))?;
        let has_subgrid =
            self.has_wall_model || sweeps().any(|(collision, _)| collision.has_subgrid());
        let update = |source: Source| {
            let source = source.switch("SUBGRID", has_subgrid).switch("ADVECTIVE", is_advective);
            block.define_published(formulas.define(source)).include("lattice/step/scalar.cl")
        };
        let diffusion = layout.precision.encode(&[scalar.diffusion(layout.dimensions())]);
        let bind = |launch: Launch| {
            let launch =
                launch.buffer(&block.divergence).value(2 + number as u32).bytes(diffusion.clone());
            block.bind_published(formulas.bind(launch.current(values).next(values)))
        };
        let mut schedule = Schedule::new();
        for (_, Sweep { cells, .. }) in sweeps() {
            schedule =
                schedule.then(populations.sweep(&block.device, "scalar", cells, update, bind)?);
        }
        let program = Program::build(&block.device, &update(populations.format.source()))?;
        let start = populations.launch(&program, "start_scalar", layout.cell_range());
        let start =
            start.buffer(&block.flags).bytes(diffusion.clone()).next(values).current(values);
        let start = block.bind_published(formulas.bind(start)).builtin()?;
        Ok((schedule.then(Task::flip(&populations.memory)), start))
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
