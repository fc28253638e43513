//! The distribution of the doses that tracers have received.

/// One tracer, in lattice units.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Tracer {
    /// Its share of the inflow.
    pub weight: f64,
    /// The dose that it has accumulated.
    pub dose: f64,
    /// The steps that it has spent in the domain.
    pub age: f64,
    /// Whether it has left the domain. If it has not, its dose is still growing.
    pub has_left: bool,
}

/// The tracers that have entered with the flow, from the lowest dose to the highest.
#[derive(Clone, Debug, PartialEq)]
pub struct Doses(pub(super) Vec<Tracer>);

impl Doses {
    /// Each tracer.
    pub fn tracers(&self) -> &[Tracer] {
        &self.0
    }

    /// The mean of any property of the tracers, weighted by their shares of the inflow.
    pub fn mean(&self, of: impl Fn(&Tracer) -> f64) -> f64 {
        self.0.iter().map(|tracer| tracer.weight * of(tracer)).sum()
    }

    /// The dose that this share of the flow stays below. There is none if no tracer has entered.
    pub fn quantile(&self, share: f64) -> Option<f64> {
        let mut below = 0.0;
        let reached = self.0.iter().find(|tracer| {
            below += tracer.weight;
            below >= share
        });
        reached.or(self.0.last()).map(|tracer| tracer.dose)
    }

    /// The log reduction: by how many powers of ten a population falls that survives a dose with
    /// the probability `exp(-rate * dose)`.
    pub fn log_reduction(&self, rate: f64) -> f64 {
        // The least dose is factored out, because the sum itself may underflow.
        let least = self.quantile(0.0).unwrap_or(0.0);
        (rate * least - self.mean(|tracer| (rate * (least - tracer.dose)).exp()).ln())
            / std::f64::consts::LN_10
    }
}
