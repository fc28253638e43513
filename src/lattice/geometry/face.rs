//! The sides of a grid.

use std::fmt;

use glam::IVec3;

/// A side of the grid.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names say it all")]
pub enum Face {
    XMin,
    XMax,
    YMin,
    YMax,
    ZMin,
    ZMax,
}

impl Face {
    /// All six faces. The first four are those of a two-dimensional grid.
    pub const ALL: [Self; 6] =
        [Self::XMin, Self::XMax, Self::YMin, Self::YMax, Self::ZMin, Self::ZMax];

    /// The axis normal to the face: 0, 1 or 2.
    pub fn axis(self) -> usize {
        self as usize / 2
    }

    /// Whether it lies at the upper end of its axis.
    pub fn is_upper(self) -> bool {
        self as usize % 2 == 1
    }

    /// The face on the other side.
    #[must_use]
    pub fn opposite(self) -> Self {
        Self::ALL[self as usize ^ 1]
    }

    /// Its name in a case file, such as `x_min`.
    pub fn name(self) -> &'static str {
        ["x_min", "x_max", "y_min", "y_max", "z_min", "z_max"][self as usize]
    }

    /// The faces whose bits are set, where each face has the bit of its place in [`Face::ALL`].
    pub(in crate::lattice) fn among(bits: usize) -> impl Iterator<Item = Self> {
        Self::ALL.into_iter().filter(move |&face| bits >> face as usize & 1 == 1)
    }

    /// The step that leaves the grid through this face.
    pub(in crate::lattice) fn outward(self) -> IVec3 {
        IVec3::AXES[self.axis()] * if self.is_upper() { 1 } else { -1 }
    }

    /// The cells of a grid that touch this face.
    pub(in crate::lattice) fn cells(
        self,
        mut size: [usize; 3],
    ) -> impl Iterator<Item = [usize; 3]> {
        let layer = if self.is_upper() { size[self.axis()] - 1 } else { 0 };
        size[self.axis()] = 1;
        ndarray::indices(size).into_iter().map(move |(x, y, z)| {
            let mut cell = [x, y, z];
            cell[self.axis()] = layer;
            cell
        })
    }
}

impl fmt::Display for Face {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
