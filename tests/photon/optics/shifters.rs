//! Wavelength shifters with absorption lengths of their own, which never raise a photon's energy.

use schlieren::photon::Reemission;

use crate::chi_square::{DRAWS, assert_follows};
use crate::common::assert_share;
use crate::*;

/// The photons after their first absorption. A third of it is a loss, and a sixth goes to a second
/// shifter with one line.
fn shifted(wavelength: f64) -> PhotonArrays {
    let band = Distribution::table([(400e-9, 0.0), (500e-9, 1.0), (600e-9, 0.0)]);
    let own = |shifter: Reemission, length| shifter.absorption_length(length).anti_stokes(false);
    let plastic = Material::new("plastic", 1.5)
        .absorption_length(3.0)
        .reemission(own(Reemission::new(1.0, band), 2.0))
        .second_reemission(own(Reemission::new(1.0, 700e-9), 6.0));
    let lamp = Source::point([0.0; 3], wavelength);
    traced(&scene_of(&plastic, []), lamp, 2 * DRAWS, 1).to_arrays().unwrap()
}

fn emitted_below(photons: &PhotonArrays, longest: f64) -> Vec<f64> {
    let all = photons.wavelength.iter().zip(&photons.history);
    all.filter(|own| own.1 & history::REEMITTED != 0 && *own.0 < longest)
        .map(|own| *own.0)
        .collect()
}

#[test]
fn each_shifter_emits_its_share_from_the_part_of_its_spectrum_beyond_the_photon() {
    let total = 2 * DRAWS as u64;
    // At 590 nm one part in 200 of the band is left, and Geant4 11.4 still emits from that.
    for wavelength in [350e-9, 450e-9, 590e-9] {
        let photons = shifted(wavelength);
        let (first, both) = (emitted_below(&photons, 650e-9), emitted_below(&photons, 750e-9));
        assert_share("first", first.len() as u64, total, 0.5);
        assert_share("both", both.len() as u64, total, 2.0 / 3.0);
        assert_mean("path", vectors(&photons.position).into_iter().map(DVec3::length), 1.0);
        let triangle = |own: f64| 100e-9 - (own - 500e-9).abs();
        let range = [wavelength.max(400e-9), 600e-9];
        // Single precision may round a wavelength to just beyond an end.
        assert!(first.iter().all(|own| (range[0] - 1e-13..range[1] + 1e-13).contains(own)));
        let first = first.into_iter().map(|own| own.clamp(range[0], range[1]));
        assert_follows("wavelengths", first, range, triangle);
    }
    assert_eq!(emitted_below(&shifted(610e-9), 650e-9), [0.0; 0]);
}
