//! Conversions between SI and lattice units.

use crate::Formula;
use crate::error::{Result, require};
use crate::field::Grid;
use crate::mesh::{Shape, Transform};

/// The size of a cell, the length of a step and the density of the fluid, in SI.
///
/// ```
/// // Water at up to 1.5 mm/s, on cells of 0.5 mm, at a lattice Mach number of 0.05.
/// let scales = schlieren::lattice::Scales::new(0.5e-3, 1.5e-3, 0.05, 1000.0)?;
/// assert!((scales.relaxation_time(1e-6) - 0.6155).abs() < 1e-4);
/// # Ok::<(), schlieren::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scales {
    cell: f64,
    time_step: f64,
    density: f64,
    origin: [f64; 3],
    depth: f64,
    reference_pressure: f64,
}

impl Scales {
    /// Scales at which `speed`, the highest expected, has the Mach number `mach` on the lattice.
    pub fn new(cell: f64, speed: f64, mach: f64, density: f64) -> Result<Self> {
        let time_step = mach * cell / (3f64.sqrt() * speed);
        let scales = Self {
            cell,
            time_step,
            density,
            origin: [0.0; 3],
            depth: cell,
            reference_pressure: 0.0,
        };
        require!(
            [cell, speed, mach, density, time_step, scales.pressure()]
                .iter()
                .all(|v| v.is_normal() && *v > 0.0),
            "the cell, speed, Mach number and density must be positive, and of a physical size"
        );
        Ok(scales)
    }

    /// Sets the position of the grid's lowest corner, in metres.
    #[must_use]
    pub fn origin(self, origin: [f64; 3]) -> Self {
        Self { origin, ..self }
    }

    /// Sets the thickness that light sees of a two-dimensional flow. The flow reaches half of it
    /// along z to either side of the origin. The default is one cell.
    #[must_use]
    pub fn depth(self, depth: f64) -> Self {
        Self { depth, ..self }
    }

    /// The cells of a lattice of this size, in metres.
    pub fn grid(&self, size: &[usize]) -> Result<Grid> {
        require!(matches!(size.len(), 2 | 3), "{size:?} should have two or three components");
        let cells = [0, 1, 2].map(|k| size.get(k).copied().unwrap_or(1));
        let (mut from, mut to) = (self.origin, self.point_to_si(cells.map(|n| n as f64)));
        if size.len() == 2 {
            [from[2], to[2]] = [-0.5, 0.5].map(|side| self.origin[2] + side * self.depth);
        }
        Grid::new(from, to, cells)
    }

    /// Sets the pressure that lattice density 1 stands for. Choose one that occurs in the flow.
    #[must_use]
    pub fn reference(self, reference_pressure: f64) -> Self {
        Self { reference_pressure, ..self }
    }

    /// The scales of a [finer level](crate::lattice::Refinement), which has the same origin.
    #[must_use]
    pub fn on_level(self, level: usize) -> Self {
        let ratio = 2f64.powi(level as i32);
        Self { cell: self.cell / ratio, time_step: self.time_step / ratio, ..self }
    }

    /// Metres in a cell.
    pub fn cell(&self) -> f64 {
        self.cell
    }

    /// Seconds in a step.
    pub fn time_step(&self) -> f64 {
        self.time_step
    }

    /// The fluid's density.
    pub fn density(&self) -> f64 {
        self.density
    }

    /// Metres per second in one cell per step.
    pub fn speed(&self) -> f64 {
        self.cell / self.time_step
    }

    /// Metres per second squared in one cell per step squared.
    pub fn acceleration(&self) -> f64 {
        self.speed() / self.time_step
    }

    /// Square metres per second in one unit of viscosity or diffusivity.
    pub fn diffusivity(&self) -> f64 {
        self.speed() * self.cell
    }

    /// Newtons in one unit of force; in two dimensions, newtons per metre of depth.
    pub fn force(&self, dimensions: usize) -> f64 {
        self.pressure() * self.cell.powi(dimensions as i32 - 1)
    }

    /// Pascals in one unit of lattice pressure.
    pub fn pressure(&self) -> f64 {
        self.density * self.speed().powi(2)
    }

    /// The pressure that lattice density 1 stands for.
    pub fn reference_pressure(&self) -> f64 {
        self.reference_pressure
    }

    /// The relaxation time that gives a kinematic viscosity.
    pub fn relaxation_time(&self, viscosity: f64) -> f64 {
        0.5 + 3.0 * viscosity * self.time_step / self.cell.powi(2)
    }

    /// The pressure in pascals at a lattice density.
    pub fn pressure_of(&self, density: f64) -> f64 {
        self.reference_pressure + (density - 1.0) / 3.0 * self.pressure()
    }

    /// Converts a point from lattice units to metres.
    pub fn point_to_si(&self, point: [f64; 3]) -> [f64; 3] {
        [0, 1, 2].map(|k| self.origin[k] + point[k] * self.cell)
    }

    /// Converts a point from metres to lattice units.
    pub fn point_to_lattice(&self, point: [f64; 3]) -> [f64; 3] {
        [0, 1, 2].map(|k| (point[k] - self.origin[k]) / self.cell)
    }

    /// Converts a shape from metres to lattice units.
    pub fn shape_to_lattice(&self, shape: &Shape) -> Result<Shape> {
        Ok(shape.transformed(&self.to_lattice()?))
    }

    /// The transform from metres to lattice units.
    pub fn to_lattice(&self) -> Result<Transform> {
        let shift = Transform::translation(self.origin.map(|c| -c));
        Ok(shift.then(&Transform::scaling([1.0 / self.cell; 3])?))
    }

    /// Converts a formula for a velocity component from SI to lattice units.
    pub fn velocity_to_lattice(&self, formula: &Formula) -> Formula {
        self.formula_to_lattice(formula, self.speed())
    }

    /// Converts a formula for a pressure from SI to lattice units.
    pub fn pressure_to_lattice(&self, formula: &Formula) -> Formula {
        let gauge = self.in_lattice_variables(formula).scaled(1.0, -self.reference_pressure);
        gauge.scaled(1.0 / self.pressure(), 0.0)
    }

    /// Converts any formula from SI to lattice units. `unit` is the SI value of one lattice unit of
    /// its result. The fields `ux`, `uy`, `uz` and `p` are converted, and scalars keep their units.
    pub fn formula_to_lattice(&self, formula: &Formula, unit: f64) -> Formula {
        self.in_lattice_variables(formula).scaled(1.0 / unit, 0.0)
    }

    fn in_lattice_variables(&self, formula: &Formula) -> Formula {
        formula.remapped(|name| match name {
            "x" => (self.cell, self.origin[0]),
            "y" => (self.cell, self.origin[1]),
            "z" => (self.cell, self.origin[2]),
            "t" => (self.time_step, 0.0),
            "ux" | "uy" | "uz" => (self.speed(), 0.0),
            "p" => (self.pressure(), self.reference_pressure),
            _ => (1.0, 0.0),
        })
    }
}
