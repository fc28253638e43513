//! Decides whether a run may write into a folder, before its set-up and without writing anything.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use super::manifest::{self, Manifest, require_free};
use super::{Folder, growing_file};
use crate::error::{Error, Result, invalid, require};

/// What becomes of the results that are in the folder.
pub(crate) enum ExistingResults {
    Refused,
    Replaced,
    /// The results stay, and the run resumes. It verifies its checkpoints and the hits in them, so it may replace those
    /// files whoever wrote them. It verifies only the start of each series, so it adopts a series that
    /// the manifest does not list, but not one that has been changed since its run.
    Continued {
        verified: Vec<&'static str>,
        series: Vec<String>,
    },
}

/// The files that a run will read and write.
pub(crate) struct Plan<'a> {
    /// The files that it may write. A `*` in the last part is a step, perhaps with a rank.
    pub names: Vec<String>,
    /// The canonical paths of the files that it reads.
    pub inputs: &'a [PathBuf],
    pub earlier: ExistingResults,
    /// Whether other ranks write into the folder too.
    pub has_several_ranks: bool,
}

/// A folder in which a plan can be carried out without losing data. If a run has used it before, it
/// is locked already. Otherwise the first run to open it gets it, so that a set-up that fails
/// leaves nothing behind.
pub(crate) struct Reservation<'a> {
    path: PathBuf,
    plan: &'a Plan<'a>,
    manifest: Option<Manifest>,
}

impl<'a> Reservation<'a> {
    pub fn new(path: &Path, plan: &'a Plan<'a>) -> Result<Self> {
        if cfg!(any(windows, target_os = "macos")) {
            require_distinct_without_case(&plan.names)?;
        }
        let manifest = match open_manifest(path, false) {
            Ok(file) => Some(Manifest::lock(file, path, plan.has_several_ranks)?),
            Err(cause) if cause.kind() == ErrorKind::NotFound => None,
            Err(cause) => return Err(Error::unwritable(path, cause)),
        };
        let reservation = Self { path: path.to_owned(), plan, manifest };
        reservation.require_no_data_loss().map(|()| reservation)
    }

    /// Makes the folder if need be, and removes the results that the plan replaces.
    pub fn open(mut self) -> Result<Folder> {
        let path = self.path.clone();
        let taken = || {
            invalid!(
                "another run has taken {} while this one was set up; choose another folder",
                path.display()
            )
        };
        // The set-up may have taken long, and anything may have happened to the folder meanwhile.
        let is_used = path.join(manifest::FILE).exists();
        self.manifest.take_if(|_| !is_used);
        require!(is_used == self.manifest.is_some(), "{}", taken());
        self.require_no_data_loss()?;
        let create = || {
            fs::create_dir_all(&path).map_err(|cause| Error::unwritable(&path, cause))?;
            let file = open_manifest(&path, true).map_err(|cause| match cause.kind() {
                ErrorKind::AlreadyExists => taken(),
                _ => Error::unwritable(&path, cause),
            })?;
            Manifest::lock(file, &path, self.plan.has_several_ranks)
        };
        let adopted = self.adopted();
        let mut manifest = self.manifest.map_or_else(create, Ok)?;
        if let ExistingResults::Continued { .. } = self.plan.earlier {
            adopted.iter().try_for_each(|name| manifest.adopt(name))?;
            return Ok(Folder::owned(&path, manifest));
        }
        let folder = Folder::owned(&path, manifest);
        folder.clear().map(|()| folder)
    }

    /// The files that the run may replace though no run here wrote them.
    fn adopted(&self) -> Vec<String> {
        let ExistingResults::Continued { verified, series } = &self.plan.earlier else {
            return Vec::new();
        };
        let is_new =
            |name: &&String| self.manifest.iter().flat_map(Manifest::names).all(|own| own != *name);
        series
            .iter()
            .filter(is_new)
            .cloned()
            .chain(verified.iter().map(ToString::to_string))
            .collect()
    }

    fn require_no_data_loss(&self) -> Result<()> {
        let planned: Vec<String> =
            self.plan.names.iter().flat_map(|pattern| self.expand(pattern)).collect();
        let mut replaced: Vec<&String> = self.manifest.iter().flat_map(Manifest::written).collect();
        match &self.plan.earlier {
            ExistingResults::Refused if !replaced.is_empty() => {
                return Err(invalid!(
                    "{} already holds `{}`; choose another folder, or pass --overwrite or --resume",
                    self.path.display(),
                    replaced[0]
                ));
            }
            ExistingResults::Refused | ExistingResults::Replaced => {}
            ExistingResults::Continued { .. } => replaced = planned.iter().collect(),
        }
        for path in replaced.into_iter().map(|name| self.path.join(name)) {
            require!(
                !path.canonicalize().is_ok_and(|own| self.plan.inputs.contains(&own)),
                "{} is an input of the case, and would be lost; move it, or choose another folder",
                path.display()
            );
        }
        let adopted = self.adopted();
        let mut others = planned.iter().filter(|name| !adopted.contains(name));
        others.try_for_each(|name| require_free(&self.path, name, self.manifest.as_ref()))
    }

    /// Returns the pattern itself, and each matching name that has a finished or a temporary file.
    fn expand(&self, pattern: &str) -> Vec<String> {
        let mut names = vec![pattern.to_owned()];
        let Some((start, end)) = pattern.split_once('*') else { return names };
        let (parent, start) = start.split_at(start.rfind('/').map_or(0, |at| at + 1));
        for entry in fs::read_dir(self.path.join(parent)).into_iter().flatten().flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            let name = name.strip_suffix(".partial").unwrap_or(&name);
            if name.strip_prefix(start).and_then(|rest| rest.strip_suffix(end)).is_some_and(is_step)
            {
                names.push(format!("{parent}{name}"));
            }
        }
        names
    }
}

/// The usual file systems of Windows and macOS do not tell capitals from small letters.
fn require_distinct_without_case(names: &[String]) -> Result<()> {
    let mut seen = HashMap::new();
    for name in names {
        let other = *seen.entry(name.to_lowercase()).or_insert(name);
        require!(other == name, "`{other}` and `{name}` are one file on this system; rename one");
    }
    Ok(())
}

fn open_manifest(folder: &Path, is_new: bool) -> io::Result<File> {
    growing_file::options().create_new(is_new).open(folder.join(manifest::FILE))
}

fn is_step(text: &str) -> bool {
    let (step, rank) = text.split_once('_').unwrap_or((text, "0"));
    step.len() >= 9 && [step, rank].iter().all(|number| number.parse::<u64>().is_ok())
}

#[cfg(test)]
mod tests {
    use super::require_distinct_without_case;

    #[test]
    fn results_whose_names_differ_only_in_case_are_found() {
        let names =
            ["probes/a.csv", "forces/a.csv", "probes/a.csv", "probes/A.csv"].map(String::from);
        require_distinct_without_case(&names[..3]).unwrap();
        let message = require_distinct_without_case(&names).unwrap_err().to_string();
        assert!(message.contains("`probes/a.csv` and `probes/A.csv`"), "{message}");
    }
}
