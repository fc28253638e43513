//! One case on several devices or ranks gives the files that it gives on one.

use super::coupled::{CELL, TWO_WAY_COUPLING};
use super::detector::BALL;
use super::restart::{ALL_OUTPUTS, results};
use super::*;

const DAQ: [&str; 5] = [
    "light.daq={efficiency=0.5, time_spread='1 ns'}",
    "light.histogram={time={from='-10 ns', to='20 ns', bins=30}}",
    "light.source.flash.photons={poisson=700}",
    "light.events=20",
    "light.batch=1000",
];

fn two_way_coupling() -> Vec<&'static str> {
    [&TWO_WAY_COUPLING[..], &["light.camera.side={look_at=[0.01,0,0], direction=[0,1,0], width=[0.02,0.01], size=[8,4]}"]].concat()
}

pub fn same_device_twice() -> String {
    let index = schlieren::device::preferred_index().unwrap();
    format!("--device={index},{index}")
}

/// `fields` says whether to compare the field files too, which several ranks write in pieces.
#[track_caller]
pub fn assert_matches_single_device(dir: &CaseDir, case: &str, options: &[&str], fields: bool) {
    let one = CaseDir::new(case);
    one.run(options);
    let [expected, found] = [&one, dir].map(|dir| results(&dir.path("out"), ""));
    assert!(expected.len() > 4);
    for (name, content) in expected.iter().filter(|entry| fields || !entry.0.starts_with("fields"))
    {
        assert!(found.get(name) == Some(content), "{name} differs");
    }
}

#[test]
fn two_blocks_and_two_workers_write_the_same_bytes() {
    for (case, options, key) in [
        (ALL_OUTPUTS, vec!["flow.stop.steps=80"], "flow.blocks"),
        (BALL, DAQ.into(), "light.workers"),
        (CELL, two_way_coupling(), "light.workers"),
    ] {
        let dir = CaseDir::new(case);
        let stdout = dir.run(&[&options[..], &[&same_device_twice()]].concat()).stdout;
        assert_eq!((dir.number(key), stdout.contains("whole fields")), (2.0, case == CELL));
        assert_matches_single_device(&dir, case, &options, true);
    }
    let dir = CaseDir::new(ALL_OUTPUTS);
    dir.try_run(&["--device=first"]).expect(2, &["`first`"]);
    dir.try_run(&[&same_device_twice(), "device.shares=[1,2,3]"])
        .expect(2, &["each needs a positive share"]);
}

#[cfg(feature = "mpi")]
pub mod ranks {
    use std::process::Stdio;
    use std::time::{Duration, Instant};

    use super::*;

    pub fn mpirun(dir: &CaseDir, ranks: usize, options: &[&str]) -> Command {
        let (single, mut command) = (dir.command(options), Command::new("mpirun"));
        command.args(["-n", &ranks.to_string()]).arg(single.get_program()).args(single.get_args());
        command
    }

    /// The bytes of the first array of an image file.
    fn first_array(dir: &CaseDir, name: &str) -> Vec<u8> {
        let bytes = fs::read(dir.path("out/fields").join(name)).unwrap();
        let start = bytes.windows(7).position(|text| text == b"\"raw\">_").unwrap() + 7;
        let length = u64::from_le_bytes(bytes[start..start + 8].try_into().unwrap());
        bytes[start + 8..][..length as usize].to_vec()
    }

    #[test]
    fn light_and_coupled_cases_write_the_same_bytes_on_two_ranks() {
        for (case, options) in [(BALL, DAQ.into()), (CELL, two_way_coupling())] {
            let dir = CaseDir::new(case);
            Outcome::of(&mut mpirun(&dir, 2, &options)).expect(0, &[]);
            assert_eq!((dir.number("ranks"), dir.number("light.workers")), (2.0, 2.0));
            assert_matches_single_device(&dir, case, &options, false);
        }
    }

    #[test]
    fn a_run_on_two_ranks_of_which_one_is_killed_resumes_on_three() {
        let dir = CaseDir::new(ALL_OUTPUTS);
        let mut command = mpirun(&dir, 2, &["flow.stop={steps=1e9}", "device.shares=[1,2]"]);
        let mut launcher = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        let start = Instant::now();
        while !dir.path("out/checkpoint.bin").exists() {
            assert!(launcher.try_wait().unwrap().is_none() && start.elapsed().as_secs() < 600);
            std::thread::sleep(Duration::from_millis(5));
        }
        let kill = ["-KILL", "-n", "-P", &launcher.id().to_string()];
        assert!(Command::new("pkill").args(kill).status().unwrap().success());
        assert!(!launcher.wait().unwrap().success());

        let last =
            schlieren::lattice::Checkpoint::open(dir.path("out/checkpoint.bin")).unwrap().steps()
                + 60;
        let stop = format!("flow.stop={{steps={last}}}");
        Outcome::of(&mut mpirun(&dir, 3, &["--resume", &stop])).expect(0, &[]);
        assert_matches_single_device(&dir, ALL_OUTPUTS, &[&stop], false);

        // Each piece repeats the first layer of the next.
        let (one, layer) = (CaseDir::new(ALL_OUTPUTS), 16 * 8 * 3 * 4);
        one.run(&[&stop]);
        let whole = first_array(&one, &format!("flow_{last:09}.vti"));
        let list =
            fs::read_to_string(dir.path(&format!("out/fields/flow_{last:09}.pvti"))).unwrap();
        for (rank, [from, to]) in [[0, 2], [2, 4], [4, 5]].into_iter().enumerate() {
            let name = format!("flow_{last:09}_{rank}.vti");
            assert!(list.contains(&format!("Extent=\"0 15 0 7 {from} {to}\" Source=\"{name}\"")));
            assert!(first_array(&dir, &name) == whole[from * layer..(to + 1) * layer]);
        }
    }

    #[test]
    fn an_error_on_one_rank_or_on_all_is_printed_once() {
        let dir = CaseDir::new(CHANNEL);
        let far_corner = "flow.initial.velocity=['0.001 * sqrt(0.026 - x - y)', 0]";
        let too_fast = "flow.acceleration=['if(y > 0.008, 0.1, 0)', 0]";
        for (option, status, words) in [
            (far_corner, 2, "on rank 1"),
            ("flow.viscosty=1", 2, "viscosty"),
            (too_fast, 3, "diverged"),
        ] {
            let stderr =
                Outcome::of(&mut mpirun(&dir, 2, &[option])).expect(status, &[words]).stderr;
            assert_eq!(stderr.matches("error: ").count(), 1, "{stderr}");
        }
        assert_eq!(dir.summary("status"), "diverged");

        let absent = CaseDir::new(CHANNEL).command(&[]);
        let mut command = mpirun(&dir, 1, &["--overwrite"]);
        command.args([":", "-n", "1"]).arg(absent.get_program()).args(absent.get_args());
        let outcome = Outcome::of(&mut command).expect(2, &["on rank 1", "case.toml"]);
        assert_eq!(outcome.stderr.matches("error: ").count(), 1);
    }
}
