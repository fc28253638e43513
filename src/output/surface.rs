//! Results on a surface, and their VTK file of polygons (`.vtp`).

use std::fmt::Write as _;
use std::io::Write as _;
use std::path::Path;

use ndarray::{Array2, ArrayView2};

use super::{Number, create_at, escaped};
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

    pub(crate) fn write_into(&self, mut file: AtomicFile) -> Result<()> {
        let mut data = Vec::new();
        let mut array = |kind: &str, name: &str, components: usize, bytes: &[u8]| {
            let (name, offset) = (escaped(name), data.len());
            data.extend((bytes.len() as u64).to_le_bytes().iter().chain(bytes));
            format!(
                r#"<DataArray type="{kind}" Name="{name}" NumberOfComponents="{components}" format="appended" offset="{offset}"/>"#
            )
        };
        let mut fields = String::new();
        for (name, values) in &self.fields {
            let bytes = Number::Float64.encode(&Vec::from_iter(values.iter().copied()));
            let _ = writeln!(fields, "{}", array("Float64", name, values.ncols(), &bytes));
        }
        let points =
            array("Float64", "position", 3, &Number::Float64.encode(self.points.as_flattened()));
        let corners = self.polygons.iter().flatten().flat_map(|&n| i64::from(n).to_le_bytes());
        let corners = array("Int64", "connectivity", 1, &Vec::from_iter(corners));
        let ends = self.polygons.iter().scan(0, |end, polygon| {
            *end += polygon.len() as i64;
            Some(end.to_le_bytes())
        });
        let ends = array("Int64", "offsets", 1, &Vec::from_iter(ends.flatten()));
        let kind =
            if self.polygons.first().is_some_and(|own| own.len() == 2) { "Lines" } else { "Polys" };
        let header = format!(
            r#"<?xml version="1.0"?>
<VTKFile type="PolyData" version="1.0" byte_order="LittleEndian" header_type="UInt64">
<PolyData>
<FieldData><DataArray type="Float64" Name="TimeValue" NumberOfTuples="1" format="ascii">{:?}</DataArray></FieldData>
<Piece NumberOfPoints="{}" NumberOf{kind}="{}"><CellData>
{fields}</CellData>
<Points>{points}</Points>
<{kind}>{corners}{ends}</{kind}>
</Piece></PolyData>
<AppendedData encoding="raw">_"#,
            self.time,
            self.points.len(),
            self.polygons.len()
        );
        let parts = [header.as_bytes(), &data, b"\n</AppendedData>\n</VTKFile>\n"];
        parts
            .iter()
            .try_for_each(|part| file.write_all(part))
            .map_err(|cause| file.fault(cause))?;
        file.commit()
    }
}
