//! The studies of light.

use std::f64::consts::{PI, SQRT_2, TAU};

use crate::Result;

use super::comparison::{Comparison, within};
use super::runner::{Outcome, Runner};

/// A fraction of the photons may differ by four binomial standard deviations plus the uncertainty of
/// the reference.
fn binomial(
    quantity: &'static str,
    run: &Outcome,
    computed: f64,
    reference: f64,
    uncertainty: f64,
) -> Comparison {
    let sigma = (reference * (1.0 - reference) / run.number("light.photons")).sqrt();
    Comparison { quantity, computed, reference, tolerance: 4.0 * sigma + uncertainty }
}

pub fn slab(runner: &mut Runner<'_>) -> Result<Vec<Comparison>> {
    let run = runner.run("slab", &[])?;
    let fraction =
        |body| run.number(&format!("light.bodies.{body}.detected")) / run.number("light.photons");
    Ok(vec![
        binomial("reflected", &run, fraction("before"), 0.09739, 1e-4),
        binomial("transmitted", &run, fraction("behind"), 0.66096, 1e-4),
    ])
}

pub fn half_space(runner: &mut Runner<'_>) -> Result<Vec<Comparison>> {
    let run = runner.run("half_space", &[])?;
    Ok(vec![binomial("reflected", &run, run.number("light.weight.escaped"), 0.2600, 1e-4)])
}

pub fn cubes(runner: &mut Runner<'_>) -> Result<Vec<Comparison>> {
    let cube = |(quantity, index, reference)| {
        let index = format!("material.outside.refractive_index={index}");
        let run = runner.run("cube60", &[&index, "light.source.beam.photons=5e5"])?;
        Ok(binomial(quantity, &run, run.number("light.weight.bulk_absorbed"), reference, 5e-4))
    };
    [("absorbed in cube60", 1.37, 0.1769), ("absorbed in cube60b", 1.0, 0.2722)]
        .into_iter()
        .map(cube)
        .collect()
}

#[expect(clippy::approx_constant, reason = "it is near pi / 8 by chance")]
pub fn shells(runner: &mut Runner<'_>) -> Result<Vec<Comparison>> {
    let run = runner.run("shells", &[])?;
    // MCX has voxels in place of spheres, which may shift each fraction by a few per cent.
    let absorbed = |quantity, material, reference| {
        let computed = run.number(&format!("light.materials.{material}.absorbed"));
        binomial(quantity, &run, computed, reference, 0.05 * reference)
    };
    Ok(vec![
        absorbed("absorbed in the scalp", "scalp", 0.3926),
        absorbed("absorbed in the fluid", "fluid", 0.0142),
        absorbed("absorbed in the grey matter", "grey", 0.1068),
    ])
}

pub fn ball_lens(runner: &mut Runner<'_>) -> Result<Vec<Comparison>> {
    let run = runner.run("ball_lens", &[])?;
    // A ray at height h has sin i = h / R and sin r = sin i / n, and turns by d = 2 (i - r). It
    // misses the focus f by f tan d - h / cos d, which is 4 µm for h = 0.70826 mm. So 50.164 % of
    // the beam aims at the pinhole, and the two faces transmit 92.16 % of that.
    let detected = run.number("light.weight.detected");
    Ok(vec![binomial("within 4 µm of the focus", &run, detected, 0.46231, 1e-4)])
}

pub fn fibre(runner: &mut Runner<'_>) -> Result<Vec<Comparison>> {
    let run = runner.run("guided_fibre", &[])?;
    // A ray keeps its angle to the axis, and takes n L / (c cos angle). Over a cone of 20 degrees,
    // that has a mean of 16.5142 ns and a standard deviation of 0.297 ns.
    let arrival = Comparison {
        quantity: "mean time of flight in ns",
        computed: run.number("light.arrival_ns.mean"),
        reference: 16.5142,
        tolerance: 4.0 * 0.297 / run.number("light.photons").sqrt(),
    };
    Ok(vec![within("guided", run.number("light.weight.detected"), 1.0, 0.0), arrival])
}

/// That of a plate whose faces reflect and whose inside passes these shares, with all reflections.
fn transmittance(reflected: f64, passed: f64) -> f64 {
    (1.0 - reflected).powi(2) * passed / (1.0 - (reflected * passed).powi(2))
}

fn detected(quantity: &'static str, run: &Outcome, reference: f64) -> Comparison {
    // Single precision may turn one photon in some millions the other way.
    binomial(quantity, run, run.number("light.weight.detected"), reference, 1e-5)
}

pub fn tinted_plate(runner: &mut Runner<'_>) -> Result<Vec<Comparison>> {
    let run = runner.run("tinted_plate", &[])?;
    Ok(vec![detected("transmitted", &run, transmittance(0.04, f64::exp(-0.5)))])
}

pub fn brewster(runner: &mut Runner<'_>) -> Result<Vec<Comparison>> {
    let across = runner.run("brewster", &[])?;
    let within_plane = runner.run("brewster", &["light.source.beam.polarization=[1, 0, -1.5]"])?;
    // At this angle a face reflects ((n² - 1) / (n² + 1))² of the one, and nothing of the other.
    Ok(vec![
        detected("transmitted, s-polarised", &across, transmittance(25.0 / 169.0, 1.0)),
        detected("transmitted, p-polarised", &within_plane, 1.0),
    ])
}

pub fn escape_cones(runner: &mut Runner<'_>) -> Result<Vec<Comparison>> {
    let run = runner.run("escape_cones", &[])?;
    // Each of the six faces lets out the directions within the critical angle of its normal.
    let reference = 3.0 * (1.0 - f64::asin(1.0 / 1.5).cos());
    Ok(vec![binomial("escaped", &run, run.number("light.weight.escaped"), reference, 0.0)])
}

pub fn integrating_sphere(runner: &mut Runner<'_>) -> Result<Vec<Comparison>> {
    // From anywhere on the wall, the ball's view factor is the square of the ratio of the radii.
    let (run, reflectance, view) = (runner.run("integrating_sphere", &[])?, 0.9, 0.04);
    Ok(vec![detected("detected", &run, reflectance * view / (1.0 - reflectance * (1.0 - view)))])
}

pub fn panel(runner: &mut Runner<'_>) -> Result<Vec<Comparison>> {
    let run = runner.run("panel", &[])?;
    // It is the view factor of a square whose side is twice its distance.
    let reference = 2.0 * SQRT_2 / PI * f64::atan(1.0 / SQRT_2);
    let power = run.number("light.irradiance.desk.power");
    Ok(vec![binomial("share of the power", &run, power, reference, 0.0)])
}

pub fn cherenkov(runner: &mut Runner<'_>) -> Result<Vec<Comparison>> {
    let computed = runner.run("cherenkov", &[])?.number("light.photons");
    let per_metre = TAU / 137.036 * (1.0 / 300e-9 - 1.0 / 600e-9);
    let reference = 10.0 * per_metre * (1.0 - f64::powi(0.9 * 1.33, -2));
    // The number has a Poisson distribution.
    let tolerance = 4.0 * reference.sqrt();
    Ok(vec![Comparison { quantity: "photons", computed, reference, tolerance }])
}
