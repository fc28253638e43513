//! How a lattice lies in device memory, and the kernel prelude that says so.

use std::{fmt, ops};

use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;

use super::{Descriptor, Tuning};
use crate::device::{Range, Source, embedded};

/// What the flag byte of a cell says.
#[derive(Clone, Copy)]
pub(super) enum Flag {
    Bulk,
    Listed,
    Solid,
}

/// The layers of ghosts that may be filled. In place, the outermost spills into one more.
pub(super) const REACH: usize = 2;

/// Fields pass between host and device in portions of at most this many cells.
const STAGED_CELLS: usize = 1 << 20;

/// Bytes from one plane's start to the next on a CPU: some pages and some cache lines.
const PLANE_SKEW: usize = 4 * 4096 + 256;

/// How many bits a population takes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Precision {
    /// 64-bit storage and arithmetic.
    F64,
    /// 32-bit storage and arithmetic.
    #[default]
    F32,
    /// 16-bit storage with 32-bit arithmetic: half the memory, twice the speed, three digits.
    F16,
}

impl Precision {
    /// Every precision.
    pub const ALL: &[Self] = &[Self::F64, Self::F32, Self::F16];

    pub(super) fn stored_bytes(self) -> usize {
        match self {
            Self::F64 => 8,
            Self::F32 => 4,
            Self::F16 => 2,
        }
    }

    /// The bytes of a number in arithmetic, which is also what a field takes for each cell.
    pub fn real_bytes(self) -> usize {
        self.stored_bytes().max(4)
    }

    /// Values as the kernels' `real`.
    pub(super) fn encode(self, values: &[f64]) -> Vec<u8> {
        match self {
            Self::F64 => bytemuck::cast_slice(values).to_vec(),
            _ => values
                .par_iter()
                .with_min_len(1 << 14)
                .map(|&v| (v as f32).to_ne_bytes())
                .collect::<Vec<_>>()
                .into_flattened(),
        }
    }

    pub(super) fn decode(self, bytes: &[u8], values: &mut Vec<f64>) {
        let reals = bytes.par_chunks_exact(self.real_bytes()).with_min_len(super::PER_TASK);
        match self {
            Self::F64 => values.par_extend(reals.map(bytemuck::pod_read_unaligned::<f64>)),
            _ => values.par_extend(reals.map(bytemuck::pod_read_unaligned::<f32>).map(f64::from)),
        }
    }
}

impl fmt::Display for Precision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "f{}", 8 * self.stored_bytes())
    }
}

/// How the fluid is kept in memory. The two schemes for populations give the same bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Storage {
    /// From one set of buffers to another.
    PingPong,
    /// Within one set, in half the memory.
    #[default]
    InPlace,
    /// Only the moments up to the stress, from which each step rebuilds the populations. That moves
    /// half the bytes, and needs the regularised collision, whose results it gives to rounding.
    Moments,
}

impl Storage {
    /// Every scheme.
    pub const ALL: &[Self] = &[Self::PingPong, Self::InPlace, Self::Moments];
}

impl fmt::Display for Storage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::PingPong => "ping-pong",
            Self::InPlace => "in-place",
            Self::Moments => "moments",
        })
    }
}

/// `Layers` in `cl/lattice/grid.cl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Stretch {
    pub from: u32,
    pub to: u32,
    /// It has only every so many of those layers.
    stride: u32,
    length: u32,
}

impl Stretch {
    pub fn has(&self, layer: u32) -> bool {
        (self.from..self.to).contains(&layer) && (layer - self.from).is_multiple_of(self.stride)
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Grid([u32; 7]);

/// Of the whole lattice, or of one block.
#[derive(Clone, Debug)]
pub(super) struct Layout {
    /// Of the whole grid.
    pub size: [usize; 3],
    /// Those along the last axis that it holds.
    pub layers: ops::Range<usize>,
    pub descriptor: Descriptor,
    pub precision: Precision,
    pub storage: Storage,
    pub tuning: Tuning,
    pub on_cpu: bool,
    pub compute_units: usize,
}

impl Layout {
    pub fn dimensions(&self) -> usize {
        self.descriptor.dimensions()
    }

    pub fn directions(&self) -> usize {
        self.descriptor.weights().len()
    }

    /// The axis across which the grid is cut.
    pub fn last(&self) -> usize {
        self.dimensions() - 1
    }

    /// The values that are stored of each cell.
    pub fn planes(&self) -> usize {
        let d = self.dimensions();
        if self.storage == Storage::Moments { d + d * (d + 1) / 2 } else { self.directions() }
    }

    /// The bytes of a cell that the next layer needs that way along the last axis; for 0, all.
    pub fn crossing_bytes(&self, way: i32) -> usize {
        let crossing = self.descriptor.velocities().iter().filter(|c| c[self.last()] == way);
        let is_all = way == 0 || self.storage == Storage::Moments;
        self.precision.stored_bytes() * if is_all { self.planes() } else { crossing.count() }
    }

    /// The layers on each side that mirror other blocks.
    pub fn ghosts(&self) -> usize {
        if self.layers.len() < self.size[self.last()] { REACH + 1 } else { 0 }
    }

    pub fn rows_per_layer(&self) -> usize {
        if self.dimensions() == 3 { self.size[1] } else { 1 }
    }

    pub fn layer_cells(&self) -> usize {
        self.size[0] * self.rows_per_layer()
    }

    /// The length of a row, padded to whole vectors.
    pub fn pitch(&self) -> usize {
        self.size[0].next_multiple_of(self.tuning.lanes)
    }

    /// Saturates, so that an absurd grid is refused for its memory.
    pub fn padded_cells(&self) -> usize {
        let layers = self.layers.len() + 2 * self.ghosts();
        self.pitch().saturating_mul(self.rows_per_layer()).saturating_mul(layers)
    }

    /// For moments, with the places of `cl/lattice/shell.cl`.
    fn stored_cells(&self) -> usize {
        let (layers, rows, rim) =
            (self.layers.len() + 2, self.rows_per_layer(), self.dimensions() - 2);
        let shell =
            layers * (rows + 2 * rim) * self.tuning.lanes + (layers * rim + rows) * self.pitch();
        self.padded_cells().saturating_add(if self.storage == Storage::Moments {
            shell.saturating_mul(2)
        } else {
            0
        })
    }

    /// `Grid` in `cl/lattice/grid.cl`.
    pub fn grid(&self) -> Grid {
        let ([nx, ny, nz], layers) = (self.size, &self.layers);
        Grid([nx, ny, nz, self.pitch(), layers.start, layers.end, self.ghosts()].map(|n| n as u32))
    }

    /// The layers at the cuts, and the rest.
    pub fn stretches(&self) -> [Stretch; 2] {
        let (from, to) = (self.layers.start as u32, self.layers.end as u32);
        let all = Stretch { from, to, stride: 1, length: 1 };
        match self.ghosts() {
            0 => [Stretch { to: from, ..all }, all],
            _ => [
                Stretch { stride: to - from - 1, ..all },
                Stretch { from: from + 1, to: to - 1, ..all },
            ],
        }
    }

    pub fn is_large(&self) -> bool {
        self.padded_cells() > 1 << 15
    }

    fn skew(&self) -> usize {
        if self.on_cpu && self.is_large() { PLANE_SKEW } else { 0 }
    }

    pub fn plane_bytes(&self) -> usize {
        let bytes = self.stored_cells().saturating_mul(self.precision.stored_bytes());
        bytes.saturating_add(self.planes() * self.skew())
    }

    pub fn staged_cells(&self) -> usize {
        self.padded_cells().clamp(64, STAGED_CELLS)
    }

    pub fn staging_bytes(&self) -> usize {
        4 * self.precision.real_bytes() * self.staged_cells()
    }

    pub fn population_bytes(&self) -> u64 {
        let planes = self.planes() * if self.storage == Storage::InPlace { 1 } else { 2 };
        self.plane_bytes().saturating_mul(planes) as u64
    }

    /// The size of a plane with one real for each cell.
    pub fn field_bytes(&self) -> usize {
        self.padded_cells().saturating_mul(self.precision.real_bytes())
    }

    /// The layout of this lattice's scalars, whose small changes f16 would lose.
    pub fn for_scalars(&self) -> Self {
        let precision =
            if self.precision == Precision::F16 { Precision::F32 } else { self.precision };
        let (storage, tuning) = match self.storage {
            Storage::Moments => {
                (Storage::InPlace, Tuning::new(self.tuning.lanes, self.tuning.group.min(128)))
            }
            own => (own, self.tuning),
        };
        let descriptor = Descriptor::along_axes(self.dimensions());
        Self { descriptor, precision, storage, tuning, ..self.clone() }
    }

    /// A work-item for each cell.
    pub fn cell_range(&self) -> Range {
        let mut size = self.size;
        size[self.last()] = self.layers.len();
        Range::grid(size, [32, 2, 1])
    }

    /// For moments, the directions that change their row in a layer, and those that move along it.
    pub fn traded(&self) -> [usize; 2] {
        let changes_row = |c: &&[i32; 3]| self.dimensions() == 3 && c[1] != 0;
        let all = || self.descriptor.velocities().iter();
        [all().filter(changes_row).count(), all().filter(|c| !changes_row(c) && c[0] != 0).count()]
    }

    /// For moments, the work-items of a tile and its rim.
    pub fn tile_items(&self) -> usize {
        let [across, rows] = self.tuning.tile(self.dimensions());
        (across + 2) * (rows + 2 * (self.dimensions() - 2))
    }

    /// The bulk's work-items, and its layers as they take them.
    pub fn bulk_range(&self, mut stretch: Stretch) -> (Range, Stretch) {
        let (vectors, group) = (self.pitch() / self.tuning.lanes, self.tuning.group);
        let count =
            |stretch: &Stretch| (stretch.to - stretch.from).div_ceil(stretch.stride) as usize;
        if self.storage == Storage::Moments {
            let ([across, rows], items) = (self.tuning.tile(self.dimensions()), self.tile_items());
            let tiles = [vectors.div_ceil(across), self.rows_per_layer().div_ceil(rows)];
            if stretch.stride == 1 {
                // A march rebuilds two layers more than it updates, but a device needs many groups.
                let length = tiles[0] * tiles[1] * count(&stretch) / (24 * self.compute_units);
                (stretch.stride, stretch.length) = [length.clamp(8, 64) as u32; 2].into();
            }
            return (
                Range::grid([tiles[0] * items, tiles[1], count(&stretch)], [items, 1, 1]),
                stretch,
            );
        }
        // Groups run along x, and take in more rows where rows are short.
        let width = if self.on_cpu {
            // pocl compiles anew for each shape of group, so small grids all take the same.
            if self.is_large() { vectors.div_ceil(vectors.div_ceil(group)) } else { 1 }
        } else {
            let widths = [1, 2, 4].map(|parts| (group / parts).max(32).min(group));
            widths.into_iter().min_by_key(|&w| vectors.next_multiple_of(w)).unwrap_or(group)
        };
        let rows = if self.on_cpu && !self.is_large() {
            group.min(8)
        } else {
            (group / width).min(self.size[1])
        };
        let mut size = [vectors, self.size[1], 1];
        size[self.last()] = count(&stretch);
        (Range::grid(size, [width, rows, 1]), stretch)
    }

    /// The prelude and the files that all lattice kernels share, for one cell to a work-item.
    pub fn source(&self) -> Source {
        self.source_with(1, "grid")
    }

    /// The same for the bulk. Only there is it worth a compilation to know the grid's size.
    pub fn bulk_source(&self) -> Source {
        let Grid([nx, ny, nz, pitch, first, end, ghosts]) = self.grid();
        let layers =
            if ghosts > 0 { "grid.first, grid.end".to_owned() } else { format!("{first}, {end}") };
        let known = format!("{{{nx}, {ny}, {nz}, {pitch}, {layers}, {ghosts}}}");
        self.source_with(self.tuning.lanes, if self.is_large() { &known } else { "grid" })
    }

    fn source_with(&self, lanes: usize, grid: &str) -> Source {
        let listed = |items: Vec<String>| format!("{{{}}}", items.join(", "));
        let velocities = self.descriptor.velocities().iter();
        let velocities = velocities.map(|c| listed(c.map(|c| c.to_string()).into())).collect();
        let reals =
            |values: &[f64]| listed(values.iter().map(|v| format!("REAL({v:e})")).collect());
        let source = Source::new()
            .define("D", self.dimensions())
            .define("Q", self.directions())
            .define("VELOCITIES", listed(velocities))
            .define("WEIGHTS", reals(self.descriptor.weights()))
            .define("THIRD_ORDER", reals(&self.descriptor.third_order()))
            .define("PLANES", self.planes())
            .define("FOR_PLANES(DO)", for_each(self.planes()))
            .define("REACH", REACH)
            .define("GRID", grid)
            .define("PLANE_SKEW", self.skew() / self.precision.stored_bytes())
            .define("INDEX", if self.stored_cells() <= 1 << 32 { "uint" } else { "ulong" })
            .define("BITS", 8 * self.precision.stored_bytes())
            .define("LANES", lanes)
            .define("FLAG_BULK", Flag::Bulk as u8)
            .define("FLAG_SOLID", Flag::Solid as u8)
            .switch("IN_PLACE", self.storage == Storage::InPlace)
            .switch("MOMENTS", self.storage == Storage::Moments)
            .switch("UNALIGNED_VECTORS", self.on_cpu && lanes > 1)
            .file(embedded!("lattice/lanes.cl"))
            .file(embedded!("lattice/moments.cl"))
            .file(embedded!("lattice/stress.cl"))
            .file(embedded!("lattice/grid.cl"))
            .file(embedded!("lattice/memory.cl"));
        match self.storage {
            Storage::Moments => (source.define("BULK_LANES", self.tuning.lanes))
                .file(embedded!("lattice/moment_storage.cl"))
                .file(embedded!("lattice/shell.cl")),
            _ => source.file(embedded!("lattice/storage.cl")),
        }
    }
}

/// The body of a macro that applies `DO` to each number below `count`.
pub(super) fn for_each(count: usize) -> String {
    (0..count).map(|n| format!("DO({n}) ")).collect()
}
