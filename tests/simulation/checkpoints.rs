//! Simulations and runs go on from each other's checkpoints with the same bits.

use super::*;

fn resume(case: &Case, checkpoint: impl AsRef<Path>) -> Simulation {
    Simulation::builder(case).resume(checkpoint).build(&device()).unwrap()
}

#[test]
fn a_saved_simulation_goes_on_as_an_unbroken_one() {
    let (case, folder) = (rods(&["flow.stop.steps=90"]), tempfile::tempdir().unwrap());
    let mut unbroken = simulate(&case);
    let expected = figures(&unbroken.run().unwrap());
    // Averages and every series have samples at step 28, and at step 29 none has.
    for step in [0, 28, 29] {
        let out = folder.path().join(step.to_string());
        let mut first = simulate(&case);
        first.advance(Until::Step(step)).unwrap();
        first.save(out.join("checkpoint.bin")).unwrap();

        let mut second = resume(&case, out.join("checkpoint.bin"));
        assert_eq!(figures(&second.run().unwrap()), expected, "from step {step}");
        assert_eq!(second.field("rms_velocity").unwrap(), unbroken.field("rms_velocity").unwrap());
        assert_eq!(second.probe_series("wake").unwrap(), unbroken.probe_series("wake").unwrap());
        let of_run = Run::new(&case, &device(), &out).resume(true).start().unwrap();
        assert_eq!(figures(&of_run), expected, "a run from step {step}");
    }
}

#[test]
fn a_simulation_takes_a_runs_series_from_beside_its_checkpoint() {
    let (case, folder) = (rods(&["flow.stop.steps=90"]), tempfile::tempdir().unwrap());
    Run::new(&rods(&["flow.stop.steps=45"]), &device(), folder.path()).start().unwrap();
    fs::remove_file(folder.path().join("series.csv")).unwrap();
    let mut resumed = resume(&case, folder.path().join("checkpoint.bin"));
    assert!(resumed.advice().any(|own| own.starts_with("series.csv is not beside the checkpoint")));
    let mut unbroken = simulate(&case);
    resumed.advance(Until::Stop).and(unbroken.advance(Until::Stop)).unwrap();
    assert_eq!(resumed.force_series("rod").unwrap(), unbroken.force_series("rod").unwrap());

    let other = Simulation::builder(&rods(&["flow.density=1"]));
    let other = other.resume(folder.path().join("checkpoint.bin")).build(&device());
    assert_refused(other, "`flow.density` was 998");
}

#[test]
fn a_checkpoint_of_0_1_opens_with_its_series() {
    let mut simulation =
        resume(&Case::read(fixture("both.toml")).unwrap(), fixture("checkpoint.bin"));
    assert_eq!(simulation.steps(), 41);
    // The line has four points, and is recorded at the steps 0, 17 and 34, and at the stop.
    assert_eq!(simulation.probe_series("line").unwrap().rows(), 16);
    assert!(simulation.tracers().unwrap().rows() > 0);
    assert_eq!(simulation.photographs().unwrap()[0].brightness.dim(), (4, 6));
}

#[test]
fn a_checkpoint_opens_whatever_was_still_due_at_its_step() {
    let (case, folder) = (rods(&[]), tempfile::tempdir().unwrap());
    let (mut simulation, path) = (simulate(&case), folder.path().join("own.bin"));
    simulation.step(1).unwrap();
    // This passes a sample of the steady test, which comes once in a flow-through time of 416 steps.
    simulation.lattice_mut().unwrap().evolve(500).unwrap();
    simulation.save(&path).unwrap();
    assert_eq!(resume(&case, &path).steps(), 501);
}

/// The checksums of the bodies in the checkpoint of a case.
fn fingerprints(case: &Case) -> Json {
    let folder = tempfile::tempdir().unwrap();
    simulate(case).save(folder.path().join("own.bin")).unwrap();
    let checkpoint = schlieren::lattice::Checkpoint::open(folder.path().join("own.bin")).unwrap();
    let line = checkpoint.notes().split(|&byte| byte == b'\n').next().unwrap();
    serde_json::from_slice::<Json>(line).unwrap()["fingerprints"].take()
}

#[test]
fn an_exact_profile_has_the_checksum_of_the_facets_that_it_had_in_0_1() {
    // Both run upward, and the second is open.
    for profile in
        ["[[0, -1e-3], [2e-3, 0], [2e-3, 0], [0, 1e-3]]", "[[2e-3, -1e-3], [1e-3, 1e-3]]"]
    {
        let [exact, faceted] = ["", ", segments = 128"].map(|segments| {
            let shape =
                format!("body.rod.shape={{type = 'revolved', profile = {profile}{segments}}}");
            let turn = "body.rod.rotation={axis = [1, 2, 3], angle = 1}";
            fingerprints(&rods(&[&shape, turn, "body.rod.center=[1000.0061, -4.9959]"]))
        });
        assert!(exact["body `rod`"].is_u64() && exact == faceted, "{exact} for {faceted}");
    }
}

#[test]
fn the_checksum_of_a_boolean_follows_its_meshes() {
    let with_wedge = |radius: f64| {
        let shape = "body.rod.shape={type = 'difference', shapes = [\
            {type = 'circle', center = [1000.0061, -4.9959], radius = 2e-3},\
            {type = 'mesh', file = 'wedge', unit = 'mm', position = [1000.008, -4.9959]}]}";
        let wedge = schlieren::mesh::Mesh::revolve(&[[0.0, 1.0], [radius, -1.0], [0.0, -1.0]], 3);
        fingerprints(
            &CaseBuilder::text(RODS).set(shape).input("wedge", wedge.unwrap()).build().unwrap(),
        )
    };
    assert_ne!(with_wedge(2.0), with_wedge(3.0));
}
