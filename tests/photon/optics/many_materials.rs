//! Thousands of materials whose tables each have their own knots.

use std::f64::consts::{FRAC_1_SQRT_2, TAU};

use schlieren::photon::{OpticalConstants, Spectrum, Step, Tracking};

use crate::common::{assert_near, assert_share, own_device};
use crate::*;

const MATERIALS: usize = 2000;
const RANGE: [f64; 2] = [300e-9, 700e-9];

/// A spectrum that is linear from each end of the range to a peak.
#[derive(Clone, Copy)]
struct Peak {
    wavelength: f64,
    top: f64,
    foot: f64,
}

impl Peak {
    fn spectrum(self) -> Spectrum {
        let Self { wavelength, top, foot } = self;
        Spectrum::table([(RANGE[0], foot), (wavelength, top), (RANGE[1], foot)]).unwrap()
    }

    fn at(self, wavelength: f64) -> f64 {
        let end = RANGE[usize::from(wavelength > self.wavelength)];
        self.foot + (self.top - self.foot) * (wavelength - end) / (self.wavelength - end)
    }
}

/// The index and the absorption length of a material.
fn glass(n: usize) -> [Peak; 2] {
    let x = n as f64 / MATERIALS as f64;
    [
        Peak { wavelength: 400e-9 + 100e-9 * x, top: 1.5 + 0.1 * x, foot: 1.4 },
        Peak { wavelength: 650e-9 - 100e-9 * x, top: 4.0 - x, foot: 1.0 },
    ]
}

fn efficiency() -> Peak {
    Peak { wavelength: 512.34e-9, top: 0.9, foot: 0.1 }
}

/// The middle of a block's front face. The blocks form a wall from x = 0 to x = 1.
fn front(n: usize) -> DVec3 {
    DVec3::new(0.0, (n % 50) as f64, 2.0 * (n / 50) as f64)
}

/// An extinction coefficient k that rises linearly from 0 to 1e-7 over the range.
fn ink() -> Material {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("ink.yml");
    let text = "DATA:\n  - type: tabulated k\n    data: |\n        0.3 0\n        0.7 1e-7\n";
    std::fs::write(&path, text).unwrap();
    let length = OpticalConstants::read(path).unwrap().absorption_length.unwrap();
    Material::new("ink", 1.0).absorption_length(length)
}

/// The materials all have one name. A sensor and a block of ink follow the last.
fn blocks(count: usize) -> Scene {
    let block = |n: usize| {
        let [_, y, z] = front(n).to_array();
        Part::new(cuboid([0.0, y - 0.4, z - 0.9], [1.0, y + 0.4, z + 0.9]))
    };
    let parts = (0..count).map(|n| {
        let [index, length] = glass(n).map(Peak::spectrum);
        block(n).inside(&Material::new("glass", index).absorption_length(length))
    });
    let sensor = block(count).surface(&Surface::new("sensor").detect(efficiency().spectrum()));
    let bodies = parts
        .chain([sensor, block(count + 1).inside(&ink())])
        .map(|part| Body::new("block").part(part));
    let scene = bodies.fold(Scene::builder(&vacuum()), |scene, body| scene.body(body));
    scene.build(&own_device()).unwrap()
}

#[test]
fn the_tables_grow_as_their_input() {
    for count in [MATERIALS / 8, MATERIALS] {
        let scene = blocks(count);
        let memory = scene.device().memory_in_use();
        let bytes = memory.entries().find(|entry| entry.0 == "optical tables").unwrap().1;
        // Each has two tables of three rows of 32 bytes, and under 300 bytes of properties and
        // knots. On shared knots each would take 128 bytes for every other material.
        assert!(bytes < 500 * (count as u64 + 4), "{count} materials take {bytes} bytes");
    }
}

#[test]
fn each_material_follows_snell_fresnel_and_beer_and_the_surface_its_table() {
    const EACH: usize = 50;
    let scene = blocks(MATERIALS);
    // The light comes at 45°, polarised along y, which is across the plane of incidence.
    let direction = DVec3::new(1.0, 0.0, 1.0).normalize();
    let start = |k: usize| (front(k / EACH) - 0.1 * direction, direction);
    let mut light = photons_along(&Vec::from_iter((0..MATERIALS * EACH).map(start)));
    light.polarization = rows(vec![DVec3::Y; MATERIALS * EACH]);
    let wavelength = |k: usize| 301e-9 + 398e-9 * (k % EACH) as f64 / (EACH - 1) as f64;
    light.wavelength = (0..MATERIALS * EACH).map(wavelength).collect();
    let photons = Photons::from_arrays(scene.device(), &light).unwrap();
    photons.propagate(&scene, Tracking::from(2).weights(1e-4)).unwrap().run(1).unwrap();
    let after = photons.to_arrays().unwrap();

    let (mut reflected, mut reflectance) = (0, 0.0);
    for k in 0..MATERIALS * EACH {
        let [index, length] = glass(k / EACH).map(|peak| peak.at(wavelength(k)));
        let inside = (FRAC_1_SQRT_2 / index).asin();
        reflectance += ((inside - TAU / 8.0).sin() / (inside + TAU / 8.0).sin()).powi(2);
        if after.history[k] & history::ESCAPED != 0 {
            reflected += 1;
            continue;
        }
        // The scene is 80 m long, and a ray leaves a face from some of its rounding errors away.
        assert_near("the exit", after.position[[k, 2]] - front(k / EACH).z, inside.tan(), 2e-4);
        assert_near(
            "the weight",
            after.weight[k].into(),
            (-1.0 / inside.cos() / length).exp(),
            2e-4,
        );
    }
    let all = (MATERIALS * EACH) as u64;
    assert_share("reflected", reflected, all, reflectance / all as f64);

    for wavelength in [400e-9, efficiency().wavelength] {
        let beam = Source::beam((front(MATERIALS) - DVec3::X).into(), [1.0, 0.0, 0.0], wavelength);
        let detected = traced(&scene, beam, 50_000, 1).tally().unwrap().count(history::DETECTED);
        assert_share("detected", detected, 50_000, efficiency().at(wavelength));
    }
    let beam = Source::beam((front(MATERIALS + 1) - DVec3::X).into(), [1.0, 0.0, 0.0], GREEN);
    let escaped = traced(&scene, beam, 50_000, 9).tally().unwrap().count(history::ESCAPED);
    assert_share("through the ink", escaped, 50_000, (-2.0 * TAU * 0.5e-7 / GREEN).exp());
}

#[test]
fn cherenkov_light_comes_from_the_peak_of_its_own_material() {
    const EVENTS: u32 = 200;
    let (scene, number) = (blocks(MATERIALS), 1500);
    let index = glass(number)[0];
    // Only the wavelengths around the peak are above the threshold.
    let (beta, [_, y, z]) = (1.0 / 1.5, front(number).to_array());
    let step = Step::new([0.5, y, z], [0.5, y, z + 0.1], beta);
    let light = Emission::default().and_steps(&[step], RANGE).unwrap().events(EVENTS);
    let photons = emitted(&scene, &light);

    // The Frank–Tamm formula, by the midpoint rule.
    let width = (RANGE[1] - RANGE[0]) / 4000.0;
    let wavelengths = (0..4000).map(|n| RANGE[0] + width * (f64::from(n) + 0.5));
    let density = |at: f64| (1.0 - (beta * index.at(at)).powi(-2)).max(0.0) / (at * at);
    let sum: f64 = wavelengths.clone().map(density).sum();
    let expected = TAU / 137.036 * 0.1 * sum * width * f64::from(EVENTS);
    assert_near("photons", photons.wavelength.len() as f64, expected, 4.0 * expected.sqrt());
    let mean = wavelengths.map(|at| at * density(at)).sum::<f64>() / sum;
    assert_mean("their wavelength", photons.wavelength.iter().copied(), mean);
    for (&wavelength, &cosine) in photons.wavelength.iter().zip(photons.direction.column(2)) {
        // A few roundings in single precision.
        assert_near("the angle's cosine", cosine, 1.0 / (beta * index.at(wavelength)), 1e-6);
    }
}
