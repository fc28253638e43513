//! Absorption, Rayleigh scattering and dispersion in bulk materials.

use schlieren::photon::{Spectrum, Surface, Timing, history};

use crate::common::{assert_near, assert_refused, assert_share, device};
use crate::*;

const COUNT: usize = 200_000;

#[test]
fn absorption_follows_beer_and_lambert_at_each_wavelength() {
    let lengths = Spectrum::table([(400e-9, 0.5), (600e-9, 2.5), (700e-9, 1e9)]).unwrap();
    let scene =
        scene_of(&vacuum(), [slab().inside(&Material::new("dye", 1.0).absorption_length(lengths))]);
    for (wavelength, length) in [(400e-9, 0.5), (450e-9, 1.0), (600e-9, 2.5)] {
        let tally =
            traced(&scene, Source::beam([-1.0, 0.0, 0.0], [1.0, 0.0, 0.0], wavelength), COUNT, 10)
                .tally()
                .unwrap();
        assert_share(
            "transmitted",
            tally.count(history::ESCAPED),
            COUNT as u64,
            f64::exp(-1.0 / length),
        );
        assert_eq!(tally.count(history::ESCAPED | history::BULK_ABSORBED), COUNT as u64);
    }
}

#[test]
fn rayleigh_scattering_radiates_like_a_dipole() {
    let scene = scene_of(&vacuum().rayleigh_length(2.0).absorption_length(6.0), []);
    let source = Source::beam([0.0; 3], [1.0, 0.0, 0.0], GREEN).polarization([0.0, 0.0, 1.0]);
    let after = traced(&scene, source, COUNT, 1).to_arrays().unwrap();
    assert_mean("free path", after.position.column(0).iter().copied(), 1.5);
    let scattered: Vec<_> = (vectors(&after.direction)
        .into_iter()
        .zip(vectors(&after.polarization))
        .zip(&after.history))
    .filter_map(|(photon, bits)| (bits & history::RAYLEIGH != 0).then_some(photon))
    .collect();
    assert_share("scattered", scattered.len() as u64, COUNT as u64, 0.75);
    // The density is sin² of the angle to the field, whose cosine has the even moments 1/5 and
    // 3/35.
    assert_mean("along the field", scattered.iter().map(|(d, _)| d.z.powi(2)), 0.2);
    assert_mean("its fourth power", scattered.iter().map(|(d, _)| d.z.powi(4)), 3.0 / 35.0);
    assert_mean("along the beam", scattered.iter().map(|(d, _)| d.x.powi(2)), 0.4);
    assert_mean("forward", scattered.iter().map(|(d, _)| d.x), 0.0);
    for (direction, field) in scattered {
        assert!(
            field.cross(DVec3::Z.reject_from(direction)).length() < 1e-5,
            "the field stays in its plane"
        );
    }
}

#[test]
fn pulses_travel_at_the_group_velocity_unless_told_otherwise() {
    let medium =
        Material::new("dispersive", Spectrum::table([(300e-9, 1.36), (500e-9, 1.33)]).unwrap());
    let builder = Scene::builder(&medium)
        .body(Body::new("screen").part(slab().surface(&Surface::new("sensor").detect(1.0))));
    // At 400 nm n is 1.345, and n - λ dn/dλ is 1.405.
    for (builder, index) in [(builder.clone(), 1.405), (builder.timing(Timing::Phase), 1.345)] {
        let source = Source::beam([-20.0, 0.0, 0.0], [1.0, 0.0, 0.0], 400e-9).time(-5e-9);
        let hits = traced(&builder.build(&device()).unwrap(), source, 10, 5).hits().unwrap();
        assert_near("arrival", hits[9].time.into(), 20.0 * index / 299_792_458.0 - 5e-9, 1e-13);
    }
}

#[test]
fn more_materials_than_fit_a_byte_stay_apart() {
    const LAYERS: u32 = 300;
    let layer =
        |n: u32| {
            let material = Material::new(&format!("layer {n}"), 1.0)
                .absorption_length(if n == 290 { 1e-9 } else { f64::INFINITY });
            Part::new(cuboid([n.into(), -1.0, -1.0], [f64::from(n) + 0.5, 1.0, 1.0]))
                .inside(&material)
        };
    let after = traced(&scene_of(&vacuum(), (0..LAYERS).map(layer)), oblique(0.0), 100, 1000)
        .to_arrays()
        .unwrap();
    assert!(after.history.iter().all(|&bits| bits == history::BULK_ABSORBED));
    assert!(after.last_solid.iter().all(|&solid| solid == 290));
}

#[test]
fn unphysical_optics_are_refused_by_name() {
    let device = device();
    let with =
        |part: Part| Scene::builder(&vacuum()).body(Body::new("block").part(part)).build(&device);
    assert_refused(
        with(slab().surface(&Surface::new("paint").absorb(0.6).detect(0.5))),
        "`paint`: its probabilities add up to 1.1",
    );
    assert_refused(
        with(slab().inside(&Material::new("tar", 1.5).absorption_length(-1.0))),
        "`tar`: absorption_length",
    );
    assert_refused(with(slab().inside(&Material::new("odd", f64::NAN))), "refractive_index");
    let sheet = Mesh::from_triangles([[[0.0; 3], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]]]).unwrap();
    assert_refused(with(Part::new(sheet).inside(&vacuum())), "`block`: the mesh is open");
    let blue = Material::new("filter", Spectrum::table([(300e-9, 1.5), (450e-9, 1.4)]).unwrap());
    assert_refused(
        oblique(0.0).validate(&with(slab().inside(&blue)).unwrap()),
        "beyond the table of material `filter`",
    );
}

#[test]
fn an_absorption_band_has_no_group_velocity_and_only_light_in_it_is_refused() {
    let water = Spectrum::table([(0.4e-6, 1.34), (2.8e-6, 1.14), (3.1e-6, 1.47)]).unwrap();
    let scene = Scene::builder(&Material::new("water", water)).build(&device()).unwrap();
    Source::point([0.0; 3], GREEN).validate(&scene).unwrap();
    assert_refused(
        Source::point([0.0; 3], 3e-6).validate(&scene),
        "after 2800 nm that it has no group velocity",
    );
}
