//! Warnings for keys of `[flow]` that are sound, and in this case cannot do what they say.

use super::Flow;
use crate::case::Context;
use crate::case::values::Table;
use crate::error::Result;
use crate::text::figure;
use crate::units::Dimension;

impl Flow {
    pub(super) fn review_keys(&self, context: &Context<'_>, table: Table<'_>) -> Result<()> {
        let (grid, step) = (&self.grid, self.grid.scales.time_step());
        let mut timed = Vec::new();
        for (key, lacking) in [
            ("average", "averages"),
            ("tracers", "doses"),
            ("output", ""),
            ("series", ""),
            ("checkpoint", ""),
        ] {
            timed.extend(table.get(key).map(|node| (node, lacking)));
        }
        for (key, lacking) in [("force", "means"), ("probe", "")] {
            timed.extend(table.each(key, |_, node| Ok((node, lacking)))?);
        }
        for (timed, lacking) in timed {
            if let Some((after, last)) = timed.child("after").zip(self.stop.last_step())
                && grid.moment(after)? > last
            {
                let stop = figure(grid.time(last));
                context.warn_of_no_effect(
                    after,
                    format_args!("the run stops at {stop} s, so there are no {lacking}"),
                );
            }
            if let Some(every) = timed.child("every")
                && every.positive(Dimension::TIME)? < step / 2.0
            {
                let step = figure(step);
                context.warn(
                    &every.place,
                    format_args!(
                        "this is less than a time step of {step} s, so every step is taken"
                    ),
                );
            }
        }

        let output = |key| table.get("output")?.child(key);
        let unused = [
            (table.get("walls"), self.obstacles.is_empty(), "there is no body"),
            (output("slice"), self.output.pictures.is_empty(), "there are no `pictures`"),
            (output("stride"), self.output.files.is_empty(), "there are no `fields`"),
        ];
        for (node, _, reason) in unused.into_iter().filter(|entry| entry.1) {
            node.iter().for_each(|node| context.warn_of_no_effect(node, reason));
        }
        for side in self.sides.iter().filter(|side| side.ramp.is_some()) {
            let pressure = side.pressure.as_ref().and_then(crate::Formula::constant);
            if pressure == Some(grid.scales.reference_pressure()) {
                context.warn(&side.place, "its `ramp` has no effect, since its pressure is the mean of all faces that hold one");
            }
        }
        if let Some(steady) = table.get("stop").and_then(|stop| stop.child("steady"))
            && let (last, Some(place)) = self.last_change()
            && last > self.stop.last_step().unwrap_or(self.long_run())
        {
            let (time, cure) = match self.stop.last_step() {
                Some(stop) => (grid.time(stop), ""),
                None => (grid.time(self.long_run()), "; give a `time` too"),
            };
            context.warn(&steady.place, format_args!("this cannot end the run by {} s, since a formula of `{}` is still changing then{cure}", figure(time), place.key));
        }
        Ok(())
    }
}
