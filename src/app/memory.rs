//! How much memory one step of a script may ask for.

use sysinfo::System;

/// Half of what the machine, its container or the process's limits allow: a step's result lives
/// beside its inputs and the script's other variables.
pub fn default_budget() -> f64 {
    let mut system = System::new();
    system.refresh_memory();
    let known = [
        Some(system.total_memory()),
        system.cgroup_limits().map(|limits| limits.total_memory),
        process_limit(),
    ];
    known
        .into_iter()
        .flatten()
        .filter(|&bytes| bytes > 0)
        .min()
        .map_or(f64::INFINITY, |bytes| bytes as f64 / 2.0)
}

#[cfg(unix)]
fn process_limit() -> Option<u64> {
    use rustix::process::{Resource, getrlimit};
    [Resource::Data, Resource::As]
        .into_iter()
        .filter_map(|resource| getrlimit(resource).current)
        .min()
}

#[cfg(not(unix))]
fn process_limit() -> Option<u64> {
    None
}
