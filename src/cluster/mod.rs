//! Runs one job on several devices, and on several machines through MPI.
//!
//! Any function that takes a [`Cluster`] also takes a `&Device`. Results are bitwise identical on
//! any number of devices of one kind.
//!
//! ```
//! use schlieren::cluster::Cluster;
//! use schlieren::device::Device;
//! use schlieren::lattice::Lattice;
//!
//! // A device may be named twice, to try this with one.
//! let device = Device::preferred()?;
//! let lattice = Lattice::builder(&[16, 9]).build(Cluster::new([device.clone(), device])?)?;
//! assert_eq!(lattice.block_count(), 2);
//! # Ok::<(), schlieren::Error>(())
//! ```

mod launcher;
#[cfg(feature = "mpi")]
mod mpi;
mod network;
mod ranks;
mod workers;

pub(crate) use network::{Inbound, Outbound};
pub use ranks::Ranks;
pub use workers::Failure;
pub(crate) use workers::{Job, WATCH_INTERVAL, Workers};

use crate::device::Device;
use crate::error::{Result, require};

/// The devices of this process, and the other processes that share its job.
///
/// With several [`Ranks`], every process must run the same program and make the same calls in the
/// same order (SPMD).
#[derive(Clone, Debug)]
pub struct Cluster {
    devices: Vec<Device>,
    ranks: Ranks,
}

impl Cluster {
    /// A cluster of these devices. Each gets one block of the flow's domain decomposition, and one
    /// worker thread for the light.
    pub fn new(devices: impl IntoIterator<Item = Device>) -> Result<Self> {
        let devices: Vec<Device> = devices.into_iter().collect();
        require!(!devices.is_empty(), "a cluster needs a device");
        Ok(Self { devices, ranks: Ranks::alone() })
    }

    /// Opens the devices with these indices in [`device::list`](crate::device::list), each once.
    pub fn open(indices: &[usize]) -> Result<Self> {
        let mut devices: Vec<Device> = Vec::new();
        for &index in indices {
            let known = devices.iter().find(|device| device.info().index == index).cloned();
            devices.push(known.map_or_else(|| Device::open(index), Ok)?);
        }
        Self::new(devices)
    }

    /// The cluster of one MPI rank. It opens one of these devices, chosen by the rank's index on
    /// its machine.
    pub fn of_rank(ranks: &Ranks, indices: &[usize]) -> Result<Self> {
        require!(!indices.is_empty(), "a cluster needs a device");
        let device = Device::open(indices[ranks.local_rank() % indices.len()])?;
        Ok(Self { devices: vec![device], ranks: ranks.clone() })
    }

    /// The devices of this process.
    pub fn devices(&self) -> &[Device] {
        &self.devices
    }

    /// The processes that share the job.
    pub fn ranks(&self) -> &Ranks {
        &self.ranks
    }

    /// The total number of devices on all ranks. A device counts once for each time it was named.
    pub fn size(&self) -> usize {
        self.devices.len() * self.ranks.count()
    }

    /// The devices of this process, without duplicates.
    pub(crate) fn distinct(&self) -> impl Iterator<Item = &Device> {
        let all = self.devices.iter().enumerate();
        all.filter(|&(n, device)| !self.devices[..n].contains(device)).map(|entry| entry.1)
    }
}

impl From<&Device> for Cluster {
    fn from(device: &Device) -> Self {
        Self { devices: vec![device.clone()], ranks: Ranks::alone() }
    }
}

impl From<&Cluster> for Cluster {
    fn from(cluster: &Self) -> Self {
        cluster.clone()
    }
}
