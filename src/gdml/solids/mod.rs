//! `<solids>`: GDML's solids as shapes.
//!
//! To add a solid, write its function in the file of its kind, and list it in [`read_primitive`].

mod boolean;
mod dimensions;
mod faceted;
mod hexahedra;
mod round;
mod solid;

pub(super) use boolean::intersection;
pub(super) use round::{revolved, tube_of};
pub(super) use solid::{Kind, Sector, Solid};

use super::document::Node;
use crate::error::Result;
use crate::mesh::Operation;
use dimensions::Dimensions;
use solid::Lookup;

pub(super) fn read_solid(node: &Node<'_>, lookup: Lookup<'_>) -> Result<Solid> {
    match node.tag() {
        "union" => boolean::pair(node, Operation::Union, lookup),
        "subtraction" => boolean::pair(node, Operation::Difference, lookup),
        "intersection" => boolean::pair(node, Operation::Intersection, lookup),
        "multiUnion" => boolean::multi_union(node, lookup),
        "scaledSolid" => boolean::scaled(node, lookup),
        "reflectedSolid" => boolean::reflected(node, lookup),
        tag => read_primitive(tag, &Dimensions::new(node, &[])?),
    }
}

/// The solid of one copy in a parameterised row, from an element such as `box_dimensions`.
pub(super) fn read_parameterised(node: &Node<'_>, tag: &str) -> Result<Solid> {
    let aliases: &[_] = match tag {
        "tube" => &[
            ("rmin", "InR"),
            ("rmax", "OutR"),
            ("z", "hz"),
            ("startphi", "StartPhi"),
            ("deltaphi", "DeltaPhi"),
        ],
        "polycone" | "polyhedra" => {
            &[("startphi", "startPhi"), ("deltaphi", "openPhi"), ("numsides", "numSide")]
        }
        _ => &[],
    };
    // The planes are counted, so this is redundant.
    node.text("numRZ");
    let own = Dimensions::new(node, aliases)?;
    if tag == "polyhedra" { faceted::through_corners(&own, 1.0) } else { read_primitive(tag, &own) }
}

fn read_primitive(tag: &str, own: &Dimensions<'_>) -> Result<Solid> {
    match tag {
        "box" => hexahedra::cuboid(own),
        "trd" => hexahedra::trd(own),
        "trap" => hexahedra::trap(own),
        "para" => hexahedra::para(own),
        "arb8" => hexahedra::arb8(own),
        "twistedbox" => hexahedra::twisted_box(own),
        "twistedtrd" => hexahedra::twisted_trd(own),
        "twistedtrap" => hexahedra::twisted_trap(own),
        "twistedtubs" => hexahedra::twisted_tubs(own),
        "tube" => round::tube(own),
        "cutTube" => round::cut_tube(own),
        "cone" => round::cone(own),
        "polycone" => round::polycone(own),
        "genericPolycone" => round::generic_polycone(own),
        "orb" => round::orb(own),
        "sphere" => round::sphere(own),
        "ellipsoid" => round::ellipsoid(own),
        "eltube" => round::elliptical_tube(own),
        "elcone" => round::elliptical_cone(own),
        "torus" => round::torus(own),
        "paraboloid" => round::paraboloid(own),
        "hype" => round::hyperboloid(own),
        "polyhedra" => faceted::polyhedra(own),
        "genericPolyhedra" => faceted::generic_polyhedra(own),
        "xtru" => faceted::extrusion(own),
        "tet" => faceted::tetrahedron(own),
        "tessellated" => faceted::tessellated(own),
        _ => Err(own.node.error("this kind of solid is not supported")),
    }
}
