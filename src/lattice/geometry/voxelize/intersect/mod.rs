//! Intersections of the lines through the cells' centres with a shape's surface.
//!
//! In this folder the centre of each cell lies at its index, and a two-dimensional grid lies in the
//! plane z = 0.

mod boolean;
mod lines;
mod quadric;
mod revolved;
mod triangles;

use glam::IVec3;

pub use lines::LineCrossing;

use self::boolean::CsgTree;
use self::lines::GridLines;
use self::quadric::Quadric;
use self::revolved::Revolved;
use self::triangles::Triangles;
use crate::error::Result;
use crate::mesh::{Form, Profile, SEGMENTS, Shape, Transform};

/// A surface within this share of a cell from a face of the grid counts as lying on that face.
pub const ON_FACE: f64 = 0.01;

enum SurfaceForm {
    Quadric(Quadric),
    Revolved(Revolved),
    Triangles(Triangles),
    /// The tree, and the surfaces of its leaves.
    Boolean(CsgTree, Vec<SurfaceForm>),
}

impl SurfaceForm {
    fn new(shape: &Shape, dimensions: usize) -> Result<Self> {
        Ok(match &shape.form {
            Form::Sphere | Form::Cylinder => Self::Quadric(Quadric::new(shape)),
            Form::Revolved(own) => Self::Revolved(Revolved::new(shape, own, dimensions)),
            Form::Cuboid(_) | Form::Mesh(_) | Form::Polyhedron(_) => {
                Self::Triangles(Triangles::new(&shape.to_mesh(SEGMENTS)?, dimensions)?)
            }
            Form::Boolean(..) => {
                let cylinder = Profile::cylinder();
                let leaf = |leaf: &Shape| match leaf.form {
                    // Its ends must settle ties as the faces do with which they are flush.
                    Form::Cylinder => {
                        Ok(Self::Revolved(Revolved::new(leaf, &cylinder, dimensions)))
                    }
                    _ => Self::new(leaf, dimensions),
                };
                let leaves = shape.primitives().iter().map(leaf).collect::<Result<_>>()?;
                Self::Boolean(CsgTree::new(shape), leaves)
            }
        })
    }

    fn crossings(&self, lines: GridLines) -> Vec<LineCrossing> {
        match self {
            Self::Quadric(own) => own.crossings(lines),
            Self::Revolved(own) => own.crossings(lines),
            Self::Triangles(own) => own.crossings(lines),
            Self::Boolean(tree, leaves) => {
                tree.combine(leaves.iter().map(|leaf| leaf.crossings(lines)), lines.along)
            }
        }
    }
}

/// A shape's surface on a grid.
pub struct GridSurface {
    form: SurfaceForm,
    pub size: [usize; 3],
}

impl GridSurface {
    pub fn new(shape: &Shape, size: [usize; 3], dimensions: usize) -> Result<Self> {
        let half = [-0.5, -0.5, if dimensions == 3 { -0.5 } else { 0.0 }];
        let shape = shape.transformed(&Transform::translation(half));
        Ok(Self { form: SurfaceForm::new(&shape, dimensions)?, size })
    }

    /// Makes flat faces that nearly lie on the grid's planes count as if they did. The operands of
    /// a boolean stay where they are, since those that are flush must remain so.
    pub fn align(&mut self, dimensions: usize) {
        if let SurfaceForm::Triangles(triangles) = &mut self.form {
            triangles.align(dimensions);
        }
    }

    /// Every crossing of the lines along this direction that come near the grid.
    pub fn crossings(&self, along: IVec3) -> Vec<LineCrossing> {
        self.form.crossings(GridLines::new(along, self.size))
    }
}
