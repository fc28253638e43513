//! The flow's fields, probes, forces and series, as values in SI.

use std::path::Path;

use ndarray::{Array1, ArrayD, ArrayViewD};

use super::flow::{
    FieldImage, Force, ForceStatistics, LeafFields, conducting_cells, read_field, tracer_columns,
};
use super::sink::{Series, SeriesKind, Sink};
use super::state::{Simulation, lacks};
use crate::Columns;
use crate::error::{Result, invalid, require, suggestion};
use crate::lattice::{Doses, GridLevel, Lattice, Region, Scales};
use crate::output::{Surface, VtkFile, create_at};
use crate::setup::flow::{FlowSetup, OutputField, VectorPart, names};

impl<S: Sink> Simulation<S> {
    /// The names that [`field`](Self::field) takes: `velocity`, `speed`, `ux`, `pressure`, each
    /// scalar, `vorticity` and `solid` among others. With `[flow.average]` there are `mean_` and `rms_`
    /// fields too.
    pub fn field_names(&self) -> Vec<String> {
        let fields = self.flow.iter().flat_map(|flow| flow.setup.recording.catalog.readable());
        fields.map(|field| field.name).collect()
    }

    /// A field at the cells' centres, indexed `[x, y]` or `[x, y, z]`. A vector has a further axis for
    /// its components. The field `solid` is 1 in the cells that hold no fluid, where the others' values
    /// mean nothing. A refined grid is sampled at its coarsest cells, and has the field `level`.
    pub fn field(&mut self, name: &str) -> Result<ArrayD<f64>> {
        self.field_in(name, &self.flow()?.lattice.region())
    }

    /// Like [`field`](Self::field), for a region of cells. One [on a finer level](Region::on_level)
    /// samples a refined grid at that level's cells.
    pub fn field_in(&mut self, name: &str, region: &Region) -> Result<ArrayD<f64>> {
        self.with_flow(|flow, _| {
            let field = find_field(&flow.setup.recording.catalog.readable(), name, &flow.lattice)?;
            read_field(&flow.setup, &mut flow.lattice, &field, region)
        })
    }

    /// The cells of a region in which a field has no value, as 1.
    pub(crate) fn blank_cells(
        &mut self,
        field: &OutputField,
        region: &Region,
    ) -> Result<ArrayD<f64>> {
        let mut solid = self.field_in("solid", region)?;
        let conducting = self
            .with_flow(|flow, _| conducting_cells(&flow.setup, &mut flow.lattice, field, region))?;
        solid
            .iter_mut()
            .zip(conducting.iter().flatten())
            .filter(|own| *own.1)
            .for_each(|own| *own.0 = 0.0);
        Ok(solid)
    }

    /// Sets `velocity`, `pressure` or a scalar, from an array like that of [`field`](Self::field) or
    /// from one value for all cells. The values in solid cells are ignored. A new velocity or pressure
    /// puts the fluid at its local equilibrium, and its viscous stress returns within some steps.
    pub fn set_field(&mut self, name: &str, values: ArrayViewD<'_, f64>) -> Result<()> {
        self.with_flow(|flow, _| flow.set_field(name, values))
    }

    /// The levels that run, from the coarsest on. A uniform grid has one.
    pub fn levels(&mut self) -> Result<Vec<GridLevel>> {
        self.with_flow(|flow, _| flow.lattice.levels())
    }

    /// The positions of the cells' centres along each axis.
    pub fn coordinates(&self) -> Result<Vec<Array1<f64>>> {
        self.coordinates_on(0)
    }

    /// The same for the cells that the whole domain would have on a level.
    pub fn coordinates_on(&self, level: usize) -> Result<Vec<Array1<f64>>> {
        require!(
            level < Region::MOST_LEVELS,
            "a level is below {}, not {level}",
            Region::MOST_LEVELS
        );
        let grid = self.flow()?.setup.grid.on_level(level);
        let along = |(axis, &cells): (usize, &usize)| {
            Array1::from_shape_fn(cells, |n| grid.scales.point_to_si([n as f64 + 0.5; 3])[axis])
        };
        Ok(grid.size.iter().enumerate().map(along).collect())
    }

    /// The present values at a point or line of `[flow.probe.*]`, with a row for each point. The
    /// columns are `time`, the coordinates, `ux`, `uy`, `uz`, `p` and the scalars.
    pub fn probe(&mut self, name: &str) -> Result<Columns> {
        self.with_flow(|flow, _| {
            let index = flow.find_series(SeriesKind::Probe, name)?;
            let rows = flow.probe_rows(index)?;
            Ok(Columns::of_rows(&flow.series[index].columns, rows.iter().map(Vec::as_slice)))
        })
    }

    /// The present force and torque on a body.
    pub fn force(&mut self, body: &str) -> Result<Force> {
        self.with_flow(|flow, _| {
            let (index, loads) = (find_body(&flow.setup, body)?, flow.lattice.loads()?);
            flow.force(index, &loads)
        })
    }

    /// The statistics and the Strouhal number of a body's `[flow.force.*]` series, from its `after`
    /// or from half of the present time. There are none before the series has a row from then.
    pub fn force_statistics(&self, body: &str) -> Result<Option<ForceStatistics>> {
        let flow = self.flow()?;
        flow.force_statistics(flow.find_series(SeriesKind::Force, body)?, &self.sink)
    }

    /// The pressure, the shear stress and the scalars on a wall of `flow.output.surfaces`, now and
    /// with the prefix `mean_` averaged over time.
    pub fn surface(&mut self, name: &str) -> Result<Surface> {
        self.with_flow(|flow, _| {
            let (setup, outputs) = (&flow.setup, &flow.setup.recording.output.surfaces);
            let names = Vec::from_iter(outputs.iter().map(|own| own.name.as_str()));
            let index = names.iter().position(|&known| known == name).ok_or_else(|| {
                invalid!(
                    "`flow.output.surfaces` does not list `{name}`; {}",
                    suggestion(name, &names)
                )
            })?;
            flow.surfaces[index].surface(setup, &outputs[index], &mut flow.lattice)
        })
    }

    /// The time series that the case records.
    pub fn series(&self) -> &[Series] {
        self.flow.as_ref().map_or(&[], |flow| &flow.series)
    }

    /// The tracers that have entered, ordered by dose. The columns are `weight`, `dose`, the residence
    /// `time`, and `left`, which is 1 for a tracer that has left the domain.
    pub fn tracers(&mut self) -> Result<Columns> {
        Ok(tracer_columns(&self.doses()?, &self.flow()?.setup.grid))
    }

    pub(crate) fn doses(&mut self) -> Result<Doses> {
        self.with_flow(|flow, _| flow.doses()?.ok_or_else(|| lacks("flow.tracers")))
    }

    /// Writes fields and `solid` into a VTK image file (`.vti`) for ParaView, which replaces any file
    /// that is there. A solid cell beside the fluid holds the wall's value.
    ///
    /// The file of a refined grid is an unstructured one (`.vtu`) of the fluid cells, with `level`.
    pub fn write_vtk(&mut self, path: impl AsRef<Path>, fields: &[&str]) -> Result<()> {
        self.with_flow(|flow, _| {
            let known = flow.setup.recording.catalog.readable();
            let mut chosen: Vec<OutputField> = Vec::new();
            for &name in fields {
                require!(!names(&chosen).contains(&name), "`{name}` is listed twice");
                let field = find_field(&known, name, &flow.lattice)?;
                require!(
                    field.part == VectorPart::Whole,
                    "`{name}` is a part of a velocity; write the whole vector, whose components ParaView can show"
                );
                chosen.push(field);
            }
            write_fields(&flow.setup, &mut flow.lattice, &chosen, path.as_ref())
        })
    }

    /// The conversions between SI and the lattice's units.
    pub fn scales(&self) -> Result<Scales> {
        Ok(self.flow()?.setup.grid.scales)
    }

    /// The lattice, which works in lattice units, to read it or to add work after each step. Steps
    /// that are taken through it are not recorded, and a new boundary makes the case's probes fail.
    pub fn lattice_mut(&mut self) -> Result<&mut Lattice> {
        let flow = self.flow.as_mut().ok_or_else(|| lacks("flow"))?;
        flow.summary = None;
        Ok(&mut flow.lattice)
    }
}

impl Simulation {
    /// The rows that a probe has recorded, with the columns of [`probe`](Self::probe). One without
    /// `every` records only at the case's stop.
    pub fn probe_series(&self, name: &str) -> Result<Columns> {
        self.columns_of(SeriesKind::Probe, name)
    }

    /// The rows of a body's `[flow.force.*]`: `time`, the force, the torque, and `cd` and `cl` if it
    /// has a reference speed and area.
    pub fn force_series(&self, body: &str) -> Result<Columns> {
        self.columns_of(SeriesKind::Force, body)
    }

    /// The rows of a `[flow.opening.*]`: `time`, `inflow`, the mean `pressure`, and the flux-weighted
    /// mean of each scalar.
    pub fn opening_series(&self, name: &str) -> Result<Columns> {
        self.columns_of(SeriesKind::Opening, name)
    }

    /// The rows of `[flow.series]`: `time`, `kinetic_energy`, `enstrophy` and the means over the domain.
    pub fn totals_series(&self) -> Result<Columns> {
        self.columns_of(SeriesKind::Totals, "")
    }

    fn columns_of(&self, kind: SeriesKind, name: &str) -> Result<Columns> {
        let flow = self.flow()?;
        Ok(self.sink.columns(&flow.series[flow.find_series(kind, name)?]))
    }
}

/// The first rank writes the whole file.
fn write_fields(
    flow: &FlowSetup,
    lattice: &mut Lattice,
    fields: &[OutputField],
    path: &Path,
) -> Result<()> {
    let (ranks, time) = (lattice.cluster().ranks().clone(), flow.grid.time(lattice.steps()));
    let append = |file: &mut Option<VtkFile>, slabs: Vec<Vec<u8>>| {
        file.iter_mut().try_for_each(|file| file.append(&slabs))
    };
    let mut file;
    if flow.grid.finest > 0 {
        let is_image = path.extension().is_some_and(|own| own == "vti");
        require!(
            !is_image,
            "a refined grid is no image; give {} the extension `.vtu`",
            path.display()
        );
        let leaves = LeafFields::new(flow, lattice, fields, 1)?;
        let create = || leaves.mesh(&flow.grid)?.create(create_at(path)?, time, &leaves.arrays);
        file = ranks.agree(ranks.leads().then(create).transpose())?;
        leaves.encode(flow, lattice, |slabs| append(&mut file, slabs))?;
    } else {
        let image = FieldImage::new(flow, lattice, fields, flow.grid.whole(1));
        let create = || VtkFile::image(create_at(path)?, image.grid, time, &image.arrays);
        file = ranks.agree(ranks.leads().then(create).transpose())?;
        image.read(flow, lattice, &[(0, image.grid)], |slabs| append(&mut file, slabs))?;
    }
    ranks.agree(file.map_or(Ok(()), VtkFile::finish))
}

fn find_field(known: &[OutputField], name: &str, lattice: &Lattice) -> Result<OutputField> {
    let Some(field) = known.iter().find(|field| field.name == name) else {
        require!(!OutputField::lacks_average(name, known), "`{name}` needs a [flow.average] table");
        return Err(invalid!("there is no field `{name}`; {}", suggestion(name, &names(known))));
    };
    require!(field.exists(lattice), "`{name}` has no sample yet; advance to `flow.average.after`");
    Ok(field.clone())
}

fn find_body(flow: &FlowSetup, name: &str) -> Result<usize> {
    let names: Vec<&str> = flow.bodies.iter().map(|body| body.name.as_str()).collect();
    let index = names.iter().position(|&known| known == name);
    index.ok_or_else(|| invalid!("there is no body `{name}`; {}", suggestion(name, &names)))
}
