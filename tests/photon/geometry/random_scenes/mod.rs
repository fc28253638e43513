//! A property test: in closed scenes of random nested, flush, sliver-meshed and far-off bodies no
//! photon is lost, and each flight takes the time that its length and its material give.
//!
//! These variables scale it. With `--nocapture` it prints the counts of each scene and of all.
//!
//! | Variable | Sets | For 1e10 photons on a GPU |
//! |---|---|---|
//! | `RANDOM_SCENES` | the number of scenes | 100 |
//! | `RANDOM_PHOTONS` | the photons in each | 1e8 |
//! | `RANDOM_SEED` | the first scene's seed | 100, from which on the kernels vary too |
//! | `RANDOM_FOLLOWED` | the photons of each lamp whose flights the host checks | |

mod arrangements;
mod figure;
mod hall;

use std::time::Instant;

use hall::Hall;
use schlieren::photon::Tally;

use crate::common::device;
use crate::*;

const LIGHT_SPEED: f64 = 299_792_458.0;
const FOLLOWED_STEPS: usize = 6;
/// Where along a flight its material is checked.
const SHARES: [f64; 3] = [0.13, 0.5, 0.91];
/// A foil guides a photon for many steps, so some are left alive.
const MAX_STEPS: u32 = 1000;

fn setting(name: &str, default: f64) -> u64 {
    std::env::var(name).map_or(default, |text| text.parse().expect(name)) as u64
}

fn scene_in(hall: &Hall) -> schlieren::Result<Scene> {
    let builder = Scene::builder(&hall.air);
    hall.bodies.iter().fold(builder, |scene, body| scene.body(body.1.clone())).build(&device())
}

fn emission(hall: &Hall, each: u64) -> Emission {
    hall.lamps.iter().fold(Emission::default(), |all, lamp| all.and(lamp.1.clone(), each))
}

/// The photons that were traced, aborted, escaped and left alive.
fn counts_of(tally: &Tally) -> [u64; 4] {
    let [aborted, escaped] = [history::ABORTED, history::ESCAPED].map(|bit| tally.count(bit));
    [tally.photons(), aborted, escaped, tally.alive()]
}

/// Traces the same photons again, and describes some that are lost, each from another lamp.
fn describe_losses(hall: &Hall, scene: &Scene, each: u64) -> Vec<String> {
    const CHUNK: u64 = 1 << 20;
    let events = emission(hall, each).prepare(scene, 0..1, 0).unwrap();
    let all = Photons::new(scene.device(), events.photons().min(CHUNK) as usize).unwrap();
    let describe = |first: u64| {
        let photons = all.first((events.photons() - first) as usize);
        let emit = photons.emit(&events, first).unwrap();
        emit.then(photons.propagate(scene, MAX_STEPS).unwrap()).run(1).unwrap();
        let [_, aborted, escaped, _] = counts_of(&photons.tally().unwrap());
        let ends = (aborted + escaped > 0).then(|| photons.to_arrays().unwrap())?;
        let is_lost = |&n: &usize| ends.history[n] & (history::ABORTED | history::ESCAPED) != 0;
        let lamp = |n: usize| &hall.lamps[(ends.number[n] / each) as usize].0;
        let mut lost: Vec<usize> = (0..photons.len()).filter(is_lost).collect();
        lost.dedup_by_key(|&mut n| lamp(n));
        let line = |n: usize| {
            let solid = scene.solids().get(ends.last_solid[n] as usize);
            format!(
                "photon {} from {} is lost at `{}` after {} draws, at {} toward {}",
                ends.number[n],
                lamp(n),
                solid.map_or("nothing", |own| &hall.bodies[own.body].0),
                ends.draws[n],
                ends.position.row(n),
                ends.direction.row(n),
            )
        };
        Some(lost.into_iter().map(line).collect::<Vec<_>>())
    };
    (0..events.photons()).step_by(CHUNK as usize).filter_map(describe).flatten().take(4).collect()
}

fn add(sums: &mut [u64; 4], counts: [u64; 4]) {
    sums.iter_mut().zip(counts).for_each(|(sum, count)| *sum += count);
}

/// Whether a flight took the time that the index gives, at each of three points along it. So a
/// photon fails that jumps, passes a face unseen, or takes itself to be in another material.
fn is_on_time(hall: &Hall, [from, to]: [DVec3; 2], [start, end]: [f64; 2]) -> bool {
    // A face's error bound is 4 epsilons of its coordinates, and a photon skips 4 bounds to cross
    // it. This allows for 16 faces, since a flight passes those that a boolean hides.
    let magnitude = hall.magnitude(from).max(hall.magnitude(to));
    let slack = f64::from(f32::EPSILON) * (256.0 * magnitude + 4.0 * LIGHT_SPEED * end);
    let time = end - start;
    let fits =
        |point| (LIGHT_SPEED * time / hall.index_at(point) - from.distance(to)).abs() < slack;
    // Within that distance of a face, the material may be that of either side, or of a thin layer.
    let around =
        (0..27).map(|n| DVec3::from([1, 3, 9].map(|stride| f64::from(n / stride % 3 - 1))));
    let around = around.flat_map(|way| (0..10).map(move |n| way * slack / f64::from(1 << n)));
    SHARES
        .map(|share| from.lerp(to, share))
        .into_iter()
        .all(|point| fits(point) || around.clone().any(|by| fits(point + by)))
}

/// Follows some photons step by step. Returns the number of flights, and those that are wrong.
fn check_flights(hall: &Hall, scene: &Scene, each: u64) -> (usize, Vec<String>) {
    let mut before = emitted(scene, &emission(hall, each));
    let photons = Photons::from_arrays(scene.device(), &before).unwrap();
    let (step, mut flights, mut wrong) = (photons.propagate(scene, 1).unwrap(), 0, Vec::new());
    for number in 0..FOLLOWED_STEPS {
        step.run(1).unwrap();
        let after = photons.to_arrays().unwrap();
        let ends = vectors(&before.position).into_iter().zip(vectors(&after.position));
        for (n, (from, to)) in ends.enumerate() {
            let time = after.time[n] - before.time[n];
            let has_flown = before.history[n] & history::ENDINGS == 0;
            flights += usize::from(has_flown);
            if has_flown && !is_on_time(hall, [from, to], [before.time[n], after.time[n]]) {
                wrong.push(format!(
                    "photon {n} from {}, step {number}: {:.3e} m from {from} at an index of {:.3}, among {:.3?}",
                    hall.lamps[n / each as usize].0,
                    from.distance(to),
                    LIGHT_SPEED * time / from.distance(to),
                    SHARES.map(|share| hall.index_at(from.lerp(to, share))),
                ));
            }
        }
        before = after;
    }
    (flights, wrong)
}

#[test]
fn no_photon_is_lost_early_or_late_in_random_closed_scenes() {
    let (first, photons) = (setting("RANDOM_SEED", 0.0), setting("RANDOM_PHOTONS", 2e4));
    let (mut totals, mut failed) = ([0; 4], Vec::new());
    for seed in first..first + setting("RANDOM_SCENES", 5.0) {
        let hall = Hall::new(seed);
        let scene = match scene_in(&hall) {
            Ok(scene) => scene,
            Err(error) => {
                println!("scene {seed} is refused: {error}");
                failed.push(seed);
                continue;
            }
        };
        let (flights, wrong) = check_flights(&hall, &scene, setting("RANDOM_FOLLOWED", 4.0));
        let start = Instant::now();
        let each = photons.div_ceil(hall.lamps.len() as u64);
        let transport = Transport::new(&scene, emission(&hall, each)).tracking(MAX_STEPS);
        let counts @ [traced, aborted, escaped, alive] = counts_of(&transport.tally().unwrap());
        println!(
            "scene {seed}, {:.1e} m wide: {traced} traced in {:.1?}, {aborted} aborted, {escaped} escaped, {alive} alive; {} of {flights} flights wrong",
            hall.width,
            start.elapsed(),
            wrong.len()
        );
        let lost = (aborted + escaped > 0).then(|| describe_losses(&hall, &scene, each));
        lost.iter().flatten().chain(wrong.iter().take(4)).for_each(|line| println!("  {line}"));
        add(&mut totals, counts);
        if aborted + escaped > 0 || !wrong.is_empty() {
            failed.push(seed);
        }
    }
    let [traced, aborted, escaped, alive] = totals;
    println!("in all: {traced} traced, {aborted} aborted, {escaped} escaped, {alive} alive");
    assert!(failed.is_empty(), "the scenes with the seeds {failed:?} fail");
}

/// Of the photons of these lamps, only a few in a million come to the place that is hard.
#[test]
fn no_photon_is_lost_or_late_from_a_rim_an_edge_or_a_seam() {
    for (seed, name, photons, steps) in [
        (193, "a point on body 36 ", 500_000, 30),
        (102, "a beam along body 14 ", 2_000_000, 8),
        (176, "a beam along", 100_000, 8),
    ] {
        let mut hall = Hall::new(seed);
        hall.lamps.retain(|lamp| lamp.0.starts_with(name));
        let scene = scene_in(&hall).unwrap();
        let transport = Transport::new(&scene, emission(&hall, photons / hall.lamps.len() as u64));
        let [_, aborted, escaped, _] = counts_of(&transport.tracking(steps).tally().unwrap());
        assert_eq!([aborted, escaped], [0, 0], "in the scene {seed}");
        assert_eq!(check_flights(&hall, &scene, 100).1, [""; 0]);
    }
}
