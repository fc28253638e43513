//! The flow at any points, interpolated so that a point on a wall gets the wall's values.

use std::sync::Weak;

use glam::DVec3;
use ndarray::Array2;

use super::composite::level_at;
use super::interpolate::{Interpolant, Interpolator, point_in};
use super::moments::CellList;
use super::prescribed::{DENSITY, PrescribedValues, prescribed_values};
use crate::error::Result;
use crate::lattice::conduction::Stencil;
use crate::lattice::step::LevelView;

/// Points at which a lattice is read again and again. Made by
/// [`Lattice::probe`](crate::lattice::Lattice::probe).
pub struct Probe {
    levels: Vec<LevelProbe>,
    /// The level of each point, and its place among that level's points.
    places: Vec<(usize, usize)>,
    /// For each scalar, the points that lie in a solid which conducts it.
    in_solids: Vec<Vec<(usize, Stencil)>>,
    /// Identifies the lattice and the boundaries that the weights were made for.
    made_for: Weak<()>,
}

impl Probe {
    /// How many of the points lie inside a solid, where there is no pressure.
    pub fn buried(&self) -> usize {
        let points = self.levels.iter().flat_map(|level| &level.points);
        points.filter(|interpolants| interpolants[DENSITY].weight() == 0.0).count()
    }

    pub(in crate::lattice) fn new<P: AsRef<[f64]>>(
        levels: &[LevelView<'_>],
        points: impl Iterator<Item = P>,
    ) -> Result<Self> {
        let (mut own, mut places) = (vec![Vec::new(); levels.len()], Vec::new());
        let mut in_solids = vec![Vec::new(); levels[0].step.scalars.len()];
        for point in points {
            let point = point_in(levels[0].partition.grid, point.as_ref())?;
            for (number, own) in in_solids.iter_mut().enumerate() {
                let network = levels[0].solids(number).map(|own| &own.network);
                own.extend(network.and_then(|own| {
                    Some((places.len(), own.stencil(own.node_holding(point)?, point)))
                }));
            }
            let level = level_at(levels, point);
            places.push((level, own[level].len()));
            own[level].push(levels[level].frame().point_on_level(point));
        }
        let probes = levels.iter().zip(own).map(|(view, points)| LevelProbe::new(view, &points));
        let made_for = levels[0].tasks.boundary_revision();
        Ok(Self { levels: probes.collect::<Result<_>>()?, places, in_solids, made_for })
    }

    /// A row for each point: the density, the velocity, and then each scalar.
    pub(in crate::lattice) fn read(&self, levels: &[LevelView<'_>]) -> Result<Array2<f64>> {
        levels[0].tasks.require_revision(&self.made_for)?;
        let rows = self.levels.iter().zip(levels).map(|(own, view)| own.read(view));
        let rows = rows.collect::<Result<Vec<_>>>()?;
        let mut rows =
            Array2::from_shape_fn((self.places.len(), rows[0].ncols()), |(point, column)| {
                let (level, place) = self.places[point];
                rows[level][[place, column]]
            });
        for (number, points) in self.in_solids.iter().enumerate() {
            let values = levels[0]
                .solids(number)
                .map(|own| own.interpolate(points.iter().map(|own| &own.1)));
            for ((point, _), value) in points.iter().zip(values.transpose()?.unwrap_or_default()) {
                rows[[*point, 1 + levels[0].dimensions() + number]] = value;
            }
        }
        Ok(rows)
    }
}

/// The points of a probe that lie on one level.
struct LevelProbe {
    /// For each point, an interpolant of each quantity.
    points: Vec<Vec<Interpolant>>,
    prescribed: PrescribedValues,
    cells: CellList,
}

impl LevelProbe {
    fn new(view: &LevelView<'_>, points: &[DVec3]) -> Result<Self> {
        let (block, prescribed) = (&view.blocks[0], prescribed_values(view));
        let quantities = DENSITY + 1 + block.scalars.len();
        let mut interpolator =
            Interpolator::new(view.map(), &block.layout().descriptor, &prescribed, quantities);
        let points = points.iter().map(|&point| interpolator.point(point)).collect();
        let cells = CellList::new(view.blocks, interpolator.cells)?;
        Ok(Self { points, prescribed, cells })
    }

    fn read(&self, view: &LevelView<'_>) -> Result<Array2<f64>> {
        let (fields, time) = (self.cells.read(view)?, view.steps() as f64);
        // Each column has a quantity, and the value that the quantity's zero stands for.
        let velocity = (0..view.dimensions()).map(|k| (k, 0.0));
        let scalars =
            (DENSITY + 1..).zip(view.blocks[0].scalars.iter().map(|own| own.scalar.reference));
        let columns: Vec<_> = [(DENSITY, 1.0)].into_iter().chain(velocity).chain(scalars).collect();
        Ok(Array2::from_shape_fn((self.points.len(), columns.len()), |(point, column)| {
            let (quantity, offset) = columns[column];
            let interpolant = &self.points[point][quantity];
            let cells = interpolant.cells.iter().map(|&(n, weight)| weight * fields[[n, quantity]]);
            let given = interpolant.boundaries.iter().filter_map(|&(n, at, weight)| {
                Some(weight * self.prescribed[n][quantity].as_ref()?.evaluate(at.into(), time))
            });
            match interpolant.weight() {
                0.0 if quantity < DENSITY => 0.0,
                weight => offset + cells.chain(given).sum::<f64>() / weight,
            }
        }))
    }
}

impl std::fmt::Debug for Probe {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Probe({} points)", self.places.len())
    }
}
