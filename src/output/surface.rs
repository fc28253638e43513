//! Results on a surface, and their VTK file of polygons (`.vtp`).

use std::path::Path;

use ndarray::{Array2, ArrayView2};

use super::appended::{Declarations, Number, VtkArray};
use super::create_at;
use crate::error::{Result, invalid, suggestion};
use crate::io::atomic_file::AtomicFile;

/// The part of a wall that lies in a flow's domain, with fields on it in SI. Made by
/// [`Simulation::surface`](crate::simulation::Simulation::surface).
#[derive(Clone, Debug, PartialEq)]
pub struct Surface {
    points: Vec<[f64; 3]>,
    polygons: Vec<Vec<u32>>,
    fields: Vec<(String, Array2<f64>)>,
    time: f64,
}

impl Surface {
    pub(crate) fn new(points: Vec<[f64; 3]>, polygons: Vec<Vec<u32>>, time: f64) -> Self {
        Self { points, polygons, fields: Vec::new(), time }
    }

    pub(crate) fn add(&mut self, name: String, values: Array2<f64>) {
        self.fields.push((name, values));
    }

    /// The corners of the polygons, in metres.
    pub fn points(&self) -> &[[f64; 3]] {
        &self.points
    }

    /// The convex polygons, as indices of points. In 2D they are segments.
    pub fn polygons(&self) -> &[Vec<u32>] {
        &self.polygons
    }

    /// The names that [`field`](Self::field) takes.
    pub fn field_names(&self) -> Vec<&str> {
        self.fields.iter().map(|field| field.0.as_str()).collect()
    }

    /// A field, with a row for each polygon and a column for each component. Where `wetted` is 0,
    /// the fluid does not touch the polygon and the flow's fields are 0.
    pub fn field(&self, name: &str) -> Result<ArrayView2<'_, f64>> {
        let found = self.fields.iter().find(|field| field.0 == name).map(|field| field.1.view());
        found.ok_or_else(|| {
            invalid!("the surface has no field `{name}`; {}", suggestion(name, &self.field_names()))
        })
    }

    /// Writes it as a VTK file (`.vtp`) for ParaView, with its fields as cell data.
    pub fn write_vtk(&self, path: impl AsRef<Path>) -> Result<()> {
        self.write_into(create_at(path.as_ref())?)
    }

    pub(crate) fn write_into(&self, file: AtomicFile) -> Result<()> {
        let ends = self.polygons.iter().scan(0, |end, polygon| {
            *end += polygon.len();
            Some(*end as f64)
        });
        let corners = Vec::from_iter(self.polygons.iter().flatten().map(|&n| f64::from(n)));
        let (mut all, mut data) = (Declarations::default(), Vec::new());
        let mut array = |name: &str, components: usize, number: Number, values: &[f64]| {
            data.push(number.encode(values));
            all.add(&[VtkArray::new(name, components, number)], values.len() / components)
        };
        let fields = String::from_iter(self.fields.iter().map(|(name, values)| {
            array(name, values.ncols(), Number::Float64, &Vec::from_iter(values.iter().copied()))
        }));
        let points = array("position", 3, Number::Float64, self.points.as_flattened());
        let corners = array("connectivity", 1, Number::Int64, &corners);
        let ends = array("offsets", 1, Number::Int64, &Vec::from_iter(ends));
        let kind =
            if self.polygons.first().is_some_and(|own| own.len() == 2) { "Lines" } else { "Polys" };
        let piece = format!(
            r#"<Piece NumberOfPoints="{}" NumberOf{kind}="{}"><CellData>
{fields}</CellData>
<Points>{points}</Points>
<{kind}>{corners}{ends}</{kind}>
</Piece>"#,
            self.points.len(),
            self.polygons.len()
        );
        let mut file = all.create(file, ("PolyData", ""), self.time, &piece)?;
        file.append(&data).and_then(|()| file.finish())
    }
}
