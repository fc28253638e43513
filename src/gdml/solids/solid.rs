//! A solid as a shape, with what its slices and its booleans need to know of it.

use std::f64::consts::TAU;
use std::sync::Arc;

use glam::DVec3;

use crate::error::Result;
use crate::gdml::document::Node;
use crate::mesh::{Form, Shape};

/// Looks up the solid that an attribute names.
pub(in crate::gdml) type Lookup<'a> = &'a dyn Fn(&Node<'_>, &str) -> Result<Arc<Solid>>;

/// A range of the azimuth.
#[derive(Clone, Copy, Debug)]
pub(in crate::gdml) struct Sector {
    pub start: f64,
    pub width: f64,
}

impl Sector {
    pub const FULL: Self = Self { start: 0.0, width: TAU };

    /// A slit that only the rounding of 2π has left could not be resolved.
    pub fn is_full(&self) -> bool {
        self.width > TAU - 1e-5
    }
}

#[derive(Clone, Debug)]
pub(in crate::gdml) enum Kind {
    /// With half its sides.
    Box(DVec3),
    Tube {
        radii: [f64; 2],
        half_length: f64,
        sector: Sector,
    },
    /// A cone or a polycone, with its polygon of radii and heights. Only a polycone has planes.
    Revolved {
        outline: Vec<[f64; 2]>,
        sector: Sector,
        planes: Vec<f64>,
    },
    Polyhedra {
        sector: Sector,
        sides: usize,
        planes: Vec<f64>,
    },
    /// With whether its sides across x, and those across y, are parallel.
    Trd([bool; 2]),
    Other,
}

#[derive(Clone, Debug)]
pub(in crate::gdml) struct Solid {
    /// There is none for an intersection that is empty.
    pub shape: Option<Shape>,
    pub kind: Kind,
}

impl Solid {
    /// The shapes that it combines, or else its triangles or the corners of its outline.
    pub fn size(&self) -> usize {
        match self.shape.as_ref().map(|shape| (shape, &shape.form)) {
            Some((shape, Form::Boolean(..))) => primitives_in(shape),
            Some((_, Form::Revolved(profile))) => profile.bands().count(),
            Some((_, Form::Mesh(mesh) | Form::Polyhedron(mesh))) => mesh.triangles().len(),
            _ => 1,
        }
    }
}

fn primitives_in(shape: &Shape) -> usize {
    let Form::Boolean(_, operands) = &shape.form else { return 1 };
    operands.iter().map(primitives_in).sum()
}

impl From<Shape> for Solid {
    fn from(shape: Shape) -> Self {
        Self { shape: Some(shape), kind: Kind::Other }
    }
}
