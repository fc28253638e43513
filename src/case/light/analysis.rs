//! What a run makes of its digitised events.

use serde_json::{Value as Json, json};

use super::Electronics;
use crate::case::report::Report;
use crate::error::Result;
use crate::output::{Folder, Series};
use crate::photon::{ChannelHit, Evaluation, Histogram, Readout, Scene};
use crate::text::figure;

pub(super) struct Analysis {
    histogram: Option<Histogram>,
    evaluation: Option<Evaluation>,
    /// The hits of its event.
    observed: usize,
    /// Events times takes, the channels hit in them, and their charge.
    rows: u64,
    hits: u64,
    charge: f64,
}

impl Analysis {
    /// `labels` has the body and the channel of each of the scene's channels.
    pub fn new(electronics: &Electronics, scene: &Scene, labels: &[(&str, i64)]) -> Result<Self> {
        let evaluation = electronics.likelihood.as_ref().map(|own| {
            own.place.blame(
                own.observed(labels).and_then(|hits| Evaluation::new(scene, [hits], own.window)),
            )
        });
        let histogram =
            electronics.histogram.map(|[time, charge]| Histogram::new(scene, time, charge));
        Ok(Self {
            histogram: histogram.transpose()?,
            evaluation: evaluation.transpose()?,
            observed: electronics.likelihood.as_ref().map_or(0, |own| own.observed.len()),
            rows: 0,
            hits: 0,
            charge: 0.0,
        })
    }

    /// Returns its hit channels.
    pub fn add(&mut self, readout: &Readout) -> Result<Vec<ChannelHit>> {
        self.histogram.iter_mut().try_for_each(|histogram| histogram.add(readout))?;
        self.evaluation.iter_mut().try_for_each(|evaluation| evaluation.add(readout))?;
        let hits = readout.hits()?;
        (self.rows, self.hits) = (self.rows + readout.rows(), self.hits + hits.len() as u64);
        self.charge = hits.iter().fold(self.charge, |sum, hit| sum + f64::from(hit.charge));
        Ok(hits)
    }

    /// Writes its files, and adds its figures to the summary.
    pub fn finish(
        self,
        folder: &Folder,
        summary: &mut Json,
        report: &mut Report<'_>,
    ) -> Result<()> {
        let (hit, charge) = (self.hits as f64 / self.rows as f64, self.charge / self.rows as f64);
        report.fact(
            "channels",
            format_args!(
                "{} hit in an event on average, with a charge of {}",
                figure(hit),
                figure(charge)
            ),
        );
        summary["daq"] =
            json!({ "digitized": self.rows, "mean_channels_hit": hit, "mean_charge": charge });
        if let Some(histogram) = self.histogram {
            histogram.to_arrays()?.save(folder.claim("histogram.npz")?)?;
        }
        let Some(evaluation) = self.evaluation else { return Ok(()) };
        let (total, densities) = (evaluation.negative_log_likelihood(0)?, evaluation.densities(0)?);
        let columns = ["index", "hits", "observed", "pdf", "uncertainty"].map(str::to_owned);
        Series::create(folder, "likelihood.csv", &columns, None)?.append(
            densities.iter().enumerate().map(|(index, density)| {
                let [value, uncertainty] =
                    density.pdf.map_or([0.0; 2], |pdf| [pdf.value, pdf.uncertainty]);
                [
                    index as f64,
                    density.hits.into(),
                    density.pdf.is_some().into(),
                    value,
                    uncertainty,
                ]
            }),
        )?;
        let outside =
            self.observed - densities.iter().filter(|density| density.pdf.is_some()).count();
        if outside > 0 {
            report.warn(format_args!("{outside} of {} observed hits lie outside the likelihood's range, and count as none; a column `time` is in seconds, and `time_ns` in nanoseconds", self.observed));
        }
        let unknown =
            densities.iter().filter(|density| density.pdf.is_some() && density.hits < 3).count();
        if unknown > 0 {
            report.warn(format_args!("{unknown} observed channels were hit in under 3 simulated events, so their densities are guesses; raise `light.events`"));
        }
        report.fact(
            "likelihood",
            format_args!("-ln L = {:.3} ± {:.3}", total.value, total.uncertainty),
        );
        summary["likelihood"] =
            json!({ "negative_log": total.value, "uncertainty": total.uncertainty });
        Ok(())
    }
}
