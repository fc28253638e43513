//! The wall model on the devices: the state of each element of a wall, and the links that use it.

use bytemuck::{Pod, Zeroable};
use glam::IVec3;
use rayon::prelude::*;

use super::link::{LABEL, LinkSet, WeightedLink};
use super::{Boundary, BoundaryTable};
use crate::device::{Buffer, Program, Source};
use crate::error::{Result, require};
use crate::formula::Emitter;
use crate::lattice::geometry::{
    Classification, EDGE_REACH, LinkFinder, NearbyEdge, WallElement, WallElements,
};
use crate::lattice::model::{Collision, WallModel};
use crate::lattice::partition::Block;
use crate::lattice::storage::{PopulationFormat, list_range};
use crate::schedule::{Launch, Task};

/// `WallState` in `cl/lattice/model/wall/state.cl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct WallState {
    pub slip: [f32; 3],
    pub normal_speed: f32,
    pub stress: [f32; 3],
    pub viscosity: f32,
    pub share: f32,
    pub is_at_edge: u32,
}

/// `WallEdge` in `cl/lattice/boundary/kutta.cl`.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct EdgeRecord {
    pub away: [f32; 3],
    pub distance: f32,
    pub cosine: f32,
}

/// `WallElement` in `cl/lattice/boundary/wall_element.cl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct ElementRecord {
    pub cell: [i32; 3],
    pub sample: [i32; 3],
    pub boundary: u32,
    pub model: u32,
    pub normal: [f32; 3],
    pub distance: f32,
    pub height: f32,
    pub viscosity: f32,
    pub roughness: f32,
    pub edge_count: u32,
}

/// `WallLink` in `cl/lattice/boundary/wall_element.cl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct WallLink {
    pub link: u32,
    pub element: u32,
    pub gain: f32,
    pub area: f32,
    pub resistance: f32,
}

/// `SlipLink` in `cl/lattice/boundary/wall_slip.cl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct SlipLink {
    pub element: u32,
    pub normal: [f32; 3],
    pub gain: f32,
}

/// What `gather_links` needs for the slip of a block's walls.
pub struct SlipLinks {
    /// An entry for each link from `first` on. That of a link without a model has no element.
    links: Buffer<SlipLink>,
    first: u32,
    states: Buffer<WallState>,
}

impl SlipLinks {
    /// Binds `SLIP_PARAMETERS`.
    pub fn bind(&self, launch: Launch) -> Launch {
        launch
            .buffer(&self.links)
            .value(self.first)
            .value(self.links.len() as u32)
            .buffer(&self.states)
    }
}

/// The modelled walls of one block, apart from their parameters.
pub struct BlockWalls {
    pub geometry: WallElements,
    /// They follow from the flow alone, so no checkpoint holds them.
    pub states: Buffer<WallState>,
}

impl BlockWalls {
    pub fn new(block: &Block, geometry: WallElements) -> Result<Self> {
        Ok(Self {
            states: Buffer::zeroed(&block.device, LABEL, geometry.elements.len())?,
            geometry,
        })
    }

    /// The cells that the model samples, before wrapping.
    pub fn sampled_cells(&self) -> impl Iterator<Item = IVec3> {
        self.geometry.elements.iter().map(|own| own.cell + own.to_sample)
    }
}

/// The modelled walls of one block, with their present parameters.
pub struct ModelledWalls<'a> {
    finder: LinkFinder<'a>,
    classification: &'a Classification,
    pub walls: &'a BlockWalls,
    pub records: Buffer<ElementRecord>,
    /// Brings the states up to date.
    pub update: Task,
}

/// The source of the kernel that finds the states, with the `case`s of the walls that move.
pub fn wall_model_source(format: &PopulationFormat, cases: &str) -> Source {
    let laws = WallModel::ALL.iter().map(|&model| format!("DO({}, {model}) ", model as u32));
    let source = (format.source().define("MOVING_CASES", cases))
        .define("EDGE_REACH", format!("{EDGE_REACH:?}f"))
        .define("FOR_WALL_MODELS(DO)", laws.collect::<String>());
    let kernels = WallModel::ALL.iter().map(|model| model.definition().kernel);
    kernels.fold(source, Source::include).include("lattice/boundary/wall_model.cl")
}

impl<'a> ModelledWalls<'a> {
    /// There are none in a block that has no element. `collisions` has the collision of each entry
    /// of the map's `collision_tasks`.
    pub fn new(
        block: &Block,
        (finder, classification): (LinkFinder<'a>, &'a Classification),
        walls: &'a BlockWalls,
        boundaries: &BoundaryTable,
        collisions: &[Option<Collision>],
    ) -> Result<Option<Self>> {
        let (device, layout, elements) = (&block.device, block.layout(), &walls.geometry.elements);
        if elements.is_empty() {
            return Ok(None);
        }
        let roughness =
            elements.iter().map(|own| boundaries[own.patch].roughness).fold(0.0, f64::max);
        require!(
            roughness <= Boundary::ROUGHEST,
            "a sand roughness is {roughness} cells of a finer level, and can be at most {}; refine that wall less",
            Boundary::ROUGHEST
        );
        let edge = |own: &NearbyEdge| EdgeRecord {
            away: own.away.as_vec3().into(),
            distance: own.distance as f32,
            cosine: own.cosine as f32,
        };
        let record = |own: &WallElement| {
            let (boundary, collision) =
                (&boundaries[own.patch], finder.map.collision_at(own.cell, collisions));
            ElementRecord {
                cell: own.cell.into(),
                sample: layout.subdomain.stored_place(own.cell + own.to_sample).into(),
                boundary: own.patch as u32,
                model: boundary.wall_model.map_or(0, |model| model as u32),
                normal: own.normal.as_vec3().into(),
                distance: own.distance as f32,
                height: own.height as f32,
                // Forces may be read before there is a collision.
                viscosity: collision.map_or(1.0, |own| own.viscosity() as f32),
                roughness: boundary.roughness as f32,
                edge_count: own.edges.len() as u32,
            }
        };
        let records: Vec<ElementRecord> = elements.par_iter().map(record).collect();
        let records = Buffer::from_slice(device, LABEL, &records)?;
        // Few elements need their edges, so those lie apart from what all of them read.
        let edges =
            |own: &WallElement| [0, 1].map(|k| own.edges.get(k).map(edge).unwrap_or_default());
        let edges: Vec<[EdgeRecord; 2]> = elements.par_iter().map(edges).collect();
        let edges = Buffer::from_slice(device, LABEL, &edges)?;

        let (mut emitter, all) = (Emitter::default(), boundaries.iter().enumerate());
        let moving = all.filter(|(_, own)| own.wall_model.is_some() && own.values.moves());
        let cases = moving.map(|(patch, own)| {
            format!("case {patch}: return {}; ", emitter.emit_vector(&own.values.state()))
        });
        let source = wall_model_source(&block.fluid.format, &cases.collect::<String>());
        let numbers =
            Buffer::from_slice(device, LABEL, &layout.precision.encode(&emitter.numbers))?;
        let (program, count) = (Program::build(device, &source)?, elements.len());
        let launch = block.fluid.launch(&program, "model_walls", list_range(count));
        let launch = launch.buffer(&records).buffer(&edges).value(count as u32).buffer(&numbers);
        let update = launch.buffer(&walls.states).builtin()?;
        Ok(Some(Self { finder, classification, walls, records, update }))
    }

    /// The slip of the fluid's links, which must be in their final order.
    pub fn slip_links(&self, links: &LinkSet) -> Result<SlipLinks> {
        let element = |own: &WeightedLink| self.walls.geometry.of_link(own.cut as usize);
        let is_modelled = |own: &WeightedLink| element(own).is_some();
        let first = links.sorted().position_first(is_modelled).unwrap_or(0);
        let end = links.sorted().position_last(is_modelled).map_or(0, |last| last + 1);
        let slip_link = |own: &WeightedLink| match element(own) {
            Some(element) => {
                let normal = self.finder.wall_normal(&self.classification.links[own.cut as usize]);
                SlipLink { element, normal: normal.as_vec3().into(), gain: own.gain }
            }
            None => SlipLink { element: u32::MAX, ..SlipLink::zeroed() },
        };
        let all: Vec<SlipLink> = links.sorted().take(end).skip(first).map(slip_link).collect();
        let (states, links) =
            (self.walls.states.clone(), Buffer::from_slice(self.records.device(), LABEL, &all)?);
        Ok(SlipLinks { links, first: first as u32, states })
    }

    /// Those of the links that belong to an element, on the patches that `is_chosen` admits.
    pub fn links_among(
        &self,
        links: &LinkSet,
        is_chosen: impl Fn(usize) -> bool + Sync,
    ) -> Vec<WallLink> {
        let wall_link = |(index, own): (usize, &WeightedLink)| {
            let cut = &self.classification.links[own.cut as usize];
            let element = self.walls.geometry.of_link(own.cut as usize)?;
            (is_chosen(cut.intersection.boundary) && own.gain != 0.0).then(|| WallLink {
                link: index as u32,
                element,
                gain: own.gain,
                area: cut.intersection.area_along(self.finder.velocity(cut.direction).into())
                    as f32,
                resistance: links.contacts.get(&own.cut).map_or(0.0, |own| own.resistance as f32),
            })
        };
        links.sorted().enumerate().filter_map(wall_link).collect()
    }
}
