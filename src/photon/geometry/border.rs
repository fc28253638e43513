//! A surface that acts one way, between two sets of volumes.

use super::solid::Solid;
use crate::photon::optics::Surface;

/// A surface for the photons that go from some solids into others, as Geant4's border surface is.
///
/// A photon that goes from one volume into another meets the first of these that there is: the
/// [surface](super::Part::surface) of a part whose face it crosses, a border between the two, and
/// a [skin](super::Part::skin). A photon that a border or a skin detects belongs to the solid
/// beyond the face, or to the solid that it leaves if the medium is beyond.
#[derive(Clone, Debug)]
#[must_use]
pub struct Border {
    /// The solids that it leads from and to. `None` is the medium around all bodies.
    pub(super) ends: [Vec<Option<Solid>>; 2],
    pub(super) surface: Surface,
}

impl Border {
    /// Each solid must have a material inside it. `None` stands for the medium around all bodies.
    pub fn new(
        from: impl IntoIterator<Item = Option<Solid>>,
        to: impl IntoIterator<Item = Option<Solid>>,
        surface: &Surface,
    ) -> Self {
        Self { ends: [Vec::from_iter(from), Vec::from_iter(to)], surface: surface.clone() }
    }
}
