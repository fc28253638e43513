//! `[light.grid]`, `[light.map]` and `[light.tracks]`: what is scored beside the hits.

use ndarray::Array1;

use crate::case::definition::{Count, Key, List, Quantity, Value, Vector, either, table};
use crate::error::Result;
use crate::setup::flow::FlowSetup;
use crate::setup::light::{ChosenPhotons, MapPoints, ScoringGrid, TrackChoice};
use crate::setup::{Location, require_at};
use crate::units::Dimension;
use crate::{field, photon};

table! {
    /// A grid on which the fluence rate and the absorbed power are scored.
    Grid as "grid" {
        /// The lowest corner. Without corners and cells, the grid is the flow's.
        optional from: Vector,
        /// The highest corner.
        optional to: Vector,
        /// The cells along each axis.
        optional cells: [Count],
        /// Time gates, for a time-resolved result.
        optional gates: Bins,
        /// Whether to score the absorbed power too.
        optional absorbed: bool = true,
        /// The number of groups of photons, whose scatter gives the standard errors.
        optional groups: Count,
    }
}

table! {
    /// Bins of equal width.
    Bins as "bins" {
        /// The start of the first bin.
        required from: Quantity,
        /// The end of the last bin.
        required to: Quantity,
        /// The number of bins.
        required bins: Count,
    }
}

table! {
    /// A light map, which moves the source over a grid of points.
    Map as "map" {
        /// The first point.
        required from: Vector,
        /// The last point.
        required to: Vector,
        /// The points along each axis.
        required points: [Count],
    }
}

table! {
    /// The paths of some photons, for ParaView.
    Tracks as "tracks" {
        /// How many photons, or a list of their numbers.
        required photons: TrackedPhotons,
        /// The event that they belong to.
        optional event: Count = 0,
    }
}

either! {
    /// A number of photons, or a [`List`] of their numbers.
    TrackedPhotons, TrackedForm { Spread(Count), Numbers(List<Count>) }, list of Count
}

pub(super) fn read_bins(value: Value<'_, Bins>, dimension: Dimension) -> Result<photon::Bins> {
    let table = value.table()?;
    let (from, to) = (table.from()?.quantity(dimension)?, table.to()?.quantity(dimension)?);
    value.location.wrap(photon::Bins::new(from, to, table.bins()?.count(1..=1 << 20)? as usize))
}

pub(super) fn default_grid(grid: field::Grid, location: &Location) -> ScoringGrid {
    let groups = if grid.cell_count() < 1 << 22 { 8 } else { 2 };
    ScoringGrid { location: location.clone(), grid, gates: None, absorbed: true, groups }
}

/// A grid from its corners and its cells, or the `usual` one if none of those is given.
pub(super) fn read_box(
    location: &Location,
    [from, to]: [Key<'_, Vector>; 2],
    cells: Key<'_, List<Count>>,
    usual: Option<Result<field::Grid>>,
) -> Result<field::Grid> {
    let has_own = from.is_given() || to.is_given() || cells.is_given();
    usual.filter(|_| !has_own).unwrap_or_else(|| {
        let cells = cells.need()?.counts(1..=1 << 20)?;
        location.wrap(field::Grid::new(from.need()?.point()?, to.need()?.point()?, cells))
    })
}

pub(super) fn read_grid(value: Value<'_, Grid>, flow: Option<&FlowSetup>) -> Result<ScoringGrid> {
    let table = value.table()?;
    let grid = read_box(
        value.location,
        [table.from(), table.to()],
        table.cells(),
        flow.map(FlowSetup::cells),
    )?;
    let default = default_grid(grid, value.location);
    Ok(ScoringGrid {
        gates: table.gates().read(|gates| read_bins(gates, Dimension::TIME))?,
        absorbed: table.absorbed().value(Value::boolean)?,
        groups: table.groups().or(default.groups, |groups| groups.count(1..=64))?,
        ..default
    })
}

pub(super) fn read_map(value: Value<'_, Map>) -> Result<MapPoints> {
    let table = value.table()?;
    let (from, to, points) = (table.from()?.point()?, table.to()?.point()?, table.points()?);
    let counts: [usize; 3] = points.counts(1..=1 << 16)?;
    require_at!(
        points,
        counts.iter().map(|&count| count as u64).product::<u64>() <= 1 << 24,
        "a map has at most 2^24 points"
    );
    require_at!(
        points,
        (0..3).all(|k| counts[k] > 1 || from[k] == to[k]),
        "an axis with one point has the same `from` and `to`"
    );
    Ok(MapPoints([0, 1, 2].map(|k| Array1::linspace(from[k], to[k], counts[k]))))
}

pub(super) fn read_tracks(value: Value<'_, Tracks>) -> Result<TrackChoice> {
    let table = value.table()?;
    let photons = match table.photons()?.form() {
        TrackedForm::Spread(count) => ChosenPhotons::Spread(count.count(1..=100_000)?),
        TrackedForm::Numbers(all) => ChosenPhotons::Numbers(all.each(|n| n.count(0..=1 << 62))?),
    };
    let event = table.event().value(|event| event.count(0..=u32::MAX.into()))? as u32;
    Ok(TrackChoice { location: value.location.clone(), event, photons })
}
