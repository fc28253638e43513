//! No key is accepted and then ignored.

use std::collections::HashSet;

use serde_json::json;

use super::*;

/// The fixtures allow no other value for these keys.
const FIXED: [&str; 10] = [
    "format",
    "type",
    "file",
    "observed",
    "function",
    "ignore",
    "outside",
    "body",
    "descriptor",
    "columns",
];

impl Fixture {
    /// Returns all output of a run or a rendering, except the parts that repeat the case or depend
    /// on timing.
    fn outcome(
        &self,
        document: &Json,
        is_picture: bool,
    ) -> schlieren::Result<BTreeMap<PathBuf, Vec<u8>>> {
        let (case, out) = (self.read(document)?, self.path("out"));
        let _ = fs::remove_dir_all(&out);
        if is_picture {
            return case.render(&common::device(), out.join("view.png")).map(|()| contents(&out));
        }
        let summary = Run::new(&case, &common::device(), &out).start()?;
        let mut summary: Json = serde_json::from_str(&summary.to_string()).unwrap();
        for pointer in [
            "/case",
            "/seconds",
            "/seed",
            "/memory",
            "/warnings",
            "/flow/mlups",
            "/flow/fluid_mlups",
            "/light/photons_per_second",
        ] {
            summary.pointer_mut(pointer).map(Json::take);
        }
        let mut files = contents(&out);
        files.retain(|path, _| {
            !["report.html", "checkpoint.bin", "light_checkpoint.npz", ".schlieren-files"]
                .iter()
                .any(|name| path.ends_with(name))
        });
        files.insert(out.join("summary.json"), summary.to_string().into());
        Ok(files)
    }
}

/// Returns other values of the same kind, the nearest first.
fn alternatives(value: &Json, property: &Json, words: &[Json]) -> Vec<Json> {
    let scaled = |number: f64| {
        [1.25, 0.8, -1.0, 5.0, 0.2]
            .map(|factor| if number == 0.0 { 0.1 * factor } else { factor * number })
    };
    match value {
        Json::Bool(truth) => vec![json!(!truth)],
        Json::Number(number) => match number.as_i64() {
            Some(whole) => [whole + 1, whole - 1, 2 * whole, whole / 2].map(Json::from).into(),
            None => scaled(number.as_f64().unwrap()).map(Json::from).into(),
        },
        Json::String(text) => {
            let listed = property["enum"].as_array().or(property["anyOf"][0]["enum"].as_array());
            let quantity =
                text.split_once(' ').and_then(|(number, unit)| Some((number.parse().ok()?, unit)));
            match quantity.filter(|parts| !parts.1.starts_with(['*', '/', '+'])) {
                Some((number, unit)) => {
                    scaled(number).map(|own| json!(format!("{own} {unit}"))).into()
                }
                None => [listed.map_or(words, Vec::as_slice), &[json!(format!("1.25 * ({text})"))]]
                    .concat(),
            }
        }
        Json::Array(items) if property["items"]["type"] == "string" => {
            vec![items.get(1..).map_or(json!(["speed"]), |rest| json!(rest))]
        }
        Json::Array(items) => {
            let with = |index: usize, item| {
                Json::from_iter([&items[..index], &[item], &items[index + 1..]].concat())
            };
            let changed = |index: usize| {
                alternatives(&items[index], &Json::Null, words)
                    .into_iter()
                    .map(move |item| with(index, item))
            };
            (0..items.len()).flat_map(changed).collect()
        }
        _ => Vec::new(),
    }
}

/// Tries each key with other values, until one changes the results or all have been refused. The
/// `skipped` ones are tried in another fixture, unless a comment says otherwise.
#[track_caller]
fn assert_each_key_has_an_effect(name: &str, skipped: &[&str]) {
    let (fixture, mut seen, mut ineffective) = (Fixture::open(name), HashSet::new(), Vec::new());
    let names =
        ["material", "surface", "body"].iter().filter_map(|key| fixture.document[key].as_object());
    let mut words = Vec::from_iter(names.flat_map(|table| table.keys()).map(|name| json!(name)));
    words.extend(["cm", "mm", "#aa0000", "second", "pressure"].map(Json::from));
    let mut baselines = [None, None];
    for Key { pointer, table, property } in keys_of(&fixture.document).unwrap() {
        let (value, (parent, key)) =
            (fixture.document.pointer(&pointer).unwrap(), pointer.rsplit_once('/').unwrap());
        let kind = fixture.document.pointer(&format!("{parent}/type")).map(Json::to_string);
        let is_table = value.is_object() || value[0].is_object();
        if is_table
            || skipped.iter().any(|start| pointer.starts_with(start))
            || !seen.insert((table, key.to_owned(), kind))
        {
            continue;
        }
        let is_picture = pointer.starts_with("/render");
        let baseline = baselines[usize::from(is_picture)].get_or_insert_with(|| {
            let [first, again] =
                [(); 2].map(|()| fixture.outcome(&fixture.document, is_picture).unwrap());
            assert!(first == again, "{name} gives other results each time");
            first
        });
        let mut is_accepted = false;
        let matters = alternatives(value, &property, &words)
            .into_iter()
            .filter(|other| other != value)
            .any(|other| {
                let mut document = fixture.document.clone();
                *document.pointer_mut(&pointer).unwrap() = other;
                fixture
                    .outcome(&document, is_picture)
                    .inspect(|_| is_accepted = true)
                    .is_ok_and(|files| files != *baseline)
            });
        if !matters && (is_accepted || !FIXED.contains(&key)) {
            ineffective.push((
                pointer.clone(),
                if is_accepted { "has no effect" } else { "needs a valid value to try" },
            ));
        }
    }
    assert_eq!(ineffective, []);
}

const GRID: [&str; 5] =
    ["/flow/size", "/flow/cell", "/flow/viscosity", "/flow/speed", "/flow/faces/x_min/type"];

#[test]
fn each_key_of_a_2d_flow_has_an_effect() {
    // The memory budget and the shares change no result; `command::invalid_input` and
    // `command::parallel` show their effect. In 2D a sphere gives the same cross-section as the
    // circle.
    assert_each_key_has_an_effect(
        "0.1/plane.toml",
        &["/device", "/body/rod/shape/type", "/flow/kernel/sponge/shape/type"],
    );
}

#[test]
fn each_key_of_a_long_flow_has_an_effect() {
    // `command::restart` tests the intermediate checkpoints. An oscillating inlet is never steady.
    let elsewhere = ["/body", "/flow/faces", "/flow/output", "/flow/stop", "/flow/checkpoint"];
    assert_each_key_has_an_effect("0.1/swing.toml", &[GRID, elsewhere].concat());
}

#[test]
fn each_key_of_a_3d_flow_has_an_effect() {
    assert_each_key_has_an_effect("0.1/volume.toml", &GRID);
}

#[test]
fn each_key_of_a_detector_has_an_effect() {
    // The batch size must change no result, which `photon::transport` shows.
    assert_each_key_has_an_effect(
        "0.1/light.toml",
        &["/light/batch", "/body/tank/inside", "/light/medium"],
    );
}

#[test]
fn each_key_of_a_light_map_has_an_effect() {
    assert_each_key_has_an_effect(
        "0.1/map.toml",
        &["/material", "/body/ball/surface", "/light/output"],
    );
}

#[test]
fn each_key_of_a_turbid_medium_has_an_effect() {
    assert_each_key_has_an_effect(
        "0.1/turbid.toml",
        &["/light/medium", "/light/source/laser/wavelength"],
    );
}

#[test]
fn each_key_of_a_coupled_case_has_an_effect() {
    let elsewhere = [
        "/flow/faces",
        "/flow/output",
        "/flow/probe",
        "/light/source",
        "/light/output",
        "/light/medium",
    ];
    assert_each_key_has_an_effect("0.1/both.toml", &[&GRID[..], &elsewhere].concat());
}

#[test]
fn each_key_of_a_periodic_body_has_an_effect() {
    let elsewhere = ["/flow/faces", "/flow/output", "/flow/stop/time", "/body/post/shape"];
    assert_each_key_has_an_effect("0.2/wrapped.toml", &[&GRID[..], &elsewhere].concat());
}

#[test]
fn each_key_of_a_turbulent_flow_has_an_effect() {
    // `command::turbulence` tests the preset, the wall model and the stop at an error.
    let elsewhere = [
        "/body/post/shape",
        "/flow/stop",
        "/flow/force",
        "/flow/turbulence",
        "/flow/wall_model",
        "/flow/output/fields",
        "/flow/output/pictures",
    ];
    let types = ["/flow/faces/x_max/type", "/flow/faces/y_min/type", "/flow/faces/y_max/type"];
    assert_each_key_has_an_effect("0.2/turbulent.toml", &[&GRID[..], &elsewhere, &types].concat());
}

#[test]
fn each_key_of_a_boolean_has_an_effect() {
    assert_each_key_has_an_effect("0.2/carved.toml", &["/flow"]);
}

#[test]
fn each_key_of_voxels_has_an_effect() {
    // Any other size is refused, since it does not fit the file.
    let elsewhere = ["/material", "/light", "/body/scan/shape/size"];
    assert_each_key_has_an_effect("0.2/labelled.toml", &elsewhere);
}

#[test]
fn each_key_of_smooth_normals_has_an_effect() {
    let elsewhere = ["/material", "/light", "/body/bead/shape", "/body/lens/part/rod/shape"];
    let materials = ["/body/bead/inside", "/body/lens/part/rod/inside"];
    assert_each_key_has_an_effect("0.2/smoothed.toml", &[&elsewhere[..], &materials].concat());
}

#[test]
fn each_key_of_an_inline_mesh_has_an_effect() {
    let elsewhere = ["/material", "/surface", "/light", "/body/plate/surface"];
    assert_each_key_has_an_effect("0.2/inline.toml", &elsewhere);
}

#[test]
fn each_key_of_a_gdml_detector_and_of_its_surfaces_has_an_effect() {
    // A material without an index and an amended one allow no other value. `command::gdml` tests them.
    let fixed = ["/material/steel", "/material/plastic/amend", "/surface/foil/amend"];
    let elsewhere = ["/light", "/body/south/part/pane/inside", "/body/south/part/pane/shape"];
    assert_each_key_has_an_effect("0.2/geant4.toml", &[fixed, elsewhere].concat());
}

#[test]
fn each_key_of_a_laboratorys_sources_and_read_outs_has_an_effect() {
    // `command::long_light` tests the checkpoints and the stop. The first three allow no other value.
    let fixed = ["/surface/diode/absorb", "/light/sensitivity/left/detector", "/light/stop/result"];
    let elsewhere = [
        "/body",
        "/material/air",
        "/material/milk/refractive_index",
        "/surface/diode/detect",
        "/light/medium",
        "/light/checkpoint",
        "/light/output/pictures",
    ];
    // With a profile and no size, a flat emitter is a point.
    let same = ["/light/source/luminaire/type"];
    assert_each_key_has_an_effect("0.2/lab.toml", &[&fixed[..], &elsewhere, &same].concat());
}

#[test]
fn each_key_of_openings_and_of_tables_in_time_has_an_effect() {
    // None of the units that are tried is that of a flow rate.
    let unit = "/flow/opening/heart/flow_rate/unit";
    let elsewhere =
        ["/flow/faces", "/flow/output", "/flow/stop", "/flow/scalar", "/flow/density", unit];
    assert_each_key_has_an_effect(
        "0.2/artery.toml",
        &[&GRID[..2], &GRID[3..], &elsewhere].concat(),
    );
}

#[test]
fn each_key_of_a_motion_and_of_a_solid_that_conducts_has_an_effect() {
    let elsewhere = [
        "/flow/faces",
        "/flow/output",
        "/flow/stop",
        "/flow/density",
        "/body/paddle/shape",
        "/body/flap/shape",
        "/body/chip/shape",
    ];
    assert_each_key_has_an_effect(
        "0.2/stirred.toml",
        &[&GRID[..2], &GRID[3..], &elsewhere].concat(),
    );
}
