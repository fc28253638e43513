//! Under even radiance the mean path in any body is 4V/S, however it scatters: Blanco and Fournier,
//! Europhys. Lett. 61, 168 (2003). An index n multiplies that by n²: Savo et al., Science 358, 765
//! (2017). So the mean optical path in an enclosure is 4/S times the integral of n³ over it.

use std::f64::consts::PI;

use ndarray::Array3;
use schlieren::mesh::Labels;
use schlieren::photon::PhaseFunction;

use super::stage::*;
use crate::common::Random;
use crate::*;

/// Scattering lets light into the orbits that total reflection closes.
fn milk(index: f64) -> Material {
    glass(index).scattering(0.5, PhaseFunction::HenyeyGreenstein(0.3))
}

/// The bodies lie in the unit ball. `filled` has the volume and the index of each material.
#[track_caller]
fn assert_mean_path(what: &str, stage: &Stage, parts: Vec<Part>, filled: &[(f64, f64)]) {
    let mut random = Random(9);
    let ray = |_| {
        let from = DVec3::from(random.direction());
        (from * (1.0 - 1e-5), (DVec3::from(random.direction()) - from).normalize())
    };
    let rays: Vec<_> = (0..15_000).map(ray).collect();
    let enclosure = stage.part(Shape::sphere([0.0; 3], 1.0)).surface(&sensor());
    let ends = stage.trace(&stage.scene(&vacuum(), parts.into_iter().chain([enclosure])), &rays);
    assert!(ends.iter().all(|end| end.has(history::DETECTED)), "{what}");
    let more: f64 = filled.iter().map(|(volume, index)| volume * (index.powi(3) - 1.0)).sum();
    assert_mean(what, ends.iter().map(|end| end.optical_path), 4.0 / 3.0 + more / PI);
}

#[test]
fn the_mean_path_in_a_shape_of_any_kind_is_that_of_its_volume() {
    let rod = |radius| Shape::cylinder([0.0, 0.0, -0.6], [0.0, 0.0, 0.6], radius).unwrap();
    let balls = [-0.3, 0.3].map(|z| Shape::sphere([0.0, 0.0, z], 0.7).unwrap());
    let ring = [[0.3, 0.0], [0.6, 0.7], [0.95, 0.0], [0.6, -0.7], [0.3, 0.0]];
    let bars =
        [cuboid([-0.8, -0.4, -0.4], [0.8, 0.4, 0.4]), cuboid([-0.4, -0.8, -0.4], [0.4, 0.8, 0.3])];
    let corners = |mesh: &Mesh| -> Vec<_> {
        mesh.triangles().iter().map(|own| own.map(|n| mesh.vertices()[n as usize])).collect()
    };
    let shells = Mesh::from_triangles(bars.iter().flat_map(corners)).map(Shape::from);
    let cap = PI * 0.4 * 0.4 * (0.7 - 0.4 / 3.0);
    for (what, shape, volume) in [
        ("tube", Shape::difference([rod(0.8), rod(0.3)]), PI * 1.2 * (0.64 - 0.09)),
        ("cone", Shape::cone([0.0, 0.0, -0.4], [0.0, 0.0, 0.99], 0.9, 0.0), PI * 0.81 * 1.39 / 3.0),
        ("ring", Shape::revolved(&ring), 2.0 * PI * (1.85 / 3.0) * 0.65 * 0.7),
        (
            "union",
            Shape::union(balls.map(|own| own.transformed(&Transform::scaling([0.99; 3]).unwrap()))),
            0.99f64.powi(3) * 2.0 * (4.0 / 3.0 * PI * 0.343 - cap),
        ),
        ("shells", shells, 1.6 * 0.64 + 0.8 * 0.8 * 0.7),
    ] {
        let stage = Stage::tilted(1.0);
        assert_mean_path(
            what,
            &stage,
            vec![stage.part(shape).inside(&milk(1.5))],
            &[(volume, 1.5)],
        );
    }
}

#[test]
fn the_mean_path_in_balls_that_touch_from_within_and_from_outside_is_that_of_their_volumes() {
    let (stage, ball) = (Stage::tilted(1.0), |radius: f64| 4.0 / 3.0 * PI * radius.powi(3));
    let parts = [(0.0, 0.9, 1.2), (0.3, 0.6, 1.7), (-0.6, 0.3, 1.0)].map(|(z, radius, index)| {
        stage.part(Shape::sphere([0.0, 0.0, z], radius)).inside(&milk(index))
    });
    let filled = [(ball(0.9) - ball(0.6) - ball(0.3), 1.2), (ball(0.6), 1.7)];
    assert_mean_path("balls", &stage, parts.into(), &filled);
}

#[test]
fn the_mean_path_in_voxels_in_a_ball_and_around_a_block_is_that_of_their_volumes() {
    let (stage, cell) = (Stage::tilted(1.0), [0.25, 0.2, 0.5]);
    // Labels alternate, so that voxels of one label meet only at their edges.
    let labels = Array3::from_shape_fn([4, 5, 2], |(x, y, z)| ((x + y + z) % 2) as i32);
    let place = Transform::translation([-0.5; 3]).then(&stage.place);
    let parts = vec![
        stage.part(Shape::sphere([0.0; 3], 0.9)).inside(&milk(1.1)),
        Part::voxels(&Labels::new(labels, cell).unwrap(), &place, [(1, milk(1.8))]),
        // It replaces as much of one label as of the other.
        stage.part(Shape::cuboid([-0.25, -0.2, -0.3], [0.25, 0.3, 0.3])).inside(&milk(1.4)),
    ];
    let filled = [(4.0 / 3.0 * PI * 0.729 - 0.575, 1.1), (0.425, 1.8), (0.15, 1.4)];
    assert_mean_path("voxels", &stage, parts, &filled);
}
