//! The angles and paths that the scattering models sample, against their densities.

use std::f64::consts::PI;

use schlieren::photon::PhaseFunction;

use crate::chi_square::{DRAWS, assert_follows, uniform};
use crate::*;

#[test]
fn rayleigh_scattering_has_a_dipole_pattern_after_an_exponential_flight() {
    let haze = scene_of(&vacuum().rayleigh_length(2.0), []);
    let after = traced(&haze, polarized_beam(), DRAWS, 1).to_arrays().unwrap();
    let directions = vectors(&after.direction);
    assert_follows("cosine", directions.iter().map(|d| d.z), [-1.0, 1.0], |c| 1.0 - c * c);
    assert_follows("azimuth", directions.iter().map(|d| d.y.atan2(d.x)), [-PI, PI], uniform);
    let flights = after.position.column(0).mapv(|x| x + 1.0);
    assert_follows("flight", flights, [0.0, 48.0], |s| (-s / 2.0).exp());
}

#[test]
fn diffuse_walls_and_surface_sources_follow_lamberts_law() {
    let wall = scene_of(&vacuum(), [slab().surface(&Surface::new("white").reflect_diffuse(1.0))]);
    let back = vectors(&traced(&wall, polarized_beam(), DRAWS, 1).to_arrays().unwrap().direction);
    assert_follows("cosine", back.iter().map(|d| -d.x), [0.0, 1.0], |c| c);
    assert_follows("azimuth", back.iter().map(|d| d.z.atan2(d.y)), [-PI, PI], uniform);

    // A sheet of two unequal triangles, which is 3 - 2x wide.
    let corners = [[0.0; 3], [1.0, 0.0, 0.0], [1.0, 1.0, 0.0], [0.0, 3.0, 0.0]];
    let sheet = Mesh::new(&corners, &[[0, 1, 2], [0, 2, 3]]).unwrap();
    let shine = lit(Source::surface(&sheet.into(), GREEN));
    assert_follows("cosine", shine.direction.column(2).to_vec(), [0.0, 1.0], |c| c);
    assert_follows("place", shine.position.column(0).to_vec(), [0.0, 1.0], |x| 3.0 - 2.0 * x);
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
        assert_follows("azimuth", directions.iter().map(|d| d.z.atan2(d.y)), [-PI, PI], uniform);
        let across = directions
            .iter()
            .zip(fields)
            .map(|(d, field)| field.dot(d.cross(DVec3::Z).normalize()).powi(2));
        assert_mean("polarisation", across, 0.5);
    }
}
