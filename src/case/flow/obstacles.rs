//! `[body.*]` as the flow sees it.

use glam::DVec3;

use super::Grid;
use super::faces::Side;
use super::scalars::{Conditions, Units};
use crate::Formula;
use crate::case::body::Body;
use crate::case::document::{Node, Place};
use crate::case::report::Report;
use crate::case::values::demand;
use crate::error::Result;
use crate::io::limits::TRIANGLES;
use crate::lattice::{Boundary, Obstacle, Wetted};
use crate::mesh::{Bounds, Hole, Mesh, Shape, Transform};
use crate::text::figure;
use crate::units::Dimension;

const SIDES: [(&str, Wetted); 3] =
    [("outside", Wetted::Outside), ("inside", Wetted::Inside), ("both", Wetted::Both)];

/// A pipe or a floor may reach beyond the domain, but hardly by this factor.
const MOST_OVERSIZE: f64 = 20.0;

#[derive(Debug)]
enum Motion {
    /// Empty at rest.
    Sliding(Vec<Formula>),
    Spinning {
        center: [f64; 3],
        spin: DVec3,
    },
}

/// In SI.
#[derive(Debug)]
pub(super) struct Solid {
    pub name: String,
    pub place: Place,
    pub parts: Vec<Shape>,
    placements: Vec<Transform>,
    /// The middle of the box around all copies, or the point on the axis of its spin.
    pub center: [f64; 3],
    /// Of the box around one copy.
    pub size: [f64; 3],
    /// Whether light meets it, so that it has a use even where the flow does not.
    pub is_optical: bool,
    wetted: Wetted,
    motion: Motion,
    pub ramp: Option<f64>,
    /// The axes along which it wraps around.
    periodic: [bool; 3],
    conditions: Conditions,
}

impl Solid {
    pub fn read(body: &Body<'_>, grid: &Grid, units: &Units<'_>, sides: &[Side]) -> Result<Self> {
        let table = body.table;
        let periodic =
            [0, 1, 2].map(|k| sides.get(2 * k).is_some_and(|side| side.kind == "periodic"));
        let wraps = table.optional("periodic", |node| {
            let wraps = node.boolean()?;
            demand!(node, !wraps || periodic.contains(&true), "no face of the flow is `periodic`");
            Ok(wraps)
        })?;
        let parts: Vec<Shape> = body.parts.iter().map(|part| part.0.clone()).collect();
        let placements = (body.placements.as_ref()).map_or(vec![Transform::IDENTITY], |all| {
            all.iter().map(|placement| placement.0).collect()
        });
        let bounds = Bounds::around(parts.iter().flat_map(|part| part.bounds().corners()));
        let (corners, triangles) =
            (bounds.corners(), parts.iter().map(Shape::triangle_count).sum::<usize>());
        demand!(
            table,
            triangles.saturating_mul(placements.len()) <= TRIANGLES,
            "its {} copies of {triangles} triangles are over the {TRIANGLES} that a flow can meet in one body",
            placements.len()
        );
        let placed =
            placements.iter().flat_map(|place| corners.map(|c| place.apply(c.into()).into()));
        let mut center = Bounds::around(placed).center();

        let velocity =
            table.optional("velocity", |node| grid.formulas(node, Dimension::SPEED, &["t"]))?;
        let mut motion = Motion::Sliding(velocity.unwrap_or_default());
        if let Some(node) = table.get("spin") {
            table.forbid(
                &["velocity"],
                "give `spin` or `velocity`, not both; a formula can do both",
            )?;
            demand!(
                node,
                placements.len() == 1,
                "copies would all turn about one axis; make each a body of its own"
            );
            let spin;
            (spin, center) = read_spin(node, grid, center)?;
            motion = Motion::Spinning { center, spin };
        } else if table.get("velocity").is_none() {
            table.forbid(&["ramp"], "a body at rest has nothing to ramp up")?;
        }
        Ok(Self {
            name: body.name.to_owned(),
            is_optical: body
                .parts
                .iter()
                .any(|part| ["inside", "surface"].iter().any(|key| part.1.get(key).is_some())),
            place: body.place(),
            parts,
            placements,
            center,
            size: bounds.size(),
            wetted: table
                .optional("fluid", |node| node.choice("side", &SIDES).copied())?
                .unwrap_or_default(),
            motion,
            periodic: periodic.map(|is_periodic| is_periodic && wraps == Some(true)),
            ramp: table.optional("ramp", |node| node.positive(Dimension::TIME))?,
            conditions: units.conditions(table, grid, true)?,
        })
    }

    /// In lattice units.
    pub fn boundary(&self, grid: &Grid) -> Boundary {
        let scales = &grid.scales;
        let wall = match &self.motion {
            Motion::Sliding(velocity) => {
                Boundary::moving_wall(velocity.iter().map(|u| scales.velocity_to_lattice(u)))
            }
            Motion::Spinning { center, spin } => {
                let center = scales.point_to_lattice(*center);
                Boundary::spinning_wall(
                    &center[..grid.dimensions()],
                    (spin * scales.time_step()).into(),
                )
            }
        };
        let ramp = self.ramp.map(|time| time / scales.time_step());
        self.conditions.apply(ramp.into_iter().fold(wall, Boundary::ramp), grid)
    }

    /// That of its surface as formulas; empty if it rests or spins.
    pub fn velocity(&self) -> &[Formula] {
        match &self.motion {
            Motion::Sliding(velocity) => velocity,
            Motion::Spinning { .. } => &[],
        }
    }

    /// All that it prescribes.
    pub fn formulas(&self) -> impl Iterator<Item = &Formula> {
        self.velocity().iter().chain(self.conditions.formulas())
    }

    pub fn copies(&self) -> usize {
        self.placements.len()
    }

    /// A wrong unit makes a body a thousand times too large or too small.
    fn review_size(&self, grid: &Grid, report: &mut Report<'_>) {
        let (cell, across) = (
            grid.scales.cell(),
            self.size[..grid.dimensions()].iter().copied().fold(0.0, f64::max),
        );
        let domain = cell * grid.longest() as f64;
        let verdict = match () {
            _ if self.is_optical => return,
            _ if across > MOST_OVERSIZE * domain => "far too large",
            _ if across < cell => "far too small",
            _ => return,
        };
        report.warn(format_args!(
            "{}: it is {} m across, {verdict} for a domain of {} m in cells of {} m; check its unit",
            self.place, figure(across), figure(domain), figure(cell)
        ));
    }

    /// In lattice units.
    pub fn obstacle(&self, grid: &Grid, report: &mut Report<'_>) -> Result<Obstacle> {
        self.review_size(grid, report);
        // Open parts may close each other, as the two halves of a tube do.
        let needs_closing = |shape: &Shape| self.wetted != Wetted::Both && !shape.is_closed();
        let (open, mut shapes): (Vec<Shape>, Vec<Shape>) =
            self.parts.iter().cloned().partition(needs_closing);
        if !open.is_empty() {
            let meshes = open.iter().map(|shape| shape.to_mesh(3)).collect::<Result<Vec<_>>>()?;
            let corners = meshes.iter().flat_map(|mesh| {
                (0..mesh.triangles().len()).map(|t| mesh.corners(t).map(Into::into))
            });
            let mut joined = Mesh::from_triangles(corners)?;
            joined.repair();
            let holes = joined.holes();
            if !holes.is_empty() {
                report.warn(format_args!(
                    "{}: its mesh is open, and was capped for the flow: {} (in metres). If it is a sheet, give it `fluid = \"both\"`",
                    self.place,
                    Hole::list(&holes)
                ));
            }
            shapes.push(joined.capped().into());
        }
        let placed = self.placements.iter().flat_map(|place| {
            shapes.iter().map(move |shape| grid.scales.shape_to_lattice(&shape.transformed(place)))
        });
        Ok(Obstacle::new(placed.collect::<Result<Vec<_>>>()?)
            .wetted(self.wetted)
            .periodic(self.periodic))
    }

    /// A sum of what the body's files hold, to single precision.
    pub fn fingerprint(&self) -> Result<u32> {
        let mut sum = crc32fast::Hasher::new();
        let mut add =
            |point: [f64; 3]| point.iter().for_each(|&c| sum.update(&(c as f32).to_le_bytes()));
        for part in self.parts.iter().filter(|part| !part.is_round()) {
            part.to_mesh(3)?.vertices().iter().copied().for_each(&mut add);
        }
        for place in &self.placements {
            DVec3::AXES.map(|axis| place.apply(axis.into())).into_iter().for_each(&mut add);
        }
        Ok(sum.finalize())
    }
}

/// `{ rate, axis, center }`, or in a plane just the rate. Returns the spin, and a point on its axis.
fn read_spin(node: &Node, grid: &Grid, middle: [f64; 3]) -> Result<(DVec3, [f64; 3])> {
    let planar = grid.dimensions() == 2;
    if node.entries().is_err() {
        demand!(node, planar, "a spin is written {{ axis = [0, 0, 1], rate = \"2 rad/s\" }}");
        return Ok((DVec3::Z * node.quantity(Dimension::SPIN)?, middle));
    }
    let table =
        node.table(if planar { &["rate", "center"] } else { &["rate", "center", "axis"] })?;
    let axis = if planar { DVec3::Z } else { grid.direction(table.need("axis")?)? };
    let center = table.optional("center", |node| grid.vector(node, Dimension::LENGTH))?;
    Ok((axis * table.need("rate")?.quantity(Dimension::SPIN)?, center.unwrap_or(middle)))
}
