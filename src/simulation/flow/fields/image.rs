//! Fields as the arrays of a VTK image, which are read a slab at a time.

use rayon::prelude::*;

use super::wall_values::Slab;
use crate::error::Result;
use crate::lattice::{Lattice, Precision};
use crate::output::{ImageGrid, Number, VtkArray};
use crate::setup::flow::{FlowSetup, OutputField, Quantity, Sampling, Statistic};

/// A slab has about this many cells, so that no whole field is held in memory.
pub(super) const SLAB_CELLS: usize = 1 << 21;

/// A rank, and the part of an image that it writes.
type Piece = (usize, ImageGrid);

/// Some fields and `solid` over a box of cells. An average that has no sample yet is left out.
pub(crate) struct FieldImage {
    fields: Vec<OutputField>,
    cells: Sampling,
    pub grid: ImageGrid,
    pub arrays: Vec<VtkArray>,
}

impl FieldImage {
    pub fn new(
        flow: &FlowSetup,
        lattice: &Lattice,
        fields: &[OutputField],
        cells: Sampling,
    ) -> Self {
        let scales = &flow.grid.scales;
        let (points, first) = (cells.counts(), scales.point_to_si(cells.centre([0; 3])));
        let spacing = [scales.on_level(cells.level).cell() * cells.stride as f64; 3];
        let mut fields = fields.to_vec();
        fields.retain(|field| field.exists(lattice) && field.quantity != Quantity::Solid);
        fields.push(OutputField::solid());
        let arrays = fields.iter().map(|field| array(flow, field)).collect();
        let grid = ImageGrid { points, first, spacing, start: [0; 3] };
        Self { fields, cells, grid, arrays }
    }

    /// Gives each of some ranks as many layers of the image. Pieces share their outer points.
    pub fn pieces(&self, ranks: usize) -> Vec<Piece> {
        let last = self.cells.corners[0].len() - 1;
        let piece = |rank: usize| {
            let mut piece = self.grid;
            let [from, to] =
                [rank, rank + 1].map(|n| ((piece.points[last] - 1) * n).div_ceil(ranks));
            (piece.start[last], piece.points[last]) = (from, to - from + 1);
            (from < to).then_some((rank, piece))
        };
        let pieces: Vec<_> = (0..ranks).filter_map(piece).collect();
        if pieces.len() > 1 { pieces } else { vec![(0, self.grid)] }
    }

    /// Hands the encoded arrays of this rank's piece to `take`, slab by slab.
    pub fn read(
        &self,
        flow: &FlowSetup,
        lattice: &mut Lattice,
        pieces: &[Piece],
        mut take: impl FnMut(Vec<Vec<u8>>) -> Result<()>,
    ) -> Result<()> {
        let (last, rank) = (flow.grid.dimensions() - 1, lattice.cluster().ranks().rank());
        let own = pieces.iter().find(|piece| piece.0 == rank).map(|piece| piece.1);
        let at_once = (SLAB_CELLS / self.grid.points[..last].iter().product::<usize>()).max(1);
        let most = pieces.iter().map(|piece| piece.1.points[last]).max().unwrap_or(0);
        for done in (0..most).step_by(at_once) {
            let (own, [mut min, mut max]) =
                (own.filter(|own| done < own.points[last]), self.cells.corners.clone());
            match own {
                Some(own) => {
                    let layers = at_once.min(own.points[last] - done);
                    min[last] += self.cells.stride * (own.start[last] + done);
                    max[last] = min[last] + self.cells.stride * (layers - 1) + 1;
                }
                // Ranks read together, so one that has nothing left to write asks for a single cell.
                None => max = min.iter().map(|n| n + 1).collect(),
            }
            let slab = Slab::new([min, max], &self.cells);
            let arrays =
                slab.values(flow, lattice, &self.fields)?.into_par_iter().zip(&self.arrays);
            let encoded = arrays.map(|(values, array)| array.number.encode(&values)).collect();
            own.map_or(Ok(()), |_| take(encoded))?;
        }
        Ok(())
    }
}

pub(super) fn array(flow: &FlowSetup, field: &OutputField) -> VtkArray {
    // Single precision would lose a small difference on top of an atmosphere, or of 300 K.
    let real = |offset: f64| {
        let has_offset = offset != 0.0 && field.statistic != Statistic::Rms;
        if has_offset || flow.precision == Precision::F64 {
            Number::Float64
        } else {
            Number::Float32
        }
    };
    let (components, number) = match field.quantity {
        Quantity::Velocity => (3, real(0.0)),
        Quantity::Viscosity => (1, real(0.0)),
        Quantity::Pressure => (1, real(flow.grid.scales.reference_pressure())),
        Quantity::Scalar(n) => (1, real(flow.scalars[n].reference)),
        Quantity::Derived(derived) => (derived.components(flow.grid.dimensions()), real(0.0)),
        Quantity::Solid | Quantity::Level => (1, Number::UInt8),
    };
    VtkArray::new(&field.name, components, number)
}
