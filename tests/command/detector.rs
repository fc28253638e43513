//! A detector from the case file: sources from files, the DAQ, PDFs, maps and pictures.

use ndarray::{Array1, Array4, array};
use ndarray_npy::{NpzReader, NpzWriter};
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::RowAccessor;
use schlieren::photon::HistogramArrays;

use super::*;
use crate::common::{assert_near, assert_share};

/// A sphere of water whose whole wall is one channel.
pub const BALL: &str = r#"format = 1
material.water = { refractive_index = 1.33, matter = "water" }
surface.sensor.detect = 1
[body.wall]
shape = { type = "sphere", center = [0, 0, 0], radius = 1 }
surface = "sensor"
placements = [{ position = [0, 0, 0], channel = 17 }]
[light]
medium = "water"
[light.source.flash]
type = "point"
position = [0, 0, 0]
wavelength = "400 nm"
photons = { poisson = 2.5 }
"#;

/// The time of flight from the centre of the sphere to its wall, in nanoseconds.
const FLIGHT: f64 = 1.33 / 0.299_792_458;

fn source(keys: &str) -> String {
    format!("light.source={{own={{{keys}}}}}")
}

#[test]
fn channels_go_to_a_table_a_histogram_and_a_likelihood() {
    let dir = CaseDir::new(BALL);
    let daq = "light.daq={efficiency=0.2, time_spread='1 ns', charge={mean=1, sigma=0.1}}";
    let bins = "light.histogram={time={from='-10 ns', to='20 ns', bins=30}, charge={from=0, to=20, bins=4}}";
    dir.run(&[daq, bins, "light.events=20000"]);
    let table = fs::File::open(dir.path("out/channels.parquet")).unwrap();
    let table = SerializedFileReader::new(table).unwrap();
    let rows: Vec<_> = table.get_row_iter(None).unwrap().map(Result::unwrap).collect();
    assert_share("hit", rows.len() as u64, 20_000, 0.3935);
    assert_eq!(dir.number("light.daq.mean_channels_hit"), rows.len() as f64 / 2e4);
    assert_eq!(
        (rows[0].get_string(2).unwrap().as_str(), rows[0].get_long(3).unwrap()),
        ("wall", 17)
    );
    let histogram = HistogramArrays::open(dir.path("out/histogram.npz")).unwrap();
    assert_eq!((histogram.events, histogram.counts.sum()), (20_000, rows.len() as u32));
    let solids = fs::read_to_string(dir.path("out/solids.csv")).unwrap();
    assert!(
        solids.ends_with(&format!("17,0,{}\n", dir.summary("light.fate.detected"))),
        "{solids}"
    );

    dir.write("seen.csv", format!("channel,time_ns\n17,{FLIGHT}\n"));
    let fit =
        "light.likelihood={observed='seen.csv', time={from='-10 ns', to='20 ns', bin='0.2 ns'}}";
    dir.run(&[daq, fit, "light.daq.takes=100000", "light.source.flash.photons=1"]);
    let expected = -(0.2e9 / std::f64::consts::TAU.sqrt()).ln();
    let within = 4.0 * dir.number("light.likelihood.uncertainty");
    assert_near("-ln L", dir.number("light.likelihood.negative_log"), expected, within);
}

#[test]
fn photon_lists_are_read_from_csv_npz_and_parquet() {
    let dir = CaseDir::new(BALL);
    dir.write("list.csv", "event,x_mm,y,z,dx,dy,dz,wavelength_nm,time_ns,note\n1,500,0,0,1,0,0,400,-3,a\n0,0,0,0,0,0,2,500,1,b\n");
    let mut file = NpzWriter::new_compressed(fs::File::create(dir.path("list.npz")).unwrap());
    let columns = [
        ("x", [0.5, 0.0]),
        ("y", [0.0; 2]),
        ("z", [0.0; 2]),
        ("dx", [1.0, 0.0]),
        ("dy", [0.0; 2]),
        ("dz", [0.0, 1.0]),
        ("wavelength", [4e-7, 5e-7]),
        ("time", [-3e-9, 1e-9]),
    ];
    columns
        .iter()
        .for_each(|(name, values)| file.add_array(*name, &Array1::from(values.to_vec())).unwrap());
    file.add_array("event", &array![1i64, 0]).unwrap();
    file.finish().unwrap();

    dir.try_run(&[&source("type='list', file='list.csv'")]).expect(2, &["`note`", "`ignore`"]);
    for keys in ["file='list.csv', ignore=['note']", "file='list.npz'"] {
        dir.run(&[&source(&format!("type='list', {keys}"))]);
        assert_eq!(dir.number("light.events"), 2.0);
        assert_near("arrival", dir.number("light.arrival_ns.mean"), 0.75 * FLIGHT - 1.0, 0.01);
    }
    // The hits are emitted again where they were detected, and travel to a larger sphere.
    fs::rename(dir.path("out/hits.parquet"), dir.path("list.parquet")).unwrap();
    dir.run(&[&source("type='list', file='list.parquet'"), "body.wall.shape.radius=2"]);
    assert_near("arrival", dir.number("light.arrival_ns.mean"), 1.75 * FLIGHT - 1.0, 0.01);
}

#[test]
fn steps_and_the_gun_make_cherenkov_light_and_scintillation() {
    let dir = CaseDir::new(BALL);
    dir.write("steps.csv", "x,y,z,end_x_cm,end_y,end_z,beta,deposit_keV\n0,0,0,1,0,0,1,500\n");
    let flash = "material.water.scintillation={yield='100 1/MeV', wavelength={mean='420 nm', sigma='9 nm'}, delay={decay='3 ns'}}";
    let count = |name: &str| dir.number(&format!("light.history.{name}"));
    dir.run(&[&source("type='steps', file='steps.csv'"), flash, "light.events=400"]);
    assert_near("Cherenkov", count("cherenkov"), 400.0 * 332.2, 4.0 * 365.0);
    assert_near("scintillation", count("scintillation"), 400.0 * 50.0, 4.0 * 142.0);
    let gun = "type='gun', particle='e-', energy='100 MeV', position=[0,0,0], direction=[0,0,1]";
    dir.run(&[&source(gun), flash]);
    assert_near("scintillation", count("scintillation"), 1e4, 400.0);

    dir.write("steps.csv", "x,y,z,end_x,end_y,end_z,beta\n0,0,0,1,0,0,1\n0,0,0,1,0,0,1.2\n");
    dir.try_run(&[&source("type='steps', file='steps.csv'")]).expect(2, &["steps.csv:3", "`beta`"]);
}

#[test]
fn a_light_map_includes_bulk_absorption() {
    let dir = CaseDir::new(BALL);
    let beam = source("type='beam', direction=[0,0,1], wavelength='400 nm', photons=4e4");
    dir.run(&[
        &beam,
        "material.water.absorption_length=1",
        "light.map={from=[0,0,-0.5], to=[0,0,0.5], points=[1,1,3]}",
    ]);
    let mut file = NpzReader::new(fs::File::open(dir.path("out/light_map.npz")).unwrap()).unwrap();
    let map: Array4<f64> = file.by_name("probability").unwrap();
    assert_eq!(map.dim(), (1, 1, 3, 1));
    for (found, path) in map.iter().zip([1.5, 1.0, 0.5]) {
        assert_share("detected", (found * 4e4).round() as u64, 40_000, f64::exp(-path));
    }
}

#[test]
fn an_event_is_drawn_and_its_tracks_are_written() {
    let dir = CaseDir::new(include_str!("../../examples/cherenkov_ring.toml"));
    dir.write("cherenkov_ring.csv", include_str!("../../examples/cherenkov_ring.csv"));
    dir.run(&["light.events=1", "light.tracks.photons=7"]);
    assert_eq!(
        ["escaped", "aborted"].map(|fate| dir.number(&format!("light.fate.{fate}"))),
        [0.0; 2]
    );
    let tracks = fs::read(dir.path("out/tracks.vtp")).unwrap();
    assert!(String::from_utf8_lossy(&tracks).contains("NumberOfLines=\"7\""));

    let render = |set: &str| {
        let mut command = command();
        command.arg("render").arg(dir.path("case.toml")).arg("--out").arg(dir.path("ring.png"));
        Outcome::of(command.args(["--set", "render.size=[160, 120]", "--set", set]))
    };
    render("render.color_by=time").expect(0, &[]);
    let by_time = fs::read(dir.path("ring.png")).unwrap();
    fs::remove_file(dir.path("ring.png")).unwrap();
    render("render.color_by=charge").expect(0, &[]);
    assert!(by_time.starts_with(b"\x89PNG") && by_time != fs::read(dir.path("ring.png")).unwrap());
    fs::remove_file(dir.path("ring.png")).unwrap();
    render("render.body.tnak.opacity=0").expect(2, &["no such body", "`tank`"]);
}

#[test]
fn numpy_pandas_and_geant4_files_are_read_and_suspicious_values_raise_warnings() {
    let (dir, list) = (CaseDir::new(BALL), source("type='list', file='list.csv'"));
    let names = "x,y,z,dx,dy,dz,wavelength_nm,time,event";
    let geant4: String = names.split(',').map(|name| format!("#column double {name}\n")).collect();
    for header in
        [format!("# {names}\n"), format!(",{names}\n0,"), format!("#separator 44\n{geant4}")]
    {
        dir.write("list.csv", format!("{header}0,0.5,0,0,1,0,400,0,0\n"));
        dir.run(&[&list]);
        assert_near("arrival", dir.number("light.arrival_ns.mean"), FLIGHT / 2.0, 0.01);
    }
    let mut file = NpzWriter::new(fs::File::create(dir.path("list.npz")).unwrap());
    file.add_array("pos_mm", &array![[0f32, 500.0, 0.0]]).unwrap();
    file.add_array("dir", &array![[0u8, 1, 0]]).unwrap();
    file.add_array("wavelengths_nm", &array![400u16]).unwrap();
    file.finish().unwrap();
    dir.run(&[&source("type='list', file='list.npz'")]);
    assert_near("arrival", dir.number("light.arrival_ns.mean"), FLIGHT / 2.0, 0.01);

    dir.write("list.csv", format!("{names}\n0,0,0,0,1,0,400,4,1001\n"));
    dir.run(&[&list]).expect(0, &["as late as 4 s", "makes 1002, of which only 1 have light"]);
    dir.try_run(&["light.daq.time_spread=1.2"]).expect(2, &["1.2 ns"]);
}
