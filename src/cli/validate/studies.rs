//! The validation studies and their reference values. `docs/validation.md` cites the sources.

use std::f64::consts::TAU;

use glam::DVec2;

use crate::Result;

use super::comparison::{Comparison, within};
use super::runner::{Outcome, Runner};
use super::{engineering, turbulence};

macro_rules! embedded {
    ($($name:literal),*) => { [$(($name, include_bytes!(concat!("../../../examples/validation/", $name)))),*] };
}

pub const FILES: [(&str, &[u8]); 30] = embedded!(
    "womersley.toml",
    "womersley.csv",
    "power_law.toml",
    "sphere_array.toml",
    "conducting_wall.toml",
    "towed_sphere.toml",
    "oscillating_cylinder.toml",
    "fda_nozzle.toml",
    "rushton.toml",
    "cavity_re100.toml",
    "cylinder_2d1.toml",
    "heated_cavity.toml",
    "slab.toml",
    "half_space.toml",
    "cube60.toml",
    "shells.toml",
    "ball_lens.toml",
    "guided_fibre.toml",
    "cylinder_2d2.toml",
    "sphere_re100.toml",
    "sphere.stl",
    "taylor_green.toml",
    "sphere_re1e5.toml",
    "long_channel.toml",
    "turbulent_channel.toml",
    "heated_pipe.toml",
    "ahmed.toml",
    "ahmed.stl",
    "ahmed_refined.toml",
    "sphere_re3700.toml"
);

pub struct Study {
    pub name: &'static str,
    pub description: &'static str,
    /// A `--set` option applies to this study if its key starts with this.
    pub key_prefix: &'static str,
    pub is_large: bool,
    pub measure: Measure,
}

type Measure = fn(&mut Runner<'_>) -> Result<Vec<Comparison>>;

const fn flow(name: &'static str, description: &'static str, measure: Measure) -> Study {
    Study { name, description, key_prefix: "flow.", is_large: false, measure }
}

const fn light(name: &'static str, description: &'static str, measure: Measure) -> Study {
    Study { key_prefix: "light.", ..flow(name, description, measure) }
}

const fn large(name: &'static str, description: &'static str, measure: Measure) -> Study {
    Study { is_large: true, ..flow(name, description, measure) }
}

pub const STUDIES: [Study; 27] = [
    flow("cavity", "lid-driven cavity at Re 100; Ghia, Ghia and Shin 1982", cavity),
    flow("cylinder", "cylinder in a channel at Re 20; Schäfer and Turek 1996, Nabh 1998", cylinder),
    flow(
        "heated-cavity",
        "differentially heated cavity at Ra 10,000; de Vahl Davis 1983",
        heated_cavity,
    ),
    flow(
        "womersley",
        "pulsating flow in a tilted pipe at α 5; Womersley 1955",
        engineering::womersley,
    ),
    flow("power-law", "shear-thinning fluid between plates; exact", engineering::power_law),
    flow(
        "sphere-array",
        "permeability of a cubic array of spheres; Zick and Homsy 1982",
        engineering::sphere_array,
    ),
    flow(
        "conducting-wall",
        "conjugate heat transfer in a cavity at Ra 100,000; Belazizia et al. 2012",
        engineering::conducting_wall,
    ),
    flow(
        "towed-sphere",
        "a towed sphere and a held one at Re 20; Galilean invariance",
        engineering::towed_sphere,
    ),
    light("slab", "turbid slab of optical depth 2; van de Hulst 1980", slab),
    light(
        "half-space",
        "semi-infinite turbid medium of refractive index 1.5; Giovanelli 1955",
        half_space,
    ),
    light("cubes", "turbid cubes of Fang and Boas 2009; reference values from MCX-CL", cubes),
    light("shells", "concentric shells of tissue; reference values from MCX", shells),
    light("ball-lens", "spot of a ball lens; Snell's law and the Fresnel equations", ball_lens),
    light("fibre", "skew rays in a step-index fibre of 3 m; ray optics", fibre),
    large(
        "shedding",
        "vortex shedding behind a cylinder at Re 100; Schäfer and Turek 1996, FeatFlow 2014",
        shedding,
    ),
    large(
        "sphere",
        "drag of a sphere from an STL file at Re 100; Clift et al. 1978, Johnson and Patel 1999",
        sphere,
    ),
    large(
        "oscillating-cylinder",
        "a cylinder that oscillates at Re 100 and KC 5; Dütsch et al. 1998",
        engineering::oscillating_cylinder,
    ),
    large("nozzle", "the FDA's nozzle at Re 500; Hariharan et al. 2011", engineering::nozzle),
    large(
        "rushton",
        "power number of a Rushton turbine; Rushton et al. 1950, Bates et al. 1963",
        engineering::rushton,
    ),
    large("taylor-green", "Taylor-Green vortex at Re 1600; Wang et al. 2013", taylor_green),
    large("turbulent-sphere", "stability of an LES of a sphere at Re 100,000", turbulent_sphere),
    large("long-channel", "mass conservation in a channel over a million steps", long_channel),
    large(
        "turbulent-channel",
        "wall-modelled channels; DNS of Lee and Moser 2015",
        turbulence::channel,
    ),
    large(
        "heated-pipe",
        "wall-modelled pipe at Re 100,000; Petukhov 1970, Gnielinski 1976",
        turbulence::heated_pipe,
    ),
    large(
        "ahmed",
        "Ahmed body with a slant of 35°; Ahmed et al. 1984, Meile et al. 2011",
        turbulence::ahmed,
    ),
    large("refined-ahmed", "the same on four levels, in a wide tunnel", turbulence::refined_ahmed),
    large(
        "refined-sphere",
        "LES of a sphere at Re 3,700 on five levels; Clift et al. 1978, Rodríguez et al. 2011",
        refined_sphere,
    ),
];

/// A fraction of the photons may differ by four binomial standard deviations plus the uncertainty of
/// the reference.
fn binomial(
    quantity: &'static str,
    run: &Outcome,
    computed: f64,
    reference: f64,
    uncertainty: f64,
) -> Comparison {
    let sigma = (reference * (1.0 - reference) / run.number("light.photons")).sqrt();
    Comparison { quantity, computed, reference, tolerance: 4.0 * sigma + uncertainty }
}

fn largest(values: Vec<f64>) -> f64 {
    values.into_iter().fold(f64::NAN, f64::max)
}

fn cavity(runner: &mut Runner<'_>) -> Result<Vec<Comparison>> {
    let u = largest(runner.run("cavity_re100", &[])?.column("probes/return.csv", "ux")?);
    // Grids finer than the reference's 129² points give a speed that is 1.5 % higher.
    Ok(vec![within("u at (0.5, 0.4531)", u, -0.21090, 0.025)])
}

fn cylinder(runner: &mut Runner<'_>) -> Result<Vec<Comparison>> {
    let run = runner.run("cylinder_2d1", &[])?;
    let drop = run
        .column("probes/ends.csv", "p")?
        .last_chunk()
        .map_or(f64::NAN, |[front, back]| front - back);
    Ok(vec![
        within("cd", run.number("flow.bodies.cylinder.mean.cd"), 5.57954, 0.01),
        within("cl", run.number("flow.bodies.cylinder.mean.cl"), 0.010619, 0.1),
        within("pressure drop", drop, 0.11752, 0.02),
    ])
}

fn heated_cavity(runner: &mut Runner<'_>) -> Result<Vec<Comparison>> {
    let run = runner.run("heated_cavity", &[])?;
    Ok(vec![
        within("Nusselt number", run.number("flow.faces.x_min.flux.heat"), 2.243, 0.01),
        within("largest u", largest(run.column("probes/upright.csv", "ux")?), 16.178, 0.01),
        within("largest v", largest(run.column("probes/level.csv", "uy")?), 19.617, 0.01),
    ])
}

fn slab(runner: &mut Runner<'_>) -> Result<Vec<Comparison>> {
    let run = runner.run("slab", &[])?;
    let fraction =
        |body| run.number(&format!("light.bodies.{body}.detected")) / run.number("light.photons");
    Ok(vec![
        binomial("reflected", &run, fraction("before"), 0.09739, 1e-4),
        binomial("transmitted", &run, fraction("behind"), 0.66096, 1e-4),
    ])
}

fn half_space(runner: &mut Runner<'_>) -> Result<Vec<Comparison>> {
    let run = runner.run("half_space", &[])?;
    Ok(vec![binomial("reflected", &run, run.number("light.weight.escaped"), 0.2600, 1e-4)])
}

fn cubes(runner: &mut Runner<'_>) -> Result<Vec<Comparison>> {
    let cube = |(quantity, index, reference)| {
        let index = format!("material.outside.refractive_index={index}");
        let run = runner.run("cube60", &[&index, "light.source.beam.photons=5e5"])?;
        Ok(binomial(quantity, &run, run.number("light.weight.bulk_absorbed"), reference, 5e-4))
    };
    [("absorbed in cube60", 1.37, 0.1769), ("absorbed in cube60b", 1.0, 0.2722)]
        .into_iter()
        .map(cube)
        .collect()
}

#[expect(clippy::approx_constant, reason = "it is near pi / 8 by chance")]
fn shells(runner: &mut Runner<'_>) -> Result<Vec<Comparison>> {
    let run = runner.run("shells", &[])?;
    // MCX has voxels in place of spheres, which may shift each fraction by a few per cent.
    let absorbed = |quantity, material, reference| {
        let computed = run.number(&format!("light.materials.{material}.absorbed"));
        binomial(quantity, &run, computed, reference, 0.05 * reference)
    };
    Ok(vec![
        absorbed("absorbed in the scalp", "scalp", 0.3926),
        absorbed("absorbed in the fluid", "fluid", 0.0142),
        absorbed("absorbed in the grey matter", "grey", 0.1068),
    ])
}

fn ball_lens(runner: &mut Runner<'_>) -> Result<Vec<Comparison>> {
    let run = runner.run("ball_lens", &[])?;
    // A ray at height h has sin i = h / R and sin r = sin i / n, and turns by d = 2 (i - r). It
    // misses the focus f by f tan d - h / cos d, which is 4 µm for h = 0.70826 mm. So 50.164 % of
    // the beam aims at the pinhole, and the two faces transmit 92.16 % of that.
    let detected = run.number("light.weight.detected");
    Ok(vec![binomial("within 4 µm of the focus", &run, detected, 0.46231, 1e-4)])
}

fn fibre(runner: &mut Runner<'_>) -> Result<Vec<Comparison>> {
    let run = runner.run("guided_fibre", &[])?;
    // A ray keeps its angle to the axis, and takes n L / (c cos angle). Over a cone of 20 degrees,
    // that has a mean of 16.5142 ns and a standard deviation of 0.297 ns.
    let arrival = Comparison {
        quantity: "mean time of flight in ns",
        computed: run.number("light.arrival_ns.mean"),
        reference: 16.5142,
        tolerance: 4.0 * 0.297 / run.number("light.photons").sqrt(),
    };
    Ok(vec![within("guided", run.number("light.weight.detected"), 1.0, 0.0), arrival])
}

fn shedding(runner: &mut Runner<'_>) -> Result<Vec<Comparison>> {
    let run = runner.run("cylinder_2d2", &[])?;
    Ok(vec![
        within("largest cd", run.number("flow.bodies.cylinder.max.cd"), 3.22739, 0.015),
        within("largest cl", run.number("flow.bodies.cylinder.max.cl"), 0.98657, 0.03),
        within("Strouhal number", run.number("flow.bodies.cylinder.strouhal"), 0.30184, 0.015),
    ])
}

fn sphere(runner: &mut Runner<'_>) -> Result<Vec<Comparison>> {
    let mut cd = |changes| {
        runner.run("sphere_re100", changes).map(|run| run.number("flow.bodies.sphere.mean.cd"))
    };
    let (placed, shifted) = (cd(&[])?, cd(&["body.sphere.center=[6.025, 6.025, 6.025]"])?);
    Ok(vec![
        within("cd", placed, 1.09, 0.04),
        within("cd when shifted half a cell", shifted, placed, 0.01),
    ])
}

fn taylor_green(runner: &mut Runner<'_>) -> Result<Vec<Comparison>> {
    let run = runner.run("taylor_green", &[])?;
    let (times, energies) =
        (run.column("series.csv", "time")?, run.column("series.csv", "kinetic_energy")?);
    let slopes = times
        .windows(3)
        .zip(energies.windows(3))
        .map(|(t, e)| ((e[0] - e[2]) / (t[2] - t[0]), (t[0] + t[2]) / 2.0));
    let (peak, time) = slopes.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or((f64::NAN, f64::NAN));
    Ok(vec![
        within("peak dissipation rate", peak, 0.0128575, 0.05),
        within("time of the peak", time, 8.97, 0.045),
    ])
}

fn turbulent_sphere(runner: &mut Runner<'_>) -> Result<Vec<Comparison>> {
    let flow_throughs = |(quantity, change)| {
        Ok(within(
            quantity,
            runner.run("sphere_re1e5", &[change])?.number("flow.time") / 8.0,
            10.0,
            1e-3,
        ))
    };
    [
        ("flow-through times in f32", "flow.precision=f32"),
        ("flow-through times in f16", "flow.precision=f16"),
    ]
    .into_iter()
    .map(flow_throughs)
    .collect()
}

fn refined_sphere(runner: &mut Runner<'_>) -> Result<Vec<Comparison>> {
    let run = runner.run("sphere_re3700", &[])?;
    let (column, after) =
        (|name| run.column("probes/wake.csv", name), run.number("flow.bodies.sphere.after"));
    let (times, across) = (column("time")?, [column("uy")?, column("uz")?]);
    let late = times.partition_point(|&time| time < after);
    // The plane of the shedding turns at random, so both components count toward the spectrum.
    let power = |frequency: f64| -> f64 {
        let squared = |values: &Vec<f64>| {
            let terms = times.iter().zip(values).skip(late);
            terms
                .map(|(time, value)| DVec2::from_angle(TAU * frequency * time) * value)
                .sum::<DVec2>()
                .length_squared()
        };
        across.iter().map(squared).sum()
    };
    // The sphere's diameter and the stream's speed are 1. The peak is about 0.05 wide, and a
    // run has too few periods to make it smooth, so the band of that width with most power is found.
    let smoothed = |n: i32| (n - 25..=n + 25).map(|n| power(f64::from(n) / 1e3)).sum::<f64>();
    let peak = (50..600).map(|n| (smoothed(n), n)).max_by(|a, b| a.0.total_cmp(&b.0));
    Ok(vec![
        within("cd", run.number("flow.bodies.sphere.mean.cd"), 0.39, 0.07),
        within("Strouhal number", peak.map_or(f64::NAN, |own| f64::from(own.1) / 1e3), 0.21, 0.1),
    ])
}

fn long_channel(runner: &mut Runner<'_>) -> Result<Vec<Comparison>> {
    let run = runner.run("long_channel", &[])?;
    let [inflow, outflow] =
        ["x_min", "x_max"].map(|face| run.number(&format!("flow.faces.{face}.inflow")));
    let pressures = run.column("series.csv", "p")?;
    let rise = pressures
        .last()
        .zip(pressures.get(pressures.len() / 10))
        .map_or(f64::NAN, |(last, early)| last - early);
    // The lattice density is 1 + 3 p / (cell / time step)², and the cell size is 1 m.
    let drift = 3.0 * rise * run.number("flow.time_step").powi(2);
    Ok(vec![
        within("outflow over inflow", -outflow / inflow, 1.0, 1e-3),
        Comparison {
            quantity: "drift of the mean density",
            computed: drift,
            reference: 0.0,
            tolerance: 1e-6,
        },
    ])
}
