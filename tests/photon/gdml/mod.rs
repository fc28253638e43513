//! Detectors from GDML, against closed forms and against Geant4.

mod detectors;
mod narrow;
mod solids;

use schlieren::gdml::Gdml;

fn detector_of(text: String) -> Gdml {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    Gdml::read(&file).unwrap()
}
