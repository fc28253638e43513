//! The fade of a body into a stream, which avoids the sound of an impulsive start.

use bytemuck::{Pod, Zeroable};
use glam::UVec3;
use rayon::prelude::*;

use super::link::{LABEL, LinkBuffers, WeightedLink};
use super::{BoundaryTable, LinkGroup, LinkSet};
use crate::device::{Buffer, Program};
use crate::error::Result;
use crate::lattice::geometry::GridSize;
use crate::lattice::partition::Block;
use crate::lattice::storage::list_range;
use crate::schedule::{Launch, Schedule, Task};

/// `FadingLink` in `cl/lattice/boundary/fade.cl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct FadingLink {
    pub link: u32,
    pub steps: f32,
    pub stream: [f32; 3],
}

/// The links of a block whose boundaries fade in.
pub fn fading_links(grid: GridSize, boundaries: &BoundaryTable, set: &LinkSet) -> Vec<FadingLink> {
    let fading = |(index, WeightedLink { link, .. }): (usize, &WeightedLink)| {
        let (stream, steps) = boundaries[link.boundary as usize].values.fade.as_ref()?;
        let at = grid.centre(UVec3::from(link.cell).as_ivec3()).into();
        let stream = [0, 1, 2].map(|k| stream.get(k).map_or(0.0, |u| u.evaluate(at, 0.0) as f32));
        Some(FadingLink { link: index as u32, steps: *steps as f32, stream })
    };
    set.sorted().enumerate().filter_map(fading).collect()
}

/// The first step in which no link fades.
pub fn end_of_fade(links: &[FadingLink]) -> u64 {
    links.iter().map(|own| own.steps.ceil() as u64).max().unwrap_or(0)
}

pub fn fade_task(
    block: &Block,
    (program, buffers): (&Program, &LinkBuffers),
    links: &[FadingLink],
    groups: &Buffer<LinkGroup>,
) -> Result<Task> {
    let launch = Launch::new(program, "fade_links", list_range(links.len()));
    let launch = launch.buffer(&buffers.links).buffer(&buffers.populations).buffer(groups);
    let launch = launch.buffer(&Buffer::from_slice(&block.device, LABEL, links)?);
    let (clock, launch) = (&block.fluid.memory, launch.value(links.len() as u32));
    let (end, fade) = (end_of_fade(links), launch.flips(clock).builtin()?);
    Ok(Task::choose(clock, move |step| step < end, [Schedule::new(), fade.into()]))
}
