//! Whether a creeping flow is developed where it meets a face that holds its pressure.
//!
//! Such a face extrapolates the velocity with no gradient. Where a body nearby bends the flow, the
//! pressure gives way instead, and the more so the shorter the relaxation time is.

use super::Flow;
use super::faces::Side;
use super::quantities::flat;
use crate::case::report::Report;
use crate::error::Result;
use crate::lattice::{Lattice, Region};
use crate::text::significant;

/// A face may miss its pressure by this share of the drop across the domain, which for two
/// faces comes to half a percent.
const MOST_MISSED: f64 = 0.0025;
/// An outflow has settled after so many steps for each cell along the domain.
const SETTLING: u64 = 40;

impl Flow {
    /// Warns after a run in which the flow has reached this speed in m/s.
    pub(super) fn review_outlets(
        &self,
        lattice: &mut Lattice,
        speed: f64,
        report: &mut Report<'_>,
    ) -> Result<()> {
        let (grid, scales) = (&self.grid, &self.grid.scales);
        let creeps = speed * scales.cell() < self.viscosity;
        let settled = self.last_change().0.saturating_add(SETTLING * grid.longest() as u64);
        if !creeps || lattice.steps() < settled || self.obstacles.is_empty() {
            return Ok(());
        }
        let mut pressures = Vec::new();
        for side in
            self.sides.iter().filter(|side| side.is_open() && grid.size[side.face.axis()] > 1)
        {
            pressures.extend(self.pressures_on(side, lattice)?.map(|own| (side, own)));
        }
        let found = || pressures.iter().map(|entry| entry.1[0]);
        let drop = found().fold(f64::MIN, f64::max) - found().fold(f64::MAX, f64::min);
        for (side, [_, missed]) in
            pressures.iter().filter(|own| drop > 0.0 && own.1[1].abs() > MOST_MISSED * drop)
        {
            report.warn(format_args!(
                "{}: the flow is not developed there, so the face misses its pressure by {} % of the drop, which changes with `flow.mach`; leave more room between it and the bodies, or use periodic faces and an `acceleration`",
                side.place,
                significant(100.0 * missed.abs() / drop, 2)
            ));
        }
        Ok(())
    }

    /// The pressure on a face and its excess over the prescribed one, as means over the flow through it.
    fn pressures_on(&self, side: &Side, lattice: &mut Lattice) -> Result<Option<[f64; 2]>> {
        let (grid, axis) = (&self.grid, side.face.axis());
        let mut layer = |depth: usize| {
            let (mut min, mut max) = (vec![0; grid.dimensions()], grid.size.clone());
            min[axis] = if side.face.is_upper() { max[axis] - 1 - depth } else { depth };
            max[axis] = min[axis] + 1;
            let region = Region::new(&min, &max)?;
            Ok::<_, crate::Error>((
                flat(lattice.moments_in(&region)?),
                flat(lattice.solid_in(&region)?),
            ))
        };
        let ((outer, _), (inner, is_solid), width) = (layer(0)?, layer(1)?, grid.dimensions() + 1);
        let (mut flow, mut sum) = (0.0, 0.0);
        for ((outer, inner), is_solid) in outer.chunks(width).zip(inner.chunks(width)).zip(is_solid)
        {
            let density = if is_solid { outer[0] } else { 1.5 * outer[0] - 0.5 * inner[0] };
            flow += outer[1 + axis].abs();
            sum += outer[1 + axis].abs() * grid.scales.pressure_of(density);
        }
        let given = side.pressure.as_ref().and_then(crate::Formula::constant);
        Ok((flow > 0.0).then(|| [sum / flow, given.map_or(0.0, |given| sum / flow - given)]))
    }
}
