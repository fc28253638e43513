//! Photons on the host, as one array for each property.

use std::path::Path;

use glam::{DVec3, Vec3};
use ndarray::{Array1, Array2, ArrayRef2};

use super::history;
use super::record::{Kinematics, NONE, PhotonRecord};
use super::vector::split;
use crate::error::{Result, invalid, require};
use crate::io::table::{NumericTable, TableSpec};
use crate::photon::optics::{WAVELENGTHS, require_wavelength};
use crate::units::Dimension;

/// A polarisation is made exactly perpendicular if its cosine with the direction is below this.
const NEARLY_PERPENDICULAR: f64 = 1e-3;
/// Vectors that are unit and perpendicular to within a few `f32` roundings are used unchanged.
const UNIT_TOLERANCE: f32 = 5e-7;

pub(super) const COLUMNS: [&str; 13] =
    ["x", "y", "z", "dx", "dy", "dz", "px", "py", "pz", "wavelength", "time", "event", "weight"];

/// Photons on the host, in SI. Vectors have the shape `(n, 3)`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct PhotonArrays {
    /// Each photon's position.
    pub position: Array2<f64>,
    /// Its direction of travel.
    pub direction: Array2<f64>,
    /// The direction of its electric field, perpendicular to the direction of travel.
    pub polarization: Array2<f64>,
    /// Its wavelength in vacuum.
    pub wavelength: Array1<f64>,
    /// Its time.
    pub time: Array1<f64>,
    /// What has happened to it: see [`history`].
    pub history: Array1<u32>,
    /// The triangle that it last met, counted through the parts of a body, or −1.
    pub last_triangle: Array1<i32>,
    /// The solid that it last met, or −1.
    pub last_solid: Array1<i32>,
    /// Its event. The seed, the event and the number together select its random numbers.
    pub event: Array1<u32>,
    /// Its number within the event.
    pub number: Array1<u64>,
    /// The number of random draws that it has made.
    pub draws: Array1<u32>,
    /// Its statistical weight, from 0 to 1. It counts with this weight in fluences and in a tally's
    /// weights, and is detected with this probability.
    /// [`Tracking::weights`](crate::photon::Tracking::weights) reduces it along the way. Tallies
    /// resolve steps of 1e-9, so scale the weights to make the largest 1.
    pub weight: Array1<f32>,
}

impl PhotonArrays {
    /// Photons at time zero with no history, numbered in order within event 0.
    pub fn new(
        position: Array2<f64>,
        direction: Array2<f64>,
        polarization: Array2<f64>,
        wavelength: Array1<f64>,
    ) -> Self {
        let count = wavelength.len();
        Self {
            position,
            direction,
            polarization,
            wavelength,
            time: Array1::zeros(count),
            history: Array1::zeros(count),
            last_triangle: Array1::from_elem(count, NONE),
            last_solid: Array1::from_elem(count, NONE),
            event: Array1::zeros(count),
            number: (0..count as u64).collect(),
            draws: Array1::zeros(count),
            weight: Array1::ones(count),
        }
    }

    /// Reads a Parquet, CSV or `.npz` file with the columns `x y z`, `dx dy dz` and `wavelength`,
    /// and optionally `time`, `event`, `weight` and a polarisation `px py pz`, which is otherwise zero. A
    /// column is in SI unless its name ends in a unit, as `x_mm` does. Any other column must be
    /// listed in `ignored`.
    pub fn read(path: impl AsRef<Path>, ignored: &[&str]) -> Result<Self> {
        Self::read_with(path.as_ref(), ignored, &drop)
    }

    /// Like [`Self::read`], and passes each warning about a file that it accepts to `warn`.
    pub fn read_with(path: &Path, ignored: &[&str], warn: &dyn Fn(String)) -> Result<Self> {
        Self::of_table(&Self::with_columns(Some(ignored), |own| {
            NumericTable::read(path, own, warn)
        })?)
    }

    /// Calls the reader of a table with the columns that photons have. `ignored` is the user's list
    /// of further ones, if there can be one.
    pub(crate) fn with_columns<T>(
        ignored: Option<&[&str]>,
        read: impl FnOnce(TableSpec<'_>) -> T,
    ) -> T {
        // Ignoring these lets a run's file of hits be read back as a photon list.
        let all = [
            ignored.unwrap_or_default(),
            &["photon", "body", "channel", "history", "scatterings", "path_*"],
        ]
        .concat();
        let expected = TableSpec::columns(&COLUMNS);
        read(if ignored.is_some() { expected.ignoring(&all) } else { expected.skipping(&all) })
    }

    pub(super) fn of_table(numbers: &NumericTable) -> Result<Self> {
        let vectors =
            |names: &[&str], dimension| numbers.vectors(names, dimension).map(Array2::from);
        let polarized = COLUMNS[6..9].iter().any(|name| numbers.has(name));
        let mut arrays = Self::new(
            vectors(&COLUMNS[..3], Dimension::LENGTH)?,
            vectors(&COLUMNS[3..6], Dimension::NUMBER)?,
            if polarized {
                vectors(&COLUMNS[6..9], Dimension::NUMBER)?
            } else {
                Array2::zeros((numbers.rows(), 3))
            },
            numbers.quantity("wavelength", Dimension::LENGTH, None)?.into(),
        );
        arrays.time = numbers.quantity("time", Dimension::TIME, Some(0.0))?.into();
        arrays.event = numbers.events()?.into();
        arrays.weight = weights_of(numbers)?.map_or(arrays.weight, Array1::from);
        (0..numbers.rows()).try_for_each(|n| {
            arrays.record(n, true).map(drop).map_err(|error| numbers.at_row(n, error))
        })?;
        Ok(arrays)
    }

    /// The number of photons, or an error if the arrays disagree about it.
    pub(super) fn count(&self) -> Result<usize> {
        let count = self.wavelength.len();
        let vectors = [
            ("position", &self.position),
            ("direction", &self.direction),
            ("polarization", &self.polarization),
        ];
        vectors
            .iter()
            .try_for_each(|(name, array)| require_rows(name, array.shape(), &[count, 3]))?;
        let scalars = [
            ("time", self.time.shape()),
            ("history", self.history.shape()),
            ("last_triangle", self.last_triangle.shape()),
            ("last_solid", self.last_solid.shape()),
            ("event", self.event.shape()),
            ("number", self.number.shape()),
            ("draws", self.draws.shape()),
            ("weight", self.weight.shape()),
        ];
        scalars.iter().try_for_each(|(name, shape)| require_rows(name, shape, &[count]))?;
        // Tallies count weights in steps of 2^-30.
        require!(
            self.weight.iter().any(|&own| own >= 1e-7 || own.is_nan())
                || self.weight.iter().all(|&own| own <= 0.0),
            "all weights are below 1e-7, too little to be tallied; scale them to make the largest 1"
        );
        Ok(count)
    }

    /// Validates and converts photon `n`. With `may_be_unpolarized`, a zero polarisation stays
    /// zero.
    pub(super) fn record(&self, n: usize, may_be_unpolarized: bool) -> Result<PhotonRecord> {
        let position = row("position", &self.position, n)?;
        let direction = unit_row("direction", &self.direction, n)?;
        let polarization = match row("polarization", &self.polarization, n)? {
            DVec3::ZERO if may_be_unpolarized => Ok(DVec3::ZERO),
            _ => perpendicular(unit_row("polarization", &self.polarization, n)?, direction),
        };
        let polarization =
            polarization.map_err(|error| error.within(format_args!("photon {n}")))?;
        require_wavelength(self.wavelength[n])
            .map_err(|error| error.within(format_args!("photon {n}")))?;
        let (time, history) = (self.time[n] as f32, self.history[n]);
        require!(
            (0.0..=1.0).contains(&self.weight[n]),
            "the weight of photon {n} is not from 0 to 1"
        );
        require!(time.is_finite(), "the time of photon {n} is {}", self.time[n]);
        require!(
            (history & history::ENDINGS).count_ones() <= 1,
            "the history of photon {n} has more than one ending"
        );
        Ok(self.assemble(n, position.into(), direction.as_vec3(), polarization.as_vec3()))
    }

    /// Fills in the records of the photons from `first` on. Valid photons in contiguous arrays take
    /// a fast path.
    pub(super) fn fill(&self, first: usize, records: &mut [PhotonRecord]) -> Result<()> {
        let vectors = [&self.position, &self.direction, &self.polarization];
        let vectors =
            vectors.map(|array| array.as_slice().map_or(&[][..], |all| all.as_chunks::<3>().0));
        for (record, n) in records.iter_mut().zip(first..) {
            let fast_path = || {
                let [direction, field] =
                    [vectors[1].get(n)?, vectors[2].get(n)?].map(|&v| DVec3::from(v).as_vec3());
                let made = self.assemble(n, *vectors[0].get(n)?, direction, field);
                let is_unit = |v: Vec3| (v.length_squared() - 1.0).abs() < UNIT_TOLERANCE;
                let is_valid = is_unit(direction)
                    & is_unit(field)
                    & (direction.dot(field).abs() < UNIT_TOLERANCE)
                    & Vec3::from(made.kinematics.position).extend(made.kinematics.time).is_finite()
                    & (0.0..=1.0).contains(&made.weight)
                    & (WAVELENGTHS[0]..=WAVELENGTHS[1]).contains(&self.wavelength[n])
                    & ((made.kinematics.history & history::ENDINGS).count_ones() <= 1);
                is_valid.then_some(made)
            };
            *record = match fast_path() {
                Some(made) => made,
                None => self.record(n, false)?,
            };
        }
        Ok(())
    }

    #[inline(always)]
    fn assemble(
        &self,
        n: usize,
        position: [f64; 3],
        direction: Vec3,
        polarization: Vec3,
    ) -> PhotonRecord {
        let ([position, residual], direction) = (split(position), direction.into());
        let (time, wavelength, history) =
            (self.time[n] as f32, self.wavelength[n] as f32, self.history[n]);
        PhotonRecord {
            kinematics: Kinematics { position, time, residual, wavelength, direction, history },
            polarization: polarization.into(),
            draws: self.draws[n],
            number: self.number[n],
            event: self.event[n],
            weight: self.weight[n],
            triangle: self.last_triangle[n],
            solid: self.last_solid[n],
            volume: NONE,
            scene: NONE,
        }
    }

    pub(super) fn from_records(records: &[PhotonRecord]) -> Self {
        let vectors = |of: fn(&PhotonRecord) -> [f64; 3]| {
            Array2::from(records.iter().map(of).collect::<Vec<_>>())
        };
        Self {
            position: vectors(|r| r.kinematics.position()),
            direction: vectors(|r| r.kinematics.direction.map(f64::from)),
            polarization: vectors(|r| r.polarization.map(f64::from)),
            wavelength: records.iter().map(|r| f64::from(r.kinematics.wavelength)).collect(),
            time: records.iter().map(|r| f64::from(r.kinematics.time)).collect(),
            history: records.iter().map(|r| r.kinematics.history).collect(),
            last_triangle: records.iter().map(|r| r.triangle).collect(),
            last_solid: records.iter().map(|r| r.solid).collect(),
            event: records.iter().map(|r| r.event).collect(),
            number: records.iter().map(|r| r.number).collect(),
            draws: records.iter().map(|r| r.draws).collect(),
            weight: records.iter().map(|r| r.weight).collect(),
        }
    }
}

/// The column `weight`, if there is one. A weight is also the chance of a hit, so they are divided by
/// the largest.
pub(super) fn weights_of(numbers: &NumericTable) -> Result<Option<Vec<f32>>> {
    if !numbers.has("weight") {
        return Ok(None);
    }
    let weights = numbers.quantity("weight", Dimension::NUMBER, None)?;
    if let Some(row) = weights.iter().position(|&weight| weight < 0.0) {
        return Err(numbers.at_row(row, invalid!("a weight cannot be negative")));
    }
    let largest = weights.iter().copied().fold(0.0, f64::max);
    require!(largest > 0.0, "{}: all weights are zero", numbers.path().display());
    Ok(Some(weights.into_iter().map(|weight| (weight / largest) as f32).collect()))
}

pub(super) fn require_rows(name: &str, shape: &[usize], expected: &[usize]) -> Result<()> {
    require!(shape == expected, "`{name}` has the shape {shape:?}, not {expected:?}");
    Ok(())
}

pub(super) fn row(name: &str, array: &ArrayRef2<f64>, n: usize) -> Result<DVec3> {
    let vector = DVec3::new(array[[n, 0]], array[[n, 1]], array[[n, 2]]);
    require!(vector.as_vec3().is_finite(), "the {name} in row {n} is {vector}");
    Ok(vector)
}

pub(super) fn unit_row(name: &str, array: &ArrayRef2<f64>, n: usize) -> Result<DVec3> {
    row(name, array, n)?.try_normalize().ok_or_else(|| invalid!("the {name} in row {n} is zero"))
}

/// Takes two unit vectors, and returns the first made exactly perpendicular to the second.
pub(super) fn perpendicular(polarization: DVec3, direction: DVec3) -> Result<DVec3> {
    require!(
        polarization.dot(direction).abs() < NEARLY_PERPENDICULAR,
        "the polarization must be perpendicular to the direction"
    );
    Ok(polarization.reject_from_normalized(direction).normalize())
}
