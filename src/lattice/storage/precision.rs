//! The floating-point formats of storage and arithmetic.

use std::fmt;

use bytemuck::Pod;
use rayon::prelude::*;

use crate::lattice::geometry::MIN_CELLS_PER_THREAD;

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

    pub(in crate::lattice) fn stored_bytes(self) -> usize {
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

    /// Converts `f64`s, or structs that hold nothing else, to the kernels' `real`.
    pub(in crate::lattice) fn encode<T: Pod>(self, values: &[T]) -> Vec<u8> {
        let values: &[f64] = bytemuck::cast_slice(values);
        self.encode_each(values.par_iter().map(|&value| [value]))
    }

    /// The same for arrays that are made on the way.
    pub(in crate::lattice) fn encode_each<const N: usize>(
        self,
        values: impl IndexedParallelIterator<Item = [f64; N]>,
    ) -> Vec<u8> {
        let values = values.with_min_len(MIN_CELLS_PER_THREAD);
        match self {
            Self::F64 => flattened(values.map(|own| own.map(f64::to_ne_bytes)).collect()),
            Self::F32 | Self::F16 => {
                flattened(values.map(|own| own.map(|v| (v as f32).to_ne_bytes())).collect())
            }
        }
    }

    /// Appends the kernels' `real`s to `values`.
    pub(in crate::lattice) fn decode(self, bytes: &[u8], values: &mut Vec<f64>) {
        let reals = bytes.par_chunks_exact(self.real_bytes()).with_min_len(MIN_CELLS_PER_THREAD);
        match self {
            Self::F64 => values.par_extend(reals.map(bytemuck::pod_read_unaligned::<f64>)),
            Self::F32 | Self::F16 => {
                values.par_extend(reals.map(bytemuck::pod_read_unaligned::<f32>).map(f64::from))
            }
        }
    }

    /// The four reals of one cell.
    #[inline]
    pub(in crate::lattice) fn decode_cell(self, bytes: &[u8]) -> [f64; 4] {
        match self {
            Self::F64 => bytemuck::pod_read_unaligned(bytes),
            Self::F32 | Self::F16 => bytemuck::pod_read_unaligned::<[f32; 4]>(bytes).map(f64::from),
        }
    }
}

fn flattened<const N: usize, const BYTES: usize>(reals: Vec<[[u8; BYTES]; N]>) -> Vec<u8> {
    reals.into_flattened().into_flattened()
}

impl fmt::Display for Precision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "f{}", 8 * self.stored_bytes())
    }
}
