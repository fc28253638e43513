//! The doses of tracers, against quadrature.

use schlieren::Formula;
use schlieren::lattice::{Boundary, Collision, Face, Lattice, Obstacle, Release, Site, Wetted};
use schlieren::mesh::Shape;

use crate::common::{assert_near, assert_refused, device};

#[test]
fn laminar_flow_in_an_annulus_gets_the_mean_dose_and_log_reduction_of_quadrature() {
    let (inner, outer, length, inactivation) = (8.0f64, 24.0f64, 12.0, 0.06);
    let of_radius =
        |text: &str| Formula::parse(&text.replace('r', "hypot(y - 25, z - 25)")).unwrap();
    let speed =
        of_radius(&format!("4e-4 * max(0, 576 - r^2 - {} * ln(24 / r))", 512.0 / 3f64.ln()));
    let rate = of_radius("8 / r * exp((8 - r) / 12)");
    let rod = |radius| Shape::cylinder([-5.0, 25.0, 25.0], [20.0, 25.0, 25.0], radius).unwrap();

    let mut lattice = Lattice::builder(&[12, 50, 50]).publish(true).build(&device()).unwrap();
    lattice.schedule(Collision::trt(0.8), Site::Bulk).unwrap();
    lattice
        .schedule(Boundary::velocity([speed.clone(), 0.0.into(), 0.0.into()]), Face::XMin)
        .unwrap();
    lattice.schedule(Boundary::pressure(0.0), Face::XMax).unwrap();
    lattice.schedule(Boundary::wall(), rod(inner)).unwrap();
    lattice.schedule(Boundary::wall(), Obstacle::new([rod(outer)]).wetted(Wetted::Inside)).unwrap();
    lattice.initialize(|at| (1.0, [speed.evaluate(at, 0.0), 0.0, 0.0])).unwrap();
    let release = Release::new(Face::XMin, 20_000, rate.clone()).between(300, 100);
    let tracers = lattice.release(&release).unwrap();
    lattice.evolve(4000).unwrap();
    let doses = tracers.doses().unwrap();

    let rings =
        (0..4000).map(|n| inner + (outer - inner) * (f64::from(n) + 0.5) / 4000.0).map(|r| {
            let [speed, rate] =
                [&speed, &rate].map(|formula| formula.evaluate([0.0, 25.0 + r, 25.0], 0.0));
            (speed * r, rate * length / speed)
        });
    let mean = |of: &dyn Fn(f64) -> f64| {
        rings.clone().map(|(flow, dose)| flow * of(dose)).sum::<f64>()
            / rings.clone().map(|ring| ring.0).sum::<f64>()
    };
    let reduction = -mean(&|dose| (-inactivation * dose).exp()).log10();
    assert!(doses.mean(|tracer| tracer.has_left.into()) > 0.999);
    assert_near("mean dose", doses.mean(|tracer| tracer.dose) / mean(&|dose| dose), 1.0, 0.02);
    assert_near("log reduction", doses.log_reduction(inactivation) / reduction, 1.0, 0.02);
    assert_refused(
        lattice.release(&Release::new(Face::YMin, 9, 1.0)),
        "no flow comes in through y_min",
    );
}

#[test]
fn strong_random_walks_give_the_residence_times_of_a_closed_vessel() {
    let (length, speed, diffusivity, count) = (24.0f64, 0.05, 0.1, 4000.0);
    let mut lattice = Lattice::builder(&[24, 2]).publish(true).build(&device()).unwrap();
    lattice.schedule(Collision::bgk(0.8), Site::Bulk).unwrap();
    lattice.schedule(Boundary::velocity([speed, 0.0]), Face::XMin).unwrap();
    lattice.schedule(Boundary::pressure(0.0), Face::XMax).unwrap();
    lattice.initialize(|_| (1.0, [speed, 0.0, 0.0])).unwrap();
    let release = Release::new(Face::XMin, count as usize, 1.0).diffusivity(diffusivity);
    let tracers = lattice.release(&release).unwrap();
    lattice.evolve(2500).unwrap();
    // Levenspiel, Chemical Reaction Engineering (1999).
    let (doses, mean, peclet) =
        (tracers.doses().unwrap(), length / speed, speed * length / diffusivity);
    let variance = mean * mean * 2.0 / peclet * (1.0 - (1.0 - f64::exp(-peclet)) / peclet);
    assert_near("mean", doses.mean(|tracer| tracer.age), mean, 4.0 * f64::sqrt(variance / count));
    // The times have a kurtosis of about 5.
    let found = doses.mean(|tracer| (tracer.age - mean).powi(2));
    assert_near("variance", found, variance, 4.0 * variance * f64::sqrt(4.0 / count));
}

#[test]
fn small_random_walks_spread_the_times_in_a_plug_flow() {
    let mut lattice = Lattice::builder(&[12, 2]).publish(true).build(&device()).unwrap();
    lattice.schedule(Collision::bgk(0.8), Site::Bulk).unwrap();
    lattice.schedule(Boundary::pressure(0.0), Face::XMin).unwrap();
    lattice.schedule(Boundary::velocity([-0.2, 0.0]), Face::XMax).unwrap();
    lattice.initialize(|_| (1.0, [-0.2, 0.0, 0.0])).unwrap();
    let tracers = lattice.release(&Release::new(Face::XMax, 400, 0.5).diffusivity(0.005)).unwrap();
    lattice.evolve(90).unwrap();
    // The first passage of a walk with drift has the mean L / u and the variance 2 D L / u³.
    let (doses, variance) = (tracers.doses().unwrap(), 2.0 * 0.005 * 12.0 / 0.008);
    assert_near(
        "dose",
        doses.mean(|tracer| tracer.dose),
        30.0,
        0.5 * 4.0 * f64::sqrt(variance / 400.0),
    );
    assert_near(
        "variance",
        doses.mean(|tracer| (tracer.age - 60.0).powi(2)),
        variance,
        4.0 * variance * f64::sqrt(2.0 / 400.0),
    );
}
