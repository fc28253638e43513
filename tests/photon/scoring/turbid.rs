//! Turbid media, implicit capture and the fluence, against published values and theory.

use std::f64::consts::PI;

use schlieren::Error;
use schlieren::field::Grid;
use schlieren::photon::{Bins, Fluence, PhaseFunction, Tally, Tracking};

use crate::common::{assert_near, assert_refused, assert_share, device, own_device};
use crate::*;

/// The medium of Wang and Jacques's tables, in millimetres.
fn tissue(name: &str, index: f64, g: f64) -> Material {
    Material::new(name, index)
        .absorption_length(1e-3)
        .scattering(1e-3 / 9.0, PhaseFunction::HenyeyGreenstein(g))
}

fn layer(from: f64, to: f64) -> Part {
    Part::new(cuboid([-0.05, -0.05, from], [0.05, 0.05, to]))
}

/// How many of `count` photons of a beam along z are reflected, and how many are transmitted.
fn reflected_and_transmitted(layers: impl IntoIterator<Item = Part>, count: usize) -> [u64; 2] {
    let beam = Source::beam([0.0, 0.0, -1e-3], [0.0, 0.0, 1.0], GREEN);
    let after = traced(&scene_of(&vacuum(), layers), beam, count, 100_000).to_arrays().unwrap();
    assert!(
        after.history.iter().all(|bits| bits & (history::ESCAPED | history::BULK_ABSORBED) != 0)
    );
    let left = |way: f64| {
        (0..count)
            .filter(|&n| {
                after.history[n] & history::ESCAPED != 0 && after.direction[[n, 2]] * way > 0.0
            })
            .count() as u64
    };
    [left(-1.0), left(1.0)]
}

#[test]
fn a_slab_and_a_half_space_match_van_de_hulst_and_giovanelli() {
    let [back, on] =
        reflected_and_transmitted([layer(0.0, 2e-4).inside(&tissue("slab", 1.0, 0.75))], 500_000);
    assert_share("reflected", back, 500_000, 0.09739);
    assert_share("transmitted", on, 500_000, 0.66096);
    let [back, _] =
        reflected_and_transmitted([layer(0.0, 0.05).inside(&tissue("deep", 1.5, 0.0))], 500_000);
    assert_share("half space", back, 500_000, 0.26);
}

#[test]
fn stacked_layers_of_equal_properties_are_one_layer() {
    let faces = [0.0, 3e-5, 2e-4, 0.05];
    let layers = (0..3)
        .map(|n| layer(faces[n], faces[n + 1]).inside(&tissue(&format!("layer {n}"), 1.5, 0.0)));
    assert_share("half space", reflected_and_transmitted(layers, 300_000)[0], 300_000, 0.26);
}

fn assert_weight_is_conserved(tally: &Tally) {
    assert_near(
        "weights",
        (tally.weight(history::ENDINGS) + tally.alive_weight()) / tally.photons() as f64,
        1.0,
        1e-6,
    );
}

#[test]
fn the_mcx_cubes_absorb_the_same_with_implicit_capture_and_without() {
    let (device, grid, count) =
        (device(), Grid::new([0.0; 3], [0.06; 3], [12, 10, 15]).unwrap(), 200_000);
    let tissue = Material::new("tissue", 1.37)
        .absorption_length(0.2)
        .scattering(1e-3, PhaseFunction::HenyeyGreenstein(0.01));
    let as_body = Body::new("cube").part(Part::new(cuboid([0.0; 3], [0.06; 3])).inside(&tissue));
    let scenes = [
        (
            Scene::builder(&Material::new("matched", 1.37)).domain(grid.corners(), &tissue),
            0.1769,
            Some(0.5),
        ),
        (Scene::builder(&vacuum()).domain(grid.corners(), &tissue), 0.2722, Some(1e-4)),
        (Scene::builder(&vacuum()).body(as_body), 0.2722, None),
    ];
    for (scene, share, roulette) in scenes {
        let fluence = Fluence::builder(grid).groups(64).build(&device).unwrap();
        let tracking = roulette
            .into_iter()
            .fold(Tracking::from(100_000).max_time(5e-9).fluence(&fluence), Tracking::weights);
        let beam = Emission::new(Source::beam([0.029, 0.029, 1e-7], [0.0, 0.0, 1.0], GREEN), count);
        let tally = Transport::new(&scene.build(&device).unwrap(), beam)
            .tracking(tracking)
            .tally()
            .unwrap();
        assert_weight_is_conserved(&tally);
        let absorbed = tally.weight(history::BULK_ABSORBED);
        assert_share("absorbed", absorbed as u64, count, share);
        assert!(
            tally.count(history::TIMED_OUT) > 0
                && (tally.count(history::ROULETTE) > 0) == (roulette == Some(0.5))
        );
        let on_grid = fluence.absorbed(1.0).unwrap().total;
        assert_near(
            "on the grid",
            on_grid.value,
            absorbed,
            if roulette.is_some() { 1e-5 * absorbed } else { 4.0 * absorbed.sqrt() },
        );
    }
}

#[test]
fn small_beams_fill_their_cells_and_gates_by_beer_and_lambert() {
    let scene = scene_of(&Material::new("ink", 1.5).absorption_length(0.2), []);
    let (grid, pace) = (
        Grid::new([0.1, -0.05, -0.05], [0.5, 0.05, 0.05], [4, 1, 2]).unwrap(),
        1.5 / 299_792_458.0,
    );
    // The gates change at 0.25 m, and the photons end at 0.45 m.
    let fluence = Fluence::builder(grid)
        .gates(Bins::new(0.0, 0.5 * pace, 2).unwrap())
        .build(scene.device())
        .unwrap();
    let beam = Emission::new(Source::beam([0.0, 0.0, 0.01], [1.0, 0.0, 0.0], GREEN), 64);
    let tracking = Tracking::default().max_time(0.45 * pace).weights(1e-4).fluence(&fluence);
    let tally = Transport::new(&scene, beam).tracking(tracking).tally().unwrap();
    assert_near("left", tally.weight(history::TIMED_OUT) / 64.0, f64::exp(-2.25), 1e-6);

    let (rate, absorbed) =
        (fluence.rate(3.0 / 64.0).unwrap(), fluence.absorbed(3.0 / 64.0).unwrap());
    for ((x, y, z, gate), &found) in rate.value.indexed_iter() {
        let [from, to] =
            [1, 2].map(|n| (0.1 * (x + n) as f64).clamp([0.0, 0.25][gate], [0.25, 0.45][gate]));
        let watts = z as f64 * 3.0 * ((-from / 0.2).exp() - (-to / 0.2).exp());
        assert_near("fluence rate", found, watts * 0.2 / 5e-4, 2e-3);
        assert_near("absorbed power", absorbed.value[[x, y, z, gate]], watts / 5e-4, 1e-2);
    }
    assert_refused(Fluence::builder(grid).groups(3).build(scene.device()), "1, 2, 4");
}

#[test]
fn a_grid_beyond_the_cache_counts_a_beam_that_would_overflow_32_bits() {
    // It scatters too seldom to matter, but is then scored by sampling.
    let haze = |ink: Material| ink.scattering(1e9, PhaseFunction::HenyeyGreenstein(0.0));
    let ink = Material::new("ink", 1.0).absorption_length(1.0);
    let (grid, count) = (Grid::new([0.0; 3], [0.5, 25.0, 25.0], [10, 500, 500]).unwrap(), 200_000);
    for medium in [haze(ink.clone()), ink] {
        let scene = scene_of(&medium, []);
        let fluence = Fluence::builder(grid).groups(1).build(scene.device()).unwrap();
        let beam = Emission::new(Source::beam([0.0, 0.02, 0.02], [1.0, 0.0, 0.0], GREEN), count);
        let tracking = Tracking::default().weights(1e-4).fluence(&fluence);
        Transport::new(&scene, beam).tracking(tracking).tally().unwrap();
        let watts = 1.0 / count as f64;
        for scored in [fluence.rate(watts).unwrap(), fluence.absorbed(watts).unwrap()] {
            for x in 0..10 {
                let [from, to] = [x, x + 1].map(|n| f64::exp(-0.05 * n as f64));
                // A photon adds to a cell one or two pieces of it, or none.
                let error = 1.0 / (count as f64).sqrt();
                let found = scored.value[[x, 0, 0, 0]] * 0.05f64.powi(3);
                assert_near("in a cell", found / (from - to), 1.0, 4.0 * error);
            }
        }
    }
}

#[test]
fn flights_that_are_cut_for_a_large_grid_spread_as_theory_says_whatever_the_memory() {
    // The unit is a cell. Few flights are shorter than one, and a third are longer than five.
    let (absorption, scattering, g, count) = (1.0 / 8.0, 1.0 / 4.0, 0.5, 20_000);
    let fog = Material::new("fog", 1.0)
        .absorption_length(1.0 / absorption)
        .scattering(1.0 / scattering, PhaseFunction::HenyeyGreenstein(g));
    let scene = Scene::builder(&fog).build(&own_device()).unwrap();
    let grid = Grid::new([-85.0; 3], [85.0; 3], [170; 3]).unwrap();
    let fluence = Fluence::builder(grid).groups(1).absorbed(false).build(scene.device()).unwrap();
    // The first budget has no room for the 32-bit sums.
    let [wide, narrow] = [(70 << 20, 8), (1 << 30, 12)].map(|(budget, bytes_per_cell)| {
        scene.device().limit_memory(budget);
        fluence.reset().run(1).unwrap();
        let lamp = Emission::new(Source::point([0.0; 3], GREEN), count);
        let tracking = Tracking::default().weights(1e-4).fluence(&fluence);
        let batches = Transport::new(&scene, lamp).tracking(tracking).batches().unwrap();
        let memory = scene.device().memory_in_use();
        let (_, bytes) = memory.entries().find(|entry| entry.0 == "fluence").unwrap();
        assert_eq!(bytes / grid.cell_count() as u64, bytes_per_cell);
        batches.for_each(|batch| drop(batch.unwrap()));
        fluence.rate(1.0 / count as f64).unwrap()
    });
    assert!(wide == narrow, "the sums depend on the memory");
    // Only Russian roulette varies the whole path, by about ten times its weight for a photon.
    let error = 1.0 / (count as f64).sqrt();
    assert_near("the path", narrow.total.value * absorption, 1.0, 4.0 * 1e-3 * error + 1e-5);
    // The transport equation gives this moment exactly. The cells' own size adds a quarter.
    let square = |n: usize| (n as f64 - 84.5).powi(2);
    let cells = narrow.value.indexed_iter();
    let found: f64 = cells.map(|((x, y, z, _), v)| v * (square(x) + square(y) + square(z))).sum();
    let expected = 2.0 / (absorption * (absorption + scattering * (1.0 - g))) + 0.25;
    // A photon's own mean square varies by less than its mean.
    assert_near("the mean square", found * absorption / expected, 1.0, 4.0 * error);
}

#[test]
fn a_large_grid_keeps_the_scores_of_an_interrupted_propagation() {
    // A photon takes thousands of steps, and so outlasts the first launches on any device.
    let (path, count) = (125.0, 500);
    let fog = Material::new("fog", 1.0).absorption_length(path);
    let scene = scene_of(&fog.scattering(0.25, PhaseFunction::HenyeyGreenstein(0.0)), []);
    let grid = Grid::new([-85.0; 3], [85.0; 3], [170; 3]).unwrap();
    let fluence = Fluence::builder(grid).groups(1).absorbed(false).build(scene.device()).unwrap();
    let lamp = Emission::new(Source::point([0.0; 3], GREEN), count);
    let photons = Photons::from_arrays(scene.device(), &emitted(&scene, &lamp)).unwrap();
    let tracking = Tracking::from(u32::MAX).weights(1e-4).fluence(&fluence);
    let work = || photons.propagate(&scene, tracking.clone()).unwrap();
    let stopped = work().run_watched(1, |_| Err(Error::Interrupted(String::new())));
    assert!(matches!(stopped, Err(Error::Interrupted(_))));
    work().run(1).unwrap();
    // Only Russian roulette varies the whole path, by about ten times its weight for a photon.
    let found = fluence.rate(1.0 / count as f64).unwrap().total.value;
    assert_near("the path", found / path, 1.0, 4.0 * 1e-3 / (count as f64).sqrt());
}

#[test]
fn a_large_grid_does_not_stop_the_clock_of_a_late_photon() {
    let haze = Material::new("haze", 1.0).scattering(1e9, PhaseFunction::HenyeyGreenstein(0.0));
    // With an exact body, a photon knows its volume at once, so even its first flight may be cut.
    let aside = Part::exact(&Shape::sphere([-30.0; 3], 1.0).unwrap()).inside(&vacuum());
    let (scene, start, flight) = (scene_of(&haze, [aside]), 0.1, 60e-9);
    let grid = Grid::new([0.0; 3], [0.5, 25.0, 25.0], [10, 500, 500]).unwrap();
    let fluence = Fluence::builder(grid).groups(1).build(scene.device()).unwrap();
    let beam = Source::beam([0.02; 3], [0.0, 1.0, 0.0], GREEN).time(start);
    let photons = Photons::from_arrays(scene.device(), &emitted(&scene, &Emission::new(beam, 1)));
    let (photons, tracking) = (photons.unwrap(), Tracking::default().max_time(start + flight));
    photons.propagate(&scene, tracking.fluence(&fluence)).unwrap().run(1).unwrap();
    // The last digit of that time is 7.5 ns, and five cells take less than one.
    let reached = photons.to_arrays().unwrap().position[[0, 1]];
    assert_near("the flight", reached / 299_792_458.0, flight, 7.5e-9);
}

#[test]
fn sampled_losses_below_the_last_digit_lie_evenly_along_a_flight() {
    let haze = Material::new("haze", 1.0).absorption_length(1e10);
    let scene = scene_of(&haze.scattering(1e9, PhaseFunction::HenyeyGreenstein(0.0)), []);
    let (grid, count) =
        (Grid::new([0.0, -1.0, -1.0], [4.0, 1.0, 1.0], [4, 1, 1]).unwrap(), 400_000);
    let fluence = Fluence::builder(grid).build(scene.device()).unwrap();
    let beam = Emission::new(Source::beam([0.3, 0.0, 0.0], [1.0, 0.0, 0.0], GREEN), count);
    let tracking = Tracking::default().weights(1e-4).fluence(&fluence);
    Transport::new(&scene, beam).tracking(tracking).tally().unwrap();
    let absorbed = fluence.absorbed(2f64.powi(30)).unwrap().value;
    for (x, length) in [0.7, 1.0, 1.0, 1.0].into_iter().enumerate() {
        // In steps of the fixed point, which are counted like rare events.
        let expected = length * 1e-10 * 2f64.powi(30) * count as f64;
        assert_near("absorbed", 4.0 * absorbed[[x, 0, 0, 0]], expected, 4.0 * expected.sqrt());
    }
}

#[test]
fn losses_below_the_last_digit_of_a_sum_are_scored_without_bias() {
    let scene = scene_of(&Material::new("silica", 1.46).absorption_length(1e6), []);
    let grid = Grid::new([0.0, -0.1, -0.1], [0.01, 0.1, 0.1], [100, 1, 1]).unwrap();
    let fluence = Fluence::builder(grid).build(scene.device()).unwrap();
    let beam = Emission::new(Source::beam([0.0; 3], [1.0, 0.0, 0.0], GREEN), 10_000);
    let tracking = Tracking::default().max_time(1e-9).weights(1e-4).fluence(&fluence);
    Transport::new(&scene, beam).tracking(tracking).tally().unwrap();
    // A cell absorbs 1e-10 of a photon, which is this fraction of the fixed-point step of 2^-30.
    let (chance, total) = (1e-10 * 2f64.powi(30), fluence.absorbed(1e-4).unwrap().total.value);
    assert_near("absorbed", total / 1e-8, 1.0, 4.0 * f64::sqrt((1.0 - chance) / chance / 1e4));
}

#[test]
fn a_line_lamp_gives_the_sum_of_its_points_within_the_error_that_it_states() {
    let scene = scene_of(&Material::new("water", 1.33).absorption_length(0.03), []);
    let grid = Grid::new([0.01, -0.01, -0.05], [0.03, 0.01, 0.05], [2, 2, 10]).unwrap();
    let fluence = Fluence::builder(grid).groups(32).build(scene.device()).unwrap();
    let lamp = Source::volume(
        &Shape::cylinder([0.0, 0.0, -0.04], [0.0, 0.0, 0.04], 1e-6).unwrap(),
        254e-9,
    );
    Transport::new(&scene, Emission::new(lamp, 4_000_000))
        .tracking(Tracking::default().fluence(&fluence))
        .tally()
        .unwrap();
    let rate = fluence.rate(20.0 / 4e6).unwrap();

    let from_lamp = |at: DVec3| {
        let distances = (0..100).map(|n| at.distance(DVec3::Z * 8e-4 * (f64::from(n) - 49.5)));
        distances.map(|r| 0.2 * (-r / 0.03).exp() / (4.0 * PI * r * r)).sum::<f64>()
    };
    let in_cell = |cell| {
        let offsets = (0..1000)
            .map(|n| (DVec3::from([n % 10, n / 10 % 10, n / 100].map(f64::from)) - 4.5) * 1e-3);
        offsets.map(|offset| from_lamp(DVec3::from(grid.center_of(cell)) + offset)).sum::<f64>()
            / 1e3
    };
    let expected =
        ndarray::Array4::from_shape_fn(rate.value.dim(), |(x, y, z, _)| in_cell([x, y, z]));
    for x in 0..2 {
        let ring = |array: &ndarray::Array4<f64>| array.slice(ndarray::s![x, .., .., ..]).sum();
        assert_near("fluence rate", ring(&rate.value) / ring(&expected), 1.0, 0.01);
    }
    assert_mean(
        "pulls squared",
        ((&rate.value - &expected) / rate.error.unwrap()).mapv(|pull| pull * pull),
        1.0,
    );
}

#[test]
fn photons_with_weights_are_detected_whole_and_as_often_as_without() {
    let screen = Part::new(cuboid([1.0, -1.0, -1.0], [2.0, 1.0, 1.0]))
        .surface(&Surface::new("sensor").detect(1.0));
    let (scene, beam) = (
        scene_of(&vacuum().absorption_length(0.5), [screen]),
        Source::beam([0.0; 3], [1.0, 0.0, 0.0], GREEN),
    );
    let tally = Transport::new(&scene, Emission::new(beam, 100_000))
        .tracking(Tracking::default().weights(1e-4))
        .tally()
        .unwrap();
    assert_share("detected", tally.count(history::DETECTED), 100_000, f64::exp(-2.0));
    assert_eq!(tally.weight(history::DETECTED), tally.count(history::DETECTED) as f64);
    assert_near("absorbed", tally.weight(history::BULK_ABSORBED) / 1e5, 1.0 - f64::exp(-2.0), 1e-6);
    assert_weight_is_conserved(&tally);
}

#[test]
fn supplied_weights_count_in_tallies_and_hits() {
    const COUNT: usize = 20_000;
    let screen = Part::new(cuboid([1.0, -1.0, -1.0], [2.0, 1.0, 1.0]));
    let scene = scene_of(
        &vacuum().absorption_length(1.0),
        [screen.surface(&Surface::new("sensor").detect(1.0))],
    );
    let mut arrays = photons_along(&vec![(DVec3::ZERO, DVec3::X); COUNT]);
    arrays.weight.fill(1e-12);
    assert_refused(Photons::from_arrays(&device(), &arrays), "too little to be tallied");
    arrays.weight.fill(0.25);
    let loaded = Photons::from_arrays(&device(), &arrays).unwrap().copies(1).unwrap();
    loaded.propagate(&scene, 10).unwrap().run(1).unwrap();
    let listed = Transport::new(&scene, Emission::default().and_list(&arrays).unwrap());
    for tally in [loaded.tally().unwrap(), listed.tally().unwrap()] {
        let (detected, absorbed) =
            (tally.count(history::DETECTED), tally.count(history::BULK_ABSORBED));
        assert_share("detected", detected, COUNT as u64, 0.25 * f64::exp(-1.0));
        assert_share("absorbed", absorbed, COUNT as u64, 1.0 - f64::exp(-1.0));
        assert_eq!(
            [history::DETECTED, history::BULK_ABSORBED, history::ENDINGS]
                .map(|bits| tally.weight(bits)),
            [detected as f64, 0.25 * absorbed as f64, 0.25 * COUNT as f64]
        );
    }
}

#[test]
fn a_domain_or_a_cell_too_thin_for_its_scene_is_refused_and_not_passed_through() {
    let (slab, beam) = (
        [[-1e-3, -1e-3, 0.0], [1e-3, 1e-3, 2e-4]],
        Source::beam([0.0, 0.0, -1e-3], [0.0, 0.0, 1.0], GREEN),
    );
    let beside = |reach: f64, material: &Material| {
        let wall =
            Body::new("wall").part(Part::new(cuboid([-reach, -reach, 0.01], [reach, reach, 0.02])));
        Scene::builder(&vacuum()).body(wall).domain(slab, material).build(&device())
    };
    let ink = Material::new("ink", 1.0).absorption_length(2e-4);
    assert_refused(beside(100.0, &ink), "the domain is 2e-4 m across");
    let graded = ink.clone().absorption_formula(schlieren::Formula::parse("1 + x").unwrap());
    assert_refused(beside(2.0, &graded.cell(5e-6)), "a cell of `ink`");
    let tally =
        Transport::new(&beside(2.0, &ink).unwrap(), Emission::new(beam, 20_000)).tally().unwrap();
    assert_share("transmitted", tally.count(history::ESCAPED), 20_000, (-1.0f64).exp());
}
