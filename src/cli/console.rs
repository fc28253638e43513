//! Lines for the user. A closed pipe is no reason to stop a run, so it is told at the end.

use std::fmt::Display;
use std::io::{Write, stderr, stdout};
use std::sync::OnceLock;

static FAILURE: OnceLock<String> = OnceLock::new();

/// What the user asked for, on standard output.
pub fn say(line: impl Display) {
    if let Err(cause) = writeln!(stdout(), "{}", plain(line)) {
        FAILURE.get_or_init(|| format!("cannot write to the standard output: {cause}"));
    }
}

/// Progress, warnings and errors, on standard error.
pub fn note(line: impl Display) {
    let _ = writeln!(stderr(), "{}", plain(line));
}

/// Why something could not be said.
pub fn failure() -> Option<&'static String> {
    FAILURE.get()
}

/// Without the codes with which a name in a case could steer the terminal.
fn plain(line: impl Display) -> String {
    line.to_string().replace(|c: char| c.is_control() && !"\n\t".contains(c), "\u{FFFD}")
}
