//! The data acquisition, from detected photons to channels.

use crate::chi_square::{DRAWS, assert_follows, gaussian};
use crate::common::{assert_near, assert_refused, assert_share};
use crate::*;

#[test]
fn the_hit_probability_follows_poisson_statistics_and_the_efficiency() {
    let emission = Emission::default().and_poisson(on_sensor(1, 0.0), 2.5).events(200_000);
    let hits = digitized(&emission, Daq::default().efficiency(0.2));
    assert!(hits.iter().all(|hit| hit.channel == 1));
    assert_share("hit", hits.len() as u64, 200_000, 0.3935);
    let twice = digitized(&emission, Daq::default().efficiency(0.2).threshold(1.5));
    assert_share("over the threshold", twice.len() as u64, 200_000, 1.0 - 1.5 * f64::exp(-0.5));
}

#[test]
fn small_events_give_the_earliest_time_the_charge_and_all_histories() {
    let mut arrays = photons_along(
        &[0.0, 0.0, 0.0, 0.0, 2.0, 2.0].map(|y| (DVec3::new(-1e-5, y, 0.0), DVec3::X)),
    );
    arrays.time = ndarray::array![3e-9, -2e-9, -7e-9, -50e-9, 2e9, 0.0];
    arrays.history =
        ndarray::array![history::RAYLEIGH, 0, history::DIFFUSE, history::SPECULAR, 0, 0];
    arrays.event = ndarray::array![0, 0, 0, 0, 0, 2];
    let emission = Emission::default().and_list(&arrays).unwrap();
    let seen = |daq| {
        let row = |h: &ChannelHit| {
            (h.event, h.channel, (f64::from(h.time) * 1e9).round(), h.charge, h.history)
        };
        digitized(&emission, daq).iter().map(row).collect::<Vec<_>>()
    };
    let (plain, bounced) =
        (history::DETECTED, history::DETECTED | history::RAYLEIGH | history::DIFFUSE);
    assert_eq!(
        seen(Daq::default()),
        [
            (0, 0, -50.0, 4.0, bounced | history::SPECULAR),
            (0, 2, 2e18, 1.0, plain),
            (2, 2, 0.0, 1.0, plain)
        ]
    );
    assert_eq!(
        seen(Daq::default().window(-10e-9, 10e-9).charge(3000.0)),
        [(0, 0, -7.0, 9000.0, bounced), (2, 2, 0.0, 3000.0, plain)]
    );
}

#[test]
fn dark_pulses_are_uniform_in_the_window() {
    let daq = Daq::default().dark_rate(2e5).window(-200e-9, 800e-9);
    let hits = digitized(&Emission::default().events(100_000), daq);
    assert_share("hit", hits.len() as u64, 300_000, 1.0 - f64::exp(-0.2));
    assert!(hits.iter().all(|hit| hit.history == history::DARK_NOISE));
    assert_mean("pulses", hits.iter().map(|hit| hit.charge.into()), 0.2 / (1.0 - f64::exp(-0.2)));
    let single = hits.iter().filter(|hit| hit.charge == 1.0);
    assert_mean("time", single.map(|hit| hit.time.into()), 300e-9);
}

#[test]
fn takes_differ_from_each_other_and_not_with_the_batch() {
    let emission =
        Emission::new(on_sensor(0, 0.0), 40).and_poisson(on_sensor(2, 0.0), 30.0).events(50);
    let daq = Daq::default().efficiency(0.5).charge(Distribution::gaussian(1.0, 0.1)).takes(20);
    let whole = digitized(&emission, daq.clone());
    let in_parts = readouts(Transport::new(&sensors(), emission).daq(daq).batch(333));
    assert_eq!(in_parts.flat_map(|readout| readout.hits().unwrap()).collect::<Vec<_>>(), whole);
    let charges: Vec<f64> =
        whole.iter().filter(|h| h.channel == 0).map(|h| h.charge.into()).collect();
    assert_mean("charge", charges.iter().copied(), 20.0);
    // Each photon adds a variance of 0.5 * 1.01 - 0.25.
    assert_mean("two takes", charges.chunks(2).map(|q| (q[0] - q[1]).powi(2)), 2.0 * 40.0 * 0.255);
}

#[test]
fn hits_are_counted_by_solid_and_a_light_map_has_each_solid_angle() {
    let (scene, lamp) = (sensors(), Source::point([-0.4, 0.0, 0.0], GREEN));
    let counts = traced(&scene, on_sensor(2, 0.0), 77, 5).count_by_solid(&scene, history::DETECTED);
    assert_eq!(counts.unwrap(), [0, 0, 77]);

    let shifts = [[0.0; 3], [0.0, 2.0, 0.0], [-0.4, 1.0, 0.0]];
    let emission = Emission::new(lamp, 100_000).shifted_by_event(&shifts);
    let map = Transport::new(&scene, emission).light_map(|_| Ok(())).unwrap();
    // A square of half side a at a distance d covers the fraction asin(a² / (a² + d²)) / π of the
    // sphere.
    for (at, share) in [([0, 0], 0.5f64), ([1, 2], 0.5), ([2, 1], 0.2)] {
        let expected = share.asin() / std::f64::consts::PI;
        assert_near("map", map[at], expected, 4.0 * (expected / 1e5).sqrt());
    }
}

#[test]
fn invalid_electronics_and_photons_of_other_events_are_refused() {
    assert_refused(Daq::default().dark_rate(1e3).validate(), "needs a `window`");
    assert_refused(Daq::default().efficiency(f64::NAN).validate(), "efficiency");
    let (scene, daq) = (sensors(), Daq::default());
    assert_refused(Readout::new(&daq, &scene_of(&vacuum(), [slab()]), 0..1, 0), "no channel");
    let readout = Readout::new(&daq, &scene, 3..5, 0).unwrap();
    readout.acquire(&traced(&scene, on_sensor(0, 0.0), 9, 5)).unwrap().run(1).unwrap();
    assert_refused(readout.hits(), "9 detected photons");
}

#[test]
fn time_spreads_and_charges_follow_gaussians_and_tables() {
    let pulses =
        |daq: Daq| digitized(&Emission::new(on_sensor(0, 0.0), 1), daq.takes(DRAWS as u32));
    let (bell, ramp) =
        (Distribution::gaussian(5.0, 0.5), Distribution::table([(1.0, 0.0), (3.0, 1.0)]));
    let hits = pulses(Daq::default().time_spread(bell.clone()).charge(ramp.clone()));
    assert_follows("time", hits.iter().map(|h| h.time.into()), [1.0, 9.0], gaussian(5.0, 0.5));
    assert_follows("charge", hits.iter().map(|h| h.charge.into()), [1.0, 3.0], |q| q - 1.0);
    let hits = pulses(Daq::default().time_spread(ramp).charge(bell));
    assert_follows("time", hits.iter().map(|h| h.time.into()), [1.0, 3.0], |t| t - 1.0);
    assert_follows("charge", hits.iter().map(|h| h.charge.into()), [1.0, 9.0], gaussian(5.0, 0.5));
}
