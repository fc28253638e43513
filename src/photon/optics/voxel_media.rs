//! Materials that vary with position, on voxel grids that the device fills from formulas.

use std::collections::HashMap;

use bytemuck::{Pod, Zeroable};
use glam::DVec3;

use super::entry::OpticalEntry;
use super::index_jump::IndexJump;
use super::material::Material;
use crate::device::{Buffer, Device, Program, Range, Source};
use crate::error::{Result, invalid, require, suggestion};
use crate::field::{Field, Grid};
use crate::formula::{Emitter, Formula};
use crate::mesh::Bounds;
use crate::photon::vector::float4;
use crate::schedule::{Launch, Schedule, Task};
use crate::text;

/// The number of cells along the longest side of a material whose formulas use no field.
const CELLS: f64 = 128.0;
/// The number of vectors before a grid's cells. See `voxels_at` in
/// `cl/photon/optics/voxel_media.cl`.
const HEADER: usize = 3;

/// `FieldMapping` in `cl/photon/optics/fill_voxels.cl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct FieldMapping {
    first: [f32; 4],
    step: [f32; 4],
    size: [i32; 4],
}

struct VoxelMedium {
    material: Material,
    grid: Grid,
    start: usize,
}

pub(in crate::photon) struct VoxelMedia {
    media: Vec<VoxelMedium>,
    /// The positions in `media`, by the material's fingerprint.
    numbers: HashMap<u64, Vec<usize>>,
    pub voxels: Buffer<[f32; 4]>,
    /// A cell whose value is not physical, and a code for the material and the property.
    fault: Buffer<[i32; 4]>,
    pub refresh: Schedule,
}

impl VoxelMedia {
    /// `places` has each varying material with the boxes that it fills. `require_resolved` takes
    /// the name and the size of a cell, and fails if the scene's precision cannot resolve it.
    pub fn new(
        device: &Device,
        places: &[(Vec<Bounds>, &Material)],
        fields: &[(String, Field)],
        origin: DVec3,
        require_resolved: impl Fn(&str, [f64; 3]) -> Result<()>,
    ) -> Result<Self> {
        let (mut regions, mut numbers) = (Vec::<(&Material, Vec<Bounds>)>::new(), HashMap::new());
        for &(ref boxes, material) in places {
            let alike: &mut Vec<usize> = numbers.entry(fingerprint(material)).or_default();
            match alike.iter().find(|&&number| regions[number].0 == material) {
                Some(&number) => regions[number].1.extend(boxes),
                None => {
                    alike.push(regions.len());
                    regions.push((material, boxes.clone()));
                }
            }
        }
        let (mut media, mut end) = (Vec::new(), 1);
        for (material, boxes) in regions {
            let grid =
                grid_for(material, Bounds::around(boxes.iter().flat_map(Bounds::corners)), fields)
                    .map_err(|error| error.within(format_args!("material `{}`", material.name)))?;
            require_resolved(&format!("a cell of `{}`", material.name), grid.spacing())?;
            media.push(VoxelMedium { material: material.clone(), grid, start: end });
            end += HEADER + grid.cell_count();
        }
        require!(u32::try_from(end).is_ok(), "the varying materials have over 2^32 cells");
        let (voxels, fault) = (
            Buffer::new(device, "varying materials", end)?,
            Buffer::zeroed(device, "varying materials", 1)?,
        );
        let all = Self { media, numbers, voxels, fault, refresh: Schedule::new() };
        let refresh = (0..all.media.len()).try_fold(Schedule::new(), |refresh, number| {
            all.fill(number, origin, fields).map(|fill| refresh.then(fill))
        })?;
        Ok(Self { refresh, ..all })
    }

    /// The offset of the material's grid, or zero if it does not vary.
    pub fn start_of(&self, material: &Material) -> u32 {
        let alike = self.numbers.get(&fingerprint(material)).into_iter().flatten();
        let mut media = alike.map(|&number| &self.media[number]);
        media.find(|medium| medium.material == *material).map_or(0, |medium| medium.start as u32)
    }

    /// Waits for the queued work, and fails if a formula has given a value that is not physical.
    pub fn require_physical(&self) -> Result<()> {
        let [x, y, z, code] = if self.media.is_empty() {
            [0; 4]
        } else {
            self.fault.to_vec()?[0].map(|n| n as usize)
        };
        let Some(code) = code.checked_sub(1) else { return Ok(()) };
        let VoxelMedium { material, grid, .. } = &self.media[code / 3];
        let (what, at) = (
            ["index", "absorption", "scattering"][code % 3],
            text::point(&grid.center_of([x, y, z])),
        );
        self.fault.clear()?;
        Err(invalid!(
            "material `{}`: the formula of its {what} is negative or not finite at {at} m",
            material.name
        ))
    }

    /// Refreshes the voxels, and finds the largest jump in each graded index that has one.
    pub fn index_jumps(&self) -> Result<Vec<IndexJump>> {
        let graded = || self.media.iter().filter(|medium| medium.material.has_graded_index());
        if graded().next().is_some() {
            self.refresh.run(1).and_then(|()| self.require_physical())?;
        }
        let find = |VoxelMedium { material, grid, start }: &VoxelMedium| {
            IndexJump::find(material, grid, &self.voxels, *start).transpose()
        };
        graded().filter_map(find).collect()
    }

    fn fill(&self, number: usize, origin: DVec3, fields: &[(String, Field)]) -> Result<Task> {
        let (VoxelMedium { material, grid, start }, device) =
            (&self.media[number], self.voxels.device());
        let (low, spacing) = (DVec3::from(grid.corners()[0]), DVec3::from(grid.spacing()));
        let [nx, ny, nz] = grid.cells().map(|cells| f32::from_bits(cells as u32 - 1));
        let bends = material.has_graded_index();
        let header =
            [float4(low - origin, bends.into()), float4(spacing.recip(), 0.0), [nx, ny, nz, 0.0]];
        self.voxels.write(*start, &header)?;

        let field = |name: &str| fields.iter().find(|field| field.0 == name).map(|field| &field.1);
        let in_cells = |name: &str| match ["x", "y", "z"].iter().position(|&axis| axis == name) {
            Some(k) => (spacing[k], low[k] + spacing[k] / 2.0),
            None => field(name).map_or((1.0, 0.0), |field| (field.scale, field.offset)),
        };
        let (own, mut emitter) = ([material.index.at(0.0), 0.0, 0.0], Emitter::default());
        let changes = material
            .formulas
            .iter()
            .zip(own)
            .map(|(formula, own)| formula.as_ref().map_or(0.0.into(), |f| f.less(own)));
        let text: Vec<String> =
            changes.map(|change| emitter.emit(&change.remapped(in_cells))).collect();
        let used: Vec<&Field> = emitter.fields.iter().filter_map(|name| field(name)).collect();

        let double = device.info().has_f64;
        let source = Source::new().switch("DOUBLE", double).define("FORMULAS", text.join(", "));
        let source = source.define(
            "FOR_FIELDS(DO)",
            (0..used.len()).map(|k| format!("DO({k}) ")).collect::<String>(),
        );
        let source = used.iter().enumerate().fold(source, |source, (k, field)| {
            source.define(&format!("FIELD_TYPE_{k}"), if field.wide { "double" } else { "float" })
        });
        let program = Program::build(device, &source.include("photon/optics/fill_voxels.cl"))?;
        let mapping = |field: &&Field| {
            let (own, [nx, ny, nz]) = (DVec3::from(field.grid.spacing()), field.grid.cells());
            let first = (low + spacing / 2.0 - DVec3::from(field.grid.corners()[0])) / own;
            FieldMapping {
                first: float4(first, 0.0),
                step: float4(spacing / own, 0.0),
                size: [nx, ny, nz, field.pitch].map(|n| n as i32),
            }
        };
        let label = "varying materials";
        let numbers: Vec<u8> = match double {
            true => bytemuck::cast_slice(&emitter.numbers).to_vec(),
            false => {
                emitter.numbers.iter().flat_map(|&number| (number as f32).to_ne_bytes()).collect()
            }
        };
        let (numbers, mappings) = (
            Buffer::from_slice(device, label, &numbers)?,
            used.iter().map(mapping).collect::<Vec<_>>(),
        );
        let (flags, solid) = used
            .first()
            .and_then(|field| field.solid.as_ref())
            .map_or((&numbers, -1), |solid| (&solid.0, solid.1.into()));
        let launch = Launch::new(&program, "fill_voxels", Range::grid(grid.cells(), [32, 2, 1]))
            .buffer(&self.voxels);
        let launch = launch
            .value(*start as u64)
            .buffer(&self.fault)
            .value(number as i32)
            .value((1e-3 - own[0]) as f32);
        let launch = launch
            .buffer(&numbers)
            .buffer(&Buffer::from_slice(device, label, &mappings)?)
            .buffer(flags)
            .value::<i32>(solid);
        used.iter().fold(launch, |launch, field| launch.current(&field.values)).builtin()
    }
}

fn fingerprint(material: &Material) -> u64 {
    OpticalEntry::Material(material).fingerprint()
}

/// The grid of the first field that the material uses, or else a grid over the region that it
/// fills.
fn grid_for(material: &Material, bounds: Bounds, fields: &[(String, Field)]) -> Result<Grid> {
    let (formulas, known) = (
        || material.formulas.iter().flatten(),
        Vec::from_iter(fields.iter().map(|field| &field.0)),
    );
    let grid_of = |name: &str| {
        let found = fields.iter().find(|field| field.0 == name);
        found
            .map(|field| field.1.grid)
            .ok_or_else(|| invalid!("there is no field `{name}`; {}", suggestion(name, &known)))
    };
    let grids = formulas().flat_map(Formula::fields).map(grid_of).collect::<Result<Vec<_>>>()?;
    if let (Some(&grid), None) = (grids.first(), material.cell) {
        return Ok(grid);
    }
    let size = bounds.size();
    let varies =
        |k: usize| !grids.is_empty() || formulas().any(|formula| formula.uses(["x", "y", "z"][k]));
    let cell = material
        .cell
        .unwrap_or((0..3).filter(|&k| varies(k)).map(|k| size[k]).fold(0.0, f64::max) / CELLS);
    Grid::new(
        bounds.min,
        bounds.max,
        [0, 1, 2].map(|k| if varies(k) { (size[k] / cell - 1e-6).ceil() as usize } else { 1 }),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    use crate::schedule::layout::{assert_shared, layout};

    #[test]
    fn the_device_lays_out_a_field_mapping_as_the_host_does() {
        assert_shared(
            Source::new()
                .switch("DOUBLE", false)
                .define("FORMULAS", "0, 0, 0")
                .define("FOR_FIELDS(DO)", "")
                .include("photon/optics/fill_voxels.cl"),
            &[layout!(FieldMapping as "FieldMapping" { first, step, size })],
        );
    }
}
