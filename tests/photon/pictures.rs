//! Cameras, bundles of rays, colours and tracks.

use std::f64::consts::{FRAC_PI_2, PI};

use schlieren::photon::{Camera, Rays, Renderer};

use super::*;
use crate::common::{Random, assert_near, device};

#[test]
fn small_bundles_move_as_transforms_do() {
    let mut random = Random(8);
    let origins = rows((0..50).map(|_| DVec3::from(random.direction()) * 3.0));
    let directions = rows((0..50).map(|_| random.direction().into()));
    let rays = Rays::from_arrays(&device(), origins.view(), directions.view()).unwrap();
    let (axis, pivot, shift) = ([1.0, 2.0, -0.5], [0.3, -4.0, 1.0], [1e6, 0.25, -2.0]);
    let turns = rays
        .rotate([0.0, 0.0, 1.0], 1.1)
        .unwrap()
        .then(rays.rotate_about(pivot, axis, -0.7).unwrap());
    turns.then(rays.translate(shift).unwrap()).run(1).unwrap();

    let steps = [
        Transform::translation(pivot.map(|c| -c)),
        Transform::rotation(axis, -0.7).unwrap(),
        Transform::translation(pivot),
        Transform::translation(shift),
    ];
    let whole = steps
        .iter()
        .fold(Transform::rotation([0.0, 0.0, 1.0], 1.1).unwrap(), |all, step| all.then(step));
    let apply = |point: DVec3| DVec3::from(whole.apply(point.into()));
    let [moved, turned] = rays.to_arrays().unwrap().map(|array| vectors(&array));
    for (n, (origin, direction)) in
        vectors(&origins).into_iter().zip(vectors(&directions)).enumerate()
    {
        assert_near("origin", moved[n].distance(apply(origin)), 0.0, 1e-5);
        assert_near(
            "direction",
            turned[n].distance(apply(origin + direction) - apply(origin)),
            0.0,
            1e-6,
        );
    }
}

#[test]
fn a_picture_has_a_balls_outline_and_sees_through_glass_and_cuts() {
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
    // The ball's edge is at a tangent of 0.75, and half the height is one of 1.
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

#[test]
fn a_track_ends_in_the_hit_that_the_run_has() {
    let wall = Surface::new("wall").detect(0.2).reflect_diffuse(0.8);
    let scene = scene_of(&vacuum(), [Part::new(cuboid([-1.0; 3], [1.0; 3])).surface(&wall)]);
    let transport =
        Transport::new(&scene, Emission::new(Source::point([0.0; 3], GREEN), 20).events(2)).seed(5);
    let hits: Vec<_> =
        transport.clone().batches().unwrap().flat_map(|batch| batch.unwrap().hits).collect();
    for track in transport.tracks(1, |all| vec![all - 1, 3]).unwrap() {
        let (hit, last) = (hits[20 + track.number as usize], track.vertices.last().unwrap());
        assert_eq!((last.position, last.time), (hit.position, hit.time));
        let legs = track
            .vertices
            .windows(2)
            .map(|leg| DVec3::from(leg[0].position).distance(leg[1].position.into()));
        assert_near("length", legs.sum(), f64::from(hit.time) * 299_792_458.0, 1e-4);
    }
}
