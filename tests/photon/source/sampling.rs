//! The positions, directions, spectra and times that sources sample, against their densities.

use std::f64::consts::{PI, TAU};

use schlieren::photon::{MEV, Reemission, Scintillation, Spectrum, Step};

use crate::chi_square::{DRAWS, assert_follows, gaussian, uniform};
use crate::common::assert_near;
use crate::*;

#[test]
fn cones_and_volumes_are_uniformly_filled() {
    let cone = lit(Source::cone([0.0; 3], [0.0, -1.0, 0.0], 0.7, GREEN));
    assert_follows("cone", cone.direction.column(1).mapv(|y| -y), [0.7f64.cos(), 1.0], uniform);

    let volume = |shape: Shape| vectors(&lit(Source::volume(&shape, GREEN)).position);
    let ball = volume(Shape::sphere([1.0; 3], 2.0).unwrap());
    assert_follows("ball", ball.iter().map(|p| p.distance(DVec3::ONE)), [0.0, 2.0], |r| r * r);
    let rod = volume(Shape::cylinder([1.0, 0.0, 0.0], [4.0, 0.0, 0.0], 0.5).unwrap());
    assert_follows("across a rod", rod.iter().map(|p| p.y.hypot(p.z)), [0.0, 0.5], |r| r);
    assert_follows("along a rod", rod.iter().map(|p| p.x), [1.0, 4.0], uniform);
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
    assert_follows("isotropy", photons.direction.column(2).to_vec(), [-1.0, 1.0], uniform);

    let line = lit(Source::point([0.0; 3], Distribution::gaussian(450e-9, 10e-9)));
    assert_follows("line", line.wavelength, [410e-9, 490e-9], gaussian(450e-9, 10e-9));
}

#[test]
fn cherenkov_light_has_the_frank_tamm_spectrum_and_lies_on_its_cones() {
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
    assert_follows("azimuth", directions.iter().map(|d| d.y.atan2(d.x)), [-PI, PI], uniform);
    assert_follows("place", photons.position.column(2).to_vec(), [0.0, 24.0], uniform);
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
    assert_follows("flash", photons.wavelength, [380e-9, 420e-9], uniform);
    assert_follows("its delay", photons.time, [0.0, 100e-9], |t| (-t / 4e-9).exp());

    let shifted = traced(&scene, polarized_beam(), DRAWS, 1).to_arrays().unwrap();
    assert_follows("shifted", shifted.wavelength, [420e-9, 580e-9], gaussian(500e-9, 20e-9));
    assert_follows("its delay", shifted.time, [0.0, 220e-9], |t| (-t / 9e-9).exp());
    assert_follows("isotropy", shifted.direction.column(0).to_vec(), [-1.0, 1.0], uniform);
}

#[test]
fn sources_fill_their_directions_cross_sections_and_wavelengths_uniformly() {
    let scene = scene_of(&vacuum(), []);
    let made = |source| traced(&scene, source, 100_000, 0).to_arrays().unwrap();
    let point = made(Source::point([1.0, 2.0, 3.0], Distribution::uniform(300e-9, 600e-9)));
    for k in 0..3 {
        assert_mean("direction", point.direction.column(k).iter().copied(), 0.0);
        assert_mean("its square", point.direction.column(k).iter().map(|c| c * c), 1.0 / 3.0);
        assert_mean("polarisation", point.polarization.column(k).iter().map(|c| c * c), 1.0 / 3.0);
    }
    assert_mean("wavelength", point.wavelength.iter().copied(), 450e-9);
    assert_mean(
        "its variance",
        point.wavelength.iter().map(|w| (w - 450e-9).powi(2)),
        300e-9f64.powi(2) / 12.0,
    );

    let beam = Source::beam([0.0; 3], [0.0, 2.0, 0.0], GREEN);
    assert_mean(
        "disc",
        vectors(&made(beam.clone().radius(0.2)).position).iter().map(|p| p.length_squared()),
        0.02,
    );
    let sheet = made(beam.width([0.6, 0.06]));
    assert_mean("width along x", sheet.position.column(0).iter().map(|x| x * x), 0.03);
    assert_mean("width along z", sheet.position.column(2).iter().map(|z| z * z), 0.0003);
}
