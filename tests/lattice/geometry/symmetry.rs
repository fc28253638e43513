//! Bodies whose faces, edges and corners lie on the grid's lines, or cross its periodic faces.

use schlieren::lattice::{
    Boundary, Collision, Descriptor, Lattice, Load, Obstacle, Precision, Site, Storage, Wetted,
};
use schlieren::mesh::{Mesh, Shape, Transform};

use crate::common::{assert_near, device};
use crate::setups::{fluid, pipe};

/// The load on a body in the middle of a periodic box of 12 cells, some steps after a push.
fn pushed(descriptor: &str, storage: Storage, axis: usize, body: Obstacle) -> Load {
    let descriptor = Descriptor::builtin(descriptor).unwrap();
    let dimensions = descriptor.dimensions();
    let builder = Lattice::builder(&[12; 3][..dimensions]).precision(Precision::F64);
    let mut lattice = builder.descriptor(descriptor).storage(storage).build(&device()).unwrap();
    let collision =
        if storage == Storage::Moments { Collision::regularized } else { Collision::trt };
    lattice.schedule(collision(0.7), Site::Bulk).unwrap();
    let task = lattice.schedule(Boundary::wall(), body).unwrap();
    lattice.set_acceleration((0..dimensions).map(|k| if k == axis { 1e-4 } else { 0.0 })).unwrap();
    lattice.evolve(30).unwrap();
    lattice.loads().unwrap().on(task).unwrap().clone()
}

fn cube(half: f64) -> Shape {
    Shape::cuboid([-half; 3], [half; 3]).unwrap()
}

fn centred(shape: Shape, dimensions: usize) -> Shape {
    shape.transformed(&Transform::translation([6.0, 6.0, if dimensions == 3 { 6.0 } else { 0.0 }]))
}

#[test]
fn a_symmetric_body_has_no_side_force_and_the_same_drag_along_x_and_y() {
    let turn = Transform::rotation([0.0, 0.0, 1.0], std::f64::consts::FRAC_PI_4).unwrap();
    for (descriptor, storage) in [
        ("D2Q9", Storage::PingPong),
        ("D3Q19", Storage::InPlace),
        ("D3Q19", Storage::Moments),
        ("D3Q27", Storage::InPlace),
    ] {
        let dimensions = if descriptor == "D2Q9" { 2 } else { 3 };
        let solid = |shape| Obstacle::new([centred(shape, dimensions)]);
        // Its opposite faces miss the centres by different amounts, as those of an STL file do.
        let rounded = Shape::cuboid([-2.50003; 3], [2.49998; 3]).unwrap();
        let bar = |long: usize| {
            let half = [0, 1, 2].map(|k| if k == long { 4.5 } else { 1.5 });
            centred(Shape::cuboid(half.map(|h| -h), half).unwrap(), dimensions)
        };
        for (name, body) in [
            ("faces on the cells' sides", solid(cube(2.0))),
            ("faces through centres", solid(cube(2.5))),
            ("faces nearly through centres", solid(rounded)),
            ("a diamond", solid(cube(1.5 * 2f64.sqrt()).transformed(&turn))),
            ("a hollow cube", solid(cube(2.5)).wetted(Wetted::Both)),
            ("a cross of ducts", Obstacle::new([bar(0), bar(1)]).wetted(Wetted::Inside)),
        ] {
            let loads = [0, 1].map(|axis| pushed(descriptor, storage, axis, body.clone()));
            let (drag, torque) =
                (loads[0].force[0], loads[0].torque([6.0, 6.0, 6.0 * (dimensions - 2) as f64]));
            // Link fractions and the walls' mass correction are in single precision.
            for other in [loads[0].force[1], loads[0].force[2], loads[1].force[1] - drag]
                .into_iter()
                .chain(torque)
            {
                assert_near(&format!("{descriptor}, {storage}, {name}"), other / drag, 0.0, 1e-6);
            }
        }
    }
}

#[test]
fn a_box_a_thousandth_larger_has_nearly_the_same_drag() {
    for (descriptor, dimensions) in [("D2Q9", 2), ("D3Q19", 3)] {
        for half in [2.0, 2.5] {
            let [small, large] = [0.999, 1.001].map(|scale| {
                let body = Obstacle::new([centred(cube(half * scale), dimensions)]);
                pushed(descriptor, Storage::InPlace, 0, body).force[0]
            });
            // The drag grows with the size, and no faster than the volume does.
            assert_near("the ratio", large / small, 1.003, 0.003);
        }
    }
}

#[test]
fn a_wall_that_nearly_passes_through_centres_stays_where_it_is() {
    let mut lattice = fluid(&[2, 10], 0.9);
    let slab = |low, high| Shape::cuboid([-1.0, low, -1.0], [3.0, high, 1.0]).unwrap();
    lattice.schedule(Boundary::wall(), slab(-1.0, 1.47)).unwrap();
    lattice.schedule(Boundary::moving_wall([1e-3, 0.0]), slab(8.47, 11.0)).unwrap();
    lattice.evolve(1500).unwrap();
    // Linear interpolation is exact for Couette's flow.
    assert_near("ux", lattice.moments().unwrap()[[0, 4, 1]] / 1e-3, (4.5 - 1.47) / 7.0, 1e-5);
}

#[test]
fn a_cube_through_centres_has_its_area_and_can_be_probed_on_its_faces() {
    for half in [2.5, 2.47] {
        let mut lattice = fluid(&[12; 3], 0.8);
        let task = lattice.schedule(Boundary::wall(), centred(cube(half), 3)).unwrap();
        lattice.initialize(|at| (1.0 + 1e-3 * at[0], [0.0; 3])).unwrap();
        let probe = lattice.probe([6.0 - half, 6.0 + half].map(|x| [x, 6.2, 5.9])).unwrap();
        let read = lattice.read(&probe).unwrap();
        // The fit is exact for a linear field, except for its ridge term.
        assert_near("front", read[[0, 0]], 1.0 + 1e-3 * (6.0 - half), 1e-6);
        assert_near("back", read[[1, 0]], 1.0 + 1e-3 * (6.0 + half), 1e-6);
        assert_near("area", lattice.loads().unwrap().on(task).unwrap().area, 6.0 * 25.0, 1e-3);
    }
}

#[test]
fn a_sheet_through_centres_is_the_same_from_both_sides() {
    let [a, b, c, d] = [(3.5, -1.0), (8.5, -1.0), (8.5, 1.0), (3.5, 1.0)].map(|(y, z)| [5.5, y, z]);
    let sheet = Obstacle::new([Mesh::from_triangles([[a, b, c], [a, c, d]]).unwrap().into()]);
    let along = pushed("D2Q9", Storage::InPlace, 1, sheet.clone().wetted(Wetted::Both));
    let across = pushed("D2Q9", Storage::InPlace, 0, sheet.wetted(Wetted::Both));
    assert_near("side force", along.force[0] / along.force[1], 0.0, 1e-6);
    assert_near("side force", across.force[1] / across.force[0], 0.0, 1e-6);
}

#[test]
fn ducts_that_join_on_a_plane_of_centres_are_open() {
    let tube = |from, to| Shape::cylinder([from, 6.0, 6.0], [to, 6.0, 6.0], 4.0).unwrap();
    let duct = |from, to| Shape::cuboid([from, 2.5, 2.5], [to, 9.5, 9.5]).unwrap();
    for part in [&tube as &dyn Fn(f64, f64) -> Shape, &duct] {
        let joined = Obstacle::new([part(-1.0, 5.5), part(5.5, 13.0)]).wetted(Wetted::Inside);
        let [whole, parts] =
            [pipe(part(-1.0, 13.0)), joined].map(|own| pushed("D3Q19", Storage::InPlace, 0, own));
        assert_near("friction", parts.force[0] / whole.force[0], 1.0, 1e-6);
    }
}

#[test]
fn a_periodic_body_has_the_same_load_wherever_the_faces_cut_it() {
    let load = |center: [f64; 2], wraps: bool| {
        let mut lattice = fluid(&[14, 12], 0.8);
        let body = Obstacle::new([Shape::circle(center, 3.7).unwrap()]).periodic([wraps; 3]);
        let task =
            lattice.schedule(Boundary::spinning_wall(&center, [0.0, 0.0, 2e-3]), body).unwrap();
        lattice.set_acceleration([1e-5, 0.0]).unwrap();
        lattice.evolve(100).unwrap();
        let loads = lattice.loads().unwrap();
        let load = loads.on(task).unwrap();
        [load.force[0], load.force[1], load.torque([center[0], center[1], 0.0])[2], load.area]
    };
    let whole = load([7.3, 5.8], false);
    // The last lies within the grid, and is met by links that come round its face.
    for (center, wraps) in
        [([0.3, 5.8], true), ([13.3, 10.8], true), ([-15.7, 24.8], true), ([7.3, 3.8], false)]
    {
        for (found, expected) in load(center, wraps).into_iter().zip(whole) {
            // A shift by whole cells changes only how fractions of links are rounded.
            assert_near("load", found / expected, 1.0, 1e-4);
        }
    }
}
