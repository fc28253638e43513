//! The weights of cells and boundaries that give each quantity at a point.
//!
//! Values are formed at the centres, faces, edges and corners of the cells, and interpolated
//! linearly between those nodes. Away from boundaries that is multilinear interpolation between
//! cell centres. An obstacle's surface lies between the nodes, so beside it a quadratic is fitted
//! by least squares to the cells on the point's own side of the wall and to the wall's prescribed
//! values.

use std::collections::HashMap;

use glam::{DVec3, IVec3};

use super::least_squares::fit_weights;
use super::prescribed::PrescribedValues;
use crate::error::{Result, require};
use crate::lattice::geometry::{BoundaryIntersection, CellContent, CellMap, GridSize};
use crate::lattice::model::Descriptor;

/// A point may miss a face or a node by this many cells through rounding alone.
const ROUNDING: f64 = 1e-7;

/// Cells up to this far from the point take part in a fit.
const FIT_RADIUS: f64 = 3.0;

/// A point on a convex wall lies up to about this far behind the tangent plane of the nearest cut.
const ON_WALL: f64 = 0.1;

/// A weighted sum that gives one quantity at one point.
#[derive(Clone, Default)]
pub struct Interpolant {
    /// An index into the interpolator's cells, and its weight.
    pub cells: Vec<(usize, f64)>,
    /// An index into the patches, the position at which its formula is evaluated, and its weight.
    pub boundaries: Vec<(usize, DVec3, f64)>,
}

impl Interpolant {
    pub fn weight(&self) -> f64 {
        self.cells.iter().map(|c| c.1).chain(self.boundaries.iter().map(|b| b.2)).sum()
    }
}

/// A point on a wall, as a link from a fluid cell meets it. Neither is wrapped around periodic
/// axes.
struct WallPoint {
    cell: IVec3,
    at: DVec3,
    intersection: BoundaryIntersection,
}

/// Finds the interpolants of points, and collects the cells that they read.
pub struct Interpolator<'a> {
    map: &'a CellMap,
    descriptor: &'a Descriptor,
    prescribed: &'a PrescribedValues,
    quantities: usize,
    pub cells: Vec<IVec3>,
    /// The index of each of those cells.
    known: HashMap<IVec3, usize>,
}

impl<'a> Interpolator<'a> {
    pub fn new(
        map: &'a CellMap,
        descriptor: &'a Descriptor,
        prescribed: &'a PrescribedValues,
        quantities: usize,
    ) -> Self {
        Self { map, descriptor, prescribed, quantities, cells: Vec::new(), known: HashMap::new() }
    }

    /// An interpolant for each quantity.
    pub fn point(&mut self, point: DVec3) -> Vec<Interpolant> {
        if let Some(interpolants) = self.fit(point) {
            return interpolants;
        }
        // Nodes are half a cell apart, and the odd ones are cell centres.
        let doubled = DVec3::from([0, 1, 2].map(|k| {
            let exact = if k < self.map.grid.dimensions { 2.0 * point[k] } else { 1.0 };
            if (exact - exact.round()).abs() <= 2.0 * ROUNDING { exact.round() } else { exact }
        }));
        let mut interpolants = vec![Interpolant::default(); self.quantities];
        for node in corners().map(|corner| doubled.floor().as_ivec3() + corner) {
            let weight = (1.0 - (doubled - node.as_dvec3()).abs()).element_product();
            if weight > 0.0 {
                self.node(node, weight, &mut interpolants);
            }
        }
        interpolants
    }

    /// Adds the value at one node, with this weight.
    fn node(&mut self, node: IVec3, weight: f64, interpolants: &mut [Interpolant]) {
        let map = self.map;
        let mut around: Vec<IVec3> =
            corners().map(|c| (node - c).div_euclid(IVec3::splat(2))).collect();
        around.sort_unstable_by_key(IVec3::to_array);
        around.dedup();
        let (mut fluid, mut boundaries) = (Vec::new(), Vec::new());
        for place in around {
            match map.find(place) {
                CellContent::Fluid(cell) => fluid.push((place, cell)),
                CellContent::Boundary(n) => boundaries.push(n),
                CellContent::OtherLevel => {}
            }
        }
        let mut from_fluid = Vec::new();
        for &(place, cell) in &fluid {
            let share = weight / fluid.len() as f64;
            from_fluid.push((self.index(cell), share));
            // A quantity that a boundary does not prescribe is extrapolated to it, if there is a
            // second fluid cell to extrapolate from.
            for k in (0..3).filter(|&k| !boundaries.is_empty() && node[k] % 2 == 0) {
                let inward = IVec3::AXES[k] * (2 * place[k] + 1 - node[k]);
                let is_at_boundary = matches!(map.find(place - inward), CellContent::Boundary(_));
                if is_at_boundary && map.is_open(cell, inward) {
                    let inner = map.grid.wrapped(cell + inward);
                    from_fluid.extend([
                        (self.index(cell), share / 2.0),
                        (self.index(inner), -share / 2.0),
                    ]);
                }
            }
        }
        let at = node.as_dvec3() / 2.0 * map.grid.centre(IVec3::ZERO).ceil();
        for (quantity, interpolant) in interpolants.iter_mut().enumerate() {
            let given: Vec<usize> = boundaries
                .iter()
                .copied()
                .filter(|&n| self.prescribed[n][quantity].is_some())
                .collect();
            interpolant
                .boundaries
                .extend(given.iter().map(|&n| (n, at, weight / given.len() as f64)));
            if given.is_empty() {
                interpolant.cells.extend(&from_fluid);
            }
        }
    }

    fn index(&mut self, cell: IVec3) -> usize {
        *self.known.entry(cell).or_insert_with(|| {
            self.cells.push(cell);
            self.cells.len() - 1
        })
    }

    /// An interpolant for each quantity, or none if no obstacle comes between the point and its
    /// cells.
    fn fit(&mut self, point: DVec3) -> Option<Vec<Interpolant>> {
        let (map, around) = (self.map, self.obstacle_points_around(point));
        // The nearest cut may be on the far side of a thin wall, and then one on this side is
        // close.
        let nearest = around.first()?;
        let height = |wall: &WallPoint| (point - wall.at).dot(wall.intersection.normal.as_dvec3());
        let close = || {
            around
                .iter()
                .take_while(|own| own.at.distance(point) < nearest.at.distance(point) + 0.7)
        };
        let facing = close()
            .find(|own| height(own) > -1e-6)
            .or_else(|| close().find(|own| height(own) > -ON_WALL));
        let wall = facing.unwrap_or(nearest).intersection.boundary;
        let is_on_wall = facing.is_none_or(|own| height(own) < 1e-6);
        let cells = facing.map_or(Vec::new(), |own| self.flood_fill(own.cell, point));
        let walls: Vec<WallPoint> = cells.iter().flat_map(|&cell| self.wall_points(cell)).collect();

        let quantities = 0..self.quantities;
        let interpolant = |quantity: usize| {
            let prescribes = |patch: usize| self.prescribed[patch][quantity].is_some();
            if is_on_wall && prescribes(wall) {
                return Interpolant { cells: Vec::new(), boundaries: vec![(wall, point, 1.0)] };
            }
            let walls: Vec<_> =
                walls.iter().filter(|own| prescribes(own.intersection.boundary)).collect();
            let places = cells
                .iter()
                .map(|&cell| map.grid.centre(cell))
                .chain(walls.iter().map(|own| own.at));
            let weights = fit_weights(&places.map(|place| place - point).collect::<Vec<_>>());
            let (of_cells, of_walls) = weights.split_at(cells.len());
            let cells = cells
                .iter()
                .zip(of_cells)
                .map(|(&cell, &weight)| (self.index(map.grid.wrapped(cell)), weight));
            let walls = walls
                .iter()
                .zip(of_walls)
                .map(|(own, &weight)| (own.intersection.boundary, own.at, weight));
            Interpolant { cells: cells.collect(), boundaries: walls.collect() }
        };
        Some(quantities.map(interpolant).collect())
    }

    /// Where the links of the cells around a point meet obstacles, from the nearest place on.
    fn obstacle_points_around(&self, point: DVec3) -> Vec<WallPoint> {
        let map = self.map;
        let lowest = (point - map.grid.centre(IVec3::ZERO)).floor().as_ivec3();
        let is_fluid = |cell: IVec3| matches!(map.find(cell), CellContent::Fluid(_));
        let is_in_plane = |cell: &IVec3| map.grid.dimensions == 3 || cell.z == 0;
        // If a wall passes through the centres, or just short of them, its fluid is one cell
        // further off.
        let spread = if corners().map(|corner| lowest + corner).filter(is_in_plane).any(is_fluid) {
            0
        } else {
            1
        };
        let side = 2 + 2 * spread;
        let near = (0..side * side * side)
            .map(|n| lowest - spread + IVec3::new(n % side, n / side % side, n / side / side))
            .filter(is_in_plane);
        let cut = near.filter(|&cell| match map.find(cell) {
            CellContent::Fluid(cell) => !map.cuts_from(cell, 1).is_empty(),
            CellContent::Boundary(_) | CellContent::OtherLevel => false,
        });
        let mut wall_points: Vec<WallPoint> = cut.flat_map(|cell| self.wall_points(cell)).collect();
        wall_points
            .retain(|wall_point| map.patches[wall_point.intersection.boundary].face.is_none());
        wall_points.sort_by(|a, b| a.at.distance(point).total_cmp(&b.at.distance(point)));
        wall_points
    }

    fn steps(&self) -> impl Iterator<Item = IVec3> {
        self.descriptor.velocities()[1..].iter().map(|&c| c.into())
    }

    fn wall_points(&self, cell: IVec3) -> impl Iterator<Item = WallPoint> {
        self.steps().filter_map(move |step| {
            let intersection = self.map.intersection(self.map.grid.wrapped(cell), step)?;
            Some(WallPoint {
                cell,
                at: self.map.grid.centre(cell) + intersection.fraction * step.as_dvec3(),
                intersection,
            })
        })
    }

    /// The cells near the point that uncut links connect to `seed`.
    fn flood_fill(&self, seed: IVec3, point: DVec3) -> Vec<IVec3> {
        let (map, mut cells, mut done) = (self.map, vec![seed], 0);
        while let Some(&cell) = cells.get(done) {
            for next in self.steps().map(|step| cell + step) {
                if map.grid.centre(next).distance(point) <= FIT_RADIUS
                    && !cells.contains(&next)
                    && map.is_open(map.grid.wrapped(cell), next - cell)
                {
                    cells.push(next);
                }
            }
            done += 1;
        }
        cells
    }
}

/// Refuses a point that does not lie in a grid. In two dimensions z is 0.
pub fn point_in(grid: GridSize, point: &[f64]) -> Result<DVec3> {
    let (dimensions, size) = (grid.dimensions, grid.axes());
    require!(point.len() == dimensions, "a point has {dimensions} coordinates here, not {point:?}");
    require!(
        (0..dimensions).all(|k| (-ROUNDING..=size[k] as f64 + ROUNDING).contains(&point[k])),
        "the point {point:?} lies outside the grid of {size:?}"
    );
    Ok([0, 1, 2].map(|k| point.get(k).map_or(0.0, |own| own.clamp(0.0, size[k] as f64))).into())
}

/// The corners of a cube of side 1.
fn corners() -> impl Iterator<Item = IVec3> {
    (0..8).map(|corner| IVec3::new(corner & 1, corner >> 1 & 1, corner >> 2))
}
