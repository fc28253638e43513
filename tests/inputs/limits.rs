//! The limits on the size and the nesting of inputs.

use std::fs::File;

use schlieren::Formula;
use schlieren::case::Case;
use schlieren::mesh::Mesh;
use schlieren::photon::PhotonArrays;

use super::*;

#[test]
fn a_file_over_its_limit_is_rejected_before_it_is_read() {
    let sized = |name, length| {
        let (path, folder) = saved(name, "");
        File::options().write(true).open(&path).unwrap().set_len(length).unwrap();
        (path, folder)
    };
    let sparse = |name| sized(name, 1 << 40);
    assert_refused(Mesh::read(&sized("part.stl", 84 + 50 * 50_000_001).0), "50000000 triangles");
    assert_refused(Mesh::read(&sparse("part.obj").0), "limit of 2.5 GB");
    assert_refused(Case::read(&sparse("case.toml").0), "limit of 64 MB");
    assert_refused(Mesh::read(&sparse("part.stl").0), "limit of 2.5 GB");
    assert_refused(PhotonArrays::read(&sparse("list.csv").0, &[]), "limit of 4 GB");
    assert_refused(PhotonArrays::read("/dev/zero", &[]), "limit of 64 MB");
}

#[test]
fn nesting_and_counts_have_their_limits() {
    assert_refused(Formula::parse(&"(".repeat(1_000_000)), "64 levels");
    assert_refused(Formula::parse(&("x+".repeat(1_000_000) + "x")), "200 operations");
    assert_refused(
        Case::read(&saved("case.toml", "a = ".to_owned() + &"[".repeat(100_000)).0),
        "line 1: at most 64 levels",
    );
    let deep = format!("{{{}a = ", "a.".repeat(40)).repeat(70) + "1" + &"}".repeat(70);
    assert_refused(
        Case::read(&saved("case.toml", format!("\na = {deep}")).0),
        "line 2: at most 64 levels",
    );
    let plain = saved("case.toml", "format = 1");
    assert_refused(
        Case::read_with(&plain.0, &[format!("a={deep}")]),
        "--set a: line 1: at most 64 levels",
    );
    assert_refused(
        Case::read_with(&plain.0, &["a.".repeat(100_000) + "a=1"]),
        "expected a dotted key",
    );
    // The depth does not accumulate over the items of a list or the lines of a file.
    let wide = format!("format = 1\na = [{}]\n", "0.5, [0.5, {b.c = 0.5}],\n".repeat(100));
    assert_refused(Case::read(&saved("case.toml", wide).0), "unknown key");
    assert_refused(Mesh::revolve(&[[1.0, 0.0]; 7000], 4096), "50000000 triangles");
    assert_refused(
        Mesh::read(&saved("face.obj", "v 0 0 0\nf".to_owned() + &" 1".repeat(5000)).0),
        "4096 corners",
    );

    let (path, folder) = saved("places.csv", "x,y\n".to_owned() + &"0\n".repeat(10_000_001));
    let case = format!(
        "format = 1\nflow.size = [1, 1]\n[body.a]\nshape = {{ type = 'circle', center = [0, 0], radius = 1 }}\nplacements = {{ file = {path:?}, unit = 'm' }}"
    );
    fs::write(folder.path().join("case.toml"), case).unwrap();
    assert_refused(Case::read(folder.path().join("case.toml")), "the limit is 10000000");
}

#[test]
fn an_array_with_a_false_shape_is_rejected_before_memory_is_allocated() {
    let header = "{'descr': '<f8', 'fortran_order': False, 'shape': (100000, 100000, 100000), }\n";
    let (path, folder) = saved(
        "a.npy",
        [b"\x93NUMPY\x01\0", &[header.len() as u8, 0][..], header.as_bytes()].concat(),
    );
    let case = format!("format = 1\nlight = {{}}\nfield.a.file = {path:?}");
    fs::write(folder.path().join("case.toml"), case).unwrap();
    assert_refused(Case::read(folder.path().join("case.toml")), "cut short");
}

#[test]
fn numbers_that_would_overflow_are_refused_at_their_key() {
    let changed =
        |case: &str, change| Case::read_with(format!("tests/fixtures/0.2/{case}"), &[change]);
    assert_refused(changed("artery.toml", "flow.size=[1e30, 0.8]"), "a side has at most");
    assert_refused(
        changed("lab.toml", "light.irradiance.cup.cell=1e300"),
        "cup.cell: this is beyond",
    );
    changed("artery.toml", "flow.mach=1e-30").unwrap();
}
