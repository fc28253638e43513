//! Carries the layers at each cut to the ghosts of the block beyond it, through the host.
//!
//! Blocks form a ring. Sending does not wait, so work that is queued after it runs while the
//! messages travel.

use std::sync::{Arc, Mutex};

use bytemuck::{Pod, Zeroable};
use glam::IVec3;
use rayon::prelude::*;

use super::Lattice;
use super::block::Block;
use super::layout::{Layout, REACH};
use super::populations::{LIST_GROUP, Populations};
use crate::cluster::{Cluster, Inbound, Outbound};
use crate::device::{Buffer, Pinned, Program, Range, Stream, Transfer, embedded, lock};
use crate::error::Result;
use crate::schedule::{Launch, Schedule, Task};

/// What one core copies at a time.
const CHUNK_BYTES: usize = 1 << 18;

/// `Parcel` in `cl/lattice/halo.cl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Parcel {
    offset: u64,
    count: u32,
    listed: u32,
    layer: i32,
    way: i32,
    inward: u32,
    ahead: u32,
}

/// Which populations travel.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Streamed {
    /// In one layer, those of the fluid and the scalars that cross the cut.
    Crossing,
    /// All of the fluid's, as far as ghosts reach.
    Whole,
    None,
}

/// What travels.
pub(super) struct Freight<'a> {
    pub streamed: Streamed,
    /// Fields, by name.
    pub planes: &'a [&'a str],
    /// Further ghosts that need all their populations: twice the block, plus its side; and the cell.
    pub wanted: &'a [[i32; 4]],
    /// Whether the last block and the first are neighbours.
    pub closed: bool,
}

/// Host memory, which a copy may be using.
struct Dock {
    on_device: Buffer<u8>,
    idle: Option<Pinned<u8>>,
    busy: Option<Transfer<u8>>,
}

impl Dock {
    fn take(&mut self) -> Result<Pinned<u8>> {
        let known = self.busy.take().map(Transfer::wait).or(self.idle.take().map(Ok));
        known.unwrap_or_else(|| Pinned::new(self.on_device.device(), self.on_device.len()))
    }
}

/// One side of one block: 0 is the lower.
struct Port {
    block: usize,
    side: usize,
    peer: usize,
    /// A GPU copies beside its kernels only on a further stream.
    stream: Stream,
    leaving: Dock,
    arriving: Dock,
}

/// All is empty where the lattice is not cut.
#[derive(Clone, Default)]
pub(super) struct Halo {
    pub send: Schedule,
    /// The same from within a step, once the fluid's outer layers have been swept.
    pub send_early: Schedule,
    pub receive: Schedule,
}

impl Halo {
    /// Both halves at once.
    pub fn exchange(&self) -> Schedule {
        self.send.clone().then(self.receive.clone())
    }

    pub fn new(lattice: &Lattice, freight: &Freight<'_>) -> Result<Self> {
        let (cluster, mut halo, mut ports) = (lattice.cluster.clone(), Self::default(), Vec::new());
        let count = cluster.size();
        for (block, number) in lattice.blocks.iter().zip(cluster.first()..).filter(|_| count > 1) {
            let device = &block.device;
            let stream =
                if device.info().is_cpu() { device.stream() } else { Stream::new(device)? };
            for (side, peer) in
                [(number + count - 1) % count, (number + 1) % count].into_iter().enumerate()
            {
                if !freight.closed && number == [0, count - 1][side] {
                    continue;
                }
                let wanted = |by: usize| {
                    let own = freight.wanted.iter().filter(move |entry| entry[0] as usize == by);
                    own.map(|entry| IVec3::from_slice(&entry[1..]))
                };
                let size = IVec3::from(block.layout.size.map(|n| n as i32));
                let theirs =
                    wanted(2 * peer + 1 - side).map(|cell| cell.rem_euclid(size).to_array());
                let ours = wanted(2 * number + side).map(|cell| cell.to_array());
                let leaving = Packer::new(block, freight, side, false, theirs.collect())?;
                let arriving = Packer::new(block, freight, side, true, ours.collect())?;
                halo.send = halo.send.then(leaving.tasks(false)?);
                halo.send_early = halo.send_early.then(leaving.tasks(true)?);
                halo.receive = halo.receive.then(arriving.tasks(false)?);
                let [leaving, arriving] = [leaving, arriving].map(|packer| Dock {
                    on_device: packer.message,
                    idle: None,
                    busy: None,
                });
                ports.push(Port {
                    block: number,
                    side,
                    peer,
                    stream: stream.clone(),
                    leaving,
                    arriving,
                });
            }
        }
        if ports.is_empty() {
            return Ok(halo);
        }
        let ports = Arc::new(Mutex::new(ports));
        let own = ports.clone();
        let depart = Task::host(move || lock(&own).iter_mut().try_for_each(Port::depart));
        let deliver = Task::host(move || deliver(&cluster, &mut lock(&ports)));
        Ok(Self {
            send: halo.send.then(depart.clone()),
            send_early: halo.send_early.then(depart),
            receive: Schedule::from(deliver).then(halo.receive),
        })
    }
}

impl Port {
    fn depart(&mut self) -> Result<()> {
        self.stream.follow(&self.stream.device().stream())?;
        let room = self.leaving.take()?;
        self.leaving.busy = Some(self.stream.download(&self.leaving.on_device, room)?);
        Ok(())
    }
}

fn deliver(cluster: &Cluster, ports: &mut [Port]) -> Result<()> {
    let sent = ports.iter_mut().map(|port| port.leaving.take()).collect::<Result<Vec<_>>>()?;
    let mut rooms =
        ports.iter_mut().map(|port| port.arriving.take()).collect::<Result<Vec<_>>>()?;
    let (mut outbound, mut inbound) = (Vec::<Outbound<'_>>::new(), Vec::<Inbound<'_>>::new());
    for ((port, own), room) in ports.iter().zip(&sent).zip(&mut rooms) {
        match ports.iter().position(|other| (other.block, other.side) == (port.peer, 1 - port.side))
        {
            Some(other) => {
                (room.par_chunks_mut(CHUNK_BYTES).zip(sent[other].par_chunks(CHUNK_BYTES)))
                    .for_each(|(to, from)| to.copy_from_slice(from))
            }
            None => {
                let rank = port.peer / cluster.devices().len();
                outbound.push((rank, port.side as u8, own));
                inbound.push((rank, 1 - port.side as u8, room));
            }
        }
    }
    cluster.ranks().trade(outbound, inbound)?;
    for ((port, sent), room) in ports.iter_mut().zip(sent).zip(rooms) {
        port.leaving.idle = Some(sent);
        port.arriving.busy = Some(port.stream.upload(room, &port.arriving.on_device)?);
        port.stream.device().stream().follow(&port.stream)?;
    }
    Ok(())
}

enum Cargo<'a> {
    Populations(&'a Populations),
    Plane(&'a str),
}

/// Fills or empties one message.
struct Packer<'a> {
    block: &'a Block,
    parcels: Vec<(Cargo<'a>, Parcel)>,
    cells: Buffer<[i32; 3]>,
    message: Buffer<u8>,
}

impl<'a> Packer<'a> {
    fn new(
        block: &'a Block,
        freight: &Freight<'a>,
        side: usize,
        inward: bool,
        cells: Vec<[i32; 3]>,
    ) -> Result<Self> {
        let (layout, is_crossing) = (&block.layout, freight.streamed == Streamed::Crossing);
        let depth = if is_crossing { 1 } else { REACH };
        let cut = [layout.layers.start, layout.layers.end][side] as i32;
        let is_above = (side == 1) == inward;
        let layers = Parcel {
            count: (depth * layout.layer_cells()) as u32,
            layer: if is_above { cut } else { cut - depth as i32 },
            way: i32::from(is_crossing) * if is_above { -1 } else { 1 },
            inward: inward.into(),
            ..Parcel::zeroed()
        };
        let listed = Parcel { count: cells.len() as u32, listed: 1, way: 0, ..layers };
        let streamed = match freight.streamed {
            Streamed::Crossing => usize::MAX,
            Streamed::Whole => 1,
            Streamed::None => 0,
        };
        let mut parcels: Vec<_> = (block.all_populations().take(streamed))
            .map(|populations| (Cargo::Populations(populations), layers))
            .chain((!cells.is_empty()).then_some((Cargo::Populations(&block.fluid), listed)))
            .chain(freight.planes.iter().map(|&name| (Cargo::Plane(name), layers)))
            .collect();
        let mut end = 0;
        for (cargo, parcel) in &mut parcels {
            let per_cell = match cargo {
                Cargo::Populations(own) => own.layout.crossing_bytes(parcel.way),
                Cargo::Plane(_) => layout.precision.real_bytes(),
            };
            parcel.offset = end as u64;
            end += (per_cell * parcel.count as usize).next_multiple_of(8);
        }
        let cells = Buffer::from_slice(&block.device, "halos", &cells)?;
        Ok(Self { block, parcels, cells, message: Buffer::zeroed(&block.device, "halos", end)? })
    }

    fn tasks(&self, early: bool) -> Result<Schedule> {
        let Block { device, layout, fluid, .. } = self.block;
        let program = |layout: &Layout| {
            Program::build(device, &layout.source().file(embedded!("lattice/halo.cl")))
        };
        self.parcels.iter().try_fold(Schedule::new(), |all, (cargo, parcel)| {
            let (range, mut parcel) = (Range::linear(parcel.count as usize, LIST_GROUP), *parcel);
            let launch = match *cargo {
                Cargo::Populations(own) => {
                    // The scalars have had their step by then.
                    let ahead = early && std::ptr::eq(own, fluid);
                    parcel.ahead = ahead.into();
                    own.launch_ahead(&program(&own.layout)?, "pass_populations", range, ahead)
                }
                Cargo::Plane(name) => Launch::new(&program(layout)?, "pass_plane", range)
                    .value(layout.grid())
                    .current(self.block.plane_of(name)?.0),
            };
            Ok(all.then(launch.value(parcel).buffer(&self.cells).buffer(&self.message).builtin()?))
        })
    }
}
