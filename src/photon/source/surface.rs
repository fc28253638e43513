//! A Lambertian source on the surface of a shape.

use glam::DVec3;

use super::lamp::{BeamOptions, LampGeometry, LampKernel, LampModel, Source, centered_mesh};
use crate::error::{Result, require};
use crate::mesh::{Mesh, Shape};
use crate::photon::optics::{Distribution, DistributionBuffer};

pub(super) const KERNEL: LampKernel =
    LampKernel { name: "surface", file: "photon/source/surface.cl" };

#[derive(Debug)]
struct SurfaceLamp {
    shape: Shape,
}

impl Source {
    /// Emits by Lambert's cosine law, uniformly over the front of a shape's triangles. That is
    /// outward for a closed shape. A round shape gets 128 facets around.
    pub fn surface(shape: &Shape, wavelength: impl Into<Distribution>) -> Self {
        Self::of(SurfaceLamp { shape: shape.clone() }, wavelength)
    }
}

impl LampModel for SurfaceLamp {
    fn kernel(&self) -> LampKernel {
        KERNEL
    }

    fn center(&self) -> [f64; 3] {
        self.shape.bounds().center()
    }

    fn geometry(
        &self,
        options: &BeamOptions,
        distributions: &mut DistributionBuffer,
    ) -> Result<LampGeometry> {
        options.require_unset()?;
        let detail = distributions.extend(by_area(&centered_mesh(&self.shape)?)?);
        Ok(LampGeometry { detail, ..LampGeometry::ZERO })
    }
}

/// Encodes the triangles as `cl/photon/source/surface.cl` reads them.
fn by_area(mesh: &Mesh) -> Result<Vec<f32>> {
    let area = |[a, b, c]: &[DVec3; 3]| (b - a).cross(c - a).length();
    let triangles =
        (0..mesh.triangles().len()).map(|t| mesh.corners(t).map(|c| c.as_vec3().as_dvec3()));
    let mut triangles: Vec<[DVec3; 3]> = triangles.collect();
    let (total, mut sum) = (triangles.iter().map(area).sum::<f64>(), 0.0);
    require!(total > 0.0, "the surface has no area");
    triangles.retain(|triangle| area(triangle) > 1e-10 * total);
    let cumulative = triangles.iter().map(|triangle| {
        sum += area(triangle);
        (sum / total * f64::from(u32::MAX)) as u32
    });
    let words = [triangles.len() as u32].into_iter().chain(cumulative).map(f32::from_bits);
    Ok(words.chain(triangles.as_flattened().iter().flat_map(|c| c.as_vec3().to_array())).collect())
}
