//! Scheduling tasks on a lattice, and what happens when the flow diverges.

use schlieren::Error;
use schlieren::lattice::{Boundary, Cells, Collision, Face, Lattice, Precision, Site};

use crate::common::{assert_near, assert_refused, device};
use crate::setups::{formulas, rough};

fn lattice(precision: Precision) -> Lattice {
    Lattice::builder(&[19, 6]).precision(precision).build(&device()).unwrap()
}

#[test]
fn tasks_that_overlap_leave_the_grid_or_make_no_sense_are_refused() {
    let mut lattice = lattice(Precision::F32);
    assert_refused(lattice.evolve(1), "schedule a collision");
    lattice.schedule(Collision::bgk(0.8), Site::Bulk).unwrap();
    lattice.schedule(Boundary::wall(), Cells::block(&[2, 2], &[6, 4]).unwrap()).unwrap();
    let cell = |cell: [usize; 2]| Cells::list([cell]).unwrap();
    assert_refused(
        lattice.schedule(Collision::bgk(1.0), cell([5, 3])),
        "cell [5, 3] already belongs to task 1",
    );
    assert_refused(lattice.schedule(Collision::bgk(1.0), Site::Bulk), "the bulk already");
    assert_refused(lattice.schedule(Boundary::wall(), cell([19, 0])), "outside the grid");
    assert_refused(lattice.schedule(Boundary::wall(), Face::ZMin), "no z_min");
    assert_refused(lattice.schedule(Collision::bgk(0.5), cell([0, 0])), "above 0.5");
    assert_refused(lattice.schedule(Boundary::velocity([0.1; 3]), Face::XMin), "2 components");
    lattice.schedule(Boundary::velocity(formulas(["1 / (y - 3)", "0"])), Face::XMin).unwrap();
    assert_refused(lattice.evolve(1), "x_max cannot be periodic");
    lattice.schedule(Boundary::pressure(0.0), Face::XMax).unwrap();
    assert_refused(lattice.evolve(1), "the formula on x_min is not finite");
}

#[test]
fn a_task_takes_new_parameters_in_the_middle_of_a_run() {
    let mut lattice = lattice(Precision::F64);
    lattice.schedule(Collision::trt(0.9), Site::Bulk).unwrap();
    lattice.schedule(Boundary::wall(), Face::YMin).unwrap();
    let lid = lattice.schedule(Boundary::wall(), Face::YMax).unwrap();
    for speed in [0.03, -0.06] {
        lattice.replace(lid, Boundary::moving_wall([speed, 0.0])).unwrap();
        lattice.evolve(1001).unwrap();
        assert_near(
            "Couette flow",
            lattice.moments().unwrap()[[4, 2, 1]],
            speed * 2.5 / 6.0,
            1e-12,
        );
    }
}

#[test]
fn replacing_a_task_by_itself_changes_no_bit() {
    let run = |replace: bool| {
        let mut lattice = lattice(Precision::F32);
        let bulk = lattice.schedule(Collision::trt(0.7), Site::Bulk).unwrap();
        lattice
            .schedule(Boundary::moving_wall([0.01, 0.0]), Cells::block(&[2, 2], &[6, 4]).unwrap())
            .unwrap();
        lattice.initialize(rough(2)).unwrap();
        lattice.evolve(3).unwrap();
        if replace {
            lattice.replace(bulk, Collision::trt(0.7)).unwrap();
        }
        lattice.evolve(4).unwrap();
        lattice.moments().unwrap()
    };
    assert_eq!(run(true), run(false));
}

#[test]
fn divergence_is_reported_with_its_step_and_cell_in_every_precision() {
    for &precision in Precision::ALL {
        let mut lattice = lattice(precision);
        lattice.schedule(Collision::bgk(0.8), Site::Bulk).unwrap();
        lattice.schedule(Boundary::wall(), Face::YMin).unwrap();
        // Step 41 sees t = 40.5. Only column 7 then has the wall on both its diagonal links.
        let lid = formulas(["if(t > 40, 2.0 * (x > 6.5) * (x < 8.5), 0)", "0"]);
        lattice.schedule(Boundary::moving_wall(lid), Face::YMax).unwrap();
        lattice.evolve(40).unwrap();
        lattice.sync().unwrap();
        lattice.evolve(300).unwrap();
        let Err(Error::Diverged { step, cell, .. }) = lattice.sync() else {
            panic!("{precision} ran on")
        };
        assert_eq!((step, cell), (41, vec![7, 5]), "{precision}");
        assert_refused(lattice.moments(), "diverged at step 41");
    }
}

#[test]
fn divergence_in_the_bulk_is_found_in_the_right_lane() {
    for precision in [Precision::F32, Precision::F16] {
        let mut lattice = lattice(precision);
        lattice.schedule(Collision::bgk(0.8), Site::Bulk).unwrap();
        // A ninth of this difference crosses into the cell between the two in the first step.
        let density = |x: f64, y: f64| {
            if y == 2.5 { 1.0 + 3.0 * (f64::from(x == 9.5) - f64::from(x == 11.5)) } else { 1.0 }
        };
        lattice.initialize(|[x, y, _]| (density(x, y), [0.0; 3])).unwrap();
        lattice.evolve(50).unwrap();
        assert_refused(lattice.sync(), "step 1 in cell [10, 2]");
    }
}
