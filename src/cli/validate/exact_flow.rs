//! The studies of flow that have a solution in closed form. Their tolerances are the second-order
//! error of about twenty cells across.

use std::f64::consts::PI;

use crate::Result;

use super::comparison::{Comparison, within};
use super::runner::Runner;

pub fn pipe(runner: &mut Runner<'_>) -> Result<Vec<Comparison>> {
    // It is a R² / (4 ν).
    let speed = runner.run("pipe", &[])?.last("probes/middle.csv", "ux")?;
    Ok(vec![within("speed on the axis", speed, 1.0, 0.01)])
}

pub fn square_duct(runner: &mut Runner<'_>) -> Result<Vec<Comparison>> {
    let speed = runner.run("square_duct", &[])?.last("probes/middle.csv", "ux")?;
    let term = |n: i32| {
        let wave = (f64::from(n) + 0.5) * PI;
        2.0 * f64::powi(-1.0, n) / (wave.powi(3) * wave.cosh())
    };
    // The series is in units of a h² / ν, for the half width h.
    let exact = (0.5 - (0..5).map(term).sum::<f64>()) * 0.3 * 1.05f64.powi(2) / 0.1;
    Ok(vec![within("speed on the axis", speed, exact, 0.01)])
}

pub fn couette(runner: &mut Runner<'_>) -> Result<Vec<Comparison>> {
    let torque = runner.run("couette", &[])?.last("forces/rotor.csv", "torque")?;
    // It is 4 π μ ω a² b² / (b² - a²), against the turning.
    Ok(vec![within("torque", torque, -4.0 * PI * 0.1 * 4.0 / 3.0, 0.01)])
}

pub fn sudden_wall(runner: &mut Runner<'_>) -> Result<Vec<Comparison>> {
    let run = runner.run("sudden_wall", &[])?;
    // The speed is erfc(y / √(4 ν t)), and that root is 1.
    Ok(vec![
        within("speed at y = 0.5", run.last("probes/near.csv", "ux")?, 0.479500, 0.01),
        within("speed at y = 1", run.last("probes/far.csv", "ux")?, 0.157299, 0.01),
    ])
}

pub fn decaying_vortex(runner: &mut Runner<'_>) -> Result<Vec<Comparison>> {
    let energy = runner.run("decaying_vortex", &[])?.last("series.csv", "kinetic_energy")?;
    // It starts at 1/4, and falls as exp(-4 ν k² t).
    Ok(vec![within("kinetic energy", energy, f64::exp(-0.2 * PI * PI) / 4.0, 0.01)])
}

pub fn drifting_dye(runner: &mut Runner<'_>) -> Result<Vec<Comparison>> {
    let run = runner.run("drifting_dye", &[])?;
    // The variance grows by 2 D t, from 0.04 to 0.08.
    Ok(vec![
        within("dye in the middle", run.last("probes/middle.csv", "dye")?, 0.5, 0.01),
        within("dye 0.4 ahead of it", run.last("probes/ahead.csv", "dye")?, 0.5 / 1f64.exp(), 0.01),
    ])
}
