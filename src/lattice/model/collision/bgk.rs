//! The collision with one relaxation time of Bhatnagar, Gross and Krook (BGK).

use super::operator::CollisionOperator;

pub static OPERATOR: CollisionOperator = CollisionOperator {
    name: "bgk",
    kernel: "lattice/model/collision/bgk.cl",
    odd_relaxation: |_, _| None,
    damps_higher_moments: false,
    closure: None,
    descriptor_in_3d: "D3Q19",
    check: |_| Ok(()),
};
