//! An isotropic source that fills a closed shape.

use glam::DMat3;

use super::generator::{EmitKernel, EventBlock};
use super::lamp::{BeamOptions, LampGeometry, LampKernel, LampModel, Source, centered_mesh};
use crate::device::Program;
use crate::error::{Result, require};
use crate::mesh::{Form, Hole, Shape, Transform};
use crate::photon::geometry::{Geometry, filled_share};
use crate::photon::optics::{Distribution, DistributionBuffer};
use crate::photon::vector::float4;
use crate::schedule::Launch;

pub(super) const KERNEL: LampKernel =
    LampKernel { name: "volume", file: "photon/source/volume.cl" };

#[derive(Debug)]
struct VolumeLamp {
    shape: Shape,
}

impl Source {
    /// Emits isotropically from points that are uniform inside a closed shape.
    pub fn volume(shape: &Shape, wavelength: impl Into<Distribution>) -> Self {
        Self::of(VolumeLamp { shape: shape.clone() }, wavelength)
    }
}

impl LampModel for VolumeLamp {
    fn kernel(&self) -> LampKernel {
        KERNEL
    }

    fn center(&self) -> [f64; 3] {
        self.shape.bounds().center()
    }

    fn geometry(&self, options: &BeamOptions, _: &mut DistributionBuffer) -> Result<LampGeometry> {
        options.require_unset()?;
        let (half_axes, is_ball) = match self.shape.form {
            Form::Sphere => (self.shape.transform.0.matrix3, true),
            Form::Cylinder => (self.shape.transform.0.matrix3, false),
            Form::Cuboid(_)
            | Form::Revolved(_)
            | Form::Mesh(_)
            | Form::Polyhedron(_)
            | Form::Boolean(..) => (DMat3::ZERO, false),
        };
        Ok(LampGeometry { half_axes, detail: is_ball.into(), ..LampGeometry::ZERO })
    }

    fn validate_second_pass(&self) -> Result<()> {
        self.enclosure().map(drop)
    }

    fn second_pass(&self, block: &EventBlock<'_>, index: u32) -> Result<Option<EmitKernel>> {
        let Some(shape) = self.enclosure()? else { return Ok(None) };
        let (device, seed) = (block.scene.device(), block.seed);
        let half_sides = float4(shape.bounds().max.into(), 0.0);
        let geometry = Geometry::of_shape(device, &shape)?;
        let program =
            Program::build(device, &geometry.source().include("photon/source/shape_volume.cl"))?;
        let bind =
            move |launch: Launch| geometry.bind(launch.value(index)).value(half_sides).value(seed);
        Ok(Some(EmitKernel { program, name: "place_in_shape", bind: Box::new(bind) }))
    }
}

impl VolumeLamp {
    /// The centred shape inside which the second pass samples, unless it is sampled directly.
    fn enclosure(&self) -> Result<Option<Shape>> {
        let shape = self.shape.transformed(&Transform::translation(self.center().map(|c| -c)));
        let filled = match &shape.form {
            Form::Sphere | Form::Cylinder => return Ok(None),
            Form::Boolean(..) => filled_share(&shape)?,
            Form::Cuboid(_) | Form::Revolved(_) | Form::Mesh(_) | Form::Polyhedron(_) => {
                let mesh = centered_mesh(&self.shape)?;
                let holes = mesh.holes();
                require!(holes.is_empty(), "an open mesh has no inside: {}", Hole::list(&holes));
                mesh.volume() / mesh.bounds().size().iter().product::<f64>()
            }
        };
        require!(
            filled > 1e-3,
            "the shape fills under a thousandth of its bounding box; split it into several sources"
        );
        Ok(Some(shape))
    }
}
