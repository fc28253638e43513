//! The VTK image and the picture of the fluence rate and of the absorbed power.

use ndarray::{Array3, Axis as Along};

use crate::error::Result;
use crate::field::Grid;
use crate::output::{Axis, Folder, Map, Number, write_image};
use crate::setup::light::ScoringGrid;
use crate::simulation::LightResults;
use crate::text::figure;

pub(super) const IMAGE: &str = "fluence.vti";
pub(super) const PICTURE: &str = "pictures/fluence_rate.png";

const AXES: [&str; 3] = ["x", "y", "z"];
/// A picture spans this many decades.
const DECADES: f64 = 6.0;

/// Writes the image, and also a picture if a title is given.
pub(super) fn write(
    scoring: &ScoringGrid,
    results: &LightResults,
    title: Option<&str>,
    folder: &Folder,
) -> Result<()> {
    let arrays = results.scored_arrays();
    // Each gate is a component.
    let views = Vec::from_iter(arrays.iter().map(|(name, array)| (name.as_str(), array.view())));
    write_image(folder.create(IMAGE)?, &scoring.grid, 0.0, &views, Number::Float32)?;
    match title.zip(results.fluence_rate.as_ref()) {
        Some((title, rate)) => {
            let quantity = Axis::new("log10 of the fluence rate", "W/m²");
            let (grid, steady) = (&scoring.grid, rate.value.sum_axis(Along(3)));
            let shortest = [1, 0, 2].into_iter().min_by_key(|&k| grid.cells()[k]).unwrap_or(1);
            slice(grid, &steady, shortest, quantity, title).write(folder.create(PICTURE)?)
        }
        None => Ok(()),
    }
}

/// With its value.
pub(super) fn brightest(values: &Array3<f64>) -> ([usize; 3], f64) {
    values.indexed_iter().fold(([0; 3], 0.0), |best, (at, &value)| {
        if value > best.1 { (at.into(), value) } else { best }
    })
}

/// The slice through the brightest cell and across an axis, in logarithms.
pub(super) fn slice(
    grid: &Grid,
    steady: &Array3<f64>,
    across: usize,
    quantity: Axis,
    title: &str,
) -> Map {
    let ([from, to], (brightest, most)) = (grid.corners(), brightest(steady));
    let axes =
        [[1, 2], [0, 2], [0, 1]][across].map(|k: usize| (Axis::new(AXES[k], "m"), from[k]..to[k]));
    let height = |value: f64| {
        if value > 0.0 { value.log10().max(most.log10() - DECADES) } else { f64::NAN }
    };
    Map {
        title: format!(
            "{title}; {} = {} m",
            AXES[across],
            figure(grid.center_of(brightest)[across])
        ),
        axes,
        quantity,
        signed: false,
        values: steady.index_axis(Along(across), brightest[across]).mapv(height),
    }
}
