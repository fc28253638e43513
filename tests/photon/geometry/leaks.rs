//! In a closed mirror no photon may escape or be aborted, however it is aimed.

use schlieren::mesh::Transform;
use schlieren::photon::{Surface, Tally, history};

use crate::common::{assert_share, device};
use crate::*;

fn mirror() -> Surface {
    Surface::new("mirror").reflect_specular(0.7).reflect_diffuse(0.25).absorb(0.05)
}

#[track_caller]
fn assert_no_leak(what: &str, tally: Tally) {
    let counts = [tally.count(history::ESCAPED), tally.count(history::ABORTED), tally.alive()];
    assert_eq!(counts, [0; 3], "{what}: escaped, aborted and alive");
    assert_eq!(tally.count(history::ENDINGS), tally.photons());
}

/// Rays from a point at every vertex of a mesh and at points on every edge.
fn at_vertices_and_edges(mesh: &Mesh, from: DVec3) -> Vec<(DVec3, DVec3)> {
    let corner = |index: u32| DVec3::from(mesh.vertices()[index as usize]);
    let edges = mesh.triangles().iter().flat_map(|&[a, b, c]| [(a, b), (b, c), (c, a)]);
    edges
        .flat_map(|(a, b)| {
            [0.0, 1e-7, 0.5].map(|share| (from, corner(a).lerp(corner(b), share) - from))
        })
        .collect()
}

#[test]
fn photons_aimed_at_vertices_and_edges_stay_in_at_any_size_and_place() {
    for (center, radius) in
        [([0.0; 3], 1.0), ([0.0; 3], 5e-5), ([3e3, -2e3, 1e3], 0.01), ([0.0; 3], 4e3)]
    {
        let cube = cuboid(center.map(|c| c - radius), center.map(|c| c + radius));
        for mesh in [ball(center, radius, 32), cube] {
            let starts = [DVec3::ZERO, DVec3::new(0.3, 0.2, -0.1) * radius]
                .map(|offset| DVec3::from(center) + offset);
            let rays = starts.map(|start| at_vertices_and_edges(&mesh, start)).concat();
            let scene = scene_of(&vacuum(), [Part::new(mesh).surface(&mirror())]);
            let photons = Photons::from_arrays(scene.device(), &photons_along(&rays)).unwrap();
            photons.propagate(&scene, 2000).unwrap().run(1).unwrap();
            assert_no_leak(&format!("radius {radius} at {center:?}"), photons.tally().unwrap());
        }
    }
}

#[test]
fn photons_that_scatter_beside_a_wall_stay_in() {
    // The mean free path is some tens of roundings of the wall's coordinate, and the source is as
    // near to the wall.
    let fog = Material::new("fog", 1.0).rayleigh_length(3e-6).absorption_length(3e-4);
    let turn = Transform::rotation([1.0, 2.0, 3.0], 0.7).unwrap();
    for turn in [Transform::IDENTITY, turn] {
        let scene = scene_of(
            &vacuum(),
            [Part::new(cuboid([-1.0; 3], [1.0; 3]).transformed(&turn))
                .inside(&fog)
                .surface(&mirror())],
        );
        let near = 1.0 - 1e-5;
        for start in [[near, 0.3, 0.2], [near, near, 0.2], [near; 3]] {
            let tally = traced(&scene, Source::point(turn.apply(start), GREEN), 5000, 100_000)
                .tally()
                .unwrap();
            assert_no_leak(&format!("from {start:?}"), tally);
            assert!(tally.count(history::SPECULAR) > 500, "the photons must reach the wall");
        }
    }
}

#[test]
fn photons_stay_in_a_sharp_wedge_placed_far_from_other_bodies() {
    let corners = [[0.0, 0.0, -1.0], [0.0, 0.0, 1.0], [1.0, 0.02, 0.0], [1.0, -0.02, 0.0]];
    let wedge = Mesh::new(&corners, &[[0, 1, 2], [0, 1, 3], [0, 2, 3], [1, 2, 3]]).unwrap();
    let place = Transform::rotation([3.0, 1.0, 2.0], 2.0)
        .unwrap()
        .then(&Transform::translation([20.0, -10.0, 5.0]));
    let body = Body::new("wedge")
        .part(Part::new(wedge).surface(&mirror()))
        .placements([Transform::IDENTITY, place]);
    let scene = Scene::builder(&vacuum()).body(body).build(&device()).unwrap();
    let photons = traced(&scene, Source::point(place.apply([0.1, 0.0, 0.0]), GREEN), 50_000, 5000);
    assert_no_leak("wedge", photons.tally().unwrap());
}

#[test]
fn photons_cross_nested_glass_without_losing_their_medium() {
    let sensor = Surface::new("sensor").detect(1.0);
    let shells = [(1.0, 1.33), (0.5, 1.5), (0.499, 1.0), (0.2, 2.4)].map(|(radius, index)| {
        Part::new(ball([0.0; 3], radius, 24))
            .inside(&Material::new("shell", index).rayleigh_length(1.0))
    });
    let scene = scene_of(
        &vacuum(),
        shells.into_iter().chain([Part::new(cuboid([-2.0; 3], [2.0; 3])).surface(&sensor)]),
    );
    let tally =
        traced(&scene, Source::point([0.1, 0.05, 0.0], GREEN), 100_000, 100_000).tally().unwrap();
    assert_eq!(tally.count(history::DETECTED), 100_000);
}

#[test]
fn small_mirror_ball_absorbs_every_photon() {
    let silver = Surface::new("silver").reflect_specular(0.5).absorb(0.5);
    let scene = scene_of(
        &vacuum(),
        [Part::new(ball([0.0; 3], 0.015, 8))
            .inside(&vacuum().rayleigh_length(0.05))
            .surface(&silver)],
    );
    let tally =
        traced(&scene, Source::point([0.003, 0.002, 0.001], GREEN), 200, 1000).tally().unwrap();
    assert_no_leak("ball", tally);
    assert_share("reflected", tally.count(history::SPECULAR), 200, 0.5);
}

#[test]
fn photons_that_start_on_the_corners_of_plain_meshes_find_their_volume() {
    let turn = Transform::rotation([1.0, 2.0, 3.0], 0.7).unwrap();
    let gem = ball([0.3, 0.2, 0.1], 0.5, 8).transformed(&turn);
    let fog = Material::new("fog", 1.5).rayleigh_length(0.3);
    let hall = Part::new(cuboid([-2.0; 3], [2.0; 3])).surface(&mirror());
    let scene = scene_of(&vacuum(), [Part::new(gem.clone()).inside(&fog), hall]);
    for &corner in gem.vertices() {
        let tally = traced(&scene, Source::point(corner, GREEN), 500, 100_000).tally().unwrap();
        assert_no_leak(&format!("from {corner:?}"), tally);
    }
}

#[test]
fn beams_along_the_edges_of_plain_meshes_find_their_volume() {
    let fog = Material::new("fog", 1.5).rayleigh_length(0.01);
    let hall = Part::new(cuboid([-2.0; 3], [2.0; 3])).surface(&mirror());
    for turn in 1..20 {
        let turn = Transform::rotation([1.0, 2.0, 3.0], 0.3 * f64::from(turn)).unwrap();
        let prism = Shape::cylinder([0.3, 0.2, 0.1], [0.3, 0.2, 0.9], 0.5).unwrap();
        let prism = prism.to_mesh(8).unwrap().transformed(&turn);
        let edges = prism.triangles().iter().flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]);
        let along = |ends: [u32; 2]| {
            let [from, to] = ends.map(|n| DVec3::from(prism.vertices()[n as usize]));
            [(from.lerp(to, -0.1), (to - from).normalize()); 40]
        };
        let rays: Vec<_> = edges.flat_map(along).collect();
        let scene = scene_of(&vacuum(), [Part::new(prism.clone()).inside(&fog), hall.clone()]);
        let photons = Photons::from_arrays(scene.device(), &photons_along(&rays)).unwrap();
        photons.propagate(&scene, 1_000_000).unwrap().run(1).unwrap();
        assert_no_leak("along the edges", photons.tally().unwrap());
    }
}
