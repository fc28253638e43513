//! A scene's bodies on the device: a two-level BVH, with one level over the instances and one over
//! the triangles of each mesh, and the tree of volumes.

use glam::DVec3;
use rayon::prelude::*;

use super::body::{Body, Part, PartForm};
use super::border::Border;
use super::bvh::{BvhNode, WideBvh};
use super::contact::{Contacts, Overlap};
use super::features::{DISTANT_RADII, GeometryFeatures};
use super::frame::Frame;
use super::instances::{Instance, MESH_KIND, PlacedPrimitive, Primitive};
use super::large_parts::{listed_boxes, split_off_large};
use super::lists::{has_lone_grid, make_lists};
use super::placed_parts::{HostPart, PlacedPart, PlacedParts};
use super::primitives::{ROUNDING, TriangleInfo, TriangleRecord, labels_tag};
use super::shape_tree::{ShapeTree, boxes_of_faces};
use super::stored_body::{PrimitiveData, prepare};
use super::volume_optics::{VolumeOptics, channels};
use super::volumes::{Named, Nesting, Sides, Volume, VolumeTree};
use crate::device::{Buffer, Device, Source};
use crate::error::{Error, Result, require};
use crate::mesh::{Bounds, Form, Shape};
use crate::photon::optics::{Material, TableIndex};
use crate::photon::vector::float4;
use crate::schedule::Launch;
use crate::text::figure;

/// Up to this many exact shapes are tested in turn, without a BVH.
const FEW_INSTANCES: usize = 8;

/// So many voxels take little of a large GPU's cache.
const CACHED_VOXELS: usize = 1 << 20;

pub(in crate::photon) struct Geometry {
    nodes: Buffer<BvhNode>,
    triangles: Buffer<TriangleRecord>,
    triangle_info: Buffer<TriangleInfo>,
    instances: Buffer<Instance>,
    primitives: Buffer<Primitive>,
    vectors: Buffer<[f32; 4]>,
    cells: Buffer<u16>,
    sides: Buffer<Sides>,
    volumes: Buffer<Volume>,
    /// Empty unless a volume acts on light or is a thin layer.
    volume_optics: Buffer<VolumeOptics>,
    pub(super) solid_of_volume: Vec<i32>,
    lists: Buffer<i32>,
    /// The first and the end of the instances that are tested in turn, and the offset of their boxes.
    listed: [i32; 4],
    /// The solids that can detect light.
    pub(super) channels: Vec<usize>,
    /// Whether one label grid stands apart, and no other body scatters.
    pub(super) has_lone_grid: bool,
    pub frame: Frame,
    pub(super) features: GeometryFeatures,
}

/// What a geometry is made from.
pub(super) struct Layout<'a> {
    pub bodies: &'a [Body],
    pub named: &'a [Vec<Named>],
    pub tables: &'a TableIndex<'a>,
    /// Its box and its material.
    pub domain: Option<(Bounds, i32)>,
    /// Each with the table of its surface.
    pub borders: &'a [(&'a Border, i32)],
    pub is_finite: bool,
}

/// The overlaps among some bodies.
pub(super) fn overlaps_of(bodies: &[Body]) -> Result<Vec<Overlap>> {
    let frame = Frame::new(bodies, None)?;
    let parts = HostPart::all(bodies, &frame)?;
    Ok(Contacts::new(&PlacedParts::new(&parts, &frame), None)?.overlaps)
}

impl Geometry {
    /// The geometry of one closed shape alone.
    pub fn of_shape(device: &Device, shape: &Shape) -> Result<Self> {
        let (vacuum, mut tables) = (Material::new("vacuum", 1.0), TableIndex::default());
        let bodies = &[Body::new("source").part(Part::exact(shape).inside(&vacuum))];
        let named = &Named::all(bodies, &mut tables)?;
        let layout =
            Layout { bodies, named, tables: &tables, domain: None, borders: &[], is_finite: false };
        let built = Self::new(device, &layout, &mut Vec::new())?;
        built.map_err(|_| crate::error::invalid!("a shape cannot overlap itself"))
    }

    /// Returns the overlaps instead if there are any. Solids are numbered through the placements of
    /// the bodies in order, and sides through the parts of the solids.
    pub(super) fn new(
        device: &Device,
        layout: &Layout<'_>,
        warnings: &mut Vec<String>,
    ) -> Result<Result<Self, Vec<Overlap>>> {
        let Layout { bodies, named, tables, domain, borders, is_finite } = *layout;
        let frame = Frame::new(bodies, domain.map(|own| own.0))?;
        let parts = HostPart::all(bodies, &frame)?;
        require_countable(&parts)?;
        let placed = PlacedParts::new(&parts, &frame);
        let contacts = Contacts::new(&placed, domain.map(|own| own.0))?;
        if !contacts.overlaps.is_empty() {
            return Ok(Err(contacts.overlaps));
        }
        warnings.extend(contacts.warnings);
        let nesting = Nesting { placed: &placed, neighbours: &contacts.neighbours, named, tables };
        let mut tree = VolumeTree::new(&nesting, domain.map_or(0, |own| own.1))?;
        let (mut data, mut primitives) = place_primitives(&parts, &placed)?;
        set_margins(&mut primitives, &nesting);
        set_seams(&mut primitives, &placed, &tree);
        warnings.extend(fine_voxels(&primitives, &placed));

        let is_exact = |own: &PlacedPrimitive| own.primitive.kind != MESH_KIND;
        let few_instances = primitives.len() <= FEW_INSTANCES && primitives.iter().all(is_exact);
        let is_irregular = placed.items.iter().any(|item| {
            item.part.body.mothers.is_some() || matches!(item.part.shape, ShapeTree::Boolean(..))
        });
        let all = || Vec::from_iter(0..primitives.len() as u32);
        let [listed, others] = match (few_instances, is_irregular) {
            (true, _) => [all(), Vec::new()],
            (false, true) => split_off_large(&primitives),
            (false, false) => [Vec::new(), all()],
        };
        let top =
            (!others.is_empty()).then(|| top_level(&others, &primitives, &frame)).transpose()?;
        let in_bvh = top.iter().flat_map(|own| &own.order).map(|&n| others[n as usize]);
        let order = Vec::from_iter(in_bvh.chain(listed.iter().copied()));
        let first_box = data.vectors.len() as i32;
        data.vectors.extend(listed_boxes(&listed, &primitives, |own| {
            padded(own, &frame, 8.0 * ROUNDING * frame.extent)
        }));
        let mut slots = vec![0; order.len()];
        order.iter().zip(0..).for_each(|(&index, slot)| slots[index as usize] = slot);
        let mut lists = make_lists(&mut tree, &placed, &primitives, &slots);
        let volume_optics = VolumeOptics::of_all(&nesting, &tree, borders, &mut lists)?;
        top.iter().for_each(|own| own.put_first(&mut data.nodes));

        let mut features = features_of(&primitives, &data, &tree, top.as_ref(), &frame);
        (features.few_instances, features.listed) =
            (few_instances, !few_instances && !listed.is_empty());
        features.borders = volume_optics.iter().any(VolumeOptics::acts);
        // Without probes a photon finds its volume only in flight.
        (features.finite, features.probing) = (is_finite, features.probing || is_finite);
        let channels = channels(&nesting, borders);
        let solid_of_volume = volume_optics.iter().map(|own| own.solid).collect();
        let volume_optics =
            if features.borders || features.thin_layers { volume_optics } else { Vec::new() };
        let ordered = || order.iter().map(|&index| &primitives[index as usize]);
        let (instances, records): (Vec<_>, Vec<_>) =
            ordered().map(|own| (own.instance, own.primitive)).unzip();
        let has_lone_grid = has_lone_grid(&tree, &placed.items);
        drop(placed);
        Ok(Ok(Self {
            nodes: Buffer::from_slice(device, "scene", &data.nodes)?,
            triangles: Buffer::from_slice(device, "scene", &data.triangles)?,
            triangle_info: Buffer::from_slice(device, "scene", &data.triangle_info)?,
            instances: Buffer::from_slice(device, "scene", &instances)?,
            primitives: Buffer::from_slice(device, "scene", &records)?,
            vectors: Buffer::from_slice(device, "scene", &data.vectors)?,
            cells: Buffer::from_slice(device, "scene", &data.cells)?,
            sides: Buffer::from_slice(device, "scene", &tree.sides)?,
            volumes: Buffer::from_slice(device, "scene", &tree.volumes)?,
            volume_optics: Buffer::from_slice(device, "scene", &volume_optics)?,
            solid_of_volume,
            channels,
            listed: [others.len() as i32, order.len() as i32, first_box, 0],
            lists: Buffer::from_slice(device, "scene", &lists)?,
            has_lone_grid,
            frame,
            features,
        }))
    }

    pub fn stored_triangles(&self) -> usize {
        self.triangles.len()
    }

    /// The definitions that all kernels which trace rays expect.
    pub fn source(&self) -> Source {
        self.features.source()
    }

    /// Binds `GEOMETRY_PARAMETERS`.
    pub fn bind(&self, launch: Launch) -> Launch {
        (launch.buffer(&self.nodes).buffer(&self.triangles).buffer(&self.triangle_info))
            .buffer(&self.instances)
            .buffer(&self.primitives)
            .value(self.listed)
            .buffer(&self.vectors)
            .buffer(&self.cells)
            .buffer(&self.sides)
            .buffer(&self.volumes)
            .buffer(&self.volume_optics)
            .buffer(&self.lists)
            .value(float4(self.frame.origin, self.frame.extent))
    }
}

fn require_countable(parts: &[Vec<HostPart<'_>>]) -> Result<()> {
    let sum = |of: fn(&HostPart<'_>) -> usize| parts.iter().flatten().map(of).sum::<usize>();
    require!(
        sum(|part| part.body.places().len() * part.shape.leaves().len()) < 1 << 30
            && sum(|part| part.shape.leaves().iter().map(|leaf| leaf.patches()).sum()) < 1 << 30,
        "a scene has at most 2^30 stored triangles, and as many placed parts"
    );
    require!(
        sum(|part| part.grid().map_or(0, |grid| grid.cell_count())) < 1 << 32,
        "a scene has at most 2^32 voxels"
    );
    Ok(())
}

/// Each body's data is stored once, and its primitives are listed for each of its placements.
fn place_primitives<'a>(
    parts: &'a [Vec<HostPart<'a>>],
    placed: &PlacedParts<'_>,
) -> Result<(PrimitiveData, Vec<PlacedPrimitive>)> {
    let frame = placed.frame;
    let prepared: Vec<_> =
        parts.par_iter().zip(&frame.bodies).map(|(parts, own)| prepare(parts, own)).collect();
    let (mut data, mut primitives) = (PrimitiveData::default(), Vec::new());
    let (mut first, mut solid) = (0, 0);
    for (parts, prepared) in parts.iter().zip(prepared) {
        let body = parts[0].body;
        let in_body = |error: Error| error.within(format_args!("body `{}`", body.name));
        let stored: Vec<_> =
            prepared.map_err(in_body)?.into_iter().map(|own| data.store(own)).collect();
        for place in body.places() {
            let boxes = |part: &HostPart<'_>| match &part.given.form {
                PartForm::Exact(shape @ Shape { form: Form::Boolean(..), .. }) => {
                    boxes_of_faces(&shape.transformed(place))
                }
                _ => Vec::new(),
            };
            let mut boxes = Vec::from_iter(parts.iter().map(|part| boxes(part).into_iter()));
            for own in &stored {
                let faces = boxes[own.part()].next();
                let own =
                    PlacedPrimitive::new(own, &placed.items[first..], [first, solid], faces, frame);
                primitives.push(own.map_err(in_body)?);
            }
            (first, solid) = (first + parts.len(), solid + 1);
        }
    }
    Ok((data, primitives))
}

fn features_of(
    primitives: &[PlacedPrimitive],
    data: &PrimitiveData,
    tree: &VolumeTree,
    top: Option<&WideBvh>,
    frame: &Frame,
) -> GeometryFeatures {
    let kinds: Vec<i32> = primitives.iter().map(|own| own.primitive.kind).collect();
    let is_tiny =
        |own: &PlacedPrimitive| DISTANT_RADII * f64::from(own.primitive.radius) < frame.extent;
    GeometryFeatures {
        seams: primitives.iter().any(PlacedPrimitive::has_rounded_seam),
        few_instances: false,
        listed: false,
        has_bvh: top.is_some(),
        // Meshes gain too little from that to repay another program.
        rotated: kinds.contains(&MESH_KIND)
            || primitives.iter().any(|own| own.instance.is_rotated()),
        distant: primitives.iter().any(is_tiny),
        probing: data.has_slivers
            || tree.sides.iter().any(Sides::needs_probe)
            || kinds.iter().any(|&kind| kind != MESH_KIND),
        hidden_faces: tree.sides.iter().any(Sides::hides_faces) || !tree.overlapped.is_empty(),
        booleans: tree.sides.iter().any(|sides| sides.formula > 0),
        open: tree.has_open_parts,
        overlaps: !tree.overlapped.is_empty(),
        borders: false,
        thin_layers: tree.sides.iter().any(Sides::is_thin_layer),
        finite: false,
        smooth: data.has_smooth_normals,
        large_grid: data.cells.len() > CACHED_VOXELS,
        most_bounds: tree.volumes.iter().map(|own| own.bounds).max().unwrap_or(0),
        needs_distance_grid: tree.volumes.iter().any(|own| own.has_more_bounds > 0),
        // Each level of the upper BVH can leave nodes on the stack, and the last one leaves
        // instances too. The depth is rounded up so that most scenes share one program.
        stack_depth: (top.map_or(0, |own| own.depth) + 1 + data.depth).next_multiple_of(24),
        kinds: kinds.into_iter().collect(),
    }
}

/// A warning of the first voxels that span fewer error bounds than a body must.
fn fine_voxels(primitives: &[PlacedPrimitive], placed: &PlacedParts<'_>) -> Option<String> {
    let mut grids = primitives.iter().filter(|own| own.primitive.kind == labels_tag());
    let grid = grids.find(|own| own.own_error() > 0.01)?;
    Some(format!(
        "the voxels of {} are too fine for a scene this large: rounding moves their faces by up to {} of a voxel, so light misses part of each; make the scene smaller, or put them at its middle",
        placed.items[grid.parts[0]].name(),
        figure(grid.own_error())
    ))
}

fn set_margins(primitives: &mut [PlacedPrimitive], nesting: &Nesting<'_>) {
    let mut magnitudes = vec![0.0; nesting.neighbours.len()];
    for own in &*primitives {
        own.parts.iter().for_each(|&part| magnitudes[part] = own.magnitude.max(magnitudes[part]));
    }
    for own in primitives {
        let touching = &nesting.neighbours[own.parts[0]].touching;
        own.set_margin(touching.iter().map(|&part| magnitudes[part]).fold(own.magnitude, f64::max));
    }
}

fn set_seams(primitives: &mut [PlacedPrimitive], placed: &PlacedParts<'_>, tree: &VolumeTree) {
    let has_seam = |(item, sides): (&PlacedPart<'_>, &Sides)| {
        sides.touches() || (sides.hides_faces() && item.part.shape.has_joints(false))
    };
    let has_seam = Vec::from_iter(placed.items.iter().zip(&tree.sides).map(has_seam));
    let seamed = primitives.iter_mut().filter(|own| own.parts.iter().any(|&part| has_seam[part]));
    seamed.for_each(PlacedPrimitive::set_seam);
}

/// A huge operand of a boolean rounds more than the scene does.
fn padded(own: &PlacedPrimitive, frame: &Frame, more: f64) -> Bounds {
    let padding = 8.0 * ROUNDING * (own.magnitude - frame.extent).max(0.0) + more;
    Bounds::around([DVec3::from(own.bounds.min) - padding, DVec3::from(own.bounds.max) + padding])
}

/// The BVH over the primitives with these indices.
fn top_level(indices: &[u32], primitives: &[PlacedPrimitive], frame: &Frame) -> Result<WideBvh> {
    let boxes = indices.iter().map(|&n| padded(&primitives[n as usize], frame, 0.0));
    WideBvh::build(&Vec::from_iter(boxes), 8.0 * ROUNDING * frame.extent, 1)
}
