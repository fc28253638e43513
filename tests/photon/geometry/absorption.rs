//! The weight that each material absorbs.

use ndarray::Array3;
use schlieren::mesh::Labels;
use schlieren::photon::{Batch, PhaseFunction, Tracking};

use super::stage::*;
use crate::common::assert_near;
use crate::*;

/// MCX's benchmark has this time limit. All tests with weights use it, and so one kernel.
fn with_weights() -> Tracking {
    Tracking::from(MAX_STEPS).weights(Tracking::ROULETTE).max_time(5e-9)
}

/// A photon leaves a weight from 0 to 1 in a material, so the binomial variance bounds its own.
#[track_caller]
fn assert_absorbs(
    scene: &Scene,
    beam: Source,
    rules: Tracking,
    count: u64,
    shares: &[(&str, f64)],
) {
    let transport = Transport::new(scene, Emission::new(beam, count)).tracking(rules);
    let batches: Vec<Batch> = transport.batches().unwrap().map(Result::unwrap).collect();
    assert!(batches.iter().all(|batch| batch.tally.count(history::ABORTED) == 0));
    for &(name, share) in shares {
        let all = batches.iter().flat_map(|batch| scene.material_names().zip(batch.absorbed()));
        let units: u64 = all.filter(|own| own.0 == name).map(|own| own.1).sum();
        let sigma = (share * (1.0 - share) / count as f64).sqrt();
        assert_near(name, units as f64 * Batch::WEIGHT_UNIT / count as f64, share, 4.0 * sigma);
    }
}

#[test]
fn each_material_absorbs_by_the_beer_lambert_law_with_and_without_weights() {
    let stage = Stage::tilted(0.1);
    let dye = |name, length| Material::new(name, 1.0).absorption_length(length);
    let labels = Array3::from_shape_fn([1, 1, 3], |(_, _, z)| z as i32);
    let place = Transform::translation([-0.02, -0.02, 0.01]).then(&stage.place);
    let named = [(0, dye("red", 0.05)), (1, dye("blue", 0.02)), (2, dye("clear", f64::INFINITY))];
    let parts = [
        stage.part(Shape::sphere([0.0; 3], 0.01)).inside(&dye("red", 0.05)),
        stage.part(Shape::sphere([0.0; 3], 0.005)).inside(&dye("green", 0.1)),
        Part::voxels(&Labels::new(labels, [0.04, 0.05, 0.01]).unwrap(), &place, named),
    ];
    let scene = stage.scene(&vacuum(), parts);
    // The optical depths are 0.1 of red, 0.1 of green, 0.3 of red and 0.5 of blue.
    let between = |from: f64, to: f64| (-from).exp() - (-to).exp();
    let shares = [
        ("red", between(0.0, 0.1) + between(0.2, 0.5)),
        ("green", between(0.1, 0.2)),
        ("blue", between(0.5, 1.0)),
        ("clear", 0.0),
        ("vacuum", 0.0),
    ];
    for rules in [MAX_STEPS.into(), with_weights()] {
        assert_absorbs(
            &scene,
            stage.beam([0.0, 0.0, -0.05], [0.0, 0.0, 1.0]),
            rules,
            30_000,
            &shares,
        );
    }
}

/// The benchmark `sphshells` of Yu, Nina-Paravecino, Kaeli and Fang, J. Biomed. Opt. 23, 010504
/// (2018). MCX and MCX-CL agree on these shares within 1e-4.
#[test]
#[expect(clippy::approx_constant, reason = "the scalp's share is near π/8 by chance")]
fn shells_of_tissue_absorb_what_they_do_in_mcx() {
    let stage = Stage::upright(0.06);
    let tissue = |name, absorption: f64, scattering: f64| {
        let clear = Material::new(name, 1.37).absorption_length(1e-3 / absorption);
        clear.scattering(1e-3 / scattering, PhaseFunction::HenyeyGreenstein(0.89))
    };
    let label = |(x, y, z): (usize, usize, usize)| {
        let radius = (DVec3::new(x as f64, y as f64, z as f64) - 29.5).length();
        [25.0, 23.0, 10.0].into_iter().filter(|&own| radius < own).count() as i32
    };
    let labels = Labels::new(Array3::from_shape_fn([60; 3], label), [1e-3; 3]).unwrap();
    let materials = [
        tissue("scalp", 0.02, 7.0),
        tissue("fluid", 0.004, 0.009),
        tissue("grey", 0.02, 9.0),
        tissue("core", 0.05, 0.0),
    ];
    let scene = stage.scene(&vacuum(), [Part::voxels(&labels, &stage.place, (0..).zip(materials))]);
    let shares = [("scalp", 0.3926), ("fluid", 0.0142), ("grey", 0.1068), ("core", 0.0028)];
    let beam = stage.beam([0.03, 0.0301, 1e-6], [0.0, 0.0, 1.0]);
    assert_absorbs(&scene, beam, with_weights(), 5000, &shares);
}

#[test]
fn hidden_faces_of_other_bodies_do_not_add_to_what_a_body_absorbs() {
    let (stage, ink) = (Stage::tilted(0.02), Material::new("ink", 1.0).absorption_length(0.01));
    let rod = |from, to| Shape::cylinder([0.0, 0.0, from], [0.0, 0.0, to], 0.002);
    let clear = || Material::new("clear", 1.0);
    let image = Labels::new(
        Array3::from_shape_fn([1, 1, 200], |(_, _, z)| z as i32 % 2),
        [0.01, 0.01, 5e-5],
    );
    let place = Transform::translation([-0.005, -0.005, 0.00201]).then(&stage.place);
    let socket = Shape::difference([
        Shape::cuboid([-0.005, -0.005, 0.004], [0.005, 0.005, 0.015]).unwrap(),
        rod(0.0, 0.01).unwrap(),
    ]);
    let others = [
        Part::voxels(&image.unwrap(), &place, [(0, vacuum()), (1, clear())]),
        stage.part(socket).inside(&clear()),
    ];
    for other in others {
        let scene = stage.scene(&vacuum(), [stage.part(rod(0.0, 0.01)).inside(&ink), other]);
        let beam = stage.beam([5e-4, 0.0, -0.01], [0.0, 0.0, 1.0]);
        assert_absorbs(&scene, beam, MAX_STEPS.into(), 5000, &[("ink", 1.0 - f64::exp(-1.0))]);
    }
}
