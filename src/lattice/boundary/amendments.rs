//! The kernels that amend the populations of some links once those are gathered: the wall model's
//! flux of a scalar, the fade of bodies, and the turbulence of an inlet.

use std::ops::Range;

use super::advection::AdvectedLinks;
use super::fade::{FadingLink, end_of_fade, fade_task, fading_links};
use super::link::{LABEL, LinkBuffers};
use super::turbulent_inlet::InletMode;
use super::wall_model::{ModelledWalls, WallLink};
use super::{BoundaryTable, LinkGroup, LinkSet, ScalarCondition};
use crate::Formula;
use crate::device::{Buffer, Program, Source};
use crate::error::Result;
use crate::formula::Emitter;
use crate::lattice::geometry::LinkFinder;
use crate::lattice::partition::Block;
use crate::lattice::storage::list_range;
use crate::schedule::{Launch, Task};

/// An amendment to the links of one block.
pub enum Amendment<'a> {
    WallTransfer { walls: &'a ModelledWalls<'a>, links: Vec<WallLink>, scalar: usize },
    Fade(Vec<FadingLink>),
    InletTurbulence { links: Range<u32>, modes: Vec<InletMode>, state: [Formula; 4] },
}

impl<'a> Amendment<'a> {
    /// The amendments of each block's fluid. Its links must be in their final order.
    pub fn of_fluid(
        finder: LinkFinder<'_>,
        boundaries: &BoundaryTable,
        sets: &[LinkSet],
    ) -> Vec<Vec<Self>> {
        let mut all = Vec::from_iter(sets.iter().map(|_| Vec::new()));
        if boundaries.iter().any(|own| own.values.fade.is_some()) {
            for (own, set) in all.iter_mut().zip(sets) {
                own.push(Self::Fade(fading_links(finder.map.grid, boundaries, set)));
            }
        }
        for (index, (patch, boundary)) in
            finder.map.patches.iter().zip(boundaries.iter()).enumerate()
        {
            let Some((face, inlet)) = patch.face.zip(boundary.turbulence.as_ref()) else {
                continue;
            };
            let modes = inlet.modes(finder, face, &boundary.values);
            for (own, set) in all.iter_mut().zip(sets) {
                let (modes, state) = (modes.clone(), boundary.values.state());
                own.extend(set.links_of(index).map(|links| Self::InletTurbulence {
                    links,
                    modes,
                    state,
                }));
            }
        }
        all
    }

    /// The same for one scalar in one block. A wall that prescribes the flux needs no model.
    pub fn of_scalar(
        boundaries: &BoundaryTable,
        (set, walls): (&LinkSet, &'a Option<ModelledWalls<'a>>),
        (scalar, name): (usize, &str),
    ) -> Vec<Self> {
        let is_held = |patch: usize| {
            matches!(
                boundaries[patch].values.scalar(name),
                Some(ScalarCondition::Dirichlet(_) | ScalarCondition::Conjugate(_))
            )
        };
        let links = walls.iter().map(|walls| (walls, walls.links_among(set, is_held)));
        let held = links.filter(|own| !own.1.is_empty());
        held.map(|(walls, links)| Self::WallTransfer { walls, links, scalar }).collect()
    }

    /// Appends its kernel to the source of the links' program, if it needs that program's formulas.
    pub fn include(&self, source: Source) -> Source {
        match self {
            Self::WallTransfer { .. } => source.include("lattice/boundary/wall_transfer.cl"),
            Self::Fade(_) => source.include("lattice/boundary/fade.cl"),
            Self::InletTurbulence { .. } => source,
        }
    }

    /// The first step from which it changes no link but those of a face.
    pub fn end(&self) -> u64 {
        match self {
            Self::WallTransfer { .. } => u64::MAX,
            Self::Fade(links) => end_of_fade(links),
            Self::InletTurbulence { .. } => 0,
        }
    }

    /// Whether it runs after the corrections of the groups, and not before them.
    pub fn follows_corrections(&self) -> bool {
        matches!(self, Self::Fade(_))
    }

    /// With `advected`, the correction of a scalar's advective form follows.
    pub fn task(
        &self,
        block: &Block,
        (program, buffers): (&Program, &LinkBuffers),
        groups: &Buffer<LinkGroup>,
        advected: Option<&AdvectedLinks>,
    ) -> Result<Task> {
        let (device, clock) = (&block.device, &block.fluid.memory);
        match self {
            Self::WallTransfer { walls, links, scalar } => {
                let own = &block.scalars[*scalar];
                let launch = Launch::new(program, "add_wall_transfer", list_range(links.len()));
                let launch = launch.buffer(&buffers.links).buffer(&buffers.populations);
                let launch = launch.buffer(&buffers.weights).buffer(&buffers.numbers).flips(clock);
                let launch = launch.buffer(&Buffer::from_slice(device, LABEL, links)?);
                let launch = launch
                    .value(links.len() as u32)
                    .buffer(&walls.walls.states)
                    .buffer(&walls.records);
                let launch = block.bind_grid(launch).value(own.scalar.diffusivity as f32);
                let launch = block.bind_published(
                    launch.value(u32::from(advected.is_some())).current(&own.values),
                );
                advected.iter().fold(launch, |launch, own| own.bind_contacts(launch)).builtin()
            }
            Self::Fade(links) => fade_task(block, (program, buffers), links, groups),
            Self::InletTurbulence { links, modes, state } => {
                let mut emitter = Emitter::default();
                let source =
                    block.fluid.format.source().define("INLET_STATE", emitter.emit_vector(state));
                let program =
                    Program::build(device, &source.include("lattice/boundary/turbulent_inlet.cl"))?;
                let numbers = block.layout().precision.encode(&emitter.numbers);
                let launch = Launch::new(&program, "add_inlet_turbulence", list_range(links.len()));
                let launch = launch.buffer(&buffers.links).value(links.start).value(links.end);
                let launch = launch.buffer(&buffers.populations);
                let launch = launch
                    .buffer(&Buffer::from_slice(device, LABEL, modes)?)
                    .value(modes.len() as u32);
                launch.buffer(&Buffer::from_slice(device, LABEL, &numbers)?).flips(clock).builtin()
            }
        }
    }
}
