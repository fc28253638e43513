//! Plane Poiseuille flow: a pressure difference drives the fluid between two no-slip walls, and the
//! velocity profile is compared with the exact parabola.

use schlieren::device::Device;
use schlieren::lattice::{Boundary, Collision, Face, Lattice, Site};

fn main() -> schlieren::Result<()> {
    let (length, height, viscosity, drop) = (64, 16, 0.1, 5e-3);
    let mut lattice = Lattice::builder(&[length, height]).build(&Device::preferred()?)?;
    lattice.schedule(Collision::trt(0.5 + 3.0 * viscosity), Site::Bulk)?;
    lattice.schedule(Boundary::pressure(drop), Face::XMin)?;
    lattice.schedule(Boundary::pressure(0.0), Face::XMax)?;
    lattice.schedule(Boundary::wall(), Face::YMin)?;
    lattice.schedule(Boundary::wall(), Face::YMax)?;
    lattice.evolve(5000)?;

    let moments = lattice.moments()?;
    println!("   y  simulated   theory");
    for row in 0..height {
        let y = row as f64 + 0.5;
        let theory = drop / length as f64 / (2.0 * viscosity) * y * (height as f64 - y);
        println!("{y:4} {:10.6} {theory:8.6}", moments[[length / 2, row, 1]]);
    }
    Ok(())
}
