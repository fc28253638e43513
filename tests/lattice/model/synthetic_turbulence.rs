//! The statistics of synthetic turbulence, as a field and behind an inlet.

use glam::DVec3;
use schlieren::lattice::{Boundary, Collision, Face, Lattice, Site, SyntheticTurbulence};
use schlieren::ndarray::s;

use crate::common::{Random, assert_near, assert_refused, device};

#[test]
fn the_field_is_free_of_divergence_and_has_its_energy_and_its_integral_length() {
    for (dimensions, length) in [(2, 3.0), (3, 3.0), (3, 40.0)] {
        let (mut random, mut squares, mut integral) = (Random(5), DVec3::ZERO, 0.0);
        for seed in 0..20 {
            let field = SyntheticTurbulence::new(length, seed, &vec![None; dimensions]).unwrap();
            let u = |at: DVec3| DVec3::from(field.velocity(at.into()));
            for _ in 0..100 {
                let at = DVec3::from([(); 3].map(|()| 1e5 * random.uniform()));
                let slopes = (0..3)
                    .map(|k| (u(at + 1e-3 * DVec3::AXES[k]) - u(at - 1e-3 * DVec3::AXES[k]))[k]);
                assert_near("divergence", slopes.sum::<f64>() / 2e-3, 0.0, 1e-6);
                squares += u(at) * u(at) / 2000.0;
                // The mean over a length X has the variance 2 L / X (1 − L / X).
                let mean =
                    (0..40).map(|n| u(at + f64::from(n) * length / 2.0 * DVec3::X).x).sum::<f64>()
                        / 40.0;
                integral += mean * mean * 10.0 * length / 0.95 / 2000.0;
            }
        }
        // A variance from 2000 samples has a standard error of 3 %. Few modes make up the slowest
        // part of each field, which doubles that for the length.
        (0..dimensions).for_each(|k| assert_near("mean square", squares[k], 1.0, 0.12));
        assert_near("integral length", integral / length, 1.0, 0.25);
    }
    assert_refused(SyntheticTurbulence::new(1.0, 0, &[None; 2]), "from 2 to a million cells");
}

#[test]
fn an_inlet_gives_its_intensity_and_keeps_its_flow_rate() {
    let mut lattice = Lattice::builder(&[24, 96]).build(&device()).unwrap();
    lattice.schedule(Collision::regularized(0.5001).smagorinsky(0.17), Site::Bulk).unwrap();
    let eddies = SyntheticTurbulence::new(4.0, 3, &[None, None]).unwrap();
    let inlet = Boundary::velocity([0.08, 0.0]).turbulence(0.05, eddies);
    let inlet = lattice.schedule(inlet, Face::XMin).unwrap();
    lattice.schedule(Boundary::outflow(0.0).sponge(12.0, [0.08, 0.0]), Face::XMax).unwrap();
    lattice.schedule(Boundary::slip(), Face::YMin).unwrap();
    lattice.schedule(Boundary::slip(), Face::YMax).unwrap();
    lattice.initialize(|_| (1.0, [0.08, 0.0, 0.0])).unwrap();
    for _ in 0..100 {
        lattice.evolve(101).and_then(|()| lattice.accumulate()).unwrap();
        // Without its correction, the flow rate would vary by 1.5 %.
        assert_near(
            "flow rate",
            lattice.loads().unwrap().on(inlet).unwrap().inflow / 96.0,
            0.08,
            1e-6,
        );
    }
    let rms = lattice.rms_in(&lattice.region()).unwrap();
    for k in 1..=2 {
        // A tenth of the energy is in waves of under 8 cells, which the lattice damps at once.
        assert_near("intensity", rms.slice(s![1, 10..86, k]).mean().unwrap() / 0.08, 0.05, 0.01);
    }
}
