//! A pinhole camera.

use std::sync::LazyLock;

use glam::DVec3;

use crate::device::{Device, Source};
use crate::error::{Result, invalid, require};
use crate::photon::geometry::Rays;
use crate::photon::vector::{float4, float4_pair};

static KERNELS: LazyLock<Source> =
    LazyLock::new(|| Source::new().include("photon/imaging/camera.cl"));

/// A pinhole camera that looks from one point at another. By default z is up, and it has a field of
/// view of 35° on 1200 by 900 pixels.
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Camera {
    position: DVec3,
    target: DVec3,
    up: Option<DVec3>,
    field_of_view: f64,
    pub(super) size: [usize; 2],
}

impl Camera {
    /// A camera at `position`, with `target` in the middle of its picture.
    pub fn new(position: [f64; 3], target: [f64; 3]) -> Self {
        Self {
            position: position.into(),
            target: target.into(),
            up: None,
            field_of_view: 35f64.to_radians(),
            size: [1200, 900],
        }
    }

    /// Sets the direction that is up in the picture.
    pub fn up(self, up: [f64; 3]) -> Self {
        Self { up: Some(up.into()), ..self }
    }

    /// Sets the vertical field of view, in radians.
    pub fn field_of_view(self, field_of_view: f64) -> Self {
        Self { field_of_view, ..self }
    }

    /// Sets the width and the height in pixels.
    pub fn size(self, width: usize, height: usize) -> Self {
        Self { size: [width, height], ..self }
    }

    /// Generates one ray through each pixel on the device, by rows from the top left.
    pub fn rays(&self, device: &Device) -> Result<Rays> {
        let Self { position, size: [width, height], .. } = *self;
        require!(
            self.size.iter().all(|side| (1..=8192).contains(side)),
            "a picture has from 1 to 8192 pixels a side"
        );
        require!(
            self.field_of_view > 0.0 && self.field_of_view < 3.1,
            "the field of view is above 0 and below 177 deg"
        );
        let ahead = (self.target - position)
            .try_normalize()
            .ok_or(invalid!("the camera stands on what it looks at"))?;
        let up = self.up.unwrap_or(if ahead.z.abs() > 0.999 { DVec3::Y } else { DVec3::Z });
        let right =
            ahead.cross(up).try_normalize().ok_or(invalid!("`up` lies along the camera's view"))?;
        let pixel = 2.0 * (self.field_of_view / 2.0).tan() / height as f64;
        let (across, down) = (pixel * right, pixel * ahead.cross(right));
        let corner = ahead - (across * (width - 1) as f64 + down * (height - 1) as f64) / 2.0;
        let frame =
            [&float4_pair(position)[..], &[corner, across, down].map(|v| float4(v, 0.0))].concat();
        let rays = Rays::allocate(device, width * height)?;
        rays.change(rays.launch(&KERNELS, "aim_camera")?.value(width as u32), &frame)?
            .run(1)
            .map(|()| rays)
    }
}
