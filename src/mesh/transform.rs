//! Rotations, scalings and translations.

use glam::{DAffine3, DMat3, DVec3};

use crate::error::{Result, invalid, require};

/// An invertible affine map.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Transform(pub(crate) DAffine3);

impl Transform {
    /// The identity.
    pub const IDENTITY: Self = Self(DAffine3::IDENTITY);

    /// A translation.
    pub fn translation(by: [f64; 3]) -> Self {
        Self(DAffine3::from_translation(by.into()))
    }

    /// A scaling about the origin. A negative factor reflects.
    pub fn scaling(factors: [f64; 3]) -> Result<Self> {
        require!(factors.iter().all(|f| f.is_normal()), "a scale must be finite and not zero");
        Ok(Self(DAffine3::from_scale(factors.into())))
    }

    /// A right-handed rotation by `angle` radians about an axis through the origin.
    pub fn rotation(axis: [f64; 3], angle: f64) -> Result<Self> {
        let axis = DVec3::from(axis).try_normalize().ok_or(invalid!("an axis cannot be zero"))?;
        require!(angle.is_finite(), "an angle must be finite");
        Ok(Self(DAffine3::from_axis_angle(axis, angle)))
    }

    /// A rotation from the rows of its matrix, which may be rounded to three decimals.
    pub fn from_rotation_matrix(rows: [[f64; 3]; 3]) -> Result<Self> {
        let mut matrix = DMat3::from_cols_array_2d(&rows).transpose();
        require!(
            is_orthonormal(matrix, 3e-3) && matrix.determinant() > 0.0,
            "{rows:?} is not a rotation: its rows must be orthonormal and right-handed"
        );
        // Newton's iteration for the nearest rotation doubles the correct digits each time.
        for _ in 0..3 {
            matrix = (matrix + matrix.inverse().transpose()) * 0.5;
        }
        Ok(Self(DAffine3::from_mat3(matrix)))
    }

    /// This map, followed by `next`.
    #[must_use]
    pub fn then(&self, next: &Self) -> Self {
        Self(next.0 * self.0)
    }

    /// Transforms a point.
    pub fn apply(&self, point: [f64; 3]) -> [f64; 3] {
        self.0.transform_point3(point.into()).into()
    }

    pub(crate) fn mirrors(&self) -> bool {
        self.0.matrix3.determinant() < 0.0
    }

    /// Whether the map is a rigid motion: a rotation and a translation.
    pub(crate) fn is_rigid(&self) -> bool {
        self.0.is_finite() && is_orthonormal(self.0.matrix3, 1e-9) && !self.mirrors()
    }
}

fn is_orthonormal(matrix: DMat3, tolerance: f64) -> bool {
    (matrix * matrix.transpose()).abs_diff_eq(DMat3::IDENTITY, tolerance)
}
