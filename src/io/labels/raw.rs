//! Labels in a file without a header.

use std::path::Path;

use super::element::Element;
use super::image::{ImageBuilder, LabelImage};
use crate::error::{Result, require};
use crate::io::input;
use crate::io::limits::DATA_BYTES;

/// How a raw file, which has no header, stores its voxels. By default x varies fastest, and numbers
/// are little-endian.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct RawLayout {
    size: [usize; 3],
    element: Element,
    is_big_endian: bool,
    is_z_fastest: bool,
}

impl RawLayout {
    /// The number of voxels along x, y and z, and the type of each.
    pub fn new(size: [usize; 3], element: Element) -> Self {
        Self { size, element, is_big_endian: false, is_z_fastest: false }
    }

    /// Sets whether the most significant byte of a number comes first.
    pub fn big_endian(self, is_big_endian: bool) -> Self {
        Self { is_big_endian, ..self }
    }

    /// Sets whether z varies fastest and x slowest, as in a C array that is indexed `[x][y][z]`.
    pub fn z_fastest(self, is_z_fastest: bool) -> Self {
        Self { is_z_fastest, ..self }
    }

    pub(super) fn read(&self, path: &Path) -> Result<LabelImage> {
        self.parse(&input::bytes(path, DATA_BYTES)?).map_err(|error| error.within(path.display()))
    }

    fn parse(&self, bytes: &[u8]) -> Result<LabelImage> {
        let Self { size: [x, y, z], element, .. } = *self;
        let mut image = ImageBuilder::new(&self.size, !self.is_z_fastest)?;
        let expected = image.count() as u64 * element.bytes() as u64;
        require!(
            bytes.len() as u64 == expected,
            "it has {} bytes, but {x} x {y} x {z} voxels of {element} take {expected}; check the size and the element",
            bytes.len()
        );
        image.extend(element.decode(bytes, self.is_big_endian))?;
        image.finish(None)
    }
}
