//! Renderings of a scene, and event displays.

use std::f64::consts::{FRAC_PI_2, PI};

use schlieren::photon::{Camera, Rays, Renderer};

use crate::common::assert_near;
use crate::*;

#[test]
fn a_picture_has_the_outline_of_a_ball_and_sees_through_glass_and_cuts() {
    let scene = scene_of(
        &vacuum(),
        [Part::new(ball([0.0; 3], 0.6, 128)), Part::new(cuboid([-0.1; 3], [0.1; 3]))],
    );
    let camera = Camera::new([-1.0, 0.0, 0.0], [0.0; 3]).field_of_view(FRAC_PI_2).size(301, 201);
    let mut renderer = Renderer::new(&scene);
    renderer.colors_mut().copy_from_slice(&[[1.0, 0.0, 0.0, 1.0], [0.0, 0.0, 1.0, 1.0]]);
    let middle = |renderer: &Renderer| renderer.render(&camera).unwrap().pixels[100 * 301 + 150];
    let covered =
        renderer.render(&camera).unwrap().pixels.iter().filter(|&&p| p != [255; 4]).count();
    // The ball's outline is at a tangent of 0.75, and half the picture's height at a tangent of 1.
    assert_near("outline", covered as f64, PI * (0.75 * 100.5f64).powi(2), 100.0);
    assert_eq!(middle(&renderer), [255, 0, 0, 255]);
    renderer.colors_mut()[0][3] = 0.2;
    assert_eq!(middle(&renderer), [51, 0, 204, 255]);
    renderer.cut([-0.3, 0.0, 0.0], [-1.0, 0.0, 0.0]).unwrap();
    assert_eq!(middle(&renderer), [0, 0, 255, 255]);
}

#[test]
fn an_event_colours_its_channels_until_they_are_reset() {
    let scene = sensors();
    let mut renderer = Renderer::new(&scene);
    let fronts = rows((0..3).map(|n| DVec3::new(-1.0, n.into(), 0.1)));
    let rays =
        Rays::from_arrays(scene.device(), fronts.view(), rows([DVec3::X; 3]).view()).unwrap();
    let plain = renderer.shade(&rays).unwrap();
    let hits = [ChannelHit::new(2, -1.0, 9.0), ChannelHit::new(0, 4.0, 1.0)];
    renderer.color_hits(&hits, |hit| hit.time, [-1.0, 4.0]).unwrap();
    let shown = renderer.shade(&rays).unwrap();
    // The two ends of viridis.
    assert_eq!([shown[2], shown[0]], [[68, 1, 84, 255], [253, 231, 37, 255]]);
    assert!(shown[1].iter().all(|&value| value > 200));
    renderer.reset_colors();
    assert_eq!(renderer.shade(&rays).unwrap(), plain);
}
