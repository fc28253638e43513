//! The fade of a body, the sponge layer and the stabilisation of backflow.

use std::f64::consts::PI;

use schlieren::lattice::{Boundary, Collision, Face, Lattice, Obstacle, Site, Wetted};
use schlieren::mesh::{Mesh, Shape};
use schlieren::ndarray::s;

use crate::common::{assert_near, device};

const STREAM: [f64; 2] = [0.05, 0.0];

fn tunnel(size: [usize; 2], outlet: Boundary) -> Lattice {
    let mut lattice = Lattice::builder(&size).build(&device()).unwrap();
    lattice.schedule(Collision::regularized(0.5001).smagorinsky(0.17), Site::Bulk).unwrap();
    lattice.schedule(Boundary::velocity(STREAM), Face::XMin).unwrap();
    lattice.schedule(outlet, Face::XMax).unwrap();
    lattice.schedule(Boundary::slip(), Face::YMin).unwrap();
    lattice.schedule(Boundary::slip(), Face::YMax).unwrap();
    lattice
}

#[test]
fn a_body_that_fades_in_leaves_no_sound_in_its_force() {
    let ringing = |wall: Boundary| {
        let mut lattice = tunnel([192, 40], Boundary::outflow(0.0));
        let body = lattice.schedule(wall, Shape::circle([60.0, 13.3], 5.0).unwrap()).unwrap();
        lattice.initialize(|_| (1.0, [0.05, 0.0, 0.0])).unwrap();
        lattice.evolve(420).unwrap();
        // Sound crosses the tunnel and comes back in 139 steps, and the wake changes far more slowly.
        let lift = [(); 12].map(|()| {
            lattice.evolve(23).unwrap();
            lattice.loads().unwrap().on(body).unwrap().force[1]
        });
        lift.windows(3).map(|own| (own[0] - 2.0 * own[1] + own[2]).abs()).sum::<f64>()
    };
    // Half a cosine over three periods has 1 / 35 of a step's amplitude at that frequency.
    let [abrupt, faded] = [Boundary::wall(), Boundary::wall().fade_in(STREAM, 417.0)].map(ringing);
    assert!(faded < abrupt / 10.0, "{faded} against {abrupt}");
}

#[test]
fn a_tilted_plate_that_is_thinner_than_a_cell_fades_in_too() {
    let lift = |wall: Boundary| {
        let mut lattice = tunnel([64, 40], Boundary::outflow(0.0));
        let corners =
            [[20.2, 24.1, -1.0], [40.2, 16.8, -1.0], [40.2, 16.8, 1.0], [20.2, 24.1, 1.0]];
        let halves = [[0, 1, 2], [0, 2, 3]].map(|own| own.map(|n| corners[n]));
        let plate = Mesh::from_triangles(halves).unwrap();
        let plate = Obstacle::new([plate.into()]).wetted(Wetted::Both);
        let plate = lattice.schedule(wall, plate).unwrap();
        lattice.initialize(|_| (1.0, [0.05, 0.0, 0.0])).unwrap();
        let samples = (0..20).map(|_| {
            lattice.evolve(1).unwrap();
            lattice.loads().unwrap().on(plate).unwrap().force[1].abs()
        });
        samples.fold(0.0, f64::max)
    };
    // After a twentieth of the fade, half a cosine has risen to 0.6 %.
    let [abrupt, faded] = [Boundary::wall(), Boundary::wall().fade_in(STREAM, 400.0)].map(lift);
    assert!(faded < 0.02 * abrupt, "{faded} against {abrupt}");
}

#[test]
fn a_sponge_absorbs_the_oblique_sound_that_an_outflow_reflects() {
    let left = |outlet: Boundary| {
        let mut lattice = tunnel([512, 48], outlet);
        // These waves run at 45° to the axis, toward the outlet.
        let (k, speed) = (PI / 48.0, 1e-3 / 6f64.sqrt());
        let state = |[x, y, _]: [f64; 3]| {
            let (size, x, y) = ((-((x - 230.0) / 72.0).powi(2)).exp(), k * x, k * y);
            let along = size * x.cos() * y.cos();
            (1.0 + 1e-3 * along, [0.05 + speed * along, -speed * size * x.sin() * y.sin(), 0.0])
        };
        lattice.initialize(state).unwrap();
        [0, 1300].map(|steps| {
            lattice.evolve(steps).unwrap();
            lattice
                .moments()
                .unwrap()
                .slice(s![.., .., 0])
                .mapv(|own| (own - 1.0).powi(2))
                .sum()
                .sqrt()
        })
    };
    let [start, plain] = left(Boundary::outflow(0.0));
    // The outflow returns all that the bulk viscosity leaves. The sponge returns 1 % of a wave along
    // the axis, and its own gradient reflects a few per cent of these.
    assert!(plain > 0.2 * start, "{plain} of {start}");
    assert_near("left", left(Boundary::outflow(0.0).sponge(128.0, STREAM))[1] / plain, 0.0, 0.1);
}

#[test]
fn a_stabilised_outlet_lets_fluid_in_at_its_total_pressure_and_out_at_its_pressure() {
    for (speed, expected) in [(0.05, 0.0), (-0.05, -0.05f64.powi(2) / 2.0)] {
        let mut lattice = Lattice::builder(&[8, 4]).build(&device()).unwrap();
        lattice.schedule(Collision::bgk(1.0), Site::Bulk).unwrap();
        lattice.schedule(Boundary::velocity([speed, 0.0]), Face::XMin).unwrap();
        lattice.schedule(Boundary::pressure(0.0).stabilize_backflow(), Face::XMax).unwrap();
        lattice.evolve(4000).unwrap();
        // Bernoulli's law is exact here, so only rounding is left.
        assert_near("pressure", (lattice.means().unwrap()[0] - 1.0) / 3.0, expected, 1e-6);
    }
}
