//! The lists of instances that the kernels read: the formula of each boolean, and the bounds of each
//! volume.

use super::body::Part;
use super::instances::{MESH_KIND, PlacedPrimitive};
use super::placed_parts::{PlacedPart, PlacedParts};
use super::primitives::ROUNDING;
use super::shape_tree::{ShapeTree, Term};
use super::volumes::VolumeTree;
use crate::device::Source;
use crate::mesh::{Bounds, Operation};
use crate::photon::optics::Material;

/// A volume with more bounds than this uses the distance grid.
const MAX_BOUNDS: usize = 6;

/// Parts that are so many error bounds apart are beyond the reach of any probe.
const APART: f64 = 256.0;

const UNION: i32 = -1;
const DIFFERENCE: i32 = -2;
const INTERSECTION: i32 = -3;
const END_OF_FORMULA: i32 = -4;

pub(super) fn define_operators(source: Source) -> Source {
    [("UNION", UNION), ("DIFFERENCE", DIFFERENCE), ("END_OF_FORMULA", END_OF_FORMULA)]
        .into_iter()
        .fold(source, |source, (name, code)| source.define(name, format_args!("({code})")))
}

/// Returns the lists, and notes their offsets in the tree. The kernels know the primitives by their
/// `slots`.
pub(super) fn make_lists(
    tree: &mut VolumeTree,
    placed: &PlacedParts<'_>,
    primitives: &[PlacedPrimitive],
    slots: &[i32],
) -> Vec<i32> {
    let items = &placed.items;
    let mut of_part = vec![Vec::new(); items.len()];
    for (index, primitive) in primitives.iter().enumerate() {
        primitive.parts.iter().for_each(|&part| of_part[part].push(index));
    }
    // No formula starts at 0, which stands for none.
    let (mut lists, mut bounds) = (vec![END_OF_FORMULA], vec![Vec::new(); tree.volumes.len()]);
    for ((item, sides), own) in items.iter().zip(&mut tree.sides).zip(&of_part) {
        if let shape @ ShapeTree::Boolean(..) = &item.part.shape {
            sides.formula = lists.len() as u32;
            let mut leaves = own.iter().map(|&index| slots[index]);
            lists.extend(shape.formula().into_iter().filter_map(|term| match term {
                Term::Leaf => leaves.next(),
                Term::Operator(Operation::Union) => Some(UNION),
                Term::Operator(Operation::Difference) => Some(DIFFERENCE),
                Term::Operator(Operation::Intersection) => Some(INTERSECTION),
            }));
            lists.push(END_OF_FORMULA);
        }
        bounds[sides.outside.volume as usize].extend(own);
        if sides.inside != sides.outside {
            bounds[sides.inside.volume as usize].extend(own);
        }
    }
    // Open parts do not tell which parts lie in the volumes that they bound.
    let is_known = |volume| !tree.has_open_parts && !tree.overlapped.contains(&volume);
    let entry = |(own, volume): (&Vec<usize>, i32)| {
        let has_mesh = own.iter().any(|&index| primitives[index].primitive.kind == MESH_KIND);
        let is_listed = own.len() <= MAX_BOUNDS && !has_mesh && is_known(volume);
        let first = lists.len();
        lists.extend(own.iter().filter(|_| is_listed).map(|&index| slots[index]));
        (first as u32, (lists.len() - first) as u16, u8::from(!is_listed))
    };
    let entries: Vec<_> = bounds.iter().zip(0..).map(entry).collect();
    for volume in &mut tree.volumes {
        (volume.first_bound, volume.bounds, volume.has_more_bounds) = entries[volume.host as usize];
    }
    // The labels of a grid have the bounds of their host, with that grid first. They need no others if
    // those keep away.
    for ((item, sides), own) in items.iter().zip(&tree.sides).zip(&of_part) {
        if item.part.grid().is_none() {
            continue;
        }
        let (first, count, _) = entries[sides.outside.volume as usize];
        let mut listed = lists[first as usize..][..count.into()].to_vec();
        listed.sort_by_key(|&slot| slot != slots[own[0]]);
        if count != 1 && is_known(sides.outside.volume) && stands_apart(item, placed) {
            listed = vec![slots[own[0]]];
        }
        let labels =
            &mut tree.volumes[sides.inside.volume as usize..][..item.part.given.fillings().len()];
        for label in labels.iter_mut().filter(|_| !listed.is_empty()) {
            (label.first_bound, label.bounds, label.has_more_bounds) =
                (lists.len() as u32, listed.len() as u16, 0);
        }
        lists.extend(listed);
    }
    lists
}

/// Whether no other part's box comes near the labelled voxels of a grid.
fn stands_apart(grid: &PlacedPart<'_>, placed: &PlacedParts<'_>) -> bool {
    let (Bounds { min, max }, margin) = (grid.bounds, APART * ROUNDING * placed.frame.extent);
    let near = placed.tree.near([min, max].map(Into::into), margin).into_iter();
    let mut others = near.map(|n| &placed.items[n]).filter(|own| !std::ptr::eq(*own, grid));
    others.all(|other| {
        let [low, high] = other.bounds_in(grid);
        grid.part.grid().is_some_and(|own| !own.has_labels_in([low - margin, high + margin]))
    })
}

/// Whether one grid stands apart, and nothing else scatters. The lists must have been made.
pub(super) fn has_lone_grid(tree: &VolumeTree, items: &[PlacedPart<'_>]) -> bool {
    let is_turbid = |own: &Part| own.fillings().iter().chain(&own.outside).any(Material::is_turbid);
    let all = items.iter().zip(&tree.sides);
    let mut found = all.filter(|own| own.0.part.grid().is_some() || is_turbid(own.0.part.given));
    found.next().is_some_and(|(item, sides)| {
        let label = tree.volumes.get(sides.inside.volume as usize);
        item.part.grid().is_some() && label.is_some_and(|own| own.bounds == 1)
    }) && found.next().is_none()
}
