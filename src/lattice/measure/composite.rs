//! Samples a field of a refined grid, each part from the level that owns it.
//!
//! The centre of a cell is a corner of the cells of all finer levels, so there it gets the mean of
//! the fluid around that corner. From a coarser level it is interpolated linearly.

use std::sync::Arc;

use glam::{DVec3, IVec3};
use rayon::prelude::*;

use crate::error::{Result, require};
use crate::lattice::geometry::{CellBox, MIN_CELLS_PER_THREAD, Region, neighbourhood};
use crate::lattice::partition::zeros;
use crate::lattice::step::{LevelTopology, LevelView};

/// Reads the values of a level in a region of its own box. Every rank must call it alike.
pub type LevelReader<'a> = &'a dyn Fn(usize, &Region) -> Result<Vec<f64>>;

/// The values in a region, with `components` varying fastest, and then x.
pub fn sample_levels(
    levels: &[LevelView<'_>],
    region: &Region,
    components: usize,
    read: LevelReader<'_>,
) -> Result<Vec<f64>> {
    let (depth, coarsest) = (region.level(), levels[0].partition.grid);
    require!(
        depth < Region::MOST_LEVELS,
        "a region's level is below {}, not {depth}",
        Region::MOST_LEVELS
    );
    region.require_inside(coarsest.refined(depth).axes())?;
    if depth == 0 && levels.len() == 1 {
        return read(0, region);
    }
    let mut samples =
        Samples { values: zeros(region.len(), components)?, counts: vec![0; region.len()] };
    for (n, view) in levels.iter().enumerate() {
        let read = |part: &Region| read(n, part);
        match n.checked_sub(depth) {
            None => samples.interpolate(view, region, &read)?,
            Some(0) => samples.pick(view, region, (0, IVec3::ZERO), &read)?,
            Some(finer) => {
                let middle = coarsest.diagonal() << (finer as u32 - 1);
                for corner in (CellBox { min: IVec3::ZERO, max: coarsest.diagonal() + 1 }).cells() {
                    samples.pick(view, region, (finer, middle - corner), &read)?;
                }
            }
        }
    }
    for (values, &count) in samples.values.chunks_mut(components).zip(&samples.counts) {
        values.iter_mut().for_each(|value| *value /= f64::from(count.max(1)));
    }
    Ok(samples.values)
}

/// The sums of the fluid's values for each cell of a region, and their numbers. A cell without
/// fluid has the values of a solid.
struct Samples {
    values: Vec<f64>,
    counts: Vec<u8>,
}

impl Samples {
    /// Adds the cell at an `offset` within each cell of the region, on a level that is `finer` by
    /// some halvings.
    fn pick(
        &mut self,
        view: &LevelView<'_>,
        region: &Region,
        (finer, offset): (usize, IVec3),
        read: &dyn Fn(&Region) -> Result<Vec<f64>>,
    ) -> Result<()> {
        let ([start, size, stride], origin) =
            (region.to_words(), view.frame().origin.as_usizevec3());
        let start = [0, 1, 2].map(|k| (start[k] << finer) + offset[k] as usize);
        let whole = Region::from_words([start, size, stride.map(|own| own << finer)]);
        let cells = view.partition.grid.cells;
        let part =
            (0..3).try_fold(whole, |part, k| part.within(k, origin[k]..origin[k] + cells[k]));
        let Some(part) = part else { return read(&Region::whole([1; 3])).map(drop) };
        let [start, size, stride] = part.to_words();
        let local = Region::from_words([[0, 1, 2].map(|k| start[k] - origin[k]), size, stride]);
        let (values, solid) = (read(&local)?, view.map().solid_in(&local));
        let (components, level) = (values.len() / local.len(), &view.map().level);
        let foreign = [&level.absent, &level.overlap].map(|cells| local.among(cells));
        for (n, values) in values.chunks(components).enumerate() {
            if foreign[0][n] || foreign[1][n] {
                continue;
            }
            let place = whole.place_of(part.cell(n));
            let (sums, count) =
                (&mut self.values[components * place..][..components], &mut self.counts[place]);
            if *count == 0 {
                sums.copy_from_slice(values);
            } else if !solid[n] {
                sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += value);
            }
            *count += u8::from(!solid[n]);
        }
        Ok(())
    }

    /// Sets the cells of the region that a coarser level owns.
    fn interpolate(
        &mut self,
        view: &LevelView<'_>,
        region: &Region,
        read: &dyn Fn(&Region) -> Result<Vec<f64>>,
    ) -> Result<()> {
        let (grid, frame) = (view.partition.grid, view.frame());
        let ratio = f64::from(1 << (region.level() - frame.depth));
        let point = |n: usize| {
            DVec3::from(grid.centre_of(region.cell(n))) / ratio - frame.origin.as_dvec3()
        };
        let [min, max] = [0, region.len() - 1].map(|n| point(n).floor().as_ivec3());
        let field = LinearField::read(view, CellBox { min, max: max + 1 }, read)?;
        let (components, level) = (self.values.len() / region.len(), &view.map().level);
        let cells = self.values.par_chunks_mut(components).with_min_len(MIN_CELLS_PER_THREAD);
        cells.enumerate().for_each(|(n, values)| {
            let (point, cell) = (point(n), point(n).floor().as_ivec3());
            if grid.contains(cell) && level.owns(cell) {
                values.iter_mut().enumerate().for_each(|(k, value)| *value = field.at(point, k));
            }
        });
        Ok(())
    }
}

/// A field in a box of one level that is linear within each cell, and keeps the cell's mean.
/// Nothing is interpolated through a wall.
pub struct LinearField {
    topology: Arc<LevelTopology>,
    cells: CellBox,
    values: Vec<f64>,
    solid: Vec<bool>,
}

impl LinearField {
    /// Reads what the points in these cells need. They may reach beyond the level's box.
    pub fn read(
        view: &LevelView<'_>,
        cells: CellBox,
        read: &dyn Fn(&Region) -> Result<Vec<f64>>,
    ) -> Result<Self> {
        let cells = cells.grown(IVec3::ONE).intersection(&CellBox::whole(view.partition.grid));
        let cells =
            if cells.is_empty() { CellBox { min: IVec3::ZERO, max: IVec3::ONE } } else { cells };
        let region = cells.region();
        Ok(Self {
            topology: view.step.topology.clone(),
            cells,
            values: read(&region)?,
            solid: view.map().solid_in(&region),
        })
    }

    /// A component at a point, in the level's units. In a solid cell it is the solid's value.
    pub fn at(&self, point: DVec3, component: usize) -> f64 {
        let cell = point.floor().as_ivec3().clamp(self.cells.min, self.cells.max - 1);
        let own = self.value(cell, component);
        let cuts = self.topology.map.cuts_from(cell, 1);
        let fluid = |step: IVec3| {
            let is_open = cuts.iter().all(|cut| cut.step != step.as_i8vec3().to_array());
            (is_open && self.is_fluid(cell + step)).then(|| self.value(cell + step, component))
        };
        let change = |k: usize| {
            let slope = match [-1, 1].map(|way| fluid(way * IVec3::AXES[k])) {
                [Some(below), Some(above)] => (above - below) / 2.0,
                [Some(below), None] => own - below,
                [None, Some(above)] => above - own,
                [None, None] => 0.0,
            };
            slope * (point[k] - f64::from(cell[k]) - 0.5)
        };
        if self.is_fluid(cell) { own + (0..3).map(change).sum::<f64>() } else { own }
    }

    /// The same, but a point in a solid cell or behind a wall takes the value of the nearest fluid on
    /// its side, if there is any.
    pub fn near(&self, point: DVec3, component: usize) -> f64 {
        let (cell, mut nearest) = (point.floor().as_ivec3(), None);
        let suits = |&own: &IVec3| {
            let way = (point - own.as_dvec3() - 0.5) * self.topology.map.grid.diagonal().as_dvec3();
            self.is_fluid(own) && self.topology.map.sees(own, way)
        };
        if !suits(&cell) {
            let fluid = neighbourhood(3).map(|step| cell + step).filter(suits);
            let distance = |own: &IVec3| point.distance_squared(own.as_dvec3() + 0.5);
            nearest = fluid.min_by(|a, b| distance(a).total_cmp(&distance(b)));
        }
        nearest.map_or_else(|| self.at(point, component), |own| self.value(own, component))
    }

    fn index(&self, cell: IVec3) -> usize {
        let (cell, size) =
            ((cell - self.cells.min).as_usizevec3(), self.cells.size().as_usizevec3());
        (cell.z * size.y + cell.y) * size.x + cell.x
    }

    fn is_fluid(&self, cell: IVec3) -> bool {
        self.cells.contains(cell) && !self.solid[self.index(cell)]
    }

    fn value(&self, cell: IVec3, component: usize) -> f64 {
        self.values[self.values.len() / self.solid.len() * self.index(cell) + component]
    }
}

/// The finest level that owns the cell at a point of the coarsest level.
pub fn level_at(levels: &[LevelView<'_>], point: DVec3) -> usize {
    let coarsest = levels[0].partition.grid;
    let owns = |view: &LevelView<'_>| {
        let (frame, level) = (view.frame(), &view.map().level);
        let cell = (point * frame.ratio()).floor().as_ivec3();
        let cell =
            cell.clamp(IVec3::ZERO, coarsest.refined(frame.depth).as_ivec3() - 1) - frame.origin;
        view.partition.grid.contains(cell) && level.owns(cell)
    };
    levels.iter().rposition(owns).unwrap_or(0)
}
