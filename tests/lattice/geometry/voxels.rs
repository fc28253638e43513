//! The voxeliser, where rays meet edges and vertices exactly.

use std::f64::consts::PI;

use schlieren::lattice::Cells;
use schlieren::mesh::{Mesh, Shape, Transform};

use crate::common::{assert_near, assert_refused};

const GRID: [usize; 3] = [24; 3];

fn cells_where(inside: impl Fn([f64; 3]) -> bool) -> Cells {
    let all = Cells::block(&[0; 3], &GRID).unwrap();
    Cells::list(all.iter().filter(|cell| inside(cell.map(|c| c as f64 + 0.5)))).unwrap()
}

fn inside(shape: &Shape) -> Cells {
    Cells::inside(shape, &GRID).unwrap()
}

#[test]
fn an_octahedron_with_every_vertex_and_edge_on_a_ray_is_filled_exactly() {
    let tips = [[1, 0, 0], [-1, 0, 0], [0, 1, 0], [0, -1, 0], [0, 0, 1], [0, 0, -1]];
    let vertices = tips.map(|tip| tip.map(|c| 11.5 + 8.0 * f64::from(c)));
    let faces =
        [[0, 2, 4], [2, 1, 4], [1, 3, 4], [3, 0, 4], [2, 0, 5], [1, 2, 5], [3, 1, 5], [0, 3, 5]];
    let shape = Shape::from(Mesh::new(&vertices, &faces).unwrap());
    // A centre on the surface counts as shifted by (ε, ε², ε³).
    let perturbation = [1e-3, 1e-6, 1e-9];
    let expected =
        cells_where(|p| (0..3).map(|k| (p[k] + perturbation[k] - 11.5).abs()).sum::<f64>() < 8.0);
    assert_eq!(inside(&shape), expected);
}

#[test]
fn boxes_that_touch_on_a_plane_of_centres_share_no_cell_and_miss_none() {
    for axis in 0..3 {
        let (mut lower_end, mut upper_start) = ([20.5; 3], [2.5; 3]);
        // A tenth is not a binary fraction, so this is 10.5 only up to rounding.
        lower_end[axis] = (0..105).map(|_| 0.1).sum();
        upper_start[axis] = 10.5;
        let lower = inside(&Shape::cuboid([2.5; 3], lower_end).unwrap());
        let upper = inside(&Shape::cuboid(upper_start, [20.5; 3]).unwrap());
        assert_eq!((lower.len(), upper.len()), (8 * 18 * 18, 10 * 18 * 18));
        assert_eq!(Cells::union([&lower, &upper]), Cells::block(&[2; 3], &[20; 3]).unwrap());
    }
}

#[test]
fn round_shapes_hold_the_centres_that_their_equations_say() {
    let sphere = Shape::sphere([11.5; 3], 5.0).unwrap();
    assert_eq!(
        inside(&sphere),
        cells_where(|p| p.iter().map(|c| (c - 11.5).powi(2)).sum::<f64>() < 25.0)
    );

    let (from, axis) = ([3.1, 4.2, -2.0], [15.0, 12.0, 16.0]);
    let cylinder = Shape::cylinder(from, [18.1, 16.2, 14.0], 4.3).unwrap();
    let expected = cells_where(|p| {
        let along: f64 = (0..3).map(|k| (p[k] - from[k]) * axis[k] / 25.0).sum();
        let squared: f64 = (0..3).map(|k| (p[k] - from[k]).powi(2)).sum();
        (0.0..25.0).contains(&along) && squared - along * along < 4.3 * 4.3
    });
    assert_eq!(inside(&cylinder), expected);

    let along_rows = Shape::cylinder([-5.0, 12.0, 12.0], [30.0, 12.0, 12.0], 6.0).unwrap();
    assert_eq!(inside(&along_rows), cells_where(|p| (p[1] - 12.0).hypot(p[2] - 12.0) < 6.0));

    let circle =
        Cells::inside(&Shape::circle([500.0, 500.0], 400.0).unwrap(), &[1000, 1000]).unwrap();
    // The error in Gauss's circle problem grows more slowly than the radius to the power 2/3.
    assert_near("area", circle.len() as f64, PI * 160_000.0, 3.0 * 400f64.powf(2.0 / 3.0));
}

#[test]
fn a_turned_box_is_filled_as_its_inverse_says() {
    let turn = |angle| Transform::rotation([1.0, 2.0, 3.0], angle).unwrap();
    let shape = Shape::cuboid([-7.0, -4.0, -2.0], [7.0, 4.0, 2.0]).unwrap();
    let placed = shape.transformed(&turn(0.7).then(&Transform::translation([12.0; 3])));
    let back = Transform::translation([-12.0; 3]).then(&turn(-0.7));
    assert_eq!(
        inside(&placed),
        cells_where(|p| (0..3).all(|k| back.apply(p)[k].abs() < [7.0, 4.0, 2.0][k]))
    );
}

#[test]
fn shells_that_overlap_are_joined_and_a_cavity_stays_empty() {
    let corners = |min: f64, max: f64, inward: bool| {
        let mesh = Shape::cuboid([min; 3], [max; 3]).unwrap().to_mesh(3).unwrap();
        let corners = mesh.triangles().iter().map(|t| t.map(|v| mesh.vertices()[v as usize]));
        corners.map(|[a, b, c]| if inward { [a, c, b] } else { [a, b, c] }).collect::<Vec<_>>()
    };
    let shells = [corners(1.0, 13.0, false), corners(10.0, 20.0, false), corners(3.0, 6.0, true)];
    let cells = inside(&Mesh::from_triangles(shells.concat()).unwrap().into());
    assert_eq!(cells.len(), 12usize.pow(3) + 1000 - 27 - 27);
    let open = Mesh::from_triangles(shells[0][2..].to_vec()).unwrap();
    assert_refused(Cells::inside(&open.into(), &GRID), "a hole at");
}

#[test]
fn sets_of_cells_subtract() {
    let (big, small) =
        (Cells::block(&[0, 0], &[10, 4]).unwrap(), Cells::list([[3, 1], [9, 1], [12, 1]]).unwrap());
    let rest = big.without(&small);
    assert_eq!(rest.len(), 38);
    assert!(rest.iter().all(|cell| cell != [3, 1, 0] && cell != [9, 1, 0]));
}
