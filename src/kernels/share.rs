//! Shares independent jobs among the threads, unless they are too small to be worth it.

use rayon::prelude::*;

/// Below this many arithmetic steps, waking a second thread costs more than it saves.
const PARALLEL_WORK: usize = 1 << 19;

/// Runs every job and keeps the results in the jobs' order. `work` estimates the steps of them all.
pub fn share<J: Send, T: Send, E: Send>(
    jobs: impl Iterator<Item = J>,
    work: usize,
    run: impl Fn(J) -> Result<T, E> + Sync + Send,
) -> Result<Vec<T>, E> {
    let jobs: Vec<J> = jobs.collect();
    if work < PARALLEL_WORK || jobs.len() < 2 {
        jobs.into_iter().map(run).collect()
    } else {
        jobs.into_par_iter().with_max_len(1).map(run).collect()
    }
}

/// `0..count` in consecutive ranges of `size`; the last may be shorter.
pub fn blocks(count: usize, size: usize) -> impl Iterator<Item = std::ops::Range<usize>> {
    (0..count).step_by(size).map(move |first| first..count.min(first + size))
}

/// Thread pools for tests.
#[cfg(test)]
pub mod testing {

    pub fn on_threads<T: Send>(count: usize, work: impl FnOnce() -> T + Send) -> T {
        rayon::ThreadPoolBuilder::new().num_threads(count).build().unwrap().install(work)
    }
}
