//! A viscosity that depends on the shear rate or on the scalars.

use crate::lattice::{Scales, Viscosity};
use crate::setup::Location;

#[derive(Debug)]
pub(crate) struct VaryingViscosity {
    pub location: Location,
    /// In SI.
    pub law: Viscosity,
    /// Whether the case gives each of its bounds.
    pub is_given: [bool; 2],
}

impl VaryingViscosity {
    pub fn in_lattice_units(&self, scales: &Scales) -> Viscosity {
        let per_step = |name: &str| {
            (if name == Viscosity::SHEAR_RATE { 1.0 / scales.time_step() } else { 1.0 }, 0.0)
        };
        let formula =
            scales.formula_to_lattice(&self.law.formula().remapped(per_step), scales.diffusivity());
        let [min, max] = self.law.bounds().map(|own| own / scales.diffusivity());
        Viscosity::new(formula).between(min, max)
    }
}
