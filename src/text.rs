//! Text files as editors save them, and numbers as people read them.

use std::fs;
use std::path::Path;

use crate::error::{Error, Result, invalid};

/// Reads a text file in UTF-8 or, if it has a byte order mark, UTF-16.
pub(crate) fn read(path: &Path) -> Result<String> {
    let bytes = fs::read(path).map_err(|cause| Error::unreadable(path, cause))?;
    if let Some(text) = from_utf16(&bytes) {
        return Ok(text);
    }
    let bytes = without_mark(&bytes);
    match std::str::from_utf8(bytes) {
        Ok(text) => Ok(text.to_owned()),
        Err(fault) => {
            let line = 1 + bytes[..fault.valid_up_to()].iter().filter(|&&b| b == b'\n').count();
            Err(invalid!("{}:{line}: this is not UTF-8 text; save it as UTF-8", path.display()))
        }
    }
}

/// Decodes a format whose meaning lies in ASCII alone, so that a name in any encoding may pass.
pub(crate) fn decode_lossy(bytes: &[u8]) -> String {
    from_utf16(bytes).unwrap_or_else(|| String::from_utf8_lossy(without_mark(bytes)).into_owned())
}

fn without_mark(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(bytes)
}

fn from_utf16(bytes: &[u8]) -> Option<String> {
    let unit = match bytes {
        [0xFF, 0xFE, ..] => u16::from_le_bytes,
        [0xFE, 0xFF, ..] => u16::from_be_bytes,
        _ => return None,
    };
    let units: Vec<u16> = bytes[2..].chunks_exact(2).map(|b| unit([b[0], b[1]])).collect();
    Some(String::from_utf16_lossy(&units))
}

/// A number to four significant digits, without an exponent where that reads better.
pub fn figure(value: f64) -> String {
    significant(value, 4)
}

pub(crate) fn significant(value: f64, digits: usize) -> String {
    let rounded: f64 = format!("{value:.*e}", digits - 1).parse().unwrap_or(value);
    if rounded == 0.0 {
        "0".to_owned()
    } else if (1e-3..1e6).contains(&rounded.abs()) {
        format!("{rounded}")
    } else {
        format!("{rounded:e}")
    }
}

/// A point as `(x, y, z)`, to six significant digits.
pub(crate) fn point(coordinates: &[f64]) -> String {
    let parts: Vec<String> = coordinates.iter().map(|&c| significant(c, 6)).collect();
    format!("({})", parts.join(", "))
}

/// A size in bytes with a decimal prefix, such as `1.27 GB`.
pub fn bytes(count: f64) -> String {
    const UNITS: [&str; 7] = ["B", "kB", "MB", "GB", "TB", "PB", "EB"];
    let power = ((count.max(1.0).log10() / 3.0) as usize).min(UNITS.len() - 1);
    format!("{} {}", significant(count / 1e3f64.powi(power as i32), 3), UNITS[power])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_keep_four_digits_at_any_size() {
        assert_eq!(figure(0.0096225), "0.009623");
        assert_eq!(figure(18312.0), "18310");
        assert_eq!(figure(1.23456e-7), "1.235e-7");
        assert_eq!(bytes(1_275_068_416.0), "1.28 GB");
    }

    #[test]
    fn byte_order_marks_are_not_text() {
        assert_eq!(decode_lossy(b"\xEF\xBB\xBFsolid"), "solid");
        assert_eq!(decode_lossy(b"\xFF\xFEa\0\xB5\0"), "aµ");
        assert_eq!(decode_lossy(b"\xFE\xFF\0a\0\xB5"), "aµ");
    }
}
