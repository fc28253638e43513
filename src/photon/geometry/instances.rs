//! The instances of a scene: each primitive in each placement of its body.

use bytemuck::{Pod, Zeroable};
use glam::{DAffine3, DVec3, Vec4};

use super::frame::{Frame, MIN_TRANSFORM_EXTENT};
use super::placed_parts::PlacedPart;
use super::primitives::{ExactPrimitive, ROUNDING, labels_tag, largest, require_resolved, tag_of};
use super::stored_body::Stored;
use crate::error::Result;
use crate::mesh::Bounds;
use crate::photon::vector::float4;

/// `MESH_KIND` in `cl/photon/geometry/instances.cl`.
pub(super) const MESH_KIND: i32 = 0;

/// `Instance` in the same file.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Instance {
    axes: [[f32; 4]; 3],
    root: u32,
    first_side: u32,
    solid: u32,
    transform_extent: f32,
}

impl Instance {
    pub fn is_rotated(&self) -> bool {
        (0..3).any(|row| (0..3).any(|column| column != row && self.axes[row][column] != 0.0))
    }

    /// Whether any of its axes lies along none of the scene's.
    pub fn is_tilted(&self) -> bool {
        self.axes.iter().any(|row| row[..3].iter().filter(|&&part| part != 0.0).count() > 1)
    }
}

/// `Primitive` in the same file.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Primitive {
    low: [f32; 4],
    high: [f32; 4],
    pub kind: i32,
    data: u32,
    count: u32,
    pub radius: f32,
    center: [f32; 4],
}

pub(super) struct PlacedPrimitive {
    pub instance: Instance,
    pub primitive: Primitive,
    /// Relative to the scene's origin.
    pub bounds: Bounds,
    /// The placed parts that it belongs to.
    pub parts: Vec<usize>,
    /// A bound on the coordinates that its faces are computed from.
    pub magnitude: f64,
}

impl PlacedPrimitive {
    /// `parts` are those of one solid, and `first` is the index of the first among all. `faces` is a
    /// box beyond which a boolean hides the primitive's faces.
    pub fn new(
        stored: &Stored<'_>,
        parts: &[PlacedPart<'_>],
        [first, solid]: [usize; 2],
        faces: Option<Bounds>,
        frame: &Frame,
    ) -> Result<Self> {
        let item = &parts[stored.part()];
        let mut placed = match stored {
            Stored::Meshes { root, members } => {
                let own = &frame.bodies[item.part.body_number];
                let bounds = match item.part.mesh() {
                    Some(_) => {
                        Bounds::enclosing(members.iter().map(|member| parts[member.0].bounds))
                    }
                    None => members[0].1.bounds().placed(item.place).within(item.bounds),
                };
                let bounds = bounds.relative_to(frame.origin);
                let position = item.place.transform_point3(own.origin) - frame.origin;
                let axes = [0, 1, 2].map(|k| float4(item.place.matrix3.col(k), position[k]));
                let transform_extent = own.transform_extent as f32;
                Self {
                    instance: Instance {
                        axes,
                        root: *root,
                        transform_extent,
                        ..Zeroable::zeroed()
                    },
                    primitive: Primitive { kind: MESH_KIND, ..Zeroable::zeroed() },
                    bounds,
                    parts: members.iter().map(|member| first + member.0).collect(),
                    magnitude: largest(&bounds).length() + own.transform_extent,
                }
            }
            Stored::Exact { primitive, data, count, part } => {
                let mut placed = Self::exact(primitive, item, frame)?;
                (placed.primitive.data, placed.primitive.count) = (*data, *count);
                Self { parts: vec![first + part], ..placed }
            }
        };
        (placed.instance.first_side, placed.instance.solid) =
            (placed.parts[0] as u32, solid as u32);
        placed.primitive.center = float4(placed.bounds.center().into(), 0.0);
        placed.primitive.radius = (DVec3::from(placed.bounds.size()).length() / 2.0) as f32;
        if let Some(faces) = faces {
            placed.bounds = placed.bounds.within(faces.relative_to(frame.origin));
        }
        Ok(placed)
    }

    fn exact(primitive: &ExactPrimitive, item: &PlacedPart<'_>, frame: &Frame) -> Result<Self> {
        let to_scene = DAffine3::from_translation(-frame.origin) * item.place * primitive.to_body;
        let (to_own, kind, corners) =
            (to_scene.inverse(), primitive.shape.kind(), primitive.shape.bounds());
        let slide = DVec3::select(kind.slides, to_own.translation, DVec3::ZERO);
        let position =
            if kind.slides.all() { DVec3::ZERO } else { to_scene.transform_point3(slide) };
        let own = item.bounds.relative_to(frame.origin);
        let bounds = Bounds::around(corners).placed(to_scene).within(own);
        let magnitude = largest(&bounds).length() + position.length();
        require_resolved(&own, ROUNDING * largest(&own).length())?;
        let instance = Instance {
            axes: [0, 1, 2].map(|k| float4(to_own.matrix3.row(k), position[k])),
            transform_extent: ((corners[1] - corners[0]).max_element() * MIN_TRANSFORM_EXTENT)
                as f32,
            ..Zeroable::zeroed()
        };
        let primitive = Primitive {
            low: float4(corners[0] - slide, primitive.metres),
            high: float4(corners[1] - slide, 0.0),
            kind: tag_of(kind),
            ..Zeroable::zeroed()
        };
        Ok(Self { instance, primitive, bounds, parts: Vec::new(), magnitude })
    }

    /// The greatest error bound of its faces, in the units of its own frame.
    pub fn own_error(&self) -> f64 {
        let rows = self.instance.axes.map(|row| Vec4::from(row).as_dvec4().abs());
        let magnitude = largest(&self.bounds) + DVec3::from(rows.map(|row| row.w));
        ROUNDING * DVec3::from(rows.map(|row| row.truncate().dot(magnitude))).max_element()
    }

    /// Notes that it meets another face, so that a ray may slip between the two.
    pub fn set_seam(&mut self) {
        self.primitive.center[3] = 1.0;
    }

    /// Whether rounding may open that seam. Two shapes that stand along the axes have the same
    /// coordinate where they touch.
    pub fn has_rounded_seam(&self) -> bool {
        let is_exact = ![MESH_KIND, labels_tag()].contains(&self.primitive.kind);
        self.primitive.center[3] > 0.0 && (!is_exact || self.instance.is_tilted())
    }

    /// Sets how far from its surface a flight must end to need no ray. That covers the rounding of
    /// coordinates of this magnitude, and how far a part that touches it may reach in.
    pub fn set_margin(&mut self, magnitude: f64) {
        self.primitive.high[3] = (32.0 * ROUNDING * magnitude) as f32;
    }
}

#[cfg(test)]
mod tests {
    use std::mem::offset_of;

    use super::*;
    use crate::photon::Scene;
    use crate::photon::geometry::bvh::BvhNode;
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
        let layouts = [
            node,
            layout!(Instance as "Instance" { axes, root, first_side, solid, transform_extent }),
            layout!(Primitive as "Primitive" { low, high, kind, data, count, radius, center }),
        ];
        assert_shared(Scene::empty().source().include("photon/geometry/instances.cl"), &layouts);
    }
}
