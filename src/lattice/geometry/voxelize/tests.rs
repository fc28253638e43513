//! The links that cones, profiles and booleans cut.

use std::collections::BTreeMap;
use std::f64::consts::FRAC_PI_4;

use glam::{DVec3, IVec3};

use super::VoxelizedObstacle;
use crate::lattice::geometry::link_crossings::LinkCrossing;
use crate::lattice::geometry::{Cells, GridSize, Obstacle, Wetted};
use crate::lattice::model::Descriptor;
use crate::mesh::{Shape, Transform};

const SIDE: usize = 14;

/// The solid cells, and the cuts by their cell and step.
type Voxelized = (Cells, BTreeMap<([i32; 3], [i8; 3]), LinkCrossing>);

fn voxelized(obstacle: &Obstacle, dimensions: usize) -> Voxelized {
    let descriptor = Descriptor::builtin(if dimensions == 2 { "D2Q9" } else { "D3Q27" }).unwrap();
    let grid = GridSize::new(&[SIDE; 3][..dimensions]).unwrap();
    let VoxelizedObstacle { cells, cuts, .. } =
        VoxelizedObstacle::new(obstacle, grid, &descriptor).unwrap();
    (cells, cuts.iter().map(|&cut| ((cut.cell.as_ivec3().into(), cut.step), cut)).collect())
}

fn cuboid(min: [i32; 3], max: [i32; 3]) -> Shape {
    Shape::cuboid(min.map(f64::from), max.map(f64::from)).unwrap()
}

/// A cylinder about the x axis.
fn rod(from: i32, to: i32, radius: f64) -> Shape {
    Shape::cylinder([from.into(), 0.0, 0.0], [to.into(), 0.0, 0.0], radius).unwrap()
}

/// A profile of `[r, x]` points about the x axis.
fn turned(profile: &[[f64; 2]]) -> Shape {
    let onto_x = Transform::rotation([0.0, 1.0, 0.0], 2.0 * FRAC_PI_4).unwrap();
    Shape::revolved(profile).unwrap().transformed(&onto_x)
}

/// Compares two descriptions of one solid, with its faces on the cells' sides, through their
/// centres, nearly so, between them, and oblique.
#[track_caller]
fn assert_same_links(built: &Shape, plain: &Shape) {
    let oblique = Transform::rotation([1.0, 2.0, 3.0], 0.7).unwrap();
    let poses = [7.0, 6.5, 6.5004, 6.8].map(|at| (Transform::IDENTITY, at));
    for (turn, at) in poses.into_iter().chain([(oblique, 6.9)]) {
        for (dimensions, z) in [(2, 0.0), (3, at)] {
            for wetted in [Wetted::Outside, Wetted::Inside, Wetted::Both] {
                let pose = turn.then(&Transform::translation([at, at, z]));
                let [(cells, cuts), (plain_cells, plain_cuts)] = [built, plain].map(|shape| {
                    voxelized(&Obstacle::new([shape.transformed(&pose)]).wetted(wetted), dimensions)
                });
                let what = format!("at {at} in {dimensions}D, {wetted:?}");
                assert_eq!(cells, plain_cells, "{what}");
                let stray = (cuts.keys().chain(plain_cuts.keys()))
                    .find(|link| cuts.contains_key(link) != plain_cuts.contains_key(link));
                assert_eq!(stray, None, "{what}, with {} for {}", cuts.len(), plain_cuts.len());
                for (cut, plain) in cuts.values().zip(plain_cuts.values()) {
                    // Snapping moves a face by up to a thousandth of a cell.
                    let slope = plain.normal.dot(plain.step.map(f32::from).into()).abs();
                    let gap = (cut.fraction - plain.fraction).abs() * slope;
                    assert!(gap < 1e-3, "{what}: {cut:?} for {plain:?}");
                }
            }
        }
    }
}

#[test]
fn boxes_that_touch_have_no_wall_between_them() {
    let halves = [cuboid([-4, -3, -2], [1, 3, 2]), cuboid([1, -3, -2], [4, 3, 2])];
    assert_same_links(&Shape::union(halves).unwrap(), &cuboid([-4, -3, -2], [4, 3, 2]));
}

#[test]
fn faces_that_are_flush_leave_no_skin() {
    let (whole, half) = (cuboid([-4, -3, -2], [4, 3, 2]), cuboid([-4, -3, -2], [1, 3, 2]));
    let cut = Shape::difference([whole.clone(), cuboid([1, -3, -2], [4, 3, 2])]).unwrap();
    assert_same_links(&cut, &half);
    let shared = Shape::intersection([whole, cuboid([-5, -3, -2], [1, 3, 4])]).unwrap();
    assert_same_links(&shared, &half);
}

#[test]
fn a_hole_that_is_filled_again_leaves_no_trace() {
    let block = cuboid([-4, -3, -3], [4, 3, 3]);
    for plug in [rod(-4, 4, 2.0), Shape::sphere([0.0; 3], 2.0).unwrap()] {
        let drilled = Shape::difference([block.clone(), plug.clone()]).unwrap();
        assert_same_links(&Shape::union([drilled, plug]).unwrap(), &block);
    }
}

#[test]
fn round_operands_make_the_same_solid_as_its_profile() {
    let tube = turned(&[[2.0, 4.0], [4.0, 4.0], [4.0, -4.0], [2.0, -4.0], [2.0, 4.0]]);
    assert_same_links(&Shape::difference([rod(-4, 4, 4.0), rod(-4, 4, 2.0)]).unwrap(), &tube);

    // No link grazes this rim. One that did would be cut by the box's face, and miss the profile.
    let stub = turned(&[[0.0, 1.0], [2.75, 1.0], [2.75, -4.0], [0.0, -4.0]]);
    let sawn = Shape::difference([rod(-4, 4, 2.75), cuboid([1, -4, -4], [4, 4, 4])]).unwrap();
    assert_same_links(&sawn, &stub);

    let tip = Shape::cone([1.0, 0.0, 0.0], [4.0, 0.0, 0.0], 3.0, 0.0).unwrap();
    let pencil = turned(&[[0.0, 4.0], [3.0, 1.0], [3.0, -4.0], [0.0, -4.0]]);
    assert_same_links(&Shape::union([rod(-4, 1, 3.0), tip]).unwrap(), &pencil);
}

#[test]
fn an_operand_blocks_the_flow_however_thin_it_is() {
    let foil = Shape::cuboid([5.2, 2.2, 2.2], [5.2001, 9.2, 9.2]).unwrap();
    let both = [foil, Shape::sphere([11.0; 3], 1.2).unwrap()];
    let (_, cuts) = voxelized(&Obstacle::new([Shape::union(both).unwrap()]), 3);
    let through = cuts.keys().filter(|(cell, step)| cell[0] == 4 && *step == [1, 0, 0]);
    assert_eq!(through.count(), 7 * 7);
}

/// `level` is negative inside the shape and zero on its surface, with a gradient of the order of 1.
#[track_caller]
fn assert_cuts_lie_on(shape: &Shape, level: impl Fn(DVec3) -> f64) {
    let stretch = Transform::scaling([-1.1, 0.9, 1.0]).unwrap();
    for (axis, angle) in
        [([0.0, 0.0, 1.0], 0.0), ([1.0, 0.0, 0.0], FRAC_PI_4), ([1.0, 2.0, 3.0], 2.0)]
    {
        let turn = stretch.then(&Transform::rotation(axis, angle).unwrap());
        let pose = turn.then(&Transform::translation([7.13, 6.91, 7.27]));
        let level = |p: DVec3| level(pose.0.inverse().transform_point3(p + 0.5));
        let (cells, cuts) = voxelized(&Obstacle::new([shape.transformed(&pose)]), 3);
        for cut in cuts.values() {
            let step = DVec3::from(cut.step.map(f64::from));
            let point = cut.cell.as_dvec3() + f64::from(cut.fraction) * step;
            // A fraction is in single precision, and a box is snapped to 2^-20 cells.
            assert!(level(point).abs() < 2e-6, "{cut:?} is {} off", level(point));
            let gradient = DVec3::AXES.map(|k| level(point + 1e-7 * k) - level(point - 1e-7 * k));
            let normal = DVec3::from(gradient).normalize().as_vec3();
            assert!(normal.abs_diff_eq(cut.normal, 1e-5), "{cut:?} should face {normal}");
        }
        for cell in Cells::block(&[0; 3], &[SIDE; 3]).unwrap().iter() {
            let centre = IVec3::from(cell.map(|c| c as i32));
            assert_eq!(cells.contains(cell), level(centre.as_dvec3()) < 0.0, "{cell:?}");
            for (x, y, z) in ndarray::indices([3; 3]).into_iter().filter(|_| !cells.contains(cell))
            {
                let step = [x, y, z].map(|c| c as i8 - 1);
                let end = centre.as_dvec3() + DVec3::from(step.map(f64::from));
                assert!(level(end) > 0.0 || cuts.contains_key(&(centre.into(), step)), "{cell:?}");
            }
        }
    }
}

#[test]
fn links_end_on_the_true_surface_of_a_cone_and_a_ring() {
    let cone = Shape::cone([0.0, 0.0, -3.0], [0.0, 0.0, 4.0], 3.5, 0.0).unwrap();
    assert_cuts_lie_on(&cone, |p| (p.truncate().length() - (4.0 - p.z) / 2.0).max(-3.0 - p.z));

    // Its section is a square on its corner. It is listed upward, in enough bands for several
    // groups.
    let zigzag = |n: i32| 1.5 - f64::from((n.rem_euclid(40) - 20).abs()) * 0.15;
    let section = Vec::from_iter((0..=40).map(|n| [3.5 + zigzag(n), zigzag(n - 10)]));
    let ring = Shape::revolved(&section).unwrap();
    assert_cuts_lie_on(&ring, |p| (p.truncate().length() - 3.5).abs() + p.z.abs() - 1.5);
}

#[test]
fn links_end_on_the_true_surface_of_nested_booleans() {
    let die = Shape::intersection([cuboid([-4; 3], [4; 3]), Shape::sphere([0.0; 3], 5.0).unwrap()]);
    let hole = Shape::difference([rod(-4, 4, 2.5), cuboid([-1, -4, -4], [1, 4, 0])]);
    let shape = Shape::difference([die.unwrap(), hole.unwrap()]).unwrap();
    assert_cuts_lie_on(&shape, |p| {
        let die = (p.abs().max_element() - 4.0).max(p.length() - 5.0);
        let hole = (p.y.hypot(p.z) - 2.5).max(-(p.x.abs() - 1.0).max(p.z));
        die.max(-hole)
    });
}
