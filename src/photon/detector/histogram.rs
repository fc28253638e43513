//! Histograms of each channel's time and charge, which estimate their probability density (PDF).

use std::path::Path;

use bytemuck::{Pod, Zeroable};
use ndarray::{Array0, Array1, Array3, arr0};

use super::readout::Readout;
use crate::device::Buffer;
use crate::error::{Result, invalid, require};
use crate::io::npz::{Npz, NpzReader};
use crate::photon::geometry::Scene;
use crate::photon::scoring::Bins;

/// The version of the arrays in a saved histogram.
const FORMAT: u32 = 1;

/// `Axis` in `cl/photon/detector/histogram.cl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct BinAxis {
    from: f32,
    to: f32,
    width: f32,
    bins: u32,
}

impl BinAxis {
    fn of(Bins { from, to, count }: Bins) -> Self {
        let width = (to - from) / count as f64;
        Self { from: from as f32, to: to as f32, width: width as f32, bins: count as u32 }
    }
}

/// A histogram on the host.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct HistogramArrays {
    /// Indexed `[channel, time, charge]`.
    pub counts: Array3<u32>,
    /// How often each channel was hit, whether inside the bins or not.
    pub hits: Array1<u32>,
    /// The number of events that were added. Each take counts as one.
    pub events: u64,
    /// The edges of the bins of time.
    pub time_edges: Array1<f64>,
    /// The edges of the bins of charge.
    pub charge_edges: Array1<f64>,
}

impl HistogramArrays {
    /// Writes an `.npz` file with an array for each field, and its `format`.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let file = Npz::create(path.as_ref())?
            .add("format", &arr0(FORMAT))?
            .add("counts", &self.counts)?;
        let file = file.add("hits", &self.hits)?.add("events", &arr0(self.events))?;
        file.add("time_edges", &self.time_edges)?.add("charge_edges", &self.charge_edges)?.finish()
    }

    /// Reads a file that [`HistogramArrays::save`] has written.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let mut file = NpzReader::open(path)?;
        // There is no size limit, so that whatever was saved can be opened.
        let mut array = |name| file.npy(name, u64::MAX - 1);
        let format: Array0<u32> = array("format")?.typed()?;
        require!(
            format[()] == FORMAT,
            "{} has format {format}, and this version reads format {FORMAT}",
            path.display()
        );
        let events: Array0<u64> = array("events")?.typed()?;
        Ok(Self {
            counts: array("counts")?.typed()?,
            hits: array("hits")?.typed()?,
            events: events[()],
            time_edges: array("time_edges")?.typed()?,
            charge_edges: array("charge_edges")?.typed()?,
        })
    }
}

/// Counts of each channel's hits by time and charge, on the device.
#[derive(Debug)]
pub struct Histogram {
    bins: [Bins; 2],
    counts: Buffer<u32>,
    hits: Buffer<u32>,
    pub(crate) events: u64,
}

impl Histogram {
    /// An empty histogram for the channels of a scene.
    pub fn new(scene: &Scene, time: Bins, charge: Bins) -> Result<Self> {
        let (device, channels) = (scene.device(), scene.channels().len());
        let counts = Buffer::zeroed(
            device,
            "histogram",
            channels.saturating_mul(time.count * charge.count),
        )?;
        Ok(Self {
            bins: [time, charge],
            counts,
            hits: Buffer::zeroed(device, "histogram", channels)?,
            events: 0,
        })
    }

    /// Adds every take of every event of a readout.
    pub fn add(&mut self, readout: &Readout) -> Result<()> {
        require!(
            readout.settings.channels as usize == self.hits.len(),
            "the readout belongs to a scene with other channels"
        );
        require!(
            self.events + readout.rows() <= u32::MAX.into(),
            "a histogram holds under 2^32 events"
        );
        readout.require_all_matched()?;
        let launch = readout
            .over_records("fill_histogram")
            .value(BinAxis::of(self.bins[0]))
            .value(BinAxis::of(self.bins[1]));
        launch.buffer(&self.counts).buffer(&self.hits).builtin()?.run()?;
        self.events += readout.rows();
        Ok(())
    }

    /// All its state but `events`.
    pub(crate) fn buffers(&self) -> [Buffer<u8>; 2] {
        [self.counts.as_bytes(), self.hits.as_bytes()]
    }

    /// Sets all counts to zero.
    pub fn clear(&mut self) -> Result<()> {
        self.events = 0;
        self.counts.clear().and(self.hits.clear())
    }

    /// Waits for the queued work and copies it to the host.
    pub fn to_arrays(&self) -> Result<HistogramArrays> {
        let ([time, charge], channels) = (self.bins, self.hits.len());
        let counts =
            Array3::from_shape_vec((channels, time.count, charge.count), self.counts.to_vec()?);
        Ok(HistogramArrays {
            counts: counts.map_err(|fault| invalid!("{fault}"))?,
            hits: self.hits.to_vec()?.into(),
            events: self.events,
            time_edges: time.edges(),
            charge_edges: charge.edges(),
        })
    }

    /// Like [`Histogram::to_arrays`], into arrays that it has returned before. That spares a fit
    /// their allocation.
    pub fn read_into(&self, arrays: &mut HistogramArrays) -> Result<()> {
        let edges = self.bins.map(|bins| bins.edges());
        require!(
            [&arrays.time_edges, &arrays.charge_edges] == edges.each_ref(),
            "the arrays belong to a histogram with other bins"
        );
        arrays.events = self.events;
        self.counts.read_array(&mut arrays.counts).and(self.hits.read_array(&mut arrays.hits))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::photon::history;
    use crate::schedule::layout::{assert_shared, layout};

    #[test]
    fn the_device_lays_out_an_axis_as_the_host_does() {
        assert_shared(
            history::prelude().include("photon/detector/histogram.cl"),
            &[layout!(BinAxis as "Axis" { from, to, width, bins })],
        );
    }
}
