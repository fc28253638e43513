//! What a run keeps in its checkpoint beside the lattice, and whether another case may resume it.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use super::Flow;
use super::fields::Written;
use super::ringing::Acoustics;
use super::stop::Watch;
use crate::case::Case;
use crate::case::results::CHECKPOINT;
use crate::cluster::Ranks;
use crate::error::{Result, invalid, require};
use crate::lattice::Checkpoint;
use crate::output::Saved;

/// These leave the flow and its series as they are, so they may change. `*` is any name.
const FREE_KEYS: [&str; 14] = [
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
    "flow.output",
    "flow.checkpoint",
    "flow.force.*.after",
    "format",
];

/// So do these, unless light acts on the flow.
const OPTICAL_KEYS: [&str; 6] =
    ["light", "material", "surface", "field", "flow.material", "flow.depth"];

/// A line of JSON, followed by what the watch for a steady state has seen as raw `f64`.
#[derive(Serialize, Deserialize)]
pub(super) struct Notes {
    case: Json,
    /// Only keys that either case writes out are compared, so later versions may add defaults.
    given: Vec<Vec<String>>,
    fingerprints: BTreeMap<String, u32>,
    /// How far each CSV file has got.
    pub series: BTreeMap<String, Saved>,
    /// The steps that each `.pvd` file lists.
    pub written: BTreeMap<String, Vec<Written>>,
    pub watch: Option<Watch>,
    #[serde(default)]
    pub acoustics: Acoustics,
}

impl Notes {
    pub fn new(case: &Case, flow: &Flow) -> Result<Self> {
        let fingerprints = flow
            .obstacles
            .iter()
            .map(|body| Ok((format!("body `{}`", body.name), body.fingerprint()?)));
        let kernels = flow
            .kernels
            .iter()
            .map(|kernel| Ok((format!("kernel `{}`", kernel.name), kernel.fingerprint())));
        let arrays =
            case.light.iter().filter(|_| flow.is_lit()).flat_map(|light| &light.arrays).map(
                |own| {
                    let bytes: Vec<u8> =
                        own.values.iter().flat_map(|value| value.to_le_bytes()).collect();
                    Ok((format!("field `{}`", own.name), crc32fast::hash(&bytes)))
                },
            );
        Ok(Self {
            case: case.resolved.clone(),
            given: case.given.clone(),
            fingerprints: fingerprints.chain(kernels).chain(arrays).collect::<Result<_>>()?,
            series: BTreeMap::new(),
            written: BTreeMap::new(),
            watch: None,
            acoustics: Acoustics::default(),
        })
    }

    pub fn encode(&self) -> Vec<u8> {
        let seen =
            self.watch.iter().flat_map(|watch| &watch.seen).flat_map(|value| value.to_le_bytes());
        format!("{}\n", json!(self)).into_bytes().into_iter().chain(seen).collect()
    }

    fn decode(bytes: &[u8]) -> Option<Self> {
        let end = bytes.iter().position(|&byte| byte == b'\n')?;
        let mut notes: Self = serde_json::from_slice(&bytes[..end]).ok()?;
        if let Some(watch) = &mut notes.watch {
            watch.seen =
                bytes[end + 1..].as_chunks().0.iter().map(|&b| f64::from_le_bytes(b)).collect();
        }
        Some(notes)
    }

    /// The first difference that matters, in words.
    fn difference(&self, now: &Self, is_lit: bool) -> Option<String> {
        let is_free = |path: &[String]| {
            FREE_KEYS
                .iter()
                .chain(OPTICAL_KEYS.iter().filter(|_| !is_lit))
                .map(|key| key.split('.').collect::<Vec<_>>())
                .any(|free| {
                    path.len() >= free.len()
                        && free.iter().zip(path).all(|(&a, b)| a == "*" || a == b)
                })
        };
        // Its default follows the storage, which may change.
        let collision = ["flow", "collision"].map(str::to_owned).to_vec();
        let changed = now
            .given
            .iter()
            .chain(&self.given)
            .chain([&collision])
            .filter(|path| !is_free(path))
            .find_map(|path| {
                let values = [self, now]
                    .map(|notes| path.iter().try_fold(&notes.case, |value, key| value.get(key)));
                let same = match values {
                    [Some(Json::Object(_)), Some(Json::Object(_))] => true,
                    [before, here] => before == here,
                };
                let [before, here] =
                    values.map(|value| value.map_or("not set".to_owned(), Json::to_string));
                (!same).then(|| format!("`{}` was {before}, and is now {here}", path.join(".")))
            });
        let reshaped =
            now.fingerprints.iter().find(|&(name, sum)| self.fingerprints.get(name) != Some(sum));
        changed.or(reshaped.map(|(name, _)| format!("a file of the {name} has changed")))
    }
}

/// A checkpoint that has been found to be of the present case.
pub(in crate::case) struct Resumed {
    pub(super) checkpoint: Checkpoint,
    pub(super) notes: Notes,
    /// The series whose files are gone.
    pub(super) lost: Vec<String>,
}

impl Resumed {
    pub fn open(case: &Case, folder: &Path, ranks: &Ranks) -> Result<Self> {
        let (path, flow) = (folder.join(CHECKPOINT), case.flow.as_ref());
        let flow =
            flow.ok_or(invalid!("only a flow can be resumed, and the case has no [flow]"))?;
        require!(
            path.exists(),
            "there is no {} to resume from; a run writes it if it has [flow.checkpoint] or is interrupted",
            path.display()
        );
        let (checkpoint, name) = (Checkpoint::open_on(&path, ranks)?, path.display());
        let mut notes = Notes::decode(checkpoint.notes())
            .filter(|notes| {
                notes.written.values().flatten().all(|own| own.suits(checkpoint.steps()))
            })
            .filter(|notes| notes.watch.iter().all(|watch| watch.suits(checkpoint.steps())))
            .ok_or_else(|| invalid!("{name} was not written by a case"))?;
        if let Some(difference) = notes.difference(&Notes::new(case, flow)?, flow.is_lit()) {
            return Err(invalid!(
                "{name} is of another case: {difference}. Undo that, or start anew"
            ));
        }
        let (last, steps) = (flow.stop.last_step().unwrap_or(u64::MAX), checkpoint.steps());
        require!(
            last >= steps,
            "{name} is at step {steps}, past `flow.stop` at step {last}; stop later"
        );
        let mut lost = Vec::new();
        let mut own = notes.series.iter().filter(|_| ranks.leads());
        ranks.agree(own.try_for_each(|(name, saved)| {
            saved
                .is_found(&folder.join(name))
                .map(|is_found| lost.extend((!is_found).then(|| name.clone())))
        }))?;
        notes.series.retain(|name, _| !lost.contains(name));
        Ok(Self { checkpoint, notes, lost })
    }
}
