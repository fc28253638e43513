//! Flights that skip the geometry, in scenes that have nothing else and so get their own kernels.
//!
//! Under even radiance from outside, the radiance in a body of index n is n² times that everywhere,
//! however it scatters. So a photon that enters a sphere of area S around the body has the mean path
//! 4 V n² / S in any part of it with the volume V.

use std::f64::consts::PI;

use ndarray::Array3;
use schlieren::mesh::Labels;
use schlieren::photon::{Batch, PhaseFunction, Tracking};

use super::stage::{MAX_STEPS, Stage, sensor};
use crate::common::Random;
use crate::*;

const INDEX: f64 = 1.3;
/// A path is a few metres long, so absorption lowers the radiance by less than 0.1 %.
const ABSORPTION_LENGTH: f64 = 1e4;
const BATCH: usize = 3000;

fn material(name: &str, scattering_length: f64) -> Material {
    Material::new(name, INDEX)
        .absorption_length(ABSORPTION_LENGTH)
        .scattering(scattering_length, PhaseFunction::HenyeyGreenstein(0.6))
}

fn thin() -> Material {
    material("thin", 1.5)
}

fn dense() -> Material {
    material("dense", 0.05)
}

/// The parts lie in the unit ball of the stage, with these volumes of the thin and the dense material.
#[track_caller]
fn assert_paths(stage: &Stage, parts: impl IntoIterator<Item = Part>, volumes: [f64; 2]) {
    let mut random = Random(4);
    let ray = |_| {
        let from = DVec3::from(random.direction());
        let way = (DVec3::from(random.direction()) - from).normalize();
        (stage.point(from), stage.vector(way))
    };
    let rays: Vec<_> = (0..40 * BATCH).map(ray).collect();
    let scene = scene_of(&vacuum(), parts);
    let transport =
        Transport::new(&scene, Emission::default().and_list(&photons_along(&rays)).unwrap());
    let transport = transport.tracking(Tracking::from(MAX_STEPS).weights(Tracking::ROULETTE));
    let batches: Vec<Batch> =
        transport.batch(BATCH).batches().unwrap().map(Result::unwrap).collect();
    assert!(batches.iter().all(|batch| batch.tally.count(history::ESCAPED) == BATCH as u64));
    for (name, volume) in ["thin", "dense"].into_iter().zip(volumes) {
        let path = |batch: &Batch| {
            let own = scene.material_names().zip(batch.absorbed()).filter(|own| own.0 == name);
            let weight = own.map(|own| own.1).sum::<u64>() as f64 * Batch::WEIGHT_UNIT;
            weight * ABSORPTION_LENGTH / BATCH as f64
        };
        assert_mean(name, batches.iter().map(path), volume * INDEX * INDEX / PI);
    }
}

#[test]
fn each_label_of_one_index_has_the_mean_path_of_its_volume() {
    // The larger grid is looked up by every fourth cell.
    for (stage, cells) in [(Stage::upright(1.0), [12, 9, 20]), (Stage::tilted(1.0), [110, 90, 120])]
    {
        let is_dense = |at: [usize; 3]| {
            let point =
                DVec3::from(std::array::from_fn(|k| (at[k] as f64 + 0.5) / cells[k] as f64));
            point.distance([0.6, 0.5, 0.3].into()) < 0.45
        };
        let labels = Array3::from_shape_fn(cells, |at| i32::from(is_dense(at.into())));
        let share = f64::from(labels.sum()) / labels.len() as f64;
        let image = Labels::new(labels, cells.map(|count| 1.0 / count as f64)).unwrap();
        let place = Transform::translation([-0.5; 3]).then(&stage.place);
        let part = Part::voxels(&image, &place, [(0, thin()), (1, dense())]);
        assert_paths(&stage, [part], [1.0 - share, share]);
    }
}

#[test]
fn nested_meshes_have_the_mean_paths_of_their_volumes() {
    let stage = Stage::tilted(1.0);
    let meshes = [0.95, 0.85, 0.5].map(|radius| ball([0.0; 3], radius, 96));
    let [outer, middle, inner] = meshes.each_ref().map(|mesh| mesh.volume());
    let parts = meshes.iter().zip([dense(), thin(), dense()]);
    let parts =
        parts.map(|(mesh, inside)| Part::new(mesh.transformed(&stage.place)).inside(&inside));
    assert_paths(&stage, parts, [middle - inner, outer - middle + inner]);
}

#[test]
fn flush_layers_around_a_rod_have_the_mean_paths_of_their_volumes() {
    let stage = Stage::tilted(1.0);
    let layer = |low, high| stage.part(Shape::cuboid([-0.5, -0.5, low], [0.5, 0.5, high]));
    let rod = stage.part(Shape::cylinder([0.0, 0.1, -0.5], [0.0, 0.1, 0.3], 0.2));
    let parts =
        [layer(-0.5, 0.3).inside(&dense()), layer(0.3, 0.5).inside(&thin()), rod.inside(&thin())];
    let of_rod = PI * 0.2 * 0.2 * 0.8;
    assert_paths(&stage, parts, [0.2 + of_rod, 0.8 - of_rod]);
}

#[test]
fn small_voxels_and_shapes_keep_every_photon() {
    let labels = Array3::from_shape_fn([4, 3, 5], |(x, _, z)| ((x + z) % 3) as i32);
    let image = Labels::new(labels, [0.1; 3]).unwrap();
    let parts = [
        Part::voxels(&image, &Transform::IDENTITY, [(1, thin()), (2, dense())]),
        Part::exact(&Shape::sphere([0.2, 0.15, 0.2], 0.07).unwrap()).inside(&dense()),
        Part::exact(&Shape::cuboid([-0.1; 3], [0.6; 3]).unwrap()).surface(&sensor()),
    ];
    let lamp = Source::point([0.2, 0.15, 0.2], GREEN);
    let tally = traced(&scene_of(&vacuum(), parts), lamp, 30, MAX_STEPS).tally().unwrap();
    assert_eq!(tally.count(history::DETECTED | history::BULK_ABSORBED), 30);
}

#[test]
fn voxels_that_are_barely_resolved_are_warned_of_and_keep_every_photon() {
    let labels = Array3::from_shape_fn([128; 3], |(_, _, z)| i32::from(z == 64));
    let (image, place) =
        (Labels::new(labels, [1e-6; 3]).unwrap(), Transform::translation([0.0, 0.0, 0.3]));
    let fog = |name| material(name, 1e-5);
    let parts = [
        Part::voxels(&image, &place, [(0, fog("thin")), (1, fog("dense"))]),
        Part::exact(&Shape::sphere([0.0, 0.0, -0.3], 0.01).unwrap()).inside(&thin()),
        Part::exact(&Shape::cuboid([-0.4; 3], [0.4; 3]).unwrap()).surface(&sensor()),
    ];
    let scene = scene_of(&vacuum(), parts);
    assert!(scene.warnings().iter().any(|warning| warning.contains("too fine")));
    let lamp = Source::point([6.4e-5, 6.4e-5, 0.30003], GREEN);
    let tally = traced(&scene, lamp, 2000, MAX_STEPS).tally().unwrap();
    assert_eq!(tally.count(history::DETECTED | history::BULK_ABSORBED), 2000);
}

#[test]
fn a_subnormal_component_of_a_direction_does_not_stop_a_walk_through_many_voxels() {
    let image = Labels::new(Array3::from_elem([110; 3], 1), [0.01; 3]).unwrap();
    let haze = Material::new("haze", 1.0).scattering(1e9, PhaseFunction::HenyeyGreenstein(0.0));
    let parts = [
        Part::voxels(&image, &Transform::IDENTITY, [(1, haze)]),
        Part::exact(&Shape::cuboid([-1.0; 3], [2.0; 3]).unwrap()).surface(&sensor()),
    ];
    let scene = scene_of(&vacuum(), parts);
    // In cells, the inverses of these components are near the largest number of single precision.
    let ray = |n: i32| {
        let start = DVec3::new(0.5, 0.501 + 0.005 * f64::from(n % 8), 0.505);
        (start, DVec3::new(1.0, 1e-41 * f64::from(n / 8 - 10), 0.0))
    };
    let rays: Vec<_> = (0..160).map(ray).collect();
    let photons = Photons::from_arrays(scene.device(), &photons_along(&rays)).unwrap();
    photons.propagate(&scene, MAX_STEPS).unwrap().run(1).unwrap();
    for (end, (start, _)) in vectors(&photons.to_arrays().unwrap().position).iter().zip(rays) {
        assert!(end.distance(start.with_x(2.0)) < 1e-5, "{start} leads to {end}");
    }
}

#[test]
fn a_photon_that_passes_a_turbid_mesh_escapes_from_where_it_was() {
    let scene = scene_of(&vacuum(), [Part::new(ball([0.0; 3], 1.0, 96)).inside(&dense())]);
    let start = DVec3::new(0.75, 0.75, -0.9);
    let photons =
        Photons::from_arrays(scene.device(), &photons_along(&[(start, DVec3::Z)])).unwrap();
    let tracking = Tracking::from(MAX_STEPS).weights(Tracking::ROULETTE);
    photons.propagate(&scene, tracking).unwrap().run(1).unwrap();
    let end = photons.to_arrays().unwrap();
    assert_eq!((end.history[0], end.time[0]), (history::ESCAPED, 0.0));
    assert!(vectors(&end.position)[0].distance(start) < 1e-6);
}
