//! The solids of revolution. Those with straight or circular outlines are exact. The outline of a
//! paraboloid or a hyperboloid is a polygon, which is revolved exactly.

use std::f64::consts::{FRAC_PI_2, FRAC_PI_4, PI, TAU};

use glam::{DAffine3, DQuat, DVec2, DVec3};

use super::dimensions::Dimensions;
use super::faceted::loft;
use super::solid::{Kind, Sector, Solid};
use crate::error::Result;
use crate::mesh::{Operation, Shape, Transform};

/// The edges of a curved outline, which then holds its volume to 0.001 %.
const EDGES: usize = 256;

/// A shape that cuts another is this many times as large, so that its other faces stay clear.
const CLEARANCE: f64 = 1.25;

/// The unit vector at an angle, which is exact along the axes.
fn towards(angle: f64) -> DVec2 {
    DVec2::from_angle(angle).map(|own| if own.abs() < 1e-13 { 0.0 } else { own })
}

/// The outline of a fan about the origin that reaches beyond a radius.
fn fan(Sector { start, width }: Sector, radius: f64) -> impl Iterator<Item = DVec2> {
    let steps = (width / FRAC_PI_2 - 1e-9).ceil().max(1.0);
    let reach = CLEARANCE * radius / (width / steps / 2.0).min(FRAC_PI_4).cos();
    let rim =
        (0..=steps as u32).map(move |k| reach * towards(start + width * f64::from(k) / steps));
    [DVec2::ZERO].into_iter().chain(rim)
}

/// The part of a shape within a range of the azimuth.
fn within(shape: Shape, sector: Sector) -> Result<Shape> {
    if sector.is_full() {
        return Ok(shape);
    }
    let bounds = shape.bounds();
    let (radius, half) = (bounds.max[0].max(bounds.max[1]), CLEARANCE * bounds.size()[2] / 2.0);
    // A wedge is convex only up to half a turn.
    let (operation, cut) = match sector.width <= PI + 1e-12 {
        true => (Operation::Intersection, sector),
        false => (
            Operation::Difference,
            Sector { start: sector.start + sector.width, width: TAU - sector.width },
        ),
    };
    let ends = [-half, half]
        .map(|z| fan(cut, radius).map(|own| own.extend(bounds.center()[2] + z)).collect());
    Ok(shape.combined(operation, loft(&ends, false)?))
}

/// Revolves a polygon of radii and heights.
pub(in crate::gdml) fn revolved(outline: Vec<[f64; 2]>, sector: Sector) -> Result<Solid> {
    let ring = [&outline[..], &outline[..1]].concat();
    let shape = within(Shape::revolved(&ring)?, sector)?;
    Ok(Solid { shape: Some(shape), kind: Kind::Revolved { outline, sector, planes: Vec::new() } })
}

pub(in crate::gdml) fn tube_of(
    radii @ [inner, outer]: [f64; 2],
    half_length: f64,
    sector: Sector,
) -> Result<Solid> {
    let [low, high] = [-half_length, half_length];
    let shape = match inner > 0.0 {
        true => {
            revolved(vec![[inner, high], [outer, high], [outer, low], [inner, low]], sector)?.shape
        }
        false => Some(within(Shape::cylinder([0.0, 0.0, low], [0.0, 0.0, high], outer)?, sector)?),
    };
    Ok(Solid { shape, kind: Kind::Tube { radii, half_length, sector } })
}

fn wall(own: &Dimensions<'_>) -> Result<[f64; 2]> {
    let [inner, outer] = own.positive("rmax").and(own.radii(["rmin", "rmax"]))?;
    own.node.require(inner < outer, "its two radii are equal").map(|()| [inner, outer])
}

pub(super) fn tube(own: &Dimensions<'_>) -> Result<Solid> {
    own.node.wrap(tube_of(wall(own)?, own.positive("z")? / 2.0, own.sector()?))
}

pub(super) fn cut_tube(own: &Dimensions<'_>) -> Result<Solid> {
    let (radii, half) = (wall(own)?, own.positive("z")? / 2.0);
    let mut ends = [(-1.0, "low"), (1.0, "high")].map(|(side, name)| (side, name, DVec3::ZERO));
    for (side, name, normal) in &mut ends {
        let [x, y, z] = ["X", "Y", "Z"].map(|axis| own.node.number(&format!("{name}{axis}")));
        *normal = DVec3::new(x?, y?, z?).normalize_or(*side * DVec3::Z);
        own.node.require(
            normal.z * *side > 1e-3,
            format_args!("its {name} normal must point outward"),
        )?;
    }
    let slope =
        ends.iter().map(|end| end.2.truncate().length() / end.2.z.abs()).fold(0.0, f64::max);
    let rise = radii[1] * slope;
    let cut = |shape: Shape, (side, _, normal): (f64, &str, DVec3)| {
        let size = 2.0 * CLEARANCE * (radii[1] + rise) + half / 8.0;
        let place = DAffine3::from_rotation_translation(
            DQuat::from_rotation_arc(DVec3::Z, normal),
            side * half * DVec3::Z,
        );
        let block = Shape::cuboid([-size, -size, 0.0], [size; 3])?.transformed(&Transform(place));
        Ok(shape.combined(Operation::Difference, block))
    };
    let long = tube_of(radii, half + rise + (half / 32.0).min(radii[1] / 8.0), own.sector()?);
    let shape = own.node.wrap(long)?.shape.map(|shape| ends.into_iter().try_fold(shape, cut));
    Ok(Solid { shape: own.node.wrap(shape.transpose())?, kind: Kind::Other })
}

pub(super) fn cone(own: &Dimensions<'_>) -> Result<Solid> {
    let (low, high) = (own.radii(["rmin1", "rmax1"])?, own.radii(["rmin2", "rmax2"])?);
    let half = own.positive("z")? / 2.0;
    let outline =
        own.polygon(vec![[high[0], half], [high[1], half], [low[1], -half], [low[0], -half]])?;
    own.node.wrap(revolved(outline, own.sector()?))
}

pub(super) fn polycone(own: &Dimensions<'_>) -> Result<Solid> {
    let ((outline, planes), sector) = (own.planes()?, own.sector_or_full()?);
    let solid = own.node.wrap(revolved(outline.clone(), sector))?;
    Ok(Solid { kind: Kind::Revolved { outline, sector, planes }, ..solid })
}

pub(super) fn generic_polycone(own: &Dimensions<'_>) -> Result<Solid> {
    own.node.wrap(revolved(own.points("rzpoint", ["r", "z"])?, own.sector_or_full()?))
}

pub(super) fn orb(own: &Dimensions<'_>) -> Result<Solid> {
    own.solid(Shape::sphere([0.0; 3], own.positive("r")?))
}

pub(super) fn sphere(own: &Dimensions<'_>) -> Result<Solid> {
    let ([inner, outer], sector) = (wall(own)?, own.sector()?);
    let (first, width) = (own.angle("starttheta")?, own.angle("deltatheta")?);
    own.node.require(
        (0.0..PI).contains(&first) && width > 0.0,
        "`starttheta` must be from 0 to 180 deg, and `deltatheta` given and positive",
    )?;
    let last = if first + width > PI - 1e-5 { PI } else { first + width };
    let shape = || {
        let mut shape = Shape::sphere([0.0; 3], outer)?;
        if first > 0.0 || last < PI {
            let zone =
                fan(Sector { start: first, width: last - first }, outer).chain([DVec2::ZERO]);
            let zone = Shape::revolved(&Vec::from_iter(zone.map(|own| [own.y.abs(), own.x])))?;
            shape = shape.combined(Operation::Intersection, zone);
        }
        let shape = within(shape, sector)?;
        match inner > 0.0 {
            true => Ok(shape.combined(Operation::Difference, Shape::sphere([0.0; 3], inner)?)),
            false => Ok(shape),
        }
    };
    own.solid(shape())
}

fn stretched(shape: Result<Shape>, factors: [f64; 3]) -> Result<Shape> {
    Ok(shape?.transformed(&Transform::scaling(factors)?))
}

pub(super) fn ellipsoid(own: &Dimensions<'_>) -> Result<Solid> {
    let axes = [own.positive("ax")?, own.positive("by")?, own.positive("cz")?];
    let whole = own.node.wrap(stretched(Shape::sphere([0.0; 3], 1.0), axes))?;
    let (low, high, [x, y, z]) =
        (own.length("zcut1")?, own.length("zcut2")?, axes.map(|own| CLEARANCE * own));
    if (low == 0.0 && high == 0.0) || (low <= -axes[2] && high >= axes[2]) {
        return Ok(whole.into());
    }
    own.node
        .require(low < high.min(axes[2]) && high > -axes[2], "nothing lies between its cuts")?;
    // A cut that only touches a pole is moved clear of it.
    let [low, high] =
        [low, high].map(|own| if own.abs() < axes[2] { own } else { z.copysign(own) });
    let slab = Shape::cuboid([-x, -y, low], [x, y, high]);
    own.solid(slab.map(|slab| whole.combined(Operation::Intersection, slab)))
}

pub(super) fn elliptical_tube(own: &Dimensions<'_>) -> Result<Solid> {
    let factors = [own.positive("dx")?, own.positive("dy")?, own.positive("dz")?];
    own.solid(stretched(Shape::cylinder([0.0, 0.0, -1.0], [0.0, 0.0, 1.0], 1.0), factors))
}

pub(super) fn elliptical_cone(own: &Dimensions<'_>) -> Result<Solid> {
    let (slopes, apex) =
        ([own.node.number("dx")?, own.node.number("dy")?, 1.0], own.positive("zmax")?);
    own.node
        .require(slopes.iter().all(|&own| own > 0.0), "`dx` and `dy` must be given and positive")?;
    let half = own.positive("zcut")?.min(apex);
    let outline = [[0.0, half], [apex - half, half], [apex + half, -half], [0.0, -half]];
    own.solid(stretched(Shape::revolved(&outline), slopes))
}

/// The shares from 0 to 1 at which a curved outline has its corners.
fn shares() -> impl DoubleEndedIterator<Item = f64> {
    (0..=EDGES).map(|k| k as f64 / EDGES as f64)
}

pub(super) fn torus(own: &Dimensions<'_>) -> Result<Solid> {
    let ([inner, outer], middle, sector) = (wall(own)?, own.positive("rtor")?, own.sector()?);
    own.node.require(outer < middle, "`rtor` must exceed `rmax`")?;
    let ring = |radius| Shape::torus(middle, radius);
    let shape = || match inner > 0.0 {
        true => Ok(within(ring(outer)?, sector)?.combined(Operation::Difference, ring(inner)?)),
        false => within(ring(outer)?, sector),
    };
    own.solid(shape())
}

pub(super) fn paraboloid(own: &Dimensions<'_>) -> Result<Solid> {
    let ([low, high], half) = (own.radii(["rlo", "rhi"])?, own.positive("dz")?);
    own.node.require(low < high, "its two radii are equal")?;
    let corner = |share: f64| {
        let radius = low + (high - low) * share;
        [radius, half * (2.0 * share * (radius + low) / (high + low) - 1.0)]
    };
    let outline = [[0.0, -half]].into_iter().chain(shares().map(corner)).chain([[0.0, half]]);
    own.solid(Shape::revolved(&Vec::from_iter(outline)))
}

pub(super) fn hyperboloid(own: &Dimensions<'_>) -> Result<Solid> {
    let ([inner, outer], half) = (wall(own)?, own.positive("z")? / 2.0);
    let side = |waist: f64, stereo: f64| {
        shares()
            .map(move |share| half * (2.0 * share - 1.0))
            .map(move |z| [waist.hypot(z * stereo.tan()), z])
    };
    let (inner, outer) = (
        Vec::from_iter(side(inner, own.angle("inst")?)),
        Vec::from_iter(side(outer, own.angle("outst")?)),
    );
    own.node.require(inner[0][0] <= outer[0][0], "its inner face crosses its outer one")?;
    let outline = own.polygon(outer.into_iter().chain(inner.into_iter().rev()).collect())?;
    own.node.wrap(revolved(outline, Sector::FULL)).map(|own| Solid { kind: Kind::Other, ..own })
}
