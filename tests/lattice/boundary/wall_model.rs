//! The wall model on prescribed profiles and in laminar flows, none of which needs turbulence.

use glam::{DVec2, DVec3};
use schlieren::cluster::Cluster;
use schlieren::lattice::{
    Boundary, Cells, Checkpoint, Collision, CollisionModel, Face, Lattice, LatticeBuilder,
    Obstacle, Precision, Scalar, Site, Storage, SyntheticTurbulence, TaskId, WallModel, Wetted,
};
use schlieren::mesh::{Mesh, Shape};
use schlieren::ndarray::{Array2, Axis};

use crate::common::{assert_near, assert_refused, device};
use crate::setups::{Observations, advance, blocks, pipe, rough};

const FRICTION: f64 = 0.004;

fn modelled(wall: Boundary) -> Boundary {
    wall.wall_model(WallModel::Spalding, 0.0)
}

fn les(viscosity: f64) -> Collision {
    Collision::regularized(0.5 + 3.0 * viscosity).smagorinsky(Collision::LILLY)
}

/// A lattice in a pipe of radius 9 about a tilted axis, whose fluid moves along that axis at the
/// speed that `profile` gives for the distance from the wall. The scalar is `heat` of that distance.
fn tilted_pipe(
    viscosity: f64,
    wall: Boundary,
    profile: impl Fn(f64) -> f64 + Sync,
    heat: impl Fn(f64) -> f64 + Sync,
) -> (Array2<f64>, DVec3) {
    let (middle, axis) = (DVec3::new(12.2, 12.9, 11.6), DVec3::new(6.0, 3.0, 2.0) / 7.0);
    let builder = Lattice::builder(&[24; 3]).scalar(Scalar::new("heat", viscosity / 0.7));
    let mut lattice = builder.build(&device()).unwrap();
    lattice.schedule(les(viscosity), Site::Bulk).unwrap();
    let [from, to] = [-30.0, 30.0].map(|length| (middle + length * axis).into());
    let task = lattice.schedule(wall, pipe(Shape::cylinder(from, to, 9.0).unwrap())).unwrap();
    let height =
        |at: [f64; 3]| (9.0 - (DVec3::from(at) - middle).reject_from(axis).length()).max(0.1);
    lattice.initialize(|at| (1.0, (profile(height(at)) * axis).into())).unwrap();
    lattice.initialize_scalar("heat", |at| heat(height(at))).unwrap();
    let probe = lattice.wall_probe(task).unwrap();
    // The grid's faces cut the pipe off, so only its middle counts.
    let is_inside = |n: &usize| DVec3::from(probe.points()[*n].at).distance(middle) < 10.0;
    let inside = Vec::from_iter((0..probe.points().len()).filter(is_inside));
    assert!(inside.len() > 500);
    (lattice.read_wall(&probe).unwrap().select(Axis(0), &inside), axis)
}

/// The logarithmic law with κ = 0.41 and B = 5.
fn smooth_profile(viscosity: f64) -> impl Fn(f64) -> f64 + Sync {
    move |y| FRICTION * ((y * FRICTION / viscosity).ln() / 0.41 + 5.0)
}

/// The curvature moves a sample by up to 0.06 cells, which is 0.7 % in the stress. Spalding's law
/// lies under 0.2 % above the logarithmic one at these heights.
#[track_caller]
fn assert_stress((rows, axis): &(Array2<f64>, DVec3), expected: f64) {
    for row in rows.rows() {
        let error = DVec3::new(row[1], row[2], row[3]).distance(expected * axis);
        assert_near("the error of the stress", error / expected, 0.0, 0.02);
    }
}

#[test]
fn a_logarithmic_profile_gives_its_stress_on_a_wall_at_rest_and_on_one_that_slides() {
    for viscosity in [2e-5, 1e-6] {
        let profile = smooth_profile(viscosity);
        assert_stress(
            &tilted_pipe(viscosity, modelled(Boundary::wall()), &profile, |_| 0.0),
            FRICTION.powi(2),
        );
        let sliding = modelled(Boundary::moving_wall([-0.06, -0.03, -0.02]));
        assert_stress(
            &tilted_pipe(viscosity, sliding, |y| profile(y) - 0.07, |_| 0.0),
            FRICTION.powi(2),
        );
    }
}

#[test]
fn a_fully_rough_wall_has_nikuradses_stress_at_any_viscosity() {
    for viscosity in [1e-6, 1e-7] {
        let wall = Boundary::wall().wall_model(WallModel::Spalding, 0.1);
        let profile = |y: f64| FRICTION * ((y / 0.1).ln() / 0.41 + 8.5);
        assert_stress(&tilted_pipe(viscosity, wall, profile, |_| 0.0), FRICTION.powi(2));
    }
}

#[test]
fn kaders_profile_gives_its_flux_from_a_wall_value_and_its_wall_value_from_a_flux() {
    // At a Prandtl number of 0.7, Kader's logarithmic law is T+ = 2.12 ln y+ + 3.73.
    let (viscosity, flux) = (1e-5, 2.0 * FRICTION);
    let heat = |y: f64| 50.0 - 2.0 * (2.12 * (y * FRICTION / viscosity).ln() + 3.73);
    let read = |wall| tilted_pipe(viscosity, modelled(wall), smooth_profile(viscosity), heat).0;
    // The tolerances are those of the stress, and a flux goes as its root.
    for row in read(Boundary::wall().scalar("heat", 50.0)).rows() {
        assert_near("flux", row[5] / flux, 1.0, 0.02);
    }
    for row in read(Boundary::wall().scalar_flux("heat", flux)).rows() {
        assert_near("wall value", row[4], 50.0, 0.02 * (50.0 - heat(2.5)));
    }
}

#[test]
fn a_flat_wall_exerts_the_stress_of_the_law_wherever_it_lies_between_two_cells() {
    let models =
        [CollisionModel::Regularized, CollisionModel::Cumulant, CollisionModel::Regularized];
    for (offset, model) in [-0.3, 0.0, 0.5].into_iter().zip(models) {
        let (height, viscosity) = (10.0 + 2.0 * offset, 1e-5);
        let mut lattice = Lattice::builder(&[4, 14]).build(&device()).unwrap();
        let collision = model.collision(0.5 + 3.0 * viscosity).smagorinsky(Collision::LILLY);
        lattice.schedule(collision, Site::Bulk).unwrap();
        let duct = Shape::cuboid([-9.0, 2.0 - offset, -1.0], [9.0, 12.0 + offset, 1.0]).unwrap();
        let task = lattice.schedule(modelled(Boundary::wall()), pipe(duct)).unwrap();
        lattice.set_acceleration([2.0 * FRICTION.powi(2) / height, 0.0]).unwrap();
        lattice.initialize(|_| (1.0, [0.06, 0.0, 0.0])).unwrap();
        lattice.evolve(12_000).unwrap();
        let probe = lattice.wall_probe(task).unwrap();
        let law = lattice.read_wall(&probe).unwrap().column(1).mean().unwrap();
        let load = lattice.loads().unwrap().on(task).unwrap().clone();
        // The slip assumes one viscosity around the wall's cell, and without eddies the next cell's
        // is several times lower.
        assert_near("force over the law's", load.force[0] / load.area / law, 1.0, 0.15);
    }
}

#[test]
fn a_resolved_laminar_flow_is_the_same_with_the_model_and_without() {
    let run = |wall: Boundary| {
        let mut lattice =
            Lattice::builder(&[40, 20]).precision(Precision::F64).build(&device()).unwrap();
        lattice.schedule(Collision::trt(0.6), Site::Bulk).unwrap();
        lattice.schedule(wall.clone(), Face::YMin).unwrap();
        lattice.schedule(wall.clone(), Face::YMax).unwrap();
        lattice
            .schedule(wall, Shape::cuboid([9.3, 6.2, -1.0], [15.1, 11.6, 1.0]).unwrap())
            .unwrap();
        lattice.set_acceleration([4e-5, 0.0]).unwrap();
        lattice.evolve(2000).unwrap();
        lattice.moments().unwrap()
    };
    let difference = run(Boundary::wall()) - run(modelled(Boundary::wall()));
    assert!(difference.iter().all(|own| own.abs() < 1e-12));
}

/// These boundary layers are laminar and about a cell thick, which is as thin as a plain wall bears.
#[test]
fn the_drag_of_a_barely_resolved_laminar_cylinder_stays_within_two_per_cent() {
    let drag = |wall: Boundary| {
        let mut lattice = Lattice::builder(&[96, 48]).build(&device()).unwrap();
        lattice
            .schedule(Collision::regularized(0.5 + 3.0 * 0.05 * 12.0 / 400.0), Site::Bulk)
            .unwrap();
        lattice.schedule(Boundary::velocity([0.05, 0.0]), Face::XMin).unwrap();
        lattice.schedule(Boundary::outflow(0.0), Face::XMax).unwrap();
        let rod = lattice.schedule(wall, Shape::circle([30.0, 24.3], 6.0).unwrap()).unwrap();
        lattice.initialize(|_| (1.0, [0.05, 0.0, 0.0])).unwrap();
        lattice.evolve(4000).unwrap();
        let samples = (0..60).map(|_| {
            lattice.evolve(51).unwrap();
            lattice.loads().unwrap().on(rod).unwrap().force[0]
        });
        samples.sum::<f64>()
    };
    assert_near("drag", drag(modelled(Boundary::wall())) / drag(Boundary::wall()), 1.0, 0.02);
}

/// The angle in degrees at which a stream leaves an edge where the wall falls away by `turn`.
fn leaving_angle(edge: DVec2, turn: f64) -> f64 {
    let mut lattice = Lattice::builder(&[96, 48]).build(&device()).unwrap();
    lattice.schedule(les(4e-6), Site::Bulk).unwrap();
    let end = edge + 12.0 * DVec2::from_angle(-turn.to_radians());
    let outline = [DVec2::splat(-5.0), end.with_y(-5.0), end, edge, edge.with_x(-5.0)];
    let side = |n: usize| {
        let [a, b] = [n, n + 1].map(|n| [-1.0, 1.0].map(|z| outline[n % 5].extend(z).to_array()));
        [[a[0], b[0], b[1]], [a[0], b[1], a[1]]]
    };
    let ramp = Mesh::from_triangles((0..5).flat_map(side)).unwrap().capped();
    lattice.schedule(modelled(Boundary::wall()), Shape::from(ramp)).unwrap();
    let stream = crate::setups::formulas(["0.08 * max(0, min(1, (y - 17) / 2))", "0"]);
    lattice.schedule(Boundary::velocity([0.08, 0.0]), Face::XMin).unwrap();
    lattice.schedule(Boundary::outflow(0.0).sponge(50.0, stream.clone()), Face::XMax).unwrap();
    lattice.schedule(Boundary::slip(), Face::YMin).unwrap();
    lattice.schedule(Boundary::slip(), Face::YMax).unwrap();
    lattice.initialize(|at| (1.0, [stream[0].evaluate(at, 0.0), 0.0, 0.0])).unwrap();
    let probe = lattice.probe([(edge + DVec2::new(3.0, 3.5)).to_array()]).unwrap();
    lattice.evolve(1000).unwrap();
    let samples = (0..20).map(|_| {
        lattice.evolve(51).unwrap();
        let row = lattice.read(&probe).unwrap();
        DVec2::new(row[[0, 1]], row[[0, 2]])
    });
    samples.sum::<DVec2>().to_angle().to_degrees()
}

/// The Kutta condition makes the angle zero. Two degrees move the edge of a wake by about a cell,
/// and a slip that ended at once would give up to six.
#[test]
fn a_stream_leaves_a_sharp_edge_tangentially_wherever_the_edge_lies_in_its_cell() {
    for turn in [35.0, 90.0] {
        for shift in [[0.6, 0.3], [0.4, 0.7], [0.67, 0.67]] {
            let angle = leaving_angle(DVec2::new(24.0, 18.0) + DVec2::from(shift), turn);
            assert_near(&format!("{turn}° at {shift:?}"), angle, 0.0, 2.0);
        }
    }
}

#[test]
fn a_modelled_wall_damps_the_staggered_momentum_that_a_plain_one_keeps() {
    let left = |wall: Boundary| {
        let mut lattice = Lattice::builder(&[4, 8]).build(&device()).unwrap();
        lattice.schedule(les(1e-6), Site::Bulk).unwrap();
        lattice.schedule(wall.clone(), Face::YMin).unwrap();
        lattice.schedule(wall, Face::YMax).unwrap();
        let sign = |y: usize| if y.is_multiple_of(2) { 1.0 } else { -1.0 };
        lattice.initialize(|at| (1.0, [0.05, 1e-3 * sign(at[1] as usize), 0.0])).unwrap();
        lattice.evolve(200).unwrap();
        let moments = lattice.moments().unwrap();
        (0..8).map(|y| sign(y) * moments[[0, y, 2]]).sum::<f64>() / 8e-3
    };
    // The first step halves what the two walls return, and after that the plain ones conserve it.
    let [plain, damped] = [Boundary::wall(), modelled(Boundary::wall())].map(left);
    assert!(plain > 0.8 && damped.abs() < 0.1, "{plain} and {damped}");
}

/// A block with a nose of two cells' radius lies one cell above a floor.
#[test]
fn a_gap_of_one_cell_has_a_pressure_between_those_at_its_ends_and_a_steady_force() {
    let mut lattice = Lattice::builder(&[96, 32]).build(&device()).unwrap();
    lattice.schedule(les(4e-7), Site::Bulk).unwrap();
    lattice.schedule(Boundary::velocity([0.08, 0.0]), Face::XMin).unwrap();
    lattice.schedule(Boundary::outflow(0.0), Face::XMax).unwrap();
    lattice.schedule(modelled(Boundary::wall()), Face::YMin).unwrap();
    lattice.schedule(Boundary::slip(), Face::YMax).unwrap();
    let block = Shape::cuboid([24.0, 1.0, -1.0], [52.0, 6.4, 1.0]).unwrap();
    let block = Shape::union([block, Shape::circle([24.0, 3.7], 2.7).unwrap()]).unwrap();
    let wall = modelled(Boundary::wall()).fade_in([0.08, 0.0], 400.0);
    let block = lattice.schedule(wall, block).unwrap();
    lattice.initialize(|_| (1.0, [0.08, 0.0, 0.0])).unwrap();
    lattice.evolve(4000).unwrap();
    let [a, b, c] = [(); 3].map(|()| {
        lattice.evolve(1).unwrap();
        DVec3::from(lattice.loads().unwrap().on(block).unwrap().force)
    });
    let moments = lattice.moments().unwrap();
    let [front, middle, back] = [25, 38, 51].map(|x| moments[[x, 0, 0]]);
    assert!((a - 2.0 * b + c).length() < 0.01 * b.length(), "{a}, {b}, {c}");
    // In a gap of even width the pressure falls evenly.
    assert_near("density", middle, (front + back) / 2.0, 0.1 * (front - back));
}

/// A turbulent inlet, a sponge, a rough warm floor, a spinning ball that fades in, and a sheet.
fn with_every_model(builder: &LatticeBuilder, on: &Cluster) -> (Lattice, TaskId) {
    let mut lattice = builder.clone().scalar(Scalar::new("heat", 2e-5)).build(on).unwrap();
    let dimensions = lattice.size().len();
    let (stream, last) = (&[0.05, 0.0, 0.0][..dimensions], dimensions - 1);
    lattice.schedule(les(1e-5), Site::Bulk).unwrap();
    let eddies = SyntheticTurbulence::new(2.0, 7, &vec![None; dimensions]).unwrap();
    lattice
        .schedule(Boundary::velocity(stream.to_vec()).turbulence(0.1, eddies), Face::XMin)
        .unwrap();
    let outlet = Boundary::outflow(0.0).sponge(4.0, stream.to_vec()).stabilize_backflow();
    lattice.schedule(outlet, Face::XMax).unwrap();
    // In three dimensions the axis across which the grid is split is periodic.
    let floor = Boundary::wall().wall_model(WallModel::Spalding, 0.05).scalar("heat", 1.0);
    lattice.schedule(floor, Face::YMin).unwrap();
    lattice.schedule(modelled(Boundary::wall()), Face::YMax).unwrap();
    let centre = [5.2, 4.4, if last == 2 { 2.6 } else { 0.0 }];
    let ball = Boundary::spinning_wall(&centre[..dimensions], [0.0, 0.0, 0.01]).scalar("heat", 2.0);
    let ball = modelled(ball).fade_in(stream.to_vec(), 5.0);
    let task = lattice.schedule(ball, Shape::sphere(centre, 1.8).unwrap()).unwrap();
    let sheet =
        Mesh::from_triangles([[[6.0, 7.2, -3.0], [10.0, 7.7, -3.0], [8.0, 7.4, 6.0]]]).unwrap();
    lattice
        .schedule(modelled(Boundary::wall()), Obstacle::new([sheet.into()]).wetted(Wetted::Both))
        .unwrap();
    lattice.initialize(rough(dimensions)).unwrap();
    (lattice, task)
}

fn observe((lattice, ball): &mut (Lattice, TaskId), steps: u64) -> (Observations, Array2<f64>) {
    let (observations, probe) = (advance(lattice, steps), lattice.wall_probe(*ball).unwrap());
    (observations, lattice.read_wall(&probe).unwrap())
}

#[test]
fn every_storage_gives_the_same_bits_on_any_number_of_blocks_and_the_same_flow_as_the_others() {
    let run = |size: &[usize], storage, count| {
        let mut case = with_every_model(&Lattice::builder(size).storage(storage), &blocks(count));
        [8, 1, 8].map(|steps| observe(&mut case, steps))
    };
    let expected = run(&[12, 11], Storage::InPlace, 1);
    for &storage in Storage::ALL {
        let whole = run(&[12, 11], storage, 1);
        for (split, whole) in run(&[12, 11], storage, 4).iter().zip(&whole) {
            split.0.assert_same(&whole.0, storage);
            assert!(split == whole, "{storage}");
        }
        // The storage schemes round differently.
        let difference = &whole[2].0.fields[0] - &expected[2].0.fields[0];
        assert!(difference.iter().all(|own| own.abs() < 1e-6), "{storage}");
    }
    assert!(run(&[12, 11, 7], Storage::InPlace, 3) == run(&[12, 11, 7], Storage::InPlace, 1));
}

#[test]
fn small_run_with_every_model_resumes_on_another_number_of_blocks() {
    let (folder, builder) = (tempfile::tempdir().unwrap(), Lattice::builder(&[12, 11]));
    let (path, mut first) = (folder.path().join("state"), with_every_model(&builder, &blocks(1)));
    first.0.evolve(3).unwrap();
    first.0.save(&path, b"").unwrap();
    let mut second = with_every_model(&builder, &blocks(2));
    second.0.restore(&Checkpoint::open(&path).unwrap()).unwrap();
    assert!(observe(&mut second, 4) == observe(&mut first, 4));
}

#[test]
fn models_are_refused_where_they_cannot_act() {
    let mut lattice = Lattice::builder(&[8, 8]).build(&device()).unwrap();
    let mut refuse =
        |boundary, site: Site, words| assert_refused(lattice.schedule(boundary, site), words);
    let (face, disc) = (|| Site::Face(Face::XMin), Shape::circle([4.0, 4.0], 2.0).unwrap());
    let eddies = |axes| SyntheticTurbulence::new(2.0, 0, &vec![None; axes]).unwrap();
    refuse(modelled(Boundary::slip()), face(), "for a no-slip wall");
    refuse(modelled(Boundary::wall()), Cells::list([[1, 1]]).unwrap().into(), "staircase");
    refuse(modelled(Boundary::wall()), Obstacle::new([disc]).staircase(true).into(), "staircase");
    refuse(Boundary::wall().wall_model(WallModel::Spalding, f64::NAN), face(), "sand roughness");
    refuse(Boundary::wall().fade_in([0.1, 0.0], 9.0), face(), "only the wall of a body");
    refuse(Boundary::wall().turbulence(0.1, eddies(2)), face(), "for an inlet");
    refuse(Boundary::velocity([0.1, 0.0]).turbulence(0.1, eddies(3)), face(), "has 3 axes");
    refuse(Boundary::outflow(0.0).sponge(9.0, [0.1, 0.0]), face(), "8 cells long");
    refuse(Boundary::slip().sponge(4.0, [0.1, 0.0]), face(), "for an outlet");
    refuse(Boundary::slip().stabilize_backflow(), face(), "only an outlet");
}
