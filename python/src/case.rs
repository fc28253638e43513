//! Makes a case of Python's values, and runs one into a folder.

use std::path::PathBuf;
use std::sync::Arc;

use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyFloat, PyInt, PyList, PyString};
use schlieren::Result;
use schlieren::case::{Case, CaseBuilder, Literal, Run};

use crate::arrays::reals;
use crate::devices::{PoolGuard, cluster};
use crate::worker::Worker;

/// Takes the plain values that `schlieren._values` makes.
pub fn literal(value: &Bound<'_, PyAny>) -> PyResult<Literal> {
    Ok(if let Ok(table) = value.cast::<PyDict>() {
        let entry =
            |(key, own): (Bound<'_, PyAny>, _)| Ok((key.extract::<String>()?, literal(&own)?));
        Literal::table(table.iter().map(entry).collect::<PyResult<Vec<_>>>()?)
    } else if let Ok(items) = value.cast::<PyList>() {
        Literal::list(items.iter().map(|own| literal(&own)).collect::<PyResult<Vec<_>>>()?)
    } else if value.is_instance_of::<PyBool>() {
        value.extract::<bool>()?.into()
    } else if value.is_instance_of::<PyInt>() {
        value.extract::<i128>()?.into()
    } else if value.is_instance_of::<PyFloat>() {
        value.extract::<f64>()?.into()
    } else if value.is_instance_of::<PyString>() {
        value.extract::<String>()?.into()
    } else {
        reals(value)?.into()
    })
}

/// The value for each dotted key, or none to remove it.
pub fn changes(all: &Bound<'_, PyDict>) -> PyResult<Vec<(String, Option<Literal>)>> {
    let change = |(key, value): (Bound<'_, PyAny>, Bound<'_, PyAny>)| {
        Ok((key.extract()?, (!value.is_none()).then(|| literal(&value)).transpose()?))
    };
    all.iter().map(change).collect()
}

/// A case that has not been read yet, and where it is to run.
#[pyclass(frozen, module = "_schlieren.native")]
pub struct Recipe {
    pub builder: Arc<CaseBuilder>,
    /// A builder of the same name that holds no array, to find the keys in later errors.
    pub namesake: CaseBuilder,
    pub devices: Option<Vec<usize>>,
    pub allows_kernels: bool,
}

#[pymethods]
impl Recipe {
    #[new]
    fn new(
        case: &Bound<'_, PyAny>,
        set: &Bound<'_, PyDict>,
        devices: Option<Vec<usize>>,
        allows_kernels: bool,
        awaits_photons: bool,
    ) -> PyResult<Self> {
        let (builder, namesake) = if case.is_instance_of::<PyDict>() {
            (CaseBuilder::literal(literal(case)?), CaseBuilder::text(""))
        } else {
            let builder = CaseBuilder::file(case.extract::<PathBuf>()?);
            (builder.clone(), builder)
        };
        let builder = if awaits_photons { builder.await_photons() } else { builder };
        let set = changes(set)?.into_iter();
        let builder = set.fold(builder, |builder, (key, value)| builder.set_value(&key, value));
        Ok(Self { builder: Arc::new(builder), namesake, devices, allows_kernels })
    }
}

/// Reads a case, and refuses its own kernels unless they are allowed.
pub fn read(builder: &CaseBuilder, allows_kernels: bool) -> Result<Case> {
    let case = builder.build()?;
    if allows_kernels { Ok(case) } else { case.forbid_kernels().map(|()| case) }
}

/// Does what `schlieren run` does.
#[pyfunction]
pub fn run_into(
    observer: &Bound<'_, PyAny>,
    recipe: &Recipe,
    folder: PathBuf,
    overwrite: bool,
    resume: bool,
) -> PyResult<()> {
    let (builder, devices) = (recipe.builder.clone(), recipe.devices.clone());
    let allows_kernels = recipe.allows_kernels;
    Worker::<()>::spawn(Some(recipe.namesake.clone()))?.call(observer, move |_, caller| {
        let (case, on) = (read(&builder, allows_kernels)?, PoolGuard(cluster(devices)?));
        let run = Run::new(&case, &on.0, folder).overwrite(overwrite).resume(resume);
        let run = run.interrupt(caller.interrupt.clone()).observer(|event| caller.tell(event));
        // SAFETY: `read` has refused any kernels that the caller has not vouched for.
        unsafe { run.allow_kernels() }.start().map(drop)
    })
}
