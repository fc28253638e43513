//! PNG pictures: a field in colour, and curves. Both have axes with units.

use std::error::Error as AnyError;
use std::io;
use std::ops::Range;
use std::sync::Once;

use ndarray::Array2;
use plotters::coord::Shift;
use plotters::prelude::*;

use crate::error::Result;
use crate::io::atomic_file::AtomicFile;
use crate::io::png::{self, ColorType};
use crate::photon::Picture;
use crate::text::significant;

type Canvas<'a> = DrawingArea<BitMapBackend<'a>, Shift>;
type DrawResult = Result<(), Box<dyn AnyError + Send + Sync>>;

const FONT: &str = "DejaVu Sans";
const NO_VALUE: RGBColor = RGBColor(150, 150, 150);
/// The room around the plotting area, in pixels: for the title, and for the two axes.
const TOP: u32 = 50;
const BOTTOM: u32 = 60;
const LEFT: u32 = 100;
const EDGE: u32 = 14;
const BAR: u32 = 170;
/// The entries in a row of a legend, and the height of that row in pixels.
const LEGEND_COLUMNS: u32 = 3;
const LEGEND_ROW: u32 = 28;

/// A quantity with its unit.
#[derive(Clone, Debug)]
pub(crate) struct Axis {
    name: String,
    unit: &'static str,
}

impl Axis {
    pub fn new(name: &str, unit: &'static str) -> Self {
        Self { name: name.to_owned(), unit }
    }

    /// The label, and the size of its unit, with the prefix that suits these values.
    fn scaled(&self, values: &Range<f64>) -> (String, f64) {
        const PREFIXES: [&str; 7] = ["p", "n", "µ", "m", "", "k", "M"];
        let Self { name, unit } = self;
        let largest = values.start.abs().max(values.end.abs());
        let thousands = match *unit {
            "" => return (name.clone(), 1.0),
            "m" | "m/s" | "Pa" | "N" => (largest.log10() / 3.0).floor().clamp(-4.0, 2.0),
            "s" => (largest.log10() / 3.0).floor().clamp(-4.0, 0.0),
            _ => 0.0,
        };
        (format!("{name} ({}{unit})", PREFIXES[(thousands + 4.0) as usize]), 1e3f64.powf(thousands))
    }
}

/// Values over a rectangle, drawn to scale with a colour bar. NaN is grey.
pub(crate) struct Map {
    pub title: String,
    pub axes: [(Axis, Range<f64>); 2],
    pub quantity: Axis,
    /// Whether the colours diverge from zero.
    pub signed: bool,
    /// Indexed along the two axes.
    pub values: Array2<f64>,
}

impl Map {
    pub fn write(&self, file: AtomicFile) -> Result<()> {
        let [width, height] = self.axes.each_ref().map(|(_, range)| range.end - range.start);
        let pixels = (1200.0 / width).min(720.0 / height);
        // A very slender field is widened, or it could not be seen.
        let [width, height] = [width, height].map(|side| ((side * pixels) as u32).max(120));
        render(
            file,
            &self.title,
            [(LEFT + width + BAR).max(760), TOP + height + BOTTOM],
            |canvas| {
                let (field, bar) = canvas.split_horizontally(LEFT + width);
                let range = self.range();
                let [(x, along_x), (y, along_y)] = &self.axes;
                paint(&field, (x, along_x), (y, along_y), true, self.values.dim(), |cell| {
                    self.colour(self.values[cell], &range)
                })?;
                colour_bar(&bar, &self.quantity, &range, |up| {
                    self.colour(range.start + up * (range.end - range.start), &range)
                })
            },
        )
    }

    /// Signed fields are singular in corners, so their most extreme values are left off the scale.
    fn range(&self) -> Range<f64> {
        let finite = self.values.iter().copied().filter(|value| value.is_finite());
        if !self.signed {
            return span(finite);
        }
        let mut sizes: Vec<f64> = finite.map(f64::abs).filter(|&size| size > 0.0).collect();
        sizes.sort_by(f64::total_cmp);
        let limit = sizes.get(sizes.len() * 99 / 100).copied().unwrap_or(1.0);
        span([-limit, limit].into_iter())
    }

    fn colour(&self, value: f64, range: &Range<f64>) -> RGBColor {
        let share = ((value - range.start) / (range.end - range.start)).clamp(0.0, 1.0);
        let colour = match self.signed {
            _ if value.is_nan() => return NO_VALUE,
            true => colorous::RED_BLUE.eval_continuous(1.0 - share),
            false => colorous::VIRIDIS.eval_continuous(share),
        };
        RGBColor(colour.r, colour.g, colour.b)
    }
}

/// The label of each axis, and its range in that label's unit. Two lengths share their prefix.
fn labelled([x, y]: [(&Axis, &Range<f64>); 2]) -> [(String, Range<f64>); 2] {
    let both = x.1.start.min(y.1.start)..x.1.end.max(y.1.end);
    [x, y].map(|(axis, range)| {
        let (label, unit) = axis.scaled(if x.0.unit == y.0.unit { &both } else { range });
        (label, range.start / unit..range.end / unit)
    })
}

/// Draws axes, and fills the area between them with a grid of coloured cells.
fn paint(
    canvas: &Canvas<'_>,
    x: (&Axis, &Range<f64>),
    y: (&Axis, &Range<f64>),
    ticks_on_x: bool,
    (columns, rows): (usize, usize),
    colour: impl Fn((usize, usize)) -> RGBColor,
) -> DrawResult {
    let [(x_label, x_range), (y_label, y_range)] = labelled([x, y]);
    let mut chart = frame(canvas).build_cartesian_2d(x_range.clone(), y_range.clone())?;
    let area = chart.plotting_area().strip_coord_spec();
    let (width, height) = area.dim_in_pixel();
    let cell =
        |pixel: u32, of: u32, cells: usize| (2 * pixel as usize + 1) * cells / (2 * of as usize);
    let across: Vec<usize> = (0..width).map(|pixel| cell(pixel, width, columns)).collect();
    let down: Vec<usize> = (0..height).rev().map(|pixel| cell(pixel, height, rows)).collect();
    let mut pixels = Vec::new();
    for band in down.chunk_by(|a, b| a == b) {
        let mut line = Vec::new();
        for run in across.chunk_by(|a, b| a == b) {
            let RGBColor(red, green, blue) = colour((run[0], band[0]));
            line.extend_from_slice(&[red, green, blue].repeat(run.len()));
        }
        pixels.extend_from_slice(&line.repeat(band.len()));
    }
    blit(&area, (0, 0), (width, height), pixels)?;
    let mut mesh = chart.configure_mesh();
    mesh.set_all_tick_mark_size(5)
        .disable_mesh()
        .x_desc(x_label)
        .y_desc(y_label)
        .label_style((FONT, 18));
    mesh.x_labels(if ticks_on_x { (width as usize / 80).max(3) } else { 0 })
        .y_labels((height as usize / 50).max(4));
    let (x_tick, y_tick) = (|x: &f64| tick(*x, &x_range), |y: &f64| tick(*y, &y_range));
    Ok(mesh.x_label_formatter(&x_tick).y_label_formatter(&y_tick).draw()?)
}

fn blit(canvas: &Canvas<'_>, at: (i32, i32), size: (u32, u32), pixels: Vec<u8>) -> DrawResult {
    let bitmap: Option<BitMapElement<'_, _>> = BitMapElement::with_owned_buffer(at, size, pixels);
    Ok(canvas.draw(&bitmap.ok_or("the pixels do not fill the picture")?)?)
}

/// A rendered scene, with a colour bar if its colours stand for a quantity.
pub(crate) struct RenderedImage {
    pub title: String,
    pub image: Picture,
    pub bar: Option<(Axis, Range<f64>)>,
}

impl RenderedImage {
    pub fn write(&self, file: AtomicFile) -> Result<()> {
        let [width, height] = self.image.size.map(|side| side as u32);
        let whole = [width.max(200) + self.bar.as_ref().map_or(0, |_| BAR), TOP + height.max(200)];
        render(file, &self.title, whole, |canvas| {
            let pixels =
                self.image.pixels.iter().flat_map(|&[red, green, blue, _]| [red, green, blue]);
            blit(canvas, (0, TOP as i32), (width, height), pixels.collect())?;
            let Some((quantity, range)) = &self.bar else { return Ok(()) };
            let colour = |up| colorous::VIRIDIS.eval_continuous(up).as_tuple();
            colour_bar(&canvas.split_horizontally(whole[0] - BAR).1, quantity, range, |up| {
                RGBColor(colour(up).0, colour(up).1, colour(up).2)
            })
        })
    }
}

fn colour_bar(
    canvas: &Canvas<'_>,
    quantity: &Axis,
    range: &Range<f64>,
    colour: impl Fn(f64) -> RGBColor,
) -> DrawResult {
    let bar = canvas.split_horizontally(BAR - 25).0.margin(0, 0, 20, 0);
    paint(&bar, (&Axis::new("", ""), &(0.0..1.0)), (quantity, range), false, (1, 256), |(_, up)| {
        colour(up as f64 / 255.0)
    })
}

/// A named line through points.
pub(crate) struct Curve {
    pub name: String,
    pub points: Vec<[f64; 2]>,
}

/// Curves over common axes.
pub(crate) struct Plot {
    pub title: String,
    pub axes: [Axis; 2],
    /// Whether the second axis is logarithmic. Its values must then be positive.
    pub logarithmic: bool,
    pub curves: Vec<Curve>,
}

impl Plot {
    pub fn write(&self, file: AtomicFile) -> Result<()> {
        let height = |y: f64| if self.logarithmic { y.log10() } else { y };
        let points = || self.curves.iter().flat_map(|curve| &curve.points);
        let (across, up) = (span(points().map(|p| p[0])), span(points().map(|p| height(p[1]))));
        let ((x_label, x_unit), (y_label, y_unit)) =
            (self.axes[0].scaled(&across), self.axes[1].scaled(&up));
        let margin = 0.04 * (up.end - up.start);
        let legend = if self.curves.len() > 1 { self.curves.len() as u32 } else { 0 };
        let height_of_legend = LEGEND_ROW * legend.div_ceil(LEGEND_COLUMNS);
        render(file, &self.title, [1000, 600 + height_of_legend], |canvas| {
            // The legend lies below the axes, where it can hide no data.
            let (canvas, below) = canvas.split_vertically(600);
            let ranges = (
                across.start / x_unit..across.end / x_unit,
                (up.start - margin) / y_unit..(up.end + margin) / y_unit,
            );
            let mut chart = frame(&canvas)
                .margin_right(40)
                .build_cartesian_2d(ranges.0.clone(), ranges.1.clone())?;
            let x_tick = |x: &f64| tick(*x, &ranges.0);
            let y_tick = |y: &f64| {
                if self.logarithmic { significant(10f64.powf(*y), 2) } else { tick(*y, &ranges.1) }
            };
            let mut mesh = chart.configure_mesh();
            mesh.max_light_lines(0).x_desc(x_label).y_desc(y_label).label_style((FONT, 18));
            if self.logarithmic {
                mesh.y_labels((up.end - up.start) as usize + 2);
            }
            mesh.x_label_formatter(&x_tick).y_label_formatter(&y_tick).draw()?;
            for ((curve, colour), n) in
                self.curves.iter().zip(colorous::CATEGORY10.iter().cycle()).zip(0..)
            {
                let style = RGBColor(colour.r, colour.g, colour.b).stroke_width(2);
                // One path would have mitred joins, which overshoot where a curve zigzags.
                let place = |[x, y]: [f64; 2]| (x / x_unit, height(y) / y_unit);
                let segments = curve.points.windows(2).map(|ends| [ends[0], ends[1]].map(place));
                chart.draw_series(segments.map(|ends| PathElement::new(ends, style)))?;
                if n < legend {
                    let (x, y) = (
                        (LEFT + n % LEGEND_COLUMNS * 290) as i32,
                        (n / LEGEND_COLUMNS * LEGEND_ROW) as i32,
                    );
                    below.draw(&PathElement::new([(x, y + 8), (x + 24, y + 8)], style))?;
                    below.draw_text(
                        &curve.name,
                        &(FONT, 18).into_text_style(&below),
                        (x + 32, y),
                    )?;
                }
            }
            Ok(())
        })
    }
}

fn frame<'a, 'b, 'c>(canvas: &'a Canvas<'c>) -> ChartBuilder<'a, 'b, BitMapBackend<'c>> {
    let mut builder = ChartBuilder::on(canvas);
    builder.margin_top(TOP).x_label_area_size(BOTTOM - EDGE).y_label_area_size(LEFT - EDGE);
    builder.margin_bottom(EDGE).margin_left(EDGE);
    builder
}

/// The tick at zero may be off by the rounding error of the axis' range.
fn tick(value: f64, range: &Range<f64>) -> String {
    significant(if value.abs() < 1e-9 * (range.end - range.start) { 0.0 } else { value }, 6)
}

/// The range of the values, widened if its width is almost zero. It stays clear of the limits of
/// floating point, at which the search for ticks never ends.
fn span(values: impl Iterator<Item = f64>) -> Range<f64> {
    let values = values.map(|own| if own.abs() < 1e-250 { 0.0 } else { own.clamp(-1e250, 1e250) });
    let (low, high) =
        values.fold((f64::MAX, f64::MIN), |(low, high), value| (low.min(value), high.max(value)));
    match (high - low, 1e-5 * high.abs()) {
        (width, least) if width > least => low..high,
        (width, least) if width >= 0.0 && least > 0.0 => low - least..high + least,
        _ => 0.0..1.0,
    }
}

fn render(
    file: AtomicFile,
    title: &str,
    [width, height]: [u32; 2],
    draw: impl FnOnce(&Canvas<'_>) -> DrawResult,
) -> Result<()> {
    static REGISTER_FONT: Once = Once::new();
    // If this fails, so does drawing the first text.
    REGISTER_FONT.call_once(|| {
        drop(plotters::style::register_font(FONT, FontStyle::Normal, dejavu::sans::regular()))
    });
    let mut pixels = vec![255; 3 * (width * height) as usize];
    let paint = || -> DrawResult {
        let canvas = BitMapBackend::with_buffer(&mut pixels, (width, height)).into_drawing_area();
        let title: String =
            title.chars().take(200).map(|c| if c.is_control() { ' ' } else { c }).collect();
        let fitting = 1.8 * f64::from(width - 40) / title.chars().count().max(1) as f64;
        canvas.draw_text(&title, &(FONT, fitting.min(22.0)).into_text_style(&canvas), (20, 12))?;
        draw(&canvas)
    };
    paint().map_err(|cause| file.fault(io::Error::other(cause)))?;
    png::write(file, [width, height], ColorType::Rgb, &pixels)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_two_lengths_of_a_slender_map_have_one_unit() {
        let [x, z] = ["x", "z"].map(|name| Axis::new(name, "m"));
        let labels = labelled([(&x, &(0.0..2.0)), (&z, &(0.0..0.5))]);
        assert_eq!(labels, [("x (m)".to_owned(), 0.0..2.0), ("z (m)".to_owned(), 0.0..0.5)]);
    }

    #[test]
    fn a_map_of_values_at_the_limits_of_floating_point_is_drawn() {
        let folder = tempfile::tempdir().unwrap();
        for (size, signed) in
            [f64::MAX, 1e-320].into_iter().flat_map(|own| [(own, false), (own, true)])
        {
            let axes = ["x", "y"].map(|name| (Axis::new(name, "m"), 0.0..1.0));
            let (title, quantity, path) = (
                String::new(),
                Axis::new("p", "Pa"),
                folder.path().join(format!("{size:e}{signed}.png")),
            );
            let map = Map { title, axes, quantity, signed, values: ndarray::array![[-size, size]] };
            map.write(AtomicFile::create(&path).unwrap()).unwrap();
            assert!(std::fs::read(path).unwrap().starts_with(b"\x89PNG"));
        }
    }
}
