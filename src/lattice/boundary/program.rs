//! The cut links of one block on its device, with the program that acts on them.

use std::ops::Range;

use rayon::prelude::*;

use super::advection::{AdvectedLinks, ContactBuffers};
use super::definition::{LinkGrouping, LinkTerm, OtherCell};
use super::groups::GROUP_BITS;
use super::link::{AT_OUTLET, DEFERRED, LABEL, Link, LinkBuffers, LinkPopulations, SOLID};
use super::pull::PulledLinks;
use super::reflections::Reflections;
use super::wall_model::{ModelledWalls, SlipLinks};
use super::windkessel::Circuit;
use super::{Amendment, BoundaryKind, LinkGroup, LinkGroups, LinkSet};
use crate::device::{Buffer, Program, Source};
use crate::error::Result;
use crate::formula::Emitter;
use crate::lattice::geometry::{CellMap, Classification};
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
        walls: &'a [Option<ModelledWalls<'a>>],
        circuits: &'a [Circuit],
    },
    Scalar {
        number: usize,
        is_advective: bool,
        /// It is empty unless solids conduct the scalar.
        contacts: &'a [ContactBuffers],
    },
}

/// What the kernels do with the populations of the links in one pass.
#[derive(Clone, Copy)]
pub struct Gathering {
    /// Whether all are deferred, as in a step in which any link of a body may be corrected.
    pub defers_all: bool,
    /// Whether every link is gathered, even those of `Reflections`, and both its populations are kept.
    pub keeps_all: bool,
    /// Whether the pass is no part of a step, and must leave the run as it is.
    pub is_measuring: bool,
}

impl Gathering {
    pub const USUAL: Self = Self { defers_all: false, keeps_all: false, is_measuring: false };
    pub const MEASURING: Self = Self { defers_all: true, keeps_all: true, is_measuring: true };
}

/// The source of all kernels over links, with these terms and the `case`s of unsteady boundaries.
/// `correction` is the function that corrects the first group as its links are gathered.
pub fn include_link_kernels(
    format: &PopulationFormat,
    terms: &[&LinkTerm],
    cases: &str,
    (has_slip, has_contacts): (bool, bool),
    correction: Option<&str>,
) -> Source {
    let terms = (1..).zip(terms).map(|(number, term)| {
        format!("DO({number}, {}, {}) ", term.function, term.other_cell == OtherCell::Extrapolated)
    });
    let source = (format.source().define("UNSTEADY_CASES", cases))
        .define("FOR_TERMS(DO)", terms.collect::<String>())
        .switch("LINK_BUFFER", format.scheme().has_link_buffer())
        .switch("FUSED_CORRECTION", correction.is_some())
        .define("CORRECT_GROUP", correction.unwrap_or_default())
        .switch("WALL_SLIP", has_slip)
        .switch("CONDUCTING", has_contacts)
        .define("GROUP_BITS", GROUP_BITS)
        .define("EXPONENT_BIAS", EXPONENT_BIAS)
        .define("LINKS_PER_ITEM", LINKS_PER_ITEM)
        .include(format.scheme().incoming_kernel());
    let kinds = BoundaryKind::ALL.iter().filter_map(|kind| kind.definition().kernel);
    let slip = has_slip.then_some("lattice/boundary/wall_slip.cl");
    let fused = correction.map(|_| "lattice/boundary/fused_correction.cl");
    (kinds.chain(slip).chain(fused).fold(source, Source::include))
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
    slip: Option<SlipLinks>,
    pub advected: Option<AdvectedLinks>,
    /// The links that are always deferred, unless all are.
    deferred: Option<Buffer<u32>>,
    /// The same, if the sweep takes their populations itself.
    pub pulled: Option<PulledLinks>,
    reflections: Option<Reflections>,
    /// The slot of each link in the link buffer. Both are empty if the storage scheme has none.
    slots: Buffer<u32>,
    link_buffer: Buffer<u8>,
    /// A bit for each axis that is not periodic.
    closed_axes: u32,
    /// The links of each entry of [`LinkGroups::corrected`].
    pub corrected_links: Vec<Range<u32>>,
    /// The number of the links that are corrected as they are gathered, which come first.
    fused_links: u32,
    /// The number of the links of the level's own cells, which come first.
    pub owned_links: usize,
}

impl<'a> LinkProgram<'a> {
    /// `index` is the block's place among those of its rank, and `states` has its copy of the groups.
    /// With `may_pull`, nothing but the sweep reads the incoming populations.
    pub fn new(
        block: &'a Block,
        (index, map): (usize, &CellMap),
        set: DistributionSet<'_>,
        (links, amendments): (LinkSet, Vec<Amendment<'a>>),
        (groups, states): (&LinkGroups, &Buffer<LinkGroup>),
        may_pull: bool,
    ) -> Result<Self> {
        let (device, mut emitter, terms) = (&block.device, Emitter::default(), links.terms());
        emitter.variable = Some(SOLID);
        emitter.numbers.extend(links.normals.as_flattened());
        let cases = links.unsteady.iter().map(|(patch, state)| {
            format!("case {patch}: state = {}; break; ", emitter.emit_vector(state))
        });
        let cases: String = cases.collect();
        let corrected_links: Vec<_> =
            groups.corrected.iter().map(|own| own.links_in(&links)).collect();
        let owned_links = links.owned_before(|_| true);
        let number = |term: &LinkTerm| terms.iter().position(|&known| std::ptr::eq(known, term));
        let slip = match set {
            DistributionSet::Fluid { walls, .. } => {
                walls[index].as_ref().map(|own| own.slip_links(&links))
            }
            DistributionSet::Scalar { .. } => None,
        };
        let deferred = links.sorted().zip(0..u32::MAX).filter(|own| own.0.is_deferred);
        let deferred: Vec<u32> = deferred.map(|own| own.1).collect();
        let outlets = groups
            .corrected
            .iter()
            .find(|own| matches!(own.correction.grouping, LinkGrouping::Outlet));
        let numbered = links.sorted().map(|own| {
            let term = own.term.and_then(number).map_or(0, |n| n as u8 + 1);
            let is_at_outlet = outlets.is_some_and(|all| all.groups.contains(&own.link.group));
            let offset = own.link.offset
                | (DEFERRED * u8::from(own.is_deferred))
                | (AT_OUTLET * u8::from(is_at_outlet));
            Link { term, offset, ..own.link }
        });
        let numbered: Vec<Link> = numbered.collect();
        let (populations, slots, link_buffer) = match set {
            DistributionSet::Fluid { classifications, link_buffers, .. } => {
                let keys = numbered.par_iter().map(|link| (link.cell, link.direction));
                let slots = link_buffers[index].slots(&classifications[index], keys);
                (&block.fluid, slots, link_buffers[index].values.clone())
            }
            DistributionSet::Scalar { number, .. } => {
                (&block.scalars[number].populations, Vec::new(), Buffer::new(device, LABEL, 0)?)
            }
        };
        let (advected, has_contacts) = match set {
            DistributionSet::Scalar { number, is_advective: true, contacts } => (
                Some(AdvectedLinks::new(
                    (block, number),
                    map,
                    &links,
                    contacts.get(index).cloned(),
                )?),
                !contacts.is_empty(),
            ),
            DistributionSet::Scalar { .. } | DistributionSet::Fluid { .. } => (None, false),
        };
        let mut source = include_link_kernels(
            &populations.format,
            &terms,
            &cases,
            (slip.is_some(), has_contacts),
            groups.fused,
        );
        if let DistributionSet::Scalar { .. } = set {
            source = block.define_published(source).include("lattice/boundary/scalar.cl");
        }
        let source = amendments.iter().fold(source, |source, own| own.include(source));
        let precision = populations.format.layout.precision;
        let weights =
            precision.encode_each::<4>(links.sorted().map(|own| bytemuck::cast(own.weights)));
        let reals = size_of::<LinkPopulations>() / size_of::<f64>() * numbered.len();
        let found = Buffer::new(device, LABEL, reals * precision.real_bytes())?;
        let pulls = may_pull && !deferred.is_empty() && PulledLinks::suit(&populations.format);
        let pulled = pulls
            .then(|| PulledLinks::new(&populations.format, (&numbered, &deferred), &found, states));
        let deferred = Some(deferred).filter(|own| own.len() < numbered.len());
        Ok(Self {
            block,
            populations,
            pulled: pulled.transpose()?,
            reflections: Reflections::new(block, &links, &slots, map)?,
            fused_links: groups.fused.map_or(0, |_| corrected_links[0].end),
            program: Program::build(device, &source)?,
            buffers: LinkBuffers {
                links: Buffer::from_slice(device, LABEL, &numbered)?,
                weights: Buffer::from_slice(device, LABEL, &weights)?,
                populations: found,
                numbers: Buffer::from_slice(device, LABEL, &precision.encode(&emitter.numbers))?,
            },
            amendments,
            slip: slip.transpose()?,
            deferred: deferred.map(|own| Buffer::from_slice(device, LABEL, &own)).transpose()?,
            closed_axes: map.closed_axes(),
            advected,
            slots: Buffer::from_slice(device, LABEL, &slots)?,
            link_buffer,
            corrected_links,
            owned_links,
        })
    }

    /// Computes the incoming population of each link, and stores those that `gathering` does not
    /// defer.
    pub fn gather(
        &self,
        groups: &Buffer<LinkGroup>,
        start_step: u64,
        gathering: Gathering,
    ) -> Result<Schedule> {
        if self.gathers_as_it_advects() {
            return Ok(Schedule::new());
        }
        // What passes a link of the advective form is counted from its outgoing population too.
        let is_transfer = |own: &Amendment<'_>| matches!(own, Amendment::WallTransfer { .. });
        let reads_all = gathering.keeps_all
            || self.advected.is_some()
            || self.amendments.iter().any(is_transfer);
        let reflections = self.reflections_in(gathering);
        let listed = reflections.map(|own| &own.others);
        let launch = match self.over_links("gather_links", listed, groups) {
            launch if self.has_link_buffer() => self.bind_list(launch, listed),
            launch => launch,
        };
        let launch = launch.buffer(&self.buffers.weights).buffer(&self.buffers.numbers);
        let launch = launch.value(start_step).value(u32::from(reads_all));
        let launch = launch.value(u32::from(gathering.defers_all)).value(self.fused_links);
        let launch = self.slip.iter().fold(launch, |launch, own| own.bind(launch));
        let launch = self.advected.iter().fold(launch, |launch, own| own.bind_contacts(launch));
        Ok(reflections
            .iter()
            .fold(launch.builtin()?.into(), |all: Schedule, own| all.then(own.task.clone())))
    }

    pub fn has_reflections(&self) -> bool {
        self.reflections.is_some()
    }

    fn reflections_in(&self, gathering: Gathering) -> Option<&Reflections> {
        self.reflections.as_ref().filter(|_| !gathering.keeps_all)
    }

    fn gathers_as_it_advects(&self) -> bool {
        self.advected.is_some() && self.amendments.is_empty()
    }

    fn has_link_buffer(&self) -> bool {
        self.populations.format.scheme().has_link_buffer()
    }

    /// The first step from which its amendments change only links that are deferred in any case.
    pub fn end_of_amendments(&self) -> u64 {
        self.amendments.iter().map(Amendment::end).max().unwrap_or(0)
    }

    /// The amendments that run before the groups are corrected, or with `are_corrected` after that.
    pub fn amend(&self, groups: &Buffer<LinkGroup>, are_corrected: bool) -> Result<Schedule> {
        let mut due =
            self.amendments.iter().filter(|own| own.follows_corrections() == are_corrected);
        due.try_fold(Schedule::new(), |all, own| {
            Ok(all.then(own.task(
                self.block,
                (&self.program, &self.buffers),
                groups,
                self.advected.as_ref(),
            )?))
        })
    }

    /// Corrects those populations, if they are of a scalar in the advective form.
    pub fn advect(&self, gathering: Gathering) -> Result<Schedule> {
        let task = |own: &AdvectedLinks| {
            let work = (self.gathers_as_it_advects(), gathering.is_measuring);
            own.task(self.block, (&self.program, &self.buffers), work)
        };
        self.advected.as_ref().map_or(Ok(Schedule::new()), |own| task(own).map(Into::into))
    }

    /// Stores the deferred ones, with the offsets of their groups, where the sweep will read them.
    pub fn scatter(&self, groups: &Buffer<LinkGroup>, gathering: Gathering) -> Result<Task> {
        let listed = match gathering.defers_all {
            true => self.reflections_in(gathering).map(|own| &own.others),
            false => self.deferred.as_ref(),
        };
        self.bind_list(self.over_links("scatter_links", listed, groups), listed).builtin()
    }

    /// A launch of a kernel that sums over this many links, with the links bound.
    pub fn reduction(&self, kernel: &str, links: usize) -> Launch {
        let range = list_range(links.div_ceil(LINKS_PER_ITEM));
        Launch::new(&self.program, kernel, range).buffer(&self.buffers.links)
    }

    /// A launch over the listed links or else over all, with the parameters up to `STORE_PARAMETERS`.
    fn over_links(
        &self,
        kernel: &str,
        listed: Option<&Buffer<u32>>,
        groups: &Buffer<LinkGroup>,
    ) -> Launch {
        let count = listed.map_or(self.buffers.links.len(), Buffer::len);
        let launch = self.populations.launch(&self.program, kernel, list_range(count));
        let launch = launch.buffer(&self.buffers.links).value(count as u32);
        match launch.buffer(&self.buffers.populations).buffer(groups) {
            launch if self.has_link_buffer() => {
                launch.buffer(&self.slots).buffer(&self.link_buffer).value(self.closed_axes)
            }
            launch => launch,
        }
    }

    /// Binds `LIST_PARAMETERS`.
    fn bind_list(&self, launch: Launch, listed: Option<&Buffer<u32>>) -> Launch {
        launch.buffer(listed.unwrap_or(&self.slots)).value(u32::from(listed.is_some()))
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
