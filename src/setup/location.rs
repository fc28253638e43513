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

    /// The key of the location in this source that a message starts with. Released programs match on
    /// `Error::Input`, which therefore holds nothing but its message.
    pub fn key_in<'a>(message: &'a str, source: &str) -> Option<&'a str> {
        let rest = message.strip_prefix(source)?;
        let line = rest.strip_prefix(':').map(|own| own.trim_start_matches(char::is_numeric));
        let rest = line.map_or(Some(rest), |own| own.strip_prefix(':'))?.strip_prefix(' ')?;
        // A quoted name may hold a colon.
        let is_outside =
            |key: &&str| key.replace("\\\"", "").matches('"').count().is_multiple_of(2);
        let key = rest.match_indices(": ").map(|(end, _)| &rest[..end]).find(is_outside)?;
        Some(key).filter(|key| key.split('"').step_by(2).all(|bare| !bare.contains(' ')))
    }

    /// The dotted key at a path below this table.
    pub fn key_at(&self, path: &[String]) -> String {
        path.iter()
            .fold(self.clone(), |parent, name| Self { key: parent.key_of(name), ..parent })
            .key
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_key_is_found_in_a_message() {
        for key in ["flow.size[1]", r#"body."a: \"b".shape"#, ""] {
            for line in [None, Some(12)] {
                let location = Location { source: "my case.toml".into(), line, key: key.into() };
                let message = location.error("wrong: very").to_string();
                let expected = Some(key).filter(|key| !key.is_empty());
                assert_eq!(Location::key_in(&message, "my case.toml"), expected);
            }
        }
        assert_eq!(Location::key_in("a.toml:3: this is not TOML: oh", "a.toml"), None);
    }
}
