//! Surfaces that depend on the angle, are rough, or shift the wavelength.

use std::f64::consts::FRAC_PI_2;

use schlieren::photon::{Reemission, Spectrum};

use crate::common::{assert_refused, assert_share, device};
use crate::*;

const PHOTONS: usize = 100_000;
const BLUE: f64 = 420e-9;

fn at_angle(angle: f64, wavelength: f64) -> Source {
    Source::beam([-1.0, 0.0, 0.0], [angle.cos(), angle.sin(), 0.0], wavelength)
}

#[track_caller]
fn assert_shares(photons: &Photons, shares: &[(u32, f64)]) {
    let tally = photons.tally().unwrap();
    for &(bit, share) in shares {
        assert_share(&format!("bit {bit}"), tally.count(bit), tally.photons(), share);
    }
}

#[test]
fn a_surface_detects_reflects_and_absorbs_with_its_probabilities() {
    let cathode = Surface::new("cathode").detect(0.25).reflect_specular(0.3).absorb(0.45);
    let photons =
        traced(&scene_of(&vacuum(), [slab().surface(&cathode)]), at_angle(0.4, GREEN), PHOTONS, 9);
    assert_shares(
        &photons,
        &[(history::DETECTED, 0.25), (history::ESCAPED, 0.3), (history::SURFACE_ABSORBED, 0.45)],
    );
}

#[test]
fn probabilities_are_interpolated_between_angles() {
    let like = |detect: f64| Surface::new("").detect(detect).absorb(1.0 - detect);
    let cathode = Surface::new("cathode").at_angle(0.2, &like(0.4)).at_angle(1.0, &like(0.8));
    let scene = scene_of(&vacuum(), [slab().surface(&cathode.at_angle(FRAC_PI_2, &like(0.0)))]);
    for (angle, share) in [(0.0, 0.4), (0.4, 0.5), (1.0, 0.8), (0.5 + FRAC_PI_2 / 2.0, 0.4)] {
        assert_shares(
            &traced(&scene, at_angle(angle, GREEN), PHOTONS, 9),
            &[(history::DETECTED, share)],
        );
    }
}

#[test]
fn a_rough_face_spreads_light_by_its_slopes_and_loses_none() {
    let (glass, slope) = (Material::new("glass", 1.5), 0.02);
    let ground = Surface::new("ground").roughness(slope);
    let scene = scene_of(&vacuum(), [slab().inside(&glass).surface(&ground)]);
    let after =
        vectors(&traced(&scene, at_angle(0.0, GREEN), PHOTONS, 1).to_arrays().unwrap().direction);
    // To first order a facet turns a reflected ray by twice its slope, and a refracted one by 1 -
    // 1/n.
    let (back, on): (Vec<DVec3>, Vec<DVec3>) = after.iter().partition(|d| d.x < 0.0);
    assert_share("reflected", back.len() as u64, PHOTONS as u64, 0.04);
    assert_mean("reflected", back.iter().map(|d| d.y * d.y), (2.0 * slope).powi(2));
    assert_mean("refracted", on.iter().map(|d| d.z * d.z), (slope / 3.0).powi(2));

    let cube =
        Part::new(cuboid([-1.0; 3], [1.0; 3])).inside(&glass).surface(&ground.roughness(0.5));
    let photons =
        traced(&scene_of(&vacuum(), [cube]), Source::point([0.0; 3], GREEN), 20_000, 1000);
    assert_eq!(photons.tally().unwrap().count(history::ESCAPED), 20_000);
}

#[test]
fn wavelength_shifters_reemit_their_fraction_at_the_new_wavelength() {
    let only_blue = |blue, green| Spectrum::table([(BLUE, blue), (GREEN, green)]).unwrap();
    let film = Surface::new("film").reemission(Reemission::new(only_blue(0.6, 0.0), GREEN));
    let photons =
        traced(&scene_of(&vacuum(), [slab().surface(&film)]), at_angle(0.0, BLUE), PHOTONS, 1);
    let after = photons.to_arrays().unwrap();
    let count = |way: f64| {
        let shifted = (0..PHOTONS).filter(|&n| after.wavelength[n] > 450e-9);
        shifted.filter(|&n| after.direction[[n, 0]] * way > 0.0).count() as u64
    };
    assert_share("forward", count(1.0), PHOTONS as u64, 0.3);
    assert_share("back", count(-1.0), PHOTONS as u64, 0.3);

    // Blue has an absorption length of a metre and a quantum yield of 0.8, and green is not
    // absorbed.
    let dye = Material::new("dye", 1.0).absorption_length(only_blue(1.0, 1e12));
    let scene = scene_of(&vacuum(), [slab().inside(&dye.reemission(Reemission::new(0.8, GREEN)))]);
    let (photons, taken) = (traced(&scene, at_angle(0.0, BLUE), PHOTONS, 9), 1.0 - f64::exp(-1.0));
    assert_shares(
        &photons,
        &[(history::REEMITTED, 0.8 * taken), (history::BULK_ABSORBED, 0.2 * taken)],
    );
}

#[test]
fn a_wavelength_beyond_a_table_is_refused_with_the_name_of_the_table() {
    let glass = Material::new("crown", Spectrum::table([(400e-9, 1.53), (480e-9, 1.52)]).unwrap());
    let scene = scene_of(&vacuum(), [slab().inside(&glass)]);
    assert_refused(at_angle(0.0, GREEN).validate(&scene), "crown");
    let film = Surface::new("film").reemission(Reemission::new(0.5, GREEN));
    let coated = Body::new("lens").part(slab().inside(&glass).surface(&film));
    let refusal = || Scene::builder(&vacuum()).body(coated.clone()).build(&device());
    assert_refused(refusal(), "crown");
    assert_refused(refusal(), "film");
}

#[test]
fn surfaces_are_equal_whatever_the_order_of_their_settings_and_zero_is_the_default() {
    let new = || Surface::new("paint");
    assert_eq!(new().absorb(0.1).detect(0.2), new().detect(0.2).absorb(0.1));
    assert_eq!(new().detect(0.2).roughness(0.1).detect(0.0).roughness(0.0), new());
    assert_refused(new().roughness(1.5).validate(), "roughness is a slope from 0 to 1");
}

#[test]
fn only_a_mirror_or_the_fresnel_interface_gives_a_specular_share() {
    let matte = Surface::new("matte").reflect_diffuse(0.5);
    assert!(matte.has_specular_share());
    assert!(matte.clone().reflect_specular(0.5).has_specular_share());
    assert!(!matte.clone().absorb(0.5).has_specular_share());
    assert!(!matte.reemission(Reemission::new(0.5, GREEN)).has_specular_share());
}
