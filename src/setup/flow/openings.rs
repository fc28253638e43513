//! The inlets and outlets that lie in walls.

use glam::DVec3;

use super::{FlowGrid, ScalarConditions, ScalarSetup};
use crate::Formula;
use crate::lattice::{Boundary, Opening, VelocityProfile, Windkessel};
use crate::mesh::OpenEnd;
use crate::setup::Location;
use crate::text::{figure, point};

/// In SI.
#[derive(Debug)]
pub(crate) struct OpeningSetup {
    pub name: String,
    pub location: Location,
    /// The name as it appears in file names.
    pub file_stem: String,
    /// In lattice units.
    pub site: Opening,
    /// The centre of the open end that it is, unless it is a disc.
    pub end: Option<[f64; 3]>,
    pub drive: Drive,
    pub ramp: Option<f64>,
    pub stabilizes_backflow: bool,
    pub scalars: ScalarConditions,
    /// The steps between the rows of its series.
    pub every: u64,
}

/// What an opening prescribes.
#[derive(Debug)]
pub(crate) enum Drive {
    Velocity(Vec<Formula>),
    FlowRate(Formula, VelocityProfile),
    /// With a Windkessel, the pressure is the distal one.
    Pressure(Formula, Option<Circuit>),
}

/// The elements of a Windkessel.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Circuit {
    pub proximal: f64,
    pub compliance: f64,
    pub distal: f64,
    /// The compliance's pressure at the start, unless it is the distal one.
    pub initial: Option<f64>,
}

pub(crate) fn describe_end(end: &OpenEnd) -> String {
    // A component that is only rounding would be printed with all its digits.
    let rounded = |all: [f64; 3], size: f64| {
        point(&all.map(|own| if own.abs() < 1e-6 * size { 0.0 } else { own }))
    };
    let (center, normal) = (rounded(end.center, end.area.sqrt()), rounded(end.normal, 1.0));
    format!("centre {center} m, inward normal {normal}, area {} m²", figure(end.area))
}

/// That of a circle of this area. In 2D an opening's area is its width.
pub(crate) fn diameter_of(area: f64, dimensions: usize) -> f64 {
    if dimensions == 2 { area } else { (4.0 * area / std::f64::consts::PI).sqrt() }
}

impl OpeningSetup {
    pub fn file_name(&self) -> String {
        format!("openings/{}.csv", self.file_stem)
    }

    /// Its `type`.
    pub fn kind(&self) -> &'static str {
        match self.drive {
            Drive::Velocity(_) => "velocity",
            Drive::FlowRate(..) => "flow_rate",
            Drive::Pressure(_, None) => "pressure",
            Drive::Pressure(_, Some(_)) => "windkessel",
        }
    }

    /// In metres.
    pub fn center(&self, grid: &FlowGrid) -> [f64; 3] {
        grid.scales.point_to_si(self.site.center())
    }

    /// Whether it is this open end, or a disc at its centre.
    pub fn has(&self, end: &OpenEnd, grid: &FlowGrid) -> bool {
        let is_near =
            DVec3::from(self.center(grid)).distance(end.center.into()) < end.area.sqrt() / 4.0;
        self.end.map_or(is_near, |own| own == end.center)
    }

    /// In square metres, which in 2D is a length.
    pub fn area(&self, grid: &FlowGrid) -> f64 {
        self.site.area(grid.dimensions()) * grid.cell_area()
    }

    /// The formulas that drive the fluid.
    pub fn drives(&self) -> &[Formula] {
        match &self.drive {
            Drive::Velocity(velocity) => velocity,
            Drive::FlowRate(own, _) | Drive::Pressure(own, _) => std::slice::from_ref(own),
        }
    }

    pub fn formulas(&self) -> impl Iterator<Item = &Formula> {
        self.drives().iter().chain(self.scalars.formulas())
    }

    pub fn holds_pressure(&self) -> bool {
        matches!(self.drive, Drive::Pressure(..))
    }

    /// Its pressure at the start, if it holds one.
    pub fn first_pressure(&self, grid: &FlowGrid) -> Option<f64> {
        let Drive::Pressure(given, circuit) = &self.drive else { return None };
        circuit.and_then(|own| own.initial).or(Some(given.evaluate(self.center(grid), 0.0)))
    }

    /// The speed into the fluid at its centre, if it prescribes that.
    pub fn speed_at(&self, grid: &FlowGrid, time: f64) -> Option<f64> {
        let (center, normal) = (self.center(grid), self.site.normal());
        match &self.drive {
            Drive::Velocity(velocity) => {
                Some(velocity.iter().zip(normal).map(|(u, n)| n * u.evaluate(center, time)).sum())
            }
            Drive::FlowRate(rate, profile) => {
                let peak = if *profile == VelocityProfile::Flat {
                    1.0
                } else {
                    (grid.dimensions() + 1) as f64 / 2.0
                };
                Some(peak * rate.evaluate(center, time) / self.area(grid))
            }
            Drive::Pressure(..) => None,
        }
    }

    /// In lattice units. Fluid that it blows in has each scalar's initial value, unless it gives another.
    pub fn boundary(&self, grid: &FlowGrid, scalars: &[ScalarSetup]) -> Boundary {
        let (scales, flow_unit) = (&grid.scales, grid.flow_rate_unit());
        let mut boundary = match &self.drive {
            Drive::Velocity(velocity) => {
                Boundary::velocity(velocity.iter().map(|u| scales.velocity_to_lattice(u)))
            }
            Drive::FlowRate(rate, profile) => {
                Boundary::flow_rate(scales.formula_to_lattice(rate, flow_unit), *profile)
            }
            Drive::Pressure(given, None) => Boundary::pressure(scales.pressure_to_lattice(given)),
            Drive::Pressure(given, Some(own)) => {
                let resistance = scales.pressure() / flow_unit;
                let compliance = own.compliance * resistance / scales.time_step();
                let circuit = Windkessel::three_elements(
                    own.proximal / resistance,
                    compliance,
                    own.distal / resistance,
                );
                let charge =
                    own.initial.map_or(0.0, |own| own - given.evaluate(self.center(grid), 0.0));
                Boundary::windkessel(
                    circuit.initial_pressure(charge / scales.pressure()),
                    scales.pressure_to_lattice(given),
                )
            }
        };
        if self.stabilizes_backflow {
            boundary = boundary.stabilize_backflow();
        }
        let mut conditions = self.scalars.clone();
        // A ramp or a table may start from zero, and the times must not depend on the stop.
        let mean = grid.all_times().filter_map(|time| self.speed_at(grid, time)).sum::<f64>();
        if mean > 0.0 {
            conditions.complete(scalars);
        }
        let ramp = self.ramp.map(|time| time / scales.time_step());
        conditions.apply(ramp.into_iter().fold(boundary, Boundary::ramp), grid)
    }
}
