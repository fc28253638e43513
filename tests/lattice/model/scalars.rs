//! Scalars against exact solutions.

use std::f64::consts::TAU;

use schlieren::lattice::{Boundary, Collision, Face, Lattice, Precision, Scalar, Site};
use schlieren::mesh::Shape;
use schlieren::{Error, Formula};

use crate::common::{assert_near, assert_refused, device};
use crate::setups::pipe;

fn carrying<const N: usize>(size: &[usize], scalars: [Scalar; N]) -> Lattice {
    let builder =
        scalars.into_iter().fold(Lattice::builder(size), |builder, scalar| builder.scalar(scalar));
    let mut lattice = builder.precision(Precision::F64).build(&device()).unwrap();
    lattice.schedule(Collision::trt(0.8), Site::Bulk).unwrap();
    lattice
}

#[test]
fn a_wave_is_advected_and_diffuses_in_every_precision() {
    let (k, stream) = (TAU / 32.0, [0.03125, -0.015625, 0.0078125]);
    for (size, precision) in
        [(&[32, 32][..], Precision::F64), (&[32; 3], Precision::F32), (&[32, 32], Precision::F16)]
    {
        let dimensions = size.len();
        let builder = Lattice::builder(size).scalar(Scalar::new("heat", 0.02).reference(300.0));
        let mut lattice = builder.precision(precision).build(&device()).unwrap();
        lattice.schedule(Collision::trt(0.8), Site::Bulk).unwrap();
        let velocity = [0, 1, 2].map(|n| if n < dimensions { stream[n] } else { 0.0 });
        let exact = |at: [f64; 3], t: f64| {
            let phase: f64 = (0..dimensions).map(|n| k * (at[n] - velocity[n] * t)).sum();
            300.0 + 1e-3 * phase.sin() * (-0.02 * dimensions as f64 * k * k * t).exp()
        };
        lattice.initialize(|_| (1.0, velocity)).unwrap();
        lattice.initialize_scalar("heat", |at| exact(at, 0.0)).unwrap();
        lattice.evolve(300).unwrap();
        for (index, &value) in lattice.scalar_in("heat", &lattice.region()).unwrap().indexed_iter()
        {
            let at = [0, 1, 2].map(|n| if n < dimensions { index[n] as f64 + 0.5 } else { 0.0 });
            // Errors are of second order, about k² / 2 of the amplitude.
            assert_near("heat", value, exact(at, 300.0), 1e-3 * k * k / 2.0);
        }
    }
}

#[test]
fn conduction_between_cylinders_is_logarithmic_with_a_value_or_a_flux_on_the_inner() {
    let (center, flux) = ([17.2, 17.6], 0.1 * 5.0 / (8.0 * 2f64.ln()));
    for inner in
        [Boundary::wall().scalar("heat", 305.0), Boundary::wall().scalar_flux("heat", flux)]
    {
        let mut lattice = carrying(&[35, 35], [Scalar::new("heat", 0.1).reference(302.0)]);
        let rod = lattice.schedule(inner, Shape::circle(center, 8.0).unwrap()).unwrap();
        let shell = pipe(Shape::circle(center, 16.0).unwrap());
        let shell = lattice.schedule(Boundary::wall().scalar("heat", 300.0), shell).unwrap();
        lattice.evolve(4000).unwrap();
        let radii = [8.0, 8.4, 12.0, 16.0];
        let probe =
            lattice.probe(radii.map(|r| [center[0] + 0.6 * r, center[1] - 0.8 * r])).unwrap();
        // Errors are of second order in the gap of 8 cells.
        for (row, radius) in lattice.read(&probe).unwrap().rows().into_iter().zip(radii) {
            assert_near("heat", row[3], 300.0 + 5.0 * (16.0 / radius).log2(), 5.0 / 64.0);
        }
        let loads = lattice.loads().unwrap();
        let [given, taken] = [rod, shell].map(|task| loads.on(task).unwrap().scalar_inflows[0]);
        assert_near("flow of heat", given / (flux * TAU * 8.0), 1.0, 1.0 / 64.0);
        assert_near("balance", given / taken, -1.0, 1e-4);
    }
}

#[test]
fn an_insulated_box_keeps_what_a_source_and_a_flux_put_in() {
    let source = Formula::parse("1e-4 * x * t").unwrap();
    let mut lattice = carrying(&[10, 8], [Scalar::new("dose", 0.01).source(source)]);
    lattice
        .schedule(
            Boundary::wall().scalar_flux("dose", Formula::parse("0.002 * t").unwrap()),
            Face::XMin,
        )
        .unwrap();
    lattice.schedule(Boundary::slip(), Face::XMax).unwrap();
    lattice.schedule(Boundary::wall(), Face::YMin).unwrap();
    lattice.schedule(Boundary::moving_wall([0.05, 0.0]), Face::YMax).unwrap();
    lattice.evolve(200).unwrap();
    assert_near(
        "mean",
        lattice.means().unwrap()[3],
        (5e-4 + 0.002 / 10.0) * 200.0 * 200.0 / 2.0,
        1e-10,
    );
}

#[test]
fn one_scalar_decays_into_another_on_its_way_from_the_inlet_to_the_outlet() {
    let rate = |sign: f64| {
        Formula::parse_with(&format!("{sign} * 0.02 * ux * parent"), &["parent", "ux"]).unwrap()
    };
    let scalars = [
        Scalar::new("parent", 0.02).reference(1.0).source(rate(-1.0)),
        Scalar::new("child", 0.02).source(rate(1.0)),
    ];
    let mut lattice = carrying(&[60, 2], scalars);
    let inlet = Boundary::velocity([0.05, 0.0]).scalar("parent", 2.0).scalar("child", 0.0);
    lattice.schedule(inlet, Face::XMin).unwrap();
    let outlet = lattice.schedule(Boundary::outflow(0.0), Face::XMax).unwrap();
    lattice.initialize(|_| (1.0, [0.05, 0.0, 0.0])).unwrap();
    lattice.evolve(4000).unwrap();
    let decay = (0.05 - (0.05f64 * 0.05 + 4.0 * 0.02 * 0.001).sqrt()) / (2.0 * 0.02);
    let probe = lattice.probe([[40.0, 1.0]]).unwrap();
    let read = lattice.read(&probe).unwrap();
    // Sources are of first order in time: a step's decay is 1e-3.
    assert_near("parent", read[[0, 3]] / (2.0 * (40.0 * decay).exp()), 1.0, 2e-3);
    assert_near("both", read[[0, 3]] + read[[0, 4]], 2.0, 2e-3);
    let leaving: f64 = lattice.loads().unwrap().on(outlet).unwrap().scalar_inflows.iter().sum();
    assert_near("what leaves", leaving / (2.0 * 0.05 * 2.0), -1.0, 2e-3);
}

#[test]
fn a_uniform_scalar_stays_so_round_a_spinning_body_however_far_it_is_from_its_reference() {
    let mut lattice = carrying(&[30, 16], [Scalar::new("heat", 0.005).reference(300.0)]);
    lattice.schedule(Boundary::velocity([0.04, 0.0]).scalar("heat", 400.0), Face::XMin).unwrap();
    lattice.schedule(Boundary::pressure(0.0), Face::XMax).unwrap();
    let [rod, post] = [[9.2, 8.3], [21.0, 3.6]].map(|center| Shape::circle(center, 3.4).unwrap());
    lattice.schedule(Boundary::spinning_wall(&[9.2, 8.3], [0.0, 0.0, 0.01]), rod).unwrap();
    lattice.schedule(Boundary::wall().scalar("heat", 400.0), post).unwrap();
    lattice.evolve(12_000).unwrap();
    let (heat, solid) =
        (lattice.scalar_in("heat", &lattice.region()), lattice.solid_in(&lattice.region()));
    for (&heat, _) in heat.unwrap().iter().zip(solid.unwrap()).filter(|cell| !cell.1) {
        assert_near("heat", heat, 400.0, 1e-3);
    }
}

#[test]
fn a_spinning_cylinder_passes_the_heat_of_one_at_rest() {
    let (center, flux) = ([17.2, 17.6], 0.05 * 5.0 / (8.0 * 2f64.ln()));
    let mut lattice = carrying(&[35, 35], [Scalar::new("heat", 0.05)]);
    let inner = Boundary::spinning_wall(&center, [0.0, 0.0, 0.005]).scalar_flux("heat", flux);
    lattice.schedule(inner, Shape::circle(center, 8.0).unwrap()).unwrap();
    let shell = pipe(Shape::circle(center, 16.0).unwrap());
    let shell = lattice.schedule(Boundary::wall().scalar("heat", 300.0), shell).unwrap();
    lattice.evolve(10_000).unwrap();
    // Where the fluid moves along a curved wall, errors are of first order in the gap of 8 cells.
    let taken = lattice.loads().unwrap().on(shell).unwrap().scalar_inflows[0];
    assert_near("flow of heat", taken / (flux * TAU * 8.0), -1.0, 1.0 / 8.0);
    let probe = lattice.probe([[center[0] + 12.0, center[1]]]).unwrap();
    assert_near(
        "heat",
        lattice.read(&probe).unwrap()[[0, 3]],
        300.0 + 5.0 * (16.0f64 / 12.0).log2(),
        5.0 / 8.0,
    );
}

#[test]
fn buoyancy_drives_the_cubic_profile_between_a_hot_and_a_cold_wall() {
    let mut lattice = carrying(
        &[20, 2],
        [Scalar::new("heat", 0.1).reference(300.0).buoyancy(&[0.0, 1e-4], 300.5)],
    );
    lattice.schedule(Boundary::wall().scalar("heat", 301.0), Face::XMin).unwrap();
    lattice.schedule(Boundary::wall().scalar("heat", 300.0), Face::XMax).unwrap();
    lattice.evolve(6000).unwrap();
    let (moments, scale) = (lattice.moments().unwrap(), 1e-4 * 400.0 / (12.0 * 0.1));
    for x in 0..20 {
        let s = (x as f64 + 0.5) / 20.0;
        assert_near(
            "uy",
            moments[[x, 0, 2]],
            scale * s * (1.0 - s) * (1.0 - 2.0 * s),
            scale / 400.0,
        );
    }
}

#[test]
fn eddies_carry_a_scalar_across_a_sheared_layer() {
    let builder =
        Lattice::builder(&[4, 8]).scalar(Scalar::new("heat", 0.01).turbulent_schmidt(0.5));
    let mut lattice = builder.build(&device()).unwrap();
    lattice.schedule(Collision::regularized(0.53).smagorinsky(0.9), Site::Bulk).unwrap();
    let floor = lattice
        .schedule(Boundary::moving_wall([-0.05, 0.0]).scalar("heat", 1.0), Face::YMin)
        .unwrap();
    lattice.schedule(Boundary::moving_wall([0.05, 0.0]).scalar("heat", 0.0), Face::YMax).unwrap();
    lattice.evolve(6000).unwrap();
    let expected = (0.01 + 0.81 * 0.1 / 8.0 / 0.5) / 8.0;
    assert_near(
        "flux",
        lattice.loads().unwrap().on(floor).unwrap().scalar_inflows[0] / 4.0,
        expected,
        1e-3 * expected,
    );
}

#[test]
fn a_source_that_is_not_finite_and_unknown_names_are_reported() {
    let source = Formula::parse("sqrt(5 - t) * (x > 3) * (x < 4)").unwrap();
    let mut lattice =
        carrying(&[8, 4], [Scalar::new("calm", 0.1), Scalar::new("wild", 0.1).source(source)]);
    assert_refused(
        lattice.schedule(Boundary::wall().scalar("wilt", 1.0), Face::XMin),
        "did you mean `wild`",
    );
    assert_refused(
        lattice.schedule(Boundary::pressure(0.0).scalar_flux("wild", 1.0), Face::XMin),
        "give its value",
    );
    let drag = Formula::parse_with("-ux", &["ux"]).unwrap();
    assert_refused(lattice.set_acceleration([drag, 0.0.into()]), "may use scalars");
    lattice.evolve(10).unwrap();
    assert!(
        matches!(lattice.sync(), Err(Error::Diverged { step: 6, scalar: Some(name), .. }) if name == "wild")
    );
    assert_refused(
        Lattice::builder(&[4, 4]).scalar(Scalar::new("t", 0.1)).build(&device()),
        "another name",
    );
}
