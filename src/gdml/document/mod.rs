//! A GDML file as XML: its elements and entities, its loops, and the expressions in its attributes.

mod definitions;
mod expression;
mod node;
mod units;
mod xml;

pub(super) use definitions::{Pose, read_definitions, without_rounding};
pub(super) use node::{Matrix, Node, Scope, VectorKind};
pub(super) use units::UnitKind;
pub(super) use xml::{Files, Place};
