//! Compressibility errors. The lattice's fluid is weakly compressible: its sound travels at `speed`
//! over `mach`, far slower than a real fluid's, and its faces reflect it.

use crate::error::Result;
use crate::setup::flow::{BodySetup, Drive, FlowSetup, Forcing, OpeningSetup};
use crate::setup::{Location, require_at};
use crate::simulation::log::Log;
use crate::text::{figure, significant};

/// The errors go as the square of the Mach number, and reach about a tenth here.
const HIGHEST_MACH: f64 = 0.3;
/// The largest accepted pressure difference, as a fraction of the lattice's reference pressure of
/// 1/3.
const LARGEST_PRESSURE: f64 = 0.1;
/// The phase of a forcing may advance by this many radians while sound crosses the domain. This is
/// the Helmholtz number kL, and in a duct the pressure is too high by tan(kL) / kL, here 1.4 %.
const HIGHEST_HELMHOLTZ: f64 = 0.2;
/// A non-reflecting outlet settles so slowly that it has the inertia of a duct of this many domains'
/// lengths.
const OUTFLOW_LENGTHS: f64 = 3.3;
/// That inertia may add this share to the frictional pressure drop.
const MOST_INERTIA: f64 = 0.02;

pub(super) fn advise_on_mach(flow: &FlowSetup, log: &mut Log<'_>) {
    if flow.mach > HIGHEST_MACH {
        log.warn(format_args!(
            "Mach {} on the lattice makes the fluid compressible; lower `flow.mach` to 0.1",
            figure(flow.mach)
        ));
    }
}

pub(super) fn advise_on_bodies(flow: &FlowSetup, log: &mut Log<'_>) {
    for body in &flow.bodies {
        advise_on_speed(flow, &body.location, speed_of(flow, body), log);
    }
}

fn advise_on_speed(flow: &FlowSetup, location: &Location, speed: f64, log: &mut Log<'_>) {
    if speed > 1.05 * flow.speed {
        let (speed, mach) = (figure(speed), figure(flow.mach * speed / flow.speed));
        log.warn(format_args!("{location}: it reaches {speed} m/s, Mach {mach} on the lattice; raise `flow.speed` to that"));
    }
}

pub(in crate::simulation::flow) fn require_subsonic_bodies<'a>(
    flow: &FlowSetup,
    bodies: impl Iterator<Item = &'a BodySetup>,
) -> Result<()> {
    for body in bodies {
        let speed = speed_of(flow, body);
        require_at!(
            body,
            speed.is_finite(),
            "a formula of its `motion` or its `spin` is not finite at some time of the run"
        );
        require_at!(
            body,
            speed < flow.speed_of_sound(),
            "{} m/s is supersonic on the lattice; set `flow.speed` to the highest speed",
            figure(speed)
        );
    }
    Ok(())
}

fn speed_of(flow: &FlowSetup, body: &BodySetup) -> f64 {
    body.known_speed(&flow.grid, flow.stop.last_step().unwrap_or(flow.flow_through_steps() as u64))
}

/// Refuses the values under which a flow diverges at once, which would lose its state.
pub(in crate::simulation::flow) fn require_bearable(
    flow: &FlowSetup,
    wetted: &[Vec<[f64; 3]>],
) -> Result<()> {
    require_subsonic_bodies(flow, flow.bodies.iter())?;
    require_subsonic_openings(flow)?;
    for (face, wetted) in flow.faces.iter().zip(wetted) {
        let top =
            face.top_pressure(&flow.grid, &face.samples(&flow.grid, wetted, flow.stop.last_step()));
        require_at!(
            face,
            3.0 * top < flow.grid.scales.pressure(),
            "its pressure is {} Pa away from the flow's {} Pa, which would double or empty the cells",
            figure(top),
            figure(flow.grid.scales.reference_pressure())
        );
    }
    Ok(())
}

pub(in crate::simulation::flow) fn require_subsonic_openings(flow: &FlowSetup) -> Result<()> {
    for opening in &flow.openings {
        let speed = top_speed(flow, opening);
        require_at!(
            opening,
            speed < flow.speed_of_sound(),
            "{} m/s at its centre is supersonic on the lattice; set `flow.speed` to the highest speed",
            figure(speed)
        );
    }
    Ok(())
}

pub(super) fn advise_on_faces(flow: &FlowSetup, wetted: &[Vec<[f64; 3]>], log: &mut Log<'_>) {
    for (face, wetted) in flow.faces.iter().zip(wetted) {
        let samples = face.samples(&flow.grid, wetted, flow.stop.last_step());
        let location = &face.location;
        advise_on_speed(flow, location, face.top_speed(&samples), log);
        let share = 3.0 * face.top_pressure(&flow.grid, &samples) / flow.grid.scales.pressure();
        if share > LARGEST_PRESSURE {
            let percent = significant(100.0 * share, 2);
            log.warn(format_args!(
                "{location}: its pressure compresses the fluid by {percent} %; lower `flow.mach`"
            ));
        }
    }
    for opening in &flow.openings {
        advise_on_speed(flow, &opening.location, top_speed(flow, opening), log);
    }
    let is_held = flow.has_pressure_face() || flow.outlets().next().is_some();
    if !is_held && inflow_is_unbalanced(flow, wetted) {
        let (what, remedy) = if flow.openings.is_empty() {
            ("faces' velocities", "a `pressure` face")
        } else {
            ("inflows", "a `pressure` opening")
        };
        log.warn(format_args!("the {what} do not balance and none holds a pressure, so the pressure will drift; make the outlet {remedy}"));
    }
}

/// The highest speed that an opening prescribes at its centre during the run.
fn top_speed(flow: &FlowSetup, opening: &OpeningSetup) -> f64 {
    const SAMPLES: u32 = 4001;
    let run = flow.grid.time(flow.stop.last_step().unwrap_or(flow.long_run()));
    let times = (0..=SAMPLES).map(|n| run * f64::from(n) / f64::from(SAMPLES));
    times.filter_map(|time| opening.speed_at(&flow.grid, time)).map(f64::abs).fold(0.0, f64::max)
}

fn inflow_is_unbalanced(flow: &FlowSetup, wetted: &[Vec<[f64; 3]>]) -> bool {
    let time = flow.grid.time(flow.stop.last_step().unwrap_or(0));
    let inflows = flow.faces.iter().zip(wetted).filter_map(|(face, points)| {
        let normal = face.velocity.get(face.face.axis())?;
        let sum = points.iter().map(|&at| normal.evaluate(at, time)).sum::<f64>();
        Some(if face.face.is_upper() { -sum } else { sum })
    });
    let openings = flow.openings.iter().filter_map(|own| match &own.drive {
        Drive::FlowRate(rate, _) => Some(rate.evaluate([0.0; 3], time) / flow.grid.cell_area()),
        Drive::Velocity(_) | Drive::Pressure(..) => {
            Some(own.speed_at(&flow.grid, time)? * own.site.area(flow.grid.dimensions()))
        }
    });
    let (net, gross) = inflows
        .chain(openings)
        .fold((0.0, 0.0), |(net, gross): (f64, f64), own| (net + own, gross + own.abs()));
    net.abs() > 0.01 * gross && gross > 1e-6 * flow.speed
}

/// Warns if something prescribed changes too fast for the fluid to be incompressible. `gap` is the
/// mean distance between walls in metres.
pub(super) fn advise_on_forcing(
    flow: &FlowSetup,
    wetted: &[Vec<[f64; 3]>],
    gap: f64,
    log: &mut Log<'_>,
) {
    let forcings = flow.forcings(wetted);
    let too_fast = forcings.iter().filter_map(|forcing| {
        let crossing = forcing.compressed_length(flow)? / flow.speed_of_sound();
        let frequency = forcing.angular_frequency(flow)?;
        let remedies = remedies(flow, forcing, frequency, crossing, gap);
        (!remedies.is_empty()).then_some((forcing, frequency, crossing, remedies))
    });
    let fastest = too_fast.max_by(|a, b| (a.1 * a.2).total_cmp(&(b.1 * b.2)));
    if let Some((forcing, frequency, crossing, remedies)) = fastest {
        log.warn(format_args!(
            "{}: it changes as fast as a sine with a period of {} s, and the lattice's sound takes {} s to cross the flow, so the pressure will be wrong; {}",
            forcing.location,
            significant(std::f64::consts::TAU / frequency, 2),
            figure(crossing),
            remedies.join(", and ")
        ));
    }
}

fn remedies(
    flow: &FlowSetup,
    forcing: &Forcing<'_>,
    frequency: f64,
    crossing: f64,
    gap: f64,
) -> Vec<String> {
    let mut remedies = Vec::new();
    let inertia = OUTFLOW_LENGTHS * frequency * gap * gap / (12.0 * flow.viscosity);
    let outlet = flow.faces.iter().find(|face| face.kind.is_non_reflecting());
    if let Some(outlet) = outlet.filter(|_| forcing.changes_flow_rate && inertia > MOST_INERTIA) {
        remedies.push(format!(
            "make {} a `pressure` face, since an `{}` takes any change of the flow rate for sound",
            outlet.face, outlet.kind
        ));
    }
    if frequency * crossing > HIGHEST_HELMHOLTZ {
        // A tenth is to spare, so that rounding does not bring the warning back.
        let mach = 0.9 * flow.mach * HIGHEST_HELMHOLTZ / (frequency * crossing);
        remedies.push(format!("lower `flow.mach` to {}", significant(mach, 2)));
    }
    remedies
}

pub(super) fn review_mach(flow: &FlowSetup, speed: f64, log: &mut Log<'_>) {
    let mach = flow.mach * speed / flow.speed;
    if mach > HIGHEST_MACH && flow.mach <= HIGHEST_MACH {
        let (speed, mach) = (figure(speed), figure(mach));
        log.warn(format_args!("the flow reached {speed} m/s, Mach {mach} on the lattice; raise `flow.speed` to that and run again"));
    }
}

/// `pressure` is the mean over the domain without what the outlets have in common, in Pa.
pub(in crate::simulation::flow) fn review_pressure(
    flow: &FlowSetup,
    pressure: f64,
    log: &mut Log<'_>,
) {
    let scales = &flow.grid.scales;
    let share = 3.0 * (pressure - scales.reference_pressure()).abs() / scales.pressure();
    if share > LARGEST_PRESSURE {
        log.warn(format_args!(
            "the mean pressure compresses the fluid by {} %; check that each inlet has a way to an outlet, or lower `flow.mach`",
            significant(100.0 * share, 2)
        ));
    }
}
