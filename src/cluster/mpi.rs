//! The ranks' messages, through the system's MPI. No other module uses it.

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

use super::ranks::{IS_SILENT, Inbound, Network, Outbound};
use crate::error::{Error, Result, require};

/// MPI counts in 32 bits.
const LONGEST_MESSAGE: usize = 1 << 30;
/// The tag by which a rank says that it has failed. The others fit a byte.
const FAILED: i32 = 256;

/// A wait spins this long, and then naps: a CPU device needs the core.
const SPIN: Duration = Duration::from_micros(50);
/// How long a rank that has failed waits for the others to fail too.
const PATIENCE: Duration = Duration::from_secs(3);

pub(super) struct World {
    place: [usize; 3],
    thread: ThreadId,
    /// Ends MPI when dropped. None if the program had started it.
    _universe: Option<Universe>,
}

impl World {
    /// `expected` is the launcher's count of the processes.
    pub fn join(expected: usize) -> Result<Self> {
        let universe = mpi::initialize_with_threading(Threading::Funneled).map(|started| started.0);
        let world = SimpleCommunicator::world();
        require!(
            world.size() as usize == expected,
            "the launcher has started {expected} processes, but MPI sees {}; use the `mpirun` of \
             the MPI that this was built with, or `srun --mpi=pmix`",
            world.size()
        );
        IS_SILENT.store(world.rank() != 0, Ordering::Relaxed);
        let local = world.split_shared(world.rank()).rank();
        let place = [world.rank(), world.size(), local].map(|n| n as usize);
        Ok(Self { place, thread: thread::current().id(), _universe: universe })
    }

    fn world(&self) -> Result<SimpleCommunicator> {
        require!(
            thread::current().id() == self.thread,
            "work on several ranks must run on the thread that joined them"
        );
        Ok(SimpleCommunicator::world())
    }
}

/// Whether another rank has said that it has failed.
fn has_notice() -> bool {
    SimpleCommunicator::world().any_process().immediate_probe_with_tag(FAILED).is_some()
}

fn finish<'a, D: ?Sized + 'a, S: Scope<'a>>(requests: impl IntoIterator<Item = Request<'a, D, S>>) {
    let (mut pending, start) = (Vec::from_iter(requests), Instant::now());
    loop {
        pending = pending.into_iter().filter_map(|request| request.test().err()).collect();
        match start.elapsed() {
            _ if pending.is_empty() => return,
            waited if waited > 20 * SPIN && has_notice() => {
                IS_SILENT.store(true, Ordering::Relaxed);
                thread::sleep(20 * SPIN);
            }
            waited if waited > SPIN => thread::sleep((waited / 16).min(20 * SPIN)),
            _ => {}
        }
    }
}

impl Network for World {
    fn place(&self) -> [usize; 3] {
        self.place
    }

    fn trade(&self, outbound: Vec<Outbound<'_>>, inbound: Vec<Inbound<'_>>) -> Result<()> {
        let world = self.world()?;
        scope(|scope| {
            let mut requests = Vec::new();
            for (rank, tag, room) in inbound {
                let other = world.process_at_rank(rank as i32);
                let receive = |part| other.immediate_receive_into_with_tag(scope, part, tag.into());
                requests.extend(room.chunks_mut(LONGEST_MESSAGE).map(receive));
            }
            for (rank, tag, bytes) in outbound {
                let other = world.process_at_rank(rank as i32);
                let send = |part| other.immediate_send_with_tag(scope, part, tag.into());
                requests.extend(bytes.chunks(LONGEST_MESSAGE).map(send));
            }
            finish(requests);
        });
        Ok(())
    }

    fn all_gather(&self, own: &[u8]) -> Result<Vec<Vec<u8>>> {
        let (world, mut lengths) = (self.world()?, vec![0; self.place[1]]);
        lengths[self.place[0]] = own.len() as u64;
        self.sum(&mut lengths)?;
        let total: u64 = lengths.iter().sum();
        if Count::try_from(total).is_err() {
            return Err(Error::Memory("the ranks cannot gather over 2 GB at once".to_owned()));
        }
        let counts: Vec<Count> = lengths.iter().map(|&length| length as Count).collect();
        let next = |end: &mut Count, &count| Some(std::mem::replace(end, *end + count));
        let starts: Vec<Count> = counts.iter().scan(0, next).collect();
        let mut all = vec![0u8; total as usize];
        if total > 0 {
            let mut parts = PartitionMut::new(&mut all[..], &counts[..], &starts[..]);
            scope(|scope| {
                finish([world.immediate_all_gather_varcount_into(scope, own, &mut parts)]);
            });
        }
        let part =
            |(&start, &count): (&Count, &Count)| all[start as usize..][..count as usize].to_vec();
        Ok(starts.iter().zip(&counts).map(part).collect())
    }

    fn sum(&self, values: &mut [u64]) -> Result<()> {
        let world = self.world()?;
        for part in values.chunks_mut(LONGEST_MESSAGE / 8) {
            let (own, add) = (part.to_vec(), SystemOperation::sum());
            scope(|scope| finish([world.immediate_all_reduce_into(scope, &own[..], part, add)]));
        }
        Ok(())
    }

    /// The others may be waiting for this rank anywhere, so no collective call can be made.
    fn fail(&self, status: u8, tell: &mut dyn FnMut(bool)) {
        let (world, [rank, count, _]) = (SimpleCommunicator::world(), self.place);
        let others = (0..count).filter(|&other| other != rank);
        let notify = |other: usize| {
            world.process_at_rank(other as i32).immediate_send_with_tag(StaticScope, &0u8, FAILED)
        };
        let notices: Vec<_> = others.map(notify).collect();
        let (mut failed, start) = (vec![rank], Instant::now());
        while failed.len() < count {
            let is_first = failed.iter().all(|&other| other >= rank);
            if has_notice() {
                let (_, from) = world.any_process().receive_with_tag::<u8>(FAILED);
                failed.push(from.source_rank() as usize);
            } else if start.elapsed() > if is_first { PATIENCE } else { 4 * PATIENCE } {
                if is_first {
                    tell(false);
                }
                world.abort(status.into());
            } else {
                thread::sleep(20 * SPIN);
            }
        }
        finish(notices);
        if rank == 0 {
            tell(true);
        }
    }
}
