//! Long lists that threads make in parts.

use rayon::prelude::*;

/// Concatenates lists.
pub fn joined<T: Copy + Send + Sync>(parts: Vec<Vec<T>>) -> Vec<T> {
    let mut parts = parts.into_iter();
    let mut all = parts.next().unwrap_or_default();
    append(&mut all, parts.collect());
    all
}

/// Appends lists on all threads, because touching new memory takes longer than finding them.
pub fn append<T: Copy + Send + Sync>(all: &mut Vec<T>, parts: Vec<Vec<T>>) {
    let Some(&any) = parts.iter().find_map(|part| part.first()) else { return };
    let start = all.len();
    all.par_extend(rayon::iter::repeat_n(any, parts.iter().map(Vec::len).sum()));
    let mut rest = &mut all[start..];
    let places = Vec::from_iter(parts.iter().filter_map(|part| rest.split_off_mut(..part.len())));
    places.into_par_iter().zip(parts).for_each(|(place, part)| place.copy_from_slice(&part));
}
