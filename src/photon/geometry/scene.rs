//! A scene: bodies, materials and surfaces, ready on a device.

use std::collections::HashMap;
use std::fmt;
use std::sync::atomic::{AtomicI32, Ordering};
use std::sync::{Arc, Mutex};

use super::body::Body;
use super::device_geometry::{Geometry, Layout};
use super::distance_grid::DistanceGrid;
use super::faceting::with_facets;
use super::frame::Frame;
use super::volumes::{Named, SURROUNDING};
use crate::device::{Buffer, Device, Program, Source, lock};
use crate::error::{Result, require};
use crate::field::{Field, Grid};
use crate::mesh::Bounds;
use crate::photon::optics::{IndexJump, Material, OpticalTables, TableIndex, Timing, VoxelMedia};
use crate::photon::record::NONE;
use crate::photon::vector::float4;
use crate::schedule::{Launch, Pace, Schedule};

/// Each batch ends with a few long-lived photons on an idle device, so a GPU needs large batches.
/// Large batches are also more coherent once they are sorted. A small GPU is full with fewer.
const GPU_BATCH: usize = 1 << 25;
const GPU_BATCH_PER_UNIT: usize = 1 << 18;
const CPU_BATCH_PER_CORE: usize = 1 << 17;

/// Rayleigh scattering makes a scene turbid if it is this many mean free paths across.
const TURBID_PATHS: f64 = 64.0;

/// Builds a [`Scene`].
#[derive(Clone, Debug)]
#[must_use]
pub struct SceneBuilder {
    medium: Material,
    bodies: Vec<Body>,
    timing: Timing,
    domain: Option<(Bounds, Material)>,
    fields: Vec<(String, Field)>,
}

impl SceneBuilder {
    /// Adds a body. Solids are numbered through the placements of the bodies in this order.
    pub fn body(mut self, body: Body) -> Self {
        self.bodies.push(body);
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
        let mut hollow = Self { domain: None, ..self.clone() };
        let parts = hollow.bodies.iter_mut().flat_map(|body| &mut body.parts);
        parts.for_each(|part| (part.inside, part.outside) = (None, None));
        hollow
    }

    /// Builds the BVH and the optical tables, and copies them to the device.
    pub fn build(&self, device: &Device) -> Result<Scene> {
        self.build_with(device, Vec::new())
    }

    fn build_with(&self, device: &Device, mut warnings: Vec<String>) -> Result<Scene> {
        static SCENES: AtomicI32 = AtomicI32::new(0);
        for body in &self.bodies {
            body.validate().map_err(|error| error.within(format_args!("body `{}`", body.name)))?;
        }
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
        let layout = Layout { bodies: &self.bodies, named, tables: &table_index, domain };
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
        let tables = table_index.upload(device, self.timing, &media)?;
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
        let detects: Vec<bool> = self.bodies.iter().map(Body::detects).collect();
        let channels: Vec<usize> = (0..solids.len()).filter(|&n| detects[solids[n].body]).collect();
        let mut channel_of = vec![NONE; solids.len()];
        channels.iter().zip(0..).for_each(|(&solid, channel)| channel_of[solid] = channel);
        Ok(Scene(Arc::new(SceneData {
            distances: DistanceGrid::new(device, &geometry, is_turbid)?,
            is_turbid,
            materials: materials.map(|(table, own)| (table as usize, own.name.clone())).collect(),
            warnings,
            channel_of: Buffer::from_slice(device, "scene", &channel_of)?,
            channels,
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
pub struct Scene(Arc<SceneData>);

struct SceneData {
    device: Device,
    /// A unique number, which tells whether the volume that a photon has stored belongs to this
    /// scene.
    tag: i32,
    geometry: Geometry,
    distances: DistanceGrid,
    tables: OpticalTables,
    solids: Vec<Solid>,
    channels: Vec<usize>,
    channel_of: Buffer<i32>,
    /// Whether photons scatter many times between two faces.
    is_turbid: bool,
    /// The first table and the name of each material.
    materials: Vec<(usize, String)>,
    warnings: Vec<String>,
    media: VoxelMedia,
    /// `box` of `WORLD_PARAMETERS`.
    walls: [[f32; 4]; 2],
    domain: Option<Bounds>,
    programs: Mutex<HashMap<ProgramKey, Program>>,
    paces: Mutex<HashMap<(ProgramKey, usize), Pace>>,
}

/// A kernel file, and the switches that a caller adds to the scene's definitions.
type ProgramKey = (&'static str, Vec<bool>);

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

    /// The solids that can detect light. A channel's number is its index in this list.
    pub fn channels(&self) -> &[usize] {
        &self.0.channels
    }

    /// The bounding box of all solids, or `None` if there are none.
    pub fn bounds(&self) -> Option<Bounds> {
        self.0.geometry.frame.bounds
    }

    /// The bounding box of all solids and the domain, or `None` if there are neither.
    pub fn extent(&self) -> Option<Bounds> {
        let boxes = self.bounds().into_iter().chain(self.0.domain);
        boxes.reduce(|a, b| Bounds::around(a.corners().into_iter().chain(b.corners())))
    }

    /// The number of triangles in memory. A body counts once, however often it is placed.
    pub fn stored_triangles(&self) -> usize {
        self.0.geometry.stored_triangles()
    }

    /// What a user should know of the scene, such as a gap that is too narrow to be kept.
    pub fn warnings(&self) -> &[String] {
        &self.0.warnings
    }

    /// The names of its materials, in the order of
    /// [`Batch::absorbed`](crate::photon::Batch::absorbed). A name may come more than once.
    pub fn materials(&self) -> impl ExactSizeIterator<Item = &str> {
        self.0.materials.iter().map(|own| own.1.as_str())
    }

    /// The first table of each of those.
    pub(in crate::photon) fn material_tables(&self) -> impl Iterator<Item = usize> {
        self.0.materials.iter().map(|own| own.0)
    }

    pub(in crate::photon) fn is_turbid(&self) -> bool {
        self.0.is_turbid
    }

    /// Returns the work of updating the varying materials from their fields. A
    /// [`Transport`](crate::photon::Transport) and a camera do this themselves.
    pub fn refresh(&self) -> Schedule {
        self.0.media.refresh.clone()
    }

    /// Waits for the queued refreshes, and fails if a formula gave a value that is not physical.
    pub fn sync(&self) -> Result<()> {
        self.0.media.require_physical()
    }

    /// Finds the largest jump in each index formula that has one, with the fields as they are now.
    /// Light refracts wrongly at such a jump, so make an interface the face of a body instead.
    pub fn index_jumps(&self) -> Result<Vec<IndexJump>> {
        self.0.media.index_jumps()
    }

    /// Whether the other scene is a clone of this one.
    pub(in crate::photon) fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    /// Fails unless there is at least one scene, and all look like one scene built on several
    /// devices.
    pub(in crate::photon) fn require_alike(scenes: &[Self]) -> Result<()> {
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

    pub(in crate::photon) fn default_batch(&self) -> usize {
        let info = self.device().info();
        if info.is_cpu() {
            return CPU_BATCH_PER_CORE * info.compute_units;
        }
        // A step through a varying material takes long.
        let share = if self.tables().features.varying { 16 } else { 1 };
        GPU_BATCH.min(GPU_BATCH_PER_UNIT * info.compute_units) / share
    }

    pub(in crate::photon) fn has_domain(&self) -> bool {
        self.0.domain.is_some()
    }

    /// What has been learnt of a program's speed in this scene, with this many work-items.
    pub(in crate::photon) fn pace(&self, key: ProgramKey, work_items: usize) -> Pace {
        lock(&self.0.paces).entry((key, work_items)).or_default().clone()
    }

    pub(in crate::photon) fn frame(&self) -> &Frame {
        &self.0.geometry.frame
    }

    pub(super) fn geometry(&self) -> &Geometry {
        &self.0.geometry
    }

    pub(in crate::photon) fn tables(&self) -> &OpticalTables {
        &self.0.tables
    }

    pub(in crate::photon) fn channel_of(&self) -> &Buffer<i32> {
        &self.0.channel_of
    }

    /// The definitions that the kernels which take `WORLD_PARAMETERS` expect.
    pub(in crate::photon) fn source(&self) -> Source {
        (self.tables().features.define(self.0.geometry.source()))
            .define("SURROUNDING", SURROUNDING)
            .switch("TURBID", self.0.is_turbid)
            .switch("DISTANCE_GRID", self.0.distances.is_used)
            .switch("DOMAIN", self.0.domain.is_some())
            .switch("BODIES", !self.solids().is_empty())
    }

    /// The program of a kernel file that needs only this scene's definitions.
    pub(in crate::photon) fn program(&self, file: &'static str) -> Result<Program> {
        self.cached_program((file, Vec::new()), || self.source().include(file))
    }

    /// Keeps each program, since every batch asks again and assembling its source takes time.
    pub(in crate::photon) fn cached_program(
        &self,
        key: ProgramKey,
        source: impl FnOnce() -> Source,
    ) -> Result<Program> {
        if let Some(program) = lock(&self.0.programs).get(&key) {
            return Ok(program.clone());
        }
        let program = Program::build(self.device(), &source())?;
        lock(&self.0.programs).insert(key, program.clone());
        Ok(program)
    }

    /// Binds `DISTANCE_PARAMETERS`.
    pub(in crate::photon) fn bind_distances(&self, launch: Launch) -> Launch {
        self.0.distances.bind(launch)
    }

    /// Binds `WORLD_PARAMETERS`.
    pub(in crate::photon) fn bind(&self, launch: Launch, seed: u64) -> Launch {
        let SceneData { geometry, tables, tag, media, walls, .. } = &*self.0;
        tables
            .bind(geometry.bind(launch))
            .buffer(&media.voxels)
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

#[cfg(test)]
impl Scene {
    /// A vacuum on the preferred device.
    pub(in crate::photon) fn empty() -> Self {
        Self::builder(&Material::new("vacuum", 1.0)).build(&Device::preferred().unwrap()).unwrap()
    }
}
