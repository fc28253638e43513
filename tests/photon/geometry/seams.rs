//! Beams that run exactly within a face.

use super::stage::*;
use crate::common::assert_share;
use crate::*;

#[test]
fn a_beam_in_the_seam_between_two_tilted_blocks_is_absorbed_by_them() {
    let (stage, ink) = (Stage::tilted(1.0), vacuum().absorption_length(0.4));
    for is_mesh in [[false, false], [false, true], [true, true]] {
        let block = |(n, [low, high]): (usize, [f64; 2])| {
            let shape = Shape::cuboid([low, -0.4, 0.1], [high, 0.3 + low, 0.5]);
            stage.part(if is_mesh[n] { shape.and_then(|own| own.faceted(3)) } else { shape })
        };
        let parts = [[-0.2, 0.1], [0.1, 0.6]].into_iter().enumerate().map(block);
        let scene = stage.scene(&vacuum(), parts.map(|part| part.inside(&ink)));
        let ray = |n: u32| (DVec3::new(0.1, -0.3 + 7e-5 * f64::from(n), -0.3), DVec3::Z);
        let ends = stage.trace(&scene, &(0..5000).map(ray).collect::<Vec<_>>());
        let absorbed = ends.iter().filter(|end| end.has(history::BULK_ABSORBED)).count();
        assert_share("absorbed", absorbed as u64, 5000, 1.0 - f64::exp(-1.0));
    }
}
