//! A flow whose set-up cannot give a correct result raises a warning, and a similar valid one does
//! not.

use super::*;
use crate::common::assert_near;

/// A cylinder at Reynolds number 25, which sheds no vortices, in an impulsively started stream.
const TUNNEL: &str = r#"format = 1
[body.rod]
shape = { type = "circle", center = [2, 0.3], radius = 0.5 }
[flow]
origin = [0, -2]
size = [6, 4]
cell = 0.125
viscosity = 0.04
speed = 1.4
stop = { time = 10 }
force.rod = { speed = 1, area = 1 }
output = { fields = [], pictures = [] }
[flow.faces]
x_min = { type = "velocity", velocity = [1, 0] }
x_max = { type = "pressure", pressure = 0 }
y_min = { type = "slip" }
y_max = { type = "slip" }
"#;

const PERIODIC: &str = "flow.faces={x_min.type='periodic', x_max.type='periodic', y_min.type='periodic', y_max.type='periodic'}";
const NO_FIELD_OUTPUT: &str = "flow.output={fields=[], pictures=[]}";

/// Returns the number that follows these words in a message.
fn number_after(text: &str, words: &str) -> f64 {
    let rest = text.split_once(words).expect(words).1;
    rest[..rest.find(|c: char| !c.is_ascii_digit() && !".e-".contains(c)).unwrap()].parse().unwrap()
}

#[test]
fn a_pulsating_inlet_warns_of_sound_and_the_advised_mach_gives_the_inertial_pressure() {
    let dir = CaseDir::new(CHANNEL);
    let pulsating = [
        "flow.faces={x_min={type='velocity', velocity=['7e-4 * (1 - cos(t))', 0]}, x_max={type='pressure', pressure=0}, y_min.type='slip', y_max.type='slip'}",
        "flow.size=['20 mm', '2 mm']",
        "flow.probe.axis={at=['5 mm', '1 mm']}",
        "flow.stop.time=14.137",
        NO_FIELD_OUTPUT,
    ];
    let stderr = dir.run(&pulsating).expect(0, &["flow.faces.x_min", "sound"]).stderr;
    let mach = format!("flow.mach={}", number_after(&stderr, "lower `flow.mach` to "));
    dir.run(&[&pulsating[..], &[&mach, "flow.faces.x_min.ramp=6"]].concat());
    assert!(!dir.warns("sound"));
    // The pressure accelerates a 15 mm plug of fluid at its peak rate. At the advised Mach number,
    // tan(kL) / kL leaves an error of 1.4 %.
    assert_near("p", dir.rows("probes/axis.csv")[0]["p"] / (1000.0 * 0.015 * 7e-4), 1.0, 0.02);
    dir.run(
        &[&pulsating[..], &[&mach, "flow.faces.x_max.type=outflow", "flow.stop.time=7"]].concat(),
    );
    assert!(dir.warns("make x_max a `pressure` face") && !dir.warns("flow.mach"));
}

#[test]
fn a_pulse_warns_of_sound_but_a_start_up_or_a_uniform_periodic_force_does_not() {
    let dir = CaseDir::new(CHANNEL);
    for (options, warns) in [
        (&["flow.faces.x_max.pressure=1e-3 * exp(-((t - 1) / 0.3)^2)"][..], true),
        (&["flow.acceleration=['1e-4 * sin(5 * t)', 0]"], true),
        (&["flow.faces.x_min.velocity=['1e-3 * min(t, 1)', 0]"], false),
        (&["flow.faces.x_min.velocity=['1e-3 * (1 - exp(-2 * t))', 0]"], false),
        (
            &["flow.faces.x_min.velocity=['1e-3 * (t > 3)', 0]", "flow.faces.x_max.type=outflow"],
            false,
        ),
        (&["flow.faces.x_min.velocity=[1e-3, '1e-4 * sin(9 * t) * (t < 1)']"], false),
        (
            &[
                "flow.faces.y_min={type='velocity', velocity=[0, '1e-4 * sin(t / 2)']}",
                "flow.size=['60 mm', '5 mm']",
            ],
            true,
        ),
        (&["flow.acceleration=['1e-4 * sin(5 * t)', 0]", PERIODIC], false),
    ] {
        dir.run(&[options, &["flow.stop.time=4", NO_FIELD_OUTPUT]].concat());
        assert_eq!(dir.warns("sound"), warns, "{options:?}");
    }
}

#[test]
fn acoustic_resonance_gives_a_warning_and_no_strouhal_number() {
    let dir = CaseDir::new(TUNNEL);
    // A quarter wave fits between an inlet and a pressure outlet, and sound travels at `speed` over
    // `mach`.
    dir.run(&["flow.stop.time=15", "flow.faces.x_min.ramp=1"])
        .expect(0, &["body.rod", "sound", "`outflow`"]);
    let frequency = number_after(&dir.summary("warnings").to_string(), "oscillates at ");
    assert_near("frequency", frequency / (14.0 / 24.0), 1.0, 0.05);
    assert_eq!(dir.summary("flow.bodies.rod.strouhal"), Value::Null);
    let warnings = dir.summary("warnings");
    dir.run(&["flow.stop.time=14.9", "flow.faces.x_min.ramp=1", "flow.checkpoint={}"]);
    dir.try_run(&["flow.stop.time=15", "flow.faces.x_min.ramp=1", "--resume"]).expect(0, &[]);
    assert_eq!(dir.summary("warnings"), warnings);
    // An outflow absorbs the streamwise wave, but not the transverse ones.
    let across =
        ["flow.faces.x_max.type=outflow", "flow.initial.velocity=[1, '0.1 * cos(pi * y / 4)']"];
    dir.run(&across).expect(0, &["sound"]);
    assert_eq!(dir.summary("flow.bodies.rod.strouhal"), Value::Null);
    dir.run(&["flow.faces.x_max.type=outflow", "flow.faces.x_min.ramp=4", "flow.stop.time=16"]);
    assert!(!dir.warns("sound"));
}

#[test]
fn resonance_in_the_drag_is_distinguished_from_vortex_shedding_in_the_lift() {
    let dir = CaseDir::new(TUNNEL);
    let shedding = [
        "flow.size=[12, 4]",
        "flow.viscosity=0.008",
        "flow.collision=regularized",
        "flow.stop.time=40",
    ];
    dir.run(&shedding).expect(0, &["`fx` oscillates", "sound"]);
    let with_resonance = dir.number("flow.bodies.rod.strouhal");
    dir.run(&[&shedding[..], &["flow.faces.x_max.type=outflow"]].concat());
    assert!(!dir.warns("sound"));
    // The resonance modulates the stream by a few percent, and so the shedding frequency too.
    assert_near("St", with_resonance / dir.number("flow.bodies.rod.strouhal"), 1.0, 0.05);
}

#[test]
fn a_wall_face_reports_y_plus_and_warns_as_a_body_does() {
    let dir = CaseDir::new(CHANNEL);
    dir.run(&[NO_FIELD_OUTPUT]);
    // The wall shear rate is 0.6 1/s. At the first cell's centre it is 5 % less, which is 2.5 % in
    // y+.
    assert_near("y+", dir.number("flow.faces.y_min.y_plus") / 0.6f64.sqrt(), 0.975, 0.01);
    assert!(!dir.warns("y+"));
    let fast = [
        "flow.viscosity=1e-8",
        "flow.initial.velocity=[1e-3, 0]",
        "flow.stop={steps=4}",
        NO_FIELD_OUTPUT,
    ];
    dir.run(&fast).expect(0, &["flow.faces.y_max: a cell at its wall has y+"]);
    let floor = "body.floor.shape={type='box', min=[-0.1, -0.1], max=[0.1, 0.0012]}";
    dir.run(&[&fast[..], &[floor]].concat()).expect(0, &["body.floor: a cell at its wall has y+"]);
}

#[test]
fn the_steady_stop_waits_until_all_forcing_has_stopped_changing() {
    let dir = CaseDir::new(CHANNEL);
    let still = [
        "flow.faces.x_min.velocity=[0, 0]",
        "flow.size=['6 mm', '4 mm']",
        "flow.probe={}",
        "flow.scalar.heat={diffusivity=2e-6, initial=0}",
        "flow.faces.y_min.scalars.heat=0",
        "flow.stop={steady=1e-3, time=200}",
        NO_FIELD_OUTPUT,
    ];
    dir.run(&still);
    assert!(dir.number("flow.time") < 10.0);
    for (late, key) in [
        ("flow.faces.x_min.velocity=['if(t > 20, 1e-3, 0)', 0]", "mean_velocity.0"),
        ("flow.faces.y_max.scalars.heat={flux='1e-3 * (t > 20)'}", "mean_scalars.heat"),
        ("flow.scalar.heat.source=(t > 20) * (abs(x - 0.0025) < 1e-4)", "mean_scalars.heat"),
        ("flow.acceleration=['1e-4 * max(0, min(t - 20, 1))', 0]", "mean_pressure"),
    ] {
        dir.run(&[&still[..], &[late]].concat());
        assert!(
            dir.number("flow.time") > 20.0 && dir.number(&format!("flow.{key}")) != 0.0,
            "{late}"
        );
    }
    // This forcing decays to a thousandth of its amplitude after about 8 s.
    dir.run(
        &[&still[..], &["flow.faces.x_min.velocity=[1e-3, '1e-3 * exp(-t) * sin(t)']"]].concat(),
    );
    assert!((7.0..40.0).contains(&dir.number("flow.time")));
    let endless =
        ["flow.faces.x_min.velocity=['1e-3 * (sin(t / 1e3) > 0.5)', 0]", "flow.stop.time=12"];
    dir.run(&[&still[..], &endless].concat()).expect(0, &["flow.faces.x_min` is still changing"]);
    assert_eq!(dir.summary("flow.stopped_by"), "time");
}

#[test]
fn a_body_cut_by_a_periodic_face_raises_a_warning_unless_it_continues_opposite() {
    let dir = CaseDir::new(TUNNEL);
    let disc =
        |name, y| format!("body.{name}.shape={{type='circle', center=[2, {y}], radius=0.5}}");
    let slab = "body.rod.shape={type='box', min=[-1, -0.3], max=[7, 0.3]}";
    let (cut, rest) = (disc("rod", -1.8), disc("rest", 2.2));
    for (options, warns) in [
        (&[&*cut][..], true),
        (&[&cut, "body.rod.periodic=true"], false),
        (&[&cut, &rest], false),
        (&[slab], false),
        (&[slab, "body.rod.rotation=5 deg"], true),
        (&["body.rod.shape={type='box', min=[0, -2], max=[1, 0]}"], false),
    ] {
        dir.run(&[options, &[PERIODIC, "flow.stop={steps=1}"]].concat());
        assert_eq!(dir.warns("`periodic = true`"), warns, "{options:?}");
    }
    dir.try_run(&["--overwrite", "body.rod.periodic=true"])
        .expect(2, &["body.rod.periodic", "no face"]);
}

#[test]
fn a_permeability_that_depends_on_the_time_step_is_warned_of() {
    let dir = CaseDir::new(TUNNEL);
    let creeping = [
        "flow.origin=[1.25, -0.7]",
        "flow.size=[1.5, 2]",
        "flow.viscosity=0.3",
        "flow.force={}",
        "flow.stop={steps=800}",
    ];
    let driven = [&creeping[..], &[PERIODIC, "flow.acceleration=[0.1, 0]"]].concat();
    dir.run(&driven);
    assert_eq!(dir.summary("warnings"), serde_json::json!([]));
    for collision in ["flow.collision=bgk", "flow.storage=moments"] {
        dir.run(&[&driven[..], &[collision]].concat())
            .expect(0, &["walls move with the relaxation time"]);
    }
    let pressed = [&creeping[..], &["flow.faces.x_min={type='pressure', pressure=0.1}"]].concat();
    dir.run(&pressed).expect(0, &["flow.faces.x_max", "not developed"]);
    dir.run(
        &[&pressed[..], &["flow.origin=[-0.5, -0.7]", "flow.size=[5, 2]", "flow.stop.steps=2000"]]
            .concat(),
    );
    assert!(!dir.warns("not developed"));
}

#[test]
fn trt_keeps_its_magic_parameter_in_a_closed_box_and_warns_if_needlessly_stabilised() {
    let dir = CaseDir::new(CHANNEL);
    let slow = [
        "flow.size=['6 mm', '5 mm']",
        "flow.probe={}",
        "flow.faces.x_min={type='pressure', pressure=1e-4}",
        "flow.stop.time=8",
        NO_FIELD_OUTPUT,
    ];
    dir.run(&slow);
    assert!(!dir.warns("lowered its magic parameter"));
    dir.run(&[&slow[..], &["flow.speed=0.015", "flow.mach=0.1"]].concat())
        .expect(0, &["lowered its magic parameter", "lower `flow.speed`"]);
    let [wall, velocity] = ["wall", "velocity"].map(|kind| {
        let lid = format!("flow.faces={{x_min.type='wall', x_max.type='wall', y_min.type='wall', y_max={{type='{kind}', velocity=['0.015 * sin(x / 0.02 * pi)^2', 0]}}}}");
        dir.run(&[&lid, "flow.speed=0.015", "flow.stop.time=1", NO_FIELD_OUTPUT]);
        dir.number("flow.top_speed")
    });
    // The two kinds of lid differ only in the two corners, where the lid is at rest.
    assert_near("the top speed", velocity / wall, 1.0, 1e-3);
}

#[test]
fn the_advice_after_a_divergence_is_the_cheapest_remedy_and_works() {
    let dir = CaseDir::new(include_str!("../../examples/cavity.toml"));
    let coarse = [
        "--overwrite",
        "flow.cell=4 mm",
        "flow.collision=bgk",
        "flow.stop={steps=6000}",
        NO_FIELD_OUTPUT,
    ];
    for (viscosity, remedy) in [
        ("flow.viscosity=9e-6", &["flow.collision=\"regularized\""][..]),
        (
            "flow.viscosity=1e-7",
            &["flow.collision=\"regularized\"", "flow.subgrid=\"smagorinsky\""],
        ),
    ] {
        let stderr = dir.try_run(&[&coarse[..], &[viscosity]].concat()).expect(3, &[]).stderr;
        let advice = stderr
            .split_once("diverged")
            .unwrap()
            .1
            .split('`')
            .filter(|part| part.contains(" = \""));
        assert_eq!(Vec::from_iter(advice.map(|part| part.replace(' ', ""))), remedy);
        dir.try_run(&[&coarse[..], &[viscosity], remedy].concat()).expect(0, &[]);
    }
}

#[test]
fn a_face_formula_is_ignored_where_a_body_covers_the_face() {
    let dir = CaseDir::new(CHANNEL);
    // Outside the duct the parabola reaches 45 times its peak, and would be an inflow at the
    // outlet.
    let profile = "velocity=['1.4e-3 * (1 - ((y - 0.007) / 0.001)^2)', 0]";
    dir.run(&[
        "body.duct={shape={type='box', min=[-0.01, 0.006], max=[0.03, 0.008]}, fluid='inside'}",
        "flow.cell=0.25 mm",
        "flow.probe={}",
        &format!("flow.faces.x_min={{type='velocity', {profile}}}"),
        &format!("flow.faces.x_max={{type='velocity', {profile}}}"),
        "flow.scalar.dye={diffusivity=1e-6, initial=0, source=1}",
        "flow.probe={end.at=['20 mm', '7 mm']}",
        "flow.stop={steps=20}",
    ]);
    assert_eq!(dir.summary("warnings"), serde_json::json!([]));
    // An outlet prescribes no value, so the dye there has grown as everywhere else. The inlet is
    // too far away to affect it.
    assert_near("dye", dir.rows("probes/end.csv")[0]["dye"] / dir.number("flow.time"), 1.0, 0.01);
}

#[test]
fn keys_that_can_have_no_effect_are_warned_of_before_the_run() {
    let dir = CaseDir::new(CHANNEL);
    for (option, key) in [
        ("flow.average.after=101", "flow.average.after"),
        ("flow.tracers={rate=1, after='2 min'}", "flow.tracers.after"),
        ("flow.probe.axis.every=1 ms", "flow.probe.axis.every"),
        ("flow.faces.x_max.ramp=1", "flow.faces.x_max"),
        ("flow.walls=staircase", "flow.walls"),
        ("flow.output={fields=[], stride=2}", "flow.output.stride"),
    ] {
        let mut check = command();
        check.arg("check").arg(dir.path("case.toml")).arg("--out").arg(dir.path("out"));
        Outcome::of(check.args(["--set", option])).expect(0, &["warning", &format!("{key}: ")]);
    }
}
