//! A scene's bodies on the device, as a two-level BVH: one over the solids (instances), and one
//! over each body's triangles.

use bytemuck::{Pod, Zeroable};
use glam::{DVec3, Vec3};
use rayon::prelude::*;

use super::body::Body;
use super::bvh::{BvhNode, WideBvh};
use super::triangles::{BodyTriangles, ROUNDING, TriangleInfo, TriangleRecord, largest};
use crate::device::{Buffer, Device, Source};
use crate::error::{Result, require};
use crate::mesh::{Bounds, Transform};
use crate::photon::history;
use crate::photon::vector::with_fourth;
use crate::schedule::Launch;
use crate::text::figure;

/// With more vertices than this in all placements together, a solid's box is computed from the
/// corners of its body's box, which is looser but much faster.
const MAX_PLACED_VERTICES: usize = 1 << 27;

/// The fraction of the scene's size that is taken to round even in a plane through its origin.
const MIN_TRANSFORM_EXTENT: f64 = 1.0 / 65536.0;

/// Squares of areas must stay in the range of an `f32`.
const SCENE_SIZES: std::ops::Range<f64> = 1e-9..1e9;

/// `Instance` in `cl/photon/geometry/instances.cl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Instance {
    axes: [[f32; 4]; 3],
    root: u32,
    first_side: u32,
    solid: u32,
    transform_extent: f32,
}

pub(in crate::photon) struct Geometry {
    nodes: Buffer<BvhNode>,
    triangles: Buffer<TriangleRecord>,
    instances: Buffer<Instance>,
    pub triangle_info: Buffer<TriangleInfo>,
    pub origin: Vec3,
    pub bounds: Option<Bounds>,
    /// The bounding box of the solids and the domain.
    pub everything: Option<Bounds>,
    /// A bound on the sum of the coordinates of any vertex, relative to the origin.
    pub extent: f64,
    /// For each body, the magnitude of the coordinates that round in the transform into its frame.
    pub transform_extents: Vec<f64>,
    stack_depth: usize,
}

/// A body in the frame in which it is stored.
struct StoredBody {
    triangles: BodyTriangles,
    /// That frame's origin in the body's own coordinates.
    origin: DVec3,
    transform_extent: f64,
}

impl Geometry {
    /// Fails unless each of the `sizes` spans so many `roundings` of the scene's single precision.
    /// A ray could miss a smaller domain or voxel.
    pub fn require_resolved(&self, what: &str, sizes: [f64; 3], roundings: f64) -> Result<()> {
        let (size, least) = (DVec3::from(sizes).min_element(), roundings * ROUNDING * self.extent);
        require!(
            size >= least,
            "{what} is {} m across, and in a scene this large it needs {} m; bring the farthest bodies nearer",
            figure(size),
            figure(least)
        );
        Ok(())
    }

    /// Solids are numbered through the placements of the bodies in order, and sides through the
    /// parts of the solids.
    pub fn new(device: &Device, bodies: &[Body], domain: Option<Bounds>) -> Result<Self> {
        let boxes: Vec<Bounds> = bodies.iter().flat_map(solid_boxes).collect();
        let around = |more: Option<&Bounds>| {
            Bounds::around(boxes.iter().chain(more).flat_map(|b| [b.min.into(), b.max.into()]))
        };
        let (whole, is_empty) = (around(domain.as_ref()), boxes.is_empty() && domain.is_none());
        let origin = if is_empty { DVec3::ZERO } else { origin_for(&whole).as_vec3().as_dvec3() };
        let shifted =
            |b: &Bounds| Bounds::around([DVec3::from(b.min) - origin, DVec3::from(b.max) - origin]);
        let reach = if is_empty { 1.0 } else { largest(&shifted(&whole)).length() };
        require!(
            SCENE_SIZES.contains(&reach),
            "the scene is {reach:e} m in radius; check the units of its bodies"
        );

        let stored = bodies.par_iter().map(|body| {
            StoredBody::new(body, origin, reach)
                .map_err(|error| error.within(format_args!("body `{}`", body.name)))
        });
        let stored = stored.collect::<Vec<_>>().into_iter().collect::<Result<Vec<StoredBody>>>()?;
        let count = |of: fn(&Body) -> usize| bodies.iter().map(of).sum::<usize>();
        require!(
            count(|b| b.places().len() * b.parts.len()) < 1 << 30
                && count(|b| b.parts.iter().map(|part| part.mesh.triangles().len()).sum())
                    < 1 << 30,
            "a scene has at most 2^30 stored triangles, and as many placed parts"
        );

        // With no solids the root is a node without children.
        let (mut nodes, mut triangles, mut triangle_info) =
            (vec![BvhNode::zeroed()], Vec::new(), Vec::new());
        let mut top = None;
        if !boxes.is_empty() {
            let tree = WideBvh::build(
                &boxes.iter().map(shifted).collect::<Vec<_>>(),
                16.0 * ROUNDING * reach,
                1,
            )?;
            nodes.clear();
            tree.append_to(&mut nodes, 0);
            top = Some(tree);
        }
        let (mut instances, mut first_side) = (Vec::new(), 0);
        for (body, stored) in bodies.iter().zip(&stored) {
            let root = stored.triangles.tree.append_to(&mut nodes, triangles.len());
            triangles.extend(&stored.triangles.records);
            triangle_info.extend(&stored.triangles.info);
            for Transform(place) in body.places() {
                let position = (place.transform_point3(stored.origin) - origin).as_vec3();
                let axes = [0, 1, 2]
                    .map(|k| with_fourth(place.matrix3.col(k).as_vec3().into(), position[k]));
                let (solid, transform_extent) =
                    (instances.len() as u32, stored.transform_extent as f32);
                instances.push(Instance { axes, root, first_side, solid, transform_extent });
                first_side += body.parts.len() as u32;
            }
        }
        let leaves: Vec<Instance> =
            top.iter().flat_map(|tree| &tree.order).map(|&n| instances[n as usize]).collect();
        // Each level of the upper BVH can leave nodes on the stack, and the last one leaves solids
        // too.
        let below = stored.iter().map(|stored| stored.triangles.tree.depth).max().unwrap_or(0);
        Ok(Self {
            nodes: Buffer::from_slice(device, "scene", &nodes)?,
            triangles: Buffer::from_slice(device, "scene", &triangles)?,
            instances: Buffer::from_slice(device, "scene", &leaves)?,
            triangle_info: Buffer::from_slice(device, "scene", &triangle_info)?,
            origin: origin.as_vec3(),
            bounds: (!boxes.is_empty()).then(|| around(None)),
            everything: (!is_empty).then_some(whole),
            extent: 2.0 * reach,
            transform_extents: stored.iter().map(|stored| stored.transform_extent).collect(),
            // The depth is rounded up so that most scenes share one program.
            stack_depth: (top.map_or(0, |tree| tree.depth) + 1 + below).next_multiple_of(24),
        })
    }

    /// The definitions that all kernels which trace rays expect.
    pub fn source(&self) -> Source {
        history::prelude()
            .define("ROUNDING", format_args!("{ROUNDING:e}f"))
            .define("STACK_DEPTH", self.stack_depth)
    }

    /// Binds `GEOMETRY_PARAMETERS`, and then the array of `TriangleInfo`.
    pub fn bind(&self, launch: Launch) -> Launch {
        (launch.buffer(&self.nodes).buffer(&self.triangles).buffer(&self.instances))
            .value(with_fourth(self.origin.into(), self.extent as f32))
            .buffer(&self.triangle_info)
    }
}

impl StoredBody {
    fn new(body: &Body, scene_origin: DVec3, scene_reach: f64) -> Result<Self> {
        let (origin, transform_extent) = match body.placements {
            // No transform rounds here, but a plane through the scene's origin still needs some
            // thickness.
            None => (scene_origin, scene_reach * MIN_TRANSFORM_EXTENT),
            Some(_) => {
                let own = Bounds::around(vertices(body));
                let (origin, corners) = (origin_for(&own), own.corners());
                let placed = body
                    .places()
                    .iter()
                    .flat_map(|place| corners.map(|c| place.0.transform_point3(c) - scene_origin));
                let farthest = placed
                    .chain(corners.map(|c| c - origin))
                    .map(DVec3::length)
                    .fold(0.0, f64::max);
                (origin, farthest.clamp(scene_reach * MIN_TRANSFORM_EXTENT, scene_reach))
            }
        };
        Ok(Self {
            triangles: BodyTriangles::new(&body.parts, origin, transform_extent)?,
            origin,
            transform_extent,
        })
    }
}

/// The box's centre, but zero along each axis where the box is near zero, since floats are finest
/// there.
fn origin_for(bounds: &Bounds) -> DVec3 {
    let (center, size) = (bounds.center(), DVec3::from(bounds.size()).max_element());
    center.map(|c| if c.abs() > size { c } else { 0.0 }).into()
}

fn vertices(body: &Body) -> impl Iterator<Item = DVec3> {
    body.parts.iter().flat_map(|part| part.mesh.vertices()).map(|&vertex| vertex.into())
}

pub(super) fn solid_boxes(body: &Body) -> Vec<Bounds> {
    let mut hull: Vec<DVec3> = vertices(body).collect();
    if hull.len().saturating_mul(body.places().len()) > MAX_PLACED_VERTICES {
        hull = Bounds::around(hull).corners().into();
    }
    let placed = |Transform(place): &Transform| {
        Bounds::around(hull.iter().map(|&v| place.transform_point3(v)))
    };
    body.places().par_iter().map(placed).collect()
}

#[cfg(test)]
mod tests {
    use std::mem::offset_of;

    use super::*;
    use crate::schedule::layout::{assert_shared, layout};

    #[test]
    fn the_device_lays_out_nodes_and_instances_as_the_host_does() {
        let mut node = layout!(BvhNode as "BvhNode");
        node.fields.extend([
            ("frame", offset_of!(BvhNode, p), 16),
            ("family", offset_of!(BvhNode, child_base_idx), 16),
            ("x", offset_of!(BvhNode, child_min_x), 16),
            ("y", offset_of!(BvhNode, child_min_y), 16),
            ("z", offset_of!(BvhNode, child_min_z), 16),
        ]);
        let instance =
            layout!(Instance as "Instance" { axes, root, first_side, solid, transform_extent });
        assert_shared(Source::new().include("photon/geometry/instances.cl"), &[node, instance]);
    }
}
