//! The library's errors as Python's exceptions.

use std::any::Any;

use pyo3::exceptions::{PyKeyboardInterrupt, PyOSError};
use pyo3::{PyErr, import_exception};
use schlieren::Error;

mod python {
    use super::import_exception;

    import_exception!(schlieren.errors, Error);
    import_exception!(schlieren.errors, CaseError);
    import_exception!(schlieren.errors, DeviceError);
    import_exception!(schlieren.errors, DivergedError);
}

/// `key` is the one at fault, if the error is about the case.
pub fn exception(error: Error, key: Option<String>) -> PyErr {
    let message = error.to_string();
    match error {
        Error::Input(_) => python::CaseError::new_err((message, key)),
        Error::Diverged { step, cell, scalar, .. } => {
            let key = scalar.map_or("flow".to_owned(), |name| format!("flow.scalar.{name}"));
            python::DivergedError::new_err((message, key, step, cell))
        }
        Error::Interrupted(_) => PyKeyboardInterrupt::new_err(message),
        // The number selects the subclass, such as `PermissionError`.
        Error::Write { source, .. } => match source.raw_os_error() {
            Some(number) => PyOSError::new_err((number, message)),
            None => PyOSError::new_err(message),
        },
        _ => python::DeviceError::new_err((message, key)),
    }
}

/// PyO3's own exception for a panic would pass through `except Exception`.
pub fn internal(panic: &(dyn Any + Send)) -> PyErr {
    let text = panic.downcast_ref::<String>().map(String::as_str);
    let cause = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no reason is known");
    python::Error::new_err((format!("schlieren has a fault, so please report this: {cause}"),))
}
