//! Probability distributions of wavelengths, times and charges, which the kernels sample.

use super::spectrum::require_wavelength;
use crate::device::{Buffer, Device};
use crate::error::{Result, require};

/// A Gaussian of wavelengths is truncated at this many standard deviations, since tables are
/// finite.
const GAUSSIAN_CUTOFF: f64 = 4.0;

#[derive(Clone, Debug, PartialEq)]
enum DistributionShape {
    Fixed,
    Gaussian(f64),
    /// Pairs of a decay time and its relative weight.
    Decay(Vec<(f64, f64)>),
    /// Pairs of a value and a density.
    Table(Vec<(f64, f64)>),
}

/// A probability distribution. A plain number converts to one that always gives that number.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Distribution {
    shape: DistributionShape,
    shift: f64,
    /// The rise time of a decay.
    rise: f64,
}

impl From<f64> for Distribution {
    fn from(value: f64) -> Self {
        Self { shape: DistributionShape::Fixed, shift: value, rise: 0.0 }
    }
}

impl Distribution {
    /// A uniform distribution between two values.
    pub fn uniform(from: f64, to: f64) -> Self {
        if from == to { from.into() } else { Self::table([(from, 1.0), (to, 1.0)]) }
    }

    /// A Gaussian. As a distribution of wavelengths, it is truncated at four standard deviations.
    pub fn gaussian(mean: f64, sigma: f64) -> Self {
        Self {
            shape: if sigma == 0.0 {
                DistributionShape::Fixed
            } else {
                DistributionShape::Gaussian(sigma)
            },
            ..mean.into()
        }
    }

    /// A sum of exponentials, from pairs of a decay time and its relative weight.
    pub fn decay(components: impl IntoIterator<Item = (f64, f64)>) -> Self {
        Self { shape: DistributionShape::Decay(components.into_iter().collect()), ..0.0.into() }
    }

    /// Gives a [`decay`](Self::decay) a rise time: each exponential is multiplied by
    /// `1 - exp(-t / rise)`, and keeps its weight.
    pub fn rise(self, rise: f64) -> Self {
        Self { rise, ..self }
    }

    /// A piecewise linear density, from pairs of an ascending value and a density. It need not be
    /// normalised.
    pub fn table(points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        Self { shape: DistributionShape::Table(points.into_iter().collect()), ..0.0.into() }
    }

    /// The same distribution with a constant added to every value.
    pub fn shifted(self, by: f64) -> Self {
        Self { shift: self.shift + by, ..self }
    }

    /// Checks that it can be sampled. Everything that takes a distribution checks this too.
    pub fn validate(&self) -> Result<()> {
        self.encode().map(drop)
    }

    /// The least and the greatest value.
    pub(super) fn bounds(&self) -> [f64; 2] {
        let own = match &self.shape {
            DistributionShape::Fixed => [0.0; 2],
            DistributionShape::Gaussian(_) => [f64::NEG_INFINITY, f64::INFINITY],
            DistributionShape::Decay(_) => [0.0, f64::INFINITY],
            DistributionShape::Table(points) => {
                let used = || points.windows(2).filter(|pair| pair[0].1 + pair[1].1 > 0.0);
                [
                    used().next().map_or(0.0, |pair| pair[0].0),
                    used().next_back().map_or(0.0, |pair| pair[1].0),
                ]
            }
        };
        own.map(|value| value + self.shift)
    }

    /// A bounded form of the distribution, or an error if its bounds are not wavelengths of light.
    pub(super) fn as_wavelengths(&self) -> Result<Self> {
        self.validate()?;
        let bounded = match self.shape {
            DistributionShape::Gaussian(sigma) => {
                let steps = (-128..=128).map(|n| GAUSSIAN_CUTOFF * f64::from(n) / 128.0);
                Self::table(steps.map(|z| (self.shift + z * sigma, (-z * z / 2.0).exp())))
            }
            _ => self.clone(),
        };
        bounded.bounds().into_iter().try_for_each(require_wavelength).map(|()| bounded)
    }

    /// For a distribution of wavelengths, the mean of their inverse, and the wavelength if there is
    /// only one.
    pub(crate) fn mean_wave_number(&self) -> Option<(f64, Option<f64>)> {
        let bounded = self.as_wavelengths().ok()?;
        let DistributionShape::Table(points) = &bounded.shape else {
            return Some((bounded.shift.recip(), Some(bounded.shift)));
        };
        let (mut total, mut sum) = (0.0, 0.0);
        for pair in points.windows(2).filter(|pair| pair[0].1 + pair[1].1 > 0.0) {
            let (from, width) = (pair[0].0 + bounded.shift, pair[1].0 - pair[0].0);
            let (rise, logarithm) = (pair[1].1 - pair[0].1, (width / from).ln_1p());
            total += width * pair[0].1.midpoint(pair[1].1);
            sum += pair[0].1 * logarithm + rise * (1.0 - from / width * logarithm);
        }
        Some((sum / total, None))
    }

    /// Encodes it as `cl/distribution.cl` reads it.
    fn encode(&self) -> Result<Vec<f32>> {
        require!(
            self.rise == 0.0
                || (self.rise > 0.0 && matches!(self.shape, DistributionShape::Decay(_))),
            "a rise time cannot be negative, and only a decay has one"
        );
        let (kind, mut rows): (f64, Vec<Vec<f64>>) = match &self.shape {
            DistributionShape::Fixed => (0.0, Vec::new()),
            DistributionShape::Gaussian(sigma) => {
                require!(*sigma > 0.0, "a standard deviation cannot be negative");
                (1.0, vec![vec![*sigma]])
            }
            DistributionShape::Decay(parts) => {
                require!(
                    parts.iter().all(|p| p.0 >= 0.0 && p.1 >= 0.0),
                    "decay times and their shares cannot be negative"
                );
                let (rise, rows) = (self.rise, parts.iter().copied());
                if rise == 0.0 {
                    (2.0, rows.map(|(time, share)| vec![share, time]).collect())
                } else {
                    let row = |(time, share)| vec![share, time, time * rise / (time + rise), 0.0];
                    (4.0, rows.map(row).collect())
                }
            }
            DistributionShape::Table(points) => {
                require!(points.iter().all(|point| point.1 >= 0.0), "a density cannot be negative");
                require!(
                    points.windows(2).all(|pair| pair[0].0 < pair[1].0),
                    "the values must go from the smallest to the largest"
                );
                let row = |pair: &[(f64, f64)]| {
                    let ((from, first), (to, last)) = (pair[0], pair[1]);
                    (first + last > 0.0).then(|| {
                        vec![(to - from) * (first + last), from, to, 2.0 * first / (first + last)]
                    })
                };
                (3.0, points.windows(2).filter_map(row).collect())
            }
        };
        if kind >= 2.0 {
            let (total, mut sum) = (rows.iter().map(|row| row[0]).sum::<f64>(), 0.0);
            require!(
                total > 0.0,
                "a distribution needs two rows or a component, and a share above zero"
            );
            for row in &mut rows {
                if kind == 4.0 {
                    row[3] = sum / total;
                }
                sum += row[0];
                row[0] = sum / total;
            }
        }
        let all: Vec<f32> = [kind, self.shift, rows.len() as f64]
            .into_iter()
            .chain(rows.concat())
            .map(|v| v as f32)
            .collect();
        require!(
            all.iter().all(|value| value.is_finite()),
            "a distribution's numbers must be finite"
        );
        Ok(all)
    }
}

/// Encoded distributions and other lists of numbers, which the kernels find by their offsets.
#[derive(Default)]
pub(in crate::photon) struct DistributionBuffer(Vec<f32>);

impl DistributionBuffer {
    /// Appends a distribution and returns its offset.
    pub fn add(&mut self, distribution: &Distribution) -> Result<u32> {
        Ok(self.extend(distribution.encode()?))
    }

    pub fn extend(&mut self, values: impl IntoIterator<Item = f32>) -> u32 {
        let start = self.0.len() as u32;
        self.0.extend(values);
        start
    }

    pub fn upload(&self, device: &Device, label: &str) -> Result<Buffer<f32>> {
        Buffer::from_slice(device, label, &self.0)
    }
}
