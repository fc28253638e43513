//! The weights of cells and boundaries that give each quantity at a point.
//!
//! Values are formed at the centres, faces, edges and corners of the cells, and interpolated
//! linearly between those nodes. Away from boundaries that is interpolation between cell centres.
//! Beside an obstacle, whose surface lies between the nodes, `fit.rs` takes over.

use std::collections::HashMap;

use glam::{DVec3, IVec3};

use super::boundary::{Held, Kind};
use super::domain::{Border, Domain, Found};
use super::{Descriptor, Scalar};
use crate::Formula;
use crate::error::{Result, require};

/// The quantities are the three components of the velocity, this one, and then the scalars.
pub(super) const PRESSURE: usize = 3;

/// A point may miss a face or a node by this many cells through rounding alone.
const ROUNDING: f64 = 1e-7;

/// A weighted sum that gives one quantity at one point.
#[derive(Clone, Default)]
pub(super) struct Blend {
    /// Indices into the stencil's cells.
    pub cells: Vec<(usize, f64)>,
    /// Indices into the boundaries, each evaluated at a place.
    pub boundaries: Vec<(usize, DVec3, f64)>,
}

impl Blend {
    pub fn weight(&self) -> f64 {
        self.cells.iter().map(|c| c.1).chain(self.boundaries.iter().map(|b| b.2)).sum()
    }
}

pub(super) struct Stencil<'a> {
    pub domain: &'a Domain,
    pub descriptor: &'a Descriptor,
    pub quantities: usize,
    /// What each boundary gives of each quantity, in the form in which cells hold it.
    pub given: Vec<Vec<Option<Formula>>>,
    pub cells: Vec<IVec3>,
    known: HashMap<IVec3, usize>,
}

impl<'a> Stencil<'a> {
    pub fn new(domain: &'a Domain, descriptor: &'a Descriptor, scalars: &[&Scalar]) -> Self {
        let given_by = |Border { boundary, face, .. }: &Border| {
            let state = boundary.state().into_iter().enumerate().map(|(k, formula)| {
                let gives = match boundary.kind {
                    Kind::Velocity | Kind::Wall => k != PRESSURE,
                    Kind::Pressure => k == PRESSURE,
                    Kind::Outflow => false,
                    Kind::Slip => face.is_some_and(|face| face.axis() == k),
                };
                gives.then_some(formula)
            });
            let scalars = scalars.iter().map(|scalar| match boundary.held(&scalar.name) {
                Some(Held::Value(value)) => Some(value.scaled(1.0, -scalar.reference)),
                _ => None,
            });
            state.chain(scalars).collect()
        };
        let (given, quantities) =
            (domain.boundaries.iter().map(given_by).collect(), 4 + scalars.len());
        Self { domain, descriptor, quantities, given, cells: Vec::new(), known: HashMap::new() }
    }

    /// A blend for each quantity.
    pub fn point(&mut self, point: &[f64]) -> Result<Vec<Blend>> {
        let (dimensions, size) = (self.domain.dimensions, self.domain.size);
        require!(
            point.len() == dimensions,
            "a point has {dimensions} coordinates here, not {point:?}"
        );
        require!(
            (0..dimensions).all(|k| (-ROUNDING..=size[k] as f64 + ROUNDING).contains(&point[k])),
            "the point {point:?} lies outside the grid of {:?}",
            &size[..dimensions]
        );
        if let Some(blends) = self.fit([0, 1, 2].map(|k| *point.get(k).unwrap_or(&0.0)).into()) {
            return Ok(blends);
        }
        // Nodes are half a cell apart, and the odd ones are cell centres.
        let doubled = DVec3::from([0, 1, 2].map(|k| {
            let exact = 2.0 * point.get(k).unwrap_or(&0.5);
            if (exact - exact.round()).abs() <= 2.0 * ROUNDING { exact.round() } else { exact }
        }));
        let mut blends = vec![Blend::default(); self.quantities];
        for node in corners().map(|corner| doubled.floor().as_ivec3() + corner) {
            let weight = (1.0 - (doubled - node.as_dvec3()).abs()).element_product();
            if weight > 0.0 {
                self.node(node, weight, &mut blends);
            }
        }
        Ok(blends)
    }

    fn node(&mut self, node: IVec3, weight: f64, blends: &mut [Blend]) {
        let domain = self.domain;
        let mut around: Vec<IVec3> =
            corners().map(|c| (node - c).div_euclid(IVec3::splat(2))).collect();
        around.sort_unstable_by_key(IVec3::to_array);
        around.dedup();
        let (mut fluid, mut boundaries) = (Vec::new(), Vec::new());
        for place in around {
            match domain.find(place) {
                Found::Fluid(cell) => fluid.push((place, cell)),
                Found::Boundary(n) => boundaries.push(n),
            }
        }
        let mut from_fluid = Vec::new();
        for &(place, cell) in &fluid {
            let share = weight / fluid.len() as f64;
            from_fluid.push((self.index(cell), share));
            // What a boundary does not give is extrapolated to it, where there is fluid to tell.
            for k in (0..3).filter(|&k| !boundaries.is_empty() && node[k] % 2 == 0) {
                let inward = IVec3::AXES[k] * (2 * place[k] + 1 - node[k]);
                let is_at_boundary = matches!(domain.find(place - inward), Found::Boundary(_));
                if is_at_boundary && domain.shore(cell, inward).is_none() {
                    let inner = domain.wrapped(cell + inward);
                    from_fluid.extend([
                        (self.index(cell), share / 2.0),
                        (self.index(inner), -share / 2.0),
                    ]);
                }
            }
        }
        let at = node.as_dvec3() / 2.0 * domain.centre(IVec3::ZERO).ceil();
        for (quantity, blend) in blends.iter_mut().enumerate() {
            let given: Vec<usize> =
                boundaries.iter().copied().filter(|&n| self.given[n][quantity].is_some()).collect();
            blend.boundaries.extend(given.iter().map(|&n| (n, at, weight / given.len() as f64)));
            if given.is_empty() {
                blend.cells.extend(&from_fluid);
            }
        }
    }

    pub fn index(&mut self, cell: IVec3) -> usize {
        *self.known.entry(cell).or_insert_with(|| {
            self.cells.push(cell);
            self.cells.len() - 1
        })
    }
}

/// The corners of a cube of side 1.
pub(super) fn corners() -> impl Iterator<Item = IVec3> {
    (0..8).map(|corner| IVec3::new(corner & 1, corner >> 1 & 1, corner >> 2))
}
