//! Tables as laboratories publish them.

use std::f64::consts::{LN_2, PI};

use super::*;
use crate::common::assert_share;

/// A beam of 500 nm, which is 2.479684 eV, goes through 1 mm of ink onto a sensor.
const CUVETTE: &str = r#"
format = 1
material.air.refractive_index = 1
material.ink.refractive_index = 1
surface.sensor.detect = 1
body.ink = { shape = { type = "box", min = [0, -1, -1], max = ["1 mm", 1, 1] }, inside = "ink" }
body.sensor = { shape = { type = "box", min = [1, -1e-3, -1e-3], max = [2, 1e-3, 1e-3] }, surface = "sensor" }
light.medium = "air"
light.source.laser = { type = "beam", position = [-1, 0, 0], direction = [1, 0, 0], wavelength = "2.479684 eV", photons = 4e4 }
"#;
const PHOTONS: u64 = 40_000;

/// `FILE` in the change stands for a file with this content.
fn case_with(change: &str, content: &str) -> schlieren::Result<Case> {
    let file = tempfile::Builder::new().suffix(".dat").tempfile().unwrap();
    fs::write(&file, content).unwrap();
    let change = change.replace("FILE", &format!("file='{}'", file.path().display()));
    CaseBuilder::text(CUVETTE).set(change).build()
}

#[track_caller]
fn assert_detects(change: &str, content: &str, share: f64) {
    let summary = simulate(&case_with(change, content).unwrap()).run().unwrap();
    assert_share(content, summary.number("light.fate.detected").unwrap() as u64, PHOTONS, share);
}

#[test]
fn coefficients_are_interpolated_as_coefficients() {
    let k = 500e-9 / (4.0 * PI * 1e-3);
    for (keys, content) in [
        ("", "lambda\tmua\n(nm)\t(1/cm)\n400\t0\n600\t20\n".to_owned()),
        ("", "# ink\nwavelength (um)   mua (1/mm)\n 0.6   1.5\n 0.4   0.5\n".to_owned()),
        (", unit='mm'", "wl;mu_a\n400;0,5\n600;1,5\n".to_owned()),
        ("", format!("wavelength,k\n400,0\n500,{k}\n600,0\n")),
        (
            ", columns=['wavelength (nm)', '-', 'mua (1/m)']",
            "A 1999\nnm e mu\n400 7 0\n600 7 2e3\n".to_owned(),
        ),
        (
            ", columns=['-', 'wavelength', 'mua (0.005/cm)']",
            "name nm e\nA 400 0\nB 600 4e3\n".to_owned(),
        ),
        // Hardly any scattered light meets the sensor.
        ("", "wavelength,mus (1/mm),g\n400,0,0.2\n600,2,0.4\n".to_owned()),
        ("", "wavelength,musp (1/mm),g\n400,0,0.5\n600,1,0.5\n".to_owned()),
    ] {
        assert_detects(&format!("material.ink.table={{FILE{keys}}}"), &content, f64::exp(-1.0));
    }
}

#[test]
fn a_quantum_efficiency_by_photon_energy_is_read_with_the_titles_of_the_case() {
    let table = "{FILE, columns=['energy (eV)', 'detect (%)']}";
    let change = format!("surface.sensor={{table={table}, absorb='rest'}}");
    assert_detects(&change, "2.0  10\n2.479684  25\n3.0  30\n", 0.25);
}

#[test]
fn a_length_of_zero_is_opaque_with_weights_too() {
    for weights in ["light.weights=false", "light.weights=true"] {
        let case = CaseBuilder::text(CUVETTE).set("material.ink.absorption_length=0").set(weights);
        let summary = simulate(&case.build().unwrap()).run().unwrap();
        assert_near("absorbed", summary.number("light.materials.ink.absorbed").unwrap(), 1.0, 1e-6);
    }
}

#[test]
fn nothing_is_guessed() {
    for (keys, content, words) in [
        ("", "400 1\n600 2\n", "`columns`"),
        ("", "wavelength mua\n400 1\n600 2\n", "needs the unit"),
        ("", "energy,k\n2,0\n3,0\n", "`energy (eV)`"),
        ("", "wavelength,mus (1/mm)\n400,1\n600,2\n", "without `g`"),
        ("", "wavelength,mua (1/mm),k\n400,1,0\n600,2,0\n", "give one property"),
        (", columns=['wavelength', 'k']", "4.0.0 0\n500 0\n600 0\n", ".dat:1"),
        (", columns=['wavelength', 'k']", "400 0 1\n600 0 1\n", ".dat:1: `columns` names 2"),
    ] {
        assert_refused(case_with(&format!("material.ink.table={{FILE{keys}}}"), content), words);
    }
}

#[test]
fn a_spectrum_of_power_or_by_energy_is_converted_to_photons() {
    // The means of λ over 400 to 800 nm, with densities of 1, λ, 1/λ² and 1/λ.
    let (flat, by_power, by_energy, by_both) = (600.0, 5600.0 / 9.0, 800.0 * LN_2, 400.0 / LN_2);
    let energies = "1.549802,1\n3.099605,1\n";
    for (titles, rows, mean) in [
        ("wavelength (nm),density (counts)", "400,1\n800,1\n", flat),
        ("wavelength (nm),density (W/m^2/sr/nm)", "0,-0.01\n399.99,0\n400,1\n800,1\n", by_power),
        ("energy (eV),density", energies, by_energy),
        ("energy (eV),density (W/eV)", energies, by_both),
        ("energy (eV),power (W/nm)", energies, by_power),
    ] {
        let case = case_with("light.source.laser.wavelength={FILE}", &format!("{titles}\n{rows}"));
        let mut simulation = simulate(&case.unwrap());
        let hits = simulation.trace().map(drop).and_then(|()| simulation.hits()).unwrap();
        let found = hits.iter().map(|own| f64::from(own.wavelength)).sum::<f64>() / 4e4;
        // The standard deviation is under 116 nm.
        assert_near(titles, 1e9 * found, mean, 4.0 * 116.0 / 200.0);
    }
}
