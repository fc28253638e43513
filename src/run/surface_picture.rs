//! A field on a surface, as a picture: two opposite views of a body, or in 2D its outline.

use glam::{DMat3, DVec2, DVec3, Vec3Swizzles};

use crate::error::Result;
use crate::mesh::Bounds;
use crate::output::{Axis, RenderedImage, Surface};
use crate::photon::Picture;

/// The largest size of one view, and the room around it, in pixels.
const VIEW: DVec2 = DVec2::new(900.0, 420.0);
const MARGIN: f64 = 20.0;
/// The width of an outline, in pixels.
const STROKE: f64 = 8.0;
/// Sharp edges are singular, so this share of the polygons at each end is left off the scale.
const OUTLIERS: f64 = 0.005;

/// A vector is shown by its magnitude. There is no picture of a surface that is all dry.
pub(super) fn draw(
    surface: &Surface,
    name: &str,
    unit: &'static str,
    title: &str,
) -> Result<Option<RenderedImage>> {
    let (field, wetted, normals) =
        (surface.field(name)?, surface.field("wetted").ok(), surface.field("normal")?);
    let shown =
        Vec::from_iter((0..field.nrows()).filter(|&n| wetted.is_none_or(|own| own[[n, 0]] > 0.0)));
    let Some(&first) = shown.first() else { return Ok(None) };
    let value = |n: usize| {
        if field.ncols() == 1 { field[[n, 0]] } else { field.row(n).dot(&field.row(n)).sqrt() }
    };
    let mut sorted = Vec::from_iter(shown.iter().map(|&n| value(n)));
    sorted.sort_by(f64::total_cmp);
    let skipped = (OUTLIERS * sorted.len() as f64) as usize;
    let (low, high) = (sorted[skipped], sorted[sorted.len() - 1 - skipped]);
    let range = low..high.max(low + 1e-5 * low.abs().max(1e-30));

    let is_flat = surface.polygons()[first].len() == 2;
    let toward_eyes = match is_flat {
        true => vec![DVec3::Z],
        false => vec![DVec3::new(-0.6, -1.0, 0.55), DVec3::new(0.9, 1.0, 0.55)],
    };
    let corners =
        |n: usize| surface.polygons()[n].iter().map(|&k| DVec3::from(surface.points()[k as usize]));
    let mut pixels = Vec::new();
    let size = (VIEW + 2.0 * MARGIN).as_usizevec2();
    for toward_eye in toward_eyes.iter().map(|own| own.normalize()) {
        let right = DVec3::Z.cross(toward_eye).normalize_or(DVec3::X);
        let view = DMat3::from_cols(right, right.cross(toward_eye), toward_eye).transpose();
        let bounds =
            Bounds::around(shown.iter().flat_map(|&n| corners(n)).map(|point| view * point));
        let scale = (VIEW / DVec3::from(bounds.size()).xy()).min_element();
        let middle = (size.as_dvec2() / 2.0).extend(0.0);
        let mut canvas = vec![(f64::MIN, [255; 4]); size.element_product()];
        for &n in &shown {
            let normal = view * DVec3::from([0, 1, 2].map(|k| normals[[n, k]]));
            // A room is seen from within, through the walls that face away.
            if wetted.is_none() && normal.z < 0.0 {
                continue;
            }
            let placed = corners(n)
                .map(|point| (view * point - DVec3::from(bounds.center())) * scale + middle);
            let mut polygon = Vec::from_iter(placed);
            if is_flat {
                polygon.extend([polygon[1], polygon[0]].map(|point| point + STROKE * normal));
            }
            let share = ((value(n) - range.start) / (range.end - range.start)).clamp(0.0, 1.0);
            // A faint shading shows the shape, and leaves the colours close to those of the bar.
            let light = if is_flat { 1.0 } else { 0.8 + 0.2 * normal.z.abs() };
            let colour = colorous::VIRIDIS.eval_continuous(share).as_array();
            let [red, green, blue] = colour.map(|own| (light * f64::from(own)) as u8);
            for pair in polygon[1..].windows(2) {
                fill(&mut canvas, size.x, [polygon[0], pair[0], pair[1]], [red, green, blue, 255]);
            }
        }
        pixels.extend(canvas.into_iter().map(|pixel| pixel.1));
    }
    let image = Picture { size: [size.x, size.y * toward_eyes.len()], pixels };
    let views =
        if is_flat { "" } else { "; seen from −x and −y, and from +x and +y, with z upward" };
    Ok(Some(RenderedImage {
        title: format!("{title}{views}"),
        image,
        bar: Some((Axis::new(name, unit), range)),
    }))
}

/// Paints the pixels in which a triangle is nearer to the eye than all before it (a z-buffer).
fn fill(canvas: &mut [(f64, [u8; 4])], width: usize, [a, b, c]: [DVec3; 3], colour: [u8; 4]) {
    let (low, high) = (a.min(b).min(c).ceil().as_usizevec3(), a.max(b).max(c).as_usizevec3());
    let side = |from: DVec3, to: DVec3, point: DVec2| (to - from).xy().perp_dot(point - from.xy());
    let area = side(a, b, c.xy());
    for y in low.y..=high.y.min(canvas.len() / width - 1) {
        for x in low.x..=high.x.min(width - 1) {
            let point = DVec2::new(x as f64, y as f64);
            let shares = DVec3::new(side(b, c, point), side(c, a, point), side(a, b, point)) / area;
            let (depth, pixel) =
                (shares.dot(DVec3::new(a.z, b.z, c.z)), &mut canvas[y * width + x]);
            if shares.min_element() >= -1e-9 && depth > pixel.0 {
                *pixel = (depth, colour);
            }
        }
    }
}
