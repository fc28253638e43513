//! `[flow.series]`: means over the whole domain, through time.

use super::Flow;
use crate::error::Result;
use crate::lattice::Lattice;
use crate::output::{Axis, Curve, Plot};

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
pub(super) fn plots(rows: &[Vec<f64>], title: &str) -> [(&'static str, Plot); 2] {
    [0, 1].map(|n| {
        let (name, unit) = ENERGIES[n];
        let curves = vec![Curve {
            name: name.to_owned(),
            points: rows.iter().map(|row| [row[0], row[n + 1]]).collect(),
        }];
        let axes = [Axis::new("time", "s"), Axis::new(&name.replace('_', " "), unit)];
        (name, Plot { title: title.to_owned(), axes, logarithmic: false, curves })
    })
}
