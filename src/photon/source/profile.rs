//! A lamp whose radiant intensity is tabulated by direction.

use std::f64::consts::{PI, TAU};
use std::path::Path;
use std::sync::Arc;

use super::aperture::aperture;
use super::lamp::{BeamOptions, LampGeometry, LampKernel, LampModel, Source};
use super::pattern::cumulative_table;
use crate::error::{Result, invalid, require};
use crate::io::ies;
use crate::photon::optics::{Distribution, DistributionBuffer};
use crate::photon::vector::axes_around;
use crate::text::figure;

pub(super) const KERNEL: LampKernel =
    LampKernel { name: "profile", file: "photon/source/profile.cl" };

/// The most intensities in a table.
const MOST: usize = 1 << 22;

/// A lamp's intensity by direction, in any unit. It is linear between the angles of its table, and
/// zero beyond its polar angles.
#[derive(Clone)]
pub struct AngularProfile {
    /// As `cl/photon/source/profile.cl` reads it, from the numbers of angles on.
    table: Arc<[f32]>,
    flux: f64,
}

impl AngularProfile {
    /// One that is the same all around its axis, from pairs of a polar angle in radians and an
    /// intensity. If the angles run through zero, as in a data sheet, the two sides are averaged.
    pub fn table(points: impl IntoIterator<Item = (f64, f64)>) -> Result<Self> {
        let mut points = Vec::from_iter(points);
        points.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (angles, values): (Vec<f64>, Vec<f64>) = points.into_iter().unzip();
        require_ascending("polar angle", &angles, -PI..=PI)?;
        let (angles, values) =
            if angles[0] < 0.0 { folded(&angles, &values) } else { (angles, values) };
        Self::new(
            &angles,
            &[0.0, TAU],
            &Vec::from_iter(values.into_iter().flat_map(|own| [own; 2])),
        )
    }

    /// Reads an IES LM-63 file with type C photometry. The lamp's direction is the file's nadir.
    pub fn read_ies(path: impl AsRef<Path>) -> Result<Self> {
        let ies::Photometry { polar, azimuths, candela } = ies::read(path.as_ref())?;
        Self::new(&polar, &azimuths, &candela)
            .map_err(|error| error.within(path.as_ref().display()))
    }

    /// The intensity's integral over all directions. For an IES file that is the luminous flux.
    pub fn flux(&self) -> f64 {
        self.flux
    }

    /// `values` are by polar angle, and then by azimuth.
    fn new(polar: &[f64], azimuths: &[f64], values: &[f64]) -> Result<Self> {
        require!(values.len() <= MOST, "a profile has at most {MOST} intensities");
        require_ascending("polar angle", polar, 0.0..=PI)?;
        require_ascending("azimuth", azimuths, 0.0..=2.0 * TAU)?;
        if let Some(value) = values.iter().find(|own| !(own.is_finite() && **own >= 0.0)) {
            return Err(invalid!("an intensity is 0 or more, not {value}"));
        }
        let (mut bounds, mut flux) = (Vec::new(), 0.0);
        for (row, &[from, to]) in polar.array_windows().enumerate() {
            // The integrals of the sine times each end's share of a linear interpolation.
            let (whole, mean_cosine) =
                (from.cos() - to.cos(), (to.sin() - from.sin()) / (to - from));
            for (column, [first, last]) in azimuths.array_windows().enumerate() {
                let [inner, outer] =
                    [row, row + 1].map(|own| &values[own * azimuths.len() + column..][..2]);
                bounds.push(
                    inner.iter().chain(outer).copied().fold(0.0, f64::max) * whole * (last - first),
                );
                let sides = [inner, outer].map(|own| own[0].midpoint(own[1]));
                flux += (last - first)
                    * (sides[0] * (from.cos() - mean_cosine) + sides[1] * (mean_cosine - to.cos()));
            }
        }
        let brightest = values.iter().copied().fold(0.0, f64::max);
        require!(brightest > 0.0, "all its intensities are zero");
        let counts = [polar.len() as f64, azimuths.len() as f64].into_iter();
        let angles = polar.iter().chain(azimuths).map(|own| own / PI);
        let numbers = counts.chain(angles).chain(values.iter().map(|own| own / brightest));
        Ok(Self {
            table: numbers.map(|own| own as f32).chain(cumulative_table(&bounds)).collect(),
            flux,
        })
    }
}

impl std::fmt::Debug for AngularProfile {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "AngularProfile({} by {} angles)", self.table[0], self.table[1])
    }
}

fn require_ascending(
    name: &str,
    angles: &[f64],
    range: std::ops::RangeInclusive<f64>,
) -> Result<()> {
    let degrees = |angle: &f64| figure(angle.to_degrees());
    require!(angles.len() > 1, "a profile needs at least two {name}s");
    for angle in angles {
        require!(
            (range.start() - 1e-6..=range.end() + 1e-6).contains(angle),
            "the {name} {} deg is not from {} to {} deg; a number without a unit is in radians",
            degrees(angle),
            degrees(range.start()),
            degrees(range.end())
        );
    }
    for [first, next] in angles.array_windows() {
        require!(
            (*first as f32) < *next as f32,
            "the {name} {} deg is listed twice, or out of order",
            degrees(next)
        );
    }
    Ok(())
}

/// The mean of a table's two sides, at the angles of both. Where only one has values, it counts alone.
fn folded(angles: &[f64], values: &[f64]) -> (Vec<f64>, Vec<f64>) {
    let at = |angle: f64| {
        let next = angles.partition_point(|&own| own < angle).clamp(1, angles.len() - 1);
        let share = (angle - angles[next - 1]) / (angles[next] - angles[next - 1]);
        (0.0..=1.0)
            .contains(&share)
            .then(|| values[next - 1] * (1.0 - share) + values[next] * share)
    };
    let mut sizes = Vec::from_iter(angles.iter().map(|own| own.abs()).chain(at(0.0).map(|_| 0.0)));
    sizes.sort_by(f64::total_cmp);
    sizes.dedup_by_key(|own| *own as f32);
    let mean = |&size: &f64| match [at(size), at(-size)] {
        [Some(one), Some(other)] => one.midpoint(other),
        [one, other] => one.or(other).unwrap_or(0.0),
    };
    let means = sizes.iter().map(mean).collect();
    (sizes, means)
}

#[derive(Debug)]
struct ProfileLamp {
    position: [f64; 3],
    direction: [f64; 3],
    profile: AngularProfile,
}

impl Source {
    /// Emits by a profile whose polar angle counts from `direction`. It is a point unless it is given
    /// a radius or a width. The azimuth counts from [`across`](Self::across), counter-clockwise as
    /// seen from behind the lamp.
    pub fn profiled(
        position: [f64; 3],
        direction: [f64; 3],
        profile: &AngularProfile,
        wavelength: impl Into<Distribution>,
    ) -> Self {
        Self::of(ProfileLamp { position, direction, profile: profile.clone() }, wavelength)
    }
}

impl LampModel for ProfileLamp {
    fn kernel(&self) -> LampKernel {
        KERNEL
    }

    fn center(&self) -> [f64; 3] {
        self.position
    }

    fn geometry(
        &self,
        options: &BeamOptions,
        distributions: &mut DistributionBuffer,
    ) -> Result<LampGeometry> {
        options.require_unpolarized()?;
        let [across, up, _] = axes_around(self.direction, options.across)?;
        let axes = [across, -up].into_iter().flat_map(|own| own.as_vec3().to_array());
        let profile = distributions.extend(axes.chain(self.profile.table.iter().copied()));
        Ok(LampGeometry { profile, ..aperture(self.direction, options, distributions)? })
    }
}
