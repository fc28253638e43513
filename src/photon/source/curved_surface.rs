//! A Lambertian source on the exact surface of a sphere, a cylinder or a revolved profile.
//!
//! The kernel samples the shape in its own coordinates, and thins the points by rejection where the
//! transform stretches the area less. Nothing is rejected unless the shape is stretched out of
//! round.

use glam::{DMat3, DVec3};

use super::lamp::{BeamOptions, LampGeometry, LampKernel, LampModel};
use super::pattern::cumulative_table;
use crate::error::{Result, require};
use crate::mesh::{Form, Profile, Shape};
use crate::photon::optics::DistributionBuffer;

pub(super) const KERNEL: LampKernel =
    LampKernel { name: "curved_surface", file: "photon/source/curved_surface.cl" };

#[derive(Debug)]
pub(super) struct CurvedSurfaceLamp {
    pub shape: Shape,
}

impl LampModel for CurvedSurfaceLamp {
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
        let (half_axes, transform) = (self.shape.transform.0.matrix3, self.shape.transform.0);
        let center = transform.inverse().transform_point3(self.center().into());
        // By Nanson's formula this maps a unit normal to one as long as the area is stretched, but
        // for a factor. That is chosen so that no unit normal grows.
        let to_normal = half_axes.inverse().transpose();
        let to_normal = to_normal / greatest_length(to_normal);
        let mut table = Vec::from(to_normal.as_mat3().to_cols_array());
        table.extend(center.as_vec3().truncate().to_array());
        table.extend(match &self.shape.form {
            Form::Revolved(profile) => by_area(profile, center.z, to_normal)?,
            Form::Cylinder => by_area(&Profile::cylinder(), center.z, to_normal)?,
            _ => cumulative_table(&[]),
        });
        Ok(LampGeometry { half_axes, detail: distributions.extend(table), ..LampGeometry::ZERO })
    }
}

/// Encodes the bands as `cl/photon/source/curved_surface.cl` reads them, with heights from
/// `middle`.
fn by_area(profile: &Profile, middle: f64, to_normal: DMat3) -> Result<Vec<f32>> {
    let (mut areas, mut bands) = (Vec::new(), Vec::new());
    let across = greatest_length(to_normal * DMat3::from_diagonal(DVec3::new(1.0, 1.0, 0.0)));
    let skew = (to_normal.transpose() * to_normal.z_axis).truncate().length();
    for [p, q] in profile.bands() {
        let length = (p[1] - q[1]).hypot(q[0] - p[0]);
        let (radial, axial) = ((p[1] - q[1]) / length, (q[0] - p[0]) / length);
        let squares = (radial * across).powi(2) + (axial * to_normal.z_axis).length_squared();
        let stretch = (squares + 2.0 * (radial * axial).abs() * skew).sqrt();
        areas.push(stretch * length * (p[0] + q[0]));
        let band = [p[0], p[1] - middle, q[0], q[1] - middle, radial / stretch, axial / stretch];
        bands.extend(band.map(|value| value as f32));
    }
    require!(areas.iter().sum::<f64>().is_normal(), "the surface has no area");
    Ok([cumulative_table(&areas), bands].concat())
}

/// A bound on the length that a matrix gives a unit vector, from Gershgorin's circles. It is exact
/// if the columns are orthogonal.
fn greatest_length(matrix: DMat3) -> f64 {
    let gram = matrix.transpose() * matrix;
    (0..3).map(|k| gram.col(k).abs().element_sum()).fold(0.0, f64::max).sqrt()
}
