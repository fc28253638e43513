//! The part of a lattice that lies on one device: some whole layers across its last axis.

use bytemuck::{Pod, Zeroable};

use super::layout::Layout;
use super::populations::Populations;
use super::scalar::Carried;
use super::{LatticeBuilder, Region};
use crate::device::{Buffer, Device, MemoryPlan};
use crate::error::{Error, Result};
use crate::schedule::Memory;

/// `Alarm` in `cl/lattice/alarm.cl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Alarm {
    pub step: u64,
    pub cell: [u32; 3],
    pub culprit: u32,
}

pub(super) struct Block {
    pub device: Device,
    pub layout: Layout,
    pub fluid: Populations,
    pub scalars: Vec<Carried>,
    /// The planes of `cl/lattice/published.cl`.
    pub published: Vec<Memory<u8>>,
    /// Planes that others write, by name.
    pub inputs: Vec<(String, Memory<u8>)>,
    /// For the density, the velocity and each scalar: the mean, and the sum of the squares about it.
    pub averages: Vec<[Buffer<u8>; 2]>,
    pub flags: Buffer<u8>,
    pub staging: Buffer<u8>,
    pub alarm: Buffer<Alarm>,
}

impl Block {
    /// Adds what [`Block::new`] allocates.
    pub fn plan(layout: &Layout, builder: &LatticeBuilder, plan: &mut MemoryPlan) {
        plan.add("populations", layout.population_bytes());
        plan.add("flags", layout.padded_cells() as u64);
        plan.add("field staging", layout.staging_bytes() as u64);
        let scalars = builder.scalars.len();
        let planes = (builder.published_planes() + builder.inputs.len() + 2 * scalars) as u64;
        if planes > 0 {
            let each = layout.for_scalars().population_bytes();
            plan.add("scalars", each.saturating_mul(scalars as u64));
            plan.add("scalars", planes.saturating_mul(layout.field_bytes() as u64));
        }
    }

    pub fn new(device: &Device, layout: Layout, builder: &LatticeBuilder) -> Result<Self> {
        let plane = || Memory::in_place(device, "scalars", 1, layout.field_bytes());
        let scalars = builder.scalars.iter().map(|scalar| Carried::new(device, &layout, scalar));
        let inputs = builder.inputs.iter().map(|name| Ok((name.clone(), plane()?)));
        Ok(Self {
            fluid: Populations::new(device, "populations", layout.clone())?,
            scalars: scalars.collect::<Result<_>>()?,
            published: (0..builder.published_planes()).map(|_| plane()).collect::<Result<_>>()?,
            inputs: inputs.collect::<Result<_>>()?,
            averages: Vec::new(),
            flags: Buffer::new(device, "flags", layout.padded_cells())?,
            staging: Buffer::new(device, "field staging", layout.staging_bytes())?,
            alarm: Buffer::zeroed(device, "flags", 1)?,
            device: device.clone(),
            layout,
        })
    }

    /// Its own cells.
    pub fn region(&self) -> Region {
        Region::layers(self.layout.size, self.layout.last(), self.layout.layers.clone())
    }

    /// The fluid's, then each scalar's.
    pub fn all_populations(&self) -> impl Iterator<Item = &Populations> {
        [&self.fluid].into_iter().chain(self.scalars.iter().map(|carried| &carried.populations))
    }

    pub fn divergence(&self, step: u64, cell: [usize; 3], scalar: Option<usize>) -> Error {
        let advice = match scalar {
            Some(_) => "; check its formulas, or raise its diffusivity",
            None => "; move the relaxation time away from 0.5, or lower the speed",
        };
        Error::Diverged {
            step,
            cell: cell[..self.layout.dimensions()].to_vec(),
            scalar: scalar.map(|index| self.scalars[index].scalar.name.clone()),
            advice: advice.to_owned(),
        }
    }
}
