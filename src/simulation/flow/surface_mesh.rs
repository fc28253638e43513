//! The mesh on which a wall's results are given, and the interpolation onto it.

use std::collections::HashMap;
use std::f64::consts::PI;

use glam::DVec3;
use ndarray::{Array2, ArrayView2};
use rayon::prelude::*;

use crate::error::Result;
use crate::lattice::{Lattice, WallPoint, Wetted};
use crate::mesh::{Bounds, Form, KdTree, Shape, cut_into_cells, vector_area};
use crate::setup::flow::{FlowGrid, FlowSetup, Wall};

/// A polygon takes its values from the probe's points within this many cells.
const RADIUS: f64 = 1.75;
/// It is wetted if there is one within this many. No place on a plane is farther from one.
const NEAREST: f64 = 1.25;
/// The two sides of a sheet are drawn this many cells from it, so that each hides the other.
const SHEET_OFFSET: f64 = 0.01;

/// In the units of the coarsest level.
#[derive(Default)]
pub(super) struct SurfaceMesh {
    pub points: Vec<DVec3>,
    /// They face the fluid. In 2D each has two points.
    pub polygons: Vec<Vec<u32>>,
    /// Each polygon's area times its normal.
    pub areas: Vec<DVec3>,
    pub levels: Vec<usize>,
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
    /// The wall is cut into the cells of the level on which each part of it lies.
    pub fn new(
        flow: &FlowSetup,
        wall: Wall,
        points: &[WallPoint],
        lattice: &mut Lattice,
    ) -> Result<Self> {
        let (mut all, mut known) = (Self::default(), HashMap::new());
        for level in 0..lattice.active_levels() {
            for (polygon, weights) in polygons_on(level, (flow, wall), points, lattice)? {
                let polygon = Vec::from_iter(polygon.iter().map(|own| own / f64::from(1 << level)));
                let indices = polygon.iter().map(|&point| {
                    *known.entry((point * 1e6).round().as_i64vec3()).or_insert_with(|| {
                        all.points.push(point);
                        all.points.len() as u32 - 1
                    })
                });
                all.polygons.push(indices.collect());
                all.areas.push(vector_area(&polygon));
                all.levels.push(level);
                all.weights.push(weights);
            }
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

/// The polygons of a wall that lie on one level, in the units of that level, with their weights.
fn polygons_on(
    level: usize,
    (flow, wall): (&FlowSetup, Wall),
    points: &[WallPoint],
    lattice: &mut Lattice,
) -> Result<Vec<(Vec<DVec3>, Weights)>> {
    let (grid, ratio) = (flow.grid.on_level(level), f64::from(1 << level));
    let (size, is_flat) = (DVec3::from(grid.far_corner()), grid.dimensions() == 2);
    let ((shapes, mut domain), [min, max]) =
        (shapes_of(flow, &grid, wall)?, &lattice.level_boxes()[level]);
    for k in (0..min.len()).filter(|&k| max[k] - min[k] < grid.size[k]) {
        domain.min[k] = domain.min[k].max(min[k] as f64 - 1.0);
        domain.max[k] = domain.max[k].min(max[k] as f64 + 1.0);
    }
    let mut found = Vec::new();
    for (shape, side) in
        shapes.into_iter().filter(|_| (0..3).all(|k| domain.min[k] <= domain.max[k]))
    {
        let across = shape.bounds().size().into_iter().fold(0.0, f64::max).min(size.max_element());
        // All levels cut the same facets.
        let across = across * f64::from(1 << (flow.grid.finest - level));
        let mesh = shape.to_mesh(((PI * across) as usize).clamp(32, 512).next_multiple_of(4))?;
        found.par_extend((0..mesh.triangles().len()).into_par_iter().flat_map_iter(|n| {
            let mut parts = Vec::new();
            cut_into_cells(mesh.corners(n), &domain, is_flat, &mut parts);
            parts.into_iter().map(move |polygon| (polygon, side))
        }));
    }
    let owners =
        lattice.levels_at(found.iter().map(|own| (middle_of(&own.0, size) / ratio).into()))?;
    let own = points.iter().zip(0..).filter(|own| own.0.level == level);
    let tree = KdTree::new(own.map(|(own, n)| (DVec3::from(own.at) * ratio, n)).collect());
    let nearby = Nearby { points, ratio, tree, size };
    let here = found.into_par_iter().zip(owners).filter(|own| own.1 == level);
    Ok(here.flat_map_iter(|((polygon, side), _)| nearby.wetted_sides(polygon, side)).collect())
}

/// A periodic body may reach beyond a grid of this size.
fn middle_of(polygon: &[DVec3], size: DVec3) -> DVec3 {
    let middle = polygon.iter().sum::<DVec3>() / polygon.len() as f64;
    DVec3::select(middle.cmpge(DVec3::ZERO) & middle.cmple(size), middle, middle.rem_euclid(size))
}

/// The shapes of a wall in the units of a grid, and the box beyond which they are left out.
fn shapes_of(
    flow: &FlowSetup,
    grid: &FlowGrid,
    wall: Wall,
) -> Result<(Vec<(Shape, Side)>, Bounds)> {
    let mut shapes = Vec::new();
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
    /// The cells of the polygon's level along a side of a coarsest one.
    ratio: f64,
    tree: KdTree,
    /// That of the grid.
    size: DVec3,
}

impl Nearby<'_> {
    /// The polygon as it faces the fluid, once for each side that may be wetted, with its weights.
    fn wetted_sides(&self, polygon: Vec<DVec3>, side: Side) -> Vec<(Vec<DVec3>, Weights)> {
        let Some(normal) = vector_area(&polygon).try_normalize() else { return Vec::new() };
        let middle = middle_of(&polygon, self.size);
        let near = Vec::from_iter(self.tree.near([middle; 2], RADIUS));
        let alignment = |n: u32| normal.dot(self.points[n as usize].normal.into());
        let in_plane = near.iter().filter(|&&(n, _)| {
            alignment(n).abs() > 0.9
                && normal.dot(middle - self.ratio * DVec3::from(self.points[n as usize].at)).abs()
                    < 0.2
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
