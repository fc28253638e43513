//! Ray casting through the BVH, and transforms of rays.

use schlieren::mesh::Transform;
use schlieren::photon::Rays;

use crate::common::{Random, assert_near, assert_refused, device};
use crate::*;

/// Möller and Trumbore's test, in double precision.
fn distance_to(triangle: [DVec3; 3], origin: DVec3, direction: DVec3) -> Option<f64> {
    let (first, second, from) =
        (triangle[1] - triangle[0], triangle[2] - triangle[0], origin - triangle[0]);
    let solved = glam::DMat3::from_cols(first, second, -direction).inverse() * from;
    (solved.min_element() > 0.0 && solved.x + solved.y < 1.0).then_some(solved.z)
}

#[test]
fn rays_meet_the_nearest_triangle_of_the_right_solid() {
    let mut random = Random(1);
    let parts = [ball([0.0; 3], 0.3, 10), cuboid([0.35, -0.1, -0.2], [0.6, 0.1, 0.2])];
    let places: Vec<Transform> = (0..60)
        .map(|_| {
            let turn = Transform::rotation(random.direction(), 6.0 * random.uniform()).unwrap();
            turn.then(&Transform::translation(random.direction().map(|c| 3.0 * c)))
        })
        .collect();
    let body =
        parts.iter().fold(Body::new("pair"), |body, mesh| body.part(Part::new(mesh.clone())));
    let scene =
        Scene::builder(&vacuum()).body(body.placements(places.clone())).build(&device()).unwrap();

    let rays: Vec<(DVec3, DVec3)> =
        (0..1000).map(|_| (random.direction().into(), random.direction().into())).collect();
    let (origins, directions) =
        (rows(rays.iter().map(|ray| ray.0)), rows(rays.iter().map(|ray| ray.1 * 7.0)));
    let on_device = Rays::from_arrays(scene.device(), origins.view(), directions.view()).unwrap();
    on_device.cast(&scene).unwrap().run(1).unwrap();
    let hits = on_device.hits().unwrap();
    assert_eq!(scene.distance_to_mesh(origins.view(), directions.view()).unwrap(), hits.distance);

    let triangles: Vec<[[f64; 3]; 3]> = parts
        .iter()
        .flat_map(|mesh| mesh.triangles().iter().map(|t| t.map(|v| mesh.vertices()[v as usize])))
        .collect();
    let placed: Vec<(i32, i32, [DVec3; 3])> = (0..)
        .zip(&places)
        .flat_map(|(solid, place)| {
            (0..).zip(&triangles).map(move |(n, t)| (solid, n, t.map(|c| place.apply(c).into())))
        })
        .collect();
    for (n, &(origin, direction)) in rays.iter().enumerate() {
        let met = placed.iter().filter_map(|&(solid, number, t)| {
            Some((distance_to(t, origin, direction)?, solid, number))
        });
        let (distance, solid, triangle) =
            met.min_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or((f64::INFINITY, -1, -1));
        assert_eq!((hits.solid[n], hits.triangle[n]), (solid, triangle), "ray {n}");
        // Coordinates of 3 m round by 2e-7 m, which grazing incidence magnifies.
        assert_near("distance", hits.distance[n].min(1e3), distance.min(1e3), 5e-5);
    }
    assert!(
        (100..900).contains(&hits.solid.iter().filter(|&&solid| solid >= 0).count()),
        "some hit and some miss"
    );
}

#[test]
fn scenes_on_one_device_do_not_disturb_each_other() {
    let device = device();
    let wall = |x: f64| {
        Scene::builder(&vacuum())
            .body(Body::new("wall").part(Part::new(cuboid([x, -1.0, -1.0], [x + 1.0, 1.0, 1.0]))))
    };
    let scenes = [wall(1.0), wall(2.5), Scene::builder(&vacuum())]
        .map(|scene| scene.build(&device).unwrap());
    let distances = scenes.map(|scene| {
        scene.distance_to_mesh(rows([DVec3::ZERO]).view(), rows([DVec3::X]).view()).unwrap()[0]
    });
    assert_eq!(distances, [1.0, 2.5, f64::INFINITY]);
}

#[test]
fn a_body_is_stored_once_however_often_it_is_placed() {
    let (device, mesh) = (crate::common::own_device(), ball([0.0; 3], 0.4, 64));
    let places = (0..1000).map(|n| Transform::translation([n.into(), 0.0, 0.0]));
    let scene = Scene::builder(&vacuum())
        .body(Body::new("ball").part(Part::new(mesh.clone())).placements(places))
        .build(&device)
        .unwrap();
    assert_eq!((scene.solids().len(), scene.stored_triangles()), (1000, mesh.triangles().len()));
}

#[test]
fn bad_rays_are_refused_with_their_row() {
    let scene = scene_of(&vacuum(), [slab()]);
    let cast = |origins: &[DVec3], directions: &[DVec3]| {
        scene.distance_to_mesh(rows(origins.to_vec()).view(), rows(directions.to_vec()).view())
    };
    assert_refused(cast(&[DVec3::ZERO; 2], &[DVec3::X, DVec3::ZERO]), "direction in row 1 is zero");
    assert_refused(cast(&[DVec3::NAN], &[DVec3::X]), "origin in row 0");
    assert_refused(cast(&[DVec3::ZERO; 2], &[DVec3::X]), "shape");
    assert_eq!(cast(&[], &[]).unwrap().len(), 0);
}

#[test]
fn small_arrays_of_rays_move_as_transforms_do() {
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
