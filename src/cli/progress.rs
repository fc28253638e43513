//! Shows progress, rate and remaining time: as a bar on a terminal, and as log lines elsewhere.

use std::io::{IsTerminal, stderr};
use std::time::{Duration, Instant};

use crate::case::Progress;
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};

use crate::cli::console::note;

/// Log lines are a tenth of the elapsed time apart, within these bounds, to keep the log short.
const LOG_INTERVAL: [Duration; 2] = [Duration::from_secs(2), Duration::from_secs(60)];

#[derive(Default)]
pub struct ProgressDisplay {
    stage: Option<Stage>,
    is_bar_only: bool,
}

struct Stage {
    name: &'static str,
    bar: ProgressBar,
    /// The time of the first report and the work done by then, for estimating the remaining time.
    first: (Instant, u64),
    last_line: Option<Instant>,
}

impl ProgressDisplay {
    /// A display that shows the bar on a terminal and writes no log lines.
    pub fn bar_only() -> Self {
        Self { stage: None, is_bar_only: true }
    }

    pub fn show(&mut self, progress: &Progress) {
        self.stage.take_if(|stage| stage.name != progress.stage);
        let stage = self.stage.get_or_insert_with(|| Stage::new(progress));
        let (elapsed, done) = (stage.first.0.elapsed(), progress.done);
        let mut message = match progress.total {
            Some(total) => {
                format!("{:3.0} %, {}", (100.0 * done as f64 / total as f64).floor(), progress.rate)
            }
            None => format!("step {done}, {}", progress.rate),
        };
        if let Some(total) = progress.total.filter(|&total| stage.first.1 < done && done < total) {
            let left =
                elapsed.as_secs_f64() * (total - done) as f64 / (done - stage.first.1) as f64;
            let left = left.ceil() as u64;
            message += &format!(", {}:{:02}:{:02} left", left / 3600, left / 60 % 60, left % 60);
        }
        let since_line = stage.last_line.unwrap_or(stage.first.0).elapsed();
        if !stage.bar.is_hidden() {
            progress.total.into_iter().for_each(|total| stage.bar.set_length(total));
            stage.bar.set_position(done);
            stage.bar.set_message(message);
        } else if !self.is_bar_only
            && (since_line >= (elapsed / 10).clamp(LOG_INTERVAL[0], LOG_INTERVAL[1])
                || progress.total == Some(done))
        {
            note(format_args!("{}: {message}", stage.name));
            stage.last_line = Some(Instant::now());
        }
    }

    /// Hides the bar while `print` writes other output.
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
