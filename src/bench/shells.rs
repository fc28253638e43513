//! MCX's benchmark `sphshells`: concentric shells in a cube of scalp, with the fluence on 60³ cells.

use glam::DVec3;
use ndarray::Array3;

use super::harness::Benchmark;
use super::tissue::{Phantom, tissue};
use crate::device::Device;
use crate::error::Result;
use crate::field::Grid;
use crate::mesh::{Labels, Shape, Transform};
use crate::photon::{Body, Fluence, Material, Part, Scene, Source, Surface};

pub(super) const NAMES: [&str; 4] = ["light/shells", VOXELS, PATHS, FACETED];
const VOXELS: &str = "light/shells_voxels";
/// The voxels with a detector beside the beam, whose hits have their paths in all four tissues.
const PATHS: &str = "light/shells_paths";
const FACETED: &str = "light/shells_faceted";

const CELLS: usize = 60;
const CELL: f64 = 1e-3;
const SIDE: f64 = CELLS as f64 * CELL;
const RADII: [f64; 3] = [25e-3, 23e-3, 10e-3];
/// This makes 49,000 triangles in all.
const SEGMENTS: usize = 128;

#[expect(clippy::approx_constant, reason = "it is near pi / 8 by chance")]
const ABSORBED: [(&str, f64); 4] =
    [("scalp", 0.3926), ("fluid", 0.0142), ("grey matter", 0.1068), ("core", 0.0028)];
/// Voxels move a face by up to half a cell, which is a tenth of the scalp under the beam and of the
/// light's decay length in the grey matter. The shifts have both signs, so half of that is allowed.
const STAIRCASE_ERROR: f64 = 0.05;

pub(super) fn head(device: &Device, name: &str) -> Result<Benchmark> {
    let scalp = tissue("scalp", 0.02, 7.0, 0.89);
    let shells = [
        tissue("fluid", 0.004, 0.009, 0.89),
        tissue("grey matter", 0.02, 9.0, 0.89),
        Material::new("core", 1.37).absorption_length(20e-3),
    ];
    let grid = Grid::new([0.0; 3], [SIDE; 3], [CELLS; 3])?;
    let mut scene = Scene::builder(&Material::new("air", 1.0));
    let has_voxels = [VOXELS, PATHS].contains(&name);
    if has_voxels {
        let materials = (1..).zip([scalp].into_iter().chain(shells));
        let voxels = Part::voxels(&labels()?, &Transform::IDENTITY, materials);
        scene = scene.body(Body::new("head").part(voxels));
    } else {
        scene = scene.domain(grid.corners(), &scalp);
        for (number, (radius, material)) in RADII.into_iter().zip(&shells).enumerate() {
            let sphere = Shape::sphere([SIDE / 2.0; 3], radius)?;
            let sphere = if name == FACETED { sphere.faceted(SEGMENTS)? } else { sphere };
            let shell = Part::exact(&sphere).inside(material);
            scene = scene.body(Body::new(&format!("shell {number}")).part(shell));
        }
    }
    if name == PATHS {
        // If it touched the scalp, less light would be reflected back into that.
        let disc = Shape::cylinder([35e-3, 30e-3, -1e-3], [35e-3, 30e-3, -1e-4], 1.5e-3)?;
        let sensor = Part::exact(&disc).surface(&Surface::new("sensor").detect(1.0));
        scene = scene.body(Body::new("detector").part(sensor));
    }
    // MCX starts its photons in the scalp, so none is reflected on the way in.
    let depth = if has_voxels { 1e-6 } else { 0.0 };
    let phantom = Phantom {
        scene: scene.build(device)?,
        beam: Source::beam([30e-3, 30.1e-3, depth], [0.0, 0.0, 1.0], 630e-9),
        photons: if device.info().is_cpu() { 2_000 } else { 20_000_000 },
        max_time: 5e-9,
        fluence: Fluence::builder(grid).absorbed(false).build(device)?,
        absorbed: &ABSORBED,
        has_paths: name == PATHS,
        staircase_error: if has_voxels { 0.0 } else { STAIRCASE_ERROR },
    };
    Ok(phantom.benchmark(name))
}

/// The scalp is 1, and each sphere that holds a voxel's centre adds 1.
fn labels() -> Result<Labels> {
    let label = |(x, y, z): (usize, usize, usize)| {
        let center = (DVec3::new(x as f64, y as f64, z as f64) + 0.5) * CELL;
        let distance = (center - SIDE / 2.0).length();
        1 + RADII.iter().filter(|&&radius| distance < radius).count() as i32
    };
    Labels::new(Array3::from_shape_fn([CELLS; 3], label), [CELL; 3])
}
