//! Ray casting and photon transport in the spherical detector with 10,000 PMTs.

use super::detector::{flash, sphere_detector, tank_radius, tube_radius};
use super::harness::{Benchmark, Work, verify, verify_fraction};
use super::reference::{MAX_STEPS, TUBES, verify_fates};
use crate::device::Device;
use crate::error::Result;
use crate::photon::{Emission, PhotonArrays, Photons, Rays, Scene, SceneBuilder};
use crate::schedule::{Profile, Schedule};

pub(super) const NAMES: [&str; 5] =
    ["light/setup", "light/rays", "light/load", "light/propagate", "light/histogram"];

pub(super) fn in_detector(device: &Device, name: &str) -> Result<Benchmark> {
    let (before, builder) = (device.memory_in_use().total(), sphere_detector(TUBES)?);
    let scene = builder.build(device)?;
    if name == "light/setup" {
        let memory = (device.memory_in_use().total() - before) as f64 / 1e6;
        let (size, work) = (format!("{TUBES} tubes"), Setup { builder, scene });
        return Ok(Benchmark::of(device, name, size, work).memory(memory, "MB"));
    }
    if name == "light/histogram" {
        return super::histogram::events(name, &scene);
    }
    let power = if device.info().is_cpu() { 19 } else { 24 };
    let (photons, size) =
        (Photons::new(device, 1 << power)?.seed(1), format!("2^{power}, {TUBES} tubes"));
    let emit = photons.emit(&Emission::new(flash(), 1 << power).prepare(&scene, 0..1, 1)?, 0)?;
    let on_host = || emit.run(1).and_then(|()| photons.to_arrays());
    let benchmark = match name {
        "light/rays" => {
            let arrays = on_host()?;
            let rays = Rays::from_arrays(device, arrays.position.view(), arrays.direction.view())?;
            Benchmark::of(
                device,
                name,
                size,
                Cast { cast: rays.cast(&scene)?, rays, device: device.clone() },
            )
        }
        "light/load" => Benchmark::of(
            device,
            name,
            size,
            PhotonUpload { arrays: on_host()?, photons: None, device: device.clone() },
        ),
        _ => {
            let propagate = photons.propagate(&scene, MAX_STEPS)?;
            Benchmark::of(
                device,
                name,
                size,
                Propagate { emit, propagate, photons, device: device.clone() },
            )
        }
    };
    Ok(benchmark.rate(f64::from(1 << power) / 1e6, "M/s"))
}

struct Setup {
    builder: SceneBuilder,
    scene: Scene,
}

impl Work for Setup {
    fn run(&mut self) -> Result<()> {
        self.scene = self.builder.build(self.scene.device())?;
        self.scene.device().finish()
    }

    fn check(&mut self) -> Result<()> {
        // The first tube lies in the plane y = 0, and its tip is 75 mm in front of its position.
        let height = 1.0 - 1.0 / TUBES as f64;
        let toward = ndarray::array![[(1.0 - height * height).sqrt(), 0.0, height]];
        let distance = self.scene.distance_to_mesh((&toward * 0.0).view(), toward.view())?[0];
        verify("the distance to the first tube", distance, tube_radius(TUBES) - 0.075, 1e-5)
    }
}

struct Cast {
    device: Device,
    rays: Rays,
    cast: Schedule,
}

impl Work for Cast {
    fn profile(&mut self) -> Result<Profile> {
        self.cast.profile(1)
    }

    fn run(&mut self) -> Result<()> {
        self.cast.run(1)?;
        self.device.finish()
    }

    fn check(&mut self) -> Result<()> {
        let hits = self.rays.hits()?;
        let reachable = tube_radius(TUBES) - 0.076..tank_radius(TUBES) + 1e-4;
        let stray = hits.distance.iter().filter(|distance| !reachable.contains(distance)).count();
        verify("the number of rays that end outside the wall", stray as f64, 0.0, 0.0)?;
        // Seen from the centre, each tube is a polygon with 48 sides and a radius of 101 mm.
        let area = 24.0 * (std::f64::consts::TAU / 48.0).sin() * 0.101f64.powi(2);
        let covered =
            TUBES as f64 * area / (2.0 * std::f64::consts::TAU * tube_radius(TUBES).powi(2));
        let on_tubes = hits.solid.iter().filter(|&&solid| solid > 0).count() as u64;
        verify_fraction("on a tube", on_tubes, hits.solid.len() as u64, covered, 0.0)
    }
}

struct PhotonUpload {
    device: Device,
    arrays: PhotonArrays,
    photons: Option<Photons>,
}

impl Work for PhotonUpload {
    fn run(&mut self) -> Result<()> {
        self.photons = None;
        self.photons = Some(Photons::from_arrays(&self.device, &self.arrays)?);
        self.device.finish()
    }

    fn check(&mut self) -> Result<()> {
        let back = self.photons.as_ref().map(Photons::to_arrays).transpose()?;
        let same = back.is_some_and(|back| {
            let turned = back
                .direction
                .iter()
                .zip(&self.arrays.direction)
                .any(|(a, b)| (a - b).abs() > 1e-6);
            !turned
                && back.wavelength == self.arrays.wavelength
                && back.number == self.arrays.number
        });
        verify("whether the photons came back", f64::from(same), 1.0, 0.0)
    }
}

struct Propagate {
    device: Device,
    photons: Photons,
    emit: Schedule,
    propagate: Schedule,
}

impl Work for Propagate {
    fn reset(&mut self) -> Result<()> {
        self.emit.run(1)?;
        self.device.finish()
    }

    fn profile(&mut self) -> Result<Profile> {
        self.propagate.profile(1)
    }

    fn run(&mut self) -> Result<()> {
        self.propagate.run(1)?;
        self.device.finish()
    }

    fn check(&mut self) -> Result<()> {
        verify_fates(&self.photons.tally()?)
    }
}
