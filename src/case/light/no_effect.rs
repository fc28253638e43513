//! Warnings for keys of materials and surfaces that are valid, and that in this case have no effect.

use super::scene::{Optics, OpticsTables};
use crate::case::context::Context;
use crate::error::Result;
use crate::gdml::hint;
use crate::photon::Emission;

pub(super) fn review_optics(
    context: &Context<'_>,
    tables: &OpticsTables<'_>,
    optics: &Optics<'_>,
    emission: &Emission,
) -> Result<()> {
    // Particles may be among the sources that come later.
    let is_open = context.inputs.awaits_photons && emission.is_empty();
    let has_gun = is_open || emission.has_gun();
    let deposits = is_open || emission.steps().any(|step| step.deposit > 0.0);
    let materials = tables.materials.each(|_, material| material.table())?;
    for (table, (_, material)) in materials.into_iter().zip(&optics.materials) {
        if !material.absorbs() {
            let reason = "only absorbed photons are re-emitted; add an `absorption_length`";
            context.warn_of_no_effect(table.reemission().get(), reason);
        }
        if !material.is_turbid() {
            context.warn_of_no_effect(table.scattering().get(), "its `length` is infinite");
        }
        if !has_gun {
            let reason = "it acts only on a `gun`, and no source is one";
            context.warn_of_no_effect(table.matter().get(), reason);
        }
        let slows_gun = has_gun && material.has_matter();
        if !deposits && !slows_gun {
            let reason = "no particle deposits energy here; that takes steps with a `deposit`, or a `gun` and `matter`";
            context.warn_of_no_effect(table.scintillation().get(), reason);
        }
    }
    let surfaces = tables.surfaces.each(|_, surface| surface.table())?;
    for (table, (_, surface)) in surfaces.into_iter().zip(&optics.surfaces) {
        if !surface.detects() {
            context.warn_of_no_effect(table.numerical_aperture().get(), "it detects nothing");
            context.warn_of_no_effect(table.facing().get(), "it detects nothing");
        }
        if !surface.has_specular_share() {
            let reason = "no photon is left for specular reflection or the Fresnel interface";
            context.warn_of_no_effect(table.roughness().get(), reason);
        }
    }
    Ok(())
}

/// A misspelt name would override nothing in a GDML file.
pub(super) fn review_detector(
    context: &Context<'_>,
    tables: &OpticsTables<'_>,
    optics: &Optics<'_>,
    emission: &Emission,
) -> Result<()> {
    let Some((detector, gdml)) = tables.detector.as_ref().zip(optics.gdml.as_ref()) else {
        return Ok(());
    };
    let reason =
        |what, hint| format!("no body names it, and the GDML file has no such {what}; {hint}");
    for (name, value) in tables.materials.each(|name, value| Ok((name, value)))? {
        if !gdml.has_material(name) && !optics.is_named("material", name) {
            context.warn_of_no_effect(
                Some(value),
                reason("material", hint(name, gdml.material_names())),
            );
        }
    }
    for (name, value) in tables.surfaces.each(|name, value| Ok((name, value)))? {
        if !gdml.has_surface(name) && !optics.is_named("surface", name) {
            context.warn_of_no_effect(
                Some(value),
                reason("surface", hint(name, gdml.surface_names())),
            );
        }
    }
    let opaque = Vec::from_iter(gdml.opaque_materials());
    if !opaque.is_empty() {
        context.fact("opaque", format!("`{}`, for want of a RINDEX", opaque.join("`, `")));
    }
    let lacking = Vec::from_iter(gdml.materials_without_matter());
    if emission.has_gun() && !lacking.is_empty() {
        let names = lacking.join("`, `");
        context.warn(detector.table.location, format_args!(
            "the gun's particles lose no energy in `{names}`, whose composition is unknown; give each a `matter` in a [material.NAME] with `amend = true`"
        ));
    }
    Ok(())
}
