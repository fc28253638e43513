//! The properties of a material or a surface that do not depend on the wavelength.

use bytemuck::{Pod, Zeroable};

use super::coverage::WavelengthCoverage;
use super::distribution::DistributionBuffer;
use super::material::Material;
use super::matter::MEV;
use super::phase_function::PhaseFunction;
use super::surface::{PARAMETER_COUNT, Surface};
use super::voxel_media::VoxelMedia;
use crate::error::Result;

/// `MaterialProperties` in `cl/photon/optics/tables.cl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct MaterialProperties {
    reemission_wavelength: u32,
    reemission_delay: u32,
    light_yield: f32,
    birks: f32,
    scintillation_wavelength: u32,
    scintillation_delay: u32,
    electrons: f32,
    excitation: f32,
    radiation_length: f32,
    anisotropy: f32,
    phase: u32,
    voxels: u32,
}

/// `SurfaceProperties` in `cl/photon/optics/tables.cl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct SurfaceProperties {
    angles: u32,
    angle_count: i32,
    parameters: [u32; PARAMETER_COUNT],
}

/// The size of `OpticalProperties` in words. It grows once the surface parameters fill its reserve.
const WORDS: usize = {
    let (reserved, surface) = (15, size_of::<SurfaceProperties>() / size_of::<u32>());
    if surface > reserved { surface } else { reserved }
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
        if let Some(reemission) = &material.reemission {
            own.reemission_wavelength =
                distributions.add(&coverage.admit(&reemission.wavelength)?)?;
            own.reemission_delay = distributions.add(&reemission.delay)?;
        }
        if let PhaseFunction::HenyeyGreenstein(g) = material.phase {
            own.anisotropy = g as f32;
        }
        own.phase = material
            .phase
            .cosines()?
            .map_or(Ok(u32::MAX), |cosines| distributions.add(&cosines))?;
        if let Some(scintillation) = &material.scintillation {
            own.light_yield = (scintillation.light_yield * MEV) as f32;
            own.birks = (scintillation.birks * MEV) as f32;
            own.scintillation_wavelength =
                distributions.add(&coverage.admit(&scintillation.wavelength)?)?;
            own.scintillation_delay = distributions.add(&scintillation.delay)?;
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
        }))
    }

    fn holding(member: impl Pod) -> Self {
        let (mut union, bytes) = (Self::zeroed(), bytemuck::bytes_of(&member));
        bytemuck::bytes_of_mut(&mut union)[..bytes.len()].copy_from_slice(bytes);
        union
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::photon::Scene;
    use crate::schedule::layout::{assert_shared, layout};

    #[test]
    fn the_device_lays_out_optical_properties_as_the_host_does() {
        let material = layout!(MaterialProperties as "MaterialProperties" {
            reemission_wavelength, reemission_delay, light_yield, birks, scintillation_wavelength,
            scintillation_delay, electrons, excitation, radiation_length, anisotropy, phase, voxels
        });
        let layouts = [
            material,
            layout!(SurfaceProperties as "SurfaceProperties" { angles, angle_count, parameters }),
            layout!([u32; PARAMETER_COUNT] as "SurfaceParameters"),
            layout!(OpticalProperties as "OpticalProperties"),
        ];
        assert_shared(Scene::empty().source().include("photon/optics/tables.cl"), &layouts);
    }
}
