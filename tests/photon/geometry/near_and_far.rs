//! Faces that are nearer to each other, or farther from the source, than single precision resolves.

use super::stage::*;
use crate::common::{assert_near, assert_share};
use crate::*;

const PHOTONS: u64 = 10_000;

fn plate(from: f64, to: f64) -> schlieren::Result<Shape> {
    Shape::cuboid([-0.05, -0.05, from], [0.05, 0.05, to])
}

#[test]
fn a_plate_of_1_mm_absorbs_light_from_10_km_away() {
    for stage in Stage::both(0.1) {
        for shape in [plate(0.0, 1e-3), plate(0.0, 1e-3).unwrap().to_mesh(3).map(Shape::from)] {
            let dark = stage.part(shape).inside(&vacuum().absorption_length(1e-3));
            // A direction rounds by 1e-7, which moves the beam by 1 mm.
            let sun = stage.beam([0.0, 0.0, -1e4], [0.0, 0.0, 1.0]).radius(0.02);
            let absorbed = fates(&stage.scene(&vacuum(), [dark]), sun, PHOTONS);
            let expected = 1.0 - f64::exp(-1.0);
            assert_share("absorbed", absorbed.count(history::BULK_ABSORBED), PHOTONS, expected);
        }
    }
}

#[test]
fn a_ball_of_1_micrometre_has_its_cross_section_from_1_m_away_alone_and_in_a_hall() {
    let stage = Stage::upright(2.0);
    let speck = || stage.part(Shape::sphere([0.0; 3], 1e-6)).surface(&sensor());
    let hall =
        stage.part(Shape::cuboid([-1.5; 3], [1.5; 3])).surface(&Surface::new("black").absorb(1.0));
    for parts in [vec![speck()], vec![speck(), hall]] {
        let beam = stage.beam([0.0, 0.0, -1.0], [0.0, 0.0, 1.0]).radius(2e-6);
        let tally = fates(&stage.scene(&vacuum(), parts), beam, PHOTONS);
        assert_share("detected", tally.count(history::DETECTED), PHOTONS, 0.25);
    }
}

#[test]
fn shells_of_one_mesh_that_touch_or_overlap_have_no_face_between_them() {
    for stage in Stage::both(0.1) {
        for second in [plate(0.01, 0.02), Shape::cuboid([-0.03, -0.06, 0.004], [0.04, 0.02, 0.02])]
        {
            let meshes = [plate(0.0, 0.01), second].map(|own| own.unwrap().to_mesh(3).unwrap());
            let corners = meshes.iter().flat_map(|mesh| {
                mesh.triangles().iter().map(|own| own.map(|n| mesh.vertices()[n as usize]))
            });
            let both = stage.part(Mesh::from_triangles(corners).map(Shape::from));
            let scene = stage.scene(&vacuum(), [both.inside(&glass(1.5).absorption_length(0.01))]);
            let beam = stage.beam([0.0, 0.0, -0.01], [0.0, 0.0, 1.0]).radius(0.01);
            let (tally, passes) = (fates(&scene, beam, PHOTONS), f64::exp(-2.0));
            let expected = 0.96 * (1.0 - passes) / (1.0 - 0.04 * passes);
            assert_share("absorbed", tally.count(history::BULK_ABSORBED), PHOTONS, expected);
        }
    }
}

#[test]
fn a_foil_on_glass_has_its_surface_however_thin_it_is() {
    for stage in Stage::both(0.1) {
        for thickness in [1e-10, 3e-9, 3e-8, 1e-7, 3e-7, 1e-5] {
            let foil = Shape::cuboid([-0.04, -0.04, 0.02], [0.04, 0.04, 0.02 + thickness]);
            let parts = [
                stage.part(plate(0.0, 0.02)).inside(&glass(1.5).absorption_length(0.1)),
                stage.part(foil).inside(&glass(1.5).absorption_length(0.1)).surface(&sensor()),
            ];
            let scene = stage.scene(&vacuum(), parts);
            // From the glass the beam is beyond the critical angle, so any gap would reflect it.
            let from_glass = stage.beam([0.0, 0.0, 0.017], [0.8, 0.0, 0.6]).radius(1e-3);
            let from_air = stage.beam([0.0, 0.0, 0.03], [0.8, 0.0, -0.6]).radius(1e-3);
            for (beam, expected) in [(from_glass, f64::exp(-0.05)), (from_air, 1.0)] {
                let detected = fates(&scene, beam, 1000).count(history::DETECTED);
                assert_share(&format!("{thickness} m"), detected, 1000, expected);
            }
        }
    }
}

#[test]
fn a_gap_of_1_micrometre_before_a_sensor_reflects_totally() {
    for stage in Stage::both(0.1) {
        for (gap, expected) in [(1e-6, 0), (0.0, 1000)] {
            let parts = [
                stage.part(plate(0.0, 0.02)).inside(&glass(1.5)),
                stage.part(plate(0.02 + gap, 0.03)).surface(&sensor()),
            ];
            let beam = stage.beam([0.0, 0.0, 0.017], [0.8, 0.0, 0.6]).radius(1e-3);
            let tally = fates(&stage.scene(&vacuum(), parts), beam, 1000);
            assert_eq!(tally.count(history::DETECTED), expected, "{gap} m");
        }
    }
}

#[test]
fn a_ray_through_the_point_where_two_balls_touch_is_not_reflected_there() {
    for stage in Stage::both(2.0) {
        let dark = glass(1.5).absorption_length(0.01);
        let balls = [(-1.0, glass(1.5)), (1.0, dark)]
            .map(|(z, own)| stage.part(Shape::sphere([0.0, 0.0, z], 1.0)).inside(&own));
        let scene = stage.scene(&vacuum(), balls);
        // At 0.1 mm from the axis the gap is 10 nm, and at 20 mm it is 0.4 mm and has two faces.
        for (offset, expected) in [(1e-4, 0.0), (0.02, 1.0 - 0.96 * 0.96)] {
            let tally = fates(&scene, stage.beam([offset, 0.0, -1.0], [0.0, 0.0, 1.0]), PHOTONS);
            assert_share("reflected", tally.count(history::SPECULAR), PHOTONS, expected);
        }
    }
}

#[test]
fn a_coating_thinner_than_the_resolution_leaves_a_ball_exact() {
    let stage = Stage::tilted(0.2);
    let ball = |radius, index| stage.part(Shape::sphere([0.0; 3], radius)).inside(&glass(index));
    let scene = stage.scene(&vacuum(), [ball(0.1, 1.5), ball(0.1 + 5e-8, 1.38)]);
    let ends = stage.trace(&scene, &[(DVec3::new(0.05, 0.0, -0.15), DVec3::Z); 100]);
    let direct: Vec<_> = ends.iter().filter(|end| end.history == history::ESCAPED).collect();
    assert!(direct.len() > 80, "{}", direct.len());
    // A facet would be off by 1e-2.
    let turn = 2.0 * (0.5f64.asin() - (0.5f64 / 1.5).asin());
    direct.iter().for_each(|end| assert_near("turn", -end.direction.x, turn.sin(), 1e-4));
}
