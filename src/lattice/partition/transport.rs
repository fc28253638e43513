//! Carries messages from the devices of some blocks to those of others, through the host.
//!
//! Sending does not wait, so work that is queued after it overlaps with the transfer.

use std::ops::Range;
use std::sync::{Arc, Mutex};

use rayon::prelude::*;

use super::Partition;
use crate::cluster::{Inbound, Outbound};
use crate::device::{Buffer, Pinned, Stream, Transfer, lock};
use crate::error::Result;
use crate::schedule::Task;

/// One thread copies this many bytes at a time.
const CHUNK_BYTES: usize = 1 << 18;

/// The messages that one block sends, or those that it receives.
pub struct Messages {
    pub buffer: Buffer<u8>,
    /// The bytes of the message to or from each block, side by side in the order of the blocks.
    pub lengths: Vec<usize>,
}

/// The task that starts to send, and the one that completes the transfer. `messages` has the
/// outgoing and the incoming ones of each of this rank's blocks.
pub fn transport(partition: &Partition, messages: Vec<[Messages; 2]>) -> Result<[Task; 2]> {
    let channel = |[outgoing, incoming]: [Messages; 2]| {
        let device = outgoing.buffer.device();
        let stream = if device.info().is_cpu() { device.stream() } else { Stream::new(device)? };
        Ok(Channel { stream, outgoing: Staging::new(outgoing), incoming: Staging::new(incoming) })
    };
    let channels = messages.into_iter().map(channel).collect::<Result<Vec<_>>>()?;
    let (channels, partition) = (Arc::new(Mutex::new(channels)), partition.clone());
    let own = channels.clone();
    Ok([
        Task::host(move || lock(&own).iter_mut().try_for_each(Channel::start_download)),
        Task::host(move || deliver(&partition, &mut lock(&channels))),
    ])
}

/// Some messages on the device, and their pinned copy on the host, which a transfer may be using.
struct Staging {
    messages: Messages,
    idle: Option<Pinned<u8>>,
    busy: Option<Transfer<u8>>,
}

impl Staging {
    fn new(messages: Messages) -> Self {
        Self { messages, idle: None, busy: None }
    }

    /// Waits for any transfer, and takes the host's copy.
    fn take(&mut self) -> Result<Pinned<u8>> {
        let known = self.busy.take().map(Transfer::wait).or(self.idle.take().map(Ok));
        let buffer = &self.messages.buffer;
        known.unwrap_or_else(|| Pinned::new(buffer.device(), buffer.len()))
    }

    fn bytes_of(&self, block: usize) -> Range<usize> {
        let start = self.messages.lengths[..block].iter().sum();
        start..start + self.messages.lengths[block]
    }
}

/// The connection of one block to all others.
struct Channel {
    /// A GPU overlaps copies with kernels only if they are on another stream.
    stream: Stream,
    outgoing: Staging,
    incoming: Staging,
}

impl Channel {
    fn start_download(&mut self) -> Result<()> {
        self.stream.follow(&self.stream.device().stream())?;
        let copy = self.outgoing.take()?;
        self.outgoing.busy = Some(self.stream.download(&self.outgoing.messages.buffer, copy)?);
        Ok(())
    }
}

/// Passes each downloaded message to its block, on this rank or another, and starts the uploads.
fn deliver(partition: &Partition, channels: &mut [Channel]) -> Result<()> {
    let sent = channels.iter_mut().map(|own| own.outgoing.take()).collect::<Result<Vec<_>>>()?;
    let received = channels.iter_mut().map(|own| own.incoming.take());
    let (mut received, local) = (received.collect::<Result<Vec<_>>>()?, partition.local_blocks());
    let (mut outbound, mut inbound) = (Vec::<Outbound<'_>>::new(), Vec::<Inbound<'_>>::new());
    for (n, (channel, copy)) in channels.iter().zip(&mut received).enumerate() {
        let mut rest = &mut copy[..];
        for (peer, &length) in channel.incoming.messages.lengths.iter().enumerate() {
            let room;
            (room, rest) = rest.split_at_mut(length);
            if local.contains(&peer) {
                let other = peer - local.start;
                let message = &sent[other][channels[other].outgoing.bytes_of(local.start + n)];
                (room.par_chunks_mut(CHUNK_BYTES).zip(message.par_chunks(CHUNK_BYTES)))
                    .for_each(|(to, from)| to.copy_from_slice(from));
                continue;
            }
            let rank = partition.rank_of(peer);
            inbound.extend((length > 0).then_some((rank, 0, room)));
            if channel.outgoing.messages.lengths[peer] > 0 {
                outbound.push((rank, 0, &sent[n][channel.outgoing.bytes_of(peer)]));
            }
        }
    }
    partition.ranks().exchange(outbound, inbound)?;
    for ((channel, sent), copy) in channels.iter_mut().zip(sent).zip(received) {
        channel.outgoing.idle = Some(sent);
        channel.incoming.busy =
            Some(channel.stream.upload(copy, &channel.incoming.messages.buffer)?);
        channel.stream.device().stream().follow(&channel.stream)?;
    }
    Ok(())
}
