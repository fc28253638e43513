//! The launches that propagate an array of photons through a scene.

use super::tracking::Tracking;
use crate::device::Range;
use crate::error::Result;
use crate::photon::geometry::{RaySorter, Scene};
use crate::photon::photons::Photons;
use crate::photon::record::GROUP;
use crate::photon::scoring::{AbsorptionSums, Fluence, NarrowSums};
use crate::schedule::{Launch, Pace, Schedule, Task};

/// Sorted photons take this many steps in lockstep before each goes on independently.
const LOCKSTEP_STEPS: u32 = 3;

/// NVIDIA's compute units have so many, in four partitions that hold whole warps.
const REGISTERS_PER_UNIT: usize = 1 << 16;

impl Photons {
    /// Returns the work of following each photon until it ends or has taken a number of further
    /// steps. Pass that number, or a [`Tracking`] with more rules. Running the work again continues
    /// from there, and gives the same result as one run with the sum of the steps. See
    /// [`history`](crate::photon::history) for the endings.
    pub fn propagate(&self, scene: &Scene, tracking: impl Into<Tracking>) -> Result<Schedule> {
        let tracking = tracking.into();
        self.propagate_summing(scene, &tracking, &tracking.narrow_sums(scene)?, None)
    }

    /// Also adds to the sums of what each material absorbs.
    pub(super) fn propagate_summing(
        &self,
        scene: &Scene,
        tracking: &Tracking,
        narrow: &NarrowSums,
        sums: Option<&AbsorptionSums>,
    ) -> Result<Schedule> {
        self.propagate_at(
            &tracking.pace(scene, self.persistent_range(scene, tracking)),
            scene,
            tracking,
            narrow,
            sums,
        )
    }

    /// As many persistent work-items as the device holds at once. Any more would run their budget
    /// on a nearly empty device. On a CPU a group runs as one thread.
    fn persistent_range(&self, scene: &Scene, tracking: &Tracking) -> Range {
        let info = self.device.info();
        let resident = match info.is_nvidia() {
            true => REGISTERS_PER_UNIT / tracking.registers(scene) / 128 * 128,
            false => 1024,
        };
        // Among mixed parts the warps of a compute unit keep in step, which only those of a group can.
        let group = if info.is_nvidia() && scene.has_mixed_parts() { resident } else { GROUP };
        let (per_unit, group) = if info.is_cpu() { (4, 1) } else { (resident, group) };
        Range::linear(self.len().min(per_unit * info.multiprocessors()), group).divisible()
    }

    fn propagate_at(
        &self,
        pace: &Pace,
        scene: &Scene,
        tracking: &Tracking,
        narrow: &NarrowSums,
        sums: Option<&AbsorptionSums>,
    ) -> Result<Schedule> {
        self.note_weights(tracking.has_weights());
        self.device.require_same(scene.device(), "the scene")?;
        let (program, queue) = (tracking.program(scene)?, &self.queue);
        // Scattering undoes any order at once.
        let sorter = (!scene.is_turbid()).then(|| RaySorter::new(scene, self.len()));
        let (begin, lockstep_steps) = match sorter.transpose()?.flatten() {
            // Sorted photons stay coherent only while they step together.
            Some(sorter) => {
                let rank =
                    sorter.rank("rank_photons", &self.records, |launch| launch.produce(queue))?;
                let order = sorter.order(
                    "order_photons",
                    |launch| launch.consume(queue),
                    |launch| launch.produce(queue),
                )?;
                (queue.round(rank).then(queue.round(order)), LOCKSTEP_STEPS)
            }
            None => {
                let launch =
                    Launch::new(&program, "queue_photons", Range::linear(self.len(), GROUP));
                let stride = tracking.fluence.as_ref().map_or(1, Fluence::photon_stride);
                (
                    queue.round(
                        launch.value(self.len() as u32).value(stride).produce(queue).builtin()?,
                    ),
                    0,
                )
            }
        };
        let locate = Launch::new(&program, "locate_photons", Range::linear(self.len(), GROUP));
        let locate = scene.bind(locate.buffer(&self.records).value(self.len() as u32), self.seed);
        let locate = scene.is_probed().then(|| locate.builtin()).transpose()?;
        let begin = locate.into_iter().fold(begin, Schedule::then);
        let launch = Launch::new(&program, "propagate", self.persistent_range(scene, tracking));
        let launch =
            scene.bind(launch.buffer(&self.records).consume(queue).produce(queue), self.seed);
        let launch = scene
            .bind_distances(launch)
            .value(tracking.max_steps)
            .value(lockstep_steps)
            .value(tracking.max_time as f32)
            .value(tracking.roulette.unwrap_or(0.0) as f32)
            .buffer(&self.weight_sums);
        let launch =
            Fluence::bind(tracking.fluence.as_ref(), launch, scene, &self.weight_sums, narrow)
                .buffer(sums.map_or(&self.weight_sums, |own| &own.sums))
                .value(sums.map_or(0, |own| own.copies as u32));
        let scales = tracking.counts_energies(scene).then(|| self.energy_scales()).transpose()?;
        let (readouts, bands) = (&tracking.readouts, tracking.bands().next());
        let launch = readouts.bind(launch, scene, (scales, bands), &self.weight_sums)?;
        let scale = scales.filter(|_| !readouts.is_scaled_by_source).map(|_| self.scale_by_start());
        let begin = scale.transpose()?.into_iter().fold(begin, Schedule::then);
        let hits = Launch::new(&program, "roulette_hits", Range::linear(self.len(), GROUP));
        let hits = hits
            .buffer(&self.records)
            .value(self.len() as u32)
            .value(self.seed)
            .buffer(&self.weight_sums);
        let hits = (!tracking.has_weights()).then(|| hits.builtin()).transpose()?;
        let hits = hits.map(|hits| Task::alternate(&self.weighted, Schedule::new(), hits));
        let steps = begin.then(queue.drain_paced(launch, pace, lockstep_steps as usize)?);
        Ok(hits.into_iter().fold(narrow.around(steps, &program)?, Schedule::then))
    }
}

#[cfg(test)]
mod tests {
    use ndarray::Array3;

    use super::*;
    use crate::device::{Buffer, Device, Program};
    use crate::mesh::{Labels, Shape, Transform};
    use crate::photon::geometry::{Body, Part};
    use crate::photon::optics::{Material, PhaseFunction};
    use crate::photon::photons::QueuedPhoton;
    use crate::photon::source::{Emission, Source};
    use crate::schedule::layout::{assert_shared, layout};

    /// The records after six steps, and the launches that those took.
    fn propagated(scene: &Scene, count: usize, budget: u64) -> (Vec<u8>, u64) {
        let photons = Photons::new(scene.device(), count).unwrap();
        let lamp = Emission::new(Source::point([0.5, 0.0, 0.0], 500e-9), count as u64);
        photons.emit(&lamp.prepare(scene, 0..1, 0).unwrap(), 0).unwrap().run(1).unwrap();
        let (pace, tracking) = (Pace::new(budget, None), Tracking::from(6));
        let narrow = tracking.narrow_sums(scene).unwrap();
        let work = photons.propagate_at(&pace, scene, &tracking, &narrow, None).unwrap();
        let profile = work.profile(1).unwrap();
        let task = profile.tasks().iter().find(|task| task.name == "propagate").unwrap();
        (bytemuck::cast_slice(&photons.records.to_vec().unwrap()).to_vec(), task.launches)
    }

    #[test]
    fn no_result_depends_on_the_budget() {
        let device = Device::preferred().unwrap();
        let water = Material::new("water", 1.4).absorption_length(2.0).rayleigh_length(0.5);
        let milk = water.clone().scattering(0.1, PhaseFunction::HenyeyGreenstein(0.5));
        let sphere = Shape::sphere([0.0; 3], 1.0).unwrap();
        let ball = sphere.to_mesh(64).unwrap();
        // Two labels have one index, so that strides pass between them.
        let labels = Array3::from_shape_fn([12; 3], |(x, y, z)| ((x / 4 + y + z / 6) % 2) as i32);
        let (image, place) =
            (Labels::new(labels, [0.2; 3]).unwrap(), Transform::translation([-1.2; 3]));
        let voxels = Part::voxels(&image, &place, [(0, milk.clone()), (1, water.clone())]);
        let filled = |inside| Part::new(ball.clone()).inside(inside);
        let lens = Part::exact(&sphere).inside(&Material::new("glass", 2.5));
        for (part, count, is_sorted) in [
            (filled(&milk), 300, false),
            (voxels, 300, false),
            (lens, 300, false),
            (filled(&water), 1 << 18, true),
        ] {
            let scene =
                Scene::builder(&Material::new("air", 1.0)).body(Body::new("body").part(part));
            let scene = scene.build(&device).unwrap();
            assert_eq!(RaySorter::new(&scene, count).unwrap().is_some(), is_sorted);
            // A launch with this budget reaches only a part of the queue.
            let photons = Photons::new(&device, count).unwrap();
            let work_items = photons.persistent_range(&scene, &Tracking::default()).work_items();
            let small = (count / work_items / 16).max(1) as u64;
            let [cut, whole] = [small, 1 << 30].map(|budget| propagated(&scene, count, budget));
            assert!(cut.0 == whole.0, "the records of {count} photons differ");
            assert!(cut.1 > whole.1, "{} launches against {}", cut.1, whole.1);
        }
    }

    #[test]
    fn a_segments_bits_match_the_known_answer_of_random123_for_seven_rounds() {
        let kernel = "kernel void draw(global uint4 *bits) {
            Photon p = new_photon(bits->xyz);
            p.draws = bits->w;
            *bits = segment_bits(&p, 0);
        }";
        let device = Device::preferred().unwrap();
        let source = crate::device::Source::new().include("photon/transport/segment_bits.cl");
        let program = Program::build(&device, &source.file(("draw.cl", kernel))).unwrap();
        let digits_of_pi = [0x243f6a88u32, 0x85a308d3, 0x13198a2e, 0x03707344];
        let bits = Buffer::from_slice(&device, "bits", &[digits_of_pi]).unwrap();
        let launch = Launch::new(&program, "draw", Range::linear(1, 1)).buffer(&bits);
        launch.builtin().unwrap().run().unwrap();
        assert_eq!(bits.to_vec().unwrap(), [[0x4dfccaba, 0x190a87f0, 0xc47362ba, 0xb6b5242a]]);
    }

    #[test]
    fn the_device_lays_out_the_queue_as_the_host_does() {
        assert_shared(
            Tracking::default().source(&Scene::empty()),
            &[layout!(QueuedPhoton as "QueuedPhoton" { photon, steps })],
        );
    }
}
