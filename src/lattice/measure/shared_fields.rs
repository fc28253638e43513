//! A lattice's planes as fields, for light to read and to write.
//!
//! Light needs the whole of a field on its own device. Unless the lattice lies there in one dense block,
//! light gets a copy, which is filled through the host.

use std::ops::Range;
use std::sync::{Arc, Mutex};

use crate::cluster::Ranks;
use crate::device::{Buffer, Device, lock};
use crate::error::Result;
use crate::field::Field;
use crate::lattice::geometry::{CellRun, GridSize, Region};
use crate::lattice::model::Scales;
use crate::lattice::partition::Block;
use crate::lattice::step::LevelView;
use crate::lattice::storage::CellFlag;
use crate::schedule::{Memory, Schedule, Task};

const LABEL: &str = "whole fields for the light";

/// A field that has whole copies on some devices.
struct CopiedField {
    name: String,
    blocks: Vec<Block>,
    copies: Vec<Field>,
}

impl CopiedField {
    fn fill(&self, ranks: &Ranks) -> Result<()> {
        let layout = self.blocks[0].layout();
        let (grid, bytes) = (layout.subdomain.grid, layout.precision.real_bytes());
        let mut whole = vec![0; (grid.cell_count() * bytes).next_multiple_of(8)];
        for block in &self.blocks {
            let plane = block.plane_of(&self.name)?.0.current(0);
            for chunk in block.chunks(block.layout().stored_runs(), bytes) {
                let values = block.read_plane(plane, &chunk)?;
                let mut rest = &values[..];
                for run in &chunk.runs {
                    let own;
                    (own, rest) = rest.split_at(run.len() * bytes);
                    whole[bytes_of(run, grid, bytes)].copy_from_slice(own);
                }
            }
        }
        ranks.sum(&mut whole)?;
        let whole = &whole[..grid.cell_count() * bytes];
        self.copies.iter().try_for_each(|copy| copy.values.current(0).write(0, whole))
    }
}

/// Where a run lies in a whole copy with this many bytes for each cell.
fn bytes_of(run: &CellRun, grid: GridSize, bytes: usize) -> Range<usize> {
    let row = grid.row_number(run.y, run.z) * grid.cells[0];
    (row + run.start) * bytes..(row + run.end) * bytes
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
            let blocks = view.blocks.to_vec();
            fields.push(CopiedField { name: name.to_owned(), blocks, copies: Vec::new() });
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
        let (blocks, name, whole) = (view.blocks.to_vec(), name.to_owned(), field.values.clone());
        let scatter = Task::host(move || {
            let whole = whole.current(0).to_vec()?;
            blocks.iter().try_for_each(|block| scatter(&whole, block, &name))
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
    let block = &view.blocks[0];
    view.partition.block_count() == 1 && block.layout().tiles.is_none() && *device == block.device
}

/// Writes a block's part of a whole copy into its plane of this name.
fn scatter(whole: &[u8], block: &Block, name: &str) -> Result<()> {
    let (layout, plane) = (block.layout(), block.plane_of(name)?.0.current(0));
    let bytes = layout.precision.real_bytes();
    block.chunks(layout.stored_runs(), bytes).try_for_each(|chunk| {
        let runs = chunk.runs.iter().map(|run| &whole[bytes_of(run, layout.subdomain.grid, bytes)]);
        block.write_plane(plane, &chunk, &Vec::from_iter(runs).concat())
    })
}
