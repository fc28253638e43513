//! The force of the fluid on each boundary, and what passes through it.

use glam::DVec3;

use crate::error::{Result, invalid};
use crate::lattice::step::{LevelView, TaskId};

/// The exchange between the fluid and one boundary in one step, in lattice units.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Load {
    /// The force on the boundary, from the shear and from the pressure's difference from 0.
    pub force: [f64; 3],
    /// The volume that enters the fluid.
    pub inflow: f64,
    /// How much of each scalar enters, by diffusion and with the flow.
    pub scalar_inflows: Vec<f64>,
    /// The wetted area.
    pub area: f64,
    /// The torque about the origin.
    torque: DVec3,
}

impl Load {
    /// The torque on the boundary about a point.
    pub fn torque(&self, about: [f64; 3]) -> [f64; 3] {
        (self.torque - DVec3::from(about).cross(self.force.into())).into()
    }
}

/// The [`Load`] of each task. It is zero for a task that is not a boundary.
#[derive(Clone, Debug, PartialEq)]
pub struct Loads(Vec<Load>);

impl Loads {
    /// The load on a task's boundary.
    pub fn on(&self, task: TaskId) -> Result<&Load> {
        self.0.get(task.0).ok_or(invalid!("the task is not among those that were measured"))
    }

    /// Measures the next step's exchange at every boundary, on the levels that are wanted.
    pub(in crate::lattice) fn measure(
        levels: &[LevelView<'_>],
        is_wanted: impl Fn(&LevelView<'_>) -> bool,
    ) -> Result<Self> {
        let scalar_inflows = vec![0.0; levels[0].blocks[0].scalars.len()];
        let mut loads =
            Self(vec![Load { scalar_inflows, ..Load::default() }; levels[0].tasks.count()]);
        levels
            .iter()
            .filter(|view| is_wanted(view))
            .try_for_each(|view| loads.add(view))
            .map(|()| loads)
    }

    /// Adds the share of one level. A load per area is the same in the units of all levels.
    fn add(&mut self, view: &LevelView<'_>) -> Result<()> {
        let (step, map, scalars) = (&view.step, view.map(), &view.blocks[0].scalars);
        step.wall_model.run(1)?;
        let fluid = step.fluid_boundaries.measure()?;
        let of_scalars = step.scalars.iter().map(|own| own.boundaries.measure());
        let of_scalars = of_scalars.collect::<Result<Vec<_>>>()?;
        view.gather().sync()?;
        let (frame, area) = (view.frame(), view.frame().measure(view.dimensions() - 1));
        for (index, patch) in map.patches.iter().enumerate() {
            let [inflow, fx, fy, fz, tx, ty, tz] = fluid[index].map(|own| own * area);
            let (load, force) = (&mut self.0[patch.task], DVec3::new(fx, fy, fz));
            let corner = frame.point_to_coarsest(map.grid.centre(patch.corner()));
            load.force = (DVec3::from(load.force) + force).into();
            load.torque += DVec3::new(tx, ty, tz) / frame.ratio() + corner.cross(force);
            load.inflow += inflow;
            load.area += step.topology.areas[index] * area;
            // A scalar's lattice carries only its difference from the reference.
            let through = if patch.topology.is_impermeable { 0.0 } else { inflow };
            for (n, own) in scalars.iter().enumerate() {
                load.scalar_inflows[n] +=
                    of_scalars[n][index][0] * area + own.scalar.reference * through;
            }
        }
        Ok(())
    }
}
