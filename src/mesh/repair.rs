//! Repairs the common defects of exported meshes: cracks, duplicate or degenerate triangles, and
//! inconsistent winding.

use std::collections::HashSet;
use std::f64::consts::PI;
use std::fmt;

use glam::DVec3;

use super::{Bounds, Edges, Mesh};

/// What [`Mesh::repair`] changed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Repairs {
    /// The number of vertices that were welded to another across a crack.
    pub welded: usize,
    /// The number of duplicate triangles, and of those with two equal corners, that were removed.
    pub dropped: usize,
    /// The number of triangles that were flipped to face outward.
    pub flipped: usize,
    /// The number of T-junctions that were closed by splitting an edge at a vertex that lay on it.
    pub split: usize,
}

impl fmt::Display for Repairs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts = [
            (self.flipped, "triangles turned to face outward"),
            (self.dropped, "duplicate or degenerate triangles dropped"),
            (self.welded, "vertices welded"),
            (self.split, "T-junctions closed"),
        ];
        let parts = parts.iter().filter(|part| part.0 > 0).map(|(n, what)| format!("{n} {what}"));
        f.write_str(&parts.collect::<Vec<_>>().join(", "))
    }
}

/// A connected component of a mesh, with consistent winding.
struct Shell {
    triangles: Vec<usize>,
    closed: bool,
}

impl Mesh {
    /// Closes cracks and T-junctions, removes duplicate and degenerate triangles, and orients the
    /// rest outward. A cavity keeps facing inward, and an open surface takes the orientation of
    /// most of its triangles.
    pub fn repair(&mut self) -> Repairs {
        self.oriented = false;
        let (welded, split) = self.close_cracks();
        Repairs { welded, split, dropped: self.remove_redundant(), flipped: self.orient() }
    }

    fn remove_redundant(&mut self) -> usize {
        let before = self.triangles.len();
        let from_lowest = |[a, b, c]: [u32; 3]| [[a, b, c], [b, c, a], [c, a, b]].into_iter().min();
        let mut seen = HashSet::new();
        self.triangles
            .retain(|&[a, b, c]| a != b && b != c && c != a && seen.insert(from_lowest([a, b, c])));
        // Two triangles back to back are valid where solids touch, but a defect where they leave
        // boundary edges.
        let boundary: HashSet<[u32; 2]> =
            Edges::of(self).boundary().map(|half_edge| half_edge.ends).collect();
        self.triangles.retain(|&[a, b, c]| {
            let is_open = [(a, b), (b, c), (c, a)]
                .iter()
                .any(|&(p, q)| boundary.contains(&[p.min(q), p.max(q)]));
            !(is_open
                && seen.contains(&from_lowest([a, c, b]))
                && seen.remove(&from_lowest([a, b, c])))
        });
        before - self.triangles.len()
    }

    /// Orients the triangles outward, and returns how many were flipped.
    pub(crate) fn orient(&mut self) -> usize {
        if std::mem::replace(&mut self.oriented, true) {
            return 0;
        }
        let original = self.triangles.clone();
        let mut shells: Vec<(f64, Bounds, Shell)> = (self.shells().into_iter())
            .filter(|shell| shell.closed)
            .map(|shell| {
                let bounds = Bounds::around(shell.triangles.iter().flat_map(|&t| self.corners(t)));
                (self.volume_of(shell.triangles.iter().copied()), bounds, shell)
            })
            .collect();
        if shells.iter().any(|shell| shell.0 < 0.0) {
            shells.sort_by(|a, b| b.0.abs().total_cmp(&a.0.abs()));
            for (index, (volume, bounds, shell)) in shells.iter().enumerate() {
                // A nested shell keeps its orientation relative to the outermost one, so a hollow
                // part stays hollow even if all of it was inside out.
                let contains = |outer: &&(f64, Bounds, Shell)| {
                    (0..3)
                        .all(|k| outer.1.min[k] <= bounds.min[k] && bounds.max[k] <= outer.1.max[k])
                        && self.encloses(&outer.2, self.corners(shell.triangles[0])[0])
                };
                if shells[..index].iter().find(contains).map_or(*volume, |outer| outer.0) < 0.0 {
                    self.flip(&shell.triangles);
                }
            }
        }
        original.iter().zip(&self.triangles).filter(|(before, after)| before != after).count()
    }

    fn flip(&mut self, triangles: &[usize]) {
        triangles.iter().for_each(|&triangle| self.triangles[triangle].swap(1, 2));
    }

    /// Finds the shells, and gives each the winding of the majority of its triangles.
    fn shells(&mut self) -> Vec<Shell> {
        let edges = Edges::of(self);
        let mut neighbours = vec![Vec::new(); self.triangles.len()];
        for half_edges in edges.iter() {
            if let [a, b] = half_edges {
                let opposed = a.ascending == b.ascending;
                neighbours[a.triangle as usize].push((b.triangle as usize, opposed));
                neighbours[b.triangle as usize].push((a.triangle as usize, opposed));
            }
        }
        let mut shell_of = vec![usize::MAX; self.triangles.len()];
        let mut shells = Vec::new();
        for start in 0..self.triangles.len() {
            let (mut by_winding, mut pending) = ([Vec::new(), Vec::new()], vec![(start, false)]);
            while let Some((triangle, is_flipped)) = pending.pop() {
                if shell_of[triangle] == usize::MAX {
                    shell_of[triangle] = shells.len();
                    by_winding[usize::from(is_flipped)].push(triangle);
                    pending.extend(
                        neighbours[triangle]
                            .iter()
                            .map(|&(next, opposed)| (next, is_flipped ^ opposed)),
                    );
                }
            }
            if !by_winding[0].is_empty() {
                self.flip(&by_winding[usize::from(by_winding[1].len() <= by_winding[0].len())]);
                shells.push(Shell { triangles: by_winding.concat(), closed: true });
            }
        }
        for half_edges in edges.iter().filter(|half_edges| half_edges.len() != 2) {
            let mut owners: Vec<usize> =
                half_edges.iter().map(|half_edge| shell_of[half_edge.triangle as usize]).collect();
            owners.sort_unstable();
            for same in owners.chunk_by(usize::eq) {
                shells[same[0]].closed &= same.len() % 2 == 0;
            }
        }
        shells
    }

    /// Tests whether a point is inside by its winding number, with the solid angle formula of Van
    /// Oosterom and Strackee (1983).
    fn encloses(&self, shell: &Shell, point: DVec3) -> bool {
        let solid_angle = |&triangle: &usize| {
            let [a, b, c] =
                self.corners(triangle).map(|corner| (corner - point).normalize_or_zero());
            2.0 * a.dot(b.cross(c)).atan2(1.0 + a.dot(b) + b.dot(c) + c.dot(a))
        };
        shell.triangles.iter().map(solid_angle).sum::<f64>().abs() > 3.0 * PI
    }
}
