//! A Lambertian source on the surface of a shape.

use glam::DVec3;

use super::curved_surface::CurvedSurfaceLamp;
use super::lamp::{BeamOptions, LampGeometry, LampKernel, LampModel, Source, centered_mesh};
use super::pattern::cumulative_table;
use crate::error::{Result, require};
use crate::mesh::{Form, Mesh, Shape};
use crate::photon::optics::{Distribution, DistributionBuffer};

pub(super) const KERNEL: LampKernel =
    LampKernel { name: "surface", file: "photon/source/surface.cl" };

#[derive(Debug)]
struct SurfaceLamp {
    shape: Shape,
}

impl Source {
    /// Emits by Lambert's cosine law, uniformly over the front of a shape's surface. That is
    /// outward for a closed shape. A curved surface is exact. A union, a difference or an
    /// intersection is refused when the source is used.
    pub fn surface(shape: &Shape, wavelength: impl Into<Distribution>) -> Self {
        let shape = shape.clone();
        match shape.form {
            Form::Sphere | Form::Cylinder | Form::Revolved(_) => {
                Self::of(CurvedSurfaceLamp { shape }, wavelength)
            }
            Form::Cuboid(_) | Form::Mesh(_) | Form::Polyhedron(_) | Form::Boolean(..) => {
                Self::of(SurfaceLamp { shape }, wavelength)
            }
        }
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
        require!(
            !matches!(self.shape.form, Form::Boolean(..)),
            "a surface source cannot lie on a union, a difference or an intersection; give each shape a source, or use a mesh"
        );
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
    let total: f64 = triangles.iter().map(area).sum();
    require!(total > 0.0, "the surface has no area");
    triangles.retain(|triangle| area(triangle) > 1e-10 * total);
    let mut table = cumulative_table(&Vec::from_iter(triangles.iter().map(area)));
    table.extend(triangles.as_flattened().iter().flat_map(|c| c.as_vec3().to_array()));
    Ok(table)
}
