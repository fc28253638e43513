//! Helpers that the test binaries share.
#![allow(dead_code, reason = "each test binary uses some of them")]

pub mod damage;

use std::fmt::Debug;
use std::sync::OnceLock;

use schlieren::device::Device;

/// Opens a device for one test. Without a device the test fails, because a skipped test would pass
/// for the wrong reason.
pub fn own_device() -> Device {
    Device::preferred().unwrap_or_else(|error| panic!("{error}"))
}

/// A device that all tests share, so that they also share its compiled programs.
pub fn device() -> Device {
    static SHARED: OnceLock<Device> = OnceLock::new();
    unsafe extern "C" {
        safe fn atexit(call: extern "C" fn()) -> i32;
    }
    // A static is never dropped, and pocl crashes if the process exits while it is compiling.
    extern "C" fn finish() {
        SHARED.get().map(Device::finish);
    }
    let open = || Some(own_device()).inspect(|_| assert_eq!(atexit(finish), 0)).unwrap();
    SHARED.get_or_init(open).clone()
}

#[track_caller]
pub fn assert_near(what: &str, got: f64, expected: f64, within: f64) {
    assert!((got - expected).abs() <= within, "{what}: {got}, expected {expected} within {within}");
}

/// Compares a count with a probability at four standard deviations of the binomial distribution.
#[track_caller]
pub fn assert_share(what: &str, count: u64, total: u64, probability: f64) {
    let sigma = (probability * (1.0 - probability) / total as f64).sqrt();
    assert_near(what, count as f64 / total as f64, probability, 4.0 * sigma);
}

/// Asserts that the result is an error whose message contains `words`.
#[track_caller]
pub fn assert_refused<T: Debug>(result: schlieren::Result<T>, words: &str) {
    let message = result.expect_err(words).to_string();
    assert!(message.contains(words), "expected `{words}` in: {message}");
}

/// The SplitMix64 generator (Steele, Lea and Flood 2014), which gives the same test data in every
/// run.
pub struct Random(pub u64);

impl Random {
    pub fn uniform(&mut self) -> f64 {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
        ((mixed ^ mixed >> 31) >> 11) as f64 / (1u64 << 53) as f64
    }

    pub fn direction(&mut self) -> [f64; 3] {
        let (z, angle) = (2.0 * self.uniform() - 1.0, std::f64::consts::TAU * self.uniform());
        let across = (1.0 - z * z).sqrt();
        [across * angle.cos(), across * angle.sin(), z]
    }
}

/// A GDML file whose world is a cube of 10 m, with the materials `air`, `glass` and `steel`. Steel has
/// no refractive index. The arguments are added to the three sections and to the world.
pub fn gdml([define, solids, volumes, in_world]: [&str; 4]) -> String {
    format!(
        r#"<?xml version="1.0"?>
<gdml><define>
<matrix name="one" coldim="2" values="1*eV 1 5*eV 1"/><matrix name="n" coldim="2" values="1*eV 1.5 5*eV 1.5"/>
{define}
</define><materials>
<material name="air"><property name="RINDEX" ref="one"/></material><material name="steel"/>
<material name="glass"><property name="RINDEX" ref="n"/></material>
</materials><solids><box name="hall" x="10" y="10" z="10" lunit="m"/>
{solids}
</solids><structure>
{volumes}
<volume name="world"><materialref ref="air"/><solidref ref="hall"/>
{in_world}
</volume></structure><setup name="Default" version="1.0"><world ref="world"/></setup></gdml>"#
    )
}
