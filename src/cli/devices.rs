//! `schlieren devices`, and the `--device` option of the other commands.

use crate::cluster::{Cluster, Ranks};
use crate::device::{self, Device};
use crate::text::bytes;
use crate::{Error, Result};

use crate::cli::console::say;

#[derive(clap::Args)]
pub struct Selection {
    /// The devices to use: indices from `schlieren devices`, such as 0 or 0,1, or `all` for every
    /// GPU [default: the best GPU, or a CPU if there is no GPU]
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    device: Vec<String>,
}

impl Selection {
    /// Opens the device of a command that runs on only one.
    pub fn open(&self) -> Result<Device> {
        match self.indices()?[..] {
            [index] => Device::open(index),
            _ => Err(Error::Input(
                "this command runs on one device; give `--device` a single index".to_owned(),
            )),
        }
    }

    /// Opens this process's devices. By default, MPI ranks share out the GPUs of their machine.
    pub fn cluster(&self, ranks: &Ranks) -> Result<Cluster> {
        let is_default = self.device.is_empty() && std::env::var_os("SCHLIEREN_DEVICE").is_none();
        match ranks.count() {
            1 => Cluster::open(&self.indices()?),
            _ if is_default => Cluster::of_rank(ranks, &device::best_indices()?),
            _ => Cluster::of_rank(ranks, &self.indices()?),
        }
    }

    fn indices(&self) -> Result<Vec<usize>> {
        let index = |word: &String| {
            word.trim().parse().map_err(|_| {
                Error::Input(format!(
                    "`--device` takes indices from `schlieren devices`, or `all`; `{word}` is neither"
                ))
            })
        };
        match &self.device[..] {
            [] => Ok(vec![device::preferred_index()?]),
            [word] if word == "all" => device::best_indices(),
            words => words.iter().map(index).collect(),
        }
    }
}

pub fn list() -> Result<()> {
    let (devices, preferred) = (device::list()?, device::preferred_index());
    for info in devices {
        let is_default = preferred.as_ref().is_ok_and(|&index| index == info.index);
        say(format_args!("{info}{}", if is_default { ", the default" } else { "" }));
        say(format_args!(
            "   {} compute units, largest buffer {}, {}, driver {}",
            info.compute_units,
            bytes(info.largest_buffer as f64),
            if info.has_f64 { "supports f64" } else { "no f64" },
            info.driver
        ));
    }
    preferred.map(drop)
}
