//! `[light.grid]`: the fluence rate and the absorbed power, and their files.

use ndarray::{Array1, Array4, ArrayViewD, Axis as Along};
use serde_json::{Value as Json, json};

use super::daq::bins;
use crate::case::document::{Node, Place};
use crate::case::flow::Flow;
use crate::case::report::Report;
use crate::coupling::{ABSORBED_POWER, FLUENCE_RATE};
use crate::device::Device;
use crate::error::Result;
use crate::field::Grid;
use crate::io::npz::Npz;
use crate::output::{self, Axis, Folder, ImageFile, Map, Number};
use crate::photon::{Bins, Fluence, Scored};
use crate::units::Dimension;

/// A picture spans so many powers of ten.
const DECADES: f64 = 6.0;

#[derive(Debug)]
pub(super) struct Scoring {
    place: Place,
    grid: Grid,
    gates: Option<Bins>,
    absorbed: bool,
    groups: u64,
}

impl Scoring {
    pub fn on(grid: Grid, place: &Place) -> Self {
        let groups = if grid.cell_count() < 1 << 22 { 8 } else { 2 };
        Self { place: place.clone(), grid, gates: None, absorbed: true, groups }
    }

    pub fn read(node: &Node, flow: Option<&Flow>) -> Result<Self> {
        let table = node.table(&["from", "to", "cells", "gates", "absorbed", "groups"])?;
        let grid = match flow
            .filter(|_| ["from", "to", "cells"].iter().all(|key| table.get(key).is_none()))
        {
            Some(flow) => flow.cells()?,
            None => {
                let corner = |key| table.need(key)?.vector(Dimension::LENGTH, 3..=3);
                let counts = table
                    .need("cells")?
                    .components(3..=3)?
                    .iter()
                    .map(|node| node.count(1..=1 << 20));
                let counts = counts.collect::<Result<Vec<_>>>()?;
                node.place.blame(Grid::new(
                    corner("from")?,
                    corner("to")?,
                    [0, 1, 2].map(|k| counts[k] as usize),
                ))?
            }
        };
        let plain = Self::on(grid, &node.place);
        Ok(Self {
            gates: table.optional("gates", |node| bins(node, Dimension::TIME))?,
            absorbed: table.or("absorbed", true, Node::boolean)?,
            groups: table.or("groups", plain.groups, |node| node.count(1..=64))?,
            ..plain
        })
    }

    pub fn allocate(&self, device: &Device) -> Result<Fluence> {
        let builder =
            Fluence::builder(self.grid).absorbed(self.absorbed).groups(self.groups as usize);
        self.place.blame(
            self.gates
                .into_iter()
                .fold(builder, |builder, gates| builder.gates(gates))
                .build(device),
        )
    }

    /// Writes the files, a picture if there is a title, and returns the `grid` part of the summary.
    pub fn write(
        &self,
        fluence: &Fluence,
        watts_per_photon: f64,
        title: Option<&str>,
        folder: &Folder,
        report: &mut Report<'_>,
    ) -> Result<Json> {
        let (rate, absorbed) = (
            fluence.rate(watts_per_photon)?,
            self.absorbed.then(|| fluence.absorbed(watts_per_photon)).transpose()?,
        );
        if rate.value.iter().all(|&value| value == 0.0) {
            report.warn(format_args!("{}: no light has passed through the grid; check its corners, its gates and their units", self.place));
        }
        let quantities = [(FLUENCE_RATE, Some(&rate)), (ABSORBED_POWER, absorbed.as_ref())];
        let arrays = quantities
            .into_iter()
            .filter_map(|(name, scored)| Some((name, scored?)))
            .flat_map(|(name, Scored { value, error, .. })| {
                [(name.to_owned(), value)]
                    .into_iter()
                    .chain(error.iter().map(move |error| (format!("{name}_error"), error)))
            });
        let arrays: Vec<(String, &Array4<f64>)> = arrays.collect();
        self.write_npz(&arrays, folder)?;
        self.write_vti(&arrays, folder)?;
        title.map_or(Ok(()), |title| {
            self.picture(&rate.value, title).write(folder.draft("pictures/fluence_rate.png")?)
        })?;
        let total = absorbed.map(|scored| scored.total);
        Ok(json!({
            "cells": self.grid.cells(),
            "absorbed_power": total.map(|total| total.value),
            "absorbed_power_error": total.map(|total| total.uncertainty),
        }))
    }

    fn write_npz(&self, arrays: &[(String, &Array4<f64>)], folder: &Folder) -> Result<()> {
        let mut file = Npz::create(&folder.claim("fluence.npz")?)?;
        for (name, array) in arrays {
            let view: ArrayViewD<'_, f64> = if self.gates.is_some() {
                array.view().into_dyn()
            } else {
                array.index_axis(Along(3), 0).into_dyn()
            };
            file = file.add(name, &view)?;
        }
        for (k, name) in ["x", "y", "z"].into_iter().enumerate() {
            file = file.add(
                name,
                &Array1::from_shape_fn(self.grid.cells()[k], |n| self.grid.center_of([n; 3])[k]),
            )?;
        }
        self.gates
            .iter()
            .try_fold(file, |file, gates| file.add("time_edges", &gates.edges()))?
            .finish()
    }

    /// Each gate is a component.
    fn write_vti(&self, arrays: &[(String, &Array4<f64>)], folder: &Folder) -> Result<()> {
        let image = output::Grid {
            points: self.grid.cells(),
            first: self.grid.center_of([0; 3]),
            spacing: self.grid.spacing(),
            start: [0; 3],
        };
        let listed: Vec<_> = arrays
            .iter()
            .map(|(name, array)| (name.clone(), array.dim().3, Number::Float32))
            .collect();
        let mut file = ImageFile::create(folder.draft("fluence.vti")?, image, 0.0, &listed)?;
        let encode = |(_, array): &(String, &Array4<f64>)| {
            Number::Float32.encode(&Vec::from_iter(
                array.view().permuted_axes([2, 1, 0, 3]).into_iter().copied(),
            ))
        };
        file.append(&arrays.iter().map(encode).collect::<Vec<_>>()).and_then(|()| file.finish())
    }

    /// The slice through the brightest cell, across the grid's shortest side.
    fn picture(&self, rate: &Array4<f64>, title: &str) -> Map {
        let (steady, [from, to], cells) =
            (rate.sum_axis(Along(3)), self.grid.corners(), self.grid.cells());
        let (brightest, most) = steady.indexed_iter().fold(([0; 3], 0.0), |best, (at, &value)| {
            if value > best.1 { (at.into(), value) } else { best }
        });
        let across = [1, 0, 2].into_iter().min_by_key(|&k| cells[k]).unwrap_or(1);
        let [first, second] = [[1, 2], [0, 2], [0, 1]][across]
            .map(|k: usize| (Axis::new(["x", "y", "z"][k], "m"), from[k]..to[k]));
        let height = |value: f64| {
            if value > 0.0 { value.log10().max(most.log10() - DECADES) } else { f64::NAN }
        };
        Map {
            title: format!(
                "{title}; {} = {} m",
                ["x", "y", "z"][across],
                crate::text::figure(self.grid.center_of(brightest)[across])
            ),
            axes: [first, second],
            quantity: Axis::new("log10 of the fluence rate", "W/m²"),
            signed: false,
            values: steady.index_axis(Along(across), brightest[across]).mapv(height),
        }
    }
}
