//! Flow and light in one case.

use ndarray::{Array2, Array3, Array4};
use ndarray_npy::NpzReader;

use super::*;
use crate::common::{assert_near, assert_share};

/// A beam of 2 W into 20 mm of dyed water between insulated walls, with a screen behind.
pub const CELL: &str = r#"format = 1
material.outside.refractive_index = 1.37
material.water = { refractive_index = 1.37, absorption_length = "10 mm" }
surface.sensor.detect = 1
body.screen = { shape = { type = "box", min = [1.02, -1, -1], max = [1.1, 1, 1] }, surface = "sensor" }
[flow]
material = "water"
origin = [0, "-5 mm", "-5 mm"]
size = ["20 mm", "10 mm", "10 mm"]
cell = "1 mm"
viscosity = 1e-6
speed = "1 mm/s"
stop.steps = 40
scalar.heat = { diffusivity = 1e-7, initial = 0, source = "absorbed_power" }
scalar.dose = { diffusivity = 1e-9, initial = 0, source = "fluence_rate" }
probe.depth = { from = ["4.5 mm", 0, 0], to = ["14.5 mm", 0, 0], points = 2 }
[flow.faces]
x_min.type = "wall"
x_max.type = "wall"
y_min.type = "wall"
y_max.type = "wall"
z_min.type = "wall"
z_max.type = "wall"
[light]
medium = "outside"
every = "0.5 s"
weights = true
[light.source.lamp]
type = "beam"
position = [-0.01, 0, 0]
direction = [1, 0, 0]
width = ["6 mm", "6 mm"]
power = "2 W"
wavelength = "254 nm"
photons = 2e4
"#;

pub const TWO_WAY_COUPLING: [&str; 5] = [
    "material.water.absorption_length=0.01 + 1e-9 * heat",
    "flow.faces.x_min={type='velocity', velocity=['1 mm/s', 0, 0]}",
    "flow.faces.x_max={type='pressure', pressure=0}",
    "flow.tracers={rate='fluence_rate', count=500, diffusivity=1e-8, inactivation=1e-5}",
    "flow.checkpoint={}",
];

fn array<T: ndarray_npy::ReadableElement, D: ndarray::Dimension>(
    dir: &CaseDir,
    file: &str,
    name: &str,
) -> ndarray::Array<T, D> {
    NpzReader::new(fs::File::open(dir.path("out").join(file)).unwrap())
        .unwrap()
        .by_name(name)
        .unwrap()
}

#[test]
fn an_insulated_box_conserves_energy_and_its_dose_follows_beer_lambert() {
    let dir = CaseDir::new(CELL);
    dir.run(&["light.grid.gates={from=0, to='1 ns', bins=5}"]);
    let (time, watts) = (dir.number("flow.time"), 2.0 * (1.0 - f64::exp(-2.0)));
    assert_near("heat", dir.number("flow.mean_scalars.heat") * 2e-6 / (watts * time), 1.0, 1e-3);
    assert_near("energy balance", 2.0 * dir.number("light.weight.bulk_absorbed"), watts, 1e-4);
    assert_near("grid", dir.number("light.grid.absorbed_power"), watts, 1e-4);
    for row in dir.rows("probes/depth.csv") {
        // The tolerance covers the noise of four cells with 550 photons each, over five traces.
        assert_near(
            "dose",
            row["dose"] / (2.0 / 36e-6 * time * (-row["x"] / 0.01).exp()),
            1.0,
            0.04,
        );
    }
    let (absorbed, error): (Array4<f64>, Array4<f64>) = (
        array(&dir, "fluence.npz", "absorbed_power"),
        array(&dir, "fluence.npz", "fluence_rate_error"),
    );
    assert_eq!((absorbed.dim(), error.dim()), ((20, 10, 10, 5), (20, 10, 10, 5)));
    assert_near("file", absorbed.sum() * 1e-9, watts, 1e-4);
    assert!(dir.path("out/fluence.vti").exists());
}

#[test]
fn light_absorbed_by_water_in_a_solid_cell_still_heats_the_fluid() {
    let dir = CaseDir::new(CELL);
    dir.run(&[
        "material.glass.refractive_index=1.37",
        "body.window={shape={type='box', min=[-0.005, -1, -1], max=[0.0026, 1, 1]}, inside='glass'}",
    ]);
    // The water is 17.4 mm deep, and has 17 layers of cells.
    let joules = 2.0 * (1.0 - f64::exp(-1.74)) * dir.number("flow.time");
    assert_near("heat", dir.number("flow.mean_scalars.heat") * 1.7e-6 / joules, 1.0, 1e-3);
}

#[test]
fn a_stratified_scalar_deflects_the_beam_and_a_camera_records_it() {
    let dir = CaseDir::new(CELL);
    dir.run(&[
        "flow.scalar={heat={diffusivity=1e-6, initial='300 + 1000 * y'}}",
"flow.faces.y_min.scalars={heat=295}",
"flow.faces.y_max.scalars={heat=305}",
        "material.water={refractive_index='1.37 - 1.37e-6 * (heat - 300)'}",
        "light.source.lamp.width=[1e-6, 1e-6]",
        "light.camera.eye={look_at=[0.01,0,0], direction=[1,0,0], width=[0.004,0.002], size=[4,2], knife={direction=[0,-1,0], source=1e-4}}",
        "body.screen.shape={type='box', min=[1.02,-1e-3,-1e-5], max=[1.1,1e-3,1e-5]}",
    ]);
    assert_near("shift", dir.number("light.bodies.screen.centroid.1"), -2e-5 * 1.01, 2e-7);
    for file in ["eye_000000000", "eye_000000036", "eye"] {
        let picture: Array2<f32> = array(&dir, &format!("cameras/{file}.npz"), "brightness");
        picture.for_each(|&seen| assert_near(file, seen.into(), 0.5 + 2e-5 / 1e-4, 2e-3));
        assert!(dir.path(&format!("out/cameras/{file}.png")).exists());
    }
}

#[test]
fn a_camera_ignores_the_time_limit_and_warns_of_rays_that_reach_the_step_limit() {
    let dir = CaseDir::new(CELL);
    let camera = [
        "light.camera.eye={look_at=[0.01,0,0], direction=[0,1,0], width=[0.004,0.002], size=[4,2]}",
        "light.max_time='1 ps'",
        "light.max_steps=1",
    ];
    dir.run(&camera[..2]);
    let picture: Array2<f32> = array(&dir, "cameras/eye.npz", "brightness");
    picture.for_each(|&seen| assert_near("brightness", seen.into(), f64::exp(-1.0), 1e-4));
    dir.run(&camera).expect(0, &["rays were lost"]);
}

#[test]
fn tracers_wait_for_the_inlet_to_ramp_up() {
    let dir = CaseDir::new(CELL);
    dir.run(&[
        "flow.faces={x_min={type='velocity', velocity=['1 mm/s',0,0], ramp='20 s'}, x_max={type='outflow', pressure=0}, y_min.type='periodic', y_max.type='periodic', z_min.type='periodic', z_max.type='periodic'}",
        "flow.tracers={rate=1, count=20}",
        "flow.stop={time='45 s'}",
        "light.every='45 s'",
    ]);
    // The ramp leaves a pressure wave of under 1 % of the speed.
    assert_near("the time through 20 mm", dir.number("flow.tracers.dose.mean"), 20.0, 0.2);
}

#[test]
fn a_case_that_is_coupled_both_ways_resumes_to_the_same_bits() {
    let dir = CaseDir::new(CELL);
    let coupled = TWO_WAY_COUPLING;
    let results = || {
        ["tracers.csv", "fluence.npz", "hits.parquet"]
            .map(|file| fs::read(dir.path("out").join(file)).unwrap())
    };
    dir.run(&coupled).expect(0, &["has not left"]);
    let (uninterrupted, heat) = (results(), dir.number("flow.mean_scalars.heat"));
    assert!(
        dir.number("light.weight.bulk_absorbed") < 0.8
            && dir.number("flow.tracers.log_reduction") > 0.0
    );
    dir.run(&[&coupled[..], &["flow.stop.steps=22"]].concat());
    dir.try_run(&[&coupled[..], &["--resume", "light.source.lamp.power=3"]].concat())
        .expect(2, &["power"]);
    dir.try_run(&[&coupled[..], &["--resume"]].concat()).expect(0, &[]);
    assert!(results() == uninterrupted && dir.number("flow.mean_scalars.heat") == heat);
}

#[test]
fn a_user_field_sets_the_absorption_in_a_domain_until_the_time_limit() {
    let dir = CaseDir::new(BEAM);
    ndarray_npy::write_npy(
        dir.path("dye.npy"),
        &Array3::from_shape_fn((4, 1, 1), |(x, _, _)| 1.0 + x as f32),
    )
    .unwrap();
    let options = [
        "field.dye={file='dye.npy', from=[-0.8,-1,-1], to=[-0.4,1,1]}",
        "material.ink={refractive_index=1.33, absorption_length='1 / dye'}",
        "light.domain={from=[-0.8,-1,-1], to=[-0.4,1,1], material='ink'}",
        "light.max_time=4 ns",
    ];
    dir.run(&options);
    assert_share("through", dir.number("light.fate.timed_out") as u64, 400_000, f64::exp(-1.0));
    dir.try_run(&[&options[..1], &["--overwrite"]].concat())
        .expect(2, &["field.dye", "no material"]);
}

#[test]
fn an_index_that_jumps_is_warned_of_once_and_a_gradient_or_a_solid_is_not() {
    let dir = CaseDir::new(CELL);
    let warnings = |options: &[&str]| {
        let brief = ["flow.stop.steps=2", "light.source.lamp.photons=10"];
        let stderr = dir.run(&[&brief, options].concat()).stderr;
        Vec::from_iter(stderr.lines().filter(|line| line.contains("jumps")).map(str::to_owned))
    };
    let of_heat = "material.water.refractive_index=1.3 + 10 / heat";
    let heat = |initial| format!("flow.scalar.heat={{diffusivity=1e-9, initial='{initial}'}}");
    for options in [
        &["material.water.refractive_index=if(x < 0.01, 1.4, 1.35)", "material.water.cell=0.001"],
        &[of_heat, &heat("if(x < 0.01, 100, 200)")],
    ] {
        let [warning] = &warnings(options)[..] else { panic!("{options:?} must warn once") };
        for words in ["`water`", "index jumps by 0.0", "near (0.0", "shape.type = \"voxels\""] {
            assert!(warning.contains(words), "{warning}");
        }
        assert!(dir.summary("warnings").to_string().contains("index jumps"));
    }
    // Deep inside the block the scalar keeps a value that differs from the fluid's.
    let block =
        "body.block={shape={type='box', min=[0.005,-1,-1], max=[0.015,1,1]}, surface='sensor'}";
    for options in [
        &[of_heat, &heat("100 + 5000 * x")][..],
        &[of_heat, &heat("if(abs(x - 0.01) < 0.005, 100, 200)"), block],
    ] {
        assert_eq!(warnings(options), [""; 0]);
    }
}

#[test]
fn couplings_that_cannot_work_are_refused() {
    let dir = CaseDir::new(CELL);
    for (change, words) in [
        (
            "light.source.lamp={type='point', position=[0,0,0], wavelength='254 nm', photons=9}",
            "needs a `power`",
        ),
        ("flow.scalar={}", "light.every"),
        ("material.water.refractive_index=1.37 + haet", "unknown name `haet`"),
        ("material.outside.refractive_index=1 + x^2", "cannot go on for ever"),
        ("material.water.absorption_length=0.01 - 1e-8 * heat", "its absorption is negative"),
        ("material.water.scattering={length=1, g=1}", "g lies between"),
        ("flow.tracers={rate=1}", "open face"),
    ] {
        dir.try_run(&[change, "--overwrite"]).expect(2, &[words]);
    }
}
