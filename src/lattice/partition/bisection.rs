//! Recursive coordinate bisection, after Berger and Bokhari, IEEE Trans. Comput. 36, 570 (1987). It
//! cuts a grid into boxes whose work is in given proportions.

use crate::lattice::geometry::{CellBox, Cells, GHOST_DEPTH, GridSize};

/// The work of a cell in a cut, in updates of a cell: its 40 bytes pass at about 12 GB/s, while an
/// H100 updates 19 billion cells a second.
const HALO_WORK: f64 = 64.0;
/// A cut across x breaks the rows, whose ends are slower to sweep and to pack.
const ACROSS_ROWS: f64 = 2.5;
/// The work of the links for each end of a run along x. A surface that faces all ways cuts about 12
/// links for each, and a link costs about one and a half cells.
const WALL_WORK: f64 = 18.0;

/// What the cells of a grid cost. A fluid cell costs 1.
#[derive(Clone, Copy)]
pub struct Workload<'a> {
    /// Without it, all cells are fluid.
    pub fluid: Option<&'a Cells>,
    pub solid_work: f64,
}

pub struct Bisection<'a> {
    pub grid: GridSize,
    /// The axes across which it may cut.
    pub axes: &'a [usize],
    pub workload: Workload<'a>,
    /// Whether it is a finer level, whose cells must stay with the others of their parent.
    pub keeps_siblings: bool,
}

impl Bisection<'_> {
    /// A box for each share, unless the cells are too few.
    pub fn split(&self, cells: CellBox, shares: &[f64]) -> Option<Vec<CellBox>> {
        if shares.len() == 1 {
            return Some(vec![cells]);
        }
        let (below, above) = shares.split_at(shares.len() / 2);
        let cuts = self.axes.iter().filter_map(|&axis| self.cut(cells, axis, [below, above]));
        // Of equal cuts the one across the last axis is taken, whose cells lie together in memory.
        let (_, axis, at) = cuts.min_by(|a, b| a.0.total_cmp(&b.0).then(b.1.cmp(&a.1)))?;
        let [first, second] = cells.cut(axis, at);
        Some([self.split(first, below)?, self.split(second, above)?].concat())
    }

    /// The cost, the axis and the place of the best cut across an axis.
    fn cut(&self, cells: CellBox, axis: usize, shares: [&[f64]; 2]) -> Option<(f64, usize, i32)> {
        let (length, spacing) = (cells.size()[axis] as usize, self.spacing(axis));
        let others = self.axes.iter().filter(|&&k| k != axis);
        let abreast = others.map(|&k| (cells.size()[k] as usize / self.thinnest(k)).max(1));
        let abreast = abreast.fold(1, usize::saturating_mul);
        let [least, rest] = shares.map(|own| own.len().div_ceil(abreast) * self.thinnest(axis));
        let most = length.checked_sub(rest).filter(|&most| most >= least)? / spacing * spacing;

        let [below, above] = shares.map(|own| own.iter().sum::<f64>());
        let before = self.work_before(cells, axis);
        let wanted = before(length) * below / (below + above);
        let (mut low, mut high) = (least / spacing, most / spacing);
        while high - low > 1 {
            let middle = (low + high) / 2;
            *if before(middle * spacing) < wanted { &mut low } else { &mut high } = middle;
        }
        let miss = |at: usize| (before(at) - wanted).abs();
        let [low, high] = [low, high].map(|n| n * spacing);
        let at = if miss(low) < miss(high) { low } else { high };
        let area = (before(at + 1) - before(at)).min(cells.len() as f64 / length as f64);
        let cost = miss(at) + HALO_WORK * area * if axis == 0 { ACROSS_ROWS } else { 1.0 };
        Some((cost, axis, cells.min[axis] + at as i32))
    }

    /// Cuts lie at multiples of this.
    fn spacing(&self, axis: usize) -> usize {
        let least = if self.keeps_siblings { 2 } else { 1 };
        if axis == 0 { self.grid.cells_per_partial_sum().max(least) } else { least }
    }

    fn thinnest(&self, axis: usize) -> usize {
        self.spacing(axis).max(GHOST_DEPTH)
    }

    /// The work of the first layers of a box across an axis, as a function of their number.
    fn work_before(&self, cells: CellBox, axis: usize) -> impl Fn(usize) -> f64 + use<> {
        let Workload { fluid, solid_work } = self.workload;
        let (length, first) = (cells.size()[axis] as usize, cells.min[axis] as usize);
        let per_layer = cells.len() as f64 / length as f64 * fluid.map_or(1.0, |_| solid_work);
        let mut sums = vec![0.0; fluid.map_or(0, |_| length + 1)];
        for run in fluid.iter().flat_map(|own| own.runs()) {
            let Some(part) = run.within(&cells) else { continue };
            let layer = |x: usize| 1 + [x, run.y, run.z][axis] - first;
            match axis {
                0 => (part.start..part.end).for_each(|x| sums[layer(x)] += 1.0 - solid_work),
                _ => sums[layer(0)] += part.len() as f64 * (1.0 - solid_work),
            }
            let is_wall = |&x: &usize| (part.start..part.end).contains(&x) && x > 0;
            let ends = [run.start, (run.end % self.grid.cells[0]).saturating_sub(1)];
            ends.into_iter().filter(is_wall).for_each(|x| sums[layer(x)] += WALL_WORK);
        }
        (1..sums.len()).for_each(|n| sums[n] += sums[n - 1]);
        move |layers| per_layer * layers as f64 + sums.get(layers).unwrap_or(&0.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The scaling model in `docs/scaling.md` has these blocks.
    #[test]
    fn a_cube_is_cut_into_equal_boxes_that_are_longest_along_x() {
        let (grid, workload) =
            (GridSize::new(&[1024; 3]).unwrap(), Workload { fluid: None, solid_work: 1.0 });
        let bisection = Bisection { grid, axes: &[0, 1, 2], workload, keeps_siblings: false };
        for (count, size) in [(8, [1024, 512, 256]), (64, [512, 256, 128]), (512, [256, 128, 64])] {
            let boxes = bisection.split(CellBox::whole(grid), &vec![1.0; count]).unwrap();
            assert!(boxes.iter().all(|own| own.size() == size.into()), "{boxes:?}");
        }
    }
}
