//! The benchmarks of `schlieren bench`. Each times the library's own calls and checks the result.
//! They are public only for the binary and `benches/`, and are not part of the API.

mod cases;
mod copy;
mod cube;
pub mod detector;
mod everyday;
mod fibre;
mod flow;
mod gdml;
mod harness;
mod histogram;
mod light;
mod reference;
mod running_case;
mod shells;
mod skin;
mod spheres;
mod stirred_tank;
mod tissue;
mod toolkit;
mod tunnel;
mod voxels;
mod workers;

pub use harness::{Benchmark, Measurement};

use crate::cluster::Cluster;
use crate::device::Device;
use crate::error::{Result, invalid, suggestion};
use crate::lattice::{Precision, Storage, Tuning, WallModel};

impl Benchmark {
    /// The names of the benchmarks that a device can run.
    pub fn names(device: &Device) -> Vec<String> {
        let flows = flows().filter(|flow| flow.2 != Precision::F64 || device.info().has_f64);
        let others =
            (flow::BLOCKS.into_iter().chain([tunnel::NAME, tunnel::MODELLED_NAME, voxels::NAME]))
                .chain(flow::VISCOSITIES)
                .chain(cases::NAMES)
                .chain(stirred_tank::NAMES)
                .chain(everyday::CASES.map(|own| own.name))
                .chain(light::NAMES)
                .chain(workers::NAMES)
                .chain(cube::NAMES)
                .chain(shells::NAMES)
                .chain(skin::NAMES)
                .chain([fibre::NAME, spheres::NAME])
                .chain(gdml::NAMES)
                .chain(toolkit::NAMES)
                .map(str::to_owned);
        ["copy".to_owned()].into_iter().chain(flows.map(|flow| flow.0)).chain(others).collect()
    }

    /// The launch configurations among which a benchmark's solver chooses, if it has any.
    pub fn tunings(device: &Device, name: &str) -> Vec<Tuning> {
        let flow = flows().find(|flow| flow.0 == name);
        flow.map_or(Vec::new(), |flow| Tuning::candidates(device.info(), flow.1, flow.2, false))
    }

    /// Sets a benchmark up. A tuning overrides the launch configuration of a flow benchmark.
    pub fn new(device: &Device, name: &str, tuning: Option<Tuning>) -> Result<Self> {
        if let Some(case) = everyday::CASES.iter().find(|own| own.name == name) {
            return case.set_up(device);
        }
        match flows().find(|flow| flow.0 == name) {
            Some((_, storage, precision)) => {
                flow::shear_wave(&device.into(), name, storage, precision, tuning)
            }
            None if flow::BLOCKS.contains(&name) => {
                let cluster =
                    Cluster::new(vec![device.clone(); 1 + usize::from(name == flow::BLOCKS[1])])?;
                flow::shear_wave(&cluster, name, Storage::InPlace, Precision::F32, tuning)
            }
            None if workers::NAMES.contains(&name) => workers::workers(device, name),
            None if name == tunnel::NAME => tunnel::sphere(device, tuning, None),
            None if name == tunnel::MODELLED_NAME => {
                tunnel::sphere(device, tuning, Some(WallModel::Spalding))
            }
            None if name == voxels::NAME => voxels::sphere(device),
            None if cases::NAMES.contains(&name) => cases::set_up(device, name),
            None if flow::VISCOSITIES.contains(&name) => {
                flow::shear_wave(&device.into(), name, Storage::InPlace, Precision::F32, tuning)
            }
            None if stirred_tank::NAMES.contains(&name) => stirred_tank::set_up(device, name),
            None if name == "copy" => copy::buffers(device),
            None if toolkit::NAMES.contains(&name) => toolkit::set_up(device, name),
            None if cube::NAMES.contains(&name) => cube::turbid(device, name),
            None if shells::NAMES.contains(&name) => shells::head(device, name),
            None if skin::NAMES.contains(&name) => skin::with_vessel(device, name),
            None if name == fibre::NAME => fibre::clad(device),
            None if gdml::NAMES.contains(&name) => gdml::flash(device, name),
            None if name == spheres::NAME => spheres::in_tank(device),
            None if light::NAMES.contains(&name) => light::in_detector(device, name),
            None => Err(invalid!(
                "no benchmark is called `{name}`; {}",
                suggestion(name, &Self::names(device))
            )),
        }
    }
}

fn flows() -> impl Iterator<Item = (String, Storage, Precision)> {
    let of = |&storage| {
        Precision::ALL
            .iter()
            .map(move |&precision| (format!("flow/{storage}/{precision}"), storage, precision))
    };
    Storage::ALL.iter().flat_map(of)
}
