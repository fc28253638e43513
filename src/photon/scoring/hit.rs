//! Detected photons.

use bytemuck::{Pod, Zeroable};

use crate::photon::record::Kinematics;
use crate::photon::vector::split;

/// `HitRecord` in `cl/photon/scoring/tally.cl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(in crate::photon) struct HitRecord {
    kinematics: Kinematics,
    pub number: u64,
    pub event: u32,
    solid: i32,
}

/// A detected photon, in SI.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Hit {
    /// Its event.
    pub event: u32,
    /// Its number within the event.
    pub number: u64,
    /// The index into [`Scene::solids`](crate::photon::Scene::solids) of the solid that detected
    /// it.
    pub solid: i32,
    /// The position at which it was detected.
    pub position: [f64; 3],
    /// The time at which it was detected.
    pub time: f32,
    /// Its direction of travel.
    pub direction: [f32; 3],
    /// Its wavelength in vacuum.
    pub wavelength: f32,
    /// What happened to it on the way: see [`history`](crate::photon::history).
    pub history: u32,
}

impl Hit {
    /// A host loop over fewer hits than this is not worth handing to another thread.
    pub(crate) const MIN_PER_THREAD: usize = 1 << 13;

    pub(in crate::photon) fn kinematics(&self) -> Kinematics {
        let (Self { time, direction, wavelength, history, .. }, [position, residual]) =
            (*self, split(self.position));
        Kinematics { position, time, residual, wavelength, direction, history }
    }

    pub(crate) fn to_words(self) -> [u64; 8] {
        bytemuck::cast(self.record())
    }

    pub(crate) fn from_words(words: [u64; 8]) -> Self {
        Self::from_record(bytemuck::cast(words))
    }

    pub(in crate::photon) fn record(&self) -> HitRecord {
        HitRecord {
            kinematics: self.kinematics(),
            number: self.number,
            event: self.event,
            solid: self.solid,
        }
    }

    pub(in crate::photon) fn from_record(
        HitRecord { kinematics, number, event, solid }: HitRecord,
    ) -> Self {
        let Kinematics { time, direction, wavelength, history, .. } = kinematics;
        Self {
            event,
            number,
            solid,
            position: kinematics.position(),
            time,
            direction,
            wavelength,
            history,
        }
    }
}

#[cfg(test)]
mod tests {
    use std::mem::offset_of;

    use super::*;
    use crate::photon::history;
    use crate::schedule::layout::{assert_shared, layout};

    #[test]
    fn the_device_lays_out_a_hit_as_the_host_does() {
        let mut hit = layout!(HitRecord as "HitRecord");
        hit.fields.extend(Kinematics::vectors(offset_of!(HitRecord, kinematics)));
        hit.fields.push(("name_solid", offset_of!(HitRecord, number), 16));
        assert_shared(history::prelude().include("photon/scoring/tally.cl"), &[hit]);
    }
}
