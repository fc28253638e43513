//! Light that acts on a flow is interrupted within its trace.

use schlieren::Error;
use schlieren::simulation::Sink;

use super::*;

/// One photon scatters for far longer than the first launches of a trace last.
const FOG: &str = r#"format = 1
material.fog = { refractive_index = 1, scattering = { length = "2 um", g = 0 } }
[flow]
size = ["4 mm", "4 mm", "4 mm"]
cell = "1 mm"
viscosity = 1e-6
speed = "1 mm/s"
stop.steps = 3
scalar.dose = { diffusivity = 1e-7, initial = 0, source = "fluence_rate" }
faces.x_min.type = "periodic"
faces.x_max.type = "periodic"
faces.y_min.type = "periodic"
faces.y_max.type = "periodic"
faces.z_min.type = "periodic"
faces.z_max.type = "periodic"
[light]
medium = "fog"
every = "0.115 s"  # two steps
[light.source.lamp]
type = "point"
position = ["2 mm", "2 mm", "2 mm"]
power = "1 W"
wavelength = "500 nm"
photons = 1
"#;

struct Switch(bool);

impl Sink for Switch {
    fn is_interrupted(&self) -> bool {
        self.0
    }
}

fn final_dose(simulation: &mut Simulation<impl Sink>) -> f64 {
    simulation.advance(Until::Stop).unwrap();
    simulation.summary().unwrap().number("flow.mean_scalars.dose").unwrap()
}

#[test]
fn an_interrupted_trace_is_repeated_when_the_flow_goes_on_or_is_resumed() {
    // A CPU steps a lone photon much faster than a GPU does.
    let steps = if device().info().is_cpu() { 1e7 } else { 2e6 };
    let case = CaseBuilder::text(FOG).set(format!("light.max_steps={steps}"));
    let (case, dir) = (case.build().unwrap(), tempfile::tempdir().unwrap());
    let uninterrupted = final_dose(&mut simulate(&case));
    assert!(uninterrupted > 0.0);

    let mut stopped = Simulation::builder(&case).sink(Switch(false)).build(&device()).unwrap();
    stopped.sink_mut().0 = true;
    let outcome = stopped.advance_briefly(3);
    assert!(matches!(outcome, Err(Error::Interrupted(at)) if at == " at step 2"));
    let checkpoint = dir.path().join("checkpoint.bin");
    stopped.save(&checkpoint).unwrap();
    stopped.sink_mut().0 = false;
    assert_eq!(final_dose(&mut stopped), uninterrupted);
    let mut resumed = Simulation::builder(&case).resume(checkpoint).build(&device()).unwrap();
    assert_eq!(final_dose(&mut resumed), uninterrupted);
}
