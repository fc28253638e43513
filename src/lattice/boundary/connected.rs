//! The connected components of some fluid cells.

use glam::{IVec3, UVec3};
use rayon::prelude::*;

use crate::lattice::geometry::{GridSize, LinkFinder, RowIndex, connected_components};

/// Cells of one kind that uncut links connect have the same label. The components are numbered in
/// the order of their least cells, by x, y and z.
pub struct ConnectedCells {
    grid: GridSize,
    /// In the order of memory, each with its label.
    cells: Vec<([u32; 3], u32)>,
    rows: RowIndex,
    pub count: usize,
}

impl ConnectedCells {
    pub fn new(
        finder: LinkFinder<'_>,
        mut cells: Vec<[u32; 3]>,
        kind: impl Fn([u32; 3]) -> bool + Sync,
    ) -> Self {
        let (map, grid) = (finder.map, finder.map.grid);
        cells.par_sort_unstable_by_key(|&[x, y, z]| [z, y, x]);
        cells.dedup();
        let rows = RowIndex::new(
            grid.row_count(),
            cells.iter().map(|own| grid.row_number(own[1] as usize, own[2] as usize)),
        );
        let mut own = Self { grid, cells: cells.into_iter().zip(0..).collect(), rows, count: 0 };
        let roots = connected_components(own.cells.len(), |n| {
            let (place, own, kind) = (own.cells[n].0, &own, &kind);
            let cell = UVec3::from(place).as_ivec3();
            let cuts = map.cuts_from(cell, 1);
            finder.descriptor.velocities().iter().skip(1).step_by(2).filter_map(move |&c| {
                let other = own.find(grid.wrapped(cell + IVec3::from(c)).as_uvec3().into())?;
                let is_open = || map.intersection_among(cuts, cell, c.into()).is_none();
                (kind(place) == kind(other.0) && is_open()).then_some(other.1)
            })
        });
        let mut least = vec![[u32::MAX; 3]; own.cells.len()];
        for (&(cell, _), &root) in own.cells.iter().zip(&roots) {
            least[root as usize] = least[root as usize].min(cell);
        }
        let mut firsts = Vec::from_iter(least.iter().copied().filter(|own| own[0] != u32::MAX));
        firsts.sort_unstable();
        own.cells.par_iter_mut().zip(roots).for_each(|(cell, root)| {
            cell.1 = firsts.partition_point(|&first| first < least[root as usize]) as u32;
        });
        Self { count: firsts.len(), ..own }
    }

    /// The label of one of the cells.
    pub fn label(&self, cell: [u32; 3]) -> u32 {
        self.find(cell).map_or(0, |own| own.1)
    }

    fn find(&self, [x, y, z]: [u32; 3]) -> Option<([u32; 3], u32)> {
        let row = &self.cells[self.rows.range(self.grid.row_number(y as usize, z as usize))];
        row.binary_search_by_key(&x, |own| own.0[0]).ok().map(|n| row[n])
    }
}
