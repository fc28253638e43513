//! The bits of a photon's history. At most one of the first seven is set, and it says how the
//! photon ended.

use crate::device::Source;

macro_rules! bits {
    ($($(#[$doc:meta])* $name:ident = $bit:literal,)*) => {
        $($(#[$doc])* pub const $name: u32 = 1 << $bit;)*
        const NAMED: &[(&str, u32)] = &[$((stringify!($name), $name)),*];
    };
}

// Bit 7 is reserved for a further ending.
bits! {
    /// A surface detected it.
    DETECTED = 0,
    /// A material absorbed it.
    BULK_ABSORBED = 1,
    /// A surface absorbed it.
    SURFACE_ABSORBED = 2,
    /// It left the scene, with nothing ahead that could stop it.
    ESCAPED = 3,
    /// It met faces that coincide or that disagree about the material it is in, or its wavelength
    /// is outside a table.
    ABORTED = 4,
    /// It reached the time limit.
    TIMED_OUT = 5,
    /// Russian roulette ended it.
    ROULETTE = 6,
    /// It was Rayleigh-scattered at least once.
    RAYLEIGH = 8,
    /// It was reflected specularly at least once, by a mirror or at a Fresnel interface.
    SPECULAR = 9,
    /// It was reflected diffusely at least once.
    DIFFUSE = 10,
    /// It was absorbed and re-emitted at least once, by a material or a surface.
    REEMITTED = 11,
    /// It was emitted as Cherenkov light.
    CHERENKOV = 12,
    /// It was emitted as scintillation light.
    SCINTILLATION = 13,
    /// In a channel's history only: the channel had a dark pulse.
    DARK_NOISE = 14,
    /// It was scattered at least once by a material's phase function.
    SCATTERED = 15,
}

/// The bits that end a photon. An ended photon has exactly one of them.
pub const ENDINGS: u32 =
    DETECTED | BULK_ABSORBED | SURFACE_ABSORBED | ESCAPED | ABORTED | TIMED_OUT | ROULETTE;

/// The number of bits in use.
pub(super) const BITS: usize = 16;
/// The number of endings, which are the lowest bits.
pub(super) const ENDING_BITS: usize = 7;

/// The definitions that every photon program starts with.
pub(super) fn prelude() -> Source {
    let source = Source::new()
        .define("HISTORY_BITS", BITS)
        .define("ENDINGS", ENDING_BITS)
        .define("ENDED", format_args!("{ENDINGS}u"));
    NAMED.iter().fold(source, |source, (name, bit)| source.define(name, format_args!("{bit}u")))
}
