//! `schlieren new`: writes a case file from a template.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use crate::{Error, Result};

use crate::cli::console::say;

const ROCK: &[u8] = include_bytes!("../../examples/templates/rock.npz");

#[derive(Clone, Copy, clap::ValueEnum)]
enum Template {
    /// Vortex shedding behind a cylinder in 2D, with drag and lift
    Flow,
    /// A body in a wind tunnel, in 3D
    Tunnel,
    /// Natural convection in a differentially heated cavity
    Heat,
    /// Blood that pulses through a branching artery, with Windkessel outlets
    Vessel,
    /// The porosity and the permeability of a voxel image, with a sample of rock
    Rock,
    /// A Rushton turbine that turns in a baffled tank, with its shaft power
    Mixer,
    /// A copper heat sink on a chip, in a duct of air
    HeatSink,
    /// Light flashes in a water tank with photomultiplier tubes (PMTs)
    Light,
    /// The fluence rate of a laser beam in a turbid medium
    Tissue,
    /// A head with a source fibre and detectors, with path lengths and a sensitivity map
    Head,
    /// The irradiance under a lamp, on a desk and on a body
    Lamp,
    /// Coupled flow and light: a schlieren image of warm air
    Both,
}

impl Template {
    /// The default file name, and the file's content.
    fn file(self) -> (&'static str, &'static str) {
        macro_rules! embedded {
            ($name:literal) => {
                ($name, include_str!(concat!("../../examples/templates/", $name)))
            };
        }
        match self {
            Self::Flow => embedded!("flow.toml"),
            Self::Tunnel => embedded!("tunnel.toml"),
            Self::Heat => embedded!("heat.toml"),
            Self::Vessel => embedded!("vessel.toml"),
            Self::Rock => embedded!("rock.toml"),
            Self::Mixer => embedded!("mixer.toml"),
            Self::HeatSink => embedded!("heat-sink.toml"),
            Self::Light => embedded!("light.toml"),
            Self::Tissue => embedded!("tissue.toml"),
            Self::Head => embedded!("head.toml"),
            Self::Lamp => embedded!("lamp.toml"),
            Self::Both => embedded!("both.toml"),
        }
    }
}

#[derive(clap::Args)]
pub struct Arguments {
    /// The template to start from
    template: Template,
    /// The case file to create, which must not exist yet [default: TEMPLATE.toml]
    file: Option<PathBuf>,
}

pub fn run(Arguments { template, file }: &Arguments) -> Result<()> {
    let (name, text) = template.file();
    let path = file.clone().unwrap_or_else(|| name.into());
    create(&path, text.as_bytes(), "give another file name after the name of the template")?;
    let sample = path.with_file_name("rock.npz");
    if matches!(template, Template::Rock) && fs::read(&sample).ok().as_deref() != Some(ROCK) {
        let written = create(&sample, ROCK, "the template needs that name for its sample");
        written.inspect_err(|_| drop(fs::remove_file(&path)))?;
    }
    say(format_args!(
        "wrote {0}; try `schlieren check {0}`, then `schlieren run {0}`",
        path.display()
    ));
    Ok(())
}

fn create(path: &Path, content: &[u8], remedy: &str) -> Result<()> {
    let mut file = File::create_new(path).map_err(|cause| match cause.kind() {
        ErrorKind::AlreadyExists => Error::Input(format!("{} exists; {remedy}", path.display())),
        _ => Error::unwritable(path, cause),
    })?;
    file.write_all(content).map_err(|cause| {
        let _ = fs::remove_file(path);
        Error::unwritable(path, cause)
    })
}
