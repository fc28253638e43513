//! Converts vectors to the single-precision forms that the kernels take.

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
pub(super) fn float4(vector: glam::DVec3, fourth: f64) -> [f32; 4] {
    vector.extend(fourth).as_vec4().into()
}

/// Splits a position into two `float4` whose sum it is.
pub(super) fn float4_pair(position: glam::DVec3) -> [[f32; 4]; 2] {
    split(position.into()).map(|part| with_fourth(part, 0.0))
}
