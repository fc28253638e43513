//! Reading a lattice: moments, regions, vorticity and probes.

use std::f64::consts::TAU;

use schlieren::lattice::{Boundary, Cells, Lattice, Precision, Region};
use schlieren::ndarray::{ArrayD, IxDyn, s};

use crate::common::{Random, assert_near, assert_refused, device};
use crate::setups::{GRADIENT, duct, formulas, poiseuille};

#[test]
fn a_new_lattice_is_at_rest_with_density_one() {
    let moments = Lattice::builder(&[19, 6]).build(&device()).unwrap().moments().unwrap();
    assert_eq!(moments.shape(), [19, 6, 3]);
    assert!(moments.indexed_iter().all(|(index, &value)| value == f64::from(index[2] == 0)));
}

#[test]
fn moments_come_back_as_they_were_set_in_whole_and_in_part() {
    let mut random = Random(1);
    let given = ArrayD::from_shape_fn(IxDyn(&[19, 6, 5, 4]), |i| {
        f64::from(i[3] == 0) + 0.1 * random.uniform()
    });
    let mut lattice =
        Lattice::builder(&[19, 6, 5]).precision(Precision::F64).build(&device()).unwrap();
    lattice.set_moments(given.view()).unwrap();
    let moments = lattice.moments().unwrap();
    assert!((&moments - &given).iter().all(|error| error.abs() < 1e-15));
    let part = lattice.moments_in(&Region::new(&[3, 1, 2], &[12, 6, 3]).unwrap().every(2)).unwrap();
    assert_eq!(part, moments.slice(s![3..12;2, 1..6;2, 2..3, ..]).into_dyn());
    assert_refused(
        lattice.moments_in(&Region::new(&[0, 0, 0], &[20, 1, 1]).unwrap()),
        "outside the grid",
    );
    assert_refused(lattice.initialize(|_| (1.0, [f64::NAN; 3])), "must be finite");
}

#[test]
fn vorticity_is_the_curl_by_central_differences() {
    let size = [19, 6, 5];
    let k = size.map(|cells| TAU / cells as f64);
    let mut lattice = Lattice::builder(&size).precision(Precision::F64).build(&device()).unwrap();
    let velocity = |p: [f64; 3]| {
        [0.01 * (k[1] * p[1]).sin(), 0.02 * (k[2] * p[2]).sin(), 0.03 * (k[0] * p[0]).sin()]
    };
    lattice.initialize(|p| (1.0, velocity(p))).unwrap();
    for (index, &curl) in lattice.vorticity_in(&lattice.region()).unwrap().indexed_iter() {
        // The difference of fourth order turns sin(kx) into exactly (8 sin(k) - sin(2k)) cos(kx) /
        // 6.
        let slope = |axis: usize| {
            (8.0 * k[axis].sin() - (2.0 * k[axis]).sin()) / 6.0
                * (k[axis] * (index[axis] as f64 + 0.5)).cos()
        };
        assert_near(
            "curl",
            curl,
            [-0.02 * slope(2), -0.03 * slope(0), -0.01 * slope(1)][index[3]],
            1e-15,
        );
    }
}

#[test]
fn vorticity_of_a_parabola_is_exact_beside_walls_and_solids() {
    let mut lattice = duct(0.8, [None, None, Some(Boundary::wall()), Some(Boundary::wall())]);
    lattice.schedule(Boundary::wall(), Cells::block(&[0, 7], &[40, 9]).unwrap()).unwrap();
    lattice.initialize(|[_, y, _]| (1.0, [1e-4 * y * y, 0.0, 0.0])).unwrap();
    let curl = lattice.vorticity_in(&lattice.region()).unwrap();
    for y in 0..16 {
        let expected = if (7..9).contains(&y) { 0.0 } else { -2e-4 * (y as f64 + 0.5) };
        assert_near("curl", curl[[5, y, 0]], expected, 1e-15);
    }
}

#[test]
fn a_probe_is_exact_in_linear_flow_up_to_the_walls() {
    let lid = Boundary::moving_wall([0.016, 0.0]);
    let mut lattice = duct(0.8, [None, None, Some(Boundary::wall()), Some(lid)]);
    lattice.initialize(|[_, y, _]| (1.0 + 0.002 * y, [0.001 * y, 0.0, 0.0])).unwrap();
    let points = [[0.0, 0.0], [3.3, 0.2], [39.9, 7.77], [40.0, 15.8], [12.5, 16.0]];
    let probe = lattice.probe(points).unwrap();
    for ([_, y], moments) in points.into_iter().zip(lattice.read(&probe).unwrap().rows()) {
        assert_near("density", moments[0], 1.0 + 0.002 * y, 1e-15);
        assert_near("ux", moments[1], 0.001 * y, 1e-15);
    }
    assert_refused(lattice.probe([[1.0, 16.1]]), "outside the grid");
}

#[test]
fn a_probe_reads_the_inlet_and_the_outlet() {
    let mut lattice = poiseuille(Boundary::velocity(formulas(["0.08 * y * (16 - y) / 256", "0"])));
    let probe = lattice.probe([[0.0, 8.0], [40.0, 8.0]]).unwrap();
    let values = lattice.read(&probe).unwrap();
    assert_near("speed at the inlet", values[[0, 1]], 0.02, 1e-15);
    assert_near("density at the outlet", values[[1, 0]], 1.0, 1e-15);
    // The inlet disturbs the pressure beside it, by less than the drop over one cell.
    assert_near("pressure at the inlet", (values[[0, 0]] - 1.0) / 3.0, 40.0 * GRADIENT, GRADIENT);
}

#[test]
fn a_probe_reads_the_wall_of_a_solid_and_no_density_inside_it() {
    let mut lattice = duct(0.8, [None, None, Some(Boundary::wall()), Some(Boundary::wall())]);
    lattice.schedule(Boundary::wall(), Cells::block(&[10, 4], &[20, 12]).unwrap()).unwrap();
    lattice.initialize(|_| (1.01, [0.02, 0.0, 0.0])).unwrap();
    let probe = lattice.probe([[9.75, 8.0], [10.0, 8.0], [15.0, 8.0]]).unwrap();
    let values = lattice.read(&probe).unwrap();
    for (point, speed) in [0.01, 0.0, 0.0].into_iter().enumerate() {
        assert_near("speed", values[[point, 1]], speed, 1e-15);
    }
    assert_near("density on the wall", values[[1, 0]], 1.01, 1e-15);
    assert!(values[[2, 0]].is_nan() && probe.buried() == 1);
    lattice.schedule(Boundary::wall(), Cells::list([[30, 8]]).unwrap()).unwrap();
    assert_refused(lattice.read(&probe), "make it again");
}
