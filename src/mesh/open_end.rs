//! The open ends of a mesh, such as the inlet and the outlets of a vessel.

use glam::DVec3;

use super::{Mesh, Transform};

/// A hole of a mesh, as the cap that [`Mesh::capped`] gives it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct OpenEnd {
    /// The cap's centroid.
    pub center: [f64; 3],
    /// Its mean unit normal, which points into the mesh.
    pub normal: [f64; 3],
    /// Its area, as seen along that normal.
    pub area: f64,
    /// The edges of its rim, which run anticlockwise about the normal.
    pub rim: Vec<[[f64; 3]; 2]>,
}

impl OpenEnd {
    /// A rim that encloses nothing, such as a crack, makes none.
    fn with_rim(rim: Vec<[DVec3; 2]>) -> Option<Self> {
        let middle = rim.iter().flatten().sum::<DVec3>() / (2 * rim.len()) as f64;
        let vector_area = |[a, b]: &[DVec3; 2]| (a - middle).cross(b - middle) / 2.0;
        let (normal, area) = rim.iter().map(vector_area).sum::<DVec3>().normalize_and_length();
        let moment =
            |own: &[DVec3; 2]| vector_area(own).dot(normal) * (own[0] + own[1] - 2.0 * middle);
        let center = middle + rim.iter().map(moment).sum::<DVec3>() / (3.0 * area);
        let rim = rim.iter().map(|ends| ends.map(Into::into)).collect();
        (area > 0.0).then(|| Self { center: center.into(), normal: normal.into(), area, rim })
    }

    /// The end after a transform.
    #[must_use]
    pub fn transformed(&self, transform: &Transform) -> Self {
        let moved = self.rim.iter().map(|ends| ends.map(|end| DVec3::from(transform.apply(end))));
        let rim = moved.map(|[a, b]| if transform.mirrors() { [b, a] } else { [a, b] });
        Self::with_rim(rim.collect()).unwrap_or_else(|| self.clone())
    }
}

impl Mesh {
    /// Its open ends, largest first. A watertight mesh has none.
    pub fn open_ends(&self) -> Vec<OpenEnd> {
        let (capped, known) = (self.capped(), self.vertices.len());
        let mut rims = vec![Vec::new(); capped.vertices.len() - known];
        for triangle in &capped.triangles {
            let Some(apex) = triangle.iter().position(|&own| own as usize >= known) else {
                continue;
            };
            // The triangle faces outward, so its edge is taken the other way round.
            let edge =
                [2, 1].map(|n| DVec3::from(capped.vertices[triangle[(apex + n) % 3] as usize]));
            rims[triangle[apex] as usize - known].push(edge);
        }
        let mut ends = Vec::from_iter(rims.into_iter().filter_map(OpenEnd::with_rim));
        ends.sort_by(|a, b| b.area.total_cmp(&a.area));
        ends
    }
}
