//! Photons' tracks as lines for ParaView (`.vtp`).

use std::io::Write;
use std::path::Path;

use super::create_at;
use crate::error::Result;
use crate::photon::{Track, Vertex};

fn array(
    kind: &str,
    name: &str,
    components: usize,
    values: impl Iterator<Item = String>,
) -> String {
    let values = values.collect::<Vec<_>>().join(" ");
    format!(
        r#"<DataArray type="{kind}" Name="{name}" NumberOfComponents="{components}" format="ascii">{values}</DataArray>"#
    )
}

/// Writes photons' tracks as a VTK polyline file (`.vtp`).
pub fn write_tracks(path: impl AsRef<Path>, tracks: &[Track]) -> Result<()> {
    let mut file = create_at(path.as_ref())?;
    file.write_all(tracks_text(tracks).as_bytes()).map_err(|cause| file.fault(cause))?;
    file.commit()
}

pub(crate) fn tracks_text(tracks: &[Track]) -> String {
    let vertices = || tracks.iter().flat_map(|track| &track.vertices);
    let of_points =
        |kind, name, value: fn(&Vertex) -> String| array(kind, name, 1, vertices().map(value));
    let (points, lines) = (vertices().count(), tracks.len());
    let ends = tracks.iter().scan(0, |end, track| {
        *end += track.vertices.len();
        Some(end.to_string())
    });
    format!(
        r#"<?xml version="1.0"?>
<VTKFile type="PolyData" version="1.0"><PolyData>
<Piece NumberOfPoints="{points}" NumberOfLines="{lines}">
<PointData>{}{}{}</PointData>
<CellData>{}</CellData>
<Points>{}</Points>
<Lines>{}{}</Lines>
</Piece></PolyData></VTKFile>
"#,
        of_points("Float32", "time", |vertex| format!("{:e}", vertex.time)),
        of_points("Float32", "wavelength", |vertex| format!("{:e}", vertex.wavelength)),
        of_points("UInt32", "history", |vertex| vertex.history.to_string()),
        array("UInt64", "photon", 1, tracks.iter().map(|track| track.number.to_string())),
        array(
            "Float64",
            "position",
            3,
            vertices().flat_map(|vertex| vertex.position).map(|c| format!("{c:e}"))
        ),
        array("Int64", "connectivity", 1, (0..points).map(|n| n.to_string())),
        array("Int64", "offsets", 1, ends),
    )
}
