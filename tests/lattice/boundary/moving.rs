//! Bodies that move through the grid.

use std::f64::consts::{PI, TAU};

use schlieren::Formula;
use schlieren::lattice::{
    Boundary, Collision, Face, Lattice, Motion, Obstacle, Refinement, Scalar, Site, TaskId,
};
use schlieren::mesh::Shape;

use crate::common::{assert_near, assert_refused, device};
use crate::setups::{formulas, pipe};

fn plane(size: [usize; 2], collision: Collision) -> Lattice {
    let mut lattice = Lattice::builder(&size).build(&device()).unwrap();
    lattice.schedule(collision, Site::Bulk).unwrap();
    lattice
}

fn rod(center: [f64; 2], radius: f64) -> Obstacle {
    Obstacle::new([Shape::circle(center, radius).unwrap()])
}

fn slab(min: [f64; 2], max: [f64; 2]) -> Obstacle {
    Obstacle::new([Shape::cuboid([min[0], min[1], -1.0], [max[0], max[1], 1.0]).unwrap()])
}

fn shifted(by: [&str; 2]) -> Motion {
    Motion::new().displacement(formulas(by))
}

/// The mean of the force along x over some steps.
fn mean_drag(lattice: &mut Lattice, task: TaskId, samples: u32) -> f64 {
    let drag =
        |_| lattice.evolve(7).and_then(|()| lattice.loads()).unwrap().on(task).unwrap().force[0];
    (0..samples).map(drag).sum::<f64>() / f64::from(samples)
}

#[test]
fn a_body_that_drifts_with_a_stream_leaves_it_alone_across_periodic_faces() {
    let mut lattice = plane([24, 20], Collision::trt(0.6));
    let task = lattice
        .schedule(
            Boundary::wall(),
            rod([20.3, 4.0], 3.4).moving(shifted(["0.05 * t", "-0.03 * t"])),
        )
        .unwrap();
    lattice.initialize(|_| (1.0, [0.05, -0.03, 0.0])).unwrap();
    lattice.evolve(300).unwrap();
    for (index, value) in lattice.moments().unwrap().indexed_iter() {
        assert_near("a moment", *value, [1.0, 0.05, -0.03][index[2]], 1e-6);
    }
    let load = lattice.loads().unwrap().on(task).unwrap().clone();
    assert_near("the force", load.force[0].hypot(load.force[1]), 0.0, 1e-6);
    // Its centre has gone to (35.3, -5), which is (11.3, 15) in the grid.
    let solid = lattice.solid_in(&lattice.region()).unwrap();
    assert!(solid[[11, 15, 0]] && !solid[[20, 4, 0]]);
    assert_near("its place", load.place_of([20.3, 4.0, 0.0])[0], 20.3 + 0.05 * 300.5, 1e-9);
}

#[test]
fn a_towed_cylinder_has_the_drag_of_a_held_one() {
    for collision in [Collision::trt(0.6), Collision::regularized(0.6)] {
        let drag = |stream: f64, site: Site| {
            let mut lattice = plane([48, 36], collision);
            let task = lattice.schedule(Boundary::wall(), site).unwrap();
            for face in [Face::YMin, Face::YMax] {
                lattice.schedule(Boundary::moving_wall([stream, 0.0]), face).unwrap();
            }
            lattice.initialize(|_| (1.0, [stream, 0.0, 0.0])).unwrap();
            lattice.evolve(3000).unwrap();
            mean_drag(&mut lattice, task, 25)
        };
        let towed = drag(0.0, rod([20.0, 18.2], 6.0).moving(shifted(["-0.04 * t", "0"])));
        assert_near(
            "towed over held",
            towed / drag(0.04, rod([20.0, 18.2], 6.0).into()),
            1.0,
            0.02,
        );
    }
}

#[test]
fn a_turning_cup_has_the_torque_and_the_power_of_couettes_flow() {
    let (mut lattice, [inner, outer], spin) =
        (plane([40, 40], Collision::trt(0.8)), [8.0f64, 17.0], 1e-3);
    let turning = Motion::new().spin([20.1, 19.8, 0.0], [0.0, 0.0, 1.0], spin);
    let cup = lattice
        .schedule(
            Boundary::wall(),
            pipe(Shape::circle([20.1, 19.8], outer).unwrap()).moving(turning),
        )
        .unwrap();
    lattice.schedule(Boundary::wall(), rod([20.1, 19.8], inner)).unwrap();
    lattice.evolve(1500).unwrap();
    let (load, exact) = (
        lattice.loads().unwrap().on(cup).unwrap().clone(),
        4.0 * PI * 0.1 * spin / (inner.powi(-2) - outer.powi(-2)),
    );
    assert_near("the torque", load.torque([20.1, 19.8, 0.0])[2], -exact, 0.015 * exact);
    assert_near("the power", load.work, exact * spin, 0.015 * exact * spin);
    assert_near("the area", load.area, TAU * outer, 0.01 * TAU * outer);
}

#[test]
fn a_plate_that_oscillates_has_stokess_shear_and_no_inertia_at_any_thickness() {
    let (turn, viscosity) = (TAU / 3000.0, 0.02);
    // The thinner one lies between two rows of centres.
    for thickness in [0.4, 9.3] {
        let mut lattice = plane([8, 64], Collision::regularized(0.5 + 3.0 * viscosity));
        let motion = shifted([&format!("4 * (1 - cos({turn} * t))"), "0"]);
        let task = lattice
            .schedule(
                Boundary::wall(),
                slab([-20.0, 10.8], [28.0, 10.8 + thickness]).moving(motion),
            )
            .unwrap();
        let amplitude = 2.0 * 8.0 * 4.0 * turn * (viscosity * turn).sqrt();
        lattice.evolve(9000).unwrap();
        for _ in 0..3 {
            let exact = -amplitude * (turn * lattice.steps() as f64 + PI / 4.0).sin();
            assert_near("the force", mean_drag(&mut lattice, task, 1), exact, 0.04 * amplitude);
            lattice.evolve(500).unwrap();
        }
    }
}

#[test]
fn a_piston_that_touches_the_walls_drives_out_what_it_displaces() {
    let mut lattice = plane([48, 10], Collision::trt(0.8));
    lattice
        .schedule(
            Boundary::wall(),
            slab([-30.0, -2.0], [6.2, 12.0])
                .moving(shifted(["0.01 * t * (1 - exp(-t / 100))", "0"])),
        )
        .unwrap();
    let outlet = lattice.schedule(Boundary::pressure(0.0), Face::XMax).unwrap();
    for face in [Face::XMin, Face::YMin, Face::YMax] {
        lattice.schedule(Boundary::wall(), face).unwrap();
    }
    lattice.evolve(1500).unwrap();
    let inflow =
        |_| lattice.evolve(5).and_then(|()| lattice.loads()).unwrap().on(outlet).unwrap().inflow;
    assert_near("the outflow", -(0..40).map(inflow).sum::<f64>() / 40.0, 0.1, 0.002);
}

#[test]
fn a_stirrer_gives_a_closed_tank_its_flux_and_nothing_else() {
    let mut lattice = Lattice::builder(&[32, 32])
        .scalar(Scalar::new("heat", 0.01))
        .scalar(Scalar::new("dye", 0.01))
        .build(&device())
        .unwrap();
    lattice.schedule(Collision::trt(0.56), Site::Bulk).unwrap();
    let stirring = Motion::new().spin([16.0, 16.0, 0.0], [0.0, 0.0, 1.0], 4e-3);
    lattice
        .schedule(
            Boundary::wall().scalar_flux("heat", 1e-4),
            rod([23.0, 16.0], 4.0).moving(stirring),
        )
        .unwrap();
    lattice.schedule(Boundary::wall(), pipe(Shape::circle([16.0, 16.0], 15.0).unwrap())).unwrap();
    lattice.initialize_scalar("dye", |[_, y, _]| 1.0 + (y - 16.0) / 16.0).unwrap();
    lattice.evolve(12_000).unwrap();
    let cells = lattice.solid_in(&lattice.region()).unwrap().iter().filter(|own| !**own).count();
    let (means, exact) = (lattice.means().unwrap(), 1e-4 * TAU * 4.0 * 12_000.0 / cells as f64);
    // The areas of a circle's links add up to its own within 1 %.
    assert_near("the heat", means[3], exact, 0.01 * exact);
    assert_near("the dye", means[4], 1.0, 1e-3);
    assert_near("the density", means[0], 1.0, 1e-4);
}

#[test]
fn impossible_motions_are_refused() {
    let mut lattice = plane([24, 20], Collision::trt(0.6));
    let site = |by| rod([8.0, 8.0], 3.0).moving(shifted([by, "0"]));
    assert_refused(lattice.schedule(Boundary::wall(), site("0.01 * x")), "depends only on time");
    assert_refused(
        lattice.schedule(Boundary::moving_wall([0.01, 0.0]), site("0")),
        "has the velocity of that motion",
    );
    assert_refused(lattice.schedule(Boundary::slip(), site("0")), "takes a wall");
    lattice.schedule(Boundary::wall(), site("0.001 * sqrt(100 - t)")).unwrap();
    lattice.evolve(100).unwrap();
    assert_refused(lattice.evolve(1), "in step 101 the motion of task 1 is not finite");

    let zone = Refinement::inside(Shape::circle([16.0, 16.0], 8.0).unwrap(), 1);
    let mut refined = Lattice::builder(&[40, 32]).refine(zone).build(&device()).unwrap();
    refined.schedule(Collision::trt(0.6), Site::Bulk).unwrap();
    refined
        .schedule(
            Boundary::wall(),
            rod([16.0, 16.0], 2.0).moving(
                Motion::new().displacement([Formula::parse("0.05 * t").unwrap(), 0.0.into()]),
            ),
        )
        .unwrap();
    refined.evolve(40).and_then(|()| refined.sync()).unwrap();
    assert_refused(refined.evolve(200).and_then(|()| refined.sync()), "has met an interface");
}
