//! Keeps what has been read from files and arrays, for when a case is read again after a change. A
//! file may have gone or changed by then, and a large one takes long.

use std::any::Any;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use crate::device::lock;
use crate::error::Result;

/// The values, by the dotted key below which lies all that they depend on.
#[derive(Debug, Default)]
pub(super) struct Readings(Mutex<BTreeMap<String, Arc<dyn Any + Send + Sync>>>);

impl Readings {
    pub fn get_or_read<T: Any + Clone + Send + Sync>(
        &self,
        key: &str,
        read: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        if let Some(value) = lock(&self.0).get(key).and_then(|own| own.downcast_ref::<T>()) {
            return Ok(value.clone());
        }
        let value = read()?;
        lock(&self.0).insert(key.to_owned(), Arc::new(value.clone()));
        Ok(value)
    }

    pub fn has(&self, key: &str) -> bool {
        lock(&self.0).contains_key(key)
    }

    /// Those that do not depend on these keys.
    pub fn without(&self, changed: &[String]) -> Self {
        let mut kept = lock(&self.0).clone();
        kept.retain(|key, _| !changed.iter().any(|own| holds(own, key) || holds(key, own)));
        Self(kept.into())
    }
}

fn holds(outer: &str, inner: &str) -> bool {
    inner.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
}
