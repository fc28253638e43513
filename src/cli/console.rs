//! Lines for the user. A closed pipe is no reason to stop a run, so failures to print are ignored.

use std::fmt::Display;
use std::io::{Write, stderr, stdout};

/// What the user asked for, on standard output.
pub fn say(line: impl Display) {
    let _ = writeln!(stdout(), "{line}");
}

/// Progress, warnings and errors, on standard error.
pub fn note(line: impl Display) {
    let _ = writeln!(stderr(), "{line}");
}
