//! What a case adds for a turbulent flow: noise to start from, turbulence at an inlet, and a sponge.

use crate::Formula;
use crate::error::Result;
use crate::lattice::SyntheticTurbulence;

/// The eddies of synthetic turbulence.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Eddies {
    /// The integral length, in cells.
    pub length: f64,
    pub seed: u64,
}

impl Eddies {
    /// `periods` has the number of cells along each axis that is periodic.
    pub fn field(self, periods: &[Option<usize>]) -> Result<SyntheticTurbulence> {
        SyntheticTurbulence::new(self.length, self.seed, periods)
    }
}

/// A sponge layer before an outlet.
#[derive(Debug)]
pub(crate) struct SpongeSetup {
    /// In cells.
    pub length: f64,
    /// In SI. Without one, it is that of the inlet on the opposite face.
    pub velocity: Option<Vec<Formula>>,
}
