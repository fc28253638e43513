//! Group and phase velocity.

pub(crate) const SPEED_OF_LIGHT: f64 = 299_792_458.0;

/// The velocity that determines a photon's time of flight.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Timing {
    /// The group velocity c / (n − λ dn/dλ), at which a pulse travels.
    ///
    /// A source is refused if its spectrum reaches an interval where the index rises too steeply to
    /// have a group velocity. Photons that are loaded from arrays take the phase velocity there.
    #[default]
    Group,
    /// The phase velocity c / n.
    Phase,
}
