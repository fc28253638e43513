//! Chroma's results for the spherical detector, against which the light benchmarks are checked.

use super::harness::{verify, verify_fraction};
use crate::error::Result;
use crate::photon::{Tally, history};

pub(super) const TUBES: usize = 10_000;
pub(super) const MAX_STEPS: u32 = 100;

/// The fraction of photons with each history flag according to Chroma, from 1e8 photons.
pub(super) const CHROMA: [(&str, u32, f64); 5] = [
    ("detected", history::DETECTED, 0.020622),
    ("absorbed in the bulk", history::BULK_ABSORBED, 0.372079),
    ("scattered", history::RAYLEIGH, 0.088350),
    ("reflected specularly", history::SPECULAR, 0.038050),
    ("reflected diffusely", history::DIFFUSE, 0.003666),
];

/// Checks that no photon was lost, and that the fractions agree with Chroma's.
pub(super) fn verify_fates(tally: &Tally) -> Result<()> {
    verify(
        "the number of photons that leaked",
        tally.count(history::ESCAPED | history::ABORTED) as f64,
        0.0,
        0.0,
    )?;
    // Chroma samples pure s or p polarisation at each interface, which shifts its fractions
    // slightly.
    CHROMA.iter().try_for_each(|&(what, bit, fraction)| {
        verify_fraction(what, tally.count(bit), tally.photons(), fraction, 0.003)
    })
}
