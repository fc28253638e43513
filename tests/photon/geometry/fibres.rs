//! Light in optical fibres. See Snyder and Love, Optical Waveguide Theory (1983), chapter 2.

use super::stage::*;
use crate::common::{Random, assert_near};
use crate::*;

const RADIUS: f64 = 5e-4;

fn rod(length: f64, radius: f64) -> schlieren::Result<Shape> {
    Shape::cylinder([0.0; 3], [0.0, 0.0, length], radius)
}

fn end_sensor(stage: &Stage, length: f64) -> Part {
    let block = Shape::cuboid([-2e-3, -2e-3, length], [2e-3, 2e-3, length + 2e-3]);
    stage.part(block).surface(&sensor())
}

/// Rays that fill a disc at z = 1 mm, within an angle of the axis.
fn launched(radius: f64, least_cosine: f64, count: u32) -> Vec<(DVec3, DVec3)> {
    let mut random = Random(3);
    let aim = |(from, _): (DVec3, DVec3)| {
        let cosine = 1.0 - (1.0 - least_cosine) * random.uniform();
        let across = glam::DVec2::from_angle(6.3 * random.uniform());
        (from, (across * (1.0 - cosine * cosine).sqrt()).extend(cosine))
    };
    parallel_rays(1e-3, radius, count).into_iter().map(aim).collect()
}

#[test]
fn each_guided_ray_arrives_after_3_m_at_the_time_that_its_angle_gives() {
    let rays = launched(0.9 * RADIUS, 15f64.to_radians().cos(), 100);
    for stage in Stage::both(3.0) {
        // The facets are slivers of 50 µm by 3 m.
        for shape in [rod(3.0, RADIUS), rod(3.0, RADIUS).unwrap().faceted(64)] {
            let parts = [stage.part(shape).inside(&glass(1.6)), end_sensor(&stage, 3.0)];
            let ends = stage.trace(&stage.scene(&glass(1.49), parts), &rays);
            for (end, ray) in ends.iter().zip(&rays) {
                assert!(end.has(history::DETECTED), "{end:?}");
                // Each of a thousand reflections rounds the time and the direction by 1e-7.
                assert_near("path", end.optical_path * ray.1.z / (1.6 * 2.999), 1.0, 1e-4);
            }
        }
    }
}

/// A ray keeps n cos θ and its angular momentum, also where it refracts into a coaxial layer.
/// Returns the greatest index outside this radius at which it is totally reflected there.
fn effective_index((from, way): (DVec3, DVec3), radius: f64) -> f64 {
    1.6 * way.z.hypot(from.cross(way).z / radius)
}

#[test]
fn skew_rays_and_cladding_rays_arrive_if_and_only_if_they_are_totally_reflected() {
    let (length, core) = (0.05, 0.96 * RADIUS);
    let rays = launched(0.995 * core, 0.3, 600);
    let tube = || Shape::difference([rod(length, RADIUS)?, rod(length, core)?]);
    for stage in Stage::both(length) {
        let dark = glass(1.49).absorption_length(1e-5);
        for (shape, cladding, radius, outside) in [
            (rod(length, RADIUS), &dark, core, 1.49),
            (rod(length, RADIUS), &glass(1.49), RADIUS, 1.0),
            (tube(), &glass(1.49), RADIUS, 1.0),
        ] {
            let core = stage.part(rod(length, core)).inside(&glass(1.6));
            let parts = [core, stage.part(shape).inside(cladding), end_sensor(&stage, length)];
            let ends = stage.trace(&stage.scene(&vacuum(), parts), &rays);
            // A ray within 1 % of the critical angle's sine may leak too slowly to be gone.
            for (end, &ray) in ends.iter().zip(&rays) {
                let ratio = effective_index(ray, radius) / outside;
                if !(0.99..1.001).contains(&ratio) {
                    let arrives =
                        end.has(history::DETECTED) && end.position.truncate().length() < RADIUS;
                    assert_eq!(arrives, ratio > 1.0, "{ratio}, {end:?}");
                }
            }
        }
    }
}

#[test]
fn rays_that_creep_along_the_wall_arrive_at_the_time_that_their_angle_gives() {
    let way = DVec3::new(0.0, 0.6, 0.8);
    let ray = |angle: f64| (DVec3::new(RADIUS * angle.cos(), 0.0, 1e-3), way);
    let rays = [0.03, 0.015, 0.01, 0.007, 0.005].map(ray);
    for stage in Stage::both(0.01) {
        let parts = [stage.part(rod(0.01, RADIUS)).inside(&glass(1.6)), end_sensor(&stage, 0.01)];
        for end in stage.trace(&stage.scene(&glass(1.49), parts), &rays) {
            assert!(end.has(history::DETECTED), "{end:?}");
            // There are up to 1400 reflections, as above.
            assert_near("path", end.optical_path * way.z / (1.6 * 0.009), 1.0, 1e-4);
        }
    }
}
