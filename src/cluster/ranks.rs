//! The processes of one job, and what they tell each other.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::{env, fmt};

use bytemuck::Pod;
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};

/// Set to `off`, it lets each process of a launcher run a job of its own.
const SWITCH: &str = "SCHLIEREN_MPI";

/// Bytes for a rank. Those with the same tag arrive in order.
pub(crate) type Outbound<'a> = (usize, u8, &'a [u8]);
/// Room for exactly what a rank sends.
pub(crate) type Inbound<'a> = (usize, u8, &'a mut [u8]);

/// The tag of messages that need no other.
const PLAIN: u8 = 255;

/// Whether it is for another rank to say why the job ends.
pub(super) static IS_SILENT: AtomicBool = AtomicBool::new(false);

/// What is asked of MPI.
pub(super) trait Network: Send + Sync {
    /// The rank, the number of ranks, and the rank among those of this machine.
    fn place(&self) -> [usize; 3];
    fn trade(&self, outbound: Vec<Outbound<'_>>, inbound: Vec<Inbound<'_>>) -> Result<()>;
    fn all_gather(&self, own: &[u8]) -> Result<Vec<Vec<u8>>>;
    fn sum(&self, values: &mut [u64]) -> Result<()>;
    /// See [`Ranks::fail`]. `tell` hears whether all ranks have failed.
    fn fail(&self, status: u8, tell: &mut dyn FnMut(bool));
}

/// The processes that share a job: this one alone, or those that `mpirun` or `srun` has started.
#[derive(Clone, Default)]
pub struct Ranks(Option<Arc<dyn Network>>);

impl Ranks {
    /// This process alone.
    pub fn alone() -> Self {
        Self(None)
    }

    /// Joins the other processes of a launcher, if there are any. Call it once, and use the result
    /// on the same thread. Without the cargo feature `mpi` it is an error that there are others.
    pub fn join() -> Result<Self> {
        let is_off = env::var(SWITCH).as_deref() == Ok("off");
        match super::launcher::processes().filter(|&size| size > 1 && !is_off) {
            None => Ok(Self::alone()),
            #[cfg(feature = "mpi")]
            Some(size) => Ok(Self(Some(Arc::new(super::mpi::World::join(size)?)))),
            #[cfg(not(feature = "mpi"))]
            Some(size) => Err(Error::Input(format!(
                "this is one of {size} processes, and was built without MPI, so they would \
                 overwrite each other's results. Install it with `--features mpi`, or set \
                 {SWITCH}=off if each has a case of its own"
            ))),
        }
    }

    /// This process's number, from 0.
    pub fn rank(&self) -> usize {
        self.place()[0]
    }

    /// How many there are.
    pub fn count(&self) -> usize {
        self.place()[1]
    }

    /// This process's number among those on its machine.
    pub fn local_rank(&self) -> usize {
        self.place()[2]
    }

    /// Whether this is rank 0, which writes what is not written in pieces.
    pub fn leads(&self) -> bool {
        self.rank() == 0
    }

    /// Ends the job after an error. `tell` gets the message on one rank only. This returns if all
    /// ranks fail within some seconds; otherwise it ends them all with `status`.
    pub fn fail(&self, error: &Error, status: u8, mut tell: impl FnMut(&str)) {
        let Some(network) = &self.0 else { return tell(&error.to_string()) };
        network.fail(status, &mut |all| match all {
            true => tell(&error.to_string()),
            false => tell(&format!("on rank {}: {error}", self.rank())),
        });
    }

    /// Whether this process should tell of a signal. All ranks get the same, and a launcher
    /// sends one when a rank has failed. For the binary; no part of the API.
    #[doc(hidden)]
    pub fn tells_of_signals() -> bool {
        !IS_SILENT.load(Ordering::Relaxed)
    }

    fn place(&self) -> [usize; 3] {
        self.0.as_ref().map_or([0, 1, 0], |network| network.place())
    }

    /// Sends and receives all at once. No message is for this rank itself.
    pub(crate) fn trade(&self, out: Vec<Outbound<'_>>, inbound: Vec<Inbound<'_>>) -> Result<()> {
        self.0.as_ref().map_or(Ok(()), |network| network.trade(out, inbound))
    }

    /// Sends a list whose length the other does not know.
    pub(crate) fn send<T: Pod>(&self, to: usize, items: &[T]) -> Result<()> {
        let length = (items.len() as u64).to_le_bytes();
        self.trade(vec![(to, PLAIN, &length), (to, PLAIN, bytemuck::cast_slice(items))], Vec::new())
    }

    pub(crate) fn receive<T: Pod>(&self, from: usize) -> Result<Vec<T>> {
        let mut length = [0; 8];
        self.trade(Vec::new(), vec![(from, PLAIN, &mut length)])?;
        let mut items = bytemuck::zeroed_vec(u64::from_le_bytes(length) as usize);
        self.trade(Vec::new(), vec![(from, PLAIN, bytemuck::cast_slice_mut(&mut items))])?;
        Ok(items)
    }

    /// The list of each rank.
    pub(crate) fn all_gather<T: Pod>(&self, own: Vec<T>) -> Result<Vec<Vec<T>>> {
        let Some(network) = &self.0 else { return Ok(vec![own]) };
        let all = network.all_gather(bytemuck::cast_slice(&own))?;
        Ok(all.iter().map(|bytes| bytemuck::pod_collect_to_vec(bytes)).collect())
    }

    /// The lists of all ranks, one after another.
    pub(crate) fn concat<T: Pod>(&self, own: Vec<T>) -> Result<Vec<T>> {
        if self.0.is_none() { Ok(own) } else { Ok(self.all_gather(own)?.concat()) }
    }

    /// Adds up words of 64 bits over the ranks, with wrapping. That adds integers of either sign, and
    /// passes on any value that is zero on all ranks but one.
    pub(crate) fn sum<T: Pod>(&self, values: &mut [T]) -> Result<()> {
        let Some(network) = &self.0 else { return Ok(()) };
        let bytes: &mut [u8] = bytemuck::cast_slice_mut(values);
        let mut words: Vec<u64> = bytemuck::pod_collect_to_vec(bytes);
        network.sum(&mut words)?;
        bytes.copy_from_slice(&bytemuck::cast_slice(&words)[..bytes.len()]);
        Ok(())
    }

    pub(crate) fn least(&self, own: u64) -> Result<u64> {
        Ok(self.concat(vec![own])?.into_iter().min().unwrap_or(own))
    }

    pub(crate) fn any(&self, own: bool) -> Result<bool> {
        Ok(self.least(u64::from(!own))? == 0)
    }

    /// Waits for all ranks. If any has an error, all get that of the first.
    pub(crate) fn agree<T>(&self, outcome: Result<T>) -> Result<T> {
        if self.0.is_none() {
            return outcome;
        }
        let own = outcome.as_ref().err().and_then(|e| serde_json::to_vec(&Told::of(e)).ok());
        let all = self.all_gather(own.unwrap_or_default())?;
        let Some(rank) = all.iter().position(|told| !told.is_empty()) else { return outcome };
        let place = all.iter().any(Vec::is_empty).then(|| format!("on rank {rank}: "));
        let told = serde_json::from_slice::<Told>(&all[rank]);
        Err(told.map_or_else(
            |cause| Error::Device(format!("rank {rank} failed and cannot say why: {cause}")),
            |told| told.into_error(&place.unwrap_or_default()),
        ))
    }
}

impl fmt::Debug for Ranks {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Ranks({} of {})", self.rank(), self.count())
    }
}

/// An error on its way to other ranks.
#[derive(Serialize, Deserialize)]
enum Told {
    Input(String),
    Memory(String),
    Diverged(u64, Vec<usize>, Option<String>, String),
    Interrupted(String),
    Other(String),
}

impl Told {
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
