use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::RowAccessor;

use super::*;
use crate::common::{assert_near, assert_share};

#[test]
fn the_fresnel_reflection_arrives_on_time_and_each_hit_is_written() {
    let dir = CaseDir::new(BEAM);
    dir.run(&["light.seed=3"]);
    let fates: HashMap<String, u64> = serde_json::from_value(dir.summary("light.fate")).unwrap();
    assert_eq!((fates.values().sum::<u64>(), dir.number("seed")), (400_000, 3.0));
    assert_share("detected", fates["detected"], 400_000, (0.17f64 / 2.83).powi(2));
    assert_near("arrival", dir.number("light.arrival_ns.p50"), 3.0 * 1.33 / 0.299_792_458, 1e-4);
    assert_near("centroid", dir.number("light.bodies.screen.centroid.1"), 0.25, 1e-6);

    let written = fs::read(dir.path("out/hits.parquet")).unwrap();
    let table =
        SerializedFileReader::new(fs::File::open(dir.path("out/hits.parquet")).unwrap()).unwrap();
    let rows: Vec<_> = table.get_row_iter(None).unwrap().map(Result::unwrap).collect();
    assert_eq!(rows.len() as u64, fates["detected"]);
    assert_eq!(
        (
            rows[0].get_string(2).unwrap().as_str(),
            rows[0].get_double(5).unwrap(),
            rows[0].get_float(8).unwrap()
        ),
        ("screen", -2.0, -1.0)
    );
    dir.run(&["light.seed=3", "device.memory=5 MB"]);
    assert!(
        dir.number("memory.photons") < 5e6
            && fs::read(dir.path("out/hits.parquet")).unwrap() == written
    );
}

#[test]
fn tables_and_placements_come_from_csv_files() {
    let dir = CaseDir::new(BEAM);
    dir.write("dye.csv", "\u{FEFF}# measured\r\nwavelength; refractive_index; absorption_length\r\n600;1.33;300\r\n400;1.33;100\r\n\r\n");
    dir.write("places.csv", "channel,x,y,z,r00,r01,r02,r10,r11,r12,r20,r21,r22\n7,0,0,2000,1,0,0,0,1,0,0,0,1\n42,0,0,0,-1,0,0,0,-1,0,0,0,1\n");
    dir.run(&[
        "material.dark_glass={table={file='dye.csv', unit='cm'}}",
        "body.screen.placements={file='places.csv', unit='cm'}",
    ]);
    assert_share(
        "through a metre of dye",
        dir.number("light.fate.detected") as u64,
        400_000,
        f64::exp(-0.5),
    );
    let table =
        SerializedFileReader::new(fs::File::open(dir.path("out/hits.parquet")).unwrap()).unwrap();
    assert_eq!(table.get_row_iter(None).unwrap().next().unwrap().unwrap().get_long(3).unwrap(), 42);
}

#[test]
fn photons_that_are_cut_off_or_aborted_raise_a_warning() {
    let dir = CaseDir::new(BEAM);
    dir.run(&["light.max_steps=1", "light.source.laser.photons=10"])
        .expect(0, &["10 photons were still alive", "max_steps"]);
    dir.write("sheet.obj", "v -0.5 -9 -9\nv -0.5 9 -9\nv -0.5 0 9\nf 1 2 3\n");
    let mismatched = "body.wrong={shape={type='mesh', file='sheet.obj', unit='m'}, inside='water', outside='oil'}";
    dir.run(&["light.source.laser.photons=10", "material.oil.refractive_index=1.33", mismatched])
        .expect(0, &["10 photons were aborted", "`block`"]);
}

#[test]
fn the_example_tank_loses_no_photon() {
    let dir = CaseDir::new(include_str!("../../examples/water_tank.toml"));
    dir.run(&["light.source.flash.photons=20000"]);
    assert_eq!(
        ["escaped", "aborted", "alive"].map(|fate| dir.number(&format!("light.fate.{fate}"))),
        [0.0; 3]
    );
    assert!(dir.path("out/pictures/arrival.png").exists());
}

#[test]
fn the_extinction_coefficient_is_interpolated_linearly() {
    let dir = CaseDir::new(BEAM);
    dir.write("k.yml", "DATA:\n  - type: tabulated nk\n    data: |\n      0.3 1.33 1e-7\n      0.4 1.33 0\n      0.8 1.33 2e-7\n");
    for (nanometres, k) in [(330.0, 7e-8), (400.0, 0.0), (500.0, 5e-8)] {
        dir.run(&[
            "material.dark_glass={table={file='k.yml'}}",
            "light.source.laser.photons=20000",
            &format!("light.source.laser.wavelength={nanometres} nm"),
        ]);
        let through = f64::exp(-4.0 * std::f64::consts::PI * k / (nanometres * 1e-9));
        assert_share("through a metre", dir.number("light.fate.escaped") as u64, 20_000, through);
    }
}

/// The warnings of a run of ten photons with these changes.
fn warnings(dir: &CaseDir, options: &[&str]) -> String {
    let quick = [
        "light.source.laser.photons=10",
        "light.source.laser.direction=[-1,0,0]",
        "light.output.pictures=false",
    ];
    dir.run(&[&quick, options].concat());
    dir.summary("warnings").to_string()
}

#[track_caller]
fn assert_all_in(text: &str, words: &[&str]) {
    words.iter().for_each(|word| assert!(text.contains(word), "expected `{word}` in: {text}"));
}

#[test]
fn each_ambiguous_csv_file_raises_a_warning_with_its_line() {
    let dir = CaseDir::new(BEAM);
    let options = [
        "body.screen.placements={file='places.csv', unit='mm'}",
        "material.water={table={file='water.csv'}}",
        "light.source.laser.wavelength={file='lamp.csv'}",
        "light.source.list={type='list', file='list.csv'}",
        "light.source.steps={type='steps', file='steps.csv'}",
        "light.daq={}",
        "light.likelihood={observed='seen.csv', time={from=0, to='9 ns', bin='1 ns'}}",
    ];
    let write = |[point, comma]: [&str; 2]| {
        dir.write("places.csv", format!("x;y;z\n{point};0;0\n"));
        dir.write("water.csv", format!("wavelength;refractive_index\n300;1\n600;{comma}\n"));
        dir.write("lamp.csv", format!("wavelength_nm\tdensity\n400\t{point}\n500\t1\n"));
        dir.write("list.csv", format!("x;y;z;dx;dy;dz;wavelength_nm\n-{point};0;0;1;0;0;500\n"));
        dir.write("steps.csv", format!("x;y;z;end_x;end_y;end_z;beta\n-{comma};0;0;-1;0;0;0\n"));
        dir.write("seen.csv", format!("channel;time_ns\n0;{point}\n"));
    };
    write(["1.2000", "1,20"]);
    let clear = warnings(&dir, &options);
    assert!(!clear.contains(".csv"), "{clear}");
    write(["1.200", "1,200"]);
    dir.write("seen.csv", "channel;time_ns\n0;1.200\n#N/A;\n");
    dir.write("places.csv", ";x;y;z\n0;1.200;0;0\n#1;-5000;0;0\n");
    assert_all_in(
        &warnings(&dir, &options),
        &[
            "places.csv:2: the point in `1.200` was read as a decimal mark",
            "places.csv:3: this row starts with `#` and has as many cells as the header, so it was read",
            "water.csv:3: the comma in `1,200`",
            "lamp.csv:2",
            "list.csv:2",
            "steps.csv:2",
            "seen.csv:2",
            "seen.csv:3: this row starts with `#`",
        ],
    );
}

#[test]
fn an_stl_file_that_is_longer_than_its_count_raises_a_warning() {
    let dir = CaseDir::new(BEAM);
    let corners = [[0.0f32, 0.0, 0.0], [-2.0, 9.0, 0.0], [-2.0, -9.0, 9.0], [-2.0, -9.0, -9.0]];
    let record = [bytemuck::cast_slice(&corners), &[0u8; 2][..]].concat();
    for (rest, words) in [
        (&record[..], "holds 2, which were all read"),
        (&(0..60).collect::<Vec<u8>>(), "the 60 bytes after"),
    ] {
        dir.write("part.stl", [&[0; 80][..], &[1, 0, 0, 0], &record, rest].concat());
        let text = warnings(&dir, &["body.screen.shape={type='mesh', file='part.stl', unit='m'}"]);
        assert_all_in(&text, &["part.stl", words]);
    }
}

#[test]
fn steps_in_millimetres_without_a_unit_in_the_header_raise_a_warning() {
    let dir = CaseDir::new(BEAM);
    let mut text = ["x,y,z,end_x,end_y,end_z", "x_mm,y_mm,z_mm,end_x_mm,end_y_mm,end_z_mm"]
        .into_iter()
        .map(|names| {
            dir.write(
                "steps.csv",
                format!("{names},beta\n100,0,0,101,0,0,0.1\n0,-200,0,0,-201,0,0.1\n"),
            );
            warnings(&dir, &["light.source.steps={type='steps', file='steps.csv'}"])
        });
    assert_all_in(&text.next().unwrap(), &["2 of its 2 steps lie outside the scene", "x_mm"]);
    assert_eq!(text.next().unwrap(), "[]");
}

#[test]
fn keys_that_can_have_no_effect_raise_a_warning() {
    let dir = CaseDir::new(BEAM);
    let keys = [
        "material.water.reemission={probability=1, wavelength='600 nm'}",
        "material.water.scattering={length=[['300 nm', inf], ['700 nm', inf]], g=0.5}",
        "material.water.matter=water",
        "material.water.scintillation={yield='1 1/MeV', wavelength='500 nm'}",
        "surface.sensor.roughness=0.1",
        "light.weights=true",
    ];
    let ineffective = [
        "material.dark_glass={refractive_index=1.5}",
        "surface.sensor={absorb=1}",
        "light.source.laser.power=1",
    ];
    let text = warnings(&dir, &[&ineffective[..], &keys].concat());
    for key in keys.iter().chain(&ineffective[2..]) {
        assert_all_in(&text, &[&format!("{}: this has no effect", key.split('=').next().unwrap())]);
    }
    let remedies = [
        "material.water.absorption_length=9",
        "material.water.scattering.length=9",
        "surface.sensor.detect=0.5",
        "light.source.gun={type='gun', particle='e-', energy='0.1 MeV', position=[-1, 0, 0]}",
    ];
    let text = warnings(&dir, &[&keys[..], &remedies].concat());
    assert!(!text.contains("no effect"), "{text}");
}

#[test]
fn equality_operators_work_on_the_host_and_in_a_kernel() {
    let dir = CaseDir::new(BEAM);
    dir.run(&[
        "material.dark_glass={refractive_index='1 != 2', cell=0.25, absorption_length='if(2 == floor(4 * x), 0.25, 1e9 * (x != 7))'}",
        "material.water.refractive_index=2 == 2",
        "light.source.laser.photons=20000",
    ]);
    assert_share(
        "through one cell",
        dir.number("light.fate.escaped") as u64,
        20_000,
        f64::exp(-1.0),
    );
}
