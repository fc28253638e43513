//! Sums up the hits on the device, for a run that keeps none. A GPU detects photons many times
//! faster than the host can take them.

use std::ops::Range;
use std::sync::LazyLock;

use glam::DVec3;

use super::arrivals::{COUNT_SHIFT, DROPPED_BITS, PAGE_BITS, time_at};
use super::tally::{copies_of, whole_device};
use crate::cluster::Ranks;
use crate::device::{self, Buffer, Program, Source};
use crate::error::Result;
use crate::photon::geometry::Scene;
use crate::photon::history;
use crate::photon::photons::{Photons, counters};
use crate::photon::record::GROUP;
use crate::photon::vector::float4;
use crate::schedule::Launch;

static KERNELS: LazyLock<Source> = LazyLock::new(|| {
    (history::prelude().define("DROPPED_BITS", DROPPED_BITS).define("PAGE_BITS", PAGE_BITS))
        .define("COUNT_SHIFT", COUNT_SHIFT)
        .include("photon/scoring/hit_sums.cl")
});

/// For all copies of one kind of sums.
const MAX_SUMS: usize = 1 << 20;

const PAGES: usize = 1 << (32 - DROPPED_BITS - PAGE_BITS);
/// The dropped bits of so many times fit below a bin's count.
const PHOTONS_AT_ONCE: usize = 1 << (COUNT_SHIFT - DROPPED_BITS);
/// A position or a time is an integer of so many bits.
const RESOLUTION: f64 = (1 << 30) as f64;

/// The degrees of azimuth and of elevation.
pub(crate) const SKY: [usize; 2] = [360, 180];

/// What a run wants of the hits that it does not keep.
#[derive(Clone, Copy, Debug)]
pub(crate) struct SumsWanted {
    /// The point from which the times are mapped by direction.
    pub viewpoint: Option<[f64; 3]>,
}

/// The sums over the hits of a batch. Each list is empty if there was no hit.
#[derive(Debug, Default)]
pub(crate) struct HitSums {
    /// For each solid; see [`Scene::mean_position`].
    pub positions: Vec<[i64; 3]>,
    /// For [`Arrivals::add_bins`](super::Arrivals::add_bins): pairs of a bin and what it holds, and
    /// the earliest and the latest times.
    pub bins: Vec<[u64; 2]>,
    pub extremes: Vec<f32>,
    /// The count and the sum of the times in each cell of the [`SKY`].
    pub sky: Vec<[f64; 2]>,
}

impl HitSums {
    pub(in crate::photon) fn send(&self, ranks: &Ranks) -> Result<()> {
        ranks.send(0, &self.positions).and_then(|()| ranks.send(0, &self.bins))?;
        ranks.send(0, &self.extremes).and_then(|()| ranks.send(0, &self.sky))
    }

    pub(in crate::photon) fn receive(ranks: &Ranks, from: usize) -> Result<Self> {
        let (positions, bins) = (ranks.receive(from)?, ranks.receive(from)?);
        Ok(Self { positions, bins, extremes: ranks.receive(from)?, sky: ranks.receive(from)? })
    }
}

impl Scene {
    /// A power of two, so that a position is scaled without rounding.
    fn position_unit(&self) -> f64 {
        self.frame().extent.log2().ceil().exp2() / RESOLUTION
    }

    /// The mean of some hits' positions, from the sum of their [`HitSums::positions`].
    pub(crate) fn mean_position(&self, sum: [i128; 3], count: u64) -> DVec3 {
        self.frame().origin
            + DVec3::from(sum.map(|own| own as f64)) * self.position_unit() / count as f64
    }
}

/// One pass over some of a batch's photons.
struct Pass<'a> {
    photons: &'a Photons,
    scene: &'a Scene,
    program: &'a Program,
    range: Range<usize>,
}

impl Photons {
    pub(in crate::photon) fn hit_sums_program(&self) -> Result<Program> {
        Program::build(&self.device, &KERNELS)
    }

    /// Waits for the queued work.
    pub(in crate::photon) fn sum_hits(&self, scene: &Scene, wanted: SumsWanted) -> Result<HitSums> {
        let program = &self.hit_sums_program()?;
        let mut sums =
            HitSums { positions: vec![[0; 3]; scene.solids().len()], ..HitSums::default() };
        for first in (0..self.len()).step_by(PHOTONS_AT_ONCE) {
            let pass = Pass {
                photons: self,
                scene,
                program,
                range: first..self.len().min(first + PHOTONS_AT_ONCE),
            };
            let (pages, extremes) = pass.add_positions(&mut sums.positions)?;
            if pages.is_empty() {
                continue;
            }
            sums.extremes.extend(extremes);
            sums.bins.extend(pass.bins(&pages)?);
            wanted
                .viewpoint
                .iter()
                .try_for_each(|&own| pass.add_sky(own, extremes, &mut sums.sky))?;
        }
        Ok(sums)
    }
}

impl Pass<'_> {
    fn launch(&self, kernel: &str) -> Launch {
        let launch =
            Launch::new(self.program, kernel, whole_device(&self.photons.device, self.range.len()));
        launch
            .buffer(&self.photons.records)
            .value(self.range.start as u32)
            .value(self.range.len() as u32)
    }

    fn frame(&self) -> [f32; 4] {
        float4(self.scene.frame().origin, self.scene.position_unit().recip())
    }

    /// Returns the pages of bins that the times fall into, and the earliest and the latest time.
    fn add_positions(&self, all: &mut [[i64; 3]]) -> Result<(Vec<u32>, [f32; 2])> {
        let (device, solids) = (&self.photons.device, all.len());
        let copies = copies_of(device, 3 * solids, self.range.len(), MAX_SUMS);
        let positions = counters::<u64>(device, 3 * solids * copies)?;
        let pages = counters::<u32>(device, PAGES / 32 + 2)?;
        let launch = self.launch("sum_positions").value(self.frame()).value(solids as u32);
        launch.value(copies as u32).buffer(&positions).buffer(&pages).builtin()?.run()?;
        for (n, sum) in positions.to_vec()?.into_iter().enumerate() {
            all.as_flattened_mut()[n % (3 * solids)] += sum as i64;
        }
        let words = pages.to_vec()?;
        let used =
            (0..PAGES as u32).filter(|page| words[*page as usize / 32] >> (page % 32) & 1 == 1);
        Ok((used.collect(), [!words[PAGES / 32], words[PAGES / 32 + 1]].map(time_at)))
    }

    fn bins(&self, pages: &[u32]) -> Result<Vec<[u64; 2]>> {
        let (device, count) = (&self.photons.device, pages.len() << PAGE_BITS);
        let copies = copies_of(device, count, self.range.len(), MAX_SUMS);
        let slot = |page| pages.partition_point(|&own| own < page) as u32;
        let slots = Vec::from_iter((pages[0]..=pages[pages.len() - 1]).map(slot));
        let (slots, bins) = (
            Buffer::from_slice(device, "tallies", &slots)?,
            counters::<u64>(device, count * copies)?,
        );
        let launch = self.launch("bin_times").value(pages[0]).buffer(&slots);
        launch.value(copies as u32).buffer(&bins).builtin()?.run()?;

        let listed = counters::<u32>(device, 1)?;
        let list = Buffer::<[u64; 2]>::pooled(device, "tallies", count.min(self.range.len()))?;
        let launch = Launch::new(self.program, "list_bins", device::Range::linear(count, GROUP));
        let launch = launch.buffer(&bins).value(count as u32).value(copies as u32);
        launch.buffer(&listed).buffer(&list).builtin()?.run()?;
        let list = list.view(0..listed.to_vec()?[0] as usize)?.to_vec()?;
        let bin = |place: u64| {
            u64::from(pages[place as usize >> PAGE_BITS]) << PAGE_BITS | (place % (1 << PAGE_BITS))
        };
        Ok(list.into_iter().map(|[place, held]| [bin(place), held]).collect())
    }

    fn add_sky(
        &self,
        viewpoint: [f64; 3],
        extremes: [f32; 2],
        all: &mut Vec<[f64; 2]>,
    ) -> Result<()> {
        let (device, cells) = (&self.photons.device, SKY[0] * SKY[1]);
        let latest = f64::from(extremes[0].abs().max(extremes[1].abs()));
        let (unit, copies) = (
            latest.max(1e-20) / RESOLUTION,
            copies_of(device, 2 * cells, self.range.len(), MAX_SUMS),
        );
        let view = float4(DVec3::from(viewpoint) - self.scene.frame().origin, unit);
        let sky = counters::<u64>(device, 2 * cells * copies)?;
        let launch = self.launch("sum_sky").value(self.frame()).value(view);
        launch.value(copies as u32).buffer(&sky).builtin()?.run()?;
        all.resize(cells, [0.0; 2]);
        for (n, &[count, sum]) in sky.to_vec()?.as_chunks().0.iter().enumerate() {
            let cell = &mut all[n % cells];
            *cell = [cell[0] + count as f64, cell[1] + sum as i64 as f64 * unit];
        }
        Ok(())
    }
}
