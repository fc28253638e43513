//! Forcing that is too fast for sound. The lattice's fluid is weakly compressible: its sound travels at `speed`
//! over `mach`, far slower than a real fluid's, and its faces reflect it.

use super::Flow;
use super::forcing::Forcing;
use crate::case::report::Report;
use crate::text::{figure, significant};

/// A forcing may turn by this many radians while sound crosses the domain. This is the Helmholtz
/// number kL, and in a duct the pressure is too high by tan(kL) / kL, here 1.4 %.
const HIGHEST_HELMHOLTZ: f64 = 0.2;
/// An outflow settles so slowly that it has the inertia of a duct of this many domains' lengths.
const OUTFLOW_LENGTHS: f64 = 3.3;
/// That inertia may add this share to the pressure that friction takes.
const MOST_INERTIA: f64 = 0.02;

impl Flow {
    /// In m/s.
    pub(super) fn speed_of_sound(&self) -> f64 {
        self.speed / self.mach
    }

    /// Warns if something prescribed changes too fast for the fluid to be incompressible. `gap` is
    /// the mean distance between walls in metres.
    pub(super) fn advise_on_sound(
        &self,
        forcings: &[Forcing<'_>],
        gap: f64,
        report: &mut Report<'_>,
    ) {
        let paced = forcings.iter().filter_map(|own| {
            let length = own.compressed_length(self)?;
            Some((own, own.angular_frequency(self)?, length / self.speed_of_sound()))
        });
        let cures = paced.map(|(forcing, frequency, crossing)| {
            (self.cures(forcing, frequency, crossing, gap), forcing, frequency, crossing)
        });
        let fastest = cures
            .filter(|own| !own.0.is_empty())
            .max_by(|a, b| (a.2 * a.3).total_cmp(&(b.2 * b.3)));
        if let Some((cures, forcing, frequency, crossing)) = fastest {
            report.warn(format_args!(
                "{}: it changes as fast as a sine with a period of {} s, and the lattice's sound takes {} s to cross the flow, so the pressure will be wrong; {}",
                forcing.place,
                significant(std::f64::consts::TAU / frequency, 2),
                figure(crossing),
                cures.join(", and ")
            ));
        }
    }

    fn cures(&self, forcing: &Forcing<'_>, frequency: f64, crossing: f64, gap: f64) -> Vec<String> {
        let mut cures = Vec::new();
        let inertia = OUTFLOW_LENGTHS * frequency * gap * gap / (12.0 * self.viscosity);
        let outflow = self.sides.iter().find(|side| side.kind == "outflow");
        if let Some(side) = outflow.filter(|_| forcing.changes_flow_rate && inertia > MOST_INERTIA)
        {
            cures.push(format!(
                "make {} a `pressure` face, since an `outflow` takes any change of the flow rate for sound",
                side.face
            ));
        }
        if frequency * crossing > HIGHEST_HELMHOLTZ {
            // A tenth is to spare, so that rounding does not bring the warning back.
            let mach = 0.9 * self.mach * HIGHEST_HELMHOLTZ / (frequency * crossing);
            cures.push(format!("lower `flow.mach` to {}", significant(mach, 2)));
        }
        cures
    }
}
