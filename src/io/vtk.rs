//! Reads back the fields that a run has written as VTK files.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::path::{Path, PathBuf};

use glam::{DVec3, IVec3};
use rayon::prelude::*;
use xmlparser::{Token, Tokenizer};

use super::input;
use super::limits::{DATA_BYTES, TEXT_BYTES};
use crate::error::{Result, invalid, require};

const APPENDED: &[u8] = b"<AppendedData encoding=\"raw\">_";
const FOREIGN: &str = "it is damaged, or is not as a run writes its fields";
/// Far more than a refined grid has. Each is searched for every point.
const MOST_LEVELS: usize = 64;

/// The fields of one time, at the centres of cells of one size or several.
pub(crate) struct SavedFields {
    /// The files that hold the values.
    pub files: Vec<PathBuf>,
    pieces: Vec<Piece>,
}

/// One file.
struct Piece {
    bytes: Vec<u8>,
    arrays: HashMap<String, Array>,
    lattices: Vec<Points>,
}

#[derive(Clone)]
struct Array {
    bytes: Range<usize>,
    components: usize,
    size: usize,
    is_real: bool,
}

/// Evenly spaced points, of which some have a row in the arrays.
struct Points {
    first: DVec3,
    spacing: DVec3,
    counts: IVec3,
    /// Each point that has a row, by z, y and x, unless all have one in that order.
    listed: Option<Vec<([i32; 3], u32)>>,
}

/// An element's name and attributes.
type Element<'a> = (&'a str, HashMap<&'a str, &'a str>);

fn elements(text: &str) -> Result<Vec<Element<'_>>> {
    let mut all: Vec<Element<'_>> = Vec::new();
    for token in Tokenizer::from(text) {
        match (token.map_err(|_| invalid!("{FOREIGN}"))?, all.last_mut()) {
            (Token::ElementStart { local, .. }, _) => all.push((local.as_str(), HashMap::new())),
            (Token::Attribute { local, value, .. }, Some(own)) => {
                own.1.insert(local.as_str(), value.as_str());
            }
            _ => {}
        }
    }
    Ok(all)
}

/// An attribute of the first element of a name, as finite numbers.
fn numbers<const N: usize>(all: &[Element<'_>], name: &str, key: &str) -> Option<[f64; N]> {
    let words = all.iter().find(|own| own.0 == name)?.1.get(key)?.split_whitespace();
    let values = words.map(|own| own.parse().ok().filter(|own: &f64| own.is_finite()));
    values.collect::<Option<Vec<_>>>()?.try_into().ok()
}

impl SavedFields {
    /// Takes a folder of results or a `.pvd` file, of which it reads the last time, or else a `.vti`,
    /// `.pvti` or `.vtu` file.
    pub fn read(path: &Path) -> Result<Self> {
        let mut files = vec![if path.is_dir() { path.join("fields.pvd") } else { path.to_owned() }];
        require!(
            files[0].exists() || !path.is_dir(),
            "{} holds no `fields.pvd`; that run must have `flow.output.fields`",
            path.display()
        );
        for (extension, element, key) in [("pvd", "DataSet", "file"), ("pvti", "Piece", "Source")] {
            let index = files[0].clone();
            if input::extension(&index) == extension {
                let text = input::text(&index, TEXT_BYTES)?;
                let all = elements(&text).map_err(|error| error.within(index.display()))?;
                let named =
                    all.iter().filter(|own| own.0 == element).filter_map(|own| own.1.get(key));
                files = named.map(|name| index.with_file_name(name)).collect();
                require!(!files.is_empty(), "{} lists no file", index.display());
                let mut seen = HashSet::new();
                if let Some(twin) =
                    files.iter().find(|own| extension == "pvti" && !seen.insert(*own))
                {
                    return Err(invalid!("{} lists {} twice", index.display(), twin.display()));
                }
                files.drain(..if extension == "pvd" { files.len() - 1 } else { 0 });
            }
        }
        let piece = |path: &PathBuf| {
            Piece::new(input::bytes(path, DATA_BYTES)?)
                .map_err(|error| error.within(path.display()))
        };
        Ok(Self { pieces: files.iter().map(piece).collect::<Result<_>>()?, files })
    }

    /// Whether it has a field of this many components, whose name is as XML writes it.
    pub fn has(&self, name: &str, components: usize) -> bool {
        self.pieces
            .iter()
            .all(|own| own.arrays.get(name).is_some_and(|own| own.components == components))
    }

    /// The corners of the box around its cells.
    pub fn bounds(&self) -> [DVec3; 2] {
        let all = self.pieces.iter().flat_map(|own| &own.lattices);
        all.fold([DVec3::MAX, DVec3::MIN], |[min, max], own| {
            let low = own.first - own.spacing / 2.0;
            [min.min(low), max.max(low + own.spacing * own.counts.as_dvec3())]
        })
    }

    /// Whether it has only one layer of cells.
    pub fn is_planar(&self) -> bool {
        self.pieces.iter().flat_map(|own| &own.lattices).all(|own| own.counts.z == 1)
    }

    /// A field that it [has](Self::has), interpolated linearly between the fluid's cells around a
    /// point, if there are any. With `in_solids` the solid cells count too.
    pub fn at<const N: usize>(
        &self,
        name: &str,
        point: DVec3,
        in_solids: bool,
    ) -> Option<[f64; N]> {
        let (mut sums, mut total) = ([0.0; N], 0.0);
        for piece in &self.pieces {
            let (array, solid) =
                (&piece.arrays[name], piece.arrays.get("solid").filter(|_| !in_solids));
            let rows = piece.lattices.iter().flat_map(|own| own.rows_around(point));
            for (row, weight) in
                rows.filter(|own| solid.is_none_or(|solid| piece.value(solid, own.0) == 0.0))
            {
                (0..N).for_each(|k| sums[k] += weight * piece.value(array, N * row + k));
                total += weight;
            }
        }
        (total > 0.0).then(|| sums.map(|sum| sum / total))
    }
}

impl Piece {
    fn new(bytes: Vec<u8>) -> Result<Self> {
        let head =
            bytes.windows(APPENDED.len()).take(TEXT_BYTES as usize).position(|own| own == APPENDED);
        let head = head.ok_or(invalid!(
            "it is not a file of fields as a run writes it; one that another program has saved cannot be read"
        ))?;
        require!(bytes.trim_ascii_end().ends_with(b"</VTKFile>"), "it is cut short");
        let own = Self::parse(bytes, head).ok_or(invalid!("{FOREIGN}"))?;
        ["velocity", "pressure"].into_iter().try_for_each(|name| own.require_finite(name))?;
        Ok(own)
    }

    fn require_finite(&self, name: &str) -> Result<()> {
        let Some(array) = self.arrays.get(name) else { return Ok(()) };
        require!(
            (0..array.len()).into_par_iter().all(|n| self.value(array, n).is_finite()),
            "its `{name}` is not finite everywhere; that run has diverged, or the file is damaged"
        );
        Ok(())
    }

    /// The XML ends at `head`.
    fn parse(bytes: Vec<u8>, head: usize) -> Option<Self> {
        let all = elements(std::str::from_utf8(&bytes[..head]).ok()?).ok()?;
        let file = &all.first()?.1;
        let usual = [
            ("header_type", Some(&"UInt64")),
            ("byte_order", Some(&"LittleEndian")),
            ("compressor", None),
        ];
        usual.iter().all(|own| file.get(own.0) == own.1).then_some(())?;
        let mut arrays = HashMap::new();
        for (_, own) in
            all.iter().filter(|own| own.0 == "DataArray" && own.1.contains_key("offset"))
        {
            let (size, is_real) = match *own.get("type")? {
                "Float32" => (4, true),
                "Float64" => (8, true),
                "UInt32" => (4, false),
                "UInt8" => (1, false),
                _ => continue,
            };
            let start = own["offset"].parse::<u32>().ok()? as usize + head + APPENDED.len() + 8;
            let length = u64::from_le_bytes(bytes.get(start - 8..start)?.try_into().ok()?) as usize;
            let range = start..start.checked_add(length).filter(|&end| end <= bytes.len())?;
            let components = own.get("NumberOfComponents")?.parse::<u8>().ok()?.into();
            arrays.insert(
                (*own.get("Name")?).to_owned(),
                Array { bytes: range, components, size, is_real },
            );
        }
        let (image, cells) = (Points::of_image(&all), numbers(&all, "Piece", "NumberOfCells"));
        let mut own = Self { bytes, arrays, lattices: Vec::new() };
        let rows;
        (own.lattices, rows) = match (image, cells) {
            (Some(image), _) => (vec![image], own.arrays.get("solid")?.len()),
            (None, Some([cells])) => (own.leaves(cells as usize)?, cells as usize),
            (None, None) => return None,
        };
        own.arrays.retain(|_, array| array.len() == rows * array.components);
        own.arrays.get("solid").is_none_or(|own| own.components == 1).then_some(())?;
        let count = |own: &Points| {
            own.listed
                .as_ref()
                .map_or(own.counts.as_dvec3().element_product(), |own| own.len() as f64)
        };
        (own.lattices.iter().map(count).sum::<f64>() == rows as f64).then_some(own)
    }

    fn value(&self, array: &Array, n: usize) -> f64 {
        let bytes = &self.bytes[array.bytes.start + n * array.size..][..array.size];
        match (array.is_real, array.size) {
            (true, 4) => bytemuck::pod_read_unaligned::<f32>(bytes).into(),
            (true, _) => bytemuck::pod_read_unaligned(bytes),
            (false, 4) => bytemuck::pod_read_unaligned::<u32>(bytes).into(),
            (false, _) => bytes[0].into(),
        }
    }

    /// The cells of a refined grid, which come level by level.
    fn leaves(&self, cells: usize) -> Option<Vec<Points>> {
        let [positions, corners, levels] =
            ["position", "connectivity", "level"].map(|name| self.arrays.get(name));
        let (positions, corners, levels) =
            (positions?, corners?, levels.filter(|own| own.len() == cells)?);
        let each = corners.len().checked_div(cells).filter(|own| matches!(own, 4 | 8))?;
        let corner = |n: usize| {
            let first = 3 * self.value(corners, n) as u32 as usize;
            (first + 3 <= positions.len())
                .then(|| DVec3::from([0, 1, 2].map(|k| self.value(positions, first + k))))
                .filter(|own| own.is_finite())
        };
        let rows = Vec::from_iter(0..cells);
        let of_level = |rows: &[usize]| {
            let lows = rows.par_iter().map(|row| corner(each * row)).collect::<Option<Vec<_>>>()?;
            // The last block along an axis may be cut short.
            let sides = rows
                .par_iter()
                .zip(&lows)
                .map(|(row, low)| Some((corner(each * row + each - 1)? - low).max_element()));
            let side =
                sides.try_reduce(|| 0.0, |a, b| Some(a.max(b))).filter(|own| own.is_normal())?;
            let min = lows.iter().copied().fold(DVec3::MAX, DVec3::min);
            let index = |low: &DVec3| {
                ((low - min) / side).round().as_ivec3().clamp(IVec3::ZERO, IVec3::splat(1 << 30))
            };
            let counts = lows.iter().map(index).fold(IVec3::ZERO, IVec3::max) + 1;
            let mut listed = Vec::from_iter(
                lows.iter().zip(rows).map(|(low, &row)| (key(index(low)), row as u32)),
            );
            listed.par_sort_unstable();
            Some(Points {
                first: min + side / 2.0,
                spacing: DVec3::splat(side),
                counts,
                listed: Some(listed),
            })
        };
        let by_level = rows.chunk_by(|&a, &b| self.value(levels, a) == self.value(levels, b));
        by_level.enumerate().map(|(n, rows)| of_level(rows).filter(|_| n < MOST_LEVELS)).collect()
    }
}

fn key(index: IVec3) -> [i32; 3] {
    [index.z, index.y, index.x]
}

impl Array {
    fn len(&self) -> usize {
        self.bytes.len() / self.size
    }
}

impl Points {
    fn of_image(all: &[Element<'_>]) -> Option<Self> {
        let [x0, x1, y0, y1, z0, z1] = numbers(all, "Piece", "Extent")?;
        let (start, spacing) =
            (DVec3::new(x0, y0, z0), DVec3::from(numbers(all, "ImageData", "Spacing")?));
        let first = DVec3::from(numbers(all, "ImageData", "Origin")?) + start * spacing;
        let counts = (DVec3::new(x1, y1, z1) - start + 1.0).as_ivec3();
        (spacing.min_element() > 0.0 && counts.min_element() > 0).then_some(Self {
            first,
            spacing,
            counts,
            listed: None,
        })
    }

    /// The rows of the points around a place, each with its weight. One layer holds at any z.
    fn rows_around(&self, point: DVec3) -> impl Iterator<Item = (usize, f64)> {
        let mut place = (point - self.first) / self.spacing;
        place.z = if self.counts.z == 1 { 0.0 } else { place.z };
        (0..8).filter_map(move |n| {
            let index =
                place.floor() + DVec3::new((n & 1).into(), (n >> 1 & 1).into(), (n >> 2).into());
            let weight = (1.0 - (place - index).abs()).element_product();
            let is_inside = index.min_element() >= 0.0 && index.cmplt(self.counts.as_dvec3()).all();
            let (index, counts) = (
                (is_inside && weight > 0.0).then_some(index.as_ivec3())?,
                self.counts.as_usizevec3(),
            );
            let row = match &self.listed {
                Some(listed) => {
                    listed[listed.binary_search_by_key(&key(index), |own| own.0).ok()?].1 as usize
                }
                None => {
                    (index.z as usize * counts.y + index.y as usize) * counts.x + index.x as usize
                }
            };
            Some((row, weight))
        })
    }
}

impl std::fmt::Debug for SavedFields {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "SavedFields({:?})", self.files)
    }
}
