//! A detector from GDML in a case file, and steps from several files.

use super::*;
use crate::common::{assert_near, assert_share, gdml};

const CASE: &str = r#"format = 1
gdml = { file = "detector.gdml", detect = ["pad"] }
[light.source.lamp]
type = "point"
position = [0, 0, 0]
wavelength = "500 nm"
photons = 6e4
"#;

/// Two pads of air and a steel plate are each a face of a cube around the lamp.
fn detector(more: &str) -> CaseDir {
    let solids = r#"<box name="plate" x="0.1" y="2" z="2" lunit="m"/>"#;
    let volumes = r#"<volume name="pad0x1c2f0"><materialref ref="air"/><solidref ref="plate"/>
        <auxiliary auxtype="SensDet" auxvalue="Tracker"/></volume>
        <volume name="shield"><materialref ref="steel"/><solidref ref="plate"/></volume>"#;
    let placed = r#"<physvol name="east"><volumeref ref="pad0x1c2f0"/><position name="p" x="1050"/></physvol>
        <physvol name="west"><volumeref ref="pad0x1c2f0"/><position name="p" x="-1050"/></physvol>
        <physvol><volumeref ref="shield"/><position name="p" y="1050"/><rotation name="r" z="pi/2"/></physvol>"#;
    let dir = CaseDir::new(CASE);
    dir.write("detector.gdml", gdml(["", solids, volumes, &(placed.to_owned() + more)]));
    dir
}

#[test]
fn results_go_by_volume_and_the_summary_is_the_same_without_the_hits() {
    let dir = detector("");
    let said = dir.call(&["check", "case.toml"]).expect(0, &[]);
    assert!((said.stdout + &said.stderr).contains("`pad` (Tracker)"));
    dir.run(&[]);
    for (key, share) in
        [("bodies.pad.detected", 2), ("fate.surface_absorbed", 1), ("fate.escaped", 3)]
    {
        assert_share(
            key,
            dir.number(&format!("light.{key}")) as u64,
            60_000,
            f64::from(share) / 6.0,
        );
    }
    let solids = fs::read_to_string(dir.path("out/solids.csv")).unwrap();
    assert!(
        solids.lines().any(|row| row.contains("pad,1,") && row.contains("/west:0")),
        "{solids}"
    );

    let keys = ["arrival_ns.mean", "arrival_ns.p10", "arrival_ns.p90", "bodies.pad.centroid.1"];
    let summary = || keys.map(|key| dir.number(&format!("light.{key}")));
    let with_hits = summary();
    dir.run(&["light.output.hits=false"]);
    for ((key, found), expected) in keys.iter().zip(summary()).zip(with_hits) {
        // The device sums positions in steps of 2⁻³⁰ of the scene.
        assert_near(key, found, expected, 1e-7);
    }
}

#[test]
fn a_case_adds_a_body_and_replaces_a_material() {
    let dir = detector("");
    dir.run(&[
        "material.steel.refractive_index=1",
        r#"body.lid={shape={type="box", min=[-1, -1, 1], max=[1, 1, 1.1]}, inside="air", sensitive=true}"#,
    ]);
    assert_share("lid", dir.number("light.bodies.lid.detected") as u64, 60_000, 1.0 / 6.0);
    assert_eq!(dir.number("light.fate.surface_absorbed"), 0.0);
    dir.try_run(&[r#"gdml.detect=["pod"]"#]).expect(2, &["no placed volume `pod`", "`pad`"]);
    dir.call(&["check", "case.toml", "--set", "material.steal.refractive_index=1"])
        .expect(0, &["no such material", "`steel`"]);
}

#[test]
fn an_overlap_is_reported_by_name() {
    let dir =
        detector(r#"<physvol><volumeref ref="shield"/><position name="p" x="1100"/></physvol>"#);
    dir.call(&["check", "case.toml"]).expect(0, &["`pad`", "`shield`", "overlap"]);
}

#[test]
fn a_mirror_image_detects_too_and_a_detector_far_from_the_origin_is_drawn() {
    let mirrored = r#"<physvol><volumeref ref="pad0x1c2f0"/><position name="p" y="-1050"/>
        <rotation name="r" z="pi/2"/><scale name="s" z="-1"/></physvol>"#;
    let dir = detector(mirrored);
    dir.run(&[]);
    assert_share(
        "mirrored",
        dir.number("light.bodies.pad_refl.detected") as u64,
        60_000,
        1.0 / 6.0,
    );

    let chip = r#"<volume name="pad"><materialref ref="air"/><solidref ref="chip"/></volume>"#;
    let far = r#"<physvol><volumeref ref="pad"/><position name="p" x="4900"/></physvol>"#;
    dir.write(
        "detector.gdml",
        gdml(["", r#"<box name="chip" x="0.05" y="0.05" z="0.05"/>"#, chip, far]),
    );
    dir.call(&["render", "case.toml", "--set", "render.size=[16, 12]"]).expect(0, &[]);
}

#[test]
fn steps_come_from_a_list_or_a_pattern_of_files() {
    let dir = CaseDir::new(
        r#"format = 1
        material.water.refractive_index = 1.33
        light.medium = "water"
        light.source.muon = { type = "steps", file = "run_t*.csv", wavelength = { from = "300 nm", to = "600 nm" } }"#,
    );
    let header = "event,x,y,z,end_x,end_y,end_z_mm,beta,length_mm\n";
    for (thread, rows) in
        ["0,0,0,0,0,0,800,1,1000\n", "", "1,0,0,0,0,0,1600,1,2000\n"].iter().enumerate()
    {
        dir.write(&format!("run_t{thread}.csv"), header.to_owned() + rows);
    }
    // Frank and Tamm's formula gives 332.2 photons in a centimetre.
    for (files, metres) in [(r#""run_t*.csv""#, 3.0), (r#"["run_t2.csv", "run_t1.csv"]"#, 2.0)] {
        dir.run(&[&format!("light.source.muon.file={files}")]);
        let expected: f64 = 33_220.0 * metres;
        assert_near(files, dir.number("light.photons"), expected, 4.0 * expected.sqrt());
    }
    let refused = |files| dir.try_run(&[&format!("light.source.muon.file={files}")]);
    refused(r#"["run_t0.csv", "run_t*.csv"]"#).expect(2, &["run_t0.csv is named twice"]);
    refused(r#""job_t*.csv""#).expect(2, &["no file matches"]);
}
