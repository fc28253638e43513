use super::*;

#[track_caller]
fn assert_refusals(case: &str, refusals: &[(&str, &[&str])]) {
    let dir = CaseDir::new(case);
    dir.write("short.csv", "wavelength,detect\n300,0.1\n400\n");
    dir.write("typo.csv", "wavelength,detct\n300,0.1\n400,0.2\n");
    dir.write("blue.csv", "wavelength,detect\n300,0.1\n400,0.2\n");
    for (option, words) in refusals {
        dir.try_run(&[option]).expect(2, words);
        assert!(!dir.path("out").exists(), "{option} left a folder");
    }
}

#[test]
fn a_bad_flow_is_refused_before_any_work() {
    assert_refusals(
        CHANNEL,
        &[
            ("flow.viscosty=1e-6", &["--set flow.viscosty", "did you mean `viscosity`"]),
            ("flow.cell='3 ns'", &["flow.cell", "expected a length, found a time"]),
            ("flow.viscosity=nan", &["flow.viscosity", "NaN"]),
            ("flow.viscosity=1 mPa s", &["dynamic viscosity"]),
            ("flow.density=0", &["positive"]),
            ("flow.cell=0.3 mm", &["case.toml:3: flow.size[0]", "make it 0.0201 m"]),
            ("flow.cell=1 nm", &["memory"]),
            ("device.memory=1 kB", &["memory"]),
            ("flow.descriptor=D3Q19", &["3 dimensions"]),
            ("flow.precision=f8", &["`f64`, `f32`, `f16`"]),
            ("flow.faces.z_min.type=wall", &["no faces across z"]),
            ("flow.faces.y_min.type=periodic", &["make y_max periodic"]),
            ("flow.faces.y_min.pressure=0", &["`wall` has no such key"]),
            ("flow.faces.y_min.velocity=[0, 1e-3]", &["only slides"]),
            ("flow.faces.x_min.velocity=['z', 0]", &["no `z` here"]),
            ("flow.faces.x_min.velocity=['1e-3 * sqrt(50 - t)', 0]", &["not finite"]),
            ("flow.faces.x_min.velocity=[1, 0]", &["supersonic"]),
            ("flow.initial.velocity=['log(x - 0.01)', 0]", &["flow.initial", "finite"]),
            ("flow.stop={}", &["never end"]),
            ("flow.stop.steps=1.5", &["whole number"]),
            ("flow.probe.axis.to=[15, 5]", &["outside the domain"]),
            ("flow.output.pictures=['uz']", &["no picture `uz`"]),
            ("body.a.shape={type='mesh', file='absent.stl', unit='mm'}", &["absent.stl"]),
            ("body.a={shape={type='circle', center=[0, 0], radius=1}}", &["fill the whole domain"]),
            (
                "body.a={shape={type='circle', center=[0, 0], radius=1e-3}, rotation=30}",
                &["\"30 deg\""],
            ),
            ("material.water.refractive_index=1.33", &["no [light]"]),
            ("flow.force.absent={}", &["flow.force.absent", "no such body"]),
            ("flow.faces.x_min.scalars.heat=1", &["no such scalar"]),
            ("flow.faces.y_min.ramp=1", &["nothing to ramp"]),
            ("flow.acceleration=['-ux', 0]", &["unknown name `ux`"]),
            ("flow.subgrid=smagorinski", &["did you mean `smagorinsky`"]),
            ("flow.output.fields=['mean_velocity']", &["needs a [flow.average]"]),
            ("flow.scalar.pressure={diffusivity=1e-6, initial=0}", &["choose another"]),
            (
                "flow.scalar.a={diffusivity=1e-6, initial='1 K', source='1 m/s'}",
                &["a.source", "found a speed"],
            ),
            (
                "flow.scalar.a={diffusivity=1e-6, initial='log(x - 0.01)'}",
                &["flow.scalar.a", "cannot start"],
            ),
            (
                "flow.scalar.a={diffusivity=1e-6, initial=20, buoyancy={expansion=1e-3, reference='20 °C', gravity=[0,-9.8]}}",
                &["a.initial", "in kelvins"],
            ),
            ("flow.cell=0.5", &["a bare `cell` is in metres"]),
            ("flow.probe.cut={slice={z=0}}", &["its own slice"]),
            ("--resume", &["checkpoint.bin to resume from"]),
            ("format=2", &["reads format 1"]),
            ("flow.size.x=1", &["not a table"]),
            ("flow", &["dotted key"]),
            ("--device=99", &["no device 99"]),
        ],
    );
}

#[test]
fn bad_light_is_refused_before_any_work() {
    assert_refusals(
        BEAM,
        &[
            ("body.block.inside=glas", &["no material `glas`", "`dark_glass`"]),
            ("surface.sensor.absorb=0.5", &["case.toml:7: surface.sensor", "add up to 1.5"]),
            ("light.source.laser.wavelength=500", &["light.source.laser", "\"500 nm\""]),
            ("light.source.laser.direction=[0, 0, 0]", &["direction"]),
            ("light.source.laser.polarization=[1, 1, 0]", &["perpendicular"]),
            ("light.source.laser.type=point", &["direction", "`point` has no such key"]),
            ("light.source={}", &["no source"]),
            ("surface.sensor={table.file='short.csv'}", &["short.csv:3"]),
            ("surface.sensor={table.file='typo.csv'}", &["typo.csv:1", "did you mean `detect`"]),
            (
                "surface.sensor={table.file='blue.csv'}",
                &["500 nm is beyond the table of surface `sensor`"],
            ),
            ("surface.sensor.table.file=blue.csv", &["give it once"]),
            ("body.block.segments=12", &["only curved shapes"]),
        ],
    );
}

#[test]
fn faults_in_the_file_name_its_line() {
    for (old, new, words) in [
        ("\"1 mm\"", "1 mm", &["case.toml:4", "in quotes"][..]),
        ("mach =", "mahc =", &["case.toml:8: flow.mahc", "`mach`"]),
        ("speed =", "# speed =", &["case.toml:2: flow", "`speed` is missing"]),
        ("format = 1", "", &["format = 1"]),
    ] {
        CaseDir::new(&CHANNEL.replace(old, new)).try_run(&[]).expect(2, words);
    }
}

#[test]
fn devices_are_listed_and_their_absence_is_status_1_with_advice() {
    assert!(Outcome::of(command().arg("devices")).expect(0, &[]).stdout.contains("the default"));
    let dir = CaseDir::new(CHANNEL);
    fs::create_dir(dir.path("vendors")).unwrap();
    let mut bare = dir.command(&[]);
    bare.env("OCL_ICD_VENDORS", dir.path("vendors"))
        .env_remove("OCL_ICD_FILENAMES")
        .env_remove("SCHLIEREN_DEVICE");
    Outcome::of(&mut bare).expect(1, &["no OpenCL device", "pocl"]);
}
