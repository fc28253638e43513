//! The analysis of the digitised events: their means, the histogram and the likelihood.

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::results::{LightResults, SolidLabel};
use crate::Columns;
use crate::device::Buffer;
use crate::error::{Result, invalid};
use crate::photon::{ChannelHit, Evaluation, Histogram, Readout, Scene};
use crate::setup::light::{DaqSetup, LikelihoodSetup};
use crate::simulation::log::Log;
use crate::text::figure;

pub(super) struct Analysis {
    histogram: Option<Histogram>,
    evaluation: Option<Evaluation>,
    /// The number of hits in the observed event.
    observed: usize,
    pub sums: AnalysisSums,
}

/// The events times the takes, the channels that were hit in them, and their charge.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct AnalysisSums {
    digitized: u64,
    hits: u64,
    charge: f64,
}

impl Analysis {
    pub fn new(daq: &DaqSetup, scene: &Scene, solids: &[SolidLabel]) -> Result<Self> {
        let evaluation = daq.likelihood.as_ref().map(|own| {
            let hits = indexed_hits(own, solids);
            own.location.wrap(hits.and_then(|hits| Evaluation::new(scene, [hits], own.window)))
        });
        let histogram = daq.histogram.map(|[time, charge]| Histogram::new(scene, time, charge));
        Ok(Self {
            histogram: histogram.transpose()?,
            evaluation: evaluation.transpose()?,
            observed: daq.likelihood.as_ref().map_or(0, |own| own.observed.len()),
            sums: AnalysisSums::default(),
        })
    }

    /// Returns the hit channels.
    pub fn add(&mut self, readout: &Readout) -> Result<Vec<ChannelHit>> {
        self.histogram.iter_mut().try_for_each(|histogram| histogram.add(readout))?;
        self.evaluation.iter_mut().try_for_each(|evaluation| evaluation.add(readout))?;
        let hits = readout.hits()?;
        self.sums.digitized += readout.rows();
        self.sums.hits += hits.len() as u64;
        self.sums.charge =
            hits.iter().fold(self.sums.charge, |sum, hit| sum + f64::from(hit.charge));
        Ok(hits)
    }

    /// All its state but the `sums`.
    pub fn buffers(&self) -> impl Iterator<Item = Buffer<u8>> {
        self.histogram
            .iter()
            .flat_map(Histogram::buffers)
            .chain(self.evaluation.iter().flat_map(Evaluation::buffers))
    }

    pub fn restore(&mut self, sums: AnalysisSums) {
        self.histogram.iter_mut().for_each(|own| own.events = sums.digitized);
        self.evaluation.iter_mut().for_each(|own| own.events = sums.digitized);
        self.sums = sums;
    }

    /// Adds its arrays and its figures to the results.
    pub fn finish(self, results: &mut LightResults, log: &mut Log<'_>) -> Result<()> {
        let [hit, charge] =
            [self.sums.hits as f64, self.sums.charge].map(|sum| sum / self.sums.digitized as f64);
        let [shown_hit, shown_charge] = [hit, charge].map(figure);
        log.fact(
            "channels",
            format_args!("{shown_hit} hit in an event on average, with a charge of {shown_charge}"),
        );
        results.summary["daq"] = json!({ "digitized": self.sums.digitized, "mean_channels_hit": hit, "mean_charge": charge });
        results.histogram = self.histogram.as_ref().map(Histogram::to_arrays).transpose()?;
        let Some(evaluation) = self.evaluation else { return Ok(()) };

        let (total, densities) = (evaluation.negative_log_likelihood(0)?, evaluation.densities(0)?);
        let pdfs = || densities.iter().map(|density| density.pdf);
        let columns = (Columns::new().with("index", (0..densities.len()).map(|n| n as f64)))
            .with("hits", densities.iter().map(|density| density.hits.into()))
            .with("observed", pdfs().map(|pdf| pdf.is_some().into()))
            .with("pdf", pdfs().map(|pdf| pdf.map_or(0.0, |pdf| pdf.value)))
            .with("uncertainty", pdfs().map(|pdf| pdf.map_or(0.0, |pdf| pdf.uncertainty)));
        results.likelihood = Some(columns);
        if let outside @ 1.. = self.observed - pdfs().flatten().count() {
            log.warn(format_args!("{outside} of {} observed hits lie outside the likelihood's range, and count as none; a column `time` is in seconds, and `time_ns` in nanoseconds", self.observed));
        }
        if let rare @ 1.. = densities.iter().filter(|own| own.pdf.is_some() && own.hits < 3).count()
        {
            log.warn(format_args!("{rare} observed channels were hit in under 3 simulated events, so their probability densities are unreliable; raise `light.events`"));
        }
        log.fact(
            "likelihood",
            format_args!("-ln L = {:.3} ± {:.3}", total.value, total.uncertainty),
        );
        results.summary["likelihood"] =
            json!({ "negative_log": total.value, "uncertainty": total.uncertainty });
        Ok(())
    }
}

/// The observed hits, each with the index of its channel in the scene.
fn indexed_hits(likelihood: &LikelihoodSetup, solids: &[SolidLabel]) -> Result<Vec<ChannelHit>> {
    if likelihood.is_indexed {
        return Ok(likelihood.observed.clone());
    }
    let indexed = |hit: &ChannelHit| {
        let labelled = solids.iter().filter(|solid| solid.channel == hit.channel as i64);
        let mut indices = labelled.filter_map(|solid| solid.index);
        match (indices.next(), indices.next()) {
            (Some(index), None) => Ok(ChannelHit::new(index, hit.time, hit.charge)),
            (None, _) => Err(invalid!("no body has a channel {}", hit.channel)),
            (Some(_), Some(_)) => Err(invalid!(
                "several bodies have a channel {}; give the column `index` of solids.csv",
                hit.channel
            )),
        }
    };
    likelihood.observed.iter().map(indexed).collect()
}
