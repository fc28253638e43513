//! Lamps: sources with a place, a spectrum and a time profile.

use bytemuck::{Pod, Zeroable};
use glam::{DMat3, DVec3};

use super::arrays::perpendicular;
use super::distribution::Pool;
use super::facets::ROUNDING;
use super::record::{float4, float4_pair};
use super::{Distribution, Scene};
use crate::error::{Result, invalid, require};
use crate::mesh::{Form, Hole, Mesh, Shape, Transform};

/// The facets around a round shape whose surface shines.
const SEGMENTS: usize = 128;

/// `Emitter` in `cl/photon/source.cl`. One of zeros is for a source that is no lamp.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Emitter {
    /// Position, residual, direction, polarisation, and the three spans.
    vectors: [[f32; 4]; 7],
    region: u32,
    spectrum: u32,
    time: u32,
    triangles: u32,
}

/// With the numbers that `cl/photon/source.cl` has for them.
#[derive(Clone, Copy)]
enum Region {
    Disc = 1,
    Rectangle,
    Ball,
    Rod,
    Triangles,
}

#[derive(Clone, Debug)]
enum Place {
    Point(DVec3),
    Volume(Shape),
    Surface(Shape),
}

/// Where photons start, in SI. Unless a polarisation is given, each gets a random linear one.
#[derive(Clone, Debug)]
#[must_use]
pub struct Source {
    place: Place,
    direction: Option<[f64; 3]>,
    half_angle: f64,
    polarization: Option<[f64; 3]>,
    half_widths: [f64; 2],
    round: bool,
    wavelength: Distribution,
    time: Distribution,
}

impl Source {
    /// A point that shines equally in all directions.
    pub fn point(position: [f64; 3], wavelength: impl Into<Distribution>) -> Self {
        Self {
            place: Place::Point(position.into()),
            direction: None,
            half_angle: 0.0,
            polarization: None,
            half_widths: [0.0; 2],
            round: true,
            wavelength: wavelength.into(),
            time: 0.0.into(),
        }
    }

    /// A pencil beam.
    pub fn beam(
        position: [f64; 3],
        direction: [f64; 3],
        wavelength: impl Into<Distribution>,
    ) -> Self {
        Self { direction: Some(direction), ..Self::point(position, wavelength) }
    }

    /// Shines equally in all directions up to `half_angle`, in radians, from one.
    pub fn cone(
        position: [f64; 3],
        direction: [f64; 3],
        half_angle: f64,
        wavelength: impl Into<Distribution>,
    ) -> Self {
        Self { half_angle, ..Self::beam(position, direction, wavelength) }
    }

    /// Shines all around from everywhere inside a closed shape.
    pub fn volume(shape: &Shape, wavelength: impl Into<Distribution>) -> Self {
        Self { place: Place::Volume(shape.clone()), ..Self::point([0.0; 3], wavelength) }
    }

    /// Shines by Lambert's law from all over the front of a shape's triangles: outward, if it is
    /// closed. A round shape gets 128 facets around.
    pub fn surface(shape: &Shape, wavelength: impl Into<Distribution>) -> Self {
        Self { place: Place::Surface(shape.clone()), ..Self::point([0.0; 3], wavelength) }
    }

    /// Gives a beam or a cone a round cross-section, evenly lit.
    pub fn radius(self, radius: f64) -> Self {
        Self { half_widths: [radius; 2], round: true, ..self }
    }

    /// Gives a beam or a cone a rectangular cross-section, evenly lit. The widths lie along the two
    /// axes that are most across it, in the order x, y, z.
    pub fn width(self, widths: [f64; 2]) -> Self {
        Self { half_widths: widths.map(|width| width / 2.0), round: false, ..self }
    }

    /// Polarises a beam along a vector perpendicular to it.
    pub fn polarization(self, polarization: [f64; 3]) -> Self {
        Self { polarization: Some(polarization), ..self }
    }

    /// Sets the times at which the photons start.
    pub fn time(self, time: impl Into<Distribution>) -> Self {
        Self { time: time.into(), ..self }
    }

    /// Its position, or the middle of its shape.
    pub fn center(&self) -> [f64; 3] {
        match &self.place {
            Place::Point(position) => (*position).into(),
            Place::Volume(shape) | Place::Surface(shape) => shape.bounds().center(),
        }
    }

    /// An error unless the source makes sense and the scene's tables have its wavelengths.
    pub fn validate(&self, scene: &Scene) -> Result<()> {
        self.emitter(scene, &mut Pool::default()).and(self.enclosure().map(drop))
    }

    /// The mesh, about zero, that a second kernel has to keep the photons inside.
    pub(super) fn enclosure(&self) -> Result<Option<Mesh>> {
        let Place::Volume(shape @ Shape { form: Form::Mesh(_), .. }) = &self.place else {
            return Ok(None);
        };
        let mesh = self.centred(shape)?;
        let holes = mesh.holes();
        require!(holes.is_empty(), "an open mesh has no inside: {}", Hole::list(&holes));
        require!(
            mesh.volume() > 1e-3 * mesh.bounds().size().iter().product::<f64>(),
            "the shape fills under a thousandth of the box around it; make it several sources"
        );
        Ok(Some(mesh))
    }

    fn centred(&self, shape: &Shape) -> Result<Mesh> {
        shape.transformed(&Transform::translation(self.center().map(|c| -c))).to_mesh(SEGMENTS)
    }

    pub(super) fn emitter(&self, scene: &Scene, pool: &mut Pool) -> Result<Emitter> {
        let Self { half_widths, half_angle, .. } = *self;
        require!(half_widths.iter().all(|half| *half >= 0.0), "a beam's size cannot be negative");
        require!(
            (0.0..=std::f64::consts::PI).contains(&half_angle),
            "a cone's half angle is from 0 to 180 deg"
        );
        let unit = |name: &str, vector: [f64; 3]| {
            DVec3::from(vector)
                .try_normalize()
                .ok_or_else(|| invalid!("the {name} cannot be {vector:?}"))
        };
        let direction = self.direction.map(|direction| unit("direction", direction)).transpose()?;
        require!(
            direction.is_some() || half_widths == [0.0; 2],
            "only a beam or a cone has a cross-section"
        );
        let field = match (self.polarization, direction) {
            (None, _) => DVec3::ZERO,
            (Some(field), Some(direction)) if half_angle == 0.0 => {
                perpendicular(unit("polarization", field)?, direction)?
            }
            _ => return Err(invalid!("only a beam has a polarization")),
        };

        let (mut spans, mut triangles) = (DMat3::ZERO, 0);
        let region = match &self.place {
            Place::Point(_) => {
                if let Some(direction) = direction {
                    let first =
                        if direction.abs().max_position() == 0 { DVec3::Y } else { DVec3::X };
                    let across = first.reject_from_normalized(direction).normalize();
                    spans = DMat3::from_cols(
                        across * half_widths[0],
                        direction.cross(across) * half_widths[1],
                        DVec3::ZERO,
                    );
                }
                if self.round { Region::Disc } else { Region::Rectangle }
            }
            Place::Volume(Shape { form: Form::Mesh(_), .. }) => Region::Disc,
            Place::Volume(Shape { form, transform }) => {
                spans = transform.0.matrix3;
                if matches!(form, Form::Sphere) { Region::Ball } else { Region::Rod }
            }
            Place::Surface(shape) => {
                triangles = pool.extend(by_area(&self.centred(shape)?)?);
                Region::Triangles
            }
        };
        let [position, mut residual] = float4_pair(self.center().into());
        residual[3] = (8.0 * ROUNDING * scene.geometry().extent) as f32;
        let direction =
            float4(direction.unwrap_or_default(), 2.0 * (half_angle / 2.0).sin().powi(2));
        let [a, b, c] = [0, 1, 2].map(|k| float4(spans.col(k), 0.0));
        let vectors = [position, residual, direction, float4(field, 0.0), a, b, c];
        require!(
            vectors.as_flattened().iter().all(|v| v.is_finite()),
            "a source's position and size must be finite"
        );
        let spectrum = pool.add(&scene.tables().coverage.admit(&self.wavelength)?)?;
        Ok(Emitter {
            vectors,
            region: region as u32,
            spectrum,
            time: pool.add(&self.time)?,
            triangles,
        })
    }
}

/// What `shine_from_surface` in `cl/photon/source.cl` reads.
fn by_area(mesh: &Mesh) -> Result<Vec<f32>> {
    let area = |[a, b, c]: &[DVec3; 3]| (b - a).cross(c - a).length();
    let triangles =
        (0..mesh.triangles().len()).map(|t| mesh.corners(t).map(|c| c.as_vec3().as_dvec3()));
    let mut triangles: Vec<[DVec3; 3]> = triangles.collect();
    let (total, mut sum) = (triangles.iter().map(area).sum::<f64>(), 0.0);
    require!(total > 0.0, "the surface has no area");
    triangles.retain(|triangle| area(triangle) > 1e-10 * total);
    let shares = triangles.iter().map(|triangle| {
        sum += area(triangle);
        (sum / total * f64::from(u32::MAX)) as u32
    });
    let words = [triangles.len() as u32].into_iter().chain(shares).map(f32::from_bits);
    Ok(words.chain(triangles.as_flattened().iter().flat_map(|c| c.as_vec3().to_array())).collect())
}
