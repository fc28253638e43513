//! The flow at any points, interpolated so that a point on a wall gets the wall's values.

use std::sync::{Arc, Weak};

use glam::IVec3;
use ndarray::Array2;

use super::Lattice;
use super::block::Block;
use super::domain::Owner;
use super::populations::LIST_GROUP;
use super::stencil::{Blend, PRESSURE, Stencil};
use crate::Formula;
use crate::device::{Buffer, Range};
use crate::error::{Result, require};
use crate::schedule::Launch;

/// Cells to read.
pub(super) struct Listing {
    cells: Vec<IVec3>,
    parts: Vec<Part>,
}

/// Those in one block, with their places among all and room for four reals from each.
struct Part {
    places: Vec<usize>,
    cells: Buffer<[u32; 3]>,
    staged: Buffer<u8>,
}

/// Points at which a lattice is read again and again. Made by [`Lattice::probe`].
pub struct Probe {
    /// For each point, a blend of each quantity.
    points: Vec<Vec<Blend>>,
    /// What each boundary gives of each quantity.
    given: Vec<Vec<Option<Formula>>>,
    listing: Listing,
    /// Tells the lattice and the tasks that the weights were made for.
    made_for: Weak<()>,
}

impl Probe {
    /// How many of the points lie inside a solid, where there is no pressure.
    pub fn buried(&self) -> usize {
        self.points.iter().filter(|blends| blends[PRESSURE].weight() == 0.0).count()
    }
}

impl std::fmt::Debug for Probe {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Probe({} points)", self.points.len())
    }
}

impl Lattice {
    /// Prepares to read the flow at points in lattice units, on faces and curved walls too.
    pub fn probe<P: AsRef<[f64]>>(&mut self, points: impl IntoIterator<Item = P>) -> Result<Probe> {
        let step = self.prepared()?;
        let scalars: Vec<_> = self.scalars().iter().map(|carried| &carried.scalar).collect();
        let mut stencil = Stencil::new(&step.domain, &self.layout.descriptor, &scalars);
        let points =
            points.into_iter().map(|point| stencil.point(point.as_ref())).collect::<Result<_>>()?;
        let (listing, made_for) = (self.listing(stencil.cells)?, Arc::downgrade(&self.revision));
        Ok(Probe { points, given: stencil.given, listing, made_for })
    }

    /// A row for each point of a probe: the density, the velocity, then each scalar. At the points
    /// that [`Probe::buried`] counts, what the solid does not give is NaN.
    pub fn read(&mut self, probe: &Probe) -> Result<Array2<f64>> {
        require!(
            probe.made_for.ptr_eq(&Arc::downgrade(&self.revision)),
            "the probe was made for another lattice, or before its tasks changed; make it again"
        );
        let (fields, time) = (self.gather(&probe.listing)?, self.steps() as f64);
        let velocity = (0..self.size().len()).map(|k| (k, 0.0));
        let scalars =
            (PRESSURE + 1..).zip(self.scalars().iter().map(|carried| carried.scalar.reference));
        let columns: Vec<_> =
            [(PRESSURE, 1.0)].into_iter().chain(velocity).chain(scalars).collect();
        Ok(Array2::from_shape_fn((probe.points.len(), columns.len()), |(point, column)| {
            let (quantity, offset) = columns[column];
            let blend = &probe.points[point][quantity];
            let cells = blend.cells.iter().map(|&(n, weight)| weight * fields[[n, quantity]]);
            let given = blend.boundaries.iter().filter_map(|&(n, at, weight)| {
                Some(weight * probe.given[n][quantity].as_ref()?.evaluate(at.into(), time))
            });
            match blend.weight() {
                0.0 if quantity < PRESSURE => 0.0,
                weight => offset + cells.chain(given).sum::<f64>() / weight,
            }
        }))
    }

    /// What the wall of each solid cell prescribes there of a velocity's component or, from 3 on, of
    /// a scalar: its present value, and whether that changes with time.
    pub(crate) fn wall_values(
        &mut self,
        cells: impl Iterator<Item = [usize; 3]>,
        component: usize,
    ) -> Result<Vec<Option<(f64, bool)>>> {
        let step = self.prepared()?;
        let scalars: Vec<_> = self.scalars().iter().map(|carried| &carried.scalar).collect();
        let given = Stencil::new(&step.domain, &self.layout.descriptor, &scalars).given;
        let (quantity, offset) = match component.checked_sub(3) {
            Some(scalar) => (PRESSURE + 1 + scalar, scalars[scalar].reference),
            None => (component, 0.0),
        };
        let given: Vec<_> = given
            .iter()
            .map(|own| own[quantity].as_ref().map(|own| (own, own.uses("t"))))
            .collect();
        let value = |cell| {
            let Owner::Boundary(wall) = step.domain.owner(cell) else { return None };
            let (formula, is_unsteady) = given[wall]?;
            let value = offset + formula.evaluate(self.centre(cell), self.steps() as f64);
            value.is_finite().then_some((value, is_unsteady))
        };
        Ok(cells.map(value).collect())
    }

    pub(super) fn listing(&self, cells: impl IntoIterator<Item = IVec3>) -> Result<Listing> {
        let (cells, last): (Vec<IVec3>, _) = (cells.into_iter().collect(), self.layout.last());
        let part = |Block { device, layout, .. }: &Block| {
            let is_own = |&n: &usize| layout.layers.contains(&(cells[n][last] as usize));
            let places: Vec<usize> = (0..cells.len()).filter(is_own).collect();
            let own: Vec<[u32; 3]> = places.iter().map(|&n| cells[n].as_uvec3().into()).collect();
            let staged =
                Buffer::new(device, "probes", 4 * layout.precision.real_bytes() * own.len())?;
            Ok(Part { places, cells: Buffer::from_slice(device, "probes", &own)?, staged })
        };
        Ok(Listing { parts: self.blocks.iter().map(part).collect::<Result<_>>()?, cells })
    }

    /// A row for each cell: three components of the velocity, the excess density, and the scalars'
    /// differences from their references.
    pub(super) fn gather(&mut self, listing: &Listing) -> Result<Array2<f64>> {
        let (step, width) = (self.prepared()?, 4 + self.scalars().len());
        self.sync()?;
        let mut rows = vec![0.0; listing.cells.len() * width];
        for (n, (block, Part { places, cells, staged })) in
            self.blocks.iter().zip(&listing.parts).enumerate()
        {
            let range = Range::linear(cells.len(), LIST_GROUP);
            let mut fetch = |launch: Launch, columns: std::ops::Range<usize>| -> Result<()> {
                launch.buffer(cells).value(cells.len() as u32).buffer(staged).builtin()?.run()?;
                let mut values = Vec::new();
                self.layout.precision.decode(&staged.to_vec()?, &mut values);
                for (place, own) in places.iter().zip(values.chunks(4)) {
                    rows[place * width..][columns.clone()].copy_from_slice(&own[..columns.len()]);
                }
                Ok(())
            };
            fetch(self.view(&step, n, "gather_moments", range)?, 0..4)?;
            for (carried, column) in block.scalars.iter().zip(4..) {
                let launch = block.over_plane("gather_plane", carried.values.current(0), range)?;
                fetch(launch, column..column + 1)?;
            }
        }
        self.cluster.ranks().sum(&mut rows)?;
        if let Some(n) = rows.chunks(width).position(|row| row[..4].iter().any(|v| !v.is_finite()))
        {
            let cell = listing.cells[n].as_usizevec3().into();
            return Err(self.blocks[0].divergence(self.steps(), cell, None));
        }
        Ok(Array2::from_shape_fn((listing.cells.len(), width), |(n, k)| rows[n * width + k]))
    }
}
