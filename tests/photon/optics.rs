use schlieren::photon::{Spectrum, Surface, Timing, history};

use super::*;
use crate::common::{assert_near, assert_refused, assert_share, device};

const COUNT: usize = 200_000;

/// Fresnel's reflectances for s and p, from Born and Wolf, Principles of Optics, section 1.5.
fn reflectances(from: f64, to: f64, angle: f64) -> [f64; 2] {
    let out = (from / to * angle.sin()).asin();
    [(angle - out).sin() / (angle + out).sin(), (angle - out).tan() / (angle + out).tan()]
        .map(|r| r * r)
}

fn oblique(angle: f64) -> Source {
    Source::beam([-0.1, 0.0, 0.0], [angle.cos(), angle.sin(), 0.0], GREEN)
}

#[test]
fn each_polarisation_reflects_as_fresnel_says() {
    for (from, to, degrees) in
        [(1.0, 1.5, 20.0), (1.0, 1.5, 56.309_932_474), (1.33, 1.5, 80.0), (1.5, 1.0, 38.0)]
    {
        let scene =
            scene_of(&Material::new("near", from), [slab().inside(&Material::new("far", to))]);
        let angle = f64::to_radians(degrees);
        let [s, p] = reflectances(from, to, angle);
        for (name, source, share) in [
            ("s", oblique(angle).polarization([0.0, 0.0, 1.0]), s),
            ("p", oblique(angle).polarization([-angle.sin(), angle.cos(), 0.0]), p),
            ("unpolarised", oblique(angle), (s + p) / 2.0),
        ] {
            let reflected =
                traced(&scene, source, COUNT, 1).tally().unwrap().count(history::SPECULAR);
            assert_share(&format!("{name} at {degrees}°"), reflected, COUNT as u64, share);
        }
    }
}

#[test]
fn refraction_follows_snell_and_turns_the_polarisation_toward_p() {
    let (angle, index) = (1.0f64, 1.5);
    let scene = scene_of(&vacuum(), [slab().inside(&Material::new("glass", index))]);
    let source = oblique(angle).polarization([-angle.sin(), angle.cos(), 1.0]);
    let after = traced(&scene, source, 1000, 1).to_arrays().unwrap();
    let out = (angle.sin() / index).asin();
    let mut refracted = 0;
    for (direction, field) in
        vectors(&after.direction).into_iter().zip(vectors(&after.polarization))
    {
        let expected = if direction.x > 0.0 { out } else { std::f64::consts::PI - angle };
        assert!(
            direction.abs_diff_eq(DVec3::new(expected.cos(), expected.sin(), 0.0), 1e-6),
            "{direction}"
        );
        if direction.x > 0.0 {
            // The amplitudes of s and p that get through differ by the cosine of the deflection.
            assert_near(
                "s over p",
                field.z.abs() / field.truncate().length(),
                (angle - out).cos(),
                1e-5,
            );
            refracted += 1;
        }
    }
    assert_share(
        "refracted",
        refracted,
        1000,
        1.0 - reflectances(1.0, index, angle).iter().sum::<f64>() / 2.0,
    );
}

#[test]
fn beyond_the_critical_angle_everything_reflects() {
    let scene = scene_of(&Material::new("glass", 1.5), [slab().inside(&vacuum())]);
    let tally = traced(&scene, oblique((1.0f64 / 1.5).asin() + 1e-3), COUNT, 1).tally().unwrap();
    assert_eq!(tally.count(history::SPECULAR), COUNT as u64);
}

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
    // The density is sin² of the angle to the field, whose cosine has the even moments 1/5 and 3/35.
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
fn a_surface_deals_out_its_shares_and_the_rest_meets_the_interface() {
    let coating = Surface::new("coating")
        .detect(0.25)
        .absorb(0.15)
        .reflect_diffuse(0.3)
        .reflect_specular(0.1);
    let scene =
        scene_of(&vacuum(), [slab().inside(&Material::new("glass", 1.5)).surface(&coating)]);
    let photons = traced(&scene, oblique(0.0), COUNT, 1);
    let (tally, after) = (photons.tally().unwrap(), photons.to_arrays().unwrap());
    for (name, bit, share) in [
        ("detected", history::DETECTED, 0.25),
        ("absorbed", history::SURFACE_ABSORBED, 0.15),
        ("diffuse", history::DIFFUSE, 0.3),
        ("specular", history::SPECULAR, 0.1 + 0.2 * 0.04),
    ] {
        assert_share(name, tally.count(bit), COUNT as u64, share);
    }
    let directions = vectors(&after.direction);
    let diffuse = || {
        directions
            .iter()
            .zip(&after.history)
            .filter(|photon| photon.1 & history::DIFFUSE != 0)
            .map(|photon| photon.0)
    };
    assert_mean("Lambert's cosine", diffuse().map(|d| -d.x), 2.0 / 3.0);
    assert_mean("its square", diffuse().map(|d| d.x * d.x), 0.5);
    assert_mean("sideways", diffuse().map(|d| d.y + d.z), 0.0);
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
fn an_absorption_band_has_no_group_velocity_and_hinders_only_the_light_in_it() {
    let water = Spectrum::table([(0.4e-6, 1.34), (2.8e-6, 1.14), (3.1e-6, 1.47)]).unwrap();
    let scene = Scene::builder(&Material::new("water", water)).build(&device()).unwrap();
    Source::point([0.0; 3], GREEN).validate(&scene).unwrap();
    assert_refused(
        Source::point([0.0; 3], 3e-6).validate(&scene),
        "after 2800 nm that it has no group velocity",
    );
}
