//! Finds the flag of each cell, the cells that the bulk cannot update, and the links that are cut.

use glam::IVec3;
use rayon::prelude::*;

use super::boundary::Kind;
use super::domain::{Domain, Owner, Shore};
use super::layout::{Flag, Layout};
use super::links::Link;
use super::obstacle::Cut;
use super::{Face, Storage};
use crate::error::{Error, Result};

/// A link along which a population comes to a cell from a boundary.
#[derive(Clone, Copy)]
pub(super) struct CutLink {
    pub cell: IVec3,
    pub direction: u8,
    pub shore: Shore,
    /// The other population that the boundary needs.
    pub other: Population,
    /// Where a wall's rule may need it, the one that follows the population sent toward it.
    pub behind: Option<Population>,
}

/// A direction, and the way to a cell.
pub(super) type Population = (u8, [i8; 3]);

#[derive(Default)]
pub(super) struct Survey {
    /// Each with the index of its collision.
    pub listed: Vec<(usize, [u32; 3])>,
    /// In the order of their cells.
    pub links: Vec<CutLink>,
}

impl Survey {
    /// Returns the flags too.
    pub fn of(layout: &Layout, domain: &Domain) -> Result<(Self, Vec<u8>)> {
        let surveyor = Surveyor { layout, domain };
        let mut flags = vec![Flag::Bulk as u8; layout.padded_cells()];
        let rows = flags.par_chunks_mut(layout.pitch()).enumerate();
        // Short runs, since the rows on a face take most of the time.
        let parts = rows.with_max_len(32).fold(Self::default, |mut survey, (row, flags)| {
            let (per_layer, count) = (layout.rows_per_layer(), layout.size[layout.last()]);
            let beyond =
                layout.layers.start + row / per_layer + layout.ghosts() * count - layout.ghosts();
            let [y, z] = if layout.last() == 2 {
                [row % per_layer, beyond % count]
            } else {
                [beyond % count, 0]
            };
            if (layout.ghosts()..layout.ghosts() + layout.layers.len()).contains(&(row / per_layer))
            {
                surveyor.row(y, z, flags, &mut survey);
            } else {
                surveyor.mark_solid(y, z, flags);
            }
            survey
        });
        let parts: Vec<Self> = parts.collect();
        let mut survey = Self::default();
        survey.links.reserve_exact(parts.iter().map(|part| part.links.len()).sum());
        for mut part in parts {
            survey.listed.append(&mut part.listed);
            survey.links.par_extend(part.links.par_iter().with_min_len(1 << 10));
        }
        if survey.listed.len().max(survey.links.len()) >= 1 << 32 {
            return Err(Error::Memory(
                "there are more than 2^32 cut links or listed cells".to_owned(),
            ));
        }
        Ok((survey, flags))
    }

    /// The place of each of these among the links if its cell is listed, and else the largest number.
    pub fn slots_of(&self, links: &[Link]) -> Vec<u32> {
        let slot = |link: &Link| {
            let listed = self
                .listed
                .binary_search_by_key(&Cut::key(link.cell.into()), |own| Cut::key(own.1.into()));
            listed.map_or(u32::MAX, |_| self.slot(link.cell, link.direction) as u32)
        };
        links.par_iter().map(slot).collect()
    }

    /// For each cell, a bit for each direction that is cut, and the place of its first link.
    pub fn cuts_of(&self, cells: &[[u32; 3]]) -> Vec<[u32; 2]> {
        let cuts = |&cell: &[u32; 3]| {
            let first = self.slot(cell, 0);
            let own =
                self.links[first..].iter().take_while(|link| link.cell.as_uvec3() == cell.into());
            [own.map(|link| 1 << link.direction).sum(), first as u32]
        };
        cells.par_iter().map(cuts).collect()
    }

    fn slot(&self, cell: [u32; 3], direction: u8) -> usize {
        let key = (Cut::key(cell.into()), direction);
        self.links.partition_point(|link| (Cut::key(link.cell.as_uvec3()), link.direction) < key)
    }
}

struct Surveyor<'a> {
    layout: &'a Layout,
    domain: &'a Domain,
}

impl Surveyor<'_> {
    fn row(&self, y: usize, z: usize, flags: &mut [u8], survey: &mut Survey) {
        let (domain, Domain { size: [nx, ny, nz], periodic, .. }) = (self.domain, self.domain);
        let (nx, ny, nz, first) = (*nx, *ny, *nz, IVec3::new(0, y as i32, z as i32));
        // First every cell that might have a cut link is marked, then each is looked at.
        let mut mark = |start: usize, end: usize, flag: Flag| flags[start..end].fill(flag as u8);
        let on_face =
            |k: usize, at: usize, size: usize| !periodic[k] && (at == 0 || at == size - 1);
        if on_face(1, y, ny) || on_face(2, z, nz) {
            mark(0, nx, Flag::Listed);
        }
        let cut = domain.cuts_from(first, nx).iter().map(|cut| cut.cell.x as usize);
        cut.chain([0, nx - 1]).for_each(|x| mark(x, x + 1, Flag::Listed));
        for n in 0..9 {
            for (run, _) in domain.row((y + ny + n % 3 - 1) % ny, (z + nz + n / 3 - 1) % nz) {
                mark(run.start.saturating_sub(1), (run.end + 1).min(nx), Flag::Listed);
            }
        }
        self.mark_solid(y, z, flags);

        for (x, flag) in flags.iter_mut().enumerate().filter(|entry| *entry.1 == Flag::Listed as u8)
        {
            let Owner::Collision(collision) = domain.owner([x, y, z]) else { continue };
            let cell = first.with_x(x as i32);
            let (cuts, earlier) = (domain.cuts_from(cell, 1), survey.links.len());
            for (direction, &c) in self.layout.descriptor.velocities().iter().enumerate().skip(1) {
                let shore = domain.shore_among(cuts, cell, -IVec3::from(c));
                survey.links.extend(shore.map(|shore| self.link(cell, direction, shore)));
            }
            // Vectors wrap at the padded end of the row, which is the wrong place for these two.
            let on_seam = self.layout.pitch() != nx && (x == 0 || x == nx - 1);
            let meets_body = |link: &CutLink| {
                domain.crossed(
                    cell - IVec3::from(
                        self.layout.descriptor.velocities()[link.direction as usize],
                    ),
                ) == 0
            };
            let needs_arrivals = self.layout.storage == Storage::Moments
                && survey.links[earlier..].iter().any(meets_body);
            if collision != 0 || on_seam || needs_arrivals {
                survey.listed.push((collision, cell.as_uvec3().into()));
            } else {
                *flag = Flag::Bulk as u8;
            }
        }
    }

    fn mark_solid(&self, y: usize, z: usize, flags: &mut [u8]) {
        for (run, _) in
            self.domain.row(y, z).iter().filter(|own| matches!(own.1, Owner::Boundary(_)))
        {
            flags[run.start..run.end].fill(Flag::Solid as u8);
        }
        flags[self.layout.size[0]..].fill(Flag::Solid as u8);
    }

    fn link(&self, cell: IVec3, direction: usize, mut shore: Shore) -> CutLink {
        let (domain, descriptor) = (self.domain, &self.layout.descriptor);
        let c = IVec3::from(descriptor.velocities()[direction]);
        let population = |velocity: IVec3, offset: IVec3| {
            let other = descriptor.direction(velocity.into()).unwrap_or(direction);
            (other as u8, offset.as_i8vec3().into())
        };
        let link = |shore, other, behind| CutLink {
            cell,
            direction: direction as u8,
            shore,
            other,
            behind,
        };
        if domain.boundary(shore.boundary).kind > Kind::Wall {
            let (velocity, aside) = self.image(cell, c, shore.boundary);
            match domain.shore(cell, aside) {
                None => return link(shore, population(velocity, aside), None),
                // A wall that reaches the boundary goes on beyond it.
                Some(wall) if domain.boundary(wall.boundary).kind <= Kind::Wall => shore = wall,
                Some(_) => return link(shore, population(velocity, IVec3::ZERO), None),
            }
        }
        // Only the rule for two relaxation times looks behind the cell for a wall beyond halfway.
        let looks_behind = shore.fraction < 0.5 || (shore.fraction > 0.5 && domain.has_trt());
        let behind = looks_behind.then(|| self.behind(cell, c)).flatten();
        match behind.map(|(velocity, offset)| population(velocity, offset)) {
            Some(behind) if shore.fraction < 0.5 => link(shore, behind, Some(behind)),
            behind => {
                // In a gap of one cell there is nothing to interpolate a nearer wall from.
                shore.fraction = shore.fraction.max(0.5);
                link(shore, population(c, IVec3::ZERO), behind)
            }
        }
    }

    /// The velocity of the population that follows the one sent against `c`, and the way to its cell.
    fn behind(&self, cell: IVec3, c: IVec3) -> Option<(IVec3, IVec3)> {
        let domain = self.domain;
        let Some(far) = domain.shore(cell, c) else { return Some((-c, c)) };
        let (velocity, aside) = self.image(cell, -c, far.boundary);
        // The flow goes on beyond a mirror as it is before it, and beyond a pressure as it is in the
        // next cell. Taking it from the cell itself, or beyond an inlet, would be unstable.
        let border = &domain.boundaries[far.boundary];
        let goes_on = match border.boundary.kind {
            Kind::Slip => true,
            Kind::Pressure | Kind::Outflow => border.face.is_some() && aside != IVec3::ZERO,
            Kind::Velocity | Kind::Wall => false,
        };
        (goes_on && domain.shore(cell, aside).is_none()).then_some((velocity, aside))
    }

    /// A population that comes through an opening or a mirror is the image of one beside the cell.
    /// Returns that one's velocity, and the way to its cell.
    fn image(&self, cell: IVec3, c: IVec3, boundary: usize) -> (IVec3, IVec3) {
        let (crossed, mut velocity, mut aside) = (self.domain.crossed(cell - c), c, -c);
        for face in Face::ALL.into_iter().filter(|&face| crossed >> face as usize & 1 == 1) {
            aside[face.axis()] = 0;
            if self.domain.kind_of(face) == Some(Kind::Slip) {
                velocity[face.axis()] *= -1;
            }
        }
        if crossed == 0 {
            let faces_it = |&k: &usize| {
                self.domain.shore(cell, -c * IVec3::AXES[k]).is_some_and(|s| s.boundary == boundary)
            };
            let normal = (0..3).find(faces_it);
            aside *= normal.map_or(IVec3::ZERO, |k| IVec3::ONE - IVec3::AXES[k]);
        }
        (velocity, aside)
    }
}
