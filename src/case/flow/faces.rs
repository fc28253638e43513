//! `[flow.faces]`: the boundary condition on each face of the domain.

use super::scalars::ScalarUnits;
use super::turbulence::{
    InletTurbulence, SpongeChoice, read_inlet_turbulence, read_roughness, read_sponge,
};
use crate::case::body::Condition;
use crate::case::context::Context;
use crate::case::definition::{Key, Quantity, Value, Word, table};
use crate::case::varying::{Varying, VaryingVector};
use crate::error::Result;
use crate::lattice::{self, BoundaryKind, Requirement};
use crate::setup::flow::{FaceSetup, FlowGrid};
use crate::setup::{Location, require_at};
use crate::units::Dimension;

table! {
    /// The faces of the domain. One that no fluid reaches needs no condition.
    Faces as "faces" {
        /// The face at the lowest x.
        optional x_min: Face,
        /// The face at the highest x.
        optional x_max: Face,
        /// The face at the lowest y.
        optional y_min: Face,
        /// The face at the highest y.
        optional y_max: Face,
        /// The face at the lowest z, in a 3D flow.
        optional z_min: Face,
        /// The face at the highest z, in a 3D flow.
        optional z_max: Face,
    }
}

table! {
    /// The boundary condition on one face.
    Face as "face" {
        /// The boundary condition, which decides the other keys that it takes.
        required kind as "type": BoundaryKind,
        /// The velocity of an inlet or of a sliding no-slip wall, as formulas of position and time.
        optional velocity: VaryingVector,
        /// The pressure of a `pressure` face or of a non-reflecting `outflow`.
        optional pressure: Varying,
        /// The time over which its velocity or pressure is ramped up.
        optional ramp: Quantity,
        /// The equivalent sand roughness of a `wall`, for the wall model.
        optional roughness: Quantity,
        /// Synthetic turbulence that enters through a `velocity` face.
        optional turbulence: InletTurbulence,
        /// A sponge layer before an outlet, which absorbs eddies and sound.
        optional sponge: SpongeChoice,
        /// Whether an outlet's pressure falls where fluid enters, which keeps vortices from drawing
        /// in a jet. A wall-modelled flow with an inlet has this by default.
        optional stabilize_backflow: bool,
        /// A value (Dirichlet) or a flux (Neumann) for each scalar.
        optional scalars: {Condition},
    }
}

impl Word for BoundaryKind {
    fn all() -> Vec<Self> {
        Self::ALL.iter().copied().filter(|own| own.suits_faces()).collect()
    }

    fn word(self) -> String {
        self.to_string()
    }
}

/// `flow` is the location of the flow. With `has_bodies`, they may keep the fluid from some faces.
pub(super) fn read_faces(
    context: &Context<'_>,
    (key, flow): (Key<'_, Faces>, &Location),
    (grid, units): (&FlowGrid, &ScalarUnits<'_>),
    (is_turbulent, has_wall_model, has_bodies): (bool, bool, bool),
) -> Result<Vec<FaceSetup>> {
    let all = lattice::Face::ALL[..2 * grid.dimensions()].iter().copied();
    if has_bodies && !key.is_given() {
        return Ok(all.map(|face| FaceSetup::left_out(face, flow.clone())).collect());
    }
    let table = key.need()?.table_without(if grid.dimensions() == 2 {
        &["z_min", "z_max"]
    } else {
        &[]
    })?;
    let keys =
        [table.x_min(), table.x_max(), table.y_min(), table.y_max(), table.z_min(), table.z_max()];
    for key in &keys[2 * grid.dimensions()..] {
        key.forbid("a 2D flow has no faces across z; give `size` a third length")?;
    }
    // Without an inlet, fluid is meant to enter through a face that holds a pressure.
    let mut kinds =
        keys.iter().filter_map(|face| face.get()?.unchecked().kind().ok()?.word("type").ok());
    let usual = (is_turbulent && kinds.any(BoundaryKind::is_inlet), has_wall_model);
    let faces = all.zip(keys).map(|(face, key)| match has_bodies && !key.is_given() {
        true => Ok(FaceSetup::left_out(face, table.location.clone())),
        false => read_face(context, face, key.need()?, grid, units, usual),
    });
    let faces = faces.collect::<Result<Vec<_>>>()?;
    for own in faces.iter().filter(|own| own.kind.is_periodic()) {
        let opposite = own.face.opposite();
        require_at!(
            own,
            faces.iter().any(|other| other.face == opposite && other.kind.is_periodic()),
            "periodic faces come in pairs; make {opposite} periodic too"
        );
    }
    for own in
        faces.iter().filter(|own| own.sponge.as_ref().is_some_and(|own| own.velocity.is_none()))
    {
        let opposite = own.face.opposite();
        require_at!(
            own,
            faces[opposite as usize].kind.is_inlet(),
            "{opposite} is no inlet, so the sponge needs the velocity to which it relaxes; write `sponge = {{ length = ..., velocity = [...] }}`"
        );
    }
    Ok(faces)
}

fn read_face(
    context: &Context<'_>,
    face: lattice::Face,
    value: Value<'_, Face>,
    grid: &FlowGrid,
    units: &ScalarUnits<'_>,
    (stabilizes_backflow, has_wall_model): (bool, bool),
) -> Result<FaceSetup> {
    if let Ok(text) = value.text() {
        return Err(value
            .location
            .error(format!("a face is a table; write {{ type = {text:?} }}")));
    }
    let table = value.table()?;
    let kind = table.kind()?.word("type")?;
    let keys = [
        (table.velocity().name, kind.velocity() != Requirement::Unused),
        (table.pressure().name, kind.pressure() != Requirement::Unused),
        (table.ramp().name, kind.takes_ramp()),
        (table.roughness().name, kind.is_no_slip()),
        (table.turbulence().name, kind.is_inlet()),
        (table.sponge().name, kind.is_outlet()),
        (table.stabilize_backflow().name, kind.is_outlet()),
        (table.scalars().name, kind.takes_scalars()),
    ];
    table.allow_for_type(kind, &Vec::from_iter(keys.iter().filter(|k| k.1).map(|k| k.0)))?;

    if kind.velocity() == Requirement::Required {
        table.velocity().need()?;
    }
    let velocity =
        table.velocity().read(|own| own.formulas_on(context, grid, Dimension::SPEED, &[]))?;
    let velocity = velocity.unwrap_or_default();
    let normal = velocity.get(face.axis());
    require_at!(
        value,
        !kind.is_impermeable() || normal.is_none_or(|normal| normal.constant() == Some(0.0)),
        "a wall only slides along itself; for flow through it use the type `velocity`"
    );
    if kind.pressure() == Requirement::Required {
        table.pressure().need()?;
    }
    let variables = grid.variables(&["t"]);
    let pressure =
        table.pressure().read(|own| own.formula(context, Dimension::PRESSURE, &variables))?;
    if velocity.is_empty() && pressure.is_none() {
        table.ramp().forbid("a wall at rest has nothing to ramp up")?;
    }
    if normal.is_some_and(|normal| normal.constant() == Some(0.0)) {
        table.turbulence().forbid("no fluid enters through this face, so no turbulence can")?;
    }
    Ok(FaceSetup {
        location: value.location.clone(),
        face,
        kind,
        is_given: true,
        velocity,
        pressure,
        ramp: table.ramp().read(|time| time.positive(Dimension::TIME))?,
        roughness: read_roughness(table.roughness(), grid, has_wall_model)?,
        turbulence: table.turbulence().read(|own| read_inlet_turbulence(own, grid))?,
        sponge: table.sponge().read(|own| read_sponge(own, grid, face.axis()))?,
        stabilizes_backflow: kind.is_outlet()
            && table.stabilize_backflow().or(stabilizes_backflow, Value::boolean)?,
        scalars: units.read_conditions(table.scalars(), grid, kind.takes_scalar_flux())?,
    })
}
