//! Works out which material lies on the sides of each part, and checks those that it names.

use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;

use super::Body;
use super::atlas::{Atlas, Item, Outline, depth};
use super::contact::Contacts;
use super::geometry::Geometry;
use super::record::NONE;
use super::tables::Catalogue;
use crate::error::{Result, require};

/// The material around all bodies has this index.
pub(super) const SURROUNDING: i32 = 0;

/// `Sides` in `cl/photon/world.cl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Sides {
    inside: i32,
    outside: i32,
    surface: i32,
    pub contact: f32,
    volume: f32,
}

/// The sides that each part of each body names.
pub(super) fn named<'a>(
    bodies: &'a [Body],
    catalogue: &mut Catalogue<'a>,
) -> Result<Vec<Vec<Sides>>> {
    let mut of_part = |part: &'a super::Part| {
        Ok(Sides {
            inside: part.inside.as_ref().map_or(Ok(NONE), |m| catalogue.material(m))?,
            outside: part.outside.as_ref().map_or(Ok(NONE), |m| catalogue.material(m))?,
            surface: part.surface.as_ref().map_or(Ok(NONE), |s| catalogue.surface(s))?,
            contact: 0.0,
            volume: 0.0,
        })
    };
    bodies.iter().map(|body| body.parts.iter().map(&mut of_part).collect()).collect()
}

/// The sides of each part of each solid.
pub(super) fn resolve(
    geometry: &Geometry,
    bodies: &[Body],
    named: &[Vec<Sides>],
    catalogue: &Catalogue<'_>,
) -> Result<Vec<Sides>> {
    let outlines = Outline::all(bodies);
    let atlas = Atlas::new(bodies, &outlines);
    let contacts = Contacts { atlas: &atlas, geometry };
    let gaps = contacts.gaps()?;
    let copies = bodies.iter().zip(named).map(|(body, named)| named.repeat(body.places().len()));
    let named: Vec<Sides> = copies.flatten().collect();

    let settle = |(index, item): (usize, &Item<'_>)| {
        let (mut own, Outline { closed, active, volume, .. }) = (named[index], item.outline);
        if catalogue.is_like_ambient(own.outside)
            && surrounding(&contacts, &named, index) == SURROUNDING
        {
            own.outside = SURROUNDING;
        }
        if *closed || !active {
            let around = surrounding(&contacts, &named, index);
            require!(
                [NONE, around].contains(&own.outside),
                "{} names {} as its outside, but lies in {}",
                item.name(),
                catalogue.title(own.outside),
                catalogue.title(around)
            );
            (own.outside, own.inside) =
                (around, if own.inside == NONE { around } else { own.inside });
        }
        let volume = (*volume as f32).max(f32::MIN_POSITIVE);
        Ok(Sides {
            contact: gaps[index] as f32,
            volume: if *active { volume } else { -volume },
            ..own
        })
    };
    atlas.items.par_iter().enumerate().map(settle).collect::<Vec<_>>().into_iter().collect()
}

/// The material that a part lies in, as a ray from just inside it finds: that of the smallest closed
/// part around it, unless the ray first meets an open one, which names both its sides.
fn surrounding(contacts: &Contacts<'_>, named: &[Sides], index: usize) -> i32 {
    let (items, own) = (&contacts.atlas.items, &contacts.atlas.items[index]);
    let area = |&t: &usize| {
        let [a, b, c] = own.outline.mesh.corners(t);
        (b - a).cross(c - a).length_squared()
    };
    let largest =
        (0..own.outline.mesh.triangles().len().min(64)).max_by(|a, b| area(a).total_cmp(&area(b)));
    let Some(start) = largest.and_then(|t| contacts.beneath(own, t)) else { return SURROUNDING };

    let (mut parent, mut within, mut ahead) = (None::<usize>, 0, Vec::new());
    for other in contacts.atlas.seen_from(start).into_iter().filter(|&n| items[n].outline.active) {
        let (outline, crossings) = (items[other].outline, items[other].crossings(start));
        let larger = !own.outline.closed || outline.volume > own.outline.volume * (1.0 - 1e-6);
        let encloses = outline.closed && depth(&crossings) > 0 && other != index && larger;
        if encloses && parent.is_none_or(|known| outline.volume < items[known].outline.volume) {
            parent = Some(other);
        }
        within += if outline.closed && !encloses { depth(&crossings) } else { 0 };
        ahead.extend(
            crossings.into_iter().map(|(distance, enters)| (distance, enters, other, encloses)),
        );
    }
    ahead.sort_by(|a, b| a.0.total_cmp(&b.0));
    for (_, enters, other, _) in ahead.into_iter().take_while(|crossing| !crossing.3) {
        if items[other].outline.closed {
            within += if enters { 1 } else { -1 };
        } else if within == 0 {
            return if enters { named[other].outside } else { named[other].inside };
        }
    }
    let inside = |sides: Sides| if sides.inside == NONE { sides.outside } else { sides.inside };
    parent.map_or(SURROUNDING, |parent| inside(named[parent]))
}
