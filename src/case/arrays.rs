//! `[field.*]`: arrays of the user's, which the formulas of materials may name.

use ndarray::Array3;

use super::Context;
use super::document::{Node, Place};
use super::values::demand;
use crate::Formula;
use crate::error::Result;
use crate::io::input;
use crate::io::limits::DATA_BYTES;
use crate::io::npz::{Archive, Npy};
use crate::units::Dimension;

#[derive(Debug)]
pub(super) struct UserField {
    pub name: String,
    pub place: Place,
    pub corners: [[f64; 3]; 2],
    pub values: Array3<f64>,
}

impl Context<'_> {
    pub fn user_field(&self, name: &str, node: &Node) -> Result<UserField> {
        let table = node.table(&["file", "array", "from", "to"])?;
        let is_free =
            Formula::parse(name).is_err() && self.fields.iter().all(|field| field.0 != name);
        let is_word =
            Formula::parse_with(name, &[name]).is_ok_and(|formula| formula.fields().eq([name]));
        demand!(
            node,
            is_free && is_word,
            "a field's name is of letters, digits and `_`, and new to formulas"
        );
        let (file, corner) =
            (table.need("file")?, |key| table.need(key)?.vector(Dimension::LENGTH, 3..=3));
        let path = self.file(file)?;
        let array = if input::extension(&path) == "npz" {
            let array = table.or("array", name, Node::text)?;
            Archive::open(&path).and_then(|mut all| all.npy(array, DATA_BYTES))
        } else {
            table.forbid(&["array"], "only an .npz file has several arrays")?;
            Npy::read(&path)
        };
        let values = file.place.blame(array.and_then(|array| array.numbers()))?;
        let axes = values.ndim();
        let flat =
            |_| file.place.fault(format_args!("a field has three axes, and this array {axes}"));
        Ok(UserField {
            name: name.to_owned(),
            place: node.place.clone(),
            corners: [corner("from")?, corner("to")?],
            values: values.into_dimensionality().map_err(flat)?,
        })
    }
}
