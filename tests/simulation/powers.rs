//! Powers count each photon's energy.

use super::*;

/// A lamp in the middle of a block that absorbs all of its light.
const BLOCK: &str = r#"
format = 1
material.dye = { refractive_index = 1, absorption_length = [["400 nm", "1 mm"], ["800 nm", "1 mm"]] }
light.medium = "dye"
light.domain = { from = [-1, -1, -1], to = [1, 1, 1], material = "dye" }
light.grid = { from = [-1, -1, -1], to = [1, 1, 1], cells = [2, 1, 1] }
light.source.blue = { type = "point", position = [-0.5, 0, 0], wavelength = "400 nm", photons = 1e5, power = 1 }
"#;

/// The watts in the two halves of the block. Those of 1e5 exponential flights scatter by 0.3 %.
#[track_caller]
fn assert_heats(case: CaseBuilder, expected: [f64; 2]) {
    let mut simulation = simulate(&case.build().unwrap());
    let heat = &simulation.trace().unwrap().absorbed_power.as_ref().unwrap().value;
    for (found, expected) in heat.iter().zip(expected) {
        assert_near("heat", 4.0 * found, expected, 4.0 * 0.0032 * expected);
    }
}

#[test]
fn the_energy_that_a_shifted_photon_loses_is_heat() {
    for weights in ["light.weights=false", "light.weights=true"] {
        let case = CaseBuilder::text(BLOCK).set(weights);
        let case = case.set("material.dye.absorption_length=[[4e-7, 1e-3], [8e-7, 1e12]]");
        let case = case.set("material.dye.reemission={probability=0.9, wavelength='800 nm'}");
        let mut simulation = simulate(&case.build().unwrap());
        let heat = simulation.run().unwrap().number("light.grid.absorbed_power").unwrap();
        assert_near("heat", heat, 1.0 - 0.9 * 400.0 / 800.0, 4.0 * 0.0032);
    }
}

#[test]
fn each_lamp_gives_its_power_whatever_its_colour_and_its_photons() {
    let red = "{type='point', position=[0.5,0,0], wavelength='800 nm', photons=2e5, power=0.25}";
    assert_heats(CaseBuilder::text(BLOCK).set(format!("light.source.red={red}")), [1.0, 0.25]);
}

#[test]
fn a_listed_photon_counts_by_its_weight_and_its_energy() {
    let folder = tempfile::tempdir().unwrap();
    let rows = "-0.5 0 0 0 0 1 400 30\n0.5 0 0 0 0 1 800 20\n".repeat(100_000);
    fs::write(folder.path().join("rays.txt"), rows).unwrap();
    let columns = "['x', 'y', 'z', 'dx', 'dy', 'dz', 'wavelength (nm)', 'weight']";
    let list = format!(
        "light.source={{rays={{type='list', file='{}', columns={columns}, power=2}}}}",
        folder.path().join("rays.txt").display()
    );
    assert_heats(CaseBuilder::text(BLOCK).set(&list), [1.5, 0.5]);
    let summary = simulate(&CaseBuilder::text(BLOCK).set(list).build().unwrap()).run().unwrap();
    assert_eq!(summary.number("light.weight.bulk_absorbed"), Some(1.0));
}
