//! A flow's results as values in SI.

use std::f64::consts::PI;

use schlieren::lattice::Region;
use schlieren::simulation::{Event, Sink, StoppedBy};
use schlieren::{Error, output};

use super::*;

#[test]
fn the_steady_drag_balances_the_weight_of_the_fluid() {
    let mut simulation = simulate(&rods(&[]));
    // The simulation moves to another thread, which needs it to be owned and `Send`.
    let advance = move || simulation.advance(Until::Stop).map(|()| simulation);
    let mut simulation = std::thread::spawn(advance).join().unwrap().unwrap();
    assert_eq!(simulation.stopped_by().unwrap(), Some(StoppedBy::Steady));
    assert!(simulation.change().unwrap() < 1e-5);

    // The weight acts on whole cells, which cover the fluid's area to about 1 %.
    let weight = 998.0 * 2e-3 * (12e-3 * 8e-3 - PI * 1.7e-3 * 1.7e-3);
    let force = simulation.force("rod").unwrap();
    assert_near("the drag", force.force[0], weight, 0.015 * weight);
    let cd = force.force[0] / (0.5 * 998.0 * 1e-6 * 3.4e-3);
    assert_near("cd", force.cd.unwrap(), cd, 1e-12 * cd);
    let statistics = simulation.force_statistics("rod").unwrap().unwrap();
    assert_near("the mean", statistics.of("cd").unwrap().values().mean(), cd, 0.01 * cd);
    assert_eq!(statistics.strouhal, None);
    let solid = simulation.field("solid").unwrap().sum() * 0.25e-6;
    assert_near("the rod's area", solid, PI * 1.7e-3 * 1.7e-3, 0.1 * solid);
}

#[test]
fn fields_are_indexed_by_axis_and_have_their_units() {
    // Before the first step the fields are the initial ones, whose curl is (0, 0, -0.3 / s).
    let text = r#"
        format = 1
        [flow]
        origin = [0.1, 0.2, 0.3]
        size = ["10 mm", "8 mm", "6 mm"]
        cell = "1 mm"
        viscosity = 1e-5
        speed = 0.01
        stop.steps = 1
        initial.velocity = ["0.3 * (y - 0.2)", 0.002, -0.001]
        initial.pressure = "1e5 + 1e-4 * (z - 0.3)"
        scalar.dye = { diffusivity = 1e-5, initial = "x + 2 * y + 3 * z" }
        probe.point.at = [0.1045, 0.2035, 0.3025]
    "#;
    let faces = ["x_min", "x_max", "y_min", "y_max", "z_min", "z_max"];
    let faces = faces.map(|face| format!("flow.faces.{face}.type=periodic"));
    let case = faces.iter().fold(CaseBuilder::text(text), CaseBuilder::set).build().unwrap();
    let mut simulation = simulate(&case);
    let [x, y, z] = &simulation.coordinates().unwrap()[..] else { panic!("three axes") };
    assert_near("a centre", x[4] + 2.0 * y[3] + 3.0 * z[2], 1.419, 1e-12);
    let mut at = |name: &str, index: &[usize]| simulation.field(name).unwrap()[index];
    // The tolerances are those of single precision, beside each field's scale.
    assert_near("ux", at("velocity", &[4, 3, 2, 0]), 0.3 * 3.5e-3, 1e-8);
    assert_near("uz", at("uz", &[4, 3, 2]), -1e-3, 1e-8);
    assert_near("the speed", at("speed", &[4, 3, 2]), f64::sqrt(1.05e-3 * 1.05e-3 + 5e-6), 1e-8);
    assert_near("the pressure", at("pressure", &[4, 3, 2]) - 1e5, 2.5e-7, 1e-8);
    assert_near("the dye", at("dye", &[4, 3, 2]), 1.419, 1e-7);
    assert_near("the curl", at("vorticity", &[4, 3, 2, 2]), -0.3, 1e-5);
    let probe = simulation.probe("point").unwrap();
    assert_near("the probe", probe.column("dye").unwrap()[0], 1.419, 1e-6);

    let region = Region::new(&[1, 0, 2], &[10, 8, 3]).unwrap().every(3);
    let part = simulation.field_in("dye", &region).unwrap();
    assert_eq!(part.shape(), [3, 3, 1]);
    assert_near("a part", part[[1, 1, 0]], 1.419, 1e-7);
    for name in simulation.field_names() {
        assert_eq!(simulation.field(&name).unwrap().shape()[..3], [10, 8, 6], "{name}");
    }
}

#[test]
fn advancing_in_pieces_gives_what_a_run_writes() {
    let (case, folder) = (rods(&["flow.stop.time=1.03"]), tempfile::tempdir().unwrap());
    let path = |name: &str| folder.path().join(name);
    let of_run = Run::new(&case, &device(), path("run")).start().unwrap();

    let mut simulation = simulate(&case);
    for steps in [0, 1, 0, 13, 7, 7] {
        simulation.step(steps).unwrap();
        simulation.field("vorticity").unwrap();
        let summary = simulation.summary().unwrap();
        assert_eq!(summary.text("status"), Some("unfinished"));
        assert!(summary.warnings().all(|own| !own.contains("stopped") && !own.contains("ended")));
    }
    simulation.advance(Until::Time(0.5)).unwrap();
    let time_step = simulation.scales().unwrap().time_step();
    assert!((0.5..0.5 + time_step).contains(&simulation.time()));
    simulation.advance(Until::Time(1.03)).unwrap();
    assert_eq!(figures(&simulation.run().unwrap()), figures(&of_run));
    assert_eq!(figures(&simulation.run().unwrap()), figures(&of_run));

    let series = [
        ("probes/wake.csv", simulation.probe_series("wake")),
        ("forces/rod.csv", simulation.force_series("rod")),
        ("series.csv", simulation.totals_series()),
    ];
    for (name, columns) in series {
        columns.unwrap().write_csv(path("own").join(name)).unwrap();
        assert_same_file(path("own").join(name), path("run").join(name));
    }
    simulation.write_vtk(path("own.vti"), &["velocity", "mean_pressure", "vorticity"]).unwrap();
    let name = format!("run/fields/flow_{:09}.vti", simulation.steps());
    assert_same_file(path("own.vti"), path(&name));
}

#[test]
fn nothing_is_written_unless_it_is_asked_for() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("case.toml"), RODS).unwrap();
    let entries = |folder: &Path| fs::read_dir(folder).unwrap().count();
    let before = entries(Path::new("."));
    let case = Case::read_with(folder.path().join("case.toml"), &["flow.stop.steps=30"]).unwrap();
    assert_eq!(simulate(&case).run().unwrap().number("flow.steps"), Some(30.0));
    assert_eq!((entries(folder.path()), entries(Path::new("."))), (1, before));
}

#[test]
fn wrong_requests_name_their_cause() {
    let mut simulation = simulate(&rods(&[]));
    assert_refused(simulation.field("velocty"), "did you mean `velocity`");
    assert_refused(simulation.field("uz"), "there is no field `uz`");
    assert_refused(simulation.field("mean_velocity"), "has no sample yet");
    assert_refused(simulation.force("rods"), "did you mean `rod`");
    assert_refused(simulation.probe("inlet"), "no point or line `inlet`");
    assert_refused(simulation.trace(), "the case has no [light]");
    assert_refused(simulation.tracers(), "the case has no [flow.tracers]");
    assert_refused(simulation.advance(Until::Time(f64::NAN)), "cannot advance to NaN");
    assert_refused(simulation.advance(Until::Time(1e300)), "at most 2^53 steps");
    assert!(simulation.force_statistics("rod").unwrap().is_none());
    simulation.step(3).unwrap();
    assert_refused(simulation.advance(Until::Step(2)), "the flow is at step 3");

    let grid = simulation.scales().unwrap().grid(&[24, 16]).unwrap();
    let (flat, folder) = (simulation.field("pressure").unwrap(), tempfile::tempdir().unwrap());
    let write = |array| output::write_vtk(folder.path().join("p.vti"), &grid, 0.0, &[("p", array)]);
    assert_refused(write(flat.t()), "`p` has the shape [16, 24]");
    write(flat.view()).unwrap();
    assert_refused(simulation.write_vtk(folder.path().join("u.vti"), &["ux"]), "the whole vector");
}

#[test]
fn a_divergence_is_told_in_the_terms_of_the_case() {
    let case = rods(&["flow.acceleration=[50, 0]", "flow.viscosity=1e-9"]);
    let mut simulation = simulate(&case);
    assert!(simulation.advice().any(|own| own.contains("cell Reynolds number")));
    let error = simulation.advance(Until::Stop).unwrap_err();
    assert!(error.to_string().contains("The viscosity is too low"), "{error}");
    assert_eq!(simulation.summary_after(&error).text("status"), Some("diverged"));
}

#[test]
fn a_sink_hears_the_events_and_can_interrupt() {
    #[derive(Default)]
    struct Impatient {
        facts: usize,
        rows: usize,
    }
    impl Sink for Impatient {
        fn event(&mut self, event: Event) {
            self.facts += usize::from(matches!(event, Event::Fact(..)));
        }
        fn append(
            &mut self,
            _: &schlieren::simulation::Series,
            rows: &[Vec<f64>],
        ) -> schlieren::Result<()> {
            self.rows += rows.len();
            Ok(())
        }
        fn is_interrupted(&self) -> bool {
            self.rows > 10
        }
    }
    let builder = Simulation::builder(&rods(&[])).sink(Impatient::default());
    let mut simulation = builder.build(&device()).unwrap();
    assert!(matches!(simulation.advance(Until::Stop), Err(Error::Interrupted(_))));
    assert!(simulation.steps() > 0 && simulation.sink().facts > 5);
    // This sink keeps no rows, so the summary has the present force and no statistics.
    let summary = simulation.summary().unwrap();
    let keys = summary.keys("flow.bodies.rod").unwrap();
    assert!(keys.contains(&"cd") && !keys.contains(&"mean"));
    assert_eq!(summary.numbers("flow.cells"), Some(vec![24.0, 16.0]));
}

#[test]
fn memory_budgets_end_with_their_simulations_in_any_order() {
    let device = common::own_device();
    let whole = device.memory_available();
    let limited = |budget: &str| {
        Simulation::new(&rods(&[&format!("device.memory={budget}")]), &device).unwrap()
    };
    let (tight, loose) = (limited("50 MB"), limited("80 MB"));
    assert!(device.memory_available() < 50_000_000);
    drop(tight);
    assert!((50_000_000..80_000_000).contains(&device.memory_available()));
    drop(loose);
    assert_eq!(device.memory_available(), whole);
}

#[test]
fn forces_that_the_device_keeps_are_those_of_single_steps() {
    // More samples fall between two waits than the device has room for.
    let changes = [
        "flow.force.rod={ every = 1e-9 }",
        "flow.average={ after = 1000 }",
        "flow.series.every=1000",
        "flow.probe.wake.every=1000",
        "body.rod.spin=\"0.5 * sin(t)\"",
    ];
    let [mut at_once, mut singly] = [(); 2].map(|()| simulate(&rods(&changes)));
    at_once.step(700).unwrap();
    (0..700).for_each(|_| singly.step(1).unwrap());
    let rows = at_once.force_series("rod").unwrap();
    assert_eq!(rows.rows(), 700);
    assert_eq!(rows, singly.force_series("rod").unwrap());
}

#[test]
fn a_flow_that_diverges_keeps_the_forces_of_the_steps_before() {
    let changes = ["flow.force.rod={ every = 1e-9 }", "flow.acceleration=[\"0.1 * t\", 0]"];
    let mut simulation = simulate(&rods(&changes));
    let Err(Error::Diverged { step, .. }) = simulation.step(5000) else { panic!("it went on") };
    let rows = simulation.force_series("rod").unwrap();
    assert_eq!(rows.rows() as u64, step - 1);
    assert!(rows.column("fx").unwrap().iter().all(|own| own.is_finite()));
}
