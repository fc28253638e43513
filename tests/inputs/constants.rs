//! Optical constants in the YAML format of the refractiveindex.info database.

use schlieren::photon::OpticalConstants;

use super::*;

fn read(data: &str) -> schlieren::Result<OpticalConstants> {
    let text = format!(
        "# A comment\nREFERENCES: \"A: <b>1</b>\nand B\"\nDATA:\n{data}\nSPECS:\n  n_is_absolute: false\n  list:\n    - type: other\n"
    );
    OpticalConstants::read(&saved("glass.yml", text.replace('\n', "\r\n")).0)
}

fn formula(number: u32, coefficients: &str) -> String {
    format!(
        "  - type: formula {number}\n    wavelength_range: 0.4 2.5\n    coefficients: {coefficients}\n"
    )
}

#[test]
fn formulas_give_the_published_indices_of_silica_a_glass_and_air() {
    for (number, coefficients, index, within) in [
        // The sources are Malitson 1965, Schott's N-BK7 data sheet and Ciddor 1996. Each index is
        // at the helium d line, and the tolerance is its last digit.
        (1, "0 0.6961663 0.0684043 0.4079426 0.1162414 0.8974794 9.896161", 1.45846, 1e-5),
        (
            2,
            "0 1.03961212 0.00600069867 0.231792344 0.0200179144 1.01046945 103.560653",
            1.51680,
            1e-5,
        ),
        (6, "0 0.05792105 238.0185 0.00167917 57.362", 1.0002772, 1e-7),
    ] {
        let found = read(&formula(number, coefficients)).unwrap().refractive_index.unwrap();
        assert_near(coefficients, found.at(587.56e-9), index, within);
    }
}

#[test]
fn the_other_formulas_agree_with_sums_by_hand_at_two_micrometres() {
    for (number, coefficients, index) in [
        (3, "2 0.25 2 4 -2", (2.0f64 + 1.0 + 1.0).sqrt()),
        (4, "1 0.5 2 0.1 2 3 0 10 1 0.25 3", (1.0f64 + 2.0 / 3.99 - 0.5 + 2.0).sqrt()),
        (5, "1.4 0.2 -2 0.16 -4", 1.46),
        (7, "1.5 0.3972 0 0.01 0.001 0.0001", 1.5 + 0.1 + 0.04 + 0.016 + 0.0064),
        (8, "0.1 0.099 0.04 0.0125", 2f64.sqrt()),
        (9, "2 0.39 0.1 0.5 1 1", (2.0f64 + 0.1 + 0.25).sqrt()),
    ] {
        // Linear interpolation between two rows is off by at most h² n'' / 8, for a spacing h.
        let found = read(&formula(number, coefficients)).unwrap().refractive_index.unwrap();
        assert_near(coefficients, found.at(2e-6), index, 2e-6);
    }
}

#[test]
fn tables_give_the_index_and_the_absorption_length() {
    let both = read("  - type: tabulated nk\n    data: |\n      0.6 1.3 1e-6\n      0.4 1.4 0\n      0.5 1.3 1e-8\n      0.5 1.4 1e-8\n      1e7 9 0.1").unwrap();
    let (index, length) = (both.refractive_index.unwrap(), both.absorption_length.unwrap());
    assert_near("index", index.at(450e-9), 1.375, 1e-12);
    assert_near("length", length.at(600e-9), 0.6 / (4.0 * std::f64::consts::PI), 1e-12);
    assert_eq!(length.at(400e-9), f64::INFINITY);
    assert_near(
        "halfway from k = 0",
        length.at(450e-9),
        90.0 / (4.0 * std::f64::consts::PI),
        1e-11,
    );
    let k = "  - type: tabulated k\n    data: |\n      0.4 1e-8\n      0.6 1e-6\n";
    assert!(
        read(&(formula(5, "1.5") + k))
            .is_ok_and(|own| own.refractive_index.and(own.absorption_length).is_some())
    );

    assert_refused(read(&k.repeat(2)), "glass.yml:9: k is given twice");
    assert_refused(read(&k.replace(" k", " nk")), "needs 3 numbers");
    assert_refused(read(&k.replace(" k", " n2")), "the type `tabulated n2`");
    assert_refused(read(&formula(2, "0 1 0.25")), "no index at 400 nm");
    assert_refused(read(&"  - ".repeat(100_000)), "not as a list");
    assert_refused(read(&format!("  - {}", "[".repeat(100_000))), "glass.yml");
    assert_refused(read(""), "no list `DATA`");
}
