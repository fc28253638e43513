//! `schlieren devices`, and the `--device` option of the other commands.

use schlieren::device::{self, Device};
use schlieren::text::bytes;
use schlieren::{Error, Result};

use crate::console::say;

#[derive(clap::Args)]
pub struct Choice {
    /// The index of the device, from `schlieren devices` [default: the best GPU, else a CPU]
    #[arg(long, value_name = "INDEX", value_delimiter = ',')]
    device: Vec<usize>,
}

impl Choice {
    pub fn open(&self) -> Result<Device> {
        match self.device[..] {
            [] => Device::preferred(),
            [index] => Device::open(index),
            _ => {
                Err(Error::Input("a case runs on one device; give `--device` one index".to_owned()))
            }
        }
    }
}

pub fn list() -> Result<()> {
    let (devices, preferred) = (device::list()?, device::preferred_index()?);
    for info in devices {
        say(format_args!("{info}{}", if info.index == preferred { ", the default" } else { "" }));
        say(format_args!(
            "   {} compute units, buffers up to {}, {}, driver {}",
            info.compute_units,
            bytes(info.largest_buffer as f64),
            if info.has_f64 { "has f64" } else { "no f64" },
            info.driver
        ));
    }
    Ok(())
}
