//! Lists and opens devices.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::sync::{Mutex, PoisonError};

use pyo3::prelude::*;
use schlieren::Result;
use schlieren::cluster::Cluster;
use schlieren::device::{self, Device, DeviceInfo};

use crate::worker::Worker;

/// A device stays open, so that later simulations find its kernels compiled.
static OPEN: Mutex<BTreeMap<usize, Device>> = Mutex::new(BTreeMap::new());

/// `None` is every GPU, and no index at all is the default device.
pub fn cluster(indices: Option<Vec<usize>>) -> Result<Cluster> {
    let indices = match indices {
        Some(indices) if indices.is_empty() => vec![device::preferred_index()?],
        Some(indices) => indices,
        None => device::best_indices()?,
    };
    let mut open = OPEN.lock().unwrap_or_else(PoisonError::into_inner);
    let devices = indices.into_iter().map(|index| match open.entry(index) {
        Entry::Occupied(known) => Ok(known.get().clone()),
        Entry::Vacant(slot) => Ok(slot.insert(Device::open(index)?).clone()),
    });
    Cluster::new(devices.collect::<Result<Vec<_>>>()?)
}

/// Gives the idle memory of some devices back when it is dropped, since other libraries in the
/// process may need it.
pub struct PoolGuard(pub Cluster);

impl Drop for PoolGuard {
    fn drop(&mut self) {
        self.0.devices().iter().for_each(Device::release_pool);
    }
}

type Description = (usize, String, String, String, u64, bool);

/// The index, the name, the kind, the platform and the memory of each, and whether it is the default.
#[pyfunction]
pub fn devices(observer: &Bound<'_, PyAny>) -> PyResult<Vec<Description>> {
    Worker::<()>::spawn(None)?.call(observer, |_, _| {
        let (all, preferred) = (device::list()?, device::preferred_index()?);
        let describe = |DeviceInfo { index, name, kind, platform, memory, .. }| {
            (index, name, kind.to_string(), platform, memory, index == preferred)
        };
        Ok(all.into_iter().map(describe).collect())
    })
}
