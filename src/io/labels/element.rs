//! The types of number in which files store their voxels.

use std::fmt;

/// The type of the numbers in a raw file. It displays as NumPy's name for it, such as `uint8`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Element {
    /// Unsigned integers of 8 bits.
    Uint8,
    /// Signed integers of 8 bits.
    Int8,
    /// Unsigned integers of 16 bits.
    Uint16,
    /// Signed integers of 16 bits.
    Int16,
    /// Unsigned integers of 32 bits.
    Uint32,
    /// Signed integers of 32 bits.
    Int32,
    /// Unsigned integers of 64 bits.
    Uint64,
    /// Signed integers of 64 bits.
    Int64,
    /// Floats of 16 bits.
    Float16,
    /// Floats of 32 bits.
    Float32,
    /// Floats of 64 bits.
    Float64,
}

impl Element {
    /// Every type.
    pub const ALL: &[Self] = &[
        Self::Uint8,
        Self::Int8,
        Self::Uint16,
        Self::Int16,
        Self::Uint32,
        Self::Int32,
        Self::Uint64,
        Self::Int64,
        Self::Float16,
        Self::Float32,
        Self::Float64,
    ];

    /// The type of a kind, which is `u`, `i` or `f` as in NumPy, and a size in bytes.
    pub(super) fn of(kind: char, bytes: usize) -> Option<Self> {
        Self::ALL
            .iter()
            .copied()
            .find(|own| own.to_string().starts_with(kind) && own.bytes() == bytes)
    }

    pub(super) fn bytes(self) -> usize {
        match self {
            Self::Uint8 | Self::Int8 => 1,
            Self::Uint16 | Self::Int16 | Self::Float16 => 2,
            Self::Uint32 | Self::Int32 | Self::Float32 => 4,
            Self::Uint64 | Self::Int64 | Self::Float64 => 8,
        }
    }

    /// The numbers in some bytes.
    pub(super) fn decode(
        self,
        bytes: &[u8],
        is_big_endian: bool,
    ) -> impl ExactSizeIterator<Item = f64> {
        bytes.chunks_exact(self.bytes()).map(move |own| {
            let append = |bits: u64, byte: &u8| bits << 8 | u64::from(*byte);
            let bits = if is_big_endian {
                own.iter().fold(0, append)
            } else {
                own.iter().rfold(0, append)
            };
            match self {
                Self::Uint8 | Self::Uint16 | Self::Uint32 | Self::Uint64 => bits as f64,
                Self::Int8 => (bits as i8).into(),
                Self::Int16 => (bits as i16).into(),
                Self::Int32 => (bits as i32).into(),
                Self::Int64 => bits as i64 as f64,
                Self::Float16 => half::f16::from_bits(bits as u16).into(),
                Self::Float32 => f32::from_bits(bits as u32).into(),
                Self::Float64 => f64::from_bits(bits),
            }
        })
    }
}

impl fmt::Display for Element {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}
