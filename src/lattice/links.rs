//! What each kind of boundary sends along a cut link, as weights for `cl/lattice/links.cl`.
//!
//! | Boundary | Rule | After |
//! |---|---|---|
//! | wall, velocity | bounce-back, interpolated | see `bounce_back.rs` |
//! | pressure | the next cell's population, with its density mirrored | Guo, Zheng and Shi, Chin. Phys. 11, 366 (2002) |
//! | slip | the mirror image | |
//! | a scalar's value | anti-bounce-back, interpolated | Ginzburg, Adv. Water Resour. 28, 1196 (2005) |
//! | a scalar's flux | bounce-back, plus the link's share of the surface | |

use bytemuck::{Pod, Zeroable};
use glam::{DVec3, IVec3};
use rayon::prelude::*;

use super::bounce_back::{self, Factors, bouzidi};
use super::boundary::{Held, Kind};
use super::domain::Domain;
use super::layout::Layout;
use super::survey::CutLink;
use super::{Descriptor, Face, Precision, Scalar};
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
    term: u8,
}

/// What a link adds to its weighted populations. `cl/lattice/links.cl` has the same numbers.
#[derive(Clone, Copy, PartialEq)]
enum Term {
    None = 0,
    /// The other cell's density is replaced by the boundary's.
    Density = 1,
    /// The cell's own population, with the weight that the others leave of 1.
    Own = 2,
    /// The same, less twice its odd equilibrium.
    Inlet = 3,
}

impl Link {
    /// Whether it needs the cell's own population as a further term.
    pub fn has_own_term(&self) -> bool {
        self.term >= Term::Own as u8
    }

    /// At an opening, the cell whose density it needs, before wrapping.
    pub fn mirrored_cell(&self) -> Option<IVec3> {
        let offset = IVec3::from([1, 3, 9].map(|unit| i32::from(self.offset) / unit % 3 - 1));
        (self.term == Term::Density as u8).then(|| glam::UVec3::from(self.cell).as_ivec3() + offset)
    }
}

/// The links of the fluid or of one scalar.
pub(super) struct Links {
    /// Each with its `Weights`.
    pub links: Vec<(Link, [f64; 4])>,
    /// The state of each boundary that changes with time.
    pub unsteady: Vec<(usize, [Formula; 4])>,
}

const COPIED: Factors = [0.0, 1.0, 1.0];

impl Links {
    pub fn of_fluid(domain: &Domain, layout: &Layout, cut: &[CutLink]) -> Result<Self> {
        let states = domain.boundaries.iter().map(|border| border.boundary.state());
        let weigher = Weigher::new(domain, &layout.descriptor, states);
        let most_at_inlet = if layout.precision == Precision::F16 { 2.0 } else { 16.0 };
        let has_trt = domain.has_trt();
        let links = cut.par_iter().map(|cut| {
            let (boundary, fraction) = (domain.boundary(cut.shore.boundary), cut.shore.fraction);
            if boundary.kind > Kind::Wall {
                let term = if boundary.is_open() { Term::Density } else { Term::None };
                return weigher.link(cut, COPIED, term);
            }
            let collision = has_trt.then(|| domain.collision_at(cut.cell)).flatten();
            match collision.and_then(|own| Some((own.two_times()?, own.inertia()))) {
                Some(([_, odd], share)) if is_inlet(domain, cut) => {
                    weigher.link(cut, bounce_back::inlet(odd, share, most_at_inlet), Term::Inlet)
                }
                Some(([even, _], _)) => weigher.parametrized(cut, even),
                None => weigher.link(cut, bouzidi(fraction, 1.0), Term::None),
            }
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
                Some(Held::Value(_)) => bouzidi(cut.shore.fraction, -1.0),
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
                Term::None,
            ))
        });
        Ok(weigher.finish(links.collect::<Result<_>>()?))
    }
}

/// Whether fluid is blown through the link's face. Where two `velocity` faces meet, a cell's links
/// are shared out between them, and the inlet's rule would not conserve mass.
fn is_inlet(domain: &Domain, cut: &CutLink) -> bool {
    let border = &domain.boundaries[cut.shore.boundary];
    border.boundary.kind == Kind::Velocity
        && border.face.is_some_and(|face| border.boundary.moves_along(face.axis()))
        && faces_at(domain, cut.cell).filter(|&kind| kind == Kind::Velocity).count() == 1
}

/// The kinds of the faces that a cell touches.
fn faces_at(domain: &Domain, cell: IVec3) -> impl Iterator<Item = Kind> {
    let touched =
        Face::ALL.into_iter().filter(move |face| domain.crossed(cell + face.outward()) != 0);
    touched.filter_map(|face| domain.kind_of(face))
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

    /// The link of a wall that stays in place whatever the relaxation time.
    fn parametrized(&self, cut: &CutLink, tau: f64) -> Result<(Link, [f64; 4])> {
        let is_at_opening =
            faces_at(self.domain, cut.cell).any(|kind| !matches!(kind, Kind::Wall | Kind::Slip));
        let c = IVec3::from(self.descriptor.velocities()[cut.direction as usize]);
        let is_in_gap = || {
            let far = self.domain.shore(cut.cell, c);
            far.is_some_and(|far| self.domain.boundary(far.boundary).is_tight())
        };
        match (cut.behind, bounce_back::parametrized(cut.shore.fraction, tau, is_at_opening)) {
            (Some(other), Some(factors)) => {
                self.link(&CutLink { other, ..*cut }, factors, Term::Own)
            }
            // Between two walls one cell apart that rule comes to plain bounce-back.
            (None, _) if is_in_gap() => self.link(cut, bouzidi(0.5, 1.0), Term::None),
            _ => self.link(cut, bouzidi(cut.shore.fraction, 1.0), Term::None),
        }
    }

    fn link(&self, cut: &CutLink, factors: Factors, term: Term) -> Result<(Link, [f64; 4])> {
        let CutLink { cell, direction, shore, other: (other, offset), .. } = *cut;
        let c = IVec3::from(self.descriptor.velocities()[direction as usize]);
        let aside = if term == Term::Density { offset.map(i32::from).into() } else { IVec3::ZERO };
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
            term: term as u8,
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
