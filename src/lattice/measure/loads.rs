//! The force of the fluid on each boundary, and what passes through it.

use glam::DVec3;

use crate::error::{Result, invalid};
use crate::lattice::model::Pose;
use crate::lattice::step::{LevelView, TaskId};

/// The exchange between the fluid and one boundary in one step, in lattice units.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Load {
    /// The force on the boundary, from the shear and from the pressure's difference from 0.
    pub force: [f64; 3],
    /// The volume that enters the fluid.
    pub inflow: f64,
    /// How much of each scalar enters, by diffusion and with the flow. What a wall gives to a
    /// solid that conducts is part of it.
    pub scalar_inflows: Vec<f64>,
    /// That part of each.
    pub into_solids: Vec<f64>,
    /// The wetted area.
    pub area: f64,
    /// The work that a body which moves does on the fluid.
    pub work: f64,
    /// The torque about the origin.
    torque: DVec3,
    pose: Option<Pose>,
}

impl Load {
    /// The torque on the boundary about a point.
    pub fn torque(&self, about: [f64; 3]) -> [f64; 3] {
        (self.torque - DVec3::from(about).cross(self.force.into())).into()
    }

    /// Where a point of the body is in the middle of that step.
    pub fn place_of(&self, point: [f64; 3]) -> [f64; 3] {
        self.pose.map_or(point, |own| own.place_of(point.into()).into())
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

    /// Measures the next step's exchange at the boundaries of some tasks, or else of all.
    pub(in crate::lattice) fn measure(
        levels: &[LevelView<'_>],
        tasks: Option<&[TaskId]>,
    ) -> Result<Self> {
        let mut loads = Self::none(&levels[0]);
        for view in levels {
            if tasks.is_none_or(|own| view.step.topology.meets_any(own)) {
                loads.add(view)?;
            }
            loads.add_moving(view)?;
        }
        let (view, is_wanted) =
            (&levels[0], |task| tasks.is_none_or(|own| own.contains(&TaskId(task))));
        for (number, solids) in
            (0..view.step.scalars.len()).filter_map(|n| Some((n, view.solids(n)?)))
        {
            for (task, inflow) in solids.inflows(view.steps() as f64 + 0.5, is_wanted)? {
                loads.0[task].scalar_inflows[number] += inflow;
                loads.0[task].into_solids[number] += inflow;
            }
        }
        Ok(loads)
    }

    /// Each step that the level's log has passed, with the loads of the fluid alone.
    pub(in crate::lattice) fn logged(view: &LevelView<'_>) -> Result<Vec<(u64, Self)>> {
        let rows = view.step.fluid_boundaries.log.as_ref().map(|own| own.finish()).transpose()?;
        let of_row = |(step, fluid): (u64, Vec<_>)| {
            let mut loads = Self::none(view);
            loads.add_fluid(view, &fluid);
            (step, loads)
        };
        Ok(rows.into_iter().flatten().map(of_row).collect())
    }

    fn none(view: &LevelView<'_>) -> Self {
        let scalar_inflows = vec![0.0; view.blocks[0].scalars.len()];
        let none = Load { into_solids: scalar_inflows.clone(), scalar_inflows, ..Load::default() };
        Self(vec![none; view.tasks.count()])
    }

    fn add_moving(&mut self, view: &LevelView<'_>) -> Result<()> {
        let Some(moving) = &view.step.moving else { return Ok(()) };
        let (all, area) = (moving.measure()?, view.frame().measure(view.dimensions() - 1));
        for own in all {
            let (load, force, torque) = (
                &mut self.0[own.task.0],
                own.force * area,
                own.torque * area / view.frame().ratio(),
            );
            load.force = (DVec3::from(load.force) + force).into();
            load.torque += torque + own.middle.cross(force);
            load.work -= force.dot(own.pose.velocity_at(own.middle)) + torque.dot(own.pose.spin);
            load.area += own.area * area;
            load.scalar_inflows
                .iter_mut()
                .zip(own.scalar_inflows)
                .for_each(|(sum, own)| *sum += own * area);
            load.pose.get_or_insert(own.pose);
        }
        view.gather().sync()
    }

    /// Adds the share of one level. A load per area is the same in the units of all levels.
    fn add(&mut self, view: &LevelView<'_>) -> Result<()> {
        let (step, map, scalars) = (&view.step, view.map(), &view.blocks[0].scalars);
        step.wall_model.run(1)?;
        let fluid = step.fluid_boundaries.measure()?;
        let of_scalars = step.scalars.iter().map(|own| own.boundaries.measure());
        let of_scalars = of_scalars.collect::<Result<Vec<_>>>()?;
        view.gather().check_divergence()?;
        self.add_fluid(view, &fluid);
        let area = view.frame().measure(view.dimensions() - 1);
        for (index, patch) in map.patches.iter().enumerate() {
            self.0[patch.task]
                .scalar_inflows
                .iter_mut()
                .zip(&of_scalars)
                .for_each(|(sum, own)| *sum += own[index][0] * area);
        }
        // A scalar's lattice carries only its difference from the reference, and at its own flow rate.
        for index in step.topology.open_patches() {
            for (n, own) in scalars.iter().enumerate() {
                let (through, inflow) = (
                    step.scalars[n].boundaries.throughflow(index, view.partition.ranks())?,
                    fluid[index][0],
                );
                self.0[map.patches[index].task].scalar_inflows[n] += area
                    * (own.scalar.reference * inflow + through.mean * (inflow - through.volume));
            }
        }
        Ok(())
    }

    /// `fluid` has the inflow, the force and the torque at each patch.
    fn add_fluid(&mut self, view: &LevelView<'_>, fluid: &[[f64; 7]]) {
        let (map, frame, area) =
            (view.map(), view.frame(), view.frame().measure(view.dimensions() - 1));
        for (index, patch) in map.patches.iter().enumerate() {
            let [inflow, fx, fy, fz, tx, ty, tz] = fluid[index].map(|own| own * area);
            let (load, force) = (&mut self.0[patch.task], DVec3::new(fx, fy, fz));
            let corner = frame.point_to_coarsest(map.grid.centre(patch.corner()));
            load.force = (DVec3::from(load.force) + force).into();
            load.torque += DVec3::new(tx, ty, tz) / frame.ratio() + corner.cross(force);
            load.inflow += inflow;
            load.area += view.step.topology.areas[index] * area;
        }
    }
}
