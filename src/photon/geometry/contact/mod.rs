//! Finds the parts that hold, touch or overlap each other.

mod declared;
mod flat_faces;
mod neighbours;
mod relation;
mod resolution;
mod sampled;
mod thin_layers;

pub(super) use neighbours::{Contacts, Neighbours, Overlap};
