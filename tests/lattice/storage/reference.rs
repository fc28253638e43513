//! A slow, plain reference solver in `f64`: periodic, with solid cells and textbook formulas.

use schlieren::lattice::Descriptor;
use schlieren::ndarray::{Array4, ArrayD};

pub struct ReferenceSolver {
    descriptor: Descriptor,
    /// After collision, indexed `[x, y, z, direction]`.
    populations: Array4<f64>,
}

impl ReferenceSolver {
    pub fn new(
        descriptor: &Descriptor,
        size: [usize; 3],
        state: impl Fn([f64; 3]) -> (f64, [f64; 3]),
    ) -> Self {
        let shape = (size[0], size[1], size[2], descriptor.weights().len());
        let depth = if descriptor.dimensions() == 3 { 0.5 } else { 0.0 };
        let populations = Array4::from_shape_fn(shape, |(x, y, z, i)| {
            let (density, u) = state([x as f64 + 0.5, y as f64 + 0.5, z as f64 + depth]);
            equilibrium(descriptor, i, density, u)
        });
        Self { descriptor: descriptor.clone(), populations }
    }

    /// One step with two relaxation times. `taus` gives both for each fluid cell.
    pub fn step(&mut self, taus: impl Fn([usize; 3]) -> Option<[f64; 2]>) {
        let (old, velocities) = (self.populations.clone(), self.descriptor.velocities());
        let opposite =
            |i: usize| velocities.iter().position(|c| *c == velocities[i].map(|c| -c)).unwrap();
        let (nx, ny, nz, q) = old.dim();
        for (x, y, z) in schlieren::ndarray::indices((nx, ny, nz)) {
            let Some([even, odd]) = taus([x, y, z]) else { continue };
            let incoming = |i: usize| {
                let from = [0, 1, 2].map(|k| {
                    ([x, y, z][k] as i32 - velocities[i][k]).rem_euclid([nx, ny, nz][k] as i32)
                        as usize
                });
                if taus(from).is_some() {
                    old[[from[0], from[1], from[2], i]]
                } else {
                    old[[x, y, z, opposite(i)]]
                }
            };
            let f: Vec<f64> = (0..q).map(incoming).collect();
            let [density, u @ ..] = self.moments_of(&f);
            let excess = |i: usize| f[i] - equilibrium(&self.descriptor, i, density, u);
            for (i, population) in f.iter().enumerate() {
                let (own, other) = (excess(i), excess(opposite(i)));
                self.populations[[x, y, z, i]] =
                    population - (own + other) / (2.0 * even) - (own - other) / (2.0 * odd);
            }
        }
    }

    /// The largest difference from the solver's moments in any cell that `fluid` admits.
    pub fn distance(&self, moments: &ArrayD<f64>, fluid: impl Fn([usize; 3]) -> bool) -> f64 {
        let dimensions = self.descriptor.dimensions();
        let differences = moments.indexed_iter().filter_map(|(index, value)| {
            let [x, y, z] = [0, 1, 2].map(|k| if k < dimensions { index[k] } else { 0 });
            let f: Vec<f64> =
                (0..self.populations.dim().3).map(|i| self.populations[[x, y, z, i]]).collect();
            fluid([x, y, z]).then(|| (self.moments_of(&f)[index[dimensions]] - value).abs())
        });
        differences.fold(0.0, f64::max)
    }

    fn moments_of(&self, f: &[f64]) -> [f64; 4] {
        let momentum = |k: usize| {
            f.iter().zip(self.descriptor.velocities()).map(|(f, c)| f * f64::from(c[k])).sum()
        };
        [f.iter().sum(), momentum(0), momentum(1), momentum(2)]
    }
}

/// D3Q19 has the equilibrium that matches Maxwell's fourth moments, as Bauer, Silva and Rüde write
/// it in J. Comput. Phys. 405, 109111 (2020).
fn equilibrium(descriptor: &Descriptor, i: usize, density: f64, u: [f64; 3]) -> f64 {
    let c = descriptor.velocities()[i].map(f64::from);
    let cu: f64 = (0..3).map(|k| c[k] * u[k]).sum();
    let uu: f64 = u.iter().map(|u| u * u).sum();
    let moving: f64 = (0..3).map(|k| (c[k] * u[k]).powi(2)).sum();
    let second_order = match (descriptor.name(), c.iter().filter(|&&c| c != 0.0).count()) {
        ("D3Q19", 0) => -uu,
        ("D3Q19", 1) => 6.0 * cu * cu - 3.0 * uu,
        ("D3Q19", _) => 4.5 * cu * cu - 1.5 * moving,
        _ => 4.5 * cu * cu - 1.5 * uu,
    };
    descriptor.weights()[i] * (density + 3.0 * cu + second_order)
}
