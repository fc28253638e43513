//! Refined and sparse grids, and blocks across any axis.

use super::fields::array;
use super::parallel::{assert_matches_single_device, same_device_twice};
use super::*;
use crate::common::assert_near;

const ROD: [&str; 5] = [
    "body.rod.shape={type='circle', center=[0.007, 0.005], radius=0.001}",
    "flow.refine.rod={body='rod', distance='1.5 mm', cell='0.5 mm'}",
    "flow.force.rod={}",
    "flow.stop={steps=20}",
    "flow.precision=f64",
];

#[test]
fn a_check_lists_and_draws_the_levels() {
    let (dir, mut arguments) = (CaseDir::new(CHANNEL), vec!["check", "case.toml", "--out", "out"]);
    arguments.extend(ROD.iter().flat_map(|&own| ["--set", own]));
    let stdout = dir.call(&arguments).expect(0, &[]).stdout;
    let level = stdout.lines().find(|line| line.starts_with("level 1")).expect(&stdout);
    assert!(level.contains("fluid cells of 5e-4 m in ") && level.contains("kB"), "{level}");
    assert!(dir.path("out/geometry/levels_xy.png").exists());
}

#[test]
fn two_blocks_across_either_axis_write_the_bytes_of_one() {
    for axis in ["x", "y"] {
        let (dir, axes) = (CaseDir::new(CHANNEL), format!("device.axes=['{axis}']"));
        let stdout = dir.run(&[&ROD[..], &[&same_device_twice(), &axes]].concat()).stdout;
        assert!(stdout.contains(&format!("2, cut across {axis}")), "{stdout}");
        assert_matches_single_device(&dir, CHANNEL, &ROD, true);
    }
}

#[test]
fn blocks_of_cells_fill_a_domain_that_the_stride_does_not_divide() {
    let dir = CaseDir::new(CHANNEL);
    let zone = "flow.refine.end={shape={type='box', min=[0.013, 0.004], max=[1, 1]}, cell=5e-4}";
    dir.run(&[zone, ROD[3], ROD[4], "flow.output.stride=3"]);
    let file = "fields/flow_000000020.vtu";
    assert!(fs::read_to_string(dir.path("out/fields.pvd")).unwrap().contains(file));
    let points = array(&dir, file, "position");
    let last = |k: usize| points.iter().skip(k).step_by(3).copied().fold(0.0, f64::max);
    assert_near("the last x", last(0), 0.02, 1e-12);
    assert_near("the last y", last(1), 0.01, 1e-12);
    // Of 7 x 4 blocks, 3 x 2 are divided. Those at the upper wall are one cell high, as are their
    // children.
    assert_eq!(array(&dir, file, "pressure").len(), 7 * 4 - 3 * 2 + 6 * 3);
}

#[test]
fn a_sparse_grid_has_the_results_of_a_dense_one_in_less_memory() {
    let bank = [
        "flow.size=[0.02, 0.2]",
        "body.bank.shape={type='box', min=[-1, 0.01], max=[1, 1]}",
        ROD[3],
    ];
    let [dense, sparse] = ["flow.sparse=false", "flow.sparse=true"].map(|choice| {
        let dir = CaseDir::new(CHANNEL);
        dir.run(&[&bank[..], &[choice]].concat());
        dir
    });
    assert_eq!(sparse.rows("probes/axis.csv"), dense.rows("probes/axis.csv"));
    assert!(sparse.number("memory.populations") < 0.3 * dense.number("memory.populations"));
    assert_eq!(
        (sparse.summary("flow.sparse"), sparse.number("flow.updated_cells")),
        (true.into(), 200.0)
    );
    assert_near(
        "the rates' ratio",
        sparse.number("flow.mlups") / sparse.number("flow.fluid_mlups"),
        20.0,
        1e-9,
    );
    let both = ["flow.sparse=true", "flow.storage=moments", "--overwrite"];
    dense.try_run(&both).expect(2, &["flow.sparse", "cannot be sparse"]);
}
