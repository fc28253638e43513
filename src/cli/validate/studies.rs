//! The list of the validation studies, and their case files.

use crate::Result;

use super::comparison::Comparison;
use super::runner::Runner;
use super::{engineering, exact_flow, flow, light, turbulence};

macro_rules! embedded {
    ($($name:literal),*) => { [$(($name, include_bytes!(concat!("../../../examples/validation/", $name)))),*] };
}

pub const FILES: [(&str, &[u8]); 42] = embedded!(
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
    "pipe.toml",
    "square_duct.toml",
    "couette.toml",
    "sudden_wall.toml",
    "decaying_vortex.toml",
    "drifting_dye.toml",
    "tinted_plate.toml",
    "brewster.toml",
    "escape_cones.toml",
    "integrating_sphere.toml",
    "panel.toml",
    "cherenkov.toml",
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
    /// Where its reference values come from.
    pub source: &'static str,
    /// A `--set` option applies to this study if its key starts with this.
    pub key_prefix: &'static str,
    pub is_large: bool,
    pub measure: Measure,
}

type Measure = fn(&mut Runner<'_>) -> Result<Vec<Comparison>>;

type Text = &'static str;

const fn flow(name: Text, description: Text, source: Text, measure: Measure) -> Study {
    Study { name, description, source, key_prefix: "flow.", is_large: false, measure }
}

const fn light(name: Text, description: Text, source: Text, measure: Measure) -> Study {
    Study { key_prefix: "light.", ..flow(name, description, source, measure) }
}

const fn large(name: Text, description: Text, source: Text, measure: Measure) -> Study {
    Study { is_large: true, ..flow(name, description, source, measure) }
}

pub const STUDIES: [Study; 39] = [
    flow(
        "cavity",
        "lid-driven cavity at Re 100",
        "Ghia, Ghia and Shin, J. Comput. Phys. 48, 387 (1982)",
        flow::cavity,
    ),
    flow(
        "cylinder",
        "cylinder in a channel at Re 20",
        "Schäfer and Turek, Notes Numer. Fluid Mech. 52, 547 (1996); Nabh (1998)",
        flow::cylinder,
    ),
    flow(
        "heated-cavity",
        "differentially heated cavity at Ra 10,000",
        "de Vahl Davis, Int. J. Numer. Meth. Fluids 3, 249 (1983)",
        flow::heated_cavity,
    ),
    flow("pipe", "laminar flow in a pipe", "exact: the Hagen-Poiseuille law", exact_flow::pipe),
    flow(
        "square-duct",
        "laminar flow in a square duct",
        "exact: a Fourier series",
        exact_flow::square_duct,
    ),
    flow(
        "couette",
        "torque on a cylinder that turns within another",
        "exact: circular Couette flow",
        exact_flow::couette,
    ),
    flow(
        "sudden-wall",
        "a wall that starts to slide",
        "exact: Stokes's first problem",
        exact_flow::sudden_wall,
    ),
    flow(
        "decaying-vortex",
        "decay of an array of vortices",
        "exact: Taylor's solution",
        exact_flow::decaying_vortex,
    ),
    flow(
        "drifting-dye",
        "advection and diffusion of a spot of dye",
        "exact: a Gaussian that widens",
        exact_flow::drifting_dye,
    ),
    flow(
        "womersley",
        "pulsating flow in a tilted pipe at α 5",
        "exact: Womersley (1955)",
        engineering::womersley,
    ),
    flow(
        "power-law",
        "shear-thinning fluid between plates",
        "exact: Poiseuille flow of a power-law fluid",
        engineering::power_law,
    ),
    flow(
        "sphere-array",
        "permeability of a cubic array of spheres",
        "Zick and Homsy, J. Fluid Mech. 115, 13 (1982)",
        engineering::sphere_array,
    ),
    flow(
        "conducting-wall",
        "conjugate heat transfer in a cavity at Ra 100,000",
        "Belazizia et al. (2012)",
        engineering::conducting_wall,
    ),
    flow(
        "towed-sphere",
        "a towed sphere and a held one at Re 20",
        "consistency: Galilean invariance",
        engineering::towed_sphere,
    ),
    light(
        "slab",
        "turbid slab of optical depth 2",
        "van de Hulst (1980), as in the manual of MCML",
        light::slab,
    ),
    light(
        "half-space",
        "semi-infinite turbid medium of refractive index 1.5",
        "Giovanelli (1955), as in the manual of MCML",
        light::half_space,
    ),
    light(
        "cubes",
        "turbid cubes",
        "Fang and Boas, Opt. Express 17, 20178 (2009), computed with MCX-CL",
        light::cubes,
    ),
    light(
        "shells",
        "concentric shells of tissue",
        "MCX's benchmark sphshells, computed with MCX",
        light::shells,
    ),
    light(
        "ball-lens",
        "spot of a ball lens",
        "exact: Snell's law and the Fresnel equations",
        light::ball_lens,
    ),
    light("fibre", "skew rays in a step-index fibre of 3 m", "exact: ray optics", light::fibre),
    light(
        "tinted-plate",
        "a plate of glass that absorbs",
        "exact: the Beer-Lambert law and the Fresnel equations",
        light::tinted_plate,
    ),
    light(
        "brewster",
        "a plate of glass at Brewster's angle",
        "exact: the Fresnel equations",
        light::brewster,
    ),
    light(
        "escape-cones",
        "light that leaves a cube of glass",
        "exact: total internal reflection",
        light::escape_cones,
    ),
    light(
        "integrating-sphere",
        "a detector in an integrating sphere",
        "exact: a geometric series of view factors",
        light::integrating_sphere,
    ),
    light("panel", "a Lambertian emitter over a square", "exact: its view factor", light::panel),
    light(
        "cherenkov",
        "Cherenkov light in water",
        "exact: the Frank-Tamm formula",
        light::cherenkov,
    ),
    large(
        "shedding",
        "vortex shedding behind a cylinder at Re 100",
        "Schäfer and Turek, Notes Numer. Fluid Mech. 52, 547 (1996); FeatFlow (2014)",
        flow::shedding,
    ),
    large(
        "sphere",
        "drag of a sphere from an STL file at Re 100",
        "Clift, Grace and Weber, Bubbles, Drops, and Particles (1978); Johnson and Patel, J. Fluid Mech. 378, 19 (1999)",
        flow::sphere,
    ),
    large(
        "oscillating-cylinder",
        "a cylinder that oscillates at Re 100 and KC 5",
        "Dütsch et al., J. Fluid Mech. 360, 249 (1998)",
        engineering::oscillating_cylinder,
    ),
    large("nozzle", "the FDA's nozzle at Re 500", "Hariharan et al. (2011)", engineering::nozzle),
    large(
        "rushton",
        "power number of a Rushton turbine",
        "Rushton et al. (1950); Bates et al. (1963)",
        engineering::rushton,
    ),
    large(
        "taylor-green",
        "Taylor-Green vortex at Re 1600",
        "Wang et al. (2013), a spectral solution",
        flow::taylor_green,
    ),
    large(
        "turbulent-sphere",
        "an LES of a sphere at Re 100,000",
        "consistency: it must stay stable",
        flow::turbulent_sphere,
    ),
    large(
        "long-channel",
        "a channel over a million steps",
        "consistency: the conservation of mass",
        flow::long_channel,
    ),
    large(
        "turbulent-channel",
        "wall-modelled channels",
        "Lee and Moser, J. Fluid Mech. 774, 395 (2015)",
        turbulence::channel,
    ),
    large(
        "heated-pipe",
        "wall-modelled pipe at Re 100,000",
        "Petukhov, Adv. Heat Transfer 6, 503 (1970); Gnielinski, Int. Chem. Eng. 16, 359 (1976)",
        turbulence::heated_pipe,
    ),
    large(
        "ahmed",
        "Ahmed body with a slant of 35°",
        "Ahmed, Ramm and Faltin, SAE 840300 (1984); Meile et al., CFD Letters 3, 32 (2011)",
        turbulence::ahmed,
    ),
    large(
        "refined-ahmed",
        "Ahmed body with a slant of 35° on four levels, in a wide tunnel",
        "Ahmed, Ramm and Faltin, SAE 840300 (1984); Meile et al., CFD Letters 3, 32 (2011)",
        turbulence::refined_ahmed,
    ),
    large(
        "refined-sphere",
        "LES of a sphere at Re 3,700 on five levels",
        "Clift, Grace and Weber, Bubbles, Drops, and Particles (1978); Rodríguez et al., J. Fluid Mech. 679, 263 (2011)",
        flow::refined_sphere,
    ),
];
