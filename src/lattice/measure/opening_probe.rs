//! The mean pressure and the mean scalars over an opening or an open face.

use std::sync::Weak;

use glam::{DVec3, IVec3};

use super::moments::CellList;
use super::prescribed::DENSITY;
use crate::error::{Result, require};
use crate::lattice::boundary::ScalarCondition;
use crate::lattice::geometry::LinkFinder;
use crate::lattice::step::{LevelView, TaskId};

/// The means over an opening, in lattice units.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct OpeningMeans {
    /// The pressure, weighted by area.
    pub pressure: f64,
    /// Each scalar, weighted by the speed through the opening, or by area if nothing flows.
    pub scalars: Vec<f64>,
}

/// An opening that is read again and again. Made by
/// [`Lattice::opening_probe`](crate::lattice::Lattice::opening_probe).
pub struct OpeningProbe {
    levels: Vec<LevelOpening>,
    made_for: Weak<()>,
}

/// The links along the axes, which tile the opening as seen along each.
struct LevelOpening {
    patch: usize,
    /// The cell of each link, and the step away from the opening.
    links: Vec<[[i32; 3]; 2]>,
    /// Each link's cell, and the next one if that is fluid.
    cells: CellList,
}

impl OpeningProbe {
    pub(in crate::lattice) fn new(levels: &[LevelView<'_>], task: TaskId) -> Result<Self> {
        let is_open = |own: &crate::lattice::geometry::Patch| {
            own.task == task.0 && !own.topology.is_impermeable
        };
        let patch = levels[0].map().patches.iter().position(is_open);
        require!(patch.is_some(), "no fluid passes through the boundary of {task}");
        let all = levels.iter().map(|view| LevelOpening::new(view, patch.unwrap_or_default()));
        Ok(Self {
            levels: all.collect::<Result<_>>()?,
            made_for: levels[0].tasks.boundary_revision(),
        })
    }

    /// The means are NaN if no fluid touches the opening.
    pub(in crate::lattice) fn read(&self, levels: &[LevelView<'_>]) -> Result<OpeningMeans> {
        levels[0].tasks.require_revision(&self.made_for)?;
        let scalars = &levels[0].blocks[0].scalars;
        let (mut area, mut flow, mut pressure) = (0.0, 0.0, 0.0);
        let mut sums = vec![[0.0; 2]; scalars.len()];
        for (own, view) in self.levels.iter().zip(levels) {
            let (rows, map) = (own.cells.read(view)?, view.map());
            let (unit, values) = (
                view.frame().measure(view.dimensions() - 1),
                &view.step.boundaries[own.patch].values,
            );
            for (n, [cell, step]) in own.links.iter().enumerate() {
                let (first, next, step) =
                    (rows.row(2 * n), rows.row(2 * n + 1), IVec3::from(*step).as_dvec3());
                let cosine =
                    map.patches[own.patch].opening.as_ref().map_or(1.0, |own| own.normal.dot(step));
                let speed = step.dot(DVec3::new(first[0], first[1], first[2])).abs();
                (area, flow) = (area + unit * cosine, flow + unit * speed);
                pressure += unit * cosine * (1.5 * first[DENSITY] - 0.5 * next[DENSITY]) / 3.0;
                for ((sum, lattice), stored) in
                    sums.iter_mut().zip(scalars).zip(first.iter().skip(DENSITY + 1))
                {
                    let value = match values.scalar(&lattice.scalar.name) {
                        Some(ScalarCondition::Dirichlet(given)) => {
                            let middle = map.grid.centre((*cell).into()) - step / 2.0;
                            given.evaluate(middle.into(), view.steps() as f64)
                        }
                        Some(ScalarCondition::Neumann(_) | ScalarCondition::Conjugate(_))
                        | None => lattice.scalar.reference + stored,
                    };
                    *sum = [sum[0] + unit * speed * value, sum[1] + unit * cosine * value];
                }
            }
        }
        let mean =
            |[by_flow, by_area]: [f64; 2]| if flow > 0.0 { by_flow / flow } else { by_area / area };
        Ok(OpeningMeans {
            pressure: pressure / area,
            scalars: sums.into_iter().map(mean).collect(),
        })
    }
}

impl LevelOpening {
    fn new(view: &LevelView<'_>, patch: usize) -> Result<Self> {
        let map = view.map();
        let finder = LinkFinder { map, descriptor: &view.blocks[0].layout().descriptor };
        let all = view.step.topology.classifications.iter().flat_map(|own| &own.links);
        let own = all
            .filter(|link| link.intersection.boundary == patch && !map.level.is_overlap(link.cell));
        let links = own.map(|link| [link.cell, finder.velocity(link.direction)]);
        let links =
            links.filter(|link| link[1].length_squared() == 1).map(|link| link.map(Into::into));
        let mut links: Vec<[[i32; 3]; 2]> = view.partition.ranks().concat(links.collect())?;
        links.sort_unstable();
        let cells = links.iter().flat_map(|link| {
            let [cell, step] = link.map(IVec3::from);
            [cell, if map.is_open(cell, step) { map.grid.wrapped(cell + step) } else { cell }]
        });
        Ok(Self { patch, cells: CellList::new(view.blocks, cells.collect())?, links })
    }
}

impl std::fmt::Debug for OpeningProbe {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            f,
            "OpeningProbe({} links)",
            self.levels.iter().map(|own| own.links.len()).sum::<usize>()
        )
    }
}
