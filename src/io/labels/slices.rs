//! Puts the files of a folder of slices in order, and finds one that is missing or does not belong.

use std::fs;
use std::path::{Path, PathBuf};

use crate::error::{Error, Result, invalid, require};
use crate::io::input;

/// The TIFF files by their names, in which numbers count by their value. There is at least one.
pub(super) fn in_order(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = fs::read_dir(folder).and_then(|all| all.map(|own| Ok(own?.path())).collect());
    let mut slices: Vec<PathBuf> = entries.map_err(|cause| Error::unreadable(folder, cause))?;
    // macOS leaves a hidden file beside each one that it copies.
    slices.retain(|path| {
        matches!(input::extension(path).as_str(), "tif" | "tiff") && !name(path).starts_with('.')
    });
    slices.sort_by_cached_key(|path| (padded(&name(path).to_lowercase()), name(path)));
    require!(!slices.is_empty(), "{} holds no .tif file", folder.display());
    let names = Vec::from_iter(slices.iter().map(|own| name(own)));
    require_one_series(&names).map_err(|error| error.within(folder.display()))?;
    Ok(slices)
}

fn name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// A name with each number padded to one length.
fn padded(name: &str) -> Vec<u8> {
    let runs = name.as_bytes().chunk_by(|a, b| a.is_ascii_digit() && b.is_ascii_digit());
    let zeros =
        |run: &[u8]| if run[0].is_ascii_digit() { 20usize.saturating_sub(run.len()) } else { 0 };
    runs.flat_map(|run| [&b"0".repeat(zeros(run)), run].concat()).collect()
}

/// The text before a name's last number, that number, and the text after it without the extension.
fn around_number(name: &str) -> Option<(&str, u64, &str)> {
    let stem = name.rsplit_once('.')?.0;
    let numbered = stem.trim_end_matches(|own: char| !own.is_ascii_digit());
    let before = numbered.trim_end_matches(|own: char| own.is_ascii_digit());
    Some((before, numbered[before.len()..].parse().ok()?, &stem[numbered.len()..]))
}

/// If at least half of the names count on by one from the last, all must.
fn require_one_series(names: &[String]) -> Result<()> {
    let counts_on = |[first, next]: &[String; 2]| {
        (around_number(first).zip(around_number(next))).is_some_and(|(first, next)| {
            // An earlier number may take the carry, as in `z0.9` and `z1.0`.
            let [one, other] = [first.0, next.0].map(|own| own.replace(char::is_numeric, ""));
            let carries = first.0 != next.0 && one == other && next.1 <= 1;
            first.2 == next.2
                && (carries || (first.0, first.1.checked_add(1)) == (next.0, Some(next.1)))
        })
    };
    let in_series = names.array_windows().filter(|own| counts_on(own)).count();
    match names.array_windows().find(|own| !counts_on(own)) {
        Some([first, next]) if 2 * in_series >= names.len() - 1 => Err(invalid!(
            "its files are numbered one by one, but `{next}` follows `{first}`; a slice is missing, or a file does not belong"
        )),
        _ => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_gap_or_a_stray_file_is_found_only_in_a_numbered_series() {
        let check = |stems: &str| {
            require_one_series(&Vec::from_iter(stems.split(',').map(|own| format!("{own}.tif"))))
        };
        for stems in ["s8,s9,s10", "top", "a,b,c", "z0,z5,z10", "z0.8,z0.9,z1.0", "1_a,2_a"] {
            check(stems).unwrap();
        }
        for (stems, named) in
            [("s1,s2,s4", "`s4.tif` follows `s2.tif`"), ("s1,s2 - Copy,s2,s3,s4", "Copy")]
        {
            assert!(check(stems).unwrap_err().to_string().contains(named), "{stems}");
        }
    }
}
