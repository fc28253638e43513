//! The files of `flow.output.surfaces`: a VTK file at each output, and pictures at the end.

use super::surface_picture;
use super::vtk_series::{FieldWriter, numbered};
use crate::error::Result;
use crate::setup::flow::FlowSetup;
use crate::simulation::{Simulation, Sink};
use crate::text::figure;

/// The fields that are drawn, with their units.
const PICTURES: [(&str, &str); 2] = [("cp", ""), ("wall_shear_stress", "Pa")];

fn picture_name(stem: &str, field: &str) -> String {
    format!("surfaces/{stem}_{field}.png")
}

/// A `*` stands for a step.
pub(super) fn file_names(flow: &FlowSetup) -> Vec<String> {
    let output = &flow.recording.output;
    let endings: &[&str] =
        if output.every.is_some() { &["/surface_*.vtp", ".pvd"] } else { &[".vtp"] };
    let of_surface = output.surfaces.iter().flat_map(|own| {
        let meshes = endings.iter().map(|ending| format!("surfaces/{}{ending}", own.file_stem));
        meshes.chain(PICTURES.map(|picture| picture_name(&own.file_stem, picture.0)))
    });
    of_surface.collect()
}

/// The pictures show the averages if there are any.
pub(super) fn write<S: Sink>(
    simulation: &mut Simulation<S>,
    flow: &FlowSetup,
    writer: &mut FieldWriter,
    (title, is_last): (&str, bool),
) -> Result<()> {
    let (step, output) = (simulation.steps(), &flow.recording.output);
    for own in &output.surfaces {
        let (surface, stem) = (simulation.surface(&own.name)?, own.file_stem.clone());
        let series = output.every.map(|_| format!("{stem}/surface"));
        let name = series.as_ref().map_or(format!("{stem}.vtp"), |own| numbered(own, step, ".vtp"));
        let title = format!("{title}; {}, t = {} s", own.name, figure(simulation.time()));
        writer.on_first_rank(move |folder| {
            let prefix = if surface.field("mean_cp").is_ok() { "mean_" } else { "" };
            for (field, unit) in PICTURES.into_iter().filter(|_| is_last) {
                if let Some(image) =
                    surface_picture::draw(&surface, &format!("{prefix}{field}"), unit, &title)?
                {
                    image.write(folder.create(&picture_name(&stem, field))?)?;
                }
            }
            surface.write_into(folder.create(&format!("surfaces/{name}"))?)
        })?;
        if let Some(series) = series {
            let collection = format!("surfaces/{}.pvd", own.file_stem);
            writer.list(
                collection,
                (series, "vtp"),
                (step, false),
                flow.grid.scales.time_step(),
            )?;
        }
    }
    Ok(())
}
