//! A jump in a graded index is told from a steep gradient.

use schlieren::photon::IndexJump;

use super::voxel_media::{formula, in_box};
use crate::common::assert_near;
use crate::*;

/// The box is 100 by 20 by 20 cells.
const CELL: f64 = 1e-3;

fn jumps(index: &str) -> Vec<IndexJump> {
    let material = Material::new("gel", 1.4).index_formula(formula(index)).cell(CELL);
    in_box(1.0, &material).index_jumps().unwrap()
}

#[test]
fn the_largest_jump_is_found_with_its_place_and_size() {
    for (index, axis, place, size) in [
        ("1.3 + 0.02 * (x > 0.02) + 0.1 * (x > 0.07)", 0, 0.07, 0.1),
        // One cell lies halfway.
        ("1.4 - 0.05 * (y > 0.002) - 0.05 * (y > 0.003)", 1, 0.0025, 0.1),
        // A layer that is one cell thick.
        ("1.4 + 0.2 * (abs(z + 0.0045) < 0.0005)", 2, -0.0045, 0.2),
        // A slanting interface.
        ("1.4 + 0.1 * (x + 0.3 * y + 0.1 * z > 0.05)", 0, 0.0535, 0.1),
        // The gradient adds its share over two cells.
        ("1.4 + x + 0.1 * (x > 0.05)", 0, 0.05, 0.102),
    ] {
        let [jump] = &jumps(index)[..] else { panic!("{index} has no jump") };
        assert_eq!(jump.material, "gel");
        assert_near(index, jump.position[axis], place, 1.01 * CELL);
        // The voxels are in single precision.
        assert_near(index, jump.size, size, 1e-6);
    }
}

#[test]
fn steep_gradients_kinks_and_tiny_steps_are_no_jumps() {
    for index in [
        "1.4 + 0.3 * tanh((x - 0.05) / 0.0012)",
        "1 + 50 * x",
        "1.6 * sqrt(1 - (50 * y)^2 - (50 * z)^2)",
        // A Luneburg lens, in air.
        "sqrt(2 - min(((x - 0.05)^2 + y^2 + z^2) / 0.009^2, 1))",
        "1.4 - 0.1 * exp(-(y^2 + z^2) / 0.003^2)",
        "1.4 + 0.001 * (x > 0.05)",
    ] {
        assert_eq!(jumps(index), [], "{index}");
    }
    let stained = Material::new("gel", 1.4).absorption_formula(formula("100 * (x > 0.05)"));
    assert_eq!(in_box(1.0, &stained).index_jumps().unwrap(), []);
}
