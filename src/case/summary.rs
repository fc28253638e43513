//! The figures of a finished run.

use std::fmt;

use serde_json::Value as Json;

/// What `summary.json` holds. It prints as that file does.
#[derive(Clone, Debug)]
pub struct Summary(pub(super) Json);

impl Summary {
    /// The number at a dotted key, such as `light.fate.detected` or `flow.mean_velocity.0`.
    pub fn number(&self, key: &str) -> Option<f64> {
        self.at(key)?.as_f64()
    }

    /// The text at a dotted key, such as `flow.stopped_by`.
    pub fn text(&self, key: &str) -> Option<&str> {
        self.at(key)?.as_str()
    }

    /// The reasons to doubt the result.
    pub fn warnings(&self) -> impl Iterator<Item = &str> {
        self.0["warnings"].as_array().into_iter().flatten().filter_map(Json::as_str)
    }

    fn at(&self, key: &str) -> Option<&Json> {
        key.split('.').try_fold(&self.0, |value, part| {
            value.get(part).or_else(|| value.get(part.parse::<usize>().ok()?))
        })
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:#}", self.0)
    }
}
