//! MCX's benchmark `skinvessel`: two layers of skin and a blood vessel under water, with the fluence
//! on 200³ cells.

use ndarray::Array3;

use super::harness::Benchmark;
use super::tissue::{Phantom, tissue};
use crate::device::Device;
use crate::error::Result;
use crate::field::Grid;
use crate::mesh::{Labels, Shape, Transform};
use crate::photon::{Body, Fluence, Material, Part, Scene, Source};

pub(super) const NAMES: [&str; 2] = ["light/skin", VOXELS];
const VOXELS: &str = "light/skin_voxels";

const CELLS: usize = 200;
const CELL: f64 = 5e-6;
const SIDE: f64 = CELLS as f64 * CELL;
// In cells: the depths at which the layers start, and the vessel, which runs along x.
const EPIDERMIS: f64 = 20.0;
const DERMIS: f64 = 32.0;
const AXIS: f64 = 100.5;
const RADIUS: f64 = 20.0;

const ABSORBED: [(&str, f64); 3] = [("blood", 0.2124), ("dermis", 0.0268), ("epidermis", 0.1574)];
/// Only the vessel differs: its voxels have 1 % less volume than the cylinder.
const STAIRCASE_ERROR: f64 = 0.01;

pub(super) fn with_vessel(device: &Device, name: &str) -> Result<Benchmark> {
    let blood = tissue("blood", 23.0543, 9.3985, 0.9);
    let dermis = tissue("dermis", 0.0458496, 35.6541, 0.9);
    let epidermis = tissue("epidermis", 1.65724, 37.594, 0.9);
    let mut scene = Scene::builder(&Material::new("water", 1.37));
    if name == VOXELS {
        let materials = [(2, blood), (3, dermis), (4, epidermis)];
        let voxels = Part::voxels(&labels()?, &Transform::IDENTITY, materials);
        scene = scene.body(Body::new("skin").part(voxels));
    } else {
        let layer = |from, to| Shape::cuboid([0.0, 0.0, from], [SIDE, SIDE, to]);
        let on_axis = |x| [x, AXIS * CELL, AXIS * CELL];
        let vessel = Shape::cylinder(on_axis(1e-6), on_axis(SIDE - 1e-6), RADIUS * CELL)?;
        for (body, shape, material) in [
            ("epidermis", layer(EPIDERMIS * CELL, DERMIS * CELL)?, epidermis),
            ("dermis", layer(DERMIS * CELL, SIDE)?, dermis),
            ("vessel", vessel, blood),
        ] {
            scene = scene.body(Body::new(body).part(Part::exact(&shape).inside(&material)));
        }
    }
    let grid = Grid::new([0.0; 3], [SIDE; 3], [CELLS; 3])?;
    let above_skin = [SIDE / 2.0, SIDE / 2.0, EPIDERMIS * CELL - 1e-6];
    let phantom = Phantom {
        scene: scene.build(device)?,
        beam: Source::beam(above_skin, [0.0, 0.0, 1.0], 532e-9).radius(0.3e-3),
        photons: if device.info().is_cpu() { 10_000 } else { 50_000_000 },
        max_time: f64::INFINITY,
        // A case has two groups on so large a grid.
        fluence: Fluence::builder(grid).absorbed(false).groups(2).build(device)?,
        absorbed: &ABSORBED,
        has_paths: false,
        staircase_error: if name == VOXELS { 0.0 } else { STAIRCASE_ERROR },
    };
    Ok(phantom.benchmark(name))
}

/// MCX's labels, by what holds each voxel's centre. The water is 1.
fn labels() -> Result<Labels> {
    let label = |(_, y, z): (usize, usize, usize)| {
        let [y, z] = [y, z].map(|index| index as f64 + 0.5);
        match z {
            _ if (y - AXIS).powi(2) + (z - AXIS).powi(2) < RADIUS * RADIUS => 2,
            ..EPIDERMIS => 1,
            ..DERMIS => 4,
            _ => 3,
        }
    };
    Labels::new(Array3::from_shape_fn([CELLS; 3], label), [CELL; 3])
}
