//! Times a beam in tissue with the fluence scored, and checks what each material absorbs.

use super::harness::{Benchmark, Work, verify, verify_none_lost};
use crate::error::Result;
use crate::photon::{
    Batch, Emission, Fluence, Material, PhaseFunction, SPEED_OF_LIGHT, Scene, Source, Tally,
    Tracking, Transport,
};

/// MCX and MCX-CL agree within 1e-4, and their fractions are rounded to that.
const REFERENCE_ERROR: f64 = 2e-4;

const INDEX: f64 = 1.37;

/// A scattering tissue, from its coefficients per millimetre as MCX gives them.
pub(super) fn tissue(name: &str, absorption: f64, scattering: f64, anisotropy: f64) -> Material {
    Material::new(name, INDEX)
        .absorption_length(1e-3 / absorption)
        .scattering(1e-3 / scattering, PhaseFunction::HenyeyGreenstein(anisotropy))
}

/// One of MCX's benchmarks.
pub(super) struct Phantom {
    pub scene: Scene,
    pub beam: Source,
    pub photons: u64,
    pub max_time: f64,
    pub fluence: Fluence,
    /// The fraction that each material absorbs according to MCX, which has voxels.
    pub absorbed: &'static [(&'static str, f64)],
    /// Whether the hits have their paths in those materials.
    pub has_paths: bool,
    /// How far the fractions may differ because the bodies are smooth, relative to each.
    pub staircase_error: f64,
}

struct Illumination {
    phantom: Phantom,
    transport: Transport,
    tally: Tally,
    /// The weight in each of the scene's materials.
    absorbed: Vec<f64>,
    /// The time that the hits have spent in the tissue, and their paths there.
    flights: [f64; 2],
}

impl Phantom {
    pub fn benchmark(self, name: &str) -> Benchmark {
        let (device, photons) = (self.scene.device().clone(), self.photons);
        let tracking = Tracking::from(100_000)
            .max_time(self.max_time)
            .weights(Tracking::ROULETTE)
            .fluence(&self.fluence);
        let transport = Transport::new(&self.scene, Emission::new(self.beam.clone(), photons))
            .tracking(tracking);
        let materials = self.absorbed.iter().map(|own| own.0);
        let transport = if self.has_paths { transport.paths(materials) } else { transport };
        let (tally, absorbed, flights) = Default::default();
        let work = Illumination { phantom: self, transport, tally, absorbed, flights };
        Benchmark::of(&device, name, format!("{photons} photons"), work)
            .rate(photons as f64 / 1e6, "M/s")
    }
}

impl Work for Illumination {
    fn run(&mut self) -> Result<()> {
        self.phantom.fluence.reset().run(1)?;
        (self.tally, self.flights) = Default::default();
        self.absorbed = vec![0.0; self.phantom.scene.material_names().len()];
        for batch in self.transport.clone().batches()? {
            let batch = batch?;
            self.tally += batch.tally;
            for (hit, path) in batch.hits.iter().zip(batch.paths.lengths.rows()) {
                // It has left the tissue at z = 0.
                let in_air = hit.position[2] / f64::from(hit.direction[2]);
                self.flights[0] += f64::from(hit.time) - in_air / SPEED_OF_LIGHT;
                self.flights[1] += f64::from(path.sum());
            }
            for (sum, &units) in self.absorbed.iter_mut().zip(batch.absorbed()) {
                *sum += units as f64 * Batch::WEIGHT_UNIT;
            }
        }
        Ok(())
    }

    fn check(&mut self) -> Result<()> {
        verify_none_lost(&self.tally)?;
        let (phantom, photons) = (&self.phantom, self.tally.photons() as f64);
        if phantom.has_paths {
            // Each time is a sum of hundreds of flights in single precision.
            let (speed, expected) = (self.flights[1] / self.flights[0], SPEED_OF_LIGHT / INDEX);
            verify("the hits' paths over their times", speed, expected, 1e-4 * expected)?;
        }
        phantom.absorbed.iter().try_for_each(|&(material, fraction)| {
            let weights = phantom.scene.material_names().zip(&self.absorbed);
            let weight: f64 = weights.filter(|own| own.0 == material).map(|own| own.1).sum();
            // A photon deposits between none and all of its weight, so the binomial variance is an
            // upper bound.
            let sigma = (fraction * (1.0 - fraction) / photons).sqrt();
            verify(
                &format!("the fraction absorbed in the {material}"),
                weight / photons,
                fraction,
                4.0 * sigma + REFERENCE_ERROR + phantom.staircase_error * fraction,
            )
        })
    }
}
