//! A part's shape as a tree of booleans over primitives, in its body's frame.

use std::borrow::Cow;

use glam::{DVec2, DVec3};

use super::body::{Part, PartForm};
use super::host_mesh::HostMesh;
use super::primitives::{ExactPrimitive, SurfacePoint, exact_primitive};
use crate::error::Result;
use crate::mesh::{Form, Operation, Shape};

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

    fn of(shape: &Shape) -> Result<Self> {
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

/// An estimate of the share of its bounding box that a closed shape fills.
pub(in crate::photon) fn filled_share(shape: &Shape) -> Result<f64> {
    const POINTS: u32 = 1 << 15;
    // The powers of the inverse of the root of x⁴ = x + 1 make a low-discrepancy sequence.
    const STRIDE: DVec3 = DVec3::new(0.819_172_513_396, 0.671_043_606_704, 0.549_700_477_902);
    let (tree, bounds) = (ShapeTree::of(shape)?, shape.bounds());
    let point =
        |n| DVec3::from(bounds.min) + (STRIDE * f64::from(n)).fract() * DVec3::from(bounds.size());
    Ok((1..=POINTS).filter(|&n| tree.contains(point(n))).count() as f64 / f64::from(POINTS))
}
