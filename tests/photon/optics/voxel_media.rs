//! Graded-index and varying materials, and the walls of a domain.

use std::f64::consts::PI;

use ndarray::Array3;
use schlieren::Formula;
use schlieren::field::Field;
use schlieren::photon::PhaseFunction;

use crate::common::{assert_near, assert_refused, assert_share, device};
use crate::*;

const BOX: [[f64; 3]; 2] = [[0.0, -0.01, -0.01], [0.1, 0.01, 0.01]];

pub fn formula(text: &str) -> Formula {
    Formula::parse_with(text, &["dye"]).unwrap()
}

pub fn in_box(outside: f64, material: &Material) -> Scene {
    Scene::builder(&Material::new("outside", outside))
        .domain(BOX, material)
        .build(&device())
        .unwrap()
}

#[test]
fn a_ray_in_a_parabolic_index_has_the_analytic_period_and_time() {
    // With n² = n₀² (1 - g² y²) a ray from y₀ oscillates with the wave number g n₀ / n(y₀).
    let lens = Material::new("lens", 1.6).index_formula(formula("1.6 * sqrt(1 - (50 * y)^2)"));
    let (start, slow) = (0.006, (1.0 - 0.09f64).sqrt());
    let length = 3.5 * PI * slow / 50.0;
    let rod = Part::new(cuboid([0.0, -0.01, -0.01], [length, 0.01, 0.01])).inside(&lens);
    let scene = scene_of(&vacuum(), [rod.surface(&Surface::new("end").detect(1.0))]);
    let end = traced(&scene, Source::beam([1e-7, start, 0.0], [1.0, 0.0, 0.0], GREEN), 1, 99)
        .to_arrays()
        .unwrap();
    assert_eq!(end.history[0], history::DETECTED);
    // After one and three quarter periods it crosses the axis, so its height is the error in phase.
    assert_near("period", end.position[[0, 1]] / start / (3.5 * PI), 0.0, 1e-3);
    assert_near("slope", end.direction[[0, 1]], 0.3, 3e-4);
    let path = 1.6 * (1.0 - 0.09 / 2.0) / slow * length;
    assert_near("optical path", end.time[0] * 299_792_458.0 / path, 1.0, 1e-4);
}

#[test]
fn extinction_that_grows_along_the_beam_gives_the_analytic_transmission() {
    let beam = || Source::beam([-0.01, 0.001, 0.0], [1.0, 0.0, 0.0], GREEN);
    let growing = Material::new("ink", 1.0).absorption_formula(formula("300 * x")).cell(0.01);
    let tally = traced(&in_box(1.0, &growing), beam(), 200_000, 99).tally().unwrap();
    assert_share("transmitted", tally.count(history::ESCAPED), 200_000, f64::exp(-1.5));

    let (device, dye) = (device(), Array3::from_shape_fn((5, 2, 1), |(x, y, _)| (x * y) as f64));
    let milk = Material::new("milk", 1.0).scattering(0.5, PhaseFunction::HenyeyGreenstein(0.3));
    let milk = milk.scattering_formula(formula("4 * dye")).absorption_formula(formula("dye"));
    let field = Field::from_array(&device, BOX, &dye).unwrap();
    assert_eq!(field.to_array().unwrap(), dye);
    let scene =
        Scene::builder(&vacuum()).domain(BOX, &milk).field("dye", &field).build(&device).unwrap();
    let after = traced(&scene, beam(), 200_000, 99).to_arrays().unwrap();
    let untouched = after.history.iter().filter(|&&bits| bits == history::ESCAPED).count();
    assert_share("unscattered", untouched as u64, 200_000, f64::exp(-0.2 - 5.0 * 10.0 * 0.02));
}

#[test]
fn a_domain_refracts_at_its_walls_and_bodies_pass_through_them_or_lie_flush() {
    let (water, quartz) = (Material::new("water", 1.33), Material::new("quartz", 1.33));
    let through = Part::new(cuboid([0.02, -0.02, -0.005], [0.04, 0.02, 0.005]))
        .inside(&quartz)
        .outside(&water);
    let flush = Part::new(cuboid([0.1, -0.01, -0.01], [0.11, 0.01, 0.01]))
        .inside(&quartz.clone().absorption_length(1e-5));
    let bubble = Part::new(cuboid([0.06, -0.003, 0.004], [0.07, 0.003, 0.008])).inside(&vacuum());
    let bodies = [through, flush, bubble].map(|part| Body::new("body").part(part));
    let scene = bodies
        .into_iter()
        .fold(Scene::builder(&vacuum()).domain(BOX, &water), |scene, body| scene.body(body));
    let scene = scene.build(&device()).unwrap();
    let reflected = |from: [f64; 3], way: [f64; 3], steps| {
        traced(&scene, Source::beam(from, way, GREEN), 100_000, steps)
            .tally()
            .unwrap()
            .count(history::SPECULAR)
    };
    let fresnel = (0.33f64 / 2.33).powi(2);
    assert_share(
        "in at a wall, and no more",
        reflected([-0.01, 0.0, 0.0], [1.0, 0.0, 0.0], 99),
        100_000,
        fresnel,
    );
    assert_share(
        "out of the body",
        reflected([0.03, 0.0, 0.0], [0.0, 1.0, 0.0], 1),
        100_000,
        fresnel,
    );
    assert_share(
        "into the bubble",
        reflected([0.05, 0.0, 0.006], [1.0, 0.0, 0.0], 1),
        100_000,
        fresnel,
    );
    assert_eq!(reflected([0.098, 0.0, 0.0], [0.5, 0.866, 0.0], 99), 0);
    assert_eq!(reflected([0.05, 0.0, 0.0], [0.8, 0.6, 0.0], 1), 100_000);
}

#[test]
fn formulas_that_are_not_physical_are_refused_with_their_place() {
    let build = |material: Material| {
        Scene::builder(&vacuum()).domain(BOX, &material.cell(0.02)).build(&device())
    };
    assert_refused(
        build(Material::new("ink", 1.0).absorption_formula(formula("1 - 12 * x"))),
        "`ink`: the formula of its absorption is negative or not finite at (0.09, 0, 0) m",
    );
    assert_refused(build(vacuum().index_formula(formula("sqrt(x - 0.02)"))), "its index");
    assert_refused(build(vacuum().index_formula(formula("1 + dye"))), "no field `dye`");
    assert_refused(
        Scene::builder(&vacuum().index_formula(formula("1 + x^2"))).build(&device()),
        "cannot go on for ever",
    );
}
