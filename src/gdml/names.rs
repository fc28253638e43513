//! The names by which the elements of a file refer to each other, and those that results have.

use std::cell::Cell;
use std::collections::HashMap;

use super::document::Node;
use crate::error::{Result, suggestion};

/// A name without the address that Geant4 appends when it writes a file, such as `0x7f3a10`, and
/// without what follows that. The end of `tile_10x10` is no address.
pub(super) fn without_address(name: &str) -> &str {
    let is_address = |&at: &usize| {
        let (before, rest) = (&name[..at], &name[at + 2..]);
        let digits = rest.bytes().take_while(u8::is_ascii_hexdigit).count();
        let is_size =
            before.ends_with(|own: char| own.is_ascii_digit()) && rest.parse::<u32>().is_ok();
        at > 0 && (digits >= 6 || (digits > 0 && digits == rest.len() && !is_size))
    };
    &name[..name.match_indices("0x").map(|own| own.0).find(is_address).unwrap_or(name.len())]
}

/// Whether a user means this name, with or without its address.
pub(super) fn is_called(name: &str, wanted: &str) -> bool {
    name == wanted || without_address(name) == wanted
}

/// Things of one kind by their names. As in Geant4, a name that is given twice means the first. A
/// module's own things come before those of other files.
pub(super) struct Named<T> {
    what: &'static str,
    by_name: HashMap<String, Vec<(usize, T)>>,
    /// Each hint compares all names, and a solid that fails is no error until it is placed.
    hints_left: Cell<usize>,
}

impl<T> Named<T> {
    pub fn new(what: &'static str) -> Self {
        Self { what, by_name: HashMap::new(), hints_left: 20.into() }
    }

    /// Returns whether the name is new in that module.
    pub fn insert(&mut self, module: usize, name: String, thing: T) -> bool {
        let all = self.by_name.entry(name).or_default();
        let is_new = all.iter().all(|own| own.0 != module);
        all.extend(is_new.then_some((module, thing)));
        is_new
    }

    pub fn get(&self, module: usize, name: &str) -> Option<&T> {
        let all = self.by_name.get(name)?;
        all.iter().find(|own| own.0 == module).or(all.first()).map(|own| &own.1)
    }

    /// The thing that an attribute names.
    pub fn referred(&self, module: usize, node: &Node<'_>, attribute: &str) -> Result<&T> {
        let name = node.name(attribute)?;
        self.get(module, &name).ok_or_else(|| {
            let hint = match self.hints_left.replace(self.hints_left.get().saturating_sub(1)) {
                0 => String::new(),
                _ => format!("; {}", hint(&name, self.by_name.keys().map(String::as_str))),
            };
            node.error(format_args!("no {} `{name}` is defined before it{hint}", self.what))
        })
    }
}

/// Suggests a name, and lists them only if they are few.
pub(crate) fn hint<'a>(wanted: &str, names: impl Iterator<Item = &'a str>) -> String {
    const MOST_LISTED: usize = 30;
    let mut names = Vec::from_iter(names);
    names.sort_unstable();
    names.dedup();
    let hint = suggestion(wanted, &names);
    let is_long = names.len() > MOST_LISTED && hint.matches('`').count() > 2;
    if is_long { format!("none of the {} is like it", names.len()) } else { hint }
}
