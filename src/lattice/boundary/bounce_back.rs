//! Linear interpolated bounce-back: the weights with which a wall or an inlet returns a population.
//!
//! In a steady flow each rule holds `e + δ n₊ − (τ₋ − ½ − γ) n₋` at the boundary's value. Here `e`
//! is the odd equilibrium along the link, `δ` is the share of the link in the fluid, and `n₊` and
//! `n₋` are the even and odd changes in a collision. `n₋` grows with the viscosity and with the
//! gradient of u². The analysis is that of Ginzburg, Verhaeghe and d'Humières, Commun. Comput.
//! Phys. 3, 427 (2008).

/// While the relaxation time less ½ is below this, TRT uses Bouzidi's rule, which is the stablest.
/// At longer times the wall stays where that rule puts it at this value.
const BOUZIDI_TIME: f64 = 0.025;

/// Beside an opening, which extrapolates, the central rule diverges from a relaxation time of about
/// 3 on. There γ rises to this share of Bouzidi's by that time, which slightly moves the wall in
/// one layer of cells.
const AT_OPENING: f64 = 0.3;

/// The factors of the outgoing population, of one other population, and of the boundary's state.
pub type LinkFactors = [f64; 3];

/// The rule of Bouzidi, Firdaouss and Lallemand, Phys. Fluids 13, 3452 (2001), with γ = −|δ − ½|. A
/// `sign` of −1 gives anti-bounce-back.
pub fn bouzidi(fraction: f64, sign: f64) -> LinkFactors {
    match 2.0 * fraction {
        near if near < 1.0 => [sign * near, sign * (1.0 - near), 1.0],
        far => [sign / far, 1.0 - 1.0 / far, 1.0 / far],
    }
}

/// The share of Bouzidi's γ that keeps the wall in its place at this relaxation time.
pub fn bouzidi_share(tau: f64) -> f64 {
    (BOUZIDI_TIME / (tau - 0.5)).min(1.0)
}

/// The rule whose wall does not move with the relaxation time `tau`. It returns `None` where that
/// rule is Bouzidi's.
///
/// Its γ falls as 1 / (τ − ½), toward the central linear interpolation (CLI), in which γ is zero.
/// The other population is the one upstream of the outgoing one, and the cell's own population
/// takes the weight that those two leave of 1.
pub fn parametrized(fraction: f64, tau: f64, is_at_opening: bool) -> Option<LinkFactors> {
    let least = if is_at_opening { AT_OPENING * ((tau - 1.0) / 2.0).min(1.0) } else { 0.0 };
    let share = bouzidi_share(tau).max(least);
    let gamma = -share * (fraction - 0.5).abs();
    let alpha = 2.0 / (0.5 + fraction - gamma);
    (share < 1.0 && fraction != 0.5).then_some([
        1.0 + alpha * gamma,
        1.0 - alpha * fraction,
        alpha / 2.0,
    ])
}

/// The rule for an inlet, which removes a `share` of the term in `n₋`. With a long odd relaxation
/// time, that term drives the fluid toward the fastest part of the profile.
///
/// The weight that is left of 1 goes to the cell's own population less twice its odd equilibrium,
/// which passes no mass through the face. As `odd_tau` nears 1, a collision leaves little of `n₋`
/// to read, so the factor is limited to `most` before it magnifies rounding errors.
pub fn inlet(odd_tau: f64, share: f64, most: f64) -> LinkFactors {
    [1.0 - share * ((odd_tau - 0.5) / (odd_tau - 1.0)).clamp(-most, most), 0.0, 1.0]
}
