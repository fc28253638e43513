//! The cells and the steps of a flow, and what they stand for in SI.

use crate::error::Result;
use crate::lattice::{Region, Scales};
use crate::units::Dimension;

/// A side may differ from a whole number of cells by this fraction of a cell, which allows rounded
/// decimals such as 0.333.
pub(crate) const MISFIT: f64 = 0.01;
/// Beyond this, an `f64` no longer counts steps exactly.
pub(crate) const MOST_STEPS: u64 = 1 << 53;

/// An axis, and a layer of the finest cells across it. In 2D the axis z stands for the whole domain.
pub(crate) type Plane = (usize, usize);

/// Evenly spaced cells between two corners, among those that the whole domain would have on a level.
#[derive(Clone, Debug)]
pub(crate) struct Sampling {
    pub level: usize,
    pub corners: [Vec<usize>; 2],
    pub stride: usize,
}

impl Sampling {
    pub fn region(&self) -> Result<Region> {
        Ok(Region::new(&self.corners[0], &self.corners[1])?.every(self.stride).on_level(self.level))
    }

    /// The number of its cells along each axis.
    pub fn counts(&self) -> [usize; 3] {
        let [min, max] = &self.corners;
        [0, 1, 2].map(|k| min.get(k).map_or(1, |min| (max[k] - min).div_ceil(self.stride)))
    }

    /// The centre of one of its cells, in the units of the coarsest level.
    pub fn centre(&self, index: [usize; 3]) -> [f64; 3] {
        let along = |min: &usize, n: usize| (min + self.stride * n) as f64 + 0.5;
        let centre =
            [0, 1, 2].map(|k| self.corners[0].get(k).map_or(0.0, |own| along(own, index[k])));
        centre.map(|own| own / f64::from(1 << self.level))
    }

    /// The cells of its box along the longest side.
    pub fn longest(&self) -> usize {
        self.corners[1].iter().zip(&self.corners[0]).map(|(max, min)| max - min).fold(1, usize::max)
    }
}

/// The size and the scales are those of the coarsest level.
#[derive(Clone, Debug)]
pub(crate) struct FlowGrid {
    pub size: Vec<usize>,
    pub scales: Scales,
    /// The number of the finest level, which is 0 on a uniform grid.
    pub finest: usize,
}

impl FlowGrid {
    /// The uniform grid that has the cells of a level.
    pub fn on_level(&self, level: usize) -> Self {
        let size = self.size.iter().map(|cells| cells << level).collect();
        Self { size, scales: self.scales.on_level(level), finest: 0 }
    }

    /// The scales of the finest level.
    pub fn finest_scales(&self) -> Scales {
        self.scales.on_level(self.finest)
    }

    pub fn dimensions(&self) -> usize {
        self.size.len()
    }

    /// The area of a cell's side, which in 2D is a length.
    pub fn cell_area(&self) -> f64 {
        self.scales.cell().powi(self.dimensions() as i32 - 1)
    }

    /// The flow rate of one cell in each step.
    pub fn flow_rate_unit(&self) -> f64 {
        self.scales.speed() * self.cell_area()
    }

    /// The dimension of a volume, which in 2D is that for a metre of depth.
    pub fn volume(&self) -> Dimension {
        Dimension::NUMBER.times(Dimension::LENGTH, self.dimensions() as i32)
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

    /// The coarsest cells of the whole domain.
    pub fn whole(&self, stride: usize) -> Sampling {
        Sampling { level: 0, corners: [vec![0; self.dimensions()], self.size.clone()], stride }
    }

    /// A plane's cells on the finest level that has at most `most` along a side, or else on the
    /// coarsest.
    pub fn layer(&self, plane: Plane, most: usize) -> Sampling {
        self.layer_within(plane, &self.whole(1), most)
    }

    /// The same within the outline of a box.
    pub fn layer_within(&self, (axis, layer): Plane, within: &Sampling, most: usize) -> Sampling {
        let on_level = |level: usize| {
            let [mut min, mut max] = within.corners.clone();
            min.iter_mut().for_each(|own| *own = (*own << level) >> within.level);
            max.iter_mut().for_each(|own| *own = (*own << level).div_ceil(1 << within.level));
            if axis < self.dimensions() {
                min[axis] = layer >> (self.finest - level);
                max[axis] = min[axis] + 1;
            }
            Sampling { level, corners: [min, max], stride: 1 }
        };
        let fitting = (1..=self.finest).rev().map(on_level).find(|own| own.longest() <= most);
        fitting.unwrap_or_else(|| on_level(0))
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
