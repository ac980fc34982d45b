//! The process that started the kernel, which the kernel must not outlive.

use std::time::{Duration, Instant};

use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessesToUpdate, System};

/// On Windows, a look at one process lists them all.
const BETWEEN_LOOKS: Duration = Duration::from_millis(500);

pub struct Parent {
    process: Pid,
    last_seen: Instant,
}

impl Parent {
    /// The parent, if Jupyter asked the kernel to end with it.
    pub fn to_end_with() -> Option<Parent> {
        std::env::var_os("JPY_PARENT_PID")?;
        Some(Parent { process: living_parent()?, last_seen: Instant::now() })
    }

    pub fn is_running(&mut self) -> bool {
        if self.last_seen.elapsed() < BETWEEN_LOOKS {
            return true;
        }
        self.last_seen = Instant::now();
        living_parent() == Some(self.process)
    }
}

/// An orphan gets another parent on Unix, and on Windows keeps the number of one that is gone.
fn living_parent() -> Option<Pid> {
    let mut system = System::new();
    let mut parent_of = |pid| {
        let wanted = ProcessesToUpdate::Some(&[pid]);
        system.refresh_processes_specifics(wanted, true, ProcessRefreshKind::nothing());
        system.process(pid).map(Process::parent)
    };
    let parent = parent_of(sysinfo::get_current_pid().ok()?)??;
    parent_of(parent).map(|_| parent)
}
