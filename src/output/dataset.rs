//! The content of a result file, as named arrays.

use std::path::Path;

use ndarray::{Array, Array1, Array2, ArrayView, CowArray, Dimension, IxDyn};

use super::surface::Surface;
use crate::Columns;
use crate::error::{Result, invalid};
use crate::io::npz::Npz;

/// The arrays or the columns of one file of a run. This serves the Python package, and is not part
/// of the API.
#[derive(Clone, Debug)]
pub struct Dataset<'a> {
    /// The file's name in a folder of results. A series of VTK files has that of its collection.
    pub file_name: String,
    /// In the file's order.
    pub arrays: Vec<(String, Values<'a>)>,
}

macro_rules! values {
    ($($variant:ident($element:ty)),*) => {
        /// An array of any type that results have.
        #[derive(Clone, Debug)]
        #[allow(missing_docs)]
        pub enum Values<'a> {
            $($variant(CowArray<'a, $element, IxDyn>),)*
            /// For each row, an index into some names.
            Names(Array1<i32>, Vec<String>),
        }

        $(impl<D: Dimension> From<Array<$element, D>> for Values<'_> {
            fn from(array: Array<$element, D>) -> Self {
                Self::$variant(array.into_dyn().into())
            }
        }

        impl<'a, D: Dimension> From<ArrayView<'a, $element, D>> for Values<'a> {
            fn from(view: ArrayView<'a, $element, D>) -> Self {
                Self::$variant(view.into_dyn().into())
            }
        })*

        impl Values<'_> {
            fn into_owned(self) -> Values<'static> {
                match self {
                    $(Self::$variant(array) => array.into_owned().into(),)*
                    Self::Names(indices, names) => Values::Names(indices, names),
                }
            }

            fn add_to(&self, file: Npz, name: &str) -> Result<Npz> {
                match self {
                    $(Self::$variant(array) => file.add(name, array),)*
                    Self::Names(..) => Err(invalid!("an .npz file cannot hold the text of `{name}`")),
                }
            }
        }
    };
}

values!(Float32(f32), Float64(f64), Int32(i32), Int64(i64), UInt32(u32), UInt64(u64));

impl<'a> Dataset<'a> {
    pub(crate) fn new(file_name: impl Into<String>) -> Self {
        Self { file_name: file_name.into(), arrays: Vec::new() }
    }

    pub(crate) fn of_columns(file_name: impl Into<String>, columns: &Columns) -> Self {
        let add = |all: Self, (name, values): (&str, &[f64])| {
            all.with(name, Array1::from(values.to_vec()))
        };
        columns.iter().fold(Self::new(file_name), add)
    }

    /// The arrays have the names that VTK gives them.
    pub(crate) fn of_surface(name: &str, surface: &Surface) -> Result<Self> {
        let polygons = surface.polygons();
        let ends = polygons.iter().scan(0, |end, polygon| {
            *end += polygon.len() as i64;
            Some(*end)
        });
        let corners = polygons.iter().flatten().map(|&corner| i64::from(corner));
        let mesh = (Self::new(name).with("position", Array2::from(surface.points().to_vec())))
            .with("connectivity", Array1::from_iter(corners))
            .with("offsets", Array1::from_iter(ends));
        let add = |all: Self, name| Ok(all.with(name, surface.field(name)?.to_owned()));
        surface.field_names().into_iter().try_fold(mesh, add)
    }

    pub(crate) fn with(mut self, name: &str, values: impl Into<Values<'a>>) -> Self {
        self.arrays.push((name.to_owned(), values.into()));
        self
    }

    /// Adds the coordinates along each axis as `x`, `y` and `z`.
    pub(crate) fn with_axes(self, axes: impl IntoIterator<Item = Array1<f64>>) -> Self {
        ["x", "y", "z"].into_iter().zip(axes).fold(self, |all, (name, own)| all.with(name, own))
    }

    /// Copies the arrays that it borrows.
    pub fn into_owned(self) -> Dataset<'static> {
        let arrays = self.arrays.into_iter().map(|(name, values)| (name, values.into_owned()));
        Dataset { file_name: self.file_name, arrays: arrays.collect() }
    }

    pub(crate) fn write_npz(&self, path: &Path) -> Result<()> {
        let add = |file, (name, values): &(String, Values<'_>)| values.add_to(file, name);
        self.arrays.iter().try_fold(Npz::create(path)?, add)?.finish()
    }
}
