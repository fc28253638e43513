//! Histograms, densities at an observed event, and its likelihood.

use std::f64::consts::TAU;

use schlieren::photon::{Bins, Evaluation, Histogram, HistogramArrays, Window};

use crate::common::{assert_near, assert_refused, assert_share};
use crate::*;

/// One photon on channel 0, whose time has the density 2t on 0..1 and whose charge is uniform on
/// 1..3.
fn simulated(scene: &Scene, events: u32, seed: u64) -> impl Iterator<Item = Readout> {
    let daq = Daq::default().time_spread(Distribution::table([(0.0, 0.0), (1.0, 1.0)]));
    let daq = daq.charge(Distribution::uniform(1.0, 3.0)).efficiency(0.8).takes(events);
    readouts(Transport::new(scene, Emission::new(on_sensor(0, 0.0), 1)).seed(seed).daq(daq))
}

#[test]
fn a_histogram_accumulates_clears_and_is_saved() {
    let scene = sensors();
    let mut histogram =
        Histogram::new(&scene, Bins::new(0.0, 1.0, 4).unwrap(), Bins::new(1.0, 2.5, 3).unwrap())
            .unwrap();
    (0..2)
        .flat_map(|seed| simulated(&scene, 50_000, seed))
        .for_each(|readout| histogram.add(&readout).unwrap());
    let arrays = histogram.to_arrays().unwrap();
    assert_eq!((arrays.events, arrays.counts.dim(), arrays.hits[1]), (100_000, (3, 4, 3), 0));
    assert_share("hits", arrays.hits[0].into(), 100_000, 0.8);
    for ((channel, time, _), &count) in arrays.counts.indexed_iter() {
        let share = if channel == 0 { 0.8 * (2 * time + 1) as f64 / 16.0 / 4.0 } else { 0.0 };
        assert_share("bin", count.into(), 100_000, share);
    }

    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("pdf.npz");
    arrays.save(&path).unwrap();
    assert_eq!(HistogramArrays::open(&path).unwrap(), arrays);
    let mut bytes = std::fs::read(&path).unwrap();
    bytes.truncate(bytes.len() / 2);
    std::fs::write(&path, bytes).unwrap();
    assert_refused(HistogramArrays::open(&path), "cannot read");

    histogram.clear().unwrap();
    let cleared = histogram.to_arrays().unwrap();
    assert_eq!((cleared.events, cleared.counts.sum(), cleared.hits.sum()), (0, 0, 0));
}

/// Over many Monte Carlo runs the estimates must be unbiased, and scatter by their stated
/// uncertainty.
#[test]
fn densities_agree_within_their_uncertainty_with_many_entries_and_with_few() {
    let scene = sensors();
    let (alone, with_charge) =
        (Window::time(0.0, 1.0, 0.005), Window::time(0.0, 1.0, 0.04).charge(1.0, 3.0, 0.1));
    // A bin that the range truncates is not centred on the hit, so only the uniform charge is
    // tested at its edges.
    let places = [(0.5, 2.0), (0.7, 1.0), (0.4, 2.999)];
    let observed = places.map(|(time, charge)| [ChannelHit::new(0, time, charge)]);
    for (window, per_charge) in [(alone, 1.0), (with_charge, 0.5)] {
        for events in [400, 20_000] {
            let mut evaluation = Evaluation::new(&scene, observed, window.entries(10)).unwrap();
            let mut estimates = [const { Vec::new() }; 3];
            for seed in 0..500 {
                evaluation.clear().unwrap();
                simulated(&scene, events, seed)
                    .for_each(|readout| evaluation.add(&readout).unwrap());
                for (event, all) in estimates.iter_mut().enumerate() {
                    all.push(evaluation.densities(event).unwrap()[0].pdf.unwrap());
                }
            }
            for (all, (time, _)) in estimates.iter().zip(places) {
                let truth = 2.0 * f64::from(time) * per_charge;
                assert_mean("density", all.iter().map(|e| e.value), truth);
                assert_mean(
                    "variance",
                    all.iter().map(|e| (e.value - truth).powi(2) - e.uncertainty.powi(2)),
                    0.0,
                );
            }
        }
    }
}

#[test]
fn a_bin_at_the_end_of_the_times_counts_only_its_part_in_the_range() {
    let (scene, observed) = (sensors(), [0.0, 0.9999].map(|time| [ChannelHit::new(0, time, 1.0)]));
    let daq = Daq::default().time_spread(Distribution::uniform(-1.0, 2.0)).takes(300_000);
    let mut evaluation = Evaluation::new(&scene, observed, Window::time(0.0, 1.0, 0.1)).unwrap();
    let transport = Transport::new(&scene, Emission::new(on_sensor(0, 0.0), 1)).daq(daq);
    readouts(transport).for_each(|readout| evaluation.add(&readout).unwrap());
    for event in 0..2 {
        let density = evaluation.densities(event).unwrap()[0];
        let pdf = density.pdf.unwrap();
        assert_share("hits in the window", density.hits.into(), 300_000, 1.0 / 3.0);
        assert_near("density", pdf.value, 1.0, 4.0 * pdf.uncertainty);
        assert_near("uncertainty", pdf.uncertainty, (0.95f64 / 5000.0).sqrt(), 1e-3);
    }
}

#[test]
fn small_likelihoods_multiply_hits_densities_and_misses() {
    let scene = sensors();
    let emission = Emission::default()
        .and_poisson(on_sensor(1, 0.0), 0.7)
        .and(on_sensor(0, 0.0), 1)
        .events(3000);
    let daq = Daq::default().time_spread(Distribution::gaussian(0.0, 1e-9)).efficiency(0.5);
    let observed = [[ChannelHit::new(0, 0.5e-9, 1.0)]];
    let mut evaluation =
        Evaluation::new(&scene, observed, Window::time(-9e-9, 9e-9, 0.3e-9)).unwrap();
    assert_refused(evaluation.negative_log_likelihood(0), "no simulated event");
    readouts(Transport::new(&scene, emission).daq(daq))
        .for_each(|readout| evaluation.add(&readout).unwrap());
    let likelihood = 0.5 * f64::exp(-0.125) / TAU.sqrt() / 1e-9 * f64::exp(-0.35);
    let found = evaluation.negative_log_likelihood(0).unwrap();
    assert_near("-ln L", found.value, -likelihood.ln(), 4.0 * found.uncertainty);
    assert_near("its uncertainty", found.uncertainty, 0.08, 0.02);
    let stray = [[ChannelHit::new(3, 0.0, 1.0)]];
    assert_refused(Evaluation::new(&scene, stray, Window::time(0.0, 1.0, 0.1)), "no channel 3");
}

#[test]
fn an_integer_charge_falls_into_the_bin_that_starts_at_it() {
    let scene = sensors();
    let mut histogram = Histogram::new(
        &scene,
        Bins::new(-1.0, 1.0, 1).unwrap(),
        Bins::new(0.0, 100.0, 100).unwrap(),
    )
    .unwrap();
    let emission = Emission::default().and_poisson(on_sensor(0, 0.0), 55.0).events(2000);
    let mut expected = vec![0; 100];
    for readout in readouts(Transport::new(&scene, emission).daq(Daq::default())) {
        histogram.add(&readout).unwrap();
        readout.hits().unwrap().iter().for_each(|hit| expected[hit.charge as usize] += 1);
    }
    assert_eq!(
        histogram.to_arrays().unwrap().counts.slice(ndarray::s![0, 0, ..]).to_vec(),
        expected
    );
}
