//! `[light.daq]`, and the analyses of its hits: `[light.histogram]` and `[light.likelihood]`.

use super::distribution::{Distribution, DistributionForm, read_distribution};
use super::scoring::{Bins, read_bins};
use crate::case::context::Context;
use crate::case::definition::{Count, File, Quantity, Value, Vector, table};
use crate::error::{Result, invalid};
use crate::io::table::{NumericTable, TableSpec};
use crate::photon::{self, ChannelHit};
use crate::setup::light::LikelihoodSetup;
use crate::setup::require_at;
use crate::units::Dimension;

table! {
    /// The data acquisition (DAQ), which digitises detected photons into hits of channels.
    Daq as "daq" {
        /// The collection efficiency: the share of detected photons that make a pulse.
        optional efficiency: Quantity = 1.0,
        /// The transit-time spread, which is added to each time. A number is a Gaussian's sigma.
        optional time_spread: Distribution,
        /// The charge of one pulse, in photoelectrons.
        optional charge: Distribution,
        /// The times at which the read-out window opens and closes.
        optional window: Vector,
        /// The dark count rate of each channel.
        optional dark_rate: Quantity = 0.0,
        /// The charge from which a channel counts as hit.
        optional threshold: Quantity = 0.0,
        /// How often each event is digitised.
        optional takes: Count = 1,
    }
}

table! {
    /// A histogram of hits by channel, time and charge.
    Histogram as "histogram" {
        /// The bins of the first pulse's time.
        required time: Bins,
        /// The bins of the charge. By default there is one.
        optional charge: Bins,
    }
}

table! {
    /// The likelihood of one observed event.
    Likelihood as "likelihood" {
        /// A file with the columns `channel` or `index`, `time` and perhaps `charge`.
        required observed: File,
        /// The event to take from that file, which by default is its only one, or else 0.
        optional event: Count,
        /// The range of times, and the least width of a bin.
        required time: Window,
        /// The range of charges and the least width of a bin, for a joint PDF of time and charge.
        optional charge: Window,
        /// An adaptive bin grows until it holds this many simulated hits, which by default are 50.
        optional entries: Count = photon::Window::ENTRIES as u64,
    }
}

table! {
    /// The range of one variable of a likelihood's PDF.
    Window as "window" {
        /// The start of the range.
        required from: Quantity,
        /// The end of the range.
        required to: Quantity,
        /// The least width of a bin.
        required bin: Quantity,
    }
}

pub(super) fn read_daq(context: &Context<'_>, value: Value<'_, Daq>) -> Result<photon::Daq> {
    let table = value.table()?;
    let mut daq = photon::Daq::default()
        .efficiency(table.efficiency().value(|own| own.quantity(Dimension::NUMBER))?)
        .dark_rate(table.dark_rate().value(|own| own.quantity(Dimension::RATE))?)
        .threshold(table.threshold().value(|own| own.quantity(Dimension::NUMBER))?)
        .takes(table.takes().value(|own| own.count(1..=1 << 20))? as u32);
    if let Some(spread) = table.time_spread().get() {
        daq = daq.time_spread(read_time_spread(context, spread)?);
    }
    if let Some(charge) = table.charge().get() {
        daq = daq.charge(read_distribution(context, charge, Dimension::NUMBER)?);
    }
    if let Some(window) = table.window().get() {
        let (opens, closes) = window.pair(Dimension::TIME, Dimension::TIME)?;
        daq = daq.window(opens, closes);
    }
    value.location.wrap(daq.validate()).map(|()| daq)
}

fn read_time_spread(
    context: &Context<'_>,
    value: Value<'_, Distribution>,
) -> Result<photon::Distribution> {
    let DistributionForm::Fixed(width) = value.form() else {
        return read_distribution(context, value, Dimension::TIME);
    };
    let sigma = width.quantity(Dimension::TIME)?;
    require_at!(
        width,
        sigma < 1e-3 || width.dimension().is_some(),
        "a bare number is in seconds; write it like \"{sigma} ns\""
    );
    Ok(photon::Distribution::gaussian(0.0, sigma))
}

pub(super) fn read_histogram(value: Value<'_, Histogram>) -> Result<[photon::Bins; 2]> {
    let table = value.table()?;
    let time = read_bins(table.time()?, Dimension::TIME)?;
    let charge = table.charge().read(|bins| read_bins(bins, Dimension::NUMBER))?;
    Ok([time, charge.map_or(photon::Bins::new(0.0, 1e13, 1), Ok)?])
}

pub(super) fn read_likelihood(
    context: &Context<'_>,
    value: Value<'_, Likelihood>,
) -> Result<LikelihoodSetup> {
    let table = value.table()?;
    let [from, to, bin] = read_window(table.time()?, Dimension::TIME)?;
    let entries = table.entries().value(|entries| entries.count(3..=10_000))?;
    let mut window = photon::Window::time(from, to, bin).entries(entries as u32);
    let charge = table.charge().read(|charge| read_window(charge, Dimension::NUMBER))?;
    if let Some([from, to, bin]) = charge {
        window = window.charge(from, to, bin);
    }
    let file = table.observed()?;
    let columns = ["event", "take", "channel", "index", "time", "charge"];
    let numbers =
        context.numeric_table(file, TableSpec::columns(&columns).skipping(&["body", "history"]))?;
    let events = file.location.wrap(numbers.events())?;
    let only = if events.iter().all(|&own| own == events[0]) { events[0] } else { 0 };
    let event = table.event().or(only.into(), |event| event.count(0..=u32::MAX.into()))?;
    let observed = file.location.wrap(observed_hits(&numbers, event, charge.is_some()))?;
    require_at!(
        file,
        !observed.is_empty(),
        "it has no hit of event {event}; choose one with `event`"
    );
    let (location, is_indexed) = (value.location.clone(), numbers.has("index"));
    Ok(LikelihoodSetup { location, window, observed, is_indexed })
}

fn read_window(value: Value<'_, Window>, dimension: Dimension) -> Result<[f64; 3]> {
    let (table, read) = (value.table()?, |own: Value<'_, Quantity>| own.quantity(dimension));
    Ok([read(table.from()?)?, read(table.to()?)?, read(table.bin()?)?])
}

/// The first take of one event.
fn observed_hits(
    numbers: &NumericTable,
    event: u64,
    needs_charge: bool,
) -> Result<Vec<ChannelHit>> {
    let events = numbers.events()?;
    let channel = if numbers.has("index") { "index" } else { "channel" };
    let channels = numbers.quantity(channel, Dimension::NUMBER, None)?;
    let times = numbers.quantity("time", Dimension::TIME, None)?;
    let takes = numbers.quantity("take", Dimension::NUMBER, Some(0.0))?;
    let charges = numbers.quantity("charge", Dimension::NUMBER, (!needs_charge).then_some(1.0))?;
    let hit = |row: usize| match channels[row].fract() == 0.0 && channels[row] >= 0.0 {
        true => Ok(ChannelHit::new(channels[row] as usize, times[row] as f32, charges[row] as f32)),
        false => Err(numbers.at_row(row, invalid!("a channel is a whole number from 0 on"))),
    };
    let rows =
        (0..numbers.rows()).filter(|&row| u64::from(events[row]) == event && takes[row] == 0.0);
    rows.map(hit).collect()
}
