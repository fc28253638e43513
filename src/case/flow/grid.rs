//! Reads places and times of a case as cells and steps.

use crate::Formula;
use crate::case::document::Node;
use crate::case::values::{Table, demand};
use crate::error::Result;
use crate::lattice::Scales;
use crate::units::Dimension;

/// The cells, and what they stand for in SI.
#[derive(Clone, Debug)]
pub(super) struct Grid {
    pub size: Vec<usize>,
    pub scales: Scales,
}

impl Grid {
    pub fn dimensions(&self) -> usize {
        self.size.len()
    }

    /// The coordinates that exist, followed by `more`.
    pub fn variables<'a>(&self, more: &[&'a str]) -> Vec<&'a str> {
        [&["x", "y", "z"][..self.dimensions()], more].concat()
    }

    pub fn vector(&self, node: &Node, dimension: Dimension) -> Result<[f64; 3]> {
        node.vector(dimension, self.dimensions()..=self.dimensions())
    }

    /// A vector of any length, made a unit one.
    pub fn direction(&self, node: &Node) -> Result<glam::DVec3> {
        let vector = glam::DVec3::from(self.vector(node, Dimension::NUMBER)?);
        vector.try_normalize().ok_or_else(|| node.place.fault("a direction cannot be zero"))
    }

    /// A formula for each component.
    pub fn formulas(
        &self,
        node: &Node,
        dimension: Dimension,
        more: &[&str],
    ) -> Result<Vec<Formula>> {
        let components = node.components(self.dimensions()..=self.dimensions())?;
        components.iter().map(|node| node.formula(dimension, &self.variables(more))).collect()
    }

    /// A time between two things, in steps.
    pub fn interval(&self, node: &Node) -> Result<u64> {
        Ok(((node.positive(Dimension::TIME)? / self.scales.time_step()).round() as u64).max(1))
    }

    /// The table's `every`, or so many steps.
    pub fn every(&self, table: Table<'_>, default: u64) -> Result<u64> {
        let seconds = default as f64 * self.scales.time_step();
        table.or("every", seconds, |node| node.positive(Dimension::TIME))?;
        Ok(table.optional("every", |node| self.interval(node))?.unwrap_or(default))
    }

    /// A time since the start, as the first step that is not before it.
    pub fn moment(&self, node: &Node) -> Result<u64> {
        let time = node.quantity(Dimension::TIME)?;
        demand!(node, time >= 0.0, "the run starts at 0 s, and this is {time} s");
        Ok((time / self.scales.time_step() - 1e-6).ceil() as u64)
    }

    /// In seconds.
    pub fn time(&self, steps: u64) -> f64 {
        steps as f64 * self.scales.time_step()
    }

    /// In metres.
    pub fn middle(&self) -> [f64; 3] {
        self.diagonal(1)[0]
    }

    /// So many places spread evenly along the domain's diagonal, in metres.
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

    /// In lattice units.
    pub fn far_corner(&self) -> [f64; 3] {
        [0, 1, 2].map(|k| self.size.get(k).map_or(0.0, |&cells| cells as f64))
    }

    /// A point in lattice units, as text in metres.
    pub fn describe(&self, point: [f64; 3]) -> String {
        format!("{} m", crate::text::point(&self.scales.point_to_si(point)[..self.dimensions()]))
    }
}
