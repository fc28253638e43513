//! One placement of one body.

/// One placement of one body.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Solid {
    /// The body, counted in the order in which they were added.
    pub body: usize,
    /// The placement, counted within that body.
    pub placement: usize,
}

impl Solid {
    /// That placement of that body.
    pub fn new(body: usize, placement: usize) -> Self {
        Self { body, placement }
    }
}
