//! Mesh topology: the triangles on each edge, the boundary edges and the holes.

use std::collections::HashMap;
use std::fmt;

use glam::DVec3;
use rayon::slice::ParallelSliceMut;

use super::{Bounds, Mesh};
use crate::text;

/// A half-edge: one side of one triangle.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct HalfEdge {
    /// The indices of its vertices, in ascending order.
    pub ends: [u32; 2],
    pub triangle: u32,
    /// Whether the triangle runs from the lower index to the higher.
    pub ascending: bool,
}

/// The half-edges of a mesh, grouped by edge.
pub(crate) struct Edges(Vec<HalfEdge>);

impl Edges {
    pub fn of(mesh: &Mesh) -> Self {
        let half_edges = mesh.triangles.iter().zip(0..).flat_map(|(&[a, b, c], triangle)| {
            [(a, b), (b, c), (c, a)].into_iter().filter(|(from, to)| from != to).map(
                move |(from, to)| HalfEdge {
                    ends: [from.min(to), from.max(to)],
                    triangle,
                    ascending: from < to,
                },
            )
        });
        let mut half_edges: Vec<HalfEdge> = half_edges.collect();
        half_edges.par_sort_unstable();
        Self(half_edges)
    }

    /// The half-edges of each edge.
    pub fn iter(&self) -> impl Iterator<Item = &[HalfEdge]> {
        self.0.chunk_by(|a, b| a.ends == b.ends)
    }

    /// The boundary edges, each as its unpaired half-edge.
    pub(super) fn boundary(&self) -> impl Iterator<Item = HalfEdge> {
        self.iter().filter(|half_edges| half_edges.len() % 2 == 1).map(|half_edges| {
            let ascending = 2 * half_edges.iter().filter(|half_edge| half_edge.ascending).count()
                > half_edges.len();
            HalfEdge { ascending, ..half_edges[0] }
        })
    }

    /// The boundary edges, grouped into connected loops.
    pub(super) fn boundary_loops(&self) -> Vec<Vec<HalfEdge>> {
        let boundary: Vec<HalfEdge> = self.boundary().collect();
        let mut at_vertex: HashMap<u32, Vec<usize>> = HashMap::new();
        for (index, half_edge) in boundary.iter().enumerate() {
            half_edge.ends.iter().for_each(|&end| at_vertex.entry(end).or_default().push(index));
        }
        let mut seen = vec![false; boundary.len()];
        let mut boundary_loops = Vec::new();
        for start in 0..boundary.len() {
            let (mut outline, mut pending) = (Vec::new(), vec![start]);
            while let Some(index) = pending.pop() {
                if !std::mem::replace(&mut seen[index], true) {
                    outline.push(boundary[index]);
                    pending.extend(
                        boundary[index]
                            .ends
                            .iter()
                            .filter_map(|end| at_vertex.remove(end))
                            .flatten(),
                    );
                }
            }
            boundary_loops.extend((!outline.is_empty()).then_some(outline));
        }
        boundary_loops
    }
}

/// A hole in a mesh: a connected set of boundary edges, at which the mesh is not watertight.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Hole {
    /// The number of boundary edges.
    pub edges: usize,
    /// The mean of the boundary's vertices.
    pub center: [f64; 3],
    /// The longest side of the boundary's bounding box.
    pub width: f64,
}

impl Hole {
    fn with_outline(mesh: &Mesh, outline: &[HalfEdge]) -> Self {
        let ends = || {
            outline
                .iter()
                .flat_map(|half_edge| half_edge.ends)
                .map(|v| DVec3::from(mesh.vertices[v as usize]))
        };
        Self {
            edges: outline.len(),
            center: (ends().sum::<DVec3>() / (2 * outline.len()) as f64).into(),
            width: DVec3::from(Bounds::around(ends()).size()).max_element(),
        }
    }

    /// Describes the first few holes, for a message.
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
    /// The holes in the mesh, widest first. A watertight mesh has none.
    pub fn holes(&self) -> Vec<Hole> {
        let boundary_loops = Edges::of(self).boundary_loops();
        let mut holes: Vec<Hole> =
            boundary_loops.iter().map(|outline| Hole::with_outline(self, outline)).collect();
        holes.sort_by(|a, b| b.width.total_cmp(&a.width));
        holes
    }

    /// The mesh with each hole closed by a fan of triangles about its centre.
    #[must_use]
    pub fn capped(&self) -> Self {
        let mut mesh = Self { oriented: false, ..self.clone() };
        for outline in Edges::of(self).boundary_loops() {
            let center = mesh.vertices.len() as u32;
            mesh.vertices.push(Hole::with_outline(self, &outline).center);
            mesh.triangles.extend(outline.iter().map(
                |&HalfEdge { ends: [low, high], ascending, .. }| {
                    if ascending { [high, low, center] } else { [low, high, center] }
                },
            ));
        }
        mesh.orient();
        mesh
    }
}
