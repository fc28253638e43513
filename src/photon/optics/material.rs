//! Bulk optical materials, in SI.

use super::matter::Matter;
use super::phase_function::PhaseFunction;
use super::reemission::Reemission;
use super::scintillation::Scintillation;
use super::spectrum::Spectrum;
use crate::Formula;
use crate::error::{Result, require};

/// A bulk optical material. It neither absorbs nor scatters unless lengths are given for that.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Material {
    pub(in crate::photon) name: String,
    pub(super) index: Spectrum,
    pub(super) absorption_length: Spectrum,
    pub(super) rayleigh_length: Spectrum,
    pub(super) scattering_length: Spectrum,
    pub(super) phase: PhaseFunction,
    /// What is added to the g of that by wavelength.
    pub(super) anisotropy: Option<Spectrum>,
    /// The formulas of the index, the absorption coefficient and the scattering coefficient.
    pub(super) formulas: [Option<Formula>; 3],
    pub(super) cell: Option<f64>,
    pub(super) group_velocity: Option<Spectrum>,
    pub(super) is_opaque: bool,
    pub(super) reemission: Option<Reemission>,
    pub(super) second_reemission: Option<Reemission>,
    pub(super) scintillation: Option<Scintillation>,
    pub(super) matter: Option<Matter>,
}

impl Material {
    /// The positions in `formulas`.
    const INDEX: usize = 0;
    const ABSORPTION: usize = 1;
    const SCATTERING: usize = 2;

    /// A clear material. The name appears in messages.
    pub fn new(name: &str, refractive_index: impl Into<Spectrum>) -> Self {
        let (index, never) = (refractive_index.into(), Spectrum::from(f64::INFINITY));
        Self {
            name: name.to_owned(),
            index,
            absorption_length: never.clone(),
            rayleigh_length: never.clone(),
            scattering_length: never,
            phase: PhaseFunction::HenyeyGreenstein(0.0),
            anisotropy: None,
            formulas: Default::default(),
            cell: None,
            group_velocity: None,
            is_opaque: false,
            reemission: None,
            second_reemission: None,
            scintillation: None,
            matter: None,
        }
    }

    /// A material with no refractive index. A photon that would enter it is absorbed at its surface,
    /// and so is one that starts in it, at the first face that it meets.
    pub fn opaque(name: &str) -> Self {
        Self { is_opaque: true, ..Self::new(name, 1.0) }
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether it has no refractive index.
    pub fn is_opaque(&self) -> bool {
        self.is_opaque
    }

    /// Gives it another refractive index, from which its group velocity then follows.
    pub fn refractive_index(self, index: impl Into<Spectrum>) -> Self {
        Self { index: index.into(), is_opaque: false, group_velocity: None, ..self }
    }

    /// Sets the group velocity, which otherwise follows from the refractive index.
    pub fn group_velocity(self, velocity: impl Into<Spectrum>) -> Self {
        Self { group_velocity: Some(velocity.into()), ..self }
    }

    /// Sets the absorption length, the mean free path to absorption.
    pub fn absorption_length(self, length: impl Into<Spectrum>) -> Self {
        Self { absorption_length: length.into(), ..self }
    }

    /// Sets the mean free path to Rayleigh scattering.
    pub fn rayleigh_length(self, length: impl Into<Spectrum>) -> Self {
        Self { rayleigh_length: length.into(), ..self }
    }

    /// Sets the mean free path to scattering by a phase function, which leaves light unpolarised.
    pub fn scattering(self, length: impl Into<Spectrum>, phase: PhaseFunction) -> Self {
        Self { scattering_length: length.into(), phase, anisotropy: None, ..self }
    }

    /// Like [`scattering`](Self::scattering) by the Henyey–Greenstein phase function, with a g that
    /// may depend on the wavelength.
    pub fn scattering_with_anisotropy(
        self,
        length: impl Into<Spectrum>,
        g: impl Into<Spectrum>,
    ) -> Self {
        let g = g.into();
        let own =
            self.scattering(length, PhaseFunction::HenyeyGreenstein(g.constant().unwrap_or(0.0)));
        Self { anisotropy: g.constant().is_none().then_some(g), ..own }
    }

    /// Makes it a graded-index material, in which rays curve. The formula may use the position and
    /// the scene's [fields](crate::photon::SceneBuilder::field). Differences from the material's
    /// own index are stored, so make that a typical value.
    pub fn index_formula(self, index: Formula) -> Self {
        self.with_formula(Self::INDEX, index)
    }

    /// Adds a formula of the position and the fields to its absorption coefficient, per metre.
    pub fn absorption_formula(self, coefficient: Formula) -> Self {
        self.with_formula(Self::ABSORPTION, coefficient)
    }

    /// Adds such a formula to its coefficient of scattering by the phase function, per metre.
    pub fn scattering_formula(self, coefficient: Formula) -> Self {
        self.with_formula(Self::SCATTERING, coefficient)
    }

    /// Sets the size of the voxels on which its formulas are evaluated. The default is the grid of
    /// the first field that they use, or else 128 voxels across the region that the material fills.
    pub fn cell(self, cell: f64) -> Self {
        Self { cell: Some(cell), ..self }
    }

    fn with_formula(mut self, property: usize, formula: Formula) -> Self {
        self.formulas[property] = Some(formula);
        self
    }

    pub(super) fn has_graded_index(&self) -> bool {
        self.formulas[Self::INDEX].is_some()
    }

    pub(super) fn has_scattering_formula(&self) -> bool {
        self.formulas[Self::SCATTERING].is_some()
    }

    pub(in crate::photon) fn varies(&self) -> bool {
        self.formulas.iter().any(Option::is_some)
    }

    /// Whether it has an absorption formula, or a finite absorption length at some wavelength.
    pub fn absorbs(&self) -> bool {
        self.formulas[Self::ABSORPTION].is_some()
            || !self.absorption_length.is_always(f64::INFINITY)
            || self.has_absorbing_shifter()
    }

    /// The least of its lengths of absorption, shifting and scattering, at any wavelength.
    pub(in crate::photon) fn shortest_length(&self) -> f64 {
        let shifters = [&self.reemission, &self.second_reemission].into_iter().flatten();
        let lengths = [&self.absorption_length, &self.rayleigh_length, &self.scattering_length];
        let lengths = lengths.into_iter().chain(shifters.flat_map(|own| &own.absorption_length));
        lengths.map(|own| own.least_within([0.0, f64::INFINITY])).fold(f64::INFINITY, f64::min)
    }

    /// Whether it scatters by its phase function. Rayleigh scattering does not count.
    pub fn is_turbid(&self) -> bool {
        self.formulas[Self::SCATTERING].is_some()
            || !self.scattering_length.is_always(f64::INFINITY)
    }

    /// Whether any of its formulas depends on the field or variable of this name.
    pub fn uses(&self, field: &str) -> bool {
        self.formulas.iter().flatten().any(|formula| formula.uses(field))
    }

    /// Makes it re-emit some of the photons that it absorbs.
    pub fn reemission(self, reemission: Reemission) -> Self {
        Self { reemission: Some(reemission), ..self }
    }

    /// Adds a second wavelength shifter, which needs its own
    /// [absorption length](Reemission::absorption_length).
    pub fn second_reemission(self, reemission: Reemission) -> Self {
        Self { second_reemission: Some(reemission), ..self }
    }

    /// Sets [Birks's constant](Scintillation::birks) of a material that scintillates.
    pub fn birks(self, birks: f64) -> Self {
        Self { scintillation: self.scintillation.map(|own| own.birks(birks)), ..self }
    }

    /// Whether it scintillates.
    pub fn scintillates(&self) -> bool {
        self.scintillation.is_some()
    }

    /// Whether it has the [`matter`](Self::matter) that slows a gun's particles.
    pub fn has_matter(&self) -> bool {
        self.matter.is_some()
    }

    /// Makes it scintillate where charged particles deposit energy.
    pub fn scintillation(self, scintillation: Scintillation) -> Self {
        Self { scintillation: Some(scintillation), ..self }
    }

    /// Makes it slow and scatter the particles of a [`Gun`](crate::photon::Gun), which otherwise
    /// see a vacuum.
    pub fn matter(self, matter: Matter) -> Self {
        Self { matter: Some(matter), ..self }
    }

    /// Checks that all values are physical. Building a scene checks this too.
    pub fn validate(&self) -> Result<()> {
        let check = || {
            self.index
                .require("refractive_index", "from 0.001 to 1000", |n| (1e-3..=1e3).contains(&n))?;
            self.absorption_length
                .require("absorption_length", "0 or more", |length| length >= 0.0)?;
            for (name, length) in [
                ("the scattering length", &self.scattering_length),
                ("rayleigh_length", &self.rayleigh_length),
            ] {
                length.require(name, "0 or more", |own| own >= 0.0)?;
                require!(
                    length.zeros().all(|at| self.absorption_length.at(at) == 0.0),
                    "{name} is 0 where the absorption length is not, so light would never move on; an absorption length of 0 is opaque"
                );
            }
            let in_range =
                |own: &Spectrum| own.require("g", "from -0.9999 to 0.9999", |g| g.abs() <= 0.9999);
            self.anisotropy.iter().try_for_each(in_range)?;
            self.phase.cosines()?;
            require!(
                !self.uses("t"),
                "its formulas may depend on place and on fields, but not on `t`"
            );
            require!(
                self.formulas[Self::INDEX].is_none() || self.index.knots().next().is_none(),
                "an index that is a formula cannot be a table too"
            );
            require!(
                self.cell.is_none_or(|cell| cell > 0.0 && self.varies()),
                "`cell` must be a positive length, and needs a material with a formula"
            );
            if let Some(velocity) = &self.group_velocity {
                let is_physical = |own| (1e3..=1e9).contains(&own);
                velocity.require("group_velocity", "from 1e3 to 1e9 m/s", is_physical)?;
            }
            self.shifters().try_for_each(Reemission::validate)?;
            require!(
                self.second_reemission.iter().all(|own| own.absorption_length.is_some()),
                "a second shifter needs an absorption length of its own"
            );
            require!(
                !(self.has_absorbing_shifter() && self.formulas[Self::ABSORPTION].is_some()),
                "a shifter cannot have an absorption length of its own beside a formula of the absorption"
            );
            self.scintillation.iter().try_for_each(Scintillation::validate)?;
            self.matter.iter().try_for_each(Matter::validate)
        };
        check().map_err(|error| error.within(format_args!("material `{}`", self.name)))
    }

    pub(super) fn spectra(&self) -> [&Spectrum; 3] {
        [&self.index, &self.absorption_length, &self.rayleigh_length]
    }
}
