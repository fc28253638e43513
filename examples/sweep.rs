//! Sweeps the gap of a channel in SI, and fits the flow rate to a power of the gap. Theory gives the
//! cubic law, q = g h³ / (12 ν).

use schlieren::case::Case;
use schlieren::case::keys::{Document, Face, Faces, Flow, Stop};
use schlieren::device::Device;
use schlieren::lattice::BoundaryKind::{Periodic, Wall};
use schlieren::simulation::{Simulation, Until};

fn main() -> schlieren::Result<()> {
    let (device, gravity, viscosity, cell) = (Device::preferred()?, 0.01, 1e-6, 5e-5);
    let face = |kind| Face::new().kind(kind);
    let faces = Faces::new().x_min(face(Periodic)).x_max(face(Periodic));
    let flow = Flow::new().cell(cell).viscosity(viscosity).speed(5e-3).acceleration([gravity, 0.0]);
    let flow = flow.faces(faces.y_min(face(Wall)).y_max(face(Wall))).stop(Stop::new().time(5));

    let mut points = Vec::new();
    for gap in [0.8e-3, 1.0e-3, 1.3e-3, 1.6e-3, 2.0e-3] {
        let case = Case::new(Document::new().flow(flow.clone().size([4.0 * cell, gap])))?;
        let mut simulation = Simulation::new(&case, &device)?;
        simulation.advance(Until::Stop)?;
        let rate = simulation.field("ux")?.mean().unwrap_or(f64::NAN) * gap;
        println!("gap {gap:.1e} m: {rate:.4e} m²/s");
        points.push([f64::ln(gap), rate.ln()]);
    }

    // This is the least-squares line through the logarithms.
    let sum = |term: &dyn Fn([f64; 2]) -> f64| points.iter().copied().map(term).sum::<f64>();
    let [x, y] = [0, 1].map(|k| sum(&|point| point[k]) / points.len() as f64);
    let power = sum(&|p| (p[0] - x) * (p[1] - y)) / sum(&|p| (p[0] - x).powi(2));
    let (factor, theory) = ((y - 3.0 * x).exp(), gravity / (12.0 * viscosity));
    println!(
        "q grows as h^{power:.3}, and q / h³ is {factor:.1} for {theory:.1} 1/(m s) in theory"
    );
    Ok(())
}
