//! Coupling of light to flow: photons are traced within the flow's schedule, and what they deposit
//! stays on the device.
//!
//! The opposite coupling, of flow to light, does not need this module. Give the scene a
//! [`Lattice::field`], and give a material a formula that uses the field.
//!
//! ```
//! use schlieren::coupling::{ABSORBED_POWER, Coupling};
//! use schlieren::device::Device;
//! use schlieren::lattice::{Collision, Lattice, Scalar, Scales, Site};
//! use schlieren::photon::{Emission, Material, Scene, Source, Transport};
//! use schlieren::Formula;
//!
//! // One watt of light heats a litre of ink. The heat, in J/m³, is a scalar of the flow.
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

use crate::device::Buffer;
use crate::error::{Result, invalid, require};
use crate::field::Field;
use crate::lattice::{Lattice, Scales};
use crate::photon::{Fluence, Transport};
use crate::schedule::{Schedule, Task};

/// The name of the [input](crate::lattice::LatticeBuilder::input) that receives the fluence rate,
/// in W/m².
pub const FLUENCE_RATE: &str = "fluence_rate";
/// The name of the input that receives the absorbed power density, in W/m³.
pub const ABSORBED_POWER: &str = "absorbed_power";

/// Traces light and passes the fluence rate or the absorbed power in each cell to a lattice.
#[derive(Clone, Debug)]
pub struct Coupling {
    trace: Schedule,
}

impl Coupling {
    /// Couples the light to the lattice. The sources must be lists or emit a fixed number of photons, and have
    /// a total power of `power` watts. The lattice must have the input [`FLUENCE_RATE`],
    /// [`ABSORBED_POWER`] or both, or a solid that [absorbs](crate::lattice::Conductor::absorbing). The photons are divided equally among the light's
    /// [workers](Transport::workers) and the lattice's ranks.
    pub fn new(
        lattice: &mut Lattice,
        scales: &Scales,
        light: Transport,
        power: f64,
    ) -> Result<Self> {
        require!(
            power.is_finite() && power >= 0.0,
            "the power must be finite and not negative, not {power} W"
        );
        let [has_fluence, has_absorbed] =
            [FLUENCE_RATE, ABSORBED_POWER].map(|name| lattice.input_names().contains(&name));
        let heats_solids = lattice.has_absorbing_solids()?;
        require!(
            has_fluence || has_absorbed || heats_solids,
            "the lattice has no input `{FLUENCE_RATE}` or `{ABSORBED_POWER}`"
        );
        let photons = light.emission().known_photons().filter(|&photons| photons > 0);
        let watts_per_photon = power
            / photons
                .ok_or(invalid!("light that acts on a flow needs a fixed number of photons"))?
                as f64;
        let fluence = Fluence::builder(scales.grid(lattice.size())?)
            .absorbed(has_absorbed)
            .at_surfaces(heats_solids)
            .groups(1)
            .build(light.scene().device())?;
        let tracking = light.rules().clone().fluence(&fluence);
        let (device, ranks) = (light.scene().device().clone(), lattice.cluster().ranks().clone());
        let mut trace = (Schedule::from(lattice.gather_fields()).then(fluence.reset()))
            .then(light.tracking(tracking).ranks(&ranks).schedule(lattice.clock())?);
        let cells = if heats_solids { lattice.absorbing_cells()? } else { Vec::new() };
        for (name, _) in [(FLUENCE_RATE, has_fluence), (ABSORBED_POWER, has_absorbed)]
            .into_iter()
            .filter(|input| input.1)
        {
            let (mut field, update_input) = lattice.input_on(&device, name, scales)?;
            if heats_solids {
                field.solid = Some(solid_mask(&field, &cells)?);
            }
            let publish =
                if name == FLUENCE_RATE { Fluence::rate_into } else { Fluence::absorbed_into };
            trace = trace.then(publish(&fluence, &field, watts_per_photon)?).then(update_input);
        }
        if heats_solids {
            trace = trace.then(lattice.heat_solids(move || {
                let densities = fluence.absorbed_densities(watts_per_photon)?;
                let (bulk, surfaces) = densities.split_at(cells.len());
                // A fluid that the light heats keeps what is absorbed in its own cells.
                let kept =
                    |(&(is_solid, absorbs), (bulk, surface)): (&(bool, bool), (&f64, &f64))| {
                        surface + if absorbs && (is_solid || !has_absorbed) { *bulk } else { 0.0 }
                    };
                Ok(cells.iter().zip(bulk.iter().zip(surfaces)).map(kept).collect())
            }));
        }
        Ok(Self { trace })
    }

    /// The schedule that traces the light once through the current state of the flow. Each time
    /// step uses different random numbers.
    pub fn trace(&self) -> Schedule {
        self.trace.clone()
    }

    /// Makes the lattice trace the light after every time step that is a multiple of `steps`.
    pub fn every(&self, steps: u64, lattice: &mut Lattice) {
        lattice.after_each_step(Task::periodic(lattice.clock(), steps, self.trace()));
    }
}

/// The mask of a field, in which the solids that light heats pass nothing to the fluid.
fn solid_mask(field: &Field, cells: &[(bool, bool)]) -> Result<(Buffer<u8>, u8)> {
    let rows = cells.chunks(field.grid.cells()[0]);
    let flags = rows.flat_map(|row| {
        let flags = row
            .iter()
            .map(|&(is_solid, absorbs)| u8::from(is_solid) + u8::from(is_solid && absorbs));
        flags.chain(std::iter::repeat(0)).take(field.pitch)
    });
    Ok((Buffer::from_slice(field.values.current(0).device(), "fields", &Vec::from_iter(flags))?, 1))
}
