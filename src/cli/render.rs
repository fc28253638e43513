//! `schlieren render`: draws the geometry of a case, or one event.

use std::path::{Path, PathBuf};

use crate::case::Case;
use crate::{Error, Result};

use crate::cli::console::say;
use crate::cli::devices::Selection;

#[derive(clap::Args)]
pub struct Arguments {
    /// The case file. Its optional [render] table sets the camera and the colours
    case: PathBuf,
    /// The PNG file to write [default: results/NAME.png for the case file NAME.toml]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Override a key of the case, as in render.color_by=time; may be repeated
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
    /// Replace the PNG file if it already exists
    #[arg(long)]
    overwrite: bool,
    #[command(flatten)]
    device: Selection,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let case = Case::read_with(&arguments.case, &arguments.set)?;
    let default = || {
        Path::new("results")
            .join(arguments.case.file_stem().unwrap_or_default())
            .with_added_extension("png")
    };
    let path = arguments.out.clone().unwrap_or_else(default);
    if path.symlink_metadata().is_ok() && !arguments.overwrite {
        return Err(Error::Input(format!(
            "{} exists; choose another name, or pass --overwrite",
            path.display()
        )));
    }
    case.render(&arguments.device.open()?, &path)?;
    say(path.display());
    Ok(())
}
