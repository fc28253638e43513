//! Reads what the wall model finds at some elements. Each function takes the numbers of the
//! elements in each block of this rank, and returns the values of all ranks in that order.

use bytemuck::Pod;

use crate::device::Buffer;
use crate::error::Result;
use crate::lattice::boundary::WallState;
use crate::lattice::step::LevelView;
use crate::lattice::storage::list_range;
use crate::schedule::Launch;

const KERNELS: &str = "lattice/measure/wall_resistance.cl";

pub fn wall_states(view: &LevelView<'_>, elements: &[Vec<u32>]) -> Result<Vec<WallState>> {
    view.step.wall_model.run(1)?;
    gather(view, elements, |n| Ok(view.step.topology.walls[n].states.clone()))
}

/// A scalar's difference from its reference at each element's sample, and the further difference
/// to the wall for each unit of its flux. The states must be up to date.
pub fn scalars_at_walls(
    view: &LevelView<'_>,
    scalar: usize,
    elements: &[Vec<u32>],
) -> Result<Vec<[f32; 2]>> {
    gather(view, elements, |n| {
        let (block, records) = (&view.blocks[n], &view.step.wall_records[n]);
        let source = || block.fluid.format.source().include(KERNELS);
        let (program, own) =
            (block.programs.get(&block.device, KERNELS, source)?, &block.scalars[scalar]);
        let found = Buffer::pooled(&block.device, "probes", records.len())?;
        let launch = Launch::new(&program, "sample_wall_resistance", list_range(records.len()));
        let launch = block.bind_grid(launch).buffer(records).value(records.len() as u32);
        let launch =
            launch.buffer(&view.step.topology.walls[n].states).value(own.scalar.diffusivity as f32);
        launch.current(&own.values).buffer(&found).builtin()?.run().map(|()| found)
    })
}

/// `of_block` gives a value for every element of the n-th block.
fn gather<T: Pod>(
    view: &LevelView<'_>,
    elements: &[Vec<u32>],
    of_block: impl Fn(usize) -> Result<Buffer<T>>,
) -> Result<Vec<T>> {
    let mut values = Vec::new();
    for (n, wanted) in elements.iter().enumerate() {
        let (Some(&first), Some(&last)) = (wanted.iter().min(), wanted.iter().max()) else {
            continue;
        };
        let all = of_block(n)?.view(first as usize..=last as usize)?.to_vec()?;
        values.extend(wanted.iter().map(|&element| all[(element - first) as usize]));
    }
    view.partition.ranks().concat(values)
}
