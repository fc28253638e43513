//! The bits of a photon's history. At most one of the first seven is set: that is how it ended.

use crate::device::Source;

macro_rules! bits {
    ($($(#[$doc:meta])* $name:ident = $bit:literal,)*) => {
        $($(#[$doc])* pub const $name: u32 = 1 << $bit;)*
        const NAMED: &[(&str, u32)] = &[$((stringify!($name), $name)),*];
    };
}

// The gap is kept for further ways to end.
bits! {
    /// A surface detected it.
    DETECTED = 0,
    /// A material absorbed it.
    BULK_ABSORBED = 1,
    /// A surface absorbed it.
    SURFACE_ABSORBED = 2,
    /// It left the scene, and nothing would ever stop it.
    ESCAPED = 3,
    /// It met faces that coincide or that disagree about the material it is in, or its wavelength
    /// is beyond a table.
    ABORTED = 4,
    /// Its time ran out.
    TIMED_OUT = 5,
    /// It lost at the roulette.
    ROULETTE = 6,
    /// It was Rayleigh-scattered at least once.
    RAYLEIGH = 8,
    /// It was reflected specularly at least once, by a surface or a change of index.
    SPECULAR = 9,
    /// It was reflected diffusely at least once.
    DIFFUSE = 10,
    /// It was taken in and given out again at least once, by a material or a surface.
    REEMITTED = 11,
    /// It began as Cherenkov light.
    CHERENKOV = 12,
    /// It began as scintillation.
    SCINTILLATION = 13,
    /// In a channel's history: there was a pulse that no photon made.
    DARK_NOISE = 14,
    /// It was scattered at least once by a material's phase function.
    SCATTERED = 15,
}

/// The bits of which a photon gets one when it ends.
pub const ENDINGS: u32 =
    DETECTED | BULK_ABSORBED | SURFACE_ABSORBED | ESCAPED | ABORTED | TIMED_OUT | ROULETTE;

/// The bits in use all lie below this one.
pub(super) const BITS: usize = 16;
/// And the endings below this one.
pub(super) const ENDING_BITS: usize = 7;

pub(super) fn define(source: Source) -> Source {
    let source = source
        .define("HISTORY_BITS", BITS)
        .define("ENDINGS", ENDING_BITS)
        .define("ENDED", format_args!("{ENDINGS}u"));
    NAMED.iter().fold(source, |source, (name, bit)| source.define(name, format_args!("{bit}u")))
}
