//! The frames in which a scene is stored in single precision.

use glam::DVec3;
use rayon::prelude::*;

use super::body::{Body, Part, PartForm};
use super::primitives::{ROUNDING, largest};
use crate::error::{Result, require};
use crate::mesh::{Bounds, Transform};
use crate::text::figure;

/// With more vertices than this in all placements together, a placed mesh's box is computed from
/// the corners of its own box, which is looser but much faster.
const MAX_PLACED_VERTICES: usize = 1 << 27;

/// The fraction of a body's size that is taken to round even in a plane through the scene's origin.
pub(super) const MIN_TRANSFORM_EXTENT: f64 = 1.0 / 65536.0;

/// Squares of areas must stay in the range of an `f32`.
const SCENE_SIZES: std::ops::Range<f64> = 1e-9..1e9;

pub(in crate::photon) struct Frame {
    /// The point that the kernels' coordinates are relative to. An `f32` holds it exactly.
    pub origin: DVec3,
    /// The bounding box of the solids.
    pub bounds: Option<Bounds>,
    /// The bounding box of the solids and the domain.
    pub everything: Option<Bounds>,
    /// Twice the distance from the origin to the farthest corner of that.
    pub extent: f64,
    pub(super) bodies: Vec<BodyFrame>,
}

/// The frame in which a body's triangles are stored.
pub(super) struct BodyFrame {
    /// In the body's own coordinates.
    pub origin: DVec3,
    /// The magnitude of the coordinates that round in the transform into this frame.
    pub transform_extent: f64,
    /// The box of each part in each placement, by part.
    pub boxes: Vec<Vec<Bounds>>,
}

impl Frame {
    pub(super) fn new(bodies: &[Body], domain: Option<Bounds>) -> Result<Self> {
        let boxes = |body: &Body| body.parts.iter().map(|part| placed_boxes(part, body)).collect();
        let boxes: Vec<Vec<Vec<Bounds>>> = bodies.par_iter().map(boxes).collect();
        let bounds = (!bodies.is_empty())
            .then(|| Bounds::enclosing(boxes.iter().flatten().flatten().copied()));
        let everything =
            bounds.or(domain).map(|_| Bounds::enclosing(bounds.into_iter().chain(domain)));
        let origin = among_daughters(bodies, &boxes).or(everything.as_ref().map(origin_for));
        let origin = origin.unwrap_or_default().as_vec3().as_dvec3();
        let reach = everything.map_or(1.0, |own| largest(&own.relative_to(origin)).length());
        require!(
            SCENE_SIZES.contains(&reach),
            "the scene is {reach:e} m in radius; check the units of its bodies"
        );
        let bodies = bodies.iter().zip(boxes);
        let bodies =
            bodies.map(|(body, boxes)| BodyFrame::new(body, boxes, origin, reach)).collect();
        Ok(Self { origin, bounds, everything, extent: 2.0 * reach, bodies })
    }

    /// Fails unless each of the `sizes` spans so many `roundings` of the scene's single precision.
    /// A ray could miss a smaller domain or voxel.
    pub(super) fn require_resolved(
        &self,
        what: &str,
        sizes: [f64; 3],
        roundings: f64,
    ) -> Result<()> {
        let (size, least) = (DVec3::from(sizes).min_element(), roundings * ROUNDING * self.extent);
        require!(
            size >= least,
            "{what} is {} m across, and in a scene this large it needs {} m; bring the farthest bodies nearer",
            figure(size),
            figure(least)
        );
        Ok(())
    }

    /// Faces that are farther apart than this never count as touching.
    pub(super) fn max_gap(&self) -> f64 {
        16.0 * ROUNDING * self.extent
    }

    /// A face within this distance of a wall of the domain counts as lying on it.
    pub(in crate::photon) fn wall_margin(&self) -> f64 {
        8.0 * ROUNDING * self.extent
    }
}

impl BodyFrame {
    fn new(body: &Body, boxes: Vec<Vec<Bounds>>, scene_origin: DVec3, scene_reach: f64) -> Self {
        let own =
            Bounds::enclosing(body.parts.iter().map(|part| part.bounds(&Transform::IDENTITY)));
        let least = (DVec3::from(own.size()).length() * MIN_TRANSFORM_EXTENT).min(scene_reach);
        if body.placements.is_none() {
            return Self { origin: scene_origin, transform_extent: least, boxes };
        }
        let (origin, corners) = (origin_for(&own), own.corners());
        let place = |place: &Transform| corners.map(|c| place.0.transform_point3(c) - scene_origin);
        let all = body.places().iter().flat_map(place).chain(corners.map(|c| c - origin));
        let farthest = all.map(DVec3::length).fold(0.0, f64::max);
        Self { origin, transform_extent: farthest.clamp(least, scene_reach), boxes }
    }
}

/// The box's centre, but zero along each axis where the box is near zero, since floats are finest
/// there.
fn origin_for(bounds: &Bounds) -> DVec3 {
    let (center, size) = (bounds.center(), DVec3::from(bounds.size()).max_element());
    center.map(|c| if c.abs() > size { c } else { 0.0 }).into()
}

/// A declared world is often far larger than the detector in it, or has that off its middle.
fn among_daughters(bodies: &[Body], boxes: &[Vec<Vec<Bounds>>]) -> Option<DVec3> {
    let daughters = bodies.iter().zip(boxes).filter(|own| own.0.is_daughter);
    let bounds = Bounds::enclosing(daughters.flat_map(|own| own.1.iter().flatten().copied()));
    let (center, size) = (DVec3::from(bounds.center()), DVec3::from(bounds.size()));
    bodies
        .iter()
        .any(|body| body.is_daughter)
        .then(|| DVec3::select(center.abs().cmpgt(size / 2.0), center, DVec3::ZERO))
}

fn placed_boxes(part: &Part, body: &Body) -> Vec<Bounds> {
    let places = body.places().par_iter();
    match &part.form {
        PartForm::Mesh(mesh) if mesh.vertices().len() * places.len() > MAX_PLACED_VERTICES => {
            let bounds = mesh.bounds();
            places.map(|own| bounds.placed(own.0)).collect()
        }
        _ => places.map(|place| part.bounds(place)).collect(),
    }
}
