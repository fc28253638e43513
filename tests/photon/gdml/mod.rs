//! Detectors from GDML, against closed forms and against Geant4.

mod detectors;
mod solids;
