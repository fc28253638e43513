//! A pool of workers that takes jobs of rays or photons on whichever device is free.

use ndarray::Array2;

use super::tracking::Tracking;
use crate::cluster::{Failure, Workers};
use crate::error::{Result, require};
use crate::photon::arrays::PhotonArrays;
use crate::photon::geometry::{RayHits, Rays, Scene};
use crate::photon::photons::Photons;
use crate::photon::scoring::{Hit, Tally};

/// Work for a [`Pool`].
#[derive(Clone, Debug)]
#[must_use]
pub struct Job {
    input: JobInput,
    seed: u64,
    tracking: Tracking,
    hits: bool,
}

#[derive(Clone, Debug)]
enum JobInput {
    Rays([Array2<f64>; 2]),
    Photons(Box<PhotonArrays>),
}

impl Job {
    /// A job that finds the nearest hit of each ray. Both arrays have the shape `(n, 3)`.
    pub fn rays(origins: Array2<f64>, directions: Array2<f64>) -> Self {
        Self::of(JobInput::Rays([origins, directions]))
    }

    /// A job that follows photons until they end.
    pub fn photons(photons: PhotonArrays) -> Self {
        Self::of(JobInput::Photons(Box::new(photons)))
    }

    /// Sets the photons' seed. The default is 0.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Sets the photons' rules. Rules that score, such as a fluence, are refused, since their sums
    /// belong to one device.
    pub fn tracking(self, tracking: impl Into<Tracking>) -> Self {
        Self { tracking: tracking.into(), ..self }
    }

    /// Whether to return each hit, as it does by default, or only the counts.
    pub fn hits(self, hits: bool) -> Self {
        Self { hits, ..self }
    }

    fn of(input: JobInput) -> Self {
        Self { input, seed: 0, tracking: Tracking::default(), hits: true }
    }

    fn run(&self, job: u64, worker: usize, scene: &Scene) -> Result<Answer> {
        require!(
            self.tracking.accumulators().len() == 0,
            "a pool scores no fluence or irradiance; `Transport::workers` does"
        );
        let by_solid = vec![0; scene.solids().len()];
        let mut answer =
            Answer { job, worker, by_solid, rays: None, hits: Vec::new(), tally: Tally::default() };
        match &self.input {
            JobInput::Rays([origins, directions]) => {
                let rays = Rays::from_arrays(scene.device(), origins.view(), directions.view())?;
                let cast = rays.cast(scene)?.run(1).and_then(|()| rays.hits())?;
                cast.solid
                    .iter()
                    .filter(|&&solid| solid >= 0)
                    .for_each(|&solid| answer.by_solid[solid as usize] += 1);
                answer.rays = self.hits.then_some(cast);
            }
            JobInput::Photons(arrays) => {
                let photons = Photons::from_arrays(scene.device(), arrays)?.seed(self.seed);
                photons.propagate(scene, self.tracking.clone())?.run(1)?;
                let counts = photons.count_range(0..photons.len(), scene.solids().len(), None)?;
                answer.tally = counts.tally;
                answer.by_solid[..counts.detected.len()].copy_from_slice(&counts.detected);
                answer.hits = if self.hits { photons.hits_of(&counts.tally)? } else { Vec::new() };
            }
        }
        Ok(answer)
    }
}

/// The result of a [`Job`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Answer {
    /// The number that [`Pool::submit`] gave the job.
    pub job: u64,
    /// The index of the pool's scene that it ran on.
    pub worker: usize,
    /// For each solid, the number of rays that hit it or of photons that it detected.
    pub by_solid: Vec<u32>,
    /// The nearest hit of each ray.
    pub rays: Option<RayHits>,
    /// The detected photons.
    pub hits: Vec<Hit>,
    /// The counts of all photons by history.
    pub tally: Tally,
}

/// One worker for each of several copies of a scene, usually on different devices. Each worker
/// takes the next job when it is free. A worker that fails stops, and its job goes to another.
///
/// ```
/// use schlieren::device::Device;
/// use schlieren::mesh::Shape;
/// use schlieren::ndarray::array;
/// use schlieren::photon::{Body, Job, Material, Part, Pool, Scene};
///
/// let wall = Part::new(Shape::cuboid([2.0, -1.0, -1.0], [3.0, 1.0, 1.0])?.to_mesh(3)?);
/// let scene = Scene::builder(&Material::new("air", 1.0)).body(Body::new("wall").part(wall));
/// let mut pool = Pool::new([scene.build(&Device::preferred()?)?, scene.build(&Device::preferred()?)?])?;
/// for way in [1.0, -1.0] {
///     pool.submit(Job::rays(array![[0.0, 0.0, 0.0]], array![[way, 0.1, 0.0]]));
/// }
/// assert_eq!(pool.receive()?.map(|answer| answer.by_solid), Some(vec![1]));
/// assert_eq!(pool.receive()?.map(|answer| answer.by_solid), Some(vec![0]));
/// pool.stop();
/// # Ok::<(), schlieren::Error>(())
/// ```
pub struct Pool {
    workers: Workers<(usize, Scene), Answer>,
    submitted: u64,
}

impl Pool {
    /// Starts the workers.
    pub fn new(scenes: impl IntoIterator<Item = Scene>) -> Result<Self> {
        let scenes: Vec<Scene> = scenes.into_iter().collect();
        Scene::require_alike(&scenes)?;
        Ok(Self { workers: Workers::spawn(scenes.into_iter().enumerate().collect()), submitted: 0 })
    }

    /// Queues a job without waiting, and returns its number.
    pub fn submit(&mut self, job: Job) -> u64 {
        let number = self.submitted;
        self.workers.submit(Box::new(move |(worker, scene)| job.run(number, *worker, scene)));
        self.submitted += 1;
        number
    }

    /// Waits for the answer to the oldest job, or returns `None` if no job is left. It fails if
    /// that job is invalid or if all workers have failed; the next call then concerns the next job.
    pub fn receive(&mut self) -> Result<Option<Answer>> {
        self.workers.receive(|| Ok(None), || Ok(()))
    }

    /// The workers that have failed since the last call.
    pub fn failures(&mut self) -> Vec<Failure> {
        self.workers.failures()
    }

    /// Waits for the jobs that are under way, and drops the rest. Dropping the pool does the same.
    pub fn stop(self) {}
}

impl std::fmt::Debug for Pool {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Pool({} jobs)", self.submitted)
    }
}
