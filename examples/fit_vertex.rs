//! Vertex reconstruction: fits the position of 200 flashes in a detector, or of as many as the
//! argument says, and checks the fit's bias and its uncertainties.
//!
//! Each flash's likelihood is found at the points of a small grid by Monte Carlo, and a parabola
//! through them gives the vertex and its uncertainty.

use glam::DVec3;
use ndarray::Array1;
use schlieren::device::Device;
use schlieren::mesh::{Shape, Transform};
use schlieren::photon::{
    Body, ChannelHit, Daq, Distribution, Emission, Evaluation, Material, Part, Readout, Scene,
    Source, Surface, Transport, Window,
};
use schlieren::{Error, Result};

const SENSORS: u32 = 60;
const PHOTONS: f64 = 150.0;
const TRUTH: DVec3 = DVec3::new(0.13, -0.05, 0.08);
/// The centre of the grid, which a rough first guess would give.
const GUESS: DVec3 = DVec3::new(0.1, -0.02, 0.1);
const SPACING: f64 = 0.12;
const SIMULATED: u32 = 8000;

/// A detector of sensors on a Fibonacci sphere with a radius of 1.5 m, in water.
fn detector(device: &Device) -> Result<Scene> {
    let place = |n: u32| {
        let height = 1.0 - f64::from(2 * n + 1) / f64::from(SENSORS);
        let ((sin, cos), across) =
            ((2.399_963 * f64::from(n)).sin_cos(), (1.0 - height * height).sqrt());
        Transform::translation([across * cos, across * sin, height].map(|c| 1.5 * c))
    };
    let sensor = Part::new(Shape::sphere([0.0; 3], 0.25)?.to_mesh(16)?);
    let sensor = Body::new("sensor").part(sensor.surface(&Surface::new("cathode").detect(1.0)));
    Scene::builder(&Material::new("water", 1.33))
        .body(sensor.placements((0..SENSORS).map(place)))
        .build(device)
}

/// Simulates flashes at one position, and passes their digitised events to `each`.
fn simulate(
    scene: &Scene,
    at: DVec3,
    events: u32,
    seed: u64,
    mut each: impl FnMut(&Readout) -> Result<()>,
) -> Result<()> {
    let flashes =
        Emission::default().and_poisson(Source::point(at.into(), 420e-9), PHOTONS).events(events);
    let daq = Daq::default().time_spread(Distribution::gaussian(0.0, 1e-9));
    let batches = Transport::new(scene, flashes).seed(seed).daq(daq).hits(false).batches()?;
    batches.into_iter().try_for_each(|batch| batch?.readout.iter().try_for_each(&mut each))
}

fn main() -> Result<()> {
    let flashes = std::env::args().nth(1).map_or(Ok(200), |count| count.parse::<u32>());
    let flashes =
        flashes.map_err(|fault| Error::Input(format!("the number of flashes: {fault}")))?;
    let scene = detector(&Device::preferred()?)?;
    let mut observed: Vec<Vec<ChannelHit>> = vec![Vec::new(); flashes as usize];
    simulate(&scene, TRUTH, flashes, 0, |readout| {
        readout.hits()?.into_iter().for_each(|hit| observed[hit.event as usize].push(hit));
        Ok(())
    })?;

    // One Monte Carlo run at each point serves all the observed flashes.
    let mut evaluation = Evaluation::new(&scene, &observed, Window::time(-5e-9, 20e-9, 0.4e-9))?;
    let (mut slopes, mut curvatures) =
        (vec![DVec3::ZERO; observed.len()], vec![DVec3::ZERO; observed.len()]);
    for point in 0..27 {
        let step = DVec3::from([point / 9, point / 3 % 3, point % 3].map(|n| f64::from(n) - 1.0));
        evaluation.clear()?;
        simulate(&scene, GUESS + SPACING * step, SIMULATED, 1 + point as u64, |readout| {
            evaluation.add(readout)
        })?;
        // This is a least-squares fit of a parabola along each axis. The sensors surround the
        // vertex, so the axes are almost uncorrelated.
        for flash in 0..observed.len() {
            let value = evaluation.negative_log_likelihood(flash)?.value;
            slopes[flash] += value * step / (18.0 * SPACING);
            curvatures[flash] += value * (3.0 * step * step - 2.0) / (9.0 * SPACING * SPACING);
        }
    }

    let mut is_consistent = true;
    for (axis, name) in ["x", "y", "z"].into_iter().enumerate() {
        let fits = || {
            slopes.iter().zip(&curvatures).map(|(slope, curvature)| (slope[axis], curvature[axis]))
        };
        let residuals: Array1<f64> = fits()
            .map(|(slope, curvature)| GUESS[axis] - slope / curvature - TRUTH[axis])
            .collect();
        let pulls: Array1<f64> = fits()
            .zip(&residuals)
            .map(|((_, curvature), residual)| residual * curvature.sqrt())
            .collect();
        let (bias, error) =
            (residuals.sum() / f64::from(flashes), residuals.std(1.0) / f64::from(flashes).sqrt());
        println!(
            "{name}: bias {:+.1} ± {:.1} mm, resolution {:.0} mm, pulls of width {:.2}",
            1e3 * bias,
            1e3 * error,
            1e3 * residuals.std(1.0),
            pulls.std(1.0)
        );
        is_consistent &= bias.abs() < 4.0 * error && (pulls.std(1.0) - 1.0).abs() < 0.2;
    }
    if is_consistent {
        Ok(())
    } else {
        Err(Error::Input("the fit is biased, or its errors are wrong".into()))
    }
}
