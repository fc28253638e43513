//! `[field.*]`: arrays of the user's, which the formulas of materials may name.

use std::fs::File;

use ndarray::Array3;
use ndarray_npy::{NpzReader, ReadNpyExt};

use super::Context;
use super::document::{Node, Place};
use super::values::demand;
use crate::Formula;
use crate::error::{Error, Result, invalid};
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
        let path = file.path(self.folder)?;
        let open = || File::open(&path).map_err(|cause| Error::unreadable(&path, cause));
        let unfit = |cause: &dyn std::fmt::Display| {
            invalid!("{} has no such array of floats with three axes: {cause}", path.display())
        };
        let widen = |narrow: Array3<f32>| narrow.mapv(f64::from);
        let values = if path.extension().is_some_and(|end| end.eq_ignore_ascii_case("npz")) {
            let array = table.or("array", name, Node::text)?;
            open().and_then(|file| {
                let mut all = NpzReader::new(file).map_err(|cause| unfit(&cause))?;
                all.by_name(array)
                    .map(widen)
                    .or_else(|_| all.by_name(array))
                    .map_err(|cause| unfit(&format_args!("`{array}`: {cause}")))
            })
        } else {
            table.forbid(&["array"], "only an .npz file has several arrays")?;
            let wide = |_| Array3::read_npy(open()?).map_err(|cause| unfit(&cause));
            open().and_then(|file| Array3::read_npy(file).map(widen).or_else(wide))
        };
        Ok(UserField {
            name: name.to_owned(),
            place: node.place.clone(),
            corners: [corner("from")?, corner("to")?],
            values: file.place.blame(values)?,
        })
    }
}
