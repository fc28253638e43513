//! `schlieren new`: writes a case file from a template.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::PathBuf;

use crate::{Error, Result};

use crate::cli::console::say;

#[derive(Clone, Copy, clap::ValueEnum)]
enum Template {
    /// Vortex shedding behind a cylinder in 2D, with drag and lift
    Flow,
    /// A body in a wind tunnel, in 3D
    Tunnel,
    /// Natural convection in a differentially heated cavity
    Heat,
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
    let mut file = File::create_new(&path).map_err(|cause| match cause.kind() {
        ErrorKind::AlreadyExists => Error::Input(format!(
            "{} exists; give another file name after the name of the template",
            path.display()
        )),
        _ => Error::unwritable(&path, cause),
    })?;
    if let Err(cause) = file.write_all(text.as_bytes()) {
        let _ = fs::remove_file(&path);
        return Err(Error::unwritable(&path, cause));
    }
    say(format_args!(
        "wrote {0}; try `schlieren check {0}`, then `schlieren run {0}`",
        path.display()
    ));
    Ok(())
}
