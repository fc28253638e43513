//! A boundary condition with its values.

use super::definition::{AllowedSites, BoundaryDefinition};
use super::sponge::{self, Sponge};
use super::turbulent_inlet::TurbulentInlet;
use super::values::{BoundaryValues, VelocityProfile};
use super::windkessel::Windkessel;
use super::{BoundaryKind, Requirement, ScalarCondition};
use crate::Formula;
use crate::error::{Result, invalid, require};
use crate::lattice::geometry::{BoundaryTopology, GridSite, GridSize};
use crate::lattice::model::{Conductor, LevelFrame, SyntheticTurbulence, WallModel};

/// A boundary condition. It acts on an obstacle's surface, or else halfway between two cells.
///
/// Formulas are in lattice units: the faces lie at 0 and at the grid's size, and `t` counts steps.
/// If nothing is said of a scalar, a wall insulates it and an opening lets the flow carry it
/// through.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Boundary {
    kind: BoundaryKind,
    pub(in crate::lattice) values: Box<BoundaryValues>,
    pub(in crate::lattice) wall_model: Option<WallModel>,
    pub(in crate::lattice) roughness: f64,
    pub(in crate::lattice) turbulence: Option<TurbulentInlet>,
    pub(in crate::lattice) sponge: Option<Sponge>,
}

impl BoundaryKind {
    /// The boundary with these values, in lattice units. An empty `velocity` is none. A periodic
    /// face has no boundary, since a face without a task is periodic.
    pub fn boundary(
        self,
        velocity: Vec<Formula>,
        pressure: Option<Formula>,
    ) -> Result<Option<Boundary>> {
        for (value, need, is_given) in [
            ("velocity", self.velocity(), !velocity.is_empty()),
            ("pressure", self.pressure(), pressure.is_some()),
        ] {
            require!(is_given || need != Requirement::Required, "`{self}` needs a {value}");
            require!(!is_given || need != Requirement::Unused, "`{self}` takes no {value}");
        }
        let pressure = pressure.unwrap_or(0.0.into());
        Ok((!self.is_periodic()).then(|| Boundary::new(self, velocity, pressure)))
    }
}

impl Boundary {
    /// The largest sand roughness, in cells. The sample of a wall model must lie above the grains.
    pub const ROUGHEST: f64 = WallModel::SAMPLING_HEIGHT;
    /// The least length of a sponge layer, in cells.
    pub const SHORTEST_SPONGE: f64 = sponge::STRENGTH;

    fn new<F: Into<Formula>>(
        kind: BoundaryKind,
        velocity: impl IntoIterator<Item = F>,
        pressure: impl Into<Formula>,
    ) -> Self {
        let velocity = velocity.into_iter().map(Into::into).collect();
        Self {
            kind,
            values: Box::new(BoundaryValues::new(velocity, pressure.into())),
            wall_model: None,
            roughness: 0.0,
            turbulence: None,
            sponge: None,
        }
    }

    /// A no-slip wall at rest.
    pub fn wall() -> Self {
        Self::moving_wall::<f64>([])
    }

    /// A no-slip wall that slides along itself.
    pub fn moving_wall<F: Into<Formula>>(velocity: impl IntoIterator<Item = F>) -> Self {
        Self::new(BoundaryKind::Wall, velocity, 0.0)
    }

    /// A no-slip wall that turns about an axis through `center`, which has two or three
    /// coordinates. `spin` points along the axis, in radians per step; in two dimensions that is
    /// along z.
    pub fn spinning_wall(center: &[f64], spin: [f64; 3]) -> Self {
        let arm = |k: usize| Formula::coordinate(k).scaled(1.0, -center.get(k).unwrap_or(&0.0));
        Self::moving_wall((0..center.len()).map(|k| {
            let (a, b) = ((k + 1) % 3, (k + 2) % 3);
            arm(b).scaled(spin[a], 0.0).plus(&arm(a).scaled(-spin[b], 0.0))
        }))
    }

    /// A free-slip face, which is also a plane of symmetry.
    pub fn slip() -> Self {
        Self::new::<f64>(BoundaryKind::Slip, [], 0.0)
    }

    /// An opening through which fluid passes at a given velocity.
    pub fn velocity<F: Into<Formula>>(velocity: impl IntoIterator<Item = F>) -> Self {
        Self::new(BoundaryKind::Velocity, velocity, 0.0)
    }

    /// An opening at a given pressure, which is `(density - 1) / 3`. It reflects sound.
    pub fn pressure(pressure: impl Into<Formula>) -> Self {
        Self::new::<f64>(BoundaryKind::Pressure, [], pressure)
    }

    /// A non-reflecting outlet: a face that lets plane waves of sound leave, and relaxes to the
    /// given pressure.
    pub fn outflow(pressure: impl Into<Formula>) -> Self {
        Self::new::<f64>(BoundaryKind::Outflow, [], pressure)
    }

    /// An [opening](crate::lattice::Opening) through which this volume enters in each step, as a
    /// formula of time.
    pub fn flow_rate(rate: impl Into<Formula>, profile: VelocityProfile) -> Self {
        let mut own = Self::new::<f64>(BoundaryKind::FlowRate, [], 0.0);
        own.values.flow_rate = Some((rate.into(), profile));
        own
    }

    /// An [opening](crate::lattice::Opening) that drains through a Windkessel to a distal pressure.
    pub fn windkessel(windkessel: Windkessel, distal_pressure: impl Into<Formula>) -> Self {
        let mut own = Self::new::<f64>(BoundaryKind::Windkessel, [], distal_pressure);
        own.values.windkessel = windkessel;
        own
    }

    /// Ramps the velocity, the flow rate or the pressure up from zero over this many steps, as half a cosine.
    pub fn ramp(self, steps: f64) -> Self {
        self.times(&Formula::cosine_ramp(steps))
    }

    /// Multiplies the velocity, the flow rate or the pressure by a formula of time.
    pub(crate) fn times(mut self, factor: &Formula) -> Self {
        let values = &mut self.values;
        let rate = values.flow_rate.iter_mut().map(|own| &mut own.0);
        for formula in values.velocity.iter_mut().chain(rate).chain([&mut values.pressure]) {
            *formula = formula.times(factor);
        }
        self
    }

    /// Fades a body in over the first steps, which avoids the sound of an impulsive start. At first
    /// a stream of this velocity, as formulas of position, passes through it undisturbed.
    pub fn fade_in<F: Into<Formula>>(
        mut self,
        stream: impl IntoIterator<Item = F>,
        steps: f64,
    ) -> Self {
        self.values.fade = Some((stream.into_iter().map(Into::into).collect(), steps));
        self
    }

    /// Gives a no-slip wall a wall model, for a turbulent boundary layer that is thinner than a few
    /// cells. `roughness` is the equivalent sand roughness, which is 0 for a smooth wall. The model
    /// also gives the flux of each scalar whose value the wall holds. It does nothing where the
    /// cells resolve the viscous sublayer.
    pub fn wall_model(self, model: WallModel, roughness: f64) -> Self {
        Self { wall_model: Some(model), roughness, ..self }
    }

    /// Adds turbulence to an inlet on a face. `intensity` is the root mean square of each component
    /// over the local speed. The flow rate stays the same.
    pub fn turbulence(self, intensity: f64, field: SyntheticTurbulence) -> Self {
        Self { turbulence: Some(TurbulentInlet { intensity, field }), ..self }
    }

    /// Puts a sponge layer of this length before an outlet on a face. It relaxes the flow toward
    /// the outlet's pressure and this velocity, which absorbs eddies and sound.
    pub fn sponge<F: Into<Formula>>(
        self,
        length: f64,
        velocity: impl IntoIterator<Item = F>,
    ) -> Self {
        let velocity = velocity.into_iter().map(Into::into).collect();
        Self { sponge: Some(Sponge { length, velocity, inset: 0.0 }), ..self }
    }

    /// Keeps the vortices that leave through an outlet from drawing in a jet that grows without
    /// bound. Where fluid enters, the outlet's pressure is then a total pressure.
    pub fn stabilize_backflow(mut self) -> Self {
        self.values.stabilizes_backflow = true;
        self
    }

    /// Holds a scalar at a value (a Dirichlet condition).
    pub fn scalar(self, name: &str, value: impl Into<Formula>) -> Self {
        self.with_scalar(name, ScalarCondition::Dirichlet(value.into()))
    }

    /// Sets a scalar's flux into the fluid, per area and step (a Neumann condition). Only a wall
    /// takes one.
    pub fn scalar_flux(self, name: &str, flux: impl Into<Formula>) -> Self {
        self.with_scalar(name, ScalarCondition::Neumann(flux.into()))
    }

    /// Lets a scalar diffuse through the obstacle, with its value and its flux continuous at the
    /// surface. Where the obstacle touches a wall or another obstacle, it takes their conditions.
    pub fn conducting(self, name: &str, conductor: Conductor) -> Self {
        self.with_scalar(name, ScalarCondition::Conjugate(conductor))
    }

    /// Which boundary condition it is.
    pub fn kind(&self) -> BoundaryKind {
        self.kind
    }

    fn with_scalar(mut self, name: &str, condition: ScalarCondition) -> Self {
        self.values.scalars.retain(|entry| entry.0 != name);
        self.values.scalars.push((name.to_owned(), condition));
        self
    }

    /// The same boundary in the units of a finer level, whose box ends `inset` cells before the
    /// boundary's face. Only the coarsest level has an inlet's turbulence.
    pub(in crate::lattice) fn on_level(&self, frame: &LevelFrame, inset: f64) -> Self {
        let sponge = self.sponge.as_ref().map(|own| Sponge {
            length: own.length * frame.ratio(),
            velocity: own.velocity.iter().map(|u| frame.formula_on_level(u)).collect(),
            inset,
        });
        let (values, roughness) = (self.values.on_level(frame), self.roughness * frame.ratio());
        Self { values: Box::new(values), roughness, sponge, turbulence: None, ..*self }
    }

    /// On an opening, a pressure is a Windkessel without elements.
    pub(in crate::lattice) fn for_site(self, site: &GridSite) -> Self {
        match (self.kind, site) {
            (BoundaryKind::Pressure, GridSite::Opening(_)) => {
                Self { kind: BoundaryKind::Windkessel, ..self }
            }
            _ => self,
        }
    }

    pub(in crate::lattice) fn definition(&self) -> &'static BoundaryDefinition {
        self.kind.definition()
    }

    pub(in crate::lattice) fn topology(&self) -> BoundaryTopology {
        let BoundaryDefinition { source, precedence, .. } = *self.definition();
        let (is_impermeable, has_wall_model) =
            (self.kind.is_impermeable(), self.wall_model.is_some());
        BoundaryTopology { source, precedence, is_impermeable, has_wall_model }
    }

    /// Refuses a site that it cannot act on, and values that do not suit the lattice.
    pub(in crate::lattice) fn check(
        &self,
        site: &GridSite,
        grid: GridSize,
        scalars: &[&str],
    ) -> Result<()> {
        let kind = self.kind;
        match (site, self.definition().sites) {
            (GridSite::Bulk, _) => Err(invalid!("the bulk takes a collision, not a boundary")),
            (GridSite::Moving(_), _) => {
                let values = &self.values;
                require!(kind.is_no_slip(), "a body that moves takes a wall, not `{kind}`");
                require!(
                    !values.moves(),
                    "the wall of a body that moves has the velocity of that motion"
                );
                require!(
                    self.wall_model.is_none() && values.fade.is_none(),
                    "a wall model and a fade need links that stay, so a body that moves cannot have them"
                );
                values.check(grid.dimensions, scalars, true).and(self.check_models(site, grid))
            }
            (GridSite::Opening(_), _) if !kind.is_open() || kind.is_non_reflecting() => {
                Err(invalid!(
                    "an opening takes a velocity, a flow rate, a pressure or a Windkessel, not `{kind}`"
                ))
            }
            (
                GridSite::Face(_) | GridSite::Cells(_) | GridSite::Obstacle(_),
                AllowedSites::Openings,
            ) => Err(invalid!("the boundary `{kind}` acts on an opening, which may lie in a face")),
            (GridSite::Cells(_) | GridSite::Obstacle(_), AllowedSites::Faces) => {
                Err(invalid!("the boundary `{kind}` needs a plane of the grid; put it on a face"))
            }
            (GridSite::Obstacle(_), AllowedSites::FacesAndCells) => Err(invalid!(
                "the boundary `{kind}` acts on a face or on listed cells, not on an obstacle"
            )),
            (GridSite::Face(_) | GridSite::Opening(_), _)
            | (GridSite::Cells(_), AllowedSites::FacesAndCells | AllowedSites::Anywhere)
            | (GridSite::Obstacle(_), AllowedSites::Anywhere) => {
                self.values.check(grid.dimensions, scalars, kind.is_impermeable())?;
                self.check_models(site, grid)
            }
        }
    }

    fn check_models(&self, site: &GridSite, grid: GridSize) -> Result<()> {
        let (kind, roughness, face) = (self.kind, self.roughness, site.face());
        if self.wall_model.is_some() {
            require!(kind.is_no_slip(), "a wall model is for a no-slip wall, not for `{kind}`");
            require!(
                face.is_some() || matches!(site, GridSite::Obstacle(own) if !own.is_staircase),
                "a wall model needs the normals of the true surface, which a staircase lacks"
            );
            require!(
                (0.0..=Self::ROUGHEST).contains(&roughness),
                "a sand roughness must be from 0 to {} cells, and is {roughness}",
                Self::ROUGHEST
            );
        }
        if self.values.conductors().next().is_some() {
            require!(
                matches!(site, GridSite::Obstacle(own) if !own.obstacle.is_sheet()),
                "only an obstacle that stays in its place and has a thickness can conduct"
            );
            require!(
                !self.values.moves(),
                "a solid carries no heat along, so one whose surface moves cannot conduct"
            );
        }
        let is_body = kind.is_no_slip() && face.is_none();
        require!(self.values.fade.is_none() || is_body, "only the wall of a body can fade in");
        let is_outlet = kind.is_outlet() && face.is_some();
        require!(
            !self.values.stabilizes_backflow
                || is_outlet
                || kind.is_outlet() && matches!(site, GridSite::Opening(_)),
            "only an outlet on a face or an opening has backflow"
        );
        if let Some(turbulence) = &self.turbulence {
            require!(kind.is_inlet() && face.is_some(), "turbulence is for an inlet on a face");
            turbulence.check(grid.dimensions)?;
        }
        let Some(sponge) = &self.sponge else { return Ok(()) };
        let face = face.filter(|_| is_outlet);
        sponge.check(face.ok_or_else(|| invalid!("a sponge is for an outlet on a face"))?, grid)
    }
}
