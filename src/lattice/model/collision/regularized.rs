//! The recursive regularised collision of Malaspinas, arXiv:1505.06900.

use super::operator::{CollisionOperator, MomentClosure};

pub static OPERATOR: CollisionOperator = CollisionOperator {
    name: "regularized",
    kernel: "lattice/model/collision/regularized.cl",
    odd_relaxation: |_, _| None,
    damps_higher_moments: true,
    closure: Some(MomentClosure::HERMITE),
    descriptor_in_3d: "D3Q19",
    check: |_| Ok(()),
};
