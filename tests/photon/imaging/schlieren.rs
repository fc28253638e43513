//! Schlieren pictures and shadowgraphs.

use schlieren::photon::SchlierenCamera;

use crate::common::assert_near;
use crate::optics::voxel_media::{formula, in_box};
use crate::*;

#[test]
fn small_knife_edges_show_the_gradient_and_shadowgraphs_the_curvature() {
    let camera =
        SchlierenCamera::new([0.05, 0.0, 0.0], [1.0, 0.0, 0.0], [0.01; 2], GREEN).size(5, 4);
    let picture = |index: &str, camera: SchlierenCamera| {
        let air = Material::new("air", 1.0003).index_formula(formula(index)).cell(1e-3);
        let exposure = camera.prepare(&in_box(1.0003, &air), 99).unwrap();
        exposure.schedule().run(1).and_then(|()| exposure.to_array()).unwrap()
    };
    // The index changes by 1e-7 from cell to cell, which is one unit in the last place of an f32.
    let knife = camera.lens(2.0, 1.0).knife([0.0, 0.0, 1.0], 0.6, 1e-4);
    picture("1.0003 + 1e-4 * z", knife)
        .for_each(|&seen| assert_near("knife", seen, 0.4 + 2.0 * 1e-5 / 1e-4 / 1.0003, 1e-4));
    picture("1.0003 + 1e-4 * y", knife)
        .for_each(|&seen| assert_near("along the knife", seen, 0.4, 1e-4));
    // Seen along x with z up, y grows to the right.
    let saddle = picture("1.0003 + 0.02 * y * z", knife);
    assert_near("right of the middle", saddle[[1, 3]], 0.4 + 2e4 * 0.1 * 0.02 * 0.002, 5e-4);

    let shadow = picture("1.0003 - 0.25 * y^2", camera.defocus(2.0).samples(8));
    assert_near("shadowgraph", shadow[[1, 2]], 1.0 / (1.0 - 2.0 * 0.05), 5e-3);
    assert_eq!(picture("1.0003 + 0.1 * y", camera.lens(1.0, 0.01)).sum(), 0.0);
}
