//! `[flow.scalar.*]`, and what faces and bodies hold the scalars to.

use std::cell::{Cell, OnceCell};

use glam::DVec3;

use super::Grid;
use crate::Formula;
use crate::case::document::{Node, Place};
use crate::case::values::{Table, demand};
use crate::error::{Result, suggestion};
use crate::lattice::{Boundary, Scalar};
use crate::output::file_name;
use crate::units::Dimension;

/// A bare number below this, beside values in °C, was hardly meant as kelvins.
const COLDEST_BARE: f64 = 150.0;

/// What the values of one scalar have told so far.
#[derive(Default)]
struct Told {
    dimension: Cell<Option<Dimension>>,
    has_celsius: Cell<bool>,
    doubtful: OnceCell<Place>,
}

/// The scalars by name.
pub(super) struct Units<'a>(Vec<(&'a str, Told)>);

impl<'a> Units<'a> {
    pub fn new(flow: Table<'a>) -> Result<Self> {
        let initial =
            |node: &Node| node.entries().ok()?.iter().find(|e| e.0 == "initial")?.1.dimension();
        flow.each("scalar", |name, node| {
            Ok((name, Told { dimension: initial(node).into(), ..Told::default() }))
        })
        .map(Self)
    }

    pub fn names(&self) -> Vec<&'a str> {
        self.0.iter().map(|entry| entry.0).collect()
    }

    /// Reads a value whose dimension is `factor` times a power, 1 or −1, of a scalar's.
    fn read(
        &self,
        name: &str,
        node: &Node,
        (power, factor): (i32, Dimension),
        variables: &[&str],
    ) -> Result<Formula> {
        let Some((_, Told { dimension: known, has_celsius, doubtful })) =
            self.0.iter().find(|entry| entry.0 == name)
        else {
            return Err(node.place.fault(format_args!(
                "there is no such scalar; {}",
                suggestion(name, &self.names())
            )));
        };
        let told =
            node.dimension().map(|own| Dimension::NUMBER.times(own.times(factor, -1), power));
        known.set(known.get().or(told));
        let formula =
            node.formula(factor.times(known.get().unwrap_or(Dimension::NUMBER), power), variables)?;
        if (power, factor) == VALUE {
            has_celsius.update(|has| {
                has || told.is_some() && node.text().is_ok_and(|text| text.ends_with(['C', '℃']))
            });
            if told.is_none() && formula.constant().is_some_and(|value| value < COLDEST_BARE) {
                doubtful.get_or_init(|| node.place.clone());
            }
        }
        match doubtful.get().filter(|_| has_celsius.get()) {
            Some(place) => Err(place
                .fault("a bare number is in kelvins, and other values are in °C; write its unit")),
            None => Ok(formula),
        }
    }

    /// The `scalars` of a face or a body. Only one that is `tight` can be given a flux.
    pub fn conditions(&self, table: Table<'_>, grid: &Grid, tight: bool) -> Result<Conditions> {
        let variables = grid.variables(&["t"]);
        let condition = |name: &str, node: &Node| {
            let is_flux = node.entries().is_ok();
            let formula = if is_flux {
                let flux = node.table(&["flux"])?.need("flux")?;
                demand!(flux, tight, "the flow through an opening decides the flux; give a value");
                self.read(name, flux, (1, Dimension::SPEED), &variables)?
            } else {
                self.read(name, node, VALUE, &variables)?
            };
            Ok((name.to_owned(), is_flux, formula))
        };
        table.each("scalars", condition).map(Conditions)
    }
}

const VALUE: (i32, Dimension) = (1, Dimension::NUMBER);

/// For some scalars: the name, whether it is the flux that is given, and the formula in SI.
#[derive(Clone, Debug)]
pub(super) struct Conditions(Vec<(String, bool, Formula)>);

impl Conditions {
    /// Holds the scalars of which nothing is said at their initial values.
    pub fn complete(&mut self, scalars: &[Species]) {
        for Species { name, initial, .. } in scalars {
            if self.0.iter().all(|condition| condition.0 != *name) {
                self.0.push((name.clone(), false, initial.clone()));
            }
        }
    }

    pub fn formulas(&self) -> impl Iterator<Item = &Formula> {
        self.0.iter().map(|condition| &condition.2)
    }

    pub fn values_at(&self, at: [f64; 3]) -> Vec<(&str, f64)> {
        let values = self.0.iter().filter(|condition| !condition.1);
        values.map(|(name, _, value)| (name.as_str(), value.evaluate(at, 0.0))).collect()
    }

    pub fn apply(&self, boundary: Boundary, Grid { scales, .. }: &Grid) -> Boundary {
        self.0.iter().fold(boundary, |boundary, (name, is_flux, formula)| match is_flux {
            true => boundary.scalar_flux(name, scales.formula_to_lattice(formula, scales.speed())),
            false => boundary.scalar(name, scales.formula_to_lattice(formula, 1.0)),
        })
    }
}

/// A scalar, in SI but for `scalar`.
#[derive(Debug)]
pub(super) struct Species {
    pub name: String,
    pub place: Place,
    pub diffusivity: f64,
    pub initial: Formula,
    pub source: Formula,
    /// The initial value in the middle of the domain.
    pub reference: f64,
    pub is_temperature: bool,
    /// The acceleration for each unit, and the value at which there is none.
    buoyancy: Option<(DVec3, f64)>,
    pub scalar: Scalar,
}

impl Species {
    pub fn read(
        name: &str,
        node: &Node,
        grid: &Grid,
        units: &Units<'_>,
        fields: &[&str],
        subgrid: bool,
    ) -> Result<Self> {
        let table =
            node.table(&["diffusivity", "initial", "source", "buoyancy", "turbulent_schmidt"])?;
        node.place.blame(file_name(name))?;
        let scales = &grid.scales;
        let diffusivity = table.need("diffusivity")?.positive(Dimension::DIFFUSIVITY)?;
        let initial = units.read(name, table.need("initial")?, VALUE, &grid.variables(&[]))?;
        let reference =
            Some(initial.evaluate(grid.middle(), 0.0)).filter(|r| r.is_finite()).unwrap_or(0.0);
        let mut scalar = Scalar::new(name, diffusivity / scales.diffusivity()).reference(reference);

        let source = table.optional("source", |node| {
            units.read(name, node, (1, Dimension::RATE), &grid.variables(fields))
        })?;
        let source = source.unwrap_or(0.0.into());
        scalar = scalar.source(scales.formula_to_lattice(&source, 1.0 / scales.time_step()));
        let buoyancy = table.optional("buoyancy", |node| {
            let table = node.table(&["expansion", "reference", "gravity"])?;
            let number = |key, relation| {
                Ok::<_, crate::Error>(
                    units.read(name, table.need(key)?, relation, &[])?.evaluate([0.0; 3], 0.0),
                )
            };
            let (neutral, expansion) =
                (number("reference", VALUE)?, number("expansion", (-1, Dimension::NUMBER))?);
            Ok((
                -expansion
                    * DVec3::from(grid.vector(table.need("gravity")?, Dimension::ACCELERATION)?),
                neutral,
            ))
        })?;
        if let Some((lift, neutral)) = buoyancy {
            scalar = scalar
                .buoyancy(&(lift / scales.acceleration()).to_array()[..grid.dimensions()], neutral);
        }
        if subgrid {
            let read = |node: &Node| node.positive(Dimension::NUMBER);
            scalar = scalar.turbulent_schmidt(table.or(
                "turbulent_schmidt",
                Scalar::TURBULENT_SCHMIDT,
                read,
            )?);
        } else {
            table.forbid(&["turbulent_schmidt"], "this acts only with `flow.subgrid`")?;
        }
        let is_temperature = units
            .0
            .iter()
            .any(|e| e.0 == name && e.1.dimension.get() == Some(Dimension::TEMPERATURE));
        let (name, place) = (name.to_owned(), node.place.clone());
        Ok(Self {
            name,
            place,
            diffusivity,
            initial,
            source,
            reference,
            is_temperature,
            buoyancy,
            scalar,
        })
    }

    /// The largest buoyant acceleration at the values that faces hold, and at two corners at the start.
    pub fn top_lift<'a>(&self, held: impl Iterator<Item = (&'a str, f64)>, grid: &Grid) -> f64 {
        let Some((lift, neutral)) = self.buoyancy else { return 0.0 };
        let corner = DVec3::from(grid.scales.point_to_si([0.0; 3]));
        let corners = [corner, 2.0 * DVec3::from(grid.middle()) - corner];
        let values = held.filter(|entry| entry.0 == self.name).map(|entry| entry.1);
        let values = values.chain(corners.map(|at| self.initial.evaluate(at.into(), 0.0)));
        values.map(|value| (value - neutral).abs() * lift.length()).fold(0.0, f64::max)
    }
}
