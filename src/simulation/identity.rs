//! The keys of a case as a checkpoint keeps them, to recognise that case later.

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::setup::Setup;

/// The names of the fields are part of the checkpoints' formats.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Identity {
    case: Json,
    /// Only keys that either case writes out are compared, so later versions may add defaults.
    given: Vec<Vec<String>>,
}

/// Whether a path is that of a key or lies below it. In the key, `*` matches any name.
pub(super) fn covers(key: &str, path: &[String]) -> bool {
    key.split('.').count() <= path.len()
        && key.split('.').zip(path).all(|(part, own)| part == "*" || part == own)
}

impl Identity {
    pub fn of(setup: &Setup) -> Self {
        Self { case: Json::clone(&setup.resolved), given: setup.given.clone() }
    }

    /// The first key that differs and is not `free`, in words.
    pub fn difference(&self, now: &Self, free: &[&str]) -> Option<String> {
        // Its default follows the storage, which may change.
        let collision = ["flow", "collision"].map(str::to_owned).to_vec();
        let paths = now.given.iter().chain(&self.given).chain([&collision]);
        paths.filter(|path| !free.iter().any(|key| covers(key, path))).find_map(|path| {
            let values =
                [self, now].map(|own| path.iter().try_fold(&own.case, |value, key| value.get(key)));
            let is_same = match values {
                [Some(Json::Object(_)), Some(Json::Object(_))] => true,
                [before, here] => before == here,
            };
            let [before, here] =
                values.map(|own| own.map_or("not set".to_owned(), Json::to_string));
            (!is_same).then(|| format!("`{}` was {before}, and is now {here}", path.join(".")))
        })
    }
}
