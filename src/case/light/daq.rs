//! `[light.daq]`, and what is made of its channels: `[light.histogram]` and `[light.likelihood]`.

use crate::case::Context;
use crate::case::document::{Node, Place, Value};
use crate::case::values::{Table, demand};
use crate::error::{Result, invalid};
use crate::io::sheet::Expected;
use crate::photon::{Bins, ChannelHit, Daq, Distribution, Window};
use crate::units::Dimension;

#[derive(Debug)]
pub(in crate::case) struct Electronics {
    pub daq: Daq,
    pub(super) histogram: Option<[Bins; 2]>,
    pub(super) likelihood: Option<Likelihood>,
}

#[derive(Debug)]
pub(super) struct Likelihood {
    pub place: Place,
    pub window: Window,
    pub observed: Vec<ChannelHit>,
    /// Whether their `channel` is already the scene's, and not that of a placement.
    indexed: bool,
}

impl Context<'_> {
    pub(super) fn electronics(&self, light: Table<'_>) -> Result<Option<Electronics>> {
        let Some(node) = light.get("daq") else {
            return light
                .forbid(&["histogram", "likelihood"], "this needs a [light.daq] table")
                .map(|()| None);
        };
        let table = node.table(&[
            "time_spread",
            "charge",
            "efficiency",
            "dark_rate",
            "window",
            "threshold",
            "takes",
        ])?;
        let number =
            |key, default, dimension| table.or(key, default, |node| node.quantity(dimension));
        let mut daq = Daq::default()
            .efficiency(number("efficiency", 1.0, Dimension::NUMBER)?)
            .dark_rate(number("dark_rate", 0.0, Dimension::RATE)?)
            .threshold(number("threshold", 0.0, Dimension::NUMBER)?)
            .takes(table.or("takes", 1, |node| node.count(1..=1 << 20))? as u32);
        if let Some(node) = table.get("time_spread") {
            daq = daq.time_spread(match node.value {
                Value::List(_) | Value::Table(_) => self.distribution(node, Dimension::TIME)?,
                _ => {
                    let sigma = node.quantity(Dimension::TIME)?;
                    demand!(
                        node,
                        sigma < 1e-3 || node.dimension().is_some(),
                        "a bare number is in seconds; write it like \"{sigma} ns\""
                    );
                    Distribution::gaussian(0.0, sigma)
                }
            });
        }
        if let Some(node) = table.get("charge") {
            daq = daq.charge(self.distribution(node, Dimension::NUMBER)?);
        }
        if let Some([opens, closes, _]) =
            table.optional("window", |node| node.vector(Dimension::TIME, 2..=2))?
        {
            daq = daq.window(opens, closes);
        }
        node.place.blame(daq.validate())?;
        let histogram = light.optional("histogram", |node| {
            let table = node.table(&["time", "charge"])?;
            Ok([
                bins(table.need("time")?, Dimension::TIME)?,
                table
                    .optional("charge", |node| bins(node, Dimension::NUMBER))?
                    .map_or(Bins::new(0.0, 1e13, 1), Ok)?,
            ])
        })?;
        Ok(Some(Electronics {
            daq,
            histogram,
            likelihood: light.optional("likelihood", |node| self.likelihood(node))?,
        }))
    }

    fn likelihood(&self, node: &Node) -> Result<Likelihood> {
        let table = node.table(&["observed", "event", "time", "charge", "entries"])?;
        let axis = |node: &Node, dimension| {
            let table = node.table(&["from", "to", "bin"])?;
            let value = |key| table.need(key)?.quantity(dimension);
            Ok([value("from")?, value("to")?, value("bin")?])
        };
        let [from, to, bin] = axis(table.need("time")?, Dimension::TIME)?;
        let entries = table.or("entries", Window::ENTRIES.into(), |node| node.count(3..=10_000))?;
        let mut window = Window::time(from, to, bin).entries(entries as u32);
        let charge = table.optional("charge", |node| axis(node, Dimension::NUMBER))?;
        if let Some([from, to, bin]) = charge {
            window = window.charge(from, to, bin);
        }

        let (file, event) = (
            table.need("observed")?,
            table.or("event", 0, |node| node.count(0..=u32::MAX.into()))?,
        );
        let columns = ["event", "take", "channel", "index", "time", "charge"];
        let sheet =
            self.sheet(file, Expected::columns(&columns).passing_over(&["body", "history"]))?;
        let read = || {
            let (indexed, events) = (sheet.has("index"), sheet.events()?);
            let channels = sheet.quantity(
                if indexed { "index" } else { "channel" },
                Dimension::NUMBER,
                None,
            )?;
            let (times, takes) = (
                sheet.quantity("time", Dimension::TIME, None)?,
                sheet.quantity("take", Dimension::NUMBER, Some(0.0))?,
            );
            let charges =
                sheet.quantity("charge", Dimension::NUMBER, charge.is_none().then_some(1.0))?;
            let hit = |row: usize| match channels[row].fract() == 0.0 && channels[row] >= 0.0 {
                true => Ok(ChannelHit::new(
                    channels[row] as usize,
                    times[row] as f32,
                    charges[row] as f32,
                )),
                false => Err(sheet.blame(row, invalid!("a channel is a whole number from 0 on"))),
            };
            let rows = (0..sheet.rows())
                .filter(|&row| u64::from(events[row]) == event && takes[row] == 0.0);
            Ok((rows.map(hit).collect::<Result<Vec<_>>>()?, indexed))
        };
        let (observed, indexed) = file.place.blame(read())?;
        demand!(file, !observed.is_empty(), "the file has no hit of event {event}");
        Ok(Likelihood { place: node.place.clone(), window, observed, indexed })
    }
}

impl Likelihood {
    /// The observed hits on the scene's channels, given the label of each of those.
    pub fn observed(&self, labels: &[(&str, i64)]) -> Result<Vec<ChannelHit>> {
        let relabel = |hit: &ChannelHit| {
            let mut own = (0..labels.len()).filter(|&index| labels[index].1 == hit.channel as i64);
            match (own.next(), own.next()) {
                _ if self.indexed => Ok(*hit),
                (Some(index), None) => Ok(ChannelHit::new(index, hit.time, hit.charge)),
                (None, _) => Err(invalid!("no body has a channel {}", hit.channel)),
                _ => Err(invalid!(
                    "several bodies have a channel {}; give the column `index` of solids.csv",
                    hit.channel
                )),
            }
        };
        self.observed.iter().map(relabel).collect()
    }
}

pub(super) fn bins(node: &Node, dimension: Dimension) -> Result<Bins> {
    let table = node.table(&["from", "to", "bins"])?;
    let (from, to) =
        (table.need("from")?.quantity(dimension)?, table.need("to")?.quantity(dimension)?);
    node.place.blame(Bins::new(from, to, table.need("bins")?.count(1..=1 << 20)? as usize))
}
