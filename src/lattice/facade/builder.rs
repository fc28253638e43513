//! The choices that are made before a lattice is allocated.

use super::Lattice;
use crate::cluster::Cluster;
use crate::device::{Device, MemoryPlan};
use crate::error::{Error, Result, require};
use crate::lattice::geometry::{GridSize, Subdomain};
use crate::lattice::model::{Collision, Descriptor, Scalar};
use crate::lattice::partition::{Block, BlockFields, Partition};
use crate::lattice::step::{Level, TaskList, fastest_tuning};
use crate::lattice::storage::{Layout, PopulationFormat, Precision, Storage, Tuning};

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
    fields: BlockFields,
    shares: Vec<f64>,
}

impl Lattice {
    /// Starts to describe a lattice with this many cells along each of two or three axes.
    pub fn builder(size: &[usize]) -> LatticeBuilder {
        LatticeBuilder {
            size: size.to_vec(),
            descriptor: None,
            precision: Precision::default(),
            storage: Storage::default(),
            tuning: None,
            fields: BlockFields::default(),
            shares: Vec::new(),
        }
    }
}

impl LatticeBuilder {
    /// Sets the velocity set.
    pub fn descriptor(self, descriptor: Descriptor) -> Self {
        Self { descriptor: Some(descriptor), ..self }
    }

    /// Sets the precision.
    pub fn precision(self, precision: Precision) -> Self {
        Self { precision, ..self }
    }

    /// Sets the storage scheme of the fluid.
    pub fn storage(self, storage: Storage) -> Self {
        Self { storage, ..self }
    }

    /// Adds a scalar that the flow carries.
    pub fn scalar(mut self, scalar: Scalar) -> Self {
        self.fields.scalars.push(scalar);
        self
    }

    /// Adds a field that others write through [`Lattice::field`], and that the sources of scalars
    /// may name. It starts at zero.
    pub fn input(mut self, name: &str) -> Self {
        self.fields.inputs.push(name.to_owned());
        self
    }

    /// Keeps the velocity and the pressure of every step in planes, for tracers and for
    /// [`Lattice::field`]. A lattice with a scalar always does.
    pub fn publish(mut self, publish: bool) -> Self {
        self.fields.publish = publish;
        self
    }

    /// Overrides the tuning that would be chosen for the device.
    pub fn tuning(self, tuning: Tuning) -> Self {
        Self { tuning: Some(tuning), ..self }
    }

    /// Gives the blocks of a [`Cluster`] layers in these proportions, for devices of unequal speed.
    pub fn shares(self, shares: &[f64]) -> Self {
        Self { shares: shares.to_vec(), ..self }
    }

    /// The fastest storage that can hold this collision, if it leaves a tenth of the memory free.
    pub fn fastest_storage(
        &self,
        collision: &Collision,
        on: impl Into<Cluster>,
    ) -> Result<Storage> {
        self.fastest_among(|storage| storage.supports(collision.model()), on.into())
    }

    /// The same among the schemes that add no noise by stochastic rounding, which would keep a flow
    /// from being found steady.
    pub fn fastest_noiseless_storage(
        &self,
        collision: &Collision,
        on: impl Into<Cluster>,
    ) -> Result<Storage> {
        let is_allowed = |storage: Storage| {
            storage.supports(collision.model()) && !storage.rounds_stochastically(self.precision)
        };
        self.fastest_among(is_allowed, on.into())
    }

    /// The memory that the grid will take on the device that needs most. Boundaries add 48 bytes
    /// for each link that they cut. With moments they add 8 more, and 20 for each cell beside a
    /// body.
    pub fn memory_plan(&self, on: impl Into<Cluster>) -> Result<MemoryPlan> {
        let partition = self.partition(on.into())?;
        let plans = self.plans(&partition)?.into_iter().map(|entry| entry.1);
        Ok(plans.max_by_key(MemoryPlan::total).unwrap_or_default())
    }

    /// Allocates the lattice, at rest and with density 1. On a [`Cluster`] it is split across its
    /// last axis into a block for each device.
    pub fn build(&self, on: impl Into<Cluster>) -> Result<Lattice> {
        let partition = self.partition(on.into())?;
        let mut formats = self.formats(&partition)?;
        Scalar::check_all(&self.fields.scalars, &self.fields.inputs, self.size.len())?;
        for (device, plan) in self.plans(&partition)? {
            device.admit(&plan).map_err(|error| {
                let remedy = "larger cells, in-place storage, f16 or more devices need less";
                Error::Memory(format!("for {:?} cells there is {error}; {remedy}", self.size))
            })?;
        }
        // The trials run before any block takes the memory.
        for (device, format) in formats.iter_mut().filter(|_| self.tuning.is_none()) {
            format.layout.tuning = fastest_tuning(format, device);
        }
        let blocks =
            formats.iter().map(|(device, format)| Block::new(device, format, &self.fields));
        Ok(Lattice {
            level: Level::new(blocks.collect::<Result<_>>()?),
            tasks: TaskList::new(&formats[0].1, &self.fields.scalars),
            partition,
            averages: Default::default(),
            tracers: Vec::new(),
            shared_fields: Default::default(),
        })
    }

    /// If the ranks would choose differently, all take the default.
    fn fastest_among(
        &self,
        is_allowed: impl Fn(Storage) -> bool,
        cluster: Cluster,
    ) -> Result<Storage> {
        let on_gpus = cluster.devices().iter().all(|device| !device.info().is_cpu());
        let mut choice = Storage::default();
        for &storage in Storage::FASTER_ON_GPUS.iter().filter(|&&own| on_gpus && is_allowed(own)) {
            if !storage.scheme().is_faster_on_gpus(self.grid()?, cluster.size(), self.precision) {
                continue;
            }
            let partition = self.partition(cluster.clone())?;
            let plans = self.clone().storage(storage).plans(&partition)?;
            if plans.iter().all(|(device, plan)| plan.total() <= device.memory_available() / 10 * 9)
            {
                choice = storage;
                break;
            }
        }
        let all = cluster.ranks().concat(vec![choice as u8])?;
        Ok(if all.iter().all(|&other| other == choice as u8) { choice } else { Storage::default() })
    }

    fn grid(&self) -> Result<GridSize> {
        let size = &self.size;
        require!(matches!(size.len(), 2 | 3), "a lattice has two or three sizes, not {size:?}");
        require!(!size.contains(&0), "a lattice needs a cell along each axis, and has {size:?}");
        if size.iter().any(|&cells| cells > LONGEST_AXIS) {
            return Err(Error::Memory(format!("no device has the memory for {size:?} cells")));
        }
        GridSize::new(size)
    }

    fn partition(&self, cluster: Cluster) -> Result<Partition> {
        Partition::new(cluster, self.grid()?, &self.shares)
    }

    /// The memory that each distinct device needs for its blocks.
    fn plans<'a>(&self, partition: &'a Partition) -> Result<Vec<(&'a Device, MemoryPlan)>> {
        let formats = self.formats(partition)?;
        let plan = |device| {
            let mut plan = MemoryPlan::default();
            let own = formats.iter().filter(|entry| entry.0 == device);
            own.for_each(|(_, format)| Block::plan(format, &self.fields, &mut plan));
            (device, plan)
        };
        Ok(partition.cluster.distinct().map(plan).collect())
    }

    fn formats<'a>(&self, partition: &'a Partition) -> Result<Vec<(&'a Device, PopulationFormat)>> {
        let subdomains = partition.local_subdomains();
        subdomains
            .map(|(device, subdomain)| Ok((device, self.format(device, subdomain)?)))
            .collect()
    }

    fn format(&self, device: &Device, subdomain: Subdomain) -> Result<PopulationFormat> {
        let (dimensions, info) = (self.size.len(), device.info());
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
        let layout = Layout {
            subdomain,
            descriptor,
            precision: self.precision,
            tuning: Tuning::new(1, 1),
            on_cpu: info.is_cpu(),
            compute_units: info.compute_units,
        };
        let mut format = PopulationFormat { layout, storage: self.storage };
        format.layout.tuning = self.tuning.unwrap_or_else(|| format.fitting_tunings(info)[0]);
        format.check_tuning(info).map(|()| format)
    }
}
