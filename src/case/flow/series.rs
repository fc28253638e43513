//! `[flow.series]`: means over the whole domain, through time.

use super::Flow;
use crate::error::Result;
use crate::lattice::Lattice;
use crate::output::{Axis, Curve, Plot, Series};

pub(super) const FILE: &str = "series.csv";
const ENERGIES: [(&str, &str); 2] = [("kinetic_energy", "m²/s²"), ("enstrophy", "1/s²")];

pub(super) fn columns(flow: &Flow) -> Vec<String> {
    let own = ["time", ENERGIES[0].0, ENERGIES[1].0].map(str::to_owned);
    own.into_iter().chain(flow.state_columns()).collect()
}

pub(super) fn row(flow: &Flow, lattice: &mut Lattice) -> Result<Vec<f64>> {
    let (energy, scales) = (lattice.energy()?, &flow.grid.scales);
    let (kinetic, enstrophy) =
        (energy.kinetic * scales.speed().powi(2), energy.enstrophy / scales.time_step().powi(2));
    Ok([
        vec![flow.grid.time(lattice.steps()), kinetic, enstrophy],
        flow.state_in_si(&lattice.means()?),
    ]
    .concat())
}

/// Each with its name.
pub(super) fn plots(series: &Series, end: f64, title: &str) -> Result<Vec<(&'static str, Plot)>> {
    let plot = |((name, unit), points): ((&'static str, _), _)| {
        let curves = vec![Curve { name: name.to_owned(), points }];
        let axes = [Axis::new("time", "s"), Axis::new(&name.replace('_', " "), unit)];
        (name, Plot { title: title.to_owned(), axes, logarithmic: false, curves })
    };
    Ok(ENERGIES.into_iter().zip(series.curves(&[1, 2], [0.0, end])?).map(plot).collect())
}
