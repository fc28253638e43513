//! The shape of the bulk's launch.

/// The vector width and the work-group of the bulk's launch. They change the speed and never the
/// result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct Tuning {
    pub(super) lanes: usize,
    pub(super) group: usize,
    pub(super) rows: usize,
}

impl Tuning {
    /// `lanes` cells (1, 2, 4, 8 or 16) to a work-item, and `group` work-items to a work-group.
    pub fn new(lanes: usize, group: usize) -> Self {
        Self { lanes, group, rows: 8 }
    }

    /// Sets the number of rows into which a work-group is laid out. It applies to
    /// [`Storage::Moments`](super::Storage::Moments) in three dimensions.
    pub fn rows(self, rows: usize) -> Self {
        Self { rows, ..self }
    }
}

impl std::fmt::Display for Tuning {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} lanes, groups of {} in {} rows", self.lanes, self.group, self.rows)
    }
}
