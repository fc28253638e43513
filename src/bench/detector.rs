//! A spherical water tank lined with photomultiplier tubes (PMTs), as a test of the photon
//! transport.

use std::f64::consts::{FRAC_PI_2, PI};

use glam::DVec3;

use crate::error::Result;
use crate::mesh::{Mesh, Transform};
use crate::photon::{
    Body, Distribution, Material, Part, Scene, SceneBuilder, Source, Spectrum, Surface, Timing,
};

/// The dimensions of a PMT: the bulb's two semi-axes, the neck's radius, and the length from the
/// bulb's centre to the base.
const TUBE: [f64; 4] = [0.101, 0.075, 0.042, 0.2];
/// The thickness of the glass.
const GLASS: f64 = 0.003;
const FRONT_BANDS: usize = 12;
const REAR_BANDS: usize = 10;
const NECK_BANDS: usize = 4;
const TUBE_SEGMENTS: usize = 48;

/// The radius at which this many tubes cover 13 % of a sphere.
pub fn tube_radius(tubes: usize) -> f64 {
    0.14 * (tubes as f64).sqrt()
}

/// The radius of the black tank that holds this many tubes.
pub fn tank_radius(tubes: usize) -> f64 {
    tube_radius(tubes) + 0.5
}

/// An isotropic flash at the centre, with a uniform spectrum from 300 to 600 nm.
pub fn flash() -> Source {
    Source::point([0.0; 3], Distribution::uniform(300e-9, 600e-9))
}

/// The detector, with 40,000 triangles in its tank and 4,992 in each tube. Body 0 is the tank and
/// body 1 the tube. It uses the phase velocity, as Chroma does.
pub fn sphere_detector(tubes: usize) -> Result<SceneBuilder> {
    let vacuum = Material::new("vacuum", 1.0);
    let water = Material::new("water", table(|nm| 1.324 + 3090.0 / (nm * nm))?)
        .absorption_length(table(|nm| {
            1.0 / (0.005
                + 0.03 * ((300.0 - nm) / 35.0).exp()
                + 2.5 / (1.0 + ((720.0 - nm) / 48.0).exp()))
        })?)
        .rayleigh_length(table(|nm| 120.0 * (nm / 400.0).powi(4))?);
    let glass = Material::new("glass", table(|nm| 1.458 + 4500.0 / (nm * nm))?)
        .absorption_length(table(|nm| 1.0 / (0.5 + 200.0 * ((300.0 - nm) / 15.0).exp()))?);
    let line = |blue: f64, red: f64| Spectrum::table([(300e-9, blue), (800e-9, red)]);
    let quantum_efficiency = table(|nm| {
        0.3 * (-0.5 * ((nm - 400.0) / if nm < 400.0 { 70.0 } else { 90.0 }).powi(2)).exp()
    })?;
    let photocathode =
        Surface::new("photocathode").detect(quantum_efficiency).absorb(line(0.35, 0.15)?);
    let photocathode = photocathode.reflect_diffuse(0.02).reflect_specular(line(0.15, 0.25)?);
    let mirror = Surface::new("mirror")
        .absorb(line(0.15, 0.1)?)
        .reflect_diffuse(0.05)
        .reflect_specular(line(0.8, 0.85)?);

    let radius = tank_radius(tubes);
    let meridian = arc([radius; 2], 0.0, PI, 101).take(100);
    let tank = Mesh::revolve(
        &[[0.0, radius]].into_iter().chain(meridian).chain([[0.0, -radius]]).collect::<Vec<_>>(),
        200,
    )?;
    let tank = Part::new(tank).inside(&water).surface(&Surface::new("black").absorb(1.0));

    let inner = tube_profile(GLASS);
    let coating = |profile: &[[f64; 2]], surface: &Surface| {
        Mesh::revolve(profile, TUBE_SEGMENTS)
            .map(|mesh| Part::new(mesh).inside(&vacuum).outside(&glass).surface(surface))
    };
    let tube = Body::new("pmt")
        .part(Part::new(Mesh::revolve(&tube_profile(0.0), TUBE_SEGMENTS)?).inside(&glass))
        .part(coating(&inner[..=FRONT_BANDS], &photocathode)?)
        .part(coating(&inner[FRONT_BANDS..], &mirror)?)
        .placements((0..tubes).map(|n| placement(n, tubes)).collect::<Result<Vec<_>>>()?);
    Ok(Scene::builder(&vacuum).timing(Timing::Phase).body(Body::new("tank").part(tank)).body(tube))
}

/// Samples a function of the wavelength in nanometres, every 20 nm from 300 to 800 nm.
fn table(value: impl Fn(f64) -> f64) -> Result<Spectrum> {
    Spectrum::table((300..=800).step_by(20).map(f64::from).map(|nm| (nm / 1e9, value(nm))))
}

/// Points on an ellipse at equal steps of the angle from its top. The point at `from` is left out.
fn arc(
    [across, along]: [f64; 2],
    from: f64,
    to: f64,
    steps: usize,
) -> impl Iterator<Item = [f64; 2]> {
    let angles = (1..=steps).map(move |step| from + (to - from) * step as f64 / steps as f64);
    angles.map(move |angle| [across * angle.sin(), along * angle.cos()])
}

/// The profile of an oblate bulb on a neck, from its tip to its base, `depth` below the outer
/// surface of the glass.
fn tube_profile(depth: f64) -> Vec<[f64; 2]> {
    let [across, along, neck, length] = TUBE.map(|size| size - depth);
    let shoulder = PI - (neck / across).asin();
    let mut profile = vec![[0.0, along]];
    profile.extend(arc([across, along], 0.0, FRAC_PI_2, FRONT_BANDS));
    profile.extend(arc([across, along], FRAC_PI_2, shoulder, REAR_BANDS));
    let top = along * shoulder.cos();
    profile.extend(
        (1..=NECK_BANDS).map(|band| [neck, top - (length + top) * band as f64 / NECK_BANDS as f64]),
    );
    profile.push([0.0, -length]);
    profile
}

/// A placement on a Fibonacci sphere, with the tube's axis toward the centre.
fn placement(number: usize, tubes: usize) -> Result<Transform> {
    let height = 1.0 - (2 * number + 1) as f64 / tubes as f64;
    let (sin, cos) = (number as f64 * PI * (3.0 - 5f64.sqrt())).sin_cos();
    let outward = (DVec3::new(cos, sin, 0.0) * (1.0 - height * height).sqrt()).with_z(height);
    let east = DVec3::new(-sin, cos, 0.0);
    let axes = [east, east.cross(outward), -outward];
    let rotation =
        Transform::from_rotation_matrix([0, 1, 2].map(|row| axes.map(|axis| axis[row])))?;
    Ok(rotation.then(&Transform::translation((outward * tube_radius(tubes)).into())))
}
