//! A body's surface on which the irradiance is scored, and the grid that finds its facets.

use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use glam::DVec3;
use rayon::prelude::*;

use crate::error::{Result, require};
use crate::mesh::{Bounds, vector_area};
use crate::photon::geometry::{ROUNDING, Scene, SceneBuilder, SurfaceCells};
use crate::photon::vector::{float4, with_fourth};

/// The structs of `cl/photon/scoring/irradiance_surface.cl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Facet {
    corners: [[f32; 4]; 3],
    normal: [f32; 4],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct FacetGrid {
    low: [f32; 4],
    per_metre: [f32; 4],
    first_box: u32,
    boxes: u32,
    own_solids: u32,
    own_volumes: u32,
    is_inside: u32,
    missed: u32,
    unused: [u32; 2],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct FacetBox {
    key: u64,
    first: u32,
    count: u32,
}

/// What the kernel reads of all surfaces.
#[derive(Default)]
pub(super) struct FacetTables {
    pub grids: Vec<FacetGrid>,
    pub boxes: Vec<FacetBox>,
    pub lists: Vec<u32>,
    pub facets: Vec<Facet>,
}

/// The surface of a body as polygons, which receives the light that arrives from outside.
/// Neighbouring polygons make up a cell, and have one value.
#[derive(Clone, Debug)]
pub struct BodySurface {
    pub(super) cells: Arc<SurfaceCells>,
    is_inside: bool,
}

impl BodySurface {
    /// The surface of each part and placement of the body with this name. `cell` is the side of a
    /// cell, and by default gives a placement about 2000. A body of voxels is refused.
    pub fn new(scene: &SceneBuilder, body: &str, cell: Option<f64>) -> Result<Self> {
        Ok(Self { cells: Arc::new(scene.surface_cells(body, cell)?), is_inside: false })
    }

    /// Whether it receives the light from within instead, as the walls of a room do. For an open
    /// mesh that is the back.
    #[must_use]
    pub fn inside(self, is_inside: bool) -> Self {
        Self { is_inside, ..self }
    }

    /// The corners of each convex polygon, counter-clockwise as the light sees them.
    pub fn polygons(&self) -> impl ExactSizeIterator<Item = Vec<[f64; 3]>> {
        self.cells.polygons.iter().map(|(polygon, _)| {
            let corners = polygon.iter().map(DVec3::to_array);
            if self.is_inside { corners.rev().collect() } else { corners.collect() }
        })
    }

    pub(super) fn validate(&self, scene: &Scene) -> Result<()> {
        let least = 4.0 * flush_distance(scene);
        require!(
            self.cells.cell >= least,
            "in a scene this large a `cell` is at least {} m",
            crate::text::figure(least)
        );
        Ok(())
    }

    /// Its cells' sums start at `first`, and the one for light that finds no facet follows them.
    pub(super) fn add_to(
        &self,
        tables: &mut FacetTables,
        scene: &Scene,
        first: usize,
    ) -> Result<()> {
        let (cells, origin) = (&*self.cells, scene.frame().origin);
        let flush = self.validate(scene).map(|()| flush_distance(scene))?;
        let first_facet = tables.facets.len();
        for (polygon, (_, cell)) in self.polygons().zip(&cells.polygons) {
            let polygon = Vec::from_iter(polygon.into_iter().map(|at| DVec3::from(at) - origin));
            let normal = vector_area(&polygon).normalize().as_vec3();
            let fan = polygon[1..].windows(2).map(|pair| Facet {
                corners: [polygon[0], pair[0], pair[1]].map(|corner| float4(corner, 0.0)),
                normal: with_fourth(normal.into(), f32::from_bits((first + cell) as u32)),
            });
            // An edge of no length has no direction.
            tables.facets.extend(
                fan.filter(|own| (0..3).all(|k| own.corners[k] != own.corners[(k + 1) % 3])),
            );
        }
        let (facets, margin) = (&tables.facets[first_facet..], cells.sagitta + flush);
        let corners =
            |facet: &Facet| facet.corners.map(|at| glam::Vec3::from_slice(&at).as_dvec3());
        let bounds = Bounds::around(facets.iter().flat_map(corners));
        let low = (DVec3::from(bounds.min) - 2.0 * margin).as_vec3().as_dvec3();
        let side = (2.0 * cells.spacing.max(margin))
            .max((DVec3::from(bounds.max) - low).max_element() / 2e6);
        let mut entries =
            Vec::from_par_iter(facets.par_iter().enumerate().flat_map_iter(|(n, facet)| {
                let own = Bounds::around(corners(facet));
                let [from, to] = [DVec3::from(own.min) - margin, DVec3::from(own.max) + margin]
                    .map(|at| ((at - low) / side).as_u64vec3());
                let rows = (from.x..=to.x)
                    .flat_map(move |x| (from.y..=to.y).map(move |y| x << 42 | y << 21));
                rows.flat_map(move |row| {
                    (from.z..=to.z).map(move |z| (row | z, (first_facet + n) as u32))
                })
            }));
        entries.par_sort_unstable();

        let first_box = tables.boxes.len();
        for run in entries.chunk_by(|a, b| a.0 == b.0) {
            let (first, count) = (tables.lists.len() as u32, run.len() as u32);
            tables.boxes.push(FacetBox { key: run[0].0, first, count });
            tables.lists.extend(run.iter().map(|entry| entry.1));
        }
        let is_own = |solid: Option<usize>| {
            u32::from(solid.is_some_and(|own| cells.bodies.contains(&scene.solids()[own].body)))
        };
        let own_solids = tables.lists.len();
        tables.lists.extend(
            (0..scene.solids().len()).map(Some).chain(scene.solids_of_volumes()).map(is_own),
        );
        tables.grids.push(FacetGrid {
            low: float4(low, flush),
            per_metre: float4(DVec3::splat(side.recip()), 0.0),
            first_box: first_box as u32,
            boxes: (tables.boxes.len() - first_box) as u32,
            own_solids: own_solids as u32,
            own_volumes: (own_solids + scene.solids().len()) as u32,
            is_inside: self.is_inside.into(),
            missed: (first + cells.areas.len()) as u32,
            unused: [0; 2],
        });
        Ok(())
    }
}

/// Faces that coincide are at most this far apart once they are rounded.
fn flush_distance(scene: &Scene) -> f64 {
    8.0 * ROUNDING * scene.frame().extent
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::device::Source;
    use crate::schedule::layout::{assert_shared, layout};

    #[test]
    fn the_device_lays_out_the_facets_as_the_host_does() {
        assert_shared(
            Source::new().include("photon/scoring/irradiance_surface.cl"),
            &[
                layout!(Facet as "Facet" { corners, normal }),
                layout!(FacetBox as "FacetBox" { key, first, count }),
                layout!(FacetGrid as "FacetGrid" {
                    low, per_metre, first_box, boxes, own_solids, own_volumes, is_inside, missed,
                    unused
                }),
            ],
        );
    }
}
