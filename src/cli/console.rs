//! Terminal output. A closed pipe must not stop a run, so a failed write is reported at the end.

use std::fmt::Display;
use std::io::{Write, stderr, stdout};
use std::sync::OnceLock;

static WRITE_ERROR: OnceLock<String> = OnceLock::new();

/// Prints a line of results to standard output.
pub fn say(line: impl Display) {
    if let Err(cause) = writeln!(stdout(), "{}", sanitized(line)) {
        WRITE_ERROR.get_or_init(|| format!("cannot write to the standard output: {cause}"));
    }
}

/// Prints progress, a warning or an error to standard error.
pub fn note(line: impl Display) {
    let _ = writeln!(stderr(), "{}", sanitized(line));
}

/// The message of the first failed write to standard output, if there was one.
pub fn write_error() -> Option<&'static String> {
    WRITE_ERROR.get()
}

/// Replaces control characters, so that a name in a case file cannot inject terminal escape codes.
fn sanitized(line: impl Display) -> String {
    line.to_string().replace(|c: char| c.is_control() && !"\n\t".contains(c), "\u{FFFD}")
}
