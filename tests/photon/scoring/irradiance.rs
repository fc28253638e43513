//! The irradiance, the far field and their bands, against radiometry.

use std::f64::consts::{E, PI};

use schlieren::field::Grid;
use schlieren::photon::{
    BandTally, Bands, BodySurface, Directions, FarField, Irradiance, IrradianceMap, Plane,
    Receiver, SceneBuilder, Spectrum, Tracking,
};

use crate::common::{assert_near, assert_share, device};
use crate::*;

const PHOTONS: u64 = 400_000;
const WATTS_PER_PHOTON: f64 = 1.0 / PHOTONS as f64;

fn scored(scene: &SceneBuilder, receivers: Vec<Receiver>, lamp: Source) -> Vec<IrradianceMap> {
    let scene = scene.build(&device()).unwrap();
    let irradiance = Irradiance::new(&scene, receivers, None).unwrap();
    let tracking = Tracking::from(1000).irradiance(&irradiance);
    Transport::new(&scene, Emission::new(lamp, PHOTONS)).tracking(tracking).tally().unwrap();
    irradiance.maps(WATTS_PER_PHOTON).unwrap()
}

#[test]
fn a_tilted_plane_far_away_follows_the_inverse_square_law_and_stops_no_light() {
    let (lamp, normal) = (DVec3::new(300.0, -200.0, 100.0), DVec3::new(1.0, 2.0, 2.0) / 3.0);
    let plane = |distance: f64, normal: DVec3| {
        Plane::new((lamp - distance * normal.abs()).into(), normal.into(), [2.0, 1.0], [20, 10])
    };
    let planes = [plane(1.0, normal), plane(2.0, normal), plane(1.0, -normal)].map(Result::unwrap);
    let marker = Part::new(cuboid((lamp + 1.0).into(), (lamp + 2.0).into()));
    let scene = Scene::builder(&vacuum()).body(Body::new("clear").part(marker));
    let maps =
        scored(&scene, planes.map(Receiver::Plane).into(), Source::point(lamp.into(), GREEN));
    for (map, (plane, distance)) in maps.iter().zip(planes.iter().zip([1.0f64, 2.0])) {
        let [u, v] = plane.coordinates();
        let deviations = map.irradiance.value.indexed_iter().map(|(at, value)| {
            let range = distance.hypot(u[at[0]]).hypot(v[at[1]]);
            (value - distance / (4.0 * PI * range.powi(3))) / map.irradiance.error[&at]
        });
        // The errors come from 16 or more groups, so 200 squares of Student's t have a mean near 1.1.
        let square = deviations.map(|own| own * own).sum::<f64>() / 200.0;
        assert_near("chi-square", square, 1.1, 0.5);
        let solid_angle = 4.0 * (0.5 / (distance.hypot(1.0) * distance.hypot(0.5))).asin();
        assert_near("mean", map.mean.value, solid_angle / (8.0 * PI), 4.0 * map.mean.uncertainty);
        assert!(map.min.value < map.mean.value && map.mean.value < map.max.value);
    }
    assert_eq!(maps[2].max.value, 0.0);
}

#[test]
fn a_sphere_in_a_beam_follows_the_cosine_law_and_its_inside_is_dark() {
    let (center, black) = (DVec3::new(5.0, 0.0, 1.0), Surface::new("black").absorb(1.0));
    let ball = Part::exact(&Shape::sphere(center.into(), 0.1).unwrap()).surface(&black);
    let scene = Scene::builder(&vacuum()).body(Body::new("ball").part(ball));
    let surface = BodySurface::new(&scene, "ball", Some(0.02)).unwrap();
    let receivers = [false, true].map(|own| Receiver::Body(surface.clone().inside(own)));
    let beam = Source::beam([5.0, 0.0, 2.0], [0.0, 0.0, -1.0], GREEN).radius(0.1);
    let maps = scored(&scene, receivers.into(), beam);
    assert_near("power", maps[0].irradiance.total.value, 1.0, 1e-4);
    assert_eq!((maps[0].missed, maps[1].max.value), (0.0, 0.0));
    let (map, peak) = (&maps[0].irradiance, 1.0 / (PI * 0.01));
    for (n, polygon) in surface.polygons().enumerate() {
        // The cosine changes by at most 0.2 across a cell.
        let expected = peak * (DVec3::from(polygon[0]) - center).normalize().z.max(0.0);
        assert_near("irradiance", map.value[n], expected, 0.2 * peak + 4.0 * map.error[n]);
    }
}

#[test]
fn the_wall_of_an_integrating_sphere_has_its_multiplier() {
    let white = Surface::new("white").reflect_diffuse(0.8).absorb_rest();
    let wall = Part::exact(&Shape::sphere([0.0; 3], 1.0).unwrap()).surface(&white);
    let scene = Scene::builder(&vacuum()).body(Body::new("sphere").part(wall));
    let inside = BodySurface::new(&scene, "sphere", None).unwrap().inside(true);
    let map = &scored(&scene, vec![Receiver::Body(inside)], Source::point([0.3; 3], GREEN))[0];
    let total = map.irradiance.total;
    assert_near("power", total.value, 1.0 / (1.0 - 0.8), 4.0 * total.uncertainty);
    // Its polygons lie within the sphere.
    assert_near("area", map.area, 4.0 * PI, 2e-3 * 4.0 * PI);
}

#[test]
fn one_run_gives_each_band_its_fates_and_its_power_in_the_far_field() {
    let (blue, red) = (400e-9, 800e-9);
    let lengths = Spectrum::table([(blue, 1.0), (red, 4.0)]).unwrap();
    let ink = Material::new("ink", 1.0).absorption_length(lengths);
    let scene =
        scene_of(&vacuum(), [Part::exact(&Shape::sphere([0.0; 3], 1.0).unwrap()).inside(&ink)]);
    let bands = Bands::new([300e-9, 500e-9, 600e-9, 900e-9]).unwrap();
    let directions = Directions::new([0.0, 1.0, 0.0], PI, [6, 1]).unwrap();
    let far_field = FarField::new(&device(), directions, Some(&bands)).unwrap();
    let tally = BandTally::new(&scene, &bands).unwrap();
    let lamp = |wavelength| Source::flat([0.0; 3], [0.0, 1.0, 0.0], wavelength);
    let emission = Emission::new(lamp(blue), PHOTONS / 2).and(lamp(red), PHOTONS / 2);
    let tracking = Tracking::from(10).far_field(&far_field).band_tally(&tally);
    Transport::new(&scene, emission).tracking(tracking).tally().unwrap();

    let (weights, pattern) =
        (tally.weights().unwrap(), far_field.intensity(WATTS_PER_PHOTON).unwrap());
    let (values, errors) = (pattern.value_by_band.unwrap(), pattern.error_by_band.unwrap());
    assert_eq!(weights.emitted.to_vec(), [2e5, 0.0, 2e5]);
    // A blue photon has twice the energy of a red one.
    for (band, depth, power) in [(0, 1.0f64, 2.0 / 3.0), (2, 0.25, 1.0 / 3.0)] {
        assert_share("escaped", weights.escaped[band] as u64, PHOTONS / 2, (-depth).exp());
        assert_eq!(weights.by_material.column(band).sum() + weights.escaped[band], 2e5);
        for ring in 0..6 {
            // The mean of the cosine over a ring's solid angle is the mean of its edges' cosines.
            let [inner, outer] = [ring, ring + 1].map(|own| (own as f64 * PI / 6.0).cos());
            let expected = power * (-depth).exp() / PI * inner.midpoint(outer).max(0.0);
            let at = [ring, 0, band];
            assert_near("intensity", values[at], expected, 5.0 * errors[at]);
        }
    }
}

#[test]
fn planes_resolve_a_thin_film_in_a_wide_scene_as_a_body_and_as_a_domain() {
    let (depth, ink) = (1e-5, Material::new("ink", 1.5).absorption_length(1e-5));
    let film = Shape::cuboid([-1.0, -1.0, -2.0 * depth], [1.0, 1.0, 0.0]).unwrap();
    let below = Grid::new([-1.0, -1.0, -0.01], [1.0, 1.0, 0.0], [1; 3]).unwrap().corners();
    let empty = || Scene::builder(&vacuum());
    for scene in [
        empty().body(Body::new("film").part(Part::exact(&film).inside(&ink))),
        empty().domain(below, &ink),
    ] {
        let plane =
            |(z, way): (f64, f64)| Plane::new([0.0, 0.0, z], [0.0, 0.0, way], [0.1; 2], [1; 2]);
        let planes = [(0.0, 1.0), (-depth, 1.0), (-2.0 * depth, 1.0), (0.0, -1.0)].map(plane);
        let beam = Source::beam([0.0, 0.0, 0.9], [0.0, 0.0, -1.0], GREEN).radius(0.01);
        let maps = scored(&scene, planes.map(|own| Receiver::Plane(own.unwrap())).into(), beam);
        // Little comes back to the first face from the second, and none from the domain's.
        let expected = [1.0, 0.96 / E, 0.96 / (E * E), 0.0];
        for (map, expected) in maps.iter().zip(expected) {
            let total = map.irradiance.total;
            assert_near("power", total.value, expected, 4.0 * total.uncertainty + 0.005);
        }
    }
}

#[test]
fn a_source_of_a_tiny_power_is_scored_beside_a_strong_one() {
    let beam = |x| Source::beam([x, 0.0, 1.0], [0.0, 0.0, -1.0], GREEN);
    let emission =
        Emission::new(beam(0.0), PHOTONS).power(10.0).and(beam(1.0), PHOTONS).power(2e-7);
    let (scene, plane) =
        (scene_of(&vacuum(), []), Plane::new([1.0, 0.0, 0.0], [0.0, 0.0, 1.0], [1.0; 2], [1; 2]));
    let irradiance = Irradiance::new(&scene, [Receiver::Plane(plane.unwrap())], None).unwrap();
    Transport::new(&scene, emission)
        .tracking(Tracking::from(9).irradiance(&irradiance))
        .tally()
        .unwrap();
    let mean = irradiance.maps(5.0 * WATTS_PER_PHOTON).unwrap()[0].mean;
    assert_near("power", mean.value, 2e-7, 4.0 * mean.uncertainty);
    assert!(mean.uncertainty < 1e-9);
}
