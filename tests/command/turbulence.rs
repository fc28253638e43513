//! The keys of a turbulent flow, the files of surfaces, and the errors of mean forces.

use super::*;
use crate::common::assert_near;

const TUNNEL: &str = r#"format = 1
body.rod.shape = { type = "circle", center = [0.3, 0.24], radius = 0.06 }
[flow]
turbulence = "wall-modeled"
size = [0.96, 0.48]
cell = 0.01
viscosity = 1.5e-5
speed = 20
mach = 0.2
initial.velocity = [10, 0]
stop.time = 0.02
force.rod = { speed = 10, area = 0.12 }
output = { fields = [], pictures = [] }
faces.x_min = { type = "velocity", velocity = [10, 0] }
faces.x_max = { type = "outflow", pressure = 0 }
faces.y_min.type = "wall"
faces.y_max.type = "slip"
"#;

#[test]
fn the_preset_chooses_each_model_unless_that_is_set() {
    let dir = CaseDir::new(TUNNEL);
    let models = || {
        ["collision", "subgrid", "wall_model"]
            .map(|key| dir.summary(&format!("flow.{key}")).to_string())
    };
    dir.run(&[]);
    assert_eq!(models(), ["\"regularized\"", "\"smagorinsky\"", "\"spalding\""]);
    assert_near("one passage", dir.number("case.flow.initial.fade"), 0.012, 1e-12);
    assert_eq!(dir.summary("case.flow.faces.x_max.stabilize_backflow"), true);
    assert!(
        !dir.warns("y+")
            && dir.warns("probably laminar")
            && dir.warns("before the bodies had faded")
    );
    dir.run(&["body.rod.shape={type='box', min=[0.3, 0.14, -1], max=[0.302, 0.34, 1]}"]);
    assert_near("a plate's width", dir.number("case.flow.initial.fade"), 0.02, 1e-12);
    dir.run(&[
        "flow.collision=cumulant",
        "flow.subgrid=none",
        "flow.wall_model=none",
        "flow.initial.fade=1",
    ]);
    assert_eq!(models(), ["\"cumulant\"", "null", "null"]);
    assert!(dir.warns("still fading in") && dir.warns("too coarse for an accurate force"));
}

#[test]
fn the_warning_of_y_plus_knows_the_wall_models_range() {
    let dir = CaseDir::new(TUNNEL);
    for (viscosity, words) in
        [(1e-6, "beyond the wall model's range"), (1.3e-3, "too fine for the wall model")]
    {
        dir.run(&[&format!("flow.viscosity={viscosity}")]);
        assert!(dir.warns(words), "{}", dir.summary("warnings"));
    }
    dir.run(&["flow.size=[0.96, 0.12]", "flow.faces.y_max.type=wall", "body={}", "flow.force={}"]);
    assert!(dir.warns("too few cells across"));
}

#[test]
fn what_reaches_into_a_sponge_and_eddies_that_do_not_fit_an_inlet_are_warned_of() {
    let dir = CaseDir::new(TUNNEL);
    for (sponge, eddies, is_wrong) in [(0.2, 0.2, false), (0.62, 0.3, true)] {
        dir.run(&[
            &format!("flow.faces.x_max.sponge={sponge}"),
            &format!("flow.faces.x_min.turbulence={{intensity=0.05, length={eddies}}}"),
            "flow.probe.wake.at=[0.7, 0.2]",
        ]);
        for words in ["body.rod: it reaches into", "wake: it reaches into", "do not fit"] {
            assert_eq!(dir.warns(words), is_wrong, "{words} in {}", dir.summary("warnings"));
        }
    }
}

#[test]
fn a_force_that_alternates_is_warned_of_even_if_its_series_hides_that() {
    let dir = CaseDir::new(TUNNEL);
    // A slab whose walls lie halfway between cells keeps the staggered momentum that it is given.
    let slab = "body.rod.shape={type='box', min=[-1, -1, -1], max=[2, 0.4, 1]}";
    for (amplitude, alternates) in [(0.0, false), (0.5, true)] {
        let initial = format!("flow.initial={{velocity=[0, '{amplitude} * sin(pi * y / 0.01)']}}");
        let ends = "x_min.type='periodic', x_max.type='periodic'";
        let faces = format!("flow.faces={{{ends}, y_min.type='wall', y_max.type='wall'}}");
        let every = "flow.force.rod.every=1.1547e-4";
        dir.run(&["flow.wall_model=none", slab, &initial, &faces, every]);
        assert_eq!(dir.warns("staggered momentum"), alternates, "{}", dir.summary("warnings"));
    }
}

#[test]
fn keys_that_cannot_act_are_refused_with_the_reason() {
    let dir = CaseDir::new(TUNNEL);
    let refusals: [(&[&str], &str); 11] = [
        (&["flow.wall_model=none", "body.rod.roughness=1e-4"], "acts through the wall model"),
        (&["flow.faces.y_min.roughness=0.1"], "from 0 to 0.025 m"),
        (&["flow.faces.y_max.roughness=0.001"], "the type `slip` has no such key"),
        (&["flow.walls=staircase"], "normals of the true surface"),
        (&["flow.faces.x_min.turbulence={intensity=5, length=0.05}"], "such as 0.05 or \"5 %\""),
        (&["flow.initial.noise={amplitude=1, length=0.01}"], "from 0.02 to"),
        (&["flow.faces.y_max={type='pressure', pressure=0, sponge=0.1}"], "y_min is no inlet"),
        (&["flow.output.surfaces=['y_max']"], "y_max has the type `slip`"),
        (
            &["flow.faces.x_max.sponge={length=0.1, velocity=['sqrt(0.9 - x)', 0]}"],
            "sponge at x_max is not finite",
        ),
        (&["flow.stop.error=1"], "a share of the force"),
        (&["flow.stop.error=0.01", "flow.force={}"], "add a [flow.force.BODY]"),
    ];
    for (options, words) in refusals {
        dir.try_run(options).expect(2, &[words]);
    }
}

#[test]
fn a_surface_is_written_once_or_as_a_series_with_its_pictures() {
    let dir = CaseDir::new(TUNNEL);
    dir.run(&["flow.output.surfaces=['rod', 'y_min']"]);
    let file =
        String::from_utf8_lossy(&fs::read(dir.path("out/surfaces/rod.vtp")).unwrap()).into_owned();
    for name in ["pressure", "cp", "wall_shear_stress", "y_plus", "mean_cp", "wetted"] {
        assert!(file.contains(&format!("Name=\"{name}\"")), "{name}");
    }
    assert!(
        dir.path("out/surfaces/y_min_cp.png").exists()
            && dir.number("flow.faces.y_min.friction_force.0") > 0.0
    );
    dir.run(&["flow.output.surfaces=['rod']", "flow.output.every=0.008"]);
    let collection = fs::read_to_string(dir.path("out/surfaces/rod.pvd")).unwrap();
    let files =
        Vec::from_iter(collection.split("file=\"").skip(1).filter_map(|own| own.split('"').next()));
    assert_eq!(files.len(), 4);
    assert!(files.iter().all(|file| dir.path("out/surfaces").join(file).exists()));
    assert!(!dir.path("out/surfaces/rod.vtp").exists());
}

#[test]
fn a_force_that_drifts_is_warned_of_and_a_run_stops_at_its_error_even_if_resumed() {
    let dir = CaseDir::new(TUNNEL);
    let laminar = ["flow.viscosity=0.1", "flow.force.rod.after=0.01"];
    let printed = dir.run(&[&laminar[..], &["flow.stop.time=0.04"]].concat()).stdout;
    assert!(
        dir.warns("`cd` still drifts")
            && printed.contains("standard error")
            && printed.contains("spread ±")
    );

    let until = ["flow.viscosity=0.1", "flow.checkpoint={}", "flow.stop={error='0.1 %', time=5}"];
    dir.run(&[&until[..], &["flow.output.surfaces=['rod']"]].concat());
    assert!(dir.warns("has no averages"));
    let (steps, rod) = (dir.summary("flow.steps"), dir.summary("flow.bodies.rod"));
    assert_eq!(dir.summary("flow.stopped_by"), "error");
    assert!(
        rod["standard_error"]["cd"].as_f64().unwrap() < 1e-3 * rod["mean"]["cd"].as_f64().unwrap()
    );
    assert!(!dir.warns("drifts"));
    dir.run(&[&until[..], &["flow.stop.time=0.1"]].concat());
    assert!(dir.warns("before its mean forces met"));
    dir.try_run(&[&until[..], &["--resume"]].concat()).expect(0, &[]);
    assert_eq!(dir.summary("flow.steps"), steps);

    // Neither too few rows nor an inlet that is still to change may pass for a settled force.
    let loose = "flow.stop={error='20 %', time=1}";
    for change in
        ["flow.force.rod.every=0.03", "flow.faces.x_min.velocity=['if(t < 1.1, 10, 11)', 0]"]
    {
        dir.run(&["flow.viscosity=0.1", loose, change]);
        assert_eq!(dir.summary("flow.stopped_by"), "time");
    }
}
