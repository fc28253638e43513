//! The results of one batch, and their transfer between ranks.

use crate::cluster::{Failure, Ranks};
use crate::error::{Error, Result};
use crate::photon::detector::Readout;
use crate::photon::record::WEIGHT_ONE;
use crate::photon::scoring::{Hit, HitPaths, HitRecord, HitSums, Tally};

/// The results of one batch.
#[derive(Debug)]
#[non_exhaustive]
pub struct Batch {
    /// The counts of its photons by history.
    pub tally: Tally,
    /// The detected photons. Over all batches in turn, they are ordered by event and number.
    pub hits: Vec<Hit>,
    /// With [`Transport::paths`](crate::photon::Transport::paths), a row for each of those.
    pub paths: HitPaths,
    /// For each solid, its hits' scatterings and then their lengths; see `Scene::summed_path`.
    pub(crate) path_sums: Vec<u128>,
    /// In units of [`Batch::WEIGHT_UNIT`].
    pub(crate) emitted_power: u128,
    /// The number of photons that each of [`Scene::solids`](crate::photon::Scene::solids) has
    /// detected. It is empty if there were none at all.
    pub detected: Vec<u32>,
    /// The number of photons that were aborted at each solid, in the same form.
    pub aborted: Vec<u32>,
    /// In fixed point, and empty if nothing was absorbed.
    pub(super) absorbed: Vec<u64>,
    pub(crate) sums: HitSums,
    /// With a DAQ, the events that this batch completes, if any. Each event is in one readout.
    pub readout: Option<Readout>,
    /// The number of events that are complete after this batch, if it completes any.
    pub(crate) complete_events: Option<u32>,
    /// The fraction of the run that is done after this batch.
    pub done: f64,
    /// The workers that have stopped since the last batch.
    pub failures: Vec<Failure>,
}

impl Batch {
    /// The weight that each of [`Scene::material_names`](crate::photon::Scene::material_names)
    /// has absorbed,
    /// in units of [`Batch::WEIGHT_UNIT`], so that sums are exact. It is empty if none was absorbed.
    pub fn absorbed(&self) -> &[u64] {
        &self.absorbed
    }

    /// The power of its new photons, in units of the `watts_per_photon` of what is scored. That is
    /// about their number, unless they have weights or come from charged particles.
    pub fn emitted_power(&self) -> f64 {
        self.emitted_power as f64 * Self::WEIGHT_UNIT
    }

    /// The weight that one unit of [`Batch::absorbed`] stands for. A new photon has the weight 1.
    pub const WEIGHT_UNIT: f64 = 1.0 / WEIGHT_ONE;

    pub(super) fn send(&self, ranks: &Ranks) -> Result<()> {
        ranks.send(0, &self.tally.to_words())?;
        ranks.send(0, &self.hits.iter().map(Hit::record).collect::<Vec<_>>())?;
        self.paths.send(ranks).and_then(|()| ranks.send(0, &self.path_sums))?;
        ranks.send(0, &[self.emitted_power])?;
        ranks.send(0, &self.detected).and_then(|()| ranks.send(0, &self.aborted))?;
        ranks.send(0, &self.absorbed).and_then(|()| self.sums.send(ranks))?;
        ranks.send(0, &self.failures.iter().map(|own| own.worker).collect::<Vec<_>>())?;
        self.failures.iter().try_for_each(|own| ranks.send(0, own.error.to_string().as_bytes()))
    }

    pub(super) fn receive(ranks: &Ranks, from: usize, done: f64) -> Result<Self> {
        let failure = |worker| {
            let error = Error::Device(String::from_utf8_lossy(&ranks.receive(from)?).into_owned());
            Ok(Failure { worker, error })
        };
        Ok(Self {
            tally: Tally::from_words(&ranks.receive(from)?),
            hits: ranks.receive::<HitRecord>(from)?.into_iter().map(Hit::from_record).collect(),
            paths: HitPaths::receive(ranks, from)?,
            path_sums: ranks.receive(from)?,
            emitted_power: ranks.receive::<u128>(from)?.iter().sum(),
            detected: ranks.receive(from)?,
            aborted: ranks.receive(from)?,
            absorbed: ranks.receive(from)?,
            sums: HitSums::receive(ranks, from)?,
            readout: None,
            complete_events: None,
            done,
            failures: ranks.receive(from)?.into_iter().map(failure).collect::<Result<_>>()?,
        })
    }
}
