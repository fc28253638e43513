//! The nodes of the solids that conduct one scalar, and the conductances between them.
//!
//! Each conductance is a two-point flux approximation: the area that two parts share, over the
//! resistances from their centroids to that area. All is in the units of the coarsest level.

use std::collections::BTreeMap;

use bytemuck::{Pod, Zeroable};
use glam::{DMat3, DVec3, IVec3};
use rayon::prelude::*;

use super::parts::{LevelGeometry, LevelParts, Part, SampledBody, Samples, bits};
use crate::Formula;
use crate::error::{Error, Result, require};
use crate::lattice::boundary::{Boundary, ScalarCondition};
use crate::lattice::geometry::{CellBox, Face, GridSite, GridSize};
use crate::lattice::model::{Conductor, Scalar};

/// A link looks this many cells around it for a node, since a thin edge may have no sample.
const REACH: i32 = 2;

/// A boundary with its task's number and its site on the coarsest level.
pub type SolidSite<'a> = (usize, &'a Boundary, &'a GridSite);
/// The weights of some nodes in the value at a point.
pub type Stencil = Vec<(u32, f64)>;

pub struct Node {
    pub centroid: DVec3,
    pub volume: f64,
    pub task: u32,
    /// The side of its cell.
    pub spacing: f32,
}

/// `Edge` in `cl/lattice/conduction/solids.cl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Edge {
    pub other: u32,
    pub conductance: f32,
}

/// Where a node touches a boundary. It gains that boundary's formula times `factor`, less its own
/// value times `conductance`.
pub struct Term {
    pub node: u32,
    pub task: usize,
    pub at: DVec3,
    pub factor: f64,
    pub conductance: f64,
}

pub struct Network {
    pub nodes: Vec<Node>,
    /// Each node's edges start at its entry, and a last entry has their number.
    pub first_edges: Vec<u32>,
    pub edges: Vec<Edge>,
    /// In the order of their nodes.
    pub terms: Vec<Term>,
    /// Each with its volume, by task.
    pub conductors: BTreeMap<usize, (Conductor, f64)>,
    /// By task, a flux or a value less the scalar's reference, and whether it is a value.
    pub conditions: BTreeMap<usize, (Formula, bool)>,
    pub domain: GridSize,
    levels: Vec<LevelParts>,
    /// The task on each face, which it lacks if it is periodic.
    faces: [Option<usize>; 6],
    samples: Samples,
}

/// What one node touches.
#[derive(Default)]
struct Contacts {
    /// The nodes above it, and those on a coarser level.
    edges: Vec<Edge>,
    /// For each boundary, its task, the area as a vector, the conductance and a place.
    boundaries: Vec<(usize, DVec3, f64, DVec3)>,
}

impl Network {
    /// There is none unless a body conducts the scalar.
    pub fn new(
        scalar: &Scalar,
        sites: &[SolidSite<'_>],
        levels: Vec<LevelGeometry>,
    ) -> Result<Option<Self>> {
        let (mut conductors, mut conditions) = (BTreeMap::new(), BTreeMap::new());
        let (mut bodies, mut faces) = (Vec::new(), [None; 6]);
        for &(task, boundary, site) in sites {
            let condition =
                boundary.values.scalar(&scalar.name).filter(|_| boundary.kind().is_impermeable());
            let conductor = condition.and_then(ScalarCondition::conductor);
            conductors.extend(conductor.map(|own| (task, (own.clone(), 0.0))));
            let given = condition.and_then(|own| own.stored(scalar.reference));
            conditions.extend(given.map(|own| (task, own)));
            site.face().into_iter().for_each(|face| faces[face as usize] = Some(task));
            if let GridSite::Obstacle(own) = site
                && !own.obstacle.is_sheet()
            {
                let (conducts, is_kept) = (conductors.contains_key(&task), condition.is_some());
                bodies.push(SampledBody { task, obstacle: &own.obstacle, conducts, is_kept });
            }
        }
        if conductors.is_empty() {
            return Ok(None);
        }
        let domain = levels[0].grid;
        let levels =
            levels.into_iter().map(|own| LevelParts::new(own, &bodies)).collect::<Result<_>>()?;
        let (nodes, first_edges, edges, terms) = Default::default();
        let samples = Samples::new(domain.dimensions);
        let mut own = Self {
            nodes,
            first_edges,
            edges,
            terms,
            conductors,
            conditions,
            domain,
            levels,
            faces,
            samples,
        };
        own.number_nodes()?;
        own.connect();
        Ok(Some(own))
    }

    fn number_nodes(&mut self) -> Result<()> {
        for LevelParts { geometry, window, rows } in &mut self.levels {
            let (frame, volume) =
                (geometry.frame, geometry.frame.measure(self.domain.dimensions) / 64.0);
            let parts = window
                .rows()
                .zip(rows)
                .flat_map(|(first, parts)| parts.iter_mut().map(move |own| (first, own)));
            for (first, part) in parts.filter(|own| own.1.node.is_some()) {
                part.node = Some(self.nodes.len() as u32);
                let centroid = frame.point_to_coarsest(
                    first.with_x(part.x).as_dvec3() + self.samples.centroid(part.mask),
                );
                let volume = volume * f64::from(part.mask.count_ones());
                self.conductors.entry(part.task as usize).and_modify(|own| own.1 += volume);
                self.nodes.push(Node {
                    centroid,
                    volume,
                    task: part.task,
                    spacing: frame.measure(1) as f32,
                });
            }
        }
        if self.nodes.len() >= 1 << 28 {
            return Err(Error::Memory(
                "the solids that conduct have more than 2^28 cells".to_owned(),
            ));
        }
        for (task, (_, volume)) in &self.conductors {
            require!(
                *volume > 0.0,
                "the solid of task {task} conducts, but no part of it in the domain and outside the earlier bodies is a quarter of a cell thick"
            );
        }
        Ok(())
    }

    fn connect(&mut self) {
        let rows = self
            .levels
            .par_iter()
            .flat_map(|level| level.rows.par_iter().enumerate().map(move |row| (level, row)));
        let found = rows.flat_map_iter(|(level, (row, parts))| {
            let (own, first) = (&*self, level.window.row(row));
            parts.iter().filter_map(move |part| {
                Some(own.contacts(level, first.with_x(part.x), (part, part.node?)))
            })
        });
        let (mut edges, found) = (Vec::new(), found.collect::<Vec<_>>());
        for (node, contacts) in (0..).zip(found) {
            edges.extend(
                contacts
                    .edges
                    .iter()
                    .flat_map(|&own| [(node, own), (own.other, Edge { other: node, ..own })]),
            );
            for (task, area, conductance, at) in contacts.boundaries {
                let Some(&(_, is_held)) = self.conditions.get(&task) else { continue };
                let [factor, conductance] =
                    if is_held { [conductance; 2] } else { [area.length(), 0.0] };
                self.terms.push(Term { node, task, at, factor, conductance });
            }
        }
        edges.par_sort_by_key(|own| own.0);
        let first = |node: u32| edges.partition_point(|own| own.0 < node) as u32;
        self.first_edges = (0..self.nodes.len() as u32 + 1).into_par_iter().map(first).collect();
        self.edges = edges.into_iter().map(|own| own.1).collect();
    }

    fn contacts(&self, level: &LevelParts, cell: IVec3, (part, node): (&Part, u32)) -> Contacts {
        let (mut found, frame, samples) = (Contacts::default(), level.geometry.frame, self.samples);
        let domain = level.geometry.cells.domain;
        for face in Face::ALL.into_iter().filter(|own| own.axis() < domain.dimensions) {
            let (axis, step) = (face.axis(), face.outward());
            let mut touch = |(cell, hit): (IVec3, u64), task: usize, other: Option<u32>| {
                if hit == 0 || other == Some(node) {
                    return;
                }
                let behind = step.as_dvec3() / f64::from(2 * samples.side);
                let at = frame.point_to_coarsest(cell.as_dvec3() + samples.centroid(hit) - behind);
                let area = f64::from(hit.count_ones() * samples.side as u32) / 64.0
                    * frame.measure(domain.dimensions - 1);
                let resistance = |node| self.resistance(node, at, DVec3::AXES[axis]);
                match other {
                    Some(other) => {
                        let conductance = (area / (resistance(node) + resistance(other))) as f32;
                        found.edges.push(Edge { other, conductance });
                    }
                    None => found.add_boundary(
                        task,
                        area * step.as_dvec3(),
                        area / resistance(node),
                        at,
                    ),
                }
            };
            let mut touch_all = |hit: (IVec3, u64), parts: &[Part]| {
                for other in parts.iter().filter(|own| own.node.is_none() || face.is_upper()) {
                    touch((hit.0, hit.1 & other.mask), other.task as usize, other.node);
                }
            };
            let [inside, beyond] = samples.beside(part.mask, axis, face.is_upper());
            touch_all((cell, inside), level.of_cell(cell));
            let (next, place) = (cell + step, cell + step + frame.origin);
            let image = domain.wrapped(place) - frame.origin;
            if let Some(task) = self.faces[face as usize].filter(|_| !domain.contains(place)) {
                touch((next, beyond), task, None);
            } else if level.owns(image) {
                touch_all((next, beyond), level.of_cell(image));
            } else {
                for bit in bits(beyond) {
                    let point = frame.point_to_coarsest(next.as_dvec3() + samples.centre(bit));
                    let coarser =
                        self.locate(point).filter(|own| own.0.geometry.frame.depth < frame.depth);
                    let other = coarser.and_then(|(level, cell, sample)| {
                        level.of_cell(cell).iter().find(|own| own.mask & sample != 0)
                    });
                    other
                        .into_iter()
                        .for_each(|other| touch((next, 1 << bit), other.task as usize, other.node));
                }
            }
        }
        found
    }

    /// That of a unit of area with this normal, from a node's centroid on.
    fn resistance(&self, node: u32, at: DVec3, normal: DVec3) -> f64 {
        let node = &self.nodes[node as usize];
        let least = f64::from(node.spacing) / f64::from(2 * self.samples.side);
        self.way(node.centroid, at).dot(normal).abs().max(least) / self.conductor(node).conductivity
    }

    pub fn conductor(&self, node: &Node) -> &Conductor {
        &self.conductors[&(node.task as usize)].0
    }

    pub fn edges_of(&self, node: usize) -> &[Edge] {
        &self.edges[self.first_edges[node] as usize..self.first_edges[node + 1] as usize]
    }

    /// The shortest way between two points, which may cross a periodic face.
    fn way(&self, from: DVec3, to: DVec3) -> DVec3 {
        let (way, size) = (to - from, self.domain.as_ivec3().as_dvec3());
        DVec3::select(self.is_periodic(), way - size * (way / size).round(), way)
    }

    fn is_periodic(&self) -> glam::BVec3 {
        [0, 2, 4].map(|face| self.faces[face].is_none()).into()
    }

    /// The level that owns a point, with its cell and the bit of its sample.
    fn locate(&self, point: DVec3) -> Option<(&LevelParts, IVec3, u64)> {
        let size = self.domain.as_ivec3().as_dvec3();
        let point = DVec3::select(self.is_periodic(), point.rem_euclid(size), point);
        self.levels.iter().rev().find_map(|level| {
            let place = level.geometry.frame.point_on_level(point);
            let cell = place.floor().as_ivec3();
            level.owns(cell).then(|| (level, cell, self.samples.bit_at(place.fract_gl())))
        })
    }

    /// The nodes in the cell that has a point.
    pub fn nodes_at(&self, point: DVec3) -> impl Iterator<Item = u32> {
        let parts = self.locate(point).map_or(&[][..], |(level, cell, _)| level.of_cell(cell));
        parts.iter().filter_map(|own| own.node)
    }

    /// The node whose part has a point.
    pub fn node_holding(&self, point: DVec3) -> Option<u32> {
        let inside = point.min(self.domain.as_ivec3().as_dvec3() * (1.0 - f64::EPSILON));
        let (level, cell, sample) = self.locate(inside)?;
        level.of_cell(cell).iter().find(|own| own.mask & sample != 0)?.node
    }

    /// The node of a task that is nearest to a point, among cells of this side around it.
    pub fn node_near(&self, task: usize, point: DVec3, spacing: f64) -> Option<u32> {
        let within = |reach: i32| {
            let steps = CellBox {
                min: -reach * self.domain.diagonal(),
                max: reach * self.domain.diagonal() + 1,
            };
            let nodes =
                steps.cells().flat_map(|step| self.nodes_at(point + spacing * step.as_dvec3()));
            let distance =
                |&node: &u32| self.way(self.nodes[node as usize].centroid, point).length_squared();
            nodes
                .filter(|&own| self.nodes[own as usize].task as usize == task)
                .min_by(|a, b| distance(a).total_cmp(&distance(b)))
        };
        (0..=REACH).find_map(within)
    }

    /// The node that a link meets at a point of a task's surface, and the resistance between them.
    pub fn contact(
        &self,
        task: usize,
        (point, normal): (DVec3, DVec3),
        spacing: f64,
    ) -> Option<(u32, f64)> {
        let node =
            self.node_near(task, point - normal * spacing / f64::from(self.samples.side), spacing)?;
        Some((node, self.resistance(node, point, normal)))
    }

    /// Extrapolates from a node, with the gradient that fits its neighbours in the same body.
    pub fn stencil(&self, node: u32, point: DVec3) -> Stencil {
        let own = &self.nodes[node as usize];
        let (way, mut stencil) = (self.way(own.centroid, point), vec![(node, 1.0)]);
        if way == DVec3::ZERO {
            return stencil;
        }
        let others = self
            .edges_of(node as usize)
            .iter()
            .filter(|edge| self.nodes[edge.other as usize].task == own.task);
        let arms = Vec::from_iter(others.map(|edge| {
            (edge.other, self.way(own.centroid, self.nodes[edge.other as usize].centroid))
        }));
        // Across a plate of one cell nothing fixes the gradient, and the first term makes it zero.
        let least = DMat3::IDENTITY * 1e-3 * f64::from(own.spacing).powi(2);
        let squares = arms.iter().fold(least, |sum, &(_, arm)| {
            sum + DMat3::from_cols(arm * arm.x, arm * arm.y, arm * arm.z)
        });
        let solved = squares.inverse() * way;
        stencil.extend(arms.iter().map(|&(other, arm)| (other, solved.dot(arm))));
        stencil[0].1 -= stencil[1..].iter().map(|own| own.1).sum::<f64>();
        stencil
    }
}

impl Contacts {
    /// The areas of a tilted surface's steps add up as vectors, unless they face each other.
    fn add_boundary(&mut self, task: usize, area: DVec3, conductance: f64, at: DVec3) {
        match self.boundaries.iter_mut().find(|own| own.0 == task && own.1.dot(area) >= 0.0) {
            Some(own) => {
                *own = (
                    task,
                    own.1 + area,
                    own.2 + conductance,
                    own.3.lerp(at, conductance / (own.2 + conductance)),
                )
            }
            None => self.boundaries.push((task, area, conductance, at)),
        }
    }
}
