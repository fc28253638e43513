//! A case that has been read and checked: plain values in SI, each with its location in the case.
//!
//! `case` makes these, and `simulation` and `run` use them. Nothing here needs a device.

pub(crate) mod flow;
pub(crate) mod light;
mod location;
pub(crate) mod view;

use std::path::PathBuf;
use std::sync::Arc;

use serde_json::Value as Json;

pub(crate) use location::{Location, require_at};

/// A label, and a value in words.
pub(crate) type Fact = (String, String);

/// How a simulation uses its devices.
#[derive(Debug, Default)]
pub(crate) struct DeviceSetup {
    /// The memory budget on each device, in bytes.
    pub memory: Option<u64>,
    /// Each device's share of the flow's work.
    pub shares: Vec<f64>,
    /// The axes across which the flow may be cut into blocks, unless it is any.
    pub axes: Option<Vec<usize>>,
}

#[derive(Debug)]
pub(crate) struct Setup {
    pub title: String,
    /// The case in SI and with its defaults.
    pub resolved: Arc<Json>,
    /// The path of keys to each value that the case writes out.
    pub given: Vec<Vec<String>>,
    pub device: DeviceSetup,
    /// What the meshes hold, and what was repaired in them.
    pub facts: Vec<Fact>,
    pub warnings: Vec<String>,
    /// The canonical paths of the case file and of each file that it names.
    pub inputs: Vec<PathBuf>,
    /// The name of data from memory that no key has named.
    pub unused_input: Option<String>,
    /// Whether the case is only a flow in two dimensions.
    pub is_planar: bool,
    pub flow: Option<Arc<flow::FlowSetup>>,
    pub light: Option<Arc<light::LightSetup>>,
    pub view: view::View,
}
