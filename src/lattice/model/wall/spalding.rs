//! The law of the wall of Spalding, J. Appl. Mech. 28, 455 (1961).

use super::definition::WallDefinition;

pub static DEFINITION: WallDefinition =
    WallDefinition { name: "spalding", kernel: "lattice/model/wall/spalding.cl" };
