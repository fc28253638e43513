//! A lamp as the kernels read it.

use bytemuck::{Pod, Zeroable};

/// The tag of a source whose photons another kernel emits. It is the tag of a zeroed record.
pub(super) const NOT_A_LAMP: u32 = 0;

/// `Lamp` in `cl/photon/source/lamp.cl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct LampRecord {
    pub position: [f32; 4],
    pub residual: [f32; 4],
    pub direction: [f32; 4],
    pub polarization: [f32; 4],
    pub half_axes: [[f32; 4]; 3],
    pub model: u32,
    pub wavelength: u32,
    pub time: u32,
    pub detail: u32,
    pub profile: u32,
    pub unused: [u32; 3],
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::device::Source;
    use crate::schedule::layout::{assert_shared, layout};

    #[test]
    fn the_device_lays_out_a_lamp_as_the_host_does() {
        assert_shared(
            Source::new().include("photon/source/lamp.cl"),
            &[layout!(LampRecord as "Lamp" {
                position, residual, direction, polarization, half_axes, model, wavelength, time,
                detail, profile; unused
            })],
        );
    }
}
