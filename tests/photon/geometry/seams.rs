//! Beams that run exactly within a face.

use super::stage::*;
use crate::common::device;
use crate::*;

#[test]
fn beams_in_the_seams_between_tilted_blocks_are_absorbed_by_them() {
    let (stage, ink) = (Stage::tilted(1.0), vacuum().absorption_length(0.01));
    let block = Shape::cuboid([0.0, -0.4, 0.1], [0.037, 0.1, 0.5]).unwrap();
    // Each placement rounds in its own way, which opens a crack in some of the seams.
    let planes = (0..24).map(|n| 0.037 * f64::from(n) - 0.45);
    let place = |x| Transform::translation([x, 0.0, 0.0]).then(&stage.place);
    let in_seam = |x| (0..300).map(move |n| (DVec3::new(x, -1e-3 * f64::from(n), -0.3), DVec3::Z));
    let rays: Vec<_> = planes.clone().skip(1).flat_map(in_seam).collect();
    for part in [Part::exact(&block), Part::new(block.to_mesh(3).unwrap())] {
        let row = Body::new("row").part(part.inside(&ink)).placements(planes.clone().map(place));
        let ends =
            stage.trace(&Scene::builder(&vacuum()).body(row).build(&device()).unwrap(), &rays);
        assert_eq!(ends.iter().filter(|end| end.has(history::ESCAPED)).count(), 0);
    }
}
