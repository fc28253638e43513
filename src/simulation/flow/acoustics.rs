//! Acoustic resonance: sound that is trapped between the faces, and makes the forces oscillate.

use std::collections::VecDeque;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::{Deserialize, Serialize};

use super::fields::{flat, spaced_cells};
use crate::error::Result;
use crate::lattice::Lattice;
use crate::setup::flow::{BodySetup, FaceSetup, FlowSetup};
use crate::statistics::{Signal, Statistics};

/// Sound that makes a force oscillate by less than this share of it does not spoil its mean.
const LEAST_RESONANCE: f64 = 0.01;
/// An oscillation below this share of the dynamic pressure on a body may be rounding.
const ROUNDING: f64 = 1e-4;
/// The number of cells that are sampled, and the number of recent changes that are kept.
const SAMPLED_CELLS: usize = 1 << 11;
const KEPT_CHANGES: usize = 8;
/// Samples are this share of the acoustic crossing time apart, which matches the period of no low
/// mode and so avoids aliasing.
const SAMPLE_INTERVAL: f64 = 0.53;

/// The frequency of the fundamental standing wave along an axis.
fn fundamental(flow: &FlowSetup, axis: usize) -> f64 {
    let ends = &flow.faces[2 * axis..][..2];
    let lengths = match ends.iter().filter(|face| face.pressure.is_some()).count() {
        _ if ends[0].kind.is_periodic() => 1.0,
        1 => 4.0,
        _ => 2.0,
    };
    flow.speed_of_sound() / (lengths * flow.grid.size[axis] as f64 * flow.grid.scales.cell())
}

/// The axis, if all the fluid goes from an inlet to a reflecting outlet opposite it.
fn duct_axis(flow: &FlowSetup) -> Option<usize> {
    let open: Vec<&FaceSetup> = flow.faces.iter().filter(|face| face.passes_fluid()).collect();
    let [a, b] = open[..] else { return None };
    let is_duct = |inlet: &FaceSetup, outlet: &FaceSetup| {
        inlet.kind.is_inlet() && outlet.is_reflecting_outlet()
    };
    (a.face == b.face.opposite() && (is_duct(a, b) || is_duct(b, a))).then(|| a.face.axis())
}

/// How to keep sound out of the forces.
pub(super) fn remedy_for_resonance(flow: &FlowSetup) -> String {
    let reflects = flow.faces.iter().any(|face| face.kind.is_inlet())
        && flow.faces.iter().any(FaceSetup::is_reflecting_outlet);
    let outlet = if reflects { ", let it leave by an `outflow`" } else { "" };
    let start = match flow.fade() > 0.0 {
        true => "lengthen `flow.initial.fade`",
        false => "start from rest with a `ramp` of one flow-through time",
    };
    let is_bare = |face: &FaceSetup| face.kind.is_outlet() && face.sponge.is_none();
    let sponge = if flow.faces.iter().any(is_bare) { ", give the outlet a `sponge`" } else { "" };
    format!("{start}{outlet}{sponge}, or run longer")
}

/// Distinguishes sound from the flow's own oscillations.
///
/// In sound the pressure changes by the speed of sound times the change of velocity, and in a wake
/// only by the flow's speed times that. So the last few samples of a run show which prevails.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(in crate::simulation) struct Acoustics {
    /// The step of the next sample. It does not depend on the stop, so a resumed run takes the same.
    next: u64,
    /// The moments of the last sample, as the bytes of `f64` in Base64.
    sample: String,
    /// The sums of the squared changes of the density and of the velocity, between the last samples.
    changes: VecDeque<[f64; 2]>,
    /// The mean velocity along a duct at those samples, which only sound can change.
    means: VecDeque<f64>,
}

impl Acoustics {
    pub fn next_sample(&self) -> u64 {
        self.next
    }

    /// Takes a sample if one is due.
    pub fn sample(&mut self, flow: &FlowSetup, lattice: &mut Lattice) -> Result<()> {
        let step = lattice.steps();
        if step < self.next {
            return Ok(());
        }
        // Trapped sound fills the domain, as the coarsest level's box does.
        let cells = spaced_cells(lattice, SAMPLED_CELLS * lattice.level_count())?[0];
        let sample = flat(lattice.moments_in(&cells)?);
        let before: Vec<f64> =
            bytemuck::pod_collect_to_vec(&STANDARD.decode(&self.sample).unwrap_or_default());
        let mut change = [0.0; 2];
        for (n, (now, before)) in sample.iter().zip(before).enumerate() {
            let is_velocity = n % (lattice.size().len() + 1) > 0;
            change[usize::from(is_velocity)] += (now - before).powi(2);
        }
        self.changes.push_front(change);
        self.changes.truncate(KEPT_CHANGES);
        if let Some(axis) = duct_axis(flow) {
            self.means.push_front(lattice.means()?[1 + axis]);
            self.means.truncate(KEPT_CHANGES);
        }
        self.sample = STANDARD.encode(bytemuck::cast_slice::<_, u8>(&sample));
        // The samples that are kept lie in the run's second half. An even interval does not see the
        // mode that alternates from step to step.
        let crossing = 3f64.sqrt() * flow.grid.longest() as f64;
        let interval = ((SAMPLE_INTERVAL * crossing) as u64).min(step / (2 * KEPT_CHANGES as u64));
        self.next = step + (interval & !1).max(2);
        Ok(())
    }

    /// Whether sound makes the force on a body oscillate along an axis by a significant fraction of
    /// its `size`.
    pub fn resonates(
        &self,
        flow: &FlowSetup,
        force: &Signal,
        axis: usize,
        (body, size): (&BodySetup, f64),
    ) -> bool {
        let dynamic = flow.dynamic_pressure() * body.area_across(axis, &flow.grid);
        force.values().standard_deviation() > (LEAST_RESONANCE * size).max(ROUNDING * dynamic)
            && self.is_sound(flow, force, axis, body)
    }

    /// Whether it is sound that makes a force on a body oscillate along an axis.
    pub fn is_sound(
        &self,
        flow: &FlowSetup,
        force: &Signal,
        axis: usize,
        body: &BodySetup,
    ) -> bool {
        let Some(frequency) = force.frequency() else { return false };
        let [density, velocity] =
            [0, 1].map(|n| self.changes.iter().map(|own| own[n]).sum::<f64>());
        // This is 1 for sound alone, and about the Mach number without any.
        let compression = (density / 3.0 / velocity.max(f64::MIN_POSITIVE)).sqrt();
        let thickness =
            body.size[..flow.grid.dimensions()].iter().copied().fold(f64::MAX, f64::min);
        // No body sheds vortices at a Strouhal number above 1.
        let is_faster_than_shedding = force.is_periodic() && frequency * thickness > flow.speed;
        let has_mode = frequency > 0.8 * fundamental(flow, axis);
        compression > 0.9
            || (duct_axis(flow) == Some(axis) && self.stream_oscillates(flow, force.values()))
            || (has_mode && (compression > 0.5 || is_faster_than_shedding))
    }

    /// Whether the mean velocity in a duct oscillates enough to explain half of the drag's spread,
    /// or a significant part of the drag. The drag goes as the square of the speed.
    fn stream_oscillates(&self, flow: &FlowSetup, drag: &Statistics) -> bool {
        let mut stream = Statistics::default();
        self.means.iter().for_each(|&mean| stream.add(mean));
        let is_driven_steadily = flow.last_change().0 < self.next / 2;
        let [stream, drag] = [&stream, drag].map(|own| own.standard_deviation() / own.mean().abs());
        is_driven_steadily && 2.0 * stream > (drag / 2.0).min(LEAST_RESONANCE)
    }
}
