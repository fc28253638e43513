//! Which optical processes a scene has. The kernels are compiled without the others.

use super::material::Material;
use super::phase_function::PhaseFunction;
use super::spectrum::Spectrum;
use super::surface::{Surface, SurfaceDispatch, parameter_declarations};
use crate::device::Source;

/// A process whose length is at least this never happens.
pub(super) const NEVER: f32 = 1e30;

pub(in crate::photon) struct OpticalFeatures {
    rayleigh: bool,
    extinction_tables: bool,
    phase_functions: bool,
    phase_tables: bool,
    anisotropy_tables: bool,
    /// Whether any material varies on a voxel grid.
    pub varying: bool,
    graded_index: bool,
    two_term_phase: bool,
    /// Whether any material or surface re-emits.
    pub reemission: bool,
    two_shifters: bool,
    stokes_only: bool,
    /// Whether any material has no refractive index.
    pub opaque: bool,
    angles: bool,
    /// Whether each material and surface has its own knots.
    own_knots: bool,
    /// The least length of Rayleigh scattering or of a phase function in any material. It is zero
    /// if a formula gives one, and infinite if nothing scatters.
    pub shortest_scattering_length: f64,
    /// Whether any material slows charged particles.
    pub matter: bool,
    pub surfaces: SurfaceDispatch,
}

impl OpticalFeatures {
    /// `range` holds the wavelengths that all tables cover.
    pub fn new(
        materials: &[&Material],
        surfaces: &[&Surface],
        range: [f64; 2],
        own_knots: bool,
    ) -> Self {
        let any = |has: &dyn Fn(&Material) -> bool| materials.iter().any(|material| has(material));
        let is_finite = |length: &Spectrum| length.least_within(range) < NEVER.into();
        let scattering_length = |m: &&Material| match m.has_scattering_formula() {
            true => 0.0,
            false => {
                m.rayleigh_length.least_within(range).min(m.scattering_length.least_within(range))
            }
        };
        let reemission = any(&|m| m.shifters().next().is_some())
            || surfaces.iter().any(|surface| surface.reemits());
        Self {
            rayleigh: any(&|m| is_finite(&m.rayleigh_length)),
            extinction_tables: any(&Material::has_table_of_k),
            phase_functions: any(&|m| {
                m.has_scattering_formula() || is_finite(&m.scattering_length)
            }),
            phase_tables: any(&|m| matches!(m.phase, PhaseFunction::Table(_))),
            anisotropy_tables: any(&|m| m.anisotropy.is_some()),
            varying: any(&Material::varies),
            graded_index: any(&Material::has_graded_index),
            two_term_phase: any(&|m| matches!(m.phase, PhaseFunction::TwoTerm { .. })),
            reemission,
            two_shifters: any(&|m| m.second_reemission.is_some()),
            stokes_only: any(&|m| m.shifters().any(|own| !own.has_anti_stokes))
                || surfaces.iter().any(|surface| surface.is_stokes_only()),
            opaque: any(&Material::is_opaque),
            angles: surfaces.iter().any(|surface| surface.angles().len() > 1),
            own_knots,
            shortest_scattering_length: materials
                .iter()
                .map(scattering_length)
                .fold(f64::INFINITY, f64::min),
            matter: any(&|m| m.matter.is_some()),
            surfaces: SurfaceDispatch::new(surfaces, reemission),
        }
    }

    /// Adds the definitions that the files of `cl/photon/optics` expect, apart from the surface
    /// models' dispatch.
    pub fn define(&self, source: Source) -> Source {
        source
            .define("NEVER", format_args!("{NEVER:e}f"))
            .define("SURFACE_FIELDS", parameter_declarations())
            .switch("SCATTERING", self.rayleigh)
            .switch("K_TABLES", self.extinction_tables)
            .switch("PHASE", self.phase_functions)
            .switch("PHASE_TABLES", self.phase_tables)
            .switch("ANISOTROPY_TABLES", self.anisotropy_tables)
            .switch("VARYING", self.varying)
            .switch("BENDING", self.graded_index)
            .switch("REEMISSION", self.reemission)
            .switch("TWO_TERM_PHASE", self.two_term_phase)
            .switch("TWO_SHIFTERS", self.two_shifters)
            .switch("STOKES_ONLY", self.stokes_only)
            .switch("OPAQUE", self.opaque)
            .switch("ANGLES", self.angles)
            .switch("OWN_KNOTS", self.own_knots)
    }
}
