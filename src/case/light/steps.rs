//! Steps from several files, such as those that the threads of Geant4 write.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use crate::case::context::Context;
use crate::case::definition::Value;
use crate::error::{Error, Result};
use crate::io::input;
use crate::io::table::NumericTable;
use crate::photon::Step;
use crate::setup::require_at;

/// A file or an input of exactly that name comes first.
pub(super) fn is_pattern<K>(context: &Context<'_>, name: Value<'_, K>) -> bool {
    name.text().is_ok_and(|text| {
        text.contains(['*', '?', '['])
            && !context.has_data(text)
            && !context.inputs.folder.join(text).exists()
    })
}

/// In alphabetical order.
fn paths_of(context: &Context<'_>, name: Value<'_, String>) -> Result<Vec<PathBuf>> {
    let (folder, text) = (&context.inputs.folder, name.text()?);
    if !is_pattern(context, name) {
        return name.location.wrap(input::locate(folder, text)).map(|path| vec![path]);
    }
    let escaped = PathBuf::from(glob::Pattern::escape(&folder.to_string_lossy()));
    let pattern = name.location.wrap(input::locate(&escaped, text))?;
    let found = glob::glob(&pattern.to_string_lossy());
    let found = found
        .map_err(|cause| name.location.error(format_args!("this is no pattern: {}", cause.msg)))?;
    let paths =
        found.map(|own| own.map_err(|cause| Error::unreadable(cause.path(), cause.error())));
    let paths: Vec<PathBuf> = name.location.wrap(paths.collect())?;
    require_at!(name, !paths.is_empty(), "no file matches {}", folder.join(text).display());
    Ok(paths)
}

/// A file may have no rows, as that of a thread which got no event.
pub(super) fn read_step_files(
    context: &Context<'_>,
    names: &[Value<'_, String>],
    ignored: &[&str],
) -> Result<Vec<Step>> {
    let (mut all, mut seen, mut file_of_event) = (Vec::new(), HashSet::new(), HashMap::new());
    let mut has_warned = false;
    for &name in names {
        for path in paths_of(context, name)? {
            let is_new = seen.insert(path.canonicalize().unwrap_or(path.clone()));
            require_at!(
                name,
                is_new,
                "{} is named twice, so its light would count twice",
                path.display()
            );
            let warn = &|warning| context.warn(name.location, warning);
            let numbers = NumericTable::read(&path, Step::columns(ignored).or_empty(), warn);
            let steps = name.location.wrap(numbers.and_then(|own| Step::of_table(&own)))?;
            let is_shared =
                |step: &&Step| *file_of_event.entry(step.event).or_insert(seen.len()) != seen.len();
            if let Some(step) = steps.iter().find(is_shared).filter(|_| !has_warned) {
                has_warned = true;
                warn(format!(
                    "event {} is in {} and in an earlier file, and their steps are one event; separate runs need their own event numbers",
                    step.event,
                    path.display()
                ));
            }
            all.extend(steps);
            context.notes.borrow_mut().files.push(path);
        }
    }
    context.fact("steps", format!("{} from {} files", all.len(), seen.len()));
    Ok(all)
}
