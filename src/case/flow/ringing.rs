//! Sound that is trapped between the faces, and swings the forces on bodies.

use std::collections::VecDeque;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::{Deserialize, Serialize};

use super::Flow;
use super::obstacles::Solid;
use super::quantities::flat;
use super::statistics::{Signal, Statistics};
use super::stop::spaced_cells;
use crate::error::Result;
use crate::lattice::Lattice;

/// Sound that swings a force by less than this share of it does not spoil its mean.
const LEAST_RINGING: f64 = 0.01;

/// A swing below this share of the dynamic pressure on a body may be rounding.
const ROUNDING: f64 = 1e-4;

/// The flow is sampled in so many cells, and so many of its last changes are kept.
const SAMPLED_CELLS: usize = 1 << 11;
const KEPT_CHANGES: usize = 8;
/// Samples are this share of sound's crossing time apart, which is the period of no low mode.
const SAMPLE_INTERVAL: f64 = 0.53;

impl Flow {
    /// The frequency of the longest standing wave along an axis.
    fn lowest_mode(&self, axis: usize) -> f64 {
        let ends = &self.sides[2 * axis..][..2];
        let lengths = match ends.iter().filter(|side| side.pressure.is_some()).count() {
            _ if ends[0].kind == "periodic" => 1.0,
            1 => 4.0,
            _ => 2.0,
        };
        self.speed_of_sound() / (lengths * self.grid.size[axis] as f64 * self.grid.scales.cell())
    }

    /// The axis, if all the fluid goes from a `velocity` face to a `pressure` opposite it.
    fn duct_axis(&self) -> Option<usize> {
        match self.sides.iter().filter(|side| side.passes_fluid()).collect::<Vec<_>>()[..] {
            [a, b]
                if a.face == b.face.opposite()
                    && matches!(
                        [a.kind, b.kind],
                        ["velocity", "pressure"] | ["pressure", "velocity"]
                    ) =>
            {
                Some(a.face.axis())
            }
            _ => None,
        }
    }

    /// How to keep sound out of the forces.
    pub(super) fn cure_for_ringing(&self) -> String {
        let has = |kind| self.sides.iter().any(|side| side.kind == kind);
        let outlet =
            if has("velocity") && has("pressure") { ", let it leave by an `outflow`" } else { "" };
        format!(
            "start from rest with a `ramp` of one passage through the domain{outlet}, or run longer"
        )
    }
}

/// Tells sound from the flow's own oscillations.
///
/// In sound the pressure changes by the speed of sound times the change of velocity, and in a wake
/// only by the flow's speed times that. So the last few samples of a run show which prevails.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Acoustics {
    /// The step of the next sample. It does not depend on the stop, so a resumed run takes the same.
    next: u64,
    /// The moments of the last one, as the bytes of `f64` in Base64.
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
    pub fn listen(&mut self, flow: &Flow, lattice: &mut Lattice) -> Result<()> {
        let step = lattice.steps();
        if step < self.next {
            return Ok(());
        }
        let sample = flat(lattice.moments_in(&spaced_cells(lattice, SAMPLED_CELLS))?);
        let before: Vec<f64> =
            bytemuck::pod_collect_to_vec(&STANDARD.decode(&self.sample).unwrap_or_default());
        let mut change = [0.0; 2];
        for (n, (now, before)) in sample.iter().zip(before).enumerate() {
            let is_velocity = n % (lattice.size().len() + 1) > 0;
            change[usize::from(is_velocity)] += (now - before).powi(2);
        }
        self.changes.push_front(change);
        self.changes.truncate(KEPT_CHANGES);
        if let Some(axis) = flow.duct_axis() {
            self.means.push_front(lattice.means()?[1 + axis]);
            self.means.truncate(KEPT_CHANGES);
        }
        self.sample = STANDARD.encode(bytemuck::cast_slice::<_, u8>(&sample));
        // Those that are kept lie in the run's second half. An even interval does not see the mode
        // that alternates from step to step.
        let crossing = 3f64.sqrt() * flow.grid.longest() as f64;
        let interval = ((SAMPLE_INTERVAL * crossing) as u64).min(step / (2 * KEPT_CHANGES as u64));
        self.next = step + (interval & !1).max(2);
        Ok(())
    }

    /// Whether sound swings the force on a body along an axis by a share of its `size` that matters.
    pub fn spoils(
        &self,
        flow: &Flow,
        force: &Signal,
        axis: usize,
        (body, size): (&Solid, f64),
    ) -> bool {
        let (scales, sides) = (&flow.grid.scales, &body.size[..flow.grid.dimensions()]);
        let area: f64 =
            sides.iter().enumerate().filter(|side| side.0 != axis).map(|side| side.1).product();
        let dynamic = scales.pressure() * (flow.speed / scales.speed()).powi(2) * area / 2.0;
        force.values.spread() > (LEAST_RINGING * size).max(ROUNDING * dynamic)
            && self.is_sound(flow, force, axis, body)
    }

    /// Whether it is sound that makes a force on a body oscillate along an axis.
    pub fn is_sound(&self, flow: &Flow, force: &Signal, axis: usize, body: &Solid) -> bool {
        let Some(frequency) = force.frequency() else { return false };
        let [density, velocity] =
            [0, 1].map(|n| self.changes.iter().map(|own| own[n]).sum::<f64>());
        // This is 1 for sound alone, and about the Mach number without any.
        let compression = (density / 3.0 / velocity.max(f64::MIN_POSITIVE)).sqrt();
        let thickness =
            body.size[..flow.grid.dimensions()].iter().copied().fold(f64::MAX, f64::min);
        // No body sheds vortices as fast as the flow passes its thickness.
        let outruns_flow = force.is_periodic() && frequency * thickness > flow.speed;
        let has_mode = frequency > 0.8 * flow.lowest_mode(axis);
        compression > 0.9
            || (flow.duct_axis() == Some(axis) && self.surges(flow, &force.values))
            || (has_mode && (compression > 0.5 || outruns_flow))
    }

    /// Whether a duct's stream swings by enough to account for half of a drag's spread, or for a
    /// part of the drag that matters. The drag goes as the square of the speed.
    fn surges(&self, flow: &Flow, drag: &Statistics) -> bool {
        let mut stream = Statistics::default();
        self.means.iter().for_each(|&mean| stream.add(mean));
        let is_driven_steadily = flow.last_change().0 < self.next / 2;
        let [stream, drag] = [&stream, drag].map(|own| own.spread() / own.mean.abs());
        is_driven_steadily && 2.0 * stream > (drag / 2.0).min(LEAST_RINGING)
    }
}
