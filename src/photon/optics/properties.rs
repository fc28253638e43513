//! The properties of a material or a surface that do not depend on the wavelength.

use bytemuck::{Pod, Zeroable};

use super::coverage::WavelengthCoverage;
use super::distribution::DistributionBuffer;
use super::material::Material;
use super::matter::MEV;
use super::phase_function::PhaseFunction;
use super::scintillation::Scintillation;
use super::surface::{PARAMETER_COUNT, Surface};
use super::voxel_media::VoxelMedia;
use crate::error::Result;

/// `Shifter` in `cl/photon/optics/tables.cl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Shifter {
    wavelength: u32,
    delay: u32,
    is_stokes_only: u32,
}

/// `MaterialProperties` in the same file.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct MaterialProperties {
    shifters: [Shifter; 2],
    light_yield: f32,
    birks: f32,
    resolution_scale: f32,
    components: u32,
    electrons: f32,
    excitation: f32,
    radiation_length: f32,
    anisotropy: f32,
    second_anisotropy: f32,
    second_share: f32,
    phase: u32,
    voxels: u32,
    is_opaque: u32,
}

/// `SurfaceProperties` in `cl/photon/optics/tables.cl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct SurfaceProperties {
    angles: u32,
    angle_count: i32,
    boundary: u32,
    parameters: [u32; PARAMETER_COUNT],
}

/// The size of `OpticalProperties` in words.
const WORDS: usize = {
    let (material, surface) = (size_of::<MaterialProperties>(), size_of::<SurfaceProperties>());
    (if surface > material { surface } else { material }) / size_of::<u32>()
};

/// `OpticalProperties` in `cl/photon/optics/tables.cl`: the union of those two.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub(super) struct OpticalProperties([u32; WORDS]);

impl OpticalProperties {
    pub fn of_material(
        material: &Material,
        coverage: &WavelengthCoverage,
        media: &VoxelMedia,
        distributions: &mut DistributionBuffer,
    ) -> Result<Self> {
        let mut own = MaterialProperties { voxels: media.start_of(material), ..Zeroable::zeroed() };
        own.is_opaque = material.is_opaque.into();
        let shifters = [&material.reemission, &material.second_reemission];
        for (record, shifter) in own.shifters.iter_mut().zip(shifters) {
            let Some(shifter) = shifter else { continue };
            *record = Shifter {
                wavelength: distributions.add(&coverage.admit(&shifter.wavelength)?)?,
                delay: distributions.add(&shifter.delay)?,
                is_stokes_only: (!shifter.has_anti_stokes).into(),
            };
        }
        [own.anisotropy, own.second_anisotropy, own.second_share] = match material.phase {
            PhaseFunction::HenyeyGreenstein(g) => [g, 0.0, 0.0],
            PhaseFunction::TwoTerm { forward, backward, backward_share } => {
                [forward, -backward, backward_share]
            }
            PhaseFunction::Table(_) => [0.0; 3],
        }
        .map(|value| value as f32);
        own.phase = material
            .phase
            .cosines()?
            .map_or(Ok(u32::MAX), |cosines| distributions.add(&cosines))?;
        if let Some(scintillation) = &material.scintillation {
            own.light_yield = (scintillation.light_yield * MEV) as f32;
            own.birks = (scintillation.birks * MEV) as f32;
            own.resolution_scale = scintillation.resolution_scale as f32;
            own.components = encode_components(scintillation, coverage, distributions)?;
        }
        if let Some(matter) = material.matter {
            own.electrons = (matter.density / 1e3 * matter.z_over_a) as f32;
            own.excitation = (matter.excitation / MEV) as f32;
            own.radiation_length = matter.radiation_length as f32;
        }
        Ok(Self::holding(own))
    }

    pub fn of_surface(
        surface: &Surface,
        coverage: &WavelengthCoverage,
        distributions: &mut DistributionBuffer,
    ) -> Result<Self> {
        Ok(Self::holding(SurfaceProperties {
            parameters: surface.encode_parameters(coverage, distributions)?,
            angles: distributions.extend(surface.angles().map(|angle| angle as f32)),
            angle_count: surface.angles().len() as i32,
            boundary: surface.boundary_tag(),
        }))
    }

    fn holding(member: impl Pod) -> Self {
        let (mut union, bytes) = (Self::zeroed(), bytemuck::bytes_of(&member));
        bytemuck::bytes_of_mut(&mut union)[..bytes.len()].copy_from_slice(bytes);
        union
    }
}

/// Returns the offset of the list of components.
fn encode_components(
    scintillation: &Scintillation,
    coverage: &WavelengthCoverage,
    distributions: &mut DistributionBuffer,
) -> Result<u32> {
    let total: f64 = scintillation.components.iter().map(|own| own.weight).sum();
    let (mut list, mut sum) = (Vec::new(), 0.0);
    for component in &scintillation.components {
        sum += component.weight;
        let wavelength = distributions.add(&coverage.admit(&component.wavelength)?)?;
        let delay = distributions.add(&component.delay)?;
        list.extend([(sum / total) as f32, f32::from_bits(wavelength), f32::from_bits(delay)]);
    }
    Ok(distributions.extend(list))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::photon::Scene;
    use crate::schedule::layout::{assert_shared, layout};

    #[test]
    fn the_device_lays_out_optical_properties_as_the_host_does() {
        let material = layout!(MaterialProperties as "MaterialProperties" {
            shifters, light_yield, birks, resolution_scale, components, electrons, excitation,
            radiation_length, anisotropy, second_anisotropy, second_share, phase, voxels, is_opaque
        });
        let layouts = [
            material,
            layout!(Shifter as "Shifter" { wavelength, delay, is_stokes_only }),
            layout!(SurfaceProperties as "SurfaceProperties" { angles, angle_count, boundary, parameters }),
            layout!([u32; PARAMETER_COUNT] as "SurfaceParameters"),
            layout!(OpticalProperties as "OpticalProperties"),
        ];
        assert_shared(Scene::empty().source().include("photon/optics/tables.cl"), &layouts);
    }
}
