//! Keeps scenes working in which curved parts overlap by less than their facets are short. Such
//! parts were made to fit as facets, and so they get those, with a warning.

use std::collections::BTreeSet;

use super::body::{Body, Part, PartForm};
use super::contacts::Overlap;
use super::device_geometry::overlaps_of;
use crate::error::Result;
use crate::mesh::{Form, SEGMENTS, Shape};

/// The bodies with facets on the curved parts that overlap, and the warning. Returns the first
/// overlap as the error if facets do not help.
pub(super) fn with_facets(bodies: &[Body], overlaps: Vec<Overlap>) -> Result<(Vec<Body>, String)> {
    let all: BTreeSet<[usize; 2]> = overlaps.iter().flat_map(|own| own.parts).collect();
    let is_curved = |&[body, part]: &[usize; 2]| curved_shape(&bodies[body].parts[part]).is_some();
    let (mut overlaps, mut changed) = (overlaps, bodies.to_vec());
    let first = overlaps.iter().position(|own| !own.parts.iter().any(is_curved)).unwrap_or(0);
    let Overlap { parts, error } = overlaps.swap_remove(first);
    let facet = |bodies: &mut [Body], [body, part]: [usize; 2]| {
        let own = &mut bodies[body].parts[part];
        faceted(own).into_iter().for_each(|faceted| *own = faceted);
    };
    // One pair is tried first, since the facets of many parts take much memory.
    let helps = parts.iter().any(is_curved) && {
        parts.into_iter().for_each(|part| facet(&mut changed, part));
        let mut pair = parts
            .map(|[body, part]| Body {
                parts: vec![changed[body].parts[part].clone()],
                ..changed[body].clone()
            })
            .to_vec();
        pair.truncate(if parts[0] == parts[1] { 1 } else { 2 });
        overlaps_of(&pair)?.is_empty()
    };
    if !helps {
        return Err(error);
    }
    let count = all.iter().filter(|part| is_curved(part)).count();
    all.into_iter().for_each(|part| facet(&mut changed, part));
    let warning = format!(
        "{error}. As facets they fit, so the curved parts that overlap, {count} in all, get {SEGMENTS} `segments`"
    );
    Ok((changed, warning))
}

fn curved_shape(part: &Part) -> Option<&Shape> {
    let PartForm::Exact(shape) = &part.form else { return None };
    (shape.is_round() && !matches!(shape.form, Form::Boolean(..))).then_some(shape)
}

fn faceted(part: &Part) -> Option<Part> {
    let mesh = curved_shape(part)?.to_mesh(SEGMENTS).ok()?;
    Some(Part { form: Part::new(mesh).form, ..part.clone() })
}
