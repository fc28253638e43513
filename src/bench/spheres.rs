//! The set-up of a scene in which no body is a copy of another: glass beads in a tank of water.

use ndarray::Array2;

use super::harness::{Benchmark, Work, verify};
use crate::device::Device;
use crate::error::Result;
use crate::mesh::Shape;
use crate::photon::{Body, Material, Part, Scene};

pub(super) const NAME: &str = "light/spheres";

const SPHERES: usize = 2_000;
/// The spheres stand on a cubic lattice with this many sites along each axis.
const SITES: usize = 13;
const PITCH: f64 = 0.01;

struct Beads {
    scene: Scene,
}

fn center(sphere: usize) -> [f64; 3] {
    [1, SITES, SITES * SITES].map(|stride| ((sphere / stride % SITES) as f64 + 0.5) * PITCH)
}

fn radius(sphere: usize) -> f64 {
    (0.2 + 0.25 * sphere as f64 / SPHERES as f64) * PITCH
}

fn build(device: &Device) -> Result<Scene> {
    let tank = Shape::cuboid([0.0; 3], [SITES as f64 * PITCH; 3])?;
    let tank = Body::new("tank").part(Part::exact(&tank).inside(&Material::new("water", 1.33)));
    let glass = Material::new("glass", 1.5);
    let mut scene = Scene::builder(&Material::new("air", 1.0)).body(tank);
    for sphere in 0..SPHERES {
        let bead = Part::exact(&Shape::sphere(center(sphere), radius(sphere))?).inside(&glass);
        scene = scene.body(Body::new(&format!("bead {sphere}")).part(bead));
    }
    scene.build(device)
}

pub(super) fn in_tank(device: &Device) -> Result<Benchmark> {
    let before = device.memory_in_use().total();
    let work = Beads { scene: build(device)? };
    let memory = (device.memory_in_use().total() - before) as f64 / 1e6;
    Ok(Benchmark::of(device, NAME, format!("{SPHERES} spheres"), work).memory(memory, "MB"))
}

impl Work for Beads {
    fn run(&mut self) -> Result<()> {
        self.scene = build(self.scene.device())?;
        self.scene.device().finish()
    }

    fn check(&mut self) -> Result<()> {
        let centers = Array2::from_shape_fn((SPHERES, 3), |(sphere, k)| center(sphere)[k]);
        let directions = Array2::from_shape_fn((SPHERES, 3), |(_, k)| [0.48, 0.6, 0.64][k]);
        let distances = self.scene.distance_to_mesh(centers.view(), directions.view())?;
        // Single precision resolves 1e-8 m in this tank, and the radii differ by 1e-6 m.
        distances.iter().enumerate().try_for_each(|(sphere, &distance)| {
            verify(&format!("the radius of sphere {sphere}"), distance, radius(sphere), 1e-7)
        })
    }
}
