//! The results on surfaces, in SI and on each kind of mesh.

use glam::DVec3;
use schlieren::output::Surface;

use super::*;

/// Oil in a pipe of radius 8 mm that is far from the origin, and longer than the domain. Its wall
/// has a shear stress of ρ a R / 2 = 0.036 Pa.
const PIPE: &str = r#"
format = 1
[body.pipe]
shape = { type = "cylinder", from = [99, 0, 0], to = [101, 0, 0], radius = "8 mm" }
fluid = "inside"
scalars.heat = { flux = 2e-3 }

[flow]
origin = [100, "-9 mm", "-9 mm"]
size = ["3 mm", "18 mm", "18 mm"]
cell = "1 mm"
viscosity = "40 cSt"
density = 900
speed = "10 mm/s"
mach = 0.05
acceleration = [0.01, 0, 0]
stop.time = 2
scalar.heat = { diffusivity = 2e-5, initial = 300 }
output.surfaces = ["pipe"]
faces.x_min.type = "periodic"
faces.x_max.type = "periodic"
faces.y_min.type = "wall"
faces.y_max.type = "wall"
faces.z_min.type = "wall"
faces.z_max.type = "wall"
"#;

fn pipe(changes: &[&str]) -> Simulation {
    simulate(&changes.iter().fold(CaseBuilder::text(PIPE), CaseBuilder::set).build().unwrap())
}

/// The area of each polygon times its normal, or zero if it is dry.
fn wetted_areas(surface: &Surface) -> Vec<DVec3> {
    let area = |(polygon, wetted): (&Vec<u32>, &f64)| {
        let corners =
            Vec::from_iter(polygon.iter().map(|&n| DVec3::from(surface.points()[n as usize])));
        let fan = corners.windows(2).map(|own| (own[0] - corners[0]).cross(own[1] - corners[0]));
        fan.sum::<DVec3>() * (wetted / 2.0)
    };
    surface.polygons().iter().zip(surface.field("wetted").unwrap()).map(area).collect()
}

fn wetted_area(surface: &Surface) -> f64 {
    wetted_areas(surface).iter().map(|own| own.length()).sum()
}

#[test]
fn a_pipe_has_its_shear_stress_and_its_flux_on_every_polygon() {
    let (mut simulation, area) = (pipe(&[]), std::f64::consts::TAU * 8e-3 * 3e-3);
    let (summary, surface) = (simulation.run().unwrap(), simulation.surface("pipe").unwrap());
    let field = |name| surface.field(name).unwrap();
    // 52 facets have 0.06 % less area than the circle. The errors of the flow are of second order in
    // the radius of 8 cells, and those of single places are a few times the mean's.
    assert_near("area", wetted_area(&surface) / area, 1.0, 1e-3);
    for (n, vector) in wetted_areas(&surface).into_iter().enumerate() {
        let corner = DVec3::from(surface.points()[surface.polygons()[n][0] as usize]).with_x(0.0);
        assert!(vector.normalize().dot(corner.normalize()) < -0.99, "it faces the fluid");
        assert_near("stress", field("wall_shear_stress")[[n, 0]], 0.036, 0.05 * 0.036);
        assert_near("y+", field("y_plus")[[n, 0]], (0.036f64 / 900.0).sqrt() * 1e-3 / 4e-5, 0.005);
        assert_near("flux", field("flux_heat")[[n, 0]], 2e-3, 1e-6);
        // The mean rises by 2 q t / R, and the wall lies q R / (4 α) above it. The cells have 3.5 %
        // more volume than the pipe.
        assert_near("wall value", field("wall_heat")[[n, 0]], 300.0 + 1.0 + 0.2, 0.06);
    }
    let number = |key| summary.number(&format!("flow.bodies.pipe.{key}")).unwrap();
    assert_near("mean", number("wall_shear_stress.mean"), 0.036, 0.02 * 0.036);
    assert_near("friction", number("friction_force.0") / (0.036 * area), 1.0, 0.02);
    assert_eq!(number("pressure_force.0"), 0.0);
    // The force balances what drives the 208 cells of a cross-section, and the friction what drives
    // the circle.
    let excess = 1.0 - std::f64::consts::PI * 64.0 / 208.0;
    assert_near("residual", number("residual_force.0") / number("force.0"), excess, 0.02);
    assert_refused(simulation.surface("y_min"), "does not list `y_min`");
    assert_refused(surface.field("mean_cp"), "no field `mean_cp`");
}

#[test]
fn a_boolean_a_sheet_and_a_face_have_their_wetted_areas() {
    let area = |name: &str, body: &str| {
        let changes = [
            body,
            "flow.size=[0.018, 0.018, 0.018]",
            "flow.scalar={}",
            &format!("flow.output.surfaces=[{name:?}]"),
        ];
        wetted_area(&pipe(&changes).surface(name).unwrap()) * 1e6
    };
    let notched = r#"body={block.shape={type="difference", shapes=[
        {type="box", min=[100.0043, -0.0052, -0.0049], max=[100.0143, 0.0048, 0.0051]},
        {type="box", min=[100.0093, -0.0002, -0.01], max=[100.02, 0.01, 0.01]}]}}"#;
    // The border of what an operand contributes is found to within a cell, along 80 mm of edges.
    assert_near("boolean", area("block", notched), 550.0, 40.0);
    assert_near("face", area("y_max", notched), 324.0, 1e-6);
    let sheet = r#"body={disc={shape={type="revolved", profile=[[0, 0], [0.006, 0]]}, fluid="both", position=[100.009, 0, 0.0002]}}"#;
    assert_near("both sides", area("disc", sheet), 2.0 * std::f64::consts::PI * 36.0, 2.0);
}

#[test]
fn averages_are_those_of_the_samples_and_go_on_from_a_checkpoint() {
    let (listed, steps) = ("flow.output.surfaces=['rod']", "flow.stop.steps=90");
    let (case, folder) = (rods(&[listed, steps]), tempfile::tempdir().unwrap());
    let (mut unbroken, mut samples) = (simulate(&case), Vec::new());
    // The first sample is due at step 14, and then one in every 7 steps.
    for step in (14..=90).step_by(7) {
        unbroken.advance(Until::Step(step)).unwrap();
        samples
            .push(unbroken.surface("rod").unwrap().field("wall_shear_stress").unwrap().to_owned());
    }
    let (expected, surface) = (figures(&unbroken.run().unwrap()), unbroken.surface("rod").unwrap());
    let mean = samples.iter().fold(0.0 * &samples[0], |sum, own| sum + own) / samples.len() as f64;
    let difference = &mean - &surface.field("mean_wall_shear_stress").unwrap();
    assert!(
        difference.iter().all(|own| own.abs() < 1e-15) && mean.iter().any(|own| own.abs() > 1e-4)
    );

    let (mut first, path) = (simulate(&case), folder.path().join("checkpoint.bin"));
    first.advance(Until::Step(28)).and_then(|()| first.save(&path)).unwrap();
    let mut second = Simulation::builder(&case).resume(&path).build(&device()).unwrap();
    assert_eq!(figures(&second.run().unwrap()), expected);
    assert_eq!(second.surface("rod").unwrap(), surface);

    let mut first = simulate(&rods(&[steps]));
    first.advance(Until::Step(28)).and_then(|()| first.save(&path)).unwrap();
    let late = Simulation::builder(&case).resume(&path).build(&device()).unwrap();
    assert!(
        late.advice().any(|own| own.starts_with("the averages on the surface of `rod` start at"))
    );
}
