//! Materials as charged particles see them.

use crate::error::{Result, invalid, require, suggestion};

/// A megaelectronvolt in joules.
pub const MEV: f64 = 1.602_176_634e-13;

/// The properties of a material that determine a charged particle's energy loss and scattering.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Matter {
    pub(super) density: f64,
    pub(super) z_over_a: f64,
    pub(super) excitation: f64,
    pub(super) radiation_length: f64,
}

/// The density, Z/A, mean excitation energy and radiation length in g/cm³, mol/g, eV and g/cm², as
/// the Particle Data Group lists them.
const MATTER: [(&str, [f64; 4]); 5] = [
    ("water", [1.0, 0.555, 79.7, 36.08]),
    ("plastic", [1.032, 0.541, 64.7, 43.9]),
    ("glass", [2.23, 0.497, 134.0, 28.17]),
    ("liquid_argon", [1.396, 0.451, 188.0, 19.55]),
    ("air", [1.205e-3, 0.499, 85.7, 36.62]),
];

impl Matter {
    /// Takes the density, the electrons per nucleon (Z/A), the mean excitation energy and the
    /// radiation length, in SI.
    pub fn new(density: f64, z_over_a: f64, excitation: f64, radiation_length: f64) -> Self {
        Self { density, z_over_a, excitation, radiation_length }
    }

    /// The names that [`Matter::named`] takes.
    pub fn names() -> impl Iterator<Item = &'static str> {
        MATTER.iter().map(|matter| matter.0)
    }

    /// A predefined matter: `water`, `plastic` (polyvinyltoluene), `glass` (borosilicate),
    /// `liquid_argon` or `air`.
    pub fn named(name: &str) -> Result<Self> {
        let unknown =
            || invalid!("there is no matter `{name}`; {}", suggestion(name, &MATTER.map(|m| m.0)));
        let [density, z_over_a, excitation, length] =
            MATTER.iter().find(|m| m.0 == name).ok_or_else(unknown)?.1;
        Ok(Self::new(1e3 * density, z_over_a, 1e-6 * MEV * excitation, 0.01 * length / density))
    }

    pub(crate) fn validate(&self) -> Result<()> {
        require!(
            (1e-6..1e5).contains(&self.density)
                && (0.1..=1.0).contains(&self.z_over_a)
                && (5e-6..2e-3).contains(&(self.excitation / MEV))
                && (1e-4..1e12).contains(&self.radiation_length),
            "matter needs a density, a Z/A from 0.1 to 1, an excitation energy from 5 eV to 2 keV, and a radiation length"
        );
        Ok(())
    }
}
