//! Converts vectors to the single-precision forms that the kernels take.

use glam::DVec3;

use crate::error::{Result, invalid};

/// Splits a position into two `f32` vectors whose sum it is.
#[inline]
pub(super) fn split(position: [f64; 3]) -> [[f32; 3]; 2] {
    let leading = position.map(|c| c as f32);
    [leading, [0, 1, 2].map(|k| (position[k] - f64::from(leading[k])) as f32)]
}

/// Makes a `float4` from three floats and a fourth.
pub(super) fn with_fourth([x, y, z]: [f32; 3], fourth: f32) -> [f32; 4] {
    [x, y, z, fourth]
}

/// Makes a `float4` from a vector and a fourth number.
pub(super) fn float4(vector: DVec3, fourth: f64) -> [f32; 4] {
    vector.extend(fourth).as_vec4().into()
}

/// Splits a position into two `float4` whose sum it is.
pub(super) fn float4_pair(position: DVec3) -> [[f32; 4]; 2] {
    split(position.into()).map(|part| with_fourth(part, 0.0))
}

pub(super) fn unit_vector(name: &str, vector: [f64; 3]) -> Result<DVec3> {
    DVec3::from(vector).try_normalize().ok_or_else(|| invalid!("the {name} cannot be {vector:?}"))
}

/// Right-handed unit vectors, of which the last is along `axis`. The first is nearest to `across`, or
/// by default to x, or to y if `axis` is nearest to x.
pub(super) fn axes_around(axis: [f64; 3], across: Option<[f64; 3]>) -> Result<[DVec3; 3]> {
    let axis = unit_vector("direction", axis)?;
    let usual = if axis.abs().max_position() == 0 { DVec3::Y } else { DVec3::X };
    let first = across.map_or(Ok(usual), |own| unit_vector("direction across", own))?;
    let first = Some(first.reject_from_normalized(axis)).filter(|own| own.length() > 1e-6);
    let first = first.ok_or(invalid!("the direction across cannot be along the axis"))?.normalize();
    Ok([first, axis.cross(first), axis])
}

/// Like `axes_around`, for the sides of a rectangle of cells. Unless `across` is given, both count
/// upward along the axis that they are nearest to.
pub(super) fn sides_around(axis: [f64; 3], across: Option<[f64; 3]>) -> Result<[DVec3; 3]> {
    let [first, second, axis] = axes_around(axis, across)?;
    let sign = if across.is_some() { 1.0 } else { second[second.abs().max_position()].signum() };
    Ok([first, sign * second, axis])
}
