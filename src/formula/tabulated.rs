//! Makes a formula of rows in time.

use std::sync::Arc;

use super::Formula;
use super::table::Table;
use super::term::{TIME, Term};
use crate::error::{Result, require};
use crate::io::limits::TIME_TABLE_ROWS;

impl Formula {
    /// Interpolates linearly between rows of a time and a value. Before the first row and after the
    /// last it keeps their values.
    ///
    /// ```
    /// let rise = schlieren::Formula::table(&[[1.0, 10.0], [3.0, 20.0]])?;
    /// assert_eq!([0.0, 2.0, 9.0].map(|t| rise.evaluate([0.0; 3], t)), [10.0, 15.0, 20.0]);
    /// # Ok::<(), schlieren::Error>(())
    /// ```
    pub fn table(rows: &[[f64; 2]]) -> Result<Self> {
        Self::of_rows(check(rows)?, false)
    }

    /// The same, but the rows repeat with a period. If that is longer than they are, the last row is
    /// joined to the first of the next period.
    pub fn repeating_table(rows: &[[f64; 2]], period: f64) -> Result<Self> {
        let ([start, first], [end, _]) = (check(rows)?[0], rows[rows.len() - 1]);
        // The difference of two decimals is rounded.
        let slack = 1e-9 * (end - start);
        require!(
            period.is_finite() && period >= end - start - slack,
            "the rows last {}, which is longer than their period of {period}",
            end - start
        );
        let closing = (period > end - start + slack).then_some([start + period, first]);
        Self::of_rows(&Vec::from_iter(rows.iter().copied().chain(closing)), true)
    }

    fn of_rows(rows: &[[f64; 2]], repeats: bool) -> Result<Self> {
        let start = rows[0][0];
        let (times, values): (Vec<f64>, _) =
            rows.iter().map(|&[time, value]| (time - start, value)).unzip();
        // Interpolation divides by these differences.
        require!(
            times.array_windows().all(|[first, next]| (next - first).is_normal()),
            "counted from the first time, {start:?}, its times cannot be told apart"
        );
        let since = Term::Variable(TIME).scaled(1.0, -start);
        Ok(Self(Term::Table(Arc::new(Table { times, values, repeats }), Box::new(since))))
    }
}

fn check(rows: &[[f64; 2]]) -> Result<&[[f64; 2]]> {
    require!(
        (2..=TIME_TABLE_ROWS).contains(&rows.len()),
        "a table in time has from 2 to {TIME_TABLE_ROWS} rows, not {}",
        rows.len()
    );
    for (n, &[time, value]) in rows.iter().enumerate() {
        require!(time.is_finite() && value.is_finite(), "row {} is not finite", n + 1);
        require!(
            n == 0 || time > rows[n - 1][0],
            "the times must rise, and row {} has {time} after {}",
            n + 1,
            rows[n - 1][0]
        );
    }
    Ok(rows)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_period_joins_the_last_row_to_the_first() {
        let rows = [[1.0, 0.0], [2.0, 4.0]];
        let at = |period, t| Formula::repeating_table(&rows, period).unwrap().evaluate([0.0; 3], t);
        assert_eq!([at(1.0, 5.25), at(3.0, 6.0), at(3.0, 0.5)], [1.0, 2.0, 1.0]);
        assert!(Formula::repeating_table(&rows, 0.9).is_err());
    }

    #[test]
    fn times_that_rounding_would_merge_are_refused() {
        assert!(Formula::table(&[[-1e30, 0.0], [0.0, 1.0], [1.0, 2.0]]).is_err());
        assert!(Formula::table(&[[-1e308, 0.0], [1e308, 1.0]]).is_err());
    }

    #[test]
    fn a_table_is_steady_only_after_its_last_change() {
        let rows = [[0.0, 0.0], [1.0, 2.0], [20.0, 2.0]];
        let from =
            |own: &Formula, t| own.is_steady_in([[0.0; 2], [0.0; 2], [0.0; 2], [t, 1e9]], 0.0);
        let (once, again) = (Formula::table(&rows), Formula::repeating_table(&rows, 20.0));
        let (once, again) = (once.unwrap(), again.unwrap());
        assert_eq!([from(&once, 0.9), from(&once, 1.0), from(&again, 99.0)], [false, true, false]);
    }
}
