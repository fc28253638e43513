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
        let mut simulation = simulate(&case(WIRE, &changes).unwrap());
        // New boundary values must leave the light in the solid.
        simulation.step(100).unwrap();
        simulation.set([("flow.faces.x_min.scalars.temperature.flux", Some(0.into()))]).unwrap();
        let summary = simulation.run().unwrap();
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
    let slowing = "spin.rate = [[0, '120 rpm'], [0.3, '30 rpm']]";
    assert_near(
        "of a table",
        number(&turning(slowing), "bodies.wire.power"),
        exact / 4.0,
        0.005 * exact,
    );
    assert_near(
        "of the motion",
        number(&turning("motion.spin = '60 rpm'"), "bodies.wire.mean.power"),
        exact,
        0.02 * exact,
    );
}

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

const BY_FORCE: [&str; 3] = [
    "flow.faces.x_min.type='periodic'",
    "flow.faces.x_max.type='periodic'",
    "flow.acceleration=[10, 0, 0]",
];

/// The slit is six voxels wide, and two more voxels are a sealed pore.
fn run_slit(changes: &[&str]) -> Summary {
    let is_void = |(x, y, z)| (1..7).contains(&y) || (x == 3 && y == 9 && z < 2);
    let image = Array3::<f64>::from_shape_fn((8, 12, 4), |at| if is_void(at) { 0.0 } else { 7.0 });
    let builder =
        changes.iter().fold(CaseBuilder::text(ROCK).input("scan", image), CaseBuilder::set);
    simulate(&builder.build().unwrap()).run().unwrap()
}

#[test]
fn a_slit_in_an_image_has_its_permeability_by_force_and_by_pressure() {
    for changes in [
        BY_FORCE,
        [
            "flow.faces.x_min={ type = 'pressure', pressure = 1e-3 }",
            "flow.faces.x_max={ type = 'pressure', pressure = 0 }",
            "flow.density=1",
        ],
    ] {
        let summary = run_slit(&changes);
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
fn a_periodic_face_that_cuts_an_image_is_warned_of() {
    for (size, is_cut) in
        [("flow.size=[8e-6, 12e-6, 4e-6]", false), ("flow.size=[6e-6, 12e-6, 4e-6]", true)]
    {
        let summary = run_slit(&[&BY_FORCE[..], &[size, "flow.stop.steps=2"]].concat());
        let warnings = Vec::from_iter(summary.warnings()).join("\n");
        assert_eq!(warnings.contains("cuts through it along x"), is_cut, "{warnings}");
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
        (&["body.wire.conducts={ conductivity = 1 }"], "name the scalar that it conducts"),
        (&["body.wire.conducts.temperature.power='watts.csv'"], "write `{ file = \"watts.csv\" }`"),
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
    let endless = case(WIRE, &["body.hole.spin='sqrt(1 - t)'"]).unwrap();
    assert_refused(Simulation::new(&endless, &device()), "not finite at some time");
    for (formula, words) in [("sqrt(1 - t) / 1000", "not finite at some time"), ("t", "supersonic")]
    {
        let change = format!("body.hole.motion.displacement=['{formula}', 0]");
        assert_refused(Simulation::new(&case(WIRE, &[&change]).unwrap(), &device()), words);
    }
}

/// A tank that turns as a whole with a partition across it, which has the dye on one side.
#[test]
fn a_partition_that_moves_keeps_a_dye_that_hardly_diffuses_on_its_side() {
    const TANK: &str = r#"
        format = 1
        body.wall = { motion.spin = 1, ramp = 1 }
        body.tank = { shape = { type = "circle", center = [0, 0], radius = 0.018 }, fluid = "inside", spin = 1, ramp = 1 }
        [flow]
        origin = [-0.02, -0.02]
        size = [0.04, 0.04]
        cell = 0.001
        viscosity = 1e-4
        speed = 0.03
        stop.time = 6.283
        scalar.dye = { diffusivity = 2e-6, initial = "if(x < 0, 1, 0)" }
        probe.across = { from = [-0.015, 0], to = [0.015, 0], points = 6 }
    "#;
    let plate = |half: f64| {
        format!(
            "body.wall.shape={{ type = 'box', min = [-{half}, -0.0195], max = [{half}, 0.0195] }}"
        )
    };
    let sheet = "body.wall.shape={ type = 'mesh', vertices = [[0, -0.0195, -1], [0, 0.0195, -1], [0, 0.0195, 1], [0, -0.0195, 1]], triangles = [[0, 1, 2], [0, 2, 3]] }";
    for changes in
        [&[plate(2e-4).as_str()][..], &[&plate(2e-5)], &[sheet, "body.wall.fluid='both'"]]
    {
        let mut simulation = simulate(&case(TANK, changes).unwrap());
        let summary = simulation.run().unwrap();
        let probe = simulation.probe("across").unwrap();
        for (&found, exact) in
            probe.column("dye").unwrap().iter().zip([1.0, 1.0, 1.0, 0.0, 0.0, 0.0])
        {
            // The mass fixer may leave its 0.1 %.
            assert_near("the dye", found, exact, 1e-3);
        }
        assert_near("its imbalance", number(&summary, "imbalance.dye"), 0.0, 1e-3);
    }
}

/// A channel with a block on its floor, whose cell Péclet number is 95.
const DUCT: &str = r#"
format = 1
body.block.shape = { type = "box", min = [0.012, 0], max = [0.02, 0.0033] }
body.block.conducts.temperature = { conductivity = 200, capacity = 2e6, power = 10 }

[flow]
size = [0.04, 0.012]
cell = 0.001
viscosity = 4e-4
density = 1.2
speed = 4
stop = { steady = 1e-5, steps = 40000 }
scalar.temperature = { diffusivity = 2.1e-5, capacity = 1210, initial = 300 }
faces.x_min = { type = "velocity", velocity = [2, 0], ramp = 0.02 }
faces.x_max = { type = "outflow", pressure = 0 }
faces.y_min.type = "wall"
faces.y_max.type = "wall"
"#;

#[test]
fn a_hurried_fin_settles_in_a_fast_stream_which_takes_its_heat_along() {
    for conductivity in [10, 200] {
        let fin = "body.block.shape={ type = 'box', min = [0.006, 0.005], max = [0.034, 0.007] }";
        let material = format!("body.block.conducts.temperature.conductivity={conductivity}");
        let summary = simulate(&case(DUCT, &[fin, &material]).unwrap()).run().unwrap();
        let [inlet, outlet] =
            ["x_min", "x_max"].map(|face| number(&summary, &format!("faces.{face}.heat_flow")));
        // Nothing diffuses that far upstream, but ripples carry up to a percent.
        assert_near("at the inlet", inlet, 0.0, 0.1);
        assert_near("the balance", inlet + outlet, -10.0, 0.01);
        assert_near(
            "the flux",
            number(&summary, "faces.x_max.flux.temperature") * 0.012,
            outlet,
            1e-6,
        );
    }
}

#[test]
fn a_wall_under_a_solid_has_its_flux_and_a_new_stop_ends_the_false_transient() {
    let heated = ["flow.faces.y_min.scalars.temperature={ flux = 500 }", "flow.stop.steps=300"];
    let mut simulation = simulate(&case(DUCT, &heated).unwrap());
    let before = simulation.run().unwrap();
    assert_near("the flux", number(&before, "faces.y_min.flux.temperature"), 500.0, 0.01);
    simulation.set([("flow.stop.steady", None), ("flow.stop.steps", Some(3000.into()))]).unwrap();
    let after = simulation.run().unwrap();
    let change = |key: &str| number(&after, key) - number(&before, key);
    // It gains no more than its power and the wall's 20 W/m.
    let most = 30.0 * change("time") / (2e6 * 0.008 * 0.0033);
    assert_near("its rise", change("bodies.block.solid.mean"), 0.0, most);
}

#[test]
fn a_windkessel_of_any_resistance_is_stable_in_a_tilted_tube() {
    const TUBE: &str = r#"
        format = 1
        body.tube = { shape = { type = "cylinder", from = [0, 0, 0], to = [0.016, 0.006, 0], radius = 0.002 }, fluid = "inside" }
        [flow]
        origin = [-0.0012, -0.0024, -0.0024]
        size = [0.0184, 0.0108, 0.0048]
        cell = 4e-4
        density = 1060
        viscosity = 1e-5
        speed = 0.04
        stop.time = 1
        opening.in = { disc = { center = [0, 0, 0], normal = [16, 6, 0], radius = 0.002 }, type = "flow_rate", flow_rate = 2e-7, ramp = 0.1 }
        opening.out = { disc = { center = [0.016, 0.006, 0], normal = [-16, -6, 0], radius = 0.002 }, type = "windkessel" }
    "#;
    for resistance in [1e9, 1e13] {
        let change = format!("flow.opening.out.resistance={resistance:e}");
        let summary = simulate(&case(TUBE, &[&change]).unwrap()).run().unwrap();
        let exact = 2e-7 * resistance;
        assert_near("its pressure", number(&summary, "openings.out.pressure"), exact, 1e-3 * exact);
    }
}

#[test]
fn a_motion_keeps_its_ramp_and_says_when_it_covers_an_inlet() {
    let changes = [
        "body.block={ shape = { type = 'box', min = [-1e-3, -1e-3], max = [0.004, 0.006] }, motion.spin = 1e-6, ramp = 1 }",
        "flow.faces.x_min={ type = 'wall' }",
        "flow.opening.in={ disc = { center = [0, 0.006], normal = [1, 0], radius = 0.006 }, type = 'flow_rate', flow_rate = 0.01 }",
        "flow.stop={ steps = 50 }",
    ];
    let mut simulation = simulate(&case(DUCT, &changes).unwrap());
    let warnings = Vec::from_iter(simulation.run().unwrap().warnings()).join("\n");
    assert!(warnings.contains("only 50 % of its flow rate passes"), "{warnings}");
    assert_refused(
        simulation.set([("body.block.ramp", Some(2.into()))]),
        "a `motion` cannot change",
    );
}
