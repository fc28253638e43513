//! The populations that cross an interface, and its connected pieces.

use glam::IVec3;
use rayon::prelude::*;

use super::level_pair::LevelPair;
use crate::error::{Result, collect_in_order};
use crate::lattice::geometry::{Face, LinkFinder, LinkSource, connected_components};
use crate::lattice::model::Descriptor;

/// A cell with populations that stream between its level's own cells and the overlap.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Crossing {
    /// Its indices from z to x, which sorts cells in the order of memory.
    key: [i32; 3],
    /// A bit for each of their directions.
    pub directions: u32,
    /// A bit for each direction in which an own cell's link meets a face halfway to the overlap.
    /// Where that face moves, the link passes mass that no link of the same level returns.
    pub along_faces: u32,
    /// Whether it is one of the level's own cells, which those populations leave.
    pub is_own: bool,
}

impl Crossing {
    pub fn cell(&self) -> IVec3 {
        IVec3::new(self.key[2], self.key[1], self.key[0])
    }
}

/// A connected piece of an interface, with its crossings on the coarse level and on the fine one.
pub type InterfacePiece = [Vec<Crossing>; 2];

/// The pieces for one velocity set. Each has some of the coarse level's own cells.
pub fn interface_pieces(
    pair: LevelPair<'_>,
    descriptor: &Descriptor,
) -> Result<Vec<InterfacePiece>> {
    let [coarse_finder, fine_finder] =
        [pair.coarse, pair.fine].map(|map| LinkFinder { map, descriptor });
    let coarse = crossings(coarse_finder, &pair.coarse_overlap());
    let number =
        |cell: IVec3| coarse.binary_search_by_key(&[cell.z, cell.y, cell.x], |own| own.key).ok();
    let roots = connected_components(coarse.len(), |n| {
        let cell = coarse[n].cell();
        let sources = directions(descriptor).filter_map(move |i| source(coarse_finder, cell, i));
        sources.filter_map(|other| Some(number(other.0)? as u32))
    });
    let mut pieces = Vec::<InterfacePiece>::new();
    let mut piece_of_root = vec![None; coarse.len()];
    for (own, &root) in coarse.iter().zip(&roots) {
        let piece = *piece_of_root[root as usize].get_or_insert(pieces.len());
        pieces.resize_with(pieces.len().max(piece + 1), Default::default);
        pieces[piece][0].push(*own);
    }
    let fine = crossings(fine_finder, &pair.fine_overlap());
    let piece_of = |own: &Crossing| {
        let place = pair.coarse_cell_for(own.cell(), |cell| number(cell).is_some())?;
        Ok(number(pair.coarse.grid.wrapped(place)).and_then(|n| piece_of_root[roots[n] as usize]))
    };
    for (own, piece) in fine.iter().zip(collect_in_order(fine.par_iter().map(piece_of))?) {
        piece.into_iter().for_each(|piece| pieces[piece][1].push(*own));
    }
    Ok(pieces)
}

/// The crossings between some cells of a level's overlap and its own cells, sorted.
fn crossings(finder: LinkFinder<'_>, overlap: &[IVec3]) -> Vec<Crossing> {
    let crossing = |(cell, direction): (IVec3, u8), is_own| Crossing {
        key: [cell.z, cell.y, cell.x],
        directions: 1 << direction,
        along_faces: 0,
        is_own,
    };
    let of_cell = |&cell: &IVec3| {
        let arriving =
            directions(finder.descriptor).filter_map(move |i| Some((i, source(finder, cell, i)?)));
        // Along the path of each population that arrives, another one goes back.
        arriving.filter(move |own| finder.map.level.owns(own.1.0)).flat_map(move |(i, own)| {
            [crossing(own, true), crossing((cell, if i % 2 == 1 { i + 1 } else { i - 1 }), false)]
        })
    };
    let at_faces = |&cell: &IVec3| {
        let links =
            directions(finder.descriptor).filter_map(move |i| link_along_face(finder, cell, i));
        links.map(move |own| Crossing {
            directions: 0,
            along_faces: 1 << own.1,
            ..crossing(own, true)
        })
    };
    let all = overlap.par_iter().flat_map_iter(|cell| of_cell(cell).chain(at_faces(cell)));
    let mut all: Vec<Crossing> = all.collect();
    all.par_sort_unstable();
    all.dedup_by(|own, earlier| {
        if own.key == earlier.key {
            earlier.directions |= own.directions;
            earlier.along_faces |= own.along_faces;
        }
        own.key == earlier.key
    });
    all
}

/// The own cell and the direction whose link meets a face at the same point as this link of a cell
/// in the overlap, if both bounce back there. A modelled wall has a mass correction instead.
fn link_along_face(finder: LinkFinder<'_>, cell: IVec3, direction: u8) -> Option<(IVec3, u8)> {
    let (map, c) = (finder.map, finder.velocity(direction));
    let faces = map.faces_beyond(cell + c);
    let face = Face::among(faces).next().filter(|_| faces.count_ones() == 1)?;
    map.topology_on(face).filter(|own| own.bounces_back() && !own.has_wall_model)?;
    let along = c - face.outward();
    let other = map.grid.wrapped(cell + along);
    let mirrored = finder.descriptor.direction((face.outward() - along).into())?;
    (map.level.owns(other) && map.is_open(cell, along)).then_some((other, mirrored as u8))
}

fn directions(descriptor: &Descriptor) -> std::ops::Range<u8> {
    1..descriptor.weights().len() as u8
}

/// The cell and the direction from which a population streams into a fluid cell, directly or by
/// reflection at a slip face. There are none if another boundary makes it.
fn source(finder: LinkFinder<'_>, cell: IVec3, direction: u8) -> Option<(IVec3, u8)> {
    let (map, back) = (finder.map, -finder.velocity(direction));
    let Some(met) = map.intersection(cell, back) else {
        return Some((map.grid.wrapped(cell + back), direction));
    };
    let link = finder.cut_link(cell, direction, met);
    let other = map.grid.wrapped(cell + IVec3::from(link.other.offset.map(i32::from)));
    (map.topology(&link.intersection).source == LinkSource::Reflection)
        .then_some((other, link.other.direction))
}
