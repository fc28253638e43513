//! The finest grid that the devices have room for.

use super::Flow;
use crate::cluster::Cluster;
use crate::error::Error;
use crate::lattice::Storage;
use crate::text::significant;

/// For each link that a boundary cuts, with what moments add.
const LINK_BYTES: f64 = 56.0;
/// Left to the driver, and to what is not counted here.
const SPARE: f64 = 0.05;

impl Flow {
    /// Adds the place and a remedy to a lack of memory.
    pub fn explain_memory(
        &self,
        error: Error,
        (cluster, shares): (&Cluster, &[f64]),
        is_seen: bool,
    ) -> Error {
        let Error::Memory(cause) = error else { return error };
        let finest = self.finest_grid(cluster, shares, is_seen);
        let advice = finest.map(|grid| format!(". The finest grid that fits has {grid}"));
        Error::Memory(format!("{}: {cause}{}", self.place, advice.unwrap_or_default()))
    }

    /// A `cell` with which it would fit, and a `size` if that must change too.
    fn finest_grid(&self, cluster: &Cluster, shares: &[f64], is_seen: bool) -> Option<String> {
        let (size, cell) = (&self.grid.size, self.grid.scales.cell());
        let room = cluster.distinct().map(|device| device.memory_available()).min()? as f64;
        let cells_of = |side: f64| {
            Vec::from_iter(size.iter().map(|&n| (n as f64 * cell / side).round().max(1.0) as usize))
        };
        let fits = |side: f64| {
            let builder = self.builder(&cells_of(side), is_seen).shares(shares);
            let plan =
                builder.storage(self.storage.unwrap_or(Storage::InPlace)).memory_plan(cluster);
            let more = self.further_bytes(&cells_of(side), side) / cluster.size() as f64;
            let blocks = cluster.devices().len() as f64 / cluster.distinct().count() as f64;
            plan.is_ok_and(|plan| plan.total() as f64 + more * blocks <= (1.0 - SPARE) * room)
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
        Some(format!(
            "cell = {} with size = [{}]",
            significant(side, 3),
            Vec::from_iter(lengths).join(", ")
        ))
    }

    /// An estimate for the boundaries and the averages. A body counts with the box around it.
    fn further_bytes(&self, size: &[usize], cell: f64) -> f64 {
        let (dimensions, cells) = (size.len(), size.iter().map(|&n| n as f64).product::<f64>());
        let faces = self.sides.iter().filter(|side| side.kind != "periodic");
        let faces = faces.map(|side| cells / size[side.face.axis()] as f64);
        let bodies = self.obstacles.iter().map(|solid| {
            let sides: Vec<f64> = (0..dimensions)
                .map(|k| (solid.size[k] / cell).clamp(1.0, size[k] as f64))
                .collect();
            let volume: f64 = sides.iter().product();
            solid.copies() as f64 * sides.iter().map(|side| 2.0 * volume / side).sum::<f64>()
        });
        let crossing = self.descriptor.velocities().iter().filter(|c| c[0] == 1).count();
        let links = faces.chain(bodies).sum::<f64>() * (crossing + self.scalars.len()) as f64;
        let averages = self.averaging.map_or(0, |_| 2 * (dimensions + 1 + self.scalars.len()));
        links * LINK_BYTES + cells * (averages * self.precision.real_bytes()) as f64
    }
}

fn greatest_common_divisor(a: usize, b: usize) -> usize {
    if b == 0 { a } else { greatest_common_divisor(b, a % b) }
}
