//! Reads the levels of a lattice: fields, sums over the grid, averages over time, probes, and the loads on
//! boundaries.

mod averages;
mod composite;
mod interpolate;
mod least_squares;
mod loads;
mod moments;
mod opening_probe;
mod output_fields;
mod planes;
mod prescribed;
mod probe;
mod shared_fields;
mod totals;
mod viscosity;
mod wall_probe;
mod wall_states;
mod walls;

pub use averages::TimeAverages;
pub use composite::{LinearField, level_at, sample_levels};
pub use loads::{Load, Loads};
pub use moments::{moments_in, scalar_in};
pub use opening_probe::{OpeningMeans, OpeningProbe};
pub use output_fields::{DerivedField, derived_in};
pub use planes::solid_in;
pub use prescribed::{WallValue, wall_scalar, wall_velocity};
pub use probe::Probe;
pub use shared_fields::SharedFields;
pub use totals::{Energy, energy, means};
pub use viscosity::{ViscosityRange, viscosity_in, viscosity_range};
pub use wall_probe::{WallPoint, WallProbe};
pub use walls::{wall_area, wall_crossing, wall_units};
