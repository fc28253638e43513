//! Synthetic turbulence by the random Fourier modes of Kraichnan, Phys. Fluids 13, 22 (1970), with
//! von Kármán's spectrum.

use std::f64::consts::{FRAC_PI_2, PI, TAU};

use glam::{DVec3, Vec3Swizzles};

use crate::error::{Result, require};

const MODES: usize = 120;
/// The shortest wave is four cells long.
const HIGHEST_WAVENUMBER: f64 = FRAC_PI_2;
/// The spectrum is integrated at this many wavenumbers, each `GROWTH` times the one before it.
const WAVENUMBERS: i32 = 1000;
const GROWTH: f64 = 1.02;

/// One wave of the velocity, `amplitude * cos(wavevector · x + phase)`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FourierMode {
    pub wavevector: DVec3,
    pub phase: f64,
    pub amplitude: DVec3,
}

/// A random, isotropic velocity field that is free of divergence, in lattice units. Each component
/// has a root mean square of 1.
///
/// ```
/// use schlieren::lattice::SyntheticTurbulence;
///
/// // Eddies of about 8 cells, in a plane that repeats every 64 cells along x.
/// let field = SyntheticTurbulence::new(8.0, 1, &[Some(64), None])?;
/// assert!((field.velocity([1.0, 5.0, 0.0])[0] - field.velocity([65.0, 5.0, 0.0])[0]).abs() < 1e-9);
/// # Ok::<(), schlieren::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct SyntheticTurbulence {
    pub(in crate::lattice) modes: Vec<FourierMode>,
    pub(in crate::lattice) dimensions: usize,
}

impl SyntheticTurbulence {
    /// The range of the integral length, in cells.
    pub const LENGTHS: std::ops::RangeInclusive<f64> = 2.0..=1e6;

    /// `length` is the longitudinal integral length. `periods` has an entry for each of two or
    /// three axes, which is the number of cells if the field is to be periodic along that axis.
    pub fn new(length: f64, seed: u64, periods: &[Option<usize>]) -> Result<Self> {
        let dimensions = periods.len();
        require!(matches!(dimensions, 2 | 3), "turbulence has two or three axes, not {dimensions}");
        require!(!periods.contains(&Some(0)), "a period has at least one cell");
        require!(
            Self::LENGTHS.contains(&length),
            "the length of the eddies must be from 2 to a million cells, and is {length}"
        );
        let (mut random, mut modes) = (SplitMix(seed), Vec::new());
        let size = (2.0 * dimensions as f64 / MODES as f64).sqrt();
        for wavenumber in wavenumbers(length, dimensions, MODES / dimensions) {
            let mut directions = [(); 2].map(|()| random.direction(dimensions));
            // Turning each mode onto every axis gives all components the same energy.
            for _ in 0..dimensions {
                let wavevector = fitted(wavenumber * directions[0], periods);
                let across = if dimensions == 2 { DVec3::Z } else { directions[1] };
                let amplitude = size * wavevector.cross(across).normalize_or_zero();
                modes.push(FourierMode { wavevector, phase: TAU * random.uniform(), amplitude });
                let turn = |v: DVec3| if dimensions == 2 { DVec3::Z.cross(v) } else { v.yzx() };
                directions = directions.map(turn);
            }
        }
        Ok(Self { modes, dimensions })
    }

    /// The velocity at a point.
    pub fn velocity(&self, at: [f64; 3]) -> [f64; 3] {
        let wave = |mode: &FourierMode| {
            mode.amplitude * (mode.wavevector.dot(at.into()) + mode.phase).cos()
        };
        self.modes.iter().map(wave).sum::<DVec3>().into()
    }
}

/// Wavenumbers that each stand for the same share of the energy. The spectrum ends at the shortest
/// wave, so its peak is found by bisection as the one that gives the integral length.
fn wavenumbers(length: f64, dimensions: usize, count: usize) -> Vec<f64> {
    let all = Vec::from_iter((1 - WAVENUMBERS..=0).map(|n| HIGHEST_WAVENUMBER * GROWTH.powi(n)));
    let with_peak = |peak: f64| {
        let energy = |k: f64| k * (k / peak).powi(4) / (1.0 + (k / peak).powi(2)).powf(17.0 / 6.0);
        let sums = all.iter().scan(0.0, |sum, &k| {
            *sum += energy(k);
            Some(*sum)
        });
        let sums: Vec<f64> = sums.collect();
        let share = |n: usize| sums[sums.len() - 1] * (n as f64 + 0.5) / count as f64;
        Vec::from_iter((0..count).map(|n| all[sums.partition_point(|&sum| sum < share(n))]))
    };
    let factor = if dimensions == 2 { 2.0 } else { 0.75 * PI };
    let (mut low, mut high) = (0.1 / length, 100.0 / length);
    for _ in 0..12 {
        let peak = (low * high).sqrt();
        let found = factor * with_peak(peak).iter().map(|k| k.recip()).sum::<f64>() / count as f64;
        (low, high) = if found > length { (peak, high) } else { (low, peak) };
    }
    with_peak(high)
}

/// The nearest wavevector, other than zero, that has whole waves in each period.
fn fitted(wavevector: DVec3, periods: &[Option<usize>]) -> DVec3 {
    let fit = |round: fn(f64) -> f64| {
        DVec3::from([0, 1, 2].map(|k| match periods.get(k) {
            Some(&Some(cells)) => round(wavevector[k] * cells as f64 / TAU) * TAU / cells as f64,
            Some(None) | None => wavevector[k],
        }))
    };
    Some(fit(f64::round)).filter(|own| *own != DVec3::ZERO).unwrap_or_else(|| fit(f64::signum))
}

/// The generator of Steele, Lea and Flood, OOPSLA 2014. It is written out because a run that is
/// resumed by a later release must find the same modes.
struct SplitMix(u64);

impl SplitMix {
    fn uniform(&mut self) -> f64 {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
        ((mixed ^ mixed >> 31) >> 11) as f64 / (1u64 << 53) as f64
    }

    fn direction(&mut self, dimensions: usize) -> DVec3 {
        let z = if dimensions == 3 { 2.0 * self.uniform() - 1.0 } else { 0.0 };
        let (across, angle) = ((1.0 - z * z).sqrt(), TAU * self.uniform());
        DVec3::new(across * angle.cos(), across * angle.sin(), z)
    }
}
