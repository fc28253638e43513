//! Fuzz targets. For any bytes, a parser must return an error or a valid value, and never panic.
//! An error must name its file. Each function takes a scratch folder and returns whether the bytes were accepted.

use std::fs;
use std::path::{Path, PathBuf};

use schlieren::Formula;
use schlieren::case::Case;
use schlieren::gdml::{Gdml, Placement};
use schlieren::lattice::{Checkpoint, Descriptor};
use schlieren::mesh::{LabelOptions, Labels, Mesh, Shape};
use schlieren::photon::{AngularProfile, OpticalConstants, PhotonArrays, Step};
use schlieren::units::{Dimension, Unit, quantity};

use crate::common::damage::{accepted, sealed};

fn file(folder: &Path, name: &str, bytes: &[u8]) -> PathBuf {
    fs::write(folder.join(name), bytes).unwrap();
    folder.join(name)
}

pub fn mesh(folder: &Path, bytes: &[u8]) -> bool {
    let name = if bytes.starts_with(b"v") { "mesh.obj" } else { "mesh.stl" };
    let Some(mut mesh) = accepted(Mesh::read(file(folder, name, bytes)), name) else {
        return false;
    };
    mesh.repair();
    assert!(mesh.vertices().as_flattened().iter().all(|c| c.is_finite()));
    assert!(mesh.triangles().as_flattened().iter().all(|&n| (n as usize) < mesh.vertices().len()));
    Shape::from(mesh.capped()).is_closed();
    true
}

pub fn unit(_: &Path, bytes: &[u8]) -> bool {
    let text = String::from_utf8_lossy(bytes);
    if let Ok(unit) = Unit::parse(&text) {
        assert!(unit.to_si(1.0).is_finite() && unit.to_si(1.0) > 0.0, "{text}");
    }
    let read = [Dimension::LENGTH, Dimension::DENSITY, Dimension::TEMPERATURE]
        .map(|own| quantity(&text, own));
    read.iter().flatten().inspect(|value| assert!(value.is_finite())).count() > 0
}

pub fn formula(_: &Path, bytes: &[u8]) -> bool {
    let Ok(formula) = Formula::parse_with(&String::from_utf8_lossy(bytes), &["heat"]) else {
        return false;
    };
    let value = formula.evaluate([0.3, -2.0, 0.0], 1.5);
    assert!(formula.constant().is_none_or(|constant| constant == value || value.is_nan()));
    !formula.to_string().is_empty()
}

pub fn table(folder: &Path, bytes: &[u8]) -> bool {
    let name = match bytes {
        [b'P', b'K', ..] => "list.npz",
        [b'P', b'A', b'R', b'1', ..] => "list.parquet",
        [b'D', b'A', ..] => {
            return OpticalConstants::read(file(folder, "glass.yml", bytes)).is_ok();
        }
        [b'I', b'E', ..] => {
            let profile = AngularProfile::read_ies(file(folder, "lamp.ies", bytes));
            return accepted(profile, "lamp.ies")
                .inspect(|own| assert!(own.flux().is_finite()))
                .is_some();
        }
        _ => "list.csv",
    };
    let list = PhotonArrays::read(file(folder, name, bytes), &["note"]);
    let Some(list) = accepted(list, name) else { return false };
    assert_eq!(list.position.nrows(), list.wavelength.len());
    assert!(list.position.iter().chain(&list.wavelength).all(|value| value.is_finite()));
    true
}

pub fn steps(folder: &Path, bytes: &[u8]) -> bool {
    let steps = accepted(Step::read(file(folder, "steps.csv", bytes), &[]), "steps.csv");
    steps.inspect(|own| assert!(!format!("{own:?}").contains("NaN"), "{own:?}")).is_some()
}

pub fn checkpoint(folder: &Path, bytes: &[u8]) -> bool {
    let checkpoint = Checkpoint::open(file(folder, "checkpoint.bin", &sealed(bytes)));
    let Some(checkpoint) = accepted(checkpoint, "checkpoint.bin") else { return false };
    assert!(checkpoint.notes().len() < bytes.len());
    true
}

pub fn case(folder: &Path, bytes: &[u8]) -> bool {
    let path = file(folder, "case.toml", bytes);
    Descriptor::read(&path).is_ok() | Case::read(&path).is_ok()
}

pub fn labels(folder: &Path, bytes: &[u8]) -> bool {
    let name = match bytes {
        [0x93, ..] => "labels.npy",
        [b'I' | b'M', ..] => "labels.tif",
        _ => "labels.nii",
    };
    let options = LabelOptions::new().cell([1.0; 3]);
    let labels = accepted(Labels::read(file(folder, name, bytes), &options), name);
    labels.inspect(|own| assert!(!own.labels().is_empty())).is_some()
}

pub fn gdml(folder: &Path, bytes: &[u8]) -> bool {
    let detector = Gdml::read(file(folder, "detector.gdml", bytes));
    let Some(detector) = accepted(detector, "detector.gdml:") else { return false };
    for volume in detector.volumes() {
        let placed = |own: &Placement| volume.shape().transformed(&own.transform()).bounds();
        let mut corners = volume.placements().iter().map(placed).flat_map(|own| [own.min, own.max]);
        assert!(
            corners.all(|corner| corner.iter().all(|own| own.is_finite())),
            "{}",
            volume.name()
        );
    }
    accepted(detector.scene(), "detector.gdml:").is_some()
}
