//! Gaussian beams, fibres, flat emitters, angular profiles and patterns.

use std::f64::consts::{FRAC_PI_2, PI, TAU};

use ndarray::array;
use schlieren::photon::{AngularProfile, GaussianBeam, Pattern};

use crate::chi_square::{DRAWS, assert_follows, gaussian, uniform};
use crate::common::{assert_near, assert_refused, assert_share};
use crate::*;

const AXIS: DVec3 = DVec3::new(2.0 / 7.0, -3.0 / 7.0, 6.0 / 7.0);
const PLACE: DVec3 = DVec3::new(0.01, 0.02, -0.03);

/// Each photon's offset from `PLACE`, and its direction.
fn rays_in(index: f64, source: Source) -> Vec<(DVec3, DVec3)> {
    let scene = scene_of(&Material::new("medium", index), []);
    let photons = emitted(&scene, &Emission::new(source, DRAWS as u64));
    let offsets = vectors(&photons.position).into_iter().map(|own| own - PLACE);
    offsets.zip(vectors(&photons.direction)).collect()
}

#[test]
fn a_gaussian_beam_has_its_radius_at_every_distance() {
    let (waist, focus, across) = (20e-6, 5e-3, AXIS.any_orthonormal_vector());
    let beam = GaussianBeam::new(waist).focus(focus);
    for (beam, slope) in
        [(beam, GREEN / (PI * 1.5 * waist)), (beam.divergence(0.02), 0.02f64.tan())]
    {
        let rays = rays_in(1.5, Source::gaussian_beam(PLACE.into(), AXIS.into(), beam, GREEN));
        for z in [0.0, focus, 0.1] {
            let sigma = waist.hypot(slope * (z - focus)) / 2.0;
            let offsets = rays.iter().map(|(at, way)| (*at + *way * z / way.dot(AXIS)).dot(across));
            assert_follows("offset", offsets, [-7.0 * sigma, 7.0 * sigma], gaussian(0.0, sigma));
        }
    }
}

#[test]
fn a_fibre_fills_its_core_and_its_aperture_in_the_medium_ahead() {
    let rays = rays_in(1.4, Source::fibre(PLACE.into(), AXIS.into(), 4e-4, 0.7, GREEN));
    assert_follows("radius", rays.iter().map(|own| own.0.length()), [0.0, 2e-4], |radius| radius);
    let sines = rays.iter().map(|own| own.1.cross(AXIS).length());
    assert_follows("sine", sines, [0.0, 0.7 / 1.4], |sine| sine);
}

#[test]
fn a_flat_emitter_follows_lamberts_law_on_one_side() {
    let rays = rays_in(1.0, Source::flat(PLACE.into(), AXIS.into(), GREEN).radius(0.1));
    assert_follows("cosine", rays.iter().map(|own| own.1.dot(AXIS)), [0.0, 1.0], |cosine| cosine);
    assert_follows("radius", rays.iter().map(|own| own.0.length()), [0.0, 0.1], |radius| radius);
}

#[test]
fn a_profile_is_linear_between_its_angles_and_its_two_sides_are_averaged() {
    let sides = [(-2.0, 0.0), (-1.0, 2.0), (0.0, 1.0), (1.0, 4.0), (2.0, 0.0)];
    let profile = AngularProfile::table(sides).unwrap();
    let rays = rays_in(1.0, Source::profiled(PLACE.into(), AXIS.into(), &profile, GREEN));
    let intensity = |angle: f64| (1.0 + 2.0 * angle).min(6.0 - 3.0 * angle);
    let angles = rays.iter().map(|own| own.1.angle_between(AXIS));
    assert_follows("polar angle", angles, [0.0, 2.0], |angle| intensity(angle) * angle.sin());
    assert_refused(AngularProfile::table([(0.0, 1.0), (90.0, 0.0)]), "is in radians");
}

/// An IES file with the polar angles 0, 90 and 180°, whose planes are even from top to bottom.
fn ies(planes: &[(u32, u32)]) -> schlieren::Result<AngularProfile> {
    let angles = String::from_iter(planes.iter().map(|own| format!("{} ", own.0)));
    let values = String::from_iter(planes.iter().map(|own| format!("{0} {0} {0}\r\n", own.1)));
    let header = format!("1 -1 2 3 {} 1 2 0 0 0\r\n1 1 10\r\n0 90 180", planes.len());
    let file = tempfile::NamedTempFile::new().unwrap();
    let text =
        format!("IESNA:LM-63-2002\r\n[TEST] 1\r\nTILT=NONE\r\n{header}\r\n{angles}\r\n{values}");
    std::fs::write(&file, text).unwrap();
    AngularProfile::read_ies(&file)
}

#[test]
fn an_ies_file_is_unfolded_by_its_symmetry_and_its_azimuth_turns_as_seen_from_above() {
    let quarters = |angle: f64| angle / FRAC_PI_2;
    let all: [(&[_], &dyn Fn(f64) -> f64); 4] = [
        (&[(0, 2)], &uniform),
        (&[(0, 1), (90, 3)], &|own| 3.0 - 2.0 * (quarters(own) % 2.0 - 1.0).abs()),
        (&[(0, 1), (180, 3)], &|own| 3.0 - (quarters(own) - 2.0).abs()),
        (&[(0, 0), (90, 4), (360, 0)], &|own| quarters(own).min((4.0 - quarters(own)) / 3.0)),
    ];
    for (planes, density) in all {
        let profile = ies(planes).unwrap();
        // The mean intensity is 2, and so is the file's multiplier.
        assert_near("flux", profile.flux(), 16.0 * PI, 1e-9);
        let down = Source::profiled(PLACE.into(), [0.0, 0.0, -1.0], &profile, GREEN);
        let rays = rays_in(1.0, down.across([1.0, 0.0, 0.0]));
        let azimuths = rays.iter().map(|own| own.1.y.atan2(own.1.x).rem_euclid(TAU));
        assert_follows("azimuth", azimuths, [0.0, TAU], density);
    }
    assert_refused(ies(&[(0, 1), (45, 1)]), "no symmetry");
}

#[test]
fn a_pattern_gives_each_pixel_its_share() {
    let brightness = array![[1.0, 0.0, 2.0], [3.0, 4.0, 0.0]];
    let beam = Source::beam(PLACE.into(), [0.0, 0.0, -1.0], GREEN).width([2.0, 3.0]);
    let rays = rays_in(1.0, beam.pattern(&Pattern::new(&brightness).unwrap()));
    for ((row, column), share) in brightness.indexed_iter() {
        let middle = DVec3::new(row as f64 - 0.5, column as f64 - 1.0, 0.0);
        let count =
            rays.iter().filter(|own| (own.0 - middle).abs().max_element() < 0.49999).count();
        assert_share("pixel", count as u64, DRAWS as u64, share / 10.0);
    }
    assert_refused(Pattern::new(&array![[1.0, -1.0]]), "[0, 1]");
}
