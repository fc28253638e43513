//! A whole flow problem, and the numbers that follow from it.

use std::fmt;
use std::sync::Arc;

use super::{
    BodySetup, ConductorSetup, Eddies, FaceSetup, FlowGrid, KernelSetup, OpeningSetup, Recording,
    RefinementSetup, ScalarSetup, VaryingViscosity, diameter_of,
};
use crate::Formula;
use crate::error::Result;
use crate::field;
use crate::io::vtk::SavedFields;
use crate::lattice::{
    Collision, CollisionModel, Descriptor, Precision, Release, Storage, SubgridModel, WallModel,
};
use crate::setup::{Location, require_at};

/// A flow problem, in SI.
#[derive(Debug)]
pub(crate) struct FlowSetup {
    pub location: Location,
    pub grid: FlowGrid,
    /// Whether a 2D flow has been given a depth.
    pub has_depth: bool,
    /// If it varies, this is its value at the shear rate that is expected at a wall.
    pub viscosity: f64,
    pub varying_viscosity: Option<VaryingViscosity>,
    /// The highest speed expected, and its Mach number on the lattice.
    pub speed: f64,
    pub mach: f64,
    pub descriptor: Descriptor,
    pub collision: CollisionModel,
    /// The subgrid-scale model and its constant.
    pub subgrid: Option<(SubgridModel, f64)>,
    pub wall_model: Option<WallModel>,
    pub precision: Precision,
    /// `None` selects the fastest scheme.
    pub storage: Option<Storage>,
    /// `None` makes the grid sparse where that pays.
    pub sparse: Option<bool>,
    pub refinements: Vec<RefinementSetup>,
    /// None if the fluid starts at rest.
    pub initial: Option<InitialState>,
    /// In the order of `Face::ALL`.
    pub faces: Vec<FaceSetup>,
    pub openings: Vec<OpeningSetup>,
    pub bodies: Vec<BodySetup>,
    pub staircase: bool,
    /// The body force per mass, which is empty if there is none.
    pub acceleration: Vec<Formula>,
    pub scalars: Vec<ScalarSetup>,
    pub kernels: Vec<KernelSetup>,
    pub tracers: Option<TracerSetup>,
    /// The fields that it needs from light.
    pub light_inputs: Vec<&'static str>,
    pub stop: Stop,
    pub recording: Recording,
}

/// The initial condition, in lattice units.
#[derive(Debug)]
pub(crate) struct InitialState {
    pub location: Location,
    pub velocity: Vec<Formula>,
    pub pressure: Formula,
    /// An earlier run's fields in SI, which come before those two wherever they reach.
    pub fields: Option<Arc<SavedFields>>,
    /// The amplitude of the noise, and its eddies.
    pub noise: Option<(Formula, Eddies)>,
    /// The steps over which the bodies fade in, which may be none.
    pub fade: f64,
}

impl InitialState {
    /// The velocity without its noise.
    pub fn velocity_at(&self, at: [f64; 3]) -> [f64; 3] {
        [0, 1, 2].map(|k| self.velocity.get(k).map_or(0.0, |u| u.evaluate(at, 0.0)))
    }
}

#[derive(Debug)]
pub(crate) struct TracerSetup {
    pub location: Location,
    pub release: Release,
    /// The step at which the last one enters.
    pub last_release: u64,
    /// The dose rate, in SI.
    pub rate: Formula,
    pub inactivation: Option<f64>,
}

/// The condition of `[flow.stop]` that a flow has met.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum StoppedBy {
    /// It has taken its number of steps.
    Steps,
    /// It has reached its time.
    Time,
    /// It has passed the test for a steady state.
    Steady,
    /// Its mean forces have reached the chosen standard error.
    Error,
}

impl fmt::Display for StoppedBy {
    /// The condition's key.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Steps => "steps",
            Self::Time => "time",
            Self::Steady => "steady",
            Self::Error => "error",
        })
    }
}

#[derive(Debug)]
pub(crate) struct Stop {
    /// The last step, and the condition that sets it.
    pub limit: Option<(u64, StoppedBy)>,
    /// The relative change below which the flow is steady.
    pub steady: Option<f64>,
    /// The relative standard error that the mean forces must reach.
    pub error: Option<f64>,
}

impl Stop {
    pub fn last_step(&self) -> Option<u64> {
        self.limit.map(|limit| limit.0)
    }
}

impl FlowSetup {
    /// The file of `[flow.series]`.
    pub const TOTALS_FILE: &str = "series.csv";

    pub fn relaxation_time(&self) -> f64 {
        self.grid.scales.relaxation_time(self.viscosity)
    }

    /// The flow-through time along the domain's longest side, in steps.
    pub fn flow_through_steps(&self) -> f64 {
        self.grid.longest() as f64 * self.grid.scales.speed() / self.speed
    }

    /// The speed of a uniform inlet, or else the highest speed expected.
    pub fn stream_speed(&self) -> f64 {
        let inlets = self.faces.iter().filter(|face| face.kind.is_inlet());
        let squares = inlets.filter_map(|face| {
            face.velocity.iter().map(|u| Some(u.constant()?.powi(2))).sum::<Option<f64>>()
        });
        squares.map(f64::sqrt).find(|&speed| speed > 0.0).unwrap_or(self.speed)
    }

    /// The step at which a level starts, which is when the first zone needs it.
    pub fn start_of_level(&self, level: usize) -> u64 {
        let zones = self.refinements.iter().filter(|zone| level > 0 && zone.level >= level);
        zones.map(|zone| zone.after).min().unwrap_or(0)
    }

    /// The step from which all levels run.
    pub fn last_level_start(&self) -> u64 {
        self.start_of_level(self.grid.finest)
    }

    /// The number of the levels that run from a step on.
    pub fn levels_at(&self, step: u64) -> usize {
        (0..=self.grid.finest).filter(|&level| self.start_of_level(level) <= step).count()
    }

    /// The steps over which the bodies fade in.
    pub fn fade(&self) -> f64 {
        self.initial.as_ref().map_or(0.0, |own| own.fade)
    }

    /// For each axis, its number of cells if it is periodic.
    pub fn periods(&self) -> Vec<Option<usize>> {
        let axes = self.grid.size.iter().zip(self.faces.iter().step_by(2));
        axes.map(|(&cells, face)| face.kind.is_periodic().then_some(cells)).collect()
    }

    /// Whether each of the three axes is periodic.
    pub fn periodic_axes(&self) -> [bool; 3] {
        [0, 1, 2].map(|k| self.faces.get(2 * k).is_none_or(|face| face.kind.is_periodic()))
    }

    /// The lattice's speed of sound, in m/s.
    pub fn speed_of_sound(&self) -> f64 {
        self.speed / self.mach
    }

    /// The collision in the bulk of the fluid.
    pub fn bulk_collision(&self) -> Collision {
        let (tau, speed) = (self.relaxation_time(), self.speed / self.grid.scales.speed());
        // An interface between levels is as sensitive to a stream as an opening is.
        let is_open = self.faces.iter().any(FaceSetup::passes_fluid) || !self.openings.is_empty();
        let collision = match self.grid.finest > 0 || is_open {
            true => self.collision.collision_for_stream(tau, speed),
            false => self.collision.collision(tau),
        };
        self.subgrid.iter().fold(collision, |own, &(model, constant)| own.subgrid(model, constant))
    }

    /// The Reynolds number and its length.
    pub fn reynolds(&self) -> (f64, f64) {
        let length = flow_width(&self.grid, (&self.faces, &self.openings), &self.bodies);
        (self.speed * length / self.viscosity, length)
    }

    /// A value for each scalar, by its name.
    pub fn by_scalar(&self, values: impl Iterator<Item = f64>) -> serde_json::Value {
        self.scalars.iter().map(|scalar| &scalar.name).zip(values).collect()
    }

    /// The dynamic pressure at its `speed`, in pascals.
    pub fn dynamic_pressure(&self) -> f64 {
        self.grid.scales.pressure() * (self.speed / self.grid.scales.speed()).powi(2) / 2.0
    }

    /// Its cells in space, as light sees them.
    pub fn cells(&self) -> Result<field::Grid> {
        require_at!(
            self,
            self.grid.dimensions() == 3 || self.has_depth,
            "light treats a 2D flow as a slab; give its `depth`"
        );
        self.grid.scales.grid(&self.grid.size)
    }

    /// Whether light heats a body, or its scalars or tracers use a field that light provides.
    pub fn uses_light(&self) -> bool {
        !self.light_inputs.is_empty() || self.conductors().any(|own| own.absorbs_light)
    }

    /// Whether a face holds a pressure, so that the lattice cannot leave out the outlets' common one.
    pub fn has_pressure_face(&self) -> bool {
        self.faces.iter().any(|own| own.pressure.is_some())
    }

    /// The openings that hold a pressure.
    pub fn outlets(&self) -> impl Iterator<Item = &OpeningSetup> {
        self.openings.iter().filter(|own| own.holds_pressure())
    }

    pub fn has_motion(&self) -> bool {
        self.bodies.iter().any(|own| own.rigid_motion().is_some())
    }

    pub fn conductors(&self) -> impl Iterator<Item = &ConductorSetup> {
        self.bodies.iter().filter_map(|own| own.conductor.as_ref())
    }

    /// The scalar that any body conducts.
    pub fn conducted(&self) -> Option<&str> {
        self.conductors().next().map(|own| own.scalar.as_str())
    }

    /// The names of the velocity's components, the pressure and the scalars.
    pub fn state_columns(&self) -> impl Iterator<Item = String> {
        let velocity = self.grid.variables(&[]).into_iter().map(|axis| format!("u{axis}"));
        let scalars = self.scalars.iter().map(|scalar| scalar.name.clone());
        velocity.chain(["p".to_owned()]).chain(scalars)
    }

    /// The values of those columns, from the lattice's density, velocity and scalars.
    pub fn state_in_si(&self, state: &[f64]) -> Vec<f64> {
        let (moments, scalars) = state.split_at(self.grid.dimensions() + 1);
        let scales = &self.grid.scales;
        let velocity = moments[1..].iter().map(|u| u * scales.speed());
        velocity.chain([scales.pressure_of(moments[0])]).chain(scalars.iter().copied()).collect()
    }
}

/// The diameter of the first opening, or else the first body's width across the main flow, or else
/// the domain's shortest side.
pub(crate) fn flow_width(
    grid: &FlowGrid,
    (faces, openings): (&[FaceSetup], &[OpeningSetup]),
    bodies: &[BodySetup],
) -> f64 {
    let (dimensions, cell) = (grid.dimensions(), grid.scales.cell());
    if let Some(area) = openings.first().map(|own| own.area(grid)) {
        return diameter_of(area, dimensions);
    }
    let stream = faces.iter().find(|own| own.kind.is_inlet()).map_or(0, |own| own.face.axis());
    let shortest = grid.size.iter().min().map_or(0.0, |&cells| cells as f64 * cell);
    let width = bodies.first().map(|body| {
        let sizes = body.part_sizes();
        sizes
            .flat_map(|size| (0..dimensions).filter(|&k| k != stream).map(move |k| size[k]))
            .fold(0.0, f64::max)
    });
    width.filter(|&width| width > 0.0 && width < shortest).unwrap_or(shortest)
}
