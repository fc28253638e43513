//! An isotropic source that fills a closed shape.

use glam::DMat3;

use super::generator::{EmitKernel, EventBlock};
use super::lamp::{BeamOptions, LampGeometry, LampKernel, LampModel, Source, centered_mesh};
use crate::device::Program;
use crate::error::{Result, require};
use crate::mesh::{Form, Hole, Mesh, Shape};
use crate::photon::geometry::{Body, Geometry, Part};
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
            _ => (DMat3::ZERO, false),
        };
        Ok(LampGeometry { half_axes, detail: is_ball.into(), ..LampGeometry::ZERO })
    }

    fn validate_second_pass(&self) -> Result<()> {
        self.enclosure().map(drop)
    }

    fn second_pass(&self, block: &EventBlock<'_>, index: u32) -> Result<Option<EmitKernel>> {
        let Some(mesh) = self.enclosure()? else { return Ok(None) };
        let (device, seed) = (block.scene.device(), block.seed);
        let half_sides = float4(mesh.bounds().max.into(), 0.0);
        let geometry = Geometry::new(device, &[Body::new("source").part(Part::new(mesh))], None)?;
        let program =
            Program::build(device, &geometry.source().include("photon/source/mesh_volume.cl"))?;
        let bind =
            move |launch: Launch| geometry.bind(launch.value(index)).value(half_sides).value(seed);
        Ok(Some(EmitKernel { program, name: "place_in_mesh", bind: Box::new(bind) }))
    }
}

impl VolumeLamp {
    /// The centred mesh inside which the second pass samples, unless the shape is sampled directly.
    fn enclosure(&self) -> Result<Option<Mesh>> {
        let mesh = match self.shape.form {
            Form::Sphere | Form::Cylinder => return Ok(None),
            _ => centered_mesh(&self.shape)?,
        };
        let holes = mesh.holes();
        require!(holes.is_empty(), "an open mesh has no inside: {}", Hole::list(&holes));
        require!(
            mesh.volume() > 1e-3 * mesh.bounds().size().iter().product::<f64>(),
            "the shape fills under a thousandth of its bounding box; split it into several sources"
        );
        Ok(Some(mesh))
    }
}
