//! Scenes that all need one kernel, since each kernel takes a CPU many seconds to compile. So each
//! has some specks far to one side, which use every feature. With `BARE_SCENES` set they are left
//! out, and each scene tests the kernel that is specialised for it.

use ndarray::Array3;
use schlieren::mesh::Labels;
use schlieren::photon::{PhaseFunction, Tally};

use crate::common::device;
use crate::*;

pub const LIGHT_SPEED: f64 = 299_792_458.0;

/// Where an experiment stands. Its shapes, photons and results are in its own coordinates.
#[derive(Clone, Copy, Debug)]
pub struct Stage {
    pub place: Transform,
    back: Transform,
    /// No coordinate of a body is larger.
    reach: f64,
}

/// How a photon has ended, with its time as a length in vacuum.
#[derive(Clone, Copy, Debug)]
pub struct End {
    pub position: DVec3,
    pub direction: DVec3,
    pub optical_path: f64,
    pub history: u32,
}

impl Stage {
    pub fn upright(reach: f64) -> Self {
        Self { place: Transform::IDENTITY, back: Transform::IDENTITY, reach }
    }

    /// It is also a thousand times its size from the origin.
    pub fn tilted(reach: f64) -> Self {
        let turn = |sign: f64| Transform::rotation([1.0, -2.0, 0.7], sign * 1.1).unwrap();
        let shift =
            |sign: f64| Transform::translation([700.0, -500.0, 400.0].map(|c| sign * c * reach));
        Self { place: turn(1.0).then(&shift(1.0)), back: shift(-1.0).then(&turn(-1.0)), reach }
    }

    pub fn both(reach: f64) -> [Self; 2] {
        [Self::upright(reach), Self::tilted(reach)]
    }

    pub fn part(&self, shape: schlieren::Result<Shape>) -> Part {
        Part::exact(&shape.unwrap().transformed(&self.place))
    }

    pub fn scene(&self, medium: &Material, parts: impl IntoIterator<Item = Part>) -> Scene {
        let specks =
            self.specks().into_iter().filter(|_| std::env::var_os("BARE_SCENES").is_none());
        let bodies = parts.into_iter().chain(specks).map(|part| Body::new("body").part(part));
        bodies
            .fold(Scene::builder(medium), |scene, body| scene.body(body))
            .build(&device())
            .unwrap()
    }

    fn specks(&self) -> [Part; 2] {
        let fog = Material::new("speck", 1.0)
            .scattering(self.reach, PhaseFunction::HenyeyGreenstein(0.0));
        let place = Transform::scaling([5e-4 * self.reach; 3]).unwrap();
        let place = place.then(&Transform::translation([self.reach; 3])).then(&self.place);
        let (from, to) = ([4.0, 0.0, 0.0], [4.0, 0.0, 2.0]);
        let shapes = [
            Shape::cuboid([3.0; 3], [5.0; 3]),
            Shape::sphere(from, 1.0),
            Shape::cylinder(from, to, 0.5),
            Shape::cone(from, to, 0.7, 0.0),
            Shape::sphere(to, 1.0).and_then(|own| own.faceted(8)),
        ];
        let union = Shape::union(shapes.map(Result::unwrap)).unwrap().transformed(&place);
        let grid = Labels::new(Array3::ones([1; 3]), [2.0; 3]).unwrap();
        [Part::exact(&union).inside(&fog).smooth(1.0), Part::voxels(&grid, &place, [(1, fog)])]
    }

    pub fn point(&self, point: DVec3) -> DVec3 {
        self.place.apply(point.into()).into()
    }

    pub fn vector(&self, vector: DVec3) -> DVec3 {
        self.point(vector) - self.point(DVec3::ZERO)
    }

    /// A beam of unpolarised light.
    pub fn beam(&self, from: [f64; 3], direction: [f64; 3]) -> Source {
        Source::beam(self.point(from.into()).into(), self.vector(direction.into()).into(), GREEN)
    }

    /// Traces a photon along each ray until it ends. None may be aborted.
    #[track_caller]
    pub fn trace(&self, scene: &Scene, rays: &[(DVec3, DVec3)]) -> Vec<End> {
        let placed: Vec<_> =
            rays.iter().map(|ray| (self.point(ray.0), self.vector(ray.1))).collect();
        let photons = Photons::from_arrays(scene.device(), &photons_along(&placed)).unwrap();
        photons.propagate(scene, MAX_STEPS).unwrap().run(1).unwrap();
        self.ends(&photons)
    }

    #[track_caller]
    pub fn ends(&self, photons: &Photons) -> Vec<End> {
        require_ended(photons.tally().unwrap());
        let arrays = photons.to_arrays().unwrap();
        let own = |point: DVec3| DVec3::from(self.back.apply(point.into()));
        let pairs = vectors(&arrays.position).into_iter().zip(vectors(&arrays.direction));
        let end = |(n, (position, direction)): (usize, (DVec3, DVec3))| End {
            position: own(position),
            direction: own(direction) - own(DVec3::ZERO),
            optical_path: arrays.time[n] * LIGHT_SPEED,
            history: arrays.history[n],
        };
        pairs.enumerate().map(end).collect()
    }
}

impl End {
    pub fn has(&self, bits: u32) -> bool {
        self.history & bits != 0
    }

    /// By how much its line misses a point.
    pub fn miss(&self, point: DVec3) -> f64 {
        (point - self.position).reject_from(self.direction).length()
    }
}

pub const MAX_STEPS: u32 = 1_000_000;

#[track_caller]
fn require_ended(tally: Tally) -> Tally {
    assert_eq!([tally.count(history::ABORTED), tally.alive()], [0, 0], "aborted and alive");
    tally
}

/// The tally of a source's photons once all have ended. None may be aborted.
#[track_caller]
pub fn fates(scene: &Scene, source: Source, count: u64) -> Tally {
    require_ended(traced(scene, source, count as usize, MAX_STEPS).tally().unwrap())
}

pub fn glass(index: f64) -> Material {
    Material::new("glass", index)
}

pub fn sensor() -> Surface {
    Surface::new("sensor").detect(1.0)
}

/// Rays along z that fill a disc evenly, on Vogel's spiral.
pub fn parallel_rays(z: f64, radius: f64, count: u32) -> Vec<(DVec3, DVec3)> {
    let ray = |n: u32| {
        let own = radius * ((f64::from(n) + 0.5) / f64::from(count)).sqrt();
        ((glam::DVec2::from_angle(2.399_963 * f64::from(n)) * own).extend(z), DVec3::Z)
    };
    (0..count).map(ray).collect()
}
