//! The links of plain faces that a kernel of their own takes cell by cell: those of free slip, and of
//! halfway bounce-back with a steady velocity.

use bytemuck::{Pod, Zeroable};
use glam::{IVec3, UVec3};
use rayon::prelude::*;

use super::link::{LABEL, LinkSet, WeightedLink};
use crate::device::{Buffer, Program};
use crate::error::Result;
use crate::lattice::geometry::CellMap;
use crate::lattice::partition::Block;
use crate::lattice::storage::{Layout, list_range};
use crate::schedule::Task;

/// Fewer links take less time than one more launch.
const LEAST_LINKS: usize = 1 << 16;
/// `MIRROR_SHIFT` in `cl/lattice/boundary/reflections.cl`.
const MIRROR_SHIFT: u32 = 30;

/// `ReflectingCell` in that file.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct ReflectingCell {
    pub cell: [i32; 3],
    pub directions: u32,
    pub first: u32,
}

pub struct Reflections {
    pub task: Task,
    /// The numbers of all other links.
    pub others: Buffer<u32>,
}

impl Reflections {
    /// There are none unless the fluid has a link buffer, in which the links have these `slots`, and
    /// there are many of them.
    pub fn new(
        block: &Block,
        links: &LinkSet,
        slots: &[u32],
        map: &CellMap,
    ) -> Result<Option<Self>> {
        let (format, device) = (&block.fluid.format, &block.device);
        let is_steady_face = |patch: usize| {
            map.patches[patch].face.is_some() && links.unsteady.iter().all(|state| state.0 != patch)
        };
        let found = links.sorted().zip(slots).map(|(own, &slot)| {
            (slot == u32::MAX && is_steady_face(own.link.boundary as usize))
                .then(|| reflection_of(own, &format.layout))?
        });
        let found: Vec<Option<(ReflectingCell, f64)>> = found.collect();
        let mut all: Vec<_> = found.par_iter().flatten().copied().collect();
        if all.len() < LEAST_LINKS {
            return Ok(None);
        }
        let key = |(own, _): &(ReflectingCell, f64)| {
            (own.directions >> MIRROR_SHIFT, own.cell[2], own.cell[1], own.cell[0])
        };
        all.par_sort_unstable_by_key(|own| (key(own), own.0.directions));
        let mut constants = Vec::new();
        let joined = all.chunk_by(|a, b| key(a) == key(b)).map(|links| {
            let mut cell = links[0].0;
            cell.directions = links.iter().fold(0, |all, own| all | own.0.directions);
            if links.iter().any(|own| own.1 != 0.0) {
                cell.first = constants.len() as u32;
                constants.extend(links.iter().map(|own| own.1));
            }
            cell
        });
        let cells = Buffer::from_slice(device, LABEL, &Vec::from_iter(joined))?;
        let constants =
            Buffer::from_slice(device, LABEL, &format.layout.precision.encode(&constants))?;
        let others =
            Vec::from_iter((0..).zip(&found).filter(|own| own.1.is_none()).map(|own| own.0));

        let source = format.source().include(format.scheme().incoming_kernel());
        let program = Program::build(device, &source.include("lattice/boundary/reflections.cl"))?;
        let launch = block.fluid.launch(&program, "reflect_at_faces", list_range(cells.len()));
        let task = launch
            .buffer(&cells)
            .value(cells.len() as u32)
            .buffer(&constants)
            .value(map.closed_axes())
            .builtin()?;
        Ok(Some(Self { task, others: Buffer::from_slice(device, LABEL, &others)? }))
    }
}

/// The cell and the direction whose population a link returns, if it does, and what it adds.
fn reflection_of(own: &WeightedLink, layout: &Layout) -> Option<(ReflectingCell, f64)> {
    let WeightedLink { link, weights, .. } = own;
    if own.is_deferred || own.term.is_some() || link.group != 0 {
        return None;
    }
    let velocity = |direction: u8| IVec3::from(layout.descriptor.velocities()[direction as usize]);
    let (cell, entering) = (UVec3::from(link.cell).as_ivec3(), velocity(link.direction));
    let (source, leaving, mirror) = match (weights.outgoing, weights.other) {
        (1.0, 0.0) => (cell, -entering, layout.dimensions()),
        (0.0, 1.0) => {
            let (leaving, offset) = (velocity(link.other), link.step_to_other());
            let across = (leaving - entering) / 2;
            let is_specular = across.length_squared() == 1
                && leaving == across - offset
                && entering == -across - offset;
            (cell + offset, leaving, is_specular.then(|| across.abs().max_position())?)
        }
        _ => return None,
    };
    let direction = layout.descriptor.direction(leaving.into())?;
    let directions = (mirror as u32) << MIRROR_SHIFT | 1 << direction;
    let cell = ReflectingCell { cell: source.into(), directions, first: u32::MAX };
    layout.subdomain.cells.contains(source).then_some((cell, weights.prescribed))
}
