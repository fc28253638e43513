//! Where a value stands in a case, for messages.

use std::fmt::{self, Display};
use std::sync::Arc;

use crate::error::{Error, Result, invalid};

#[derive(Clone, Debug)]
pub(crate) struct Location {
    /// A file's path, a case's name, or `--set`.
    pub source: Arc<str>,
    pub line: Option<usize>,
    /// The dotted key, which is empty for the whole case.
    pub key: String,
}

impl Location {
    pub fn error(&self, cause: impl Display) -> Error {
        invalid!("{self}: {cause}")
    }

    /// Puts this location in front of an error about input.
    pub fn wrap<T>(&self, result: Result<T>) -> Result<T> {
        result.map_err(|error| error.within(self))
    }

    /// The dotted key of an entry of this table.
    pub fn key_of(&self, name: &str) -> String {
        let is_bare =
            !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
        let name = if is_bare { name.to_owned() } else { format!("{name:?}") };
        if self.key.is_empty() { name } else { format!("{}.{name}", self.key) }
    }
}

impl Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.source)?;
        match (self.line, self.key.as_str()) {
            (_, "") => Ok(()),
            (Some(line), key) => write!(f, ":{line}: {key}"),
            (None, key) => write!(f, " {key}"),
        }
    }
}

/// Returns an error at the `location` of the first argument unless the condition holds.
macro_rules! require_at {
    ($at:expr, $condition:expr, $($message:tt)*) => {
        let holds: bool = $condition;
        if !holds {
            return Err($at.location.error(format_args!($($message)*)));
        }
    };
}
pub(crate) use require_at;
