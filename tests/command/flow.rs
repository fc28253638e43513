use super::*;
use crate::common::assert_near;

#[test]
fn a_channel_has_poiseuille_flow_in_every_storage_and_precision() {
    let dir = CaseDir::new(CHANNEL);
    // The inlet's parabola is integrated over ten cells; half precision keeps only three digits.
    for (storage, precision, within) in
        [("ping-pong", "f64", 0.01), ("in-place", "f32", 0.01), ("in-place", "f16", 0.04)]
    {
        dir.run(&[
            &format!("flow.storage={storage}"),
            &format!("flow.precision={precision}"),
            "flow.faces.x_max.pressure=1 atm",
        ]);
        assert_eq!(
            (dir.summary("flow.storage"), dir.summary("flow.precision")),
            (storage.into(), precision.into())
        );
        let rows = dir.rows("probes/axis.csv");
        assert_near("speed", rows[1]["ux"], 60.0 * 0.0045 * 0.0055, 1.5e-3 * within);
        assert_near(
            "pressure drop",
            rows[0]["p"] - rows[2]["p"],
            0.12 * 0.01,
            1.2e-3 * 2.0 * within,
        );
        assert_near("pressure", rows[2]["p"], 101_325.0 + 0.12 * 0.005, 1e-4);
    }
}

#[test]
fn a_probe_on_an_outlet_reads_the_developed_flow_before_it() {
    let dir = CaseDir::new(CHANNEL);
    dir.run(&["flow.probe.axis={from=['19 mm', '5 mm'], to=['20 mm', '5 mm'], points=2}"]);
    let rows = dir.rows("probes/axis.csv");
    // The remaining entrance effect changes the speed by less than this over one cell.
    assert_near("ux", rows[1]["ux"] / rows[0]["ux"], 1.0, 1e-3);
}

#[test]
fn a_run_prints_its_derived_parameters() {
    let dir = CaseDir::new(CHANNEL);
    let outcome = dir.run(&["flow.stop={steps=7}"]);
    let time_step = 0.05 * 1e-3 / (3f64.sqrt() * 1.5e-3);
    for words in [
        "device",
        "populations",
        "0.01925 s",
        "0.557735",
        "15 at 0.0015 m/s over 0.01 m",
        "velocity, 10 cells",
        "wall, 20 cells",
    ] {
        assert!(outcome.stdout.contains(words), "no `{words}` in:\n{}", outcome.stdout);
    }
    assert!(
        outcome.stderr.contains("flow: 100 %") && !outcome.stderr.contains("warning"),
        "{}",
        outcome.stderr
    );
    assert_near("time", dir.number("flow.time"), 7.0 * time_step, 1e-12);
    assert_eq!(dir.summary("version"), env!("CARGO_PKG_VERSION"));
    assert_eq!(
        (dir.number("case.flow.cell"), dir.summary("case.flow.collision")),
        (1e-3, "trt".into())
    );
}

#[test]
fn the_cavity_settles_on_the_profile_of_ghia_ghia_and_shin() {
    let dir = CaseDir::new(include_str!("../../examples/cavity.toml"));
    dir.run(&["flow.viscosity=1e-4", "flow.cell=0.003125", "flow.probe.centre_line.points=129"]);
    assert_eq!(dir.summary("flow.stopped_by"), "steady");
    let line = dir.rows("probes/centre_line.csv");
    // J. Comput. Phys. 48, 387 (1982), table I, Re 100. This grid has 32 cells, and theirs has 128.
    for (point, u) in [
        (0, 0.0),
        (13, -0.06434),
        (36, -0.15662),
        (58, -0.21090),
        (79, -0.13641),
        (109, 0.23151),
        (122, 0.68717),
        (128, 1.0),
    ] {
        assert_near("u", line[point]["ux"] / 0.1, u, if point % 128 == 0 { 1e-9 } else { 0.01 });
    }
}

#[test]
fn an_oscillating_wall_produces_a_stokes_layer() {
    let dir = CaseDir::new(CHANNEL);
    dir.run(&[
        "flow.origin=[1, 2]",
        "flow.size=[0.001, 0.01]",
        "flow.cell=0.25 mm",
        "flow.faces={x_min.type='periodic', x_max.type='periodic', y_max.type='wall', y_min={type='wall', velocity=['1e-3 * sin(t)', 0]}}",
        "flow.probe={layer={at=[1, 2.001], every=0.5}}",
        "flow.stop.time=60",
    ]);
    let (rows, depth) = (dir.rows("probes/layer.csv"), 1e-3 / f64::sqrt(2e-6));
    assert_eq!((rows.len(), rows[0]["time"]), (121, 0.0));
    // The layer is six cells thick, which a second-order scheme resolves to 1 %.
    for row in &rows[100..] {
        assert_near("u", row["ux"], 1e-3 * (-depth).exp() * (row["time"] - depth).sin(), 1e-5);
    }
}

#[test]
fn bodies_are_scaled_rotated_and_placed() {
    let dir = CaseDir::new(CHANNEL);
    dir.write(
        "brick.obj",
        "v 0 0 -1\nv 4 0 -1\nv 4 1 -1\nv 0 1 -1\nv 0 0 1\nv 4 0 1\nv 4 1 1\nv 0 1 1\n\
        f 1 2 3 4\nf 5 6 7 8\nf 1 2 6 5\nf 2 3 7 6\nf 3 4 8 7\n",
    );
    dir.write("posts.csv", "x,y\n15,2\n15,8\n");
    let outcome = dir.run(&[
        "body.brick={shape={type='mesh', file='brick.obj', unit='cm'}, scale=0.2, rotation='90 deg', position=['6 mm', '1 mm']}",
        "body.post={shape={type='box', min=[0, -0.001], max=[0.003, 0.001]}, placements={file='posts.csv', unit='mm'}}",
        "flow.probe={inside.at=['5 mm', '8 mm']}",
        "flow.stop.steps=2",
    ]);
    assert_eq!(
        (dir.number("flow.bodies.brick.cells"), dir.number("flow.bodies.post.cells")),
        (16.0, 12.0)
    );
    assert!(outcome.stdout.contains("2 triangles turned"), "{}", outcome.stdout);
    outcome.expect(0, &["a hole at (0.005, 0.001, 0)", "inside a body"]);
}

#[test]
fn doubtful_parameters_raise_warnings() {
    let dir = CaseDir::new(CHANNEL);
    for (option, words) in [
        ("flow.mach=0.4", "compressible"),
        ("flow.viscosity=1e-8", "may diverge"),
        ("flow.viscosity=1e-4", "too long"),
        ("flow.speed=1e-3", "raise `flow.speed`"),
        ("flow.faces.x_max={type='wall'}", "pressure will drift"),
        ("flow.stop.steady=1e-3", "not yet steady"),
        ("body.far.shape={type='circle', center=[5, 5], radius=1}", "the flow does not see it"),
    ] {
        dir.run(&["flow.stop.steps=2", "flow.output={fields=[], pictures=[]}", option])
            .expect(0, &["warning", words]);
        assert!(dir.summary("warnings").to_string().contains(words));
    }
}

#[test]
fn divergence_ends_with_status_3_the_step_the_place_and_a_remedy() {
    for precision in ["f32", "f16"] {
        let dir = CaseDir::new(include_str!("../../examples/cavity.toml"));
        let options = [
            "flow.viscosity=1e-9",
            "flow.collision=bgk",
            "flow.cell=5 mm",
            &format!("flow.precision={precision}"),
        ];
        dir.try_run(&options).expect(3, &["diverged at step", ") m and t = ", "use cells of"]);
        assert_eq!(dir.summary("status"), "diverged");
    }
}

#[test]
fn a_user_kernel_applies_darcy_drag_to_its_cells() {
    let (dir, text) = (
        CaseDir::new(include_str!("../../examples/porous.toml")),
        include_str!("../../examples/porous.cl"),
    );
    dir.write("porous.cl", text);
    let all = "flow.kernel.porous={file='porous.cl', parameters={drag='2 1/s'}}";
    dir.run(&[all, "flow.stop.time=5", "flow.checkpoint={}"]);
    // Darcy's law holds far from the walls. Applying the drag after the step causes a relative
    // error of 1.5 times the drag per step.
    assert_near("speed", dir.rows("probes/across.csv")[9]["ux"], 0.5e-3, 0.5e-3 * 0.008);

    dir.write("porous.cl", text.replace("-(real)", "-2 * (real)"));
    dir.try_run(&[all, "flow.stop.time=6", "--resume"]).expect(2, &["kernel `porous` has changed"]);
    let refused =
        |change: &str, words: &[&str]| dir.try_run(&[change, "--overwrite"]).expect(2, words);
    refused("flow.kernel.porous.parameters={}", &["flow.kernel.porous", "`float drag`"]);
    refused("flow.kernel.porous.parameters.darg=1", &["did you mean `drag`"]);
    dir.write("porous.cl", text.replace("Cell cell;", "Cell cel;"));
    refused("title=broken", &["porous.cl:5"]);
}
