//! The fields that can be written or drawn, by name, and their values in SI.

use std::collections::hash_map::{Entry, HashMap};

use ndarray::ArrayD;
use rayon::prelude::*;

use super::Flow;
use super::scalars::Species;
use crate::case::document::Node;
use crate::case::values::{Table, demand};
use crate::coupling::{ABSORBED_POWER, FLUENCE_RATE};
use crate::error::Result;
use crate::lattice::{Lattice, PER_TASK, Region};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Quantity {
    Velocity,
    Pressure,
    Scalar(usize),
    Vorticity,
    QCriterion,
    Solid,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Statistic {
    Now,
    Mean,
    Rms,
}

#[derive(Clone, Debug)]
pub(super) struct Field {
    pub name: String,
    pub quantity: Quantity,
    pub statistic: Statistic,
    /// In a picture, which shows the magnitude of a velocity otherwise.
    pub component: Option<usize>,
}

impl Field {
    pub fn new(name: &str, quantity: Quantity) -> Self {
        Self { name: name.to_owned(), quantity, statistic: Statistic::Now, component: None }
    }

    /// Averages exist only from their first sample on.
    pub fn exists(&self, lattice: &Lattice) -> bool {
        self.statistic == Statistic::Now || lattice.samples() > 0
    }
}

/// The names that a case may ask for.
pub(super) struct Catalogue {
    fields: Vec<Field>,
    pictures: Vec<Field>,
}

impl Catalogue {
    pub fn new(scalars: &[Species], averaged: bool) -> Result<Self> {
        let common = (scalars.iter().enumerate())
            .map(|(n, species)| Field::new(&species.name, Quantity::Scalar(n)))
            .chain([Field::new("pressure", Quantity::Pressure)]);
        let component = |k: usize| Field {
            component: Some(k),
            ..Field::new(["ux", "uy", "uz"][k], Quantity::Velocity)
        };
        let complete = |own: Vec<Field>| -> Vec<Field> {
            let now: Vec<Field> = own.into_iter().chain(common.clone()).collect();
            let averages = [("mean", Statistic::Mean), ("rms", Statistic::Rms)]
                .into_iter()
                .filter(|_| averaged);
            let averages = averages.flat_map(|(prefix, statistic)| {
                now.iter().map(move |field| Field {
                    name: format!("{prefix}_{}", field.name),
                    statistic,
                    ..field.clone()
                })
            });
            let derived =
                [("vorticity", Quantity::Vorticity), ("q_criterion", Quantity::QCriterion)];
            now.iter()
                .cloned()
                .chain(averages)
                .chain(derived.map(|(name, q)| Field::new(name, q)))
                .collect()
        };
        let catalogue = Self {
            fields: complete(vec![Field::new("velocity", Quantity::Velocity)]),
            pictures: complete(vec![
                Field::new("speed", Quantity::Velocity),
                component(0),
                component(1),
                component(2),
            ]),
        };
        for species in scalars {
            let uses = catalogue
                .fields
                .iter()
                .chain(&catalogue.pictures)
                .filter(|f| f.name == species.name);
            let taken = uses.count() > 2
                || ["time", "solid", "kinetic_energy", "enstrophy", FLUENCE_RATE, ABSORBED_POWER]
                    .contains(&&*species.name);
            demand!(
                species,
                !taken,
                "the results already have something of this name; choose another"
            );
        }
        Ok(catalogue)
    }

    /// A table's `fields`. The default is all but those made of derivatives.
    pub fn fields(&self, table: Table<'_>) -> Result<Vec<Field>> {
        choose(table, "fields", "field", &self.fields, &self.default_fields())
    }

    /// A table's `pictures`. The default is the speed and each scalar.
    pub fn pictures(&self, table: Table<'_>, dimensions: usize) -> Result<Vec<Field>> {
        let known: Vec<Field> =
            self.pictures.iter().filter(|f| f.component < Some(dimensions)).cloned().collect();
        choose(table, "pictures", "picture", &known, &self.default_pictures())
    }

    pub fn default_fields(&self) -> Vec<Field> {
        self.fields[..self.fields.len() - 2].to_vec()
    }

    pub fn default_pictures(&self) -> Vec<Field> {
        let usual = |f: &&Field| {
            f.name == "speed"
                || matches!((f.quantity, f.statistic), (Quantity::Scalar(_), Statistic::Now))
        };
        self.pictures.iter().filter(usual).cloned().collect()
    }
}

pub(super) fn names(fields: &[Field]) -> Vec<&str> {
    fields.iter().map(|field| field.name.as_str()).collect()
}

fn choose(
    table: Table<'_>,
    key: &str,
    kind: &str,
    known: &[Field],
    default: &[Field],
) -> Result<Vec<Field>> {
    let Some(items) = table.optional(key, Node::list)? else {
        table.note_default(key, names(default).into());
        return Ok(default.to_vec());
    };
    let options: Vec<(&str, &Field)> = names(known).into_iter().zip(known).collect();
    let mut chosen: Vec<Field> = Vec::new();
    for item in items {
        let name = item.text()?;
        let unaveraged = ["mean_", "rms_"].iter().any(|start| name.starts_with(start))
            && known.iter().all(|field| field.statistic == Statistic::Now && field.name != name);
        demand!(item, !unaveraged, "`{name}` needs a [flow.average] table");
        demand!(item, !names(&chosen).contains(&name), "`{name}` is listed twice");
        chosen.push((*item.choice(kind, &options)?).clone());
    }
    Ok(chosen)
}

/// The lattice's arrays lie in memory with components varying fastest, and then x, y and z.
pub(super) fn flat<T>(array: ArrayD<T>) -> Vec<T> {
    array.into_raw_vec_and_offset().0
}

/// The values in a region, in SI and in that order. A velocity always has three components.
pub(super) struct Sample<'a> {
    flow: &'a Flow,
    lattice: &'a mut Lattice,
    region: Region,
    states: HashMap<Statistic, Vec<f64>>,
}

impl<'a> Sample<'a> {
    pub fn new(flow: &'a Flow, lattice: &'a mut Lattice, region: Region) -> Self {
        Self { flow, lattice, region, states: HashMap::new() }
    }

    pub fn values(&mut self, &Field { quantity, statistic, .. }: &Field) -> Result<Vec<f64>> {
        let Self { flow, lattice, region, states } = self;
        let (scales, dimensions) = (flow.grid.scales, flow.grid.dimensions());
        match (quantity, statistic) {
            (Quantity::Solid, _) => {
                return Ok(flat(lattice.solid_in(region)?)
                    .into_par_iter()
                    .with_min_len(PER_TASK)
                    .map(f64::from)
                    .collect());
            }
            (Quantity::Vorticity, _) => {
                return Ok(flat(lattice.vorticity_in(region)? / scales.time_step()));
            }
            (Quantity::QCriterion, _) => {
                return Ok(flat(lattice.q_criterion_in(region)? / scales.time_step().powi(2)));
            }
            (Quantity::Scalar(n), Statistic::Now) => {
                return Ok(flat(lattice.scalar_in(&flow.scalars[n].name, region)?));
            }
            _ => {}
        }
        if let Entry::Vacant(slot) = states.entry(statistic) {
            let state = match statistic {
                Statistic::Now => lattice.moments_in(region),
                Statistic::Mean => lattice.mean_in(region),
                Statistic::Rms => lattice.rms_in(region),
            };
            slot.insert(flat(state?));
        }
        let scalars = if statistic == Statistic::Now { 0 } else { flow.scalars.len() };
        let cells =
            states[&statistic].par_chunks_exact(1 + dimensions + scalars).with_min_len(PER_TASK);
        let velocity = |cell: &[f64]| {
            [1, 2, 3].map(|k| if k <= dimensions { cell[k] * scales.speed() } else { 0.0 })
        };
        Ok(match (quantity, statistic) {
            (Quantity::Scalar(n), _) => cells.map(|cell| cell[1 + dimensions + n]).collect(),
            (Quantity::Pressure, Statistic::Rms) => {
                cells.map(|cell| cell[0] / 3.0 * scales.pressure()).collect()
            }
            (Quantity::Pressure, _) => cells.map(|cell| scales.pressure_of(cell[0])).collect(),
            _ => cells.map(velocity).collect::<Vec<_>>().into_flattened(),
        })
    }
}
