//! Keys that hold an array of numbers, or the name of a file or else its arrays.

use ndarray::{ArrayD, Dimension};
use serde_json::{Value as Json, json};

use super::kinds::{Definitions, Form, Kind};
use super::schema::reference;
use super::values::Value;
use crate::case::literal::{Content, Literal, SharedArray};
use crate::case::tree::Node;
use crate::error::{Result, invalid};
use crate::io::table::{NumericTable, TableSpec};

/// An array of plain numbers with any number of axes, which a case file writes as nested lists.
#[derive(Clone, Debug)]
pub struct Numbers(Literal);

impl<D: Dimension> From<ndarray::Array<f64, D>> for Numbers {
    fn from(array: ndarray::Array<f64, D>) -> Self {
        Self(array.into())
    }
}

impl<T: Into<Literal>> From<Vec<T>> for Numbers {
    fn from(rows: Vec<T>) -> Self {
        Self(Literal::list(rows))
    }
}

impl Kind for Numbers {
    const FORM: Form = Form::List;

    fn schema(definitions: &mut Definitions) -> Json {
        reference(definitions, "numbers", |definitions| {
            let item = json!({ "anyOf": [{ "type": "number" }, Self::schema(definitions)] });
            json!({ "type": "array", "items": item })
        })
    }

    fn into_literal(self) -> Literal {
        self.0
    }
}

/// The name of a file or of an input, or in its place the array or the table of arrays that it would
/// hold.
#[derive(Clone, Debug)]
pub struct File(Literal);

impl<T: Into<Literal>> From<T> for File {
    fn from(value: T) -> Self {
        Self(value.into())
    }
}

impl Kind for File {
    const FORM: Form = Form::Scalar;

    fn schema(definitions: &mut Definitions) -> Json {
        reference(definitions, "file", |definitions| {
            let array = Numbers::schema(definitions);
            let column = json!({ "anyOf": [{ "type": "number" }, array] });
            let table = json!({ "type": "object", "additionalProperties": column });
            json!({ "anyOf": [{ "type": "string" }, array, table] })
        })
    }

    fn into_literal(self) -> Literal {
        self.0
    }
}

impl Value<'_, Numbers> {
    pub fn numbers(self) -> Result<SharedArray> {
        if let Content::Array(array) = &self.node.content {
            return Ok(array.clone());
        }
        let (mut shape, mut values, mut first) = (Vec::new(), Vec::new(), Some(self.node));
        while let Some(items) = first.map(Node::items).transpose()?.flatten() {
            shape.push(items.len());
            first = items.first();
        }
        self.flatten(&shape, &mut values)?;
        let array = ArrayD::from_shape_vec(shape, values);
        array.map(ArrayD::into_shared).map_err(|cause| self.location.error(cause))
    }

    fn flatten(self, shape: &[usize], values: &mut Vec<f64>) -> Result<()> {
        let Some((&length, inner)) = shape.split_first() else {
            values.push(match self.node.content {
                Content::Integer(number) => number as f64,
                Content::Float(number) => number,
                _ => return Err(self.unexpected("a plain number")),
            });
            return Ok(());
        };
        let items = self.node.items()?.filter(|items| items.len() == length);
        let items = items.ok_or_else(|| self.unexpected(format_args!("a list of {length}")))?;
        items.iter().try_for_each(|item| Self::new(item).flatten(inner, values))
    }

    /// An array of the shape `(n, 3)`.
    pub fn triples(self) -> Result<Vec<[f64; 3]>> {
        let array = self.numbers()?;
        let [_, 3] = array.shape() else { return Err(self.unexpected("rows of 3 numbers")) };
        Ok(array.rows().into_iter().map(|row| [row[0], row[1], row[2]]).collect())
    }
}

impl<'a> Value<'a, File> {
    /// Whether it holds the data itself, and names no file.
    pub fn is_inline(self) -> bool {
        !self.has_form(Form::Scalar)
    }

    /// What messages call it.
    pub fn label(self) -> &'a str {
        self.text().unwrap_or(if self.has_form(Form::List) { "the array" } else { "the table" })
    }

    pub fn inline_array(self) -> Result<SharedArray> {
        match self.has_form(Form::List) {
            true => self.cast::<Numbers>().numbers(),
            false => Err(self.unexpected("the name of a file, or one array")),
        }
    }

    pub fn inline_table(self, expected: TableSpec<'_>) -> Result<NumericTable> {
        let entries = self.entries().map_err(|_| {
            self.unexpected("the name of a file, or a table with an array for each column")
        })?;
        let arrays = entries.iter().map(|(name, node)| {
            let array = move || Value::<Numbers>::new(node).numbers();
            (name.as_str(), move || {
                array().map_err(|_| invalid!("`{name}` is no array of numbers"))
            })
        });
        self.location.wrap(NumericTable::of_arrays(self.label(), arrays, expected))
    }
}
