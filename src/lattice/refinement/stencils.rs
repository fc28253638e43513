//! The stencils that give the cells of both overlaps their values and the gradients of those.
//!
//! Cells hold means over their volumes. The stencils read coarse cells, of which a covered one has
//! the mean of its children. A fine cell takes the quadratic that has the means of its parent and
//! of that one's neighbours. Beside a wall they use the cells that there are.

use glam::IVec3;
use nalgebra::SVector;
use rayon::prelude::*;

use super::level_pair::LevelPair;
use crate::error::{Result, collect_in_order};
use crate::lattice::geometry::{CellMap, neighbourhood};

/// Some cells of one level that are set from the same coarse cells.
pub struct StencilGroup {
    pub sources: Vec<IVec3>,
    pub targets: Vec<(IVec3, Stencil)>,
}

/// All that the weights of a stencil depend on.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Stencil {
    /// A bit for each step of a neighbourhood that leads to a source.
    steps: u32,
    /// The way from its middle to the target, in quarters of a coarse cell. It is zero only for a
    /// coarse target.
    offset: IVec3,
}

/// The stencils of the coarse level's overlap.
pub fn coarse_stencils(pair: LevelPair<'_>) -> Vec<StencilGroup> {
    let group = |&cell: &IVec3| StencilGroup::around(pair.coarse, cell, [(cell, IVec3::ZERO)]);
    pair.coarse_overlap().par_iter().map(group).collect()
}

/// The stencils of the fine level's overlap.
pub fn fine_stencils(pair: LevelPair<'_>) -> Result<Vec<StencilGroup>> {
    let with_middle = |&cell: &IVec3| pair.coarse_cell_for(cell, |_| true).map(|own| (own, cell));
    let mut cells: Vec<_> = collect_in_order(pair.fine_overlap().par_iter().map(with_middle))?;
    cells.par_sort_by_key(|own| [own.0.z, own.0.y, own.0.x]);
    let group = |cells: &[(IVec3, IVec3)]| {
        let targets = cells.iter().map(|&(middle, cell)| (cell, pair.offset(middle, cell)));
        StencilGroup::around(pair.coarse, pair.coarse.grid.wrapped(cells[0].0), targets)
    };
    Ok(cells.par_chunk_by(|a, b| a.0 == b.0).map(group).collect())
}

impl StencilGroup {
    /// Each target comes with its offset from the middle.
    fn around(
        map: &CellMap,
        middle: IVec3,
        targets: impl IntoIterator<Item = (IVec3, IVec3)>,
    ) -> Self {
        let is_source = |&(_, step): &(usize, IVec3)| {
            step.length_squared() < 3 && (step == IVec3::ZERO || map.is_open(middle, step))
        };
        let open = Vec::from_iter(neighbourhood(map.grid.dimensions).enumerate().filter(is_source));
        let steps = open.iter().map(|own| 1 << own.0).sum();
        Self {
            sources: open.iter().map(|own| map.grid.wrapped(middle + own.1)).collect(),
            targets: targets
                .into_iter()
                .map(|(cell, offset)| (cell, Stencil { steps, offset }))
                .collect(),
        }
    }
}

/// The terms of a Taylor series to second order: the value, the three derivatives, the second
/// derivatives along each axis, and the mixed ones across each axis.
type Taylor = SVector<f64, 10>;

fn term(number: usize) -> Taylor {
    Taylor::ith(number, 1.0)
}

impl Stencil {
    /// For each source, its factor in each term of the series about the target, on that one's level.
    pub fn weights(self, dimensions: usize) -> Vec<[f64; 10]> {
        let steps =
            neighbourhood(dimensions).enumerate().filter(|own| self.steps >> own.0 & 1 == 1);
        let mut sum = Differences(steps.map(|own| (own.1, Taylor::zeros())).collect());
        let (at, middle) = (self.offset.as_dvec3() / 4.0, IVec3::ZERO);
        let (is_fine, value) = (self.offset != IVec3::ZERO, term(0));
        let unit = if is_fine { 0.5 } else { 1.0 };
        let derivative = |axis: usize| unit * term(1 + axis);
        sum.add(&[(middle, 1.0)], value);
        for (a, along) in IVec3::AXES.into_iter().enumerate() {
            let slope = derivative(a) + at[a] * value;
            let _ = sum.add(&[(along, 0.5), (-along, -0.5)], slope)
                || sum.add(&[(along, 1.0), (middle, -1.0)], slope)
                || sum.add(&[(middle, 1.0), (-along, -1.0)], slope);
            // A parabola has the same mean over a cell and over each of its children.
            let parabola = if is_fine { (at[a] * at[a] - 1.0 / 16.0) / 2.0 } else { 0.0 };
            let second = [(along, 1.0), (middle, -2.0), (-along, 1.0)];
            sum.add(&second, unit * unit * term(4 + a) + at[a] * derivative(a) + parabola * value);
            for (b, across) in IVec3::AXES.into_iter().enumerate().skip(a + 1) {
                let corners = [(1, 1), (1, -1), (-1, 1), (-1, -1)];
                let mixed = corners.map(|(i, j)| (i * along + j * across, f64::from(i * j) / 4.0));
                let slopes = at[b] * derivative(a) + at[a] * derivative(b);
                sum.add(&mixed, unit * unit * term(10 - a - b) + slopes + at[a] * at[b] * value);
                if !is_fine {
                    // This filter of fourth order removes the checkerboard, which an interface
                    // would amplify in a still fluid of low viscosity.
                    let fourth = second.map(|(step, own)| {
                        second.map(|(other, factor)| (step + other[a] * across, own * factor))
                    });
                    sum.add(fourth.as_flattened(), -value / 16.0 / (dimensions - 1) as f64);
                }
            }
        }
        sum.0.into_iter().map(|own| own.1.into()).collect()
    }
}

/// A sum of finite differences: the step to each source, with its factors.
struct Differences(Vec<(IVec3, Taylor)>);

impl Differences {
    /// Adds a difference times a factor, if all its cells are sources.
    fn add(&mut self, difference: &[(IVec3, f64)], factor: Taylor) -> bool {
        let places =
            difference.iter().map(|own| self.0.iter().position(|source| source.0 == own.0));
        let Some(places) = places.collect::<Option<Vec<_>>>() else { return false };
        places.into_iter().zip(difference).for_each(|(n, own)| self.0[n].1 += own.1 * factor);
        true
    }
}
