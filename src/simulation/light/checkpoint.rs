//! The checkpoint of a trace, and whether a case may go on from it.
//!
//! It is an `.npz` file of byte arrays: `notes` in JSON, and then the snapshot's as `array_0` and on.
//! A caller may add its own.

use std::collections::BTreeMap;
use std::path::Path;

use ndarray::{Array0, Array1, ArrayView1, arr0};
use serde::{Deserialize, Serialize};

use super::snapshot::Snapshot;
use crate::case::{Case, Checksums};
use crate::error::{Result, invalid, require};
use crate::io::npz::{Npz, NpzReader};
use crate::photon::{EarlierPhotons, Position};
use crate::setup::light::LightSetup;
use crate::simulation::identity::Identity;

const FORMAT: u32 = 1;

/// These keys change no photon that has been traced. `*` matches any name.
const FREE_KEYS: [&str; 15] = [
    "format",
    "title",
    "device",
    "render",
    "light.batch",
    "light.camera",
    "light.checkpoint",
    "light.output.pictures",
    "light.stop",
    "light.tracks",
    "flow.checkpoint",
    "flow.force",
    "flow.output",
    "flow.sparse",
    "flow.storage",
];

/// Nor do these, unless the light acts on a flow.
const GROWING_KEYS: [&str; 2] = ["light.events", "light.source.*.photons"];

/// What a checkpoint knows of its case. The names of the fields are part of the format.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct CaseNotes {
    identity: Identity,
    checksums: Checksums,
    /// The sources' names in order, since that numbers their photons.
    sources: Vec<String>,
    /// The mean of each source's photons in an event, and whether that number is fixed.
    photons: Vec<(f64, bool)>,
    energy_scales: Vec<f64>,
}

#[derive(Serialize, Deserialize)]
struct Notes {
    case: CaseNotes,
    snapshot: Snapshot,
    arrays: usize,
    further: Vec<String>,
}

impl CaseNotes {
    pub fn new(case: &Case, light: &LightSetup) -> Result<Self> {
        Ok(Self {
            identity: Identity::of(case.setup()),
            checksums: case.checksums(),
            sources: light.sources.iter().map(|own| own.name.clone()).collect(),
            photons: light.emission.photons_by_source(),
            energy_scales: light.emission.energy_scales()?,
        })
    }

    /// Writes a checkpoint, with `further` arrays of the caller's.
    pub fn save(
        &self,
        path: &Path,
        snapshot: &Snapshot,
        further: &[(String, Vec<u8>)],
    ) -> Result<()> {
        let notes = Notes {
            case: self.clone(),
            snapshot: snapshot.without_arrays(),
            arrays: snapshot.arrays.len(),
            further: further.iter().map(|own| own.0.clone()).collect(),
        };
        let notes = serde_json::to_vec(&notes).map_err(|cause| invalid!("{cause}"))?;
        let arrays = snapshot.arrays.iter().enumerate().map(|(n, own)| (format!("array_{n}"), own));
        let mut all = arrays.chain(further.iter().map(|own| (own.0.clone(), &own.1)));
        let file = Npz::create_stored(path)?.add("format", &arr0(FORMAT))?;
        let file = file.add("notes", &ArrayView1::from(&notes))?;
        all.try_fold(file, |file, (name, bytes)| file.add(&name, &ArrayView1::from(bytes)))?
            .finish_on_disk()
    }

    /// The first difference that matters, in words.
    fn difference(&self, now: &Self, may_grow: bool) -> Option<String> {
        let free = [&FREE_KEYS[..], if may_grow { &GROWING_KEYS } else { &[] }].concat();
        let changed = now
            .checksums
            .iter()
            .find(|own| self.checksums.get(own.0).is_some_and(|sum| sum != own.1));
        (self.identity.difference(&now.identity, &free))
            .or(changed.map(|own| format!("{} has changed", own.0)))
            .or((self.sources != now.sources)
                .then(|| "the sources are in another order".to_owned()))
    }
}

/// A checkpoint that has been found to be of the present case.
pub(crate) struct ResumedTrace {
    pub(super) snapshot: Snapshot,
    /// The arrays that its writer has added.
    pub further: BTreeMap<String, Vec<u8>>,
}

fn read_bytes(file: &mut NpzReader, name: &str) -> Result<Vec<u8>> {
    // There is no size limit, so that whatever was saved can be opened.
    let array: Array1<u8> = file.npy(name, u64::MAX - 1)?.typed()?;
    Ok(array.into_raw_vec_and_offset().0)
}

fn read_notes(path: &Path) -> Result<(Notes, NpzReader)> {
    let name = path.display();
    require!(
        path.exists(),
        "there is no {name} to resume from; a run writes it if it has [light.checkpoint] or is interrupted"
    );
    let mut file = NpzReader::open(path)?;
    let foreign = || invalid!("{name} is no checkpoint of light");
    require!(file.names().iter().any(|own| own == "notes"), "{}", foreign());
    let format: Array0<u32> = file.npy("format", 1 << 10)?.typed()?;
    require!(
        format[()] == FORMAT,
        "{name} has format {format}, and this version reads format {FORMAT}"
    );
    let notes = serde_json::from_slice(&read_bytes(&mut file, "notes")?).map_err(|_| foreign())?;
    Ok((notes, file))
}

impl ResumedTrace {
    /// How the flow of a case differs from the one through which a checkpoint's light was traced.
    pub fn change_of_flow(case: &Case, path: &Path) -> Option<String> {
        let others = ["light", "material", "surface", "border", "body", "field", "gdml"];
        let before = read_notes(path).ok()?.0.case.identity;
        before.difference(&Identity::of(case.setup()), &[&FREE_KEYS[..], &others].concat())
    }

    pub fn open(case: &Case, light: &LightSetup, path: &Path) -> Result<Self> {
        let (name, (notes, mut file)) = (path.display(), read_notes(path)?);
        let (Notes { case: before, mut snapshot, arrays, further }, now) =
            (notes, CaseNotes::new(case, light)?);
        let refusal = |cause: String| {
            invalid!(
                "{name} belongs to another case: {cause}. Undo that, or remove that file and start the light anew"
            )
        };
        let may_grow = !case.setup().flow.as_ref().is_some_and(|flow| flow.uses_light());
        before.difference(&now, may_grow).map_or(Ok(()), |cause| Err(refusal(cause)))?;
        if before.photons != now.photons {
            add_photons(&mut snapshot, [&before, &now], light)
                .map_err(|cause| refusal(cause.to_string()))?;
        }
        let reached = snapshot
            .earlier
            .as_ref()
            .map_or(snapshot.position, |own| Position { event: own.events, photon: 0 });
        let events = light.emission.event_range().end;
        require!(
            reached <= Position { event: events, photon: 0 },
            "{name} has reached into {} events, and `light.events` is {events}; raise that",
            reached.event + u32::from(reached.photon > 0)
        );
        let mut bytes = |name: &str| read_bytes(&mut file, name);
        snapshot.arrays =
            (0..arrays).map(|n| bytes(&format!("array_{n}"))).collect::<Result<_>>()?;
        let further = further.into_iter().map(|name| bytes(&name).map(|own| (name, own)));
        Ok(Self { snapshot, further: further.collect::<Result<_>>()? })
    }
}

/// Prepares a snapshot for sources whose `photons` have changed.
fn add_photons(
    snapshot: &mut Snapshot,
    [before, now]: [&CaseNotes; 2],
    light: &LightSetup,
) -> Result<()> {
    let fixed = |notes: &CaseNotes| -> Option<Vec<u64>> {
        notes.photons.iter().map(|&(count, is_fixed)| is_fixed.then_some(count as u64)).collect()
    };
    let Some((old, new)) = fixed(before).zip(fixed(now)) else {
        return Err(invalid!(
            "`photons` can change only if all sources are lamps with a fixed number; raise `light.events` instead"
        ));
    };
    let Position { event, photon } = snapshot.position;
    // The photons of a lone source in its first event simply go on.
    if event == 0
        && snapshot.earlier.is_none()
        && light.map.is_none()
        && matches!(new[..], [all] if all > photon)
    {
        return Ok(());
    }
    require!(
        old.iter().zip(&new).all(|(old, new)| old <= new),
        "a source has fewer `photons` than it had"
    );
    require!(
        light.daq.is_none() && light.map.is_none(),
        "photons cannot be added to events that a DAQ or a light map has counted"
    );
    require!(
        photon == 0 && snapshot.earlier.is_none(),
        "`photons` can change only once its events are finished"
    );
    let mut scales = before.energy_scales.iter().zip(&now.energy_scales);
    require!(
        !light.scores_power() || scales.all(|(old, new)| (old / new - 1.0).abs() < 1e-6),
        "the power of each photon would change, unless all sources' `photons` grow by one factor"
    );
    snapshot.totals.is_renumbered |= event > 0 && new.len() > 1;
    snapshot.earlier = Some(EarlierPhotons { events: event, photons: old }).filter(|_| event > 0);
    snapshot.position = Position::default();
    Ok(())
}
