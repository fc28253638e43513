//! Which triangles share an edge, and where a mesh is open.

use std::collections::HashMap;
use std::fmt;

use glam::DVec3;
use rayon::slice::ParallelSliceMut;

use super::{Bounds, Mesh};
use crate::text;

/// One side of one triangle.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Side {
    /// Its vertices, the lower index first.
    pub ends: [u32; 2],
    pub triangle: u32,
    /// Whether the triangle runs from the lower index to the higher.
    pub ascending: bool,
}

/// The sides of all triangles, grouped by edge.
pub(crate) struct Edges(Vec<Side>);

impl Edges {
    pub fn of(mesh: &Mesh) -> Self {
        let sides = mesh.triangles.iter().zip(0..).flat_map(|(&[a, b, c], triangle)| {
            [(a, b), (b, c), (c, a)].into_iter().filter(|(from, to)| from != to).map(
                move |(from, to)| Side {
                    ends: [from.min(to), from.max(to)],
                    triangle,
                    ascending: from < to,
                },
            )
        });
        let mut sides: Vec<Side> = sides.collect();
        sides.par_sort_unstable();
        Self(sides)
    }

    /// For each edge, the sides that lie on it.
    pub fn iter(&self) -> impl Iterator<Item = &[Side]> {
        self.0.chunk_by(|a, b| a.ends == b.ends)
    }

    /// The edges where the surface ends, each as the side that has no partner.
    pub(super) fn open(&self) -> impl Iterator<Item = Side> {
        self.iter().filter(|sides| sides.len() % 2 == 1).map(|sides| {
            let ascending = 2 * sides.iter().filter(|side| side.ascending).count() > sides.len();
            Side { ascending, ..sides[0] }
        })
    }

    /// The open edges, grouped into connected rims.
    pub(super) fn rims(&self) -> Vec<Vec<Side>> {
        let open: Vec<Side> = self.open().collect();
        let mut at_vertex: HashMap<u32, Vec<usize>> = HashMap::new();
        for (index, side) in open.iter().enumerate() {
            side.ends.iter().for_each(|&end| at_vertex.entry(end).or_default().push(index));
        }
        let mut seen = vec![false; open.len()];
        let mut rims = Vec::new();
        for start in 0..open.len() {
            let (mut rim, mut pending) = (Vec::new(), vec![start]);
            while let Some(index) = pending.pop() {
                if !std::mem::replace(&mut seen[index], true) {
                    rim.push(open[index]);
                    pending.extend(
                        open[index].ends.iter().filter_map(|end| at_vertex.remove(end)).flatten(),
                    );
                }
            }
            rims.extend((!rim.is_empty()).then_some(rim));
        }
        rims
    }
}

/// A connected set of edges at which a mesh is open.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Hole {
    /// The number of edges on its rim.
    pub edges: usize,
    /// The mean of the rim's vertices.
    pub center: [f64; 3],
    /// The longest side of the box around the rim.
    pub width: f64,
}

impl Hole {
    fn with_rim(mesh: &Mesh, rim: &[Side]) -> Self {
        let ends = || {
            rim.iter().flat_map(|side| side.ends).map(|v| DVec3::from(mesh.vertices[v as usize]))
        };
        Self {
            edges: rim.len(),
            center: (ends().sum::<DVec3>() / (2 * rim.len()) as f64).into(),
            width: DVec3::from(Bounds::around(ends()).size()).max_element(),
        }
    }

    /// Names the first few of some holes.
    pub(crate) fn list(holes: &[Self]) -> String {
        const NAMED: usize = 3;
        let named: Vec<String> = holes.iter().take(NAMED).map(Self::to_string).collect();
        match holes.len().saturating_sub(NAMED) {
            0 => named.join("; "),
            rest => format!("{}; and {rest} more", named.join("; ")),
        }
    }
}

impl fmt::Display for Hole {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (center, width) = (text::point(&self.center), text::figure(self.width));
        write!(f, "a hole at {center}, {width} wide, with {} open edges", self.edges)
    }
}

impl Mesh {
    /// Where the mesh is open, widest first. A closed mesh has none.
    pub fn holes(&self) -> Vec<Hole> {
        let rims = Edges::of(self).rims();
        let mut holes: Vec<Hole> = rims.iter().map(|rim| Hole::with_rim(self, rim)).collect();
        holes.sort_by(|a, b| b.width.total_cmp(&a.width));
        holes
    }

    /// The mesh with each hole closed by a fan of triangles about its centre.
    #[must_use]
    pub fn capped(&self) -> Self {
        let mut mesh = Self { oriented: false, ..self.clone() };
        for rim in Edges::of(self).rims() {
            let center = mesh.vertices.len() as u32;
            mesh.vertices.push(Hole::with_rim(self, &rim).center);
            mesh.triangles.extend(rim.iter().map(
                |&Side { ends: [low, high], ascending, .. }| {
                    if ascending { [high, low, center] } else { [low, high, center] }
                },
            ));
        }
        mesh.orient();
        mesh
    }
}
