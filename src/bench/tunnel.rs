//! A sphere in a wind tunnel, with the boundaries, the LES model and the force readings of an
//! engineering run.

use super::harness::{Benchmark, Work, verify};
use crate::device::Device;
use crate::error::Result;
use crate::lattice::{Boundary, Collision, Face, Lattice, Site, TaskId, Tuning, WallModel};
use crate::mesh::Shape;
use crate::schedule::Profile;

pub(super) const NAME: &str = "flow/tunnel";
pub(super) const MODELLED_NAME: &str = "flow/wall-model";

const SPEED: f64 = 0.05;
const REYNOLDS: f64 = 1e4;
/// At this Reynolds number the boundary layers are thin enough for a wall model to act everywhere.
const MODELLED_REYNOLDS: f64 = 1e6;
/// A case file reads the force this often by default.
const STEPS_PER_READING: u64 = 25;

struct Tunnel {
    lattice: Lattice,
    boundaries: Vec<TaskId>,
    readings: u64,
}

/// With a wall model, the sphere has it.
pub(super) fn sphere(
    device: &Device,
    tuning: Option<Tuning>,
    wall_model: Option<WallModel>,
) -> Result<Benchmark> {
    let (diameter, readings) = if device.info().is_cpu() { (24, 1) } else { (64, 4) };
    let (size, d) = ([8, 4, 4].map(|n| n * diameter), diameter as f64);
    let (name, reynolds) =
        wall_model.map_or((NAME, REYNOLDS), |_| (MODELLED_NAME, MODELLED_REYNOLDS));
    let wall =
        wall_model.into_iter().fold(Boundary::wall(), |wall, model| wall.wall_model(model, 0.0));
    let collision =
        Collision::regularized(0.5 + 3.0 * SPEED * d / reynolds).smagorinsky(Collision::LILLY);
    let builder = tuning.into_iter().fold(Lattice::builder(&size), |b, t| b.tuning(t));
    let storage = builder.fastest_storage(&collision, device)?;
    let mut lattice = builder.storage(storage).build(device)?;
    lattice.schedule(collision, Site::Bulk)?;
    let mut boundaries = vec![
        lattice.schedule(wall, Shape::sphere([2.0 * d; 3], d / 2.0)?)?,
        lattice.schedule(Boundary::velocity([SPEED, 0.0, 0.0]), Face::XMin)?,
        lattice.schedule(Boundary::outflow(0.0), Face::XMax)?,
    ];
    for &face in &Face::ALL[2..] {
        boundaries.push(lattice.schedule(Boundary::slip(), face)?);
    }
    lattice.initialize(|_| (1.0, [SPEED, 0.0, 0.0]))?;

    let ([nx, ny, nz], steps) = (size, readings * STEPS_PER_READING);
    let updates = lattice.cell_count() as f64 * steps as f64;
    let size = format!("{nx} x {ny} x {nz} cells, {storage}, {steps} steps");
    Ok(Benchmark::of(device, name, size, Tunnel { lattice, boundaries, readings })
        .rate(updates / 1e6, "MLUP/s"))
}

impl Work for Tunnel {
    fn run(&mut self) -> Result<()> {
        (0..self.readings).try_for_each(|_| {
            self.lattice.evolve(STEPS_PER_READING)?;
            self.lattice.loads().map(drop)
        })
    }

    fn profile(&mut self) -> Result<Profile> {
        self.lattice.step()?.profile(self.readings * STEPS_PER_READING)
    }

    /// Newton's third law: the fluid loses the momentum that its boundaries gain.
    fn check(&mut self) -> Result<()> {
        let (loads, cells) = (self.lattice.loads()?, self.lattice.cell_count() as f64);
        let forces = self.boundaries.iter().map(|&task| Ok(loads.on(task)?.force[0]));
        let (gained, before) = (forces.sum::<Result<f64>>()?, self.lattice.means()?[1]);
        self.lattice.evolve(1)?;
        let lost = cells * (before - self.lattice.means()?[1]);
        verify(
            "the momentum that the fluid lost",
            lost,
            gained,
            cells * SPEED * f64::from(f32::EPSILON),
        )
    }
}
