//! Voxelisation of a large mesh: classifying the cells, finding the link distances and uploading
//! both.

use std::f64::consts::PI;

use super::harness::{Benchmark, Work, verify};
use crate::device::Device;
use crate::error::Result;
use crate::lattice::{Boundary, Lattice, Precision, TaskId};
use crate::mesh::Shape;

pub(super) const NAME: &str = "voxels";

struct Voxels {
    device: Device,
    side: usize,
    shape: Shape,
    lattice: Option<Lattice>,
    task: Option<TaskId>,
}

fn radius(side: usize) -> f64 {
    0.4 * side as f64
}

pub(super) fn sphere(device: &Device) -> Result<Benchmark> {
    let (side, segments) = if device.info().is_cpu() { (128, 256) } else { (512, 1002) };
    let mesh = Shape::sphere([0.5 * side as f64; 3], radius(side))?.to_mesh(segments)?;
    let size = format!("{} triangles on {side}³ cells", mesh.triangles().len());
    let work =
        Voxels { device: device.clone(), side, shape: mesh.into(), lattice: None, task: None };
    Ok(Benchmark::of(device, NAME, size, work))
}

impl Work for Voxels {
    fn reset(&mut self) -> Result<()> {
        self.lattice = None;
        self.lattice =
            Some(Lattice::builder(&[self.side; 3]).precision(Precision::F16).build(&self.device)?);
        self.device.finish()
    }

    fn run(&mut self) -> Result<()> {
        let Some(lattice) = &mut self.lattice else { return Ok(()) };
        let task = *self.task.insert(lattice.schedule(Boundary::wall(), self.shape.clone())?);
        lattice.cells_of(task)?;
        self.device.finish()
    }

    fn check(&mut self) -> Result<()> {
        let (radius, mut found) = (radius(self.side), [0.0; 2]);
        if let (Some(lattice), Some(task)) = (&mut self.lattice, self.task) {
            found = [lattice.cells_of(task)? as f64, lattice.loads()?.on(task)?.area];
        }
        let (volume, area) = (4.0 / 3.0 * PI * radius.powi(3), 4.0 * PI * radius * radius);
        verify("the volume", found[0], volume, 2e-3 * volume)?;
        verify("the area", found[1], area, 2e-3 * area)
    }
}
