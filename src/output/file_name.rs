//! Turns users' names into parts of file names.

use crate::error::{Result, require};

/// File systems allow 255 bytes in a name, and the suffixes that a run adds need some of them.
const LONGEST_NAME: usize = 200;

/// Turns a user's name into part of a file name, and escapes special characters as `%XX`.
pub(crate) fn file_name(name: &str) -> Result<String> {
    let escapes_first = name.starts_with('.') || (cfg!(windows) && is_windows_device(name));
    let escape = |(index, c): (usize, char)| {
        let special =
            c.is_ascii_control() || r#"/\:*?"<>|%"#.contains(c) || (index == 0 && escapes_first);
        if special { format!("%{:02X}", c as u32) } else { c.to_string() }
    };
    let escaped: String = name.chars().enumerate().map(escape).collect();
    require!(
        (1..=LONGEST_NAME).contains(&escaped.len()),
        "a name has from 1 to {LONGEST_NAME} characters"
    );
    Ok(escaped)
}

/// Windows takes these for devices in every folder, and with any extension.
fn is_windows_device(name: &str) -> bool {
    let stem = name.split('.').next().unwrap_or(name).trim_end().to_ascii_uppercase();
    let is_port =
        |kind| stem.strip_prefix(kind).is_some_and(|n| matches!(n.as_bytes(), [b'0'..=b'9']));
    ["CON", "PRN", "AUX", "NUL"].contains(&stem.as_str()) || is_port("COM") || is_port("LPT")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_names_of_devices_are_escaped_on_windows_alone() {
        assert!(["aux", "Con.1", "nul ", "COM1", "lpt9.a"].into_iter().all(is_windows_device));
        assert!(!["cone", "com", "com10", "a.aux", ""].into_iter().any(is_windows_device));
        assert_eq!(file_name("aux").unwrap(), if cfg!(windows) { "%61ux" } else { "aux" });
    }
}
