//! A periodic face, which is joined to the opposite one.
//!
//! Streaming wraps around the grid by itself, so such a face has no task and cuts no link. Only the
//! fields that describe it to a case are ever read.

use super::symmetry;
use crate::lattice::boundary::definition::{BoundaryDefinition, BoundaryRole};

pub static DEFINITION: BoundaryDefinition =
    BoundaryDefinition { name: "periodic", role: BoundaryRole::Periodic, ..symmetry::DEFINITION };
