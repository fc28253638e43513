//! Generates the definitions by which `cl/photon/optics/surface/dispatch.cl` calls the models.

use super::MODELS;
use super::definition::Surface;
use super::model::{Compiled, SurfaceModel, SurfaceRole};
use super::tabulation::{LANES, drawn_models, tables_per_angle, tag_of};
use crate::device::Source;

/// The surface models that a scene's kernel is compiled with.
pub(in crate::photon) struct SurfaceDispatch(Vec<&'static SurfaceModel>);

impl SurfaceDispatch {
    /// `reemission` says whether any material or surface of the scene re-emits.
    pub fn new(surfaces: &[&Surface], reemission: bool) -> Self {
        let is_compiled = |model: &&SurfaceModel| match model.compiled {
            Compiled::Always => true,
            Compiled::IfUsed => surfaces.iter().any(|surface| surface.uses(model)),
            Compiled::WithReemission => reemission,
        };
        Self(MODELS.iter().copied().filter(is_compiled).collect())
    }

    /// Adds the lists of the models, a switch `HAS_NAME` for each, and their kernel files.
    pub fn append_to(&self, source: Source) -> Source {
        let [mut all, mut ending, mut scattering, mut specular] = [const { String::new() }; 4];
        let (mut previous, mut last_ending, mut tables) = ("", "", 0);
        for (column, model) in drawn_models().enumerate().filter(|own| self.0.contains(&own.1)) {
            let name = model.name;
            all += &format!("DO({name}, {}, s{}) ", column / LANES, column % LANES);
            match model.role {
                SurfaceRole::Ending(_) => {
                    ending += &format!("DO({name}) ");
                    last_ending = name;
                }
                SurfaceRole::Scattering(_) => scattering += &format!("DO({name}, {previous}) "),
                SurfaceRole::Specular(_) => specular += &format!("DO({name}) "),
                SurfaceRole::Interface
                | SurfaceRole::Roughness
                | SurfaceRole::Boundary(_)
                | SurfaceRole::Finish
                | SurfaceRole::Reflectivity
                | SurfaceRole::Acceptance => {}
            }
            (previous, tables) = (name, column / LANES + 1);
        }
        let boundaries = self.0.iter().filter(|own| matches!(own.role, SurfaceRole::Boundary(_)));
        let boundaries = boundaries.map(|model| format!("DO({}, {}) ", model.name, tag_of(model)));
        let source = source
            .define("BOUNDARY_MODELS(DO)", boundaries.collect::<String>())
            .define("SURFACE_MODELS(DO)", all)
            .define("SURFACE_TABLES", tables_per_angle())
            .define("LOADED_SURFACE_TABLES", tables)
            .define("ENDING_MODELS(DO)", ending)
            .define("LAST_ENDING_MODEL", last_ending)
            .define("SCATTERING_MODELS(DO)", scattering)
            .define("SPECULAR_MODELS(DO)", specular);
        let source = MODELS.iter().fold(source, |source, model| {
            source.switch(&format!("HAS_{}", model.name.to_uppercase()), self.0.contains(model))
        });
        // The microfacet loop calls the specular models, so `dispatch.cl` includes it after them.
        let files = self.0.iter().filter(|model| model.role != SurfaceRole::Roughness);
        files.fold(source, |source, model| source.include(model.kernel))
    }
}

/// The body of the kernels' `SurfaceParameters`.
pub(in crate::photon) fn parameter_declarations() -> String {
    MODELS.iter().flat_map(|model| model.parameters).map(|field| format!("{field}; ")).collect()
}
