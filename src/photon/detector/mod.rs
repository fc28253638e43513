//! A detector's electronics, and the histograms and likelihoods of its channels.

mod daq;
mod histogram;
mod likelihood;
mod readout;

pub use daq::Daq;
pub use histogram::{Histogram, HistogramArrays};
pub use likelihood::{Density, Evaluation, Window};
pub(super) use readout::ChannelRecord;
pub use readout::{ChannelHit, Readout};
