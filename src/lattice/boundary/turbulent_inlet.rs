//! Synthetic turbulence at an inlet: a frozen field that the mean flow carries through the face, by
//! Taylor's hypothesis.

use std::f64::consts::TAU;

use bytemuck::{Pod, Zeroable};
use glam::{DVec2, DVec3, IVec3};
use rayon::prelude::*;

use super::values::BoundaryValues;
use crate::error::{Result, require};
use crate::lattice::geometry::{CellOwner, Face, LinkFinder};
use crate::lattice::model::{FourierMode, SyntheticTurbulence};

/// `InletMode` in `cl/lattice/boundary/turbulent_inlet.cl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct InletMode {
    pub per_half_cell: [u32; 3],
    pub per_half_step: u32,
    pub phase: u32,
    pub amplitude: [f32; 3],
}

#[derive(Clone, Debug, PartialEq)]
pub struct TurbulentInlet {
    /// The root mean square of each component, over the local speed.
    pub intensity: f64,
    pub field: SyntheticTurbulence,
}

/// A link through the face.
struct FaceLink {
    at: DVec3,
    /// The volume that enters along it per unit of velocity.
    flux: DVec3,
}

impl TurbulentInlet {
    pub fn check(&self, dimensions: usize) -> Result<()> {
        let (intensity, axes) = (self.intensity, self.field.dimensions);
        require!(
            (0.0..=0.5).contains(&intensity),
            "a turbulence intensity is a share of the speed from 0 to 0.5, not {intensity}"
        );
        require!(axes == dimensions, "the turbulence has {axes} axes, and the grid {dimensions}");
        Ok(())
    }

    /// Each mode comes with a uniform one that cancels its flow rate through the face, which would
    /// otherwise send plane waves of sound into the domain.
    pub fn modes(
        &self,
        finder: LinkFinder<'_>,
        face: Face,
        values: &BoundaryValues,
    ) -> Vec<InletMode> {
        let (links, inward) = (links_through(finder, face), -face.outward().as_dvec3());
        let time = time_of_most_flow(&links, values);
        let velocities = Vec::from_iter(links.iter().map(|own| values.velocity_at(own.at, time)));
        let all = || links.iter().zip(&velocities);
        let area: f64 = links.iter().map(|own| own.flux.dot(inward)).sum();
        let convection = all().map(|(own, u)| own.flux.dot(*u)).sum::<f64>() / area * inward;
        let uniform: f64 = all().map(|(own, u)| u.length() * own.flux.dot(inward)).sum();
        if !uniform.is_normal() {
            return Vec::new();
        }
        let with_opposite = |mode: &FourierMode| {
            let flow_rate = all().map(|(own, u)| {
                let wave = DVec2::from_angle(mode.wavevector.dot(own.at) + mode.phase);
                u.length() * own.flux.dot(mode.amplitude) * wave
            });
            let mean = flow_rate.sum::<DVec2>() / uniform;
            let (phase, amplitude) = (mean.to_angle(), -mean.length() * inward);
            [*mode, FourierMode { wavevector: DVec3::ZERO, phase, amplitude }].map(|own| {
                InletMode {
                    per_half_cell: (own.wavevector / 2.0).to_array().map(in_fixed_point),
                    per_half_step: in_fixed_point(-mode.wavevector.dot(convection) / 2.0),
                    phase: in_fixed_point(own.phase),
                    amplitude: (self.intensity * own.amplitude).as_vec3().into(),
                }
            })
        };
        self.field.modes.par_iter().flat_map_iter(with_opposite).collect()
    }
}

fn in_fixed_point(angle: f64) -> u32 {
    (angle / TAU * 2f64.powi(32)).round() as i64 as u32
}

/// The links of the whole face, on all ranks.
fn links_through(finder: LinkFinder<'_>, face: Face) -> Vec<FaceLink> {
    let LinkFinder { map, descriptor } = finder;
    let is_fluid = |&cell: &[usize; 3]| {
        matches!(map.owner(cell.map(|n| n as i32).into()), CellOwner::Collision(_))
    };
    let of_cell = |cell| {
        let directions = descriptor.velocities().iter().zip(descriptor.weights());
        let entering = directions.filter(|own| IVec3::from(*own.0).dot(face.outward()) < 0);
        entering.map(move |(&c, weight)| {
            let c = IVec3::from(c).as_dvec3();
            FaceLink { at: DVec3::from(map.grid.centre_of(cell)) - c / 2.0, flux: 6.0 * weight * c }
        })
    };
    face.cells(map.grid.cells).filter(is_fluid).flat_map(of_cell).collect()
}

/// Among times that grow by a fifth from one to the next, the one at which the inlet is fastest.
fn time_of_most_flow(links: &[FaceLink], values: &BoundaryValues) -> f64 {
    let some = || links.iter().step_by((links.len() / 64) | 1);
    let speed = |time| some().map(|own| values.velocity_at(own.at, time).length()).sum::<f64>();
    let times = (0..100).map(|n| 1.2f64.powi(n)).map(|time| (time, speed(time)));
    times.fold((0.5, 0.0), |most, own| if own.1 > most.1 { own } else { most }).0
}
