//! A scene: bodies, materials and surfaces, ready on a device.

use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, Mutex};

use super::device_geometry::Geometry;
use super::distance_grid::DistanceGrid;
use super::frame::Frame;
use super::solid::Solid;
use super::volumes::SURROUNDING;
use crate::device::{Buffer, Device, Program, Source, lock};
use crate::error::{Result, require};
use crate::mesh::Bounds;
use crate::photon::optics::{IndexJump, OpticalTables, VoxelMedia};
use crate::schedule::{Launch, Pace, Schedule};

/// Each batch ends with a few long-lived photons on an idle device, so a GPU needs large batches.
/// Large batches are also more coherent once they are sorted. A small GPU is full with fewer.
const GPU_BATCH: usize = 1 << 25;
const GPU_BATCH_PER_UNIT: usize = 1 << 18;
const CPU_BATCH_PER_CORE: usize = 1 << 17;

/// Everything that photons can meet, on one device. Clones share it, and any number may exist.
#[derive(Clone)]
pub struct Scene(pub(super) Arc<SceneData>);

pub(super) struct SceneData {
    pub device: Device,
    /// A unique number, which tells whether the volume that a photon has stored belongs to this
    /// scene.
    pub tag: i32,
    pub geometry: Geometry,
    pub distances: DistanceGrid,
    pub tables: OpticalTables,
    pub solids: Vec<Solid>,
    pub channel_of: Buffer<i32>,
    /// Whether photons scatter many times between two faces.
    pub is_turbid: bool,
    /// Whether the only body is a label grid, and nothing around it is turbid.
    pub is_lone_grid: bool,
    /// The first table and the name of each material.
    pub materials: Vec<(usize, String)>,
    pub warnings: Vec<String>,
    pub media: VoxelMedia,
    /// `box` of `WORLD_PARAMETERS`.
    pub walls: [[f32; 4]; 2],
    pub domain: Option<Bounds>,
    pub programs: Mutex<HashMap<ProgramKey, Program>>,
    pub paces: Mutex<HashMap<(ProgramKey, usize), Pace>>,
}

/// A kernel file, and the switches that a caller adds to the scene's definitions.
type ProgramKey = (&'static str, Vec<bool>);

impl Scene {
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
        &self.0.geometry.channels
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

    /// Whether it is a [finite world](crate::photon::SceneBuilder::finite_world).
    pub fn is_finite(&self) -> bool {
        self.0.geometry.features.finite
    }

    /// What a user should know of the scene, such as a gap that is too narrow to be kept.
    pub fn warnings(&self) -> &[String] {
        &self.0.warnings
    }

    /// The names of its materials, in the order of
    /// [`Batch::absorbed`](crate::photon::Batch::absorbed). A name may come more than once.
    pub fn material_names(&self) -> impl ExactSizeIterator<Item = &str> {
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
        GPU_BATCH.min(GPU_BATCH_PER_UNIT * info.multiprocessors()) / share
    }

    /// Whether it has more than plain meshes, so that points and faces are examined by probes.
    pub(in crate::photon) fn is_probed(&self) -> bool {
        self.0.geometry.features.probing
    }

    pub(in crate::photon) fn domain(&self) -> Option<Bounds> {
        self.0.domain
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

    pub(in crate::photon) fn has_labels(&self) -> bool {
        self.0.geometry.features.has_labels()
    }

    /// Whether a few plain exact shapes lie in clear and uniform media, so that navigation settles
    /// nearly all steps.
    pub(in crate::photon) fn has_navigation_loop(&self) -> bool {
        let features = &self.0.geometry.features;
        let is_clear = !self.0.is_turbid && !self.tables().features.varying;
        let is_plain = features.few_instances && features.most_bounds > 0 && !features.booleans;
        is_clear && is_plain
    }

    /// Whether parts of several kinds of primitive are tested in turn, in clear media. The lanes of
    /// a warp then need much different code.
    pub(in crate::photon) fn has_mixed_parts(&self) -> bool {
        let features = &self.0.geometry.features;
        features.listed && features.kinds.len() > 1 && !self.0.is_turbid
    }

    /// Without bodies a ray is too cheap to repay a pool of photons. Other GPUs than NVIDIA's have
    /// no votes to share one by. A CPU keeps its pool, so that tests on one cover the trades.
    fn has_photon_pool(&self) -> bool {
        let votes = self.device().info().is_nvidia() || self.device().info().is_cpu();
        self.0.is_turbid && !self.solids().is_empty() && votes
    }

    /// The definitions that the kernels which take `WORLD_PARAMETERS` expect.
    pub(in crate::photon) fn source(&self) -> Source {
        (self.tables().features.define(self.0.geometry.source()))
            .define("SURROUNDING", SURROUNDING)
            .switch("TURBID", self.0.is_turbid)
            .switch("NAVIGATION_LOOP", self.has_navigation_loop())
            .switch("MIXED_PARTS", self.has_mixed_parts())
            .switch("POOLED", self.has_photon_pool())
            .switch("LONE_GRID", self.0.is_lone_grid)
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
        Self::builder(&crate::photon::optics::Material::new("vacuum", 1.0))
            .build(&Device::preferred().unwrap())
            .unwrap()
    }
}
