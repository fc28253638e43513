//! A link that a boundary cuts, and the neighbouring population that its boundary condition uses.

use glam::{DVec3, IVec3};

use super::{BoundaryIntersection, CellMap, Face, LinkSource};
use crate::lattice::model::Descriptor;

/// A population of a cell or of one of its neighbours.
#[derive(Clone, Copy)]
pub struct PopulationAt {
    pub direction: u8,
    /// The step to the cell that holds it.
    pub offset: [i8; 3],
}

/// A link along which a population enters a fluid cell from a boundary.
#[derive(Clone, Copy)]
pub struct CutLink {
    pub cell: IVec3,
    /// The direction of the incoming population.
    pub direction: u8,
    pub intersection: BoundaryIntersection,
    /// The population that the boundary copies or, for bounce-back, interpolates with.
    pub other: PopulationAt,
}

/// Follows links on a map, for one velocity set.
#[derive(Clone, Copy)]
pub struct LinkFinder<'a> {
    pub map: &'a CellMap,
    pub descriptor: &'a Descriptor,
}

impl LinkFinder<'_> {
    pub fn velocity(&self, direction: u8) -> IVec3 {
        self.descriptor.velocities()[direction as usize].into()
    }

    /// The unit normal of the surface that a link meets, which on a face of the grid is the face's.
    pub fn wall_normal(&self, link: &CutLink) -> DVec3 {
        let (patch, c) =
            (&self.map.patches[link.intersection.boundary], self.velocity(link.direction));
        match (&patch.joint, patch.face) {
            (Some(joint), _) => {
                (c * IVec3::from(joint.is_normal.map(i32::from))).as_dvec3().normalize()
            }
            (None, Some(face)) => -face.outward().as_dvec3(),
            (None, None) => link.intersection.normal.as_dvec3(),
        }
    }

    /// The link along which the population of this direction comes from an intersection.
    pub fn cut_link(
        &self,
        cell: IVec3,
        direction: u8,
        mut intersection: BoundaryIntersection,
    ) -> CutLink {
        let (map, c) = (self.map, self.velocity(direction));
        let link = |intersection, other| CutLink { cell, direction, intersection, other };
        let population = |velocity, offset| self.population(direction, velocity, offset);
        if !map.topology(&intersection).bounces_back() {
            let (velocity, aside) = self.image(cell, c, intersection.boundary);
            match map.intersection(cell, aside) {
                None => return link(intersection, population(velocity, aside)),
                // A wall that reaches the boundary continues beyond it.
                Some(wall) if map.topology(&wall).bounces_back() => intersection = wall,
                Some(_) => return link(intersection, population(velocity, IVec3::ZERO)),
            }
        }
        if intersection.fraction < 0.5
            && let Some(upstream) = self.upstream(cell, direction)
        {
            return link(intersection, upstream);
        }
        // In a gap of one cell there is nothing from which to interpolate a wall nearer than
        // halfway.
        intersection.fraction = intersection.fraction.max(0.5);
        link(intersection, population(c, IVec3::ZERO))
    }

    /// The population that moves toward the boundary one cell behind the outgoing one, if there is
    /// such a population. `direction` is that of the incoming population.
    pub fn upstream(&self, cell: IVec3, direction: u8) -> Option<PopulationAt> {
        let (map, c) = (self.map, self.velocity(direction));
        let Some(far) = map.intersection(cell, c) else {
            return Some(self.population(direction, -c, c));
        };
        let ((velocity, aside), patch) =
            (self.image(cell, -c, far.boundary), &map.patches[far.boundary]);
        // The flow beyond a slip face is the mirror image of the flow before it, and beyond an
        // outlet it is that of the next cell. Taking it from the cell itself, or from beyond an
        // inlet, would be unstable.
        let continues = match patch.topology.source {
            LinkSource::Reflection => true,
            LinkSource::Extrapolation => patch.face.is_some() && aside != IVec3::ZERO,
            LinkSource::BounceBack => false,
        };
        (continues && map.intersection(cell, aside).is_none())
            .then(|| self.population(direction, velocity, aside))
    }

    /// A velocity set that lacks the mirror image of a direction keeps that direction.
    fn population(&self, direction: u8, velocity: IVec3, offset: IVec3) -> PopulationAt {
        let own = self.descriptor.direction(velocity.into());
        PopulationAt {
            direction: own.map_or(direction, |own| own as u8),
            offset: offset.as_i8vec3().into(),
        }
    }

    /// A population that comes through an opening or a slip face is the image of one beside the
    /// cell. Returns the velocity of that population, and the step to its cell.
    fn image(&self, cell: IVec3, c: IVec3, boundary: usize) -> (IVec3, IVec3) {
        let (faces, mut velocity, mut aside) = (self.map.faces_beyond(cell - c), c, -c);
        for face in Face::among(faces) {
            aside[face.axis()] = 0;
            if self.map.topology_on(face).is_some_and(|own| own.source == LinkSource::Reflection) {
                velocity[face.axis()] *= -1;
            }
        }
        if faces == 0 {
            let is_normal = |&k: &usize| {
                let met = self.map.intersection(cell, -c * IVec3::AXES[k]);
                met.is_some_and(|met| met.boundary == boundary)
            };
            let normal = (0..3).find(is_normal);
            aside *= normal.map_or(IVec3::ZERO, |k| IVec3::ONE - IVec3::AXES[k]);
        }
        (velocity, aside)
    }
}
