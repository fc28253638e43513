//! `<define>`, and the positions, rotations and scales that other elements hold or refer to.

use std::sync::Arc;

use glam::{DAffine3, DMat3, DVec3};

use super::node::{Matrix, Node, VectorKind};
use super::units::UnitKind;
use crate::error::Result;

pub(in crate::gdml) fn read_definitions(section: &Node<'_>) -> Result<()> {
    section.each(&mut |node| {
        let number = match node.tag() {
            "constant" | "variable" => node.number("value")?,
            "quantity" => node.number("value")? * node.unit("unit", UnitKind::Other, "1")?,
            "expression" => node.evaluate("its text", node.content())?,
            "matrix" => return define_matrix(node),
            tag => {
                let Some((kind, false)) = kind_of(tag) else {
                    node.ignore();
                    return Ok(());
                };
                let vector = read_vector(node, kind)?;
                node.scope.vectors.borrow_mut().insert((kind, node.name("name")?), vector);
                return Ok(());
            }
        };
        let earlier = node.scope.numbers.borrow_mut().insert(node.name("name")?, number);
        node.require(
            earlier.is_none_or(|own| own == number),
            "it is defined twice, with different values",
        )
    })
}

fn define_matrix(node: &Node<'_>) -> Result<()> {
    let values =
        node.required("values")?.split_whitespace().map(|own| node.evaluate("values", own));
    let (values, columns) = (values.collect::<Result<Vec<_>>>()?, node.integer("coldim")?);
    node.require(
        columns > 0 && values.len().is_multiple_of(columns as usize),
        format_args!(
            "its {} values do not make rows of {columns}; spaces separate them",
            values.len()
        ),
    )?;
    let matrix = Arc::new(Matrix { columns: columns as usize, values });
    node.scope.matrices.borrow_mut().insert(node.name("name")?, matrix);
    Ok(())
}

/// The kind of vector that a tag gives, and whether it does so by reference.
fn kind_of(tag: &str) -> Option<(VectorKind, bool)> {
    let kind = match tag.strip_suffix("ref").unwrap_or(tag) {
        "position" => VectorKind::Position,
        "rotation" => VectorKind::Rotation,
        "scale" => VectorKind::Scale,
        _ => return None,
    };
    Some((kind, tag.ends_with("ref")))
}

/// In metres or radians.
fn read_vector(node: &Node<'_>, kind: VectorKind) -> Result<DVec3> {
    let default = f64::from(kind == VectorKind::Scale);
    let [x, y, z] = ["x", "y", "z"].map(|axis| node.number_or(axis, default));
    let vector = DVec3::new(x?, y?, z?);
    Ok(match kind {
        VectorKind::Position => vector * node.unit("unit", UnitKind::Length, "mm")? / 1e3,
        VectorKind::Rotation => vector * node.unit("unit", UnitKind::Angle, "rad")?,
        VectorKind::Scale => vector,
    })
}

impl Node<'_> {
    /// The defined vector that an attribute names.
    pub fn vector(&self, attribute: &str, kind: VectorKind) -> Result<DVec3> {
        let key = (kind, self.name(attribute)?);
        let vector = self.scope.vectors.borrow().get(&key).copied();
        vector.ok_or_else(|| self.error(format_args!("`{}` is not defined before it", key.1)))
    }
}

/// What an element's children say of its position, its rotation and its scale.
#[derive(Clone, Copy)]
pub(in crate::gdml) struct Pose {
    pub position: DVec3,
    /// The angles about x, y and z.
    pub angles: DVec3,
    pub scale: DVec3,
}

impl Default for Pose {
    fn default() -> Self {
        Self { position: DVec3::ZERO, angles: DVec3::ZERO, scale: DVec3::ONE }
    }
}

impl Pose {
    /// Takes a child whose tag is such as `rotationref`, and notes any other as ignored.
    pub fn read(&mut self, child: &Node<'_>, tag: &str) -> Result<()> {
        let Some((kind, is_reference)) = kind_of(tag) else {
            child.ignore();
            return Ok(());
        };
        let vector =
            if is_reference { child.vector("ref", kind) } else { read_vector(child, kind) }?;
        match kind {
            VectorKind::Position => self.position = vector,
            VectorKind::Rotation => self.angles = vector,
            VectorKind::Scale => self.scale = vector,
        }
        Ok(())
    }

    /// The map of an operand of a boolean, which is turned by Rz·Ry·Rx.
    pub fn of_solid(&self) -> DAffine3 {
        self.turned_by(self.rotation())
    }

    /// The map of a placed volume, which is turned by the inverse of that.
    pub fn of_volume(&self) -> DAffine3 {
        self.turned_by(self.rotation().transpose())
    }

    fn turned_by(&self, rotation: DMat3) -> DAffine3 {
        DAffine3::from_mat3_translation(rotation * DMat3::from_diagonal(self.scale), self.position)
    }

    fn rotation(&self) -> DMat3 {
        let DVec3 { x, y, z } = self.angles;
        without_rounding(
            DMat3::from_rotation_z(z) * DMat3::from_rotation_y(y) * DMat3::from_rotation_x(x),
        )
    }
}

/// Makes right angles exact. The kernels are faster for shapes that stand along the axes.
pub(in crate::gdml) fn without_rounding(rotation: DMat3) -> DMat3 {
    let exact = |own: f64| if (own - own.round()).abs() < 1e-13 { own.round() } else { own };
    DMat3::from_cols_array(&rotation.to_cols_array().map(exact))
}
