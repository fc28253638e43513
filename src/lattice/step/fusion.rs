//! Kernel fusion of the fluid's sweep with a scalar's, which spares the published planes.
//!
//! A scalar's step needs the velocity of the fluid's last one. So the fused sweep takes the fluid's
//! step n and the scalar's step n + 1, and a run of steps starts with the scalar alone and ends with
//! the fluid alone. The bits are those of separate sweeps.

use super::CellFormulas;
use super::planner::StepPlanner;
use super::scalar_update::ScalarUpdate;
use crate::device::Source;
use crate::error::Result;
use crate::lattice::storage::for_each;
use crate::schedule::{Launch, Schedule, Task};

/// The parts of a run of steps.
pub struct FusedSteps {
    /// The scalar's part of one step.
    pub first: Schedule,
    /// The fluid's part of one step, with the scalar's of the next.
    pub middle: Schedule,
    /// The fluid's part of one step.
    pub last: Schedule,
}

impl FusedSteps {
    /// There must be at least one step.
    pub fn run_of(&self, steps: u64) -> Schedule {
        self.first.clone().then(self.middle.clone().repeat(steps - 1)).then(self.last.clone())
    }
}

/// The fused sweep with its flips. There is none unless one launch takes all cells of a uniform grid,
/// and a single scalar needs nothing of the fluid but each cell's own state.
pub(super) fn fused_sweep(
    planner: &StepPlanner<'_>,
    scalars: &[Vec<ScalarUpdate<'_>>],
    acceleration: &CellFormulas,
) -> Result<Option<Schedule>> {
    let StepPlanner { partition, blocks, topology, collisions, boundaries, .. } = *planner;
    let (block, [updates], Some(collision), Some(cells)) =
        (&blocks[0], scalars, collisions[0], topology.sweeps[0].whole_bulk())
    else {
        return Ok(None);
    };
    let (layout, scalar) = (block.layout(), updates[0].lattice());
    let is_alone = partition.block_count() == 1 && layout.frame.is_none() && !planner.has_motion;
    let has_sponge = boundaries.iter().any(|own| own.sponge.is_some());
    let can_fuse = block.fluid.format.scheme().can_fuse_scalar(layout);
    if !(is_alone && can_fuse && updates[0].is_plain()) || has_sponge {
        return Ok(None);
    }
    let populations = &scalar.populations;
    let arrays = populations.format.arrays();
    let sweep = |is_odd| {
        let update = |source: Source| {
            (acceleration.define_collision(block, collision, false, source))
                .switch("SCALAR_ODD", is_odd)
                .define("SCALAR_STRIDE", arrays.stride)
                .define("FOR_SCALAR_BUFFERS(DO)", for_each(arrays.buffer_bytes.len()))
                .define("FOR_SCALAR_ARRAYS(DO)", arrays.for_each())
                .switch("FUSED_SCALAR", true)
                .include("lattice/storage/moments/fused_scalar.cl")
        };
        let bind = |launch: Launch| {
            let launch = launch.buffer(&block.divergence).value(1u32);
            let launch = acceleration.bind_collision(block, collision, launch);
            updates[0].bind_diffusion(launch.current(&populations.memory)).next(&scalar.values)
        };
        block.fluid.sweep(&block.device, "fluid_and_scalar", cells, update, bind)
    };
    let flips = [&block.fluid.memory, &populations.memory, &scalar.values].map(Task::flip);
    let sweep = Task::alternate(&populations.memory, sweep(false)?, sweep(true)?);
    Ok(Some(flips.into_iter().fold(sweep.into(), Schedule::then)))
}
