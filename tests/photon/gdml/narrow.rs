//! Coatings that are thinner than single precision resolves, and a fibre that is bent.

use std::f64::consts::PI;

use schlieren::gdml::Gdml;
use schlieren::photon::Reemission;

use super::detector_of;
use crate::common::{assert_near, assert_share, device, gdml};
use crate::*;

const PHOTONS: usize = 20_000;

/// Four coatings in a row along y, 4 m from the middle, where an error bound is 2 µm: a plate, a tube, a
/// shell of a sphere, and a mother around a ball of air. All are 0.2 m across. Half a ring of glass lies
/// opposite.
fn coatings(thickness: f64) -> Gdml {
    let defines = format!(r#"<constant name="t" value="{thickness}*m"/>"#);
    let solids = r#"<box name="plate" x="t" y="200" z="200"/><orb name="ball" r="100-t"/><orb name="mother" r="100"/>
        <tube name="tube" rmin="100-t" rmax="100" z="200" deltaphi="twopi"/>
        <sphere name="shell" rmin="100-t" rmax="100" deltaphi="twopi" deltatheta="2"/>
        <torus name="fibre" rmax="20" rtor="600" deltaphi="pi"/>"#;
    let volume = |name, material, inner: &str| {
        format!(
            r#"<volume name="{name}"><materialref ref="{material}"/><solidref ref="{name}"/>{inner}</volume>"#
        )
    };
    let place = |name, x, y| {
        format!(
            r#"<physvol><volumeref ref="{name}"/><position name="p" x="{x}" y="{y}" unit="m"/></physvol>"#
        )
    };
    let mut volumes = volume("ball", "air", "") + &volume("fibre", "glass", "");
    let mut placed = place("fibre", -4, 0);
    for (name, y) in ["plate", "tube", "shell", "mother"].into_iter().zip(0..) {
        volumes +=
            &volume(name, "steel", &if y == 3 { place("ball", 0, 0) } else { String::new() });
        placed += &place(name, 4, y);
    }
    detector_of(gdml([&defines, solids, &volumes, &placed]))
}

/// The coatings have this material. The air has a shifter that does nothing, so that all scenes share
/// one program.
fn coated_with(material: Material, thickness: f64) -> Scene {
    let air = vacuum().reemission(Reemission::new(1.0, GREEN).absorption_length(1e20));
    let detector = coatings(thickness).with_material("air", air).unwrap();
    detector.with_material("steel", material).unwrap().scene().unwrap().build(&device()).unwrap()
}

/// What becomes of light that meets each coating head on.
fn after_each(scene: &Scene, steps: u32) -> impl Iterator<Item = PhotonArrays> {
    (0..4).map(move |y| {
        let beam = Source::beam([3.0, y.into(), 0.0], [1.0, 0.0, 0.0], GREEN);
        traced(scene, beam, PHOTONS, steps).to_arrays().unwrap()
    })
}

fn warned_of(scene: &Scene, words: &str) -> usize {
    scene.warnings().iter().filter(|own| own.contains(words)).count()
}

fn count(photons: &PhotonArrays, bit: u32) -> u64 {
    photons.history.iter().filter(|&&own| own & bit != 0).count() as u64
}

#[test]
fn a_coating_reflects_at_both_its_sides_and_absorbs_within_its_thickness() {
    // The sum over the reflections in an absorbing plate, by Stokes (1862).
    let (face, inner) = (1.0 / 9.0, (-0.5f64).exp());
    let absorbed = (1.0 - face) * (1.0 - inner) / (1.0 - face * inner);
    let passed = (1.0 - face) * (1.0 - face) * inner / (1.0 - (face * inner).powi(2));
    // A ray could enter the last two, but would skip much of them.
    for thickness in [50e-9, 5e-6, 15e-6, 40e-6] {
        let scene =
            coated_with(Material::new("film", 2.0).absorption_length(2.0 * thickness), thickness);
        assert_eq!(warned_of(&scene, "does not reach its rim"), 4);
        for photons in after_each(&scene, 1) {
            assert_share(
                "absorbed",
                count(&photons, history::BULK_ABSORBED),
                PHOTONS as u64,
                absorbed,
            );
            let all = photons.direction.column(0).into_iter().zip(&photons.history);
            let beyond =
                all.filter(|own| *own.0 > 0.0 && own.1 & history::BULK_ABSORBED == 0).count();
            assert_share("passed", beyond as u64, PHOTONS as u64, passed);
        }
    }
}

#[test]
fn the_run_tells_how_much_rays_skip_of_a_coating_that_absorbs() {
    let film = |length| Material::new("film", 1.0).absorption_length(length);
    let scene = coated_with(film(100e-6), 100e-6);
    assert_eq!(scene.warnings().len(), 4);
    for (warning, photons) in scene.warnings().iter().zip(after_each(&scene, 2)) {
        let told = warning.split("light skips up to ").nth(1).unwrap().split(' ').next().unwrap();
        let told = told.parse::<f64>().unwrap() / 100.0;
        // Four error bounds, 4 to 5 m from the middle.
        assert_near("told", told, 0.09, 0.015);
        let all = photons.position.column(0).into_iter().zip(&photons.history);
        let in_first_wall = all.filter(|own| *own.0 < 4.05 && own.1 & history::BULK_ABSORBED != 0);
        let left = 1.0 - in_first_wall.count() as f64 / PHOTONS as f64;
        // The optical depth has a standard deviation of 0.009.
        assert_near("skipped", 1.0 + left.ln(), told / 2.0, told / 2.0 + 0.036);
    }
    assert_eq!(warned_of(&coated_with(film(1.0), 100e-6), " thick"), 0);
    assert_eq!(warned_of(&coated_with(film(1e-3), 1e-3), " thick"), 0);
}

#[test]
fn a_coating_shifts_light_or_stops_it() {
    let length = schlieren::photon::Spectrum::table([(GREEN, 50e-9), (600e-9, 1e20)]).unwrap();
    let shifter = Reemission::new(1.0, 600e-9).absorption_length(length);
    for photons in
        after_each(&coated_with(Material::new("film", 1.0).reemission(shifter), 50e-9), 1)
    {
        let shifted = 1.0 - (-1f64).exp();
        assert_share("shifted", count(&photons, history::REEMITTED), PHOTONS as u64, shifted);
        let back = photons.direction.column(0).iter().filter(|&&x| x < 0.0).count();
        assert_share("sent back", back as u64, PHOTONS as u64, shifted / 2.0);
    }
    for photons in after_each(&coated_with(Material::opaque("foil"), 50e-9), 1) {
        assert_eq!(count(&photons, history::SURFACE_ABSORBED), PHOTONS as u64);
    }
}

#[test]
fn a_thick_shifter_shifts_its_share_even_within_the_rounding_of_its_face() {
    for length in [1e-12, 1e-9, 0.3e-6, 3e-6] {
        let table = |green| schlieren::photon::Spectrum::table([(GREEN, green), (600e-9, 1e20)]);
        let shifter = Reemission::new(1.0, 600e-9).absorption_length(table(length).unwrap());
        let film = Material::new("film", 1.0).absorption_length(table(2.0 * length).unwrap());
        let scene = coated_with(film.reemission(shifter), 200e-6);
        for y in [0.0, 1.0, 2.0, 3.0] {
            // A cone meets the curved faces at places that are rounded either way.
            let lamp = Source::cone([3.0, y, 0.0], [1.0, 0.0, 0.0], 0.03, GREEN);
            let photons = traced(&scene, lamp, PHOTONS, 2).to_arrays().unwrap();
            assert_eq!(count(&photons, history::ABORTED), 0);
            assert_share("shifted", count(&photons, history::REEMITTED), PHOTONS as u64, 2.0 / 3.0);
        }
    }
}

#[test]
fn a_bent_fibre_keeps_the_angular_momentum_of_its_light_about_the_axis_of_the_bend() {
    let scene = coated_with(Material::opaque("foil"), 50e-9);
    let start = DVec3::new(-3.4 + 0.01, 0.001, 0.008);
    let lamp = Source::cone(start.into(), [0.0, 1.0, 0.0], 0.3, GREEN);
    let [first, last] =
        [0, 4].map(|steps| traced(&scene, lamp.clone(), 2000, steps).to_arrays().unwrap());
    assert_eq!(count(&last, history::ABORTED), 0);
    let moments = |photons: &PhotonArrays| {
        let rays = vectors(&photons.position).into_iter().zip(vectors(&photons.direction));
        Vec::from_iter(
            rays.map(|(at, way)| (at + 4.0 * DVec3::X, (at + 4.0 * DVec3::X).cross(way).z)),
        )
    };
    for ((_, before), (at, after)) in moments(&first).into_iter().zip(moments(&last)) {
        // Each reflection is two error bounds of 2 µm off the face.
        assert_near("distance", (at.truncate().length() - 0.6).hypot(at.z), 0.02, 1e-5);
        assert_near("moment", after, before, 1e-4);
    }
}

#[test]
fn even_light_has_the_mean_chord_in_a_torus() {
    // Cauchy's theorem gives four times the volume over the area, whatever the shape.
    let (scene, mut random) =
        (coated_with(Material::opaque("foil"), 50e-9), crate::common::Random(1));
    let (mut origins, mut directions) = (Vec::new(), Vec::new());
    while origins.len() < 50_000 {
        let (around, across) = (PI * (0.3 + 0.4 * random.uniform()), 2.0 * PI * random.uniform());
        let outward = DVec3::new(around.cos(), around.sin(), 0.0);
        let normal = across.cos() * outward + across.sin() * DVec3::Z;
        if 0.62 * random.uniform() < 0.6 + 0.02 * across.cos() {
            origins.push(-4.0 * DVec3::X + 0.6 * outward + (0.02 - 5e-6) * normal);
            directions.push((DVec3::from(random.direction()) - normal).normalize());
        }
    }
    let chords = scene.distance_to_mesh(rows(origins).view(), rows(directions).view()).unwrap();
    assert_mean("chord", chords, 0.04);
}
