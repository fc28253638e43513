//! A photon as device memory holds it, and the kernel source that says the same.

use bytemuck::{Pod, Zeroable};

use super::history;
use crate::device::{Source, embedded};

/// The index of no triangle, solid, material or scene.
pub(super) const NONE: i32 = -1;

/// `WEIGHT_ONE` in `cl/photon/sums.cl`.
pub(super) const WEIGHT_ONE: f64 = (1 << 30) as f64;

/// `PhotonRecord` in `cl/photon/photon.cl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct PhotonRecord {
    pub motion: Motion,
    pub polarization: [f32; 3],
    pub draws: u32,
    pub number: u64,
    pub event: u32,
    pub weight: f32,
    pub triangle: i32,
    pub solid: i32,
    pub medium: i32,
    pub scene: i32,
}

/// What photons and hits have in common.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Motion {
    pub position: [f32; 3],
    pub time: f32,
    pub residual: [f32; 3],
    pub wavelength: f32,
    pub direction: [f32; 3],
    pub history: u32,
}

impl Motion {
    pub fn position(&self) -> [f64; 3] {
        [0, 1, 2].map(|k| f64::from(self.position[k]) + f64::from(self.residual[k]))
    }
}

/// A position as the sum of two `f32`.
#[inline]
pub(super) fn split(position: [f64; 3]) -> [[f32; 3]; 2] {
    let leading = position.map(|c| c as f32);
    [leading, [0, 1, 2].map(|k| (position[k] - f64::from(leading[k])) as f32)]
}

/// Three floats and a fourth, as a `float4`.
pub(super) fn with_fourth([x, y, z]: [f32; 3], fourth: f32) -> [f32; 4] {
    [x, y, z, fourth]
}

/// The prelude and the files that all photon kernels share.
pub(super) fn source() -> Source {
    history::define(Source::new())
        .file(embedded!("distribution.cl"))
        .file(embedded!("photon/vector.cl"))
        .file(embedded!("photon/sums.cl"))
        .file(embedded!("photon/photon.cl"))
}

/// A vector as a `float4`.
pub(super) fn float4(vector: glam::DVec3, fourth: f64) -> [f32; 4] {
    vector.extend(fourth).as_vec4().into()
}

/// A position as two `float4`, whose sum it is.
pub(super) fn float4_pair(position: glam::DVec3) -> [[f32; 4]; 2] {
    split(position.into()).map(|part| with_fourth(part, 0.0))
}
