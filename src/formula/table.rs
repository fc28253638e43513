//! A table of values in time, which a formula interpolates linearly.

#[derive(Debug, PartialEq)]
pub(super) struct Table {
    /// They rise, and count from the first row.
    pub times: Vec<f64>,
    pub values: Vec<f64>,
    pub repeats: bool,
}

impl Table {
    fn duration(&self) -> f64 {
        self.times[self.times.len() - 1]
    }

    pub fn at(&self, time: f64) -> f64 {
        let (Self { times, values, .. }, end) = (self, self.duration());
        let time = if self.repeats { time.rem_euclid(end) } else { time.clamp(0.0, end) };
        let n = times.partition_point(|&own| own <= time).clamp(1, times.len() - 1);
        let share = (time - times[n - 1]) / (times[n] - times[n - 1]);
        values[n - 1] + share * (values[n] - values[n - 1])
    }

    /// Bounds on its values between two times.
    pub fn range(&self, [from, to]: [f64; 2]) -> [f64; 2] {
        let is_within = |time: f64| (from..to).contains(&time) || (self.repeats && from < to);
        let rows = self.times.iter().zip(&self.values).filter(|row| is_within(*row.0));
        let values = rows.map(|row| *row.1).chain([self.at(from), self.at(to)]);
        values.fold([f64::MAX, f64::MIN], |[low, high], own| [low.min(own), high.max(own)])
    }

    /// What `interpolate_table` in `cl/lattice/model/table.cl` reads.
    pub fn numbers(&self) -> impl Iterator<Item = f64> {
        let head = [self.times.len() as f64, f64::from(self.repeats)];
        head.into_iter().chain(self.times.iter().chain(&self.values).copied())
    }
}
