//! Reads Wavefront OBJ files. Only vertices and faces are read, and all objects and groups form one
//! mesh.

use std::borrow::Cow;

use glam::DVec3;

use super::ear_clipping::triangulate;
use crate::error::{Result, invalid, require};
use crate::io::input;
use crate::io::limits::{CORNERS, TRIANGLES};

/// A `v` or an `f` line, without its keyword and its comment.
struct Statement<'a> {
    line: u64,
    is_face: bool,
    text: Cow<'a, str>,
}

/// The `v` and `f` statements. All other lines are skipped unread, so a path that ends in `\` does
/// not continue its line.
fn statements(text: &str) -> impl Iterator<Item = Statement<'_>> {
    fn without_comment(line: &str) -> &str {
        let code = line.split_once('#').map_or(line, |parts| parts.0);
        code.trim_matches(|c: char| c.is_whitespace() || c.is_control())
    }
    let mut lines = input::lines(text);
    std::iter::from_fn(move || {
        let mut statement = lines.find_map(|(line, text)| {
            let (keyword, rest) = without_comment(text).split_at_checked(1)?;
            let is_used = matches!(keyword, "v" | "f")
                && rest.chars().next().is_none_or(|c| c.is_whitespace() || c == '\\');
            is_used.then(|| Statement { line, is_face: keyword == "f", text: rest.into() })
        })?;
        while statement.text.ends_with('\\') {
            let text = statement.text.to_mut();
            text.pop();
            text.extend([" ", lines.next().map_or("", |next| without_comment(next.1))]);
        }
        Some(statement)
    })
}

pub(super) fn parse(bytes: &[u8]) -> Result<Vec<[[f64; 3]; 3]>> {
    let text = input::decode_lossy(bytes);
    let mut count = 0;
    for Statement { line, text, .. } in statements(&text).filter(|statement| statement.is_face) {
        let corners = text.split_whitespace().count();
        count += corners.saturating_sub(2);
        require!(corners <= CORNERS, "line {line}: a face may have at most {CORNERS} corners");
        require!(count <= TRIANGLES, "line {line}: a mesh may have at most {TRIANGLES} triangles");
    }
    // A face may name a vertex that comes after it.
    let vertices = statements(&text)
        .filter(|statement| !statement.is_face)
        .map(|statement| statement.vertex());
    let vertices = vertices.collect::<Result<Vec<_>>>()?;
    let (mut triangles, mut before) = (Vec::new(), 0);
    for statement in statements(&text) {
        if statement.is_face {
            triangulate(statement.face(&vertices, before)?, &mut triangles);
        } else {
            before += 1;
        }
    }
    Ok(triangles)
}

impl Statement<'_> {
    /// A weight or a colour may follow the coordinates.
    fn vertex(&self) -> Result<DVec3> {
        let mut words = self.text.split_whitespace();
        let mut coordinate = || {
            let word = words.next().unwrap_or_default();
            word.parse().map_err(|_| {
                invalid!("line {}: a vertex is three numbers, not `{word}`", self.line)
            })
        };
        Ok(DVec3::new(coordinate()?, coordinate()?, coordinate()?))
    }

    /// A negative index is relative to `before`, the number of vertices that precede the face.
    fn face(&self, vertices: &[DVec3], before: usize) -> Result<Vec<DVec3>> {
        let corner = |word: &str| {
            let index: isize = word.split('/').next()?.parse().ok()?;
            let index = if index < 0 {
                before.checked_add_signed(index)
            } else {
                (index as usize).checked_sub(1)
            };
            vertices.get(index?).copied()
        };
        let missing = |word| {
            invalid!("line {}: `{word}` names no vertex; there are {}", self.line, vertices.len())
        };
        self.text.split_whitespace().map(|word| corner(word).ok_or_else(|| missing(word))).collect()
    }
}
