//! `[flow.output]`: fields for ParaView, and pictures of a slice.

use ndarray::{Array2, ArrayD};

use super::Grid;
use crate::case::document::Node;
use crate::case::values::{Table, demand};
use crate::error::Result;
use crate::lattice::{Lattice, Precision, Region};
use crate::output::{self, Axis, Background, Folder, ImageFile, Map, Number};
use crate::text::figure;
use crate::units::Dimension;

const FIELDS: [&str; 3] = ["velocity", "pressure", "vorticity"];
const PICTURES: [&str; 6] = ["speed", "pressure", "vorticity", "ux", "uy", "uz"];
/// Fields go to the writer in slabs of about this many cells, and this many slabs may wait.
const SLAB_CELLS: usize = 1 << 21;
const WAITING_SLABS: usize = 24;
const MOST_PIXELS: usize = 1200;

#[derive(Debug)]
pub(super) struct Output {
    fields: Vec<&'static str>,
    pictures: Vec<&'static str>,
    pub every: Option<u64>,
    stride: usize,
    /// The axis across the pictures' slice, and its cell along that axis.
    slice: (usize, usize),
}

impl Output {
    pub fn read(flow: Table<'_>, grid: &Grid) -> Result<Self> {
        let (fields, pictures) = (FIELDS[..2].to_vec(), PICTURES[..1].to_vec());
        let middle = (2, grid.size.get(2).map_or(0, |cells| cells / 2));
        let Some(table) = flow.optional("output", |node| {
            node.table(&["fields", "pictures", "every", "stride", "slice"])
        })?
        else {
            flow.note_default(
                "output",
                serde_json::json!({ "fields": fields, "pictures": pictures }),
            );
            return Ok(Self { fields, pictures, every: None, stride: 1, slice: middle });
        };
        let names = |node: &Node, kind: &str, known: &[&'static str]| {
            let mut names = Vec::new();
            for item in node.list()? {
                let name = item.one_of(kind, known)?;
                demand!(item, !names.contains(&name), "`{name}` is listed twice");
                names.push(name);
            }
            Ok(names)
        };
        Ok(Self {
            fields: table.or("fields", fields, |node| names(node, "field", &FIELDS))?,
            pictures: table.or("pictures", pictures, |node| {
                names(node, "picture", &PICTURES[..3 + grid.dimensions()])
            })?,
            every: table.optional("every", |node| grid.interval(node))?,
            stride: table.or("stride", 1, |node| node.count(1..=1 << 20))? as usize,
            slice: table.optional("slice", |node| slice(node, grid))?.unwrap_or(middle),
        })
    }
}

/// `{ y = "30 mm" }`.
fn slice(node: &Node, grid: &Grid) -> Result<(usize, usize)> {
    demand!(node, grid.dimensions() == 3, "a flow in a plane is its own slice");
    let axes = grid.variables(&[]);
    let table = node.table(&axes)?;
    let given: Vec<(usize, &Node)> =
        (0..3).filter_map(|k| Some((k, table.get(axes[k])?))).collect();
    let [(axis, at)] = given[..] else {
        return Err(node.place.fault("give one coordinate, as in { z = \"30 mm\" }"));
    };
    let cells = grid.scales.point_to_lattice([at.quantity(Dimension::LENGTH)?; 3])[axis];
    demand!(
        at,
        (0.0..=grid.size[axis] as f64 + super::MISFIT).contains(&cells),
        "this lies outside the domain"
    );
    Ok((axis, (cells as usize).min(grid.size[axis] - 1)))
}

/// The values in a region, in SI, with components varying fastest and then x, y and z.
struct Sample<'a> {
    lattice: &'a mut Lattice,
    grid: &'a Grid,
    region: Region,
    moments: Option<Vec<f64>>,
}

/// The lattice's arrays already lie in memory in that order.
fn flat<T>(array: ArrayD<T>) -> Vec<T> {
    array.into_raw_vec_and_offset().0
}

impl Sample<'_> {
    fn field(&mut self, name: &str) -> Result<Vec<f64>> {
        let (scales, dimensions) = (self.grid.scales, self.grid.dimensions());
        match name {
            "solid" => {
                return Ok(flat(self.lattice.solid_in(&self.region)?)
                    .into_iter()
                    .map(f64::from)
                    .collect());
            }
            "vorticity" => {
                return Ok(flat(self.lattice.vorticity_in(&self.region)? / scales.time_step()));
            }
            _ => {}
        }
        let moments = match &mut self.moments {
            Some(moments) => moments,
            empty => empty.insert(flat(self.lattice.moments_in(&self.region)?)),
        };
        let cells = moments.chunks_exact(dimensions + 1);
        Ok(match name {
            "pressure" => cells.map(|cell| scales.pressure_of(cell[0])).collect(),
            _ => cells
                .flat_map(|cell| [1, 2, 3].map(|k| cell.get(k).map_or(0.0, |u| u * scales.speed())))
                .collect(),
        })
    }
}

/// Writes the fields and pictures of one run.
pub(super) struct Snapshots<'a> {
    output: &'a Output,
    grid: &'a Grid,
    title: &'a str,
    folder: Folder,
    arrays: Vec<(String, usize, Number)>,
    writer: Background<Option<ImageFile>>,
    written: Vec<(f64, String)>,
}

impl<'a> Snapshots<'a> {
    pub fn new(
        output: &'a Output,
        grid: &'a Grid,
        precision: Precision,
        title: &'a str,
        folder: &Folder,
    ) -> Self {
        let real = if precision == Precision::F64 { Number::Float64 } else { Number::Float32 };
        let array = |&name: &&str| match name {
            // Single precision would lose a small difference on top of an atmosphere.
            "pressure" => (
                name.to_owned(),
                1,
                if grid.scales.reference_pressure() == 0.0 { real } else { Number::Float64 },
            ),
            "vorticity" if grid.dimensions() == 2 => (name.to_owned(), 1, real),
            _ => (name.to_owned(), 3, real),
        };
        let arrays = output
            .fields
            .iter()
            .map(array)
            .chain([("solid".to_owned(), 1, Number::UInt8)])
            .collect();
        let writer = Background::spawn(None, WAITING_SLABS);
        Self { output, grid, title, folder: folder.clone(), arrays, writer, written: Vec::new() }
    }

    pub fn take(&mut self, lattice: &mut Lattice) -> Result<()> {
        let time = lattice.steps() as f64 * self.grid.scales.time_step();
        if !self.output.fields.is_empty() {
            self.write_fields(lattice, time)?;
        }
        for &name in &self.output.pictures {
            let number =
                self.output.every.map_or(String::new(), |_| format!("_{:09}", lattice.steps()));
            let (map, folder) = (self.picture(lattice, name, time)?, self.folder.clone());
            self.writer.submit(move |_| {
                map.write(folder.draft(&format!("pictures/{name}{number}.png"))?)
            })?;
        }
        Ok(())
    }

    /// Waits until everything is written.
    pub fn finish(mut self) -> Result<()> {
        self.writer.finish().map(drop)
    }

    fn write_fields(&mut self, lattice: &mut Lattice, time: f64) -> Result<()> {
        let (grid, stride, last) = (self.grid, self.output.stride, self.grid.dimensions() - 1);
        let points = [0, 1, 2].map(|k| grid.size.get(k).map_or(1, |cells| cells.div_ceil(stride)));
        let first = grid.scales.point_to_si([0, 1, 2].map(|k| if k <= last { 0.5 } else { 0.0 }));
        let image = output::Grid { points, first, spacing: grid.scales.cell() * stride as f64 };
        let name = format!("fields/flow_{:09}.vti", lattice.steps());
        self.written.push((time, name.clone()));
        let (folder, arrays) = (self.folder.clone(), self.arrays.clone());
        self.writer.submit(move |file| {
            ImageFile::create(folder.draft(&name)?, image, time, &arrays)
                .map(|made| *file = Some(made))
        })?;

        let layers = stride * (SLAB_CELLS / points[..last].iter().product::<usize>()).max(1);
        for start in (0..grid.size[last]).step_by(layers) {
            let (mut min, mut max) = (vec![0; last + 1], grid.size.clone());
            (min[last], max[last]) = (start, max[last].min(start + layers));
            let mut sample = Sample {
                lattice,
                grid,
                region: Region::new(&min, &max)?.every(stride),
                moments: None,
            };
            let slabs = self
                .arrays
                .iter()
                .map(|(name, _, number)| Ok(number.encode(sample.field(name)?.into_iter())));
            let slabs = slabs.collect::<Result<Vec<_>>>()?;
            self.writer
                .submit(move |file| file.as_mut().map_or(Ok(()), |file| file.append(&slabs)))?;
        }
        let (folder, collection) =
            (self.folder.clone(), output::collection(self.written.iter().cloned()));
        self.writer.submit(move |file| {
            file.take().map_or(Ok(()), ImageFile::finish)?;
            folder.write("fields.pvd", collection.as_bytes())
        })
    }

    fn picture(&self, lattice: &mut Lattice, name: &str, time: f64) -> Result<Map> {
        let (grid, (across, layer)) = (self.grid, self.output.slice);
        let plane = [[1, 2], [0, 2], [0, 1]][across];
        let (mut min, mut max) = (vec![0; grid.dimensions()], grid.size.clone());
        let mut title = format!("{}; t = {} s", self.title, figure(time));
        if grid.dimensions() == 3 {
            (min[across], max[across]) = (layer, layer + 1);
            let at = grid.scales.point_to_si([layer as f64 + 0.5; 3])[across];
            title += &format!(", {} = {} m", grid.variables(&[])[across], figure(at));
        }
        let stride = grid.size[plane[0]].max(grid.size[plane[1]]).div_ceil(MOST_PIXELS);
        let mut sample =
            Sample { lattice, grid, region: Region::new(&min, &max)?.every(stride), moments: None };
        let (field, unit) = match name {
            "pressure" => (name, "Pa"),
            "vorticity" => (name, "1/s"),
            _ => ("velocity", "m/s"),
        };
        let (values, solid) = (sample.field(field)?, sample.field("solid")?);
        let (components, reference) =
            (values.len() / solid.len(), grid.scales.reference_pressure());
        let [columns, rows] = plane.map(|k| grid.size[k].div_ceil(stride));
        let values = Array2::from_shape_fn((columns, rows), |(column, row)| {
            let cell = &values[components * (column + columns * row)..][..components];
            match name {
                _ if solid[column + columns * row] > 0.0 => f64::NAN,
                "speed" => cell.iter().map(|u| u * u).sum::<f64>().sqrt(),
                "pressure" => cell[0] - reference,
                "vorticity" => cell[across % components],
                _ => cell[usize::from(name.as_bytes()[1] - b'x')],
            }
        });
        let label = match name {
            "pressure" if reference != 0.0 => format!("pressure above {reference} Pa"),
            "vorticity" => format!("vorticity about {}", ["x", "y", "z"][across]),
            _ => name.to_owned(),
        };
        let axis = |k: usize| {
            let [start, end] =
                [0, grid.size[k]].map(|cells| grid.scales.point_to_si([cells as f64; 3])[k]);
            (Axis::new(["x", "y", "z"][k], "m"), start..end)
        };
        Ok(Map {
            title,
            axes: plane.map(axis),
            quantity: Axis::new(&label, unit),
            signed: name != "speed",
            values,
        })
    }
}
