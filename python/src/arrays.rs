//! Copies NumPy's arrays, since work may go on after Ctrl-C has returned to Python.

use numpy::{PyReadonlyArray1, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::exceptions::{PyMemoryError, PyValueError};
use pyo3::intern;
use pyo3::prelude::*;
use schlieren::ndarray::ArrayD;

/// An array of any real type and memory order as `f64`. A large one comes in parts, between which
/// other threads and signals get their turn.
pub fn reals(array: &Bound<'_, PyAny>) -> PyResult<ArrayD<f64>> {
    let (py, untyped, mut values) = (array.py(), array.cast::<PyUntypedArray>()?, Vec::new());
    values.try_reserve_exact(untyped.len()).map_err(|_| {
        PyMemoryError::new_err(format!("no memory for an array of the shape {:?}", untyped.shape()))
    })?;
    let parts = py.import(intern!(py, "schlieren._values"))?;
    for part in parts.call_method1(intern!(py, "parts"), (array,))?.try_iter()? {
        values.extend_from_slice(part?.extract::<PyReadonlyArray1<'_, f64>>()?.as_slice()?);
    }
    ArrayD::from_shape_vec(untyped.shape(), values)
        .map_err(|cause| PyValueError::new_err(cause.to_string()))
}
