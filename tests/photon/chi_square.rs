//! Pearson's chi-square test of a sample against the density that it should follow.

pub const DRAWS: usize = 200_000;
const BINS: usize = 50;
/// Chi-square with 49 degrees of freedom exceeds this once in 10,000 times.
const CRITICAL: f64 = 94.6;

fn chi_square(shares: impl Iterator<Item = f64>) -> f64 {
    let mut counts = [0.0; BINS];
    shares.for_each(|share| counts[((share * BINS as f64) as usize).min(BINS - 1)] += 1.0);
    let expected = counts.iter().sum::<f64>() / BINS as f64;
    counts.iter().map(|count| (count - expected).powi(2) / expected).sum()
}

/// The sample must fit the density. To show the test's power, it must stop fitting once its
/// quantiles are moved by at most 1.4 %.
#[track_caller]
pub fn assert_follows(
    what: &str,
    sample: impl IntoIterator<Item = f64>,
    [from, to]: [f64; 2],
    density: impl Fn(f64) -> f64,
) {
    const STEPS: usize = 100_000;
    let (step, mut sums) = ((to - from) / STEPS as f64, vec![0.0]);
    (0..STEPS).for_each(|n| sums.push(sums[n] + density(from + (n as f64 + 0.5) * step)));
    let share = |value: f64| {
        let at = (value - from) / step;
        assert!((-1.0..=STEPS as f64 + 1.0).contains(&at), "{what}: {value} is out of range");
        let n = (at as usize).min(STEPS - 1);
        (sums[n] + (sums[n + 1] - sums[n]) * (at - n as f64).clamp(0.0, 1.0)) / sums[STEPS]
    };
    let shares: Vec<f64> = sample.into_iter().map(share).collect();
    let fair = chi_square(shares.iter().copied());
    assert!(fair < CRITICAL, "{what}: chi-square is {fair}");
    let biased = chi_square(shares.iter().map(|share| share.powf(1.04)));
    assert!(biased > CRITICAL, "{what}: a planted bias passes, with {biased}");
}

pub fn uniform(_: f64) -> f64 {
    1.0
}

pub fn gaussian(mean: f64, sigma: f64) -> impl Fn(f64) -> f64 {
    move |value| (-0.5 * ((value - mean) / sigma).powi(2)).exp()
}
