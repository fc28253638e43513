//! What the kernels draw, against the densities that they are to draw from.

use std::f64::consts::{PI, TAU};

use schlieren::photon::{MEV, PhaseFunction, Reemission, Scintillation, Spectrum, Step};

use super::*;
use crate::common::assert_near;

const DRAWS: usize = 200_000;
const BINS: usize = 50;
/// Chi-square with 49 degrees of freedom exceeds this once in 10,000 times.
const CRITICAL: f64 = 94.6;

fn chi_square(shares: impl Iterator<Item = f64>) -> f64 {
    let mut counts = [0.0; BINS];
    shares.for_each(|share| counts[((share * BINS as f64) as usize).min(BINS - 1)] += 1.0);
    let expected = counts.iter().sum::<f64>() / BINS as f64;
    counts.iter().map(|count| (count - expected).powi(2) / expected).sum()
}

/// The sample must fit the density, and must stop fitting once its quantiles are moved by 1.4 % at
/// most.
#[track_caller]
fn assert_follows(
    what: &str,
    sample: impl IntoIterator<Item = f64>,
    [from, to]: [f64; 2],
    density: impl Fn(f64) -> f64,
) {
    const STEPS: usize = 100_000;
    let (step, mut sums) = ((to - from) / STEPS as f64, vec![0.0]);
    (0..STEPS).for_each(|n| sums.push(sums[n] + density(from + (n as f64 + 0.5) * step)));
    let share = |value: f64| {
        let at = (value - from) / step;
        assert!((-1.0..=STEPS as f64 + 1.0).contains(&at), "{what}: {value} is out of range");
        let n = (at as usize).min(STEPS - 1);
        (sums[n] + (sums[n + 1] - sums[n]) * (at - n as f64).clamp(0.0, 1.0)) / sums[STEPS]
    };
    let shares: Vec<f64> = sample.into_iter().map(share).collect();
    let fair = chi_square(shares.iter().copied());
    assert!(fair < CRITICAL, "{what}: chi-square is {fair}");
    let biased = chi_square(shares.iter().map(|share| share.powf(1.04)));
    assert!(biased > CRITICAL, "{what}: a planted bias passes, with {biased}");
}

fn even(_: f64) -> f64 {
    1.0
}

fn gaussian(mean: f64, sigma: f64) -> impl Fn(f64) -> f64 {
    move |value| (-0.5 * ((value - mean) / sigma).powi(2)).exp()
}

fn lit(source: Source) -> PhotonArrays {
    emitted(&scene_of(&vacuum(), []), &Emission::new(source, DRAWS as u64))
}

fn polarized_beam() -> Source {
    Source::beam([-1.0, 0.0, 0.0], [1.0, 0.0, 0.0], GREEN).polarization([0.0, 0.0, 1.0])
}

#[test]
fn rayleigh_scattering_is_a_dipoles_after_an_exponential_flight() {
    let haze = scene_of(&vacuum().rayleigh_length(2.0), []);
    let after = traced(&haze, polarized_beam(), DRAWS, 1).to_arrays().unwrap();
    let directions = vectors(&after.direction);
    assert_follows("cosine", directions.iter().map(|d| d.z), [-1.0, 1.0], |c| 1.0 - c * c);
    assert_follows("azimuth", directions.iter().map(|d| d.y.atan2(d.x)), [-PI, PI], even);
    let flights = after.position.column(0).mapv(|x| x + 1.0);
    assert_follows("flight", flights, [0.0, 48.0], |s| (-s / 2.0).exp());
}

#[test]
fn diffuse_walls_and_shining_surfaces_follow_lamberts_law() {
    let wall = scene_of(&vacuum(), [slab().surface(&Surface::new("white").reflect_diffuse(1.0))]);
    let back = vectors(&traced(&wall, polarized_beam(), DRAWS, 1).to_arrays().unwrap().direction);
    assert_follows("cosine", back.iter().map(|d| -d.x), [0.0, 1.0], |c| c);
    assert_follows("azimuth", back.iter().map(|d| d.z.atan2(d.y)), [-PI, PI], even);

    // A sheet of two unequal triangles, which is 3 - 2x wide.
    let corners = [[0.0; 3], [1.0, 0.0, 0.0], [1.0, 1.0, 0.0], [0.0, 3.0, 0.0]];
    let sheet = Mesh::new(&corners, &[[0, 1, 2], [0, 2, 3]]).unwrap();
    let shine = lit(Source::surface(&sheet.into(), GREEN));
    assert_follows("cosine", shine.direction.column(2).to_vec(), [0.0, 1.0], |c| c);
    assert_follows("place", shine.position.column(0).to_vec(), [0.0, 1.0], |x| 3.0 - 2.0 * x);
}

#[test]
fn cones_and_volumes_are_evenly_filled() {
    let cone = lit(Source::cone([0.0; 3], [0.0, -1.0, 0.0], 0.7, GREEN));
    assert_follows("cone", cone.direction.column(1).mapv(|y| -y), [0.7f64.cos(), 1.0], even);

    let volume = |shape: Shape| vectors(&lit(Source::volume(&shape, GREEN)).position);
    let ball = volume(Shape::sphere([1.0; 3], 2.0).unwrap());
    assert_follows("ball", ball.iter().map(|p| p.distance(DVec3::ONE)), [0.0, 2.0], |r| r * r);
    let rod = volume(Shape::cylinder([1.0, 0.0, 0.0], [4.0, 0.0, 0.0], 0.5).unwrap());
    assert_follows("across a rod", rod.iter().map(|p| p.y.hypot(p.z)), [0.0, 0.5], |r| r);
    assert_follows("along a rod", rod.iter().map(|p| p.x), [1.0, 4.0], even);
    let pyramid = volume(Mesh::revolve(&[[0.0, 2.0], [1.0, 0.0], [0.0, 0.0]], 5).unwrap().into());
    assert_follows("pyramid", pyramid.iter().map(|p| p.z), [0.0, 2.0], |z| (2.0 - z).powi(2));
}

#[test]
fn spectra_and_time_profiles_have_their_shapes() {
    let points = [(350e-9, 0.0), (400e-9, 3.0), (420e-9, 1.0), (600e-9, 0.5)];
    let pulse = Distribution::decay([(2e-9, 0.7), (30e-9, 0.3)]).shifted(-5e-9);
    let photons = lit(Source::point([0.0; 3], Distribution::table(points)).time(pulse));
    let table = Spectrum::table(points).unwrap();
    assert_follows("table", photons.wavelength, [350e-9, 600e-9], |w| table.at(w));
    let decay = |t: f64| 0.7 / 2.0 * (-t / 2.0).exp() + 0.3 / 30.0 * (-t / 30.0).exp();
    assert_follows("decay", photons.time.mapv(|t| t * 1e9 + 5.0), [0.0, 700.0], decay);
    assert_follows("isotropy", photons.direction.column(2).to_vec(), [-1.0, 1.0], even);

    let line = lit(Source::point([0.0; 3], Distribution::gaussian(450e-9, 10e-9)));
    assert_follows("line", line.wavelength, [410e-9, 490e-9], gaussian(450e-9, 10e-9));
}

#[test]
fn cherenkov_light_has_frank_and_tamms_spectrum_and_lies_on_its_cones() {
    let (index, beta) = (Spectrum::table([(300e-9, 1.40), (600e-9, 1.30)]).unwrap(), 0.78);
    let scene = scene_of(&Material::new("dispersive", index.clone()), []);
    let track = [Step::new([0.0; 3], [0.0, 0.0, 24.0], beta)];
    let photons =
        emitted(&scene, &Emission::default().and_steps(&track, [300e-9, 600e-9]).unwrap());
    let density = |w: f64| (1.0 - (beta * index.at(w)).powi(-2)) / (w * w);
    assert_follows("spectrum", photons.wavelength.to_vec(), [300e-9, 600e-9], density);
    let mean = (0..300).map(|n| density((300.5 + f64::from(n)) * 1e-9) * 1e-9).sum::<f64>();
    let mean = mean * TAU / 137.036 * 24.0;
    assert_near("count", photons.time.len() as f64, mean, 4.0 * mean.sqrt());

    let (directions, fields) = (vectors(&photons.direction), vectors(&photons.polarization));
    assert_follows("azimuth", directions.iter().map(|d| d.y.atan2(d.x)), [-PI, PI], even);
    assert_follows("place", photons.position.column(2).to_vec(), [0.0, 24.0], even);
    for (n, (direction, field)) in directions.iter().zip(fields).enumerate() {
        assert_near("cone", direction.z, 1.0 / (beta * index.at(photons.wavelength[n])), 1e-6);
        assert_near("field across the plane", field.dot(direction.cross(DVec3::Z)), 0.0, 1e-6);
        assert_near("time", photons.time[n] * beta * 299_792_458.0, photons.position[[n, 2]], 1e-5);
    }
}

#[test]
fn scintillation_and_reemission_have_their_own_spectra_and_delays() {
    let flash = Scintillation::new(DRAWS as f64 / MEV, Distribution::uniform(380e-9, 420e-9));
    let shift = Reemission::new(1.0, Distribution::gaussian(500e-9, 20e-9));
    let dye = (vacuum().absorption_length(1e-6))
        .scintillation(flash.delay(Distribution::decay([(4e-9, 1.0)])))
        .reemission(shift.delay(Distribution::decay([(9e-9, 1.0)])));
    let (scene, mut step) = (scene_of(&dye, []), Step::new([0.0; 3], [1e-6, 0.0, 0.0], 0.5));
    step.deposit = MEV;
    let photons = emitted(&scene, &Emission::default().and_steps(&[step], [GREEN; 2]).unwrap());
    assert!(photons.history.iter().all(|&bits| bits == history::SCINTILLATION));
    assert_follows("flash", photons.wavelength, [380e-9, 420e-9], even);
    assert_follows("its delay", photons.time, [0.0, 100e-9], |t| (-t / 4e-9).exp());

    let shifted = traced(&scene, polarized_beam(), DRAWS, 1).to_arrays().unwrap();
    assert_follows("shifted", shifted.wavelength, [420e-9, 580e-9], gaussian(500e-9, 20e-9));
    assert_follows("its delay", shifted.time, [0.0, 220e-9], |t| (-t / 9e-9).exp());
    assert_follows("isotropy", shifted.direction.column(0).to_vec(), [-1.0, 1.0], even);
}

#[test]
fn time_spreads_and_charges_follow_gaussians_and_tables() {
    let pulses =
        |daq: Daq| digitized(&Emission::new(on_sensor(0, 0.0), 1), daq.takes(DRAWS as u32));
    let (bell, ramp) =
        (Distribution::gaussian(5.0, 0.5), Distribution::table([(1.0, 0.0), (3.0, 1.0)]));
    let hits = pulses(Daq::default().time_spread(bell.clone()).charge(ramp.clone()));
    assert_follows("time", hits.iter().map(|h| h.time.into()), [1.0, 9.0], gaussian(5.0, 0.5));
    assert_follows("charge", hits.iter().map(|h| h.charge.into()), [1.0, 3.0], |q| q - 1.0);
    let hits = pulses(Daq::default().time_spread(ramp).charge(bell));
    assert_follows("time", hits.iter().map(|h| h.time.into()), [1.0, 3.0], |t| t - 1.0);
    assert_follows("charge", hits.iter().map(|h| h.charge.into()), [1.0, 9.0], gaussian(5.0, 0.5));
}

#[test]
fn no_two_photons_events_or_seeds_share_their_random_numbers() {
    let scene = scene_of(&vacuum().rayleigh_length(1.0), []);
    let emission = Emission::new(Source::point([0.0; 3], GREEN), 1 << 33).events(3);
    let start = |seed, event, first| {
        let photons = Photons::new(scene.device(), 1000).unwrap().seed(seed);
        let emit = photons.emit(&emission.prepare(&scene, event..event + 1, seed).unwrap(), first);
        emit.unwrap().then(photons.propagate(&scene, 1).unwrap()).run(1).unwrap();
        let after = photons.to_arrays().unwrap();
        assert_eq!((after.event[0], after.number[0]), (event, first));
        vectors(&after.position)
    };
    assert_eq!(start(1, 2, 0), start(1, 2, 0));
    for (one, other) in [(start(1, 0, 0), start(1, 0, 1 << 32)), (start(1, 2, 0), start(2, 1, 0))] {
        let pairs = || one.iter().zip(&other);
        assert_mean("alignment", pairs().map(|(a, b)| a.normalize().dot(b.normalize())), 0.0);
        assert_mean("flights", pairs().map(|(a, b)| (a.length() - 1.0) * (b.length() - 1.0)), 0.0);
    }
}

#[test]
fn phase_functions_are_followed_and_leave_light_unpolarised() {
    let henyey = |g: f64| move |c: f64| (1.0 + g * g - 2.0 * g * c).powf(-1.5);
    let table = PhaseFunction::Table(vec![(0.0, 5.0), (PI / 2.0, 1.0), (PI, 2.0)]);
    let laws: [(PhaseFunction, &dyn Fn(f64) -> f64); 3] = [
        (PhaseFunction::HenyeyGreenstein(0.9), &henyey(0.9)),
        (PhaseFunction::HenyeyGreenstein(-0.3), &henyey(-0.3)),
        (table, &|c| if c > 0.0 { 1.0 + 4.0 * c } else { 1.0 - c }),
    ];
    for (phase, density) in laws {
        let fog = scene_of(&vacuum().scattering(1.0, phase), []);
        let after = traced(&fog, polarized_beam(), DRAWS, 1).to_arrays().unwrap();
        let (directions, fields) = (vectors(&after.direction), vectors(&after.polarization));
        assert_follows("cosine", directions.iter().map(|d| d.x), [-1.0, 1.0], density);
        assert_follows("azimuth", directions.iter().map(|d| d.z.atan2(d.y)), [-PI, PI], even);
        let across = directions
            .iter()
            .zip(fields)
            .map(|(d, field)| field.dot(d.cross(DVec3::Z).normalize()).powi(2));
        assert_mean("polarisation", across, 0.5);
    }
}
