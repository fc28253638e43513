//! Walls that lie between the cells: their place, their forces, and that nothing passes them.

use std::f64::consts::PI;

use schlieren::lattice::{
    Boundary, Collision, Descriptor, Face, Lattice, Obstacle, Site, TaskId, Wetted,
};
use schlieren::mesh::{Mesh, Shape, Transform};

use crate::common::{Random, assert_near, device};
use crate::setups::{fluid, pipe};

#[test]
fn shear_between_walls_off_the_grid_is_exact_and_so_are_probes_on_them() {
    let mut lattice = fluid(&[4, 12, 3], 0.8);
    let slab = |low, high| Shape::cuboid([0.0, low, 0.0], [4.0, high, 3.0]).unwrap();
    let floor = lattice.schedule(Boundary::wall(), slab(-1.0, 1.25)).unwrap();
    lattice.schedule(Boundary::moving_wall([0.01, 0.0, 0.0]), slab(10.75, 13.0)).unwrap();
    lattice.evolve(2500).unwrap();
    let heights = [1.25, 1.4, 2.0, 6.0, 10.6, 10.75];
    let probe = lattice.probe(heights.map(|y| [1.3, y, 0.2])).unwrap();
    // What is left is the equilibrium's curvature in the speed, of the order of its square.
    for (row, y) in lattice.read(&probe).unwrap().rows().into_iter().zip(heights) {
        assert_near("ux", row[1], 0.01 * (y - 1.25) / 9.5, 1e-6);
    }
    let loads = lattice.loads().unwrap();
    assert_near("area", loads.on(floor).unwrap().area, 12.0, 1e-6);
    assert_near("force", loads.on(floor).unwrap().force[0], 12.0 * 0.1 * 0.01 / 9.5, 1e-7);
    // A cell is u_tau / viscosity wall units.
    assert_near(
        "y+",
        lattice.wall_units(floor).unwrap().unwrap(),
        (0.01 / 9.5 / 0.1f64).sqrt(),
        1e-4,
    );
}

/// The error of the torque in a Couette cell whose outer radius is twice the inner.
fn couette_error(radius: f64, staircase: bool) -> f64 {
    let (cells, spin) = ((4.0 * radius) as usize + 3, 0.01 / radius);
    let center = [2.0 * radius + 1.3, 2.0 * radius + 1.6];
    let mut lattice = fluid(&[cells; 2], 0.8);
    let [rotor, stator] =
        [radius, 2.0 * radius].map(|radius| Shape::circle(center, radius).unwrap());
    let spinning = Boundary::spinning_wall(&center, [0.0, 0.0, spin]);
    let rotor = lattice.schedule(spinning, Obstacle::new([rotor]).staircase(staircase)).unwrap();
    let stator = lattice.schedule(Boundary::wall(), pipe(stator).staircase(staircase)).unwrap();
    lattice.evolve((14.0 * radius * radius) as u64).unwrap();
    let loads = lattice.loads().unwrap();
    let [inner, outer] =
        [rotor, stator].map(|task| loads.on(task).unwrap().torque([center[0], center[1], 0.0])[2]);
    assert_near("the torques' ratio", inner / outer, -1.0, 2e-3);
    outer / (4.0 * PI * 0.1 * spin * radius * radius * 4.0 / 3.0) - 1.0
}

#[test]
fn the_torque_in_a_couette_cell_converges_at_second_order() {
    for radius in [8.0, 16.0] {
        let error = couette_error(radius, false);
        println!("{radius}: {error}, as a staircase {}", couette_error(radius, true));
        assert_near("torque", error, 0.0, 1.0 / (radius * radius));
    }
}

#[test]
fn a_closed_cell_with_curved_walls_keeps_its_mass() {
    let mut lattice = fluid(&[24, 24], 0.55);
    let spinning = Boundary::spinning_wall(&[9.2, 12.0], [0.0, 0.0, 0.02]);
    lattice.schedule(spinning, Shape::circle([9.2, 12.0], 4.0).unwrap()).unwrap();
    lattice.schedule(Boundary::wall(), pipe(Shape::circle([12.0; 2], 11.3).unwrap())).unwrap();
    let [early, late] = [8000, 8000].map(|steps| {
        lattice.evolve(steps).unwrap();
        lattice.means().unwrap()[0]
    });
    // The mass correction is in single precision, so a step may lose 2^-24 of a leak that is under
    // 2^-10 for each cell.
    assert_near("the density's drift", late - early, 0.0, 8000.0 * 2f64.powi(-34));
}

/// The mean speed through a cubic array of spheres over that of Hasimoto, J. Fluid Mech. 5, 317.
fn through_spheres(sphere: Shape) -> f64 {
    let (side, radius, push) = (24.0f64, 6.0, 1e-6);
    let mut lattice = fluid(&[24; 3], 1.0);
    let task = lattice.schedule(Boundary::wall(), sphere).unwrap();
    lattice.set_acceleration([push, 0.0, 0.0]).unwrap();
    lattice.evolve(2000).unwrap();
    let (force, cells) =
        (lattice.loads().unwrap().on(task).unwrap().force[0], lattice.cells_of(task).unwrap());
    assert_near("force", force / (push * (side.powi(3) - cells as f64)), 1.0, 2e-3);
    let share = 4.0 / 3.0 * PI * (radius / side).powi(3);
    let mobility = 1.0 - 1.7601 * share.cbrt() + share - 1.5593 * share * share;
    lattice.means().unwrap()[1] / (push * side.powi(3) * mobility / (6.0 * PI / 6.0 * radius))
}

#[test]
fn a_sphere_has_its_creeping_drag_as_a_formula_or_a_mesh_wherever_it_lies() {
    let sphere = |center| Shape::sphere(center, 6.0).unwrap();
    for shape in [sphere([12.0; 3]), sphere([12.5, 12.5, 11.8]).to_mesh(96).unwrap().into()] {
        // The error is of second order in the radius of 6 cells.
        assert_near("speed", through_spheres(shape), 1.0, 1.0 / 36.0);
    }
}

#[test]
fn the_permeability_of_a_packing_does_not_depend_on_the_relaxation_time() {
    // The spheres overlap, which leaves gaps of one cell, and the discs nearly touch.
    for (size, radius) in [(&[10, 10, 10][..], 5.4), (&[12, 12], 4.9)] {
        let permeability = |tau: f64| {
            let (mut lattice, viscosity) = (fluid(size, tau), (tau - 0.5) / 3.0);
            let grain = Shape::sphere([3.2, 4.1, 5.3 * (size.len() - 2) as f64], radius).unwrap();
            lattice.schedule(Boundary::wall(), Obstacle::new([grain]).periodic([true; 3])).unwrap();
            lattice.set_acceleration([1e-8, 0.0, 0.0][..size.len()].to_vec()).unwrap();
            lattice.evolve(2500).unwrap();
            lattice.means().unwrap()[1] * viscosity / 1e-8
        };
        for tau in [0.6, 4.8] {
            // The steady equations are the same, so only what remains of the transient differs.
            assert_near("ratio", permeability(tau) / permeability(1.0), 1.0, 1e-3);
        }
    }
}

#[test]
fn a_short_pipe_between_two_pressures_has_poiseuilles_flow_at_any_relaxation_time() {
    let flow = |tau: f64| {
        let mut lattice = fluid(&[8, 14, 14], tau);
        let inlet = lattice.schedule(Boundary::pressure(1e-6), Face::XMin).unwrap();
        lattice.schedule(Boundary::pressure(0.0), Face::XMax).unwrap();
        let tube = Shape::cylinder([-1.0, 7.2, 7.1], [9.0, 7.2, 7.1], 6.3).unwrap();
        lattice.schedule(Boundary::wall(), pipe(tube)).unwrap();
        lattice.evolve(2000).unwrap();
        let exact = PI * 6.3f64.powi(4) * 1e-6 / 8.0 / (8.0 * (tau - 0.5) / 3.0);
        lattice.loads().unwrap().on(inlet).unwrap().inflow / exact
    };
    let usual = flow(0.8);
    // The error is of second order in the radius, and half a percent of it may follow the time
    // step.
    assert_near("flow", usual, 1.0, 1.0 / (6.3 * 6.3));
    for tau in [0.6, 4.8] {
        assert_near("ratio", flow(tau) / usual, 1.0, 0.005);
    }
}

#[test]
fn a_pipe_of_two_parts_as_long_as_a_periodic_grid_is_open() {
    let mut lattice = fluid(&[6, 18, 18], 0.9);
    let part = |from, to| Shape::cylinder([from, 9.0, 9.2], [to, 9.0, 9.2], 8.0).unwrap();
    lattice
        .schedule(
            Boundary::wall(),
            Obstacle::new([part(0.0, 2.3), part(2.3, 6.0)]).wetted(Wetted::Inside),
        )
        .unwrap();
    lattice.set_acceleration([1e-5, 0.0, 0.0]).unwrap();
    lattice.evolve(800).unwrap();
    let flow = lattice.means().unwrap()[1] * 18.0 * 18.0;
    assert_near(
        "Poiseuille's law",
        flow / (PI * 1e-5 * 8f64.powi(4) / (8.0 * 0.4 / 3.0)),
        1.0,
        2.0 / 64.0,
    );
}

/// Stirs the fluid before an obstacle across a duct, and returns the most that changes beyond it.
fn stir_before(
    size: &[usize],
    descriptor: &str,
    sides: Option<Boundary>,
    obstacle: Obstacle,
) -> f64 {
    let builder = Lattice::builder(size).descriptor(Descriptor::builtin(descriptor).unwrap());
    let mut lattice = builder.build(&device()).unwrap();
    lattice.schedule(Collision::trt(0.7), Site::Bulk).unwrap();
    let ends: [TaskId; 2] = [(0.003, Face::XMin), (0.0, Face::XMax)]
        .map(|(pressure, face)| lattice.schedule(Boundary::pressure(pressure), face).unwrap());
    for (face, side) in
        Face::ALL[2..2 * size.len()].iter().filter_map(|&face| Some((face, sides.clone()?)))
    {
        lattice.schedule(side, face).unwrap();
    }
    lattice.schedule(Boundary::wall(), obstacle).unwrap();
    lattice.evolve(120).unwrap();
    let loads = lattice.loads().unwrap();
    let [before, beyond] =
        ends.map(|end| loads.on(end).unwrap().force[0].abs() + loads.on(end).unwrap().inflow.abs());
    assert!(before > 1e-3);
    beyond
}

#[test]
fn nothing_passes_a_plate_thinner_than_a_cell() {
    for (size, descriptor) in
        [(&[30, 10][..], "D2Q9"), (&[30, 10, 6], "D3Q19"), (&[30, 10, 6], "D3Q27")]
    {
        for (degrees, x) in [(0.0, 15.0), (0.0, 15.5), (30.0, 15.1), (45.0, 15.0), (45.0, 15.5)] {
            let turn = Transform::rotation([0.0, 0.0, 1.0], f64::to_radians(degrees)).unwrap();
            let place = turn.then(&Transform::translation([x, 5.0, 0.0]));
            let plate =
                Shape::cuboid([-0.15, -9.0, -1.0], [0.15, 9.0, 7.0]).unwrap().transformed(&place);
            for sides in [Boundary::wall(), Boundary::slip()] {
                let beyond =
                    stir_before(size, descriptor, Some(sides), Obstacle::new([plate.clone()]));
                assert_eq!(beyond, 0.0, "{descriptor}, {degrees}° at {x}");
            }
        }
    }
}

#[test]
fn nothing_passes_a_crumpled_sheet_whose_corners_lie_on_centres_and_links() {
    let mut random = Random(3);
    for _ in 0..6 {
        // The heights repeat with the duct, whose sides are periodic.
        let heights: Vec<f64> =
            (0..16 * 16).map(|_| 9.0 + (8.0 * random.uniform()).floor() / 2.0).collect();
        let corner =
            |j: usize, k: usize| [heights[j % 16 + 16 * (k % 16)], j as f64 / 2.0, k as f64 / 2.0];
        let quad = |n: usize| {
            [(0, 0), (1, 0), (1, 1), (0, 1)].map(|(j, k)| corner(n % 16 + j, n / 16 + k))
        };
        let sheet = Mesh::from_triangles(
            (0..256).map(quad).flat_map(|[a, b, c, d]| [[a, b, c], [a, c, d]]),
        );
        let sheet = Obstacle::new([sheet.unwrap().into()]).wetted(Wetted::Both);
        assert_eq!(stir_before(&[22, 8, 8], "D3Q27", None, sheet), 0.0);
    }
}

#[test]
fn a_probe_reads_its_own_side_of_a_thin_wall_and_counts_the_points_inside_it() {
    let mut lattice = fluid(&[20, 6], 0.8);
    lattice
        .schedule(Boundary::wall(), Shape::cuboid([9.8, -1.0, -1.0], [10.1, 7.0, 1.0]).unwrap())
        .unwrap();
    lattice
        .initialize(|at| (if at[0] < 10.0 { 1.0 + 0.001 * at[0] } else { 0.9 }, [0.0; 3]))
        .unwrap();
    let probe = lattice.probe([[9.8, 3.0], [10.1, 3.0], [9.95, 3.0]]).unwrap();
    let read = lattice.read(&probe).unwrap();
    assert_near("before", read[[0, 0]], 1.0098, 1e-7);
    assert_near("beyond", read[[1, 0]], 0.9, 1e-7);
    assert!(probe.buried() == 1 && read[[2, 0]].is_nan());
}
