//! Triangulates a polygon.

use glam::DVec3;

/// Triangulates a polygon by ear clipping. A triangle fan would leave the outline of a concave one.
pub(crate) fn triangulate(mut face: Vec<DVec3>, triangles: &mut Vec<[[f64; 3]; 3]>) {
    let Some(&first) = face.first() else { return };
    let normal: DVec3 = face.windows(2).map(|w| (w[0] - first).cross(w[1] - first)).sum();
    let orientation = |a: DVec3, b: DVec3, c: DVec3| (b - a).cross(c - a).dot(normal);
    while face.len() >= 3 {
        let around = |k: usize| [k - 1, k, k + 1].map(|k| face[k % face.len()]);
        let is_ear = |&k: &usize| {
            let [a, b, c] = around(k);
            let covers = |&p: &DVec3| {
                ![a, b, c].contains(&p)
                    && [(a, b), (b, c), (c, a)].iter().all(|e| orientation(e.0, e.1, p) >= 0.0)
            };
            orientation(a, b, c) > 0.0 && !face.iter().any(covers)
        };
        // A self-intersecting polygon may have no ear. Clipping any corner keeps the mesh closed.
        let ear = (1..=face.len()).find(is_ear).unwrap_or(1);
        triangles.push(around(ear).map(Into::into));
        face.remove(ear % face.len());
    }
}
