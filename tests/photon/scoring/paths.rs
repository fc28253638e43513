//! Partial path lengths, the sensitivity by replay, and the time-resolved reflectance.

use std::f64::consts::PI;

use ndarray::{Axis, s};
use schlieren::field::Grid;
use schlieren::photon::{Hit, PhaseFunction, Sensitivity, Tracking};

use crate::common::{assert_near, device};
use crate::*;

const LIGHT: f64 = 299_792_458.0;
const MM: f64 = 1e-3;
const INDEX: f64 = 1.4;
const SCATTERING: f64 = 1.0 / MM;

fn tissue(name: &str, absorption: f64) -> Material {
    let clear = Material::new(name, INDEX).absorption_length(absorption.recip());
    clear.scattering(SCATTERING.recip(), PhaseFunction::HenyeyGreenstein(0.0))
}

fn block(low: [f64; 3], high: [f64; 3]) -> Part {
    Part::exact(&Shape::cuboid(low.map(|own| own * MM), high.map(|own| own * MM)).unwrap())
}

/// A half space of tissue with a lump in it, and a detector from `x` on that ends at `z`.
fn limb([x, z]: [f64; 2], absorption: f64, of_lump: f64) -> Scene {
    scene_of(
        &vacuum(),
        [
            block([x, -99.0, -1.0], [99.0, 99.0, z]).surface(&Surface::new("diode").detect(1.0)),
            block([-99.0, -99.0, 0.0], [99.0; 3]).inside(&tissue("tissue", absorption)),
            block([0.0, -3.0, 1.0], [4.0, 3.0, 4.0]).inside(&tissue("lump", of_lump)),
        ],
    )
}

fn lit_limb(scene: &Scene, photons: u64, tracking: Tracking) -> Transport {
    let beam = Source::beam([0.0, 0.0, 1e-6], [0.0, 0.0, 1.0], GREEN);
    Transport::new(scene, Emission::new(beam, photons)).tracking(tracking).paths(["tissue", "lump"])
}

/// Each with its lengths and its scatterings.
fn hits_of(transport: Transport) -> Vec<(Hit, Array1<f64>, u32)> {
    let batches = transport.batches().unwrap().map(Result::unwrap);
    let hits = batches.flat_map(|own| {
        let lengths = own.paths.lengths.mapv(f64::from);
        Vec::from_iter(own.hits.iter().enumerate().map(|(n, hit)| {
            (*hit, lengths.index_axis(Axis(0), n).to_owned(), own.paths.scatterings[n])
        }))
    });
    hits.collect()
}

#[test]
fn the_paths_of_a_hit_add_up_to_its_time_whatever_the_batches() {
    let transport =
        lit_limb(&limb([-99.0, 0.0], 1e-9, 1e-9), 20_000, Tracking::from(1000).max_time(1.0));
    let hits = hits_of(transport.clone());
    for (hit, lengths, _) in &hits {
        // A time is a sum of up to 1000 flights in single precision.
        let expected = f64::from(hit.time) * LIGHT / INDEX;
        assert_near("length", lengths.sum(), expected, 1e-5 * expected + 1e-7);
    }
    // By Wald's identity the scatterings are the coefficient times the length, in the mean. The few
    // photons that are still inside would add nothing to the difference either.
    let excess = hits.iter().map(|own| f64::from(own.2) - SCATTERING * own.1.sum());
    assert_mean("scatterings", excess, 0.0);
    assert_eq!(hits, hits_of(transport.batch(3001)));
}

#[test]
fn the_sensitivity_is_the_derivative_of_the_signal() {
    let grid = Grid::new([-2.0 * MM, -3.0 * MM, 0.0], [6.0 * MM, 3.0 * MM, 5.0 * MM], [4, 2, 5]);
    let (grid, step) = (grid.unwrap(), 0.1 / MM);
    let tracking = Tracking::from(100_000).weights(0.01);
    let [first, middle, last] = [0.5, 1.5, 2.5].map(|steps| {
        let scene = limb([3.0, 0.0], 0.05 / MM, steps * step);
        let sensitivity = Sensitivity::new(&scene, grid, &[0]).unwrap();
        let transport = lit_limb(&scene, 100_000, tracking.clone()).sensitivity(&sensitivity);
        let (hits, map) = (hits_of(transport), sensitivity.map().unwrap());
        let in_lump = map.value.slice(s![1..3, .., 1..4]).sum();
        let mean = hits.iter().map(|own| own.1[1]).sum::<f64>() / hits.len() as f64;
        assert_eq!(map.photons, hits.len() as u64);
        assert_near("the hits' own path", in_lump, mean, 1e-3 * mean);
        (hits.len() as f64, in_lump)
    });
    // Simpson's rule integrates the sensitivity over the finite difference.
    let expected = step / 3.0 * (first.1 + 4.0 * middle.1 + last.1);
    let noise = (first.0.recip() + last.0.recip()).sqrt();
    assert!(expected > 15.0 * noise, "{expected} against {noise}");
    assert_near("the fall of the signal", (first.0 / last.0).ln(), expected, 3.0 * noise);
}

/// Per area and time, by Kienle and Patterson, J. Opt. Soc. Am. A 14, 246 (1997), for the index 1.4.
fn diffuse_reflectance(radius: f64, time: f64, absorption: f64) -> f64 {
    let (speed, diffusion, depth) = (LIGHT / INDEX, 1.0 / (3.0 * SCATTERING), 1.0 / SCATTERING);
    let image = depth + 4.0 * diffusion * (1.0 + 0.493) / (1.0 - 0.493);
    let spread = 4.0 * diffusion * speed * time;
    let green = |z: f64| {
        let exponent = (radius * radius + z * z) / spread + absorption * speed * time;
        (-exponent).exp() / (PI * spread).powf(1.5)
    };
    let fluence = speed * (green(depth) - green(image));
    let flux = (depth * green(depth) + image * green(image)) / (2.0 * time);
    0.118 * fluence + 0.306 * flux
}

#[test]
fn the_time_resolved_reflectance_of_a_half_space_follows_diffusion_theory() {
    let (photons, absorption) =
        (if device().info().is_cpu() { 1_500_000 } else { 50_000_000 }, 2.0);
    let tracking = Tracking::from(100_000).max_time(1e-9);
    // A detector that touched the tissue would undo the step in the index.
    let scene = limb([-99.0, -0.01], absorption, absorption);
    let hits = hits_of(lit_limb(&scene, photons, tracking));
    // Diffusion holds from some five transport lengths away, and well after the first light.
    for radii in [5.0 * MM..10.0 * MM, 10.0 * MM..20.0 * MM] {
        for times in [0.2e-9..0.35e-9, 0.35e-9..0.6e-9, 0.6e-9..1e-9] {
            let found = hits.iter().filter(|(hit, ..)| {
                radii.contains(&hit.position[0].hypot(hit.position[1]))
                    && times.contains(&hit.time.into())
            });
            let middles = |own: &std::ops::Range<f64>| {
                let (start, step) = (own.start, (own.end - own.start) / 100.0);
                (0..100).map(move |n| (start + (f64::from(n) + 0.5) * step, step))
            };
            let cells =
                middles(&radii).flat_map(|own| middles(&times).map(move |time| (own, time)));
            let shares = cells.map(|((radius, dr), (time, dt))| {
                2.0 * PI * radius * dr * dt * diffuse_reflectance(radius, time, absorption)
            });
            let ratio = found.count() as f64 / photons as f64 / shares.sum::<f64>();
            println!("{radii:?} m, {times:?} s: {ratio}");
            assert_near("over the theory", ratio, 1.0, 0.05);
        }
    }
}
