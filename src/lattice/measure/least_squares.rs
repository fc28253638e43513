//! A weighted least-squares fit of a quadratic to values at scattered points.

use glam::DVec3;
use nalgebra::{SMatrix, SVector};

/// The weight of a point falls with its distance as a Gaussian of this width, in cells.
const WIDTH: f64 = 1.3;

/// A ridge (Tikhonov) term keeps those coefficients near zero that too few points leave open.
const RIDGE: f64 = 1e-6;

/// The number of monomials up to second order in three variables.
const TERMS: usize = 10;

fn monomials(&DVec3 { x, y, z }: &DVec3) -> SVector<f64, TERMS> {
    [1.0, x, y, z, x * x, y * y, z * z, x * y, x * z, y * z].into()
}

fn weight(point: &DVec3) -> f64 {
    (-point.length_squared() / (WIDTH * WIDTH)).exp()
}

/// The factor of each point's value in the value of the fitted quadratic at the origin.
pub fn fit_weights(points: &[DVec3]) -> Vec<f64> {
    let mut normal = SMatrix::<f64, TERMS, TERMS>::zeros();
    for point in points {
        let terms = monomials(point);
        normal += (weight(point) * terms) * terms.transpose();
    }
    for i in 0..TERMS {
        normal[(i, i)] += [0.0, RIDGE * RIDGE, RIDGE][i.div_ceil(3).min(2)];
    }
    // The matrix is positive definite, unless there is no point to give a factor to.
    let constant_term = SVector::ith(0, 1.0);
    let Some(solution) = normal.lu().solve(&constant_term) else { return Vec::new() };
    let value = |point: &DVec3| monomials(point).component_mul(&solution).iter().sum::<f64>();
    points.iter().map(|point| weight(point) * value(point)).collect()
}
