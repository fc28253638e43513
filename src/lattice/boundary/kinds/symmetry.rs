//! A plane of symmetry: a free-slip wall through which no scalar passes.

use super::slip;
use crate::lattice::boundary::definition::BoundaryDefinition;

pub static DEFINITION: BoundaryDefinition =
    BoundaryDefinition { name: "symmetry", takes_scalars: false, ..slip::DEFINITION };
