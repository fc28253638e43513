//! Traces a laser beam through a ball lens onto a screen at its paraxial focus.

use schlieren::device::Device;
use schlieren::mesh::Shape;
use schlieren::photon::{Body, Emission, Material, Part, Scene, Source, Surface, Transport};

fn main() -> schlieren::Result<()> {
    let (radius, index) = (5e-3, 1.5);
    let focus = index * radius / (2.0 * (index - 1.0));
    let lens = Part::exact(&Shape::sphere([0.0; 3], radius)?);
    let screen = Part::exact(&Shape::cuboid([focus, -0.01, -0.01], [0.01; 3])?);
    let scene = Scene::builder(&Material::new("air", 1.0))
        .body(Body::new("lens").part(lens.inside(&Material::new("glass", index))))
        .body(Body::new("screen").part(screen.surface(&Surface::new("sensor").detect(1.0))))
        .build(&Device::preferred()?)?;

    let laser = Source::beam([-0.02, 0.0, 0.0], [1.0, 0.0, 0.0], 633e-9).radius(1e-3);
    let mut radii = Vec::new();
    for batch in Transport::new(&scene, Emission::new(laser, 1_000_000)).batches()? {
        radii.extend(batch?.hits.iter().map(|hit| hit.position[1].hypot(hit.position[2])));
    }
    radii.sort_by(f64::total_cmp);
    println!("{} photons arrive, half within {:.2} µm", radii.len(), 1e6 * radii[radii.len() / 2]);
    Ok(())
}
