use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::RowAccessor;

use super::*;
use crate::common::{assert_near, assert_share};

#[test]
fn the_fresnel_reflection_arrives_on_time_and_each_hit_is_written() {
    let desk = Desk::with(BEAM);
    desk.run(&["light.seed=3"]);
    let fates: HashMap<String, u64> = serde_json::from_value(desk.summary("light.fate")).unwrap();
    assert_eq!((fates.values().sum::<u64>(), desk.number("seed")), (400_000, 3.0));
    assert_share("detected", fates["detected"], 400_000, (0.17f64 / 2.83).powi(2));
    assert_near("arrival", desk.number("light.arrival_ns.p50"), 3.0 * 1.33 / 0.299_792_458, 1e-4);
    assert_near("centroid", desk.number("light.bodies.screen.centroid.1"), 0.25, 1e-6);

    let written = fs::read(desk.path("out/hits.parquet")).unwrap();
    let table =
        SerializedFileReader::new(fs::File::open(desk.path("out/hits.parquet")).unwrap()).unwrap();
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
    desk.run(&["light.seed=3", "device.memory=5 MB"]);
    assert!(
        desk.number("memory.photons") < 5e6
            && fs::read(desk.path("out/hits.parquet")).unwrap() == written
    );
}

#[test]
fn tables_and_placements_come_from_csv_files() {
    let desk = Desk::with(BEAM);
    desk.write("dye.csv", "\u{FEFF}# measured\r\nwavelength; refractive_index; absorption_length\r\n600;1.33;300\r\n400;1.33;100\r\n\r\n");
    desk.write("places.csv", "channel,x,y,z,r00,r01,r02,r10,r11,r12,r20,r21,r22\n7,0,0,2000,1,0,0,0,1,0,0,0,1\n42,0,0,0,-1,0,0,0,-1,0,0,0,1\n");
    desk.run(&[
        "material.dark_glass={table={file='dye.csv', unit='cm'}}",
        "body.screen.placements={file='places.csv', unit='cm'}",
    ]);
    assert_share(
        "through a metre of dye",
        desk.number("light.fate.detected") as u64,
        400_000,
        f64::exp(-0.5),
    );
    let table =
        SerializedFileReader::new(fs::File::open(desk.path("out/hits.parquet")).unwrap()).unwrap();
    assert_eq!(table.get_row_iter(None).unwrap().next().unwrap().unwrap().get_long(3).unwrap(), 42);
}

#[test]
fn photons_that_are_cut_off_or_aborted_raise_a_warning() {
    let desk = Desk::with(BEAM);
    desk.run(&["light.max_steps=1", "light.source.laser.photons=10"])
        .expect(0, &["10 photons were still alive", "max_steps"]);
    desk.write("sheet.obj", "v -0.5 -9 -9\nv -0.5 9 -9\nv -0.5 0 9\nf 1 2 3\n");
    let lying = "body.wrong={shape={type='mesh', file='sheet.obj', unit='m'}, inside='water', outside='oil'}";
    desk.run(&["light.source.laser.photons=10", "material.oil.refractive_index=1.33", lying])
        .expect(0, &["10 photons were aborted", "`block`"]);
}

#[test]
fn the_example_tank_loses_no_photon() {
    let desk = Desk::with(include_str!("../../examples/water_tank.toml"));
    desk.run(&["light.source.flash.photons=20000"]);
    assert_eq!(
        ["escaped", "aborted", "alive"].map(|fate| desk.number(&format!("light.fate.{fate}"))),
        [0.0; 3]
    );
    assert!(desk.path("out/pictures/arrival.png").exists());
}
