//! The pressure, the shear stress and the scalars on a no-slip wall.
//!
//! They are taken where the links along the axes meet the wall, from the three nearest cells of
//! each link's line. Those links tile the wall as seen along each axis, so a sum over them is an
//! integral over the wall.

use std::sync::Weak;

use bytemuck::{Pod, Zeroable};
use glam::{DMat3, DVec3, IVec3};
use ndarray::{Array2, ArrayView2, Axis, s};
use rayon::prelude::*;

use super::moments::CellList;
use super::prescribed::DENSITY;
use super::wall_states::{scalars_at_walls, wall_states};
use crate::error::{Result, invalid};
use crate::lattice::boundary::{ScalarCondition, WallState};
use crate::lattice::geometry::{CutLink, LinkFinder};
use crate::lattice::step::{LevelView, TaskId};

/// A link that grazes the wall counts as meeting it at this cosine.
const LEAST_COSINE: f64 = 1e-4;

/// A place at which a [`WallProbe`] reads a wall, in lattice units.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct WallPoint {
    /// Its position.
    pub at: [f64; 3],
    /// The unit normal, toward the fluid.
    pub normal: [f64; 3],
    /// Its share of the wall's area, which is its weight in an integral.
    pub area: f64,
    /// Its weight in an integral of the normal, such as that of the pressure's force. These add up
    /// to zero over a closed wall.
    pub vector_area: [f64; 3],
    /// The level of a refined grid on which it lies.
    pub level: usize,
}

/// A link along an axis, as the ranks share it.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct AxisLink {
    fraction: f64,
    cell: [i32; 3],
    /// The step away from the wall.
    step: [i32; 3],
    normal: [f32; 3],
    share: f32,
    /// How many cells of its line lie before another boundary, up to three.
    cells: u64,
}

/// A wall that is read again and again. Made by
/// [`Lattice::wall_probe`](crate::lattice::Lattice::wall_probe).
pub struct WallProbe {
    /// Those of all levels, from the coarsest on.
    points: Vec<WallPoint>,
    levels: Vec<LevelWall>,
    made_for: Weak<()>,
}

impl WallProbe {
    /// The places at which it reads the wall. They do not depend on how the grid is split.
    pub fn points(&self) -> &[WallPoint] {
        &self.points
    }

    pub(in crate::lattice) fn new(levels: &[LevelView<'_>], task: TaskId) -> Result<Self> {
        let walls =
            levels.iter().map(|view| LevelWall::new(view, task)).collect::<Result<Vec<_>>>()?;
        let points = walls.iter().zip(levels).flat_map(|(wall, view)| {
            let (frame, area) = (view.frame(), view.frame().measure(view.dimensions() - 1));
            wall.points.iter().map(move |own| WallPoint {
                at: frame.point_to_coarsest(own.at.into()).into(),
                area: own.area * area,
                vector_area: own.vector_area.map(|own| own * area),
                ..*own
            })
        });
        Ok(Self {
            points: points.collect(),
            levels: walls,
            made_for: levels[0].tasks.boundary_revision(),
        })
    }

    /// A row for each point: the pressure, three components of the shear stress, and then each
    /// scalar's value and its flux into the fluid.
    pub(in crate::lattice) fn read(&self, levels: &[LevelView<'_>]) -> Result<Array2<f64>> {
        levels[0].tasks.require_revision(&self.made_for)?;
        let mut rows = self.levels[0].read(&levels[0])?;
        for (wall, view) in self.levels.iter().zip(levels).skip(1) {
            rows.append(Axis(0), wall.read(view)?.view()).map_err(|cause| invalid!("{cause}"))?;
        }
        Ok(rows)
    }
}

/// The part of a wall that lies on one level, in that level's units.
struct LevelWall {
    patch: usize,
    points: Vec<WallPoint>,
    /// Those of all ranks, in the order of memory.
    links: Vec<AxisLink>,
    /// The place of each among those of all blocks, one block after another.
    order: Vec<usize>,
    /// For each block of this rank, the element of each of its links if the wall has a model.
    elements: Vec<Vec<u32>>,
    /// Three for each link.
    cells: CellList,
}

impl LevelWall {
    fn new(view: &LevelView<'_>, task: TaskId) -> Result<Self> {
        let (map, topology) = (view.map(), &view.step.topology);
        let patch =
            map.patches.iter().position(|own| own.task == task.0 && own.topology.is_no_slip());
        let patch = patch.ok_or_else(|| invalid!("{task} is not a no-slip wall"))?;
        let finder = LinkFinder { map, descriptor: &view.blocks[0].layout().descriptor };
        let (mut links, mut elements) = (Vec::new(), Vec::new());
        for (classification, walls) in topology.classifications.iter().zip(&topology.walls) {
            let own = classification.links.par_iter().enumerate().filter(|(_, link)| {
                link.intersection.boundary == patch
                    && finder.velocity(link.direction).length_squared() == 1
                    && !map.level.is_overlap(link.cell)
            });
            links.par_extend(own.clone().map(|(_, link)| AxisLink::new(finder, link)));
            elements.push(own.filter_map(|(n, _)| walls.geometry.of_link(n)).collect());
        }
        let links = view.partition.ranks().concat(links)?;
        let mut order = Vec::from_iter(0..links.len());
        order.par_sort_by_key(|&n| [2, 1, 0].map(|k| links[n].cell[k]));
        let links = in_order(&order, links);
        let cells = links.iter().flat_map(|link| {
            let (cell, step) = (IVec3::from(link.cell), IVec3::from(link.step));
            [0, 1, 2].map(|n| map.grid.wrapped(cell + n.min(link.cells as i32 - 1) * step))
        });
        let point = |link: &AxisLink| {
            let (step, share) = (IVec3::from(link.step).as_dvec3(), f64::from(link.share));
            WallPoint {
                at: (map.grid.centre(link.cell.into()) - link.fraction * step).into(),
                normal: link.normal.map(f64::from),
                area: share * link.cosine(),
                vector_area: (share * step).into(),
                level: view.frame().depth,
            }
        };
        Ok(Self {
            patch,
            points: links.iter().map(point).collect(),
            cells: CellList::new(view.blocks, cells.collect())?,
            links,
            order,
            elements,
        })
    }

    fn read(&self, view: &LevelView<'_>) -> Result<Array2<f64>> {
        let (cells, scalars) = (self.cells.read(view)?, view.blocks[0].scalars.len());
        view.step.bulk_collision()?;
        let states = in_order(&self.order, wall_states(view, &self.elements)?);
        let (step, map, time) = (&view.step, view.map(), view.steps() as f64);
        let mut rows = vec![0.0; self.links.len() * (4 + 2 * scalars)];
        rows.par_chunks_mut(4 + 2 * scalars).enumerate().for_each(|(n, row)| {
            let (link, point) = (&self.links[n], &self.points[n]);
            let (line, state) = (cells.slice(s![3 * n..3 * n + 3, ..]), states.get(n));
            let collision = map.collision_at(link.cell.into(), &step.collisions);
            let wall = |at: DVec3| step.boundaries[self.patch].values.velocity_at(at, time);
            let strain = link.shear_rate(line, point.at.into(), wall);
            let scalar = |name: &str| {
                let (own, block) =
                    (view.blocks[0].scalar_index(name).unwrap_or(0), &view.blocks[0]);
                match step.boundaries[self.patch].values.scalar(name) {
                    Some(ScalarCondition::Dirichlet(value)) => value.evaluate(point.at, time),
                    _ => {
                        block.scalars[own].scalar.reference
                            + link.at_wall(line, DENSITY + 1 + own, None)
                    }
                }
            };
            let varying =
                view.tasks.viscosity().map(|own| own.at(strain.length(), (point.at, time), scalar));
            let resolved = varying.or(collision.map(|own| own.viscosity())).unwrap_or(0.0) * strain;
            let stress = state.map_or(resolved, |own| {
                resolved.lerp(own.stress.map(f64::from).into(), own.share.into())
            });
            row[0] = link.at_wall(line, DENSITY, state) / 3.0;
            row[1..4].copy_from_slice(&stress.to_array());
        });
        let mut rows = Array2::from_shape_vec((self.links.len(), 4 + 2 * scalars), rows)
            .map_err(|cause| invalid!("{cause}"))?;
        for number in 0..scalars {
            for (n, pair) in
                self.read_scalar(view, number, cells.view(), &states)?.iter().enumerate()
            {
                (rows[[n, 4 + 2 * number]], rows[[n, 5 + 2 * number]]) = (pair[0], pair[1]);
            }
        }
        Ok(rows)
    }

    /// The value and the flux at each point.
    fn read_scalar(
        &self,
        view: &LevelView<'_>,
        number: usize,
        cells: ArrayView2<'_, f64>,
        states: &[WallState],
    ) -> Result<Vec<[f64; 2]>> {
        let (step, scalar) = (&view.step, &view.blocks[0].scalars[number].scalar);
        let inflows = step.scalars[number].boundaries.link_inflows(self.patch)?;
        let inflows = in_order(&self.order, view.partition.ranks().concat(inflows)?);
        let modelled = in_order(&self.order, scalars_at_walls(view, number, &self.elements)?);
        let condition = step.boundaries[self.patch].values.scalar(&scalar.name);
        let pair = |(n, link): (usize, &AxisLink)| {
            let (point, line) = (&self.points[n], cells.slice(s![3 * n..3 * n + 3, ..]));
            let flux = inflows[n] / point.area;
            if let Some(ScalarCondition::Dirichlet(value)) = condition {
                return [value.evaluate(point.at, view.steps() as f64), flux];
            }
            let resolved = link.at_wall(line, DENSITY + 1 + number, None);
            let excess = states.get(n).zip(modelled.get(n)).map_or(0.0, |(state, own)| {
                let [sampled, resistance] = own.map(f64::from);
                f64::from(state.share) * (sampled + resistance * flux - resolved)
            });
            [scalar.reference + resolved + excess, flux]
        };
        Ok(self.links.iter().enumerate().map(pair).collect())
    }
}

/// Rearranges values that come block by block. A wall without a model has none of some kinds.
fn in_order<T: Copy>(order: &[usize], values: Vec<T>) -> Vec<T> {
    order.iter().filter_map(|&n| values.get(n).copied()).collect()
}

impl AxisLink {
    fn new(finder: LinkFinder<'_>, link: &CutLink) -> Self {
        let (map, step, met) = (finder.map, finder.velocity(link.direction), link.intersection);
        let is_open = |&n: &i32| map.is_open(map.grid.wrapped(link.cell + n * step), step);
        Self {
            fraction: met.fraction,
            cell: link.cell.into(),
            step: step.into(),
            normal: met.normal.into(),
            share: met.share,
            cells: 1 + (0..2).take_while(is_open).count() as u64,
        }
    }

    fn cosine(&self) -> f64 {
        f64::from(IVec3::from(self.step).as_vec3().dot(self.normal.into())).max(LEAST_COSINE)
    }

    /// Extrapolates a column of the line's cells to the wall. A parabola would magnify the noise of
    /// a turbulent layer, so a wall model gets a straight line.
    fn at_wall(&self, line: ArrayView2<'_, f64>, column: usize, state: Option<&WallState>) -> f64 {
        let ([a, b, c], q) = ([0, 1, 2].map(|n| line[[n, column]]), self.fraction);
        let curved = if self.cells == 3 { 1.0 - state.map_or(0.0, |own| own.share) } else { 0.0 };
        a + q * (a - b) + f64::from(curved) * q * (q + 1.0) / 2.0 * (a - 2.0 * b + c)
    }

    /// Twice the tangential strain rate on the wall, which has the velocity `wall` near the point
    /// `at`.
    fn shear_rate(
        &self,
        line: ArrayView2<'_, f64>,
        at: DVec3,
        wall: impl Fn(DVec3) -> DVec3,
    ) -> DVec3 {
        let (own, q) = (wall(at), self.fraction.max(1e-6));
        let [a, b, c] = [0, 1, 2].map(|n| DVec3::from([0, 1, 2].map(|k| line[[n, k]])) - own);
        // These are the slopes of parabolas through the wall and two cells. The first cell counts
        // for less the nearer it is to the wall, where its small velocity is least exact.
        let slope = |near: DVec3, far: DVec3, q: f64| near * (q + 1.0) / q - far * q / (q + 1.0);
        let along = match self.cells {
            1 => a / q,
            2 => (b / (q + 1.0)).lerp(slope(a, b, q), q.min(1.0)),
            _ => slope(b, c, q + 1.0).lerp(slope(a, b, q), q.min(1.0)),
        };
        // A wall that turns as a rigid body has a gradient of the velocity, and no strain.
        let differences = DVec3::AXES.map(|axis| wall(at + axis / 2.0) - wall(at - axis / 2.0));
        let gradient = DMat3::from_cols_array_2d(&differences.map(Into::into));
        let gradient = if gradient.is_finite() { gradient } else { DMat3::ZERO };
        let (normal, step) =
            (DVec3::from(self.normal.map(f64::from)), IVec3::from(self.step).as_dvec3());
        let relative = (along - gradient * step) / self.cosine();
        (relative + (gradient + gradient.transpose()) * normal).reject_from_normalized(normal)
    }
}

impl std::fmt::Debug for WallProbe {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "WallProbe({} points)", self.points.len())
    }
}
