use super::*;
use crate::common::assert_near;

/// The text before the appended data of a `.vti` file, and the bytes of one of its arrays.
fn array(file: &[u8], name: &str) -> (String, Vec<u8>) {
    let start = file.windows(7).position(|window| window == b"\"raw\">_").unwrap() + 7;
    let header = String::from_utf8(file[..start].to_vec()).unwrap();
    let entry = header.split_once(&format!("Name=\"{name}\"")).unwrap().1;
    let offset: usize =
        entry.split_once("offset=\"").unwrap().1.split('"').next().unwrap().parse().unwrap();
    let (size, data) = file[start + offset..].split_first_chunk().unwrap();
    (header, data[..u64::from_le_bytes(*size) as usize].to_vec())
}

#[test]
fn the_vti_file_holds_fields_in_si_with_x_varying_fastest() {
    let dir = CaseDir::new(CHANNEL);
    dir.run(&[
        "flow.size=[0.006, 0.005, 0.004]",
        "flow.faces={x_min.type='wall', x_max.type='wall', y_min.type='wall', y_max.type='wall', z_min.type='wall', z_max.type='wall'}",
        "flow.initial={velocity=['0.1 * y', '0.2 * z', '0.05 * x']}",
        "flow.probe={}",
        "flow.stop.steps=5",
        "flow.output={fields=['pressure', 'velocity', 'vorticity'], every=0.04}",
    ]);
    let file = fs::read(dir.path("out/fields/flow_000000000.vti")).unwrap();
    assert!(
        array(&file, "velocity")
            .0
            .contains(r#"WholeExtent="0 5 0 4 0 3" Origin="0.0005 0.0005 0.0005" Spacing="0.001 "#)
    );
    let [velocity, vorticity] = ["velocity", "vorticity"]
        .map(|name| bytemuck::pod_collect_to_vec::<u8, [f32; 3]>(&array(&file, name).1));
    assert_eq!(velocity.len(), 120);
    for (n, (velocity, vorticity)) in velocity.iter().zip(vorticity).enumerate() {
        let [x, y, z] = [n % 6, n / 6 % 5, n / 30].map(|cell| (cell as f64 + 0.5) * 1e-3);
        for k in 0..3 {
            assert_near("velocity", velocity[k].into(), [0.1 * y, 0.2 * z, 0.05 * x][k], 1e-9);
            assert_near("vorticity", vorticity[k].into(), [-0.2, -0.05, -0.1][k], 1e-5);
        }
    }
    let collection = fs::read_to_string(dir.path("out/fields.pvd")).unwrap();
    let files: Vec<&str> =
        collection.split("file=\"").skip(1).map(|rest| rest.split('"').next().unwrap()).collect();
    assert_eq!(files, [0, 2, 4, 5].map(|step| format!("fields/flow_00000000{step}.vti")));
    assert!(
        fs::read(dir.path("out/pictures/speed_000000005.png")).unwrap().starts_with(b"\x89PNG")
    );
}

#[test]
fn only_overwrite_removes_earlier_results_and_it_keeps_other_files() {
    let dir = CaseDir::new(CHANNEL);
    dir.run(&["flow.stop.steps=1"]);
    dir.write("out/probes/mine.csv", "kept");
    dir.try_run(&["flow.stop.steps=2"]).expect(2, &["--overwrite"]);
    dir.try_run(&["flow.cell=1 nm", "--overwrite"]).expect(2, &["memory"]);
    assert_eq!(dir.number("flow.steps"), 1.0);
    dir.run(&["flow.stop.steps=2", "flow.probe={'../a/b'.at=[0, 0]}"]);
    let mut names: Vec<_> = fs::read_dir(dir.path("out/probes"))
        .unwrap()
        .map(|entry| entry.unwrap().file_name())
        .collect();
    names.sort();
    assert_eq!(names, ["%2E.%2Fa%2Fb.csv", "mine.csv"]);
}

#[test]
fn a_folder_that_cannot_be_made_is_status_1() {
    let dir = CaseDir::new(CHANNEL);
    dir.write("out", "a file");
    dir.try_run(&[]).expect(1, &["cannot write", "out"]);
}
