//! The mesh on which a wall's results are given, and the interpolation onto it.

use std::collections::HashMap;
use std::f64::consts::PI;

use glam::DVec3;
use ndarray::{Array2, ArrayView2};
use rayon::prelude::*;

use crate::error::Result;
use crate::lattice::{WallPoint, Wetted};
use crate::mesh::{Bounds, Form, KdTree, Shape, cut_into_cells, vector_area};
use crate::setup::flow::{FlowSetup, Wall};

/// A polygon takes its values from the probe's points within this many cells.
const RADIUS: f64 = 1.75;
/// It is wetted if there is one within this many. No place on a plane is farther from one.
const NEAREST: f64 = 1.25;
/// The two sides of a sheet are drawn this many cells from it, so that each hides the other.
const SHEET_OFFSET: f64 = 0.01;

/// In lattice units.
pub(super) struct SurfaceMesh {
    pub points: Vec<DVec3>,
    /// They face the fluid. In 2D each has two points.
    pub polygons: Vec<Vec<u32>>,
    /// Each polygon's area times its normal.
    pub areas: Vec<DVec3>,
    /// For each polygon, the probe's points with their weights. A dry polygon has none.
    weights: Vec<Vec<(u32, f32)>>,
}

/// Where the fluid may touch the surface of a shape.
#[derive(Clone, Copy, PartialEq)]
enum Side {
    Front,
    Back,
    Both,
    /// The shape is open, and may face either way.
    Unknown,
    /// The shape is an operand of a boolean, whose surface has only parts of it.
    Operand,
}

impl SurfaceMesh {
    pub fn new(flow: &FlowSetup, wall: Wall, points: &[WallPoint]) -> Result<Self> {
        let (size, is_flat) = (DVec3::from(flow.grid.far_corner()), flow.grid.dimensions() == 2);
        let (shapes, domain) = shapes_of(flow, wall)?;
        let tree = KdTree::new(points.iter().map(|own| own.at.into()).zip(0..).collect());
        let nearby = Nearby { points, tree, size };
        let mut found = Vec::new();
        for (shape, side) in shapes {
            let across =
                shape.bounds().size().into_iter().fold(0.0, f64::max).min(size.max_element());
            let mesh =
                shape.to_mesh(((PI * across) as usize).clamp(32, 512).next_multiple_of(4))?;
            found.par_extend((0..mesh.triangles().len()).into_par_iter().flat_map_iter(|n| {
                let mut parts = Vec::new();
                cut_into_cells(mesh.corners(n), &domain, is_flat, &mut parts);
                parts.into_iter().flat_map(|polygon| nearby.wetted_sides(polygon, side))
            }));
        }
        let (mut all, mut known) = (
            Self {
                points: Vec::new(),
                polygons: Vec::new(),
                areas: Vec::new(),
                weights: Vec::new(),
            },
            HashMap::new(),
        );
        for (polygon, weights) in found {
            let indices = polygon.iter().map(|&point| {
                *known.entry((point * 1e6).round().as_i64vec3()).or_insert_with(|| {
                    all.points.push(point);
                    all.points.len() as u32 - 1
                })
            });
            all.polygons.push(indices.collect());
            all.areas.push(vector_area(&polygon));
            all.weights.push(weights);
        }
        Ok(all)
    }

    pub fn is_wetted(&self, polygon: usize) -> bool {
        !self.weights[polygon].is_empty()
    }

    /// Turns a row for each of the probe's points into a row for each polygon.
    pub fn interpolate(&self, rows: ArrayView2<'_, f64>) -> Array2<f64> {
        Array2::from_shape_fn((self.polygons.len(), rows.ncols()), |(polygon, column)| {
            let terms = self.weights[polygon].iter();
            terms.map(|&(n, weight)| f64::from(weight) * rows[[n as usize, column]]).sum()
        })
    }
}

/// The shapes of a wall in lattice units, and the box beyond which they are left out.
fn shapes_of(flow: &FlowSetup, wall: Wall) -> Result<(Vec<(Shape, Side)>, Bounds)> {
    let (grid, mut shapes) = (&flow.grid, Vec::new());
    let mut domain = Bounds { min: [0.0; 3], max: grid.far_corner() };
    match wall {
        Wall::Face(n) => {
            // This box has the face as its only side that is not left out.
            let (face, mut min, mut max) =
                (flow.faces[n].face, [-2.0; 3], domain.max.map(|side| side + 2.0));
            let axis = face.axis();
            if face.is_upper() {
                min[axis] = domain.max[axis]
            } else {
                max[axis] = 0.0
            }
            (domain.min[axis], domain.max[axis]) = (-1.0, domain.max[axis] + 1.0);
            shapes.push((Shape::cuboid(min, max)?, Side::Front));
        }
        Wall::Body(n) => {
            let body = &flow.bodies[n];
            for k in (0..3).filter(|&k| body.periodic[k]) {
                (domain.min[k], domain.max[k]) = (-domain.max[k], 2.0 * domain.max[k]);
            }
            for part in &body.parts {
                let side = match body.wetted {
                    Wetted::Both => Side::Both,
                    _ if matches!(part.form, Form::Boolean(..)) => Side::Operand,
                    _ if !part.is_closed() => Side::Unknown,
                    Wetted::Outside => Side::Front,
                    Wetted::Inside => Side::Back,
                };
                for placement in &body.placements {
                    let placed = grid.scales.shape_to_lattice(&part.transformed(placement))?;
                    shapes.extend(placed.primitives().into_iter().map(|shape| (shape, side)));
                }
            }
        }
    }
    Ok((shapes, domain))
}

/// The points of a probe from which a polygon is interpolated, each with its weight.
type Weights = Vec<(u32, f32)>;

/// Finds the points of a probe that lie near a polygon.
struct Nearby<'a> {
    points: &'a [WallPoint],
    tree: KdTree,
    /// That of the grid.
    size: DVec3,
}

impl Nearby<'_> {
    /// The polygon as it faces the fluid, once for each side that may be wetted, with its weights.
    fn wetted_sides(&self, polygon: Vec<DVec3>, side: Side) -> Vec<(Vec<DVec3>, Weights)> {
        let Some(normal) = vector_area(&polygon).try_normalize() else { return Vec::new() };
        let middle = polygon.iter().sum::<DVec3>() / polygon.len() as f64;
        // A periodic body may reach beyond the grid.
        let is_inside = middle.cmpge(DVec3::ZERO) & middle.cmple(self.size);
        let middle = DVec3::select(is_inside, middle, middle.rem_euclid(self.size));
        let near = Vec::from_iter(self.tree.near([middle; 2], RADIUS));
        let alignment = |n: u32| normal.dot(self.points[n as usize].normal.into());
        let in_plane = near.iter().filter(|&&(n, _)| {
            alignment(n).abs() > 0.9
                && normal.dot(middle - DVec3::from(self.points[n as usize].at)).abs() < 0.2
        });
        let nearest = in_plane.min_by(|a, b| a.1.total_cmp(&b.1));
        let signs = match (side, nearest) {
            (Side::Front, _) | (Side::Unknown, None) => vec![1.0],
            (Side::Back, _) => vec![-1.0],
            (Side::Both, _) => vec![1.0, -1.0],
            (Side::Operand, None) => Vec::new(),
            (Side::Operand, Some(&(_, distance))) if distance > 0.9 => Vec::new(),
            (Side::Unknown | Side::Operand, Some(&(n, _))) => vec![alignment(n).signum()],
        };
        let facing = |sign: f64| {
            let offset =
                if side == Side::Both { sign * SHEET_OFFSET * normal } else { DVec3::ZERO };
            let mut corners = Vec::from_iter(polygon.iter().map(|corner| corner + offset));
            if sign < 0.0 {
                corners.reverse();
            }
            (corners, self.weights(&near, sign * normal))
        };
        signs.into_iter().map(facing).collect()
    }

    /// A point counts for more the nearer it is, the more it faces the same way, and the more
    /// squarely its link meets the wall. Other faces count only for a detail that no link meets.
    fn weights(&self, near: &[(u32, f64)], normal: DVec3) -> Vec<(u32, f32)> {
        let cosine = |n: u32| normal.dot(self.points[n as usize].normal.into());
        let near = || near.iter().filter(|own| cosine(own.0) > -0.5);
        if !near().any(|own| own.1 < NEAREST) {
            return Vec::new();
        }
        let weight = |&(n, distance): &(u32, f64)| {
            let closeness = 1.0 - (distance / RADIUS).powi(2);
            (cosine(n).max(0.0).powi(8) + 1e-4) * (closeness * self.points[n as usize].area).powi(2)
        };
        let total: f64 = near().map(weight).sum();
        near().map(|own| (own.0, (weight(own) / total) as f32)).collect()
    }
}
