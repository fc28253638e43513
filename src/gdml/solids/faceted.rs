//! The solids whose flat faces are listed or swept. All are exact.

use glam::{DVec2, DVec3};

use super::dimensions::Dimensions;
use super::solid::{Kind, Sector, Solid};
use crate::error::{Result, require};
use crate::gdml::document::{Node, UnitKind, VectorKind};
use crate::io::limits::CORNERS;
use crate::mesh::{Hole, Mesh, Shape, triangulate};

/// The most corners of a swept solid.
const MAX_CORNERS: usize = 1 << 20;

/// The solid within some triangles, of which those with two equal corners are left out.
pub(super) fn enclosed(triangles: Vec<[[f64; 3]; 3]>) -> Result<Shape> {
    let mut mesh =
        Mesh::from_triangles(triangles.into_iter().filter(|[a, b, c]| a != b && b != c && c != a))?;
    if !mesh.holes().is_empty() {
        mesh.repair();
    }
    let (holes, size) = (mesh.holes(), DVec3::from(mesh.bounds().size()).length());
    require!(holes.is_empty(), "its faces leave {}", Hole::list(&holes));
    require!(mesh.volume().abs() > 1e-15 * size.powi(3), "it encloses no volume");
    Ok(Shape::polyhedron(mesh))
}

/// Joins polygons with equally many corners. The first and the last are its ends, unless they are
/// joined to each other too.
pub(super) fn loft(rings: &[Vec<DVec3>], is_closed: bool) -> Result<Shape> {
    let (mut triangles, last) = (Vec::new(), rings.len() - 1);
    for ring in 0..last + usize::from(is_closed) {
        let (from, to) = (&rings[ring], &rings[(ring + 1) % rings.len()]);
        for (k, next) in (0..from.len()).map(|k| (k, (k + 1) % from.len())) {
            let halves = [[from[k], from[next], to[next]], [from[k], to[next], to[k]]];
            triangles.extend(halves.map(|own| own.map(<[f64; 3]>::from)));
        }
    }
    if !is_closed {
        triangulate(rings[0].iter().rev().copied().collect(), &mut triangles);
        triangulate(rings[last].clone(), &mut triangles);
    }
    enclosed(triangles)
}

/// The radii of `polyhedra` go to the flat sides.
pub(super) fn polyhedra(own: &Dimensions<'_>) -> Result<Solid> {
    let (sector, sides) = sides_of(own)?;
    through_corners(own, (sector.width / sides as f64 / 2.0).cos().recip())
}

/// A polyhedra whose corners are at its radii times a factor. In a parameterised row that is 1.
pub(super) fn through_corners(own: &Dimensions<'_>, factor: f64) -> Result<Solid> {
    let (outline, planes) = own.planes()?;
    let solid = swept(own, &Vec::from_iter(outline.into_iter().map(|[r, z]| [r * factor, z])))?;
    let (sector, sides) = sides_of(own)?;
    Ok(Solid { kind: Kind::Polyhedra { sector, sides, planes }, ..solid })
}

/// Those of `genericPolyhedra` go to the corners.
pub(super) fn generic_polyhedra(own: &Dimensions<'_>) -> Result<Solid> {
    swept(own, &own.points("rzpoint", ["r", "z"])?)
}

fn sides_of(own: &Dimensions<'_>) -> Result<(Sector, usize)> {
    let (sector, sides) = (own.sector_or_full()?, own.node.integer(own.attribute("numsides"))?);
    own.node.require(
        (1..=CORNERS as i64).contains(&sides)
            && sector.width < 0.999 * std::f64::consts::PI * sides as f64,
        format_args!("it needs from 1 to {CORNERS} sides, each of less than 180 deg"),
    )?;
    Ok((sector, sides as usize))
}

fn swept(own: &Dimensions<'_>, outline: &[[f64; 2]]) -> Result<Solid> {
    let (sector, sides) = sides_of(own)?;
    own.node.require(outline.iter().all(|own| own[0] >= 0.0), "a radius cannot be negative")?;
    require_few(own, outline.len() * sides)?;
    let ring = |k: usize| {
        let way = DVec2::from_angle(sector.start + sector.width * k as f64 / sides as f64);
        outline.iter().map(|&[r, z]| (r * way).extend(z)).collect()
    };
    let rings = (0..sides + usize::from(!sector.is_full())).map(ring);
    own.solid(loft(&Vec::from_iter(rings), sector.is_full()))
}

fn require_few(own: &Dimensions<'_>, corners: usize) -> Result<()> {
    own.node
        .require(corners <= MAX_CORNERS, format_args!("it may have at most {MAX_CORNERS} corners"))
}

pub(super) fn extrusion(own: &Dimensions<'_>) -> Result<Solid> {
    let (mut outline, mut sections) = (Vec::new(), Vec::new());
    own.node.each(&mut |child| {
        let length = |name| own.length_of(child, name);
        match child.tag() {
            "twoDimVertex" => outline.push([length("x")?, length("y")?]),
            "section" => {
                // Geant4 takes the sections as they are listed.
                child.text("zOrder");
                let middle =
                    DVec3::new(length("xOffset")?, length("yOffset")?, length("zPosition")?);
                sections.push((middle, child.number_or("scalingFactor", 1.0)?));
            }
            _ => child.ignore(),
        }
        Ok(())
    })?;
    own.node.require(
        sections.len() > 1
            && sections.is_sorted_by(|a, b| a.0.z <= b.0.z)
            && sections.iter().all(|own| own.1 > 0.0),
        "it needs two sections or more, with ascending `zPosition` and a positive `scalingFactor`",
    )?;
    let outline = own.polygon(outline)?;
    require_few(own, outline.len() * sections.len())?;
    let ring = |&(middle, scale): &(DVec3, f64)| {
        outline.iter().map(|&[x, y]| middle + scale * DVec3::new(x, y, 0.0)).collect()
    };
    own.solid(loft(&Vec::from_iter(sections.iter().map(ring)), false))
}

/// The defined positions that `vertex1` and so on name. As in Geant4, `lunit` multiplies them.
fn vertices(node: &Node<'_>, count: usize) -> Result<Vec<DVec3>> {
    let factor = node.unit("lunit", UnitKind::Length, "mm")?;
    (1..=count)
        .map(|k| Ok(factor * node.vector(&format!("vertex{k}"), VectorKind::Position)?))
        .collect()
}

pub(super) fn tetrahedron(own: &Dimensions<'_>) -> Result<Solid> {
    let corners = vertices(own.node, 4)?;
    let faces = [[0, 2, 1], [0, 1, 3], [1, 2, 3], [2, 0, 3]];
    own.solid(enclosed(faces.map(|face| face.map(|k| corners[k].into())).to_vec()))
}

pub(super) fn tessellated(own: &Dimensions<'_>) -> Result<Solid> {
    let mut triangles = Vec::new();
    own.node.each(&mut |facet| {
        let mut corners = match facet.tag() {
            "triangular" => vertices(facet, 3)?,
            "quadrangular" => vertices(facet, 4)?,
            _ => return Err(facet.error("a facet is `triangular` or `quadrangular`")),
        };
        if let ([first, others @ ..], Some("RELATIVE")) = (&mut corners[..], facet.text("type")) {
            others.iter_mut().for_each(|own| *own += *first);
        }
        triangulate(corners, &mut triangles);
        Ok(())
    })?;
    own.solid(enclosed(triangles))
}
