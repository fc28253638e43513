//! Geant4's types of surface, its finishes, and its order among borders and skins.

use std::f64::consts::{PI, TAU};

use schlieren::photon::{Border, Paint, SceneBuilder, Solid, Spectrum, Unified};

use crate::common::{assert_near, assert_refused, assert_share, device};
use crate::*;

const PHOTONS: usize = 40_000;

fn plain() -> Surface {
    Surface::new("plain")
}

fn block(name: &str, from: f64, to: f64, half: f64) -> (Body, Part) {
    let shape = Shape::cuboid([from, -half, -half], [to, half, half]).unwrap();
    (Body::new(name), Part::exact(&shape))
}

/// Small blocks far aside carry every model, so that all scenes here share one program.
fn with_every_model(scene: SceneBuilder) -> Scene {
    let all = [
        plain().dielectric().unified(Unified::new(0.1)).reflectivity(0.5),
        plain().metal().glisur(0.5).complex_index(1.0, 1.0),
        plain().front_paint(Paint::Diffuse),
        plain().back_paint(Paint::Diffuse, 1.0),
        plain().thin_film(1.0, 1e-7, true),
        plain().dichroic([(0.0, 0.5.into())]),
        plain(),
        plain(),
    ];
    let add = |scene: SceneBuilder, (surface, n): (Surface, u8)| {
        let (body, part) = block("aside", f64::from(n) + 20.0, f64::from(n) + 20.5, 1.0);
        scene.body(body.part(part.inside(&vacuum()).skin(&surface)))
    };
    all.into_iter().zip(0..).fold(scene, add).build(&device()).unwrap()
}

/// Photons that have met a skin at x = 0, on their way from one index into another.
fn after(surface: Surface, [near, far]: [f64; 2], source: Source) -> PhotonArrays {
    let (body, part) = block("block", 0.0, 1.0, 10.0);
    let part = part.inside(&Material::new("far", far)).skin(&surface);
    let scene =
        with_every_model(Scene::builder(&Material::new("near", near)).body(body.part(part)));
    traced(&scene, source, PHOTONS, 1).to_arrays().unwrap()
}

fn ended(photons: &PhotonArrays, bit: u32) -> u64 {
    photons.history.iter().filter(|&&own| own & bit != 0).count() as u64
}

/// The directions of those that go on.
fn leaving(photons: &PhotonArrays) -> Vec<DVec3> {
    let ending = history::DETECTED | history::SURFACE_ABSORBED | history::ABORTED;
    let all = vectors(&photons.direction).into_iter().zip(&photons.history);
    all.filter(|own| own.1 & ending == 0).map(|own| own.0).collect()
}

fn reflected(photons: &PhotonArrays) -> u64 {
    leaving(photons).iter().filter(|own| own.x < 0.0).count() as u64
}

fn along(photons: &PhotonArrays, [x, y]: [f64; 2]) -> u64 {
    leaving(photons).iter().filter(|own| own.distance(DVec3::new(x, y, 0.0)) < 1e-5).count() as u64
}

#[track_caller]
fn assert_of_all(what: &str, count: u64, probability: f64) {
    assert_share(what, count, PHOTONS as u64, probability);
}

fn s_polarized(angle: f64) -> Source {
    oblique(angle).polarization([0.0, 0.0, 1.0])
}

#[test]
fn a_dielectric_transmits_unbent_beyond_the_critical_angle_and_detects_a_share_of_the_rest() {
    let surface = plain().dielectric().reflectivity(0.5).transmittance(0.3).efficiency(0.25);
    let photons = after(surface, [1.5, 1.0], oblique(1.0));
    let (sine, cosine) = 1f64.sin_cos();
    assert_of_all("reflected", along(&photons, [-cosine, sine]), 0.5);
    assert_of_all("transmitted", along(&photons, [cosine, sine]), 0.3);
    assert_of_all("detected", ended(&photons, history::DETECTED), 0.05);
    assert_of_all("absorbed", ended(&photons, history::SURFACE_ABSORBED), 0.15);
}

#[test]
fn a_metal_reflects_by_its_complex_index() {
    let aluminium = || plain().metal().complex_index(0.8, 6.0).efficiency(1.0);
    let (n, k) = (0.8 / 1.5, 6.0 / 1.5_f64);
    let head_on = ((n - 1.0) * (n - 1.0) + k * k) / ((n + 1.0) * (n + 1.0) + k * k);
    let photons = after(aluminium(), [1.5, 1.0], oblique(0.0));
    assert_of_all("detected", ended(&photons, history::DETECTED), 1.0 - head_on);
    // At 45 degrees the p reflectance of any medium is the square of the s one (Abeles 1950).
    let square = (n * n - k * k - 0.5, 2.0 * n * k);
    let size = square.0.hypot(square.1);
    let twice = 2.0 * (0.25 * (size + square.0)).sqrt();
    let s = (0.5 + size - twice) / (0.5 + size + twice);
    for (polarization, expected) in [([0.0, 0.0, 1.0], s), ([-1.0, 1.0, 0.0], s * s)] {
        let photons = after(aluminium(), [1.5, 1.0], oblique(PI / 4.0).polarization(polarization));
        assert_of_all("reflected", reflected(&photons), expected);
    }
}

#[test]
fn unified_divides_the_reflection_among_spike_backscatter_and_lambert() {
    let finish = Unified::new(0.2).spike(0.2).backscatter(0.3);
    let photons = after(plain().metal().unified(finish), [1.0, 1.5], oblique(0.6));
    let (sine, cosine) = 0.6f64.sin_cos();
    assert_of_all("spike", along(&photons, [-cosine, sine]), 0.2);
    assert_of_all("backscatter", along(&photons, [-cosine, -sine]), 0.3);
    let cosines = leaving(&photons).into_iter().map(|own| -own.x);
    assert_mean("cosine", cosines, 0.5 * cosine + 0.5 * 2.0 / 3.0);
}

#[test]
fn the_facets_of_each_finish_have_their_mean_square_tilt() {
    // A slight tilt has two Gaussian components in UNIFIED, and is that of a ball's point in GLISUR.
    let lobe = plain().metal().unified(Unified::new(0.03).lobe(1.0));
    for (surface, expected) in [(lobe, 2.0 * 0.03 * 0.03), (plain().metal().glisur(0.95), 1e-3)] {
        let directions = leaving(&after(surface, [1.0, 1.5], oblique(0.0)));
        assert_eq!(directions.len(), PHOTONS);
        let tilts = directions.into_iter().map(|own| own.y.hypot(own.z).asin() / 2.0);
        assert_mean("squared tilt", tilts.map(|own| own * own), expected);
    }
}

#[test]
fn paint_reflects_in_front_of_a_face_or_behind_a_gap() {
    let front = plain().front_paint(Paint::Diffuse).reflectivity(0.8);
    let photons = after(front, [1.5, 1.0], oblique(1.2));
    assert_of_all("reflected", reflected(&photons), 0.8);
    assert_mean("cosine", leaving(&photons).into_iter().map(|own| -own.x), 2.0 / 3.0);

    // The reflections between the face and the paint make a geometric series.
    let back = || plain().back_paint(Paint::Specular, 1.0).reflectivity(0.6);
    let (photons, face) = (after(back(), [3.0, 1.5], oblique(0.0)), 0.25);
    let absorbed = (1.0 - face) * 0.4 / (1.0 - 0.6 * face);
    assert_of_all("absorbed", ended(&photons, history::SURFACE_ABSORBED), absorbed);
    assert_eq!(reflected(&after(back(), [3.0, 1.5], oblique(0.5))), PHOTONS as u64);
}

#[test]
fn a_thin_film_interferes_and_lets_light_tunnel() {
    let quarter_wave = plain().thin_film(2.3, GREEN / 4.0 / 2.3, true);
    let expected = ((1.5 - 2.3 * 2.3) / (1.5 + 2.3 * 2.3_f64)).powi(2);
    assert_of_all("mirror", reflected(&after(quarter_wave, [1.0, 1.5], oblique(0.0))), expected);

    // An air gap between two prisms is the barrier of quantum mechanics.
    let (wave, decay) = (1.5 * 1f64.cos(), ((1.5 * 1f64.sin()).powi(2) - 1.0).sqrt());
    let mismatch = (wave * wave + decay * decay) / (2.0 * wave * decay);
    let passed = 1.0 / (1.0 + (mismatch * (TAU * decay * 1e-7 / GREEN).sinh()).powi(2));
    let gap =
        |frustrated| after(plain().thin_film(1.0, 1e-7, frustrated), [1.5; 2], s_polarized(1.0));
    assert_of_all("frustrated", reflected(&gap(true)), 1.0 - passed);
    assert_eq!(reflected(&gap(false)), PHOTONS as u64);
}

#[test]
fn a_dichroic_filter_is_interpolated_by_wavelength_and_angle() {
    let edge = |low, high| Spectrum::table([(400e-9, low), (800e-9, high)]).unwrap();
    let rows = (0..6).map(|n| (0.2 * f64::from(n), edge(0.1 * f64::from(n), 1.0)));
    let photons = after(plain().dichroic(rows), [1.0, 1.5], oblique(0.75));
    let (sine, cosine) = 0.75f64.sin_cos();
    let passed = 0.75 * 0.375 + 0.25;
    assert_of_all("passed", along(&photons, [cosine, sine]), passed);
    assert_of_all("reflected", along(&photons, [-cosine, sine]), 1.0 - passed);
}

#[test]
fn a_border_acts_one_way_and_comes_before_the_skins() {
    let sensor = |share| plain().metal().reflectivity(0.0).efficiency(share);
    let [mother, daughter] = [0, 1].map(|body| Some(Solid::new(body, 0)));
    let filled = |(body, part): (Body, Part), share| {
        body.part(part.inside(&Material::new("glass", 1.5)).skin(&sensor(share)))
    };
    let scene = Scene::builder(&vacuum())
        .body(filled(block("mother", 0.0, 10.0, 10.0), 0.1))
        .body(filled(block("daughter", 2.0, 4.0, 5.0), 0.3))
        .body(filled(block("sister", 4.0, 6.0, 5.0), 0.5))
        .border(Border::new([daughter], [mother], &sensor(0.7)));
    let scene = with_every_model(scene);
    // The skin of a daughter that is entered comes first, and otherwise that of the volume left.
    for (from, way, share, solid) in [
        (-1.0, 1.0, 0.1, 0),
        (1.0, 1.0, 0.3, 1),
        (3.0, -1.0, 0.7, 0),
        (3.0, 1.0, 0.3, 2),
        (5.0, -1.0, 0.5, 1),
        (5.0, 1.0, 0.5, 0),
    ] {
        let beam = Source::beam([from, 0.0, 0.0], [way, 0.0, 0.0], GREEN);
        let photons = traced(&scene, beam, PHOTONS, 1).to_arrays().unwrap();
        assert_of_all(&format!("from {from}"), ended(&photons, history::DETECTED), share);
        assert!(photons.last_solid.iter().all(|&own| own == solid), "from {from}");
    }
}

#[test]
fn an_opaque_material_absorbs_at_its_face_and_a_sensitive_one_detects_what_enters() {
    let lit = |change: &dyn Fn(Part) -> Part| {
        let (body, part) = block("block", 0.0, 1.0, 10.0);
        let scene = with_every_model(Scene::builder(&vacuum()).body(body.part(change(part))));
        traced(&scene, oblique(0.0), PHOTONS, 1).to_arrays().unwrap()
    };
    let photons = lit(&|part| part.inside(&Material::new("glass", 1.5)).sensitive());
    assert_of_all("detected", ended(&photons, history::DETECTED), 0.96);
    let photons = lit(&|part| part.inside(&Material::opaque("steel")));
    assert_eq!(ended(&photons, history::SURFACE_ABSORBED), PHOTONS as u64);
    assert_near("x", photons.position[[0, 0]], 0.0, 1e-6);
}

#[test]
fn a_surface_that_contradicts_itself_is_refused() {
    let both = plain().metal().reflectivity(0.5).complex_index(1.0, 1.0);
    assert_refused(both.validate(), "not both");
    let finish = Unified::new(0.1).spike(0.6).lobe(0.6);
    assert_refused(plain().dielectric().unified(finish).validate(), "add up to 1.2");
    assert_refused(plain().dielectric().glisur(1.5).validate(), "the polish is from 0 to 1");
}
