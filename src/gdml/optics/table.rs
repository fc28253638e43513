//! A property by photon energy. As in Geant4, it is linear in the energy and constant beyond its ends.

use crate::error::{Result, require};
use crate::photon::{Distribution, MEV, SPEED_OF_LIGHT, Spectrum, WAVELENGTHS};

/// A photon's energy in MeV, times its wavelength in metres.
pub(super) const HC: f64 = 6.626_070_15e-34 * SPEED_OF_LIGHT / MEV;

/// A jump is spread over this share of its wavelength, which single precision resolves.
const JUMP: f64 = 1e-6;

/// Pairs of an energy in MeV and a value, in ascending order. There is at least one.
#[derive(Clone, Debug)]
pub(super) struct Table(pub Vec<[f64; 2]>);

impl Table {
    pub fn new(rows: &[[f64; 2]]) -> Self {
        let mut rows = rows.to_vec();
        rows.sort_by(|a, b| a[0].total_cmp(&b[0]));
        for k in 1..rows.len() {
            rows[k][0] = rows[k][0].max(rows[k - 1][0] * (1.0 + JUMP));
        }
        Self(rows)
    }

    pub fn at(&self, energy: f64) -> f64 {
        let after = self.0.partition_point(|row| row[0] <= energy);
        let [[from, first], [to, last]] =
            [after.max(1) - 1, after.min(self.0.len() - 1)].map(|k| self.0[k]);
        if from == to { first } else { first + (last - first) * ((energy - from) / (to - from)) }
    }

    pub fn values(&self) -> impl Iterator<Item = f64> {
        self.0.iter().map(|row| row[1])
    }

    pub fn map(&self, change: impl Fn(f64) -> f64) -> Self {
        Self(self.0.iter().map(|&[energy, value]| [energy, change(value)]).collect())
    }

    /// The same by wavelength, for all wavelengths.
    pub fn spectrum(&self) -> Result<Spectrum> {
        if self.values().all(|value| value == self.0[0][1]) {
            return Ok(self.0[0][1].into());
        }
        let knots = self.0.iter().map(|row| HC / row[0]);
        let knots = knots.filter(|own| (WAVELENGTHS[0]..WAVELENGTHS[1]).contains(own));
        // Rounding must not take a value out of the range of the table's own.
        let [least, most] = [f64::min, f64::max].map(|pick| self.values().fold(self.0[0][1], pick));
        Spectrum::of_function(knots.chain(WAVELENGTHS), |own| self.at(HC / own).clamp(least, most))
    }

    /// The wavelengths of an emission spectrum. Geant4 chooses an interval by its area, and then
    /// draws the energy evenly within it.
    pub fn emission(&self) -> Result<Distribution> {
        /// The density by wavelength is a straight line over this share of the wavelength.
        const PIECE: f64 = 0.005;
        require!(self.values().all(|value| value >= 0.0), "an intensity cannot be negative");
        if let [[energy, _]] = self.0[..] {
            return Ok((HC / energy).into());
        }
        let mut points = Vec::new();
        for &[[low, first], [high, last]] in self.0.array_windows().rev() {
            let (from, to) = (HC / high * (1.0 + JUMP / 4.0), (HC / low).min(WAVELENGTHS[1]));
            let pieces = ((to / from).ln() / PIECE).ceil().clamp(1.0, 1e4);
            let wavelengths =
                (0..=pieces as u32).map(|k| from * (to / from).powf(f64::from(k) / pieces));
            points.extend(
                wavelengths.filter(|_| from < to).map(|own| (own, (first + last) / (own * own))),
            );
        }
        let emission = Distribution::table(points);
        emission.validate().map(|()| emission)
    }
}
