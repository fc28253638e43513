//! `_schlieren.native`, the extension module under the Python package. It holds no physics: it turns
//! Python's values into a case, does the work on a thread, and hands the results to NumPy.

// Only Python sees these types.
#![allow(missing_debug_implementations)]

mod arrays;
mod case;
mod datasets;
mod devices;
mod errors;
mod process;
mod simulation;
mod sink;
mod worker;

use pyo3::prelude::*;

#[pymodule]
mod native {
    use std::ffi::OsString;

    use pyo3::prelude::*;

    #[pymodule_export]
    use super::case::{Recipe, run_into};
    #[pymodule_export]
    use super::devices::devices;
    #[pymodule_export]
    use super::simulation::{Engine, Figures};
    #[pymodule_export]
    use super::worker::finish_work;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pymodule_init]
    fn init(_module: &Bound<'_, PyModule>) -> PyResult<()> {
        // The module has a standard library of its own, so this affects no other.
        schlieren::cli::silence_caught_panics();
        Ok(())
    }

    /// Runs the `schlieren` command, and returns its exit status.
    #[pyfunction]
    fn command(py: Python<'_>) -> PyResult<u8> {
        let arguments: Vec<OsString> = py.import("sys")?.getattr("argv")?.extract()?;
        super::process::restore_default_interrupt();
        Ok(py.detach(|| schlieren::cli::main(arguments)))
    }
}
