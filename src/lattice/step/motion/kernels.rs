//! The launches that apply the bodies that move to the fluid or to one scalar, in one block.

use bytemuck::{Pod, Zeroable};

use super::block::BlockBodies;
use super::poses::MovingBody;
use crate::device::{Buffer, Program, Source};
use crate::error::Result;
use crate::formula::Emitter;
use crate::lattice::boundary::{BoundaryTable, bouzidi_share};
use crate::lattice::geometry::Classification;
use crate::lattice::model::Collision;
use crate::lattice::step::formulas::CellFormulas;
use crate::lattice::step::scalar_update::ScalarUpdate;
use crate::lattice::storage::{BufferedLinks, LinkBuffer, PopulationFormat, list_range};
use crate::schedule::{Launch, Schedule, Task};

/// The steps between two updates of the mass that the bodies return. An odd period samples steps of
/// both parities.
pub const DEBT_PERIOD: u64 = 15;
/// The steps over which they return it.
const DEBT_STEPS: u32 = 128;

/// `WallRule` in `cl/lattice/motion/fluid.cl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct WallRule {
    pub share: f32,
    pub rate: f32,
    pub magic: f32,
}

/// The work for one set of populations.
pub struct MovingKernels {
    /// These two run before the boundaries at rest, and after them.
    pub gather: Task,
    pub complete: Task,
    /// It runs after the flip of the populations.
    pub finish: Schedule,
    /// The measurements of the next step: one for the fluid, and for a scalar one for each body.
    pub meters: Vec<Task>,
}

/// The work for the fluid, with what only the fluid needs.
pub struct MovingFluid {
    pub kernels: MovingKernels,
    /// Covers the cells of the whole block as the last step has left them.
    pub cover_all: Schedule,
    pub return_mass: Task,
}

/// Two relaxation times put the wall in its place by themselves. The links of any other collision read
/// the velocity of the next cell.
pub fn corrects_curvature(collision: Collision) -> bool {
    collision.two_relaxation_times().is_none()
}

/// Appends the fluid's kernels to a source that has the bodies and a collision.
pub fn include_fluid_kernels(
    source: Source,
    format: &PopulationFormat,
    collision: Collision,
) -> Source {
    source
        .switch("CURVATURE", corrects_curvature(collision))
        .define("DEBT_STEPS", DEBT_STEPS)
        .include(format.scheme().arriving_kernel())
        .include("lattice/motion/fluid.cl")
}

impl MovingFluid {
    /// `closed` has a bit for each axis that is not periodic.
    pub fn new(
        own: &BlockBodies,
        (collision, acceleration): (Collision, &CellFormulas),
        (classification, link_buffer, closed): (&Classification, &LinkBuffer, u32),
    ) -> Result<Self> {
        let (block, fluid) = (&own.block, &own.block.fluid);
        let source = acceleration.define_collision(
            block,
            collision,
            false,
            own.define(fluid.format.source()),
        );
        let program = Program::build(
            &block.device,
            &include_fluid_kernels(source, &fluid.format, collision),
        )?;

        let mut listed = Vec::from_iter(classification.listed.iter().map(|own| own.1));
        let BufferedLinks { cuts, values } =
            link_buffer.links_of(classification, &listed)?.unwrap_or(BufferedLinks {
                cuts: Buffer::new(&block.device, "listed cells", 0)?,
                values: link_buffer.values.clone(),
            });
        listed.truncate(cuts.len());
        let listed = Buffer::from_slice(&block.device, "listed cells", &listed)?;
        let share = collision.two_relaxation_times().map_or(1.0, |[tau, _]| bouzidi_share(tau));
        let tau = collision.relaxation_time();
        let rule = [share, 1.0 / tau, (tau - 0.5) * (collision.odd_relaxation_time() - 0.5)];
        let complete = fluid
            .launch(&program, "complete_moving_fluid", own.near_range())
            .buffer(&listed)
            .buffer(&cuts);
        let complete =
            own.bind_near(complete.value(listed.len() as u32).buffer(&values).value(closed));
        let gather = |is_measuring: bool| {
            let [share, rate, magic] = rule.map(|own| own as f32);
            let launch = own
                .bind_near(fluid.launch(&program, "gather_moving_fluid", own.near_range()))
                .buffer(&block.mass_debt)
                .value(WallRule { share, rate, magic });
            launch
                .buffer(&block.outlets)
                .buffer(&own.loads)
                .value(u32::from(is_measuring))
                .builtin()
        };
        let collide =
            own.bind_near(fluid.launch(&program, "collide_moving_fluid", own.near_range()));
        let collide =
            acceleration.bind_collision(block, collision, collide.buffer(&block.divergence));
        let cover = |is_whole: bool| {
            own.over_boxes(
                is_whole,
                |range| fluid.launch(&program, "cover_fluid", range).buffer(&block.flags),
                |launch| block.bind_published(launch.value(-i32::from(is_whole))),
            )
        };
        let return_mass =
            Launch::new(&program, "return_moving_mass", list_range(1)).buffer(&block.mass_debt);
        Ok(Self {
            kernels: MovingKernels {
                gather: gather(false)?,
                complete: complete.builtin()?,
                finish: Schedule::from(collide.builtin()?).then(cover(false)?),
                meters: vec![gather(true)?],
            },
            cover_all: cover(true)?,
            return_mass: return_mass.value(DEBT_PERIOD as f32).builtin()?,
        })
    }
}

impl MovingKernels {
    pub fn of_scalar(
        own: &BlockBodies,
        update: &ScalarUpdate<'_>,
        (bodies, boundaries): (&[MovingBody], &BoundaryTable),
    ) -> Result<Self> {
        let (block, lattice, mut emitter) = (&own.block, update.lattice(), Emitter::default());
        let cases = bodies.iter().enumerate().filter_map(|(n, body)| {
            let condition = boundaries[body.patch].values.scalar(&lattice.scalar.name)?;
            let (given, is_held) = condition.stored(lattice.scalar.reference)?;
            Some(format!("case {n}: *given = {}; return {is_held}; ", emitter.emit(&given)))
        });
        let (fluid, populations) = (&block.layout().descriptor, &lattice.populations);
        let directions = populations.format.layout.descriptor.velocities().iter();
        let directions =
            Vec::from_iter(directions.map(|&c| fluid.direction(c).unwrap_or(0).to_string()));
        let source = (own
            .define(populations.format.source())
            .define("CONDITION_CASES", cases.collect::<String>()))
        .define("FLUID_Q", fluid.velocities().len())
        .define("FLUID_DIRECTIONS", format!("{{{}}}", directions.join(", ")));
        let program = Program::build(
            &block.device,
            &update.include(source).include("lattice/motion/scalar.cl"),
        )?;
        let numbers = Buffer::from_slice(
            &block.device,
            "formulas",
            &block.layout().precision.encode(&emitter.numbers),
        )?;

        let near = |kernel| own.bind_near(populations.launch(&program, kernel, own.near_range()));
        let gather = |measured| {
            update
                .bind(own.bind_meter(near("gather_moving_scalar").buffer(&numbers), measured))
                .builtin()
        };
        let collide =
            update.bind(update.bind_divergence(near("collide_moving_scalar"))).builtin()?;
        let cover = own.over_boxes(
            false,
            |range| populations.launch(&program, "cover_scalar", range).buffer(&block.flags),
            |launch| update.bind(launch),
        )?;
        Ok(Self {
            gather: gather(None)?,
            complete: update.bind(near("complete_moving_scalar")).builtin()?,
            finish: Schedule::from(collide).then(cover),
            meters: (0..bodies.len()).map(Some).map(gather).collect::<Result<_>>()?,
        })
    }
}
