//! The profile of a surface of revolution about the z axis.

use std::f64::consts::PI;

use super::Mesh;
use crate::error::{Result, invalid, require};
use crate::io::limits::PROFILE_POINTS;

/// A polyline of `[r, z]` points. Each two neighbours bound a band, which is a frustum of a cone.
/// The band from p to q faces along (p.z − q.z, q.r − p.r), which is outward if it is closed.
#[derive(Debug)]
pub(crate) struct Profile {
    /// Neighbours differ. A ring ends with its first point.
    pub points: Vec<[f64; 2]>,
    /// Whether it ends where it began, or has both ends on the axis.
    pub is_closed: bool,
    /// The points as they were given, on which the checksum in a checkpoint depends.
    pub given: Vec<[f64; 2]>,
    /// The major and the minor radius of the torus that it stands for, which light meets exactly.
    pub torus: Option<[f64; 2]>,
}

impl Profile {
    pub fn new(given: &[[f64; 2]]) -> Result<Self> {
        require!(
            given.len() <= PROFILE_POINTS,
            "a profile may have at most {PROFILE_POINTS} points"
        );
        for (number, [r, z]) in (1..).zip(given) {
            require!(r.is_finite() && z.is_finite(), "point {number} of the profile is not finite");
            require!(*r >= 0.0, "a profile's radii cannot be negative");
        }
        let mut points = given.to_vec();
        points.dedup();
        let has_area = |band: &[[f64; 2]]| band[0][0] > 0.0 || band[1][0] > 0.0;
        let ends = points.windows(2).position(has_area).zip(points.windows(2).rposition(has_area));
        let (first, last) =
            ends.ok_or(invalid!("a profile needs two different points, one of them off the axis"))?;
        let points = points[first..last + 2].to_vec();
        let (first, last) = (points[0], points[points.len() - 1]);
        let is_closed = first == last || (first[0] == 0.0 && last[0] == 0.0);
        let mut profile = Self { points, is_closed, given: given.to_vec(), torus: None };
        if is_closed && profile.volume() < 0.0 {
            profile.points.reverse();
        }
        Ok(profile)
    }

    /// That of the cylinder of radius 1 from z = −1 to 1.
    pub fn cylinder() -> Self {
        let points = vec![[0.0, 1.0], [1.0, 1.0], [1.0, -1.0], [0.0, -1.0]];
        Self { given: points.clone(), points, is_closed: true, torus: None }
    }

    /// The two ends of each band. A stretch along the axis has no area, and is left out.
    pub fn bands(&self) -> impl Iterator<Item = [[f64; 2]; 2]> + Clone {
        let all = self.points.windows(2).map(|band| [band[0], band[1]]);
        all.filter(|[p, q]| p[0] > 0.0 || q[0] > 0.0)
    }

    /// The volume within a closed profile.
    pub fn volume(&self) -> f64 {
        let frustum =
            |[[a, top], [b, bottom]]: [[f64; 2]; 2]| (top - bottom) * (a * a + a * b + b * b);
        self.bands().map(frustum).sum::<f64>() * PI / 3.0
    }

    pub fn to_mesh(&self, segments: usize) -> Result<Mesh> {
        let mut mesh = Mesh::revolve(&self.points, segments)?;
        mesh.orient();
        Ok(mesh)
    }
}
