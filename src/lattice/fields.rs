//! Fields into and out of a lattice, in portions, so that they need little device memory.

use bytemuck::{Pod, Zeroable};
use ndarray::{ArrayD, ArrayViewD, IxDyn};
use rayon::prelude::*;

use super::Lattice;
use super::cells::padded;
use super::domain::Owner;
use super::step::LIST_GROUP;
use crate::device::{Buffer, Program, Range, embedded};
use crate::error::{Result, invalid, require};

/// Evenly spaced cells of a lattice.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Region {
    start: [usize; 3],
    size: [usize; 3],
    stride: [usize; 3],
}

impl Region {
    /// The cells from `min` up to `max`, which is not among them.
    pub fn new(min: &[usize], max: &[usize]) -> Result<Self> {
        let (start, end) = (padded(min, 0)?, padded(max, 1)?);
        require!((0..3).all(|k| start[k] < end[k]), "there is no cell from {min:?} up to {max:?}");
        Ok(Self { start, size: [0, 1, 2].map(|k| end[k] - start[k]), stride: [1; 3] })
    }

    /// Every `stride`-th of these cells along each axis.
    #[must_use]
    pub fn every(self, stride: usize) -> Self {
        let stride = stride.max(1);
        let widened = [0, 1, 2].map(|k| self.stride[k] * stride.min(self.size[k]));
        Self { size: self.size.map(|n| n.div_ceil(stride)), stride: widened, ..self }
    }

    fn len(&self) -> usize {
        self.size.iter().product()
    }

    /// The n-th cell, with x varying fastest.
    fn cell(&self, n: usize) -> [usize; 3] {
        let [nx, ny, _] = self.size;
        let steps = [n % nx, n / nx % ny, n / nx / ny];
        [0, 1, 2].map(|k| self.start[k] + steps[k] * self.stride[k])
    }

    fn portions(self, most: usize) -> impl Iterator<Item = Portion> {
        let [start, size, stride] =
            [self.start, self.size, self.stride].map(|v| v.map(|n| n as u32));
        (0..self.len()).step_by(most).map(move |first| Portion {
            first: first as u64,
            count: (self.len() - first).min(most) as u32,
            start,
            size,
            stride,
        })
    }
}

/// `Portion` in `cl/lattice/fields.cl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Portion {
    first: u64,
    count: u32,
    start: [u32; 3],
    size: [u32; 3],
    stride: [u32; 3],
}

impl Lattice {
    /// All cells.
    pub fn region(&self) -> Region {
        Region { start: [0; 3], size: self.layout.size, stride: [1; 3] }
    }

    /// Puts every cell at the equilibrium of the density and velocity that `state` gives for its
    /// centre. In two dimensions z is 0, and the third component of the velocity must be.
    pub fn initialize(&mut self, state: impl Fn([f64; 3]) -> (f64, [f64; 3]) + Sync) -> Result<()> {
        let dimensions = self.layout.dimensions();
        self.set_equilibrium(|cell| {
            state([0, 1, 2].map(|k| if k < dimensions { cell[k] as f64 + 0.5 } else { 0.0 }))
        })
    }

    /// Puts every cell at the equilibrium of moments in the form that [`Lattice::moments`] returns.
    pub fn set_moments(&mut self, moments: ArrayViewD<'_, f64>) -> Result<()> {
        let dimensions = self.layout.dimensions();
        let shape = [self.size(), &[dimensions + 1]].concat();
        require!(
            moments.shape() == shape,
            "the moments have the shape {:?}, not {shape:?}",
            moments.shape()
        );
        self.set_equilibrium(|[x, y, z]| {
            let moment =
                |n| if dimensions == 2 { moments[[x, y, n]] } else { moments[[x, y, z, n]] };
            (moment(0), [1, 2, 3].map(|n| if n <= dimensions { moment(n) } else { 0.0 }))
        })
    }

    /// Density and velocity, indexed `[x, y, moment]` or `[x, y, z, moment]`. Moment 0 is the
    /// density. Solid cells have density 1 and no velocity.
    pub fn moments(&mut self) -> Result<ArrayD<f64>> {
        self.moments_in(&self.region())
    }

    /// The same for some of the cells.
    pub fn moments_in(&mut self, region: &Region) -> Result<ArrayD<f64>> {
        let dimensions = self.layout.dimensions();
        self.sample(region, None, dimensions + 1, |[ux, uy, uz, excess]| [1.0 + excess, ux, uy, uz])
    }

    /// The curl of the velocity, indexed like the moments. In two dimensions it has one component.
    pub fn vorticity_in(&mut self, region: &Region) -> Result<ArrayD<f64>> {
        let periodic = self.prepared()?.domain.periodic;
        let periodic = Some((0..3).map(|k| u32::from(periodic[k]) << k).sum());
        match self.layout.dimensions() {
            2 => self.sample(region, periodic, 1, |curl| [curl[2]; 4]),
            _ => self.sample(region, periodic, 3, |curl| curl),
        }
    }

    /// Which cells are not fluid, indexed like the moments, with one component.
    pub fn solid_in(&mut self, region: &Region) -> Result<ArrayD<bool>> {
        self.require_inside(region)?;
        let domain = &self.prepared()?.domain;
        let solid = |n| matches!(domain.owner(region.cell(n)), Owner::Boundary(_));
        let values = (0..region.len()).into_par_iter().map(solid).collect();
        self.arrange(region, 1, values)
    }

    /// The velocity and the excess density of each listed cell, given as three indices each.
    pub(super) fn gather(&mut self, cells: &Buffer<u32>, fields: &Buffer<u8>) -> Result<Vec<f64>> {
        self.prepared()?;
        let count = cells.len() / 3;
        let launch =
            self.launch(&self.field_program()?, "gather_moments", Range::linear(count, LIST_GROUP));
        launch
            .buffer(&self.flags)
            .buffer(cells)
            .value(count as u32)
            .buffer(fields)
            .builtin()?
            .run()?;
        self.sync()?;
        let mut values = Vec::new();
        self.layout.precision.decode(&fields.to_vec()?, &mut values);
        Ok(values)
    }

    fn field_program(&self) -> Result<Program> {
        Program::build(&self.device, &self.layout.source(1).file(embedded!("lattice/fields.cl")))
    }

    fn set_equilibrium(
        &mut self,
        state: impl Fn([usize; 3]) -> (f64, [f64; 3]) + Sync,
    ) -> Result<()> {
        let (program, region, dimensions) =
            (self.field_program()?, self.region(), self.layout.dimensions());
        let moments = |n: usize| {
            let cell = region.cell(n);
            let (density, [ux, uy, uz]) = state(cell);
            let subsonic = ux * ux + uy * uy + uz * uz < 1.0 / 3.0;
            require!(
                subsonic && density.is_finite() && (dimensions == 3 || uz == 0.0),
                "cell {:?} cannot start with the density {density} and the velocity {:?} in lattice \
                 units: both must be finite, and the flow slower than sound (0.577)",
                &cell[..dimensions],
                [ux, uy, uz]
            );
            Ok([ux, uy, uz, density - 1.0])
        };
        self.step = None;
        self.sudden = true;
        self.alarm.clear()?;
        for portion in region.portions(self.layout.staged_cells()) {
            let (first, count) = (portion.first as usize, portion.count as usize);
            let mut fields = vec![[0.0; 4]; count];
            fields
                .par_iter_mut()
                .enumerate()
                .try_for_each(|(n, field)| moments(first + n).map(|m| *field = m))?;
            self.staging.write(0, &self.layout.precision.encode(fields.as_flattened()))?;
            let launch =
                self.launch_backward(&program, "set_equilibrium", Range::linear(count, LIST_GROUP));
            launch.value(portion).buffer(&self.staging).builtin()?.run()?;
        }
        Ok(())
    }

    /// Samples the vorticity if `periodic` is given, and the moments if not.
    fn sample(
        &mut self,
        region: &Region,
        periodic: Option<u32>,
        components: usize,
        select: impl Fn([f64; 4]) -> [f64; 4],
    ) -> Result<ArrayD<f64>> {
        self.require_inside(region)?;
        self.prepared()?;
        self.sync()?;
        let (program, precision) = (self.field_program()?, self.layout.precision);
        let kernel = if periodic.is_some() { "sample_vorticity" } else { "sample_moments" };
        let mut values = Vec::new();
        values.try_reserve_exact(region.len() * components).map_err(|_| {
            crate::Error::Memory(format!(
                "the host has no memory for {} cells; read a region at a time",
                region.len()
            ))
        })?;
        let mut fields = Vec::new();
        for portion in region.portions(self.layout.staged_cells()) {
            let count = portion.count as usize;
            let launch = self.launch(&program, kernel, Range::linear(count, LIST_GROUP));
            let launch = launch.buffer(&self.flags).value(portion).buffer(&self.staging);
            periodic
                .into_iter()
                .fold(launch, |launch, bits| launch.value(bits))
                .builtin()?
                .run()?;
            fields.clear();
            precision.decode(&self.staging.first(4 * precision.real_bytes() * count)?, &mut fields);
            // The kernels see an overflow of half precision only in the step after it.
            if let Some(n) = fields.iter().position(|value| !value.is_finite()) {
                return Err(
                    self.divergence(self.steps(), region.cell(portion.first as usize + n / 4))
                );
            }
            for &field in fields.as_chunks::<4>().0 {
                values.extend_from_slice(&select(field)[..components]);
            }
        }
        self.arrange(region, components, values)
    }

    fn require_inside(&self, region: &Region) -> Result<()> {
        let last = [0, 1, 2].map(|k| region.start[k] + (region.size[k] - 1) * region.stride[k]);
        require!(
            (0..3).all(|k| last[k] < self.layout.size[k]),
            "the region reaches cell {last:?}, outside the grid of {:?}",
            self.size()
        );
        Ok(())
    }

    /// Views values that lie with components fastest, then x, as `[x, y, (z,) component]`.
    fn arrange<T>(&self, region: &Region, components: usize, values: Vec<T>) -> Result<ArrayD<T>> {
        let dimensions = self.layout.dimensions();
        let axes: Vec<usize> = (0..dimensions).rev().chain([dimensions]).collect();
        let shape: Vec<usize> = axes
            .iter()
            .map(|&k| if k < dimensions { region.size[k] } else { components })
            .collect();
        let array =
            ArrayD::from_shape_vec(IxDyn(&shape), values).map_err(|fault| invalid!("{fault}"))?;
        Ok(array.permuted_axes(IxDyn(&axes)))
    }
}
