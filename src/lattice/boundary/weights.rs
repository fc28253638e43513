//! Turns the cut links of the fluid and of the scalars into weights, from the present parameters.
//!
//! The fluid's links take their schemes from the boundary conditions. A scalar has the same rules
//! on every kind of boundary:
//!
//! | Condition | Rule |
//! |---|---|
//! | A value (Dirichlet) | Interpolated anti-bounce-back, after Ginzburg, Adv. Water Resour. 28, 1196 (2005) |
//! | A solid that conducts | That rule, with the resistance to the solid's node in series (a Robin condition) |
//! | A flux (Neumann), or an insulating wall | Bounce-back, plus the flux through the link's share of the surface |
//! | An opening without a value | A copy of the cell's own population (zero gradient) |

use std::collections::BTreeMap;

use glam::{DVec3, IVec3, UVec3};
use rayon::prelude::*;

use super::bounce_back::bouzidi;
use super::definition::{LinkContext, LinkScheme, OtherCell};
use super::link::{Contact, Link, LinkWeights, SOLID, WeightedLink};
use super::{BoundaryTable, LinkSet, ScalarCondition};
use crate::Formula;
use crate::lattice::geometry::{CellContent, CutLink, LinkFinder, PopulationAt};
use crate::lattice::model::{Collision, Descriptor, Scalar};
use crate::lattice::storage::PopulationFormat;

/// A link at which a boundary's formula is not finite.
pub struct NonFiniteLink {
    pub patch: usize,
    pub cell: IVec3,
}

/// The links of the block that has this format. `collisions` has the collision of each entry of the
/// map's `collision_tasks`.
pub fn fluid_links(
    finder: LinkFinder<'_>,
    boundaries: &BoundaryTable,
    collisions: &[Option<Collision>],
    format: &PopulationFormat,
    links: &[CutLink],
) -> Result<LinkSet, NonFiniteLink> {
    let (precision, is_buffered) = (format.layout.precision, format.scheme().has_link_buffer());
    let states = BoundaryStates::new(finder, boundaries.iter().map(|own| own.values.state()));
    let mut set = states.collect(links.par_iter().enumerate().map(|(cut, link)| {
        let index = link.intersection.boundary;
        let (patch, boundary) = (&finder.map.patches[index], &boundaries[index]);
        let context =
            LinkContext { finder, patch, values: &boundary.values, precision, collisions };
        let from = link.cell - finder.velocity(link.direction);
        // Without a buffer a population goes into the cell that it seems to come from, and only a
        // solid one has nothing there that another link reads.
        let has_room = is_buffered
            || (patch.face.is_none()
                && finder.map.faces_beyond(from) == 0
                && matches!(finder.map.find(from), CellContent::Boundary(_)));
        let is_amended = boundary.turbulence.is_some()
            || boundary.definition().correction.is_some_and(|own| own.period == 1);
        let mut scheme = (boundary.definition().scheme)(&context, link);
        if let Some(profile) = &boundary.values.profile {
            let way = finder.velocity(link.direction).as_dvec3() / 2.0;
            scheme.factors[2] *= profile.at(finder.map.grid.centre(link.cell) - way);
        }
        let weighted = states.weigh(cut, link, scheme);
        WeightedLink { is_deferred: is_amended || !has_room, ..weighted }
    }))?;
    if finder.map.patches.iter().any(|patch| patch.opening.is_some()) {
        let normals =
            finder.map.patches.iter().map(|own| own.opening.as_ref().map(|own| own.normal()));
        set.normals = normals.map(Option::unwrap_or_default).collect();
    }
    if let Some(tiles) = &format.layout.tiles {
        set.sort_by_tile(|cell| tiles.slot_of(cell));
    }
    Ok(set)
}

/// `finder` has the scalar's velocity set, and `links` have the directions of the `fluid`. The
/// scalar uses those along the axes. `contact` finds the node that a link meets in a conducting solid.
pub fn scalar_links(
    finder: LinkFinder<'_>,
    boundaries: &BoundaryTable,
    fluid: &Descriptor,
    scalar: &Scalar,
    links: &[CutLink],
    contact: impl Fn(&CutLink) -> Option<Contact> + Sync,
) -> Result<LinkSet, NonFiniteLink> {
    let states = boundaries.iter().map(|boundary| {
        let given =
            boundary.values.scalar(&scalar.name).and_then(|own| own.stored(scalar.reference));
        let prescribed = given.map_or(0.0.into(), |own| own.0);
        [0.0.into(), 0.0.into(), 0.0.into(), prescribed]
    });
    let (states, descriptor) = (BoundaryStates::new(finder, states), finder.descriptor);
    let own = |direction: u8| descriptor.direction(fluid.velocities()[direction as usize]);
    let conducts = |patch: usize| {
        boundaries[patch].values.scalar(&scalar.name).is_some_and(|own| own.conductor().is_some())
    };
    let contacts = links
        .par_iter()
        .enumerate()
        .filter(|(_, link)| conducts(link.intersection.boundary) && own(link.direction).is_some());
    let contacts: BTreeMap<_, _> =
        contacts.filter_map(|(cut, link)| Some((cut as u32, contact(link)?))).collect();
    let mut set = states.collect(links.par_iter().enumerate().filter_map(|(cut, link)| {
        let (direction, boundary) = (own(link.direction)?, &boundaries[link.intersection.boundary]);
        let other = PopulationAt { direction: own(link.other.direction)? as u8, ..link.other };
        let weighted = |factors| LinkScheme { factors, other, term: None };
        let (area, weight) = (
            link.intersection.area_along(descriptor.velocities()[direction]),
            descriptor.weights()[direction],
        );
        let (held, link) = (
            bouzidi(link.intersection.fraction, -1.0),
            CutLink { direction: direction as u8, ..*link },
        );
        if let Some(contact) = contacts.get(&(cut as u32)) {
            let share = area / (area + 2.0 * weight * held[2] * contact.resistance);
            let [outgoing, other, gain] = held.map(|own| share * own);
            let mut own =
                states.weigh(cut, &link, weighted([outgoing + (1.0 - share), other, gain]));
            own.weights.prescribed = 2.0 * weight * gain;
            return Some(own);
        }
        let scheme = match boundary.values.scalar(&scalar.name) {
            Some(ScalarCondition::Dirichlet(_)) => weighted(held),
            Some(ScalarCondition::Conjugate(_)) => weighted([1.0, 0.0, 0.0]),
            Some(ScalarCondition::Neumann(_)) | None if boundary.kind().is_impermeable() => {
                weighted([1.0, 0.0, area / (2.0 * weight)])
            }
            // A tilted opening has links along the wall too, where a copy would let the scalar diffuse out.
            None if finder.map.patches[link.intersection.boundary].opening.is_some() => {
                weighted([1.0, 0.0, 0.0])
            }
            Some(ScalarCondition::Neumann(_)) | None => {
                LinkScheme::copy(PopulationAt { direction: direction as u8, offset: [0; 3] })
            }
        };
        Some(states.weigh(cut, &link, scheme))
    }))?;
    let solid = || [0.0.into(), 0.0.into(), 0.0.into(), Formula::field(SOLID)];
    set.unsteady.extend(
        (0..finder.map.patches.len()).filter(|&own| conducts(own)).map(|patch| (patch, solid())),
    );
    set.contacts = contacts;
    Ok(set)
}

/// What each boundary prescribes for one set of populations: a velocity, and then the excess
/// density or the scalar.
struct BoundaryStates<'a> {
    finder: LinkFinder<'a>,
    /// Each state comes with whether it changes with time.
    states: Vec<([Formula; 4], bool)>,
}

impl<'a> BoundaryStates<'a> {
    fn new(finder: LinkFinder<'a>, states: impl Iterator<Item = [Formula; 4]>) -> Self {
        let with_steadiness = |state: [Formula; 4]| {
            let is_unsteady = state.iter().any(|formula| formula.uses("t"));
            (state, is_unsteady)
        };
        Self { finder, states: states.map(with_steadiness).collect() }
    }

    /// A steady boundary's state goes into the weights, and the kernel evaluates an unsteady one.
    /// A state that is not finite makes the weights so too.
    fn weigh(&self, cut: usize, link: &CutLink, scheme: LinkScheme) -> WeightedLink {
        let CutLink { cell, direction, intersection, .. } = *link;
        let LinkScheme { factors, other: PopulationAt { direction: other, offset }, term } = scheme;
        let (c, fraction) = (self.finder.velocity(direction), intersection.fraction);
        let is_shifted = term.is_some_and(|term| term.other_cell == OtherCell::Extrapolated);
        let aside = if is_shifted { offset.map(i32::from).into() } else { IVec3::ZERO };
        let at = self.finder.map.grid.centre(cell + aside) - fraction * (c + aside).as_dvec3();
        let (state, is_unsteady) = &self.states[intersection.boundary];
        let part = |k: usize| state[k].evaluate(at.into(), 0.5);
        let value = 3.0 * c.as_dvec3().dot(DVec3::new(part(0), part(1), part(2))) + part(3);
        let gain = 2.0 * self.finder.descriptor.weights()[direction as usize] * factors[2];
        let prescribed = if *is_unsteady && value.is_finite() { gain } else { gain * value };
        let link = Link {
            cell: cell.as_uvec3().into(),
            boundary: intersection.boundary as u32,
            group: 0,
            direction,
            other,
            offset: (13 + offset[0] + 3 * offset[1] + 9 * offset[2]) as u8,
            term: 0,
        };
        let weights = LinkWeights { outgoing: factors[0], other: factors[1], prescribed, fraction };
        let is_overlap = self.finder.map.level.is_overlap(cell);
        let (gain, cut) = (gain as f32, cut as u32);
        WeightedLink { link, weights, term, gain, cut, is_overlap, is_deferred: true }
    }

    fn collect(
        &self,
        links: impl ParallelIterator<Item = WeightedLink>,
    ) -> Result<LinkSet, NonFiniteLink> {
        let links: Vec<WeightedLink> = links.collect();
        if let Some(own) = links.par_iter().find_first(|own| !own.weights.prescribed.is_finite()) {
            let cell = UVec3::from(own.link.cell).as_ivec3();
            return Err(NonFiniteLink { patch: own.link.boundary as usize, cell });
        }
        let unsteady = self.states.iter().enumerate().filter(|(_, state)| state.1);
        Ok(LinkSet::new(links, unsteady.map(|(n, state)| (n, state.0.clone())).collect()))
    }
}
