//! The white furnace test. In even radiance, a lossless and reciprocal surface leaves the radiance even
//! on each side, and n² times as great in a refractive index n.

use schlieren::field::Grid;
use schlieren::photon::{Fluence, PhaseFunction, Reemission, Tracking};

use crate::common::{Random, assert_near, device};
use crate::*;

const PHOTONS: usize = 300_000;

/// Even radiance that enters a box with a corner at the origin, and the area of that.
fn sky(size: DVec3) -> (PhotonArrays, f64) {
    let (mut random, areas) = (Random(3), size.element_product() / size);
    let rays = Vec::from_iter((0..PHOTONS).map(|n| {
        let pick = random.uniform() * areas.element_sum();
        let axis = usize::from(pick > areas.x) + usize::from(pick > areas.x + areas.y);
        let mut at = size * DVec3::from([(); 3].map(|()| random.uniform()));
        at[axis] = (n % 2) as f64 * size[axis];
        let inward = DVec3::AXES[axis] * [1.0, -1.0][n % 2];
        (at, inward + DVec3::from(random.direction()))
    }));
    (photons_along(&rays), 2.0 * areas.element_sum())
}

/// Traces even radiance onto a row of unit cubes with these indices and surfaces, and returns the
/// fluence in each and in the gap before it, over that of an empty furnace.
fn furnace(cubes: &[(f64, Surface)]) -> Vec<[[f64; 2]; 2]> {
    let (cells, margin) = (2 * cubes.len(), 0.01);
    let parts = cubes.iter().enumerate().map(|(n, (index, surface))| {
        // Scattering fills the directions that a smooth face would never let in.
        let glass = Material::new(&format!("glass {n}"), *index);
        let glass = glass.scattering(1.0, PhaseFunction::HenyeyGreenstein(0.0));
        let low = DVec3::new((2 * n + 1) as f64, 0.0, 0.0) + margin;
        Part::new(cuboid(low.into(), (low + 1.0).into())).inside(&glass).surface(surface)
    });
    let size = DVec3::new(cells as f64, 1.0, 1.0);
    let grid = Grid::new([margin; 3], (size + margin).into(), [cells, 1, 1]).unwrap();
    let fluence = Fluence::builder(grid).groups(64).build(&device()).unwrap();
    let (sky, area) = sky(size + 2.0 * margin);
    let transport =
        Transport::new(&scene_of(&vacuum(), parts), Emission::default().and_list(&sky).unwrap());
    let tally = transport.tracking(Tracking::from(100_000).fluence(&fluence)).tally().unwrap();
    assert_eq!(tally.count(history::ESCAPED), PHOTONS as u64);
    let rate = fluence.rate(area / 4.0 / PHOTONS as f64).unwrap();
    let at = |cell| [&rate.value, rate.error.as_ref().unwrap()].map(|own| own[[cell, 0, 0, 0]]);
    (0..cubes.len()).map(|n| [at(2 * n + 1), at(2 * n)]).collect()
}

#[test]
fn each_elastic_surface_passes_the_furnace_test() {
    let new = Surface::new;
    let mirror = |share: f64| new("").reflect_specular(share);
    let cubes = [
        (1.5, new("smooth")),
        (1.5, new("satin").roughness(0.05)),
        (1.5, new("ground").roughness(0.3)),
        (2.4, new("coarse").roughness(1.0)),
        (0.8, new("bubble").roughness(0.5)),
        (1.5, new("matte").reflect_diffuse(0.5)),
        (1.5, new("half silvered").reflect_specular(0.5)),
        (1.5, new("all").reflect_diffuse(0.2).reflect_specular(0.5).roughness(0.4)),
        // A table by angle is the same from both sides, which suits only equal indices.
        (1.0, new("tabulated").at_angle(0.0, &mirror(0.1)).at_angle(1.5, &mirror(0.9))),
    ];
    for ((index, surface), [inside, outside]) in cubes.iter().zip(furnace(&cubes)) {
        for ([found, error], expected) in [(inside, index * index), (outside, 1.0)] {
            assert!(error < 0.025 * expected);
            assert_near(&format!("{surface:?}"), found, expected, 4.0 * error);
        }
    }
}

#[test]
fn a_shifting_coating_loses_no_photon_in_the_furnace() {
    // It is inelastic, so it need not keep the radiance even. The furnace asserts that all escape.
    let coating = Surface::new("coating").reemission(Reemission::new(0.5, GREEN));
    assert!(furnace(&[(1.5, coating)])[0][0][0] > 0.0);
}
