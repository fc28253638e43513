//! Smagorinsky's subgrid model, in the form of Hou et al., Fields Inst. Commun. 6, 151 (1996).

use std::f64::consts::SQRT_2;

use super::definition::SubgridDefinition;
use crate::error::{Result, require};

pub static DEFINITION: SubgridDefinition = SubgridDefinition {
    name: "smagorinsky",
    kernel: "lattice/model/subgrid/smagorinsky.cl",
    // This is Lilly's value for isotropic turbulence, which is public as `Collision::LILLY`.
    default_constant: 0.17,
    check,
    coefficient: |constant| 18.0 * SQRT_2 * constant.powi(2),
};

fn check(constant: f64) -> Result<()> {
    require!(
        constant > 0.0 && constant <= 1.0,
        "Smagorinsky's constant lies between 0 and 1; 0.1 to 0.2 is usual"
    );
    Ok(())
}
