//! The cells and the steps of a flow, and what they stand for in SI.

use crate::lattice::Scales;

/// A side may differ from a whole number of cells by this fraction of a cell, which allows rounded
/// decimals such as 0.333.
pub(crate) const MISFIT: f64 = 0.01;
/// Beyond this, an `f64` no longer counts steps exactly.
pub(crate) const MOST_STEPS: u64 = 1 << 53;

/// An axis, and a layer of cells across it. In 2D the axis z stands for the whole domain.
pub(crate) type Plane = (usize, usize);

#[derive(Clone, Debug)]
pub(crate) struct FlowGrid {
    pub size: Vec<usize>,
    pub scales: Scales,
}

impl FlowGrid {
    pub fn dimensions(&self) -> usize {
        self.size.len()
    }

    /// The coordinates that exist, followed by `more`.
    pub fn variables<'a>(&self, more: &[&'a str]) -> Vec<&'a str> {
        [&["x", "y", "z"][..self.dimensions()], more].concat()
    }

    /// The time after this many steps, in seconds.
    pub fn time(&self, steps: u64) -> f64 {
        steps as f64 * self.scales.time_step()
    }

    /// The first step that is not before a time. A time that is a whole number of steps must not
    /// gain one through rounding.
    pub fn step_at(&self, time: f64) -> f64 {
        (time / self.scales.time_step() - 1e-6).ceil()
    }

    /// The centre of the domain, in metres.
    pub fn middle(&self) -> [f64; 3] {
        self.diagonal(1)[0]
    }

    /// Returns `count` points spread evenly along the domain's diagonal, in metres.
    pub fn diagonal(&self, count: usize) -> Vec<[f64; 3]> {
        let along = |n| self.far_corner().map(|side| side * (n as f64 + 0.5) / count as f64);
        (0..count).map(|n| self.scales.point_to_si(along(n))).collect()
    }

    /// The most cells along any axis.
    pub fn longest(&self) -> usize {
        self.size.iter().copied().fold(1, usize::max)
    }

    /// Times from the first step to far beyond any run, each a fifth later than the one before.
    pub fn all_times(&self) -> impl Iterator<Item = f64> {
        (0..160).map(|n| self.time(1) * 1.2f64.powi(n) / 2.0)
    }

    /// The corners of a plane's cells.
    pub fn layer(&self, (axis, layer): Plane) -> [Vec<usize>; 2] {
        let (mut min, mut max) = (vec![0; self.dimensions()], self.size.clone());
        if axis < self.dimensions() {
            (min[axis], max[axis]) = (layer, layer + 1);
        }
        [min, max]
    }

    /// The corner opposite the origin, in lattice units.
    pub fn far_corner(&self) -> [f64; 3] {
        [0, 1, 2].map(|k| self.size.get(k).map_or(0.0, |&cells| cells as f64))
    }

    /// A point in lattice units, as text in metres.
    pub fn describe(&self, point: [f64; 3]) -> String {
        format!("{} m", crate::text::point(&self.scales.point_to_si(point)[..self.dimensions()]))
    }
}
