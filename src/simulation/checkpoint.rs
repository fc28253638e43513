//! What a simulation keeps in a checkpoint beside the lattice, and whether a case may resume it.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use super::flow::{Acoustics, Restart, SteadyTest, SurfaceSums};
use super::identity::Identity;
use super::sink::Sink;
use super::state::{Simulation, lacks};
use crate::cluster::Ranks;
use crate::error::{Error, Result, invalid, require};
use crate::lattice::Checkpoint;
use crate::output::{SavedSeries, WrittenSteps, csv_header, csv_row, read_csv_rows};
use crate::setup::Setup;
use crate::setup::flow::FlowSetup;

/// These keys affect neither the flow nor its series, so they may change on resuming. `*` matches
/// any name.
const FREE_KEYS: [&str; 20] = [
    "light.bands",
    "light.checkpoint",
    "light.far_field",
    "light.irradiance",
    "light.sensitivity",
    "light.camera",
    "light.output",
    "light.grid",
    "flow.tracers.inactivation",
    "light.tracks",
    "render",
    "title",
    "device",
    "flow.stop",
    "flow.storage",
    "flow.sparse",
    "flow.output",
    "flow.checkpoint",
    "flow.force.*.after",
    "format",
];

/// These keys may change too, unless light acts on the flow.
const OPTICAL_KEYS: [&str; 6] =
    ["light", "material", "surface", "field", "flow.material", "flow.depth"];

/// The state of the output before the checkpoint's step was recorded.
#[derive(Default)]
pub(crate) struct OutputState {
    /// Each series, by its file's name.
    pub series: BTreeMap<String, SavedSeries>,
    /// The steps that each `.pvd` file lists.
    pub written: BTreeMap<String, Vec<WrittenSteps>>,
}

/// A line of JSON, followed by the steady test's samples and each surface's sums as raw `f64`. The
/// fields' names are part of the checkpoint format.
#[derive(Serialize, Deserialize)]
struct Notes {
    #[serde(flatten)]
    identity: Identity,
    fingerprints: BTreeMap<String, u32>,
    series: BTreeMap<String, SavedSeries>,
    written: BTreeMap<String, Vec<WrittenSteps>>,
    #[serde(rename = "watch")]
    steady_test: Option<SteadyTest>,
    #[serde(default)]
    acoustics: Acoustics,
    /// Whether the light that acts on the flow was interrupted in the checkpoint's step.
    #[serde(default)]
    light_is_due: bool,
    #[serde(default)]
    surfaces: Vec<SurfaceSums>,
    /// The values that keys of the flow were given while it ran.
    #[serde(default)]
    changes: BTreeMap<String, Json>,
}

impl Notes {
    fn new(setup: &Setup, flow: &FlowSetup) -> Result<Self> {
        let mut fingerprints = BTreeMap::new();
        for body in &flow.bodies {
            fingerprints.insert(format!("body `{}`", body.name), body.fingerprint()?);
        }
        for kernel in &flow.kernels {
            fingerprints.insert(
                format!("kernel `{}`", kernel.name),
                kernel.fingerprint(&flow.grid.scales)?,
            );
        }
        let acting = setup.light.iter().filter(|_| flow.uses_light());
        for field in acting.flat_map(|light| &light.user_fields) {
            let bytes: Vec<u8> =
                field.values.iter().flat_map(|value| value.to_le_bytes()).collect();
            fingerprints.insert(format!("field `{}`", field.name), crc32fast::hash(&bytes));
        }
        Ok(Self {
            identity: Identity::of(setup),
            fingerprints,
            series: BTreeMap::new(),
            written: BTreeMap::new(),
            steady_test: None,
            acoustics: Acoustics::default(),
            light_is_due: false,
            surfaces: Vec::new(),
            changes: BTreeMap::new(),
        })
    }

    fn encode(&self) -> Vec<u8> {
        let samples = self.steady_test.iter().flat_map(|test| &test.samples);
        let samples = samples.chain(self.surfaces.iter().flat_map(|own| &own.values));
        let line = format!("{}\n", json!(self)).into_bytes();
        line.into_iter().chain(samples.flat_map(|value| value.to_le_bytes())).collect()
    }

    fn decode(bytes: &[u8]) -> Option<Self> {
        let end = bytes.iter().position(|&byte| byte == b'\n')?;
        let mut notes: Self = serde_json::from_slice(&bytes[..end]).ok()?;
        let mut values =
            Vec::from_iter(bytes[end + 1..].as_chunks().0.iter().map(|&b| f64::from_le_bytes(b)));
        for sums in notes.surfaces.iter_mut().rev() {
            sums.values = values.split_off(values.len().checked_sub(sums.length)?);
        }
        if let Some(test) = &mut notes.steady_test {
            test.samples = values;
        }
        Some(notes)
    }

    /// The first difference that matters, in words.
    fn difference(&self, now: &Self, uses_light: bool) -> Option<String> {
        let optical = if uses_light { &[][..] } else { &OPTICAL_KEYS };
        let changed = self.identity.difference(&now.identity, &[&FREE_KEYS[..], optical].concat());
        let reshaped =
            now.fingerprints.iter().find(|&(name, sum)| self.fingerprints.get(name) != Some(sum));
        changed.or(reshaped.map(|(name, _)| format!("a file of the {name} has changed")))
    }
}

/// A checkpoint that has been found to be of the present case.
pub(crate) struct Resumed {
    pub(super) restart: Restart,
    pub(super) light_is_due: bool,
    pub(super) changes: BTreeMap<String, Json>,
    pub output: OutputState,
}

impl Resumed {
    pub fn open(setup: &Setup, path: &Path, ranks: &Ranks) -> Result<Self> {
        let flow = setup.flow.as_ref().ok_or_else(|| lacks("flow"))?;
        let name = path.display();
        require!(
            path.exists(),
            "there is no {name} to resume from; a run writes it if it has [flow.checkpoint] or is interrupted"
        );
        let checkpoint = Checkpoint::open_on(path, ranks)?;
        let steps = checkpoint.steps();
        let notes = Notes::decode(checkpoint.notes())
            .filter(|notes| notes.written.values().flatten().all(|own| own.suits(steps)))
            .filter(|notes| notes.steady_test.iter().all(|test| test.suits(steps)))
            .ok_or_else(|| invalid!("{name} was not written by a case"))?;
        if let Some(difference) = notes.difference(&Notes::new(setup, flow)?, flow.uses_light()) {
            return Err(invalid!(
                "{name} belongs to another case: {difference}. Undo that, or start anew"
            ));
        }
        let Notes {
            series, written, steady_test, acoustics, light_is_due, surfaces, changes, ..
        } = notes;
        Ok(Self {
            restart: Restart {
                checkpoint,
                steady_test,
                acoustics,
                surfaces,
                lost_series: Vec::new(),
            },
            light_is_due,
            changes,
            output: OutputState { series, written },
        })
    }

    pub fn steps(&self) -> u64 {
        self.restart.checkpoint.steps()
    }

    /// Forgets the series whose files are gone from the folder. A file that has changed is an error.
    pub fn find_series_in(&mut self, folder: &Path) -> Result<()> {
        for (name, saved) in &self.output.series {
            if !saved.is_found(&folder.join(name))? {
                self.restart.lost_series.push(name.clone());
            }
        }
        self.output.series.retain(|name, _| !self.restart.lost_series.contains(name));
        Ok(())
    }

    /// The name and the CSV text of each series. A run's are in the files beside its checkpoint.
    pub(super) fn take_series(&mut self, checkpoint: &Path) -> Result<Vec<(String, String)>> {
        let mut texts = Vec::new();
        for (name, saved) in std::mem::take(&mut self.output.series) {
            match saved.into_text(&checkpoint.with_file_name(&name))? {
                Some(text) => texts.push((name, text)),
                None => self.restart.lost_series.push(name),
            }
        }
        Ok(texts)
    }
}

impl<S: Sink> Simulation<S> {
    /// Writes a checkpoint of the flow and its time series, which replaces any file that is there.
    /// Both [`SimulationBuilder::resume`](super::SimulationBuilder::resume) and `--resume` continue
    /// from it with bit-identical results.
    ///
    /// A case without flow needs `[light.checkpoint]`. Its last trace is saved, as far as that got,
    /// but not the hits, which the sink has had.
    pub fn save(&mut self, path: impl AsRef<Path>) -> Result<()> {
        let (path, mut output, now) = (path.as_ref(), OutputState::default(), self.time());
        let make_folder = || {
            let made = path.parent().map_or(Ok(()), fs::create_dir_all);
            made.map_err(|cause| Error::unwritable(path, cause))
        };
        if self.flow.is_none() {
            let save = || {
                let snapshot = self.snapshot()?;
                make_folder().and_then(|()| self.case_notes()?.save(path, &snapshot, &[]))
            };
            return self.cluster.ranks().agree(if self.cluster.ranks().leads() {
                save()
            } else {
                Ok(())
            });
        }
        for series in &self.flow()?.series {
            // The rows of this step are recorded again after resuming.
            let mut text = csv_header(&series.columns);
            self.sink
                .replay(series, &mut |row| text.extend((row[0] < now).then(|| csv_row(row))))?;
            output.series.insert(series.file_name.clone(), SavedSeries::Text(text));
        }
        self.cluster.ranks().agree(make_folder())?;
        self.save_with(path, output)
    }

    /// Like `save`, for a caller that keeps the series and the fields in files.
    pub(crate) fn save_with(&mut self, path: &Path, output: OutputState) -> Result<()> {
        let (setup, OutputState { series, written }) = (self.first_setup.clone(), output);
        let changes = self.changes.clone();
        self.with_flow(|flow, log| {
            // A sample of the steady test that is due must be in the checkpoint.
            flow.stopped_by(log.sink)?;
            let (steady_test, acoustics) = (flow.steady_test.clone(), flow.acoustics.clone());
            let identity = Notes::new(&setup, &flow.setup)?;
            let light_is_due = flow.light_is_due;
            let surfaces = flow.surfaces.iter().map(|own| own.sums.clone()).collect();
            let notes = Notes {
                series,
                written,
                steady_test,
                acoustics,
                light_is_due,
                surfaces,
                changes,
                ..identity
            };
            flow.lattice.save(path, &notes.encode())
        })
    }

    /// Gives the sink the rows of each named CSV text, and then those of this step.
    pub(super) fn restore_series(&mut self, texts: &[(String, String)]) -> Result<()> {
        for series in self.flow.iter().flat_map(|flow| &flow.series) {
            let name = &series.file_name;
            let Some((_, text)) = texts.iter().find(|own| own.0 == *name) else { continue };
            require!(
                text.starts_with(&csv_header(&series.columns)),
                "the checkpoint has other columns for {name}"
            );
            let mut rows = Vec::new();
            read_csv_rows(text.as_bytes(), |row| rows.push(row.to_vec()))
                .map_err(|cause| invalid!("the checkpoint's {name} is damaged: {cause}"))?;
            self.sink.append(series, &rows)?;
        }
        let is_last = self.stopped_by()?.is_some();
        self.record(is_last)
    }
}
