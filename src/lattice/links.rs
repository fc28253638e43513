//! What each kind of boundary sends along a cut link, as weights for `cl/lattice/links.cl`.
//!
//! | Boundary | Rule | After |
//! |---|---|---|
//! | wall, velocity | bounce-back, interpolated | Bouzidi, Firdaouss and Lallemand, Phys. Fluids 13, 3452 (2001) |
//! | pressure | the next cell's population, with its density mirrored | Guo, Zheng and Shi, Chin. Phys. 11, 366 (2002) |
//! | slip | the mirror image | |
//! | a scalar's value | anti-bounce-back, interpolated | Ginzburg, Adv. Water Resour. 28, 1196 (2005) |
//! | a scalar's flux | bounce-back, plus the link's share of the surface | |

use bytemuck::{Pod, Zeroable};
use glam::{DVec3, IVec3};
use rayon::prelude::*;

use super::boundary::{Held, Kind};
use super::domain::Domain;
use super::survey::CutLink;
use super::{Descriptor, Scalar};
use crate::Formula;
use crate::error::{Result, require};

/// `Link` in `cl/lattice/links.cl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Link {
    pub cell: [u32; 3],
    pub boundary: u32,
    pub pool: u32,
    pub direction: u8,
    other: u8,
    offset: u8,
    open: u8,
}

impl Link {
    /// At an opening, the cell whose density it needs, before wrapping.
    pub fn mirrored_cell(&self) -> Option<IVec3> {
        let offset = IVec3::from([1, 3, 9].map(|unit| i32::from(self.offset) / unit % 3 - 1));
        (self.open != 0).then(|| glam::UVec3::from(self.cell).as_ivec3() + offset)
    }
}

/// The links of the fluid or of one scalar.
pub(super) struct Links {
    /// Each with its `Weights`.
    pub links: Vec<(Link, [f64; 4])>,
    /// The state of each boundary that changes with time.
    pub unsteady: Vec<(usize, [Formula; 4])>,
}

/// The factors of the population that was sent, of the other one, and of the boundary's state.
type Factors = [f64; 3];

/// For a wall at `fraction` of the link. `sign` is −1 where the population is to return negated.
fn interpolated(fraction: f64, sign: f64) -> Factors {
    match 2.0 * fraction {
        near if near < 1.0 => [sign * near, sign * (1.0 - near), 1.0],
        far => [sign / far, 1.0 - 1.0 / far, 1.0 / far],
    }
}

const COPIED: Factors = [0.0, 1.0, 1.0];

impl Links {
    pub fn of_fluid(domain: &Domain, descriptor: &Descriptor, cut: &[CutLink]) -> Result<Self> {
        let states = domain.boundaries.iter().map(|border| border.boundary.state());
        let weigher = Weigher::new(domain, descriptor, states);
        let links = cut.par_iter().map(|cut| {
            let boundary = domain.boundary(cut.shore.boundary);
            let bounces = boundary.kind <= Kind::Wall;
            let factors = if bounces { interpolated(cut.shore.fraction, 1.0) } else { COPIED };
            weigher.link(cut, factors, boundary.is_open())
        });
        Ok(weigher.finish(links.collect::<Result<_>>()?))
    }

    /// `cut` has the directions of the `fluid`, among which the scalar's are those along the axes.
    pub fn of_scalar(
        domain: &Domain,
        [fluid, descriptor]: [&Descriptor; 2],
        scalar: &Scalar,
        cut: &[CutLink],
    ) -> Result<Self> {
        let state = |held: Option<&Held>| {
            let given = match held {
                Some(Held::Value(value)) => value.scaled(1.0, -scalar.reference),
                Some(Held::Flux(flux)) => flux.clone(),
                None => 0.0.into(),
            };
            [0.0.into(), 0.0.into(), 0.0.into(), given]
        };
        let states =
            domain.boundaries.iter().map(|border| state(border.boundary.held(&scalar.name)));
        let weigher = Weigher::new(domain, descriptor, states);
        let own = |direction: u8| descriptor.direction(fluid.velocities()[direction as usize]);
        let links = cut.par_iter().filter_map(|cut| {
            let (direction, boundary) = (own(cut.direction)?, domain.boundary(cut.shore.boundary));
            let other = (own(cut.other.0)? as u8, cut.other.1);
            let factors = match boundary.held(&scalar.name) {
                Some(Held::Value(_)) => interpolated(cut.shore.fraction, -1.0),
                _ if boundary.is_tight() => {
                    let share = cut.shore.facing(descriptor.velocities()[direction]);
                    [1.0, 0.0, share / (2.0 * descriptor.weights()[direction])]
                }
                _ => COPIED,
            };
            let other = if factors == COPIED { (direction as u8, [0; 3]) } else { other };
            Some(weigher.link(
                &CutLink { direction: direction as u8, other, ..*cut },
                factors,
                false,
            ))
        });
        Ok(weigher.finish(links.collect::<Result<_>>()?))
    }
}

struct Weigher<'a> {
    domain: &'a Domain,
    descriptor: &'a Descriptor,
    /// Of each boundary, with whether it is steady.
    states: Vec<([Formula; 4], bool)>,
}

impl<'a> Weigher<'a> {
    fn new(
        domain: &'a Domain,
        descriptor: &'a Descriptor,
        states: impl Iterator<Item = [Formula; 4]>,
    ) -> Self {
        let judged = |state: [Formula; 4]| {
            let steady = !state.iter().any(|formula| formula.uses("t"));
            (state, steady)
        };
        Self { domain, descriptor, states: states.map(judged).collect() }
    }

    fn link(&self, cut: &CutLink, factors: Factors, open: bool) -> Result<(Link, [f64; 4])> {
        let CutLink { cell, direction, shore, other: (other, offset) } = *cut;
        let c = IVec3::from(self.descriptor.velocities()[direction as usize]);
        let aside = if open { offset.map(i32::from).into() } else { IVec3::ZERO };
        let at = self.domain.centre(cell + aside) - shore.fraction * (c + aside).as_dvec3();
        let (state, steady) = &self.states[shore.boundary];
        let [ux, uy, uz, level] = state.each_ref().map(|formula| formula.evaluate(at.into(), 0.5));
        let given = 3.0 * c.as_dvec3().dot(DVec3::new(ux, uy, uz)) + level;
        require!(
            given.is_finite(),
            "the formula on {} is not finite beside cell {:?}",
            self.domain.boundaries[shore.boundary].name(),
            &cell.to_array()[..self.domain.dimensions]
        );
        let gain = 2.0 * self.descriptor.weights()[direction as usize] * factors[2];
        let link = Link {
            cell: cell.as_uvec3().into(),
            boundary: shore.boundary as u32,
            pool: 0,
            direction,
            other,
            offset: (13 + offset[0] + 3 * offset[1] + 9 * offset[2]) as u8,
            open: open.into(),
        };
        Ok((
            link,
            [factors[0], factors[1], if *steady { gain * given } else { gain }, shore.fraction],
        ))
    }

    fn finish(&self, mut links: Vec<(Link, [f64; 4])>) -> Links {
        links.par_sort_by_key(|entry| entry.0.boundary);
        let unsteady = self.states.iter().enumerate().filter(|(_, entry)| !entry.1);
        Links { links, unsteady: unsteady.map(|(index, entry)| (index, entry.0.clone())).collect() }
    }
}
