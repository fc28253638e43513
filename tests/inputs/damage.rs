//! Each reader is given damaged copies of valid files.

use std::path::Path;

use super::*;
use crate::common::damage::{self, accepted, member, with_member};

fn fuzz(parse: fn(&Path, &[u8]) -> bool, samples: &[&[u8]], rounds: usize) {
    let folder = fixtures("0.1");
    for sample in samples {
        damage::fuzz(sample, rounds, |bytes| parse(folder.path(), bytes));
    }
}

/// Damages one of the files of a case, which may be the case itself.
fn fuzz_in_case(case: &str, file: &str, rounds: usize) {
    let folder = fixtures("0.2");
    let (case_path, path) = (folder.path().join(case), folder.path().join(file));
    damage::fuzz(&fs::read(&path).unwrap(), rounds, |bytes| {
        fs::write(&path, bytes).unwrap();
        accepted(Case::read(&case_path), case).is_some()
    });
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
    for name in ["booleans", "loops", "replicas", "shapes", "wls_fibre", "s_coated"] {
        let text = fs::read(format!("examples/validation/geant4/{name}.gdml")).unwrap();
        fuzz(parsers::gdml, &[&text], 80);
    }
    fuzz(parsers::gdml, &[&fs::read("tests/data/odd_solids.gdml").unwrap()], 20);
}

#[test]
fn damaged_arrays_in_archives_cause_no_panic() {
    let (folder, list) = (fixtures("0.2"), fixture!("photons.npz"));
    damage::fuzz(&member(list, "pos.npy"), 200, |bytes| {
        parsers::table(folder.path(), &with_member(list, "pos.npy", bytes))
    });
    fuzz_in_case("labelled.toml", "labels.npz", 200);
    fuzz_in_case("labelled.toml", "labels.raw", 50);
}

#[test]
fn damaged_steps_cause_no_panic() {
    let ntuple = "#class tools::wcsv::ntuple\n#title steps\n#separator 44\n#column int event\n"
        .to_owned()
        + &["x", "y", "z", "end_x", "end_y", "end_z"]
            .map(|own| format!("#column double {own} [mm]\n"))
            .concat()
        + "#column double beta\n0,1,2,3,1.5,2,3,0.9\n1,1,2,3,1,2e1,3,0.8\n";
    let sheet = "Run 5;;\r\nx;y;z;end x;end y;end z;beta\r\nmm;mm;mm;mm;mm;mm;-\r\n1,5;2;3;\"4\";5;6;0,9\r\n";
    fuzz(parsers::steps, &[ntuple.repeat(2).as_bytes(), sheet.as_bytes()], 500);
}

#[test]
fn damaged_typed_columns_cause_no_panic() {
    let folder = fixtures("0.1");
    for name in ["arrow.parquet", "duckdb.parquet", "numpy.npz"] {
        let path = folder.path().join(name);
        damage::fuzz(&fs::read(Path::new("tests/data").join(name)).unwrap(), 200, |bytes| {
            fs::write(&path, bytes).unwrap();
            accepted(typed::step(&path, 0), name).is_some()
        });
    }
}

#[test]
fn damaged_files_of_a_case_cause_no_panic() {
    for (case, file) in [
        ("artery.toml", "beat.dat"),
        ("geant4.toml", "box.gdml"),
        ("geant4.toml", "filter.csv"),
        ("geant4.toml", "steps_t1.csv"),
        ("lab.toml", "led.dat"),
        ("lab.toml", "milk.dat"),
        ("lab.toml", "rays.dat"),
        ("pores.toml", "earlier.vti"),
    ] {
        fuzz_in_case(case, file, 15);
    }
}

#[test]
fn damaged_cases_with_the_keys_of_0_2_cause_no_panic() {
    let names = fs::read_dir("tests/fixtures/0.2").unwrap();
    let names = names.map(|own| own.unwrap().file_name().into_string().unwrap());
    names.filter(|own| own.ends_with(".toml")).for_each(|own| fuzz_in_case(&own, &own, 20));
}
