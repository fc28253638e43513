//! The subcommands other than `run`, and the report of a run.

use std::process::Stdio;

use super::*;

#[test]
fn a_new_case_is_checked_and_runs_and_no_file_is_replaced() {
    let dir = CaseDir::new(CHANNEL);
    dir.call(&["new", "flow", "case.toml"]).expect(2, &["case.toml exists"]);
    dir.call(&["new", "flaw"]).expect(2, &["'flow'"]);
    dir.call(&["new", "light"]).expect(0, &[]);
    let stdout =
        dir.call(&["check", "light.toml", "--set", "render.size=[40,30]"]).expect(0, &[]).stdout;
    assert!(stdout.contains("4 channels") && stdout.contains("memory"), "{stdout}");
    assert!(dir.path("results/light/geometry/bodies.png").exists());
    assert!(!dir.path("results/light/summary.json").exists());
    dir.call(&["run", "light.toml", "--set", "light.events=5"]).expect(0, &[]);

    dir.write("mine.png", "kept");
    dir.call(&["render", "light.toml", "--out", "mine.png"]).expect(2, &["--overwrite"]);
    assert_eq!(fs::read(dir.path("mine.png")).unwrap(), b"kept");
}

#[test]
fn a_grid_too_large_for_memory_gets_a_suggestion_near_the_finest_that_fits() {
    let dir = CaseDir::new(CHANNEL);
    let check = |cell: f64, memory: &str| {
        dir.call(&[
            "check",
            "case.toml",
            "--set",
            &format!("flow.cell={cell}"),
            "--set",
            &format!("device.memory={memory}"),
        ])
    };
    let stderr = check(1e-6, "4 MB").expect(2, &["finest grid that fits has cell = "]).stderr;
    let cell: f64 = stderr.rsplit("= ").next().unwrap().trim().parse().unwrap();
    check(cell, "4 MB").expect(0, &[]);
    check(cell, "3.3 MB").expect(2, &["memory"]);
    assert!(dir.path("results/case/geometry/cells_xy.png").exists());
}

#[test]
fn a_steady_stop_with_moments_in_half_precision_raises_a_warning() {
    let changes = ["flow.storage=moments", "flow.precision=f16", "flow.stop={steady=1e-3}"];
    let options = changes.into_iter().flat_map(|change| ["--set", change]);
    let options: Vec<_> = ["check", "case.toml"].into_iter().chain(options).collect();
    CaseDir::new(CHANNEL).call(&options).expect(0, &["moments in f16 are noisy"]);
}

#[test]
fn a_mesh_in_the_wrong_unit_raises_a_warning_with_its_size() {
    let dir = CaseDir::new(CHANNEL);
    dir.write(
        "open.obj",
        "v 4 4 -1\nv 8 4 -1\nv 4 8 -1\nv 4 4 2\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 1 4 3\n",
    );
    for (unit, verdict) in
        [("m", "4 m across, far too large"), ("um", "4e-6 m across, far too small")]
    {
        let shape = format!("body.a.shape={{type='mesh', file='open.obj', unit='{unit}'}}");
        let stdout = dir
            .call(&["check", "case.toml", "--set", &shape])
            .expect(0, &[verdict, "is open"])
            .stdout;
        assert!(
            stdout.contains("open.obj: 3 triangles") && stdout.contains("repaired"),
            "{stdout}"
        );
    }
}

#[test]
fn names_are_escaped_in_the_report_and_in_every_other_file() {
    const NAME: &str = r#"=1+2,"</title><script>a</script>*/\u0001 ../é"#;
    let dir = CaseDir::new(&format!(
        "title = \"{0}\"\n{CHANNEL}[flow.scalar.\"{0}\"]\ndiffusivity = 1e-6\ninitial = 1\n",
        NAME.replace('"', "\\\"")
    ));
    let stdout = dir.run(&["flow.stop={steps=4, steady=1e-9}", "flow.output.every=0.04"]).stdout;
    assert!(!stdout.contains('\u{1}'));
    let read = |name: &str| {
        String::from_utf8_lossy(&fs::read(dir.path("out").join(name)).unwrap()).into_owned()
    };
    let (page, escaped) = (
        read("report.html"),
        "=1+2,&#34;&#60;/title&#62;&#60;script&#62;a&#60;/script&#62;*/\u{FFFD} ../é",
    );
    assert!(page.contains(&format!("<h1>{escaped}</h1>")) && !page.contains("<script"));
    assert!(
        page.contains("not yet steady")
            && page.contains("Reynolds number")
            && page.contains("flow.top_speed")
    );
    assert_eq!(page.matches("src=").count(), 2);
    assert_eq!(page.matches("_000000004.png\" src=\"data:image/png;base64,iVBOR").count(), 2);
    assert!(read("fields/flow_000000004.vti").contains(&format!("Name=\"{escaped}\"")));
    assert_eq!(
        dir.rows("probes/axis.csv")[0][&format!("'{}", NAME.replace("\\u0001", "\u{1}"))],
        1.0
    );
}

#[test]
fn validate_prints_result_and_reference_and_fails_outside_the_tolerance() {
    let dir = CaseDir::new("");
    let fewer = ["validate", "half-space", "--set", "light.source.pencil.photons=2e4"];
    let stdout = dir.call(&fewer).expect(0, &[]).stdout;
    assert!(stdout.contains(" 0.26 ") && stdout.contains("pass"), "{stdout}");
    assert!(
        dir.call(&[&fewer[..], &["--set", "light.max_steps=3"]].concat())
            .expect(1, &[])
            .stdout
            .contains("FAIL")
    );
    dir.call(&["validate", "slab", "--set", "flow.mach=0.05"]).expect(2, &["needs a study"]);
    dir.call(&["validate", "--out", "."]).expect(2, &["not empty"]);
}

#[test]
fn validate_reports_every_case_in_one_file_and_goes_on_after_a_divergence() {
    let dir = CaseDir::new("");
    dir.write("notes.html", "mine");
    dir.call(&["validate", "--report", "notes.html"]).expect(2, &["not an earlier report"]);
    let unstable = ["--set", "flow.acceleration=['30 * sin(9 * y)', '30 * sin(9 * x)']"];
    dir.call(&[&["validate", "sudden-wall", "cherenkov"], &unstable[..]].concat()).expect(3, &[]);
    let page = std::fs::read_to_string(dir.path("validation.html")).unwrap();
    let row = |name: &str| page.lines().find(|own| own.contains(&format!("<b>{name}<"))).unwrap();
    assert!(row("sudden-wall").contains("diverged") && row("sudden-wall").contains("FAIL"));
    // Frank and Tamm give 230,840 photons, and four standard deviations are 1,900.
    assert!(
        row("cherenkov").contains("Frank-Tamm")
            && row("cherenkov").contains("<td>230840<td>1900<td>pass")
    );
    assert!(row("cavity").contains("Ghia") && row("cavity").contains("not run"));
    for words in [
        "1 passed, 1 failed",
        "--set flow.acceleration",
        env!("CARGO_PKG_VERSION"),
        &crate::common::device().info().name,
    ] {
        assert!(page.contains(words), "{words}");
    }
    let has_reference = |own: &&str| own.contains("<b>") && !own.contains("consistency");
    assert!(page.lines().filter(has_reference).filter(|own| !own.contains("GPU")).count() >= 25);
}

#[test]
fn a_closed_standard_output_is_reported_and_loses_no_result() {
    let dir = CaseDir::new(CHANNEL);
    assert!(dir.call(&["completions", "bash"]).expect(0, &[]).stdout.contains("--overwrite"));
    let schema: Value = serde_json::from_str(&dir.call(&["schema"]).expect(0, &[]).stdout).unwrap();
    assert_eq!(schema["required"][0], "format");

    let closed = || Stdio::from(std::io::pipe().unwrap().1);
    Outcome::of(command().arg("schema").stdout(closed()))
        .expect(1, &["cannot write to the standard output"]);
    Outcome::of(dir.command(&["flow.stop.steps=3"]).stdout(closed()))
        .expect(0, &["its results are whole"]);
    assert_eq!(dir.number("flow.steps"), 3.0);
}

#[test]
fn light_that_misses_the_detector_grid_or_camera_raises_warnings() {
    let warnings = CaseDir::new(BEAM).run(&[
        "light.source.laser={type='beam', position=[-1,250,0], direction=[1,0,0], wavelength='500 nm', photons=100}",
        "light.grid={from=[1,1,1], to=[2,2,2], cells=[2,2,2]}",
        "light.camera.a={look_at=[0,40,0], direction=[0,0,1], width=[1,1], size=[4,4]}",
        "light.output.pictures=false",
    ]);
    warnings.expect(
        0,
        &["no photon was detected", "passed through the grid", "only the undisturbed beam"],
    );
}

#[test]
fn a_new_rock_comes_with_its_image() {
    let dir = CaseDir::new(CHANNEL);
    dir.call(&["new", "rock"]).expect(0, &[]);
    let stdout =
        dir.call(&["check", "rock.toml", "--set", "render.size=[40,30]"]).expect(0, &[]).stdout;
    assert!(stdout.contains("sealed pores"), "{stdout}");
}
