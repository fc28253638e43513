//! Mutation fuzzing: valid files are damaged at random, with a fixed seed.

use std::path::Path;

use super::*;
use crate::common::Random;

const TOKENS: [&str; 16] = [
    "-",
    "0",
    "1e308",
    "1e-320",
    "nan",
    "inf",
    "99999999999999999999",
    "\"",
    ",",
    ";",
    "\n",
    "(",
    "^",
    "/",
    "µ",
    "\0",
];

fn damaged(valid: &[u8], random: &mut Random) -> Vec<u8> {
    let (mut bytes, mut below) =
        (valid.to_vec(), |count: usize| (random.uniform() * count as f64) as usize);
    for _ in 0..=below(3) {
        let at = below(bytes.len());
        let span = at..bytes.len().min(at + below(6));
        let new = match below(4) {
            0 => TOKENS[below(TOKENS.len())].into(),
            1 => span.clone().map(|_| below(256) as u8).collect(),
            2 => bytes[span.clone()].repeat(below(3)),
            _ => span
                .clone()
                .map(|n| if bytes[n].is_ascii_digit() { b'0' + below(10) as u8 } else { bytes[n] })
                .collect(),
        };
        bytes.splice(span, new);
    }
    bytes
}

fn fuzz(parse: fn(&Path, &[u8]) -> bool, samples: &[&[u8]], rounds: usize) {
    let (folder, mut random) = (tempfile::tempdir().unwrap(), Random(1));
    for entry in fs::read_dir("tests/fixtures/0.1").unwrap().map(Result::unwrap) {
        fs::copy(entry.path(), folder.path().join(entry.file_name())).unwrap();
    }
    for sample in samples {
        assert!(parse(folder.path(), sample));
        let accepted =
            (0..rounds).filter(|_| parse(folder.path(), &damaged(sample, &mut random))).count();
        assert!(
            0 < accepted && accepted < rounds,
            "the damage is too slight or too heavy: {accepted}"
        );
    }
}

macro_rules! fixture {
    ($name:literal) => {
        include_bytes!(concat!("../fixtures/0.1/", $name))
    };
}

#[test]
fn damaged_meshes_cause_no_panic() {
    let corners = [0.0f32, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0];
    let binary = [&[0; 80][..], &[1, 0, 0, 0], bytemuck::cast_slice(&corners), &[0, 0]].concat();
    let text = b"solid a\nfacet normal 0 0 1\nouter loop\nvertex 0 0 0\nvertex 1 0 0\nvertex 0 1.5 0\nendloop\nendfacet\nendsolid a";
    fuzz(parsers::mesh, &[&binary, text, fixture!("wedge.obj")], 2000);
}

#[test]
fn damaged_units_and_formulas_cause_no_panic() {
    fuzz(parsers::unit, &[b"1.5e3 kg/m^3", "20 °C".as_bytes(), "2 km³·mm⁻²".as_bytes()], 5000);
    fuzz(
        parsers::formula,
        &[b"if(x < 1, -2^y * min(t, 1), atan2(heat, 4.5e-1) / (1 + z))"],
        10_000,
    );
}

#[test]
fn damaged_tables_cause_no_panic() {
    let yaml = b"DATA:\n  - type: formula 1\n    range: 0.4 0.5\n    coefficients: 0 1 0.1\n  - type: tabulated k\n    data: |\n      0.4 0\n      0.5 1e-6";
    let ies = include_bytes!("../fixtures/0.2/luminaire.ies");
    fuzz(
        parsers::table,
        &[fixture!("photons.csv"), fixture!("photons.npz"), fixture!("photons.parquet"), yaml, ies],
        500,
    );
}

#[test]
fn damaged_checkpoints_cause_no_panic() {
    fuzz(parsers::checkpoint, &[fixture!("checkpoint.bin")], 2000);
}

#[test]
fn damaged_cases_cause_no_panic() {
    let descriptor = include_bytes!("../../descriptors/D2Q9.toml");
    fuzz(
        parsers::case,
        &[fixture!("volume.toml"), fixture!("light.toml"), fixture!("both.toml"), descriptor],
        200,
    );
}

#[test]
fn damaged_label_images_cause_no_panic() {
    for name in [
        "half.npy",
        "mm.nii",
        "micron.nii.gz",
        "imagej.tif",
        "tiled.tif",
        "palette.tif",
        "mask.tif",
    ] {
        fuzz(
            parsers::labels,
            &[&fs::read(Path::new("tests/data/labels").join(name)).unwrap()],
            1000,
        );
    }
}

#[test]
fn damaged_gdml_causes_no_panic() {
    let rounds = std::env::var("GDML_FUZZ_ROUNDS").map_or(80, |own| own.parse().unwrap());
    for name in ["booleans", "loops", "replicas", "shapes", "wls_fibre", "s_coated"] {
        let text = fs::read(format!("examples/validation/geant4/{name}.gdml")).unwrap();
        fuzz(parsers::gdml, &[&text], rounds);
    }
    fuzz(parsers::gdml, &[&fs::read("tests/data/odd_solids.gdml").unwrap()], rounds / 4);
}
