//! Finds the material on each side of each part by containment tests, and checks the materials that
//! a part names.

use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;

use super::body::{Body, Part};
use super::instances::Geometry;
use super::overlaps::ContactSearch;
use super::placed_parts::{PartMesh, PlacedPart, PlacedParts, winding_number};
use crate::error::{Result, require};
use crate::photon::optics::TableIndex;
use crate::photon::record::NONE;

/// The material around all bodies has this index.
pub(super) const SURROUNDING: i32 = 0;

/// `Sides` in `cl/photon/geometry/scene.cl`.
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
pub(super) fn named_sides<'a>(
    bodies: &'a [Body],
    table_index: &mut TableIndex<'a>,
) -> Result<Vec<Vec<Sides>>> {
    let mut of_part = |part: &'a Part| {
        Ok(Sides {
            inside: part.inside.as_ref().map_or(Ok(NONE), |m| table_index.material(m))?,
            outside: part.outside.as_ref().map_or(Ok(NONE), |m| table_index.material(m))?,
            surface: part.surface.as_ref().map_or(Ok(NONE), |s| table_index.surface(s))?,
            contact: 0.0,
            volume: 0.0,
        })
    };
    bodies.iter().map(|body| body.parts.iter().map(&mut of_part).collect()).collect()
}

/// The sides of each part of each solid.
pub(super) fn resolve_sides(
    geometry: &Geometry,
    bodies: &[Body],
    named: &[Vec<Sides>],
    table_index: &TableIndex<'_>,
) -> Result<Vec<Sides>> {
    let part_meshes = PartMesh::all(bodies);
    let placed = PlacedParts::new(bodies, &part_meshes);
    let contacts = ContactSearch { placed: &placed, geometry };
    let gaps = contacts.gaps()?;
    let copies = bodies.iter().zip(named).map(|(body, named)| named.repeat(body.places().len()));
    let named: Vec<Sides> = copies.flatten().collect();

    let resolve_part = |(index, item): (usize, &PlacedPart<'_>)| {
        let (mut own, PartMesh { closed, has_material, volume, .. }) = (named[index], item.part);
        if table_index.is_like_ambient(own.outside)
            && surrounding(&contacts, &named, index) == SURROUNDING
        {
            own.outside = SURROUNDING;
        }
        if *closed || !has_material {
            let around = surrounding(&contacts, &named, index);
            require!(
                [NONE, around].contains(&own.outside),
                "{} names {} as its outside, but lies in {}",
                item.name(),
                table_index.title(own.outside),
                table_index.title(around)
            );
            (own.outside, own.inside) =
                (around, if own.inside == NONE { around } else { own.inside });
        }
        let volume = (*volume as f32).max(f32::MIN_POSITIVE);
        Ok(Sides {
            contact: gaps[index] as f32,
            volume: if *has_material { volume } else { -volume },
            ..own
        })
    };
    placed.items.par_iter().enumerate().map(resolve_part).collect::<Vec<_>>().into_iter().collect()
}

/// The material that a part lies in, found by a ray from just inside it. That is the material of
/// the smallest closed part around it, unless the ray first hits an open part, which names both its
/// sides.
fn surrounding(contacts: &ContactSearch<'_>, named: &[Sides], index: usize) -> i32 {
    let (items, own) = (&contacts.placed.items, &contacts.placed.items[index]);
    let area = |&t: &usize| {
        let [a, b, c] = own.part.mesh.corners(t);
        (b - a).cross(c - a).length_squared()
    };
    let largest =
        (0..own.part.mesh.triangles().len().min(64)).max_by(|a, b| area(a).total_cmp(&area(b)));
    let Some(start) = largest.and_then(|t| contacts.beneath(own, t)) else { return SURROUNDING };

    let (mut parent, mut within, mut ahead) = (None::<usize>, 0, Vec::new());
    for other in
        contacts.placed.along_probe(start).into_iter().filter(|&n| items[n].part.has_material)
    {
        let (part, crossings) = (items[other].part, items[other].crossings(start));
        let larger = !own.part.closed || part.volume > own.part.volume * (1.0 - 1e-6);
        let encloses = part.closed && winding_number(&crossings) > 0 && other != index && larger;
        if encloses && parent.is_none_or(|known| part.volume < items[known].part.volume) {
            parent = Some(other);
        }
        within += if part.closed && !encloses { winding_number(&crossings) } else { 0 };
        ahead.extend(
            crossings.into_iter().map(|(distance, enters)| (distance, enters, other, encloses)),
        );
    }
    ahead.sort_by(|a, b| a.0.total_cmp(&b.0));
    for (_, enters, other, _) in ahead.into_iter().take_while(|crossing| !crossing.3) {
        if items[other].part.closed {
            within += if enters { 1 } else { -1 };
        } else if within == 0 {
            return if enters { named[other].outside } else { named[other].inside };
        }
    }
    let inside = |sides: Sides| if sides.inside == NONE { sides.outside } else { sides.inside };
    parent.map_or(SURROUNDING, |parent| inside(named[parent]))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::photon::Scene;
    use crate::schedule::layout::{assert_shared, layout};

    #[test]
    fn the_device_lays_out_sides_as_the_host_does() {
        assert_shared(
            Scene::empty().source().include("photon/geometry/scene.cl"),
            &[layout!(Sides as "Sides" { inside, outside, surface, contact, volume })],
        );
    }
}
