//! Fields for a file, in which each solid cell beside the fluid holds the wall's value.
//!
//! ParaView interpolates between the points on both sides of a surface. With nothing in the solid
//! it would show about half of the pressure on a body.

use glam::IVec3;
use rayon::prelude::*;

use super::reader::{FieldReader, conducting_cells, flat};
use crate::error::Result;
use crate::lattice::{Lattice, MIN_CELLS_PER_THREAD, WallValue};
use crate::setup::flow::{FlowSetup, OutputField, Quantity, Sampling, Statistic};

/// A wall's value is extrapolated from this many points.
const REACH: usize = 2;

/// Some layers of an image.
pub(super) struct Slab {
    own: Sampling,
    /// The same with a halo of the image's neighbouring layers.
    widened: Sampling,
}

/// A solid point, with the weights of the fluid points that give its wall's value.
type Extrapolation = (usize, Vec<(usize, f64)>);

impl Slab {
    pub fn new(corners: [Vec<usize>; 2], image: &Sampling) -> Self {
        let ([mut min, mut max], last) = (corners.clone(), corners[0].len() - 1);
        min[last] = min[last].saturating_sub(REACH * image.stride).max(image.corners[0][last]);
        max[last] = (max[last] + REACH * image.stride).min(image.corners[1][last]);
        Self {
            own: Sampling { corners, ..*image },
            widened: Sampling { corners: [min, max], ..*image },
        }
    }

    /// Each field in SI, with components varying fastest, and then x, y and z.
    pub fn values(
        &self,
        flow: &FlowSetup,
        lattice: &mut Lattice,
        fields: &[OutputField],
    ) -> Result<Vec<Vec<f64>>> {
        let has_bodies = !flow.bodies.is_empty();
        let solid = has_bodies.then(|| lattice.solid_in(&self.widened.region()?)).transpose()?;
        let walls = solid.map_or(Vec::new(), |solid| self.extrapolations(&flat(solid)));

        let read = if walls.is_empty() { &self.own } else { &self.widened };
        let mut reader = FieldReader::new(flow, lattice, read.region()?);
        let mut slabs =
            fields.iter().map(|field| reader.values(field)).collect::<Result<Vec<_>>>()?;
        if walls.is_empty() {
            return Ok(slabs);
        }
        let (own, count) = (self.own_points(), self.size().element_product() as usize);
        for (field, values) in fields.iter().zip(&mut slabs) {
            let components = values.len() / count;
            for k in (0..components).filter(|_| field.is_of_flow()) {
                let given = self.prescribed(flow, lattice, field, k, &walls)?;
                let conducts = conducting_cells(flow, lattice, field, &read.region()?)?
                    .map_or(Vec::new(), flat);
                for ((point, weights), given) in
                    walls.iter().zip(given).filter(|own| conducts.get(own.0.0) != Some(&true))
                {
                    let fluid =
                        weights.iter().map(|(n, weight)| weight * values[components * n + k]);
                    let least = if field.statistic == Statistic::Rms { 0.0 } else { f64::MIN };
                    values[components * point + k] =
                        given.unwrap_or_else(|| fluid.sum::<f64>().max(least));
                }
            }
            values.truncate(components * own.end);
            values.drain(..components * own.start);
        }
        Ok(slabs)
    }

    /// The values that the walls prescribe for one component of a field.
    fn prescribed(
        &self,
        flow: &FlowSetup,
        lattice: &mut Lattice,
        field: &OutputField,
        component: usize,
        walls: &[Extrapolation],
    ) -> Result<Vec<Option<f64>>> {
        let points = walls
            .iter()
            .map(|wall| self.widened.centre(self.position(wall.0).as_usizevec3().into()));
        let (given, unit) = match field.quantity {
            Quantity::Velocity => {
                (lattice.wall_velocity(points, component)?, flow.grid.scales.speed())
            }
            Quantity::Scalar(n) => (lattice.wall_scalar(points, &flow.scalars[n].name)?, 1.0),
            Quantity::Pressure
            | Quantity::Viscosity
            | Quantity::Derived(_)
            | Quantity::Solid
            | Quantity::Level => {
                return Ok(vec![None; walls.len()]);
            }
        };
        let value = |given: WallValue| match (field.statistic, given.is_unsteady) {
            (Statistic::Instantaneous, _) | (Statistic::Mean, false) => Some(given.value * unit),
            (Statistic::Rms, false) => Some(0.0),
            (Statistic::Mean | Statistic::Rms, true) => None,
        };
        Ok(given.into_iter().map(|given| given.and_then(value)).collect())
    }

    /// A wall lies about halfway to the nearest fluid points, so each point's value is extrapolated
    /// by that distance.
    fn extrapolations(&self, solid: &[bool]) -> Vec<Extrapolation> {
        let size = self.size();
        let fluid_at = |position: IVec3| {
            let is_inside = position.cmpge(IVec3::ZERO).all() && position.cmplt(size).all();
            let index = || {
                position.x as usize + size.x as usize * (position.y + size.y * position.z) as usize
            };
            is_inside.then(index).filter(|&n| !solid[n])
        };
        let mut steps: Vec<IVec3> =
            (0..27).map(|n| IVec3::new(n % 3, n / 3 % 3, n / 9) - 1).collect();
        steps.retain(|step| *step != IVec3::ZERO && step.abs().cmplt(size).all());
        steps.sort_by_key(|step| step.length_squared());
        let extrapolation = |point: usize| {
            let position = self.position(point);
            let mut wetted = steps
                .iter()
                .filter_map(|&step| Some((step, fluid_at(position + step)?)))
                .peekable();
            let distance = wetted.peek()?.0.length_squared();
            let nearest: Vec<_> =
                wetted.take_while(|own| own.0.length_squared() == distance).collect();
            let share = 1.0 / nearest.len() as f64;
            let weights = nearest.iter().flat_map(|&(step, first)| {
                [
                    (first, 1.5 * share),
                    (fluid_at(position + 2 * step).unwrap_or(first), -0.5 * share),
                ]
            });
            Some((point, weights.collect()))
        };
        let own = self.own_points().into_par_iter().with_min_len(MIN_CELLS_PER_THREAD);
        own.filter(|&point| solid[point]).filter_map(extrapolation).collect()
    }

    /// The points of the widened slab along each axis.
    fn size(&self) -> IVec3 {
        self.widened.counts().map(|own| own as i32).into()
    }

    fn position(&self, point: usize) -> IVec3 {
        let (size, row) = (self.size(), point / self.size().x as usize);
        IVec3::new((point % size.x as usize) as i32, row as i32 % size.y, row as i32 / size.y)
    }

    /// The points of the widened slab that are not in its halo.
    fn own_points(&self) -> std::ops::Range<usize> {
        let (last, Sampling { corners: [first, _], stride, .. }) =
            (self.own.corners[0].len() - 1, &self.widened);
        let layer: usize = self.size().to_array()[..last].iter().map(|&n| n as usize).product();
        let [from, to] =
            self.own.corners.each_ref().map(|own| (own[last] - first[last]).div_ceil(*stride));
        layer * from..layer * to
    }
}
