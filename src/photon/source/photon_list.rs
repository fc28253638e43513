//! Photons that are given one by one.

use std::borrow::Cow;
use std::sync::{LazyLock, OnceLock};

use glam::DVec3;

use super::by_event::{ByEvent, events_spanned};
use super::emission::Emission;
use super::generator::{
    EmitKernel, EventBlock, Generator, MeanEvent, PreparedSource, require_band, running_sums,
};
use crate::device::{Buffer, Program, Source};
use crate::error::{Error, Result, require};
use crate::io::table::NumericTable;
use crate::photon::arrays::{COLUMNS, PhotonArrays, perpendicular, weights_of};
use crate::photon::geometry::Scene;
use crate::photon::optics::{DistributionBuffer, WAVELENGTHS};
use crate::photon::record::{Kinematics, NONE, PhotonRecord};
use crate::photon::vector::split;
use crate::schedule::Launch;
use crate::units::{Dimension, Unit};

static KERNELS: LazyLock<Source> =
    LazyLock::new(|| Source::new().include("photon/source/photon_list.cl"));

#[derive(Debug)]
struct PhotonList {
    photons: ByEvent<PhotonRecord>,
    /// The shortest and the longest wavelength.
    band: [f64; 2],
    /// Only runs that score powers take the time to find it.
    mean_event: OnceLock<MeanEvent>,
}

impl PhotonList {
    fn new(records: Vec<PhotonRecord>, events: Vec<u32>, band: [f64; 2]) -> Self {
        Self { photons: ByEvent::new(records, events), band, mean_event: OnceLock::new() }
    }
}

impl Emission {
    /// Adds a list of photons, each in its `event`. They are numbered anew, and a photon whose
    /// polarisation is zero gets a random one.
    pub fn and_list(self, photons: &PhotonArrays) -> Result<Self> {
        let records = (0..photons.count()?).map(|n| photons.record(n, true));
        let (records, events) = (records.collect::<Result<Vec<_>>>()?, photons.event.to_vec());
        require!(!records.is_empty(), "the list has no photon");
        let band = band_of(&photons.wavelength);
        Ok(self.with(PhotonList::new(records, events, band)))
    }

    /// Like `and_list` for the photons of a table, and several times faster than by way of arrays.
    pub(crate) fn and_table(self, numbers: &NumericTable) -> Result<Self> {
        let column = |k: usize, dimension| numbers.in_si(COLUMNS[k], Unit::si(dimension));
        let vector =
            |k, own| Ok::<_, Error>([column(k, own)?, column(k + 1, own)?, column(k + 2, own)?]);
        let (position, direction) = (vector(0, Dimension::LENGTH)?, vector(3, Dimension::NUMBER)?);
        let is_polarized = COLUMNS[6..9].iter().any(|name| numbers.has(name));
        let field = is_polarized.then(|| vector(6, Dimension::NUMBER)).transpose()?;
        let (wavelength, events) = (column(9, Dimension::LENGTH)?, numbers.events()?);
        let time = numbers.has("time").then(|| column(10, Dimension::TIME)).transpose()?;

        let mut records = Vec::with_capacity(numbers.rows());
        for n in 0..numbers.rows() {
            let row = |[x, y, z]: &[Cow<'_, [f64]>; 3]| DVec3::new(x[n], y[n], z[n]);
            let vectors =
                [row(&position), row(&direction), field.as_ref().map_or(DVec3::ZERO, row)];
            let time = time.as_ref().map_or(0.0, |own| own[n]);
            match new_record(vectors, wavelength[n], time, events[n]) {
                Some(record) => records.push(record),
                // The arrays' checks say what is wrong.
                None => return self.and_list(&PhotonArrays::of_table(numbers)?),
            }
        }
        if let Some(weights) = weights_of(numbers)? {
            records.iter_mut().zip(weights).for_each(|(record, weight)| record.weight = weight);
        }
        let band = band_of(&*wavelength);
        Ok(self.with(PhotonList::new(records, events, band)))
    }
}

fn band_of<'a>(wavelengths: impl IntoIterator<Item = &'a f64>) -> [f64; 2] {
    wavelengths.into_iter().fold([f64::MAX, 0.0], |[low, high], &w| [low.min(w), w.max(high)])
}

/// A photon without a history, if it is valid. It gets its number when it is emitted.
#[inline]
fn new_record(
    [position, direction, field]: [DVec3; 3],
    wavelength: f64,
    time: f64,
    event: u32,
) -> Option<PhotonRecord> {
    let direction = direction.try_normalize()?;
    let field = match field {
        DVec3::ZERO => DVec3::ZERO,
        _ => perpendicular(field.try_normalize()?, direction).ok()?,
    };
    let is_valid = position.as_vec3().extend(time as f32).is_finite()
        & (WAVELENGTHS[0]..=WAVELENGTHS[1]).contains(&wavelength);
    let ([position, residual], direction) = (split(position.into()), direction.as_vec3().into());
    let (time, wavelength) = (time as f32, wavelength as f32);
    is_valid.then_some(PhotonRecord {
        kinematics: Kinematics { position, time, residual, wavelength, direction, history: 0 },
        polarization: field.as_vec3().into(),
        draws: 0,
        number: 0,
        event,
        weight: 1.0,
        triangle: NONE,
        solid: NONE,
        volume: NONE,
        scene: NONE,
    })
}

impl Generator for PhotonList {
    fn validate(&self, scene: &Scene) -> Result<()> {
        require_band(scene, self.band)
    }

    fn fixed_photons(&self) -> Option<u64> {
        None
    }

    fn mean_event(&self) -> Option<MeanEvent> {
        Some(*self.mean_event.get_or_init(|| {
            let events = f64::from(events_spanned(self.photons.events()));
            let mean = |of: fn(&PhotonRecord) -> f32| {
                self.photons.items().iter().map(|own| f64::from(of(own))).sum::<f64>() / events
            };
            MeanEvent {
                photons: mean(|_| 1.0),
                is_fixed: true,
                weight: mean(|own| own.weight),
                wave_number: mean(|own| own.weight / own.kinematics.wavelength),
                wavelength: Some(self.band[0]).filter(|&own| own == self.band[1]),
            }
        }))
    }

    fn listed_events(&self) -> Option<&[u32]> {
        Some(self.photons.events())
    }

    fn items_per_event(&self) -> usize {
        self.photons.most_in_an_event()
    }

    fn prepare(
        &self,
        block: &EventBlock<'_>,
        index: u32,
        _: &mut DistributionBuffer,
    ) -> Result<PreparedSource> {
        let (device, seed) = (block.scene.device(), block.seed);
        let count = |event| self.photons.of(event).len() as u64;
        let counts: Vec<u64> = block.events.clone().map(count).collect();
        let records = self.photons.of_all(block.events.clone());
        let weighted = records.iter().any(|record| record.weight < 1.0);
        let records = Buffer::pooled_copy(device, "sources", &records)?;
        let starts = [vec![0], running_sums(counts.iter().copied())].concat();
        let starts = Buffer::pooled_copy(device, "sources", &starts)?;
        let bind =
            move |launch: Launch| launch.value(index).buffer(&records).buffer(&starts).value(seed);
        let program = Program::build(device, &KERNELS)?;
        let kernel = EmitKernel { program, name: "emit_listed", bind: Box::new(bind) };
        Ok(PreparedSource { counts, kernel: Some(kernel), weighted, lamp: None })
    }
}
