//! Tests of the photon Monte Carlo against theory.

mod chi_square;
#[path = "../common/mod.rs"]
mod common;
mod detector;
mod gdml;
mod geometry;
mod imaging;
mod optics;
mod scoring;
mod source;
mod transport;

use glam::DVec3;
use ndarray::{Array1, Array2};
use schlieren::mesh::{Mesh, Shape, Transform};
use schlieren::photon::{
    Body, ChannelHit, Daq, Distribution, Emission, Material, Part, PhotonArrays, Photons, Readout,
    Scene, Source, Surface, Transport, history,
};

const GREEN: f64 = 500e-9;

fn vacuum() -> Material {
    Material::new("vacuum", 1.0)
}

fn cuboid(min: [f64; 3], max: [f64; 3]) -> Mesh {
    Shape::cuboid(min, max).unwrap().to_mesh(3).unwrap()
}

fn ball(center: [f64; 3], radius: f64, segments: usize) -> Mesh {
    Shape::sphere(center, radius).unwrap().to_mesh(segments).unwrap()
}

/// A slab from x = 0 to x = 1, wide enough for any beam in these tests.
fn slab() -> Part {
    Part::new(cuboid([0.0, -50.0, -50.0], [1.0, 50.0, 50.0]))
}

fn scene_of(medium: &Material, parts: impl IntoIterator<Item = Part>) -> Scene {
    let add =
        |scene: schlieren::photon::SceneBuilder, part| scene.body(Body::new("body").part(part));
    parts.into_iter().fold(Scene::builder(medium), add).build(&common::device()).unwrap()
}

/// Photons from a source after at most this many steps.
fn traced(scene: &Scene, source: Source, count: usize, steps: u32) -> Photons {
    let photons = Photons::new(scene.device(), count).unwrap().seed(7);
    let emit = photons
        .emit(&Emission::new(source, count as u64).prepare(scene, 0..1, 7).unwrap(), 0)
        .unwrap();
    emit.then(photons.propagate(scene, steps).unwrap()).run(1).unwrap();
    photons
}

fn vectors(array: &Array2<f64>) -> Vec<DVec3> {
    array.rows().into_iter().map(|row| DVec3::new(row[0], row[1], row[2])).collect()
}

fn rows(vectors: impl IntoIterator<Item = DVec3>) -> Array2<f64> {
    vectors.into_iter().map(|v| v.to_array()).collect::<Vec<_>>().into()
}

/// Green photons from pairs of a position and a direction.
fn photons_along(rays: &[(DVec3, DVec3)]) -> PhotonArrays {
    PhotonArrays::new(
        rows(rays.iter().map(|ray| ray.0)),
        rows(rays.iter().map(|ray| ray.1)),
        rows(rays.iter().map(|ray| ray.1.normalize().any_orthonormal_vector())),
        Array1::from_elem(rays.len(), GREEN),
    )
}

/// Compares the mean of a sample with theory, at four of its standard errors.
#[track_caller]
fn assert_mean(what: &str, sample: impl IntoIterator<Item = f64>, expected: f64) {
    let sample: Array1<f64> = sample.into_iter().collect();
    let error = sample.std(1.0) / (sample.len() as f64).sqrt();
    common::assert_near(what, sample.mean().unwrap(), expected, 4.0 * error);
}

/// All photons of an emission, as they are emitted.
fn emitted(scene: &Scene, emission: &Emission) -> PhotonArrays {
    let events = emission.prepare(scene, emission.event_range(), 7).unwrap();
    let photons = Photons::new(scene.device(), events.photons() as usize).unwrap();
    photons.emit(&events, 0).unwrap().run(1).unwrap();
    photons.to_arrays().unwrap()
}

/// Three ideal sensors in a row along y, with their fronts at x = 0.
fn sensors() -> Scene {
    let part = Part::new(cuboid([0.0, -0.4, -0.4], [0.1, 0.4, 0.4]));
    let places = (0..3).map(|n| Transform::translation([0.0, n.into(), 0.0]));
    let body = Body::new("sensor").part(part.surface(&Surface::new("ideal").detect(1.0)));
    Scene::builder(&vacuum()).body(body.placements(places)).build(&common::device()).unwrap()
}

/// A beam that reaches one of those sensors within 4e-14 s of this time.
fn on_sensor(channel: u32, time: impl Into<Distribution>) -> Source {
    Source::beam([-1e-5, channel.into(), 0.0], [1.0, 0.0, 0.0], GREEN).time(time)
}

fn readouts(transport: Transport) -> impl Iterator<Item = Readout> {
    transport.hits(false).batches().unwrap().filter_map(|batch| batch.unwrap().readout)
}

/// The channels that an emission hits among those sensors.
fn digitized(emission: &Emission, daq: Daq) -> Vec<ChannelHit> {
    let transport = Transport::new(&sensors(), emission.clone()).daq(daq);
    readouts(transport).flat_map(|readout| readout.hits().unwrap()).collect()
}

/// A beam toward the slab at this angle of incidence.
fn oblique(angle: f64) -> Source {
    Source::beam([-0.1, 0.0, 0.0], [angle.cos(), angle.sin(), 0.0], GREEN)
}

/// `chi_square::DRAWS` photons of a lamp in a vacuum, as they are emitted.
fn lit(source: Source) -> PhotonArrays {
    emitted(&scene_of(&vacuum(), []), &Emission::new(source, chi_square::DRAWS as u64))
}

fn polarized_beam() -> Source {
    Source::beam([-1.0, 0.0, 0.0], [1.0, 0.0, 0.0], GREEN).polarization([0.0, 0.0, 1.0])
}
