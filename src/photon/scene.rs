//! Bodies, materials and surfaces, ready on a device.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicI32, Ordering};

use ndarray::{Array1, ArrayView2};

use super::facets::ROUNDING;
use super::geometry::Geometry;
use super::record::{NONE, float4};
use super::sides::{self, SURROUNDING, Sides};
use super::tables::{Catalogue, NEVER, Tables};
use super::volumes::{Domain, Volumes};
use super::{Body, Material, Rays, Timing};
use crate::device::{Buffer, Device, Source, embedded};
use crate::error::{Result, require};
use crate::field::{Field, Grid};
use crate::mesh::Bounds;
use crate::schedule::{Launch, Schedule};

/// Each batch ends with a few long-lived photons on an idle device, so a GPU wants many.
/// More of them are also more alike once they are sorted. Each takes at least one step in a launch,
/// so a small GPU gets fewer.
const GPU_BATCH: usize = 1 << 25;
const GPU_BATCH_PER_UNIT: usize = 1 << 18;
const CPU_BATCH_PER_CORE: usize = 1 << 17;

/// Builds a [`Scene`].
#[derive(Clone, Debug)]
#[must_use]
pub struct SceneBuilder {
    medium: Material,
    bodies: Vec<Body>,
    timing: Timing,
    domain: Option<Domain>,
    fields: Vec<(String, Field)>,
}

impl SceneBuilder {
    /// Adds a body. Solids are numbered through the placements of the bodies in this order.
    pub fn body(mut self, body: Body) -> Self {
        self.bodies.push(body);
        self
    }

    /// Sets which velocity gives a photon's time. The default is the group velocity.
    pub fn timing(self, timing: Timing) -> Self {
        Self { timing, ..self }
    }

    /// Fills the box between two corners with a material in place of the surrounding one, as a flow
    /// fills its domain. Light refracts at its walls, and bodies may stand in it or pass through them.
    pub fn domain(self, [min, max]: [[f64; 3]; 2], material: &Material) -> Self {
        Self { domain: Some((Bounds { min, max }, material.clone())), ..self }
    }

    /// Gives a field the name by which the formulas of materials know it.
    pub fn field(mut self, name: &str, field: &Field) -> Self {
        self.fields.retain(|known| known.0 != name);
        self.fields.push((name.to_owned(), field.clone()));
        self
    }

    /// A copy without the domain and without the bodies' materials. Such bodies may overlap, so a
    /// scene that is refused for an overlap can still be rendered.
    pub fn hollow(&self) -> Self {
        let mut hollow = Self { domain: None, ..self.clone() };
        let parts = hollow.bodies.iter_mut().flat_map(|body| &mut body.parts);
        parts.for_each(|part| (part.inside, part.outside) = (None, None));
        hollow
    }

    /// Builds the trees and the tables, and puts them on the device.
    pub fn build(&self, device: &Device) -> Result<Scene> {
        static SCENES: AtomicI32 = AtomicI32::new(0);
        for body in &self.bodies {
            body.validate().map_err(|error| error.within(format_args!("body `{}`", body.name)))?;
        }
        let mut catalogue = Catalogue::default();
        require!(
            !self.medium.varies(),
            "material `{}` varies, so it cannot go on for ever; put it inside a body or a domain",
            self.medium.name
        );
        let in_domain = match &self.domain {
            Some((bounds, material)) => {
                Grid::new(bounds.min, bounds.max, [1; 3])
                    .map_err(|error| error.within("the domain"))?;
                catalogue.ambient(&self.medium)?;
                catalogue.ambient(material)?
            }
            None => catalogue.material(&self.medium).map(|_| NONE)?,
        };
        let named = sides::named(&self.bodies, &mut catalogue)?;
        let bounds = self.domain.as_ref().map(|domain| domain.0);
        let geometry = Geometry::new(device, &self.bodies, bounds)?;
        bounds
            .iter()
            .try_for_each(|own| geometry.require_resolved("the domain", own.size(), 32.0))?;
        let volumes =
            Volumes::new(device, &geometry, &self.bodies, self.domain.as_ref(), &self.fields)?;
        volumes.refresh.run(1).and_then(|()| volumes.require_physical())?;
        let tables = catalogue.upload(device, self.timing, &volumes)?;
        let walls = bounds.map_or([[0.0; 4]; 2], |Bounds { min, max }| {
            let [low, high] =
                [min, max].map(|corner| glam::DVec3::from(corner) - geometry.origin.as_dvec3());
            [float4(low, in_domain.into()), float4(high, 8.0 * ROUNDING * geometry.extent)]
        });
        let sides = sides::resolve(&geometry, &self.bodies, &named, &catalogue)?;
        let solids = self.bodies.iter().enumerate().flat_map(|(body, own)| {
            (0..own.places().len()).map(move |placement| Solid { body, placement })
        });
        let solids: Vec<Solid> = solids.collect();
        let senses: Vec<bool> = self.bodies.iter().map(Body::detects).collect();
        let channels: Vec<usize> = (0..solids.len()).filter(|&n| senses[solids[n].body]).collect();
        let mut channel_of = vec![NONE; solids.len()];
        channels.iter().zip(0..).for_each(|(&solid, channel)| channel_of[solid] = channel);
        Ok(Scene(Arc::new(Loaded {
            touching: sides.iter().any(|sides| sides.contact > 0.0),
            channel_of: Buffer::from_slice(device, "scene", &channel_of)?,
            channels,
            device: device.clone(),
            tag: SCENES.fetch_add(1, Ordering::Relaxed) & i32::MAX,
            sides: Buffer::from_slice(device, "scene", &sides)?,
            solids,
            volumes,
            walls,
            domain: bounds,
            geometry,
            tables,
        })))
    }
}

/// One placement of one body.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Solid {
    /// The body, counted in the order in which they were added.
    pub body: usize,
    /// The placement, counted within that body.
    pub placement: usize,
}

/// Everything that photons can meet, on one device. Clones share it, and any number may exist.
#[derive(Clone)]
pub struct Scene(Arc<Loaded>);

struct Loaded {
    device: Device,
    /// Tells whether the medium that a photon remembers is one of this scene's.
    tag: i32,
    geometry: Geometry,
    sides: Buffer<Sides>,
    tables: Tables,
    solids: Vec<Solid>,
    channels: Vec<usize>,
    channel_of: Buffer<i32>,
    touching: bool,
    volumes: Volumes,
    /// `box` of `WORLD_PARAMETERS`.
    walls: [[f32; 4]; 2],
    domain: Option<Bounds>,
}

impl Scene {
    /// Starts to describe a scene in which `medium` surrounds all bodies, out to infinity.
    pub fn builder(medium: &Material) -> SceneBuilder {
        SceneBuilder {
            medium: medium.clone(),
            bodies: Vec::new(),
            timing: Timing::default(),
            domain: None,
            fields: Vec::new(),
        }
    }

    /// The device that it is on.
    pub fn device(&self) -> &Device {
        &self.0.device
    }

    /// The solids, indexed by the ids that photons and rays report.
    pub fn solids(&self) -> &[Solid] {
        &self.0.solids
    }

    /// The solids that can detect light. A channel's number is its place in this list.
    pub fn channels(&self) -> &[usize] {
        &self.0.channels
    }

    /// A box around all solids, unless there are none.
    pub fn bounds(&self) -> Option<Bounds> {
        self.0.geometry.bounds
    }

    /// The bounding box of all solids and the domain, or `None` if there are neither.
    pub fn extent(&self) -> Option<Bounds> {
        let boxes = self.bounds().into_iter().chain(self.0.domain);
        boxes.reduce(|a, b| Bounds::around(a.corners().into_iter().chain(b.corners())))
    }

    /// The number of triangles in memory. A body counts once, however often it is placed.
    pub fn stored_triangles(&self) -> usize {
        self.0.geometry.facets.len()
    }

    /// The distance to the nearest triangle along each ray, or infinity. Both arrays have the
    /// shape `(n, 3)`. [`Rays`] keeps rays on the device and tells what they met.
    pub fn distance_to_mesh(
        &self,
        origins: ArrayView2<'_, f64>,
        directions: ArrayView2<'_, f64>,
    ) -> Result<Array1<f64>> {
        let rays = Rays::from_arrays(self.device(), origins, directions)?;
        rays.cast(self)?.run(1)?;
        Ok(rays.hits()?.distance)
    }

    /// The work of bringing the varying materials up to date with their fields. A
    /// [`Transport`](super::Transport) and a camera do this themselves.
    pub fn refresh(&self) -> Schedule {
        self.0.volumes.refresh.clone()
    }

    /// Waits for the queued refreshes. It is an error if a formula was not physical in one.
    pub fn sync(&self) -> Result<()> {
        self.0.volumes.require_physical()
    }

    /// Whether the other is a clone.
    pub(super) fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    /// An error unless there are some, and they look like one scene on several devices.
    pub(super) fn require_alike(scenes: &[Self]) -> Result<()> {
        require!(!scenes.is_empty(), "there is no scene, and so no worker");
        let alike = |pair: &[Self]| {
            let [a, b] =
                [0, 1].map(|n| (pair[n].solids(), pair[n].channels(), pair[n].stored_triangles()));
            a == b
        };
        require!(
            scenes.windows(2).all(alike),
            "the workers' scenes differ; build all from one builder"
        );
        Ok(())
    }

    pub(super) fn usual_batch(&self) -> usize {
        let info = self.device().info();
        if info.is_cpu() {
            return CPU_BATCH_PER_CORE * info.compute_units;
        }
        // Steps through a varying material are long.
        let share = if self.tables().has("VARYING") { 16 } else { 1 };
        GPU_BATCH.min(GPU_BATCH_PER_UNIT * info.compute_units) / share
    }

    pub(super) fn has_domain(&self) -> bool {
        self.0.domain.is_some()
    }

    /// For each compute unit: some tenths of a second, which a display survives.
    pub(super) fn steps_per_launch(&self) -> f64 {
        let power = match (self.0.tables.has("VARYING"), self.solids().is_empty()) {
            (true, _) => 15,
            (false, true) => 23,
            (false, false) => 20,
        };
        f64::from(1 << power)
    }

    pub(super) fn geometry(&self) -> &Geometry {
        &self.0.geometry
    }

    pub(super) fn tables(&self) -> &Tables {
        &self.0.tables
    }

    pub(super) fn channel_of(&self) -> &Buffer<i32> {
        &self.0.channel_of
    }

    /// The source up to `cl/photon/world.cl`.
    pub(super) fn source(&self) -> Source {
        (self.0.tables.define(self.0.geometry.source()))
            .define("NEVER", format_args!("{NEVER:e}f"))
            .define("SURROUNDING", SURROUNDING)
            .switch("TOUCHING", self.0.touching)
            .switch("DOMAIN", self.0.domain.is_some())
            .switch("BODIES", !self.solids().is_empty())
            .file(embedded!("photon/optics.cl"))
            .file(embedded!("photon/volumes.cl"))
            .file(embedded!("photon/world.cl"))
    }

    /// Binds `WORLD_PARAMETERS`.
    pub(super) fn bind(&self, launch: Launch, seed: u64) -> Launch {
        let Loaded { geometry, sides, tables, tag, volumes, walls, .. } = &*self.0;
        let launch = geometry
            .bind(launch)
            .buffer(sides)
            .buffer(&tables.knots)
            .value(tables.knots.len() as u32 - 1);
        launch
            .buffer(&tables.rows)
            .buffer(&tables.traits)
            .buffer(&tables.pool)
            .buffer(&volumes.voxels)
            .value(*walls)
            .value(*tag)
            .value(seed)
    }
}

impl fmt::Debug for Scene {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "Scene({} solids, {} stored triangles)",
            self.solids().len(),
            self.stored_triangles()
        )
    }
}
