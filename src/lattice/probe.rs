//! The flow at any points, interpolated so that a point on a wall gets the wall's velocity.
//!
//! Values are formed at the centres, faces, edges and corners of the cells, and interpolated
//! linearly between those nodes. Away from boundaries that is interpolation between cell centres.

use std::collections::HashMap;

use ndarray::Array2;

use super::domain::{Domain, Found};
use super::{Boundary, Lattice};
use crate::device::Buffer;
use crate::error::{Result, require};

/// A point may miss a face or a node by this many cells through rounding alone.
const ROUNDING: f64 = 1e-7;

/// A weighted sum that gives one quantity at one point.
#[derive(Default)]
struct Blend {
    /// Indices into the probe's cells.
    cells: Vec<(usize, f64)>,
    /// Indices into the probe's boundaries, each evaluated at a place.
    boundaries: Vec<(usize, [f64; 3], f64)>,
}

impl Blend {
    fn weight(&self) -> f64 {
        self.cells.iter().map(|c| c.1).chain(self.boundaries.iter().map(|b| b.2)).sum()
    }
}

/// Points at which a lattice is read again and again. Made by [`Lattice::probe`].
pub struct Probe {
    /// For each point: velocity, then pressure.
    points: Vec<[Blend; 2]>,
    boundaries: Vec<Boundary>,
    cells: Buffer<u32>,
    fields: Buffer<u8>,
    /// Tells the lattice and the tasks that the weights were made for.
    made_for: std::sync::Weak<()>,
}

impl Probe {
    /// How many of the points lie inside a solid, where there is no pressure.
    pub fn buried(&self) -> usize {
        self.points.iter().filter(|[_, pressure]| pressure.weight() == 0.0).count()
    }
}

impl std::fmt::Debug for Probe {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Probe({} points)", self.points.len())
    }
}

impl Lattice {
    /// Prepares to read the flow at points in lattice units, faces included.
    pub fn probe<P: AsRef<[f64]>>(&mut self, points: impl IntoIterator<Item = P>) -> Result<Probe> {
        let made_for = std::sync::Arc::downgrade(&self.revision);
        let (device, real_bytes) = (self.device.clone(), self.layout.precision.real_bytes());
        let domain = &self.prepared()?.domain;
        let mut stencil = Stencil { domain, cells: Vec::new(), known: HashMap::new() };
        let points =
            points.into_iter().map(|point| stencil.point(point.as_ref())).collect::<Result<_>>()?;
        Ok(Probe {
            points,
            boundaries: domain.boundaries.iter().map(|entry| entry.0.clone()).collect(),
            cells: Buffer::from_slice(&device, "probes", stencil.cells.as_flattened())?,
            fields: Buffer::new(&device, "probes", 4 * real_bytes * stencil.cells.len())?,
            made_for,
        })
    }

    /// The moments at each point of a probe: density, then velocity. The density is NaN at the
    /// points that [`Probe::buried`] counts.
    pub fn read(&mut self, probe: &Probe) -> Result<Array2<f64>> {
        require!(
            probe.made_for.ptr_eq(&std::sync::Arc::downgrade(&self.revision)),
            "the probe was made for another lattice, or before its tasks changed; make it again"
        );
        let fields = self.gather(&probe.cells, &probe.fields)?;
        if let Some(n) = fields.iter().position(|value| !value.is_finite()) {
            let mut cell = [0; 3];
            probe.cells.read(n / 4 * 3, &mut cell)?;
            return Err(self.divergence(self.steps(), cell.map(|c| c as usize)));
        }
        let time = self.steps() as f64;
        let value = |blend: &Blend, k: usize| -> f64 {
            let cells = blend.cells.iter().map(|&(n, weight)| weight * fields[4 * n + k]);
            let given = |&(n, at, weight): &(usize, _, f64)| {
                weight * probe.boundaries[n].evaluate(at, time)[k]
            };
            cells.chain(blend.boundaries.iter().map(given)).sum::<f64>() / blend.weight()
        };
        Ok(Array2::from_shape_fn(
            (probe.points.len(), self.layout.dimensions() + 1),
            |(n, moment)| {
                let [velocity, pressure] = &probe.points[n];
                if moment == 0 { 1.0 + value(pressure, 3) } else { value(velocity, moment - 1) }
            },
        ))
    }
}

struct Stencil<'a> {
    domain: &'a Domain,
    cells: Vec<[u32; 3]>,
    known: HashMap<[usize; 3], usize>,
}

impl Stencil<'_> {
    fn point(&mut self, point: &[f64]) -> Result<[Blend; 2]> {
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
        // Nodes are half a cell apart, and the odd ones are cell centres.
        let doubled = [0, 1, 2].map(|k| {
            let exact = 2.0 * point.get(k).unwrap_or(&0.5);
            if (exact - exact.round()).abs() <= 2.0 * ROUNDING { exact.round() } else { exact }
        });
        let mut blends = Default::default();
        for corner in 0..8 {
            let node = [0, 1, 2].map(|k| doubled[k].floor() as i64 + (corner >> k & 1));
            let weight: f64 = (0..3).map(|k| 1.0 - (doubled[k] - node[k] as f64).abs()).product();
            if weight > 0.0 {
                self.node(node, weight, &mut blends);
            }
        }
        Ok(blends)
    }

    fn node(&mut self, node: [i64; 3], weight: f64, [velocity, pressure]: &mut [Blend; 2]) {
        let domain = self.domain;
        let mut around: Vec<[i64; 3]> = (0..8)
            .map(|corner| [0, 1, 2].map(|k| (node[k] - (corner >> k & 1)).div_euclid(2)))
            .collect();
        around.sort_unstable();
        around.dedup();
        let (mut fluid, mut walls, mut openings) = (Vec::new(), Vec::new(), Vec::new());
        for place in around {
            match domain.find(place) {
                Found::Fluid(cell) => fluid.push((place, cell)),
                Found::Boundary(n) if domain.boundaries[n].0.is_open() => openings.push(n),
                Found::Boundary(n) => walls.push(n),
            }
        }
        let beside_boundary = !(walls.is_empty() && openings.is_empty());
        let mut from_fluid = Vec::new();
        for &(place, cell) in &fluid {
            let share = weight / fluid.len() as f64;
            from_fluid.push((self.index(cell), share));
            // What a boundary does not give is extrapolated to it, where there is fluid to tell.
            for k in (0..3).filter(|&k| beside_boundary && node[k] % 2 == 0) {
                let mut inner = place;
                inner[k] += 2 * place[k] + 1 - node[k];
                if let Found::Fluid(inner) = domain.find(inner) {
                    from_fluid.extend([
                        (self.index(cell), share / 2.0),
                        (self.index(inner), -share / 2.0),
                    ]);
                }
            }
        }
        let at = [0, 1, 2].map(|k| if k < domain.dimensions { node[k] as f64 / 2.0 } else { 0.0 });
        // Deep inside cells that hold a pressure there is no velocity but their own, which is zero.
        let moving = if walls.is_empty() && fluid.is_empty() { &openings } else { &walls };
        for (blend, given) in [(velocity, moving), (pressure, &openings)] {
            blend.boundaries.extend(given.iter().map(|&n| (n, at, weight / given.len() as f64)));
            if given.is_empty() {
                blend.cells.extend(&from_fluid);
            }
        }
    }

    fn index(&mut self, cell: [usize; 3]) -> usize {
        *self.known.entry(cell).or_insert_with(|| {
            self.cells.push(cell.map(|c| c as u32));
            self.cells.len() - 1
        })
    }
}
