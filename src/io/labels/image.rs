//! What all formats of label images share: the checks of their size and of each voxel.

use ndarray::{Array3, ArrayRefD, ShapeBuilder};

use crate::error::{Result, invalid, require};
use crate::io::limits::VOXELS;

/// A label image as its file has it.
pub(crate) struct LabelImage {
    /// Indexed `[x, y, z]`.
    pub labels: Array3<i32>,
    /// The sides of a voxel in metres, if the file states them with their unit.
    pub cell: Option<[f64; 3]>,
}

impl LabelImage {
    pub fn of_array(array: &ArrayRefD<f64>) -> Result<Self> {
        let mut image = ImageBuilder::new(array.shape(), false)?;
        image.extend(array.iter().copied())?;
        image.finish(None)
    }
}

/// Collects the labels in the order of a file. It takes memory only for those that it is given, so
/// a false size costs nothing.
pub(super) struct ImageBuilder {
    size: [usize; 3],
    /// Otherwise z varies fastest.
    is_x_fastest: bool,
    labels: Vec<i32>,
}

impl ImageBuilder {
    pub fn new(size: &[usize], is_x_fastest: bool) -> Result<Self> {
        let size: [usize; 3] = size.try_into().map_err(|_| {
            let hint = if size.len() == 2 { "; give a plane a third axis of length 1" } else { "" };
            invalid!("a label image has three axes, and this has the shape {size:?}{hint}")
        })?;
        let count = size.iter().fold(1, |count: usize, &side| count.saturating_mul(side));
        require!(
            (1..=VOXELS).contains(&count),
            "a label image has from 1 to {VOXELS} voxels, and this has the shape {size:?}"
        );
        Ok(Self { size, is_x_fastest, labels: Vec::new() })
    }

    /// The number of voxels that it will have.
    pub fn count(&self) -> usize {
        self.size.iter().product()
    }

    pub fn extend(&mut self, values: impl ExactSizeIterator<Item = f64>) -> Result<()> {
        let is_reserved = self.labels.try_reserve(values.len()).is_ok();
        require!(is_reserved, "its {} voxels do not fit in memory", self.count());
        for value in values {
            let label = value as i32;
            require!(
                f64::from(label) == value,
                "voxel {:?} is {value:?}, but a label is a whole number from {} to {}",
                self.next_voxel(),
                i32::MIN,
                i32::MAX
            );
            self.labels.push(label);
        }
        Ok(())
    }

    fn next_voxel(&self) -> [usize; 3] {
        let (n, [nx, ny, nz]) = (self.labels.len(), self.size);
        match self.is_x_fastest {
            true => [n % nx, n / nx % ny, n / nx / ny],
            false => [n / nz / ny, n / nz % ny, n % nz],
        }
    }

    pub fn finish(mut self, cell: Option<[f64; 3]>) -> Result<LabelImage> {
        let (size, found) = (self.size, self.labels.len());
        self.labels.shrink_to_fit();
        let labels = Array3::from_shape_vec(size.set_f(self.is_x_fastest), self.labels)
            .map_err(|_| invalid!("it should have the shape {size:?}, but has {found} voxels"))?;
        Ok(LabelImage { labels, cell })
    }
}
