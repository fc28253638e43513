//! The solids with six faces. Flat ones are exact, and twisted ones are meshed.

use std::f64::consts::{FRAC_PI_2, PI};

use glam::{DVec2, DVec3};

use super::dimensions::Dimensions;
use super::faceted::enclosed;
use super::solid::{Kind, Solid};
use crate::error::Result;
use crate::mesh::Shape;

/// A twisted face has this many quadrangles each way.
const DIVISIONS: usize = 32;

/// The corners of an end, in order around it.
type End = [DVec2; 4];

/// The image of the unit cube under a map, with each face divided along each axis.
fn mapped_cube(divisions: [usize; 3], map: impl Fn([f64; 3]) -> DVec3) -> Result<Shape> {
    let mut triangles = Vec::new();
    for (axis, side) in (0..6).map(|face| (face / 2, face % 2)) {
        let [across, along] = [1, 2].map(|k| (axis + k) % 3);
        let corner = |[i, j]: [usize; 2]| {
            let mut shares = [side as f64; 3];
            shares[across] = i as f64 / divisions[across] as f64;
            shares[along] = j as f64 / divisions[along] as f64;
            map(shares).to_array()
        };
        for (i, j) in
            (0..divisions[across]).flat_map(|i| (0..divisions[along]).map(move |j| (i, j)))
        {
            let mut corners = [[i, j], [i + 1, j], [i + 1, j + 1], [i, j + 1]].map(corner);
            if side == 0 {
                corners.reverse();
            }
            // Alternating diagonals lie as often outside a twisted face as inside it.
            corners.rotate_left((i + j) % 2);
            let [a, b, c, d] = corners;
            triangles.extend([[a, b, c], [a, c, d]]);
        }
    }
    enclosed(triangles)
}

/// Equal points give exactly that point, so that an edge of no length leaves no crack.
fn between(from: DVec2, to: DVec2, share: f64) -> DVec2 {
    if share == 1.0 { to } else { from + (to - from) * share }
}

fn point_of(ends: [End; 2], [u, v, w]: [f64; 3]) -> DVec2 {
    let [low, high] = ends.map(|[a, b, c, d]| between(between(a, b, u), between(d, c, u), v));
    between(low, high, w)
}

/// Joins the corners of two ends by straight lines.
fn prism(ends: [End; 2], length: f64) -> Result<Shape> {
    let is_flat = |k: usize| {
        let [low, high] = ends.map(|end| end[(k + 1) % 4] - end[k]);
        low.perp_dot(high).abs() <= 1e-6 * low.length() * high.length()
    };
    let divisions = if (0..4).all(is_flat) { 1 } else { DIVISIONS };
    mapped_cube([divisions; 3], |at| point_of(ends, at).extend((at[2] - 0.5) * length))
}

/// A trapezium by its height, its widths at the bottom and the top, and the angle of its shear.
fn trapezium(height: f64, [bottom, top]: [f64; 2], shear: f64) -> End {
    let corners = [[-bottom, -height], [bottom, -height], [top, height], [-top, height]];
    corners.map(|[x, y]| DVec2::new(x + y * shear.tan(), y) / 2.0)
}

/// How far the middle of the upper end lies beside that of the lower.
fn lean(own: &Dimensions<'_>, [polar, azimuth]: [&str; 2]) -> Result<DVec2> {
    Ok(own.positive("z")? * own.angle(polar)?.tan() * DVec2::from_angle(own.angle(azimuth)?))
}

fn leaning(own: &Dimensions<'_>, [low, high]: [End; 2]) -> Result<Solid> {
    let half = lean(own, ["theta", "phi"])? / 2.0;
    own.solid(prism([low.map(|own| own - half), high.map(|own| own + half)], own.positive("z")?))
}

pub(super) fn cuboid(own: &Dimensions<'_>) -> Result<Solid> {
    let half = DVec3::new(own.positive("x")?, own.positive("y")?, own.positive("z")?) / 2.0;
    Ok(Solid { kind: Kind::Box(half), ..own.solid(Shape::cuboid((-half).into(), half.into()))? })
}

fn ends_of_trd(own: &Dimensions<'_>) -> Result<[End; 2]> {
    let [x1, x2, y1, y2] = own.lengths(["x1", "x2", "y1", "y2"])?;
    Ok([trapezium(y1, [x1; 2], 0.0), trapezium(y2, [x2; 2], 0.0)])
}

pub(super) fn trd(own: &Dimensions<'_>) -> Result<Solid> {
    let ends = ends_of_trd(own)?;
    let kind = Kind::Trd(ends[0][0].cmpeq(ends[1][0]).into());
    Ok(Solid { kind, ..own.solid(prism(ends, own.positive("z")?))? })
}

fn ends_of_trap(own: &Dimensions<'_>, [low, high]: [&str; 2]) -> Result<[End; 2]> {
    let [y1, x1, x2, y2, x3, x4] = own.lengths(["y1", "x1", "x2", "y2", "x3", "x4"])?;
    Ok([trapezium(y1, [x1, x2], own.angle(low)?), trapezium(y2, [x3, x4], own.angle(high)?)])
}

pub(super) fn trap(own: &Dimensions<'_>) -> Result<Solid> {
    leaning(own, ends_of_trap(own, ["alpha1", "alpha2"])?)
}

pub(super) fn para(own: &Dimensions<'_>) -> Result<Solid> {
    leaning(own, [trapezium(own.positive("y")?, [own.positive("x")?; 2], own.angle("alpha")?); 2])
}

pub(super) fn arb8(own: &Dimensions<'_>) -> Result<Solid> {
    let mut ends = [[DVec2::ZERO; 4]; 2];
    for (corner, number) in ends.as_flattened_mut().iter_mut().zip(1..) {
        *corner =
            DVec2::new(own.length(&format!("v{number}x"))?, own.length(&format!("v{number}y"))?);
    }
    own.solid(prism(ends, 2.0 * own.positive("dz")?))
}

fn twisted(own: &Dimensions<'_>, ends: [End; 2], lean: DVec2) -> Result<Solid> {
    let (twist, length) = (own.angle("PhiTwist")?, own.positive("z")?);
    own.node.require(twist.abs() <= FRAC_PI_2, "`PhiTwist` may be at most 90 deg")?;
    own.solid(mapped_cube([DIVISIONS; 3], |at| {
        let height = at[2] - 0.5;
        let turned = DVec2::from_angle(height * twist).rotate(point_of(ends, at));
        (turned + height * lean).extend(height * length)
    }))
}

pub(super) fn twisted_box(own: &Dimensions<'_>) -> Result<Solid> {
    twisted(own, [trapezium(own.positive("y")?, [own.positive("x")?; 2], 0.0); 2], DVec2::ZERO)
}

pub(super) fn twisted_trd(own: &Dimensions<'_>) -> Result<Solid> {
    twisted(own, ends_of_trd(own)?, DVec2::ZERO)
}

pub(super) fn twisted_trap(own: &Dimensions<'_>) -> Result<Solid> {
    twisted(own, ends_of_trap(own, ["Alph"; 2])?, lean(own, ["Theta", "Phi"])?)
}

/// A sector of a tube whose ends are turned against each other, with straight lines between them.
pub(super) fn twisted_tubs(own: &Dimensions<'_>) -> Result<Solid> {
    let (twist, segments) = (own.angle("twistedangle")?, own.node.integer("nseg")?);
    let [one, total] = [own.angle("phi")?, own.angle("totphi")?];
    let width = if segments > 0 { total / segments as f64 } else { one };
    let (length, given) =
        (own.length("zlen")?, [own.length("negativeEndz")?, own.length("positiveEndz")?]);
    let [at_ends, at_middle] = [["endinnerrad", "endouterrad"], ["midinnerrad", "midouterrad"]]
        .map(|names| own.radii(names));
    let ([inner, outer], [low, high]) = match length > 0.0 {
        true => (at_ends?.map(|own| own * (twist / 2.0).cos()), [-length / 2.0, length / 2.0]),
        false => (at_middle?, given),
    };
    own.node.require(
        twist.abs() < PI && width > 0.0 && width < 2.0 * PI && low < high,
        "it needs a length, a width of less than a turn, and a twist of less than half a turn",
    )?;
    let slope = (twist / 2.0).tan() / low.abs().max(high.abs());
    own.solid(mapped_cube([DIVISIONS / 2, 4 * DIVISIONS, DIVISIONS], |[u, v, w]| {
        let (radius, z) = (inner + (outer - inner) * u, low + (high - low) * w);
        DVec2::from_angle((v - 0.5) * width).rotate(radius * DVec2::new(1.0, slope * z)).extend(z)
    }))
}
