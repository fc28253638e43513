//! Works out which material lies on the sides of each part that does not say.

use bytemuck::{Pod, Zeroable};
use glam::DVec3;
use rayon::prelude::*;

use super::facets::ROUNDING;
use super::geometry::Geometry;
use super::record::NONE;
use super::tables::Catalogue;
use super::{Body, Rays};
use crate::device::Device;
use crate::error::Result;

/// The material around all bodies has this index.
pub(super) const SURROUNDING: i32 = 0;

/// No axis or diagonal, so that a ray along it is unlikely to run along a face.
const LOOKOUT: DVec3 =
    DVec3::new(0.801_783_725_737_273, 0.537_194_096_243_973, 0.261_869_336_513_937);

/// `Sides` in `cl/photon/propagate.cl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Sides {
    inside: i32,
    outside: i32,
    surface: i32,
    unused: i32,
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
            unused: 0,
        })
    };
    bodies.iter().map(|body| body.parts.iter().map(&mut of_part).collect()).collect()
}

/// The sides of each part of each solid.
///
/// A ray from a part's farthest vertex in some direction sees what surrounds the part. It can only
/// meet parts that reach farther still, so those are settled first.
pub(super) fn resolve(
    device: &Device,
    geometry: &Geometry,
    bodies: &[Body],
    named: &[Vec<Sides>],
) -> Result<Vec<Sides>> {
    let (mut sides, mut first_sides, mut unsettled) = (Vec::new(), Vec::new(), Vec::new());
    for (body, named) in bodies.iter().zip(named) {
        for place in body.places() {
            first_sides.push(sides.len());
            for (part, &own) in body.parts.iter().zip(named) {
                if own.outside == NONE {
                    unsettled.push((sides.len(), place, &part.mesh));
                }
                sides.push(own);
            }
        }
    }
    let mut lookouts: Vec<(usize, DVec3)> = (unsettled.into_par_iter())
        .map(|(index, place, mesh)| {
            let toward = place.0.matrix3.transpose() * LOOKOUT;
            let vertices =
                mesh.vertices().iter().map(|&vertex| (toward.dot(vertex.into()), vertex));
            let farthest = vertices.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default().1;
            (index, place.apply(farthest).into())
        })
        .collect();
    lookouts.sort_by(|a, b| b.1.dot(LOOKOUT).total_cmp(&a.1.dot(LOOKOUT)));

    let clear = 2.0 * ROUNDING * geometry.extent * LOOKOUT;
    let rays = Rays::upload(device, lookouts.len(), |n| Ok((lookouts[n].1 + clear, LOOKOUT)))?;
    rays.cast_in(geometry)?.run(1)?;
    for (&(index, _), seen) in lookouts.iter().zip(rays.results.to_vec()?) {
        let around = usize::try_from(seen.solid).map_or(SURROUNDING, |solid| {
            let met = sides[first_sides[solid] + seen.part()];
            // Only a part that coincides with this one can still be unsettled.
            if seen.front() { met.outside } else { met.inside }.max(SURROUNDING)
        });
        let own = &mut sides[index];
        own.outside = around;
        own.inside = if own.inside == NONE { around } else { own.inside };
    }
    Ok(sides)
}
