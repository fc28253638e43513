//! A scene's bodies on the device: a tree of solids over a tree of triangles for each body.

use bytemuck::{Pod, Zeroable};
use glam::{DVec3, Vec3};
use rayon::prelude::*;

use super::Body;
use super::bvh::{Node, Tree};
use super::facets::{Facet, Facets, ROUNDING, Triangle, largest};
use super::record::{self, with_fourth};
use crate::device::{Buffer, Device, Source, embedded};
use crate::error::{Result, require};
use crate::mesh::{Bounds, Transform};
use crate::schedule::Launch;
use crate::text::figure;

/// With more vertices than this in all placements together, a solid's box is taken from the
/// corners of its body's box, which is looser and much faster.
const MOST_VERTICES_PLACED: usize = 1 << 27;

/// The share of the scene's size that rounds even in a plane through its origin.
const LEAST_SLACK: f64 = 1.0 / 65536.0;

/// Squares of areas must stay in the range of an `f32`.
const SCENE_SIZES: std::ops::Range<f64> = 1e-9..1e9;

/// `Instance` in `cl/photon/traverse.cl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Instance {
    axes: [[f32; 4]; 3],
    root: u32,
    first_side: u32,
    solid: u32,
    slack: f32,
}

pub(super) struct Geometry {
    nodes: Buffer<Node>,
    triangles: Buffer<Triangle>,
    instances: Buffer<Instance>,
    pub facets: Buffer<Facet>,
    pub origin: Vec3,
    pub bounds: Option<Bounds>,
    /// Those and the domain.
    pub everything: Option<Bounds>,
    /// Bounds the sum of the coordinates of any vertex, relative to the origin.
    pub extent: f64,
    /// For each body, the size of the coordinates that round on the way into its frame.
    pub slacks: Vec<f64>,
    stack_depth: usize,
}

/// A body in the frame in which it is stored.
struct Stored {
    facets: Facets,
    /// That frame's origin in the body's own coordinates.
    origin: DVec3,
    slack: f64,
}

impl Geometry {
    /// What has no triangles lies in the scene's single precision, and a ray would miss it if its
    /// `sizes` were not so many `roundings` of that.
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
            Stored::new(body, origin, reach)
                .map_err(|error| error.within(format_args!("body `{}`", body.name)))
        });
        let stored = stored.collect::<Vec<_>>().into_iter().collect::<Result<Vec<Stored>>>()?;
        let count = |of: fn(&Body) -> usize| bodies.iter().map(of).sum::<usize>();
        require!(
            count(|b| b.places().len() * b.parts.len()) < 1 << 30
                && count(|b| b.parts.iter().map(|part| part.mesh.triangles().len()).sum())
                    < 1 << 30,
            "a scene has at most 2^30 stored triangles, and as many placed parts"
        );

        // With no solids the root is a node without children.
        let (mut nodes, mut triangles, mut facets) = (vec![Node::zeroed()], Vec::new(), Vec::new());
        let mut top = None;
        if !boxes.is_empty() {
            let tree = Tree::build(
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
            let root = stored.facets.tree.append_to(&mut nodes, triangles.len());
            triangles.extend(&stored.facets.triangles);
            facets.extend(&stored.facets.facets);
            for Transform(place) in body.places() {
                let position = (place.transform_point3(stored.origin) - origin).as_vec3();
                let axes = [0, 1, 2]
                    .map(|k| with_fourth(place.matrix3.col(k).as_vec3().into(), position[k]));
                let (solid, slack) = (instances.len() as u32, stored.slack as f32);
                instances.push(Instance { axes, root, first_side, solid, slack });
                first_side += body.parts.len() as u32;
            }
        }
        let leaves: Vec<Instance> =
            top.iter().flat_map(|tree| &tree.order).map(|&n| instances[n as usize]).collect();
        // Each level of solids can leave nodes waiting, and the last one leaves solids too.
        let below = stored.iter().map(|stored| stored.facets.tree.depth).max().unwrap_or(0);
        Ok(Self {
            nodes: Buffer::from_slice(device, "scene", &nodes)?,
            triangles: Buffer::from_slice(device, "scene", &triangles)?,
            instances: Buffer::from_slice(device, "scene", &leaves)?,
            facets: Buffer::from_slice(device, "scene", &facets)?,
            origin: origin.as_vec3(),
            bounds: (!boxes.is_empty()).then(|| around(None)),
            everything: (!is_empty).then_some(whole),
            extent: 2.0 * reach,
            slacks: stored.iter().map(|stored| stored.slack).collect(),
            // Rounded up so that most scenes share one program.
            stack_depth: (top.map_or(0, |tree| tree.depth) + 1 + below).next_multiple_of(24),
        })
    }

    /// The source that all kernels that trace rays share.
    pub fn source(&self) -> Source {
        record::source()
            .define("ROUNDING", format_args!("{ROUNDING:e}f"))
            .define("STACK_DEPTH", self.stack_depth)
            .file(embedded!("photon/traverse.cl"))
            .file(embedded!("photon/depart.cl"))
    }

    /// Binds `GEOMETRY_PARAMETERS`, and then the facets.
    pub fn bind(&self, launch: Launch) -> Launch {
        (launch.buffer(&self.nodes).buffer(&self.triangles).buffer(&self.instances))
            .value(with_fourth(self.origin.into(), self.extent as f32))
            .buffer(&self.facets)
    }
}

impl Stored {
    fn new(body: &Body, scene_origin: DVec3, scene_reach: f64) -> Result<Self> {
        let (origin, slack) = match body.placements {
            // Nothing rounds on the way into the scene's own frame, but a plane through its origin
            // still needs some thickness.
            None => (scene_origin, scene_reach * LEAST_SLACK),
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
                (origin, farthest.clamp(scene_reach * LEAST_SLACK, scene_reach))
            }
        };
        Ok(Self { facets: Facets::new(&body.parts, origin, slack)?, origin, slack })
    }
}

/// Zero along each axis where the box is near it, since coordinates near zero are the finest.
fn origin_for(bounds: &Bounds) -> DVec3 {
    let (center, size) = (bounds.center(), DVec3::from(bounds.size()).max_element());
    center.map(|c| if c.abs() > size { c } else { 0.0 }).into()
}

fn vertices(body: &Body) -> impl Iterator<Item = DVec3> {
    body.parts.iter().flat_map(|part| part.mesh.vertices()).map(|&vertex| vertex.into())
}

pub(super) fn solid_boxes(body: &Body) -> Vec<Bounds> {
    let mut hull: Vec<DVec3> = vertices(body).collect();
    if hull.len().saturating_mul(body.places().len()) > MOST_VERTICES_PLACED {
        hull = Bounds::around(hull).corners().into();
    }
    let placed = |Transform(place): &Transform| {
        Bounds::around(hull.iter().map(|&v| place.transform_point3(v)))
    };
    body.places().par_iter().map(placed).collect()
}
