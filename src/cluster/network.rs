//! The interface to MPI, which lets the rest of the module build without it.

use std::sync::atomic::AtomicBool;

use crate::error::Result;

/// A message to send: the destination rank, a tag and the bytes. Messages with the same tag arrive
/// in order.
pub(crate) type Outbound<'a> = (usize, u8, &'a [u8]);
/// A message to receive: the source rank, a tag and a buffer of exactly the message's size.
pub(crate) type Inbound<'a> = (usize, u8, &'a mut [u8]);

/// Whether this rank keeps quiet about signals, since the reason why the job ends is told otherwise.
pub(super) static IS_SILENT: AtomicBool = AtomicBool::new(false);

/// The position of this process in its job.
#[derive(Clone, Copy)]
pub(super) struct Position {
    pub rank: usize,
    /// The number of ranks.
    pub count: usize,
    /// The rank among the processes on this machine.
    pub local_rank: usize,
}

/// The MPI operations that [`Ranks`](super::Ranks) is built on.
pub(super) trait Network: Send + Sync {
    fn position(&self) -> Position;
    /// Posts all sends and receives at once, and waits for them.
    fn exchange(&self, outbound: Vec<Outbound<'_>>, inbound: Vec<Inbound<'_>>) -> Result<()>;
    fn all_gather(&self, local: &[u8]) -> Result<Vec<Vec<u8>>>;
    /// An all-reduce that sums in place.
    fn sum(&self, values: &mut [u64]) -> Result<()>;
    /// See [`Ranks::fail`](super::Ranks::fail). `report` is told whether all ranks have failed.
    fn fail(&self, status: u8, report: &mut dyn FnMut(bool));
}
