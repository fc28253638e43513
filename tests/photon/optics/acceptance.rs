//! Detectors that accept a numerical aperture or one side, and that absorb the rest.

use std::f64::consts::FRAC_PI_2;

use schlieren::photon::Spectrum;

use crate::common::{assert_share, device};
use crate::*;

const PHOTONS: usize = 50_000;

fn detected(scene: &Scene, source: Source) -> u64 {
    traced(scene, source, PHOTONS, 9).tally().unwrap().count(history::DETECTED)
}

#[test]
fn an_aperture_takes_the_square_of_its_sine_of_lambertian_light() {
    let fibre = Surface::new("fibre").detect(0.8).absorb_rest().numerical_aperture(0.6);
    let scene = scene_of(&Material::new("water", 1.33), [slab().surface(&fibre)]);
    let count = detected(&scene, Source::flat([-0.001, 0.0, 0.0], [1.0, 0.0, 0.0], GREEN));
    assert_share("detected", count, PHOTONS as u64, 0.8 * (0.6f64 / 1.33).powi(2));
}

#[test]
fn the_side_that_detects_turns_with_a_placement() {
    let diode = Surface::new("diode").detect(1.0).facing([1.0, 0.0, 0.0]);
    let turned = Transform::rotation([0.0, 0.0, 1.0], FRAC_PI_2).unwrap();
    let body = Body::new("diode").part(Part::new(cuboid([-0.1; 3], [0.1; 3])).surface(&diode));
    let scene = Scene::builder(&vacuum()).body(body.placements([turned])).build(&device()).unwrap();
    for from in DVec3::AXES.into_iter().flat_map(|own| [own, -own]) {
        let count = detected(&scene, Source::beam(from.into(), (-from).into(), GREEN));
        assert_eq!(count, if from == DVec3::Y { PHOTONS as u64 } else { 0 }, "{from}");
    }
}

#[test]
fn absorbing_the_rest_keeps_light_from_the_far_side() {
    let efficiency = Spectrum::table([(400e-9, 0.1), (600e-9, 0.38)]).unwrap();
    let cathode = Surface::new("cathode").detect(efficiency);
    for (surface, share, warnings) in
        [(cathode.clone(), 0.24 + 0.76 * 0.24, 1), (cathode.absorb_rest(), 0.24, 0)]
    {
        let scene = scene_of(&vacuum(), [slab().surface(&surface)]);
        assert_share("detected", detected(&scene, oblique(0.0)), PHOTONS as u64, share);
        assert_eq!(scene.warnings().iter().filter(|own| own.contains("rest")).count(), warnings);
    }
}
