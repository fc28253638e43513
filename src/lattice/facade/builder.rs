//! The choices that are made before a lattice is allocated.

use std::sync::{Arc, OnceLock};

use super::Lattice;
use super::plan::LevelPlan;
use crate::cluster::Cluster;
use crate::device::{Device, MemoryPlan};
use crate::error::{Error, Result, require};
use crate::lattice::geometry::{Cells, GridSize, Obstacle, Region, Subdomain};
use crate::lattice::model::{Collision, Descriptor, Scalar};
use crate::lattice::partition::{Bisection, Block, BlockFields, Partition};
use crate::lattice::refinement::{Hierarchy, Nest, Refinement};
use crate::lattice::step::{Level, fastest_tuning};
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
    cut_axes: Option<Vec<usize>>,
    sparse: Option<bool>,
    obstacles: Vec<Obstacle>,
    refinements: Vec<Refinement>,
    periodic: [bool; 3],
    /// They follow from the four fields before, and take time to find. Clones share them.
    plans: Arc<OnceLock<Vec<LevelPlan>>>,
}

/// The blocks of one level on this rank, before they are allocated.
struct PlannedLevel {
    partition: Partition,
    formats: Vec<PopulationFormat>,
    fields: BlockFields,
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
            cut_axes: None,
            sparse: None,
            obstacles: Vec::new(),
            refinements: Vec::new(),
            periodic: [true; 3],
            plans: Arc::default(),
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

    /// Gives the blocks of a [`Cluster`] work in these proportions, for devices of unequal speed.
    pub fn shares(self, shares: &[f64]) -> Self {
        Self { shares: shares.to_vec(), ..self }
    }

    /// Sets the axes across which the grid may be cut into blocks, from 0 for x. The default is the
    /// last axis alone, which gives slabs.
    pub fn cut_across(self, axes: &[usize]) -> Self {
        Self { cut_axes: Some(axes.to_vec()), ..self }
    }

    /// Names the obstacles that will be scheduled before the lattice is first stepped or read. The
    /// blocks are then balanced by their fluid, and a grid that is mostly solid is sparse.
    pub fn obstacles(self, obstacles: &[Obstacle]) -> Self {
        Self { obstacles: obstacles.to_vec(), plans: Arc::default(), ..self }
    }

    /// Overrides the choice whether the grid is sparse. A sparse grid stores and updates only the
    /// tiles of 128 cells that have fluid, and gives the same bits as a dense one.
    pub fn sparse(self, sparse: bool) -> Self {
        Self { sparse: Some(sparse), plans: Arc::default(), ..self }
    }

    /// Adds a zone with smaller cells.
    pub fn refine(mut self, refinement: Refinement) -> Self {
        self.refinements.push(refinement);
        Self { plans: Arc::default(), ..self }
    }

    /// Says which axes will have no boundary on their faces, which refinement must know in advance.
    /// The default is all of them.
    pub fn periodic(self, periodic: [bool; 3]) -> Self {
        Self { periodic, plans: Arc::default(), ..self }
    }

    /// The fastest storage that can hold this collision, if it leaves a tenth of the memory free. The
    /// cumulant collision gets populations, beside which other collisions may run.
    pub fn fastest_storage(
        &self,
        collision: &Collision,
        on: impl Into<Cluster>,
    ) -> Result<Storage> {
        self.fastest_storage_among(|storage| storage.is_usual_for(collision.model()), on)
    }

    /// The same among the schemes that pass a test, such as [`Storage::supports`]. If the ranks would
    /// choose differently, all take the default.
    pub fn fastest_storage_among(
        &self,
        is_allowed: impl Fn(Storage) -> bool,
        on: impl Into<Cluster>,
    ) -> Result<Storage> {
        let cluster = on.into();
        let on_gpus = cluster.devices().iter().all(|device| !device.info().is_cpu());
        // The level with the most work decides.
        let plans = self.plans(&cluster)?.iter().filter(|_| on_gpus);
        let busiest = plans.max_by(|a, b| a.box_updates().total_cmp(&b.box_updates()));
        let mut choice = Storage::default();
        for &storage in Storage::FASTER_ON_GPUS.iter().filter(|&&own| is_allowed(own)) {
            let suits = |plan: &LevelPlan| {
                storage.scheme().is_faster_on_gpus(plan.nest.grid, cluster.size(), self.precision)
                    && (storage.can_be_sparse() || !self.sparse.unwrap_or(plan.is_mostly_empty()))
            };
            if !busiest.is_some_and(suits) {
                continue;
            }
            let plans = memory_plans(&cluster, &self.clone().storage(storage).levels(&cluster)?);
            if plans.iter().all(|(device, plan)| plan.total() <= device.memory_available() / 10 * 9)
            {
                choice = storage;
                break;
            }
        }
        let all = cluster.ranks().concat(vec![choice as u8])?;
        Ok(if all.iter().all(|&other| other == choice as u8) { choice } else { Storage::default() })
    }

    /// The memory that the grid will take on the device that needs most. Boundaries add 48 bytes
    /// for each link that they cut. With moments they add 8 more, and 20 for each cell beside a
    /// body.
    pub fn memory_plan(&self, on: impl Into<Cluster>) -> Result<MemoryPlan> {
        let cluster = on.into();
        let plans = memory_plans(&cluster, &self.levels(&cluster)?);
        Ok(plans.into_iter().map(|entry| entry.1).max_by_key(MemoryPlan::total).unwrap_or_default())
    }

    /// Allocates the lattice, at rest and with density 1. On a [`Cluster`] each level is split into
    /// a block for each device.
    pub fn build(&self, on: impl Into<Cluster>) -> Result<Lattice> {
        let cluster = on.into();
        let mut levels = self.levels(&cluster)?;
        Scalar::check_all(&self.fields.scalars, &self.fields.inputs, self.size.len())?;
        for (device, plan) in memory_plans(&cluster, &levels) {
            device.admit(&plan).map_err(|error| {
                let remedy = "larger cells, in-place storage, f16 or more devices need less";
                let finer = if levels.len() > 1 { " and their refinement" } else { "" };
                Error::Memory(format!(
                    "for {:?} cells{finer} there is {error}; {remedy}",
                    self.size
                ))
            })?;
        }
        // The trials run before any block takes the memory.
        for level in levels.iter_mut().filter(|_| self.tuning.is_none()) {
            for (device, format) in cluster.devices().iter().zip(&mut level.formats) {
                format.layout.tuning = fastest_tuning(format, device);
            }
        }
        let mut outlets = vec![None; cluster.devices().len()];
        let allocate = |PlannedLevel { partition, formats, fields }| {
            let blocks = cluster.devices().iter().zip(&formats).zip(&mut outlets);
            let blocks = blocks.map(|((device, format), shared)| {
                let own = Block::new(device, format, &fields)?;
                Ok(Block { outlets: shared.get_or_insert(own.outlets).clone(), ..own })
            });
            Ok(Level::new(partition, blocks.collect::<Result<_>>()?))
        };
        let nests = Vec::from_iter(self.plans(&cluster)?.iter().map(|plan| plan.nest.clone()));
        Ok(Lattice {
            averages: nests.iter().map(|_| Default::default()).collect(),
            levels: Hierarchy::new(
                levels.into_iter().map(allocate).collect::<Result<_>>()?,
                nests,
            )?,
            tracers: Vec::new(),
            shared_fields: Default::default(),
        })
    }

    fn grid(&self) -> Result<GridSize> {
        let size = &self.size;
        require!(matches!(size.len(), 2 | 3), "a lattice has two or three sizes, not {size:?}");
        require!(!size.contains(&0), "a lattice needs a cell along each axis, and has {size:?}");
        let halvings = if self.refinements.is_empty() { 0 } else { Region::MOST_LEVELS - 1 };
        if size.iter().any(|&cells| cells > LONGEST_AXIS >> halvings) {
            return Err(Error::Memory(format!("no device has the memory for {size:?} cells")));
        }
        GridSize::new(size)
    }

    fn plans(&self, cluster: &Cluster) -> Result<&[LevelPlan]> {
        if let Some(plans) = self.plans.get() {
            return Ok(plans);
        }
        let spans = [0, 1, 2].map(|k| self.obstacles.iter().any(|own| own.periodic_axes()[k]));
        let grid = self.grid()?;
        let memory = cluster.devices()[0].info().memory as f64 * cluster.size() as f64;
        let solid: f64 = self.obstacles.iter().map(|own| own.most_share_of(grid)).sum();
        let zones =
            self.refinements.iter().map(|zone| zone.cells(grid, self.periodic, (memory, solid)));
        let nests = Nest::all(grid, &zones.collect::<Result<Vec<_>>>()?, (self.periodic, spans));
        let plan = |nest| LevelPlan::new(nest, &self.obstacles, self.sparse == Some(true));
        let plans = nests.into_iter().map(plan).collect::<Result<_>>()?;
        Ok(self.plans.get_or_init(|| plans))
    }

    fn levels(&self, cluster: &Cluster) -> Result<Vec<PlannedLevel>> {
        let (plans, storage, dimensions) = (self.plans(cluster)?, self.storage, self.size.len());
        let axes = self.cut_axes.clone().unwrap_or(vec![dimensions - 1]);
        require!(
            !axes.is_empty()
                && (0..axes.len()).all(|n| axes[n] < dimensions && !axes[..n].contains(&axes[n])),
            "a grid is cut across some of its {dimensions} axes, each named once, and not across {axes:?}"
        );
        require!(
            storage.can_be_sparse() || self.sparse != Some(true),
            "the storage `{storage}` sweeps whole layers, so it cannot be sparse; choose another"
        );
        let level = |plan: &LevelPlan| {
            let is_sparse = self.sparse.unwrap_or(storage.can_be_sparse() && plan.suits_tiles());
            let (Nest { grid, frame, .. }, workload) =
                (&plan.nest, plan.workload(storage, is_sparse));
            let (grid, frame) = (*grid, *frame);
            let bisection =
                Bisection { grid, axes: &axes, workload, keeps_siblings: frame.depth > 0 };
            let partition = Partition::new(cluster.clone(), &bisection, &self.shares);
            let partition = partition.map_err(|error| match frame.depth {
                0 => error,
                depth => error.within(format_args!("level {depth}")),
            })?;
            let formats = partition.local_subdomains().map(|(device, subdomain)| {
                let layout = Layout {
                    frame: (plans.len() > 1).then_some(frame),
                    ..self.layout(device, subdomain)?
                };
                self.format(device, layout, plan.fluid.as_ref().filter(|_| is_sparse))
            });
            let scalars = self.fields.scalars.iter().map(|own| own.on_level(&frame)).collect();
            let (formats, fields) =
                (formats.collect::<Result<_>>()?, BlockFields { scalars, ..self.fields.clone() });
            Ok(PlannedLevel { partition, formats, fields })
        };
        plans.iter().map(level).collect()
    }

    fn layout(&self, device: &Device, subdomain: &Subdomain) -> Result<Layout> {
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
        Ok(Layout::new(subdomain.clone(), descriptor, self.precision, device))
    }

    /// It is sparse if the `fluid` is given.
    fn format(
        &self,
        device: &Device,
        layout: Layout,
        fluid: Option<&Cells>,
    ) -> Result<PopulationFormat> {
        let (mut format, info) =
            (PopulationFormat { layout, storage: self.storage }, device.info());
        format.layout.tuning = self.tuning.unwrap_or_else(|| format.fitting_tunings(info)[0]);
        format.layout = fluid.into_iter().try_fold(format.layout, Layout::sparse)?;
        format.check_tuning(info).map(|()| format)
    }
}

/// The memory that each distinct device needs for its blocks.
fn memory_plans<'a>(
    cluster: &'a Cluster,
    levels: &[PlannedLevel],
) -> Vec<(&'a Device, MemoryPlan)> {
    let plan = |device| {
        let mut plan = MemoryPlan::default();
        for level in levels {
            let own =
                cluster.devices().iter().zip(&level.formats).filter(|entry| entry.0 == device);
            own.for_each(|(_, format)| Block::plan(format, &level.fields, &mut plan));
        }
        (device, plan)
    };
    cluster.distinct().map(plan).collect()
}
