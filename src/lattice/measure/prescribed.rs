//! The values that boundaries prescribe, which probes and output fields take in place of the
//! fluid's.

use super::composite::level_at;
use crate::Formula;
use crate::lattice::boundary::{Prescribes, ScalarCondition};
use crate::lattice::geometry::CellOwner;
use crate::lattice::step::LevelView;

/// The number of the excess density among the quantities. The three components of the velocity come
/// before it, and the scalars after it.
pub const DENSITY: usize = 3;

/// For each patch and each quantity, the formula that the boundary prescribes. It is in the form in
/// which cells store the quantity.
pub type PrescribedValues = Vec<Vec<Option<Formula>>>;

/// What a wall prescribes of one quantity at one place.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct WallValue {
    /// The value at the present step.
    pub value: f64,
    /// Whether it changes with time.
    pub is_unsteady: bool,
}

pub fn prescribed_values(view: &LevelView<'_>) -> PrescribedValues {
    let patches = view.map().patches.iter().zip(view.step.boundaries.iter());
    let all = patches.map(|(patch, boundary)| {
        let fluid = boundary.values.state().into_iter().enumerate().map(|(k, formula)| {
            let is_prescribed = match boundary.definition().prescribes {
                Prescribes::Velocity => k != DENSITY,
                Prescribes::NormalVelocity => patch.face.is_some_and(|face| face.axis() == k),
                Prescribes::Pressure => k == DENSITY,
                Prescribes::Nothing => false,
            };
            is_prescribed.then_some(formula)
        });
        let scalars = view.blocks[0].scalars.iter().map(|own| {
            match boundary.values.scalar(&own.scalar.name) {
                Some(ScalarCondition::Dirichlet(value)) => {
                    Some(value.scaled(1.0, -own.scalar.reference))
                }
                Some(ScalarCondition::Neumann(_) | ScalarCondition::Conjugate(_)) | None => None,
            }
        });
        fluid.chain(scalars).collect()
    });
    all.collect()
}

pub fn wall_velocity(
    levels: &[LevelView<'_>],
    points: impl Iterator<Item = [f64; 3]>,
    axis: usize,
) -> Vec<Option<WallValue>> {
    wall_values(levels, points, axis, 0.0)
}

pub fn wall_scalar(
    levels: &[LevelView<'_>],
    points: impl Iterator<Item = [f64; 3]>,
    number: usize,
) -> Vec<Option<WallValue>> {
    let reference = levels[0].blocks[0].scalars[number].scalar.reference;
    wall_values(levels, points, DENSITY + 1 + number, reference)
}

/// `offset` is the value of the quantity that a stored zero stands for.
fn wall_values(
    levels: &[LevelView<'_>],
    points: impl Iterator<Item = [f64; 3]>,
    quantity: usize,
    offset: f64,
) -> Vec<Option<WallValue>> {
    let (grid, prescribed) = (levels[0].partition.grid, prescribed_values(&levels[0]));
    let formulas =
        prescribed.iter().map(|own| own[quantity].as_ref().map(|own| (own, own.uses("t"))));
    let formulas: Vec<_> = formulas.collect();
    let value = |point: [f64; 3]| {
        (0..3).all(|k| (0.0..grid.cells[k] as f64).contains(&point[k])).then_some(())?;
        let view = &levels[level_at(levels, point.into())];
        let cell = view.frame().point_on_level(point.into()).as_usizevec3();
        let CellOwner::Boundary(patch) = view.map().owner(cell.as_ivec3()) else { return None };
        let (formula, is_unsteady) = formulas[patch]?;
        let value = offset + formula.evaluate(point, levels[0].steps() as f64);
        value.is_finite().then_some(WallValue { value, is_unsteady })
    };
    points.map(value).collect()
}
