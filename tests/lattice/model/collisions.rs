//! Each collision, the subgrid model and the body force against exact solutions.

use std::f64::consts::TAU;

use schlieren::lattice::{
    Boundary, Collision, CollisionModel, Descriptor, Face, Lattice, Precision, Site, SubgridModel,
};
use schlieren::mesh::Shape;

use crate::common::{assert_near, assert_refused, device};
use crate::setups::{formulas, pipe, rough};

fn periodic(size: &[usize], descriptor: &str, collision: Collision) -> Lattice {
    let builder = Lattice::builder(size).descriptor(Descriptor::builtin(descriptor).unwrap());
    let mut lattice = builder.precision(Precision::F64).build(&device()).unwrap();
    lattice.schedule(collision, Site::Bulk).unwrap();
    lattice
}

/// The relative error of Taylor and Green's vortex in a drift, at one Reynolds number and time.
fn vortex_error(cells: usize, collision: Collision) -> f64 {
    let (k, speed, steps) = (TAU / cells as f64, 0.4 / cells as f64, cells * cells / 4);
    let exact = |[x, y]: [f64; 2], t: f64| {
        let (x, y, size) = (k * (x - speed * t), k * y, speed * (-2.0 * 0.04 * k * k * t).exp());
        let pressure = size * size * ((2.0 * x).cos() + (2.0 * y).cos()) / 4.0;
        (1.0 + 3.0 * pressure, [speed + size * x.sin() * y.cos(), -size * x.cos() * y.sin(), 0.0])
    };
    let mut lattice = periodic(&[cells; 2], "D2Q9", collision);
    lattice.initialize(|at| exact([at[0], at[1]], 0.0)).unwrap();
    lattice.evolve(steps as u64).unwrap();
    let moments = lattice.moments().unwrap();
    let errors = moments.indexed_iter().filter(|(index, _)| index[2] > 0).map(|(index, u)| {
        (u - exact([index[0], index[1]].map(|n| n as f64 + 0.5), steps as f64).1[index[2] - 1])
            .powi(2)
    });
    errors.sum::<f64>().sqrt() / cells as f64 / speed
}

#[test]
fn a_decaying_vortex_converges_at_second_order_with_every_collision() {
    for collision in CollisionModel::ALL.iter().map(|model| model.collision(0.5 + 3.0 * 0.04)) {
        let errors = [16, 32, 64].map(|cells| vortex_error(cells, collision));
        println!("{collision:?}: {errors:?}");
        for pair in errors.windows(2) {
            // The next term of the error is smaller by about (2 pi / 16)², which is 0.15.
            assert_near(&format!("order of {collision:?}"), (pair[0] / pair[1]).log2(), 2.0, 0.2);
        }
    }
}

#[test]
fn a_drifting_diagonal_shear_wave_has_its_viscosity_in_three_dimensions() {
    let (k, shear, drift) = (TAU / 40.0, [0.01, -0.02, 0.01], [0.02, 0.01, -0.03]);
    for (descriptor, collision) in
        [("D3Q19", Collision::regularized(0.7)), ("D3Q27", Collision::cumulant(0.7))]
    {
        let mut lattice = periodic(&[40; 3], descriptor, collision);
        let wave = |at: [f64; 3]| (k * (at[0] + at[1] + at[2])).sin();
        lattice.initialize(|at| (1.0, [0, 1, 2].map(|n| drift[n] + shear[n] * wave(at)))).unwrap();
        let energies = [20, 40].map(|steps| {
            lattice.evolve(steps).unwrap();
            lattice.energy().unwrap().enstrophy
        });
        let viscosity = (energies[0] / energies[1]).ln() / (2.0 * 3.0 * k * k * 40.0);
        // Errors of second order are about 3 k² / 12, which is 0.6 %.
        assert_near(descriptor, viscosity, 0.2 / 3.0, 0.01 * 0.2 / 3.0);
    }
}

#[test]
fn the_cumulant_collision_leaves_the_central_moments_of_a_gaussian() {
    let mut lattice = periodic(&[3, 4, 5], "D3Q27", Collision::cumulant(0.52));
    lattice.initialize(rough(3)).unwrap();
    lattice.evolve(2).unwrap();
    // The populations of the last cell end the file, but for its checksum.
    let folder = tempfile::tempdir().unwrap();
    lattice.save(folder.path().join("state"), b"").unwrap();
    let file = std::fs::read(folder.path().join("state")).unwrap();
    let stored =
        file[file.len() - 4 - 27 * 8..].as_chunks::<8>().0.iter().map(|&b| f64::from_le_bytes(b));
    let (set, excess) = (Descriptor::builtin("D3Q27").unwrap(), stored.clone().sum::<f64>());
    let f: Vec<f64> = stored.zip(set.weights()).map(|(f, w)| f + w * (1.0 - excess)).collect();
    let moment = |axes: &[usize], u: [f64; 3]| -> f64 {
        let product = |c: &[i32; 3]| axes.iter().map(|&k| f64::from(c[k]) - u[k]).product::<f64>();
        f.iter().zip(set.velocities()).map(|(f, c)| f * product(c)).sum()
    };
    let u = [0, 1, 2].map(|k| moment(&[k], [0.0; 3]));
    assert!([[0, 1], [0, 2], [1, 2]].iter().all(|axes| moment(axes, u).abs() > 1e-6));

    // Isserlis's theorem: each is the sum over all pairings of its axes.
    fn pairings(axes: &[usize], covariance: &dyn Fn(usize, usize) -> f64) -> f64 {
        let Some((&first, rest)) = axes.split_first() else { return 1.0 };
        let without = |n: usize| [&rest[..n], &rest[n + 1..]].concat();
        (0..rest.len())
            .map(|n| covariance(first, rest[n]) * pairings(&without(n), covariance))
            .sum()
    }
    for n in 0..27 {
        let axes: Vec<usize> = (0..3).flat_map(|k| vec![k; n / 3usize.pow(k as u32) % 3]).collect();
        let expected = pairings(&axes, &|a, b| moment(&[a, b], u));
        assert_near(&format!("moment {axes:?}"), moment(&axes, u), expected, 1e-14);
    }
}

#[test]
fn ripples_in_a_fast_stream_do_not_grow_at_a_low_viscosity() {
    for (size, descriptor, model) in [
        (&[16, 16][..], "D2Q9", CollisionModel::Regularized),
        (&[16, 6, 6], "D3Q19", CollisionModel::Regularized),
        (&[16, 6, 6], "D3Q27", CollisionModel::Regularized),
        (&[16, 6, 6], "D3Q27", CollisionModel::Cumulant),
    ] {
        let (mut lattice, ripples) =
            (periodic(size, descriptor, model.collision(0.5001)), rough(size.len()));
        lattice
            .initialize(|at| {
                let [ux, uy, uz] = ripples(at).1.map(|u| 1e-3 * u);
                (1.0, [0.1 + ux, uy, uz])
            })
            .unwrap();
        let before = lattice.energy().unwrap().enstrophy;
        lattice.evolve(1000).unwrap();
        assert!(lattice.energy().unwrap().enstrophy < before, "{descriptor}");
    }
}

#[test]
fn the_cumulant_collision_is_refused_on_a_set_that_lacks_moments() {
    let mut lattice = Lattice::builder(&[4; 3]).build(&device()).unwrap();
    assert_refused(lattice.schedule(Collision::cumulant(0.6), Site::Bulk), "use D3Q27");
}

#[test]
fn a_sheared_layer_has_smagorinskys_stress() {
    let (strain, constant, viscosity) = (0.1 / 8.0, 0.9, 0.01);
    for model in CollisionModel::ALL {
        let mut lattice =
            periodic(&[4, 8], "D2Q9", model.collision(0.5 + 3.0 * viscosity).smagorinsky(constant));
        let floor = lattice.schedule(Boundary::moving_wall([-0.05, 0.0]), Face::YMin).unwrap();
        lattice.schedule(Boundary::moving_wall([0.05, 0.0]), Face::YMax).unwrap();
        lattice.evolve(6000).unwrap();
        let stress = lattice.loads().unwrap().on(floor).unwrap().force[0] / 4.0;
        // The normal stresses, which add to the strain rate, are smaller by a factor of that rate.
        let expected = (viscosity + constant * constant * strain) * strain;
        assert_near("stress", stress, expected, 1e-3 * expected);
    }
}

#[test]
fn a_force_that_grows_in_time_is_integrated_exactly() {
    for model in CollisionModel::ALL {
        let mut lattice = periodic(&[4, 4, 4], "D3Q27", model.collision(0.8));
        lattice.set_acceleration(formulas(["1e-4", "0", "2e-6 * t"])).unwrap();
        assert_eq!(lattice.moments().unwrap()[[1, 2, 3, 1]], 0.0);
        lattice.evolve(51).unwrap();
        let means = lattice.means().unwrap();
        assert_near("ux", means[1], 51e-4, 1e-15);
        assert_near("uz", means[3], 1e-6 * 51.0 * 51.0, 1e-15);
    }
}

#[test]
fn a_driven_channel_has_its_peak_speed_however_slow_it_is() {
    for peak in [0.05, 5e-3, 5e-4] {
        for model in CollisionModel::ALL {
            let mut lattice = Lattice::builder(&[4, 21]).build(&device()).unwrap();
            lattice.schedule(model.collision(0.8), Site::Bulk).unwrap();
            lattice.schedule(Boundary::wall(), Face::YMin).unwrap();
            lattice.schedule(Boundary::wall(), Face::YMax).unwrap();
            lattice.set_acceleration([8.0 * 0.1 * peak / 441.0, 0.0]).unwrap();
            lattice.evolve(4000).unwrap();
            // Only TRT puts the wall exactly halfway; the others miss the peak by up to 1 / 21².
            assert_near("peak", lattice.moments().unwrap()[[0, 10, 1]], peak, peak / 441.0);
        }
    }
}

#[test]
fn every_collision_is_found_by_name_and_runs_on_its_default_velocity_set() {
    for &model in CollisionModel::ALL {
        assert_eq!(CollisionModel::named(&model.to_string()), Some(model));
        let mut lattice = periodic(&[4; 3], model.default_descriptor(3), model.collision(0.8));
        lattice.initialize(|_| (1.0, [0.01, 0.02, 0.03])).unwrap();
        lattice.evolve(2).unwrap();
        assert_near("a uniform stream", lattice.means().unwrap()[3], 0.03, 1e-15);
    }
}

#[test]
fn the_odd_relaxation_time_is_that_of_each_model() {
    for (collision, odd) in [
        (Collision::bgk(0.75), 0.75),
        (Collision::trt(0.75), 0.5 + 3.0 / 16.0 / 0.25),
        (Collision::trt(0.75).smagorinsky(0.2), 0.75),
        (Collision::regularized(0.75), 1.0),
        (Collision::cumulant(0.75), 1.0),
    ] {
        assert_eq!(collision.odd_relaxation_time(), odd, "{collision:?}");
    }
}

#[test]
fn smagorinskys_default_constant_is_lillys() {
    assert_eq!(SubgridModel::Smagorinsky.default_constant(), Collision::LILLY);
}

/// The exact flow has no cross flow. With the plain expansion of D3Q19's equilibrium, it reaches a
/// hundredth of the speed here, and D3Q27 has about 1e-4.
#[test]
fn a_straight_pipe_has_no_cross_flow_with_any_collision() {
    for model in CollisionModel::ALL {
        let mut lattice =
            periodic(&[1, 26, 26], model.default_descriptor(3), model.collision(0.503));
        let shape = Shape::cylinder([-9.0, 13.0, 13.0], [9.0, 13.0, 13.0], 12.0).unwrap();
        lattice.schedule(Boundary::wall(), pipe(shape)).unwrap();
        lattice.set_acceleration([4.0 * 1e-3 * 0.1 / 144.0, 0.0, 0.0]).unwrap();
        let speed = |[_, y, z]: [f64; 3]| {
            0.1 * (1.0 - ((y - 13.0).hypot(z - 13.0) / 12.0).powi(2)).max(0.0)
        };
        lattice.initialize(|at| (1.0, [speed(at), 0.0, 0.0])).unwrap();
        lattice.evolve(3000).unwrap();
        let moments = lattice.moments().unwrap();
        let across = moments.indexed_iter().filter(|own| own.0[3] > 1).map(|own| own.1.abs());
        assert_near(
            &format!("cross flow with {model}"),
            across.fold(0.0, f64::max) / 0.1,
            0.0,
            1e-3,
        );
    }
}
