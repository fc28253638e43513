//! Gives a running flow the boundary values and the body force of a changed case.

use std::sync::Arc;

use super::advice;
use super::boundaries::{WettedPoints, replace_boundaries};
use super::build::set_acceleration;
use super::openings::attach_openings;
use super::recording::attach_probes;
use super::state::FlowState;
use crate::error::Result;
use crate::setup::flow::FlowSetup;
use crate::simulation::log::Log;

impl FlowState {
    /// After an error the flow has its earlier values again.
    pub fn change_to(
        &mut self,
        setup: &Arc<FlowSetup>,
        has_new_forcing: bool,
        log: &mut Log<'_>,
    ) -> Result<()> {
        let hurries = |own: &FlowSetup| own.conductors().any(|own| own.is_accelerated);
        let has_new_forcing = has_new_forcing || hurries(setup) != hurries(&self.setup);
        if has_new_forcing {
            let wetted = self.force_by(setup);
            let wetted = wetted.and_then(|own| advice::require_bearable(setup, &own).map(|()| own));
            let wetted =
                wetted.or_else(|error| self.force_by(&self.setup.clone()).and(Err(error)))?;
            advice::advise_on_change(setup, &wetted, self.gap, log);
        }
        // A flow that was steady need not be so any more.
        self.steady_test.take_if(|_| has_new_forcing || setup.stop.steady.is_none());
        (self.setup, self.summary) = (setup.clone(), None);
        Ok(())
    }

    fn force_by(&mut self, flow: &FlowSetup) -> Result<WettedPoints> {
        let Self { lattice, tasks, .. } = self;
        lattice.replace(tasks.bulk, flow.bulk_collision())?;
        set_acceleration(flow, lattice)?;
        let wetted = replace_boundaries(flow, lattice, tasks)?;
        advice::require_finite(flow, lattice, tasks)?;
        self.openings = attach_openings(lattice, &tasks.openings)?;
        self.probes = attach_probes(flow, lattice)?;
        for (monitor, output) in self.surfaces.iter_mut().zip(&flow.recording.output.surfaces) {
            monitor.reattach(lattice, tasks.of(output.wall)?)?;
        }
        Ok(wetted)
    }
}
