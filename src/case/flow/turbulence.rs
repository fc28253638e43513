//! The keys of a turbulent flow: its preset, the roughness of walls, synthetic turbulence, the fade
//! of bodies and sponge layers.

use glam::DVec3;

use crate::Formula;
use crate::case::definition::{Count, Key, Quantity, Value, Vector, either, table, words};
use crate::error::Result;
use crate::lattice::{Boundary, SyntheticTurbulence, Wetted};
use crate::setup::flow::{BodySetup, Eddies, FlowGrid, InitialState, SpongeSetup};
use crate::setup::require_at;
use crate::text::figure;
use crate::units::Dimension;

words! {
    /// A set of models that work together.
    Turbulence {
        /// Each model has its own default.
        None = "none",
        /// A wall-modelled large-eddy simulation (WMLES).
        WallModelled = "wall-modelled",
        /// The same, in American spelling.
        WallModeled = "wall-modeled",
    }
}

table! {
    /// Random eddies that are added to the initial velocity.
    Noise as "noise" {
        /// The root mean square of each component, as a formula of position.
        required amplitude: Quantity,
        /// The integral length of the eddies, which by default is a tenth of the shortest side.
        optional length: Quantity,
        /// The seed of the random numbers.
        optional seed: Count = 0,
    }
}

table! {
    /// Synthetic turbulence that enters through an inlet.
    InletTurbulence as "inlet_turbulence" {
        /// The root mean square of each component over the local speed, such as "5 %".
        required intensity: Quantity,
        /// The integral length of the eddies.
        required length: Quantity,
        /// The seed of the random numbers.
        optional seed: Count = 0,
    }
}

table! {
    /// A sponge layer before an outlet, which absorbs eddies and sound.
    Sponge as "sponge" {
        /// Its thickness.
        required length: Quantity,
        /// The velocity to which it relaxes, which by default is that of the opposite inlet.
        optional velocity: Vector,
    }
}

either! {
    /// The length of a sponge layer, or a [`Sponge`] table.
    SpongeChoice, SpongeForm { Length(Quantity), Table(Sponge) }
}

/// A length in cells, of which it must have from `least` to `most`.
fn read_cells(value: Value<'_, Quantity>, grid: &FlowGrid, [least, most]: [f64; 2]) -> Result<f64> {
    let (length, cell) = (value.quantity(Dimension::LENGTH)?, grid.scales.cell());
    require_at!(
        value,
        (least * (1.0 - 1e-9)..=most * (1.0 + 1e-9)).contains(&(length / cell)),
        "this must be from {} to {} m, which is {least} to {most} cells, and is {} m",
        figure(least * cell),
        figure(most * cell),
        figure(length)
    );
    Ok((length / cell).clamp(least, most))
}

fn read_eddy_length(value: Value<'_, Quantity>, grid: &FlowGrid) -> Result<f64> {
    read_cells(value, grid, SyntheticTurbulence::LENGTHS.into_inner().into())
}

/// In cells.
pub(super) fn read_roughness(
    key: Key<'_, Quantity>,
    grid: &FlowGrid,
    has_model: bool,
) -> Result<f64> {
    if !has_model {
        key.forbid(
            "a roughness acts through the wall model; set `flow.turbulence = \"wall-modelled\"`",
        )?;
    }
    Ok(key.read(|value| read_cells(value, grid, [0.0, Boundary::ROUGHEST]))?.unwrap_or(0.0))
}

/// The amplitude in lattice units, and the eddies.
pub(super) fn read_noise(value: Value<'_, Noise>, grid: &FlowGrid) -> Result<(Formula, Eddies)> {
    let table = value.table()?;
    let amplitude = table.amplitude()?.formula(Dimension::SPEED, &grid.variables(&[]))?;
    let shortest = grid.size.iter().min().map_or(0.0, |&cells| cells as f64);
    let usual = (shortest / 10.0).max(*SyntheticTurbulence::LENGTHS.start());
    table.length().note_default(|| (usual * grid.scales.cell()).into());
    let length = table.length().read(|own| read_eddy_length(own, grid))?.unwrap_or(usual);
    let seed = table.seed().value(|seed| seed.count(0..=u64::MAX))?;
    Ok((grid.scales.velocity_to_lattice(&amplitude), Eddies { length, seed }))
}

/// The intensity, and the eddies.
pub(super) fn read_inlet_turbulence(
    value: Value<'_, InletTurbulence>,
    grid: &FlowGrid,
) -> Result<(f64, Eddies)> {
    let table = value.table()?;
    let (given, length) = (table.intensity()?, read_eddy_length(table.length()?, grid)?);
    let intensity = given.quantity(Dimension::NUMBER)?;
    require_at!(
        given,
        (0.0..=0.5).contains(&intensity),
        "an intensity is a share of the speed from 0 to 0.5, such as 0.05 or \"5 %\", and this is {intensity}"
    );
    Ok((intensity, Eddies { length, seed: table.seed().value(|seed| seed.count(0..=u64::MAX))? }))
}

pub(super) fn read_sponge(
    value: Value<'_, SpongeChoice>,
    grid: &FlowGrid,
    axis: usize,
) -> Result<SpongeSetup> {
    let (length, velocity) = match value.form() {
        SpongeForm::Length(length) => (length, None),
        SpongeForm::Table(table) => {
            let table = table.table()?;
            (
                table.length()?,
                table.velocity().read(|own| own.formulas_on(grid, Dimension::SPEED, &["t"]))?,
            )
        }
    };
    let lengths = [Boundary::SHORTEST_SPONGE, grid.size[axis] as f64];
    Ok(SpongeSetup { length: read_cells(length, grid, lengths)?, velocity })
}

/// The steps over which the bodies fade in. If `is_usual`, the default is the time that the initial
/// stream takes to pass the longest of them.
pub(super) fn read_fade(
    key: Key<'_, Quantity>,
    grid: &FlowGrid,
    (initial, bodies): (&InitialState, &[BodySetup]),
    is_usual: bool,
) -> Result<f64> {
    let passage = |body: &BodySetup| {
        let domain = DVec3::from(grid.far_corner());
        let middle =
            DVec3::from(grid.scales.point_to_lattice(body.center)).clamp(DVec3::ZERO, domain);
        let stream = DVec3::from(initial.velocity_at(middle.into()));
        let size = (DVec3::from(body.size) / grid.scales.cell()).min(domain);
        // A plate across the stream has no length along it, so its width counts too.
        let mut sides = size.to_array()[..grid.dimensions()].to_vec();
        sides.sort_by(f64::total_cmp);
        let speed = stream.length();
        // A stream that nearly rests makes no sound to speak of, and would never pass the body.
        (speed > 0.005).then(|| (size.dot(stream.abs()) / speed).max(sides[1]) / speed)
    };
    let in_stream = bodies.iter().filter(|body| is_usual && body.wetted != Wetted::Inside);
    let usual = in_stream.filter_map(passage).fold(0.0, f64::max) * grid.scales.time_step();
    let time = key.or(usual, |value| {
        let time = value.quantity(Dimension::TIME)?;
        require_at!(value, time >= 0.0, "this cannot be negative, and is {time} s");
        Ok(time)
    })?;
    Ok(time / grid.scales.time_step())
}
