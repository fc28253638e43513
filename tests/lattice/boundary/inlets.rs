//! A velocity inlet with two relaxation times.

use schlieren::Formula;
use schlieren::lattice::{Boundary, Collision, Face, Lattice, Site, Storage};
use schlieren::mesh::Shape;

use crate::common::{assert_near, device};
use crate::setups::{formulas, pipe};

const SPEED: f64 = 0.06;

fn tau(cell_reynolds: f64) -> f64 {
    0.5 + 3.0 * SPEED / cell_reynolds
}

#[test]
fn poiseuilles_profile_stays_as_it_enters_a_channel() {
    let profile = Formula::parse(&format!("{SPEED} * y * (15 - y) / 7.5^2")).unwrap();
    for (collision, storage) in [
        (Collision::trt(tau(5.0)), Storage::InPlace),
        (Collision::trt_for_stream(tau(2.0), SPEED), Storage::PingPong),
        (Collision::trt_for_stream(tau(10.0), SPEED), Storage::InPlace),
    ] {
        let mut lattice = Lattice::builder(&[30, 15]).storage(storage).build(&device()).unwrap();
        lattice.schedule(collision, Site::Bulk).unwrap();
        let inlet = Boundary::velocity([profile.clone(), 0.0.into()]).ramp(300.0);
        let inlet = lattice.schedule(inlet, Face::XMin).unwrap();
        lattice.schedule(Boundary::outflow(0.0), Face::XMax).unwrap();
        lattice.schedule(Boundary::wall(), Face::YMin).unwrap();
        lattice.schedule(Boundary::wall(), Face::YMax).unwrap();
        lattice.evolve(5000).unwrap();
        let moments = lattice.moments().unwrap();
        // The inlet gives each cell the parabola's mean, and errors are of second order in the
        // width.
        for x in 0..30 {
            assert_near("the middle's speed", moments[[x, 7, 1]] / SPEED, 1.0, 1.0 / 225.0);
        }
        let inflow = lattice.loads().unwrap().on(inlet).unwrap().inflow;
        assert_near("inflow", inflow / (10.0 * SPEED), 1.0, 1e-5);
    }
}

#[test]
fn poiseuilles_profile_stays_as_it_enters_a_pipe_from_above() {
    let mut lattice = Lattice::builder(&[17, 17, 16]).build(&device()).unwrap();
    lattice.schedule(Collision::trt(tau(4.0)), Site::Bulk).unwrap();
    let along = format!("-{SPEED} * (1 - ((x - 8.5)^2 + (y - 8.5)^2) / 64)");
    let inlet = Boundary::velocity(formulas(["0", "0", &along])).ramp(200.0);
    lattice.schedule(inlet, Face::ZMax).unwrap();
    lattice.schedule(Boundary::outflow(0.0), Face::ZMin).unwrap();
    let tube = Shape::cylinder([8.5, 8.5, -1.0], [8.5, 8.5, 17.0], 8.0).unwrap();
    lattice.schedule(Boundary::wall(), pipe(tube)).unwrap();
    lattice.evolve(2000).unwrap();
    let moments = lattice.moments().unwrap();
    // Errors are of second order in the radius.
    for z in 0..16 {
        assert_near("the axis's speed", moments[[8, 8, z, 3]] / -SPEED, 1.0, 0.5 / 64.0);
    }
}

#[test]
fn an_empty_tunnel_is_stable_at_a_high_cell_reynolds_number() {
    for cell_reynolds in [16.0, 50.0] {
        let mut lattice = Lattice::builder(&[48, 24]).build(&device()).unwrap();
        let collision = Collision::trt_for_stream(tau(cell_reynolds), SPEED);
        lattice.schedule(collision, Site::Bulk).unwrap();
        lattice.schedule(Boundary::velocity([SPEED, 0.0]).ramp(500.0), Face::XMin).unwrap();
        lattice.schedule(Boundary::outflow(0.0), Face::XMax).unwrap();
        lattice.schedule(Boundary::wall(), Face::YMin).unwrap();
        lattice.schedule(Boundary::wall(), Face::YMax).unwrap();
        lattice.evolve(4000).unwrap();
        // The same volume passes each section, except for the sound that remains from the start.
        assert_near("mean speed", lattice.means().unwrap()[1] / SPEED, 1.0, 1e-3);
    }
}

#[test]
fn small_box_with_an_inlet_on_every_face_keeps_its_mass() {
    let mut lattice = Lattice::builder(&[6, 5]).build(&device()).unwrap();
    lattice.schedule(Collision::trt(0.6), Site::Bulk).unwrap();
    let faces = Face::ALL[..4]
        .iter()
        .map(|&face| lattice.schedule(Boundary::velocity([0.03, 0.02]), face).unwrap());
    let faces: Vec<_> = faces.collect();
    lattice.evolve(7).unwrap();
    let loads = lattice.loads().unwrap();
    let net: f64 = faces.iter().map(|&face| loads.on(face).unwrap().inflow).sum();
    // Each of 62 links rounds a population of up to 0.02, which the inlet's rule takes four times.
    assert_near("net inflow", net, 0.0, 62.0 * 0.08 * f64::from(f32::EPSILON));
}
