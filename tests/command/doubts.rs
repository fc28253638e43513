//! Flows that cannot be right as they are set up, which the run must say, and others like them of
//! which it must not.

use super::*;
use crate::common::assert_near;

/// A cylinder at Reynolds number 25, which sheds no vortices, in a stream that starts at once.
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
const QUIET: &str = "flow.output={fields=[], pictures=[]}";

/// What follows some words in a message, up to the end of that number.
fn number_after(text: &str, words: &str) -> f64 {
    let rest = text.split_once(words).expect(words).1;
    rest[..rest.find(|c: char| !c.is_ascii_digit() && !".e-".contains(c)).unwrap()].parse().unwrap()
}

#[test]
fn a_pulsating_inlet_warns_of_sound_and_the_advice_gives_the_pressure_of_inertia() {
    let desk = Desk::with(CHANNEL);
    let pulsating = [
        "flow.faces={x_min={type='velocity', velocity=['7e-4 * (1 - cos(t))', 0]}, x_max={type='pressure', pressure=0}, y_min.type='slip', y_max.type='slip'}",
        "flow.size=['20 mm', '2 mm']",
        "flow.probe.axis={at=['5 mm', '1 mm']}",
        "flow.stop.time=14.137",
        QUIET,
    ];
    let told = desk.run(&pulsating).expect(0, &["flow.faces.x_min", "sound"]).errors;
    let mach = format!("flow.mach={}", number_after(&told, "lower `flow.mach` to "));
    desk.run(&[&pulsating[..], &[&mach, "flow.faces.x_min.ramp=6"]].concat());
    assert!(!desk.warns("sound"));
    // A plug of 15 mm at its greatest acceleration. The advice leaves tan(kL) / kL = 1.4 %.
    assert_near("p", desk.rows("probes/axis.csv")[0]["p"] / (1000.0 * 0.015 * 7e-4), 1.0, 0.02);
    desk.run(
        &[&pulsating[..], &[&mach, "flow.faces.x_max.type=outflow", "flow.stop.time=7"]].concat(),
    );
    assert!(desk.warns("make x_max a `pressure` face") && !desk.warns("flow.mach"));
}

#[test]
fn a_pulse_warns_of_sound_and_a_start_or_an_even_push_does_not() {
    let desk = Desk::with(CHANNEL);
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
        desk.run(&[options, &["flow.stop.time=4", QUIET]].concat());
        assert_eq!(desk.warns("sound"), warns, "{options:?}");
    }
}

#[test]
fn trapped_sound_gives_a_warning_and_no_strouhal_number() {
    let desk = Desk::with(TUNNEL);
    // A quarter wave fits between an inlet and a pressure, and sound travels at `speed` over `mach`.
    desk.run(&["flow.stop.time=15", "flow.faces.x_min.ramp=1"])
        .expect(0, &["body.rod", "sound", "`outflow`"]);
    let frequency = number_after(&desk.summary("warnings").to_string(), "swings at ");
    assert_near("frequency", frequency / (14.0 / 24.0), 1.0, 0.05);
    assert_eq!(desk.summary("flow.bodies.rod.strouhal"), Value::Null);
    let warnings = desk.summary("warnings");
    desk.run(&["flow.stop.time=14.9", "flow.faces.x_min.ramp=1", "flow.checkpoint={}"]);
    desk.attempt(&["flow.stop.time=15", "flow.faces.x_min.ramp=1", "--resume"]).expect(0, &[]);
    assert_eq!(desk.summary("warnings"), warnings);
    // An outflow lets that wave leave, and not those across the stream.
    let across =
        ["flow.faces.x_max.type=outflow", "flow.initial.velocity=[1, '0.1 * cos(pi * y / 4)']"];
    desk.run(&across).expect(0, &["sound"]);
    assert_eq!(desk.summary("flow.bodies.rod.strouhal"), Value::Null);
    desk.run(&["flow.faces.x_max.type=outflow", "flow.faces.x_min.ramp=4", "flow.stop.time=16"]);
    assert!(!desk.warns("sound"));
}

#[test]
fn sound_in_the_drag_is_told_from_the_vortices_that_swing_the_lift() {
    let desk = Desk::with(TUNNEL);
    let shedding = [
        "flow.size=[12, 4]",
        "flow.viscosity=0.008",
        "flow.collision=regularized",
        "flow.stop.time=40",
    ];
    desk.run(&shedding).expect(0, &["`fx` swings", "sound"]);
    let ringing = desk.number("flow.bodies.rod.strouhal");
    desk.run(&[&shedding[..], &["flow.faces.x_max.type=outflow"]].concat());
    assert!(!desk.warns("sound"));
    // The stream surges by some percent, and the frequency with it.
    assert_near("St", ringing / desk.number("flow.bodies.rod.strouhal"), 1.0, 0.05);
}

#[test]
fn a_face_has_its_wall_units_and_warns_as_a_body_does() {
    let desk = Desk::with(CHANNEL);
    desk.run(&[QUIET]);
    // The shear is 0.6 1/s, and a cell's centre has 5 % less of it, which is 2.5 % in y+.
    assert_near("y+", desk.number("flow.faces.y_min.y_plus") / 0.6f64.sqrt(), 0.975, 0.01);
    assert!(!desk.warns("y+"));
    let fast =
        ["flow.viscosity=1e-8", "flow.initial.velocity=[1e-3, 0]", "flow.stop={steps=4}", QUIET];
    desk.run(&fast).expect(0, &["flow.faces.y_max: a cell at its wall has y+"]);
    let floor = "body.floor.shape={type='box', min=[-0.1, -0.1], max=[0.1, 0.0012]}";
    desk.run(&[&fast[..], &[floor]].concat()).expect(0, &["body.floor: a cell at its wall has y+"]);
}

#[test]
fn steady_waits_for_all_that_is_prescribed() {
    let desk = Desk::with(CHANNEL);
    let still = [
        "flow.faces.x_min.velocity=[0, 0]",
        "flow.size=['6 mm', '4 mm']",
        "flow.probe={}",
        "flow.scalar.heat={diffusivity=2e-6, initial=0}",
        "flow.faces.y_min.scalars.heat=0",
        "flow.stop={steady=1e-3, time=200}",
        QUIET,
    ];
    desk.run(&still);
    assert!(desk.number("flow.time") < 10.0);
    for (late, key) in [
        ("flow.faces.x_min.velocity=['if(t > 20, 1e-3, 0)', 0]", "mean_velocity.0"),
        ("flow.faces.y_max.scalars.heat={flux='1e-3 * (t > 20)'}", "mean_scalars.heat"),
        ("flow.scalar.heat.source=(t > 20) * (abs(x - 0.0025) < 1e-4)", "mean_scalars.heat"),
        ("flow.acceleration=['1e-4 * max(0, min(t - 20, 1))', 0]", "mean_pressure"),
    ] {
        desk.run(&[&still[..], &[late]].concat());
        assert!(
            desk.number("flow.time") > 20.0 && desk.number(&format!("flow.{key}")) != 0.0,
            "{late}"
        );
    }
    // What is left of this is a thousandth of its swing after about 8 s.
    desk.run(
        &[&still[..], &["flow.faces.x_min.velocity=[1e-3, '1e-3 * exp(-t) * sin(t)']"]].concat(),
    );
    assert!((7.0..40.0).contains(&desk.number("flow.time")));
    let endless =
        ["flow.faces.x_min.velocity=['1e-3 * (sin(t / 1e3) > 0.5)', 0]", "flow.stop.time=12"];
    desk.run(&[&still[..], &endless].concat()).expect(0, &["flow.faces.x_min` is still changing"]);
    assert_eq!(desk.summary("flow.stopped_by"), "time");
}

#[test]
fn a_periodic_face_warns_of_a_body_that_it_cuts_unless_that_comes_back() {
    let desk = Desk::with(TUNNEL);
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
        desk.run(&[options, &[PERIODIC, "flow.stop={steps=1}"]].concat());
        assert_eq!(desk.warns("`periodic = true`"), warns, "{options:?}");
    }
    desk.attempt(&["--overwrite", "body.rod.periodic=true"])
        .expect(2, &["body.rod.periodic", "no face"]);
}

#[test]
fn a_permeability_that_depends_on_the_time_step_is_warned_of() {
    let desk = Desk::with(TUNNEL);
    let creeping = [
        "flow.origin=[1.25, -0.7]",
        "flow.size=[1.5, 2]",
        "flow.viscosity=0.3",
        "flow.force={}",
        "flow.stop={steps=800}",
    ];
    let driven = [&creeping[..], &[PERIODIC, "flow.acceleration=[0.1, 0]"]].concat();
    desk.run(&driven);
    assert_eq!(desk.summary("warnings"), serde_json::json!([]));
    for collision in ["flow.collision=bgk", "flow.storage=moments"] {
        desk.run(&[&driven[..], &[collision]].concat())
            .expect(0, &["walls move with the relaxation time"]);
    }
    let pressed = [&creeping[..], &["flow.faces.x_min={type='pressure', pressure=0.1}"]].concat();
    desk.run(&pressed).expect(0, &["flow.faces.x_max", "not developed"]);
    desk.run(
        &[&pressed[..], &["flow.origin=[-0.5, -0.7]", "flow.size=[5, 2]", "flow.stop.steps=2000"]]
            .concat(),
    );
    assert!(!desk.warns("not developed"));
}

#[test]
fn trt_keeps_its_magic_parameter_in_a_closed_box_and_says_when_it_gave_it_up_for_nothing() {
    let desk = Desk::with(CHANNEL);
    let slow = [
        "flow.size=['6 mm', '5 mm']",
        "flow.probe={}",
        "flow.faces.x_min={type='pressure', pressure=1e-4}",
        "flow.stop.time=8",
        QUIET,
    ];
    desk.run(&slow);
    assert!(!desk.warns("made stable"));
    desk.run(&[&slow[..], &["flow.speed=0.015", "flow.mach=0.1"]].concat())
        .expect(0, &["made stable", "lower `flow.speed`"]);
    let [wall, velocity] = ["wall", "velocity"].map(|kind| {
        let lid = format!("flow.faces={{x_min.type='wall', x_max.type='wall', y_min.type='wall', y_max={{type='{kind}', velocity=['0.015 * sin(x / 0.02 * pi)^2', 0]}}}}");
        desk.run(&[&lid, "flow.speed=0.015", "flow.stop.time=1", QUIET]);
        desk.number("flow.top_speed")
    });
    // They differ only in the two corners, where the lid is at rest.
    assert_near("the top speed", velocity / wall, 1.0, 1e-3);
}

#[test]
fn the_advice_after_a_divergence_is_the_cheapest_cure_and_works() {
    let desk = Desk::with(include_str!("../../examples/cavity.toml"));
    let coarse =
        ["--overwrite", "flow.cell=4 mm", "flow.collision=bgk", "flow.stop={steps=6000}", QUIET];
    for (viscosity, cure) in [
        ("flow.viscosity=9e-6", &["flow.collision=\"regularized\""][..]),
        (
            "flow.viscosity=1e-7",
            &["flow.collision=\"regularized\"", "flow.subgrid=\"smagorinsky\""],
        ),
    ] {
        let told = desk.attempt(&[&coarse[..], &[viscosity]].concat()).expect(3, &[]).errors;
        let advice =
            told.split_once("diverged").unwrap().1.split('`').filter(|part| part.contains(" = \""));
        assert_eq!(Vec::from_iter(advice.map(|part| part.replace(' ', ""))), cure);
        desk.attempt(&[&coarse[..], &[viscosity], cure].concat()).expect(0, &[]);
    }
}

#[test]
fn a_formula_does_not_count_where_a_body_covers_its_face() {
    let desk = Desk::with(CHANNEL);
    // Beyond the duct the parabola is 45 times its peak, and on the outlet it would blow in.
    let profile = "velocity=['1.4e-3 * (1 - ((y - 0.007) / 0.001)^2)', 0]";
    desk.run(&[
        "body.duct={shape={type='box', min=[-0.01, 0.006], max=[0.03, 0.008]}, fluid='inside'}",
        "flow.cell=0.25 mm",
        "flow.probe={}",
        &format!("flow.faces.x_min={{type='velocity', {profile}}}"),
        &format!("flow.faces.x_max={{type='velocity', {profile}}}"),
        "flow.scalar.dye={diffusivity=1e-6, initial=0, source=1}",
        "flow.probe={end.at=['20 mm', '7 mm']}",
        "flow.stop={steps=20}",
    ]);
    assert_eq!(desk.summary("warnings"), serde_json::json!([]));
    // An outlet holds no value, so its dye has grown like all else, while the inlet's is far away.
    assert_near("dye", desk.rows("probes/end.csv")[0]["dye"] / desk.number("flow.time"), 1.0, 0.01);
}

#[test]
fn keys_that_can_have_no_effect_are_warned_of_before_the_run() {
    let desk = Desk::with(CHANNEL);
    for (option, key) in [
        ("flow.average.after=101", "flow.average.after"),
        ("flow.tracers={rate=1, after='2 min'}", "flow.tracers.after"),
        ("flow.probe.axis.every=1 ms", "flow.probe.axis.every"),
        ("flow.faces.x_max.ramp=1", "flow.faces.x_max"),
        ("flow.walls=staircase", "flow.walls"),
        ("flow.output={fields=[], stride=2}", "flow.output.stride"),
    ] {
        let mut check = command();
        check.arg("check").arg(desk.path("case.toml")).arg("--out").arg(desk.path("out"));
        Outcome::of(check.args(["--set", option])).expect(0, &["warning", &format!("{key}: ")]);
    }
}
