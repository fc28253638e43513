//! IES files as manufacturers write them.

use std::f64::consts::PI;

use schlieren::photon::AngularProfile;

use super::*;

/// A lamp of 10 cd in all directions.
const EVEN: &str = "IESNA:LM-63-2002\nTILT=NONE\n1 -1 1 2 1 1 2 0 0 0\n1 1 10\n0 180\n0\n10 10";

fn flux(text: &str) -> schlieren::Result<f64> {
    AngularProfile::read_ies(saved("lamp.ies", text).0).map(|own| own.flux())
}

#[test]
fn each_spelling_gives_the_flux_of_an_isotropic_lamp() {
    let tilted = EVEN.replace("TILT=NONE", "Tilt = Include\n1\n2\n0 90\n1 1");
    for text in [EVEN, &tilted, &format!("{EVEN}\x1a"), &EVEN.replace(' ', ",")] {
        assert_near(text, flux(text).unwrap(), 40.0 * PI, 1e-9);
    }
}

#[test]
fn a_number_out_of_range_is_refused_with_its_line() {
    for (old, new, words) in [
        ("0 180", "0 200", "line 5: `200` among the vertical angles is not from 0 to 180"),
        ("10 10", "10 -1", "line 7: `-1` among the intensities"),
        ("10 10", "1e308 1e308", "line 7: `1e308`"),
        ("1 1 10", "0 1 10", "its ballast factor"),
    ] {
        assert_refused(flux(&EVEN.replace(old, new)), words);
    }
}
