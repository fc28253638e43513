//! The tasks that carry populations across the cut links of the fluid or of one scalar.

use rayon::prelude::*;

use super::block::Block;
use super::domain::Domain;
use super::links::{Link, Links};
use super::pools::{POOL_BITS, Pool, Pools, Sort};
use super::populations::{LIST_GROUP, Populations};
use super::survey::Survey;
use super::sweeps::Sweeps;
use super::{Lattice, Storage};
use crate::cluster::Ranks;
use crate::device::{Buffer, Program, Range, embedded};
use crate::error::Result;
use crate::formula::Emitter;
use crate::schedule::{Launch, Schedule, Task};

/// Makes the binary exponent of any `f64` positive.
const EXPONENT_BIAS: i32 = 1100;
const LINKS_PER_ITEM: usize = 8;

/// Steps between two looks at what curved walls lose. It is odd, so as to see both parities.
const SEALING_PERIOD: u64 = 15;

const LABEL: &str = "boundaries";

/// Whose populations these are. Lists have an entry for each block.
#[derive(Clone, Copy)]
pub(super) enum Passengers<'a> {
    Fluid { surveys: &'a [Survey], sweeps: &'a [Sweeps] },
    Scalar { number: usize, advective: bool },
}

pub(super) struct Exchange {
    /// To be run before the sweep.
    pub schedule: Schedule,
    /// Every block has all pools, in the same state.
    pub pools: Vec<Buffer<Pool>>,
    /// Finds the size of each boundary's populations, and then adds them up.
    measure: [Schedule; 2],
    sums: Vec<Buffer<[i64; 8]>>,
    /// The binary digits that the largest population of a boundary keeps in those.
    bits: i32,
    ranks: Ranks,
}

/// The links of one block.
struct Crossing<'a> {
    block: &'a Block,
    populations: &'a Populations,
    program: Program,
    links: Buffer<Link>,
    weights: Buffer<u8>,
    numbers: Buffer<u8>,
    traffic: Buffer<u8>,
    /// For moments: each link's place among the arrivals, and those.
    slots: Buffer<u32>,
    arrivals: Buffer<u8>,
}

impl Exchange {
    pub fn plan(
        lattice: &Lattice,
        domain: &Domain,
        passengers: Passengers<'_>,
        links: Vec<Links>,
        pools: &Pools,
        link_count: u64,
    ) -> Result<Self> {
        let (blocks, ranks) = (&lattice.blocks, lattice.cluster.ranks().clone());
        let states = || -> Result<Vec<_>> {
            blocks
                .iter()
                .map(|block| Buffer::from_slice(&block.device, LABEL, &pools.pools))
                .collect()
        };
        let sums = blocks
            .iter()
            .map(|block| Buffer::zeroed(&block.device, LABEL, domain.boundaries.len()));
        // A link's torque has two arms, each with two populations of under twice that size.
        let longest = domain.size.into_iter().fold(1, usize::max);
        let bits = 60 - (link_count.max(1).ilog2() + longest.ilog2() + 2) as i32;
        let mut exchange = Self {
            schedule: Schedule::new(),
            pools: states()?,
            measure: [Schedule::new(), Schedule::new()],
            sums: sums.collect::<Result<_>>()?,
            bits,
            ranks,
        };
        if domain.boundaries.is_empty() {
            return Ok(exchange);
        }
        let crossings = links.into_iter().enumerate();
        let crossings = crossings.map(|(n, links)| Crossing::new(&blocks[n], n, passengers, links));
        let crossings = crossings.collect::<Result<Vec<_>>>()?;
        let each = |task: &dyn Fn(usize, &Crossing<'_>) -> Result<Task>| {
            let mut all = crossings.iter().enumerate();
            all.try_fold(Schedule::new(), |all, (n, own)| task(n, own).map(|task| all.then(task)))
        };

        // Only the fluid has a pattern that a sudden start would leave behind.
        let sudden =
            if let Passengers::Fluid { .. } = passengers { lattice.set_at } else { u64::MAX };
        let gather = |measuring: bool| {
            each(&|_, own| {
                let launch =
                    own.over_links("gather_links").buffer(&own.weights).buffer(&own.numbers);
                launch.value(sudden).value(u32::from(measuring)).builtin()
            })
        };
        let adjust = |sort: Sort, kernel: &str, states: &[Buffer<Pool>]| -> Result<Schedule> {
            let range = pools.of(sort);
            if range.is_empty() {
                return Ok(Schedule::new());
            }
            let sum = each(&|n, own| {
                let links = pools.links_of(n, sort);
                let launch =
                    own.in_runs("sum_pools", links.len()).value(links.start).value(links.end);
                launch.buffer(&own.traffic).buffer(&states[n]).builtin()
            })?;
            let adjust = each(&|n, own| {
                let launch =
                    Launch::new(&own.program, kernel, Range::linear(range.len(), LIST_GROUP));
                launch.buffer(&states[n]).value(range.start).value(range.end).builtin()
            })?;
            let merge = (lattice.block_count() > 1).then(|| Pool::merge(states, &exchange.ranks));
            Ok(merge.into_iter().fold(sum, Schedule::then).then(adjust))
        };
        let prepare = |states: &[Buffer<Pool>], measuring| -> Result<Schedule> {
            let (clock, seal) =
                (&crossings[0].populations.memory, adjust(Sort::Wall, "seal_walls", states)?);
            let absorb = adjust(Sort::Outflow, "absorb_waves", states)?;
            Ok(gather(measuring)?.then(absorb).then(Task::periodic(clock, SEALING_PERIOD, seal)))
        };
        let mut schedule = prepare(&exchange.pools, false)?;
        if let Passengers::Scalar { number, advective: true } = passengers {
            schedule = schedule.then(each(&|_, own| own.advect(number))?);
        }
        let schedule = schedule.then(each(&|n, own| {
            let launch = own.over_links("scatter_links").buffer(&exchange.pools[n]);
            launch.buffer(&own.slots).buffer(&own.arrivals).value(domain.closed()).builtin()
        })?);
        // Measuring must leave the run as it is, so it adjusts a copy of the pools.
        let copies = states()?;
        let over_loads = |kernel: &str, n: usize, own: &Crossing<'_>| {
            let launch = own.in_runs(kernel, own.links.len()).value(own.links.len() as u32);
            launch.buffer(&own.traffic).buffer(&copies[n]).buffer(&exchange.sums[n])
        };
        let bound = each(&|n, _| Ok(Task::copy(&exchange.pools[n], &copies[n])))?
            .then(prepare(&copies, true)?)
            .then(each(&|n, _| Ok(Task::fill(&exchange.sums[n], [0; 8])))?)
            .then(each(&|n, own| over_loads("bound_loads", n, own).builtin())?);
        let corners = domain.boundaries.iter().map(|border| domain.wrapped(border.corner));
        let corners: Vec<[i32; 3]> = corners.map(Into::into).collect();
        let sum = each(&|n, own| {
            let corners = Buffer::from_slice(&own.block.device, LABEL, &corners)?;
            let launch = over_loads("sum_loads", n, own).value(bits).buffer(&corners);
            launch.value(own.block.layout.grid()).builtin()
        })?;
        exchange.measure = [bound, sum];
        Ok(Self { schedule, ..exchange })
    }

    /// The sums of `sum_loads` in `cl/lattice/exchange.cl`, for the step to come.
    pub fn measure(&self) -> Result<Vec<[f64; 7]>> {
        let [bound, sum] = &self.measure;
        bound.run(1)?;
        if self.sums.len() * self.ranks.count() > 1 {
            self.share_exponents()?;
        }
        sum.run(1)?;
        let parts = self.sums.iter().map(Buffer::to_vec).collect::<Result<Vec<_>>>()?;
        let mut total = vec![[0i64; 7]; self.sums[0].len()];
        for (sums, own) in parts.iter().flat_map(|part| part.iter().enumerate()) {
            total[sums].iter_mut().zip(own).for_each(|(sum, own)| *sum = sum.wrapping_add(*own));
        }
        self.ranks.sum(&mut total)?;
        let unit = |own: &[i64; 8]| f64::from(own[7] as i32 - EXPONENT_BIAS - self.bits).exp2();
        let scaled = total.iter().zip(&parts[0]);
        Ok(scaled.map(|(sums, own)| sums.map(|sum| sum as f64 * unit(own))).collect())
    }

    /// Gives all blocks the same unit for each boundary, so that a cut changes no bit of the sums.
    fn share_exponents(&self) -> Result<()> {
        let own = self.sums.iter().map(Buffer::to_vec).collect::<Result<Vec<_>>>()?;
        let mut largest = vec![[0i64; 8]; self.sums[0].len()];
        for (n, sums) in (0..largest.len()).cycle().zip(self.ranks.concat(own.concat())?) {
            largest[n][7] = largest[n][7].max(sums[7]);
        }
        self.sums.iter().try_for_each(|sums| sums.write(0, &largest))
    }
}

impl<'a> Crossing<'a> {
    fn new(
        block: &'a Block,
        index: usize,
        passengers: Passengers<'_>,
        links: Links,
    ) -> Result<Self> {
        let (device, mut emitter) = (&block.device, Emitter::default());
        let cases = links.unsteady.iter().map(|(index, state)| {
            let state = state.each_ref().map(|formula| emitter.emit(formula)).join(", ");
            format!("case {index}: state = (real4)({state}); break; ")
        });
        let cases: String = cases.collect();
        let (links, weights): (Vec<Link>, Vec<[f64; 4]>) = links.links.into_par_iter().unzip();
        let (populations, slots, arrivals) = match passengers {
            Passengers::Fluid { surveys, sweeps } => {
                let has_moments = block.layout.storage == Storage::Moments;
                let slots = if has_moments { surveys[index].slots_of(&links) } else { Vec::new() };
                (&block.fluid, slots, sweeps[index].arrivals.clone())
            }
            Passengers::Scalar { number, .. } => {
                (&block.scalars[number].populations, Vec::new(), Buffer::new(device, LABEL, 0)?)
            }
        };
        let layout = &populations.layout;
        let source = (layout.source().define("UNSTEADY_CASES", cases))
            .switch("OWN_TERMS", links.par_iter().any(Link::has_own_term))
            .define("POOL_BITS", POOL_BITS)
            .define("EXPONENT_BIAS", EXPONENT_BIAS)
            .define("SUM_GROUP", LIST_GROUP)
            .define("LINKS_PER_ITEM", LINKS_PER_ITEM)
            .file(embedded!("lattice/links.cl"))
            .file(embedded!("lattice/exchange.cl"));
        let source = match passengers {
            Passengers::Scalar { advective: true, .. } => {
                block.define_published(source).file(embedded!("lattice/advect.cl"))
            }
            _ => source,
        };
        let reals =
            |values: &[f64]| Buffer::from_slice(device, LABEL, &layout.precision.encode(values));
        Ok(Self {
            block,
            populations,
            program: Program::build(device, &source)?,
            weights: reals(weights.as_flattened())?,
            numbers: reals(&emitter.numbers)?,
            traffic: Buffer::new(device, LABEL, 2 * layout.precision.real_bytes() * links.len())?,
            links: Buffer::from_slice(device, LABEL, &links)?,
            slots: Buffer::from_slice(device, LABEL, &slots)?,
            arrivals,
        })
    }

    fn over_links(&self, kernel: &str) -> Launch {
        let range = Range::linear(self.links.len(), LIST_GROUP);
        let launch = self.populations.launch(&self.program, kernel, range);
        launch.buffer(&self.links).value(self.links.len() as u32).buffer(&self.traffic)
    }

    fn in_runs(&self, kernel: &str, links: usize) -> Launch {
        let range = Range::linear(links.div_ceil(LINKS_PER_ITEM), LIST_GROUP);
        Launch::new(&self.program, kernel, range).buffer(&self.links)
    }

    fn advect(&self, scalar: usize) -> Result<Task> {
        let (count, values) = (self.links.len(), &self.block.scalars[scalar].values);
        let launch = Launch::new(&self.program, "advect_links", Range::linear(count, LIST_GROUP));
        let launch = launch.value(self.block.layout.grid()).buffer(&self.links).value(count as u32);
        let launch = launch.buffer(&self.traffic).buffer(&self.weights).current(values);
        self.block.bind_published(launch).builtin()
    }
}
