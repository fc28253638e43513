//! Bodies of labelled voxels, alone and among others.

use ndarray::Array3;
use schlieren::mesh::Labels;
use schlieren::photon::PhaseFunction;

use super::stage::*;
use crate::common::{assert_near, assert_share};
use crate::*;

const PHOTONS: u64 = 10_000;

/// Layers of 1 cm across z from 0, in cells of 20 by 10 by 0.5 cm. They reach to 40 cm in x and y.
fn layers(stage: &Stage, materials: &[Option<Material>]) -> Part {
    let labels = Array3::from_shape_fn([4, 8, 2 * materials.len()], |(_, _, z)| z as i32 / 2);
    let place = Transform::translation([-0.4, -0.4, 0.0]).then(&stage.place);
    let named = (0..).zip(materials).filter_map(|(label, own)| Some((label, own.clone()?)));
    Part::voxels(&Labels::new(labels, [0.2, 0.1, 0.005]).unwrap(), &place, named)
}

fn sheet(stage: &Stage, from: f64, to: f64) -> Part {
    stage.part(Shape::cuboid([-0.3, -0.3, from], [0.3, 0.3, to]))
}

#[test]
fn a_step_in_the_index_between_flat_cells_obeys_snell_and_fresnel() {
    let incidence = 80f64.to_radians();
    let refraction = (incidence.sin() / 1.4).asin();
    let (less, more) = (incidence - refraction, incidence + refraction);
    let reflectance = ((less.sin() / more.sin()).powi(2) + (less.tan() / more.tan()).powi(2)) / 2.0;
    for stage in Stage::both(0.4) {
        // The sensor stands among the voxels.
        let parts = [
            layers(&stage, &[Some(vacuum()), Some(glass(1.4))]),
            sheet(&stage, 0.0145, 0.016).surface(&sensor()),
        ];
        let beam = stage.beam([0.0, 0.0, 0.002], [incidence.sin(), 0.0, incidence.cos()]);
        let ends = stage.ends(&traced(&stage.scene(&vacuum(), parts), beam, PHOTONS as usize, 99));
        let hits: Vec<_> = ends.iter().filter(|end| end.has(history::DETECTED)).collect();
        assert_share("detected", hits.len() as u64, PHOTONS, 1.0 - reflectance);
        for hit in hits {
            // A face's offset of 1e-6 m moves a ray at 80 degrees six times as far.
            let expected = 0.008 * incidence.tan() + 0.0045 * refraction.tan();
            assert_near("place", hit.position.x, expected, 1e-5);
        }
    }
}

#[test]
fn light_crosses_voxels_beside_inside_and_around_bodies_in_the_time_of_their_indices() {
    for stage in Stage::both(0.6) {
        let block = |from, to, index| sheet(&stage, from, to).inside(&glass(index));
        let tank = stage.part(Shape::cuboid([-0.5, -0.5, -0.02], [0.5, 0.4, 0.05]));
        let parts = [
            tank.inside(&glass(1.1)),
            block(-0.01, 0.0, 1.2),
            layers(&stage, &[Some(glass(1.3)), None, Some(glass(1.4)), Some(glass(1.5))]),
            block(0.025, 0.032, 1.6),
            sheet(&stage, 0.05, 0.06).surface(&sensor()),
        ];
        let ends = stage.trace(&stage.scene(&vacuum(), parts), &parallel_rays(-0.03, 0.25, 1000));
        let indices: [f64; 9] = [1.0, 1.1, 1.2, 1.3, 1.1, 1.4, 1.6, 1.5, 1.1];
        let lengths = [0.01, 0.01, 0.01, 0.01, 0.01, 0.005, 0.007, 0.008, 0.01];
        let direct: Vec<_> = ends.iter().filter(|end| end.history == history::DETECTED).collect();
        let passes = |pair: &[f64]| 4.0 * pair[0] * pair[1] / (pair[0] + pair[1]).powi(2);
        assert_share("direct", direct.len() as u64, 1000, indices.windows(2).map(passes).product());
        for end in direct {
            // A photon skips up to 2e-6 m at each of nine faces.
            let expected = indices.iter().zip(lengths).map(|(index, length)| index * length).sum();
            assert_near("path", end.optical_path, expected, 3e-5);
        }
    }
}

#[test]
fn the_surface_of_voxels_lies_between_those_with_a_material_and_the_rest() {
    let filled = [None, Some(vacuum()), Some(Material::new("other", 1.0)), None];
    for stage in Stage::both(0.4) {
        let part = layers(&stage, &filled).surface(&Surface::new("half").detect(0.5));
        let rays = parallel_rays(-0.01, 0.3, PHOTONS as u32);
        let ends = stage.trace(&stage.scene(&vacuum(), [part]), &rays);
        for (z, expected) in [(0.0, 0.0), (0.01, 0.5), (0.02, 0.0), (0.03, 0.25), (0.04, 0.0)] {
            let is_there =
                |end: &&End| end.has(history::DETECTED) && (end.position.z - z).abs() < 1e-5;
            assert_share(
                "detected",
                ends.iter().filter(is_there).count() as u64,
                PHOTONS,
                expected,
            );
        }
    }
}

#[test]
fn sensors_that_stand_apart_from_turbid_voxels_see_their_published_reflectance() {
    // The slab of van de Hulst's tables has the optical depth 2, the albedo 0.9 and g = 0.75.
    let phase = PhaseFunction::HenyeyGreenstein(0.75);
    let milk = Material::new("milk", 1.0).absorption_length(0.05).scattering(0.05 / 9.0, phase);
    for stage in Stage::both(0.4) {
        // They lie within the image's box, and are more than a volume lists.
        let strips = (-4..4).map(|n| f64::from(n) / 10.0).map(|x| {
            stage.part(Shape::cuboid([x, -0.4, 0.009], [x + 0.1, 0.4, 0.0095])).surface(&sensor())
        });
        let parts = strips.chain([layers(&stage, &[None, Some(milk.clone())])]);
        let beam = stage.beam([0.0, 0.0, 0.0099], [0.0, 0.0, 1.0]);
        let tally = fates(&stage.scene(&vacuum(), parts), beam, 20 * PHOTONS);
        assert_share("reflected", tally.count(history::DETECTED), 20 * PHOTONS, 0.09739);
        assert_share("transmitted", tally.count(history::ESCAPED), 20 * PHOTONS, 0.66096);
    }
}
