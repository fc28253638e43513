//! `flow.output.surfaces`: the walls whose pressure, shear stress and fluxes are written.

use crate::case::definition::{Key, List};
use crate::error::Result;
use crate::output::file_name;
use crate::setup::flow::{Averaging, FlowSetup, SurfaceOutput, Wall};
use crate::setup::require_at;

/// `flow` is complete but for its surfaces.
pub(super) fn read_surfaces(
    key: Key<'_, List<String>>,
    flow: &FlowSetup,
) -> Result<Vec<SurfaceOutput>> {
    let bodies = flow.bodies.iter().enumerate().map(|(n, own)| (own.name.as_str(), Wall::Body(n)));
    let faces = flow.faces.iter().enumerate().filter(|own| own.1.kind.is_no_slip());
    let walls =
        Vec::from_iter(bodies.chain(faces.map(|(n, own)| (own.face.name(), Wall::Face(n)))));
    let mut surfaces: Vec<SurfaceOutput> = Vec::new();
    for item in key.read(|list| list.list())?.unwrap_or_default() {
        let name = item.text()?;
        let face = flow.faces.iter().find(|own| own.face.name() == name);
        if let Some(face) = face.filter(|_| walls.iter().all(|own| own.0 != name)) {
            let kind = face.kind.name();
            return Err(item.location.error(format_args!(
                "{name} has the type `{kind}`, and only bodies and `wall` faces have a surface"
            )));
        }
        let wall = *item.choice("body or `wall` face", &walls)?;
        let has_voxels = matches!(wall, Wall::Body(n) if !flow.bodies[n].voxels.is_empty());
        require_at!(
            item,
            !has_voxels,
            "`{name}` is made of voxels, which have no true surface to put results on"
        );
        require_at!(
            item,
            !matches!(wall, Wall::Body(n) if flow.bodies[n].rigid_motion().is_some()),
            "`{name}` has a `motion`, so its links change in every step and hold no results; `flow.force.{name}` has its loads"
        );
        require_at!(item, surfaces.iter().all(|own| own.wall != wall), "`{name}` is listed twice");
        let monitor = flow.recording.force_on(wall).map(|own| own.1);
        let with_force = monitor.and_then(|own| {
            let after = own.after.map(|time| flow.grid.step_at(time) as u64);
            let after = after.or(flow.stop.last_step().map(|last| last.div_ceil(2)))?;
            // The few steps in which a refined flow crosses a cell take less time than a sample.
            let crossing =
                if flow.grid.finest > 0 { flow.grid.scales.speed() / flow.speed } else { 0.0 };
            let every = own.every * ((crossing as u64 / own.every) | 1);
            Some(Averaging {
                after: after.max(flow.last_level_start()).max(1).next_multiple_of(every),
                every,
            })
        });
        surfaces.push(SurfaceOutput {
            name: name.to_owned(),
            file_stem: item.location.wrap(file_name(name))?,
            wall,
            speed: monitor
                .and_then(|own| own.reference)
                .map_or_else(|| flow.stream_speed(), |own| own.speed),
            averaging: flow.recording.averaging.or(with_force),
        });
    }
    Ok(surfaces)
}
