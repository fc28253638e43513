//! Runs a user's kernel on a lattice's cells to make the lower half of a channel porous, and
//! compares the flow with the solution of Brinkman's equation.

use schlieren::device::{Device, Source};
use schlieren::lattice::{Boundary, Cells, Collision, Face, Lattice, Site};

/// The height of the bed, and of the free fluid above it.
const BED: usize = 40;
const VISCOSITY: f64 = 0.1;
const PERMEABILITY: f64 = 64.0;
const GRAVITY: f64 = 1e-5;

/// The speed at a height, from `viscosity (u'' - u / permeability) = -gravity` in the bed and a
/// parabola above it, with speed and stress continuous between them.
fn brinkman(y: f64) -> f64 {
    let (h, depth, drive) = (BED as f64, PERMEABILITY.sqrt(), GRAVITY / VISCOSITY);
    let (darcy, sinh, cosh) = (drive * PERMEABILITY, (h / depth).sinh(), (h / depth).cosh());
    let amplitude = drive * h * h / 2.0 - darcy * (1.0 - cosh - sinh * h / depth);
    let amplitude = amplitude / (sinh + cosh * h / depth);
    let in_bed = |y: f64| darcy * (1.0 - (y / depth).cosh()) + amplitude * (y / depth).sinh();
    let (above, slope) = (y - h, (amplitude * cosh - darcy * sinh) / depth);
    if y < h { in_bed(y) } else { in_bed(h) + above * (slope - drive * above / 2.0) }
}

fn main() -> schlieren::Result<()> {
    let mut lattice = Lattice::builder(&[8, 2 * BED]).build(&Device::preferred()?)?;
    lattice.schedule(Collision::trt(0.5 + 3.0 * VISCOSITY), Site::Bulk)?;
    lattice.schedule(Boundary::wall(), Face::YMin)?;
    lattice.schedule(Boundary::wall(), Face::YMax)?;
    lattice.set_acceleration([GRAVITY, 0.0])?;

    let source =
        Source::new().define("TIME_STEP", 1).file(("porous.cl", include_str!("porous.cl")));
    let launch = lattice.launch(&source, "porous", &Cells::block(&[0, 0], &[8, BED])?)?;
    // SAFETY: the kernel touches nothing but its own cell.
    let drag = unsafe { launch.value((VISCOSITY / PERMEABILITY) as f32).task()? };
    lattice.after_each_step(drag);
    lattice.evolve(30_000)?;

    let moments = lattice.moments()?;
    let error = |y: usize| (moments[[0, y, 1]] - brinkman(y as f64 + 0.5)).abs();
    let worst = (0..2 * BED).map(error).fold(0.0, f64::max) / brinkman(1.5 * BED as f64);
    println!(
        "the largest error is {:.2} % of the speed in the middle of the free fluid",
        100.0 * worst
    );
    // A cell is an eighth of the Brinkman screening length, and the scheme is of second order.
    assert!(worst < 0.005);
    Ok(())
}
