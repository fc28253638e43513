//! The choices that are made before a lattice is allocated.

use super::layout::Layout;
use super::{Descriptor, Lattice, Precision, Scalar, Storage, Tuning};
use crate::device::{Device, MemoryPlan};
use crate::error::{Error, Result, require};

/// Coordinates, and a few cells beyond them, must fit the kernels' `int` three times over.
const LONGEST_AXIS: usize = 1 << 29;

/// Builds a [`Lattice`]. The defaults are D2Q9 or D3Q19, `f32`, and in-place streaming.
#[derive(Clone, Debug)]
#[must_use]
pub struct LatticeBuilder {
    size: Vec<usize>,
    descriptor: Option<Descriptor>,
    precision: Precision,
    storage: Storage,
    tuning: Option<Tuning>,
    pub(super) scalars: Vec<Scalar>,
    pub(super) inputs: Vec<String>,
    publish: bool,
}

impl LatticeBuilder {
    pub(super) fn new(size: &[usize]) -> Self {
        let (precision, storage) = Default::default();
        Self {
            size: size.to_vec(),
            descriptor: None,
            precision,
            storage,
            tuning: None,
            scalars: Vec::new(),
            inputs: Vec::new(),
            publish: false,
        }
    }

    /// Sets the velocity set.
    pub fn descriptor(self, descriptor: Descriptor) -> Self {
        Self { descriptor: Some(descriptor), ..self }
    }

    /// Sets the precision.
    pub fn precision(self, precision: Precision) -> Self {
        Self { precision, ..self }
    }

    /// Sets the streaming scheme.
    pub fn storage(self, storage: Storage) -> Self {
        Self { storage, ..self }
    }

    /// Adds a scalar that the flow carries.
    pub fn scalar(mut self, scalar: Scalar) -> Self {
        self.scalars.push(scalar);
        self
    }

    /// Adds a field that others write through [`Lattice::field`], and that the sources of scalars
    /// may name. It starts at zero.
    pub fn input(mut self, name: &str) -> Self {
        self.inputs.push(name.to_owned());
        self
    }

    /// Keeps the velocity and the pressure of every step in planes, for tracers and for
    /// [`Lattice::field`]. With a scalar that is always so.
    pub fn publish(self, publish: bool) -> Self {
        Self { publish, ..self }
    }

    pub(super) fn published_planes(&self) -> usize {
        if self.publish || !self.scalars.is_empty() { self.size.len() + 2 } else { 0 }
    }

    /// Overrides the shape of the work that is chosen for the device.
    pub fn tuning(self, tuning: Tuning) -> Self {
        Self { tuning: Some(tuning), ..self }
    }

    /// The memory that the grid will take. Boundaries add 48 bytes for each link they cut.
    pub fn memory_plan(&self, device: &Device) -> Result<MemoryPlan> {
        let layout = self.layout(device)?;
        let mut plan = MemoryPlan::default();
        plan.add("populations", layout.population_bytes());
        plan.add("flags", layout.padded_cells() as u64);
        plan.add("field staging", layout.staging_bytes() as u64);
        let planes = (self.published_planes() + self.inputs.len() + 2 * self.scalars.len()) as u64;
        if planes > 0 {
            plan.add(
                "scalars",
                layout.for_scalars().population_bytes().saturating_mul(self.scalars.len() as u64),
            );
            plan.add("scalars", planes.saturating_mul(layout.field_bytes() as u64));
        }
        Ok(plan)
    }

    /// Allocates the lattice, at rest and with density 1.
    pub fn build(&self, device: &Device) -> Result<Lattice> {
        let layout = self.layout(device)?;
        Scalar::check_all(&self.scalars, &self.inputs, layout.dimensions())?;
        device.admit(&self.memory_plan(device)?).map_err(|error| {
            let remedy = "larger cells, in-place storage or f16 need less";
            Error::Memory(format!("for {:?} cells there is {error}; {remedy}", self.size))
        })?;
        Lattice::allocate(device, layout, self)
    }

    fn layout(&self, device: &Device) -> Result<Layout> {
        let (size, info) = (&self.size, device.info());
        let dimensions = size.len();
        require!(matches!(dimensions, 2 | 3), "a lattice has two or three sizes, not {size:?}");
        require!(!size.contains(&0), "a lattice needs a cell along each axis, and has {size:?}");
        if size.iter().any(|&cells| cells > LONGEST_AXIS) {
            return Err(Error::Memory(format!("no device has the memory for {size:?} cells")));
        }
        let descriptor = match &self.descriptor {
            Some(descriptor) => descriptor.clone(),
            None => Descriptor::builtin(if dimensions == 2 { "D2Q9" } else { "D3Q19" })?,
        };
        require!(
            descriptor.dimensions() == dimensions,
            "{} has {} dimensions, but the grid has {dimensions}",
            descriptor.name(),
            descriptor.dimensions()
        );
        require!(
            self.precision != Precision::F64 || info.has_f64,
            "{} has no double precision; use f32 or another device",
            info.name
        );
        let Self { precision, storage, .. } = *self;
        let tuning = self.tuning.unwrap_or(Tuning::default_for(info, precision));
        require!(
            [1, 2, 4, 8, 16].contains(&tuning.lanes),
            "a work-item has 1, 2, 4, 8 or 16 lanes"
        );
        let most = info.largest_work_group;
        require!((1..=most).contains(&tuning.group), "a work-group has from 1 to {most} items");
        let size = [0, 1, 2].map(|k| size.get(k).copied().unwrap_or(1));
        Ok(Layout { size, descriptor, precision, storage, tuning, on_cpu: info.is_cpu() })
    }
}
