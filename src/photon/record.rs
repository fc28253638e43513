//! A photon as it is stored in device memory.

use bytemuck::{Pod, Zeroable};

/// The index that stands for no triangle, solid, volume, material or scene.
pub(super) const NONE: i32 = -1;

/// The work-group size of the photon kernels.
pub(super) const GROUP: usize = 64;

/// `WEIGHT_ONE` in `cl/photon/fixed_point.cl`.
pub(super) const WEIGHT_ONE: f64 = (1 << 30) as f64;

/// `PhotonRecord` in `cl/photon/photon.cl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct PhotonRecord {
    pub kinematics: Kinematics,
    pub polarization: [f32; 3],
    pub draws: u32,
    pub number: u64,
    pub event: u32,
    pub weight: f32,
    pub triangle: i32,
    pub solid: i32,
    pub volume: i32,
    pub scene: i32,
}

/// The fields that photons and hits have in common.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Kinematics {
    pub position: [f32; 3],
    pub time: f32,
    pub residual: [f32; 3],
    pub wavelength: f32,
    pub direction: [f32; 3],
    pub history: u32,
}

impl Kinematics {
    pub fn position(&self) -> [f64; 3] {
        [0, 1, 2].map(|k| f64::from(self.position[k]) + f64::from(self.residual[k]))
    }
}

#[cfg(test)]
impl Kinematics {
    /// The name, offset and size of each vector that holds these fields in the kernels.
    pub fn vectors(start: usize) -> [(&'static str, usize, usize); 3] {
        use std::mem::offset_of;
        [
            ("position_time", start + offset_of!(Self, position), 16),
            ("residual_wavelength", start + offset_of!(Self, residual), 16),
            ("direction_history", start + offset_of!(Self, direction), 16),
        ]
    }
}

#[cfg(test)]
mod tests {
    use std::mem::offset_of;

    use super::*;
    use crate::photon::history;
    use crate::schedule::layout::{assert_shared, layout};

    #[test]
    fn the_device_lays_out_a_photon_as_the_host_does() {
        let mut photon = layout!(PhotonRecord as "PhotonRecord");
        photon.fields.extend(Kinematics::vectors(offset_of!(PhotonRecord, kinematics)));
        photon.fields.extend([
            ("polarization_draws", offset_of!(PhotonRecord, polarization), 16),
            ("name", offset_of!(PhotonRecord, number), 16),
            ("last", offset_of!(PhotonRecord, triangle), 16),
        ]);
        assert_shared(history::prelude().include("photon/photon.cl"), &[photon]);
    }
}
