//! The MPI ranks of one job, and their point-to-point and collective communication.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::{env, fmt};

use bytemuck::Pod;
use serde::{Deserialize, Serialize};

use super::network::{IS_SILENT, Inbound, Network, Outbound, Position};
use crate::error::{Error, Result};

/// If this environment variable is `off`, each process of a launcher runs an independent job.
const MPI_VARIABLE: &str = "SCHLIEREN_MPI";

/// The tag of [`Ranks::send`] and [`Ranks::receive`].
const DEFAULT_TAG: u8 = 255;

/// The processes (MPI ranks) that share a job: this one alone, or those that `mpirun` or `srun` has
/// started.
#[derive(Clone, Default)]
pub struct Ranks(Option<Arc<dyn Network>>);

impl Ranks {
    /// A job that consists of this process alone.
    pub fn alone() -> Self {
        Self(None)
    }

    /// Joins the other processes of a launcher, if there are any. Call it once, and use the result
    /// on the same thread. Without the cargo feature `mpi`, it is an error if there are other
    /// processes. A program that initialises MPI itself must ask for `MPI_THREAD_FUNNELED` or more.
    pub fn join() -> Result<Self> {
        let is_off = env::var(MPI_VARIABLE).as_deref() == Ok("off");
        match super::launcher::processes().filter(|&size| size > 1 && !is_off) {
            None => Ok(Self::alone()),
            #[cfg(feature = "mpi")]
            Some(size) => Ok(Self(Some(Arc::new(super::mpi::World::join(size)?)))),
            #[cfg(not(feature = "mpi"))]
            Some(size) => Err(Error::Input(format!(
                "this is one of {size} processes, but the program was built without MPI, so they would \
                 overwrite each other's results. Install it with `--features mpi`, or set \
                 {MPI_VARIABLE}=off if each has a case of its own"
            ))),
        }
    }

    /// The rank of this process, counted from 0.
    pub fn rank(&self) -> usize {
        self.position().rank
    }

    /// The number of ranks.
    pub fn count(&self) -> usize {
        self.position().count
    }

    /// The rank of this process among those on its machine.
    pub fn local_rank(&self) -> usize {
        self.position().local_rank
    }

    /// Whether this is rank 0, the root. It writes the files that are not split between ranks.
    pub fn leads(&self) -> bool {
        self.rank() == 0
    }

    /// Ends the job after an error. `tell` is called with the message on one rank only. This
    /// returns if all ranks fail within a few seconds, and otherwise aborts them all with `status`.
    pub fn fail(&self, error: &Error, status: u8, mut tell: impl FnMut(&str)) {
        let Some(network) = &self.0 else { return tell(&error.to_string()) };
        // The launcher signals this rank as soon as another has exited, which is no second error.
        IS_SILENT.store(true, Ordering::Relaxed);
        network.fail(status, &mut |all| match all {
            true => tell(&error.to_string()),
            false => tell(&format!("on rank {}: {error}", self.rank())),
        });
    }

    /// Whether this process should report a signal. All ranks receive the same signal, and a
    /// launcher also sends one when a rank has failed. This is public only for the binary, and is
    /// not part of the API.
    #[doc(hidden)]
    pub fn tells_of_signals() -> bool {
        !IS_SILENT.load(Ordering::Relaxed)
    }

    fn position(&self) -> Position {
        let alone = Position { rank: 0, count: 1, local_rank: 0 };
        self.0.as_ref().map_or(alone, |network| network.position())
    }

    /// Exchanges several messages at once with non-blocking calls. No message may be for this rank
    /// itself.
    pub(crate) fn exchange(&self, out: Vec<Outbound<'_>>, inbound: Vec<Inbound<'_>>) -> Result<()> {
        self.0.as_ref().map_or(Ok(()), |network| network.exchange(out, inbound))
    }

    /// Sends a list whose length the receiver does not know.
    pub(crate) fn send<T: Pod>(&self, to: usize, items: &[T]) -> Result<()> {
        let length = (items.len() as u64).to_le_bytes();
        self.exchange(
            vec![(to, DEFAULT_TAG, &length), (to, DEFAULT_TAG, bytemuck::cast_slice(items))],
            Vec::new(),
        )
    }

    pub(crate) fn receive<T: Pod>(&self, from: usize) -> Result<Vec<T>> {
        let mut length = [0; 8];
        self.exchange(Vec::new(), vec![(from, DEFAULT_TAG, &mut length)])?;
        let mut items = bytemuck::zeroed_vec(u64::from_le_bytes(length) as usize);
        self.exchange(Vec::new(), vec![(from, DEFAULT_TAG, bytemuck::cast_slice_mut(&mut items))])?;
        Ok(items)
    }

    /// Gathers every rank's list on all ranks.
    pub(crate) fn all_gather<T: Pod>(&self, local: Vec<T>) -> Result<Vec<Vec<T>>> {
        let Some(network) = &self.0 else { return Ok(vec![local]) };
        let all = network.all_gather(bytemuck::cast_slice(&local))?;
        Ok(all.iter().map(|bytes| bytemuck::pod_collect_to_vec(bytes)).collect())
    }

    /// Gathers every rank's list on all ranks, concatenated in rank order.
    pub(crate) fn concat<T: Pod>(&self, local: Vec<T>) -> Result<Vec<T>> {
        if self.0.is_none() { Ok(local) } else { Ok(self.all_gather(local)?.concat()) }
    }

    /// An all-reduce that sums 64-bit words with wrap-around. That adds signed and unsigned
    /// integers alike, and distributes any value that is zero on all ranks but one.
    pub(crate) fn sum<T: Pod>(&self, values: &mut [T]) -> Result<()> {
        let Some(network) = &self.0 else { return Ok(()) };
        let bytes: &mut [u8] = bytemuck::cast_slice_mut(values);
        let mut words: Vec<u64> = bytemuck::pod_collect_to_vec(bytes);
        network.sum(&mut words)?;
        bytes.copy_from_slice(&bytemuck::cast_slice(&words)[..bytes.len()]);
        Ok(())
    }

    /// The minimum over all ranks.
    pub(crate) fn least(&self, local: u64) -> Result<u64> {
        Ok(self.concat(vec![local])?.into_iter().min().unwrap_or(local))
    }

    /// Whether the value is true on any rank.
    pub(crate) fn any(&self, local: bool) -> Result<bool> {
        Ok(self.least(u64::from(!local))? == 0)
    }

    /// Waits for all ranks. If any has failed, all return the error of the lowest rank that has.
    pub(crate) fn agree<T>(&self, outcome: Result<T>) -> Result<T> {
        if self.0.is_none() {
            return outcome;
        }
        let local =
            outcome.as_ref().err().and_then(|e| serde_json::to_vec(&SerializedError::of(e)).ok());
        let all = self.all_gather(local.unwrap_or_default())?;
        let Some(rank) = all.iter().position(|serialized| !serialized.is_empty()) else {
            return outcome;
        };
        let place = all.iter().any(Vec::is_empty).then(|| format!("on rank {rank}: "));
        let serialized = serde_json::from_slice::<SerializedError>(&all[rank]);
        Err(serialized.map_or_else(
            |cause| {
                Error::Device(format!(
                    "rank {rank} failed, and its error could not be read: {cause}"
                ))
            },
            |serialized| serialized.into_error(&place.unwrap_or_default()),
        ))
    }
}

impl fmt::Debug for Ranks {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Ranks({} of {})", self.rank(), self.count())
    }
}

/// An error in a form that can be sent to other ranks.
#[derive(Serialize, Deserialize)]
enum SerializedError {
    Input(String),
    Memory(String),
    Diverged(u64, Vec<usize>, Option<String>, String),
    Interrupted(String),
    Other(String),
}

impl SerializedError {
    fn of(error: &Error) -> Self {
        match error {
            Error::Input(text) => Self::Input(text.clone()),
            Error::Memory(text) => Self::Memory(text.clone()),
            Error::Interrupted(text) => Self::Interrupted(text.clone()),
            Error::Diverged { step, cell, scalar, advice } => {
                Self::Diverged(*step, cell.clone(), scalar.clone(), advice.clone())
            }
            other => Self::Other(other.to_string()),
        }
    }

    fn into_error(self, place: &str) -> Error {
        match self {
            Self::Input(text) => Error::Input(format!("{place}{text}")),
            Self::Memory(text) => Error::Memory(format!("{place}{text}")),
            Self::Interrupted(text) => Error::Interrupted(text),
            Self::Diverged(step, cell, scalar, advice) => {
                Error::Diverged { step, cell, scalar, advice }
            }
            Self::Other(text) => Error::Device(format!("{place}{text}")),
        }
    }
}
