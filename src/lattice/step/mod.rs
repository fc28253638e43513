//! One resolution's state and its time step, made from the tasks that are scheduled on it.

mod contacts;
mod fault;
mod formulas;
mod fusion;
mod initial_state;
mod level;
mod motion;
mod planner;
mod scalar_step;
mod scalar_update;
mod sweeps;
mod tasks;
mod time_step;
mod topology;
mod trial;
mod user_kernel;
mod view;

pub use fault::BoundaryFault;
pub use formulas::CellFormulas;
pub use level::Level;
pub use motion::mass_debt;
#[cfg(test)]
pub use motion::{
    BodyRecord, MovingLink, NearCell, PoseRecord, WallRule, define_bodies, include_fluid_kernels,
};
pub use scalar_step::BALANCE_PERIOD;
#[cfg(test)]
pub use scalar_update::ScalarUpdate;
pub use tasks::{Rule, TaskId, TaskList};
pub use time_step::TimeStep;
pub use topology::LevelTopology;
pub use trial::fastest_tuning;
pub use user_kernel::launch_on_cells;
pub use view::LevelView;
