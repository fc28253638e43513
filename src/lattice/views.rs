//! A lattice's planes as fields, for light to read and to write.
//!
//! Light needs the whole of a field on its own device. Where the lattice does not lie there in one
//! block, it gets a mirror, which is filled through the host.

use std::sync::{Arc, Mutex};

use super::block::Block;
use super::formulas::fluid_fields;
use super::layout::{Flag, Layout};
use super::{Lattice, Scales};
use crate::device::{Buffer, Device, lock};
use crate::error::{Result, invalid, suggestion};
use crate::field::Field;
use crate::schedule::{Memory, Schedule, Task};

const LABEL: &str = "whole fields for the light";

/// A field, and its copies on devices.
pub(super) struct Mirror {
    name: String,
    /// Each block's part.
    parts: Vec<(Layout, Memory<u8>)>,
    copies: Vec<Field>,
}

pub(super) type Mirrors = Arc<Mutex<Vec<Mirror>>>;

impl Lattice {
    /// The names of the inputs, in the order in which they were added.
    pub fn input_names(&self) -> Vec<&str> {
        self.blocks[0].inputs.iter().map(|input| input.0.as_str()).collect()
    }

    /// A scalar, an input, or one of `ux`, `uy`, `uz` and `p` if the fluid is
    /// [published](super::LatticeBuilder::publish), in SI. It follows the lattice from step to step.
    ///
    /// Of a lattice in several blocks it is a whole copy on the first device, which follows whenever
    /// this is called or [`Lattice::gather_fields`] runs.
    pub fn field(&mut self, name: &str, scales: &Scales) -> Result<Field> {
        self.field_on(&self.blocks[0].device.clone(), name, scales)
    }

    /// The same on any device.
    pub fn field_on(&mut self, device: &Device, name: &str, scales: &Scales) -> Result<Field> {
        let (step, block) = (self.start()?, &self.blocks[0]);
        let (values, offset) = block.plane_of(name)?;
        let (scale, offset) = match name {
            "ux" | "uy" | "uz" => (scales.speed(), 0.0),
            "p" => (scales.pressure(), scales.reference_pressure()),
            _ => (1.0, offset),
        };
        let real_bytes = self.layout.precision.real_bytes();
        let view = Field {
            grid: scales.grid(self.size())?,
            values: values.clone(),
            pitch: block.layout.pitch(),
            wide: real_bytes == 8,
            scale,
            offset,
            solid: Some((block.flags.clone(), Flag::Solid as u8)),
        };
        if self.lies_on(device) {
            return Ok(view);
        }

        let mut mirrors = lock(&self.mirrors);
        let index = mirrors.iter().position(|mirror| mirror.name == name).unwrap_or(mirrors.len());
        if index == mirrors.len() {
            mirrors.push(Mirror {
                name: name.to_owned(),
                parts: self.parts_of(name)?,
                copies: Vec::new(),
            });
        }
        let (copies, region) = (&mut mirrors[index].copies, self.region());
        let known = copies.iter().find(|copy| copy.values.current(0).device() == device).cloned();
        let values = match &known {
            Some(copy) => copy.values.clone(),
            None => Memory::in_place(device, LABEL, 1, region.len() * real_bytes)?,
        };
        let flags: Vec<u8> = step.domain.solid_in(&region).into_iter().map(u8::from).collect();
        let solid = known.as_ref().and_then(|copy| copy.solid.clone());
        let solid = solid
            .map_or_else(|| Buffer::new(device, LABEL, flags.len()).map(|own| (own, 1)), Ok)?;
        solid.0.write(0, &flags)?;
        let copy = Field { values, pitch: self.size()[0], solid: Some(solid), ..view };
        copies.extend(known.is_none().then(|| copy.clone()));
        mirrors[index].fill(self.cluster.ranks()).map(|()| copy)
    }

    /// The work of bringing all whole copies of fields up to date. It waits for the queued steps.
    pub fn gather_fields(&self) -> Task {
        let (mirrors, ranks) = (self.mirrors.clone(), self.cluster.ranks().clone());
        Task::host(move || lock(&mirrors).iter().try_for_each(|mirror| mirror.fill(&ranks)))
    }

    /// An input as a field on a device, and the work of handing what is written there to the blocks.
    pub(crate) fn input_on(
        &mut self,
        device: &Device,
        name: &str,
        scales: &Scales,
    ) -> Result<(Field, Schedule)> {
        let was_seen = lock(&self.mirrors).iter().any(|mirror| mirror.name == name);
        let field = self.field_on(device, name, scales)?;
        // What light writes need not be gathered for it.
        lock(&self.mirrors).pop_if(|mirror| !was_seen && mirror.name == name);
        if self.lies_on(device) {
            return Ok((field, Schedule::new()));
        }
        let (parts, whole) = (self.parts_of(name)?, field.values.current(0).clone());
        let scatter = Task::host(move || {
            parts.iter().try_for_each(|(layout, plane)| {
                let bytes = layout.precision.real_bytes();
                layout.write_plane(plane.current(0), |cells| {
                    whole.view(cells.start * bytes..cells.end * bytes)?.to_vec()
                })
            })
        });
        Ok((field, scatter.into()))
    }

    /// Flips once in each step.
    pub(crate) fn clock(&self) -> &Memory<u8> {
        &self.blocks[0].fluid.memory
    }

    fn lies_on(&self, device: &Device) -> bool {
        self.block_count() == 1 && *device == self.blocks[0].device
    }

    fn parts_of(&self, name: &str) -> Result<Vec<(Layout, Memory<u8>)>> {
        let part = |block: &Block| Ok((block.layout.clone(), block.plane_of(name)?.0.clone()));
        self.blocks.iter().map(part).collect()
    }
}

impl Mirror {
    fn fill(&self, ranks: &crate::cluster::Ranks) -> Result<()> {
        let mut own = Vec::new();
        for (layout, plane) in &self.parts {
            layout.read_plane(plane.current(0), |row| {
                own.extend_from_slice(row);
                Ok(())
            })?;
        }
        let whole = ranks.concat(own)?;
        self.copies.iter().try_for_each(|copy| copy.values.current(0).write(0, &whole))
    }
}

impl Block {
    /// The plane of a field that a formula may name, and the value that its zero stands for.
    pub fn plane_of(&self, name: &str) -> Result<(&Memory<u8>, f64)> {
        let fluid = fluid_fields(self.layout.dimensions()).into_iter().zip(&self.published);
        let scalars =
            self.scalars.iter().map(|own| (&*own.scalar.name, &own.values, own.scalar.reference));
        let all: Vec<_> = (fluid.map(|(name, plane)| (name, plane, 0.0)))
            .chain(scalars)
            .chain(self.inputs.iter().map(|(name, plane)| (name.as_str(), plane, 0.0)))
            .collect();
        let hint = || suggestion(name, &all.iter().map(|field| field.0).collect::<Vec<_>>());
        let found = all.iter().find(|field| field.0 == name).map(|field| (field.1, field.2));
        found.ok_or_else(|| invalid!("the lattice has no field `{name}`; {}", hint()))
    }
}
