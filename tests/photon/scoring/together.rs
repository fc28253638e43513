//! All read-outs and the laboratory's sources in one run.

use std::f64::consts::PI;

use ndarray::array;
use schlieren::field::Grid;
use schlieren::photon::{
    AngularProfile, BandTally, Bands, BodySurface, Directions, FarField, GaussianBeam, Irradiance,
    Pattern, PhaseFunction, Plane, Receiver, Sensitivity, Tracking,
};

use crate::common::{assert_near, device};
use crate::*;

#[test]
fn small_runs_give_each_read_out_the_same_photons() {
    let milk = Material::new("milk", 1.0).scattering(0.5, PhaseFunction::HenyeyGreenstein(0.5));
    let sensor = Surface::new("sensor").detect(0.5).facing([0.0, 0.0, 1.0]).roughness(0.2);
    let cube = Part::exact(&Shape::cuboid([-1.0; 3], [1.0; 3]).unwrap());
    let builder =
        Scene::builder(&vacuum()).body(Body::new("cube").part(cube.inside(&milk).surface(&sensor)));
    let (scene, bands) = (builder.build(&device()).unwrap(), Bands::new([4e-7, 6e-7]).unwrap());

    let (above, down) = ([0.0, 0.0, 2.0], [0.0, 0.0, -1.0]);
    let profile = AngularProfile::table([(0.0, 1.0), (0.3, 0.0)]).unwrap();
    let pattern = Pattern::new(&array![[1.0, 2.0]]).unwrap();
    let emission = Emission::new(Source::fibre(above, down, 0.1, 0.2, GREEN), 20)
        .and(Source::gaussian_beam(above, down, GaussianBeam::new(0.1), GREEN), 20)
        .and(Source::profiled(above, down, &profile, GREEN).width([0.2; 2]).pattern(&pattern), 20);

    let top = Plane::new([0.0, 0.0, 1.0], [0.0, 0.0, 1.0], [2.0; 2], [2; 2]).unwrap();
    let walls = BodySurface::new(&builder, "cube", Some(1.0)).unwrap();
    let receivers = [Receiver::Plane(top), Receiver::Body(walls)];
    let irradiance = Irradiance::new(&scene, receivers, Some(&bands)).unwrap();
    let sky = Directions::new(down, PI, [2; 2]).unwrap();
    let far_field = FarField::new(&device(), sky, Some(&bands)).unwrap();
    let tally = BandTally::new(&scene, &bands).unwrap();
    let grid = Grid::new([-1.0; 3], [1.0; 3], [2; 3]).unwrap();
    let sensitivity = Sensitivity::new(&scene, grid, &[0]).unwrap();
    let tracking = Tracking::from(1000).irradiance(&irradiance).far_field(&far_field);
    let transport = Transport::new(&scene, emission).tracking(tracking.band_tally(&tally));
    let batches = transport.paths(["milk"]).sensitivity(&sensitivity).batches().unwrap();
    let hits: usize = batches.map(|own| own.unwrap().paths.scatterings.len()).sum();

    // Each photon meets the top once from outside, since nothing beside the cube turns it back.
    for map in irradiance.maps(1.0).unwrap() {
        assert_near("arrived", map.irradiance.total.value, 60.0, 1e-4);
    }
    let weights = tally.weights().unwrap();
    assert_near("escaped", far_field.intensity(1.0).unwrap().total.value, weights.escaped[0], 1e-4);
    assert_eq!(weights.detected[0] + weights.surface_absorbed[0] + weights.escaped[0], 60.0);
    assert!(hits > 10 && weights.detected[0] == hits as f64);
    assert_eq!(sensitivity.map().unwrap().photons, hits as u64);
}
