//! Linear bounce-back: the weights with which a wall or an inlet returns a population.
//!
//! In a steady flow each rule holds `e + δ n₊ − (τ₋ − ½ − γ) n₋` at the boundary's value. Here `e` is
//! the odd equilibrium along the link, `δ` the share of the link in the fluid, and `n₊` and `n₋` the
//! even and odd changes in a collision. `n₋` grows with the viscosity and with the gradient of u².
//! The analysis is that of Ginzburg, Verhaeghe and d'Humières, Commun. Comput. Phys. 3, 427 (2008).

/// Up to this relaxation time less ½, TRT has Bouzidi's rule, which is the stablest. Above it the
/// wall stays where that rule has it here.
const BOUZIDI_TIME: f64 = 0.025;

/// Beside an opening, which extrapolates, the central rule diverges from a relaxation time of about
/// 3 on. There γ grows to this share of Bouzidi's by then, which moves the wall of one layer a little.
const AT_OPENING: f64 = 0.3;

/// The factors of the population that was sent, of one other, and of the boundary's state.
pub(super) type Factors = [f64; 3];

/// The rule of Bouzidi, Firdaouss and Lallemand, Phys. Fluids 13, 3452 (2001), with γ = −|δ − ½|.
/// `sign` is −1 where the population is to return negated.
pub(super) fn bouzidi(fraction: f64, sign: f64) -> Factors {
    match 2.0 * fraction {
        near if near < 1.0 => [sign * near, sign * (1.0 - near), 1.0],
        far => [sign / far, 1.0 - 1.0 / far, 1.0 / far],
    }
}

/// The rule whose wall does not move with the relaxation time `tau`, unless that is Bouzidi's.
///
/// Its γ falls as 1 / (τ − ½), toward the central linear interpolation (CLI) that has none. The
/// other population is the one that follows the sent one, and the cell's own takes the rest of 1.
pub(super) fn parametrized(fraction: f64, tau: f64, is_at_opening: bool) -> Option<Factors> {
    let least = if is_at_opening { AT_OPENING * ((tau - 1.0) / 2.0).min(1.0) } else { 0.0 };
    let share = (BOUZIDI_TIME / (tau - 0.5)).max(least);
    let gamma = -share * (fraction - 0.5).abs();
    let alpha = 2.0 / (0.5 + fraction - gamma);
    (share < 1.0 && fraction != 0.5).then_some([
        1.0 + alpha * gamma,
        1.0 - alpha * fraction,
        alpha / 2.0,
    ])
}

/// The rule for an inlet without a `share` of the term in `n₋`, which with a long odd relaxation
/// time drives the fluid toward the fastest part of the profile.
///
/// The rest of 1 goes to the cell's own population less twice its odd equilibrium, which passes no
/// mass through the face. As `odd_tau` nears 1 a collision leaves little of `n₋` to read, so the
/// factor stops at `most`, before it magnifies rounding.
pub(super) fn inlet(odd_tau: f64, share: f64, most: f64) -> Factors {
    [1.0 - share * ((odd_tau - 0.5) / (odd_tau - 1.0)).clamp(-most, most), 0.0, 1.0]
}
