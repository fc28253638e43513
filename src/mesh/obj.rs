//! Wavefront OBJ files. Only the faces matter; all objects and groups form one mesh.

use glam::DVec3;

use crate::error::{Result, invalid, require};
use crate::input;
use crate::limits::{CORNERS, TRIANGLES};

pub(super) fn parse(bytes: &[u8]) -> Result<Vec<[[f64; 3]; 3]>> {
    let text = input::decode_lossy(bytes);
    let mut count = 0;
    for (number, line) in (1..).zip(text.lines()) {
        let corners =
            line.trim_start().strip_prefix('f').map_or(0, |rest| rest.split_whitespace().count());
        count += corners.saturating_sub(2);
        require!(corners <= CORNERS, "line {number}: a face has at most {CORNERS} corners");
        require!(count <= TRIANGLES, "line {number}: a mesh has at most {TRIANGLES} triangles");
    }
    let options = tobj::LoadOptions { ignore_points: true, ignore_lines: true, ..<_>::default() };
    let mut unread = text.as_bytes();
    let loaded = tobj::load_obj_buf(&mut unread, &options, |_| Ok(Default::default()));
    let (models, _) = loaded.map_err(|fault| {
        let line = text[..text.len() - unread.len()].lines().count();
        match fault {
            // Indices are checked at the end of each object, not on their own line.
            tobj::LoadError::FaceVertexOutOfBounds => {
                invalid!("a face at or before line {line} names a vertex that does not exist")
            }
            _ => invalid!("line {line}: {fault}"),
        }
    })?;
    let mut triangles = Vec::new();
    for tobj::Model { mesh, .. } in models {
        let vertex = |&index: &u32| DVec3::from_slice(&mesh.positions[3 * index as usize..]);
        let mut corners = mesh.indices.iter().map(vertex);
        // No arities are listed when every face is a triangle.
        for arity in mesh.face_arities.iter().copied().chain(std::iter::repeat(3)) {
            let face: Vec<DVec3> = corners.by_ref().take(arity as usize).collect();
            if face.is_empty() {
                break;
            }
            triangulate(face, &mut triangles);
        }
    }
    Ok(triangles)
}

/// Clips ears off a polygon. A plain fan would spill over the outline of a concave one.
fn triangulate(mut face: Vec<DVec3>, triangles: &mut Vec<[[f64; 3]; 3]>) {
    let first = face[0];
    let normal: DVec3 = face.windows(2).map(|w| (w[0] - first).cross(w[1] - first)).sum();
    let turn = |a: DVec3, b: DVec3, c: DVec3| (b - a).cross(c - a).dot(normal);
    while face.len() >= 3 {
        let around = |k: usize| [k - 1, k, k + 1].map(|k| face[k % face.len()]);
        let is_ear = |&k: &usize| {
            let [a, b, c] = around(k);
            let covers = |&p: &DVec3| {
                ![a, b, c].contains(&p)
                    && [(a, b), (b, c), (c, a)].iter().all(|e| turn(e.0, e.1, p) >= 0.0)
            };
            turn(a, b, c) > 0.0 && !face.iter().any(covers)
        };
        // A polygon that crosses itself has no ear; any corner keeps the mesh closed.
        let ear = (1..=face.len()).find(is_ear).unwrap_or(1);
        triangles.push(around(ear).map(Into::into));
        face.remove(ear % face.len());
    }
}
