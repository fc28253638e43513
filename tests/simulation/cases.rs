//! Cases from text, from typed values, and with data from memory.

use schlieren::Columns;
use schlieren::case::Data;
use schlieren::case::keys::*;
use schlieren::lattice::{BoundaryKind, Descriptor};
use schlieren::mesh::Mesh;
use schlieren::ndarray::Array3;
use schlieren::photon::{PhotonArrays, Step};

use super::*;

fn typed_rods() -> Flow {
    let periodic = || Face::new().kind(BoundaryKind::Periodic);
    let wake = Probe::new().from([1000.01, -4.999]).to([1000.01, -4.993]).points(3).every(0.1);
    let output = FlowOutput::new().fields(["velocity", "mean_pressure", "vorticity"]);
    Flow::new()
        .origin([1000, -5])
        .size(["12 mm", "8 mm"])
        .cell("0.5 mm")
        .viscosity("5 cSt")
        .density("0.998 g/cm^3")
        .speed(4e-3)
        .acceleration([2e-3, 0.0])
        .stop(Stop::new().time("2 min").steady(1e-5).steps(20))
        .average(Average::new().after(0.1).every(0.05))
        .series(Interval::new().every(0.2))
        .force("rod", Force::new().speed(1e-3).area("3.4 mm").every(0.03))
        .probe("wake", wake)
        .output(output.pictures(Vec::<String>::new()))
        .checkpoint(Interval::new())
        .faces(Faces::new().x_min(periodic()).x_max(periodic()).y_min(periodic()).y_max(periodic()))
}

fn with_rod(flow: Flow) -> Document {
    let circle = Shape::new().kind(ShapeKind::Circle).center([1000.0061, -4.9959]).radius("1.7 mm");
    Document::new().body("rod", Body::new().shape(circle)).flow(flow)
}

/// The figures without the case, and without the warnings, which name its lines.
fn outcome(case: &CaseBuilder) -> Json {
    // SAFETY: the only kernel is the fixtures' own, which changes nothing but its cell.
    let builder = unsafe { Simulation::builder(&case.build().unwrap()).allow_kernels() };
    let mut figures = figures(&builder.build(&device()).unwrap().run().unwrap());
    for key in ["case", "warnings"] {
        figures[key] = Json::Null;
    }
    figures
}

#[test]
fn typed_values_are_the_same_case_as_text() {
    let [typed, text] = [Case::new(with_rod(typed_rods())).unwrap(), rods(&["flow.stop.steps=20"])]
        .map(|case| figures(&simulate(&case).run().unwrap()));
    assert_eq!((&typed["case"], &typed["flow"]), (&text["case"], &text["flow"]));
}

#[test]
fn typed_values_and_text_get_the_messages_of_a_file() {
    let read = |flow| Case::new(with_rod(flow));
    assert_refused(read(typed_rods().cell("2 s")), "case flow.cell: ");
    assert_refused(read(typed_rods().size([f64::NAN, 1.0])), "flow.size[0]: expected a length");
    assert_refused(
        read(typed_rods().probe("b", Probe::new().points(-1))),
        "flow.probe.b: give a point",
    );
    assert_refused(read(Flow::new().size([1, 1])), "case flow: `viscosity` is missing");
    assert_refused(Case::new(with_rod(typed_rods()).format(2)), "reads format 1");
    assert_refused(
        Case::parse("format = 1\n[flwo]"),
        "case:2: flwo: unknown key; did you mean `flow`?",
    );
    let late = read(typed_rods().average(Average::new().after("1 h"))).unwrap();
    assert!(
        late.warnings().any(|own| own.starts_with("case flow.average.after: this has no effect"))
    );
}

/// The columns of a plain CSV file.
fn columns_of(name: &str) -> Columns {
    let text = fs::read_to_string(fixture(name)).unwrap();
    let rows: Vec<Vec<&str>> = text.lines().map(|line| line.split(',').collect()).collect();
    rows[0].iter().enumerate().fold(Columns::new(), |columns, (k, title)| {
        columns.with(title, rows[1..].iter().map(|row| row[k].trim().parse().unwrap()))
    })
}

/// The case with its files' names pointing nowhere.
fn without_files(name: &str) -> CaseBuilder {
    CaseBuilder::file(fixture(name)).folder("nowhere")
}

#[test]
fn tables_photons_and_steps_from_memory_give_what_their_files_give() {
    let tables = ["water.csv", "pulse.csv", "cathode.csv", "seen.csv"].into_iter();
    let case =
        tables.fold(without_files("light.toml"), |own, name| own.input(name, columns_of(name)));
    let case = case
        .input("photons.csv", PhotonArrays::read(fixture("photons.csv"), &["note"]).unwrap())
        .input("steps.csv", Step::read(fixture("steps.csv"), &[]).unwrap());
    assert_refused(case.build(), "only a file has columns to ignore");
    let case = case.set("light.source.list={ type = 'list', file = 'photons.csv' }");
    assert_eq!(outcome(&case), outcome(&CaseBuilder::file(fixture("light.toml"))));
    assert_refused(
        case.clone().input("steps.csv", Vec::<Step>::new()).build(),
        "there are no steps",
    );
    let ragged = Columns::new().with("value", [0.0, 1e-9]).with("density", [1.0]);
    assert_refused(case.input("pulse.csv", ragged).build(), "pulse.csv: `density` is not as long");
}

#[test]
fn a_mesh_and_a_descriptor_from_memory_give_what_their_files_give() {
    let case = (without_files("volume.toml").input("places.csv", columns_of("places.csv")))
        .input("wedge.obj", Mesh::read(fixture("wedge.obj")).unwrap());
    let own_set = case.clone().set("flow.descriptor=mine");
    let own_set = own_set.input("mine", Descriptor::builtin("D3Q19").unwrap());
    assert_eq!(outcome(&own_set), outcome(&CaseBuilder::file(fixture("volume.toml"))));
    let array = Array3::zeros((2, 2, 2));
    assert_refused(
        case.clone().input("wedge.obj", array.clone()).build(),
        "this takes a mesh, and",
    );
    let misnamed = case.clone().set("body.wedges.shape.file=wedges.obj").build();
    assert_refused(misnamed, "did you mean `wedge.obj`");
    assert_refused(case.input("spare", array).build(), "no key names the input `spare`");
}

#[test]
fn an_array_from_memory_absorbs_by_beers_law_in_any_memory_order() {
    let text = r#"
        format = 1
        field.ink = { file = "ink", from = [0, 0, 0], to = [1, 1, 1] }
        material.air.refractive_index = 1
        material.dye = { refractive_index = 1, absorption_length = "1 / ink" }
        [light]
        medium = "air"
        domain = { from = [0, 0, 0], to = [1, 1, 1], material = "dye" }
        source.laser = { type = "beam", position = [-1, 0.5, 0.08], direction = [1, 0, 0], wavelength = 5e-7, photons = 2e4 }
    "#;
    // The beam runs along x through the first cells in z, where the coefficient is 0.5 per metre.
    let ink = Array3::from_shape_fn((6, 4, 3), |(z, _, _)| if z < 2 { 0.5 } else { 9.0 });
    let case = CaseBuilder::text(text).input("ink", ink.reversed_axes()).build().unwrap();
    let escaped = simulate(&case).run().unwrap().number("light.fate.escaped").unwrap();
    common::assert_share("escaped", escaped as u64, 20_000, f64::exp(-0.5));
}

#[test]
fn a_cases_kernel_runs_only_after_an_opt_in() {
    let (case, folder) = (Case::read(fixture("plane.toml")).unwrap(), tempfile::tempdir().unwrap());
    assert_refused(Simulation::new(&case, &device()), "flow.kernel.sponge: a case's own kernel");
    let kernel = Data::Kernel(fs::read_to_string(fixture("drag.cl")).unwrap());
    let from_memory = outcome(&without_files("plane.toml").input("drag.cl", kernel));

    // Release 0.1 ran it, so a run still does, with a warning.
    let run = || Run::new(&case, &device(), folder.path()).overwrite(true);
    let warns = |summary: &Summary| summary.warnings().any(|own| own.contains("allow_kernels"));
    let unasked = run().start().unwrap();
    assert!(warns(&unasked));
    assert_eq!(figures(&unasked)["flow"], from_memory["flow"]);
    // SAFETY: as above.
    assert!(!warns(&unsafe { run().allow_kernels() }.start().unwrap()));
}
