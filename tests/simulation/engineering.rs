//! Vessels, rocks, mixers and heat sinks as cases, in SI.

use std::f64::consts::{PI, TAU};

use schlieren::ndarray::{Array3, arr0};

use super::*;

/// A copper wire in a round hole full of air, far from the origin.
const WIRE: &str = r#"
format = 1
body.wire.shape = { type = "circle", center = [50.0101, 0.0099], radius = "3 mm" }
body.wire.conducts.temperature = { conductivity = "390 W/m/K", capacity = "3.45 MJ/m^3/K", power = "2 W/m" }
body.hole.shape = { type = "circle", center = [50.0101, 0.0099], radius = "9 mm" }
body.hole.fluid = "inside"
body.hole.scalars.temperature = "20 °C"

[flow]
origin = [50, 0]
size = ["20 mm", "20 mm"]
cell = "0.5 mm"
viscosity = 1.5e-5
density = 1.2
speed = 0.05
stop = { steady = 1e-5, time = 30 }
scalar.temperature = { diffusivity = "0.026 / 1210", capacity = "1.21 kJ/m^3/K", initial = "20 °C" }
"#;

fn case(text: &str, changes: &[&str]) -> schlieren::Result<Case> {
    changes.iter().fold(CaseBuilder::text(text), CaseBuilder::set).build()
}

fn number(summary: &Summary, key: &str) -> f64 {
    summary.number(&format!("flow.{key}")).unwrap()
}

#[test]
fn copper_in_air_settles_within_seconds_and_starts_a_finer_run() {
    let mut simulation = simulate(&case(WIRE, &[]).unwrap());
    let summary = simulation.run().unwrap();
    // Its own time constant is 656 s.
    let rise = 2.0 * 3f64.ln() / (TAU * 0.026);
    assert_near(
        "the wire",
        number(&summary, "bodies.wire.solid.mean"),
        293.15 + rise,
        0.005 * rise,
    );
    assert_near("its heat", number(&summary, "bodies.wire.heat_flow"), 2.0, 2e-3);
    assert_near("the hole's", number(&summary, "bodies.hole.heat_flow"), -2.0, 2e-3);
    assert_near(
        "its flux",
        number(&summary, "bodies.hole.flux.temperature"),
        -2.0 / (TAU * 9e-3),
        0.4,
    );

    let folder = tempfile::tempdir().unwrap();
    simulation
        .write_vtk(folder.path().join("first.vti"), &["velocity", "pressure", "temperature"])
        .unwrap();
    let from = format!("flow.initial.fields='{}'", folder.path().join("first.vti").display());
    let finer =
        simulate(&case(WIRE, &["flow.cell=4e-4", "flow.stop={ steps = 50 }", &from]).unwrap())
            .run()
            .unwrap();
    assert_near(
        "the wire there",
        number(&finer, "bodies.wire.solid.mean"),
        293.15 + rise,
        0.01 * rise,
    );
    assert_near("the air", number(&finer, "bodies.hole.heat_flow"), -2.0, 0.2);
}

#[test]
fn without_a_steady_stop_a_solid_warms_at_its_true_rate_from_a_field_that_was_set() {
    let mut simulation = simulate(
        &case(WIRE, &["flow.stop={ time = 0.5 }", "body.hole.scalars.temperature={ flux = 0 }"])
            .unwrap(),
    );
    simulation.set_field("temperature", arr0(0.0).into_dyn().view()).unwrap();
    let summary = simulation.run().unwrap();
    let [volume, time] = ["bodies.wire.solid.volume", "time"].map(|key| number(&summary, key));
    assert_near("its volume", volume, PI * 9e-6, 0.005 * PI * 9e-6);
    // The air takes a thousandth of the heat.
    let exact = 2.0 * time / (3.45e6 * volume);
    assert_near("its rise", number(&summary, "bodies.wire.solid.mean"), exact, 3e-3 * exact);
}

#[test]
fn light_heats_a_solid_at_its_surface_and_within() {
    let lit = |material: &str| {
        let changes = [
            material,
            "material.air.refractive_index=1",
            "body.wire.shape={ type = 'box', min = [50.008, 0.006, -1], max = [50.012, 0.014, 1] }",
            "body.wire.inside='dark'",
            "body.wire.conducts.temperature.power=0",
            "body.hole={ shape = { type = 'box', min = [50.019, -1, -1], max = [51, 1, 1] } }",
            "flow.faces={ x_min.type = 'wall', y_min.type = 'wall', y_max.type = 'wall' }",
            "flow.depth=0.5",
            "flow.stop={ steps = 400 }",
            "light={ medium = 'air', source.sun = { type = 'beam', position = [50.002, 0.0101, 0], direction = [1, 0, 0], wavelength = 5e-7, photons = 20000, power = 3 } }",
        ];
        let summary = simulate(&case(WIRE, &changes).unwrap()).run().unwrap();
        let [absorbed, volume, mean, time] = [
            "bodies.wire.solid.absorbed_light",
            "bodies.wire.solid.volume",
            "bodies.wire.solid.mean",
            "time",
        ]
        .map(|key| number(&summary, key));
        assert_near(
            "the heat in it",
            (mean - 293.15) * volume * 3.45e6,
            absorbed * time,
            3e-3 * absorbed * time,
        );
        absorbed * 0.5 / 3.0
    };
    assert_near("an opaque body's share", lit("material.dark.opaque=true"), 1.0, 1e-5);
    // The beam crosses one absorption length.
    assert_near(
        "a tinted one's",
        lit("material.dark={ refractive_index = 1, absorption_length = 0.004 }"),
        1.0 - (-1f64).exp(),
        0.015,
    );
}

#[test]
fn the_shaft_power_of_a_motion_is_that_of_a_spin() {
    let turning = |key: &str| {
        let body = format!(
            "body.wire={{ shape = {{ type = 'circle', center = [50.0101, 0.0099], radius = 0.004 }}, ramp = 0.1, {key} }}"
        );
        let changes = [&body, "flow.stop={ time = 2 }", "flow.force.wire={}"];
        simulate(&case(WIRE, &changes).unwrap()).run().unwrap()
    };
    let exact = 4.0 * PI * 1.2 * 1.5e-5 * TAU * TAU / (0.004f64.powi(-2) - 0.009f64.powi(-2));
    assert_near(
        "of the spin",
        number(&turning("spin = '60 rpm'"), "bodies.wire.power"),
        exact,
        0.02 * exact,
    );
    assert_near(
        "of the motion",
        number(&turning("motion.spin = '60 rpm'"), "bodies.wire.mean.power"),
        exact,
        0.02 * exact,
    );
}

#[test]
fn a_slit_in_an_image_has_its_permeability_by_force_and_by_pressure() {
    const ROCK: &str = r#"
        format = 1
        body.rock.shape = { type = "voxels", file = "scan", cell = "1 um", solid = [7] }
        [flow]
        size = ["8 um", "12 um", "4 um"]
        cell = "1 um"
        viscosity = 1e-6
        speed = 0.5
        stop.steps = 1500
        faces = { y_min.type = "wall", y_max.type = "wall", z_min.type = "periodic", z_max.type = "periodic" }
    "#;
    // The slit is six voxels wide, and two more voxels are a sealed pore.
    let is_void = |(x, y, z)| (1..7).contains(&y) || (x == 3 && y == 9 && z < 2);
    let image = Array3::<f64>::from_shape_fn((8, 12, 4), |at| if is_void(at) { 0.0 } else { 7.0 });
    for changes in [
        [
            "flow.faces.x_min.type='periodic'",
            "flow.faces.x_max.type='periodic'",
            "flow.acceleration=[10, 0, 0]",
        ],
        [
            "flow.faces.x_min={ type = 'pressure', pressure = 1e-3 }",
            "flow.faces.x_max={ type = 'pressure', pressure = 0 }",
            "flow.density=1",
        ],
    ] {
        let builder = changes
            .iter()
            .fold(CaseBuilder::text(ROCK).input("scan", image.clone()), CaseBuilder::set);
        let summary = simulate(&builder.build().unwrap()).run().unwrap();
        assert_near("the porosity", number(&summary, "porosity"), 0.5 + 2.0 / 384.0, 1e-12);
        assert_near("its connected part", number(&summary, "connected_porosity"), 0.5, 1e-12);
        // The sum over six cells exceeds the parabola's integral by 1.4 %.
        assert_near(
            "the permeability",
            number(&summary, "permeability"),
            0.5 * 36e-12 / 12.0,
            0.03 * 1.5e-12,
        );
    }
}

#[test]
fn what_cannot_work_together_is_refused_with_its_reason() {
    let moving = "body.hole.motion.spin=1";
    for (changes, words) in [
        (
            &["body.wire.motion.spin=1"][..],
            "body.wire.conducts: a solid conducts on cells that stay",
        ),
        (&["body.wire.spin=1"], "carries no heat along"),
        (&["body.wire.fluid='both'"], "a sheet has no thickness"),
        (&["body.wire.scalars.temperature=300"], "heat it by a `power`"),
        (&["body.wire.conducts.temperature.power='2 W'"], "a power per metre of depth"),
        (&["body.wire.conducts.temperature.absorbs_light=true"], "no light meets it"),
        (
            &["flow.scalar.temperature={ diffusivity = 1e-5, initial = 300 }"],
            "give `flow.scalar.temperature.capacity` too",
        ),
        (
            &["flow.scalar.salt={ diffusivity = 1e-5, initial = 0, capacity = 1 }"],
            "only one scalar can be the temperature",
        ),
        (&["body.hole.scalars.temperature={ flux = '1 K m/s' }"], "a power per area"),
        (&["body.hole.motion={}"], "give a `displacement`, a `spin` or both"),
        (&["body.hole.motion.displacement=['x', 0]"], "`x`"),
        (
            &["body.hole.motion.displacement=['t', 0]", "body.hole.ramp=1"],
            "only the `rate` of a spin",
        ),
        (&[moving, "body.hole.spin=1"], "remove one of the two"),
        (&[moving, "flow.stop={ steady = 1e-3 }"], "give a `time` too"),
        (&[moving, "flow.output.surfaces=['hole']"], "its links change in every step"),
        (
            &[moving, "flow.refine.a={ body = 'hole', distance = 1e-3, cell = 2.5e-4 }"],
            "does not follow a `motion`",
        ),
    ] {
        assert_refused(case(WIRE, changes), words);
    }
    for (formula, words) in [("sqrt(1 - t) / 1000", "not finite at some time"), ("t", "supersonic")]
    {
        let change = format!("body.hole.motion.displacement=['{formula}', 0]");
        assert_refused(Simulation::new(&case(WIRE, &[&change]).unwrap(), &device()), words);
    }
}
