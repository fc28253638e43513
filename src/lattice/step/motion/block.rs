//! The bodies that move on one block's device, and the search for their links.

use bytemuck::{Pod, Zeroable};
use glam::IVec3;

use super::history::{self, LoadHistory};
use super::poses::{BATCH, PoseRecord, Poses};
use crate::device::{Buffer, Program, Range, Source};
use crate::error::Result;
use crate::lattice::geometry::distance_field::{BRICK, INSIDE, NEAR, PLAIN, RESOLUTION, STEPS};
use crate::lattice::partition::{AT_INTERFACE, Block};
use crate::lattice::storage::list_range;
use crate::schedule::{Launch, Schedule, Task};

const LABEL: &str = "moving bodies";

/// `Body` in `cl/lattice/motion/body.cl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct BodyRecord {
    pub cubes: [i32; 3],
    pub first_entry: u32,
    pub first_brick: u32,
    pub beyond: u32,
}

/// `NearCell` in `cl/lattice/motion/near.cl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct NearCell {
    pub cell: [i32; 3],
    pub state: u32,
}

/// `MovingLink` in that file.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct MovingLink {
    pub fraction: f32,
    pub body: u16,
    pub kind: u16,
}

/// Defines what the files in `cl/lattice/motion` have in common.
pub fn define_bodies(source: Source, count: usize) -> Source {
    (source
        .define("BODIES", count)
        .define("POSE_BATCH", BATCH)
        .define("AT_INTERFACE", format!("{AT_INTERFACE}u")))
    .define("LOAD_STEPS", history::STEPS)
    .define("LOAD_SUMS", history::SUMS)
    .define("LOAD_SCALE", format!("{:?}f", history::SCALE))
    .define("FIELD_STEPS", STEPS)
    .define("FIELD_BRICK", BRICK)
    .define("FIELD_RESOLUTION", RESOLUTION)
    .define("CUBE_PLAIN", format!("{PLAIN}u"))
    .define("CUBE_INSIDE", format!("{INSIDE}u"))
    .define("CUBE_NEAR", format!("{NEAR}u"))
}

pub struct BlockBodies {
    pub block: Block,
    pub loads: Buffer<i64>,
    bodies: Buffer<BodyRecord>,
    poses: Buffer<PoseRecord>,
    entries: Buffer<u32>,
    bricks: Buffer<i8>,
    periods: IVec3,
    /// The cells of the launch over each body.
    boxes: Vec<IVec3>,
    cells: Buffer<NearCell>,
    count: Buffer<u32>,
    links: Buffer<MovingLink>,
    is_redone: Buffer<u8>,
    saved: Buffer<u8>,
    rows: Buffer<u8>,
    row_count: Buffer<u32>,
}

impl BlockBodies {
    /// It is the n-th block of its rank.
    pub fn new(block: &Block, n: usize, poses: &Poses, history: &LoadHistory) -> Result<Self> {
        let (device, layout) = (&block.device, block.layout());
        let (mut records, mut entries, mut bricks) =
            (Vec::new(), Vec::<u32>::new(), Vec::<[i8; BRICK]>::new());
        let (span, mut boxes, mut room) = (layout.subdomain.with_ghosts(1).size(), Vec::new(), 0);
        for body in &poses.bodies {
            let shape = &body.obstacle.shape;
            records.push(BodyRecord {
                cubes: shape.cubes.as_ivec3().into(),
                first_entry: entries.len() as u32,
                first_brick: bricks.len() as u32,
                beyond: PLAIN | if shape.is_container { INSIDE } else { 0 },
            });
            entries.extend(&shape.entries);
            bricks.extend(&shape.bricks);
            boxes.push(if shape.is_container { span } else { body.reach().min(span) });
            room += shape.most_near;
        }
        let (room, real) = (room.min(layout.subdomain.cells.len()), layout.precision.real_bytes());
        Ok(Self {
            block: block.clone(),
            loads: history.sums[n].clone(),
            bodies: Buffer::from_slice(device, LABEL, &records)?,
            poses: poses.buffers[n].clone(),
            entries: Buffer::from_slice(device, LABEL, &entries)?,
            bricks: Buffer::from_slice(device, LABEL, bricks.as_flattened())?,
            periods: poses.periods,
            boxes,
            cells: Buffer::new(device, LABEL, room)?,
            count: Buffer::zeroed(device, LABEL, 1)?,
            links: Buffer::new(device, LABEL, room * layout.directions())?,
            is_redone: Buffer::new(device, LABEL, room)?,
            saved: Buffer::new(device, LABEL, room * layout.directions() * real)?,
            rows: Buffer::new(device, LABEL, room * real)?,
            row_count: Buffer::zeroed(device, LABEL, 1)?,
        })
    }

    pub fn define(&self, source: Source) -> Source {
        define_bodies(source, self.boxes.len())
    }

    /// Lists the cells near the bodies, and cuts their links. `closed` has a bit for each axis that is
    /// not periodic.
    pub fn find_links(&self, closed: u32) -> Result<Schedule> {
        let Block { device, fluid, flags, divergence, .. } = &self.block;
        let program = Program::build(
            device,
            &self.define(fluid.format.source()).include("lattice/motion/links.cl"),
        )?;
        let launch = |kernel, range| {
            self.block
                .bind_grid(Launch::new(&program, kernel, range))
                .buffer(flags)
                .flips(&fluid.memory)
        };
        let lists = self.over_boxes(
            false,
            |range| launch("list_near_cells", range),
            |own| own.buffer(&self.cells).buffer(&self.count).value(self.cells.len() as u32),
        )?;
        let cut = self.bind_bodies(launch("cut_moving_links", list_range(self.links.len())));
        let cut = cut
            .buffer(&self.cells)
            .buffer(&self.count)
            .buffer(&self.links)
            .value(closed)
            .buffer(divergence);
        let begin =
            Launch::new(&program, "begin_step", list_range(self.boxes.len() * history::SUMS));
        let begin = begin.buffer(&self.count).buffer(&self.loads).flips(&fluid.memory).builtin()?;
        Ok(Schedule::from(begin).then(lists).then(cut.builtin()?))
    }

    /// A launch for each body over its box, or with `is_whole` over the block. `start` binds the
    /// parameters before `BODY_PARAMETERS`, and `finish` those after the box.
    pub fn over_boxes(
        &self,
        is_whole: bool,
        start: impl Fn(Range) -> Launch,
        finish: impl Fn(Launch) -> Launch,
    ) -> Result<Schedule> {
        let layout = self.block.layout();
        self.boxes.iter().zip(0..).try_fold(Schedule::new(), |all, (&size, body): (_, i32)| {
            let size = if is_whole { layout.subdomain.with_ghosts(1).size() } else { size };
            let launch = start(Range::grid(size.as_usizevec3().into(), [16, 4, 1]));
            let launch = self.bind_bodies(launch).value(body).value(size.extend(0).to_array());
            Ok(all.then(finish(launch).builtin()?))
        })
    }

    /// The range of a launch over the listed cells.
    pub fn near_range(&self) -> Range {
        list_range(self.cells.len())
    }

    /// Binds `NEAR_PARAMETERS`.
    pub fn bind_near(&self, launch: Launch) -> Launch {
        let launch =
            self.bind_bodies(launch).buffer(&self.cells).buffer(&self.count).buffer(&self.links);
        launch.buffer(&self.is_redone).buffer(&self.saved)
    }

    /// Binds the body whose flux of a scalar is measured, if any is, and the rows for that.
    pub fn bind_meter(&self, launch: Launch, measured: Option<usize>) -> Launch {
        launch
            .value(measured.map_or(-1, |own| own as i32))
            .buffer(&self.rows)
            .buffer(&self.row_count)
    }

    /// Runs a measurement, and appends its rows.
    pub fn read_rows(&self, measurement: &Task, values: &mut Vec<f64>) -> Result<()> {
        let precision = self.block.layout().precision;
        Schedule::from(Task::fill(&self.row_count, 0)).then(measurement.clone()).run(1)?;
        let reals = self.row_count.to_vec()?[0] as usize;
        self.rows
            .first(reals * precision.real_bytes())
            .map(|bytes| precision.decode(&bytes, values))
    }

    fn bind_bodies(&self, launch: Launch) -> Launch {
        let launch = launch.buffer(&self.bodies).buffer(&self.poses).buffer(&self.entries);
        launch.buffer(&self.bricks).value(self.periods.extend(0).to_array())
    }
}
