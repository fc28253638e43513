//! Scalars that the flow carries, such as a temperature or a concentration.

use ndarray::ArrayD;
use rayon::prelude::*;

use super::formulas::fluid_fields;
use super::layout::Layout;
use super::populations::Populations;
use super::{Lattice, Region};
use crate::Formula;
use crate::device::Device;
use crate::error::{Result, invalid, require, suggestion};
use crate::schedule::Memory;

/// The names that a formula already has a meaning for.
const RESERVED: [&str; 10] = ["x", "y", "z", "t", "pi", "π", "ux", "uy", "uz", "p"];

/// A field that is carried by the flow and diffuses, on a lattice of its own (D2Q5 or D3Q7).
/// Its values have whatever unit you give them, and all else is in lattice units.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Scalar {
    pub(super) name: String,
    pub(super) reference: f64,
    pub(super) source: Formula,
    diffusivity: f64,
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

    /// Sets the value at the start. Differences from it are what is stored, so choose one that
    /// occurs in the flow.
    pub fn reference(self, reference: f64) -> Self {
        Self { reference, ..self }
    }

    /// Sets what is added in each step: a formula of place, time, the scalars, the inputs, `ux`, `uy`, `uz`
    /// and `p`.
    pub fn source(self, source: impl Into<Formula>) -> Self {
        Self { source: source.into(), ..self }
    }

    /// Accelerates the fluid by `lift * (value - neutral)`, as in Boussinesq's approximation. For a
    /// temperature, `lift` is minus the expansion coefficient times gravity.
    pub fn buoyancy(self, lift: &[f64], neutral: f64) -> Self {
        Self { buoyancy: Some((lift.to_vec(), neutral)), ..self }
    }

    /// Sets the ratio of a subgrid model's eddy viscosity to the eddy diffusivity.
    pub fn turbulent_schmidt(self, turbulent_schmidt: f64) -> Self {
        Self { turbulent_schmidt, ..self }
    }

    /// The relaxation time that gives its diffusivity on a grid of two or three dimensions.
    pub fn relaxation_time(&self, dimensions: usize) -> f64 {
        self.diffusion(dimensions)[0]
    }

    pub(super) fn lift(&self, axis: usize) -> Formula {
        self.buoyancy.as_ref().map_or(0.0.into(), |(lift, neutral)| {
            Formula::field(&self.name).scaled(1.0, -neutral).scaled(lift[axis], 0.0)
        })
    }

    /// The fields of `Diffusion` in `cl/lattice/scalar.cl`.
    pub(super) fn diffusion(&self, dimensions: usize) -> [f64; 2] {
        let per_diffusivity = (dimensions + 1) as f64;
        [0.5 + per_diffusivity * self.diffusivity, per_diffusivity / self.turbulent_schmidt]
    }

    pub(super) fn check_all(scalars: &[Self], inputs: &[String], dimensions: usize) -> Result<()> {
        let names: Vec<&str> = scalars.iter().map(|scalar| scalar.name.as_str()).collect();
        let mut known = [&names[..], &fluid_fields(dimensions)].concat();
        for input in inputs {
            require!(
                !known.contains(&&**input) && !RESERVED.contains(&&**input),
                "formulas know `{input}`; give the input another name"
            );
            known.push(input);
        }
        for (index, scalar) in scalars.iter().enumerate() {
            let name = names[index];
            require!(
                !RESERVED.contains(&name),
                "formulas know `{name}`; give the scalar another name"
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
                scalar.buoyancy.as_ref().is_none_or(|(lift, _)| lift.len() == dimensions),
                "the buoyancy of `{name}` needs {dimensions} components"
            );
            if let Some(field) = scalar.source.fields().find(|field| !known.contains(field)) {
                let hint = suggestion(field, &known);
                return Err(invalid!(
                    "the source of `{name}` uses `{field}`, which is no field; {hint}"
                ));
            }
        }
        Ok(())
    }
}

/// A scalar on the device.
pub(super) struct Carried {
    pub scalar: Scalar,
    pub populations: Populations,
    /// Differences from the reference; zero in solids.
    pub values: Memory<u8>,
}

impl Carried {
    pub fn new(device: &Device, layout: &Layout, scalar: &Scalar) -> Result<Self> {
        Ok(Self {
            scalar: scalar.clone(),
            populations: Populations::new(device, "scalars", layout.for_scalars())?,
            values: Memory::ping_pong(device, "scalars", 1, layout.field_bytes())?,
        })
    }
}

impl Lattice {
    /// The names of the scalars, in the order in which they were added.
    pub fn scalar_names(&self) -> Vec<&str> {
        self.scalars().iter().map(|carried| carried.scalar.name.as_str()).collect()
    }

    /// Gives a scalar the value that `value` returns for the centre of each cell.
    pub fn initialize_scalar(
        &mut self,
        name: &str,
        value: impl Fn([f64; 3]) -> f64 + Sync,
    ) -> Result<()> {
        let (index, region, dimensions) =
            (self.scalar_index(name)?, self.region(), self.size().len());
        self.scalars_started[index] = false;
        let scalar = &self.scalars()[index].scalar;
        let give = |cells: std::ops::Range<usize>| {
            let deviations = cells.into_par_iter().map(|n| {
                let cell = region.cell(n);
                let value = value(self.centre(cell));
                require!(
                    value.is_finite(),
                    "`{name}` cannot start at {value} in cell {:?}",
                    &cell[..dimensions]
                );
                Ok(value - scalar.reference)
            });
            Ok(self.layout.precision.encode(&deviations.collect::<Result<Vec<_>>>()?))
        };
        self.cluster.ranks().agree(self.blocks.iter().try_for_each(|block| {
            block.layout.write_plane(block.scalars[index].values.current(0), give)
        }))
    }

    /// A scalar's values, indexed like the moments, with one component. Solid cells have its
    /// reference value.
    pub fn scalar_in(&mut self, name: &str, region: &Region) -> Result<ArrayD<f64>> {
        let index = self.scalar_index(name)?;
        self.start()?;
        let values = self.sample_plane(|block| block.scalars[index].values.current(0), region)?;
        Ok(region.arrange(self.size().len(), values)? + self.scalars()[index].scalar.reference)
    }

    pub(super) fn scalar_index(&self, name: &str) -> Result<usize> {
        let names = self.scalar_names();
        let unknown = || invalid!("there is no scalar `{name}`; {}", suggestion(name, &names));
        names.iter().position(|&known| known == name).ok_or_else(unknown)
    }
}
