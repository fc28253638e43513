//! Booleans and voxels as rays, the renderer, the gun and volume lamps see them.

use std::f64::consts::PI;

use ndarray::Array3;
use schlieren::mesh::Labels;
use schlieren::photon::{Gun, Matter, Particle, Rays, Renderer};

use super::stage::*;
use crate::common::{assert_near, assert_share};
use crate::*;

/// A ball of radius 1 with a bore of radius 0.6 along z.
fn bead() -> schlieren::Result<Shape> {
    let bore = Shape::cylinder([0.0, 0.0, -2.0], [0.0, 0.0, 2.0], 0.6)?;
    Shape::difference([Shape::sphere([0.0; 3], 1.0)?, bore])
}

/// The bead, and behind it voxels that are filled from z = 2.5 to 3 where x is positive.
fn bead_and_voxels(stage: &Stage, material: &Material) -> Scene {
    let labels = Array3::from_shape_fn([2, 1, 2], |(x, _, z)| (x * z) as i32);
    let place = Transform::translation([-2.0, -2.0, 2.0]).then(&stage.place);
    let grid = Labels::new(labels, [2.0, 4.0, 0.5]).unwrap();
    let voxels = Part::voxels(&grid, &place, [(1, material.clone())]);
    stage.scene(&vacuum(), [stage.part(bead()).inside(material), voxels])
}

#[test]
fn rays_and_pictures_pass_hidden_faces_and_empty_voxels() {
    let stage = Stage::tilted(4.0);
    let (scene, all) = (bead_and_voxels(&stage, &glass(1.5)), parallel_rays(-3.0, 1.3, 1000));
    let origins = rows(all.iter().map(|ray| stage.point(ray.0)));
    let directions = rows(all.iter().map(|ray| stage.vector(ray.1)));
    let rays = Rays::from_arrays(scene.device(), origins.view(), directions.view()).unwrap();
    rays.cast(&scene).unwrap().run(1).unwrap();
    let (hits, mut renderer) = (rays.hits().unwrap(), Renderer::new(&scene));
    renderer.colors_mut()[..2].copy_from_slice(&[[1.0, 0.0, 0.0, 1.0], [0.0, 0.0, 1.0, 1.0]]);
    for (n, [red, green, blue, _]) in renderer.shade(&rays).unwrap().into_iter().enumerate() {
        let (from, radius) = (all[n].0, all[n].0.truncate().length());
        let (solid, distance) = match radius {
            0.6..1.0 => (0, 3.0 - (1.0 - radius * radius).sqrt()),
            _ if from.x > 0.0 => (1, 5.5),
            _ => (-1, 1e3),
        };
        assert_eq!(hits.solid[n], solid, "{from}");
        // Coordinates of 4 m round by 5e-7 m, which grazing incidence magnifies.
        assert_near("distance", hits.distance[n].min(1e3), distance, 1e-4);
        assert_eq!([red > 0, green > 0, blue > 0], [solid < 1, solid < 0, solid != 0], "{from}");
    }
}

#[test]
fn a_muon_loses_energy_along_its_chords_only() {
    // A muon of 10 GeV is straight to a millimetre over 2 m of a gas.
    let gas = glass(1.0003).matter(Matter::named("air").unwrap());
    let stage = Stage::tilted(4.0);
    let scene = bead_and_voxels(&stage, &gas);
    for (from, way, expected) in [
        (DVec3::new(0.8, 0.0, -3.0), DVec3::Z, 1.2 + 0.5),
        (DVec3::new(-0.3, 0.0, -3.0), DVec3::Z, 0.0),
        (DVec3::new(-3.0, 0.0, 0.0), DVec3::X, 0.8),
        (DVec3::new(0.7, 0.0, 0.0), DVec3::X, 0.3),
        (DVec3::new(1.5, 0.0, 2.7), DVec3::NEG_X, 1.5),
    ] {
        let gun = Gun::new(Particle::Muon, 1.6e-9, stage.point(from).into());
        let steps = gun.direction(stage.vector(way).into()).steps(&scene, 0..1, 1).unwrap();
        let lossy = steps.iter().filter(|step| step.deposit > 0.0);
        let length = lossy.map(|step| DVec3::from(step.from).distance(step.to.into())).sum();
        assert_near("length", length, expected, 1e-3);
    }
}

#[test]
fn a_volume_lamp_fills_a_boolean_evenly() {
    let points = vectors(&lit(Source::volume(&bead().unwrap(), GREEN)).position);
    assert!(points.iter().all(|at| at.length() < 1.0 + 1e-5 && at.x.hypot(at.y) > 0.6 - 1e-5));
    // The bead's sections have the area of those of a ball of radius 0.8.
    let cap = PI * 0.4 * 0.4 * (0.8 - 0.4 / 3.0) / (4.0 / 3.0 * PI * 0.512);
    let above = points.iter().filter(|at| at.z > 0.4).count();
    assert_share("in the cap", above as u64, points.len() as u64, cap);
}
