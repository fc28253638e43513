//! The partial path lengths of the detected photons, and their numbers of scatterings.

use std::sync::LazyLock;

use ndarray::{Array1, Array2, s};

use super::tally::copies_of;
use crate::cluster::Ranks;
use crate::device::{Buffer, Program, Range, Source};
use crate::error::{Result, invalid, require, suggestion};
use crate::photon::geometry::Scene;
use crate::photon::history;
use crate::photon::photons::{Photons, counters};
use crate::photon::record::GROUP;
use crate::schedule::{Launch, Task};

/// The photons that one work-item gathers.
const BLOCK: usize = 64;
/// A length counts in units of the scene's extent over two to this power.
const LENGTH_BITS: i32 = 36;

static KERNELS: LazyLock<Source> = LazyLock::new(|| {
    history::prelude().define("BLOCK", BLOCK).include("photon/scoring/hit_paths.cl")
});

/// The paths of some hits, in the order of those. See
/// [`Transport::paths`](crate::photon::Transport::paths).
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct HitPaths {
    /// The length in metres, indexed `[hit, material]`.
    pub lengths: Array2<f32>,
    /// How often each was scattered, in any material.
    pub scatterings: Array1<u32>,
}

impl HitPaths {
    /// The most materials that may be chosen.
    pub const MOST_MATERIALS: usize = 64;

    pub(crate) fn new(lengths: Vec<f32>, scatterings: Vec<u32>, materials: usize) -> Result<Self> {
        let lengths = Array2::from_shape_vec((scatterings.len(), materials), lengths);
        Ok(Self {
            lengths: lengths.map_err(|fault| invalid!("{fault}"))?,
            scatterings: scatterings.into(),
        })
    }

    pub(crate) fn append(&mut self, more: &Self, rows: std::ops::Range<usize>) -> Result<()> {
        if rows.is_empty() {
            return Ok(());
        }
        if self.scatterings.is_empty() {
            self.lengths = Array2::zeros((0, more.lengths.ncols()));
        }
        let (axis, fault) = (ndarray::Axis(0), |fault| invalid!("{fault}"));
        self.lengths.append(axis, more.lengths.slice(s![rows.clone(), ..])).map_err(fault)?;
        self.scatterings.append(axis, more.scatterings.slice(s![rows])).map_err(fault)
    }

    pub(in crate::photon) fn send(&self, ranks: &Ranks) -> Result<()> {
        ranks.send(0, &Vec::from_iter(self.lengths.iter().copied()))?;
        ranks.send(0, &self.scatterings.to_vec()).and(ranks.send(0, &[self.lengths.ncols()]))
    }

    pub(in crate::photon) fn receive(ranks: &Ranks, from: usize) -> Result<Self> {
        let (lengths, scatterings) = (ranks.receive(from)?, ranks.receive(from)?);
        Self::new(lengths, scatterings, ranks.receive::<usize>(from)?.iter().sum())
    }
}

/// A row of sums on the device for each photon of a batch.
#[derive(Clone, Debug)]
pub(in crate::photon) struct PathLengths {
    rows: Buffer<u64>,
    columns: Buffer<u32>,
    /// One more than the materials.
    width: usize,
    program: Program,
}

impl Scene {
    /// A power of two, in metres.
    fn path_unit(&self) -> f64 {
        (self.frame().extent.log2().ceil() - f64::from(LENGTH_BITS)).exp2()
    }

    /// Whether a flight from this point to the scene leaves room in a photon's sums.
    pub(crate) fn holds_path_from(&self, point: [f64; 3]) -> bool {
        self.frame().origin.distance(point.into()) < self.path_unit() * 63f64.exp2()
    }

    /// The length that a sum of [`PathLengths::gather`] stands for.
    pub(crate) fn summed_path(&self, sum: u128) -> f64 {
        sum as f64 * self.path_unit()
    }

    /// The column of each material's first table, counted from 1, or 0 if it is not among `names`.
    pub(crate) fn path_columns(&self, names: &[String]) -> Result<Vec<u32>> {
        let most = HitPaths::MOST_MATERIALS;
        require!(names.len() <= most, "paths are kept in at most {most} materials");
        let known = Vec::from_iter(self.material_names());
        for (n, name) in names.iter().enumerate() {
            require!(!names[..n].contains(name), "`{name}` is listed twice");
            require!(
                known.contains(&name.as_str()),
                "nothing in the scene is of a material `{name}`; {}",
                suggestion(name, &known)
            );
        }
        let mut columns = vec![0; self.material_tables().max().map_or(1, |last| last + 1)];
        for (table, name) in self.material_tables().zip(known) {
            columns[table] = names.iter().position(|own| own == name).map_or(0, |n| n as u32 + 1);
        }
        Ok(columns)
    }
}

impl PathLengths {
    pub fn bytes_per_photon(materials: usize) -> usize {
        (1 + materials) * size_of::<u64>()
    }

    pub fn new(scene: &Scene, materials: &[String], photons: usize) -> Result<Self> {
        let (device, width) = (scene.device(), 1 + materials.len());
        Ok(Self {
            columns: Buffer::from_slice(device, "paths", &scene.path_columns(materials)?)?,
            rows: Buffer::pooled(device, "paths", width * photons)?,
            program: Program::build(device, &KERNELS)?,
            width,
        })
    }

    pub fn reset(&self) -> Task {
        Task::fill(&self.rows, 0)
    }

    /// Binds `PATH_PARAMETERS`. If no paths are kept, `any` stands in.
    pub fn bind(own: Option<&Self>, launch: Launch, scene: &Scene, any: &Buffer<u64>) -> Launch {
        let launch = match own {
            Some(own) => launch.buffer(&own.rows).buffer(&own.columns).value(own.width as u32),
            None => launch.buffer(any).buffer(any).value(0u32),
        };
        launch.value(scene.path_unit().recip() as f32)
    }

    /// Waits for the queued work. Returns the sum of the hits' rows for each solid, and the rows of
    /// as many as are `kept`, which is all or none.
    pub fn gather(
        &self,
        photons: &Photons,
        scene: &Scene,
        kept: usize,
    ) -> Result<(Vec<u128>, HitPaths)> {
        let (device, blocks) = (scene.device(), photons.len().div_ceil(BLOCK));
        let launch = |kernel| {
            let launch = Launch::new(&self.program, kernel, Range::linear(blocks, GROUP));
            let launch = launch.buffer(&photons.records).value(photons.len() as u32);
            launch.buffer(&self.rows).value(self.width as u32)
        };
        let (solids, starts) =
            (scene.solids().len(), Buffer::<u32>::pooled(device, "paths", blocks)?);
        let each = 2 * solids * self.width;
        let copies = copies_of(device, each, photons.len(), 1 << 18);
        let sums = counters::<u64>(device, each * copies)?;
        let sum = launch("sum_paths").buffer(&starts).value(solids as u32).value(copies as u32);
        sum.buffer(&sums).builtin()?.run()?;
        let sums = sums.to_vec()?;
        let half = |n: usize| u128::from(sums[n..].iter().step_by(each).sum::<u64>());
        let sums = (0..each).step_by(2).map(|n| half(n) + (half(n + 1) << 32)).collect();

        let lengths = Buffer::<f32>::pooled(device, "paths", kept * (self.width - 1))?;
        let scatterings = Buffer::<u32>::pooled(device, "paths", kept)?;
        if kept > 0 {
            let before = |sum: &mut u32, count| Some(std::mem::replace(sum, *sum + count));
            starts.write(0, &Vec::from_iter(starts.to_vec()?.into_iter().scan(0, before)))?;
            let gather = launch("gather_paths").buffer(&starts).value(scene.path_unit() as f32);
            gather.buffer(&scatterings).buffer(&lengths).builtin()?.run()?;
        }
        Ok((sums, HitPaths::new(lengths.to_vec()?, scatterings.to_vec()?, self.width - 1)?))
    }
}
