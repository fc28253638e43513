//! When a flow's numbers are unsafe, and what to change.

use super::Flow;
use super::scalars::Species;
use crate::case::report::Report;
use crate::error::Error;
use crate::lattice::{Collision, Precision, Storage};
use crate::text::{figure, significant};

/// Errors of compressibility go as the square of the Mach number, and reach about a tenth here.
const HIGHEST_MACH: f64 = 0.3;
/// Above this Reynolds number on one cell, shear layers are thinner than cells.
const HIGHEST_CELL_REYNOLDS: f64 = 20.0;
/// Below this one, no collision diverges while the flow keeps to its `speed`.
const LOWEST_DIVERGING: f64 = 5.0;
/// Up to this one, the regularised collision carries a lid-driven cavity without a subgrid model.
const HIGHEST_REGULARIZED: f64 = 50.0;
/// Above this, populations travel several cells between collisions, and the fluid is rarefied.
const LONGEST_RELAXATION: f64 = 2.0;
/// The same for a scalar, which is stable beyond it but no longer smooth.
const HIGHEST_CELL_PECLET: f64 = 50.0;
/// A step's gain from a body force must be this many roundings for the flow to be right to 1 %.
const LEAST_PUSH: f64 = 100.0;
/// A share of the lattice's own pressure, 1/3.
const LARGEST_PRESSURE: f64 = 0.1;
/// Walls that move with the time step may change the flow through their mean gap by this share. In
/// the throats between grains it is two or three times as much.
const MOST_SLIP: f64 = 0.0025;
/// Below this share of `speed`, pressures and the sums over outflows and curved walls lose digits.
const SLOWEST: f64 = 1e-11;

impl Flow {
    /// Warnings before the run. `wetted` has the points of each face that the fluid touches.
    pub(super) fn advise(
        &self,
        storage: Storage,
        wetted: &[Vec<[f64; 3]>],
        report: &mut Report<'_>,
    ) {
        let (grid, tau, last) = (&self.grid, self.relaxation_time(), self.stop.last_step());
        if self.mach > HIGHEST_MACH {
            report.warn(format_args!(
                "Mach {} on the lattice makes the fluid compressible; lower `flow.mach` to 0.1",
                figure(self.mach)
            ));
        }
        let cell_reynolds = self.cell_reynolds();
        if cell_reynolds > HIGHEST_CELL_REYNOLDS && self.smagorinsky.is_none() {
            report.warn(format_args!(
                "the relaxation time is {} and the Reynolds number of a cell {}, so {}; {}",
                significant(tau, 7),
                figure(cell_reynolds),
                if matches!(self.collision, "bgk" | "trt") {
                    "the flow may diverge"
                } else {
                    "its finest parts are not resolved"
                },
                self.cheapest_cure()
            ));
        }
        let undamped = matches!(self.collision, "bgk" | "trt") && self.smagorinsky.is_some();
        if undamped && cell_reynolds > 10.0 * HIGHEST_CELL_REYNOLDS {
            report.warn("at this Reynolds number `bgk` and `trt` leave noise from cell to cell; set `flow.collision = \"regularized\"`");
        }
        if tau > LONGEST_RELAXATION {
            let mach = significant(self.mach * 0.5 / (tau - 0.5), 2);
            report.warn(format_args!(
                "the relaxation time is {}, too long to {}; lower `flow.mach` to {mach}",
                figure(tau),
                if self.bulk().two_times().is_some() {
                    "follow changes accurately"
                } else {
                    "be accurate"
                }
            ));
        }
        for (side, wetted) in self.sides.iter().zip(wetted) {
            let events = side.events(grid, wetted, last);
            let speed = side.top_speed(&events);
            if speed > 1.05 * self.speed {
                let (speed, mach) = (figure(speed), figure(self.mach * speed / self.speed));
                report.warn(format_args!("{}: it reaches {speed} m/s, Mach {mach} on the lattice; raise `flow.speed` to that", side.place));
            }
            let share = 3.0 * side.top_pressure(grid, &events) / grid.scales.pressure();
            if share > LARGEST_PRESSURE {
                let percent = significant(100.0 * share, 2);
                report.warn(format_args!(
                    "{}: its pressure compresses the fluid by {percent} %; lower `flow.mach`",
                    side.place
                ));
            }
        }
        if self.sides.iter().all(|side| side.pressure.is_none())
            && self.inflow_is_unbalanced(wetted)
        {
            report.warn("the faces' velocities do not balance and none holds a pressure, so the pressure will drift; make the outlet a `pressure` face");
        }
        self.advise_on_scalars(report);
        self.advise_on_rounding(storage, report);
    }

    /// Warns if the collision moves walls with the time step by enough to change the flow between
    /// them. They are `gap` cells apart on average.
    pub(super) fn advise_on_walls(&self, gap: f64, report: &mut Report<'_>) {
        let even = self.relaxation_time() - 0.5;
        let odd = match self.collision {
            _ if self.bulk().two_times().is_some() => return,
            "regularized" | "cumulant" => 0.5,
            _ => even,
        };
        // A channel seems wider by 16/3 of this product in the square of its width (Ginzburg and
        // d'Humières, Phys. Rev. E 68, 066614), and Bouzidi's rule adds a quarter to the odd factor.
        let curved = if self.obstacles.is_empty() || self.staircase { 0.0 } else { 0.25 };
        let share = 8.0 * even * (odd + curved) / (gap * gap);
        if share > MOST_SLIP {
            report.warn(format_args!(
                "with `{}`{} the walls move with the relaxation time, which changes a permeability or a flow rate here by about {} % or more; use `flow.collision = \"trt\"` with no subgrid model, or lower `flow.mach`",
                self.collision,
                if self.smagorinsky.is_some() { " and a subgrid model" } else { "" },
                significant(100.0 * share, 2)
            ));
        }
    }

    /// Warns after a run in which `trt` gave up its magic parameter for a `speed` that the flow,
    /// with this top speed in m/s, came nowhere near.
    pub(super) fn review_magic(&self, speed: f64, gap: f64, report: &mut Report<'_>) {
        let magic = |collision: Collision| {
            collision.two_times().map(|[even, odd]| (even - 0.5) * (odd - 0.5))
        };
        let enough =
            Collision::trt_for_stream(self.relaxation_time(), speed / self.grid.scales.speed());
        let Some((taken, enough)) = magic(self.bulk()).zip(magic(enough)) else { return };
        let share = 8.0 * (enough - taken) / (gap * gap);
        if share > MOST_SLIP && speed > 0.0 && speed < self.speed / 2.0 {
            report.warn(format_args!(
                "`trt` was made stable for {} m/s, which moves the walls and changes a permeability or a flow rate here by about {} %; the flow reached {} m/s, so lower `flow.speed` toward that",
                figure(self.speed),
                significant(100.0 * share, 2),
                figure(speed)
            ));
        }
    }

    fn advise_on_scalars(&self, report: &mut Report<'_>) {
        let scales = &self.grid.scales;
        for Species { place, diffusivity, .. } in &self.scalars {
            let peclet = self.speed * scales.cell() / diffusivity;
            if peclet > HIGHEST_CELL_PECLET && self.smagorinsky.is_none() {
                report.warn(format_args!(
                    "{place}: the Péclet number of a cell is {}, so sharp fronts will ripple and overshoot; use smaller cells or a higher diffusivity",
                    figure(peclet)
                ));
            }
            let tau =
                0.5 + (self.grid.dimensions() + 1) as f64 * diffusivity / scales.diffusivity();
            if tau > 2.0 * LONGEST_RELAXATION {
                report.warn(format_args!(
                    "{place}: its relaxation time is {}, too long to follow changes accurately; lower `flow.mach`",
                    figure(tau)
                ));
            }
        }
    }

    /// The largest acceleration in SI, at some places along the domain's diagonal.
    fn top_acceleration(&self) -> f64 {
        let (grid, last) = (&self.grid, self.grid.time(self.stop.last_step().unwrap_or(0)));
        let samples = (0..).zip(grid.diagonal(16)).flat_map(|(n, at)| {
            let share = (f64::from(n) + 0.5) / 16.0;
            self.acceleration.iter().map(move |a| a.evaluate(at, share * last).abs())
        });
        let held = || self.sides.iter().flat_map(|side| side.held(grid));
        samples
            .chain(self.scalars.iter().map(|species| species.top_lift(held(), grid)))
            .fold(0.0, f64::max)
    }

    fn advise_on_rounding(&self, storage: Storage, report: &mut Report<'_>) {
        let (precision, push) =
            (self.precision, self.top_acceleration() * self.grid.scales.time_step());
        // Rounding by chance loses only what the arithmetic does.
        let is_dithered = precision == Precision::F16 && storage == Storage::Moments;
        let rounding = match precision {
            Precision::F16 if !is_dithered => 2f64.powi(-11),
            Precision::F64 => 2f64.powi(-53),
            _ => 2f64.powi(-24),
        };
        if push > 0.0 && push < LEAST_PUSH * rounding * self.speed {
            report.warn(format_args!(
                "the precision is too low for the body force: a step adds {:.1e} of the speed, and {precision} rounds by {rounding:.0e}; raise `flow.precision`",
                push / self.speed
            ));
        }
        let resolved = match self.precision {
            Precision::F16 => 1e-3,
            Precision::F32 => 1e-7,
            _ => 1e-15,
        };
        if is_dithered && self.stop.steady.is_some() {
            report.warn("moments in f16 are noisy, which may keep the change above `flow.stop.steady` for ever; give a `time` too");
        } else if self.stop.steady.is_some_and(|steady| steady < resolved) {
            report.warn(format_args!("rounding in {precision} may keep the change above `flow.stop.steady`; use {resolved:e} or more"));
        }
    }

    /// A warning after the run, from the highest speed found in m/s.
    pub(super) fn review(&self, speed: f64, report: &mut Report<'_>) {
        let mach = self.mach * speed / self.speed;
        if mach > HIGHEST_MACH && self.mach <= HIGHEST_MACH {
            let (speed, mach) = (figure(speed), figure(mach));
            report.warn(format_args!("the flow reached {speed} m/s, Mach {mach} on the lattice; raise `flow.speed` to that and run again"));
        }
        if speed > 0.0 && speed < SLOWEST * self.speed && !self.acceleration.is_empty() {
            report.warn(format_args!("the flow reached only {speed:.1e} m/s, too little beside `flow.speed` to keep its digits; drive it harder, and scale the results"));
        }
    }

    /// The same, from the mean pressure in Pa.
    pub(super) fn review_pressure(&self, pressure: f64, report: &mut Report<'_>) {
        let scales = &self.grid.scales;
        let share = 3.0 * (pressure - scales.reference_pressure()).abs() / scales.pressure();
        if share > LARGEST_PRESSURE {
            report.warn(format_args!(
                "the mean pressure compresses the fluid by {} %; check that each inlet has a way to an outlet, or lower `flow.mach`",
                significant(100.0 * share, 2)
            ));
        }
    }

    /// Puts a divergence in the terms of the case file.
    pub(super) fn explain(&self, error: Error) -> Error {
        let Error::Diverged { step, cell, scalar, .. } = error else { return error };
        let place =
            self.grid.describe([0, 1, 2].map(|k| cell.get(k).map_or(0.0, |&c| c as f64 + 0.5)));
        let time = figure(step as f64 * self.grid.scales.time_step());
        let remedy = match self.cell_reynolds() > LOWEST_DIVERGING {
            _ if scalar.is_some() => "Check its formulas: a source must be finite, and slow beside the time step".to_owned(),
            true => format!(
                "The viscosity is too low for these cells: {}. If the flow there is faster than `flow.speed`, raise that instead",
                self.cheapest_cure()
            ),
            false => "The flow there got too fast for the lattice: raise `flow.speed`, lower `flow.mach`, or use smaller cells".to_owned(),
        };
        Error::Diverged {
            step,
            cell,
            scalar,
            advice: format!(", at {place} and t = {time} s. {remedy}"),
        }
    }

    /// Another collision costs nothing, a subgrid model some accuracy, and smaller cells most.
    fn cheapest_cure(&self) -> String {
        const REGULARIZED: &str = "`flow.collision = \"regularized\"`";
        const SUBGRID: &str = "`flow.subgrid = \"smagorinsky\"`";
        let cure = match (matches!(self.collision, "bgk" | "trt"), self.smagorinsky) {
            (true, None) if self.cell_reynolds() > HIGHEST_REGULARIZED => {
                format!("{REGULARIZED} with {SUBGRID}")
            }
            (true, _) => format!("{REGULARIZED}, which costs no more"),
            (false, None) => format!("{SUBGRID} for a turbulent flow"),
            (false, Some(constant)) => format!(
                "a subgrid `constant` of {}",
                figure((1.5 * constant).max(Collision::LILLY))
            ),
        };
        let resolved = (HIGHEST_CELL_REYNOLDS / self.cell_reynolds()).min(1.0) / 2.0;
        format!(
            "set {cure}, or else use cells of {} m or less",
            significant(resolved * self.grid.scales.cell(), 2)
        )
    }

    fn cell_reynolds(&self) -> f64 {
        self.speed * self.grid.scales.cell() / self.viscosity
    }

    fn inflow_is_unbalanced(&self, wetted: &[Vec<[f64; 3]>]) -> bool {
        let time = self.grid.time(self.stop.last_step().unwrap_or(0));
        let inflow = self.sides.iter().zip(wetted).filter_map(|(side, points)| {
            let normal = side.velocity.get(side.face.axis())?;
            let sum = points.iter().map(|&at| normal.evaluate(at, time)).sum::<f64>();
            Some(if side.face.is_upper() { -sum } else { sum })
        });
        let (net, gross) = inflow
            .fold((0.0, 0.0), |(net, gross): (f64, f64), flux| (net + flux, gross + flux.abs()));
        net.abs() > 0.01 * gross && gross > 1e-6 * self.speed
    }
}
