//! The flow at a point beside or on an obstacle: a parabola, fitted by least squares to the cells
//! on the point's own side of the wall and to what the wall gives.

use glam::{DVec3, IVec3};

use super::domain::{Found, Shore};
use super::stencil::{Blend, Stencil, corners};

/// Cells up to this far from the point take part, with a weight that falls as a Gaussian.
const REACH: f64 = 3.0;
const WIDTH: f64 = 1.3;

/// A point on a convex wall lies up to about this far behind the tangent plane of the nearest cut.
const ON_WALL: f64 = 0.1;

/// Keeps the terms that too few cells leave open near zero.
const RIDGE: f64 = 1e-6;

/// A place on a wall, seen from a fluid cell. Both are beyond the grid where it wraps around.
struct Landing {
    cell: IVec3,
    at: DVec3,
    shore: Shore,
}

impl Stencil<'_> {
    /// A blend for each quantity, or none if no obstacle comes between the point and its cells.
    pub fn fit(&mut self, point: DVec3) -> Option<Vec<Blend>> {
        let domain = self.domain;
        let lowest = (point - domain.centre(IVec3::ZERO)).floor().as_ivec3();
        let is_fluid = |cell: IVec3| matches!(domain.find(cell), Found::Fluid(_));
        let is_in_plane = |cell: &IVec3| domain.dimensions == 3 || cell.z == 0;
        // A wall through the centres, or just short of them, has its fluid one cell further off.
        let spread = if corners().map(|corner| lowest + corner).filter(is_in_plane).any(is_fluid) {
            0
        } else {
            1
        };
        let side = 2 + 2 * spread;
        let near = (0..side * side * side)
            .map(|n| lowest - spread + IVec3::new(n % side, n / side % side, n / side / side))
            .filter(is_in_plane);
        let cut = near.filter(|&cell| match domain.find(cell) {
            Found::Fluid(cell) => !domain.cuts_from(cell, 1).is_empty(),
            Found::Boundary(_) => false,
        });
        let mut landings: Vec<Landing> = cut.flat_map(|cell| self.landings(cell)).collect();
        landings.retain(|landing| domain.boundaries[landing.shore.boundary].face.is_none());
        landings.sort_by(|a, b| a.at.distance(point).total_cmp(&b.at.distance(point)));

        // The nearest cut may be on the far side of a thin wall, and then one on this side is close.
        let nearest = landings.first()?;
        let height = |landing: &Landing| (point - landing.at).dot(landing.shore.normal.as_dvec3());
        let close = || {
            landings.iter().take_while(|l| l.at.distance(point) < nearest.at.distance(point) + 0.7)
        };
        let seen =
            close().find(|l| height(l) > -1e-6).or_else(|| close().find(|l| height(l) > -ON_WALL));
        let (wall, on_wall) =
            (seen.unwrap_or(nearest).shore.boundary, seen.is_none_or(|l| height(l) < 1e-6));
        let cells = seen.map_or(Vec::new(), |landing| self.flood(landing.cell, point));
        let shores: Vec<Landing> = cells.iter().flat_map(|&cell| self.landings(cell)).collect();

        let quantities = 0..self.quantities;
        let blend = |quantity: usize| {
            let gives = |boundary: usize| self.given[boundary][quantity].is_some();
            if on_wall && gives(wall) {
                return Blend { cells: Vec::new(), boundaries: vec![(wall, point, 1.0)] };
            }
            let given: Vec<&Landing> = shores.iter().filter(|l| gives(l.shore.boundary)).collect();
            let places =
                cells.iter().map(|&cell| domain.centre(cell)).chain(given.iter().map(|l| l.at));
            let weights = weights(&places.map(|place| place - point).collect::<Vec<_>>());
            let (of_cells, of_walls) = weights.split_at(cells.len());
            Blend {
                cells: cells
                    .iter()
                    .zip(of_cells)
                    .map(|(&c, &w)| (self.index(domain.wrapped(c)), w))
                    .collect(),
                boundaries: given
                    .iter()
                    .zip(of_walls)
                    .map(|(l, &w)| (l.shore.boundary, l.at, w))
                    .collect(),
            }
        };
        Some(quantities.map(blend).collect())
    }

    fn steps(&self) -> impl Iterator<Item = IVec3> {
        self.descriptor.velocities()[1..].iter().map(|&c| c.into())
    }

    fn landings(&self, cell: IVec3) -> impl Iterator<Item = Landing> {
        self.steps().filter_map(move |step| {
            let shore = self.domain.shore(self.domain.wrapped(cell), step)?;
            Some(Landing {
                cell,
                at: self.domain.centre(cell) + shore.fraction * step.as_dvec3(),
                shore,
            })
        })
    }

    /// The cells near the point that fluid joins to `seed`.
    fn flood(&self, seed: IVec3, point: DVec3) -> Vec<IVec3> {
        let (domain, mut cells, mut done) = (self.domain, vec![seed], 0);
        while let Some(&cell) = cells.get(done) {
            for next in self.steps().map(|step| cell + step) {
                if domain.centre(next).distance(point) <= REACH
                    && !cells.contains(&next)
                    && domain.shore(domain.wrapped(cell), next - cell).is_none()
                {
                    cells.push(next);
                }
            }
            done += 1;
        }
        cells
    }
}

/// The weight of each place's value in the fitted parabola at the origin.
fn weights(places: &[DVec3]) -> Vec<f64> {
    const TERMS: usize = 10;
    let terms =
        |&DVec3 { x, y, z }: &DVec3| [1.0, x, y, z, x * x, y * y, z * z, x * y, x * z, y * z];
    let trust = |place: &DVec3| (-place.length_squared() / (WIDTH * WIDTH)).exp();

    // The normal equations, with the first unit vector beside them, solved by elimination.
    let mut rows = [[0.0; TERMS + 1]; TERMS];
    for (i, row) in rows.iter_mut().enumerate() {
        for place in places {
            let (terms, trust) = (terms(place), trust(place));
            row.iter_mut().zip(terms).for_each(|(sum, term)| *sum += trust * terms[i] * term);
        }
        row[i] += [0.0, RIDGE * RIDGE, RIDGE][i.div_ceil(3).min(2)];
    }
    rows[0][TERMS] = 1.0;
    for i in 0..TERMS {
        let pivot = rows[i].map(|value| value / rows[i][i]);
        for row in &mut rows {
            let factor = row[i];
            row.iter_mut().zip(pivot).for_each(|(value, pivot)| *value -= factor * pivot);
        }
        rows[i] = pivot;
    }
    let value = |place: &DVec3| {
        terms(place).iter().zip(&rows).map(|(term, row)| term * row[TERMS]).sum::<f64>()
    };
    places.iter().map(|place| trust(place) * value(place)).collect()
}
