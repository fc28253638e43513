//! A lattice's planes as fields, for light to read and to write.
//!
//! Light needs the whole of a field on its own device. Unless the lattice lies there in one block,
//! light gets a copy, which is filled through the host.

use std::sync::{Arc, Mutex};

use crate::cluster::Ranks;
use crate::device::{Buffer, Device, lock};
use crate::error::Result;
use crate::field::Field;
use crate::lattice::geometry::{CellFlag, Region};
use crate::lattice::model::Scales;
use crate::lattice::partition::Block;
use crate::lattice::step::LevelView;
use crate::lattice::storage::Layout;
use crate::schedule::{Memory, Schedule, Task};

const LABEL: &str = "whole fields for the light";

/// A field's plane in each block.
type BlockPlanes = Vec<(Layout, Memory<u8>)>;

/// A field that has whole copies on some devices.
struct CopiedField {
    name: String,
    planes: BlockPlanes,
    copies: Vec<Field>,
}

impl CopiedField {
    fn fill(&self, ranks: &Ranks) -> Result<()> {
        let mut own = Vec::new();
        for (layout, plane) in &self.planes {
            layout.read_plane(plane.current(0), |row| {
                own.extend_from_slice(row);
                Ok(())
            })?;
        }
        let whole = ranks.concat(own)?;
        self.copies.iter().try_for_each(|copy| copy.values.current(0).write(0, &whole))
    }
}

/// The fields that have been copied so far. Tasks share the list, so they see later entries too.
#[derive(Default)]
pub struct SharedFields(Arc<Mutex<Vec<CopiedField>>>);

impl SharedFields {
    /// A field in SI on a device: the lattice's own plane if it lies there, and else a copy.
    pub fn field(
        &self,
        view: &LevelView<'_>,
        device: &Device,
        name: &str,
        scales: &Scales,
    ) -> Result<Field> {
        let (block, grid) = (&view.blocks[0], view.partition.grid);
        let (values, offset) = block.plane_of(name)?;
        let (scale, offset) = match name {
            "ux" | "uy" | "uz" => (scales.speed(), 0.0),
            "p" => (scales.pressure(), scales.reference_pressure()),
            _ => (1.0, offset),
        };
        let real_bytes = block.layout().precision.real_bytes();
        let own = Field {
            grid: scales.grid(grid.axes())?,
            values: values.clone(),
            pitch: block.layout().pitch(),
            wide: real_bytes == 8,
            scale,
            offset,
            solid: Some((block.flags.clone(), CellFlag::Solid as u8)),
        };
        if lies_on(view, device) {
            return Ok(own);
        }

        let mut fields = lock(&self.0);
        let index = fields.iter().position(|field| field.name == name).unwrap_or(fields.len());
        if index == fields.len() {
            let planes = planes_of(view.blocks, name)?;
            fields.push(CopiedField { name: name.to_owned(), planes, copies: Vec::new() });
        }
        let (copies, region) = (&mut fields[index].copies, Region::whole(grid.cells));
        let known = copies.iter().find(|copy| copy.values.current(0).device() == device).cloned();
        let values = match &known {
            Some(copy) => copy.values.clone(),
            None => Memory::in_place(device, LABEL, 1, region.len() * real_bytes)?,
        };
        let flags: Vec<u8> = view.map().solid_in(&region).into_iter().map(u8::from).collect();
        let solid = known.as_ref().and_then(|copy| copy.solid.clone());
        let solid = solid
            .map_or_else(|| Buffer::new(device, LABEL, flags.len()).map(|own| (own, 1)), Ok)?;
        solid.0.write(0, &flags)?;
        let copy = Field { values, pitch: grid.cells[0], solid: Some(solid), ..own };
        copies.extend(known.is_none().then(|| copy.clone()));
        fields[index].fill(view.partition.ranks()).map(|()| copy)
    }

    /// An input as a field on a device, and the work that scatters what is written there to the
    /// blocks.
    pub fn input(
        &self,
        view: &LevelView<'_>,
        device: &Device,
        name: &str,
        scales: &Scales,
    ) -> Result<(Field, Schedule)> {
        let was_copied = lock(&self.0).iter().any(|field| field.name == name);
        let field = self.field(view, device, name, scales)?;
        // A field that light only writes need not be gathered for it.
        lock(&self.0).pop_if(|field| !was_copied && field.name == name);
        if lies_on(view, device) {
            return Ok((field, Schedule::new()));
        }
        let (planes, whole) = (planes_of(view.blocks, name)?, field.values.current(0).clone());
        let scatter = Task::host(move || {
            planes.iter().try_for_each(|(layout, plane)| {
                let bytes = layout.precision.real_bytes();
                layout.write_plane(plane.current(0), |cells| {
                    whole.view(cells.start * bytes..cells.end * bytes)?.to_vec()
                })
            })
        });
        Ok((field, scatter.into()))
    }

    /// The task that brings all copies up to date.
    pub fn gather(&self, ranks: &Ranks) -> Task {
        let (fields, ranks) = (self.0.clone(), ranks.clone());
        Task::host(move || lock(&fields).iter().try_for_each(|field| field.fill(&ranks)))
    }
}

fn lies_on(view: &LevelView<'_>, device: &Device) -> bool {
    view.partition.block_count() == 1 && *device == view.blocks[0].device
}

fn planes_of(blocks: &[Block], name: &str) -> Result<BlockPlanes> {
    blocks
        .iter()
        .map(|block| Ok((block.layout().clone(), block.plane_of(name)?.0.clone())))
        .collect()
}
