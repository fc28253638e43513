//! The poses of the bodies that move, which the host makes for many steps at a time.

use std::sync::{Arc, Mutex};

use bytemuck::{Pod, Zeroable};
use glam::{DMat3, DVec3, IVec3};

use crate::device::{Buffer, lock};
use crate::error::{Result, invalid};
use crate::lattice::geometry::MovingObstacle;
use crate::lattice::model::{LevelFrame, Pose};
use crate::lattice::partition::Block;
use crate::lattice::step::TaskId;
use crate::schedule::{Schedule, Task};

/// The steps of one batch.
pub const BATCH: u64 = 1024;
/// The speed of sound.
const FASTEST: f64 = 0.577;

/// `Pose` in `cl/lattice/motion/body.cl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct PoseRecord {
    pub axes: [f32; 9],
    pub middle: [f32; 3],
    pub velocity: [f32; 3],
    pub spin: [f32; 3],
    pub first: [i32; 3],
}

/// A body that moves, on one level.
#[derive(Clone)]
pub struct MovingBody {
    pub task: TaskId,
    pub patch: usize,
    pub obstacle: Arc<MovingObstacle>,
}

impl MovingBody {
    /// The cells of a box that holds it however it has turned.
    pub fn reach(&self) -> IVec3 {
        let size = self.obstacle.shape.cubes.as_ivec3().as_dvec3();
        let Some(axis) = self.obstacle.motion.axis() else { return size.as_ivec3() + 1 };
        let corners = [
            DVec3::ONE,
            DVec3::ONE - 2.0 * DVec3::X,
            DVec3::ONE - 2.0 * DVec3::Y,
            DVec3::ONE - 2.0 * DVec3::Z,
        ];
        let across = corners.map(|own| (own * size).reject_from_normalized(axis).length());
        let sines = (1.0 - axis * axis).max(DVec3::ZERO).powf(0.5);
        let turned =
            axis.abs() * axis.abs().dot(size) + sines * across.into_iter().fold(0.0, f64::max);
        turned.ceil().as_ivec3() + 1
    }
}

/// The poses of one level's bodies on its devices.
pub struct Poses {
    pub bodies: Vec<MovingBody>,
    /// Those of each block.
    pub buffers: Vec<Buffer<PoseRecord>>,
    frame: LevelFrame,
    /// The length of each periodic axis, and zero for any other.
    pub periods: IVec3,
    batch: Mutex<Batch>,
}

#[derive(Default)]
struct Batch {
    /// The steps that have their poses on the devices. They end before one whose pose is impossible.
    steps: std::ops::Range<u64>,
    /// The pose of each body in each step, from the one before those on.
    poses: Vec<Pose>,
    /// The angle of each body when the last step of a whole batch begins, with that step.
    last_angles: Option<(u64, Vec<f64>)>,
}

impl Poses {
    pub fn new(blocks: &[Block], bodies: Vec<MovingBody>, periods: IVec3) -> Result<Arc<Self>> {
        let count = bodies.len() * (BATCH as usize + 1);
        let buffers = blocks.iter().map(|own| Buffer::zeroed(&own.device, "moving bodies", count));
        let (buffers, frame) = (buffers.collect::<Result<_>>()?, blocks[0].frame());
        Ok(Arc::new(Self { bodies, buffers, frame, periods, batch: Mutex::default() }))
    }

    /// The task that makes the next batch, once the level that has this block needs it.
    pub fn refill(self: &Arc<Self>, block: &Block) -> Task {
        let (own, asking, clock) = (self.clone(), self.clone(), block.fluid.memory.clone());
        let work = Task::host(move || own.make_batch(clock.flips()));
        let is_due = move |step| !lock(&asking.batch).steps.contains(&step);
        Task::choose(&block.fluid.memory, is_due, [Schedule::new(), work.into()])
    }

    /// The pose of the n-th body in a step of the present batch, in the units of the coarsest level.
    pub fn at(&self, step: u64, n: usize) -> Pose {
        lock(&self.batch).poses[(step % BATCH + 1) as usize * self.bodies.len() + n]
    }

    /// Where the middle of a body's box then is, in the same units.
    pub fn middle(&self, n: usize, pose: &Pose) -> DVec3 {
        pose.place_of(self.frame.point_to_coarsest(self.bodies[n].obstacle.shape.middle))
    }

    fn make_batch(&self, step: u64) -> Result<()> {
        let (mut batch, first, length) =
            (lock(&self.batch), step / BATCH * BATCH, 1.0 / self.frame.ratio());
        let motions = || self.bodies.iter().map(|own| &own.obstacle.motion);
        // No formula is asked for a time before the start.
        let before = first.saturating_sub(1);
        let known = batch.last_angles.take().filter(|own| own.0 == before).map(|own| own.1);
        let mut angles =
            known.unwrap_or_else(|| motions().map(|own| own.angle_after(before, length)).collect());
        batch.poses.clear();
        for now in before..first + BATCH {
            batch.last_angles = Some((now, angles.clone()));
            for (motion, angle) in motions().zip(&mut angles) {
                let earlier =
                    std::mem::replace(angle, motion.next_angle(*angle, now as i64, length));
                batch.poses.push(
                    motion.pose([now, now + 1].map(|own| own as f64 * length), [earlier, *angle]),
                );
            }
            if now == 0 {
                batch.poses.extend_from_within(..);
            }
        }
        let numbered = || (0..self.bodies.len()).cycle().zip(&batch.poses);
        let records = Vec::from_iter(numbered().map(|(n, pose)| self.record(n, pose)));
        let skipped = (step - first + 1) as usize * self.bodies.len();
        let fault = numbered()
            .skip(skipped)
            .position(|(n, pose)| !(..FASTEST).contains(&self.top_speed(n, pose)));
        batch.steps =
            step..fault.map_or(first + BATCH, |at| step + (at / self.bodies.len()) as u64);
        if let Some(n) = fault.filter(|_| batch.steps.is_empty()) {
            return Err(invalid!(
                "in step {} the motion of {} is not finite, or is faster than sound on the lattice; make it smooth, or the time step shorter",
                (step >> self.frame.depth) + 1,
                self.bodies[n].task
            ));
        }
        self.buffers.iter().try_for_each(|own| own.write(0, &records))
    }

    /// It is NaN if the pose is not finite.
    fn top_speed(&self, n: usize, pose: &Pose) -> f64 {
        let (middle, ways) = (self.middle(n, pose), &self.bodies[n].obstacle.shape.extremes);
        let speed = |way: &DVec3| {
            pose.velocity_at(middle + pose.rotation() * *way / self.frame.ratio()).length()
        };
        ways.iter().map(speed).max_by(f64::total_cmp).unwrap_or(0.0) + 0.0 * middle.length()
    }

    fn record(&self, n: usize, pose: &Pose) -> PoseRecord {
        let (middle, periods) = (self.middle(n, pose), self.periods.as_dvec3());
        let place = self.frame.point_on_level(middle);
        // Single precision would lose a body that has gone around many times.
        let place = DVec3::select(periods.cmpgt(DVec3::ZERO), place.rem_euclid(periods), place);
        let first = (place - self.bodies[n].reach().as_dvec3() / 2.0).clamp_length_max(1e9);
        PoseRecord {
            axes: DMat3::from_quat(pose.rotation()).transpose().as_mat3().to_cols_array(),
            middle: place.as_vec3().into(),
            velocity: pose.velocity_at(middle).as_vec3().into(),
            spin: (pose.spin / self.frame.ratio()).as_vec3().into(),
            first: first.floor().as_ivec3().into(),
        }
    }
}
