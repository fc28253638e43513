//! Symbolic perturbation, which settles ties between a line and a mesh without favouring any side
//! of a body.
//!
//! Edelsbrunner and Mücke's simulation of simplicity shifts all lines by (ε, ε², ε³). A line then
//! meets exactly one of the triangles at an edge or a vertex, and the lines of all directions agree
//! on which side of the surface a cell's centre lies. That shift has 48 mirror images and
//! rotations. A result that holds under any of them is as symmetric as the body is.

use std::ops::{BitAnd, BitOr, BitXor, Not};

use glam::DVec3;

const COUNT: usize = 48;
const ORDERS: [[usize; 3]; 6] = [[0, 1, 2], [1, 0, 2], [0, 2, 1], [1, 2, 0], [2, 0, 1], [2, 1, 0]];

/// For the signs of a vector's components, as digits in base 3: the perturbations whose dot product
/// with the vector is positive.
const POSITIVE: [u64; 27] = {
    let (mut table, mut entry) = ([0; 27], 0);
    while entry < 27 * COUNT {
        let (pattern, n) = (entry / COUNT, entry % COUNT);
        let (digits, order) = ([pattern % 3, pattern / 3 % 3, pattern / 9], ORDERS[n / 8]);
        let mut rank = 0;
        while rank < 2 && digits[order[rank]] == 1 {
            rank += 1;
        }
        if digits[order[rank]] == 2 - 2 * (n >> order[rank] & 1) {
            table[pattern] |= 1 << n;
        }
        entry += 1;
    }
    table
};

/// A set of the 48 perturbations, with a bit for each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Perturbations(u64);

impl Perturbations {
    pub const NONE: Self = Self(0);
    /// The shift by (ε, ε², ε³) itself.
    pub const UPWARD: Self = Self(1);
    pub const ALL: Self = Self((1 << COUNT) - 1);

    /// The perturbations under which a value is positive, given its gradient with respect to the
    /// line's position.
    pub fn positive(value: i128, gradient: [i128; 3]) -> Self {
        let [x, y, z] = gradient.map(|slope| (slope.signum() + 1) as usize);
        match value.signum() {
            0 => Self(POSITIVE[x + 3 * y + 9 * z]),
            1 => Self::ALL,
            _ => Self::NONE,
        }
    }

    /// Each perturbation as a set of its own.
    pub fn each() -> impl Iterator<Item = Self> {
        (0..COUNT).map(|n| Self(1 << n))
    }

    /// The shift of each perturbation in the order of [`Self::each`], given values for ε, ε² and
    /// ε³.
    pub fn shifts(sizes: [f64; 3]) -> impl Iterator<Item = DVec3> {
        (0..COUNT).map(move |n| {
            let mut shift = DVec3::ZERO;
            for (axis, size) in ORDERS[n / 8].into_iter().zip(sizes) {
                shift[axis] = if n >> axis & 1 == 0 { size } else { -size };
            }
            shift
        })
    }

    /// The size of the set, as a share of all 48.
    pub fn share(self) -> f32 {
        self.0.count_ones() as f32 / COUNT as f32
    }

    /// Whether the two sets have a perturbation in common.
    pub fn meets(self, other: Self) -> bool {
        self & other != Self::NONE
    }
}

impl BitAnd for Perturbations {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl BitOr for Perturbations {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitXor for Perturbations {
    type Output = Self;

    fn bitxor(self, other: Self) -> Self {
        Self(self.0 ^ other.0)
    }
}

impl Not for Perturbations {
    type Output = Self;

    fn not(self) -> Self {
        Self(Self::ALL.0 ^ self.0)
    }
}
