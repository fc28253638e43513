//! Reflection and refraction at an interface, against Fresnel's equations and Snell's law.

use crate::common::{assert_near, assert_share};
use crate::*;

const COUNT: usize = 200_000;

/// Fresnel's reflectances for s and p, from Born and Wolf, Principles of Optics, section 1.5.
fn reflectances(from: f64, to: f64, angle: f64) -> [f64; 2] {
    let out = (from / to * angle.sin()).asin();
    [(angle - out).sin() / (angle + out).sin(), (angle - out).tan() / (angle + out).tan()]
        .map(|r| r * r)
}

#[test]
fn each_polarisation_reflects_by_the_fresnel_equations() {
    for (from, to, degrees) in
        [(1.0, 1.5, 20.0), (1.0, 1.5, 56.309_932_474), (1.33, 1.5, 80.0), (1.5, 1.0, 38.0)]
    {
        let scene =
            scene_of(&Material::new("near", from), [slab().inside(&Material::new("far", to))]);
        let angle = f64::to_radians(degrees);
        let [s, p] = reflectances(from, to, angle);
        for (name, source, share) in [
            ("s", oblique(angle).polarization([0.0, 0.0, 1.0]), s),
            ("p", oblique(angle).polarization([-angle.sin(), angle.cos(), 0.0]), p),
            ("unpolarised", oblique(angle), (s + p) / 2.0),
        ] {
            let reflected =
                traced(&scene, source, COUNT, 1).tally().unwrap().count(history::SPECULAR);
            assert_share(&format!("{name} at {degrees}°"), reflected, COUNT as u64, share);
        }
    }
}

#[test]
fn refraction_follows_snell_and_turns_the_polarisation_toward_p() {
    let (angle, index) = (1.0f64, 1.5);
    let scene = scene_of(&vacuum(), [slab().inside(&Material::new("glass", index))]);
    let source = oblique(angle).polarization([-angle.sin(), angle.cos(), 1.0]);
    let after = traced(&scene, source, 1000, 1).to_arrays().unwrap();
    let out = (angle.sin() / index).asin();
    let mut refracted = 0;
    for (direction, field) in
        vectors(&after.direction).into_iter().zip(vectors(&after.polarization))
    {
        let expected = if direction.x > 0.0 { out } else { std::f64::consts::PI - angle };
        assert!(
            direction.abs_diff_eq(DVec3::new(expected.cos(), expected.sin(), 0.0), 1e-6),
            "{direction}"
        );
        if direction.x > 0.0 {
            // The amplitudes of s and p that get through differ by the cosine of the deflection.
            assert_near(
                "s over p",
                field.z.abs() / field.truncate().length(),
                (angle - out).cos(),
                1e-5,
            );
            refracted += 1;
        }
    }
    assert_share(
        "refracted",
        refracted,
        1000,
        1.0 - reflectances(1.0, index, angle).iter().sum::<f64>() / 2.0,
    );
}

#[test]
fn beyond_the_critical_angle_everything_reflects() {
    let scene = scene_of(&Material::new("glass", 1.5), [slab().inside(&vacuum())]);
    let tally = traced(&scene, oblique((1.0f64 / 1.5).asin() + 1e-3), COUNT, 1).tally().unwrap();
    assert_eq!(tally.count(history::SPECULAR), COUNT as u64);
}

#[test]
fn a_surface_follows_its_probabilities_and_the_rest_meets_the_fresnel_interface() {
    let coating = Surface::new("coating")
        .detect(0.25)
        .absorb(0.15)
        .reflect_diffuse(0.3)
        .reflect_specular(0.1);
    let scene =
        scene_of(&vacuum(), [slab().inside(&Material::new("glass", 1.5)).surface(&coating)]);
    let photons = traced(&scene, oblique(0.0), COUNT, 1);
    let (tally, after) = (photons.tally().unwrap(), photons.to_arrays().unwrap());
    for (name, bit, share) in [
        ("detected", history::DETECTED, 0.25),
        ("absorbed", history::SURFACE_ABSORBED, 0.15),
        ("diffuse", history::DIFFUSE, 0.3),
        ("specular", history::SPECULAR, 0.1 + 0.2 * 0.04),
    ] {
        assert_share(name, tally.count(bit), COUNT as u64, share);
    }
    let directions = vectors(&after.direction);
    let diffuse = || {
        directions
            .iter()
            .zip(&after.history)
            .filter(|photon| photon.1 & history::DIFFUSE != 0)
            .map(|photon| photon.0)
    };
    assert_mean("Lambert's cosine", diffuse().map(|d| -d.x), 2.0 / 3.0);
    assert_mean("its square", diffuse().map(|d| d.x * d.x), 0.5);
    assert_mean("sideways", diffuse().map(|d| d.y + d.z), 0.0);
}
