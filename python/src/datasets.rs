//! Hands results to NumPy without copying them.

use numpy::IntoPyArray;
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use schlieren::output::{Dataset, Values};

/// In Python it is a dict of files, each of which is a dict of arrays. A column of names is a pair of
/// its indices and its names.
#[derive(Default)]
pub struct Datasets(Vec<Dataset<'static>>);

impl Datasets {
    pub fn add<'a>(&mut self, more: impl IntoIterator<Item = Dataset<'a>>) {
        self.0.extend(more.into_iter().map(Dataset::into_owned));
    }
}

impl<'py> IntoPyObject<'py> for Datasets {
    type Target = PyDict;
    type Output = Bound<'py, PyDict>;
    type Error = PyErr;

    fn into_pyobject(self, py: Python<'py>) -> PyResult<Self::Output> {
        let files = PyDict::new(py);
        for dataset in self.0 {
            let arrays = PyDict::new(py);
            for (name, values) in dataset.arrays {
                arrays.set_item(name, array(py, values)?)?;
            }
            files.set_item(dataset.file_name, arrays)?;
        }
        Ok(files)
    }
}

fn array<'py>(py: Python<'py>, values: Values<'_>) -> PyResult<Bound<'py, PyAny>> {
    Ok(match values {
        Values::Float32(own) => own.into_owned().into_pyarray(py).into_any(),
        Values::Float64(own) => own.into_owned().into_pyarray(py).into_any(),
        Values::Int32(own) => own.into_owned().into_pyarray(py).into_any(),
        Values::Int64(own) => own.into_owned().into_pyarray(py).into_any(),
        Values::UInt32(own) => own.into_owned().into_pyarray(py).into_any(),
        Values::UInt64(own) => own.into_owned().into_pyarray(py).into_any(),
        Values::Names(indices, names) => (indices.into_pyarray(py), names).into_bound_py_any(py)?,
    })
}
