//! `[light.stop]` and `[light.checkpoint]`.

use std::time::Duration;

use crate::case::definition::{Quantity, Value, table};
use crate::error::Result;
use crate::photon::history;
use crate::setup::light::{Goal, LightSetup, OverCells, StopAtError};
use crate::setup::require_at;
use crate::units::Dimension;

table! {
    /// Repeats the events until a result is known well enough.
    LightStop as "light_stop" {
        /// The relative standard error that ends the run, such as "1 %".
        required error: Quantity,
        /// The key of that result under `light` in the summary, such as "irradiance.desk.mean".
        optional result: String,
    }
}

table! {
    /// Checkpoints of a trace, from which it can be resumed or extended.
    LightCheckpoint as "light_checkpoint" {
        /// The time on the clock between two. The default is 10 minutes.
        optional every: Quantity = 600.0,
    }
}

pub(super) fn read_checkpoint(value: Value<'_, LightCheckpoint>) -> Result<Duration> {
    let seconds = value.table()?.every().value(|own| own.positive(Dimension::TIME))?;
    Ok(Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX))
}

/// `materials` are the names that the case knows.
pub(super) fn read_stop(
    value: Value<'_, LightStop>,
    light: &LightSetup,
    materials: &[String],
) -> Result<StopAtError> {
    let (table, goals) = (value.table()?, goals_of(light, materials));
    let error = table.error()?.positive(Dimension::NUMBER)?;
    require_at!(table.error()?, error < 1.0, "an error is a share of the result, such as \"1 %\"");
    let name = table
        .result()
        .or(goals[0].0.as_str(), |own| own.choice("result", &goals).and(own.text()))?;
    let (name, goal) = goals.iter().find(|own| own.0 == name).unwrap_or(&goals[0]).clone();
    require_at!(
        table,
        goal != Goal::AbsorbedPower || light.scoring.as_ref().is_some_and(|own| own.groups >= 8),
        "the error of the absorbed power needs 8 or more `light.grid.groups`"
    );
    Ok(StopAtError { location: value.location.clone(), error, name, goal })
}

/// The results that have an error, with the default first.
fn goals_of(light: &LightSetup, materials: &[String]) -> Vec<(String, Goal)> {
    let mut all = Vec::new();
    for (n, own) in light.irradiance.iter().enumerate() {
        let kinds = [
            ("mean", OverCells::Mean),
            ("min", OverCells::Least),
            ("max", OverCells::Greatest),
            ("power", OverCells::Mean),
        ];
        all.extend(kinds.map(|(key, kind)| {
            (format!("irradiance.{}.{key}", own.name), Goal::Irradiance(n, kind))
        }));
    }
    let fate = |name: &str, bit| (format!("weight.{name}"), Goal::Fate(bit));
    all.push(fate("detected", history::DETECTED));
    all.push(fate("bulk_absorbed", history::BULK_ABSORBED));
    all.push(fate("surface_absorbed", history::SURFACE_ABSORBED));
    all.push(fate("escaped", history::ESCAPED));
    let bodies = light.body_names.iter().enumerate();
    all.extend(bodies.map(|(n, name)| (format!("bodies.{name}.detected"), Goal::Body(n))));
    all.extend(
        materials
            .iter()
            .map(|own| (format!("materials.{own}.absorbed"), Goal::Material(own.clone()))),
    );
    let grid = light.scoring.as_ref().filter(|own| own.absorbed);
    all.extend(grid.map(|_| ("grid.absorbed_power".to_owned(), Goal::AbsorbedPower)));
    all.extend(light.far_field.map(|_| ("far_field.power".to_owned(), Goal::FarField)));
    all
}
