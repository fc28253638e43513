//! Communication between ranks through the system's MPI. No other file uses MPI.

use std::sync::atomic::Ordering;
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

use mpi::collective::SystemOperation;
use mpi::datatype::PartitionMut;
use mpi::environment::Universe;
use mpi::request::{Request, Scope, StaticScope, scope};
use mpi::topology::SimpleCommunicator;
use mpi::traits::{Communicator, CommunicatorCollectives, Destination, Source};
use mpi::{Count, Threading};

use super::network::{IS_SILENT, Inbound, Network, Outbound, Position};
use crate::error::{Error, Result, require};

/// Longer messages are split, because MPI counts are 32-bit integers.
const MAX_MESSAGE_BYTES: usize = 1 << 30;
/// The tag with which a rank announces its failure. All other tags fit in a byte.
const FAILURE_TAG: i32 = 256;

/// A wait spins for this long and then sleeps, because a CPU device needs the core.
const SPIN: Duration = Duration::from_micros(50);
/// How long a rank that has failed waits for the others to fail too.
const FAILURE_TIMEOUT: Duration = Duration::from_secs(3);

pub(super) struct World {
    position: Position,
    thread: ThreadId,
    /// Finalises MPI when dropped. It is `None` if the host program initialised MPI itself.
    _universe: Option<Universe>,
}

impl World {
    /// Initialises MPI. `expected` is the number of processes that the launcher reports.
    pub fn join(expected: usize) -> Result<Self> {
        let started = mpi::initialize_with_threading(Threading::Funneled);
        // Only this thread calls MPI, but drivers, workers and writers have threads of their own.
        if started.as_ref().is_some_and(|(_, granted)| *granted < Threading::Funneled) {
            return Err(Error::Device(
                "this MPI allows no threads in a process; use one that is built to grant \
                 MPI_THREAD_FUNNELED"
                    .to_owned(),
            ));
        }
        let universe = started.map(|(universe, _)| universe);
        let world = SimpleCommunicator::world();
        require!(
            world.size() as usize == expected,
            "the launcher has started {expected} processes, but MPI sees {}; use the `mpirun` of \
             the MPI that this was built with, or `srun --mpi=pmix`",
            world.size()
        );
        IS_SILENT.store(world.rank() != 0, Ordering::Relaxed);
        let local = world.split_shared(world.rank()).rank();
        let [rank, count, local_rank] = [world.rank(), world.size(), local].map(|n| n as usize);
        let position = Position { rank, count, local_rank };
        Ok(Self { position, thread: thread::current().id(), _universe: universe })
    }

    fn world(&self) -> Result<SimpleCommunicator> {
        require!(
            thread::current().id() == self.thread,
            "work on several ranks must run on the thread that joined them"
        );
        Ok(SimpleCommunicator::world())
    }
}

/// Whether another rank has announced its failure.
fn peer_has_failed() -> bool {
    SimpleCommunicator::world().any_process().immediate_probe_with_tag(FAILURE_TAG).is_some()
}

fn wait_all<'a, D: ?Sized + 'a, S: Scope<'a>>(
    requests: impl IntoIterator<Item = Request<'a, D, S>>,
) {
    let (mut pending, start) = (Vec::from_iter(requests), Instant::now());
    loop {
        pending = pending.into_iter().filter_map(|request| request.test().err()).collect();
        match start.elapsed() {
            _ if pending.is_empty() => return,
            waited if waited > 20 * SPIN && peer_has_failed() => {
                IS_SILENT.store(true, Ordering::Relaxed);
                thread::sleep(20 * SPIN);
            }
            waited if waited > SPIN => thread::sleep((waited / 16).min(20 * SPIN)),
            _ => {}
        }
    }
}

impl Network for World {
    fn position(&self) -> Position {
        self.position
    }

    fn exchange(&self, outbound: Vec<Outbound<'_>>, inbound: Vec<Inbound<'_>>) -> Result<()> {
        let world = self.world()?;
        scope(|scope| {
            let mut requests = Vec::new();
            for (rank, tag, buffer) in inbound {
                let other = world.process_at_rank(rank as i32);
                let receive = |part| other.immediate_receive_into_with_tag(scope, part, tag.into());
                requests.extend(buffer.chunks_mut(MAX_MESSAGE_BYTES).map(receive));
            }
            for (rank, tag, bytes) in outbound {
                let other = world.process_at_rank(rank as i32);
                let send = |part| other.immediate_send_with_tag(scope, part, tag.into());
                requests.extend(bytes.chunks(MAX_MESSAGE_BYTES).map(send));
            }
            wait_all(requests);
        });
        Ok(())
    }

    fn all_gather(&self, local: &[u8]) -> Result<Vec<Vec<u8>>> {
        let (world, mut lengths) = (self.world()?, vec![0; self.position.count]);
        lengths[self.position.rank] = local.len() as u64;
        self.sum(&mut lengths)?;
        let total: u64 = lengths.iter().sum();
        if Count::try_from(total).is_err() {
            return Err(Error::Memory("the ranks cannot gather more than 2 GB at once".to_owned()));
        }
        let counts: Vec<Count> = lengths.iter().map(|&length| length as Count).collect();
        let next = |end: &mut Count, &count| Some(std::mem::replace(end, *end + count));
        let starts: Vec<Count> = counts.iter().scan(0, next).collect();
        let mut all = vec![0u8; total as usize];
        if total > 0 {
            let mut parts = PartitionMut::new(&mut all[..], &counts[..], &starts[..]);
            scope(|scope| {
                wait_all([world.immediate_all_gather_varcount_into(scope, local, &mut parts)]);
            });
        }
        let part =
            |(&start, &count): (&Count, &Count)| all[start as usize..][..count as usize].to_vec();
        Ok(starts.iter().zip(&counts).map(part).collect())
    }

    fn sum(&self, values: &mut [u64]) -> Result<()> {
        let world = self.world()?;
        for part in values.chunks_mut(MAX_MESSAGE_BYTES / 8) {
            let (local, add) = (part.to_vec(), SystemOperation::sum());
            scope(|scope| {
                wait_all([world.immediate_all_reduce_into(scope, &local[..], part, add)])
            });
        }
        Ok(())
    }

    /// The other ranks may be blocked anywhere, so this cannot use a collective operation.
    fn fail(&self, status: u8, report: &mut dyn FnMut(bool)) {
        let (world, Position { rank, count, .. }) = (SimpleCommunicator::world(), self.position);
        let others = (0..count).filter(|&other| other != rank);
        let notify = |other: usize| {
            world.process_at_rank(other as i32).immediate_send_with_tag(
                StaticScope,
                &0u8,
                FAILURE_TAG,
            )
        };
        let notices: Vec<_> = others.map(notify).collect();
        let (mut failed, start) = (vec![rank], Instant::now());
        while failed.len() < count {
            let is_first = failed.iter().all(|&other| other >= rank);
            if peer_has_failed() {
                let (_, from) = world.any_process().receive_with_tag::<u8>(FAILURE_TAG);
                failed.push(from.source_rank() as usize);
            } else if start.elapsed() > if is_first { FAILURE_TIMEOUT } else { 4 * FAILURE_TIMEOUT }
            {
                if is_first {
                    report(false);
                }
                world.abort(status.into());
            } else {
                thread::sleep(20 * SPIN);
            }
        }
        wait_all(notices);
        if rank == 0 {
            report(true);
        }
    }
}
