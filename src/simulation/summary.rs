//! The figures of a simulation.

use std::fmt;
use std::sync::Arc;

use serde_json::Value as Json;

use super::log::Topic;
use super::sink::Sink;
use super::state::Simulation;
use super::stepping::Until;
use crate::error::{Error, Result};

/// What `summary.json` holds. It prints as that file does.
#[derive(Clone, Debug)]
pub struct Summary {
    figures: Json,
    /// The resolved case may be large, and is the same in many summaries.
    case: Arc<Json>,
}

impl Summary {
    /// The number at a dotted key, such as `light.fate.detected` or `flow.mean_velocity.0`.
    pub fn number(&self, key: &str) -> Option<f64> {
        self.at(key)?.as_f64()
    }

    /// The list of numbers at a dotted key, such as `flow.mean_velocity`.
    pub fn numbers(&self, key: &str) -> Option<Vec<f64>> {
        self.at(key)?.as_array()?.iter().map(Json::as_f64).collect()
    }

    /// The text at a dotted key, such as `flow.stopped_by`.
    pub fn text(&self, key: &str) -> Option<&str> {
        self.at(key)?.as_str()
    }

    /// The keys of the table at a dotted key, such as `flow.bodies`. The empty key is the top table.
    pub fn keys(&self, key: &str) -> Option<Vec<&str>> {
        let table = if key.is_empty() { &self.figures } else { self.at(key)? };
        let keys = table.as_object()?.keys().map(String::as_str);
        Some(keys.chain(key.is_empty().then_some("case")).collect())
    }

    /// The reasons to doubt the result.
    pub fn warnings(&self) -> impl Iterator<Item = &str> {
        self.figures["warnings"].as_array().into_iter().flatten().filter_map(Json::as_str)
    }

    pub(crate) fn json(&self) -> Json {
        let mut all = self.figures.clone();
        all["case"] = Json::clone(&self.case);
        all
    }

    fn at(&self, key: &str) -> Option<&Json> {
        let mut parts = key.split('.').peekable();
        let top = parts.next_if_eq(&"case").map_or(&self.figures, |_| &self.case);
        parts.try_fold(top, |value, part| {
            value.get(part).or_else(|| value.get(part.parse::<usize>().ok()?))
        })
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:#}", self.json())
    }
}

impl<S: Sink> Simulation<S> {
    /// Does all that the case asks: advances the flow to its stop, and then traces the light.
    pub fn run(&mut self) -> Result<Summary> {
        if self.flow.is_some() {
            self.advance(Until::Stop)?;
            self.summary()?;
        }
        if self.light.is_some() {
            self.final_photographs()?;
            self.trace()?;
        }
        self.summary()
    }

    /// The figures and the warnings of the flow as it is now, and of the last trace.
    ///
    /// Its `status` is `done` if the flow has met its stop and the light has been traced through it, and
    /// `unfinished` otherwise.
    pub fn summary(&mut self) -> Result<Summary> {
        let mut is_done = self.light.as_ref().is_none_or(|light| light.results.is_some());
        self.warnings.forget(Topic::OutdatedTrace);
        if let Some(light) = self.light.as_ref().filter(|light| light.is_outdated(self.steps())) {
            let step = light.traced_at;
            self.warnings.log(Topic::OutdatedTrace, &mut self.sink).warn(format_args!(
                "the light was traced through the flow at step {step}, which has advanced since; call `trace` again"
            ));
            is_done = false;
        }
        if let Some(is_stale) = self.flow.as_ref().map(|flow| flow.summary.is_none()) {
            is_done &= self.stopped_by()?.is_some();
            if is_stale {
                self.warnings.forget(Topic::Flow);
                self.with_flow(|flow, log| flow.summarize(log))?;
            }
        }
        Ok(self.assemble(if is_done { "done" } else { "unfinished" }, None))
    }

    /// The figures that were known before an error, and that error. This asks nothing of a device.
    pub fn summary_after(&self, error: &Error) -> Summary {
        let status = match error {
            Error::Diverged { .. } => "diverged",
            Error::Interrupted(_) => "interrupted",
            _ => "failed",
        };
        self.assemble(status, Some(error))
    }

    fn assemble(&self, status: &str, error: Option<&Error>) -> Summary {
        let mut summary = self.heading.clone();
        summary["status"] = status.into();
        if let Some(figures) = self.flow.as_ref().and_then(|flow| flow.summary.as_ref()) {
            summary["flow"] = figures.clone();
        }
        if let Some(figures) = self.light.as_ref().and_then(|light| light.unfinished.as_ref()) {
            summary["light"] = figures.clone();
        }
        if let Some(results) = self.light.as_ref().and_then(|light| light.results.as_ref()) {
            summary["light"] = results.summary.clone();
            if self.cluster.ranks().leads() {
                summary["seed"] = results.seed.into();
            }
        }
        if let Some(error) = error {
            summary["error"] = error.to_string().into();
        }
        summary["seconds"] = self.started.elapsed().as_secs_f64().into();
        summary["warnings"] = self.warnings.iter().map(|warning| warning.1).collect();
        Summary { figures: summary, case: self.setup.resolved.clone() }
    }
}
