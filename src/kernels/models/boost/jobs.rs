//! Parallel steps of a few microseconds, of which a tree takes dozens.

use rayon::prelude::*;

/// The steps that repay a second thread which is already awake.
const SHARED_WORK: usize = 1 << 14;
/// Work that is enough for any number of threads.
pub const MUCH: usize = usize::MAX / 2;

/// Runs `work` on a thread of the pool, which hands out jobs without going to sleep. `step` is the
/// size of its greatest parallel step.
pub fn in_pool<T: Send>(step: usize, work: impl FnOnce() -> T + Send) -> T {
    if step < SHARED_WORK { work() } else { rayon::scope(|_| work()) }
}

/// The threads that so much work can use.
pub fn threads_for(work: usize) -> usize {
    let is_shared = work >= SHARED_WORK && rayon::current_thread_index().is_some();
    if is_shared { rayon::current_num_threads().min(2 * work / SHARED_WORK) } else { 1 }
}

/// `run` of each job and its position, in order. `work` estimates the steps of them all.
pub fn each<J: Send, T: Send>(
    jobs: &mut [J],
    work: usize,
    run: impl Fn(usize, &mut J) -> T + Sync,
) -> Vec<T> {
    let run = |(place, job): (usize, &mut J)| run(place, job);
    if jobs.len() < 2 || threads_for(work) < 2 {
        jobs.iter_mut().enumerate().map(run).collect()
    } else {
        let most_together = jobs.len().div_ceil(4 * rayon::current_num_threads());
        jobs.par_iter_mut().enumerate().with_max_len(most_together).map(run).collect()
    }
}
