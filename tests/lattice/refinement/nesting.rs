//! Which cells each level has, and how fields are sampled from them.

use std::f64::consts::PI;

use schlieren::lattice::{Lattice, Obstacle, Precision, Refinement, Region};
use schlieren::mesh::Shape;

use crate::common::{assert_refused, device};

fn square(from: f64, to: f64) -> Shape {
    Shape::cuboid([from, from, -1.0], [to, to, 1.0]).unwrap()
}

#[test]
fn eight_levels_tile_the_domain_and_neighbours_differ_by_one() {
    let builder = Lattice::builder(&[24, 24]).refine(Refinement::inside(square(12.0, 12.125), 7));
    let mut lattice = builder.build(&device()).unwrap();
    let levels = lattice.levels().unwrap();
    assert_eq!((levels.len(), levels[7].cells), (8, 16 * 16));
    let area: f64 = levels.iter().zip(0..).map(|(own, n)| own.cells as f64 / 4f64.powi(n)).sum();
    assert_eq!(area, 24.0 * 24.0);
    let line = Region::new(&[0, 1540], &[24 << 7, 1541]).unwrap().on_level(7);
    let met = Vec::from_iter(lattice.levels_in(&line).unwrap());
    assert!(met.windows(2).all(|pair| pair[0].abs_diff(pair[1]) <= 1));
    assert_eq!((met[0], met[1540]), (0, 7));
}

#[test]
fn a_zone_near_a_body_is_a_ring_that_wraps_around_a_periodic_face() {
    let rod = Obstacle::new([Shape::circle([11.0, 20.0], 10.0).unwrap()]);
    let builder = Lattice::builder(&[60, 40]).refine(Refinement::near(rod, 3.0, 2));
    let finest = builder.build(&device()).unwrap().levels().unwrap().remove(2);
    // The ring is made of cells of half a unit, whose number scatters by about 1 %.
    let ring = PI * (13.0 * 13.0 - 7.0 * 7.0);
    assert!((finest.cells as f64 / 16.0 / ring - 1.0).abs() < 0.02, "{finest:?}");
    assert_eq!((finest.min[0], finest.max[0]), (0, 240));
}

#[test]
fn a_linear_field_is_sampled_exactly_on_the_grid_of_any_level() {
    let builder = Lattice::builder(&[20, 20]).refine(Refinement::inside(square(9.0, 11.0), 2));
    let mut lattice = builder.precision(Precision::F64).build(&device()).unwrap();
    let speed = |x: f64, y: f64| 1e-3 * x - 2e-3 * y;
    lattice.initialize(|[x, y, _]| (1.0, [speed(x, y), 0.0, 0.0])).unwrap();
    for level in 0..4 {
        let region =
            Region::new(&[2 << level; 2], &[18 << level; 2]).unwrap().every(3).on_level(level);
        let place = |n: usize| 2.0 + (3.0 * n as f64 + 0.5) / f64::from(1 << level);
        let (moments, curl) =
            (lattice.moments_in(&region).unwrap(), lattice.vorticity_in(&region).unwrap());
        for (index, curl) in curl.indexed_iter() {
            let exact = speed(place(index[0]), place(index[1]));
            assert!(
                (moments[[index[0], index[1], 1]] - exact).abs() < 1e-15,
                "level {level} at {index:?}"
            );
            // The periodic faces spoil the derivatives within three cells.
            let is_inner = [index[0], index[1]].iter().all(|&n| (3.0..17.0).contains(&place(n)));
            assert!(!is_inner || (curl - 2e-3).abs() < 1e-14, "level {level} at {index:?}");
        }
    }
}

#[test]
fn a_zone_that_cannot_be_refined_is_named() {
    let build = |zone: Refinement| Lattice::builder(&[20, 20]).refine(zone).build(&device());
    assert_refused(
        build(Refinement::inside(square(30.0, 40.0), 1).named("wake")),
        "wake: it holds no cell",
    );
    assert_refused(build(Refinement::inside(square(3.0, 4.0), 8)), "from 1 to 7");
    let rod = Obstacle::new([square(3.0, 4.0)]);
    assert_refused(build(Refinement::near(rod, f64::NAN, 1)), "distance must be positive");
}
