//! The crate's error type, and helpers that build its messages.

use std::cell::Cell;
use std::fmt::Display;
use std::io;
use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};

use rayon::iter::ParallelIterator;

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
        /// The first time step, counted from 1, in which the solution diverged.
        step: u64,
        /// A cell that diverged in that step.
        cell: Vec<usize>,
        /// The name of the scalar that diverged, or `None` if the flow did.
        scalar: Option<String>,
        /// The rest of the message, which says what to change.
        advice: String,
    },
    /// A run was asked to stop. The text says what was saved.
    #[error("interrupted{0}")]
    Interrupted(String),
    /// No OpenCL device is installed.
    #[error(
        "no OpenCL device found. Install your GPU's driver, which includes its OpenCL runtime, or \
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
        /// The operating system's error.
        source: io::Error,
    },
}

impl Error {
    /// Prefixes an input error with `place`, such as a file name. Other errors are unchanged.
    pub(crate) fn within(self, place: impl Display) -> Self {
        match self {
            Self::Input(cause) => Self::Input(format!("{place}: {cause}")),
            other => other,
        }
    }

    pub(crate) fn unreadable(path: &Path, cause: impl Display) -> Self {
        Self::Input(format!("cannot read {}: {cause}", path.display()))
    }

    /// Builds an [`Error::Write`]. This is public only for the binary, and is not part of the API.
    #[doc(hidden)]
    pub fn unwritable(path: &Path, source: io::Error) -> Self {
        Self::Write { path: path.to_owned(), source }
    }

    /// Whether the library will turn a panic on this thread into an error, so that a panic hook
    /// need not print it. This is public only for the binary, and is not part of the API.
    #[doc(hidden)]
    pub fn is_catching_panics() -> bool {
        IS_CATCHING_PANICS.get()
    }
}

thread_local!(static IS_CATCHING_PANICS: Cell<bool> = const { Cell::new(false) });

/// Calls a dependency that panics on some bad input, and returns `None` if it does.
///
/// The panic hook belongs to the host program, so it is left alone and sees the panic.
pub(crate) fn catch_panic<T>(call: impl FnOnce() -> T) -> Option<T> {
    let was_catching = IS_CATCHING_PANICS.replace(true);
    let result = panic::catch_unwind(AssertUnwindSafe(call));
    IS_CATCHING_PANICS.set(was_catching);
    result.ok()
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

/// Suggests the name in `known` that is closest to `word`, or lists them all if none is close.
pub(crate) fn suggestion<S: AsRef<str>>(word: &str, known: &[S]) -> String {
    let word = word.to_lowercase();
    let similarity = |name: &str| {
        let name = name.to_lowercase();
        let contained = word.len() > 2 && name.contains(&word);
        let is_last_part = word.rsplit('_').next() == Some(&name);
        let least = if is_last_part {
            0.75
        } else if contained {
            0.7
        } else {
            0.0
        };
        strsim::normalized_damerau_levenshtein(&word, &name).max(least)
    };
    let names: Vec<&str> = known.iter().map(AsRef::as_ref).collect();
    match names.iter().max_by(|a, b| similarity(a).total_cmp(&similarity(b))) {
        Some(best) if similarity(best) > 0.55 => format!("did you mean `{best}`?"),
        Some(_) => format!("the choices are `{}`", names.join("`, `")),
        None => "none is defined".to_owned(),
    }
}

/// Collects a parallel loop's values, or returns its first error. Rayon's own `collect` returns
/// whichever a thread meets first, so the same input could give different messages.
pub(crate) fn collect_in_order<T: Send, E: Send>(
    results: impl ParallelIterator<Item = Result<T, E>> + Clone,
) -> Result<Vec<T>, E> {
    let all: Result<Vec<T>, E> = results.clone().collect();
    all.map_err(|any| results.find_map_first(Result::err).unwrap_or(any))
}
