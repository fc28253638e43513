//! A body as the flow sees it.

use glam::DVec3;

use super::{ConductorSetup, FlowGrid, RigidMotion, ScalarConditions, Turning};
use crate::Formula;
use crate::error::Result;
use crate::lattice::{Boundary, Obstacle, Wetted};
use crate::mesh::{Bounds, Form, Hole, Mesh, OpenEnd, SEGMENTS, Shape, Transform, VoxelSolid};
use crate::setup::Location;

/// How a body moves. The first two leave it in its place, and move only its surface.
#[derive(Debug)]
pub(crate) enum Motion {
    /// The surface velocity, which is empty for a body at rest.
    Sliding(Vec<Formula>),
    Spinning(Turning),
    Rigid(RigidMotion),
}

/// In SI.
#[derive(Debug)]
pub(crate) struct BodySetup {
    pub name: String,
    pub location: Location,
    pub parts: Vec<Shape>,
    pub voxels: Vec<VoxelSolid>,
    pub placements: Vec<Transform>,
    /// The bounding box of all copies.
    pub bounds: Bounds,
    /// The middle of that box, or the point on the axis of its spin.
    pub center: [f64; 3],
    /// The sides of the bounding box of one copy.
    pub size: [f64; 3],
    /// Whether light interacts with it, so that it is useful even if the flow never touches it.
    pub is_optical: bool,
    pub wetted: Wetted,
    pub motion: Motion,
    pub ramp: Option<f64>,
    /// The sand roughness, in cells.
    pub roughness: f64,
    /// The axes along which it wraps around.
    pub periodic: [bool; 3],
    pub scalars: ScalarConditions,
    pub conductor: Option<ConductorSetup>,
}

impl BodySetup {
    /// In lattice units.
    pub fn boundary(&self, grid: &FlowGrid) -> Boundary {
        let scales = &grid.scales;
        let wall = match &self.motion {
            Motion::Sliding(velocity) => {
                Boundary::moving_wall(velocity.iter().map(|u| scales.velocity_to_lattice(u)))
            }
            Motion::Spinning(own) => own.spinning_wall(grid),
            Motion::Rigid(_) => return self.scalars.apply(Boundary::wall(), grid),
        };
        let wall = self
            .conductor
            .iter()
            .fold(wall, |wall, own| wall.conducting(&own.scalar, own.in_lattice_units(grid)));
        let ramp = self.ramp.map(|time| time / scales.time_step());
        self.scalars.apply(ramp.into_iter().fold(wall, Boundary::ramp), grid)
    }

    /// Its motion through the grid, if it has one.
    pub fn rigid_motion(&self) -> Option<&RigidMotion> {
        if let Motion::Rigid(own) = &self.motion { Some(own) } else { None }
    }

    /// The angular velocity of a surface that spins in its place, at a time.
    pub fn spin_at(&self, time: f64) -> Option<DVec3> {
        let Motion::Spinning(own) = &self.motion else { return None };
        let rise = self.ramp.map_or(1.0.into(), Formula::cosine_ramp);
        Some(own.axis * own.formula.times(&rise).evaluate([0.0; 3], time))
    }

    pub fn has_varying_spin(&self) -> bool {
        matches!(&self.motion, Motion::Spinning(own) if own.formula.constant().is_none())
    }

    pub fn is_at_rest(&self) -> bool {
        matches!(&self.motion, Motion::Sliding(velocity) if velocity.is_empty())
    }

    /// The sides of each part's bounding box.
    pub fn part_sizes(&self) -> impl Iterator<Item = [f64; 3]> {
        let boxes =
            self.parts.iter().map(Shape::bounds).chain(self.voxels.iter().map(VoxelSolid::bounds));
        boxes.map(|own| own.size())
    }

    /// A speed that its surface certainly reaches. Formulas of position are left out, since they need
    /// not hold away from the surface. A spin or a rigid motion is followed for this many steps.
    pub fn known_speed(&self, grid: &FlowGrid, steps: u64) -> f64 {
        match &self.motion {
            Motion::Rigid(own) => own.known_speed(&self.bounds, grid, steps),
            Motion::Sliding(velocity) => {
                velocity.iter().filter_map(Formula::constant).map(|u| u * u).sum::<f64>().sqrt()
            }
            Motion::Spinning(own) => {
                let across = (0..grid.dimensions()).filter(|&k| own.axis[k] == 0.0);
                own.peak_rate(grid, steps) * across.map(|k| self.size[k] / 2.0).fold(0.0, f64::max)
            }
        }
    }

    /// The velocity of its surface as formulas, which are none unless it slides.
    pub fn velocity(&self) -> &[Formula] {
        match &self.motion {
            Motion::Sliding(velocity) => velocity,
            Motion::Spinning(_) | Motion::Rigid(_) => &[],
        }
    }

    /// The area of one copy's bounding box across an axis, which in 2D is a length.
    pub fn area_across(&self, axis: usize, grid: &FlowGrid) -> f64 {
        (0..grid.dimensions()).filter(|&k| k != axis).map(|k| self.size[k]).product()
    }

    /// All formulas of the body.
    pub fn formulas(&self) -> impl Iterator<Item = &Formula> {
        let motion = match &self.motion {
            Motion::Sliding(velocity) => velocity.iter().collect(),
            Motion::Spinning(own) => vec![&own.formula],
            Motion::Rigid(own) => own.formulas().collect(),
        };
        let power = self.conductor.iter().map(|own| &own.power);
        motion.into_iter().chain(self.scalars.formulas()).chain(power)
    }

    /// Its closed parts, and one mesh of the others, which may close each other as the two halves of
    /// a tube do. A sheet needs no closing.
    fn closed_and_open(&self) -> Result<(Vec<Shape>, Option<Mesh>)> {
        // An open profile is faceted, so that its rim can be capped or joined to a mesh's.
        let parts = self.parts.iter().map(|part| match &part.form {
            Form::Revolved(profile) if !profile.is_closed => part.faceted(SEGMENTS),
            _ => Ok(part.clone()),
        });
        let needs_closing = |shape: &Shape| self.wetted != Wetted::Both && !shape.is_closed();
        let (open, closed): (Vec<Shape>, Vec<Shape>) =
            parts.collect::<Result<Vec<_>>>()?.into_iter().partition(needs_closing);
        if open.is_empty() {
            return Ok((closed, None));
        }
        let meshes = open.iter().map(|shape| shape.to_mesh(3)).collect::<Result<Vec<_>>>()?;
        let corners = meshes
            .iter()
            .flat_map(|mesh| (0..mesh.triangles().len()).map(|t| mesh.corners(t).map(Into::into)));
        let mut joined = Mesh::from_triangles(corners)?;
        joined.repair();
        Ok((closed, Some(joined)))
    }

    /// The open ends of all its copies.
    pub fn open_ends(&self) -> Result<Vec<OpenEnd>> {
        Ok(self.placed_ends(&self.closed_and_open()?.1))
    }

    fn placed_ends(&self, open: &Option<Mesh>) -> Vec<OpenEnd> {
        let ends = open.as_ref().map_or(Vec::new(), Mesh::open_ends);
        self.placements.iter().flat_map(|own| ends.iter().map(|end| end.transformed(own))).collect()
    }

    /// Its geometry in lattice units, and the holes that were capped to make it watertight, also as
    /// open ends.
    pub fn obstacle(&self, grid: &FlowGrid) -> Result<(Obstacle, Vec<Hole>, Vec<OpenEnd>)> {
        let (mut shapes, open) = self.closed_and_open()?;
        shapes.extend(open.iter().map(|own| own.capped().into()));
        let placed = self.placements.iter().flat_map(|placement| {
            let placed = shapes.iter().map(|shape| shape.transformed(placement));
            placed.map(|shape| grid.scales.shape_to_lattice(&shape))
        });
        let (obstacle, to_lattice) =
            (Obstacle::new(placed.collect::<Result<Vec<_>>>()?), grid.scales.to_lattice()?);
        let images = self.placements.iter().flat_map(|placement| {
            self.voxels.iter().map(|own| own.transformed(&placement.then(&to_lattice)))
        });
        let obstacle = images.fold(obstacle, Obstacle::with_voxels);
        let holes = open.as_ref().map_or(Vec::new(), Mesh::holes);
        Ok((obstacle.wetted(self.wetted).periodic(self.periodic), holes, self.placed_ends(&open)))
    }

    /// A checksum of its meshes and placements, to single precision.
    pub fn fingerprint(&self) -> Result<u32> {
        let mut sum = crc32fast::Hasher::new();
        let mut add =
            |point: [f64; 3]| point.iter().for_each(|&c| sum.update(&(c as f32).to_le_bytes()));
        for part in self.parts.iter().flat_map(Shape::primitives) {
            if !matches!(part.form, Form::Sphere | Form::Cylinder) {
                part.fingerprint_vertices()?.into_iter().for_each(&mut add);
            }
        }
        for placement in &self.placements {
            DVec3::AXES.map(|axis| placement.apply(axis.into())).into_iter().for_each(&mut add);
        }
        self.voxels.iter().for_each(|own| sum.update(&own.fingerprint().to_le_bytes()));
        Ok(sum.finalize())
    }
}
