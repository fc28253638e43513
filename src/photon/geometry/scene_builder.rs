//! Describes a scene, and builds it on a device.

use std::sync::atomic::{AtomicI32, Ordering};
use std::sync::{Arc, Mutex};

use super::body::Body;
use super::border::Border;
use super::device_geometry::{Geometry, Layout};
use super::distance_grid::DistanceGrid;
use super::faceting::with_facets;
use super::frame::Frame;
use super::scene::{Scene, SceneData};
use super::solid::Solid;
use super::surface_cells::SurfaceCells;
use super::volumes::Named;
use crate::device::{Buffer, Device};
use crate::error::{Result, require};
use crate::field::{Field, Grid};
use crate::mesh::Bounds;
use crate::photon::optics::{Material, TableIndex, Timing, VoxelMedia};
use crate::photon::record::NONE;
use crate::photon::vector::float4;

/// Rayleigh scattering makes a scene turbid if it is this many mean free paths across.
const TURBID_PATHS: f64 = 64.0;

/// Builds a [`Scene`].
#[derive(Clone, Debug)]
#[must_use]
pub struct SceneBuilder {
    medium: Material,
    bodies: Vec<Body>,
    borders: Vec<Border>,
    is_finite: bool,
    warnings: Vec<String>,
    timing: Timing,
    domain: Option<(Bounds, Material)>,
    fields: Vec<(String, Field)>,
}

impl Scene {
    /// Starts to describe a scene in which `medium` surrounds all bodies, out to infinity.
    pub fn builder(medium: &Material) -> SceneBuilder {
        SceneBuilder {
            medium: medium.clone(),
            bodies: Vec::new(),
            borders: Vec::new(),
            is_finite: false,
            warnings: Vec::new(),
            timing: Timing::default(),
            domain: None,
            fields: Vec::new(),
        }
    }
}

impl SceneBuilder {
    /// Adds a body. Solids are numbered through the placements of the bodies in this order.
    pub fn body(mut self, body: Body) -> Self {
        self.bodies.push(body);
        self
    }

    /// Adds a border. Of two between the same volumes, the later applies.
    pub fn border(mut self, border: Border) -> Self {
        self.borders.push(border);
        self
    }

    /// Ends the world at its outermost volumes, as Geant4 does. A photon that reaches the medium
    /// around them, or starts in it, has escaped and meets no surface.
    pub fn finite_world(self) -> Self {
        Self { is_finite: true, ..self }
    }

    /// Puts another material around all bodies, and lets light travel through it.
    pub fn medium(self, medium: &Material) -> Self {
        Self { medium: medium.clone(), is_finite: false, ..self }
    }

    /// Adds to the scene's [warnings](Scene::warnings), as the reader of a file does.
    pub fn warning(mut self, warning: &str) -> Self {
        self.warnings.push(warning.to_owned());
        self
    }

    /// Sets the velocity that determines a photon's time of flight. The default is the group
    /// velocity.
    pub fn timing(self, timing: Timing) -> Self {
        Self { timing, ..self }
    }

    /// Fills the box between two corners with a material in place of the surrounding one, as a flow
    /// fills its domain. Light refracts at its walls, and bodies may stand in it or pass through
    /// them.
    pub fn domain(self, [min, max]: [[f64; 3]; 2], material: &Material) -> Self {
        Self { domain: Some((Bounds { min, max }, material.clone())), ..self }
    }

    /// Makes a field available to the formulas of materials under this name.
    pub fn field(mut self, name: &str, field: &Field) -> Self {
        self.fields.retain(|known| known.0 != name);
        self.fields.push((name.to_owned(), field.clone()));
        self
    }

    /// A copy without the domain and without the bodies' materials. Such bodies may overlap, so a
    /// scene that is refused for an overlap can still be rendered.
    pub fn hollow(&self) -> Self {
        let mut hollow = Self { domain: None, borders: Vec::new(), ..self.clone() };
        for body in &mut hollow.bodies {
            body.mothers = None;
            for part in &mut body.parts {
                (part.inside, part.outside, part.skin, part.is_sensitive) =
                    (None, None, None, false);
            }
        }
        hollow
    }

    /// Builds the BVH and the optical tables, and copies them to the device.
    pub fn build(&self, device: &Device) -> Result<Scene> {
        self.build_with(device, self.warnings.clone())
    }

    pub(in crate::photon) fn surface_cells(
        &self,
        body: &str,
        cell: Option<f64>,
    ) -> Result<SurfaceCells> {
        SurfaceCells::new(&self.bodies, body, cell)
    }

    fn build_with(&self, device: &Device, mut warnings: Vec<String>) -> Result<Scene> {
        static SCENES: AtomicI32 = AtomicI32::new(0);
        for (number, body) in self.bodies.iter().enumerate() {
            let checked = body.validate(&self.bodies[..number]);
            checked.map_err(|error| error.within(format_args!("body `{}`", body.name)))?;
        }
        require!(!(self.is_finite && self.domain.is_some()), "a finite world has no domain");
        let mut table_index = TableIndex::default();
        require!(
            !self.medium.varies(),
            "material `{}` varies, so it cannot go on for ever; put it inside a body or a domain",
            self.medium.name
        );
        let in_domain = match &self.domain {
            Some((bounds, material)) => {
                Grid::new(bounds.min, bounds.max, [1; 3])
                    .map_err(|error| error.within("the domain"))?;
                table_index.ambient(&self.medium)?;
                table_index.ambient(material)?
            }
            None => table_index.material(&self.medium).map(|_| NONE)?,
        };
        let named = &Named::all(&self.bodies, &mut table_index)?;
        let bounds = self.domain.as_ref().map(|domain| domain.0);
        let domain = bounds.map(|bounds| (bounds, in_domain));
        let borders = self.borders.iter().map(|own| Ok((own, table_index.surface(&own.surface)?)));
        let (borders, is_finite) = (&borders.collect::<Result<Vec<_>>>()?, self.is_finite);
        let layout = Layout {
            bodies: &self.bodies,
            named,
            tables: &table_index,
            domain,
            borders,
            is_finite,
        };
        let geometry = match Geometry::new(device, &layout, &mut warnings)? {
            Ok(geometry) => geometry,
            Err(overlaps) => {
                let (bodies, warning) = with_facets(&self.bodies, overlaps)?;
                warnings.push(warning);
                return Self { bodies, ..self.clone() }.build_with(device, warnings);
            }
        };
        let frame = &geometry.frame;
        bounds.iter().try_for_each(|own| frame.require_resolved("the domain", own.size(), 32.0))?;
        let media = VoxelMedia::new(
            device,
            &self.varying_regions(frame),
            &self.fields,
            frame.origin,
            |what, sizes| frame.require_resolved(what, sizes, 4.0),
        )?;
        media.refresh.run(1).and_then(|()| media.require_physical())?;
        let rotations = self
            .bodies
            .iter()
            .flat_map(Body::places)
            .map(|own| own.0.matrix3.as_mat3().to_cols_array());
        let tables = table_index.upload(device, self.timing, &media, rotations)?;
        warnings.extend(self.bodies.iter().filter_map(Body::warning_of_second_chance));
        let walls = bounds.map_or([[0.0; 4]; 2], |Bounds { min, max }| {
            let [low, high] = [min, max].map(|corner| glam::DVec3::from(corner) - frame.origin);
            [float4(low, in_domain.into()), float4(high, frame.wall_margin())]
        });
        let materials = table_index.materials();
        let is_turbid = table_index.materials().any(|own| own.1.is_turbid())
            || TURBID_PATHS * tables.features.shortest_scattering_length < frame.extent;
        let solids = self.bodies.iter().enumerate().flat_map(|(body, own)| {
            (0..own.places().len()).map(move |placement| Solid { body, placement })
        });
        let solids: Vec<Solid> = solids.collect();
        let mut channel_of = vec![NONE; solids.len()];
        geometry.channels.iter().zip(0..).for_each(|(&solid, channel)| channel_of[solid] = channel);
        Ok(Scene(Arc::new(SceneData {
            distances: DistanceGrid::new(device, &geometry, is_turbid)?,
            is_turbid,
            is_lone_grid: geometry.has_lone_grid && bounds.is_none() && !self.medium.is_turbid(),
            materials: materials.map(|(table, own)| (table as usize, own.name.clone())).collect(),
            warnings,
            channel_of: Buffer::from_slice(device, "scene", &channel_of)?,
            device: device.clone(),
            tag: SCENES.fetch_add(1, Ordering::Relaxed) & i32::MAX,
            solids,
            media,
            walls,
            domain: bounds,
            geometry,
            tables,
            programs: Mutex::default(),
            paces: Mutex::default(),
        })))
    }

    /// Each use of a varying material, with the boxes that it fills.
    fn varying_regions(&self, frame: &Frame) -> Vec<(Vec<Bounds>, &Material)> {
        let in_bodies = self.bodies.iter().zip(&frame.bodies).flat_map(|(body, own)| {
            let sides =
                body.parts.iter().flat_map(|part| part.fillings().iter().chain(&part.outside));
            sides
                .filter(|material| material.varies())
                .map(|material| (own.boxes.concat(), material))
        });
        let domain = self.domain.as_ref().filter(|domain| domain.1.varies());
        in_bodies.chain(domain.map(|domain| (vec![domain.0], &domain.1))).collect()
    }
}
