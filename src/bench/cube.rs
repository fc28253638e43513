//! The turbid cubes of Fang and Boas, Opt. Express 17, 20178 (2009), with the fluence on 60³ cells.

use super::harness::{Benchmark, Work, verify};
use crate::device::Device;
use crate::error::Result;
use crate::field::Grid;
use crate::photon::{
    Emission, Fluence, Material, PhaseFunction, Scene, Source, Tally, Tracking, Transport, history,
};

pub(super) const NAMES: [&str; 2] = ["light/cube60", "light/cube60b"];
const ABSORPTION: f64 = 5.0;

struct Cube {
    transport: Transport,
    fluence: Fluence,
    tally: Tally,
    /// The absorbed fraction according to MCX-CL, and its standard error.
    reference: [f64; 2],
}

pub(super) fn turbid(device: &Device, name: &str) -> Result<Benchmark> {
    let (outside, reference) =
        if name == NAMES[0] { (1.37, [0.1769, 2e-4]) } else { (1.0, [0.2722, 3e-4]) };
    let grid = Grid::new([0.0; 3], [0.06; 3], [60; 3])?;
    let tissue = Material::new("tissue", 1.37)
        .absorption_length(1.0 / ABSORPTION)
        .scattering(1e-3, PhaseFunction::HenyeyGreenstein(0.01));
    let scene = Scene::builder(&Material::new("outside", outside))
        .domain(grid.corners(), &tissue)
        .build(device)?;
    let (photons, fluence) = (
        if device.info().is_cpu() { 100_000 } else { 200_000_000 },
        Fluence::builder(grid).absorbed(false).build(device)?,
    );
    let tracking =
        Tracking::from(100_000).max_time(5e-9).weights(Tracking::ROULETTE).fluence(&fluence);
    let beam = Emission::new(Source::beam([0.029, 0.029, 0.0], [0.0, 0.0, 1.0], 630e-9), photons);
    let work = Cube {
        transport: Transport::new(&scene, beam).tracking(tracking),
        fluence,
        tally: Tally::default(),
        reference,
    };
    Ok(Benchmark::of(device, name, format!("{photons} photons"), work)
        .rate(photons as f64 / 1e6, "M/s"))
}

impl Work for Cube {
    fn run(&mut self) -> Result<()> {
        self.fluence.reset().run(1)?;
        self.transport.clone().tally().map(|tally| self.tally = tally)
    }

    fn check(&mut self) -> Result<()> {
        let photons = self.tally.photons() as f64;
        let (absorbed, [fraction, error]) =
            (self.tally.weight(history::BULK_ABSORBED) / photons, self.reference);
        // A photon deposits between none and all of its weight, so the binomial variance is an
        // upper bound.
        verify(
            "the absorbed fraction",
            absorbed,
            fraction,
            4.0 * (fraction * (1.0 - fraction) / photons + error * error).sqrt(),
        )?;
        verify(
            "the absorbed fraction according to the fluence",
            ABSORPTION * self.fluence.rate(1.0 / photons)?.total.value,
            absorbed,
            1e-4,
        )
    }
}
