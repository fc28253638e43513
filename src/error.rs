//! The crate's one error type, and the wording that its messages share.

use std::fmt::Display;
use std::io;
use std::path::{Path, PathBuf};

/// The result of any fallible call in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An argument or an input file is wrong. The text names the place and the cause.
    #[error("{0}")]
    Input(String),
    /// The job needs more memory than the device or the budget allows.
    #[error("{0}")]
    Memory(String),
    /// The flow became supersonic, or it or a scalar stopped being finite.
    #[error(
        "{} diverged at step {step} in cell {cell:?}{advice}",
        scalar.as_ref().map_or("the flow".to_owned(), |name| format!("the scalar `{name}`"))
    )]
    #[non_exhaustive]
    Diverged {
        /// The step, counted from 1, in which it first happened.
        step: u64,
        /// A cell in which it happened during that step.
        cell: Vec<usize>,
        /// The scalar, if it was not the flow itself.
        scalar: Option<String>,
        /// The rest of the message: what to change.
        advice: String,
    },
    /// A run was asked to stop. The text says what was saved.
    #[error("interrupted{0}")]
    Interrupted(String),
    /// No OpenCL device is installed.
    #[error(
        "no OpenCL device found. Install your GPU's driver, which brings its OpenCL runtime, or \
         run on the CPU through pocl:\n  \
         Debian, Ubuntu  sudo apt install pocl-opencl-icd\n  \
         Fedora          sudo dnf install pocl\n  \
         Arch            sudo pacman -S pocl"
    )]
    NoDevice,
    /// A kernel did not compile. The compiler's log names the `.cl` file and the line.
    #[error("a kernel failed to build:\n{0}")]
    Build(String),
    /// The OpenCL runtime refused a call.
    #[error("{0}")]
    Device(String),
    /// A result could not be written.
    #[error("cannot write {}: {source}", path.display())]
    #[non_exhaustive]
    Write {
        /// The file or folder.
        path: PathBuf,
        /// What the system reported.
        source: io::Error,
    },
}

impl Error {
    /// Puts `place` in front of an input error and leaves other errors as they are.
    pub(crate) fn within(self, place: impl Display) -> Self {
        match self {
            Self::Input(cause) => Self::Input(format!("{place}: {cause}")),
            other => other,
        }
    }

    pub(crate) fn unreadable(path: &Path, cause: impl Display) -> Self {
        Self::Input(format!("cannot read {}: {cause}", path.display()))
    }

    /// For the binary; no part of the API.
    #[doc(hidden)]
    pub fn unwritable(path: &Path, source: io::Error) -> Self {
        Self::Write { path: path.to_owned(), source }
    }
}

/// Builds an [`Error::Input`] from a format string.
macro_rules! invalid {
    ($($message:tt)*) => { $crate::Error::Input(format!($($message)*)) };
}

/// Returns an [`Error::Input`] unless the condition holds. A comparison with NaN does not hold.
macro_rules! require {
    ($condition:expr, $($message:tt)*) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::error::invalid!($($message)*));
        }
    };
}

pub(crate) use {invalid, require};

/// Says which of `known` was probably meant by `word`, or else lists them.
pub(crate) fn suggestion<S: AsRef<str>>(word: &str, known: &[S]) -> String {
    let word = word.to_lowercase();
    let likeness = |name: &str| {
        let name = name.to_lowercase();
        let contained = word.len() > 2 && name.contains(&word);
        strsim::normalized_damerau_levenshtein(&word, &name).max(if contained { 0.7 } else { 0.0 })
    };
    let names: Vec<&str> = known.iter().map(AsRef::as_ref).collect();
    match names.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b))) {
        Some(best) if likeness(best) > 0.55 => format!("did you mean `{best}`?"),
        Some(_) => format!("the choices are `{}`", names.join("`, `")),
        None => "none is defined".to_owned(),
    }
}
