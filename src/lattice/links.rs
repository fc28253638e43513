//! Lists the cells that the bulk cannot update, and the links that boundaries cut.

use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;

use super::domain::{Domain, Found, Owner};
use super::layout::{Flag, Layout};
use crate::error::{Error, Result, require};

/// `ListedCell` in `cl/lattice/links.cl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct ListedCell {
    place: [u32; 3],
    cut: u32,
    open: u32,
    first_link: u32,
}

/// `DrivenLink` in `cl/lattice/drive.cl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct DrivenLink {
    place: [u32; 3],
    direction: u32,
    link: u32,
    condition: u32,
}

#[derive(Default)]
pub(super) struct Links {
    /// Each with the index of its collision.
    pub cells: Vec<(usize, ListedCell)>,
    /// What each link's boundary adds to the population, in the coming step.
    pub drives: Vec<f64>,
    /// The links whose drive changes with time.
    pub driven: Vec<DrivenLink>,
}

impl Links {
    /// Returns the links and the flag of every cell, for the step after `steps`.
    pub fn find(layout: &Layout, domain: &Domain, steps: u64) -> Result<(Self, Vec<u8>)> {
        let survey = Survey { layout, domain, time: steps as f64 + 0.5 };
        let mut flags = vec![Flag::Bulk as u8; layout.padded_cells()];
        let rows = flags.par_chunks_mut(layout.pitch()).enumerate();
        let parts: Vec<Result<Self>> = rows
            .try_fold(Self::default, |mut links, (row, flags)| {
                survey
                    .row(row % layout.size[1], row / layout.size[1], flags, &mut links)
                    .map(|()| links)
            })
            .collect();
        let mut links = Self::default();
        for part in parts {
            links.append(part?)?;
        }
        Ok((links, flags))
    }

    fn append(&mut self, mut more: Self) -> Result<()> {
        if self.drives.len() + more.drives.len() + self.cells.len() + more.cells.len() >= 1 << 32 {
            return Err(Error::Memory("boundaries cut more than 2^32 links".to_owned()));
        }
        let offset = self.drives.len() as u32;
        more.cells.iter_mut().for_each(|(_, cell)| cell.first_link += offset);
        more.driven.iter_mut().for_each(|driven| driven.link += offset);
        self.cells.append(&mut more.cells);
        self.drives.append(&mut more.drives);
        self.driven.append(&mut more.driven);
        Ok(())
    }
}

struct Survey<'a> {
    layout: &'a Layout,
    domain: &'a Domain,
    time: f64,
}

impl Survey<'_> {
    fn row(&self, y: usize, z: usize, flags: &mut [u8], links: &mut Links) -> Result<()> {
        let Domain { size: [nx, ny, nz], periodic, .. } = *self.domain;
        // First every cell that might have a cut link is marked, then each is looked at.
        let mut mark = |start: usize, end: usize, flag: Flag| flags[start..end].fill(flag as u8);
        let on_face =
            |k: usize, at: usize, size: usize| !periodic[k] && (at == 0 || at == size - 1);
        if on_face(1, y, ny) || on_face(2, z, nz) {
            mark(0, nx, Flag::Listed);
        }
        mark(0, 1, Flag::Listed);
        mark(nx - 1, nx, Flag::Listed);
        for n in 0..9 {
            for (run, _) in self.domain.row((y + ny + n % 3 - 1) % ny, (z + nz + n / 3 - 1) % nz) {
                mark(run.start.saturating_sub(1), (run.end + 1).min(nx), Flag::Listed);
            }
        }
        for (run, owner) in self.domain.row(y, z) {
            if let Owner::Boundary(_) = owner {
                mark(run.start, run.end, Flag::Solid);
            }
        }
        mark(nx, self.layout.pitch(), Flag::Solid);

        for (x, flag) in flags.iter_mut().enumerate().filter(|entry| *entry.1 == Flag::Listed as u8)
        {
            let Owner::Collision(collision) = self.domain.owner([x, y, z]) else { continue };
            let cell = self.cell([x, y, z], links)?;
            // Vectors wrap at the padded end of the row, which is the wrong place for these two.
            let on_seam = self.layout.pitch() != nx && (x == 0 || x == nx - 1);
            if cell.cut != 0 || collision != 0 || on_seam {
                links.cells.push((collision, cell));
            } else {
                *flag = Flag::Bulk as u8;
            }
        }
        Ok(())
    }

    fn cell(&self, cell: [usize; 3], links: &mut Links) -> Result<ListedCell> {
        let place = cell.map(|c| c as u32);
        let mut listed =
            ListedCell { place, cut: 0, open: 0, first_link: links.drives.len() as u32 };
        let (descriptor, dimensions) = (&self.layout.descriptor, self.domain.dimensions);
        for ((c, weight), direction) in
            descriptor.velocities().iter().zip(descriptor.weights()).zip(0..)
        {
            let from = [0, 1, 2].map(|k| cell[k] as i64 - i64::from(c[k]));
            let Found::Boundary(index) = self.domain.find(from) else { continue };
            let (boundary, name) = &self.domain.boundaries[index];
            listed.cut |= 1 << direction;
            listed.open |= u32::from(boundary.is_open()) << direction;
            if !boundary.is_steady() {
                let (link, condition) = (links.drives.len() as u32, index as u32);
                links.driven.push(DrivenLink { place, direction, link, condition });
            }
            let halfway = |k: usize| cell[k] as f64 + 0.5 * f64::from(1 - c[k]);
            let state = boundary.evaluate(
                [0, 1, 2].map(|k| if k < dimensions { halfway(k) } else { 0.0 }),
                self.time,
            );
            require!(
                state.iter().all(|value| value.is_finite()),
                "the formula on {name} is not finite beside cell {:?}",
                &cell[..dimensions]
            );
            let along: f64 = (0..3).map(|k| f64::from(c[k]) * state[k]).sum();
            links.drives.push(weight * (6.0 * along + 2.0 * state[3]));
        }
        Ok(listed)
    }
}
