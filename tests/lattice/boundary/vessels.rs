//! Openings in the walls of a tilted channel.

use std::f64::consts::TAU;

use schlieren::Formula;
use schlieren::lattice::{
    Boundary, Collision, Lattice, Opening, Scalar, Site, TaskId, VelocityProfile, Windkessel,
};
use schlieren::mesh::{Shape, Transform};

use crate::common::{assert_near, assert_refused, device};
use crate::setups::pipe;

const FLOW: f64 = 0.1;

/// It is 40 long and 10 wide, along (0.8, 0.6). Returns the tasks of its two ends too.
fn channel(ends: [Boundary; 2]) -> (Lattice, [TaskId; 2]) {
    let mut lattice =
        Lattice::builder(&[42, 36]).scalar(Scalar::new("dye", 0.05)).build(&device()).unwrap();
    lattice.schedule(Collision::trt(0.8), Site::Bulk).unwrap();
    let placed = Transform::rotation([0.0, 0.0, 1.0], 0.6f64.asin())
        .unwrap()
        .then(&Transform::translation([5.0, 6.0, 0.0]));
    lattice
        .schedule(
            Boundary::wall(),
            pipe(Shape::cuboid([0.0, -5.0, -1.0], [40.0, 5.0, 1.0]).unwrap().transformed(&placed)),
        )
        .unwrap();
    let discs = [([5.0, 6.0, 0.0], [0.8, 0.6, 0.0]), ([37.0, 30.0, 0.0], [-0.8, -0.6, 0.0])];
    let mut ends = ends.into_iter();
    let tasks = discs.map(|(at, normal)| {
        lattice.schedule(ends.next().unwrap(), Opening::disc(at, normal, 5.0).unwrap()).unwrap()
    });
    (lattice, tasks)
}

fn pressure(lattice: &mut Lattice, task: TaskId) -> f64 {
    lattice.opening_probe(task).and_then(|own| lattice.read_opening(&own)).unwrap().pressure
}

#[test]
fn a_flow_rate_is_exact_and_gives_poiseuilles_drop_at_any_common_pressure() {
    // A pressure of 3 would be ten times the density.
    for (profile, common) in [(VelocityProfile::Developed, 3.0), (VelocityProfile::Flat, 0.0)] {
        let (mut lattice, ends) = channel([
            Boundary::flow_rate(FLOW, profile).ramp(200.0).scalar("dye", 2.0),
            Boundary::pressure(common),
        ]);
        lattice.evolve(20_000).unwrap();
        let loads = lattice.loads().unwrap();
        for (task, sign) in ends.into_iter().zip([1.0, -1.0]) {
            assert_near("the flow", loads.on(task).unwrap().inflow, sign * FLOW, 1e-4 * FLOW);
            assert_near(
                "the dye's",
                loads.on(task).unwrap().scalar_inflows[0],
                sign * 2.0 * FLOW,
                2e-3 * FLOW,
            );
        }
        let probe = lattice.probe([[13.0, 12.0], [29.0, 24.0]]).unwrap();
        let (rows, exact) = (lattice.read(&probe).unwrap(), 12.0 * 0.1 * FLOW * 20.0 / 1e3);
        assert_near("the drop", (rows[[0, 0]] - rows[[1, 0]]) / 3.0, exact, 0.02 * exact);
        assert_near("the outlet's pressure", pressure(&mut lattice, ends[1]), common, 0.05 * exact);
    }
}

#[test]
fn a_windkessel_charges_and_follows_a_table_as_its_circuit_does() {
    let (proximal, compliance, distal, period) = (2.0, 200.0, 10.0, 8000.0);
    let rows = Vec::from_iter(
        (0..=64)
            .map(|n| f64::from(n) / 64.0)
            .map(|at| [at * period, FLOW * (1.0 - (TAU * at).cos()) / 2.0]),
    );
    let rate = Formula::repeating_table(&rows, period).unwrap();
    let circuit = Windkessel::three_elements(proximal, compliance, distal);
    let (mut lattice, [_, outlet]) = channel([
        Boundary::flow_rate(rate.clone(), VelocityProfile::Developed),
        Boundary::windkessel(circuit, 0.0),
    ]);
    let mut charged = 0.0;
    for step in 1..=11_000 {
        let flow = rate.evaluate([0.0; 3], f64::from(step));
        charged += (flow - charged / distal) / compliance;
        if step % 2750 == 0 {
            lattice.evolve(2750).unwrap();
            // The lattice's sound delays the flow by some tens of steps.
            assert_near(
                "the pressure",
                pressure(&mut lattice, outlet),
                charged + proximal * flow,
                0.02 * distal * FLOW,
            );
        }
    }
}

#[test]
fn an_opening_refuses_what_it_cannot_be() {
    let (mut lattice, [inlet, _]) = channel([Boundary::pressure(0.0), Boundary::pressure(0.0)]);
    assert_refused(lattice.replace(inlet, Boundary::wall()), "an opening takes a velocity");
    assert_refused(
        lattice.replace(
            inlet,
            Boundary::flow_rate(Formula::parse("x").unwrap(), VelocityProfile::Flat),
        ),
        "depends only on time",
    );
    assert_refused(
        lattice.replace(inlet, Boundary::windkessel(Windkessel::resistance(-1.0), 0.0)),
        "between 0 and 1e20",
    );
    assert_refused(Opening::disc([0.0; 3], [0.0; 3], 1.0), "normal");
}
