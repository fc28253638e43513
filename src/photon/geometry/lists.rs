//! The lists of instances that the kernels read: the formula of each boolean, and the bounds of each
//! volume.

use super::instances::{MESH_KIND, PlacedPrimitive};
use super::placed_parts::PlacedPart;
use super::shape_tree::{ShapeTree, Term};
use super::volumes::VolumeTree;
use crate::device::Source;
use crate::mesh::Operation;

/// A volume with more bounds than this uses the distance grid.
const MAX_BOUNDS: usize = 6;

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
    items: &[PlacedPart<'_>],
    primitives: &[PlacedPrimitive],
    slots: &[i32],
) -> Vec<i32> {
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
    let entry = |(own, volume): (&Vec<usize>, i32)| {
        let has_mesh = own.iter().any(|&index| primitives[index].primitive.kind == MESH_KIND);
        // Open parts do not tell which parts lie in the volumes that they bound.
        let is_known = !tree.has_open_parts && !tree.overlapped.contains(&volume);
        let is_listed = own.len() <= MAX_BOUNDS && !has_mesh && is_known;
        let first = lists.len();
        lists.extend(own.iter().filter(|_| is_listed).map(|&index| slots[index]));
        (first as u32, (lists.len() - first) as u16, u8::from(!is_listed))
    };
    let entries: Vec<_> = bounds.iter().zip(0..).map(entry).collect();
    for volume in &mut tree.volumes {
        (volume.first_bound, volume.bounds, volume.has_more_bounds) = entries[volume.host as usize];
    }
    // The labels of a grid have the bounds of their host, with that grid first.
    for ((item, sides), own) in items.iter().zip(&tree.sides).zip(&of_part) {
        let (first, count, _) = entries[sides.outside.volume as usize];
        if item.part.grid().is_none() || count == 0 {
            continue;
        }
        let mut listed = lists[first as usize..][..count.into()].to_vec();
        listed.sort_by_key(|&slot| slot != slots[own[0]]);
        let labels =
            &mut tree.volumes[sides.inside.volume as usize..][..item.part.given.fillings().len()];
        labels.iter_mut().for_each(|label| label.first_bound = lists.len() as u32);
        lists.extend(listed);
    }
    lists
}
