//! The keys of `[body.*]` that a flow uses.

use super::motion::{read_motion, read_spin};
use super::scalars::ScalarUnits;
use super::turbulence::read_roughness;
use crate::case::body::BodyGeometry;
use crate::case::context::Context;
use crate::error::Result;
use crate::io::limits::TRIANGLES;
use crate::mesh::{Bounds, Shape, Transform, VoxelSolid};
use crate::setup::flow::{BodySetup, FaceSetup, FlowGrid, Motion};
use crate::setup::require_at;
use crate::units::Dimension;

pub(super) fn read_body(
    context: &Context<'_>,
    body: &BodyGeometry<'_>,
    grid: &FlowGrid,
    units: &ScalarUnits<'_>,
    faces: &[FaceSetup],
    has_wall_model: bool,
) -> Result<BodySetup> {
    let table = body.table;
    let periodic = [0, 1, 2].map(|k| faces.get(2 * k).is_some_and(|own| own.kind.is_periodic()));
    let wraps = table.periodic().read(|value| {
        let wraps = value.boolean()?;
        require_at!(value, !wraps || periodic.contains(&true), "no face of the flow is `periodic`");
        Ok(wraps)
    })?;
    let (parts, placements) =
        (body.shapes(), body.transforms().unwrap_or(vec![Transform::IDENTITY]));
    let voxels = body.voxel_solids();
    if !voxels.is_empty() {
        table.periodic().forbid(
            "voxels do not wrap round; give them a `mirror`, so that their two ends match",
        )?;
        require_at!(
            table,
            !has_wall_model,
            "a wall model needs the normals of the true surface, which voxels lack; set `flow.wall_model = \"none\"`"
        );
    }
    let bounds = Bounds::enclosing(
        parts.iter().map(Shape::bounds).chain(voxels.iter().map(VoxelSolid::bounds)),
    );
    let (corners, triangles) =
        (bounds.corners(), parts.iter().map(Shape::triangle_count).sum::<usize>());
    require_at!(
        table,
        triangles.saturating_mul(placements.len()) <= TRIANGLES,
        "its {} copies of {triangles} triangles are over the {TRIANGLES} that one body of a flow may have",
        placements.len()
    );
    let placed = placements.iter().flat_map(|own| corners.map(|c| own.apply(c.into()).into()));
    let of_all = Bounds::around(placed);
    let mut center = of_all.center();

    let velocity =
        table.velocity().read(|own| own.formulas_on(context, grid, Dimension::SPEED, &[]))?;
    let mut motion = Motion::Sliding(velocity.unwrap_or_default());
    if let Some(own) = table.motion().read(|own| read_motion(context, own, body, (grid, center)))? {
        center = own.turning.as_ref().map_or(center, |own| own.center);
        motion = Motion::Rigid(own);
    } else if let Some(spin) = table.spin().get() {
        table.velocity().forbid("give `spin` or `velocity`, not both; a formula can do both")?;
        require_at!(
            spin,
            placements.len() == 1,
            "all placements would spin about the same axis; make each a body of its own"
        );
        let turning = read_spin(context, spin, grid, center)?;
        center = turning.center;
        motion = Motion::Spinning(turning);
    } else if !table.velocity().is_given() {
        table.ramp().forbid("a body at rest has nothing to ramp up")?;
    }
    Ok(BodySetup {
        name: body.name.to_owned(),
        location: table.location.clone(),
        parts,
        voxels,
        placements,
        bounds: of_all,
        center,
        size: bounds.size(),
        is_optical: body.is_optical(),
        wetted: table.fluid().read(|side| side.word("side"))?.unwrap_or_default(),
        motion,
        ramp: table.ramp().read(|time| time.positive(Dimension::TIME))?,
        roughness: read_roughness(table.roughness(), grid, has_wall_model)?,
        periodic: periodic.map(|is_periodic| is_periodic && wraps == Some(true)),
        scalars: units.read_conditions(table.scalars(), grid, true)?,
        conductor: None,
    })
}
