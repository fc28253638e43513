//! How a lattice lies in device memory, and the kernel prelude that says so.

use std::fmt;

use super::Descriptor;
use crate::device::{DeviceInfo, Range, Source, embedded};

/// What the flag byte of a cell says.
#[derive(Clone, Copy)]
pub(super) enum Flag {
    Bulk,
    Listed,
    Solid,
}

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

    pub(super) fn real_bytes(self) -> usize {
        self.stored_bytes().max(4)
    }

    /// Values as the kernels' `real`.
    pub(super) fn encode(self, values: &[f64]) -> Vec<u8> {
        match self {
            Self::F64 => bytemuck::cast_slice(values).to_vec(),
            _ => values.iter().flat_map(|&value| (value as f32).to_ne_bytes()).collect(),
        }
    }

    pub(super) fn decode(self, bytes: &[u8], values: &mut Vec<f64>) {
        let reals = bytes.chunks_exact(self.real_bytes());
        match self {
            Self::F64 => values.extend(reals.map(bytemuck::pod_read_unaligned::<f64>)),
            _ => values.extend(reals.map(bytemuck::pod_read_unaligned::<f32>).map(f64::from)),
        }
    }
}

impl fmt::Display for Precision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "f{}", 8 * self.stored_bytes())
    }
}

/// How populations stream. Both schemes give the same bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Storage {
    /// From one set of buffers to another.
    PingPong,
    /// Within one set, in half the memory.
    #[default]
    InPlace,
}

impl Storage {
    /// Every scheme.
    pub const ALL: &[Self] = &[Self::PingPong, Self::InPlace];
}

impl fmt::Display for Storage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::PingPong => "ping-pong",
            Self::InPlace => "in-place",
        })
    }
}

/// The shape of the bulk's work. It changes the speed and never the result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tuning {
    pub(super) lanes: usize,
    pub(super) group: usize,
}

impl Tuning {
    /// `lanes` cells (1, 2, 4, 8 or 16) to a work-item, and `group` work-items to a work-group.
    pub fn new(lanes: usize, group: usize) -> Self {
        Self { lanes, group }
    }

    /// The fastest in `schlieren bench --sweep` on an H100 and on pocl.
    pub(super) fn default_for(device: &DeviceInfo, precision: Precision) -> Self {
        let lanes = if device.is_cpu() { 32 } else { 16 } / precision.real_bytes();
        Self::new(lanes, device.largest_work_group.min(128))
    }
}

#[derive(Clone, Debug)]
pub(super) struct Layout {
    pub size: [usize; 3],
    pub descriptor: Descriptor,
    pub precision: Precision,
    pub storage: Storage,
    pub tuning: Tuning,
    pub on_cpu: bool,
}

impl Layout {
    pub fn dimensions(&self) -> usize {
        self.descriptor.dimensions()
    }

    pub fn directions(&self) -> usize {
        self.descriptor.weights().len()
    }

    /// The length of a row, padded to whole vectors.
    pub fn pitch(&self) -> usize {
        self.size[0].next_multiple_of(self.tuning.lanes)
    }

    /// Saturates, so that an absurd grid is refused for its memory.
    pub fn padded_cells(&self) -> usize {
        self.pitch().saturating_mul(self.size[1]).saturating_mul(self.size[2])
    }

    /// `Grid` in `cl/lattice/storage.cl`.
    pub fn grid(&self) -> [u32; 4] {
        [self.size[0], self.size[1], self.size[2], self.pitch()].map(|n| n as u32)
    }

    fn is_large(&self) -> bool {
        self.padded_cells() > 1 << 15
    }

    fn skew(&self) -> usize {
        if self.on_cpu && self.is_large() { PLANE_SKEW } else { 0 }
    }

    pub fn plane_bytes(&self) -> usize {
        let bytes = self.padded_cells().saturating_mul(self.precision.stored_bytes());
        bytes.saturating_add(self.directions() * self.skew())
    }

    pub fn staged_cells(&self) -> usize {
        self.padded_cells().clamp(64, STAGED_CELLS)
    }

    pub fn staging_bytes(&self) -> usize {
        4 * self.precision.real_bytes() * self.staged_cells()
    }

    pub fn population_bytes(&self) -> u64 {
        let planes = self.directions() * if self.storage == Storage::PingPong { 2 } else { 1 };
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
        Self { descriptor: Descriptor::along_axes(self.dimensions()), precision, ..self.clone() }
    }

    /// A work-item for each cell.
    pub fn cell_range(&self) -> Range {
        Range::grid(self.size, [32, 2, 1])
    }

    /// Groups run along x, and take in more rows where rows are short.
    pub fn bulk_range(&self) -> Range {
        let (vectors, group) = (self.pitch() / self.tuning.lanes, self.tuning.group);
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
        Range::grid([vectors, self.size[1], self.size[2]], [width, rows, 1])
    }

    /// The prelude and the files that all lattice kernels share, for one cell to a work-item.
    pub fn source(&self) -> Source {
        self.source_with(1, "grid")
    }

    /// The same for the bulk. Only there is it worth a compilation to know the grid's size.
    pub fn bulk_source(&self) -> Source {
        let [nx, ny, nz, pitch] = self.grid();
        let known = format!("{{{nx}, {ny}, {nz}, {pitch}}}");
        self.source_with(self.tuning.lanes, if self.is_large() { &known } else { "grid" })
    }

    fn source_with(&self, lanes: usize, grid: &str) -> Source {
        let listed = |items: Vec<String>| format!("{{{}}}", items.join(", "));
        let velocities = self.descriptor.velocities().iter();
        let velocities = velocities.map(|c| listed(c.map(|c| c.to_string()).into())).collect();
        let reals =
            |values: &[f64]| listed(values.iter().map(|v| format!("REAL({v:e})")).collect());
        Source::new()
            .define("D", self.dimensions())
            .define("Q", self.directions())
            .define("VELOCITIES", listed(velocities))
            .define("WEIGHTS", reals(self.descriptor.weights()))
            .define("THIRD_ORDER", reals(&self.descriptor.third_order()))
            .define("FOR_PLANES(DO)", for_each(self.directions()))
            .define("GRID", grid)
            .define("PLANE_SKEW", self.skew() / self.precision.stored_bytes())
            .define("INDEX", if self.padded_cells() <= 1 << 32 { "uint" } else { "ulong" })
            .define("BITS", 8 * self.precision.stored_bytes())
            .define("LANES", lanes)
            .define("FLAG_BULK", Flag::Bulk as u8)
            .define("FLAG_SOLID", Flag::Solid as u8)
            .switch("IN_PLACE", self.storage == Storage::InPlace)
            .switch("UNALIGNED_VECTORS", self.on_cpu && lanes > 1)
            .file(embedded!("lattice/lanes.cl"))
            .file(embedded!("lattice/moments.cl"))
            .file(embedded!("lattice/storage.cl"))
    }
}

/// The body of a macro that applies `DO` to each number below `count`.
pub(super) fn for_each(count: usize) -> String {
    (0..count).map(|n| format!("DO({n}) ")).collect()
}
