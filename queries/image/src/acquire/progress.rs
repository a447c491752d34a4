//! Telling the user about the slow first steps.

use std::io::{IsTerminal, Write};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

/// Where the progress of an installation or export is shown.
#[derive(Clone, Copy, Debug, Default)]
pub enum Progress {
    /// A bar on a terminal, otherwise one line on stderr.
    #[default]
    Stderr,
    Hidden,
    /// Called with the task and the percentage done, last with 100.
    Callback(fn(&str, u32)),
}

/// Ends when dropped.
pub(super) struct Task {
    title: String,
    progress: Progress,
    bar: Option<ProgressBar>,
}

impl Progress {
    /// A line that stays on the screen.
    pub(super) fn say(self, message: &str) {
        if let Self::Stderr = self {
            // A closed stderr is no reason to stop.
            _ = writeln!(std::io::stderr(), "{message}");
        }
    }

    pub(super) fn start(self, title: String, is_measured: bool) -> Task {
        let bar = (matches!(self, Self::Stderr) && std::io::stderr().is_terminal()).then(|| {
            let template = if is_measured { "{msg} [{bar:30}] {elapsed}" } else { "{msg} {spinner} {elapsed}" };
            let style = ProgressStyle::with_template(template).expect("the template is valid").progress_chars("=> ");
            let bar = ProgressBar::new(100).with_style(style).with_message(title.clone());
            bar.enable_steady_tick(Duration::from_millis(100));
            bar
        });
        if bar.is_none() {
            self.say(&title);
        }
        let task = Task { title, progress: self, bar };
        task.report(0);
        task
    }
}

impl Task {
    pub(super) fn report(&self, percent: u32) {
        if let Some(bar) = &self.bar {
            bar.set_position(percent.into());
        }
        if let Progress::Callback(callback) = self.progress {
            callback(&self.title, percent);
        }
    }
}

impl Drop for Task {
    fn drop(&mut self) {
        self.report(100);
        if let Some(bar) = &self.bar {
            bar.finish_and_clear();
        }
    }
}
