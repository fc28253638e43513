//! Solids that conduct a scalar, and the balance of that scalar.

use std::f64::consts::{PI, TAU};

use schlieren::lattice::{
    Boundary, Collision, Conductor, Face, Lattice, LatticeBuilder, Obstacle, Refinement, Scalar,
    Site, TaskId, Wetted,
};
use schlieren::mesh::{Shape, Transform};

use crate::common::{assert_near, assert_refused, device};
use crate::setups::pipe;

const DIFFUSIVITY: f64 = 0.05;

fn heated(builder: LatticeBuilder) -> Lattice {
    let mut lattice =
        builder.scalar(Scalar::new("heat", DIFFUSIVITY).reference(300.0)).build(&device()).unwrap();
    lattice.schedule(Collision::trt(0.6), Site::Bulk).unwrap();
    lattice
}

fn conduct(lattice: &mut Lattice, shape: Shape, conductor: Conductor) -> TaskId {
    lattice.schedule(Boundary::wall().conducting("heat", conductor), shape).unwrap()
}

fn layer(from: f64, to: f64) -> Shape {
    Shape::cuboid([from, -5.0, -1.0], [to, 50.0, 1.0]).unwrap()
}

fn heat_at<const N: usize>(lattice: &mut Lattice, points: [[f64; 2]; N]) -> [f64; N] {
    let rows = lattice.probe(points).and_then(|own| lattice.read(&own)).unwrap();
    std::array::from_fn(|n| rows[[n, 3]] - 300.0)
}

fn inflow(lattice: &mut Lattice, task: TaskId) -> f64 {
    lattice.loads().unwrap().on(task).unwrap().scalar_inflows[0]
}

#[test]
fn layers_in_series_add_their_resistances_wherever_the_wetted_surface_lies() {
    for surface in [9.0, 9.5, 9.83] {
        let mut lattice = heated(Lattice::builder(&[24, 8]));
        conduct(&mut lattice, layer(-1.0, 4.25), Conductor::new(2.0, 50.0).accelerated(true));
        let foam =
            conduct(&mut lattice, layer(2.0, surface), Conductor::new(0.01, 0.1).accelerated(true));
        let hot = lattice.schedule(Boundary::wall().scalar("heat", 301.0), Face::XMin).unwrap();
        lattice.schedule(Boundary::wall().scalar("heat", 300.0), Face::XMax).unwrap();
        lattice.evolve(12_000).unwrap();
        let flux = 1.0 / (4.25 / 2.0 + (surface - 4.25) / 0.01 + (24.0 - surface) / DIFFUSIVITY);
        for task in [hot, foam] {
            assert_near("the flux", inflow(&mut lattice, task) / 8.0, flux, 2e-3 * flux);
        }
        let exact = 1.0 - flux * (4.25 / 2.0 + 2.25 / 0.01);
        assert_near("a probe in the solid", heat_at(&mut lattice, [[6.5, 3.0]])[0], exact, 1e-3);
        assert_near(
            "its field",
            lattice.scalar_in("heat", &lattice.region()).unwrap()[[6, 3, 0]] - 300.0,
            exact,
            1e-3,
        );
    }
}

#[test]
fn two_half_spaces_meet_at_the_temperature_of_their_effusivities() {
    // The second solid is far beyond the limit of forward Euler.
    for (conductivity, capacity, length) in [(0.2, 4.0, 30.4), (4.0, 2.0, 130.4)] {
        let mut lattice = heated(Lattice::builder(&[160, 8]));
        let solid =
            conduct(&mut lattice, layer(-1.0, length), Conductor::new(conductivity, capacity));
        for face in [Face::XMin, Face::XMax] {
            lattice.schedule(Boundary::wall(), face).unwrap();
        }
        lattice.initialize_solid(solid, "heat", |_| 301.0).unwrap();
        lattice.evolve(600).unwrap();
        let [own, fluid] = [conductivity * capacity, DIFFUSIVITY].map(f64::sqrt);
        let contact = own / (own + fluid);
        // The cell that the surface cuts has the capacity of a whole one. The heat for its other 0.4 is a
        // sink at the start, which the two half spaces feel like this.
        let sink = 0.4 * contact / ((own + fluid) * (PI * 600.0).sqrt());
        assert_near(
            "the contact",
            heat_at(&mut lattice, [[length - 0.1, 4.0]])[0],
            contact - sink,
            0.005,
        );
        let flux = contact * fluid / (PI * 600.0).sqrt();
        assert_near("the flux", inflow(&mut lattice, solid) / 8.0, flux, 0.02 * flux);
    }
}

#[test]
fn a_heated_rod_has_its_exact_temperatures_across_levels_and_as_copper_in_air() {
    let half = Refinement::inside(Shape::cuboid([0.0, 0.0, -1.0], [14.0, 40.0, 1.0]).unwrap(), 1);
    let refined = Lattice::builder(&[40, 40]).refine(half);
    // The copper would take five million steps to come as near without its false transient.
    for (builder, ratio, capacity) in
        [(refined, 2.0, 1.0), (Lattice::builder(&[40, 40]), 15_000.0, 2900.0)]
    {
        let (mut lattice, centre, power) = (heated(builder), [20.2, 19.7], 0.1);
        let copper = Conductor::new(ratio * DIFFUSIVITY, capacity).power(power).accelerated(true);
        let rod = conduct(&mut lattice, Shape::circle(centre, 8.0).unwrap(), copper);
        let wall = lattice
            .schedule(
                Boundary::wall().scalar("heat", 300.0),
                pipe(Shape::circle(centre, 18.0).unwrap()),
            )
            .unwrap();
        lattice.evolve(12_000).unwrap();
        let (surface, rise) = (
            power * (18f64 / 8.0).ln() / (TAU * DIFFUSIVITY),
            power / (4.0 * PI * ratio * DIFFUSIVITY),
        );
        let range = lattice.solid_statistics(rod, "heat").unwrap();
        assert_near("the mean", range.mean - 300.0, surface + rise / 2.0, 0.015 * surface);
        assert_near("the rise within it", range.max - range.mean, rise / 2.0, 0.03 * rise);
        assert_near("what leaves it", inflow(&mut lattice, rod), power, 1e-3 * power);
        assert_near("what reaches the wall", -inflow(&mut lattice, wall), power, 1e-3 * power);
    }
}

#[test]
fn the_heat_of_a_stream_past_tilted_and_spinning_bodies_is_conserved() {
    let mut lattice = Lattice::builder(&[64, 24])
        .scalar(Scalar::new("heat", 0.01).reference(300.0))
        .build(&device())
        .unwrap();
    lattice.schedule(Collision::trt_for_stream(0.56, 0.05), Site::Bulk).unwrap();
    let tilted = Transform::rotation([0.0, 0.0, 1.0], 0.6)
        .unwrap()
        .then(&Transform::translation([14.0, 11.0, 0.0]));
    let fin = Shape::cuboid([-5.0, -0.6, -1.0], [5.0, 0.6, 1.0]).unwrap().transformed(&tilted);
    let fin =
        conduct(&mut lattice, fin, Conductor::new(150.0, 2900.0).power(0.05).accelerated(true));
    let spinning = Boundary::spinning_wall(&[30.0, 12.0], [0.0, 0.0, 0.015]).scalar("heat", 301.0);
    let rod = lattice.schedule(spinning, Shape::circle([30.0, 12.0], 3.3).unwrap()).unwrap();
    let ends = [
        (Boundary::velocity([0.03, 0.0]).ramp(200.0).scalar("heat", 300.0), Face::XMin),
        (Boundary::outflow(0.0), Face::XMax),
    ];
    let ends = ends.map(|(boundary, face)| lattice.schedule(boundary, face).unwrap());
    lattice.evolve(16_000).unwrap();
    let loads = lattice.loads().unwrap();
    let [fin, rod, inlet, outlet] =
        [fin, rod, ends[0], ends[1]].map(|task| loads.on(task).unwrap());
    let carried = [inlet, outlet].map(|own| own.scalar_inflows[0] - 300.0 * own.inflow);
    let given = fin.scalar_inflows[0] + rod.scalar_inflows[0];
    assert_near("the fin's", fin.scalar_inflows[0], 0.05, 5e-5);
    assert_near("the balance", given + carried[0] + carried[1], 0.0, 1e-3 * given);
    let balance = lattice.scalar_balance("heat").unwrap();
    assert_near("the fixer's own count", balance.imbalance, 0.0, 1e-3 * balance.exchanged);
}

#[test]
fn what_cannot_conduct_is_refused() {
    let (mut lattice, wall) = (
        heated(Lattice::builder(&[24, 8])),
        Boundary::wall().conducting("heat", Conductor::new(1.0, 1.0)),
    );
    let sheet = Obstacle::new([layer(3.0, 4.0)]).wetted(Wetted::Both);
    for site in [Site::from(sheet), Face::XMin.into()] {
        assert_refused(
            lattice.schedule(wall.clone(), site),
            "stays in its place and has a thickness",
        );
    }
    let negative = Boundary::wall().conducting("heat", Conductor::new(-1.0, 1.0));
    assert_refused(lattice.schedule(negative, layer(3.0, 4.0)), "between 1e-20 and 1e20");
    lattice.schedule(wall, layer(3.01, 3.02)).unwrap();
    assert_refused(lattice.evolve(1), "a quarter of a cell thick");
}
