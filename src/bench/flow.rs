//! The D3Q19 flow solver in a periodic cube. The decay of a shear wave checks the viscosity.

use std::f64::consts::TAU;

use super::harness::{Benchmark, Work, verify};
use crate::Formula;
use crate::cluster::Cluster;
use crate::error::Result;
use crate::lattice::{Collision, Lattice, Precision, Region, Site, Storage, Tuning, Viscosity};
use crate::schedule::Profile;

pub(super) const BLOCKS: [&str; 2] = ["flow/blocks/1", "flow/blocks/2"];
/// The default collision with a constant viscosity, with a model, and with a formula that has a place in it too.
pub(super) const VISCOSITIES: [&str; 3] =
    ["flow/viscosity/constant", "flow/viscosity/carreau", "flow/viscosity/formula"];

/// The period of the initial field along each axis, in cells.
const SIDE: usize = 256;
const VISCOSITY: f64 = 0.1;

/// The wave vector, in periods per [`SIDE`]. It is oblique, so that the wave depends on streaming
/// along all three axes. The wave is short enough to change by several units in the last place of
/// an f16 in each step.
const WAVES: [f64; 3] = [5.0, 4.0, 3.0];
const SHEAR: [f64; 3] = [0.02, -0.04, 0.02];

struct ShearWave {
    lattice: Lattice,
    steps: u64,
}

fn phase(at: [f64; 3]) -> f64 {
    (0..3).map(|k| TAU * WAVES[k] * at[k] / SIDE as f64).sum()
}

pub(super) fn shear_wave(
    cluster: &Cluster,
    name: &str,
    storage: Storage,
    precision: Precision,
    tuning: Option<Tuning>,
) -> Result<Benchmark> {
    let (device, has_moments) = (&cluster.devices()[0], storage == Storage::Moments);
    let is_large = !device.info().is_cpu() && (has_moments || BLOCKS.contains(&name));
    let (before, side) = (device.memory_in_use().total(), if is_large { 2 * SIDE } else { SIDE });
    let builder = Lattice::builder(&[side; 3]).storage(storage).precision(precision);
    let mut lattice = tuning
        .into_iter()
        .fold(builder, |builder, tuning| builder.tuning(tuning))
        .build(cluster)?;
    let model = match (has_moments, VISCOSITIES.contains(&name)) {
        (true, _) => Collision::regularized,
        (false, true) => Collision::trt,
        (false, false) => Collision::bgk,
    };
    lattice.schedule(model(0.5 + 3.0 * VISCOSITY), Site::Bulk)?;
    // They thin the fluid so little at the wave's shear rates that its decay still checks them.
    if name == VISCOSITIES[1] {
        lattice.set_viscosity(Viscosity::carreau_yasuda([VISCOSITY, 0.01], 10.0, 0.5, 2.0))?;
    } else if name == VISCOSITIES[2] {
        let formula = format!("{VISCOSITY} * (1 + 1e-6 * x) * (1 + 100 * shear_rate^2)^-0.25");
        lattice.set_viscosity(Viscosity::new(Formula::parse_with(&formula, &["shear_rate"])?))?;
    }
    lattice.initialize(|at| (1.0, SHEAR.map(|u| u * phase(at).sin())))?;
    lattice.evolve(0)?;

    let cells = lattice.cell_count() as f64;
    let memory = (device.memory_in_use().total() - before) as f64 / cells;
    let steps = if device.info().is_cpu() {
        4
    } else if is_large {
        24
    } else {
        100
    };
    let size = format!("{side}³ cells, {steps} steps");
    let benchmark = Benchmark::of(device, name, size, ShearWave { lattice, steps });
    Ok(benchmark.rate(cells * steps as f64 / 1e6, "MLUP/s").memory(memory, "B/cell"))
}

impl ShearWave {
    fn amplitude(&mut self) -> Result<f64> {
        let plane = self.lattice.moments_in(&Region::new(&[0, 0, SIDE - 1], &[SIDE; 3])?)?;
        let projected = plane.indexed_iter().filter(|(index, _)| index[3] > 0).map(|(index, u)| {
            u * SHEAR[index[3] - 1]
                * phase([index[0], index[1], SIDE - 1].map(|c| c as f64 + 0.5)).sin()
        });
        Ok(projected.sum())
    }
}

impl Work for ShearWave {
    fn profile(&mut self) -> Result<Profile> {
        self.lattice.step()?.profile(self.steps)
    }

    fn run(&mut self) -> Result<()> {
        self.lattice.evolve(self.steps)?;
        self.lattice.sync()
    }

    fn check(&mut self) -> Result<()> {
        // The wave may have decayed, so it is initialised again. A few steps then build up its
        // shear stress.
        self.lattice.initialize(|at| (1.0, SHEAR.map(|u| u * phase(at).sin())))?;
        self.lattice.evolve(6)?;
        let before = self.amplitude()?;
        self.lattice.evolve(15)?;
        let wavenumber_squared: f64 =
            WAVES.iter().map(|waves| (TAU * waves / SIDE as f64).powi(2)).sum();
        let viscosity = (before / self.amplitude()?).ln() / (15.0 * wavenumber_squared);
        verify("the viscosity", viscosity, VISCOSITY, 0.01 * VISCOSITY)
    }
}
