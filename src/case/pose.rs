//! The values that scale, rotate and move a shape.

use std::f64::consts::TAU;

use super::context::Context;
use super::definition::{Key, List, Quantity, Value, Vector, either, table};
use crate::error::Result;
use crate::mesh::{Bounds, Transform};
use crate::setup::require_at;
use crate::units::{self, Dimension};

table! {
    /// A rotation about an axis.
    Turn as "turn" {
        /// The direction of the axis.
        required axis: Vector,
        /// An angle such as "30 deg".
        required angle: Quantity,
    }
}

either! {
    /// An angle in 2D, a [`Turn`], or a [`List`] of rotations that are applied in order.
    Rotation as "rotation", RotationForm { Angle(Quantity), Turn(Turn), Sequence(List<Rotation>) }, list of Rotation
}

either! {
    /// One factor, or a [`Vector`] with one for each axis.
    Scale, ScaleForm { Uniform(Quantity), ByAxis(Vector) }, list of Quantity
}

/// The keys that place a body or an operand.
pub(super) struct PoseKeys<'a> {
    pub scale: Key<'a, Scale>,
    pub rotation: Key<'a, Rotation>,
    pub position: Key<'a, Vector>,
    pub center: Option<Value<'a, Vector>>,
}

impl PoseKeys<'_> {
    /// Scales, then rotates, then translates. That is about the shape's own origin if `position`
    /// says where the origin goes, and about the middle of its `bounds` otherwise.
    pub fn read(
        &self,
        context: &Context<'_>,
        bounds: impl Fn(&Transform) -> Bounds,
    ) -> Result<Transform> {
        let scale = self.scale.read(|value| read_scale(context, value))?;
        let rotation = self.rotation.read(|value| read_rotation(context, value))?;
        let shaped = scale.unwrap_or_default().then(&rotation.unwrap_or_default());
        let moved = |from: [f64; 3], to: [f64; 3]| {
            shaped.then(&Transform::translation([0, 1, 2].map(|k| to[k] - from[k])))
        };
        Ok(match (self.position.get(), self.center) {
            (Some(_), Some(center)) => {
                return Err(center.location.error("give `center` or `position`, not both"));
            }
            (Some(position), None) => moved([0.0; 3], read_point(context, position)?),
            (None, Some(center)) => moved(bounds(&shaped).center(), read_point(context, center)?),
            (None, None) => {
                let middle = bounds(&Transform::IDENTITY).center();
                moved(shaped.apply(middle), middle)
            }
        })
    }
}

/// A point, which needs no z where the case is only a 2D flow.
pub(super) fn read_point(context: &Context<'_>, value: Value<'_, Vector>) -> Result<[f64; 3]> {
    value.vector(Dimension::LENGTH, if context.is_planar { 2..=3 } else { 3..=3 })
}

fn read_scale(context: &Context<'_>, value: Value<'_, Scale>) -> Result<Transform> {
    let factors = match value.form() {
        ScaleForm::Uniform(factor) => [factor.positive(Dimension::NUMBER)?; 3],
        ScaleForm::ByAxis(factors) if context.is_planar && factors.array::<2>().is_ok() => {
            let (x, y) = factors.pair(Dimension::NUMBER, Dimension::NUMBER)?;
            [x, y, 1.0]
        }
        ScaleForm::ByAxis(factors) => factors.vector(Dimension::NUMBER, 3..=3)?,
    };
    value.location.wrap(Transform::scaling(factors))
}

pub(super) fn read_rotation(
    context: &Context<'_>,
    value: Value<'_, Rotation>,
) -> Result<Transform> {
    let (axis, angle) = match value.form() {
        RotationForm::Sequence(rotations) => {
            let all = rotations.each(|own| read_rotation(context, own))?;
            return Ok(all.iter().fold(Transform::IDENTITY, |sum, own| sum.then(own)));
        }
        RotationForm::Turn(turn) => {
            let table = turn.table()?;
            (table.axis()?.direction()?, table.angle()?)
        }
        RotationForm::Angle(angle) => {
            require_at!(
                value,
                context.is_planar,
                "a rotation is written {{ axis = [0, 0, 1], angle = \"30 deg\" }}"
            );
            ([0.0, 0.0, 1.0], angle)
        }
    };
    let radians = angle.quantity(Dimension::ANGLE)?;
    let is_bare = angle
        .text()
        .map_or(true, |text| units::leading_number(text.trim()).is_some_and(|n| n.1.is_empty()));
    require_at!(
        angle,
        !is_bare || radians.abs() <= TAU + 1e-3,
        "a bare angle is in radians; for degrees write \"{radians} deg\""
    );
    value.location.wrap(Transform::rotation(axis, radians))
}
