//! Keeps scenes working in which curved parts overlap by less than their facets are short. Such
//! parts were made to fit as facets, and so they get those, with a warning.

use std::collections::BTreeSet;

use super::body::{Body, Part, PartForm};
use super::contact::Overlap;
use super::device_geometry::overlaps_of;
use crate::error::Result;
use crate::mesh::{Form, SEGMENTS, Shape};

/// The bodies with facets on the curved parts that overlap, and the warning. Returns the first
/// overlap as the error if facets do not help.
pub(super) fn with_facets(
    bodies: &[Body],
    mut overlaps: Vec<Overlap>,
) -> Result<(Vec<Body>, String)> {
    let all: BTreeSet<[usize; 2]> = overlaps.iter().flat_map(|own| own.parts).collect();
    let is_curved = |&[body, part]: &[usize; 2]| curved_shape(&bodies[body].parts[part]).is_some();
    let first = overlaps.iter().position(|own| !own.parts.iter().any(is_curved)).unwrap_or(0);
    let Overlap { parts, error } = overlaps.swap_remove(first);
    // One pair is tried first, since the facets of many parts take much memory.
    let alone = |&[body, part]: &[usize; 2]| Body {
        parts: vec![faceted(&bodies[body].parts[part])],
        mothers: None,
        ..bodies[body].clone()
    };
    let pair = || BTreeSet::from(parts).iter().map(alone).collect::<Vec<_>>();
    if !parts.iter().any(is_curved) || !overlaps_of(&pair())?.is_empty() {
        return Err(error);
    }
    let (count, mut changed) = (all.iter().filter(|part| is_curved(part)).count(), bodies.to_vec());
    for [body, part] in all {
        changed[body].parts[part] = faceted(&bodies[body].parts[part]);
    }
    let warning = format!(
        "{error}. As facets they fit, so the curved parts that overlap, {count} in all, get {SEGMENTS} `segments`"
    );
    Ok((changed, warning))
}

fn curved_shape(part: &Part) -> Option<&Shape> {
    let PartForm::Exact(shape) = &part.form else { return None };
    (shape.is_round() && !matches!(shape.form, Form::Boolean(..))).then_some(shape)
}

/// Any other part than a curved one stays as it is.
fn faceted(part: &Part) -> Part {
    match curved_shape(part).and_then(|shape| shape.to_mesh(SEGMENTS).ok()) {
        Some(mesh) => Part { form: Part::new(mesh).form, ..part.clone() },
        None => part.clone(),
    }
}
