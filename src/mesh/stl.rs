//! Reads binary and ASCII STL files, and tolerates the quirks of real exporters.

use std::path::Path;

use crate::error::{Result, invalid, require};
use crate::io::input::{self, Warn};
use crate::io::limits::{MESH_BYTES, TRIANGLES};
use crate::text;

type Triangle = [[f64; 3]; 3];

const HEADER_BYTES: usize = 84;
const RECORD_BYTES: usize = 50;

/// Rejects a file that could hold too many triangles, before it is read. The limit is that of the
/// binary format, which is the more compact one.
pub(super) fn check_size(path: &Path) -> Result<()> {
    let length = path.metadata().map_or(0, |metadata| metadata.len());
    require!(
        length < (HEADER_BYTES + RECORD_BYTES * (TRIANGLES + 1)) as u64,
        "{} is over the limit of {}, or {TRIANGLES} triangles",
        path.display(),
        text::bytes(MESH_BYTES as f64)
    );
    Ok(())
}

pub(super) fn parse(bytes: &[u8], warn: Warn<'_>) -> Result<Vec<Triangle>> {
    // A binary header may also begin with `solid`, so only the length tells the formats apart. Four
    // bytes of text, read as a triangle count, would imply gigabytes.
    let stated =
        bytes.get(80..HEADER_BYTES).map(|b| u32::from_le_bytes([b[0], b[1], b[2], b[3]]) as usize);
    let held = bytes.len().saturating_sub(HEADER_BYTES) / RECORD_BYTES;
    if let Some(count) = stated.filter(|&count| count <= held) {
        return Ok(binary(&bytes[HEADER_BYTES..], count, warn));
    }
    let text = input::decode_lossy(bytes);
    if let Some(count) = stated.filter(|_| {
        text.trim_end_matches('\0').contains('\0')
            || bytes[HEADER_BYTES - 1] == 0 && !text.contains("facet")
    }) {
        return Err(invalid!(
            "this binary STL states {count} triangles but holds {held}; export or copy it again"
        ));
    }
    ascii(&text)
}

/// Records beyond the stated count are read as triangles if they share a corner with other
/// triangles. Otherwise they are padding or remarks, which some exporters append.
fn binary(records: &[u8], count: usize, warn: Warn<'_>) -> Vec<Triangle> {
    let mut triangles: Vec<Triangle> =
        records.chunks_exact(RECORD_BYTES).map(binary_triangle).collect();
    let mut surplus = triangles.split_off(count);
    surplus.retain(|[a, b, c]| a != b && b != c && c != a);
    let Some((first, later)) = surplus.split_first() else { return triangles };
    // Padding looks like a corner at the origin.
    let is_shared = |corner: &[f64; 3]| *corner != [0.0; 3] && first.contains(corner);
    if triangles.iter().chain(later).flatten().any(is_shared) {
        triangles.extend(surplus);
        warn(format!(
            "it states {count} triangles but holds {}, which were all read",
            triangles.len()
        ));
    } else {
        let bytes = records.len() - RECORD_BYTES * count;
        warn(format!("the {bytes} bytes after the {count} triangles that it states were ignored"));
    }
    triangles
}

fn binary_triangle(record: &[u8]) -> Triangle {
    let float = |at: usize| f32::from_le_bytes(std::array::from_fn(|b| record[at + b]));
    // The stored normal is ignored, because the winding order gives the same information more
    // reliably.
    [12, 24, 36].map(|corner| [0, 4, 8].map(|axis| float(corner + axis).into()))
}

fn ascii(text: &str) -> Result<Vec<Triangle>> {
    let (mut triangles, mut corners) = (Vec::new(), Vec::new());
    let (mut in_solid, mut in_facet) = (false, false);
    for (number, line) in input::lines(text) {
        let mut words = line.trim_matches(['\0', '\x1a']).split_whitespace().peekable();
        let mut is_one_line = None;
        while let Some(word) = words.next() {
            match word.to_ascii_lowercase().as_str() {
                keyword @ ("solid" | "endsolid") => {
                    require!(!in_facet, "line {number}: the facet before this has no `endfacet`");
                    in_solid = keyword == "solid";
                    // The solid's name is the rest of the line, unless the whole file is on one
                    // line.
                    let one_line = *is_one_line
                        .get_or_insert_with(|| line.to_ascii_lowercase().contains("endfacet"));
                    let opens =
                        |w: &&str| ["facet", "solid"].iter().any(|k| w.eq_ignore_ascii_case(k));
                    while words.next_if(|word| !(one_line && opens(word))).is_some() {}
                }
                _ if !in_solid => {
                    let word: String = word.chars().take(20).collect();
                    return Err(invalid!(
                        "line {number}: expected `solid`, found {word:?}; is this an STL file?"
                    ));
                }
                "facet" => {
                    require!(!in_facet, "line {number}: the facet before this has no `endfacet`");
                    in_facet = true;
                }
                "normal" | "color" => words.by_ref().take(3).for_each(drop),
                "outer" | "loop" | "endloop" => {}
                "vertex" if in_facet => {
                    let mut corner = [0.0; 3];
                    for coordinate in &mut corner {
                        let word = words.next().unwrap_or_default();
                        *coordinate =
                            word.parse().ok().filter(|c: &f64| c.is_finite()).ok_or_else(|| {
                                invalid!(
                                    "line {number}: a vertex is three finite numbers, not `{word}`"
                                )
                            })?;
                    }
                    corners.push(corner);
                }
                "endfacet" => {
                    let count = corners.len();
                    require!(count == 3, "line {number}: this facet has {count} vertices, not 3");
                    triangles.push([corners[0], corners[1], corners[2]]);
                    corners.clear();
                    in_facet = false;
                }
                _ => {
                    return Err(invalid!(
                        "line {number}: `{word}` does not belong here in an STL file"
                    ));
                }
            }
        }
    }
    require!(!in_facet, "the file ends inside a facet; export or copy it again");
    Ok(triangles)
}
