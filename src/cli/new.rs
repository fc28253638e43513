//! `schlieren new`.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::PathBuf;

use clap::builder::{PossibleValue, PossibleValuesParser};
use schlieren::{Error, Result};

use crate::console::say;

/// Each with what it shows.
const TEMPLATES: [(&str, &str, &str); 6] = [
    (
        "flow",
        "Vortices behind a post, with its drag and lift",
        include_str!("../../examples/templates/flow.toml"),
    ),
    (
        "tunnel",
        "A body in a wind tunnel, in three dimensions",
        include_str!("../../examples/templates/tunnel.toml"),
    ),
    (
        "heat",
        "Convection in a box with a warm wall",
        include_str!("../../examples/templates/heat.toml"),
    ),
    (
        "light",
        "A flash in a tank of water with photomultipliers",
        include_str!("../../examples/templates/light.toml"),
    ),
    (
        "tissue",
        "The fluence of a laser in a turbid medium",
        include_str!("../../examples/templates/tissue.toml"),
    ),
    ("both", "A schlieren picture of warm air", include_str!("../../examples/templates/both.toml")),
];

#[derive(clap::Args)]
pub struct Arguments {
    /// What to start from
    #[arg(value_parser = PossibleValuesParser::new(TEMPLATES.map(|own| PossibleValue::new(own.0).help(own.1))))]
    template: String,
    /// The file to write, which must not exist [default: TEMPLATE.toml]
    file: Option<PathBuf>,
}

pub fn run(Arguments { template, file }: &Arguments) -> Result<()> {
    let text = TEMPLATES.iter().find(|own| own.0 == template).map_or("", |own| own.2);
    let path = file.clone().unwrap_or_else(|| format!("{template}.toml").into());
    let mut file = File::create_new(&path).map_err(|cause| match cause.kind() {
        ErrorKind::AlreadyExists => Error::Input(format!(
            "{} exists; give another name after the template's",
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
