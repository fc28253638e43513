//! Lamps on exact curved surfaces.

use std::f64::consts::PI;

use crate::chi_square::{assert_follows, uniform};
use crate::common::{assert_near, assert_refused};
use crate::*;

/// The positions and the directions of a lamp's photons.
fn shining(shape: &Shape) -> (Vec<DVec3>, Vec<DVec3>) {
    let photons = lit(Source::surface(shape, GREEN));
    (vectors(&photons.position), vectors(&photons.direction))
}

/// Lambert's law, which no photon may break by leaving inward.
#[track_caller]
fn assert_lambertian(points: &[DVec3], directions: &[DVec3], normal: impl Fn(DVec3) -> DVec3) {
    let cosines = points.iter().zip(directions).map(|(&p, d)| normal(p).normalize().dot(*d));
    assert_follows("cosine", cosines, [0.0, 1.0], |c| c);
}

/// A few roundings in single precision of a size of 3, and the photon's start clear of the face.
/// With 128 facets a point would be up to 6e-4 off.
const ON_SURFACE: f64 = 2e-5;

#[test]
fn a_sphere_and_a_stretched_one_shine_evenly() {
    let (points, directions) = shining(&Shape::sphere([1.0; 3], 2.0).unwrap());
    points.iter().for_each(|p| assert_near("radius", p.distance(DVec3::ONE), 2.0, ON_SURFACE));
    assert_follows("Archimedes' hat box", points.iter().map(|p| p.x), [-1.0, 3.0], uniform);
    assert_lambertian(&points, &directions, |p| p - 1.0);

    let stretch = Transform::scaling([-3.0, 1.0, 1.0]).unwrap();
    let (points, directions) =
        shining(&Shape::sphere([0.0; 3], 1.0).unwrap().transformed(&stretch));
    let zone = |x: f64| (1.0 - 8.0 * x * x / 81.0).sqrt();
    assert_follows("zones of a spheroid", points.iter().map(|p| p.x), [-3.0, 3.0], zone);
    assert_lambertian(&points, &directions, |p| p.with_x(p.x / 9.0));
}

#[test]
fn a_cone_shines_from_its_side_and_its_base_by_their_areas() {
    let (base, axis) = (DVec3::new(1.0, 0.0, 2.0), DVec3::new(0.6, 0.0, -0.8));
    let cone = Shape::cone(base.into(), (base + 2.0 * axis).into(), 1.5, 0.0).unwrap();
    let (points, directions) = shining(&cone);
    let (height, across) =
        (|p: DVec3| (p - base).dot(axis), |p: DVec3| (p - base).reject_from(axis));
    let is_on_base = |p: DVec3| height(p) < ON_SURFACE && across(p).length() < 1.5 - ON_SURFACE;
    let (on_base, on_side): (Vec<DVec3>, Vec<DVec3>) = points.iter().partition(|&&p| is_on_base(p));
    // The slant is 2.5 long, so the areas are as 1.5 to 2.5.
    common::assert_share("base", on_base.len() as u64, points.len() as u64, 1.5 / 4.0);
    for &p in &on_side {
        assert_near("radius", across(p).length(), 0.75 * (2.0 - height(p)), 2.0 * ON_SURFACE);
    }
    assert_mean("height", on_side.iter().map(|&p| height(p)), 2.0 / 3.0);
    assert_mean("square of the radius", on_base.iter().map(|&p| across(p).length_squared()), 1.125);
    let normal = |p| if is_on_base(p) { -axis } else { across(p).normalize() + 0.75 * axis };
    let away = (0..points.len()).filter(|&n| (across(points[n]).length() - 1.5).abs() > 1e-4);
    let (points, directions): (Vec<_>, Vec<_>) = away.map(|n| (points[n], directions[n])).unzip();
    assert_lambertian(&points, &directions, normal);
}

#[test]
fn an_open_profile_shines_to_its_front_and_evenly_when_flattened() {
    // It runs upward, so it faces the axis.
    let sleeve = Shape::revolved(&[[1.0, 0.0], [1.0, 0.5], [1.0, 2.0]]).unwrap();
    let (points, directions) =
        shining(&sleeve.transformed(&Transform::scaling([2.0, 1.0, 1.0]).unwrap()));
    assert_follows("height", points.iter().map(|p| p.z), [0.0, 2.0], uniform);
    let arc = |angle: f64| (2.0 * angle.sin()).hypot(angle.cos());
    assert_follows("arc", points.iter().map(|p| p.y.atan2(p.x / 2.0)), [-PI, PI], arc);
    assert_lambertian(&points, &directions, |p| -DVec3::new(p.x / 4.0, p.y, 0.0));
}

#[test]
fn a_lamp_on_a_boolean_is_refused() {
    let balls = Shape::union([0.0, 1.0].map(|x| Shape::sphere([x; 3], 1.0).unwrap())).unwrap();
    let result = Source::surface(&balls, GREEN).validate(&scene_of(&vacuum(), []));
    assert_refused(result, "a surface source cannot lie on a union");
}
