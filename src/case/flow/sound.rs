//! Sound in the results. The lattice's fluid is weakly compressible: its sound travels at `speed`
//! over `mach`, far slower than a real fluid's, and its faces reflect it.

use super::Flow;
use super::forcing::Forcing;
use super::obstacles::Solid;
use super::quantities::flat;
use super::statistics::Signal;
use super::stop::spaced_cells;
use crate::case::report::Report;
use crate::error::Result;
use crate::lattice::Lattice;
use crate::text::{figure, significant};

/// A forcing may turn by this many radians while sound crosses the domain. This is the Helmholtz
/// number kL, and in a duct the pressure is too high by tan(kL) / kL, here 1.4 %.
const HIGHEST_HELMHOLTZ: f64 = 0.2;
/// An outflow settles so slowly that it has the inertia of a duct of this many domains' lengths.
const OUTFLOW_LENGTHS: f64 = 3.3;
/// That inertia may add this share to the pressure that friction takes.
const MOST_INERTIA: f64 = 0.02;

/// The flow is sampled so often toward the end of a run, in so many cells.
const SAMPLES: u64 = 9;
const SAMPLED_CELLS: usize = 1 << 14;
/// They are this share of sound's crossing time apart, which is the period of no low mode.
const SAMPLE_INTERVAL: f64 = 0.53;

impl Flow {
    /// In m/s.
    fn speed_of_sound(&self) -> f64 {
        self.speed / self.mach
    }

    /// Warns if something prescribed changes too fast for the fluid to be incompressible. `gap` is
    /// the mean distance between walls in metres.
    pub(super) fn advise_on_sound(
        &self,
        forcings: &[Forcing<'_>],
        gap: f64,
        report: &mut Report<'_>,
    ) {
        let grid = &self.grid;
        let paced = forcings.iter().filter_map(|own| {
            let (frequency, cells) = (own.angular_frequency(self)?, own.compressed_cells(self)?);
            Some((own, frequency, cells as f64 * grid.scales.cell() / self.speed_of_sound()))
        });
        let fastest = paced.max_by(|a, b| (a.1 * a.2).total_cmp(&(b.1 * b.2)));
        let Some((forcing, frequency, crossing)) = fastest else { return };
        let mut cures = Vec::new();
        let inertia = OUTFLOW_LENGTHS * frequency * gap * gap / (12.0 * self.viscosity);
        let outflow = self.sides.iter().find(|side| side.kind == "outflow");
        if let Some(side) = outflow.filter(|_| inertia > MOST_INERTIA) {
            cures.push(format!(
                "make {} a `pressure` face, since an `outflow` takes any change of the flow rate for sound",
                side.face
            ));
        }
        if frequency * crossing > HIGHEST_HELMHOLTZ {
            // A tenth is to spare, so that rounding does not bring the warning back.
            let mach = 0.9 * self.mach * HIGHEST_HELMHOLTZ / (frequency * crossing);
            cures.push(format!("lower `flow.mach` to {}", significant(mach, 2)));
        }
        if !cures.is_empty() {
            report.warn(format_args!(
                "{}: it changes with a period of about {} s, and the lattice's sound takes {} s to cross the domain, so the pressure will be wrong; {}",
                forcing.place,
                significant(std::f64::consts::TAU / frequency, 2),
                figure(crossing),
                cures.join(", and ")
            ));
        }
    }
}

/// Tells sound from the flow's own oscillations.
///
/// In sound the pressure changes by the speed of sound times the change of velocity, and in a wake
/// only by the flow's speed times that. So a few samples at the end of a run show which prevails.
pub(super) struct Acoustics<'a> {
    pub flow: &'a Flow,
    /// The steps of the samples to come, the next one last.
    due: Vec<u64>,
    last_sample: Vec<f64>,
    /// The sums of the squared changes of the density and of the velocity.
    changes: [f64; 2],
}

impl<'a> Acoustics<'a> {
    pub fn new(flow: &'a Flow, first_step: u64) -> Self {
        let crossing = 3f64.sqrt() * flow.grid.size.iter().copied().fold(1, usize::max) as f64;
        let last = flow.stop.last_step().filter(|_| !flow.balances.is_empty()).unwrap_or(0);
        // An even interval does not see the mode that alternates from step to step.
        let interval = ((SAMPLE_INTERVAL * crossing) as u64).min(last / (2 * SAMPLES)) & !1;
        let due = (0..SAMPLES).filter(|_| interval > 0).map(|n| last - n * interval);
        let due = due.filter(|&step| step >= first_step).collect();
        Self { flow, due, last_sample: Vec::new(), changes: [0.0; 2] }
    }

    pub fn next_sample(&self) -> Option<u64> {
        self.due.last().copied()
    }

    /// Takes a sample if one is due.
    pub fn listen(&mut self, lattice: &mut Lattice) -> Result<()> {
        if self.due.pop_if(|step| *step == lattice.steps()).is_some() {
            let sample = flat(lattice.moments_in(&spaced_cells(lattice, SAMPLED_CELLS))?);
            for (n, (now, before)) in sample.iter().zip(&self.last_sample).enumerate() {
                let is_velocity = n % (lattice.size().len() + 1) > 0;
                self.changes[usize::from(is_velocity)] += (now - before).powi(2);
            }
            self.last_sample = sample;
        }
        Ok(())
    }

    /// Whether it is sound that makes a force on a body oscillate along an axis.
    pub fn is_sound(&self, force: &Signal, axis: usize, body: &Solid) -> bool {
        let (flow, Some(frequency)) = (self.flow, force.frequency()) else { return false };
        // This is 1 for sound alone, and about the Mach number without any.
        let compression = (self.changes[0] / 3.0 / self.changes[1].max(f64::MIN_POSITIVE)).sqrt();
        let thickness =
            body.size[..flow.grid.dimensions()].iter().copied().fold(f64::MAX, f64::min);
        // No body sheds vortices as fast as the flow passes its thickness.
        let outruns_flow = force.is_periodic() && frequency * thickness > flow.speed;
        let has_mode = frequency > 0.8 * self.lowest_mode(axis);
        compression > 0.9 || (has_mode && (compression > 0.5 || outruns_flow))
    }

    /// The frequency of the longest standing wave along an axis.
    fn lowest_mode(&self, axis: usize) -> f64 {
        let (flow, ends) = (self.flow, &self.flow.sides[2 * axis..][..2]);
        let lengths = match ends.iter().filter(|side| side.pressure.is_some()).count() {
            _ if ends[0].kind == "periodic" => 1.0,
            1 => 4.0,
            _ => 2.0,
        };
        flow.speed_of_sound() / (lengths * flow.grid.size[axis] as f64 * flow.grid.scales.cell())
    }

    /// How to keep sound out of the forces.
    pub fn cure(&self) -> String {
        let has = |kind| self.flow.sides.iter().any(|side| side.kind == kind);
        let outlet =
            if has("velocity") && has("pressure") { ", let it leave by an `outflow`" } else { "" };
        format!(
            "start from rest with a `ramp` of one passage through the domain{outlet}, or run longer"
        )
    }
}
