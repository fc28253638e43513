//! The tasks that carry populations across the cut links of the fluid or of one scalar.

use super::Lattice;
use super::links::{Link, Links};
use super::pools::{Pool, Pools, Share};
use super::populations::{LIST_GROUP, Populations};
use crate::device::{Buffer, Program, Range, embedded};
use crate::error::Result;
use crate::formula::Emitter;
use crate::schedule::{Launch, Memory, Schedule, Task};

/// Sums are in units of one over this. That resolves the slowest flow, and holds the torque on a
/// wall of a million cells.
const FIXED_ONE: f64 = (1u64 << 34) as f64;
const LINKS_PER_ITEM: usize = 8;

/// Steps between two looks at what curved walls lose. It is odd, so as to see both parities.
const SEALING_PERIOD: u64 = 15;

pub(super) struct Exchange {
    /// To be run before the sweep.
    pub schedule: Schedule,
    pub pools: Buffer<Pool>,
    pub link_count: usize,
    measure: Schedule,
    sums: Buffer<[i64; 8]>,
}

impl Exchange {
    /// `advected` has the values of a scalar that is in its advective form.
    pub fn plan(
        lattice: &Lattice,
        populations: &Populations,
        (links, pools): (Links, Pools),
        boundaries: usize,
        advected: Option<&Memory<u8>>,
    ) -> Result<Self> {
        let (device, layout, label) = (&lattice.device, &populations.layout, "boundaries");
        // Only the fluid has a pattern that a sudden start would leave behind.
        let sudden =
            if std::ptr::eq(populations, &lattice.fluid) { lattice.set_at } else { u64::MAX };
        let mut emitter = Emitter::default();
        let cases = links.unsteady.iter().map(|(index, state)| {
            let state = state.each_ref().map(|formula| emitter.emit(formula)).join(", ");
            format!("case {index}: state = (real4)({state}); break; ")
        });
        let source = layout
            .source()
            .define("UNSTEADY_CASES", cases.collect::<String>())
            .define("FIXED_ONE", format_args!("{FIXED_ONE:e}f"))
            .define("SUM_GROUP", LIST_GROUP)
            .define("LINKS_PER_ITEM", LINKS_PER_ITEM)
            .file(embedded!("lattice/links.cl"))
            .file(embedded!("lattice/exchange.cl"));
        let source = match advected {
            Some(_) => lattice.define_published(source).file(embedded!("lattice/advect.cl")),
            None => source,
        };
        let states = Buffer::from_slice(device, label, &pools.pools)?;
        let (sums, count) = (Buffer::zeroed(device, label, boundaries)?, links.links.len());
        let mut exchange = Self {
            schedule: Schedule::new(),
            pools: states.clone(),
            link_count: count,
            measure: Schedule::new(),
            sums: sums.clone(),
        };
        if count == 0 {
            return Ok(exchange);
        }

        let program = Program::build(device, &source)?;
        let reals =
            |values: &[f64]| Buffer::from_slice(device, label, &layout.precision.encode(values));
        let (links, weights): (Vec<Link>, Vec<[f64; 4]>) = links.links.into_iter().unzip();
        let links = Buffer::from_slice(device, label, &links)?;
        let traffic = Buffer::<u8>::new(device, label, 2 * layout.precision.real_bytes() * count)?;
        let over_links = |name| {
            let launch = populations.launch(&program, name, Range::linear(count, LIST_GROUP));
            launch.buffer(&links).value(count as u32).buffer(&traffic)
        };
        let in_runs = |name, links: usize| {
            Launch::new(&program, name, Range::linear(links.div_ceil(LINKS_PER_ITEM), LIST_GROUP))
        };
        let adjust = |name,
                      Share { pools, links: own }: &Share,
                      states: &Buffer<Pool>|
         -> Result<Schedule> {
            let sum =
                in_runs("sum_pools", own.len()).buffer(&links).value(own.start).value(own.end);
            let adjust = Launch::new(&program, name, Range::linear(pools.len(), LIST_GROUP));
            let adjust = adjust.buffer(states).value(pools.start).value(pools.end);
            Ok(Schedule::from(sum.buffer(&traffic).buffer(states).builtin()?)
                .then(adjust.builtin()?))
        };
        let weights = reals(weights.as_flattened())?;
        let gather = over_links("gather_links").buffer(&weights);
        let gather =
            Schedule::from(gather.buffer(&reals(&emitter.numbers)?).value(sudden).builtin()?);
        let prepare = |states: &Buffer<Pool>| -> Result<Schedule> {
            let seal = adjust("seal_walls", &pools.walls, states)?;
            Ok((gather.clone().then(adjust("absorb_waves", &pools.outflows, states)?))
                .then(Task::periodic(&populations.memory, SEALING_PERIOD, seal)))
        };
        let mut schedule = prepare(&states)?;
        if let Some(values) = advected {
            let launch = Launch::new(&program, "advect_links", Range::linear(count, LIST_GROUP));
            let launch =
                launch.value(layout.grid()).buffer(&links).value(count as u32).buffer(&traffic);
            schedule = schedule
                .then(lattice.bind_published(launch.buffer(&weights).current(values)).builtin()?);
        }
        exchange.schedule = schedule.then(over_links("scatter_links").buffer(&states).builtin()?);
        let sum = in_runs("sum_loads", count).buffer(&links).value(count as u32).buffer(&traffic);
        // Measuring must leave the run as it is, so it adjusts a copy of the pools.
        let copy = Buffer::new(device, label, states.len())?;
        exchange.measure = Schedule::from(Task::copy(&states, &copy))
            .then(prepare(&copy)?)
            .then(Task::fill(&sums, [0; 8]))
            .then(sum.buffer(&copy).buffer(&sums).builtin()?);
        Ok(exchange)
    }

    /// The sums of `sum_loads` in `cl/lattice/exchange.cl`, for the step to come.
    pub fn measure(&self) -> Result<Vec<[f64; 8]>> {
        self.measure.run(1)?;
        Ok(self.sums.to_vec()?.iter().map(|sums| sums.map(|sum| sum as f64 / FIXED_ONE)).collect())
    }
}
