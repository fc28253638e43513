//! Light that is guided by total internal reflection in a clad fibre, 1 mm wide and 1 m long.

use super::harness::{Benchmark, Work, verify_fraction, verify_none_lost};
use crate::device::Device;
use crate::error::Result;
use crate::mesh::Shape;
use crate::photon::{
    Body, Emission, Material, Part, Scene, Source, Surface, Tally, Transport, history,
};

pub(super) const NAME: &str = "light/fibre";

/// The fraction that arrives according to an independent ray tracer with exact cylinders.
const DETECTED: f64 = 0.1596;
/// Its relative uncertainty: that tracer has no polarisation, which matters near the critical angle.
const REFERENCE_ERROR: f64 = 0.0125;

struct Fibre {
    transport: Transport,
    tally: Tally,
}

pub(super) fn clad(device: &Device) -> Result<Benchmark> {
    let rod = |name, radius, index, absorption_length| -> Result<Body> {
        let shape = Shape::cylinder([0.0; 3], [0.0, 0.0, 1.0], radius)?;
        let material = Material::new(name, index).absorption_length(absorption_length);
        Ok(Body::new(name).part(Part::exact(&shape).inside(&material)))
    };
    let cap = |name, from, to, surface: Surface| -> Result<Body> {
        let shape = Shape::cuboid([-1e-3, -1e-3, from], [1e-3, 1e-3, to])?;
        Ok(Body::new(name).part(Part::exact(&shape).surface(&surface)))
    };
    let scene = Scene::builder(&Material::new("air", 1.0))
        .body(rod("cladding", 0.5e-3, 1.49, 1.0)?)
        .body(rod("core", 0.48e-3, 1.59, 4.0)?)
        .body(cap("sensor", 1.0, 1.002, Surface::new("sensor").detect(1.0))?)
        .body(cap("beam dump", -0.002, 0.0, Surface::new("black").absorb(1.0))?)
        .build(device)?;
    let photons = if device.info().is_cpu() { 2_000 } else { 20_000_000 };
    let flash = Emission::new(Source::point([0.1e-3, 0.0, 0.5], 490e-9), photons);
    let transport = Transport::new(&scene, flash).tracking(100_000);
    let work = Fibre { transport, tally: Tally::default() };
    Ok(Benchmark::of(device, NAME, format!("{photons} photons"), work)
        .rate(photons as f64 / 1e6, "M/s"))
}

impl Work for Fibre {
    fn run(&mut self) -> Result<()> {
        // A case keeps its hits by default.
        self.tally = Tally::default();
        self.transport.clone().batches()?.try_for_each(|own| own.map(|own| self.tally += own.tally))
    }

    fn check(&mut self) -> Result<()> {
        verify_none_lost(&self.tally)?;
        let detected = self.tally.count(history::DETECTED);
        verify_fraction("detected", detected, self.tally.photons(), DETECTED, REFERENCE_ERROR)
    }
}
