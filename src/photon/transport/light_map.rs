//! Light maps: the probability that a photon of each event is detected in each channel.

use ndarray::Array2;

use super::batch::Batch;
use super::run::Transport;
use crate::error::{Result, invalid, require};
use crate::photon::detector::{Daq, Readout};

/// A light map that is being filled.
#[derive(Debug)]
pub(crate) struct LightMap {
    /// By event, and then by channel.
    pub values: Vec<f64>,
    shape: (usize, usize),
    photons: u64,
}

impl LightMap {
    /// Also returns the run whose readouts fill it.
    pub fn new(transport: Transport) -> Result<(Self, Transport)> {
        let (events, photons) =
            (transport.emission.event_range().len(), transport.emission.photons().unwrap_or(0));
        require!(photons > 0, "a light map needs sources with a fixed number of photons");
        let (channels, mut values) = (transport.scene.channels().len(), Vec::new());
        require!(
            values.try_reserve_exact(events.saturating_mul(channels)).is_ok(),
            "the host has no memory for that map"
        );
        values.resize(events * channels, 0.0);
        let map = Self { values, shape: (events, channels), photons };
        Ok((map, transport.daq(Daq::default()).hits(false)))
    }

    pub fn add(&mut self, readout: &Readout) -> Result<()> {
        let (events, channels) = self.shape;
        for hit in readout.hits()? {
            self.values[hit.event as usize * channels + hit.channel] =
                f64::from(hit.charge) * events as f64 / self.photons as f64;
        }
        Ok(())
    }

    pub fn into_array(self) -> Result<Array2<f64>> {
        Array2::from_shape_vec(self.shape, self.values).map_err(|fault| invalid!("{fault}"))
    }
}

impl Transport {
    /// Computes a light map, indexed `[event, channel]`: the probability that a photon of an event
    /// is detected in a channel.
    /// [`Emission::shifted_by_event`](crate::photon::Emission::shifted_by_event) moves the sources
    /// over a grid. `each` sees every batch.
    pub fn light_map(self, mut each: impl FnMut(&Batch) -> Result<()>) -> Result<Array2<f64>> {
        let (mut map, transport) = LightMap::new(self)?;
        for batch in transport.batches()? {
            let batch = batch?;
            each(&batch)?;
            batch.readout.iter().try_for_each(|readout| map.add(readout))?;
        }
        map.into_array()
    }
}
