//! The choices that are made before a lattice is allocated.

use super::block::Block;
use super::layout::{Layout, REACH};
use super::{Collision, Descriptor, Lattice, Precision, Scalar, Storage, Tuning};
use crate::cluster::Cluster;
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
    shares: Vec<f64>,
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
            shares: Vec::new(),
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

    /// Sets how the fluid is kept.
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
        self.fastest_allowed(collision.is_regularized(), on.into())
    }

    /// The same among the schemes that add no noise by stochastic rounding, which would keep a flow
    /// from being found steady.
    pub fn fastest_noiseless_storage(
        &self,
        collision: &Collision,
        on: impl Into<Cluster>,
    ) -> Result<Storage> {
        self.fastest_allowed(
            collision.is_regularized() && self.precision != Precision::F16,
            on.into(),
        )
    }

    pub(crate) fn fastest_allowed(
        &self,
        allows_moments: bool,
        cluster: Cluster,
    ) -> Result<Storage> {
        let cells = self.size.iter().map(|&n| n as f64).product::<f64>();
        let on_gpus = cluster.devices().iter().all(|device| !device.info().is_cpu());
        // A small grid cannot fill a GPU with tiles, and a thin one fills them mostly with their rims.
        let is_roomy = cells >= 2e6 * cluster.size() as f64 && self.size.iter().all(|&n| n >= 32);
        let fits = |storage| {
            let plans = self.clone().storage(storage).plans(&cluster)?;
            Ok::<_, Error>(
                plans.iter().all(|(on, plan)| plan.total() <= on.memory_available() / 10 * 9),
            )
        };
        let choice = match () {
            _ if !on_gpus => Storage::InPlace,
            _ if allows_moments && is_roomy && fits(Storage::Moments)? => Storage::Moments,
            // Only 16 bits make a GPU slower at the unaligned stores of streaming in place.
            _ if self.precision == Precision::F16 && fits(Storage::PingPong)? => Storage::PingPong,
            _ => Storage::InPlace,
        };
        let all = cluster.ranks().concat(vec![choice as u8])?;
        Ok(if all.iter().all(|&other| other == choice as u8) { choice } else { Storage::InPlace })
    }

    /// The memory that the grid will take on the device that needs most. Boundaries add 48 bytes for
    /// each link that they cut, and with moments 8 more, and 20 for each cell beside a body.
    pub fn memory_plan(&self, on: impl Into<Cluster>) -> Result<MemoryPlan> {
        let cluster = on.into();
        Ok(self
            .plans(&cluster)?
            .into_iter()
            .map(|entry| entry.1)
            .max_by_key(MemoryPlan::total)
            .unwrap_or_default())
    }

    /// Allocates the lattice, at rest and with density 1. On a [`Cluster`] it is cut across its last
    /// axis into a block for each device.
    pub fn build(&self, on: impl Into<Cluster>) -> Result<Lattice> {
        let cluster = on.into();
        let (whole, cuts) = (self.layout(&cluster.devices()[0], None)?, self.cuts(cluster.size())?);
        Scalar::check_all(&self.scalars, &self.inputs, whole.dimensions())?;
        for (device, plan) in self.plans(&cluster)? {
            device.admit(&plan).map_err(|error| {
                let remedy = "larger cells, in-place storage, f16 or more devices need less";
                Error::Memory(format!("for {:?} cells there is {error}; {remedy}", self.size))
            })?;
        }
        // Trials come before any block takes the memory.
        let mut layouts = self.layouts(&cluster)?;
        for (device, layout) in layouts.iter_mut().filter(|_| self.tuning.is_none()) {
            layout.tuning = Tuning::by_trial(layout, device);
        }
        let blocks = layouts.into_iter().map(|(device, layout)| Block::new(device, layout, self));
        let blocks = blocks.collect::<Result<_>>()?;
        Ok(Lattice::new(cluster, whole, cuts, blocks))
    }

    fn plans<'a>(&self, cluster: &'a Cluster) -> Result<Vec<(&'a Device, MemoryPlan)>> {
        let layouts = self.layouts(cluster)?;
        let plan = |device| {
            let mut plan = MemoryPlan::default();
            let own = layouts.iter().filter(|entry| entry.0 == device);
            own.for_each(|(_, layout)| Block::plan(layout, self, &mut plan));
            (device, plan)
        };
        Ok(cluster.distinct().map(plan).collect())
    }

    fn layouts<'a>(&self, cluster: &'a Cluster) -> Result<Vec<(&'a Device, Layout)>> {
        self.layout(&cluster.devices()[0], None)?;
        let cuts = self.cuts(cluster.size())?;
        let own = cluster.devices().iter().zip(cuts[cluster.first()..].windows(2));
        own.map(|(device, ends)| Ok((device, self.layout(device, Some(ends[0]..ends[1]))?)))
            .collect()
    }

    /// The first layer of each block, and the end of the last.
    fn cuts(&self, blocks: usize) -> Result<Vec<usize>> {
        let shares = if self.shares.is_empty() { vec![1.0; blocks] } else { self.shares.clone() };
        require!(
            shares.len() == blocks && shares.iter().all(|share| share.is_finite() && *share > 0.0),
            "there are {blocks} blocks, and each needs a positive share; these are {shares:?}"
        );
        let (layers, all) = (self.size[self.size.len() - 1], shares.iter().sum::<f64>());
        let cut =
            |n: usize| (shares[..n].iter().sum::<f64>() / all * layers as f64).round() as usize;
        let cuts: Vec<usize> = (0..=blocks).map(cut).collect();
        require!(
            blocks == 1 || cuts.windows(2).all(|ends| ends[1] - ends[0] >= REACH),
            "{layers} cells along {} are too few for {blocks} blocks of at least {REACH}; use fewer \
             devices, or put the longest side last",
            ["y", "z"][self.size.len() - 2]
        );
        Ok(cuts)
    }

    fn layout(&self, device: &Device, layers: Option<std::ops::Range<usize>>) -> Result<Layout> {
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
        let mut layout = Layout {
            size: [0, 1, 2].map(|k| size.get(k).copied().unwrap_or(1)),
            layers: layers.unwrap_or(0..size[dimensions - 1]),
            descriptor,
            precision: self.precision,
            storage: self.storage,
            tuning: Tuning::new(1, 1),
            on_cpu: info.is_cpu(),
            compute_units: info.compute_units,
        };
        layout.tuning = self.tuning.unwrap_or_else(|| Tuning::usual(&layout, info));
        Tuning::check(&layout, info).map(|()| layout)
    }
}
