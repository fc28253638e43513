//! The registry of storage schemes.

mod in_place;
mod moments;
mod ping_pong;
mod scheme;
mod streaming;

use std::fmt;

pub use scheme::StorageScheme;

use super::Precision;
use crate::lattice::model::CollisionModel;

/// How the fluid is kept in memory. The two schemes for populations give the same bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Storage {
    /// Populations stream from one set of buffers to another (the AB pattern).
    PingPong,
    /// Populations stream within one set of buffers (the AA pattern), in half the memory.
    #[default]
    InPlace,
    /// Only the moments up to the stress are stored, and each step rebuilds the populations from
    /// them. That moves half the bytes. It needs the regularised or the cumulant collision, whose
    /// results it gives to rounding.
    Moments,
}

impl Storage {
    /// Every scheme.
    pub const ALL: &[Self] = &[Self::PingPong, Self::InPlace, Self::Moments];

    /// The schemes that can outrun the default on a GPU, from the fastest on.
    pub(in crate::lattice) const FASTER_ON_GPUS: &[Self] = &[Self::Moments, Self::PingPong];

    pub(in crate::lattice) fn scheme(self) -> &'static dyn StorageScheme {
        match self {
            Self::PingPong => &ping_pong::SCHEME,
            Self::InPlace => &in_place::SCHEME,
            Self::Moments => &moments::MomentScheme,
        }
    }

    /// Whether it can hold the state that this collision leaves.
    pub fn supports(self, model: CollisionModel) -> bool {
        self.scheme().check_collision(model).is_ok()
    }

    /// Whether it holds all populations, or else this is the collision that it is made for.
    pub(crate) fn is_usual_for(self, model: CollisionModel) -> bool {
        self.scheme().has_plane_for_each_direction() || model == self.default_collision()
    }

    /// Whether a [sparse](crate::lattice::LatticeBuilder::sparse) grid can use it.
    pub fn can_be_sparse(self) -> bool {
        self.scheme().can_be_sparse()
    }

    /// The collision to use with it when none is chosen.
    pub fn default_collision(self) -> CollisionModel {
        self.scheme().default_collision()
    }

    /// Whether it uses stochastic rounding in this precision, which keeps small changes on average
    /// and adds noise.
    pub fn rounds_stochastically(self, precision: Precision) -> bool {
        self.scheme().rounds_stochastically(precision)
    }
}

impl fmt::Display for Storage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.scheme().name())
    }
}
