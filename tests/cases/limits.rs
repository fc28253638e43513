//! The fixtures give the same results on a device with lower limits than this one has.

use schlieren::device::{Device, Narrowing};
use schlieren::simulation::Summary;

use super::*;
use crate::common::{assert_near, device};

/// The summary, and the files that do not tell the time.
fn results(fixture: &Fixture, device: &Device) -> (Summary, BTreeMap<String, Vec<u8>>) {
    let (case, out) = (fixture.read(&fixture.document).unwrap(), tempfile::tempdir().unwrap());
    // SAFETY: the fixtures' kernels touch only their own cells.
    let summary = unsafe { Run::new(&case, device, out.path()).allow_kernels() }.start();
    let summary = summary.unwrap_or_else(|error| panic!("{}: {error}", fixture.name));
    let listed = fs::read_to_string(out.path().join(".schlieren-files")).unwrap();
    let is_timed =
        |name: &&str| ["summary", "report", "checkpoint"].iter().any(|own| name.contains(own));
    let names = listed.lines().filter(|line| !line.starts_with('/') && !is_timed(line));
    let read = |name: &str| Some((name.to_owned(), fs::read(out.path().join(name)).ok()?));
    (summary, names.filter_map(read).collect())
}

#[test]
fn smaller_work_groups_and_less_local_memory_change_no_result() {
    let small = Narrowing { sides: [64, 1, 1], local_memory: 16 << 10, ..Narrowing::NONE };
    // A flow's sums need 64 work-items. Light needs only the 32 that vote on NVIDIA's GPUs.
    let [for_flow, for_light] =
        [64, 32].map(|kernel_group| Narrowing { kernel_group, ..small }.open(&device()).unwrap());
    let mut compared = 0;
    for fixture in Fixture::all() {
        let narrow = if fixture.document.get("flow").is_some() { &for_flow } else { &for_light };
        let [expected, found] = [&device(), narrow].map(|device| results(&fixture, device).1);
        assert!(found.keys().eq(expected.keys()), "{}", fixture.name);
        for (name, bytes) in &expected {
            assert!(found[name] == *bytes, "{name} of {} differs", fixture.name);
        }
        compared += expected.len();
    }
    assert!(compared > 50, "only {compared} files");
}

#[test]
fn light_in_a_flow_needs_no_double_precision() {
    let narrow = Narrowing { has_f64: false, ..Narrowing::NONE }.open(&device()).unwrap();
    let fixture = Fixture::open("0.1/both.toml");
    let [expected, found] = [device(), narrow].map(|device| results(&fixture, &device).0);
    // The refractive index is rounded differently, which may change the path of one of 200 photons.
    for key in ["flow.mean_scalars.heat", "flow.tracers.dose.mean"] {
        let [expected, found] = [&expected, &found].map(|own| own.number(key).expect(key));
        assert_near(key, found, expected, 5e-3 * expected);
    }
}
