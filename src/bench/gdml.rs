//! Detectors from GDML: tubes made of booleans in a tank, and replicas whose faces are all flush.

use std::io::Write;

use super::harness::{Benchmark, Work, verify_fraction, verify_none_lost};
use crate::device::Device;
use crate::error::{Result, invalid};
use crate::gdml::Gdml;
use crate::photon::{Emission, Source, Tally, Transport, history};

pub(super) const NAMES: [&str; 2] = ["light/gdml/pmt", "light/gdml/replicas"];

/// The text of each, its lamp, and how many of a million photons Geant4 11.4 detects.
const DETECTORS: [(&str, [f64; 3], f64); 2] = [
    (include_str!("../../examples/validation/geant4/pmt.gdml"), [-0.06, 0.04, 0.0], 50_545.0),
    (
        include_str!("../../examples/validation/geant4/replicas.gdml"),
        [8e-3, -6e-3, 1e-3],
        106_112.0,
    ),
];

struct Flash {
    transport: Transport,
    detected: f64,
    tally: Tally,
}

pub(super) fn flash(device: &Device, name: &str) -> Result<Benchmark> {
    let (text, lamp, detected) = DETECTORS[usize::from(name == NAMES[1])];
    let file = tempfile::NamedTempFile::new()
        .and_then(|mut file| file.write_all(text.as_bytes()).map(|()| file))
        .map_err(|cause| invalid!("cannot write a temporary file: {cause}"))?;
    let scene = Gdml::read(file.path())?.scene()?.build(device)?;
    let photons = if device.info().is_cpu() { 100_000 } else { 50_000_000 };
    let transport = Transport::new(&scene, Emission::new(Source::point(lamp, 420e-9), photons));
    let work =
        Flash { transport: transport.tracking(1_000_000), detected, tally: Tally::default() };
    Ok(Benchmark::of(device, name, format!("{photons} photons"), work)
        .rate(photons as f64 / 1e6, "M/s"))
}

impl Work for Flash {
    fn run(&mut self) -> Result<()> {
        self.transport.clone().tally().map(|tally| self.tally = tally)
    }

    fn check(&mut self) -> Result<()> {
        verify_none_lost(&self.tally)?;
        let (found, all) = (self.tally.count(history::DETECTED), self.tally.photons());
        // Geant4's own count has a statistical error, of which four are allowed.
        verify_fraction("detected", found, all, self.detected / 1e6, 4.0 / self.detected.sqrt())
    }
}
