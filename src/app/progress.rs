//! A progress bar that appears only once work has turned out to be long.

use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::view::figures::significant;

const PATIENCE: Duration = Duration::from_millis(400);

pub struct Task {
    host: Arc<dyn Monitor + Send>,
    /// `None` where nobody is watching.
    label: Option<String>,
    began: Instant,
    bar: OnceLock<ProgressBar>,
}

impl Task {
    pub fn new(host: Arc<dyn Monitor + Send>, label: Option<&str>) -> Task {
        Task { host, label: label.map(str::to_owned), began: Instant::now(), bar: OnceLock::new() }
    }
}

impl Monitor for Task {
    fn should_stop(&self) -> bool {
        self.host.should_stop()
    }

    fn memory_budget(&self) -> f64 {
        self.host.memory_budget()
    }

    fn reserve(&self, bytes: f64) -> Result<(), Halt> {
        self.host.reserve(bytes)
    }

    fn report(&self, done: usize, total: usize, figure: Option<(&str, f64)>) {
        let Some(label) = self.label.as_ref().filter(|_| self.began.elapsed() > PATIENCE) else {
            return;
        };
        let bar = self.bar.get_or_init(|| {
            let style =
                ProgressStyle::with_template("{prefix} {bar:30} {percent:>3}% {elapsed} {msg}");
            ProgressBar::new(0)
                .with_style(style.expect("the template is valid"))
                .with_prefix(label.clone())
                .with_elapsed(PATIENCE)
        });
        if let Some((name, value)) = figure {
            bar.set_message(format!("{name} {}", significant(value, 4)));
        }
        if bar.length() != Some(total as u64) {
            bar.set_length(total as u64);
        }
        bar.set_position(done as u64);
    }
}

impl Drop for Task {
    fn drop(&mut self) {
        self.bar.get().inspect(|bar| bar.finish_and_clear());
    }
}
