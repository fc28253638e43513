//! What crosses an interface, against exact solutions.

use std::f64::consts::TAU;

use schlieren::Formula;
use schlieren::lattice::{
    Boundary, Collision, Face, Lattice, LatticeBuilder, Precision, Refinement, Scalar, Site,
    Storage,
};
use schlieren::mesh::Shape;
use schlieren::ndarray::{ArrayD, s};

use crate::common::device;
use crate::setups::rough;

fn build(builder: LatticeBuilder, collision: Collision) -> Lattice {
    let mut lattice = builder.precision(Precision::F64).build(&device()).unwrap();
    lattice.schedule(collision, Site::Bulk).unwrap();
    lattice
}

fn strip(from: f64, to: f64, level: usize) -> Refinement {
    Refinement::inside(Shape::cuboid([from, -1.0, -1.0], [to, 1e3, 1.0]).unwrap(), level)
}

/// A disc, whose edge has corners of both kinds.
fn disc(side: usize, level: usize) -> Refinement {
    let side = side as f64;
    Refinement::inside(Shape::circle([0.4 * side, 0.55 * side], 0.22 * side).unwrap(), level)
}

fn largest(values: impl IntoIterator<Item = f64>) -> f64 {
    values.into_iter().fold(0.0, |most, own| own.abs().max(most))
}

/// The root mean square error of a component, against a function of position.
fn error_of(values: &ArrayD<f64>, component: usize, exact: impl Fn(f64, f64) -> f64) -> f64 {
    let cells = values.slice(s![.., .., component]);
    let error =
        |((x, y), value): ((usize, usize), &f64)| value - exact(x as f64 + 0.5, y as f64 + 0.5);
    (cells.indexed_iter().map(|own| error(own).powi(2)).sum::<f64>() / cells.len() as f64).sqrt()
}

#[test]
fn a_decaying_vortex_with_a_patch_is_of_second_order_and_keeps_its_mass() {
    for collision in [Collision::trt(0.6), Collision::regularized(0.6)] {
        // The speed falls with the cell, so that the error of compressibility is of second order.
        let errors = [16, 32, 64].map(|side| {
            let (k, speed, steps) = (
                TAU / side as f64,
                0.64 / side as f64,
                ((side * side) as f64 / 120.0 / collision.viscosity()) as u64,
            );
            let mut lattice = build(Lattice::builder(&[side; 2]).refine(disc(side, 1)), collision);
            let velocity =
                |x: f64, y: f64| [-(k * x).cos() * (k * y).sin(), (k * x).sin() * (k * y).cos()];
            let initial = |[x, y, _]: [f64; 3]| {
                let pressure = -speed * speed / 4.0 * ((2.0 * k * x).cos() + (2.0 * k * y).cos());
                let [ux, uy] = velocity(x, y);
                (1.0 + 3.0 * pressure, [speed * ux, speed * uy, 0.0])
            };
            lattice.initialize(initial).unwrap();
            let mass = lattice.means().unwrap()[0];
            lattice.evolve(steps).unwrap();
            assert!((lattice.means().unwrap()[0] - mass).abs() < 1e-15);
            let now = speed * (-2.0 * collision.viscosity() * k * k * steps as f64).exp();
            error_of(&lattice.moments().unwrap(), 1, |x, y| now * velocity(x, y)[0]) / now
        });
        let order = (errors[0] / errors[2]).log2() / 2.0;
        assert!(order > 1.9, "order {order} from {errors:?}");
    }
}

#[test]
fn a_sound_pulse_is_hardly_reflected_on_its_way_in_or_out() {
    // A pulse of sigma = 4 coarse cells travels 60 cells, from 30 before the interface.
    for (from, to) in [(100.0, 200.0), (20.0, 100.0)] {
        let builder = Lattice::builder(&[240, 4]).refine(strip(from, to, 1));
        let mut lattice = build(builder, Collision::bgk(0.505));
        let pulse = |x: f64| 1e-3 * (-(x - 70.0).powi(2) / 32.0).exp();
        lattice.initialize(|[x, ..]| (1.0 + pulse(x), [pulse(x) / 3f64.sqrt(), 0.0, 0.0])).unwrap();
        lattice.evolve(104).unwrap();
        let excess = (lattice.moments().unwrap().slice(s![.., 0, 0]).to_owned() - 1.0) / 1e-3;
        let [reflected, passed] =
            [50..100, 100..150].map(|own| largest(excess.slice(s![own]).to_vec()));
        assert!(reflected < 0.02 && passed > 0.9, "{reflected} comes back, and {passed} passes");
    }
}

#[test]
fn a_vortex_leaves_little_behind_on_its_way_in_or_out() {
    // A Gaussian vortex of 5 coarse cells is carried from 25 cells before the interface to 25 beyond.
    for (from, to) in [(50.0, 100.0), (0.0, 50.0)] {
        let builder = Lattice::builder(&[120, 48]).refine(strip(from, to, 1));
        let mut lattice = build(builder, Collision::regularized(0.501));
        let (stream, peak) = (0.06, 0.01);
        let vortex = |[x, y, _]: [f64; 3]| {
            let [x, y] = [(x - 25.0) / 5.0, (y - 24.0) / 5.0];
            let spin = peak * ((1.0 - x * x - y * y) / 2.0).exp();
            (1.0 - 1.5 * spin * spin, [stream - spin * y, spin * x, 0.0])
        };
        lattice.initialize(vortex).unwrap();
        lattice.evolve(833).unwrap();
        let across = lattice.moments().unwrap().slice(s![.., .., 2]).to_owned() / peak;
        let [left, passed] =
            [20..52, 52..100].map(|own| largest(across.slice(s![own, ..]).to_owned()));
        assert!(left < 0.02 && passed > 0.9, "{left} stays behind, and {passed} passes");
    }
}

#[test]
fn a_uniform_stream_stays_uniform_through_three_levels_in_three_dimensions() {
    assert_keeps_stream_and_mass(Storage::InPlace, Collision::trt(0.6));
}

/// Moment storage finds what crosses a flat part of an interface in another way.
#[test]
fn moments_keep_a_uniform_stream_and_their_mass_in_three_dimensions() {
    assert_keeps_stream_and_mass(Storage::Moments, Collision::regularized(0.6));
}

fn assert_keeps_stream_and_mass(storage: Storage, collision: Collision) {
    // The ball is cut by a slip face, and by a periodic one.
    let ball = Refinement::inside(Shape::sphere([8.0, 1.0, 1.0], 2.5).unwrap(), 2);
    let builder = Lattice::builder(&[16, 10, 14]).refine(ball).periodic([true, false, true]);
    let mut lattice = build(builder.storage(storage), collision);
    lattice.schedule(Boundary::slip(), Face::YMin).unwrap();
    lattice.schedule(Boundary::slip(), Face::YMax).unwrap();
    lattice.initialize(|_| (1.01, [0.05, 0.0, -0.03])).unwrap();
    lattice.evolve(5).unwrap();
    let moments = lattice.moments().unwrap();
    for (k, uniform) in [1.01, 0.05, 0.0, -0.03].into_iter().enumerate() {
        assert!(largest(&moments.slice(s![.., .., .., k]) - uniform) < 1e-14, "moment {k}");
    }
    lattice.initialize(rough(3)).unwrap();
    // A face applies only half of an impulsive start, which changes the mass once.
    lattice.evolve(1).unwrap();
    let mass = lattice.means().unwrap()[0];
    lattice.evolve(5).unwrap();
    let gained = lattice.means().unwrap()[0] - mass;
    assert!(gained.abs() < 1e-15, "{gained}");
}

#[test]
fn a_forced_channel_has_its_profile_and_its_wall_force_across_levels() {
    // The patch covers a part of one wall, so that wall crosses two interfaces.
    let patch = Refinement::inside(Shape::cuboid([10.0, -1.0, -1.0], [16.0, 4.0, 1.0]).unwrap(), 2);
    let builder = Lattice::builder(&[28, 20]).refine(patch).periodic([true, false, true]);
    let (mut lattice, gravity) = (build(builder, Collision::trt(0.8)), 2e-5);
    let walls =
        [Face::YMin, Face::YMax].map(|face| lattice.schedule(Boundary::wall(), face).unwrap());
    lattice.set_acceleration([gravity, 0.0]).unwrap();
    let exact = |y: f64| gravity / 0.2 * y * (20.0 - y);
    lattice.initialize(|[_, y, _]| (1.0, [exact(y), 0.0, 0.0])).unwrap();
    lattice.evolve(2000).unwrap();
    // A point value and a cell's mean differ by 1 / (3 × 20²) of the peak, which is the scale of
    // the interfaces' error too.
    assert!(error_of(&lattice.moments().unwrap(), 1, |_, y| exact(y)) < 4e-3 * exact(10.0));
    let probe = lattice.probe([[13.0, 0.3], [13.0, 5.5], [13.0, 15.0]]).unwrap();
    for (row, y) in lattice.read(&probe).unwrap().rows().into_iter().zip([0.3, 5.5, 15.0]) {
        assert!((row[1] - exact(y)).abs() < 6e-3 * exact(10.0), "{} at {y}", row[1]);
    }
    let loads = lattice.loads().unwrap();
    for load in walls.map(|wall| loads.on(wall).unwrap()) {
        assert_eq!(load.area, 28.0);
        assert!((load.force[0] / (gravity * 10.0 * 28.0) - 1.0).abs() < 0.01, "{load:?}");
    }
}

#[test]
fn a_carried_and_diffusing_scalar_is_of_second_order_and_is_conserved() {
    let errors = [16, 32].map(|side| {
        let (k, speed, steps) = (TAU / side as f64, 0.8 / side as f64, (side * side / 2) as u64);
        let builder = Lattice::builder(&[side; 2]).scalar(Scalar::new("dye", 0.02));
        let mut lattice = build(builder.refine(disc(side, 1)), Collision::trt(0.6));
        lattice.initialize(|_| (1.0, [speed, 0.0, 0.0])).unwrap();
        let dye = |x: f64, y: f64, t: f64| {
            2.0 + (k * (x - speed * t)).sin() * (k * y).cos() * (-0.04 * k * k * t).exp()
        };
        lattice.initialize_scalar("dye", |[x, y, _]| dye(x, y, 0.0)).unwrap();
        let amount = lattice.means().unwrap()[3];
        lattice.evolve(steps).unwrap();
        assert!((lattice.means().unwrap()[3] - amount).abs() < 1e-13);
        error_of(&lattice.scalar_in("dye", &lattice.region()).unwrap(), 0, |x, y| {
            dye(x, y, steps as f64)
        })
    });
    assert!(errors[0] / errors[1] > 3.4 && errors[1] < 3e-3, "{errors:?}");
}

#[test]
fn noise_in_a_still_fluid_of_low_viscosity_does_not_grow() {
    let ball = Refinement::inside(Shape::sphere([6.3, 6.0, 5.8], 3.2).unwrap(), 1);
    let collision = Collision::regularized(0.50001).smagorinsky(Collision::LILLY);
    let mut lattice = build(Lattice::builder(&[12; 3]).refine(ball), collision);
    lattice.initialize(|at| (1.0, rough(3)(at).1.map(|own| own / 100.0))).unwrap();
    let [early, late] = [300, 1500].map(|steps| {
        lattice.evolve(steps).unwrap();
        lattice.energy().unwrap().kinetic
    });
    assert!(late < early, "the energy goes from {early:e} to {late:e}");
}

#[test]
fn a_box_keeps_its_mass_when_a_lid_that_moves_lies_on_several_levels() {
    for size in [&[14, 12][..], &[10, 8, 6]] {
        let corner = Shape::cuboid([7.0, 5.0, -1.0], [99.0, 99.0, 3.0]).unwrap();
        let builder = Lattice::builder(size).refine(Refinement::inside(corner, 1));
        let mut lattice = build(builder.periodic([false; 3]), Collision::trt(0.6));
        let speed = Formula::parse("0.05 * (1 + x / 20) * sin(t / 30)").unwrap();
        let lid =
            Boundary::moving_wall([speed, 0.0.into(), 0.02.into()].into_iter().take(size.len()));
        for &face in &Face::ALL[..2 * size.len()] {
            lattice
                .schedule(if face == Face::YMax { lid.clone() } else { Boundary::wall() }, face)
                .unwrap();
        }
        lattice.evolve(1).unwrap();
        let mass = lattice.means().unwrap()[0];
        lattice.evolve(40).unwrap();
        let gained = lattice.means().unwrap()[0] - mass;
        assert!(gained.abs() < 1e-14, "{size:?} cells gain {gained}");
    }
}
