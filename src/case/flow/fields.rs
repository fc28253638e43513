//! `[flow.output]`, and fields written for ParaView.

use std::collections::HashMap;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::quantities::{Catalogue, Field, Quantity, Statistic, names};
use super::wall_values::Slab;
use super::{Flow, Grid};
use crate::case::document::Node;
use crate::case::values::{Table, demand};
use crate::error::Result;
use crate::lattice::{Lattice, Precision};
use crate::output::{self, Background, Collection, Folder, ImageFile, Number};
use crate::units::Dimension;

/// Fields go to the writer in slabs of about this many cells.
const SLAB_CELLS: usize = 1 << 21;

/// The thread that writes fields and pictures.
pub(super) type Writer = Background<OpenFiles>;

/// The image that the writer is at, and each collection by its name.
#[derive(Default)]
pub(super) struct OpenFiles {
    image: Option<ImageFile>,
    collections: HashMap<String, Collection>,
}

/// Files at evenly spaced steps. Format 1 has only the first two fields, as a list.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Written {
    first: u64,
    in_pieces: bool,
    #[serde(default)]
    interval: u64,
    #[serde(default)]
    further: u64,
}

impl Written {
    fn add(all: &mut Vec<Self>, step: u64, in_pieces: bool) {
        match all.last_mut().filter(|own| own.in_pieces == in_pieces && own.first < step) {
            Some(own) if own.further == 0 => (own.interval, own.further) = (step - own.first, 1),
            Some(own) if step == own.step(own.further + 1) => own.further += 1,
            _ => all.push(Self { first: step, in_pieces, interval: 0, further: 0 }),
        }
    }

    fn step(&self, n: u64) -> u64 {
        self.first + n * self.interval
    }

    /// Whether a run at this step can have written them.
    pub fn suits(&self, step: u64) -> bool {
        let length = self.interval.max(1).checked_mul(self.further);
        length.and_then(|length| length.checked_add(self.first)).is_some_and(|last| last <= step)
    }
}

/// An axis, and a layer of cells across it.
pub(super) type Plane = (usize, usize);

#[derive(Debug)]
pub(super) struct Output {
    pub files: FieldFiles,
    pub pictures: Vec<Field>,
    pub every: Option<u64>,
    pub plane: Plane,
}

impl Output {
    pub fn read(flow: Table<'_>, grid: &Grid, catalogue: &Catalogue) -> Result<Self> {
        let middle = (2, grid.size.get(2).map_or(0, |cells| cells / 2));
        let keys = ["fields", "pictures", "every", "stride", "slice"];
        let Some(table) = flow.optional("output", |node| node.table(&keys))? else {
            let (fields, pictures) = (catalogue.default_fields(), catalogue.default_pictures());
            flow.note_default(
                "output",
                serde_json::json!({ "fields": names(&fields), "pictures": names(&pictures) }),
            );
            return Ok(Self {
                files: FieldFiles::whole(fields, 1, grid),
                pictures,
                every: None,
                plane: middle,
            });
        };
        let stride = table.or("stride", 1, |node| node.count(1..=1 << 20))? as usize;
        Ok(Self {
            files: FieldFiles::whole(catalogue.fields(table)?, stride, grid),
            pictures: catalogue.pictures(table, grid.dimensions())?,
            every: table.optional("every", |node| grid.interval(node))?,
            plane: table.optional("slice", |node| plane(node, grid))?.unwrap_or(middle),
        })
    }
}

/// `{ y = "30 mm" }`.
pub(super) fn plane(node: &Node, grid: &Grid) -> Result<Plane> {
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

/// A series of `.vti` files of one block of cells, and the `.pvd` file that lists them.
#[derive(Debug)]
pub(super) struct FieldFiles {
    fields: Vec<Field>,
    corners: [Vec<usize>; 2],
    stride: usize,
    /// Where the list lies, its name, and from there the start of each file's name.
    parent: &'static str,
    name: String,
    stem: String,
}

impl FieldFiles {
    fn whole(fields: Vec<Field>, stride: usize, grid: &Grid) -> Self {
        let corners = [vec![0; grid.dimensions()], grid.size.clone()];
        Self {
            fields,
            corners,
            stride,
            parent: "",
            name: "fields".to_owned(),
            stem: "fields/flow".to_owned(),
        }
    }

    pub fn slice(name: &str, fields: Vec<Field>, (axis, layer): Plane, grid: &Grid) -> Self {
        let mut files = Self::whole(fields, 1, grid);
        (files.corners[0][axis], files.corners[1][axis]) = (layer, layer + 1);
        Self { parent: "probes/", name: name.to_owned(), stem: format!("{name}/slice"), ..files }
    }

    pub fn is_empty(&self) -> bool {
        self.fields.is_empty()
    }

    pub fn collection(&self) -> String {
        format!("{}{}.pvd", self.parent, self.name)
    }

    /// Hands the present fields to the writer. `written` has the files so far.
    pub fn write(
        &self,
        flow: &Flow,
        lattice: &mut Lattice,
        folder: &Folder,
        writer: &mut Writer,
        written: &mut Vec<Written>,
    ) -> Result<()> {
        if self.is_empty() {
            return Ok(());
        }
        let (grid, [min, max], stride) = (&flow.grid, &self.corners, self.stride);
        let last = grid.dimensions() - 1;
        let points =
            [0, 1, 2].map(|k| if k <= last { (max[k] - min[k]).div_ceil(stride) } else { 1 });
        let first =
            grid.scales.point_to_si([0, 1, 2].map(|k| min.get(k).map_or(0.0, |&n| n as f64 + 0.5)));
        let spacing = [grid.scales.cell() * stride as f64; 3];
        let image = output::Grid { points, first, spacing, start: [0; 3] };
        let solid = Field::new("solid", Quantity::Solid);
        let fields: Vec<&Field> =
            self.fields.iter().filter(|f| f.exists(lattice)).chain([&solid]).collect();
        let arrays: Vec<_> = fields.iter().map(|field| array(flow, field)).collect();

        let (step, rank) = (lattice.steps(), lattice.cluster().ranks().rank());
        let pieces = self.pieces(lattice, image);
        let in_pieces = pieces.len() > 1;
        let file = |step: u64, ending: &str| numbered(&self.stem, step, ending);
        let name_of = |rank: usize| {
            file(step, &if in_pieces { format!("_{rank}.vti") } else { ".vti".to_owned() })
        };
        for (rank, _) in &pieces {
            folder.claim(&format!("{}{}", self.parent, name_of(*rank)))?;
        }
        let own = pieces.iter().find(|piece| piece.0 == rank).map(|piece| piece.1);
        if let Some(own) = own {
            let (folder, name) = (folder.clone(), format!("{}{}", self.parent, name_of(rank)));
            let (time, arrays) = (grid.time(step), arrays.clone());
            writer.submit(move |open| {
                ImageFile::create(folder.draft(&name)?, own, time, &arrays)
                    .map(|made| open.image = Some(made))
            })?;
        }
        // Ranks read together, so one that has nothing left to write asks for a single cell.
        let at_once = (SLAB_CELLS / points[..last].iter().product::<usize>()).max(1);
        let most = pieces.iter().map(|piece| piece.1.points[last]).max().unwrap_or(0);
        for done in (0..most).step_by(at_once) {
            let (own, [mut min, mut max]) =
                (own.filter(|own| done < own.points[last]), self.corners.clone());
            match own {
                Some(own) => {
                    min[last] += stride * (own.start[last] + done);
                    max[last] = min[last] + stride * (at_once.min(own.points[last] - done) - 1) + 1;
                }
                None => max = min.iter().map(|n| n + 1).collect(),
            }
            let slabs =
                Slab::new([min, max], &self.corners, stride).values(flow, lattice, &fields)?;
            let numbers: Vec<Number> = arrays.iter().map(|array| array.2).collect();
            let encode = |(values, number): (Vec<f64>, Number)| number.encode(&values);
            let slabs: Vec<_> = slabs.into_par_iter().zip(numbers).map(encode).collect();
            if own.is_some() {
                writer.submit(move |open| {
                    open.image.as_mut().map_or(Ok(()), |file| file.append(&slabs))
                })?;
            }
        }

        Written::add(written, step, in_pieces);
        let beside =
            |&(rank, piece): &(usize, _)| (piece, name_of(rank).rsplit('/').take(1).collect());
        let joint = in_pieces.then(|| {
            (
                file(step, ".pvti"),
                output::pieces(image, &arrays, &Vec::from_iter(pieces.iter().map(beside))),
            )
        });
        let (name, stem, written) = (self.collection(), self.stem.clone(), written.clone());
        let (folder, seconds) = (folder.clone(), grid.scales.time_step());
        writer.submit(move |open| {
            open.image.take().map_or(Ok(()), ImageFile::finish)?;
            if !folder.is_ours() {
                return Ok(());
            }
            joint.iter().try_for_each(|(name, text)| folder.write(name, text.as_bytes()))?;
            let entry = |step: u64, in_pieces| {
                (
                    step as f64 * seconds,
                    numbered(&stem, step, if in_pieces { ".pvti" } else { ".vti" }),
                )
            };
            if let Some(collection) = open.collections.get_mut(&name) {
                return collection.append(entry(step, in_pieces));
            }
            let all = written
                .iter()
                .flat_map(|own| (0..=own.further).map(|n| entry(own.step(n), own.in_pieces)));
            let collection = Collection::create(&folder, &name, all)?;
            open.collections.insert(name, collection);
            Ok(())
        })
    }

    /// Each rank that writes, with its part of the image. A slice is small, and goes to the first.
    fn pieces(&self, lattice: &Lattice, image: output::Grid) -> Vec<(usize, output::Grid)> {
        let (last, ranks) = (lattice.size().len() - 1, lattice.cluster().ranks().count());
        let piece = |rank: usize| {
            let (layers, mut piece) = (lattice.layers_of(rank), image);
            let [from, to] = [layers.start, layers.end]
                .map(|n| n.div_ceil(self.stride).min(image.points[last] - 1));
            (piece.start[last], piece.points[last]) = (from, to - from + 1);
            (from < to).then_some((rank, piece))
        };
        let pieces: Vec<_> =
            (0..ranks).filter(|_| self.parent.is_empty()).filter_map(piece).collect();
        if pieces.len() > 1 { pieces } else { vec![(0, image)] }
    }
}

fn numbered(stem: &str, step: u64, ending: &str) -> String {
    format!("{stem}_{step:09}{ending}")
}

/// Its name, components and type in a file.
fn array(flow: &Flow, field: &Field) -> (String, usize, Number) {
    let offset = match field.quantity {
        Quantity::Pressure => flow.grid.scales.reference_pressure(),
        Quantity::Scalar(n) => flow.scalars[n].reference,
        _ => 0.0,
    };
    // Single precision would lose a small difference on top of an atmosphere, or of 300 K.
    let wide =
        flow.precision == Precision::F64 || (offset != 0.0 && field.statistic != Statistic::Rms);
    let real = if wide { Number::Float64 } else { Number::Float32 };
    let (components, number) = match field.quantity {
        Quantity::Solid => (1, Number::UInt8),
        Quantity::Velocity => (3, real),
        Quantity::Vorticity if flow.grid.dimensions() == 3 => (3, real),
        _ => (1, real),
    };
    (field.name.clone(), components, number)
}
