//! The bulk: collision, both storage schemes, every precision and any size.

use std::f64::consts::TAU;

use schlieren::device::Device;
use schlieren::lattice::{
    Boundary, Cells, Collision, Descriptor, Face, Lattice, LatticeBuilder, Precision, Site,
    Storage, Tuning,
};
use schlieren::ndarray::ArrayD;

use super::reference::ReferenceSolver;
use crate::common::{assert_near, assert_refused, device, own_device};
use crate::setups::rough;

fn descriptors() -> Vec<Descriptor> {
    let own = Descriptor::parse(include_str!("../../data/D3Q15.toml")).unwrap();
    ["D2Q9", "D3Q19", "D3Q27"]
        .map(|name| Descriptor::builtin(name).unwrap())
        .into_iter()
        .chain([own])
        .collect()
}

#[test]
fn every_descriptor_steps_like_the_reference_solver_around_solids_and_a_second_collision() {
    for descriptor in descriptors() {
        let dimensions = descriptor.dimensions();
        // No width of a vector divides 19.
        let size = [19, 6, if dimensions == 3 { 5 } else { 1 }];
        let solid = Cells::list([[0, 0, 0], [7, 2, 0], [8, 2, 0], [18, 5, size[2] - 1]]).unwrap();
        let thick = Cells::block(&[7, 3, 0], &[12, 5, 1]).unwrap();
        let builder = Lattice::builder(&size[..dimensions]).descriptor(descriptor.clone());
        let mut lattice = builder.precision(Precision::F64).build(&device()).unwrap();
        lattice.schedule(Collision::trt(0.6), Site::Bulk).unwrap();
        lattice.schedule(Collision::bgk(1.3), &thick).unwrap();
        lattice.schedule(Boundary::wall(), &solid).unwrap();
        // The fluid starts at rest, so that halving an impulsive start changes nothing.
        let state = |at| (rough(dimensions)(at).0, [0.0; 3]);
        lattice.initialize(state).unwrap();

        let mut reference = ReferenceSolver::new(&descriptor, size, state);
        let taus = |cell: [usize; 3]| match (
            solid.iter().any(|c| c == cell),
            thick.iter().any(|c| c == cell),
        ) {
            (true, _) => None,
            (_, true) => Some([1.3; 2]),
            _ => Some([0.6, 0.5 + 3.0 / 16.0 / 0.1]),
        };
        for step in 1..=5 {
            reference.step(taus);
            lattice.evolve(1).unwrap();
            let distance =
                reference.distance(&lattice.moments().unwrap(), |cell| taus(cell).is_some());
            // The reference keeps whole populations, so it rounds at 1e-16 in each operation.
            assert!(distance < 1e-14, "{} is {distance} off in step {step}", descriptor.name());
        }
    }
}

/// An inlet, an outlet, a wall, a lid and a solid, after an even and after an odd number of steps.
fn duct_with_solid(device: &Device, builder: LatticeBuilder) -> [ArrayD<f64>; 2] {
    let mut lattice = builder.build(device).unwrap();
    let dimensions = lattice.size().len();
    let along_x = |speed: f64| (0..dimensions).map(move |k| if k == 0 { speed } else { 0.0 });
    lattice.schedule(Collision::trt(0.7), Site::Bulk).unwrap();
    lattice.schedule(Boundary::velocity(along_x(0.03)), Face::XMin).unwrap();
    lattice.schedule(Boundary::pressure(0.001), Face::XMax).unwrap();
    lattice.schedule(Boundary::wall(), Face::YMin).unwrap();
    lattice.schedule(Boundary::moving_wall(along_x(-0.02)), Face::YMax).unwrap();
    lattice.schedule(Boundary::wall(), Cells::block(&[5, 2], &[9, 4]).unwrap()).unwrap();
    lattice.initialize(rough(dimensions)).unwrap();
    [12, 1].map(|steps| {
        lattice.evolve(steps).unwrap();
        lattice.moments().unwrap()
    })
}

#[test]
fn ping_pong_and_in_place_give_the_same_bits_in_every_precision() {
    let device = device();
    for (size, precisions) in [(&[19, 6][..], Precision::ALL), (&[19, 6, 5], &[Precision::F16])] {
        for &precision in precisions {
            let run = |storage| {
                duct_with_solid(
                    &device,
                    Lattice::builder(size).precision(precision).storage(storage),
                )
            };
            assert_eq!(run(Storage::PingPong), run(Storage::InPlace), "{size:?} in {precision}");
        }
    }
}

#[test]
fn lower_precisions_differ_from_f64_by_their_rounding_and_no_more() {
    let device = device();
    let run = |precision| {
        duct_with_solid(&device, Lattice::builder(&[19, 6]).precision(precision))[1].clone()
    };
    let exact = run(Precision::F64);
    for (precision, epsilon) in [(Precision::F32, 2f64.powi(-24)), (Precision::F16, 2f64.powi(-11))]
    {
        let error = (run(precision) - &exact).iter().fold(0.0, |most, e| e.abs().max(most));
        // Differences from rest add up to 0.1 at most, and each of 13 steps rounds them once.
        let bound = 13.0 * 0.1 * epsilon;
        assert!(bound / 1000.0 < error && error < bound, "{precision} is {error} off");
    }
}

#[test]
fn the_tuning_changes_no_bit_on_a_periodic_grid() {
    let device = device();
    for size in [[48, 3], [19, 6], [1, 2]] {
        let run = |storage, lanes, group| {
            let builder =
                Lattice::builder(&size).storage(storage).tuning(Tuning::new(lanes, group));
            let mut lattice = builder.build(&device).unwrap();
            lattice.schedule(Collision::bgk(0.8), Site::Bulk).unwrap();
            lattice.initialize(rough(2)).unwrap();
            lattice.evolve(7).unwrap();
            lattice.moments().unwrap()
        };
        let scalar = run(Storage::PingPong, 1, 64);
        let shapes: &[_] = if size[0] == 48 { &[(2, 32), (4, 7), (16, 64)] } else { &[(4, 64)] };
        for (&(lanes, group), &storage) in shapes
            .iter()
            .flat_map(|s| [Storage::PingPong, Storage::InPlace].iter().map(move |t| (s, t)))
        {
            assert_eq!(run(storage, lanes, group), scalar, "{size:?}, {storage}, {lanes} lanes");
        }
    }
}

#[test]
fn a_shear_wave_decays_at_the_rate_of_its_viscosity() {
    // Half precision resolves 5e-4 of a value, so its wave must lose much more than that per step.
    let runs =
        [(Collision::bgk(0.8), Precision::F32, 1.0), (Collision::trt(0.8), Precision::F16, 3.0)];
    for (collision, precision, waves) in runs {
        let wavenumber: f64 = waves * TAU / 64.0;
        let mut lattice = Lattice::builder(&[64, 2]).precision(precision).build(&device()).unwrap();
        lattice.schedule(collision, Site::Bulk).unwrap();
        lattice.initialize(|[x, ..]| (1.0, [0.0, 0.02 * (wavenumber * x).sin(), 0.0])).unwrap();
        let [early, late] = [20, 100].map(|steps| {
            lattice.evolve(steps).unwrap();
            let moments = lattice.moments().unwrap();
            (0..64).map(|x| moments[[x, 0, 2]] * (wavenumber * (x as f64 + 0.5)).sin()).sum::<f64>()
        });
        let viscosity = (early / late).ln() / (100.0 * wavenumber.powi(2));
        // A second difference is off by k²/12 of itself; the lattice may be off by twice that.
        assert_near("viscosity", viscosity, 0.1, 0.1 * wavenumber.powi(2) / 6.0);
    }
}

#[test]
fn a_grid_may_be_larger_than_the_largest_buffer() {
    let (roomy, cramped) = (device(), own_device());
    cramped.limit_buffer_size(32768);
    let run =
        |device| duct_with_solid(device, Lattice::builder(&[19, 24]).storage(Storage::PingPong));
    let plan =
        Lattice::builder(&[19, 24]).storage(Storage::PingPong).memory_plan(&cramped).unwrap();
    assert!(plan.entries().any(|(label, bytes)| label == "populations" && bytes > 32768));
    assert_eq!(run(&cramped), run(&roomy));
}

#[test]
fn a_grid_that_does_not_fit_is_refused_before_anything_is_allocated() {
    let device = own_device();
    assert_refused(Lattice::builder(&[1 << 28; 3]).build(&device), "not enough device memory");
    for size in [[1 << 20; 3], [1, 4097, 4096]] {
        assert_refused(Lattice::builder(&size).sparse(true).build(&device), "16777216 rows");
    }
    device.limit_memory(1 << 20);
    assert_refused(Lattice::builder(&[64; 3]).build(&device), "populations");
    assert_eq!(device.memory_in_use().total(), 0);
}

#[test]
fn small_duct_conserves_mass_in_both_schemes() {
    let device = device();
    for storage in [Storage::PingPong, Storage::InPlace] {
        let builder = Lattice::builder(&[19, 6]).storage(storage).tuning(Tuning::new(4, 8));
        let mut lattice = builder.build(&device).unwrap();
        lattice.schedule(Collision::trt(0.7), Site::Bulk).unwrap();
        lattice.schedule(Boundary::wall(), Face::YMin).unwrap();
        let lid = ["0.02 * sin(t)", "0"].map(|text| schlieren::Formula::parse(text).unwrap());
        lattice.schedule(Boundary::moving_wall(lid), Face::YMax).unwrap();
        lattice.initialize(|at| (rough(2)(at).0, [0.0; 3])).unwrap();
        let mass =
            |lattice: &mut Lattice| lattice.moments().unwrap().iter().step_by(3).sum::<f64>();
        let before = mass(&mut lattice);
        lattice.evolve(5).unwrap();
        // 114 cells round differences of 0.03 at 6e-8, five times.
        assert_near("mass", mass(&mut lattice), before, 114.0 * 0.03 * 6e-8 * 5.0);
    }
}
