//! Lenses and mirrors with exact and with smooth faces, ray by ray against geometrical optics.

use super::stage::*;
use crate::common::{Random, assert_near, assert_share};
use crate::*;

const INDEX: f64 = 1.5;

/// A ray turns by about the error bound of a face over its radius, which is 1e-6 in these scenes.
/// This allows for two faces and for steep incidence, in radians.
const ANGLE: f64 = 2e-5;

/// The rays that pass a lens with no reflection, and their ends. That is most of them.
fn transmitted(stage: &Stage, lens: Part, radius: f64) -> Vec<(DVec3, End)> {
    let rays = parallel_rays(-2.0, radius, 2000);
    let ends = stage.trace(&stage.scene(&vacuum(), [lens.inside(&glass(INDEX))]), &rays);
    let all = rays.into_iter().map(|ray| ray.0).zip(ends);
    let passed: Vec<_> = all.filter(|own| own.1.history == history::ESCAPED).collect();
    assert!(passed.len() > 1600, "{} pass", passed.len());
    passed
}

/// The direction that is turned from z toward the axis by an angle.
fn toward_axis(from: DVec3, angle: f64) -> DVec3 {
    (-from.truncate().normalize() * angle.sin()).extend(angle.cos())
}

/// A ball turns a ray by twice the difference of the angles of incidence and refraction.
fn ball_error((from, end): &(DVec3, End)) -> f64 {
    let sine = from.truncate().length();
    end.direction.distance(toward_axis(*from, 2.0 * (sine.asin() - (sine / INDEX).asin())))
}

#[test]
fn a_ball_lens_has_its_spherical_aberration_and_its_transmittance() {
    for stage in Stage::both(2.0) {
        let lens = || stage.part(Shape::sphere([0.0; 3], 1.0));
        for ray in transmitted(&stage, lens(), 0.9) {
            assert_near("direction", ball_error(&ray), 0.0, ANGLE);
            assert_near("height", ray.1.miss(DVec3::ZERO), ray.0.truncate().length(), ANGLE);
        }
        let paraxial = transmitted(&stage, lens(), 0.05).len() as u64;
        assert_share("transmitted", paraxial, 2000, 0.96 * 0.96);
    }
}

#[test]
fn smooth_normals_make_the_error_of_a_faceted_lens_of_second_order() {
    let (stage, facet) = (Stage::tilted(2.0), std::f64::consts::TAU / 48.0);
    let lens = || stage.part(Shape::sphere([0.0; 3], 1.0).unwrap().faceted(48));
    let error = |lens: Part| {
        let rays = transmitted(&stage, lens, 0.7);
        rays.iter().map(ball_error).sum::<f64>() / rays.len() as f64
    };
    // A flat facet's normal is off by about a third of the facet's angle, and two faces turn the
    // ray by half of that each. A smooth one is off as its sagitta is, by an eighth of the square.
    let [flat, smooth, creased] = [lens(), lens().smooth(0.5), lens().smooth(1e-3)].map(error);
    assert!(flat > facet / 10.0 && creased > facet / 10.0, "{flat}, {creased}");
    assert!(smooth < facet * facet / 4.0, "{smooth}");
}

/// Snell's law where a ray enters or leaves a sphere, in double precision.
fn refracted(
    (from, way): (DVec3, DVec3),
    center: DVec3,
    radius: f64,
    enters: bool,
) -> (DVec3, DVec3) {
    let (sign, ratio) = if enters { (-1.0, 1.0 / INDEX) } else { (1.0, INDEX) };
    let half_chord = (radius * radius - (center - from).reject_from(way).length_squared()).sqrt();
    let point = from + ((center - from).dot(way) + sign * half_chord) * way;
    (point, way.refract(sign * (center - point) / radius, ratio))
}

#[test]
fn a_biconvex_lens_as_an_intersection_refracts_at_its_two_spheres_only() {
    let [front, back] = [DVec3::Z * 2.7, DVec3::Z * -4.8];
    let spheres =
        [(front, 3.0), (back, 5.0)].map(|own| Shape::sphere(own.0.into(), own.1).unwrap());
    for stage in Stage::both(6.0) {
        for (from, end) in
            transmitted(&stage, stage.part(Shape::intersection(spheres.clone())), 1.2)
        {
            let (point, way) =
                refracted(refracted((from, DVec3::Z), front, 3.0, true), back, 5.0, false);
            assert_near("direction", end.direction.distance(way), 0.0, ANGLE);
            assert_near("place", end.miss(point), 0.0, 3.0 * ANGLE);
        }
    }
}

#[test]
fn a_hyperbolic_lens_brings_all_rays_to_one_focus_at_one_time() {
    // Descartes's lens: a ray's optical path from a plane in the glass to the focus is constant.
    let (focus, bands) = (3.0, 400);
    let point = |n: u32| {
        let angle = 0.3 * f64::from(n) / f64::from(bands);
        let distance = focus * (INDEX - 1.0) / (INDEX * angle.cos() - 1.0);
        [distance * angle.sin(), focus - distance * angle.cos()]
    };
    let profile = (0..=bands).map(point).chain([[point(bands)[0], -0.5], [0.0, -0.5]]);
    let profile: Vec<_> = profile.collect();
    for stage in Stage::both(2.0) {
        for (_, end) in transmitted(&stage, stage.part(Shape::revolved(&profile)), 0.8) {
            // A band is 2.3 mm wide at the vertex, where the radius of curvature is 1.5 m. Its rays
            // are parallel, so they miss by half its width, and the outer bands are a third wider.
            assert_near("spot", end.miss(DVec3::Z * focus), 0.0, 1.6e-3);
            let path = end.optical_path + end.position.distance(DVec3::Z * focus);
            assert_near("path", path, 1.5 + 0.5 * INDEX + focus, ANGLE);
        }
    }
}

#[test]
fn an_axicon_turns_every_ray_by_one_angle() {
    let slope = 0.3f64.atan();
    for stage in Stage::both(2.0) {
        let axicon = stage.part(Shape::cone([0.0; 3], [0.0, 0.0, 0.3], 1.0, 0.0));
        for (from, end) in transmitted(&stage, axicon, 0.95) {
            let expected = toward_axis(from, (INDEX * slope.sin()).asin() - slope);
            // Near the apex the face is curved more tightly.
            let within = ANGLE / from.truncate().length();
            assert_near("direction", end.direction.distance(expected), 0.0, within);
        }
    }
}

#[test]
fn an_ellipsoidal_mirror_sends_all_light_from_one_focus_to_the_other_at_one_time() {
    let (mut random, focus, radius) = (Random(5), DVec3::Z * 0.8, 1e-3);
    let rays: Vec<_> = (0..2000).map(|_| (-focus, DVec3::from(random.direction()))).collect();
    let stretch = Transform::scaling([0.6, 0.6, 1.0]).unwrap();
    for stage in Stage::both(1.0) {
        let mirror = stage.part(Shape::sphere([0.0; 3], 1.0).map(|own| own.transformed(&stretch)));
        let mirror = mirror.surface(&Surface::new("mirror").reflect_specular(1.0));
        let target = stage.part(Shape::sphere(focus.into(), radius)).surface(&sensor());
        for end in stage.trace(&stage.scene(&vacuum(), [mirror, target]), &rays) {
            assert_eq!(end.history, history::DETECTED | history::SPECULAR);
            assert_near("path", end.optical_path, 2.0 - radius, ANGLE);
            assert_near("miss", end.miss(focus), 0.0, ANGLE);
        }
    }
}
