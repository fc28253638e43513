//! The solids that are made of others: booleans, and scaled and reflected ones.

use glam::{DAffine3, DVec3};

use super::dimensions::Dimensions;
use super::solid::{Kind, Lookup, Solid};
use crate::error::{Result, require};
use crate::gdml::document::{Node, Pose};
use crate::io::limits::{BOOLEAN_PRIMITIVES, GDML_BOOLEAN_NESTING};
use crate::mesh::{Form, Operation, Shape, Transform};

/// The kernels hold a boolean's pending operands in the bits of one word.
const MAX_PENDING: usize = 32;

/// The size of a boolean's tree.
struct Size {
    primitives: usize,
    nesting: usize,
    pending: usize,
}

impl Size {
    fn of(shape: &Shape) -> Self {
        let Form::Boolean(_, operands) = &shape.form else {
            return Self { primitives: 1, nesting: 0, pending: 1 };
        };
        operands.iter().map(Self::of).fold(
            Self { primitives: 0, nesting: 0, pending: 0 },
            |all, own| Self {
                nesting: all.nesting.max(own.nesting + 1),
                pending: all.pending.max(own.pending + usize::from(all.primitives > 0)),
                primitives: all.primitives + own.primitives,
            },
        )
    }
}

/// `None` is the empty solid.
fn combine(
    first: Option<Shape>,
    operation: Operation,
    second: Option<Shape>,
) -> Result<Option<Shape>> {
    let (first, second) = match (first, operation, second) {
        (Some(first), _, Some(second)) => (first, second),
        (first, Operation::Union, second) => return Ok(first.or(second)),
        (first, Operation::Difference, _) => return Ok(first),
        (_, Operation::Intersection, _) => return Ok(None),
    };
    let shape = first.combined(operation, second);
    let Size { primitives, nesting, pending } = Size::of(&shape);
    require!(
        primitives <= BOOLEAN_PRIMITIVES,
        "at most {BOOLEAN_PRIMITIVES} shapes may be combined into one"
    );
    require!(
        nesting <= GDML_BOOLEAN_NESTING && pending <= MAX_PENDING,
        "booleans may be nested {GDML_BOOLEAN_NESTING} deep in their first operands, and {MAX_PENDING} deep in their second"
    );
    let is_empty = operation == Operation::Intersection && shape.bounds().size().contains(&0.0);
    Ok(Some(shape).filter(|_| !is_empty))
}

fn moved(solid: &Solid, map: DAffine3) -> Option<Shape> {
    solid.shape.as_ref().map(|shape| shape.transformed(&Transform(map)))
}

/// What lies in both of two solids, after the first has been moved.
pub(in crate::gdml) fn intersection(first: &Solid, map: DAffine3, second: Shape) -> Result<Solid> {
    Ok(Solid {
        shape: combine(moved(first, map), Operation::Intersection, Some(second))?,
        kind: Kind::Other,
    })
}

pub(super) fn pair(node: &Node<'_>, operation: Operation, lookup: Lookup<'_>) -> Result<Solid> {
    let (mut operands, mut poses) = ([None, None], [Pose::default(); 2]);
    node.each(&mut |child| {
        match (child.tag(), child.tag().strip_prefix("first")) {
            ("first", _) => operands[0] = Some(lookup(child, "ref")?),
            ("second", _) => operands[1] = Some(lookup(child, "ref")?),
            (_, Some(tag)) => poses[0].read(child, tag)?,
            (tag, None) => poses[1].read(child, tag)?,
        }
        Ok(())
    })?;
    let [Some(first), Some(second)] = operands else {
        return Err(node.error("it needs a <first> and a <second>"));
    };
    node.require(
        poses.iter().all(|own| own.scale == DVec3::ONE),
        "an operand has no <scale>; make it a scaledSolid",
    )?;
    let shape =
        combine(moved(&first, poses[0].of_solid()), operation, moved(&second, poses[1].of_solid()));
    Ok(Solid { shape: node.wrap(shape)?, kind: Kind::Other })
}

/// The solid that a child with this tag names, in the pose that the other children give.
fn posed(node: &Node<'_>, tag: &str, lookup: Lookup<'_>) -> Result<Option<Shape>> {
    let (mut solid, mut pose) = (None, Pose::default());
    node.each(&mut |child| match child.tag() == tag {
        true => lookup(child, "ref").map(|own| solid = Some(own)),
        false => pose.read(child, child.tag()),
    })?;
    let solid = solid.ok_or_else(|| node.error(format_args!("<{tag}> is missing")))?;
    node.wrap(Transform::scaling(pose.scale.into())).map(|_| moved(&solid, pose.of_solid()))
}

pub(super) fn multi_union(node: &Node<'_>, lookup: Lookup<'_>) -> Result<Solid> {
    let mut shapes = node.all("multiUnionNode", |own| posed(own, "solid", lookup))?.into_iter();
    node.require(shapes.len() > 0, "it has no <multiUnionNode>")?;
    let shape = shapes.try_fold(None, |all, next| combine(all, Operation::Union, next));
    Ok(Solid { shape: node.wrap(shape)?, kind: Kind::Other })
}

pub(super) fn scaled(node: &Node<'_>, lookup: Lookup<'_>) -> Result<Solid> {
    Ok(Solid { shape: posed(node, "solidref", lookup)?, kind: Kind::Other })
}

pub(super) fn reflected(node: &Node<'_>, lookup: Lookup<'_>) -> Result<Solid> {
    let (own, mut pose) = (Dimensions::new(node, &[])?, Pose::default());
    for (k, axis) in ["x", "y", "z"].into_iter().enumerate() {
        pose.position[k] = own.length(&format!("d{axis}"))?;
        pose.angles[k] = own.angle(&format!("r{axis}"))?;
        pose.scale[k] = node.number_or(&format!("s{axis}"), 1.0)?;
    }
    node.wrap(Transform::scaling(pose.scale.into()))?;
    // Geant4 undoes the rotation and the translation, and then reflects.
    let map =
        DAffine3::from_scale(pose.scale) * Pose { scale: DVec3::ONE, ..pose }.of_solid().inverse();
    Ok(Solid { shape: moved(&*lookup(node, "solid")?, map), kind: Kind::Other })
}
