//! A case with `[flow.refine]`.

use std::f64::consts::TAU;

use schlieren::case::Data;
use schlieren::lattice::Region;

use super::*;

/// Plane Poiseuille flow far from the origin, whose lower wall lies on three levels. Its highest
/// speed is a H² / 8 ν = 1 mm/s, and the heat falls linearly from that wall to the other.
const CHANNEL: &str = r#"
format = 1

[flow]
origin = [1000, -5]
size = ["20 mm", "10 mm"]
cell = "1 mm"
viscosity = 1e-5
density = 1000
speed = "2 mm/s"
mach = 0.02
precision = "f64"
acceleration = [8e-4, 0]
stop = { time = 14 }
scalar.heat = { diffusivity = 1e-5, initial = 0 }
average = { after = 13, every = 0.2 }
probe.across = { from = [1000.008, -4.9995], to = [1000.008, -4.9905], points = 10, every = 1 }
output = { fields = ["velocity", "mean_heat"], surfaces = ["y_min"] }
faces.x_min.type = "periodic"
faces.x_max.type = "periodic"
faces.y_min = { type = "wall", scalars.heat = 1 }
faces.y_max = { type = "wall", scalars.heat = 0 }

[flow.refine.floor]
shape = { type = "box", min = [1000.006, -5], max = [1000.010, -4.998] }
cell = "0.25 mm"
after = 5
"#;

fn channel(changes: &[&str]) -> schlieren::Result<Case> {
    changes.iter().fold(CaseBuilder::text(CHANNEL), CaseBuilder::set).build()
}

fn profile(y: f64) -> f64 {
    40.0 * (y + 5.0) * (-4.99 - y)
}

/// Ten cells across leave an error of the order of (1 / 10)² of the highest speed.
const SPEED_ERROR: f64 = 1e-5;

#[test]
fn a_channel_that_starts_coarse_has_its_profile_on_every_level() {
    let mut simulation = simulate(&channel(&[]).unwrap());
    assert_eq!(simulation.levels().unwrap().len(), 1);
    let summary = simulation.run().unwrap();
    let levels = simulation.levels().unwrap();
    let area = levels.iter().rfold(0.0, |finer, own| own.fluid_cells as f64 + finer / 4.0);
    assert_eq!((levels.len(), levels[2].fluid_cells, area), (3, 16 * 8, 200.0));
    let cells: usize = levels.iter().map(|own| own.fluid_cells).sum();
    assert_eq!(summary.number("flow.updated_cells"), Some(cells as f64));

    let finest = Region::new(&[0, 0], &[80, 40]).unwrap().on_level(2);
    let heights = &simulation.coordinates_on(2).unwrap()[1];
    for (index, &speed) in simulation.field_in("ux", &finest).unwrap().indexed_iter() {
        // Within a coarse cell the parabola is replaced by its tangent.
        assert_near("ux", speed, profile(heights[index[1]]), 3.0 * SPEED_ERROR);
    }
    for (index, &heat) in simulation.field_in("mean_heat", &finest).unwrap().indexed_iter() {
        assert_near("heat", heat, 100.0 * (-4.99 - heights[index[1]]), 1e-3);
    }
    let probe = simulation.probe("across").unwrap();
    for (&y, &speed) in probe.column("y").unwrap().iter().zip(probe.column("ux").unwrap()) {
        assert_near("the probe's ux", speed, profile(y), SPEED_ERROR);
    }

    // The wall carries half of the force, and is cut into the cells that it touches.
    let wall = simulation.surface("y_min").unwrap();
    let length = |ends: &Vec<u32>| {
        (wall.points()[ends[0] as usize][0] - wall.points()[ends[1] as usize][0]).abs()
    };
    let lengths = Vec::from_iter(wall.polygons().iter().map(length));
    assert_near("the wall's length", lengths.iter().sum(), 0.02, 1e-9);
    assert_near(
        "its finest part",
        lengths.iter().filter(|&&own| own < 2.6e-4).count() as f64,
        17.0,
        1.0,
    );
    for &stress in wall.field("mean_wall_shear_stress").unwrap().column(0) {
        assert_near("shear stress", stress, 4e-3, 0.03 * 4e-3);
    }
}

#[test]
fn a_run_resumes_to_the_same_bits_before_and_after_its_levels_start() {
    let (case, folder) =
        (channel(&["flow.refine.floor.after=0.1"]).unwrap(), tempfile::tempdir().unwrap());
    let (mut whole, path) = (simulate(&case), folder.path().join("checkpoint.bin"));
    whole.advance(Until::Time(0.2)).unwrap();
    let mut broken = simulate(&case);
    for time in [0.05, 0.1, 0.15] {
        broken.advance(Until::Time(time)).unwrap();
        broken.save(&path).unwrap();
        broken = Simulation::builder(&case).resume(&path).build(&device()).unwrap();
    }
    broken.advance(Until::Time(0.2)).unwrap();
    let files = ["whole.vtu", "broken.vtu"].map(|name| folder.path().join(name));
    for (simulation, file) in [&mut whole, &mut broken].into_iter().zip(&files) {
        simulation.write_vtk(file, &["velocity", "heat"]).unwrap();
    }
    assert_same_file(&files[0], &files[1]);
    assert_refused(whole.write_vtk(folder.path().join("a.vti"), &["velocity"]), "`.vtu`");
}

#[test]
fn a_kernel_sees_the_units_and_the_origin_of_each_level() {
    let code = "kernel void push(CELL_PARAMETERS, const float wave) {
        Cell cell;
        if (!LOAD_CELL(&cell)) return;
        const real y = ORIGIN.y + CELL_SIZE * cell.position.y;
        accelerate(&cell, (real3)(sin(wave * y) * TIME_STEP * TIME_STEP / CELL_SIZE / 1000, 0, 0));
        STORE_CELL(&cell);
    }";
    let wave = TAU / 0.02;
    let changes = [
        "flow.size=[0.02, 0.02]",
        "flow.acceleration=[0, 0]",
        "flow.faces={x_min.type='periodic', x_max.type='periodic', y_min.type='periodic', y_max.type='periodic'}",
        "flow.output={}",
        "flow.refine.floor={shape={type='circle', center=[1000.01, -4.987], radius=0.004}, cell=5e-4}",
        &format!("flow.kernel.push={{file='push', parameters.wave={wave}}}"),
    ];
    let case = changes.iter().fold(CaseBuilder::text(CHANNEL), CaseBuilder::set);
    let case = case.input("push", Data::Kernel(code.to_owned())).build().unwrap();
    // SAFETY: the kernel touches only its own cell.
    let mut simulation =
        unsafe { Simulation::builder(&case).allow_kernels() }.build(&device()).unwrap();
    simulation.advance(Until::Time(7.0)).unwrap();
    // Kolmogorov flow, which 20 cells to a wave resolve to about 2 %.
    let (peak, heights) = (1e-3 / (1e-5 * wave * wave), &simulation.coordinates().unwrap()[1]);
    for (index, &speed) in simulation.field("ux").unwrap().indexed_iter() {
        assert_near("ux", speed, peak * (wave * heights[index[1]]).sin(), 0.03 * peak);
    }
}

#[test]
fn a_wrong_zone_is_refused_with_its_key_and_its_cause() {
    let faults = [
        ("flow.refine.floor.cell=3e-4", "halved from 1 to 7 times; the nearest is 2.5e-4 m"),
        ("flow.refine.floor.cell=1e-3", "halved from 1 to 7 times"),
        ("flow.refine.floor.cell=3.90625e-6", "halved from 1 to 7 times"),
        ("flow.refine.floor.distance=0.001", "floor.distance: a zone is a `shape` or"),
        ("flow.refine.floor={cell=5e-4}", "give a `shape`, or a `body` and a `distance`"),
        ("flow.refine.floor={cell=5e-4, body='rod', distance=0.001}", "floor.body"),
        ("flow.average.after=4", "averages need all levels"),
        ("flow.scalar.level={diffusivity=1e-5, initial=0}", "already has this name"),
        ("device.axes=['z']", "device.axes"),
        ("device.axes=['x', 'x']", "listed twice"),
    ];
    faults.into_iter().for_each(|(change, words)| assert_refused(channel(&[change]), words));
    let outside = channel(&["flow.refine.floor.shape={type='circle', center=[6, 2], radius=1}"]);
    let refusal = Simulation::new(&outside.unwrap(), &device());
    assert_refused(refusal, "flow.refine.floor: it holds no cell of the domain");
    let huge = [
        "flow.size=[4, 4]",
        "flow.refine.floor.shape.max=[1004, -1]",
        "flow.refine.floor.cell=7.8125e-6",
    ];
    assert_refused(
        Simulation::new(&channel(&huge).unwrap(), &device()),
        "flow.refine.floor has at least",
    );
}

#[test]
fn a_start_that_cannot_take_effect_is_a_warning() {
    let wide = "flow.refine.wide={shape={type='circle', center=[1000.01, -4.995], radius=0.002}, cell=2.5e-4}";
    for (change, words) in
        [(wide, "another zone needs cells as fine"), ("flow.stop.time=4", "never run")]
    {
        let case = channel(&[change]).unwrap();
        assert!(case.warnings().any(|own| own.contains(words)), "{words}");
    }
}

#[test]
fn a_channel_between_the_coarsest_centres_is_steady_only_when_it_has_its_profile() {
    let changes = [
        "body.slit={shape={type='box', min=[999, -4.9954], max=[1001, -4.9946]}, fluid='inside'}",
        "flow.refine.floor={body='slit', distance='1 mm', cell='0.125 mm'}",
        "flow.viscosity=2e-8",
        "flow.acceleration=[2.5e-4, 0]",
        "flow.mach=0.1",
        "flow.stop={steady=1e-3}",
        "flow.output={}",
    ];
    let summary = simulate(&channel(&changes).unwrap()).run().unwrap();
    // The flow nears its end with the time constant H² / π² ν = 3.2 s, and needs seven of those.
    assert!(summary.number("flow.time").unwrap() > 22.0);
    // The highest speed is a H² / 8 ν, of which six cells across miss some (2 / 6)² at most.
    assert_near("top speed", summary.number("flow.top_speed").unwrap(), 1e-3, 1.1e-4);
}

#[test]
fn a_modelled_wall_on_two_levels_keeps_the_mass_and_is_a_warning() {
    let changes = [
        "flow.turbulence=wall-modelled",
        "flow.viscosity=1e-6",
        "flow.speed=20",
        "flow.mach=0.1",
        "flow.initial.velocity=[15, 0]",
        "flow.stop={steps=2000}",
        "flow.refine.floor={shape={type='box', min=[1000.005, -5], max=[1000.015, -4.996]}, cell=5e-4}",
    ];
    let summary = simulate(&channel(&changes).unwrap()).run().unwrap();
    // The correction lags the leak by some tens of steps, in which that is far below a percent of
    // the dynamic pressure.
    let pressure = summary.number("flow.mean_pressure").unwrap() / (500.0 * 15f64.powi(2));
    assert_near("mean pressure", pressure, 0.0, 0.003);
    assert!(summary.warnings().any(|own| own.contains("y_min: it lies on several levels")));
}

#[test]
fn the_series_of_a_force_has_all_the_levels_that_its_body_meets() {
    // The first post lies on the finest level, and the second crosses both interfaces.
    for (center, radius) in [("[1000.008, -4.999]", 6e-4), ("[1000.008, -4.9962]", 2.6e-3)] {
        let post = format!("body.post.shape={{type='circle', center={center}, radius={radius}}}");
        let changes = [&post, "flow.force.post.every=1e-9", "flow.refine.floor.after=0"];
        let mut simulation = simulate(&channel(&changes).unwrap());
        simulation.step(20).unwrap();
        let (series, drag) = (simulation.force_series("post"), simulation.force("post"));
        let drag = drag.unwrap().force[0];
        assert!(drag > 0.0);
        assert_eq!(series.unwrap().column("fx").unwrap().last(), Some(&drag));
    }
}
