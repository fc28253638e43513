//! Bodies that touch, lie flush inside each other, or overlap.

use crate::common::{Random, assert_refused, assert_share, device};
use crate::*;

const PHOTONS: usize = 50_000;

fn glass(name: &str) -> Material {
    Material::new(name, 1.47)
}

fn build(parts: impl IntoIterator<Item = (&'static str, Part)>) -> schlieren::Result<Scene> {
    let bodies = parts.into_iter().map(|(name, part)| Body::new(name).part(part));
    bodies.fold(Scene::builder(&vacuum()), |scene, body| scene.body(body)).build(&device())
}

#[test]
fn touching_bodies_have_no_film_between_them_however_they_are_turned_and_meshed() {
    let mut random = Random(4);
    for trial in 0..6 {
        let place = Transform::rotation(random.direction(), f64::from(trial)).unwrap();
        let place =
            place.then(&Transform::translation(random.direction().map(|c| c * f64::from(trial))));
        let bar = cuboid([-1.0, -1.0, -0.1], [1.0, 1.0, 0.0]).transformed(&place);
        let rod =
            Shape::cylinder([0.1, 0.0, 0.0], [0.1, 0.0, 0.1], 0.8).unwrap().to_mesh(37).unwrap();
        let (bar, dark) =
            (Part::new(bar).inside(&glass("clear")), glass("dark").absorption_length(1e-3));
        let rod = match trial % 2 {
            0 => Body::new("rod").part(Part::new(rod.transformed(&place)).inside(&dark)),
            _ => Body::new("rod").part(Part::new(rod).inside(&dark)).placements([place]),
        };
        let scene =
            Scene::builder(&vacuum()).body(Body::new("bar").part(bar)).body(rod).build(&device());
        // The beam is beyond the critical angle, so a film of vacuum would reflect every photon.
        let (from, to) = (
            DVec3::from(place.apply([0.0, 0.0, -0.05])),
            DVec3::from(place.apply([0.866, 0.0, 0.45])),
        );
        let beam = Source::beam(from.into(), (to - from).into(), GREEN).radius(0.02);
        let tally = traced(&scene.unwrap(), beam, PHOTONS, 99).tally().unwrap();
        assert_eq!(
            [history::BULK_ABSORBED, history::SPECULAR].map(|bit| tally.count(bit)),
            [PHOTONS as u64, 0]
        );
    }
}

#[test]
fn a_shared_face_is_one_change_of_index_and_has_the_surface_of_either_body() {
    let first = || Part::new(cuboid([-1.0; 3], [0.0, 1.0, 1.0])).inside(&Material::new("oil", 1.2));
    let second = || {
        Part::new(cuboid([0.0, -0.5, -0.7], [1.0, 0.6, 2.0])).inside(&Material::new("flint", 1.8))
    };
    let beam = || Source::beam([-0.5, 0.0, 0.0], [1.0, 0.0, 0.0], GREEN).radius(0.3);
    let scene = build([("a", first()), ("b", second())]).unwrap();
    let reflected = traced(&scene, beam(), PHOTONS, 1).tally().unwrap().count(history::SPECULAR);
    assert_share("reflected", reflected, PHOTONS as u64, 0.04);

    let cathode = Surface::new("cathode").detect(0.25);
    let coated = [[first().surface(&cathode), second()], [first(), second().surface(&cathode)]];
    for (solid, [first, second]) in coated.into_iter().enumerate() {
        let scene = build([("a", first), ("b", second)]).unwrap();
        let counts =
            traced(&scene, beam(), PHOTONS, 1).count_by_solid(&scene, history::DETECTED).unwrap();
        assert_share("detected", counts[solid].into(), PHOTONS as u64, 0.25);
        assert_eq!(counts[1 - solid], 0);
    }
}

#[test]
fn stacks_of_flush_and_nested_blocks_lose_no_photon() {
    // Four blocks meet at one edge, and stand flush in a corner of a white tank.
    let tank = Part::new(cuboid([0.0; 3], [3.0; 3]))
        .inside(&Material::new("water", 1.33).rayleigh_length(1.0));
    let mut parts =
        vec![("tank", tank.surface(&Surface::new("white").reflect_diffuse(0.9).absorb(0.1)))];
    for (n, [x, y]) in [[0.0, 0.0], [1.0, 0.0], [0.0, 1.0], [1.0, 1.0]].into_iter().enumerate() {
        let own = Material::new(&format!("glass {n}"), 1.4 + 0.1 * n as f64);
        parts.push((
            "block",
            Part::new(cuboid([x, y, 0.0], [x + 1.0, y + 1.0, 1.0 + x])).inside(&own),
        ));
    }
    let count = 4 * PHOTONS;
    let tally = traced(&build(parts).unwrap(), Source::point([0.7, 0.8, 0.5], GREEN), count, 5000)
        .tally()
        .unwrap();
    assert_eq!(tally.count(history::SURFACE_ABSORBED), count as u64, "{tally:?}");
}

#[test]
fn overlaps_and_wrong_outsides_are_refused_by_name() {
    let block =
        |from: [f64; 3]| Part::new(cuboid(from, from.map(|c| c + 1.0))).inside(&glass("crown"));
    for shift in [[0.5, 0.3, 0.2], [0.5; 3], [0.5, 0.0, 0.0], [0.0; 3]] {
        assert_refused(
            build([("lens", block([0.0; 3])), ("mount", block(shift))]),
            "body `lens` and body `mount` overlap",
        );
    }
    let places = [0.0, 3.0, 3.5].map(|x| Transform::translation([x, 0.1 * x, 0.0]));
    let tubes = Body::new("tube").part(block([0.0; 3])).placements(places);
    assert_refused(
        Scene::builder(&vacuum()).body(tubes).build(&device()),
        "(placement 1) and body `tube` (placement 2)",
    );
    let doubled = Body::new("tube").part(slab()).placements([places[1], places[0], places[1]]);
    assert_refused(Scene::builder(&vacuum()).body(doubled).build(&device()), "placements 0 and 2");
    let bubble = Part::new(ball([0.5; 3], 0.2, 8)).inside(&vacuum()).outside(&glass("flint"));
    assert_refused(
        build([("lens", block([0.0; 3])), ("bubble", bubble)]),
        "body `bubble` names material `flint` as its outside, but lies in material `crown`",
    );
}

#[test]
fn a_narrow_gap_is_kept_or_closed_but_never_aborts_however_large_the_hall() {
    let black = Surface::new("black").absorb(1.0);
    for (gap, hall, is_kept) in
        [(5e-5, 20.0, true), (1e-5, 0.5, true), (3e-7, 0.5, false), (1e-7, 20.0, false)]
    {
        let block = Body::new("block")
            .part(Part::new(cuboid([-0.2, -0.1, -0.1], [0.0, 0.1, 0.1])).inside(&glass("crown")));
        let pair =
            block.placements([0.0, 0.2 + gap].map(|x| Transform::translation([x, 0.0, 0.0])));
        let hall = Body::new("hall").part(Part::new(cuboid([-hall; 3], [hall; 3])).surface(&black));
        let scene = Scene::builder(&vacuum()).body(pair).body(hall).build(&device()).unwrap();
        let beam = Source::beam([-0.05, -0.09, 0.0], [0.5, 0.866, 0.0], GREEN).radius(0.005);
        let reflected = traced(&scene, beam, 1000, 1).tally().unwrap().count(history::SPECULAR);
        assert_eq!(reflected, if is_kept { 1000 } else { 0 }, "{gap}");
    }
    for gap in (0..12).map(|n| 5e-8 * 1.6f64.powi(n)) {
        let block = |from: f64| {
            (
                "block",
                Part::new(cuboid([from, -0.1, -0.1], [from + 0.2, 0.1, 0.1]))
                    .inside(&glass("crown")),
            )
        };
        let scene = build([block(-0.2), block(gap)]).unwrap();
        let tally =
            traced(&scene, Source::point([-0.17, 0.01, 0.02], GREEN), 5000, 30).tally().unwrap();
        assert_eq!(tally.count(history::ABORTED), 0, "{gap}");
    }
}
