//! The validation studies of the wall model. Their tolerances are what a wall-modelled large-eddy
//! simulation reaches on so coarse a grid.

use std::f64::consts::PI;

use crate::Result;

use super::comparison::{Comparison, within};
use super::runner::{Outcome, Runner};

/// The mean of a column of the totals over the second half of the run.
fn settled(run: &Outcome, column: &str) -> Result<f64> {
    let values = run.column("series.csv", column)?;
    let late = &values[values.len() / 2..];
    Ok(late.iter().sum::<f64>() / late.len() as f64)
}

pub fn channel(runner: &mut Runner<'_>) -> Result<Vec<Comparison>> {
    let cases = [
        ("bulk speed at Re_τ 544", 543.5, 18.399),
        ("bulk speed at Re_τ 1995", 1994.8, 21.796),
        ("bulk speed at Re_τ 5186", 5185.9, 24.104),
    ];
    let compare = |(quantity, reynolds, reference): (_, f64, _)| {
        let run =
            runner.run("turbulent_channel", &[&format!("flow.viscosity={}", 1.0 / reynolds)])?;
        Ok(within(quantity, settled(&run, "ux")?, reference, 0.04))
    };
    cases.into_iter().map(compare).collect()
}

pub fn heated_pipe(runner: &mut Runner<'_>) -> Result<Vec<Comparison>> {
    let (run, prandtl) = (runner.run("heated_pipe", &[])?, 0.7f64);
    // The mean velocity is over the whole box.
    let speed = settled(&run, "ux")? * 1.025f64.powi(2) / (PI / 4.0);
    let reynolds = 1e5 * speed;
    // The bulk temperature differs from this plain mean by under 2 % of its difference from the
    // wall's. The flux balances the sink.
    let nusselt = 0.01 / 4.0 / (1e-5 / prandtl) / (1.0 - settled(&run, "heat")?);
    let eighth = (0.79 * reynolds.ln() - 1.64).powi(-2) / 8.0;
    let gnielinski = eighth * (reynolds - 1000.0) * prandtl
        / (1.0 + 12.7 * eighth.sqrt() * (prandtl.powf(2.0 / 3.0) - 1.0));
    Ok(vec![
        within("bulk speed", speed, 1.0, 0.05),
        within("Nusselt number", nusselt, gnielinski, 0.15),
    ])
}

pub fn ahmed(runner: &mut Runner<'_>) -> Result<Vec<Comparison>> {
    let shift = "body.car.position=[0.001667, 0.001667, 0.001667]";
    let (placed, shifted) = (runner.run("ahmed", &[])?, runner.run("ahmed", &[shift])?);
    // The stream passes the body faster than it would in the open, by the share that it blocks.
    let cd = |run: &Outcome| run.number("flow.bodies.car.mean.cd") * (1.0f64 - 0.071).powi(2);
    let cl = placed.number("flow.bodies.car.mean.cl");
    Ok(vec![
        within("cd, corrected for blockage", cd(&placed), 0.27, 0.2),
        within("cd shifted a third of a cell", cd(&shifted), cd(&placed), 0.05),
        // Flow that stayed on the slant would give a lift of over 0.3.
        Comparison { quantity: "cl", computed: cl, reference: 0.004, tolerance: 0.15 },
    ])
}

pub fn refined_ahmed(runner: &mut Runner<'_>) -> Result<Vec<Comparison>> {
    let run = runner.run("ahmed_refined", &[])?;
    let cl = run.number("flow.bodies.car.mean.cl");
    Ok(vec![
        within("cd", run.number("flow.bodies.car.mean.cd"), 0.27, 0.1),
        Comparison { quantity: "cl", computed: cl, reference: 0.004, tolerance: 0.08 },
    ])
}
