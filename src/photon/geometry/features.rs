//! What a scene's geometry has. The kernels are compiled without the rest.

use std::collections::BTreeSet;

use super::instances::MESH_KIND;
use super::lists::define_operators;
use super::primitives::{KINDS, ROUNDING, labels_tag, tag_of};
use super::shape_tree::MAX_OPERANDS;
use crate::device::Source;
use crate::photon::history;

/// From this many of its radii away, the rounding of a ray is a ten-thousandth of a shape's size.
pub(super) const DISTANT_RADII: f64 = 256.0;

/// So many bounds of one kind fit in registers, if they are not rotated.
const MAX_HELD_BOUNDS: u16 = 2;

/// The kernel files explain the switches that these set.
pub(super) struct GeometryFeatures {
    pub kinds: BTreeSet<i32>,
    pub few_instances: bool,
    pub listed: bool,
    pub has_bvh: bool,
    pub distant: bool,
    pub rotated: bool,
    pub probing: bool,
    pub hidden_faces: bool,
    pub booleans: bool,
    pub open: bool,
    pub overlaps: bool,
    pub borders: bool,
    pub thin_layers: bool,
    pub finite: bool,
    pub smooth: bool,
    pub seams: bool,
    pub large_grid: bool,
    /// Whether any volume has more bounds than it lists.
    pub needs_distance_grid: bool,
    /// The most bounds that any volume lists.
    pub most_bounds: u16,
    pub stack_depth: usize,
}

impl GeometryFeatures {
    pub fn has_labels(&self) -> bool {
        self.kinds.contains(&labels_tag())
    }

    pub fn source(&self) -> Source {
        let used = || KINDS.into_iter().filter(|kind| self.kinds.contains(&tag_of(kind)));
        let listed: String =
            used().map(|kind| format!("DO({}, {}) ", kind.name, tag_of(kind))).collect();
        let holds_bounds = used().count() == 1
            && !self.has_labels()
            && !self.rotated
            && self.most_bounds <= MAX_HELD_BOUNDS;
        let source = define_operators(history::prelude())
            .define("ROUNDING", format_args!("{ROUNDING:e}f"))
            .define("DISTANT_RADII", DISTANT_RADII)
            .define("MAX_OPERANDS", MAX_OPERANDS)
            .define("STACK_DEPTH", self.stack_depth)
            .define("EXACT_KINDS(DO)", &listed)
            .define("HELD_BOUNDS", if holds_bounds { self.most_bounds } else { 0 })
            .define("MAX_HELD_BOUNDS", MAX_HELD_BOUNDS)
            .define("LABELS_KIND", labels_tag())
            .switch("EXACT", !listed.is_empty())
            .switch("ONE_KIND", used().count() == 1)
            .switch("ROTATED", self.rotated)
            .switch("MESHES", self.kinds.contains(&MESH_KIND))
            .switch("LABELS", self.has_labels())
            .switch("LARGE_GRID", self.large_grid)
            .switch("NAVIGATES", self.most_bounds > 0)
            .switch("SEAMS", self.seams)
            .switch("FEW_INSTANCES", self.few_instances)
            .switch("LISTED", self.listed)
            .switch("HAS_BVH", self.has_bvh)
            .switch("DISTANT", self.distant)
            .switch("PROBING", self.probing)
            .switch("HIDDEN_FACES", self.hidden_faces)
            .switch("BOOLEANS", self.booleans)
            .switch("OPEN", self.open)
            .switch("OVERLAPS", self.overlaps)
            .switch("BORDERS", self.borders)
            .switch("THIN_LAYERS", self.thin_layers)
            .switch("FINITE_WORLD", self.finite)
            .switch("SMOOTH", self.smooth);
        used().fold(source, |source, kind| source.include(kind.file))
    }
}
