//! Charged particles, their Cherenkov light and their scintillation.

use schlieren::photon::{Gun, MEV, Matter, Particle, Scintillation, Step};

use crate::common::{assert_near, assert_refused};
use crate::*;

const BAND: [f64; 2] = [300e-9, 600e-9];

fn water() -> Material {
    Material::new("water", 1.33).matter(Matter::named("water").unwrap())
}

fn counts(photons: &PhotonArrays, events: usize) -> Vec<f64> {
    let mut counts = vec![0.0; events];
    photons.event.iter().for_each(|&event| counts[event as usize] += 1.0);
    counts
}

fn length(step: &Step) -> f64 {
    DVec3::from(step.from).distance(step.to.into())
}

#[test]
fn a_centimetre_of_fast_track_in_water_gives_332_photons_at_41_degrees() {
    let scene = scene_of(&vacuum(), [slab().inside(&water())]);
    let within = |x: f64, beta| Step::new([x, 0.0, 0.0], [x, 0.0, 0.01], beta);
    // Outside the water, and below the threshold, there is no light.
    let steps = [within(0.5, 1.0), within(-0.5, 1.0), within(0.5, 0.75)];
    let photons =
        emitted(&scene, &Emission::default().and_steps(&steps, BAND).unwrap().events(2000));
    let counts = counts(&photons, 2000);
    assert_mean("photons", counts.iter().copied(), 332.2);
    assert_mean("their variance", counts.iter().map(|count| (count - 332.2).powi(2)), 332.2);
    for cosine in photons.direction.column(2) {
        assert_near("angle", cosine.acos().to_degrees(), 41.247, 0.001);
    }
    assert!(photons.history.iter().all(|&bits| bits == history::CHERENKOV));
}

#[test]
fn small_deposits_scintillate_by_the_birks_law() {
    let flash = Scintillation::new(100.0 / MEV, GREEN).birks(0.126e-3 / MEV);
    let scene = scene_of(&Material::new("plastic", 1.58).scintillation(flash), []);
    let mut step = Step::new([0.0; 3], [1e-4, 0.0, 0.0], 0.05);
    step.deposit = 2.0 * MEV;
    let photons =
        emitted(&scene, &Emission::default().and_steps(&[step], BAND).unwrap().events(100));
    assert_mean("photons", counts(&photons, 100), 200.0 / (1.0 + 0.126 * 20.0));
}

#[test]
fn the_true_length_of_a_step_sets_its_cherenkov_light_and_its_quenching() {
    let flash = Scintillation::new(100.0 / MEV, GREEN).birks(0.01 / MEV);
    let scene = scene_of(&water().scintillation(flash), []);
    let mut step = Step::new([0.0; 3], [0.0, 0.0, 0.005], 1.0);
    (step.deposit, step.length) = (2.0 * MEV, Some(0.01));
    let photons =
        emitted(&scene, &Emission::default().and_steps(&[step], BAND).unwrap().events(200));
    for (bit, expected) in [(history::CHERENKOV, 332.2), (history::SCINTILLATION, 200.0 / 3.0)] {
        let count = photons.history.iter().filter(|&&own| own == bit).count() as f64;
        assert_near("photons", count / 200.0, expected, 4.0 * (expected / 200.0_f64).sqrt());
    }
    assert!(photons.position.column(2).iter().all(|z| (0.0..=0.005).contains(z)));
}

#[test]
fn each_component_of_scintillation_has_its_spectrum_and_its_rise_time() {
    let fast = Distribution::decay([(2e-9, 1.0)]).rise(1e-9);
    let components = [(3.0, 400e-9.into(), fast), (1.0, GREEN.into(), 50e-9.into())];
    let flash = Scintillation::of_components(1000.0 / MEV, components).resolution_scale(3.0);
    let scene = scene_of(&Material::new("crystal", 1.8).scintillation(flash), []);
    let mut step = Step::new([0.0; 3], [1e-9, 0.0, 0.0], 0.5);
    step.deposit = 0.4 * MEV;
    let photons =
        emitted(&scene, &Emission::default().and_steps(&[step], BAND).unwrap().events(1000));
    let counts = counts(&photons, 1000);
    assert_mean("variance", counts.iter().map(|count| (count - 400.0).powi(2)), 9.0 * 400.0);
    let all = photons.wavelength.iter().zip(&photons.time);
    let times = Vec::from_iter(all.filter(|own| *own.0 < 450e-9).map(|own| 1e9 * own.1));
    crate::common::assert_share("fast", times.len() as u64, photons.time.len() as u64, 0.75);
    let pulse = |time: f64| (-time / 2.0).exp() * (1.0 - (-time).exp());
    crate::chi_square::assert_follows("times", times, [0.0, 50.0], pulse);
}

#[test]
fn the_gun_loses_the_tabulated_energy() {
    let scene = scene_of(&water(), []);
    let track = |particle, energy: f64| {
        Gun::new(particle, energy * MEV, [0.0; 3]).steps(&scene, 0..1, 1).unwrap()
    };
    // Collision stopping powers in MeV/cm: NIST's ESTAR, and Groom, Mokhov and Striganov (2001).
    // The general formula for the density effect is good to 2 %.
    let tables = [
        (Particle::Electron, 1.0, 1.849),
        (Particle::Electron, 10.0, 1.968),
        (Particle::Electron, 100.0, 2.202),
        (Particle::Muon, 10.0, 7.965),
        (Particle::Muon, 318.0, 1.992),
    ];
    for (particle, energy, power) in tables {
        let steps = track(particle, energy);
        assert_near(
            "dE/dx",
            steps[0].deposit / MEV / length(&steps[0]) / 100.0,
            power,
            0.02 * power,
        );
        assert_near(
            "deposit",
            steps.iter().map(|step| step.deposit / MEV).sum(),
            energy,
            1e-5 * energy,
        );
    }
    assert_near(
        "a muon's range",
        track(Particle::Muon, 1000.0).iter().map(length).sum(),
        4.708,
        0.09,
    );
}

#[test]
fn a_muon_leaves_a_slab_with_the_highland_scattering_angle() {
    let scene = scene_of(&vacuum(), [slab().inside(&water())]);
    let gun = Gun::new(Particle::Muon, 20_000.0 * MEV, [-1.0, 0.0, 0.0]).direction([1.0, 0.0, 0.0]);
    // The last step is the flight through the vacuum to a second slab's face.
    let far = Part::new(cuboid([2.0, -9.0, -9.0], [2.001, 9.0, 9.0]));
    let scene_with_screen = scene_of(&vacuum(), [slab().inside(&water()), far]);
    let steps = gun.steps(&scene_with_screen, 0..4000, 1).unwrap();
    let flights =
        steps.iter().filter(|step| step.from[0] > 0.99 && step.to[0] > 1.9 && length(step) > 0.5);
    let (lengths, momentum) = (1.0 / 0.3608f64, 20_105.0 - 130.0);
    let width = 13.6 / momentum * lengths.sqrt() * (1.0 + 0.038 * lengths.ln());
    assert_mean(
        "spread",
        flights.map(|step| ((step.to[1] - step.from[1]) / length(step)).powi(2)),
        width * width,
    );

    let light = emitted(&scene, &Emission::default().and_gun(gun, BAND).events(4));
    assert_near("photons", light.time.len() as f64, 4.0 * 33_220.0, 4.0 * 365.0);
    assert!(light.position.column(0).iter().all(|x| (-1e-6..1.000_001).contains(x)));
    assert_refused(gun.steps(&scene_of(&vacuum(), []), 0..1, 1), "no material has `matter`");
}

#[test]
fn a_muon_crosses_hundreds_of_thin_plates_in_a_large_hall() {
    let plate = Part::new(cuboid([0.0, -0.2, -0.2], [1e-3, 0.2, 0.2])).inside(&water());
    let plates = Body::new("plate")
        .part(plate)
        .placements((0..300).map(|n| Transform::translation([2e-3 * f64::from(n), 0.0, 0.0])));
    let hall = Body::new("hall").part(Part::new(cuboid([-20.0; 3], [20.0; 3])));
    let scene = Scene::builder(&vacuum()).body(plates).body(hall).build(&common::device()).unwrap();
    let gun = Gun::new(Particle::Muon, 4000.0 * MEV, [-0.1, 0.0, 0.0]).direction([1.0, 0.0, 0.0]);
    let in_water: f64 = gun
        .steps(&scene, 0..1, 1)
        .unwrap()
        .iter()
        .filter(|step| step.deposit > 0.0)
        .map(length)
        .sum();
    assert_near("track in water", in_water, 0.3, 6e-4);
}

#[test]
fn an_emission_reports_its_steps_their_events_and_its_gun() {
    let mut steps = [Step::new([0.0; 3], [1.0; 3], 1.0); 3];
    steps[2].event = 5;
    let lamp = Emission::new(Source::point([0.0; 3], GREEN), 1);
    assert_eq!((lamp.steps().count(), lamp.listed_events()), (0, None));
    let listed = lamp.and_steps(&steps, BAND).unwrap();
    assert!(listed.steps().eq(&steps) && !listed.has_gun());
    assert_eq!((listed.listed_events(), listed.event_range()), (Some(2), 0..6));
    assert!(listed.and_gun(Gun::new(Particle::Muon, MEV, [0.0; 3]), BAND).has_gun());
}
