//! Mends what exporters commonly get wrong: seams, doubled triangles and flipped ones.

use std::collections::HashSet;
use std::f64::consts::PI;
use std::fmt;

use glam::DVec3;

use super::{Bounds, Edges, Mesh};

/// What [`Mesh::repair`] changed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Repairs {
    /// Vertices merged with one across a seam.
    pub welded: usize,
    /// Triangles dropped because they were doubled or had two equal corners.
    pub dropped: usize,
    /// Triangles turned to face outward.
    pub flipped: usize,
    /// T-junctions, at which an edge was split by a vertex that lay on it.
    pub split: usize,
}

impl fmt::Display for Repairs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts = [
            (self.flipped, "triangles turned to face outward"),
            (self.dropped, "doubled or empty triangles dropped"),
            (self.welded, "vertices welded"),
            (self.split, "T-junctions closed"),
        ];
        let parts = parts.iter().filter(|part| part.0 > 0).map(|(n, what)| format!("{n} {what}"));
        f.write_str(&parts.collect::<Vec<_>>().join(", "))
    }
}

/// Triangles that hang together, all wound alike.
struct Shell {
    triangles: Vec<usize>,
    closed: bool,
}

impl Mesh {
    /// Closes seams and T-junctions, drops useless triangles and turns the rest outward. A cavity keeps facing
    /// inward, and an open surface faces the way most of its triangles do.
    pub fn repair(&mut self) -> Repairs {
        self.oriented = false;
        let (welded, split) = self.close_seams();
        Repairs { welded, split, dropped: self.drop_useless(), flipped: self.orient() }
    }

    fn drop_useless(&mut self) -> usize {
        let before = self.triangles.len();
        let from_lowest = |[a, b, c]: [u32; 3]| [[a, b, c], [b, c, a], [c, a, b]].into_iter().min();
        let mut seen = HashSet::new();
        self.triangles
            .retain(|&[a, b, c]| a != b && b != c && c != a && seen.insert(from_lowest([a, b, c])));
        // Two triangles back to back are sound where solids touch, and a fault where they leave
        // their edges open.
        let open: HashSet<[u32; 2]> = Edges::of(self).open().map(|side| side.ends).collect();
        self.triangles.retain(|&[a, b, c]| {
            let unsound =
                [(a, b), (b, c), (c, a)].iter().any(|&(p, q)| open.contains(&[p.min(q), p.max(q)]));
            !(unsound
                && seen.contains(&from_lowest([a, c, b]))
                && seen.remove(&from_lowest([a, b, c])))
        });
        before - self.triangles.len()
    }

    /// Returns the number of triangles that were turned.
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
                // A shell inside another keeps its sense relative to the outermost one, so a
                // hollow part stays hollow, even if all of it was inside out.
                let holds = |outer: &&(f64, Bounds, Shell)| {
                    (0..3)
                        .all(|k| outer.1.min[k] <= bounds.min[k] && bounds.max[k] <= outer.1.max[k])
                        && self.encloses(&outer.2, self.corners(shell.triangles[0])[0])
                };
                if shells[..index].iter().find(holds).map_or(*volume, |outer| outer.0) < 0.0 {
                    self.turn(&shell.triangles);
                }
            }
        }
        original.iter().zip(&self.triangles).filter(|(before, after)| before != after).count()
    }

    fn turn(&mut self, triangles: &[usize]) {
        triangles.iter().for_each(|&triangle| self.triangles[triangle].swap(1, 2));
    }

    /// Finds the shells, and winds each like the majority of its triangles.
    fn shells(&mut self) -> Vec<Shell> {
        let edges = Edges::of(self);
        let mut neighbours = vec![Vec::new(); self.triangles.len()];
        for sides in edges.iter() {
            if let [a, b] = sides {
                let opposed = a.ascending == b.ascending;
                neighbours[a.triangle as usize].push((b.triangle as usize, opposed));
                neighbours[b.triangle as usize].push((a.triangle as usize, opposed));
            }
        }
        let mut shell_of = vec![usize::MAX; self.triangles.len()];
        let mut shells = Vec::new();
        for start in 0..self.triangles.len() {
            let (mut camps, mut pending) = ([Vec::new(), Vec::new()], vec![(start, false)]);
            while let Some((triangle, against)) = pending.pop() {
                if shell_of[triangle] == usize::MAX {
                    shell_of[triangle] = shells.len();
                    camps[usize::from(against)].push(triangle);
                    pending.extend(
                        neighbours[triangle]
                            .iter()
                            .map(|&(next, opposed)| (next, against ^ opposed)),
                    );
                }
            }
            if !camps[0].is_empty() {
                self.turn(&camps[usize::from(camps[1].len() <= camps[0].len())]);
                shells.push(Shell { triangles: camps.concat(), closed: true });
            }
        }
        for sides in edges.iter().filter(|sides| sides.len() != 2) {
            let mut owners: Vec<usize> =
                sides.iter().map(|side| shell_of[side.triangle as usize]).collect();
            owners.sort_unstable();
            for same in owners.chunk_by(usize::eq) {
                shells[same[0]].closed &= same.len() % 2 == 0;
            }
        }
        shells
    }

    /// Sums solid angles, after Van Oosterom and Strackee (1983).
    fn encloses(&self, shell: &Shell, point: DVec3) -> bool {
        let solid_angle = |&triangle: &usize| {
            let [a, b, c] =
                self.corners(triangle).map(|corner| (corner - point).normalize_or_zero());
            2.0 * a.dot(b.cross(c)).atan2(1.0 + a.dot(b) + b.dot(c) + c.dot(a))
        };
        shell.triangles.iter().map(solid_angle).sum::<f64>().abs() > 3.0 * PI
    }
}
