//! A part's shape as a tree of booleans over primitives, in its body's frame.

use std::borrow::Cow;

use glam::{DVec2, DVec3};

use super::body::{Part, PartForm};
use super::host_mesh::HostMesh;
use super::primitives::{ExactPrimitive, SurfacePoint, exact_primitive};
use crate::error::Result;
use crate::mesh::{Bounds, Form, Operation, Shape};

/// A ray holds the crossings of so many operands.
pub(super) const MAX_OPERANDS: usize = 16;

pub(super) enum Leaf<'a> {
    Exact(ExactPrimitive),
    Mesh(HostMesh<'a>),
}

pub(super) enum ShapeTree<'a> {
    Leaf(Leaf<'a>),
    Boolean(Operation, Vec<Self>),
}

/// A term of a boolean's formula, in postfix order.
pub(super) enum Term {
    /// The next of its leaves.
    Leaf,
    /// On the last two results.
    Operator(Operation),
}

impl<'a> ShapeTree<'a> {
    pub fn new(part: &'a Part) -> Result<Self> {
        Ok(match &part.form {
            PartForm::Mesh(mesh) => Self::Leaf(Leaf::Mesh(HostMesh::new(Cow::Borrowed(mesh)))),
            PartForm::Exact(shape) => Self::of(shape)?,
            PartForm::Voxels(grid, _) => Self::Leaf(Leaf::Exact(grid.primitive())),
        })
    }

    pub fn of(shape: &Shape) -> Result<Self> {
        if let Form::Boolean(operation, _) = shape.form {
            let operands = shape.operands().map(|own| Self::of(&own));
            return Ok(Self::Boolean(operation, operands.collect::<Result<_>>()?));
        }
        Ok(Self::Leaf(match exact_primitive(shape) {
            Some(primitive) => Leaf::Exact(primitive),
            None => Leaf::Mesh(HostMesh::new(Cow::Owned(shape.to_mesh(3)?))),
        }))
    }

    pub fn formula(&self) -> Vec<Term> {
        match self {
            Self::Leaf(_) => vec![Term::Leaf],
            Self::Boolean(operation, operands) => (operands.iter().enumerate())
                .flat_map(|(index, own)| {
                    own.formula()
                        .into_iter()
                        .chain((index > 0).then_some(Term::Operator(*operation)))
                })
                .collect(),
        }
    }

    /// In the order of the formula.
    pub fn leaves(&self) -> Vec<&Leaf<'a>> {
        match self {
            Self::Leaf(leaf) => vec![leaf],
            Self::Boolean(_, operands) => operands.iter().flat_map(Self::leaves).collect(),
        }
    }

    /// Whether it is a boolean of a few exact primitives.
    pub fn is_small_boolean(&self) -> bool {
        let is_small = |leaves: Vec<&Leaf<'_>>| {
            leaves.len() <= MAX_OPERANDS && leaves.iter().all(|own| matches!(own, Leaf::Exact(_)))
        };
        matches!(self, Self::Boolean(..)) && is_small(self.leaves())
    }

    /// Whether it may be joined from pieces, between which rounding can leave a crack. What is
    /// `subtracted` is joined where it would otherwise be cut.
    pub fn has_joints(&self, subtracted: bool) -> bool {
        let Self::Boolean(operation, operands) = self else {
            return matches!(self, Self::Leaf(Leaf::Mesh(_)));
        };
        let flips = |n: usize| n > 0 && *operation == Operation::Difference;
        (*operation == Operation::Union) != subtracted
            || operands.iter().enumerate().any(|(n, own)| own.has_joints(subtracted != flips(n)))
    }

    /// Negative inside. Its magnitude is at most the distance to the surface.
    pub fn signed_distance(&self, point: DVec3) -> f64 {
        self.evaluate(&|leaf| match leaf {
            Leaf::Exact(primitive) => primitive.signed_distance(point),
            Leaf::Mesh(mesh) => mesh.signed_distance(point),
        })
    }

    pub fn contains(&self, point: DVec3) -> bool {
        let sign = self.evaluate(&|leaf| match leaf {
            Leaf::Exact(primitive) => primitive.signed_distance(point),
            Leaf::Mesh(mesh) if mesh.contains(point) => -1.0,
            Leaf::Mesh(_) => 1.0,
        });
        sign < 0.0
    }

    fn evaluate(&self, of_leaf: &dyn Fn(&Leaf<'a>) -> f64) -> f64 {
        match self {
            Self::Leaf(leaf) => of_leaf(leaf),
            Self::Boolean(operation, operands) => {
                let combine = |first: f64, next: f64| match operation {
                    Operation::Union => first.min(next),
                    Operation::Difference => first.max(-next),
                    Operation::Intersection => first.max(next),
                };
                let values = operands.iter().map(|own| own.evaluate(of_leaf));
                values.reduce(combine).unwrap_or(f64::INFINITY)
            }
        }
    }
}

impl Leaf<'_> {
    /// A mesh's patches are its triangles.
    pub fn patches(&self) -> usize {
        match self {
            Self::Exact(primitive) => primitive.shape.patches(),
            Self::Mesh(mesh) => mesh.triangle_count(),
        }
    }

    pub fn on_patch(&self, patch: usize, at: DVec2) -> SurfacePoint {
        match self {
            Self::Exact(primitive) => primitive.on_patch(patch, at),
            Self::Mesh(own) => own.mesh.on_triangle(patch, at),
        }
    }
}

/// For each primitive of a shape, a box that holds all of the shape's faces that it has. That is
/// its own box, cut by those of the booleans around it.
pub(super) fn boxes_of_faces(shape: &Shape) -> Vec<Bounds> {
    let own = shape.bounds();
    let inner = shape.operands().flat_map(|operand| boxes_of_faces(&operand));
    match shape.form {
        Form::Boolean(..) => inner.map(|inner| inner.within(own)).collect(),
        _ => vec![own],
    }
}

/// A low-discrepancy sequence in the unit cube, by the inverse powers of the root of x⁴ = x + 1.
pub(super) fn spread_point(n: usize) -> DVec3 {
    (DVec3::new(0.819_172_513_396, 0.671_043_606_704, 0.549_700_477_902) * n as f64).fract()
}

/// An estimate of the share of its bounding box that a closed shape fills.
pub(in crate::photon) fn filled_share(shape: &Shape) -> Result<f64> {
    const POINTS: usize = 1 << 15;
    let (tree, bounds) = (ShapeTree::of(shape)?, shape.bounds());
    let point = |n| DVec3::from(bounds.min) + spread_point(n) * DVec3::from(bounds.size());
    Ok((1..=POINTS).filter(|&n| tree.contains(point(n))).count() as f64 / POINTS as f64)
}
