//! A program that changes a simulation while it runs. `python/tests` has more of this.

use schlieren::case::Literal;
use schlieren::ndarray::{arr0, array};
use schlieren::photon::Emission;

use super::*;

#[test]
fn a_checkpoint_brings_the_changed_keys_into_a_run() {
    let (folder, stop) = (tempfile::tempdir().unwrap(), ["flow.stop={steps=40}"]);
    let mut simulation = simulate(&rods(&stop));
    simulation.step(15).unwrap();
    let spin = ("body.rod.spin", Some("1 rad/s".into()));
    simulation.set([spin, ("flow.acceleration", None)]).unwrap();
    assert_refused(simulation.set([("flow.cell", Some(1.into()))]), "cannot change");
    simulation.save(folder.path().join("checkpoint.bin")).unwrap();

    let case = rods(&stop);
    let resumed = Simulation::builder(&case).resume(folder.path().join("checkpoint.bin"));
    let mut resumed = resumed.build(&device()).unwrap();
    let [ours, theirs] = [&mut simulation, &mut resumed].map(|own| figures(&own.run().unwrap()));
    assert_eq!(ours["flow"], theirs["flow"]);
    assert_eq!(theirs["case"]["body"]["rod"]["spin"], 1.0);
}

#[test]
fn a_uniform_velocity_that_is_set_gains_the_acceleration() {
    let mut simulation = simulate(&rods(&["body={}", "flow.force={}"]));
    simulation.step(3).unwrap();
    simulation.set_field("velocity", array![1e-3, -2e-3].into_dyn().view()).unwrap();
    assert_refused(simulation.set_field("speed", arr0(1.0).into_dyn().view()), "cannot be set");
    let start = simulation.time();
    simulation.step(20).unwrap();
    let (velocity, gain) =
        (simulation.field("velocity").unwrap(), 2e-3 * (simulation.time() - start));
    // Single precision rounds each of the 20 steps.
    assert_near("ux", velocity[[5, 7, 0]], 1e-3 + gain, 1e-8);
    assert_near("uy", velocity[[5, 7, 1]], -2e-3, 1e-8);
}

#[test]
fn photons_from_arrays_arrive_event_by_event() {
    let case = Case::read_with("tests/fixtures/0.2/inline.toml", &["light.batch=1"]).unwrap();
    let mut simulation = simulate(&case);
    let sensor = Literal::table([("detect", 1.into())]);
    simulation.set([("surface.sensor", Some(sensor))]).unwrap();
    let photons = Emission::try_from(Literal::table([
        ("pos", array![[0.0, 0.0, 0.1], [0.0, 0.0, 0.2], [0.0, 0.0, 0.3]].into()),
        ("dir", [0, 0, 1].into()),
        ("wavelength_nm", 500.into()),
        ("event", [2, 1, 0].into()),
    ]));
    simulation.begin_trace(Some(photons.unwrap()), None).unwrap();
    for event in 0..3 {
        assert_eq!(simulation.next_events().unwrap(), Some(event..event + 1));
        let hits = simulation.sink().kept_hits();
        assert_eq!(hits.len(), event as usize + 1);
        let path = 299_792_458.0 * f64::from(hits[event as usize].time);
        assert_near("path", path, 0.2 + 0.1 * f64::from(event), 1e-6);
    }
    assert_eq!(simulation.next_events().unwrap(), None);
    assert_eq!(simulation.finish_trace().unwrap().tally.photons(), 3);
    assert_refused(simulation.next_events(), "no trace is open");
}
