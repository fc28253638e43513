//! The state of one subdomain on its device.

use std::sync::{Arc, Mutex, OnceLock};

use bytemuck::{Pod, Zeroable};

use crate::device::{Buffer, Device, MemoryPlan, Source, lock};
use crate::error::{Error, Result, invalid, suggestion};
use crate::lattice::model::{Fixer, LevelFrame, MomentClosure, Scalar, fluid_fields};
use crate::lattice::storage::{
    DeviceGrid, Layout, PopulationFormat, Populations, ProgramsByFile, for_each,
};
use crate::schedule::{Launch, Memory};

/// `Divergence` in `cl/lattice/storage/divergence.cl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct DivergenceRecord {
    pub step: u64,
    pub cell: [u32; 3],
    /// What diverged: 0 for nothing, 1 for the fluid, and 2 + n for scalar n.
    pub field: u32,
}

/// `Outlet` in `cl/lattice/boundary/outlet.cl`. Checkpoints hold these words.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct OutletState {
    pub pressure: [f32; 2],
    pub outflow: f32,
    pub offset: f32,
    pub last_offset: f32,
    pub weight: f32,
}

/// `MassDebt` in `cl/lattice/motion/fluid.cl`. Checkpoints hold these words.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct MassDebt {
    pub sums: [i64; 2],
    pub debt: f32,
    pub offset: f32,
}

/// The field of a [`DivergenceRecord`] that says that a body which moves has met another level.
pub const AT_INTERFACE: u32 = u32::MAX;

/// The most openings that may hold a pressure.
pub const MOST_OUTLETS: usize = 1000;

/// The fields that every block of a lattice has besides the fluid.
#[derive(Clone, Debug, Default)]
pub struct BlockFields {
    pub scalars: Vec<Scalar>,
    pub inputs: Vec<String>,
    /// Whether the fluid publishes its planes even if it has no scalar.
    pub publish: bool,
}

impl BlockFields {
    fn published_planes(&self, dimensions: usize) -> usize {
        if self.publish || !self.scalars.is_empty() { dimensions + 2 } else { 0 }
    }
}

/// One scalar in one block.
#[derive(Clone)]
pub struct ScalarLattice {
    pub scalar: Scalar,
    pub populations: Populations,
    /// The differences from the scalar's reference, which are zero in solids.
    pub values: Memory<u8>,
    /// The `Fixer` of `cl/lattice/model/diffusion.cl`.
    pub fixer: Buffer<u8>,
    gained: Arc<OnceLock<Buffer<u8>>>,
}

impl ScalarLattice {
    /// What the boundaries and the source have given each cell since the mass fixer's last sample.
    /// Only the advective form needs that plane, so it is allocated when it is first asked for.
    pub fn gained(&self) -> Result<&Buffer<u8>> {
        if let Some(plane) = self.gained.get() {
            return Ok(plane);
        }
        let plane = Buffer::zeroed(self.fixer.device(), "scalars", self.values.current(0).len())?;
        Ok(self.gained.get_or_init(|| plane))
    }
}

#[derive(Clone)]
pub struct Block {
    pub device: Device,
    pub fluid: Populations,
    pub scalars: Vec<ScalarLattice>,
    /// The planes of `cl/lattice/model/published.cl`.
    pub published: Vec<Memory<u8>>,
    /// The planes that others write, each with its name.
    pub inputs: Vec<(String, Memory<u8>)>,
    pub flags: Buffer<u8>,
    /// Holds a chunk of cells on its way to or from the host.
    pub staging: Buffer<u8>,
    pub divergence: Buffer<DivergenceRecord>,
    /// The last step at which no block had diverged, if the host has looked since the steps were set.
    pub checked_step: Arc<Mutex<Option<u64>>>,
    /// The blocks of all levels that have the same place in their rank's lists share this.
    pub outlets: Buffer<OutletState>,
    pub mass_debt: Buffer<MassDebt>,
    /// The programs that depend on nothing but the block.
    pub programs: ProgramsByFile,
}

impl Block {
    /// Adds to a plan what [`Block::new`] allocates.
    pub fn plan(format: &PopulationFormat, fields: &BlockFields, plan: &mut MemoryPlan) {
        let layout = &format.layout;
        plan.add("populations", format.total_bytes());
        plan.add("flags", layout.padded_cells() as u64);
        layout.tiles.iter().for_each(|tiles| plan.add("tiles", 4 * tiles.table_len() as u64));
        plan.add("field staging", layout.staging_bytes() as u64);
        let scalars = fields.scalars.len();
        let planes =
            fields.published_planes(layout.dimensions()) + fields.inputs.len() + 2 * scalars;
        if planes > 0 {
            plan.add("scalars", format.for_scalars().total_bytes().saturating_mul(scalars as u64));
            plan.add("scalars", (planes as u64).saturating_mul(layout.field_bytes() as u64));
        }
    }

    /// The same for a block that exists.
    pub fn add_to(&self, plan: &mut MemoryPlan) {
        let fields = BlockFields {
            scalars: self.scalars.iter().map(|own| own.scalar.clone()).collect(),
            inputs: self.inputs.iter().map(|own| own.0.clone()).collect(),
            publish: !self.published.is_empty(),
        };
        Self::plan(&self.fluid.format, &fields, plan);
    }

    pub fn new(device: &Device, format: &PopulationFormat, fields: &BlockFields) -> Result<Self> {
        let layout = &format.layout;
        let grid = DeviceGrid::new(device, layout)?;
        let plane = || Memory::in_place(device, "scalars", 1, layout.field_bytes());
        let scalar = |scalar: &Scalar| {
            Ok(ScalarLattice {
                scalar: scalar.clone(),
                populations: Populations::new(
                    device,
                    "scalars",
                    format.for_scalars(),
                    grid.clone(),
                )?,
                values: Memory::ping_pong(device, "scalars", 1, layout.field_bytes())?,
                fixer: Buffer::zeroed(
                    device,
                    "flags",
                    size_of::<Fixer>() / size_of::<f64>() * layout.precision.real_bytes(),
                )?,
                gained: Arc::default(),
            })
        };
        let published = (0..fields.published_planes(layout.dimensions())).map(|_| plane());
        let inputs = fields.inputs.iter().map(|name| Ok((name.clone(), plane()?)));
        Ok(Self {
            device: device.clone(),
            fluid: Populations::new(device, "populations", format.clone(), grid.clone())?,
            scalars: fields.scalars.iter().map(scalar).collect::<Result<_>>()?,
            published: published.collect::<Result<_>>()?,
            inputs: inputs.collect::<Result<_>>()?,
            flags: Buffer::new(device, "flags", layout.padded_cells())?,
            staging: Buffer::new(device, "field staging", layout.staging_bytes())?,
            divergence: Buffer::zeroed(device, "flags", 1)?,
            checked_step: Arc::default(),
            outlets: Buffer::zeroed(device, "flags", 1 + MOST_OUTLETS)?,
            mass_debt: Buffer::zeroed(device, "flags", 1)?,
            programs: ProgramsByFile::default(),
        })
    }

    /// The fluid's layout, which the planes of reals share.
    pub fn layout(&self) -> &Layout {
        &self.fluid.format.layout
    }

    /// Sets how the fluid's populations follow from its moments.
    pub fn set_closure(&mut self, closure: MomentClosure) {
        if std::mem::replace(&mut self.fluid.format.layout.closure, closure) != closure {
            self.programs = ProgramsByFile::default();
        }
    }

    /// The pressure that the outlets have in common, and that the populations lack.
    pub fn common_pressure(&self) -> Result<f64> {
        Ok(self.outlets.first(1)?[0].pressure[0].into())
    }

    /// Sets that pressure, unless the outlets have taken a step.
    pub fn start_common_pressure(&self, pressure: f64) -> Result<()> {
        let own = self.outlets.first(1)?[0];
        let pressure = if own.weight == 0.0 { [pressure as f32, 0.0] } else { own.pressure };
        self.outlets.write(0, &[OutletState { pressure, ..own }])
    }

    pub fn frame(&self) -> LevelFrame {
        self.layout().frame.unwrap_or_default()
    }

    /// The populations of the fluid, and then those of each scalar.
    pub fn all_populations(&self) -> impl Iterator<Item = &Populations> {
        [&self.fluid].into_iter().chain(self.scalars.iter().map(|own| &own.populations))
    }

    /// Sets the count of the steps, and with it the parity of all that flips in each.
    pub fn set_steps(&self, steps: u64) {
        let values = self.scalars.iter().map(|own| &own.values);
        let memories = self.all_populations().map(|own| &own.memory).chain(values);
        memories.for_each(|memory| memory.set_flips(steps));
        *lock(&self.checked_step) = None;
    }

    pub fn scalar_names(&self) -> Vec<&str> {
        self.scalars.iter().map(|own| own.scalar.name.as_str()).collect()
    }

    pub fn scalar_index(&self, name: &str) -> Result<usize> {
        let names = self.scalar_names();
        let unknown = || invalid!("there is no scalar `{name}`; {}", suggestion(name, &names));
        names.iter().position(|&known| known == name).ok_or_else(unknown)
    }

    pub fn input_names(&self) -> Vec<&str> {
        self.inputs.iter().map(|input| input.0.as_str()).collect()
    }

    /// The plane of a field that a formula may name, and the value that its zero stands for.
    pub fn plane_of(&self, name: &str) -> Result<(&Memory<u8>, f64)> {
        let fluid = fluid_fields(self.layout().dimensions()).into_iter().zip(&self.published);
        let scalars =
            self.scalars.iter().map(|own| (&*own.scalar.name, &own.values, own.scalar.reference));
        let all: Vec<_> = (fluid.map(|(name, plane)| (name, plane, 0.0)))
            .chain(scalars)
            .chain(self.inputs.iter().map(|(name, plane)| (name.as_str(), plane, 0.0)))
            .collect();
        let hint = || suggestion(name, &all.iter().map(|field| field.0).collect::<Vec<_>>());
        let found = all.iter().find(|field| field.0 == name).map(|field| (field.1, field.2));
        found.ok_or_else(|| invalid!("the lattice has no field `{name}`; {}", hint()))
    }

    /// Defines what `cl/lattice/model/published.cl` expects.
    pub fn define_published(&self, source: Source) -> Source {
        source
            .define("PUBLISHED_COUNT", self.published.len())
            .define("FOR_PUBLISHED(DO)", for_each(self.published.len()))
    }

    /// Binds `GRID_PARAMETERS`.
    pub fn bind_grid(&self, launch: Launch) -> Launch {
        self.fluid.grid.bind(launch)
    }

    /// Binds `PUBLISHED_PARAMETERS`.
    pub fn bind_published(&self, launch: Launch) -> Launch {
        self.published.iter().fold(launch, |launch, plane| launch.buffer(plane.current(0)))
    }

    /// The error for a divergence of a scalar, or else of the fluid. It has the step and the cell
    /// of the coarsest level.
    pub fn diverged(&self, step: u64, cell: [usize; 3], scalar: Option<usize>) -> Error {
        let advice = match scalar {
            Some(_) => "; check its formulas, or raise its diffusivity",
            None => "; move the relaxation time away from 0.5, or lower the speed",
        };
        let frame = self.frame();
        Error::Diverged {
            step: step.div_ceil(1 << frame.depth),
            cell: frame.coarsest_cell(cell)[..self.layout().dimensions()].to_vec(),
            scalar: scalar.map(|index| self.scalars[index].scalar.name.clone()),
            advice: advice.to_owned(),
        }
    }
}
