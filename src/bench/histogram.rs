//! Events from host arrays to a histogram for every channel, as event reconstruction needs them.

use super::detector::flash;
use super::harness::{Benchmark, Work, verify, verify_fraction};
use super::reference::{CHROMA, MAX_STEPS};
use crate::error::Result;
use crate::photon::{
    Bins, Daq, Distribution, Emission, Histogram, HistogramArrays, PhotonArrays, Photons, Readout,
    Scene,
};

const PHOTONS_PER_EVENT: u64 = 30_000;
const COPIES: u32 = 16;

struct Filling {
    scene: Scene,
    events: u32,
    arrays: PhotonArrays,
    histogram: Histogram,
    filled: HistogramArrays,
}

pub(super) fn events(name: &str, scene: &Scene) -> Result<Benchmark> {
    let (device, events) = (scene.device(), if scene.device().info().is_cpu() { 1 } else { 20 });
    let emission =
        Emission::new(flash(), PHOTONS_PER_EVENT).events(events).prepare(scene, 0..events, 1)?;
    let photons = Photons::new(device, emission.photons() as usize)?;
    photons.emit(&emission, 0)?.run(1)?;
    let histogram =
        Histogram::new(scene, Bins::new(-0.5e-9, 999.5e-9, 100)?, Bins::new(-0.5, 9.5, 10)?)?;
    let work = Filling {
        scene: scene.clone(),
        events,
        arrays: photons.to_arrays()?,
        filled: histogram.to_arrays()?,
        histogram,
    };
    let size = format!("{events} x {COPIES} events of {PHOTONS_PER_EVENT} photons");
    Ok(Benchmark::of(device, name, size, work).rate((events * COPIES).into(), "events/s"))
}

impl Work for Filling {
    fn run(&mut self) -> Result<()> {
        self.histogram.clear()?;
        let photons = Photons::from_arrays(self.scene.device(), &self.arrays)?.copies(COPIES)?;
        let daq = Daq::default()
            .time_spread(Distribution::gaussian(0.0, 1.5e-9))
            .charge(Distribution::gaussian(1.0, 0.3));
        let readout = Readout::new(&daq, &self.scene, 0..self.events * COPIES, 1)?;
        photons.propagate(&self.scene, MAX_STEPS)?.then(readout.acquire(&photons)?).run(1)?;
        self.histogram.add(&readout)?;
        self.histogram.read_into(&mut self.filled)
    }

    fn check(&mut self) -> Result<()> {
        let filled = &self.filled;
        // The copies of an event start on the same paths, so only the events are statistically
        // independent.
        let (hits, channels) = (filled.hits.sum(), filled.hits.len() as u64);
        let probability = 1.0 - (-CHROMA[0].2 * PHOTONS_PER_EVENT as f64 / channels as f64).exp();
        verify_fraction(
            "of channels hit",
            (hits / COPIES).into(),
            channels * u64::from(self.events),
            probability,
            0.003,
        )?;
        verify(
            "the fraction of hits in the bins",
            f64::from(filled.counts.sum()) / f64::from(hits),
            1.0,
            1e-3,
        )
    }
}
