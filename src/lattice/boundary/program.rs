//! The cut links of one block on its device, with the program that acts on them.

use std::ops::Range;

use rayon::prelude::*;

use super::definition::LinkTerm;
use super::groups::GROUP_BITS;
use super::link::{LABEL, Link, LinkBuffers, LinkPopulations, LinkWeights};
use super::{Amendment, BoundaryKind, LinkGroup, LinkGroups, LinkSet};
use crate::device::{Buffer, Program, Source};
use crate::error::Result;
use crate::formula::Emitter;
use crate::lattice::geometry::Classification;
use crate::lattice::partition::Block;
use crate::lattice::storage::{LinkBuffer, PopulationFormat, Populations, list_range};
use crate::schedule::{Launch, Schedule, Task};

/// Adding this makes the binary exponent of any `f64` positive.
pub const EXPONENT_BIAS: i32 = 1100;
/// The links that one work-item takes in a sum.
const LINKS_PER_ITEM: usize = 8;

/// The set of populations that some links belong to. Each slice has an entry for each block.
#[derive(Clone, Copy)]
pub enum DistributionSet<'a> {
    Fluid {
        classifications: &'a [Classification],
        link_buffers: &'a [LinkBuffer],
        /// The step at which the fluid was set, in which boundaries soften their impulsive start.
        start_step: u64,
    },
    Scalar {
        number: usize,
        is_advective: bool,
    },
}

/// The source of all kernels over links, with these terms and the `case`s of unsteady boundaries.
pub fn include_link_kernels(format: &PopulationFormat, terms: &[&LinkTerm], cases: &str) -> Source {
    let terms = (1..).zip(terms).map(|(number, term)| {
        format!("DO({number}, {}, {}) ", term.function, term.uses_other_cell)
    });
    let source = (format.source().define("UNSTEADY_CASES", cases))
        .define("FOR_TERMS(DO)", terms.collect::<String>())
        .define("GROUP_BITS", GROUP_BITS)
        .define("EXPONENT_BIAS", EXPONENT_BIAS)
        .define("LINKS_PER_ITEM", LINKS_PER_ITEM)
        .include(format.scheme().incoming_kernel());
    let kinds = BoundaryKind::ALL.iter().filter_map(|kind| kind.definition().kernel);
    (kinds.fold(source, Source::include))
        .include("lattice/boundary/links.cl")
        .include("lattice/boundary/groups.cl")
        .include("lattice/boundary/loads.cl")
}

pub struct LinkProgram<'a> {
    pub block: &'a Block,
    pub populations: &'a Populations,
    pub program: Program,
    pub buffers: LinkBuffers,
    amendments: Vec<Amendment<'a>>,
    /// The slot of each link in the link buffer. Both are empty if the storage scheme has none.
    slots: Buffer<u32>,
    link_buffer: Buffer<u8>,
    /// The links of each entry of [`LinkGroups::corrected`].
    pub corrected_links: Vec<Range<u32>>,
    /// The number of the links of the level's own cells, which come first.
    pub owned_links: usize,
}

impl<'a> LinkProgram<'a> {
    /// `index` is the block's place among those of its rank.
    pub fn new(
        block: &'a Block,
        index: usize,
        set: DistributionSet<'_>,
        (links, amendments): (LinkSet, Vec<Amendment<'a>>),
        groups: &LinkGroups,
    ) -> Result<Self> {
        let (device, mut emitter, terms) = (&block.device, Emitter::default(), links.terms());
        let cases = links.unsteady.iter().map(|(patch, state)| {
            format!("case {patch}: state = {}; break; ", emitter.emit_vector(state))
        });
        let cases: String = cases.collect();
        let corrected_links = groups.corrected.iter().map(|own| own.links_in(&links)).collect();
        let owned_links = links.owned().len();
        let number = |term: &LinkTerm| terms.iter().position(|&known| std::ptr::eq(known, term));
        let numbered = links.links.into_par_iter().map(|own| {
            let term = own.term.and_then(number).map_or(0, |n| n as u8 + 1);
            (Link { term, ..own.link }, own.weights)
        });
        let (links, weights): (Vec<Link>, Vec<LinkWeights>) = numbered.unzip();
        let (populations, slots, link_buffer) = match set {
            DistributionSet::Fluid { classifications, link_buffers, .. } => {
                let keys = links.par_iter().map(|link| (link.cell, link.direction));
                let slots = link_buffers[index].slots(&classifications[index], keys);
                (&block.fluid, slots, link_buffers[index].values.clone())
            }
            DistributionSet::Scalar { number, .. } => {
                (&block.scalars[number].populations, Vec::new(), Buffer::new(device, LABEL, 0)?)
            }
        };
        let mut source = include_link_kernels(&populations.format, &terms, &cases);
        if let DistributionSet::Scalar { .. } = set {
            source = block.define_published(source).include("lattice/boundary/scalar.cl");
        }
        let source = amendments.iter().fold(source, |source, own| own.include(source));
        let precision = populations.format.layout.precision;
        let reals = size_of::<LinkPopulations>() / size_of::<f64>() * links.len();
        Ok(Self {
            block,
            populations,
            program: Program::build(device, &source)?,
            buffers: LinkBuffers {
                links: Buffer::from_slice(device, LABEL, &links)?,
                weights: Buffer::from_slice(device, LABEL, &precision.encode(&weights))?,
                populations: Buffer::new(device, LABEL, reals * precision.real_bytes())?,
                numbers: Buffer::from_slice(device, LABEL, &precision.encode(&emitter.numbers))?,
            },
            amendments,
            slots: Buffer::from_slice(device, LABEL, &slots)?,
            link_buffer,
            corrected_links,
            owned_links,
        })
    }

    /// Computes the incoming population of each link.
    pub fn gather(&self, start_step: u64, is_measuring: bool) -> Result<Task> {
        let LinkBuffers { weights, numbers, .. } = &self.buffers;
        // The flux from a wall model is added to the outgoing population, whatever its weight is.
        let is_transfer = |own: &Amendment<'_>| matches!(own, Amendment::WallTransfer { .. });
        let reads_all = is_measuring || self.amendments.iter().any(is_transfer);
        let launch = self.over_links("gather_links").buffer(weights).buffer(numbers);
        launch.value(start_step).value(u32::from(reads_all)).builtin()
    }

    /// The amendments that run before the groups are corrected, or with `are_corrected` after that.
    /// With `is_advected`, `advect` will follow.
    pub fn amend(
        &self,
        (groups, are_corrected): (&Buffer<LinkGroup>, bool),
        is_advected: bool,
    ) -> Result<Schedule> {
        let mut due =
            self.amendments.iter().filter(|own| own.follows_corrections() == are_corrected);
        due.try_fold(Schedule::new(), |all, own| {
            Ok(all.then(own.task(
                self.block,
                (&self.program, &self.buffers),
                groups,
                is_advected,
            )?))
        })
    }

    /// Corrects those populations for the advective form of a scalar.
    pub fn advect(&self, scalar: usize) -> Result<Task> {
        let (count, values) = (self.buffers.links.len(), &self.block.scalars[scalar].values);
        let launch = Launch::new(&self.program, "advect_links", list_range(count));
        let launch = self.block.bind_grid(launch).buffer(&self.buffers.links).value(count as u32);
        let launch =
            launch.buffer(&self.buffers.populations).buffer(&self.buffers.weights).current(values);
        self.block.bind_published(launch).builtin()
    }

    /// Stores them, with the offsets of their groups, where the sweep will read them.
    pub fn scatter(&self, groups: &Buffer<LinkGroup>, closed_axes: u32) -> Result<Task> {
        let launch = self.over_links("scatter_links").buffer(groups);
        launch.buffer(&self.slots).buffer(&self.link_buffer).value(closed_axes).builtin()
    }

    /// A launch of a kernel that sums over this many links, with the links bound.
    pub fn reduction(&self, kernel: &str, links: usize) -> Launch {
        let range = list_range(links.div_ceil(LINKS_PER_ITEM));
        Launch::new(&self.program, kernel, range).buffer(&self.buffers.links)
    }

    fn over_links(&self, kernel: &str) -> Launch {
        let launch =
            self.populations.launch(&self.program, kernel, list_range(self.buffers.links.len()));
        launch
            .buffer(&self.buffers.links)
            .value(self.buffers.links.len() as u32)
            .buffer(&self.buffers.populations)
    }
}

/// A schedule with one task for each block.
pub fn for_each_block<W: Into<Schedule>>(
    programs: &[LinkProgram<'_>],
    task: impl Fn(usize, &LinkProgram<'_>) -> Result<W>,
) -> Result<Schedule> {
    let mut all = programs.iter().enumerate();
    all.try_fold(Schedule::new(), |all, (n, own)| Ok(all.then(task(n, own)?)))
}
