//! The studies of flow whose references are published benchmarks.

use std::f64::consts::TAU;

use glam::DVec2;

use crate::Result;

use super::comparison::{Comparison, within};
use super::runner::Runner;

fn largest(values: Vec<f64>) -> f64 {
    values.into_iter().fold(f64::NAN, f64::max)
}

pub fn cavity(runner: &mut Runner<'_>) -> Result<Vec<Comparison>> {
    let u = largest(runner.run("cavity_re100", &[])?.column("probes/return.csv", "ux")?);
    // Grids finer than the reference's 129² points give a speed that is 1.5 % higher.
    Ok(vec![within("u at (0.5, 0.4531)", u, -0.21090, 0.025)])
}

pub fn cylinder(runner: &mut Runner<'_>) -> Result<Vec<Comparison>> {
    let run = runner.run("cylinder_2d1", &[])?;
    let drop = run
        .column("probes/ends.csv", "p")?
        .last_chunk()
        .map_or(f64::NAN, |[front, back]| front - back);
    Ok(vec![
        within("cd", run.number("flow.bodies.cylinder.mean.cd"), 5.57954, 0.01),
        within("cl", run.number("flow.bodies.cylinder.mean.cl"), 0.010619, 0.1),
        within("pressure drop", drop, 0.11752, 0.02),
    ])
}

pub fn heated_cavity(runner: &mut Runner<'_>) -> Result<Vec<Comparison>> {
    let run = runner.run("heated_cavity", &[])?;
    Ok(vec![
        within("Nusselt number", run.number("flow.faces.x_min.flux.heat"), 2.243, 0.01),
        within("largest u", largest(run.column("probes/upright.csv", "ux")?), 16.178, 0.01),
        within("largest v", largest(run.column("probes/level.csv", "uy")?), 19.617, 0.01),
    ])
}

pub fn shedding(runner: &mut Runner<'_>) -> Result<Vec<Comparison>> {
    let run = runner.run("cylinder_2d2", &[])?;
    Ok(vec![
        within("largest cd", run.number("flow.bodies.cylinder.max.cd"), 3.22739, 0.015),
        within("largest cl", run.number("flow.bodies.cylinder.max.cl"), 0.98657, 0.03),
        within("Strouhal number", run.number("flow.bodies.cylinder.strouhal"), 0.30184, 0.015),
    ])
}

pub fn sphere(runner: &mut Runner<'_>) -> Result<Vec<Comparison>> {
    let mut cd = |changes| {
        runner.run("sphere_re100", changes).map(|run| run.number("flow.bodies.sphere.mean.cd"))
    };
    let (placed, shifted) = (cd(&[])?, cd(&["body.sphere.center=[6.025, 6.025, 6.025]"])?);
    Ok(vec![
        within("cd", placed, 1.09, 0.04),
        within("cd when shifted half a cell", shifted, placed, 0.01),
    ])
}

pub fn taylor_green(runner: &mut Runner<'_>) -> Result<Vec<Comparison>> {
    let run = runner.run("taylor_green", &[])?;
    let (times, energies) =
        (run.column("series.csv", "time")?, run.column("series.csv", "kinetic_energy")?);
    let slopes = times
        .windows(3)
        .zip(energies.windows(3))
        .map(|(t, e)| ((e[0] - e[2]) / (t[2] - t[0]), (t[0] + t[2]) / 2.0));
    let (peak, time) = slopes.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or((f64::NAN, f64::NAN));
    Ok(vec![
        within("peak dissipation rate", peak, 0.0128575, 0.05),
        within("time of the peak", time, 8.97, 0.045),
    ])
}

pub fn turbulent_sphere(runner: &mut Runner<'_>) -> Result<Vec<Comparison>> {
    let flow_throughs = |(quantity, change)| {
        Ok(within(
            quantity,
            runner.run("sphere_re1e5", &[change])?.number("flow.time") / 8.0,
            10.0,
            1e-3,
        ))
    };
    [
        ("flow-through times in f32", "flow.precision=f32"),
        ("flow-through times in f16", "flow.precision=f16"),
    ]
    .into_iter()
    .map(flow_throughs)
    .collect()
}

pub fn refined_sphere(runner: &mut Runner<'_>) -> Result<Vec<Comparison>> {
    let run = runner.run("sphere_re3700", &[])?;
    let (column, after) =
        (|name| run.column("probes/wake.csv", name), run.number("flow.bodies.sphere.after"));
    let (times, across) = (column("time")?, [column("uy")?, column("uz")?]);
    let late = times.partition_point(|&time| time < after);
    // The plane of the shedding turns at random, so both components count toward the spectrum.
    let power = |frequency: f64| -> f64 {
        let squared = |values: &Vec<f64>| {
            let terms = times.iter().zip(values).skip(late);
            terms
                .map(|(time, value)| DVec2::from_angle(TAU * frequency * time) * value)
                .sum::<DVec2>()
                .length_squared()
        };
        across.iter().map(squared).sum()
    };
    // The sphere's diameter and the stream's speed are 1. The peak is about 0.05 wide, and a
    // run has too few periods to make it smooth, so the band of that width with most power is found.
    let smoothed = |n: i32| (n - 25..=n + 25).map(|n| power(f64::from(n) / 1e3)).sum::<f64>();
    let peak = (50..600).map(|n| (smoothed(n), n)).max_by(|a, b| a.0.total_cmp(&b.0));
    Ok(vec![
        within("cd", run.number("flow.bodies.sphere.mean.cd"), 0.39, 0.07),
        within("Strouhal number", peak.map_or(f64::NAN, |own| f64::from(own.1) / 1e3), 0.21, 0.1),
    ])
}

pub fn long_channel(runner: &mut Runner<'_>) -> Result<Vec<Comparison>> {
    let run = runner.run("long_channel", &[])?;
    let [inflow, outflow] =
        ["x_min", "x_max"].map(|face| run.number(&format!("flow.faces.{face}.inflow")));
    let pressures = run.column("series.csv", "p")?;
    let rise = pressures
        .last()
        .zip(pressures.get(pressures.len() / 10))
        .map_or(f64::NAN, |(last, early)| last - early);
    // The lattice density is 1 + 3 p / (cell / time step)², and the cell size is 1 m.
    let drift = 3.0 * rise * run.number("flow.time_step").powi(2);
    Ok(vec![
        within("outflow over inflow", -outflow / inflow, 1.0, 1e-3),
        Comparison {
            quantity: "drift of the mean density",
            computed: drift,
            reference: 0.0,
            tolerance: 1e-6,
        },
    ])
}
