//! The knots of a scene's optical tables: one grid of wavelengths for all, or one for each entry.
//!
//! Either way a grid has every knot of its spectra, which keeps them exactly as they were given. A
//! shared grid is faster, since a photon searches it only once. But its tables grow as the square
//! of their number if each brings knots of its own.

use bytemuck::{Pod, Zeroable};

use super::entry::{OpticalEntry, TableRow};
use super::spectrum::{WAVELENGTHS, nanometres};
use crate::error::{Result, require};

/// The grid is shared while the tables then take at most this many bytes, or this many times the
/// bytes that they take on their own grids.
const SMALL_TABLES: usize = 1 << 20;
const MAX_SHARING_COST: usize = 4;

/// `TableSpan` in `cl/photon/optics/tables.cl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct TableSpan {
    first_knot: u32,
    intervals: u32,
    first_row: u32,
}

pub(super) enum Knots {
    Shared(Vec<f64>),
    /// The grid of each entry.
    Own(Vec<Vec<f64>>),
}

impl Knots {
    /// Every grid runs from one end of `range` to the other.
    pub fn new(entries: &[OpticalEntry<'_>], range: [f64; 2]) -> Self {
        let all = Vec::from_iter(entries.iter().map(|entry| entry.knots()));
        let shared = Self::Shared(grid(all.concat(), range));
        let own = Self::Own(all.into_iter().map(|own| grid(own, range)).collect());
        let limit = SMALL_TABLES.max(MAX_SHARING_COST * own.table_bytes(entries));
        if shared.table_bytes(entries) <= limit { shared } else { own }
    }

    /// The grid of the entry with this number.
    pub fn of(&self, entry: usize) -> &[f64] {
        match self {
            Self::Shared(knots) => knots,
            Self::Own(grids) => &grids[entry],
        }
    }

    pub fn table_bytes(&self, entries: &[OpticalEntry<'_>]) -> usize {
        let rows = entries.iter().enumerate().map(|(n, own)| own.tables() * (self.of(n).len() - 1));
        rows.sum::<usize>() * size_of::<TableRow>()
    }

    /// The kernels' `knots` and `intervals`. Without a shared grid, those are the one interval that
    /// all tables cover. The span of each table follows it, and then the grids.
    pub fn encode(&self, entries: &[OpticalEntry<'_>]) -> Result<(Vec<f32>, u32)> {
        let single = |knots: &[f64]| Vec::from_iter(knots.iter().map(|&knot| knot as f32));
        let grids = match self {
            Self::Shared(knots) => return Ok((single(knots), knots.len() as u32 - 1)),
            Self::Own(grids) => grids,
        };
        let tables: usize = entries.iter().map(|entry| entry.tables()).sum();
        let mut first_knot = 2 + tables * size_of::<TableSpan>() / size_of::<f32>();
        let (mut spans, mut first_row) = (Vec::new(), 0);
        for (entry, grid) in entries.iter().zip(grids) {
            for _ in 0..entry.tables() {
                let intervals = grid.len() - 1;
                spans.push(TableSpan {
                    first_knot: first_knot as u32,
                    intervals: intervals as u32,
                    first_row: first_row as u32,
                });
                first_row += intervals;
            }
            first_knot += grid.len();
        }
        require!(
            u32::try_from(first_knot.max(first_row)).is_ok(),
            "the optical tables have over 2^32 rows"
        );
        let range = [grids[0][0], grids[0][grids[0].len() - 1]];
        let spans = bytemuck::cast_slice(&spans).to_vec();
        Ok(([single(&range), spans, single(&grids.concat())].concat(), 1))
    }
}

fn grid(mut knots: Vec<f64>, [shortest, longest]: [f64; 2]) -> Vec<f64> {
    knots.retain(|knot| (shortest..longest).contains(knot));
    knots.extend([shortest, longest]);
    knots.sort_by(f64::total_cmp);
    knots.dedup_by_key(|knot| *knot as f32);
    knots
}

/// The shortest and the longest wavelength that are in all tables, each with the title of the entry
/// that sets it.
pub(super) fn common_range(entries: &[OpticalEntry<'_>]) -> Result<[(f64, String); 2]> {
    let mut range = WAVELENGTHS.map(|wavelength| (wavelength, String::new()));
    for entry in entries {
        for spectrum in entry.spectra() {
            let Some((first, last)) = spectrum.knots().next().zip(spectrum.knots().last()) else {
                continue;
            };
            if first > range[0].0 {
                range[0] = (first, entry.title());
            }
            if last < range[1].0 {
                range[1] = (last, entry.title());
            }
        }
    }
    let [(shortest, first), (longest, last)] = &range;
    require!(
        (*shortest as f32) < *longest as f32,
        "no wavelength is in all tables: {first} starts at {}, and {last} ends at {}",
        nanometres(*shortest),
        nanometres(*longest)
    );
    Ok(range)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::photon::Scene;
    use crate::schedule::layout::{assert_shared, layout};

    #[test]
    fn the_device_lays_out_a_span_as_the_host_does() {
        assert_shared(
            Scene::empty().source().include("photon/optics/tables.cl"),
            &[layout!(TableSpan as "TableSpan" { first_knot, intervals, first_row })],
        );
    }
}
