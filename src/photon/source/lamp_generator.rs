//! Lamps as sources of an emission, and the one kernel that emits the photons of all lamps.

use std::sync::LazyLock;

use bytemuck::Zeroable;

use super::LAMPS;
use super::emission::Emission;
use super::generator::{EmitKernel, EventBlock, Generator, MeanEvent, PreparedSource};
use super::lamp::{LampKernel, Source};
use super::lamp_record::{LampRecord, NOT_A_LAMP};
use crate::device;
use crate::device::{Buffer, Program, Range};
use crate::error::{Result, invalid, require};
use crate::photon::geometry::{ROUNDING, Scene};
use crate::photon::history;
use crate::photon::optics::DistributionBuffer;
use crate::photon::record::GROUP;
use crate::photon::vector::{float4, float4_pair};
use crate::schedule::Launch;

static KERNELS: LazyLock<device::Source> = LazyLock::new(|| {
    let cases: String =
        tagged_lamps().map(|(lamp, tag)| format!("DO({}, {tag}) ", lamp.name)).collect();
    let source = history::prelude()
        .define("GROUP", GROUP)
        .define("NOT_A_LAMP", NOT_A_LAMP)
        .define("LAMP_MODELS(DO)", cases);
    LAMPS
        .iter()
        .fold(source, |source, lamp| source.include(lamp.file))
        .include("photon/source/emit_lamps.cl")
});

fn tagged_lamps() -> impl Iterator<Item = (&'static LampKernel, u32)> {
    LAMPS.iter().zip(NOT_A_LAMP + 1..)
}

#[derive(Debug)]
struct LampGenerator {
    source: Source,
    count: PhotonCount,
}

/// The number of photons in each event.
#[derive(Clone, Copy, Debug)]
enum PhotonCount {
    Fixed(u64),
    Poisson { mean: f64 },
}

impl Emission {
    /// One source that emits this many photons in each event.
    pub fn new(source: Source, photons: u64) -> Self {
        Self::default().and(source, photons)
    }

    /// Adds a source that emits this many photons in each event.
    pub fn and(self, source: Source, photons: u64) -> Self {
        self.with(LampGenerator { source, count: PhotonCount::Fixed(photons) })
    }

    /// Adds a source whose number of photons in each event has a Poisson distribution.
    pub fn and_poisson(self, source: Source, mean: f64) -> Self {
        self.with(LampGenerator { source, count: PhotonCount::Poisson { mean } })
    }
}

impl Generator for LampGenerator {
    fn validate(&self, scene: &Scene) -> Result<()> {
        if let PhotonCount::Poisson { mean } = self.count {
            require!(
                (0.0..=1e9).contains(&mean),
                "a Poisson mean is from 0 to 1e9 photons, not {mean}"
            );
        }
        self.source.validate(scene)
    }

    fn fixed_photons(&self) -> Option<u64> {
        match self.count {
            PhotonCount::Fixed(photons) => Some(photons),
            PhotonCount::Poisson { .. } => None,
        }
    }

    fn mean_event(&self) -> Option<MeanEvent> {
        let (photons, is_fixed) = match self.count {
            PhotonCount::Fixed(photons) => (photons as f64, true),
            PhotonCount::Poisson { mean } => (mean, false),
        };
        let (each, wavelength) = self.source.wavelength.mean_wave_number()?;
        Some(MeanEvent {
            photons,
            is_fixed,
            weight: photons,
            wave_number: photons * each,
            wavelength,
        })
    }

    fn listed_events(&self) -> Option<&[u32]> {
        None
    }

    fn items_per_event(&self) -> usize {
        1
    }

    fn prepare(
        &self,
        block: &EventBlock<'_>,
        index: u32,
        distributions: &mut DistributionBuffer,
    ) -> Result<PreparedSource> {
        Ok(PreparedSource {
            lamp: Some(self.source.record(block.scene, distributions)?),
            kernel: self.source.model.second_pass(block, index)?,
            counts: match self.count {
                PhotonCount::Fixed(photons) => vec![photons; block.events.len()],
                PhotonCount::Poisson { mean } => poisson_counts(block, index, mean)?,
            },
            weighted: false,
        })
    }
}

impl Source {
    /// Checks that the source is valid and that the scene's tables cover its wavelengths.
    pub fn validate(&self, scene: &Scene) -> Result<()> {
        self.record(scene, &mut DistributionBuffer::default())?;
        self.model.validate_second_pass()
    }

    fn record(&self, scene: &Scene, distributions: &mut DistributionBuffer) -> Result<LampRecord> {
        let kernel = self.model.kernel();
        let (_, model) = tagged_lamps()
            .find(|known| *known.0 == kernel)
            .ok_or_else(|| invalid!("the lamp model `{}` is not registered", kernel.name))?;
        require!(
            self.options.half_widths.iter().all(|half| *half >= 0.0),
            "a beam's size cannot be negative"
        );
        let geometry = self.model.geometry(&self.options, distributions)?;
        let [position, mut residual] = float4_pair(self.center().into());
        residual[3] = (8.0 * ROUNDING * scene.frame().extent) as f32;
        let direction = float4(geometry.direction, geometry.versine);
        let polarization = float4(geometry.polarization, 0.0);
        let half_axes = [0, 1, 2].map(|k| float4(geometry.half_axes.col(k), 0.0));
        require!(
            [position, residual, direction, polarization]
                .iter()
                .chain(&half_axes)
                .flatten()
                .all(|v| v.is_finite()),
            "a source's position and size must be finite"
        );
        Ok(LampRecord {
            position,
            residual,
            direction,
            polarization,
            half_axes,
            model,
            wavelength: distributions.add(&scene.tables().coverage.admit(&self.wavelength)?)?,
            time: distributions.add(&self.time)?,
            detail: geometry.detail,
            profile: geometry.profile,
            unused: [0; 3],
        })
    }
}

fn poisson_counts(block: &EventBlock<'_>, index: u32, mean: f64) -> Result<Vec<u64>> {
    let device = block.scene.device();
    let counts = Buffer::<u32>::new(device, "sources", block.events.len())?;
    let launch = Launch::new(
        &Program::build(device, &KERNELS)?,
        "draw_counts",
        Range::linear(counts.len(), GROUP),
    );
    let launch = launch.value(counts.len() as u32).value(block.events.start).value(index);
    launch.value(mean as f32).value(block.seed).buffer(&counts).builtin()?.run()?;
    Ok(counts.to_vec()?.into_iter().map(u64::from).collect())
}

/// The kernel that emits all lamps, unless there are none. `lamps` has an entry for each source,
/// and `shifts` is empty or has one for each event.
pub(super) fn lamp_kernel(
    block: &EventBlock<'_>,
    lamps: &[Option<LampRecord>],
    distributions: &DistributionBuffer,
    shifts: &[[f64; 3]],
) -> Result<Option<EmitKernel>> {
    if lamps.iter().all(Option::is_none) {
        return Ok(None);
    }
    let (device, seed, shifted) = (block.scene.device(), block.seed, u32::from(!shifts.is_empty()));
    let shifts: Vec<_> = shifts.iter().map(|&shift| float4(shift.into(), 0.0)).collect();
    let shifts = Buffer::pooled_copy(device, "sources", &shifts)?;
    let lamps: Vec<_> = lamps.iter().map(|lamp| lamp.unwrap_or_else(LampRecord::zeroed)).collect();
    let lamps = Buffer::pooled_copy(device, "sources", &lamps)?;
    let distributions = distributions.upload(device, "sources")?;
    let bind = move |launch: Launch| {
        launch.buffer(&lamps).buffer(&distributions).buffer(&shifts).value(shifted).value(seed)
    };
    Ok(Some(EmitKernel {
        program: Program::build(device, &KERNELS)?,
        name: "emit",
        bind: Box::new(bind),
    }))
}
