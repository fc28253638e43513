//! The collision with two relaxation times (TRT) of Ginzburg, Adv. Water Resour. 28, 1171 (2005).

use super::operator::{CollisionOperator, OddRelaxation};

/// This magic parameter puts a bounce-back wall exactly halfway in a channel, at any viscosity.
const HALFWAY_MAGIC: f64 = 3.0 / 16.0;
/// With that parameter, a sheared stream from an inlet diverges at a cell Reynolds number of 10 to
/// 16. Above this cell Reynolds number the parameter therefore falls with its fourth power.
const STABLE_CELL_REYNOLDS: f64 = 6.0;
/// The odd relaxation time stays this far above ½, which damps the noise that BGK leaves.
const LEAST_ODD_TIME: f64 = 0.05;

pub static OPERATOR: CollisionOperator = CollisionOperator {
    name: "trt",
    kernel: "lattice/model/collision/trt.cl",
    odd_relaxation: |tau, stream| {
        Some(stream.map_or(with_magic(HALFWAY_MAGIC), |speed| for_stream(tau, speed)))
    },
    damps_higher_moments: false,
    closure: None,
    descriptor_in_3d: "D3Q19",
    check: |_| Ok(()),
};

pub fn with_magic(magic: f64) -> OddRelaxation {
    OddRelaxation { magic, inlet_correction: 1.0 }
}

fn for_stream(tau: f64, speed: f64) -> OddRelaxation {
    let cell_reynolds = speed.abs() / ((tau - 0.5) / 3.0);
    let stable = HALFWAY_MAGIC * (STABLE_CELL_REYNOLDS / cell_reynolds).powi(4);
    let least = (tau - 0.5) * (tau - 0.5).max(LEAST_ODD_TIME);
    OddRelaxation {
        magic: stable.max(least).min(HALFWAY_MAGIC),
        // Creeping flow needs no correction, and without one no result depends on the time step.
        inlet_correction: cell_reynolds.powi(2).min(1.0),
    }
}
