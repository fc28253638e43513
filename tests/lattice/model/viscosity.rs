//! A varying viscosity between two plates, where the stress at each place is known.

use schlieren::Formula;
use schlieren::lattice::{Boundary, Face, Lattice, Scalar, Site, Storage, Viscosity};

use crate::common::{assert_near, assert_refused, device};

const HALF: f64 = 12.0;
const FORCE: f64 = 2e-5;

fn plates(storage: Storage, scalar: Option<Scalar>, viscosity: Viscosity) -> Lattice {
    let builder = scalar
        .into_iter()
        .fold(Lattice::builder(&[8, 24]).storage(storage), |own, scalar| own.scalar(scalar));
    let mut lattice = builder.build(&device()).unwrap();
    lattice.schedule(storage.default_collision().collision(0.8), Site::Bulk).unwrap();
    for face in [Face::YMin, Face::YMax] {
        lattice.schedule(Boundary::wall(), face).unwrap();
    }
    lattice.set_acceleration([FORCE, 0.0]).and(lattice.set_viscosity(viscosity)).unwrap();
    lattice.evolve(15_000).unwrap();
    lattice
}

/// Integrates the shear rate that each stress gives, from the wall to the middle cells.
fn middle_speed(rate: impl Fn(f64) -> f64) -> f64 {
    let width = (HALF - 0.5) / 1000.0;
    (0..1000).map(|n| width * rate(FORCE * (0.5 + width * (f64::from(n) + 0.5)))).sum()
}

#[test]
fn each_named_model_gives_its_profile() {
    // Carreau's stress grows with the rate, so bisection inverts it.
    let carreau = |stress: f64| {
        let halved = |[low, high]: [f64; 2], _| {
            let rate = low.midpoint(high);
            if rate * (0.02 + 0.18 * (1.0 + 1e6 * rate * rate).powf(-0.25)) < stress {
                [rate, high]
            } else {
                [low, rate]
            }
        };
        (0..60).fold([0.0, 1.0], halved)[0]
    };
    let casson = |stress: f64| (stress.sqrt() - 2e-5f64.sqrt()).max(0.0).powi(2) / 0.05;
    for (storage, model, exact) in [
        (
            Storage::InPlace,
            Viscosity::power_law(0.005, 0.5),
            middle_speed(|stress| (stress / 0.005).powi(2)),
        ),
        (Storage::InPlace, Viscosity::casson(0.05, 2e-5), middle_speed(casson)),
        (
            Storage::Moments,
            Viscosity::carreau_yasuda([0.2, 0.02], 1e3, 0.5, 2.0),
            middle_speed(carreau),
        ),
    ] {
        // Twelve cells resolve a blunt profile to about this.
        assert_near(
            "the speed",
            plates(storage, None, model).moments().unwrap()[[0, 12, 1]],
            exact,
            0.015 * exact,
        );
    }
}

#[test]
fn a_formula_takes_the_scalars_and_its_bounds_count_their_cells() {
    let formula =
        Formula::parse_with("1e-5 * heat / sqrt(shear_rate)", &["heat", "shear_rate"]).unwrap();
    let heat = Scalar::new("heat", 0.1).reference(500.0);
    let mut lattice =
        plates(Storage::InPlace, Some(heat), Viscosity::new(formula).between(0.01, 0.25));
    // The viscosity is 0.005² over the stress, so it is at its bound within five cells of the middle.
    let exact = middle_speed(|stress| stress / (0.005f64.powi(2) / stress).min(0.25));
    assert_near("the speed", lattice.moments().unwrap()[[0, 12, 1]], exact, 0.015 * exact);
    let range = lattice.viscosity_range().unwrap();
    assert_eq!(range.cells_at_bounds, [0, 8 * 10]);
    let unknown = Viscosity::new(Formula::parse_with("salt", &["salt"]).unwrap());
    assert_refused(lattice.set_viscosity(unknown), "salt");
}
