//! The halo exchange, which copies the outer fluid cells of each block to the ghost layers of its
//! neighbours.

use bytemuck::{Pod, Zeroable};
use glam::IVec3;

use super::{Block, Messages, Partition, transport};
use crate::device::{Buffer, Program};
use crate::error::{Error, Result};
use crate::lattice::geometry::{CellMap, GHOST_DEPTH, neighbourhood};
use crate::lattice::storage::{PopulationFormat, Populations, list_range};
use crate::schedule::{Launch, Schedule};

/// `HaloCell` in `cl/lattice/partition/halo.cl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct HaloCell {
    pub cell: [i32; 3],
    pub planes: u32,
    pub offset: u32,
}

/// Which populations a halo exchange copies.
#[derive(Clone, Copy, PartialEq)]
pub enum HaloPopulations {
    /// In one layer, the populations of the fluid and the scalars that stream into the neighbour.
    /// With `whole_fluid`, the fluid's others too.
    Crossing {
        whole_fluid: bool,
    },
    /// All of the fluid's populations, in every ghost layer.
    WholeFluid,
    None,
}

/// A ghost cell that needs all of its fluid's populations.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
#[repr(C)]
pub struct GhostRequest {
    pub block: u32,
    pub cell: [i32; 3],
}

/// What a halo exchange copies.
pub struct HaloContents<'a> {
    pub map: &'a CellMap,
    pub populations: HaloPopulations,
    /// The names of fields.
    pub planes: &'a [&'a str],
    /// The requests of all blocks on all ranks, sorted.
    pub requests: &'a [GhostRequest],
    /// Along each axis, whether the blocks at the two faces are neighbours.
    pub is_periodic: [bool; 3],
}

/// The schedules of one halo exchange. They are empty if the grid has one block.
#[derive(Clone, Default)]
pub struct Halo {
    send: Schedule,
    /// Sends from within a step, once the fluid's outer cells have been swept.
    pub send_early: Schedule,
    pub receive: Schedule,
}

impl Halo {
    pub fn new(
        partition: &Partition,
        blocks: &[Block],
        contents: &HaloContents<'_>,
    ) -> Result<Self> {
        let (mut halo, mut messages) = (Self::default(), Vec::new());
        if partition.block_count() == 1 {
            return Ok(halo);
        }
        for (block, number) in blocks.iter().zip(partition.local_blocks()) {
            let peers = || 0..partition.block_count();
            let theirs = peers().map(|peer| contents.ghosts(partition, peer, number));
            let outgoing = HaloMessages::new(block, contents, theirs, false)?;
            let ours = peers().map(|peer| contents.ghosts(partition, number, peer));
            let incoming = HaloMessages::new(block, contents, ours, true)?;
            halo.send = halo.send.then(outgoing.tasks(false)?);
            halo.send_early = halo.send_early.then(outgoing.tasks(true)?);
            halo.receive = halo.receive.then(incoming.tasks(false)?);
            messages.push([outgoing.messages, incoming.messages]);
        }
        let [download, deliver] = transport(partition, messages)?;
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

/// A fluid cell of one block that is a ghost of another.
struct Ghost {
    /// Its indices in the sender, and in the receiver.
    cells: [IVec3; 2],
    /// The step toward the receiver's own cells.
    way: IVec3,
    is_requested: bool,
}

impl HaloContents<'_> {
    /// The ghosts that a block gets from another. Both find them in the same order.
    fn ghosts(&self, partition: &Partition, receiver: usize, sender: usize) -> Vec<Ghost> {
        let (own, other) = (&partition.subdomains[receiver], partition.subdomains[sender].cells);
        let is_thin = matches!(self.populations, HaloPopulations::Crossing { .. });
        let filled = own.with_ghosts(if is_thin { 1 } else { GHOST_DEPTH });
        let wraps = |turns: &IVec3| (0..3).all(|k| turns[k] == 0 || self.is_periodic[k]);
        let mut ghosts = Vec::new();
        for turns in neighbourhood(3).filter(|turns| wraps(turns) && receiver != sender) {
            let shift = turns * partition.grid.as_ivec3();
            let shared = filled.shifted(-shift).intersection(&other);
            for run in self.map.fluid_in(shared) {
                ghosts.extend(run.cells().map(|cell| {
                    let place = cell + shift;
                    let request = GhostRequest { block: receiver as u32, cell: place.into() };
                    Ghost {
                        cells: [cell, place],
                        way: (place.clamp(own.cells.min, own.cells.max - 1) - place).signum(),
                        is_requested: self.requests.binary_search(&request).is_ok(),
                    }
                }));
            }
        }
        ghosts
    }
}

/// What one launch packs or unpacks.
#[derive(Clone, Copy)]
enum HaloData<'a> {
    Populations(&'a Populations),
    Plane(&'a str),
}

/// The messages that one block packs or unpacks.
struct HaloMessages<'a> {
    block: &'a Block,
    launches: Vec<(HaloData<'a>, Buffer<HaloCell>)>,
    messages: Messages,
    unpack: bool,
}

impl<'a> HaloMessages<'a> {
    /// `peers` has the ghosts that it shares with each block.
    fn new(
        block: &'a Block,
        contents: &HaloContents<'a>,
        peers: impl Iterator<Item = Vec<Ghost>>,
        unpack: bool,
    ) -> Result<Self> {
        let data = (block.all_populations().map(HaloData::Populations))
            .chain(contents.planes.iter().map(|&name| HaloData::Plane(name)));
        let mut lists = Vec::from_iter(data.map(|data| (data, Vec::new())));
        let (mut lengths, mut end) = (Vec::new(), 0);
        for ghosts in peers {
            let start = end;
            for (n, (data, list)) in lists.iter_mut().enumerate() {
                let (bytes, all, by_way) = data.planes(block, contents.populations, n == 0);
                for Ghost { cells, way, is_requested } in &ghosts {
                    let usual = by_way[(*way + 1).dot(IVec3::new(1, 3, 9)) as usize];
                    let planes = if *is_requested && n == 0 { all } else { usual };
                    let (cell, offset) = (cells[usize::from(unpack)].into(), (end / bytes) as u32);
                    list.extend((planes != 0).then_some(HaloCell { cell, planes, offset }));
                    end += bytes * planes.count_ones() as usize;
                }
                end = end.next_multiple_of(8);
            }
            lengths.push(end - start);
        }
        if end >= 1 << 33 {
            return Err(Error::Memory("the halo of a block has more than 8 GB".to_owned()));
        }
        let launches = (lists.into_iter().filter(|own| !own.1.is_empty()))
            .map(|(data, list)| Ok((data, Buffer::from_slice(&block.device, "halos", &list)?)));
        let messages = Messages { buffer: Buffer::zeroed(&block.device, "halos", end)?, lengths };
        Ok(Self { block, launches: launches.collect::<Result<_>>()?, messages, unpack })
    }

    /// The launches that pack or unpack them. With `early` they come before the fluid's flip.
    fn tasks(&self, early: bool) -> Result<Schedule> {
        let Block { device, fluid, .. } = self.block;
        let program = |format: &PopulationFormat| {
            Program::build(device, &format.source().include("lattice/partition/halo.cl"))
        };
        self.launches.iter().try_fold(Schedule::new(), |all, (data, cells)| {
            let range = list_range(cells.len());
            let launch = match *data {
                HaloData::Populations(own) => {
                    // The scalars have finished their step by then.
                    let ahead = early && std::ptr::eq(own, fluid);
                    own.launch_ahead(&program(&own.format)?, "copy_halo_populations", range, ahead)
                        .value(u32::from(ahead))
                }
                HaloData::Plane(name) => {
                    let launch = Launch::new(&program(&fluid.format)?, "copy_halo_plane", range);
                    self.block.bind_grid(launch).current(self.block.plane_of(name)?.0)
                }
            };
            let launch = launch.buffer(cells).value(cells.len() as u32);
            let launch = launch.buffer(&self.messages.buffer).value(u32::from(self.unpack));
            Ok(all.then(launch.builtin()?))
        })
    }
}

impl HaloData<'_> {
    /// The bytes of a value, a bit for each value of a cell, and the bits of those that are copied
    /// for each way to the receiver.
    fn planes(
        &self,
        block: &Block,
        which: HaloPopulations,
        is_fluid: bool,
    ) -> (usize, u32, Vec<u32>) {
        let Self::Populations(Populations { format, .. }) = self else {
            return (block.layout().precision.real_bytes(), 1, vec![1; 27]);
        };
        let copied = |way| match which {
            HaloPopulations::WholeFluid | HaloPopulations::Crossing { whole_fluid: true }
                if is_fluid =>
            {
                format.all_planes()
            }
            HaloPopulations::Crossing { .. } => format.crossing_planes(way),
            HaloPopulations::WholeFluid | HaloPopulations::None => 0,
        };
        let bytes = format.layout.precision.stored_bytes();
        (bytes, format.all_planes(), neighbourhood(3).map(copied).collect())
    }
}
