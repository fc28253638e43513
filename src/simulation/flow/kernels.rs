//! Schedules the kernels that a case brings along.

use crate::error::{Error, Result};
use crate::lattice::{Cells, Lattice};
use crate::schedule::Launch;
use crate::setup::flow::{FlowGrid, KernelSetup};
use crate::setup::require_at;
use crate::simulation::log::Log;

/// It runs after each step of each level, and sees the units of that level.
pub(super) fn schedule_kernel(
    kernel: &KernelSetup,
    grid: &FlowGrid,
    lattice: &mut Lattice,
    log: &mut Log<'_>,
) -> Result<()> {
    let mut count = 0;
    for (level, [min, max]) in lattice.level_boxes().into_iter().enumerate() {
        let size = Vec::from_iter(max.iter().zip(&min).map(|(max, min)| max - min));
        let corner = [0, 1, 2].map(|k| min.get(k).map_or(0.0, |&own| own as f64));
        let scales = grid.scales.on_level(level);
        let scales = scales.origin(scales.point_to_si(corner));
        let cells = kernel.location.wrap(match &kernel.shape {
            Some(shape) => {
                scales.shape_to_lattice(shape).and_then(|own| Cells::inside(&own, &size))
            }
            None => Cells::block(&vec![0; size.len()], &size),
        })?;
        if cells.is_empty() {
            continue;
        }
        count += cells.len();
        let launches =
            lattice.launches_on(level, &kernel.source(&scales), &kernel.function, &cells);
        let tasks = launches.and_then(|launches| {
            // SAFETY: the builder refuses a case with kernels unless its caller has vouched for them.
            let task = |launch: Launch| unsafe { launch.numbers(&kernel.parameters)?.task() };
            launches.into_iter().map(task).collect::<Result<Vec<_>>>()
        });
        let tasks = tasks.map_err(|error| match error {
            Error::Build(_) => kernel.location.error(error),
            other => other.within(&kernel.location),
        })?;
        tasks.into_iter().try_for_each(|task| lattice.after_each_step_on(level, task))?;
    }
    require_at!(
        kernel,
        count > 0,
        "its `shape` holds no cell's centre; check its position and unit"
    );
    log.fact(&format!("kernel {}", kernel.name), format_args!("{count} cells"));
    Ok(())
}
