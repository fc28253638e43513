//! The files that ParaView reads.

use super::*;
use crate::common::assert_near;

/// Reads an array of a `.vti` file in double precision, with components varying fastest.
pub fn array(dir: &CaseDir, file: &str, name: &str) -> Vec<f64> {
    let bytes = fs::read(dir.path("out").join(file)).unwrap();
    let start = bytes.windows(7).position(|part| part == b"\"raw\">_").unwrap() + 7;
    let header = String::from_utf8_lossy(&bytes[..start]);
    let line = header.lines().find(|line| line.contains(&format!("Name=\"{name}\""))).expect(name);
    assert!(line.contains("Float64"));
    let offset: usize = line.split('"').nth_back(1).unwrap().parse().unwrap();
    let (length, values) = bytes[start + offset..].split_first_chunk().unwrap();
    let values = values[..u64::from_le_bytes(*length) as usize].as_chunks().0;
    values.iter().map(|&value| f64::from_le_bytes(value)).collect()
}

#[test]
fn a_solid_cell_beside_the_fluid_holds_the_walls_value() {
    let dir = CaseDir::new(CHANNEL);
    let tank = [
        "flow.faces={x_min.type='periodic', x_max.type='periodic', y_min.type='wall', y_max.type='wall'}",
        "body.belt={shape={type='box', min=[-1, -0.01], max=[0.03, 0.003]}, velocity=[1e-3, 0], scalars.heat=5}",
        "flow.scalar.heat={diffusivity=1e-6, initial=0}",
        "flow.acceleration=[0, -1e-4]",
        "flow.precision=f64",
        "flow.average.after=80",
        "flow.stop={steps=5000}",
    ];
    dir.run(&tank);
    let at = |name, components: usize, row: usize| {
        array(&dir, "fields/flow_000005000.vti", name)[components * (20 * row + 7)]
    };
    // The wall lies half a cell below the first centre, in a hydrostatic pressure of 0.1 Pa/m.
    for name in ["pressure", "mean_pressure"] {
        assert_near(name, (at(name, 1, 2) - at(name, 1, 3)) / (0.1 * 0.0005), 1.0, 1e-3);
    }
    assert_eq!([at("heat", 1, 2), at("mean_heat", 1, 2), at("rms_heat", 1, 2)], [5.0, 5.0, 0.0]);
    assert_near("the belt's speed", at("velocity", 3, 2), 1e-3, 1e-12);
    assert_eq!([at("pressure", 1, 1), at("velocity", 3, 1)], [0.0; 2]);
}
