//! Arrays of photons, batches and seeds.

use ndarray::s;
use schlieren::bench::detector::{flash, sphere_detector};
use schlieren::photon::{Hit, Surface, Tally, Transport, history};

use crate::common::{Random, assert_near, assert_refused, device};
use crate::*;

fn detector() -> Scene {
    sphere_detector(100).unwrap().build(&device()).unwrap()
}

fn collected(transport: Transport) -> (Tally, Vec<Hit>) {
    let (mut tally, mut hits) = (Tally::default(), Vec::new());
    for batch in transport.batches().unwrap().map(Result::unwrap) {
        tally += batch.tally;
        hits.extend(batch.hits);
    }
    (tally, hits)
}

#[test]
fn the_sphere_detector_gives_the_fractions_and_times_of_chroma() {
    let (tally, hits) =
        collected(Transport::new(&detector(), Emission::new(flash(), 1_000_000)).tracking(100));
    // Chroma's figures for 100 tubes, from 1e8 photons. It draws pure s or p at each interface,
    // which is allowed 0.3 % beside the four standard deviations.
    for (bit, share) in [
        (history::DETECTED, 0.026591),
        (history::BULK_ABSORBED, 0.075697),
        (history::RAYLEIGH, 0.013967),
        (history::SPECULAR, 0.056878),
        (history::DIFFUSE, 0.005321),
    ] {
        assert_near(
            "share",
            tally.count(bit) as f64 / 1e6,
            share,
            4.0 * f64::sqrt(share / 1e6) + 0.003 * share,
        );
    }
    assert_eq!(tally.count(history::ESCAPED | history::ABORTED), 0);
    assert_mean("arrival", hits.iter().map(|hit| f64::from(hit.time)), 6.4592e-9);
}

#[test]
fn a_seed_gives_the_same_hits_at_any_batch_size() {
    let emission =
        Emission::new(flash(), 7001).and(Source::point([0.3, 0.0, 0.0], GREEN), 3000).events(3);
    let transport = Transport::new(&detector(), emission).seed(5);
    let whole = collected(transport.clone());
    assert_eq!(
        (whole.0.photons(), whole.0.count(history::DETECTED)),
        (30_003, whole.1.len() as u64)
    );
    assert!(whole.1.is_sorted_by_key(|hit| (hit.event, hit.number)));
    assert_eq!(collected(transport.clone().batch(997)), whole);
    assert_ne!(collected(transport.seed(6)).1, whole.1);
}

#[test]
fn more_photons_than_the_budget_holds_all_arrive() {
    let wall = Part::new(ball([0.0; 3], 1.0, 8)).surface(&Surface::new("sensor").detect(1.0));
    let scene = Scene::builder(&vacuum()).body(Body::new("wall").part(wall));
    let scene = scene.build(&crate::common::own_device()).unwrap();
    scene.device().limit_memory(1 << 20);
    let (_, hits) =
        collected(Transport::new(&scene, Emission::new(Source::point([0.0; 3], GREEN), 100_000)));
    assert!(hits.iter().map(|hit| hit.number).eq(0..100_000));
}

#[test]
fn single_steps_add_up_to_one_propagation() {
    let scene = detector();
    let (whole, stepped) = (traced(&scene, flash(), 20_000, 6), traced(&scene, flash(), 20_000, 1));
    let after_one = stepped.tally().unwrap();
    assert!(after_one.alive() > 1000);
    assert_eq!(after_one.alive() + after_one.count(history::ENDINGS), 20_000);
    stepped.propagate(&scene, 1).unwrap().run(5).unwrap();
    assert!(stepped.to_arrays().unwrap() == whole.to_arrays().unwrap());
}

#[test]
fn small_arrays_come_back_as_they_went_and_copies_draw_their_own_random_numbers() {
    let (scene, mut random) = (scene_of(&vacuum().rayleigh_length(1.0), [slab()]), Random(3));
    let rays: Vec<_> = (0..50)
        .map(|_| (DVec3::from(random.direction()) * 1e3, random.direction().into()))
        .collect();
    let mut arrays = photons_along(&rays);
    arrays.time.fill(-0.25);
    arrays.history[3] = history::DIFFUSE;
    arrays.last_triangle[4] = 11;
    arrays.number[5] = 1 << 40;
    let photons = Photons::from_arrays(scene.device(), &arrays).unwrap();
    let back = photons.to_arrays().unwrap();
    assert_eq!(
        (&back.time, &back.history, &back.last_triangle, &back.number),
        (&arrays.time, &arrays.history, &arrays.last_triangle, &arrays.number)
    );
    // Positions are kept as two floats, and everything else as one.
    for (got, sent, within) in [
        (&back.position, &arrays.position, 1e-10),
        (&back.direction, &arrays.direction, 1e-7),
        (&back.polarization, &arrays.polarization, 1e-7),
    ] {
        assert!((got - sent).iter().all(|error| error.abs() < within));
    }

    let copies = photons.copies(2).unwrap();
    assert_eq!(copies.to_arrays().unwrap().position.slice(s![50.., ..]), back.position);
    copies.propagate(&scene, 1).unwrap().run(1).unwrap();
    let moved = vectors(&copies.to_arrays().unwrap().position);
    assert!((0..50).all(|n| moved[n] != moved[n + 50]));
    assert_eq!(photons.to_arrays().unwrap(), back);
}

#[test]
fn bad_photons_are_refused_with_their_number() {
    let (device, good) = (device(), photons_along(&[(DVec3::ZERO, DVec3::X); 3]));
    let spoilt = |spoil: fn(&mut PhotonArrays)| {
        let mut arrays = good.clone();
        spoil(&mut arrays);
        Photons::from_arrays(&device, &arrays)
    };
    assert_refused(spoilt(|a| a.wavelength[2] = 500.0), "photon 2: a wavelength of 500 m");
    assert_refused(
        spoilt(|a| a.polarization[[1, 0]] = 1.0),
        "photon 1: the polarization must be perpendicular",
    );
    assert_refused(spoilt(|a| a.position[[1, 0]] = f64::NAN), "position in row 1");
    assert_refused(spoilt(|a| a.time = Array1::zeros(2)), "`time` has the shape");
}

#[test]
fn no_two_photons_events_or_seeds_share_their_random_numbers() {
    let scene = scene_of(&vacuum().rayleigh_length(1.0), []);
    let emission = Emission::new(Source::point([0.0; 3], GREEN), 1 << 33).events(3);
    let start = |seed, event, first| {
        let photons = Photons::new(scene.device(), 1000).unwrap().seed(seed);
        let emit = photons.emit(&emission.prepare(&scene, event..event + 1, seed).unwrap(), first);
        emit.unwrap().then(photons.propagate(&scene, 1).unwrap()).run(1).unwrap();
        let after = photons.to_arrays().unwrap();
        assert_eq!((after.event[0], after.number[0]), (event, first));
        vectors(&after.position)
    };
    assert_eq!(start(1, 2, 0), start(1, 2, 0));
    for (one, other) in [(start(1, 0, 0), start(1, 0, 1 << 32)), (start(1, 2, 0), start(2, 1, 0))] {
        let pairs = || one.iter().zip(&other);
        assert_mean("alignment", pairs().map(|(a, b)| a.normalize().dot(b.normalize())), 0.0);
        assert_mean("flights", pairs().map(|(a, b)| (a.length() - 1.0) * (b.length() - 1.0)), 0.0);
    }
}
