//! Formatting of numbers for messages. This is public only for the binary, and is not part of the
//! API.

/// Formats a number to four significant digits, with an exponent only if it is very small or large.
pub fn figure(value: f64) -> String {
    significant(value, 4)
}

/// Formats a number like [`figure`], to `digits` significant digits.
pub fn significant(value: f64, digits: usize) -> String {
    let rounded: f64 = format!("{value:.*e}", digits - 1).parse().unwrap_or(value);
    if rounded == 0.0 {
        "0".to_owned()
    } else if (1e-3..1e6).contains(&rounded.abs()) {
        format!("{rounded}")
    } else {
        format!("{rounded:e}")
    }
}

/// Formats a point as `(x, y, z)`, to six significant digits.
pub(crate) fn point(coordinates: &[f64]) -> String {
    let parts: Vec<String> = coordinates.iter().map(|&c| significant(c, 6)).collect();
    format!("({})", parts.join(", "))
}

/// Formats a size in bytes with a decimal prefix, such as `1.27 GB`.
pub fn bytes(count: f64) -> String {
    const UNITS: [&str; 7] = ["B", "kB", "MB", "GB", "TB", "PB", "EB"];
    let power = ((count.max(1.0).log10() / 3.0) as usize).min(UNITS.len() - 1);
    format!("{} {}", significant(count / 1e3f64.powi(power as i32), 3), UNITS[power])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_rounded_to_four_significant_digits_at_any_magnitude() {
        assert_eq!(figure(0.0096225), "0.009623");
        assert_eq!(figure(18312.0), "18310");
        assert_eq!(figure(1.23456e-7), "1.235e-7");
        assert_eq!(bytes(1_275_068_416.0), "1.28 GB");
    }
}
