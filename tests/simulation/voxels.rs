//! Bodies of labelled voxels in a case.

use schlieren::case::keys::{
    Body, Document, LabelMaterials, Light, Material, Placement, Shape, ShapeKind, Source,
    SourceKind, Turn,
};
use schlieren::ndarray::Array3;

use super::*;

const PHOTONS: u64 = 20_000;

/// A beam along z at x = 5 and y = 0, and a body of 3 x 2 x 1 voxels with the label x + 10 y.
fn lit(place: impl FnOnce(Body) -> Body) -> Simulation {
    let dye = |length: f64| Material::new().refractive_index(1).absorption_length(length);
    let shape = Shape::new().kind(ShapeKind::Voxels).file("scan").cell([0.1, 0.2, 0.3]);
    let inside = LabelMaterials::new().label(0, "pale").label(2, "dark").label(7, "dark");
    let beam = Source::new().kind(SourceKind::Beam).position([5, 0, -9]).direction([0, 0, 1]);
    let document = Document::new()
        .material("air", Material::new().refractive_index(1))
        .material("pale", dye(1.0))
        .material("dark", dye(0.25))
        .body("head", place(Body::new().shape(shape).inside(inside)))
        .light(Light::new().medium("air").source("beam", beam.wavelength(5e-7).photons(PHOTONS)));
    let labels = Array3::from_shape_fn([3, 2, 1], |(x, y, _)| (x + 10 * y) as f64);
    simulate(&CaseBuilder::values(document).input("scan", labels).build().unwrap())
}

#[test]
fn voxels_are_scaled_turned_and_placed_as_any_shape() {
    let onto_z = || Turn::new().axis([0, 1, 0]).angle("-90 deg");
    let copy = || [Placement::new().position([4.75, -0.1, 0.0])];
    for (name, mut simulation, optical_depth) in [
        ("position", lit(|body| body.position([4.95, -0.1, 0.0])), 0.3),
        ("placement", lit(|body| body.placements(copy())), 0.3 / 0.25),
        // The beam runs along the row y = 0, where the label 1 has no material.
        ("turned", lit(|body| body.scale(2).rotation(onto_z()).center([5.0, 0.2, 0.0])), 0.2 + 0.8),
        // One name stands for every label but 0.
        (
            "one name",
            lit(|body| body.inside("pale").rotation(onto_z()).center([5.0, 0.1, 0.0])),
            0.2,
        ),
    ] {
        let absorbed = simulation.run().unwrap().number("light.fate.bulk_absorbed").unwrap() as u64;
        common::assert_share(name, absorbed, PHOTONS, 1.0 - f64::exp(-optical_depth));
    }
}

#[test]
fn a_label_that_no_voxel_has_is_warned_of() {
    let words = "inside.7: this has no effect, since no voxel has that label; the image has the labels 0, 1, 2, 10, 11, 12";
    assert!(lit(|body| body).advice().any(|own| own.ends_with(words)));
}
