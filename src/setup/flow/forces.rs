//! Force coefficients, and the monitors that record the force on a body.

use std::ops::Range;

use glam::DVec3;

use super::FlowGrid;
use crate::error::{Result, invalid, require};

/// The reference quantities of the drag and lift coefficients and of the Strouhal number, in SI.
///
/// ```
/// use schlieren::simulation::ForceReference;
///
/// // A car of 2 m² and 4 m in air at 30 m/s.
/// let reference = ForceReference::new(1.2, 30.0, 2.0, 4.0)?;
/// assert_eq!(reference.coefficients([270.0, -108.0, 0.0]), [0.25, -0.1]);
/// assert_eq!(reference.strouhal(1.5), 0.2);
/// # Ok::<(), schlieren::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ForceReference {
    pub(crate) speed: f64,
    pub(crate) length: f64,
    /// The dynamic pressure times the area.
    pub(crate) force: f64,
    pub(crate) drag: DVec3,
    pub(crate) lift: DVec3,
}

impl ForceReference {
    /// The drag is along x and the lift along y. In two dimensions the area is that of one metre of
    /// depth.
    pub fn new(density: f64, speed: f64, area: f64, length: f64) -> Result<Self> {
        require!(
            [density, speed, area, length].iter().all(|value| value.is_finite() && *value > 0.0),
            "the reference density, speed, area and length must be positive"
        );
        let force = density * speed * speed / 2.0 * area;
        Ok(Self { speed, length, force, drag: DVec3::X, lift: DVec3::Y })
    }

    /// Sets the directions of the drag and of the lift, which are at a right angle.
    pub fn directions(self, drag: [f64; 3], lift: [f64; 3]) -> Result<Self> {
        let unit = |vector| {
            DVec3::from(vector).try_normalize().ok_or(invalid!("a direction cannot be zero"))
        };
        Self::checked(self.speed, self.length, self.force, [unit(drag)?, unit(lift)?])
    }

    /// The directions are unit vectors.
    pub(crate) fn checked(
        speed: f64,
        length: f64,
        force: f64,
        [drag, lift]: [DVec3; 2],
    ) -> Result<Self> {
        require!(drag.dot(lift).abs() < 1e-3, "`lift` must be at a right angle to `drag`");
        Ok(Self { speed, length, force, drag, lift })
    }

    /// The drag and the lift coefficient of a force.
    pub fn coefficients(&self, force: [f64; 3]) -> [f64; 2] {
        [self.drag, self.lift].map(|direction| DVec3::from(force).dot(direction) / self.force)
    }

    /// The Strouhal number of a frequency in hertz.
    pub fn strouhal(&self, frequency: f64) -> f64 {
        frequency * self.length / self.speed
    }
}

/// Records the force and the torque on a body.
#[derive(Debug)]
pub(crate) struct ForceMonitor {
    /// An index into the flow's bodies.
    pub body: usize,
    /// The body's name as it appears in file names.
    pub file_stem: String,
    /// The point about which the torque is taken, in metres.
    pub center: [f64; 3],
    pub every: u64,
    /// The time that the flow takes to pass the body.
    pub convective_time: f64,
    /// The time from which the statistics are taken.
    pub after: Option<f64>,
    pub reference: Option<ForceReference>,
    /// Whether the body has a `motion`, whose power is recorded.
    pub has_power: bool,
}

impl ForceMonitor {
    pub fn file_name(&self, ending: &str) -> String {
        format!("forces/{}.{ending}", self.file_stem)
    }

    /// The time from which the statistics are taken, in a run that has reached `time`.
    pub fn statistics_start(&self, time: f64) -> f64 {
        self.after.unwrap_or(time / 2.0)
    }

    /// The columns of its time series, except `time`.
    pub fn columns(&self, grid: &FlowGrid) -> Vec<String> {
        let loads: &[&str] = match grid.dimensions() {
            2 => &["fx", "fy", "torque"],
            _ => &["fx", "fy", "fz", "torque_x", "torque_y", "torque_z"],
        };
        let coefficients = self.reference.iter().flat_map(|_| &["cd", "cl"]);
        loads
            .iter()
            .chain(self.has_power.then_some(&"power"))
            .chain(coefficients)
            .map(|&name| name.to_owned())
            .collect()
    }

    /// The columns that are plotted and printed: the coefficients, or else the force.
    pub fn headline_columns(&self, grid: &FlowGrid) -> Range<usize> {
        let count = self.columns(grid).len();
        if self.reference.is_some() { count - 2..count } else { 0..grid.dimensions() }
    }
}
