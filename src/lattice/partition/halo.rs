//! The halo exchange, which copies the outer layers of each block to the ghost layers of its
//! neighbours, through the host.
//!
//! Sending does not wait, so work that is queued after it overlaps with the transfer.

use std::sync::{Arc, Mutex};

use bytemuck::{Pod, Zeroable};
use glam::IVec3;
use rayon::prelude::*;

use super::{Block, Partition};
use crate::cluster::{Inbound, Outbound, Ranks};
use crate::device::{Buffer, Pinned, Program, Stream, Transfer, lock};
use crate::error::Result;
use crate::lattice::geometry::GHOST_DEPTH;
use crate::lattice::storage::{PopulationFormat, Populations, list_range};
use crate::schedule::{Launch, Schedule, Task};

/// One thread copies this many bytes at a time.
const CHUNK_BYTES: usize = 1 << 18;

/// `HaloSegment` in `cl/lattice/partition/halo.cl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct HaloSegment {
    pub offset: u64,
    pub count: u32,
    pub listed: u32,
    pub layer: i32,
    pub way: i32,
    pub unpack: u32,
    pub ahead: u32,
}

/// Which populations a halo exchange copies.
#[derive(Clone, Copy, PartialEq)]
pub enum HaloPopulations {
    /// In one layer, the populations of the fluid and the scalars that stream into the neighbour.
    Crossing,
    /// All of the fluid's populations, in every ghost layer.
    WholeFluid,
    None,
}

/// A ghost cell that needs all of its fluid's populations.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
#[repr(C)]
pub struct GhostRequest {
    pub block: u32,
    pub side: u32,
    pub cell: [i32; 3],
}

/// What a halo exchange copies.
pub struct HaloContents<'a> {
    pub populations: HaloPopulations,
    /// The names of fields.
    pub planes: &'a [&'a str],
    /// The requests of all blocks on all ranks.
    pub requests: &'a [GhostRequest],
    /// Whether the last block and the first are neighbours.
    pub is_periodic: bool,
}

/// The schedules of one halo exchange. They are empty if the grid has one block.
#[derive(Clone, Default)]
pub struct Halo {
    send: Schedule,
    /// Sends from within a step, once the fluid's outer layers have been swept.
    pub send_early: Schedule,
    pub receive: Schedule,
}

impl Halo {
    pub fn new(
        partition: &Partition,
        blocks: &[Block],
        contents: &HaloContents<'_>,
    ) -> Result<Self> {
        let (mut halo, mut channels) = (Self::default(), Vec::new());
        if partition.block_count() == 1 {
            return Ok(halo);
        }
        let requested = |block: usize, side: usize| {
            let is_own =
                move |own: &&GhostRequest| (own.block, own.side) == (block as u32, side as u32);
            contents.requests.iter().filter(is_own).map(|request| request.cell)
        };
        for (block, number) in blocks.iter().zip(partition.local_blocks()) {
            let device = &block.device;
            let stream =
                if device.info().is_cpu() { device.stream() } else { Stream::new(device)? };
            for neighbour in partition.neighbours(number, contents.is_periodic) {
                let (side, peer) = (neighbour.side, neighbour.block);
                let theirs = requested(peer, 1 - side)
                    .map(|cell| partition.grid.wrapped(IVec3::from(cell)).to_array());
                let outgoing = HaloMessage::new(block, contents, side, false, theirs.collect())?;
                let ours = requested(number, side).collect();
                let incoming = HaloMessage::new(block, contents, side, true, ours)?;
                halo.send = halo.send.then(outgoing.tasks(false)?);
                halo.send_early = halo.send_early.then(outgoing.tasks(true)?);
                halo.receive = halo.receive.then(incoming.tasks(false)?);
                channels.push(HaloChannel {
                    block: number,
                    side,
                    peer,
                    peer_rank: partition.rank_of(peer),
                    stream: stream.clone(),
                    outgoing: StagingBuffer::new(outgoing.buffer),
                    incoming: StagingBuffer::new(incoming.buffer),
                });
            }
        }
        let (channels, ranks) = (Arc::new(Mutex::new(channels)), partition.ranks().clone());
        let own = channels.clone();
        let download =
            Task::host(move || lock(&own).iter_mut().try_for_each(HaloChannel::start_download));
        let deliver = Task::host(move || deliver(&ranks, &mut lock(&channels)));
        Ok(Self {
            send: halo.send.then(download.clone()),
            send_early: halo.send_early.then(download),
            receive: Schedule::from(deliver).then(halo.receive),
        })
    }

    /// Adds an exchange that can only start once the whole step is done.
    pub fn followed_by(self, late: &Self) -> Self {
        Self { receive: self.receive.then(late.exchange()), ..self }
    }

    /// Sends and then receives, between two steps.
    pub fn exchange(&self) -> Schedule {
        self.send.clone().then(self.receive.clone())
    }
}

/// A message's buffer on the device, and its pinned copy on the host, which a transfer may be
/// using.
struct StagingBuffer {
    on_device: Buffer<u8>,
    idle: Option<Pinned<u8>>,
    busy: Option<Transfer<u8>>,
}

impl StagingBuffer {
    fn new(on_device: Buffer<u8>) -> Self {
        Self { on_device, idle: None, busy: None }
    }

    /// Waits for any transfer, and takes the host's copy.
    fn take(&mut self) -> Result<Pinned<u8>> {
        let known = self.busy.take().map(Transfer::wait).or(self.idle.take().map(Ok));
        known.unwrap_or_else(|| Pinned::new(self.on_device.device(), self.on_device.len()))
    }
}

/// The connection from one side of a block to its neighbour.
struct HaloChannel {
    block: usize,
    side: usize,
    peer: usize,
    peer_rank: usize,
    /// A GPU overlaps copies with kernels only if they are on another stream.
    stream: Stream,
    outgoing: StagingBuffer,
    incoming: StagingBuffer,
}

impl HaloChannel {
    fn start_download(&mut self) -> Result<()> {
        self.stream.follow(&self.stream.device().stream())?;
        let buffer = self.outgoing.take()?;
        self.outgoing.busy = Some(self.stream.download(&self.outgoing.on_device, buffer)?);
        Ok(())
    }
}

/// Passes each downloaded message to its neighbour, on this rank or another, and starts the
/// uploads.
fn deliver(ranks: &Ranks, channels: &mut [HaloChannel]) -> Result<()> {
    let sent =
        channels.iter_mut().map(|channel| channel.outgoing.take()).collect::<Result<Vec<_>>>()?;
    let mut buffers =
        channels.iter_mut().map(|channel| channel.incoming.take()).collect::<Result<Vec<_>>>()?;
    let (mut outbound, mut inbound) = (Vec::<Outbound<'_>>::new(), Vec::<Inbound<'_>>::new());
    for ((channel, own), buffer) in channels.iter().zip(&sent).zip(&mut buffers) {
        match channels
            .iter()
            .position(|other| (other.block, other.side) == (channel.peer, 1 - channel.side))
        {
            Some(other) => {
                (buffer.par_chunks_mut(CHUNK_BYTES).zip(sent[other].par_chunks(CHUNK_BYTES)))
                    .for_each(|(to, from)| to.copy_from_slice(from))
            }
            None => {
                outbound.push((channel.peer_rank, channel.side as u8, own));
                inbound.push((channel.peer_rank, 1 - channel.side as u8, buffer));
            }
        }
    }
    ranks.exchange(outbound, inbound)?;
    for ((channel, sent), buffer) in channels.iter_mut().zip(sent).zip(buffers) {
        channel.outgoing.idle = Some(sent);
        channel.incoming.busy = Some(channel.stream.upload(buffer, &channel.incoming.on_device)?);
        channel.stream.device().stream().follow(&channel.stream)?;
    }
    Ok(())
}

/// What one segment of a message holds.
enum SegmentData<'a> {
    Populations(&'a Populations),
    Plane(&'a str),
}

/// The message that one side of a block packs or unpacks.
struct HaloMessage<'a> {
    block: &'a Block,
    segments: Vec<(SegmentData<'a>, HaloSegment)>,
    /// The cells that were requested one by one.
    cells: Buffer<[i32; 3]>,
    buffer: Buffer<u8>,
}

impl<'a> HaloMessage<'a> {
    fn new(
        block: &'a Block,
        contents: &HaloContents<'a>,
        side: usize,
        unpack: bool,
        cells: Vec<[i32; 3]>,
    ) -> Result<Self> {
        let subdomain = &block.layout().subdomain;
        let is_crossing = contents.populations == HaloPopulations::Crossing;
        let depth = if is_crossing { 1 } else { GHOST_DEPTH };
        let cut = [subdomain.layers.start, subdomain.layers.end][side] as i32;
        let is_above = (side == 1) == unpack;
        let layers = HaloSegment {
            count: (depth * subdomain.cells_per_layer()) as u32,
            layer: if is_above { cut } else { cut - depth as i32 },
            way: i32::from(is_crossing) * if is_above { -1 } else { 1 },
            unpack: unpack.into(),
            ..HaloSegment::zeroed()
        };
        let listed = HaloSegment { count: cells.len() as u32, listed: 1, way: 0, ..layers };
        let sets = match contents.populations {
            HaloPopulations::Crossing => 1 + block.scalars.len(),
            HaloPopulations::WholeFluid => 1,
            HaloPopulations::None => 0,
        };
        let mut segments: Vec<_> = (block.all_populations().take(sets))
            .map(|populations| (SegmentData::Populations(populations), layers))
            .chain((!cells.is_empty()).then_some((SegmentData::Populations(&block.fluid), listed)))
            .chain(contents.planes.iter().map(|&name| (SegmentData::Plane(name), layers)))
            .collect();
        let mut end = 0;
        for (data, segment) in &mut segments {
            let per_cell = match data {
                SegmentData::Populations(own) if segment.way == 0 => own.format.cell_bytes(),
                SegmentData::Populations(own) => own.format.crossing_bytes(segment.way),
                SegmentData::Plane(_) => block.layout().precision.real_bytes(),
            };
            segment.offset = end as u64;
            end += (per_cell * segment.count as usize).next_multiple_of(8);
        }
        let cells = Buffer::from_slice(&block.device, "halos", &cells)?;
        Ok(Self { block, segments, cells, buffer: Buffer::zeroed(&block.device, "halos", end)? })
    }

    /// The launches that pack or unpack it. With `early` they come before the fluid's flip.
    fn tasks(&self, early: bool) -> Result<Schedule> {
        let Block { device, fluid, .. } = self.block;
        let program = |format: &PopulationFormat| {
            Program::build(device, &format.source().include("lattice/partition/halo.cl"))
        };
        self.segments.iter().try_fold(Schedule::new(), |all, (data, segment)| {
            let (range, mut segment) = (list_range(segment.count as usize), *segment);
            let launch = match *data {
                SegmentData::Populations(own) => {
                    // The scalars have finished their step by then.
                    let ahead = early && std::ptr::eq(own, fluid);
                    segment.ahead = ahead.into();
                    own.launch_ahead(&program(&own.format)?, "copy_halo_populations", range, ahead)
                }
                SegmentData::Plane(name) => {
                    Launch::new(&program(&fluid.format)?, "copy_halo_plane", range)
                        .value(fluid.format.layout.grid())
                        .current(self.block.plane_of(name)?.0)
                }
            };
            Ok(all.then(launch.value(segment).buffer(&self.cells).buffer(&self.buffer).builtin()?))
        })
    }
}
