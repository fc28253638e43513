//! Replicas and divisions. Geant4 finds a slice by its planes and its mother's faces, so its shape
//! here is cut from hers, and the solid that the file gives it is not used.

use std::f64::consts::TAU;
use std::sync::Arc;

use glam::{DAffine3, DMat3, DVec3};

use crate::error::{Result, invalid, require};
use crate::gdml::document::{Node, Place, UnitKind, without_rounding};
use crate::gdml::solids::{Kind, Sector, Solid, intersection, revolved, tube_of};
use crate::io::limits::GDML_PLACEMENTS;
use crate::mesh::{Bounds, Shape};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Axis {
    Cartesian(usize),
    Radius,
    Azimuth,
}

/// The names of each axis in a replica and in a division.
const AXES: [(&str, &str, Axis); 5] = [
    ("x", "kXAxis", Axis::Cartesian(0)),
    ("y", "kYAxis", Axis::Cartesian(1)),
    ("z", "kZAxis", Axis::Cartesian(2)),
    ("rho", "kRho", Axis::Radius),
    ("phi", "kPhi", Axis::Azimuth),
];

#[derive(Debug)]
pub(super) struct Slices {
    place: Place,
    is_division: bool,
    axis: Axis,
    /// A division may leave out either its count or its width, which is then zero.
    count: usize,
    width: f64,
    offset: f64,
}

fn measure(node: &Node<'_>, attribute: &str, axis: Axis) -> Result<f64> {
    Ok(match axis {
        Axis::Azimuth => node.number(attribute)? * node.unit("unit", UnitKind::Angle, "rad")?,
        // Geant4's reader insists on a unit of angle here, so files give millimetres as `rad`.
        Axis::Radius if node.text("unit") == Some("rad") => node.number(attribute)? / 1e3,
        _ => node.number(attribute)? * node.unit("unit", UnitKind::Length, "mm")? / 1e3,
    })
}

fn count_of(node: &Node<'_>) -> Result<usize> {
    let count = usize::try_from(node.integer("number")?).ok().filter(|&own| own <= GDML_PLACEMENTS);
    count
        .ok_or_else(|| node.error(format_args!("its `number` must be from 1 to {GDML_PLACEMENTS}")))
}

impl Slices {
    pub fn of_division(node: &Node<'_>) -> Result<Self> {
        let name = node.required("axis")?;
        let axis = AXES.iter().find(|own| own.1 == name).map(|own| own.2);
        let axis = axis
            .ok_or_else(|| node.error("its `axis` must be kXAxis, kYAxis, kZAxis, kRho or kPhi"))?;
        let (count, width) = (count_of(node)?, measure(node, "width", axis)?);
        node.require(
            width > 0.0 || (width == 0.0 && count > 0),
            "it needs a positive `number` or `width`",
        )?;
        let (place, offset) = (node.place().clone(), measure(node, "offset", axis)?);
        Ok(Self { place, is_division: true, axis, count, width, offset })
    }

    /// `along` is its `<replicate_along_axis>`.
    pub fn of_replica(node: &Node<'_>, along: &Node<'_>) -> Result<Self> {
        let mut axes = Vec::new();
        along.each(&mut |child| {
            for (name, _, axis) in AXES.into_iter().filter(|_| child.tag() == "direction") {
                axes.extend((child.number(name)? != 0.0).then_some(axis));
            }
            child.skip();
            Ok(())
        })?;
        let [axis] = axes[..] else {
            return Err(along.error("its <direction> must name one axis, as x=\"1\" does"));
        };
        let (count, mut width, mut offset) = (count_of(node)?, 0.0, 0.0);
        along.each(&mut |child| {
            match child.tag() {
                "width" => width = measure(child, "value", axis)?,
                "offset" => offset = measure(child, "value", axis)?,
                "direction" => {}
                _ => child.ignore(),
            }
            Ok(())
        })?;
        node.require(count > 0 && width > 0.0, "it needs a positive `number` and <width>")?;
        Ok(Self { place: node.place().clone(), is_division: false, axis, count, width, offset })
    }

    /// Each slice of a mother, with its place in her.
    pub fn of(&self, mother: &Solid) -> Result<Vec<(DAffine3, Arc<Solid>)>> {
        self.cut(mother).map_err(|cause| self.place.error(cause))
    }

    fn cut(&self, mother: &Solid) -> Result<Vec<(DAffine3, Arc<Solid>)>> {
        let Some(bounds) = mother.shape.as_ref().map(Shape::bounds) else { return Ok(Vec::new()) };
        if let Some(planes) = self.planes_of(&mother.kind) {
            return self.cut_at(planes, mother, bounds);
        }
        let (start, width, count) = self.steps(&mother.kind, bounds)?;
        let (mut slices, mut shared) = (Vec::new(), None);
        for from in (0..count).map(|k| start + k as f64 * width) {
            // A division's sector stays where its first copy has it, and a replica's is centred.
            let own_start = if self.is_division { start - self.offset } else { -width / 2.0 };
            let place = match self.axis {
                Axis::Cartesian(k) => {
                    DAffine3::from_translation(DVec3::AXES[k] * (from + width / 2.0))
                }
                Axis::Radius => DAffine3::IDENTITY,
                Axis::Azimuth => {
                    DAffine3::from_mat3(without_rounding(DMat3::from_rotation_z(from - own_start)))
                }
            };
            let solid = match (&shared, self.axis) {
                (Some(solid), _) => Arc::clone(solid),
                (None, Axis::Cartesian(k)) => Arc::new(layer(mother, bounds, place, k, width)?),
                (None, Axis::Radius) => Arc::new(ring(mother, bounds, [from, from + width])?),
                (None, Axis::Azimuth) => {
                    Arc::new(sector(mother, bounds, place, Sector { start: own_start, width })?)
                }
            };
            let are_alike = self.axis != Axis::Radius && !matches!(solid.kind, Kind::Other);
            shared = are_alike.then(|| solid.clone());
            slices.push((place, solid));
        }
        Ok(slices)
    }

    /// A division along z that gives no width cuts a polycone or a polyhedra at its planes.
    fn planes_of<'a>(&self, mother: &'a Kind) -> Option<&'a [f64]> {
        let (Kind::Revolved { planes, .. } | Kind::Polyhedra { planes, .. }) = mother else {
            return None;
        };
        let is_by_count = self.is_division && self.axis == Axis::Cartesian(2) && self.width == 0.0;
        (is_by_count && !planes.is_empty()).then_some(planes)
    }

    fn cut_at(
        &self,
        planes: &[f64],
        mother: &Solid,
        bounds: Bounds,
    ) -> Result<Vec<(DAffine3, Arc<Solid>)>> {
        require!(
            self.count + 1 == planes.len() && self.offset == 0.0,
            "without a `width` its mother is divided at her planes, so its `number` must be {} and its `offset` 0",
            planes.len() - 1
        );
        let slice = |&[from, to]: &[f64; 2]| {
            let place = DAffine3::from_translation(DVec3::Z * from.midpoint(to));
            let solid = match from == to {
                true => Solid { shape: None, kind: Kind::Other },
                false => layer(mother, bounds, place, 2, (to - from).abs())?,
            };
            Ok((place, Arc::new(solid)))
        };
        planes.array_windows().map(slice).collect()
    }

    /// Where the first slice starts, the width of each, and their number.
    fn steps(&self, mother: &Kind, bounds: Bounds) -> Result<(f64, f64, usize)> {
        let Self { count, width, offset, .. } = *self;
        if !self.is_division {
            let is_cartesian = matches!(self.axis, Axis::Cartesian(_));
            return Ok((
                if is_cartesian { -width * count as f64 / 2.0 } else { offset },
                width,
                count,
            ));
        }
        let (start, whole) = match (self.axis, mother) {
            (Axis::Cartesian(k), Kind::Box(_))
            | (
                Axis::Cartesian(k @ 2),
                Kind::Tube { .. } | Kind::Revolved { .. } | Kind::Polyhedra { .. } | Kind::Trd(_),
            ) => (bounds.min[k], bounds.size()[k]),
            (Axis::Cartesian(k), Kind::Trd(is_parallel)) if is_parallel[k] => {
                (bounds.min[k], bounds.size()[k])
            }
            (Axis::Radius, Kind::Tube { radii: [inner, outer], .. }) => (*inner, outer - inner),
            (Axis::Azimuth, Kind::Tube { sector, .. } | Kind::Revolved { sector, .. }) => {
                (sector.start, sector.width)
            }
            (Axis::Azimuth, Kind::Polyhedra { sector, sides, .. }) => {
                require!(
                    count == *sides && offset == 0.0,
                    "a polyhedra is divided into its sides, so the `number` must be {sides} and the `offset` 0"
                );
                return Ok((sector.start, sector.width / count as f64, count));
            }
            _ => {
                return Err(invalid!(
                    "this division is not supported; a box and a tube may be divided along any of their axes, a cone, a polycone and a polyhedra along z and phi, and a trd between parallel faces"
                ));
            }
        };
        let rest = whole - offset;
        let count = if count > 0 { count } else { (rest / width + 1e-9) as usize };
        let width = if width > 0.0 { width } else { rest / count as f64 };
        require!(
            offset >= 0.0
                && width > 0.0
                && (1..=GDML_PLACEMENTS).contains(&count)
                && width * count as f64 <= rest * (1.0 + 1e-9),
            "the division needs from 1 to {GDML_PLACEMENTS} slices, which must fit in their mother"
        );
        Ok((start + offset, width, count))
    }
}

/// A length that exceeds a mother's distance from her origin.
fn beyond(bounds: Bounds) -> f64 {
    1.25 * bounds.corners().iter().map(|corner| corner.length()).fold(0.0, f64::max)
}

fn layer(
    mother: &Solid,
    bounds: Bounds,
    place: DAffine3,
    axis: usize,
    width: f64,
) -> Result<Solid> {
    let mut half =
        if let Kind::Box(half) = mother.kind { half } else { DVec3::splat(beyond(bounds)) };
    half[axis] = width / 2.0;
    let slab = Shape::cuboid((-half).into(), half.into())?;
    match (&mother.kind, axis) {
        (Kind::Box(_), _) => Ok(Solid { shape: Some(slab), kind: Kind::Box(half) }),
        (Kind::Tube { radii, sector, .. }, 2) => tube_of(*radii, width / 2.0, *sector),
        _ => intersection(mother, place.inverse(), slab),
    }
}

fn ring(mother: &Solid, bounds: Bounds, radii: [f64; 2]) -> Result<Solid> {
    require!(radii[0] >= 0.0, "the offset of a radius cannot be negative");
    match mother.kind {
        Kind::Tube { half_length, sector, .. } => tube_of(radii, half_length, sector),
        _ => cut_by(mother, DAffine3::IDENTITY, tube_of(radii, beyond(bounds), Sector::FULL)?),
    }
}

fn sector(mother: &Solid, bounds: Bounds, place: DAffine3, sector: Sector) -> Result<Solid> {
    require!(
        sector.width <= TAU * (1.0 + 1e-9),
        "a slice is wider than a full turn; its `unit` may be missing"
    );
    match &mother.kind {
        Kind::Tube { radii, half_length, .. } => tube_of(*radii, *half_length, sector),
        Kind::Revolved { outline, .. } => revolved(outline.clone(), sector),
        _ => cut_by(mother, place, tube_of([0.0, beyond(bounds)], beyond(bounds), sector)?),
    }
}

fn cut_by(mother: &Solid, place: DAffine3, cutter: Solid) -> Result<Solid> {
    let shape = cutter.shape.ok_or(invalid!("a slice is empty"))?;
    intersection(mother, place.inverse(), shape)
}
