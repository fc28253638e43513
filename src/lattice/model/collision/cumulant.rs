//! The cumulant collision of Geier et al., Comput. Math. Appl. 70, 507 (2015).

use super::operator::{CollisionOperator, MomentClosure};
use crate::error::{Result, require};
use crate::lattice::model::Descriptor;

pub static OPERATOR: CollisionOperator = CollisionOperator {
    name: "cumulant",
    kernel: "lattice/model/collision/cumulant.cl",
    odd_relaxation: |_, _| None,
    damps_higher_moments: true,
    closure: Some(MomentClosure {
        kernel: "lattice/model/gaussian.cl",
        function: "rebuild_cumulant",
    }),
    descriptor_in_3d: "D3Q27",
    check,
};

fn check(descriptor: &Descriptor) -> Result<()> {
    require!(
        descriptor.is_product(),
        "the cumulant collision needs every moment, and {} lacks some; use D3Q27",
        descriptor.name()
    );
    Ok(())
}
