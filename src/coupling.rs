//! Light that acts on a flow, in the flow's own schedule and without leaving the device.
//!
//! The other way needs nothing of this module: give a scene a [`Lattice::field`], and a material a
//! formula in it.
//!
//! ```
//! use schlieren::coupling::{ABSORBED_POWER, Coupling};
//! use schlieren::device::Device;
//! use schlieren::lattice::{Collision, Lattice, Scalar, Scales, Site};
//! use schlieren::photon::{Emission, Material, Scene, Source, Transport};
//! use schlieren::Formula;
//!
//! // A watt of light into a litre of ink, whose heat in J/m³ is a scalar.
//! let (device, scales) = (Device::preferred()?, Scales::new(0.01, 1.0, 0.1, 1000.0)?);
//! let source = Formula::parse_with(ABSORBED_POWER, &[ABSORBED_POWER])?;
//! let heat = Scalar::new("heat", 0.1).source(scales.formula_to_lattice(&source, 1.0 / scales.time_step()));
//! let mut lattice = Lattice::builder(&[10; 3]).scalar(heat).input(ABSORBED_POWER).build(&device)?;
//! lattice.schedule(Collision::trt(0.8), Site::Bulk)?;
//!
//! let scene = Scene::builder(&Material::new("ink", 1.33).absorption_length(1e-3)).build(&device)?;
//! let lamp = Emission::new(Source::point([0.05; 3], 500e-9), 100_000);
//! let light = Coupling::new(&mut lattice, &scales, Transport::new(&scene, lamp), 1.0)?;
//! light.trace().run(1)?;
//! light.every(50, &mut lattice);
//! lattice.evolve(100)?;
//! let joules = lattice.field("heat", &scales)?.to_array()?.sum() * 1e-6;
//! assert!((joules / (100.0 * scales.time_step()) - 1.0).abs() < 0.02);
//! # Ok::<(), schlieren::Error>(())
//! ```

use crate::error::{Result, invalid, require};
use crate::lattice::{Lattice, Scales};
use crate::photon::{Fluence, Transport};
use crate::schedule::{Schedule, Task};

/// The [input](crate::lattice::LatticeBuilder::input) that gets the fluence rate, in W/m².
pub const FLUENCE_RATE: &str = "fluence_rate";
/// The input that gets the absorbed power, in W/m³.
pub const ABSORBED_POWER: &str = "absorbed_power";

/// Traces light and hands what it leaves in each cell to a lattice.
#[derive(Clone, Debug)]
pub struct Coupling {
    trace: Schedule,
}

impl Coupling {
    /// The light's sources have `power` watts together, and a fixed number of photons. The lattice
    /// has one or both of the inputs above. The light's [workers](Transport::workers) and the
    /// lattice's ranks take equal shares of the photons.
    pub fn new(
        lattice: &mut Lattice,
        scales: &Scales,
        light: Transport,
        power: f64,
    ) -> Result<Self> {
        require!(power.is_finite() && power >= 0.0, "a power cannot be {power} W");
        let [lit, heated] =
            [FLUENCE_RATE, ABSORBED_POWER].map(|name| lattice.input_names().contains(&name));
        require!(lit || heated, "the lattice has no input `{FLUENCE_RATE}` or `{ABSORBED_POWER}`");
        let photons = light.emission().photons().filter(|&photons| photons > 0);
        let watts = power
            / photons.ok_or(invalid!("light that acts on a flow has a fixed number of photons"))?
                as f64;
        let fluence = Fluence::builder(scales.grid(lattice.size())?)
            .absorbed(heated)
            .groups(1)
            .build(light.scene().device())?;
        let tracking = light.rules().clone().fluence(&fluence);
        let (device, ranks) = (light.scene().device().clone(), lattice.cluster().ranks().clone());
        let mut trace = (Schedule::from(lattice.gather_fields()).then(fluence.reset()))
            .then(light.tracking(tracking).ranks(&ranks).schedule(lattice.clock())?);
        for (name, _) in
            [(FLUENCE_RATE, lit), (ABSORBED_POWER, heated)].into_iter().filter(|own| own.1)
        {
            let (field, handed_on) = lattice.input_on(&device, name, scales)?;
            let publish =
                if name == FLUENCE_RATE { Fluence::rate_into } else { Fluence::absorbed_into };
            trace = trace.then(publish(&fluence, &field, watts)?).then(handed_on);
        }
        Ok(Self { trace })
    }

    /// The work of one trace through the flow as it is then. Each step has its own random numbers.
    pub fn trace(&self) -> Schedule {
        self.trace.clone()
    }

    /// Makes the lattice trace after each step that is a multiple of `steps`.
    pub fn every(&self, steps: u64, lattice: &mut Lattice) {
        lattice.after_each_step(Task::periodic(lattice.clock(), steps, self.trace()));
    }
}
