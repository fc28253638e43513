//! Scalars that the flow transports, such as a temperature or a concentration.

use bytemuck::{Pod, Zeroable};

use super::LevelFrame;
use crate::Formula;
use crate::error::{Result, invalid, require, suggestion};

/// The names that a formula already has a meaning for.
const RESERVED: [&str; 10] = ["x", "y", "z", "t", "pi", "π", "ux", "uy", "uz", "p"];

/// The names of the fluid's own fields in formulas, in the order of their published planes.
pub fn fluid_fields(dimensions: usize) -> Vec<&'static str> {
    [&["ux", "uy", "uz"][..dimensions], &["p"]].concat()
}

/// `Diffusion` in `cl/lattice/model/diffusion.cl`, in double precision.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Diffusion {
    pub tau: f64,
    pub eddy: f64,
}

/// `Fixer` in that file, likewise.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Fixer {
    pub strength: f64,
    pub offset: f64,
    pub mean: f64,
}

/// A passive or buoyant scalar that obeys the advection-diffusion equation, on a lattice of its own
/// (D2Q5 or D3Q7). Its values have whatever unit you give them, and all else is in lattice units.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Scalar {
    pub(in crate::lattice) name: String,
    pub(in crate::lattice) reference: f64,
    pub(in crate::lattice) source: Formula,
    pub(in crate::lattice) diffusivity: f64,
    buoyancy: Option<(Vec<f64>, f64)>,
    turbulent_schmidt: f64,
}

impl Scalar {
    /// The default of [`Scalar::turbulent_schmidt`].
    pub const TURBULENT_SCHMIDT: f64 = 0.7;

    /// A scalar that starts at zero.
    pub fn new(name: &str, diffusivity: f64) -> Self {
        let (source, turbulent_schmidt) = (0.0.into(), Self::TURBULENT_SCHMIDT);
        Self {
            name: name.to_owned(),
            reference: 0.0,
            source,
            diffusivity,
            buoyancy: None,
            turbulent_schmidt,
        }
    }

    /// Sets the initial value. The lattice stores differences from it, so choose a value that
    /// occurs in the flow.
    pub fn reference(self, reference: f64) -> Self {
        Self { reference, ..self }
    }

    /// Sets the source term, which is added in each step: a formula of position, time, the scalars,
    /// the inputs, `ux`, `uy`, `uz` and `p`.
    pub fn source(self, source: impl Into<Formula>) -> Self {
        Self { source: source.into(), ..self }
    }

    /// Accelerates the fluid by `lift * (value - neutral)`, as in Boussinesq's approximation. For a
    /// temperature, `lift` is minus the expansion coefficient times gravity.
    pub fn buoyancy(self, lift: &[f64], neutral: f64) -> Self {
        Self { buoyancy: Some((lift.to_vec(), neutral)), ..self }
    }

    /// Sets the turbulent Schmidt (or Prandtl) number: a subgrid model's eddy viscosity over the
    /// eddy diffusivity.
    pub fn turbulent_schmidt(self, turbulent_schmidt: f64) -> Self {
        Self { turbulent_schmidt, ..self }
    }

    /// The relaxation time that gives its diffusivity on a grid of two or three dimensions.
    pub fn relaxation_time(&self, dimensions: usize) -> f64 {
        0.5 + (dimensions + 1) as f64 * self.diffusivity
    }

    /// The same scalar in the units of a finer level.
    pub(in crate::lattice) fn on_level(&self, frame: &LevelFrame) -> Self {
        let lift = |lift: &[f64]| lift.iter().map(|own| own / frame.ratio()).collect();
        Self {
            source: frame.rate_on_level(&self.source),
            diffusivity: self.diffusivity * frame.ratio(),
            buoyancy: self.buoyancy.as_ref().map(|(own, neutral)| (lift(own), *neutral)),
            ..self.clone()
        }
    }

    pub(in crate::lattice) fn diffusion(&self, dimensions: usize) -> Diffusion {
        let eddy = (dimensions + 1) as f64 / self.turbulent_schmidt;
        Diffusion { tau: self.relaxation_time(dimensions), eddy }
    }

    pub(in crate::lattice) fn buoyant_acceleration(&self, axis: usize) -> Formula {
        self.buoyancy.as_ref().map_or(0.0.into(), |(per_unit, neutral)| {
            Formula::field(&self.name).scaled(1.0, -neutral).scaled(per_unit[axis], 0.0)
        })
    }

    pub(in crate::lattice) fn check_all(
        scalars: &[Self],
        inputs: &[String],
        dimensions: usize,
    ) -> Result<()> {
        let names: Vec<&str> = scalars.iter().map(|scalar| scalar.name.as_str()).collect();
        let mut known = [&names[..], &fluid_fields(dimensions)].concat();
        for input in inputs {
            require!(
                !known.contains(&&**input) && !RESERVED.contains(&&**input),
                "`{input}` already has a meaning in formulas; give the input another name"
            );
            known.push(input);
        }
        for (index, scalar) in scalars.iter().enumerate() {
            let name = names[index];
            require!(
                !RESERVED.contains(&name),
                "`{name}` already has a meaning in formulas; give the scalar another name"
            );
            require!(!names[..index].contains(&name), "there are two scalars called `{name}`");
            require!(
                [scalar.diffusivity, scalar.turbulent_schmidt]
                    .iter()
                    .all(|v| v.is_finite() && *v > 0.0),
                "the diffusivity and the Schmidt number of `{name}` must be positive"
            );
            require!(scalar.reference.is_finite(), "the reference of `{name}` must be finite");
            require!(
                scalar.buoyancy.as_ref().is_none_or(|(per_unit, _)| per_unit.len() == dimensions),
                "the buoyancy of `{name}` needs {dimensions} components"
            );
            if let Some(field) = scalar.source.fields().find(|field| !known.contains(field)) {
                let hint = suggestion(field, &known);
                return Err(invalid!(
                    "the source of `{name}` uses `{field}`, which is not a field; {hint}"
                ));
            }
        }
        Ok(())
    }
}
