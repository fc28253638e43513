//! Reads the flow's fields in SI.

use std::collections::hash_map::{Entry, HashMap};

use ndarray::{ArrayD, Axis, Slice};
use rayon::prelude::*;

use crate::error::{Result, invalid};
use crate::lattice::{Lattice, MIN_CELLS_PER_THREAD, Region};
use crate::setup::flow::{FlowSetup, OutputField, Quantity, Sampling, Statistic, VectorPart};

/// The lattice's arrays lie in memory with components varying fastest, and then x, y and z.
pub(in crate::simulation::flow) fn flat<T>(array: ArrayD<T>) -> Vec<T> {
    array.into_raw_vec_and_offset().0
}

/// At most `most` cells, which are evenly spaced in the box of each level, whether that runs or not.
pub(in crate::simulation::flow) fn spaced_cells(
    lattice: &Lattice,
    most: usize,
) -> Result<Vec<Region>> {
    let most = most / lattice.level_count();
    let spaced = |(level, corners)| {
        let mut cells = Sampling { level, corners, stride: 1 };
        // An odd stride does not alias with patterns of two or four cells.
        while cells.counts().iter().map(|&own| own as f64).product::<f64>() > most as f64 {
            cells.stride += 2;
        }
        cells.region()
    };
    lattice.level_boxes().into_iter().enumerate().map(spaced).collect()
}

/// Reads several fields of one region, and fetches what they share only once.
pub(super) struct FieldReader<'a> {
    flow: &'a FlowSetup,
    lattice: &'a mut Lattice,
    region: Region,
    /// The density, the velocity and for an average the scalars, in lattice units.
    states: HashMap<Statistic, Vec<f64>>,
    /// The cells along each axis, once a field has been read.
    shape: Vec<usize>,
}

impl<'a> FieldReader<'a> {
    pub fn new(flow: &'a FlowSetup, lattice: &'a mut Lattice, region: Region) -> Self {
        Self { flow, lattice, region, states: HashMap::new(), shape: Vec::new() }
    }

    /// In the order of [`flat`]. A velocity always has three components, as VTK wants.
    pub fn values(&mut self, field: &OutputField) -> Result<Vec<f64>> {
        let (flow, region, statistic) = (self.flow, self.region, field.statistic);
        let (scales, dimensions) = (flow.grid.scales, flow.grid.dimensions());
        Ok(match (field.quantity, statistic) {
            (Quantity::Solid, _) => {
                let solid = self.lattice.solid_in(&region)?;
                let cells = self.take(solid).into_par_iter().with_min_len(MIN_CELLS_PER_THREAD);
                cells.map(f64::from).collect()
            }
            (Quantity::Level, _) => {
                let levels = self.lattice.levels_in(&region)?;
                self.take(levels).into_iter().map(f64::from).collect()
            }
            (Quantity::Derived(derived), _) => {
                let values = self.lattice.derived_in(derived, &region)?;
                self.take(derived.to_si(values, &scales))
            }
            (Quantity::Viscosity, _) => {
                let values = self.lattice.viscosity_in(&region)?;
                self.take(values * scales.diffusivity())
            }
            (Quantity::Scalar(n), Statistic::Instantaneous) => {
                let values = self.lattice.scalar_in(&flow.scalars[n].name, &region)?;
                self.take(values)
            }
            (Quantity::Scalar(n), Statistic::Mean | Statistic::Rms) => {
                self.map_cells(statistic, |cell| cell[1 + dimensions + n])?
            }
            (Quantity::Pressure, Statistic::Rms) => {
                self.map_cells(statistic, |cell| cell[0] / 3.0 * scales.pressure())?
            }
            (Quantity::Pressure, Statistic::Instantaneous | Statistic::Mean) => {
                self.map_cells(statistic, |cell| scales.pressure_of(cell[0]))?
            }
            (Quantity::Velocity, _) => {
                let velocity = |cell: &[f64]| {
                    [1, 2, 3].map(|k| if k <= dimensions { cell[k] * scales.speed() } else { 0.0 })
                };
                self.map_cells(statistic, velocity)?.into_flattened()
            }
        })
    }

    fn take<T>(&mut self, array: ArrayD<T>) -> Vec<T> {
        self.shape = array.shape()[..self.flow.grid.dimensions()].to_vec();
        flat(array)
    }

    fn map_cells<T: Send>(
        &mut self,
        statistic: Statistic,
        value: impl Fn(&[f64]) -> T + Send + Sync,
    ) -> Result<Vec<T>> {
        let dimensions = self.flow.grid.dimensions();
        if let Entry::Vacant(slot) = self.states.entry(statistic) {
            let state = match statistic {
                Statistic::Instantaneous => self.lattice.moments_in(&self.region),
                Statistic::Mean => self.lattice.mean_in(&self.region),
                Statistic::Rms => self.lattice.rms_in(&self.region),
            }?;
            self.shape = state.shape()[..dimensions].to_vec();
            slot.insert(flat(state));
        }
        let state = &self.states[&statistic];
        let cells = state.par_chunks_exact(state.len() / self.shape.iter().product::<usize>());
        Ok(cells.with_min_len(MIN_CELLS_PER_THREAD).map(value).collect())
    }
}

/// A field indexed by the axes, and then by its components if it has several.
pub(in crate::simulation) fn read_field(
    flow: &FlowSetup,
    lattice: &mut Lattice,
    field: &OutputField,
    region: &Region,
) -> Result<ArrayD<f64>> {
    let dimensions = flow.grid.dimensions();
    // The largest field that is often read goes straight into its array.
    if let (Quantity::Velocity, Statistic::Instantaneous, VectorPart::Whole) =
        (field.quantity, field.statistic, field.part)
    {
        let unit = flow.grid.scales.speed();
        let velocity = |[_, ux, uy, uz]: [f64; 4]| [ux * unit, uy * unit, uz * unit, 0.0];
        return lattice.map_moments_in(region, dimensions, velocity);
    }
    let mut reader = FieldReader::new(flow, lattice, *region);
    let values = reader.values(field)?;
    let components = values.len() / reader.shape.iter().product::<usize>();
    let stored: Vec<usize> = reader.shape.iter().rev().copied().chain([components]).collect();
    let array = ArrayD::from_shape_vec(stored, values).map_err(|cause| invalid!("{cause}"))?;
    let array = array.permuted_axes(Vec::from_iter((0..dimensions).rev().chain([dimensions])));
    let last = Axis(dimensions);
    Ok(match field.part {
        VectorPart::Component(k) => array.index_axis(last, k).to_owned(),
        VectorPart::Magnitude => {
            array.map_axis(last, |u| u.iter().map(|u| u * u).sum::<f64>().sqrt())
        }
        VectorPart::Whole if components == 1 => array.remove_axis(last),
        VectorPart::Whole if field.quantity == Quantity::Velocity && components > dimensions => {
            array.slice_axis(last, Slice::from(..dimensions)).to_owned()
        }
        VectorPart::Whole => array,
    })
}

/// The solid cells in which a field has a value, if it is the scalar that some bodies conduct.
pub(in crate::simulation) fn conducting_cells(
    flow: &FlowSetup,
    lattice: &mut Lattice,
    field: &OutputField,
    region: &Region,
) -> Result<Option<ArrayD<bool>>> {
    let is_own = |name: &&str| matches!(field.quantity, Quantity::Scalar(n) if flow.scalars[n].name == *name);
    flow.conducted().filter(is_own).map(|name| lattice.conducting_in(name, region)).transpose()
}
