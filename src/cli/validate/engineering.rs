//! The studies of vessels, rocks, conducting solids and bodies that move.

use std::f64::consts::{PI, TAU};

use glam::DVec2;

use crate::Result;

use super::comparison::{Comparison, within};
use super::runner::{Outcome, Runner};

/// The complex amplitude of a column in the last period, so that the column is its real part times
/// exp(iωt).
fn harmonic(run: &Outcome, (file, column): (&str, &str), period: f64) -> Result<DVec2> {
    let (times, values) = (run.column(file, "time")?, run.column(file, column)?);
    let first = times.last().map_or(0.0, |last| last - period);
    let terms = times
        .iter()
        .zip(values)
        .map(|(&t, value)| (t, value * DVec2::from_angle(-TAU * t / period)));
    let terms = Vec::from_iter(terms);
    let areas = terms
        .windows(2)
        .map(|own| (own[1].0 - own[0].0.max(first)).max(0.0) * (own[0].1 + own[1].1));
    Ok(areas.sum::<DVec2>() / period)
}

/// The speed on the axis over the mean speed, from the power series of J₀ and J₁ (Womersley 1955).
fn womersley_ratio(alpha: f64) -> DVec2 {
    let (mut term, mut on_axis, mut mean) = (DVec2::X, DVec2::ZERO, DVec2::ZERO);
    for k in (1..40).map(f64::from) {
        term = term.perp() * (alpha / (2.0 * k)).powi(2);
        (on_axis, mean) = (on_axis + term, mean + term * k / (k + 1.0));
    }
    DVec2::from_angle(on_axis.to_angle() - mean.to_angle()) * on_axis.length() / mean.length()
}

pub fn womersley(runner: &mut Runner<'_>) -> Result<Vec<Comparison>> {
    let (run, mut along) = (runner.run("womersley", &[])?, DVec2::ZERO);
    for (column, share) in [("ux", 6.0), ("uy", 3.0), ("uz", 2.0)] {
        along += share / 7.0 * harmonic(&run, ("probes/middle.csv", column), 1.0)?;
    }
    // The flow rate is a sine, which lags a cosine by a quarter turn.
    let (ratio, exact) = (along.perp() * PI * 4e-3f64.powi(2) / 0.25e-6, womersley_ratio(5.0));
    let [computed, reference] = [ratio, exact].map(|own| own.to_angle().to_degrees());
    Ok(vec![
        within("centre over mean speed", ratio.length(), exact.length(), 0.03),
        Comparison { quantity: "its phase in degrees", computed, reference, tolerance: 3.0 },
    ])
}

pub fn power_law(runner: &mut Runner<'_>) -> Result<Vec<Comparison>> {
    let speed = runner.run("power_law", &[])?.last("probes/middle.csv", "ux")?;
    // It is n / (n + 1) (a / K)^(1 / n) for a half width of 1.
    Ok(vec![within("speed in the middle", speed, 1.0 / 3.0, 0.01)])
}

pub fn sphere_array(runner: &mut Runner<'_>) -> Result<Vec<Comparison>> {
    let permeability = runner.run("sphere_array", &[])?.number("flow.permeability");
    // Each sphere has 4.292 times Stokes's drag.
    Ok(vec![within(
        "permeability / L²",
        permeability / 1e-6,
        1.0 / (6.0 * PI * 0.310175 * 4.292),
        0.02,
    )])
}

pub fn conducting_wall(runner: &mut Runner<'_>) -> Result<Vec<Comparison>> {
    let run = runner.run("conducting_wall", &[])?;
    let [entering, leaving] =
        ["x_min", "x_max"].map(|face| run.number(&format!("flow.faces.{face}.heat_flow")));
    Ok(vec![
        within("Nusselt number", -leaving / 0.01, 4.25, 0.02),
        within("heat in over heat out", -entering / leaving, 1.0, 1e-3),
    ])
}

pub fn towed_sphere(runner: &mut Runner<'_>) -> Result<Vec<Comparison>> {
    let walls = ["y_min", "y_max", "z_min", "z_max"]
        .map(|face| format!("flow.faces.{face}.velocity=[1, 0, 0]"));
    let still =
        r#"body.sphere={ shape = { type = "sphere", center = [2, 1.5, 1.5], radius = 0.5 } }"#;
    let held = Vec::from_iter(
        walls.iter().map(String::as_str).chain([still, "flow.initial.velocity=[1, 0, 0]"]),
    );
    let mut drag = |changes| {
        runner.run("towed_sphere", changes).map(|run| run.number("flow.bodies.sphere.mean.cd"))
    };
    Ok(vec![within("cd towed, and held", drag(&[])?, drag(&held)?, 0.02)])
}

pub fn oscillating_cylinder(runner: &mut Runner<'_>) -> Result<Vec<Comparison>> {
    let force =
        harmonic(&runner.run("oscillating_cylinder", &[])?, ("forces/cylinder.csv", "fx"), 5.0)?;
    // These are the first harmonics of the two terms of Morison's equation, at a peak speed of 1.
    Ok(vec![
        within("drag coefficient", -force.y / (4.0 / (3.0 * PI)), 2.09, 0.03),
        within("inertia coefficient", force.x / (PI / 4.0 * TAU / 5.0), 1.45, 0.03),
    ])
}

pub fn nozzle(runner: &mut Runner<'_>) -> Result<Vec<Comparison>> {
    let run = runner.run("fda_nozzle", &[])?;
    let (places, speeds) =
        (run.column("probes/axis.csv", "z")?, run.column("probes/axis.csv", "uz")?);
    let measured = [
        ("speed at z = -88 mm", -88.0, 0.0871),
        ("speed at z = -64 mm", -64.0, 0.0878),
        ("speed at z = -48 mm", -48.0, 0.1995),
        ("speed at z = -42 mm", -42.0, 0.3786),
        ("speed at z = -20 mm", -20.0, 0.6804),
        ("speed at z = -8 mm", -8.0, 0.7333),
        ("speed at z = 0", 0.0, 0.7280),
        ("speed at z = 8 mm", 8.0, 0.7257),
        ("speed at z = 16 mm", 16.0, 0.7032),
        ("speed at z = 24 mm", 24.0, 0.6671),
        ("speed at z = 32 mm", 32.0, 0.6378),
        ("speed at z = 40 mm", 40.0, 0.6246),
        ("speed at z = 48 mm", 48.0, 0.6146),
    ];
    // The measured speed at the inlet is itself 5 % under Poiseuille's.
    let compared = measured.map(|(quantity, z, reference): (_, f64, _)| {
        let last = places.iter().rposition(|own| (own * 1e3 - z).abs() < 0.1);
        within(quantity, last.map_or(f64::NAN, |n| speeds[n]), reference, 0.06)
    });
    Ok(compared.into())
}

pub fn rushton(runner: &mut Runner<'_>) -> Result<Vec<Comparison>> {
    let laminar = [
        "flow.viscosity=0.006",
        "flow.refine={}",
        "flow.cell=0.002",
        "flow.subgrid=none",
        "flow.collision=trt",
        "flow.mach=0.02",
        "flow.stop.time=0.6",
        "flow.force.impeller.after=0.5",
    ];
    // It is ρ N³ D⁵.
    let unit = 1000.0 * 3f64.powi(3) * 0.1f64.powi(5);
    let mut number = |changes| {
        runner
            .run("rushton", changes)
            .map(|run| run.number("flow.bodies.impeller.mean.power") / unit)
    };
    // Handbooks differ by this much, and the blades' thickness alone changes the number by more.
    Ok(vec![
        within("Np Re at Re 5", 5.0 * number(&laminar)?, 70.0, 0.15),
        within("Np at Re 30,000", number(&[])?, 5.0, 0.15),
    ])
}
