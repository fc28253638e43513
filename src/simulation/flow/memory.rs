//! Where a flow is placed, and the finest grid for which there is memory there.

use crate::cluster::Cluster;
use crate::error::Error;
use crate::lattice::{Lattice, LatticeBuilder, Storage};
use crate::setup::DeviceSetup;
use crate::setup::flow::FlowSetup;
use crate::text::significant;

/// The bytes for each link that a boundary cuts, including what moment storage adds.
const LINK_BYTES: f64 = 56.0;
/// The share of the memory that is left to the driver, and to what is not counted here.
const SPARE: f64 = 0.05;

pub(in crate::simulation) struct Deployment<'a> {
    pub cluster: &'a Cluster,
    pub device: &'a DeviceSetup,
    /// Whether light uses the flow's fields, which must then be published.
    pub publishes_fields: bool,
}

impl Deployment<'_> {
    /// The flow's lattice with this many cells, and without its bodies and its refinement.
    pub(super) fn builder(&self, flow: &FlowSetup, size: &[usize]) -> LatticeBuilder {
        let builder = Lattice::builder(size)
            .descriptor(flow.descriptor.clone())
            .precision(flow.precision)
            .publish(self.publishes_fields || flow.tracers.is_some())
            .shares(&self.device.shares)
            .cut_across(self.device.axes.as_ref().unwrap_or(&Vec::from_iter(0..size.len())))
            .periodic(flow.periodic_axes());
        // Light needs whole fields, and a kernel may have been written for a dense grid.
        let needs_all = self.publishes_fields || flow.uses_light() || !flow.kernels.is_empty();
        let sparse = flow.sparse.or(needs_all.then_some(false));
        let builder = sparse.into_iter().fold(builder, LatticeBuilder::sparse);
        let builder = flow.light_inputs.iter().fold(builder, |builder, name| builder.input(name));
        let scalars = flow.scalars.iter().map(|scalar| scalar.in_lattice_units(&flow.grid));
        scalars.fold(builder, LatticeBuilder::scalar)
    }

    /// Adds the location and a remedy to a lack of memory.
    pub(super) fn explain_memory(&self, flow: &FlowSetup, error: Error) -> Error {
        let Error::Memory(cause) = error else { return error };
        let finest = flow.refinements.is_empty().then(|| self.finest_grid(flow)).flatten();
        let remedy = finest.map(|own| format!(". The finest grid that fits has {own}"));
        Error::Memory(format!("{}: {cause}{}", flow.location, remedy.unwrap_or_default()))
    }

    /// A `cell` with which the flow would fit, and a `size` if that must change too.
    fn finest_grid(&self, flow: &FlowSetup) -> Option<String> {
        let (cluster, size, cell) = (self.cluster, &flow.grid.size, flow.grid.scales.cell());
        let available = cluster.distinct().map(|device| device.memory_available()).min()? as f64;
        let cells_of = |side: f64| {
            Vec::from_iter(size.iter().map(|&n| (n as f64 * cell / side).round().max(1.0) as usize))
        };
        let fits = |side: f64| {
            let builder = self.builder(flow, &cells_of(side));
            let plan =
                builder.storage(flow.storage.unwrap_or(Storage::InPlace)).memory_plan(cluster);
            let more = further_bytes(flow, &cells_of(side), side) / cluster.size() as f64;
            let blocks = cluster.devices().len() as f64 / cluster.distinct().count() as f64;
            plan.is_ok_and(|plan| plan.total() as f64 + more * blocks <= (1.0 - SPARE) * available)
        };
        let longest = cell * *size.iter().max()? as f64;
        let sides = std::iter::successors(Some(cell * 1.005), |side| Some(side * 1.005));
        let finest = sides.take_while(|&side| side < longest / 4.0).find(|&side| fits(side))?;

        // Each side must be a whole number of cells, which keeps their common divisor whole too.
        let divisor = size.iter().copied().fold(0, greatest_common_divisor) as f64;
        let even = cell * divisor / (cell * divisor / finest).floor();
        if even < 1.1 * finest && fits(even) {
            return Some(format!("cell = {}", significant(even, 9)));
        }
        let side: f64 = significant(finest * 1.005, 3).parse().ok()?;
        let lengths = cells_of(side).into_iter().map(|cells| significant(cells as f64 * side, 9));
        let lengths = Vec::from_iter(lengths).join(", ");
        Some(format!("cell = {} with size = [{lengths}]", significant(side, 3)))
    }
}

/// An estimate for the boundaries and the averages. A body counts with its bounding box.
fn further_bytes(flow: &FlowSetup, size: &[usize], cell: f64) -> f64 {
    let (dimensions, cells) = (size.len(), size.iter().map(|&n| n as f64).product::<f64>());
    let faces = flow.faces.iter().filter(|face| !face.kind.is_periodic());
    let faces = faces.map(|face| cells / size[face.face.axis()] as f64);
    let bodies = flow.bodies.iter().map(|body| {
        let sides: Vec<f64> =
            (0..dimensions).map(|k| (body.size[k] / cell).clamp(1.0, size[k] as f64)).collect();
        let volume: f64 = sides.iter().product();
        body.placements.len() as f64 * sides.iter().map(|side| 2.0 * volume / side).sum::<f64>()
    });
    let crossing = flow.descriptor.velocities().iter().filter(|c| c[0] == 1).count();
    let links = faces.chain(bodies).sum::<f64>() * (crossing + flow.scalars.len()) as f64;
    let averages =
        flow.recording.averaging.map_or(0, |_| 2 * (dimensions + 1 + flow.scalars.len()));
    links * LINK_BYTES + cells * (averages * flow.precision.real_bytes()) as f64
}

fn greatest_common_divisor(a: usize, b: usize) -> usize {
    if b == 0 { a } else { greatest_common_divisor(b, a % b) }
}
