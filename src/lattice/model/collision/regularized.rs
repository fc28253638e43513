//! The recursive regularised collision of Malaspinas, arXiv:1505.06900.

use super::operator::CollisionOperator;

pub static OPERATOR: CollisionOperator = CollisionOperator {
    name: "regularized",
    kernel: "lattice/model/collision/regularized.cl",
    odd_relaxation: |_, _| None,
    damps_higher_moments: true,
    is_regularized: true,
    descriptor_in_3d: "D3Q19",
    check: |_| Ok(()),
};
