//! The zones that a user wants refined.

use glam::{DVec3, IVec3};

use super::morphology::moved;
use crate::error::{Error, Result, require};
use crate::lattice::geometry::{
    CellBox, CellRun, Cells, GridSize, Obstacle, Region, surface_points,
};
use crate::lattice::model::LevelFrame;
use crate::mesh::{Bounds, KdTree, Shape};

/// A zone whose box has more rows than this would not fit into the host's memory.
const MOST_ROWS: usize = 1 << 24;
/// No cell takes less memory than one of D2Q9 in f16.
const LEAST_CELL_BYTES: f64 = 18.0;

/// A zone of a lattice with smaller cells. Level 1 has half the cell and half the time step of the
/// lattice, level 2 a quarter, and so on. The levels in between are added around it.
///
/// Shapes and distances are in the lattice's own units, which are those of level 0.
///
/// ```
/// use schlieren::device::Device;
/// use schlieren::lattice::{Collision, Lattice, Refinement, Region, Site};
/// use schlieren::mesh::Shape;
///
/// let patch = Refinement::inside(Shape::circle([16.0, 16.0], 4.0)?, 2);
/// let mut lattice = Lattice::builder(&[32, 32]).refine(patch).build(&Device::preferred()?)?;
/// lattice.schedule(Collision::trt(0.6), Site::Bulk)?;
/// lattice.initialize(|_| (1.0, [0.05, 0.0, 0.0]))?;
/// lattice.evolve(10)?;
/// let finest = lattice.moments_in(&Region::new(&[0, 0], &[128, 128])?.on_level(2))?;
/// assert!((finest[[64, 64, 1]] - 0.05).abs() < 1e-6);
/// # Ok::<(), schlieren::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Refinement {
    zone: Zone,
    level: usize,
    name: String,
}

#[derive(Clone, Debug)]
enum Zone {
    Inside(Shape),
    Near(Obstacle, f64),
}

impl Refinement {
    /// Refines what lies inside a closed shape.
    pub fn inside(shape: Shape, level: usize) -> Self {
        Self::new(Zone::Inside(shape), level)
    }

    /// Refines what lies within a distance of an obstacle's surface.
    pub fn near(obstacle: Obstacle, distance: f64, level: usize) -> Self {
        Self::new(Zone::Near(obstacle, distance), level)
    }

    /// Sets what its errors call it.
    pub fn named(self, name: impl ToString) -> Self {
        Self { name: name.to_string(), ..self }
    }

    fn new(zone: Zone, level: usize) -> Self {
        Self { zone, level, name: format!("the refinement to level {level}") }
    }

    /// Its level, and the cells of the level before that which it divides, counted over the whole
    /// domain. The devices have `memory` bytes, and at most a `solid` share of the domain is solid.
    pub(in crate::lattice) fn cells(
        &self,
        coarsest: GridSize,
        periodic: [bool; 3],
        (memory, solid): (f64, f64),
    ) -> Result<(usize, Cells)> {
        let (level, most) = (self.level, Region::MOST_LEVELS - 1);
        let cells = || {
            require!((1..=most).contains(&level), "its level must be from 1 to {most}");
            let cells = self.zone.cells(coarsest.refined(level - 1), level - 1, periodic)?;
            require!(
                !cells.is_empty(),
                "it holds no cell of the domain; check its position and unit, or make it thicker"
            );
            Ok(cells)
        };
        let cells = cells().map_err(|error: Error| error.within(&self.name))?;
        // Nesting a zone that is far too large would take minutes, and the host's memory.
        let domain: f64 = coarsest.refined(level).axes().iter().map(|&own| own as f64).product();
        let fluid = cells.len() as f64 * f64::from(1 << coarsest.dimensions) - solid * domain;
        if fluid * LEAST_CELL_BYTES > memory {
            let name = &self.name;
            return Err(Error::Memory(format!(
                "{name} has at least {fluid:.1e} cells, which the devices have no memory for; make it smaller, or its cells larger"
            )));
        }
        Ok((level, cells))
    }
}

impl Zone {
    /// The cells whose centres lie in it, on the level of this depth and this domain.
    fn cells(&self, domain: GridSize, depth: usize, periodic: [bool; 3]) -> Result<Cells> {
        let window = self.window(domain, LevelFrame { depth, origin: IVec3::ZERO }, periodic)?;
        if window.is_empty() {
            return Ok(Cells::default());
        }
        let frame = LevelFrame { depth, origin: window.min };
        let grid = GridSize { cells: window.size().as_usizevec3().into(), ..domain };
        let cells = match self {
            Self::Inside(shape) => Cells::inside(&frame.shape_on_level(shape)?, grid.axes())?,
            Self::Near(obstacle, distance) => {
                let (mut points, reach) =
                    (surface_points(&obstacle.on_level(&frame)?, grid)?, distance * frame.ratio());
                // A zone is at least as thick as the cells that the surface passes through.
                let reach = reach.max(1.0);
                for axis in (0..grid.dimensions)
                    .filter(|&k| periodic[k] && grid.cells[k] == domain.cells[k])
                {
                    let side = grid.cells[axis] as f64;
                    points.retain(|point| (0.0..=side).contains(&point[axis]));
                    let images = points.iter().flat_map(|&point| {
                        [-side, side].map(|shift| point + shift * DVec3::AXES[axis])
                    });
                    let near = images.filter(|point| (-reach..side + reach).contains(&point[axis]));
                    points.extend(Vec::from_iter(near));
                }
                let tree = KdTree::new(points.into_iter().zip(0..).collect());
                Cells::from_runs(runs_near(&tree, reach, grid, CellBox::whole(grid)))
            }
        };
        Ok(moved(&cells, window.min, domain))
    }

    /// A box of the domain that holds it.
    fn window(&self, domain: GridSize, frame: LevelFrame, periodic: [bool; 3]) -> Result<CellBox> {
        let (Bounds { min, max }, reach, repeats) = match self {
            Self::Inside(shape) => (shape.bounds(), 0.0, [false; 3]),
            Self::Near(obstacle, distance) => {
                require!(*distance > 0.0 && distance.is_finite(), "its distance must be positive");
                (obstacle.bounds(), *distance, obstacle.periodic_axes())
            }
        };
        let (mut window, ratio) = (CellBox::whole(domain), frame.ratio());
        for k in 0..domain.dimensions {
            let side = domain.cells[k] as f64;
            let [low, high] = [(min[k] - reach) * ratio - 2.0, (max[k] + reach) * ratio + 2.0];
            let wraps = repeats[k] || (reach > 0.0 && periodic[k] && (low < 0.0 || high > side));
            if !wraps {
                [window.min[k], window.max[k]] = [low, high].map(|end| end.clamp(0.0, side) as i32);
            }
        }
        if window.row_count() > MOST_ROWS {
            let size = &(window.size() * 2).to_array()[..domain.dimensions];
            return Err(Error::Memory(format!("no device has the memory for its {size:?} cells")));
        }
        Ok(window)
    }
}

/// The cells of a box whose centres lie within `reach` of a point of the tree. The box is halved
/// until all of it is near, or none.
fn runs_near(tree: &KdTree, reach: f64, grid: GridSize, cells: CellBox) -> Vec<CellRun> {
    let (first, last) = (grid.centre(cells.min), grid.centre(cells.max - 1));
    let (middle, radius) = (first.midpoint(last), first.distance(last) / 2.0);
    let is_within = |distance: f64| tree.near([middle; 2], distance).next().is_some();
    if !is_within(reach + radius) {
        return Vec::new();
    }
    if radius <= reach && is_within(reach - radius) {
        return cells.runs().collect();
    }
    let axis = cells.size().max_position();
    let [below, above] = cells.cut(axis, cells.min[axis] + cells.size()[axis] / 2);
    let (below, above) =
        rayon::join(|| runs_near(tree, reach, grid, below), || runs_near(tree, reach, grid, above));
    [below, above].concat()
}
