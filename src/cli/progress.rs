//! Progress with its rate and the time left: a bar on a terminal, and plain lines elsewhere.

use std::io::{IsTerminal, stderr};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};
use schlieren::case::Progress;

use crate::console::note;

/// Lines come at a tenth of the time so far, within these bounds, so that a log stays short.
const BETWEEN_LINES: [Duration; 2] = [Duration::from_secs(2), Duration::from_secs(60)];

#[derive(Default)]
pub struct Meter {
    stage: Option<Stage>,
    is_bar_only: bool,
}

struct Stage {
    name: &'static str,
    bar: ProgressBar,
    /// When the first report came, and how much was done by then.
    first: (Instant, u64),
    last_line: Option<Instant>,
}

impl Meter {
    /// One that leaves no lines behind.
    pub fn bar_only() -> Self {
        Self { stage: None, is_bar_only: true }
    }

    pub fn show(&mut self, progress: &Progress) {
        self.stage.take_if(|stage| stage.name != progress.stage);
        let stage = self.stage.get_or_insert_with(|| Stage::new(progress));
        let (elapsed, done) = (stage.first.0.elapsed(), progress.done);
        let mut words = match progress.total {
            Some(total) => {
                format!("{:3.0} %, {}", (100.0 * done as f64 / total as f64).floor(), progress.rate)
            }
            None => format!("step {done}, {}", progress.rate),
        };
        if let Some(total) = progress.total.filter(|&total| stage.first.1 < done && done < total) {
            let left =
                elapsed.as_secs_f64() * (total - done) as f64 / (done - stage.first.1) as f64;
            let left = left.ceil() as u64;
            words += &format!(", {}:{:02}:{:02} left", left / 3600, left / 60 % 60, left % 60);
        }
        let since_line = stage.last_line.unwrap_or(stage.first.0).elapsed();
        if !stage.bar.is_hidden() {
            progress.total.into_iter().for_each(|total| stage.bar.set_length(total));
            stage.bar.set_position(done);
            stage.bar.set_message(words);
        } else if !self.is_bar_only
            && (since_line >= (elapsed / 10).clamp(BETWEEN_LINES[0], BETWEEN_LINES[1])
                || progress.total == Some(done))
        {
            note(format_args!("{}: {words}", stage.name));
            stage.last_line = Some(Instant::now());
        }
    }

    /// Takes the bar away while something else is printed.
    pub fn pause(&self, print: impl FnOnce()) {
        match &self.stage {
            Some(stage) => stage.bar.suspend(print),
            None => print(),
        }
    }
}

impl Stage {
    fn new(progress: &Progress) -> Self {
        let target = if stderr().is_terminal() {
            ProgressDrawTarget::stderr()
        } else {
            ProgressDrawTarget::hidden()
        };
        let template = if progress.total.is_some() {
            "{prefix} {bar:24} {wide_msg}"
        } else {
            "{prefix} {spinner} {wide_msg}"
        };
        let style =
            ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
        let bar = ProgressBar::with_draw_target(progress.total, target).with_style(style);
        let bar = bar.with_prefix(progress.stage).with_finish(ProgressFinish::AndClear);
        Self { name: progress.stage, bar, first: (Instant::now(), progress.done), last_line: None }
    }
}
