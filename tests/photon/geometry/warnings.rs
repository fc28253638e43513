//! What a scene with exact shapes or voxels is refused for, and what it warns of.

use ndarray::Array3;
use schlieren::mesh::Labels;

use super::stage::{Stage, glass};
use crate::common::{assert_refused, device};
use crate::*;

type Made = schlieren::Result<Shape>;

fn build(parts: [Part; 2]) -> schlieren::Result<Scene> {
    let [first, second] = parts;
    let scene = Scene::builder(&vacuum()).body(Body::new("first").part(first));
    scene.body(Body::new("second").part(second)).build(&device())
}

fn filled(stage: &Stage, shapes: [Made; 2]) -> schlieren::Result<Scene> {
    build(shapes.map(|shape| stage.part(shape).inside(&glass(1.5))))
}

#[track_caller]
fn assert_warns(scene: schlieren::Result<Scene>, words: &str) {
    let warnings = scene.unwrap().warnings().to_vec();
    assert!(warnings.len() == 1 && warnings[0].contains(words), "`{words}` in {warnings:?}");
}

fn ball(z: f64, radius: f64) -> Made {
    Shape::sphere([0.0, 0.0, z], radius)
}

fn rod(from: f64, to: f64, radius: f64) -> Made {
    Shape::cylinder([0.0, 0.0, from], [0.0, 0.0, to], radius)
}

fn block(from: f64, to: f64) -> Made {
    Shape::cuboid([-1.0, -1.0, from], [1.0, 1.0, to])
}

fn meshed(shape: Made) -> Made {
    shape?.to_mesh(12).map(Shape::from)
}

fn tube(from: f64, to: f64) -> Made {
    Shape::difference([rod(from, to, 1.0)?, rod(from, to, 0.5)?])
}

#[test]
fn bodies_that_touch_get_no_warning() {
    for stage in Stage::both(1.0) {
        let pairs = [
            [block(0.0, 1.0), block(1.0, 2.0)],
            [block(0.0, 1.0), meshed(block(0.0, 0.5))],
            [block(0.0, 1.0), block(1.0, 1.0 + 1e-5)],
            [block(0.0, 1.0), ball(1.5, 0.5)],
            [block(0.0, 2.0), ball(1.0, 1.0)],
            [meshed(block(0.0, 1.0)), rod(1.0, 2.0, 0.5)],
            [ball(0.0, 1.0), ball(1.5, 0.5)],
            [ball(0.0, 1.0), ball(0.5, 0.5)],
            [rod(0.0, 2.0, 1.0), rod(0.0, 2.0, 0.96)],
            [rod(0.0, 2.0, 1.0), rod(0.5, 1.0, 1.0)],
            [rod(0.0, 2.0, 1.0), ball(1.0, 1.0)],
            [rod(0.0, 1.0, 1.0), Shape::cone([0.0, 0.0, 1.0], [0.0, 0.0, 2.0], 1.0, 0.0)],
            [tube(0.0, 1.0), rod(-1.0, 2.0, 0.5)],
            [tube(0.0, 1.0), tube(1.0, 2.0)],
            [
                Shape::difference([block(0.0, 1.0).unwrap(), ball(1.0, 0.7).unwrap()]),
                ball(1.0, 0.7),
            ],
        ];
        for (number, pair) in pairs.into_iter().enumerate() {
            let scene = filled(&stage, pair).unwrap_or_else(|error| panic!("{number}: {error}"));
            assert_eq!(scene.warnings(), [""; 0], "pair {number}");
        }
    }
}

#[test]
fn bodies_that_overlap_are_refused_by_name() {
    let stage = Stage::tilted(1.0);
    for pair in [
        [rod(0.0, 1.0, 1.0), rod(0.0, 1.0, 1.0)],
        [block(0.0, 1.0), ball(1.499, 0.5)],
        [meshed(block(0.0, 1.0)), rod(0.999, 2.0, 0.5)],
        [rod(0.0, 1.0, 1.0), rod(0.5, 1.5, 1.0)],
        [tube(0.0, 1.0), rod(-1.0, 2.0, 0.51)],
        [tube(0.0, 1.0), rod(0.2, 0.8, 0.7)],
    ] {
        assert_refused(filled(&stage, pair), "body `first` and body `second` overlap near");
    }
}

#[test]
fn a_gap_that_is_closed_names_both_bodies() {
    let (stage, above) = (Stage::upright(1.0), 1.0 + 6e-7);
    for pair in [
        [block(0.0, 1.0), block(above, 2.0)],
        [meshed(block(0.0, 1.0)), meshed(block(above, 2.0))],
        [rod(0.0, 1.0, 1.0), rod(above, 2.0, 0.5)],
        [ball(0.0, 1.0), ball(0.0, above)],
        [block(0.0, above), block(0.5, 1.0)],
    ] {
        assert_warns(filled(&stage, pair), "body `first` and body `second` miss each other by");
    }
}

#[test]
fn a_curved_body_that_fits_only_as_facets_gets_them() {
    // The box lies flush on a facet, and so reaches into the true cylinder.
    let mesh = rod(0.0, 1.0, 1.0).unwrap().to_mesh(128).unwrap();
    let half = std::f64::consts::PI / 128.0;
    let corner = mesh.vertices().iter().find(|own| own[0].hypot(own[1]) > 0.5).unwrap();
    let turn = Transform::rotation([0.0, 0.0, 1.0], corner[1].atan2(corner[0]) + half).unwrap();
    let pad =
        Shape::cuboid([half.cos(), -0.2, 0.2], [2.0, 0.2, 0.8]).map(|own| own.transformed(&turn));
    let scene = filled(&Stage::upright(1.0), [rod(0.0, 1.0, 1.0), pad]);
    assert_warns(scene, "As facets they fit");
}

#[test]
fn a_body_that_covers_most_voxels_is_warned_of() {
    let (stage, labels) =
        (Stage::upright(1.0), Labels::new(Array3::ones([8; 3]), [0.1; 3]).unwrap());
    let covered = |top: f64| {
        let voxels = Part::voxels(&labels, &stage.place, [(1, glass(1.4))]);
        build([voxels, stage.part(block(-1.0, top)).inside(&glass(1.3))])
    };
    assert_warns(covered(0.7), "body `second` replaces most of the voxels of body `first`");
    for top in [0.0, 0.2, 0.8, 1.0] {
        assert_eq!(covered(top).unwrap().warnings(), [""; 0], "{top}");
    }
}

#[test]
fn a_body_that_is_too_thin_is_warned_of() {
    for stage in Stage::both(1.0) {
        for foil in
            [block(1.0, 1.0 + 1e-8), meshed(block(1.0, 1.0 + 1e-8)), rod(1.0, 1.0 + 1e-8, 0.5)]
        {
            assert_warns(filled(&stage, [block(0.0, 1.0), foil]), "body `second` is 1e-8 m thick");
        }
    }
}
