//! How much memory a script holds, and how much it may.
//!
//! A step that knows its size asks first. Growth in steps too small to ask is noticed by the
//! allocator, which counts what is held and raises the stop flag at the limit. A script that would
//! go far past it before its next checkpoint is ended instead of being given the memory.

use std::alloc::{GlobalAlloc, Layout};
use std::cell::Cell;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicIsize};
use std::time::Duration;

use mimalloc::MiMalloc;
use sysinfo::System;

use crate::kernels::exec::monitor::Halt;
use crate::kernels::exec::{interrupt, room};

/// Any machine has room for this, so a short script never has to ask the system.
const SURELY_AVAILABLE: f64 = 64e6;
/// What mls needs for itself. It does not count towards the limit.
const OWN_USE: f64 = 4e6;
/// A thread keeps its own count up to this many bytes, since a shared one would slow allocation.
const UNREPORTED: isize = 1 << 17;
/// The balance of a thread that is starting or ending, which makes its next change be reported.
const UNTRACKED: isize = isize::MIN / 2;
/// How many times the limit a script may reach on its way to a checkpoint.
const OVERDRAFT: f64 = 1.1;
/// From this fraction of the limit on, freed memory goes back to the system at once. Kept for reuse,
/// it could double what the process takes.
const FRUGAL_FROM: f64 = 0.3;
/// Clearing a few huge pages can take longer than all the rest of a short script.
const HUGE_PAGES_FROM: f64 = 4e6;
const PAGE: usize = 4096;
const WORTH_GIVING_BACK: isize = 1 << 24;

static HELD: AtomicIsize = AtomicIsize::new(0);
/// The most that was held since memory was last given back.
static PEAK: AtomicIsize = AtomicIsize::new(0);
/// What was held when the running work began; the greatest number while none runs.
static HELD_AT_START: AtomicIsize = AtomicIsize::new(isize::MAX);
static WAS_EXCEEDED: AtomicBool = AtomicBool::new(false);
static LIMIT: OnceLock<f64> = OnceLock::new();
static IS_LIMIT_SOUGHT: AtomicBool = AtomicBool::new(false);

static LAST_RESORT: OnceLock<Box<dyn Fn() + Send + Sync>> = OnceLock::new();
static IS_FRUGAL: AtomicBool = AtomicBool::new(false);
static ARE_HUGE_PAGES_PUT_OFF: AtomicBool = AtomicBool::new(false);
static IS_ENDING: AtomicBool = AtomicBool::new(false);

thread_local! {
    static BALANCE: Cell<isize> = const { Cell::new(UNTRACKED) };
    static SETTLEMENT: Settlement = const { Settlement };
}

/// Reports a thread's balance when the thread ends.
struct Settlement;

impl Drop for Settlement {
    fn drop(&mut self) {
        HELD.fetch_add(BALANCE.replace(UNTRACKED), Relaxed);
    }
}

/// `end` is called in place of an allocation that passes the overdraft, and must not return.
pub fn set_last_resort(end: impl Fn() + Send + Sync + 'static) {
    LAST_RESORT.get_or_init(|| Box::new(end));
}

/// To be called before all else.
pub fn tune_allocator() {
    // It would give back a block of 32 MB as soon as that is freed, and a loop over long vectors
    // would then spend half its time on getting fresh pages.
    const LARGEST_KEPT_KIB: std::ffi::c_long = 1 << 18;
    mimalloc::option_set(mimalloc::sys::mi_option_arena_purge_immediate_size, LARGEST_KEPT_KIB);
    ARE_HUGE_PAGES_PUT_OFF.store(allow_huge_pages(false), Relaxed);
}

/// Tells whether they were allowed before.
fn allow_huge_pages(_are_allowed: bool) -> bool {
    cfg_select! {
        target_os = "linux" => {
            let were_allowed = rustix::thread::transparent_huge_pages_are_disabled() == Ok(false);
            rustix::thread::disable_transparent_huge_pages(!_are_allowed).is_ok() && were_allowed
        }
        _ => false,
    }
}

/// Replaces the machine's limit.
pub fn set_limit(bytes: f64) {
    LIMIT.get_or_init(|| bytes);
}

pub fn limit() -> f64 {
    IS_LIMIT_SOUGHT.store(true, Relaxed);
    *LIMIT.get_or_init(machine_limit)
}

/// Whether `bytes` more fit beside what is held.
pub fn reserve(bytes: f64) -> Result<(), Halt> {
    let held = HELD.load(Relaxed) as f64;
    if held + bytes <= SURELY_AVAILABLE && LIMIT.get().is_none() {
        return Ok(());
    }
    let limit = limit();
    Halt::unless_within(bytes, (ceiling(limit) - held).clamp(0.0, limit))
}

/// Runs `work` under the limit, and tells whether it was stopped for passing it.
pub fn watch<T>(work: impl FnOnce() -> T) -> (T, bool) {
    room::set_grantor(|bytes| reserve(bytes).inspect_err(|_| stop_at_limit()).is_ok());
    HELD_AT_START.store(HELD.load(Relaxed), Relaxed);
    let result = work();
    HELD_AT_START.store(isize::MAX, Relaxed);
    (result, WAS_EXCEEDED.swap(false, Relaxed))
}

/// Returns freed memory to the system, if there is much. The allocator would keep it for some
/// seconds, which suits a loop, and at an idle prompt for good.
pub fn give_back() {
    let held = HELD.load(Relaxed);
    if PEAK.load(Relaxed) - held > WORTH_GIVING_BACK {
        PEAK.store(held, Relaxed);
        mimalloc::collect(true);
    }
}

/// A prompt whose variables fill the memory must still have room for the line that clears one.
fn ceiling(limit: f64) -> f64 {
    limit.max(HELD_AT_START.load(Relaxed) as f64) + OWN_USE
}

/// Some is left for other programs, and for what the allocator wastes. A limit on the process also
/// counts its stacks and the addresses that the allocator only sets aside.
fn machine_limit() -> f64 {
    let mut system = System::new();
    system.refresh_memory();
    let sources = [
        (Some(system.total_memory()), 0.75),
        (system.cgroup_limits().map(|limits| limits.total_memory), 0.75),
        (process_limit(), 0.4),
    ];
    let usable =
        |(bytes, fraction): (Option<u64>, f64)| Some(bytes.filter(|&b| b > 0)? as f64 * fraction);
    sources.into_iter().filter_map(usable).fold(f64::INFINITY, f64::min)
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

/// mimalloc, under which large temporaries cost far less than under the system's, with a count.
pub struct Allocator;

// SAFETY: every call goes to mimalloc unchanged, and counting does not unwind.
#[allow(unsafe_code)]
unsafe impl GlobalAlloc for Allocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(taken(layout.size()), layout);
        unsafe { MiMalloc.alloc(layout) }
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        count(taken(layout.size()), layout);
        unsafe { MiMalloc.alloc_zeroed(layout) }
    }

    #[inline]
    unsafe fn realloc(&self, old: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        count(taken(size) - taken(layout.size()), layout);
        unsafe { MiMalloc.realloc(old, layout, size) }
    }

    #[inline]
    unsafe fn dealloc(&self, old: *mut u8, layout: Layout) {
        count(-taken(layout.size()), layout);
        unsafe { MiMalloc.dealloc(old, layout) }
    }
}

/// Sizes are rounded up by as much as an eighth. For small ones, asking would cost too much.
#[inline(always)]
fn taken(size: usize) -> isize {
    (if size > PAGE { mimalloc::good_size(size) } else { size }) as isize
}

#[inline(always)]
fn count(change: isize, layout: Layout) {
    // Only faer asks for whole pages: twice the size of the cache for each thread, hardly touched.
    if layout.align() >= PAGE {
        return;
    }
    let balance = BALANCE.get().wrapping_add(change);
    BALANCE.set(balance);
    if !(-UNREPORTED..UNREPORTED).contains(&balance) {
        report();
    }
}

#[cold]
#[inline(never)]
fn report() {
    let mut change = BALANCE.replace(0);
    if change < UNTRACKED / 2 {
        change -= UNTRACKED;
        if SETTLEMENT.try_with(|_| ()).is_err() {
            BALANCE.set(UNTRACKED);
        }
    }
    let held = HELD.fetch_add(change, Relaxed).wrapping_add(change);
    PEAK.fetch_max(held, Relaxed);
    let held = held as f64;
    if held > HUGE_PAGES_FROM && ARE_HUGE_PAGES_PUT_OFF.swap(false, Relaxed) {
        allow_huge_pages(true);
    }
    // Asking the system allocates, and so comes back here: only the first to get this far asks.
    if held > SURELY_AVAILABLE && !IS_LIMIT_SOUGHT.swap(true, Relaxed) {
        limit();
    }
    let Some(ceiling) = LIMIT.get().map(|&limit| ceiling(limit)) else { return };
    if held > FRUGAL_FROM * ceiling && !IS_FRUGAL.swap(true, Relaxed) {
        become_frugal(ceiling);
    }
    if change < UNREPORTED || held <= ceiling {
        return;
    }
    stop_at_limit();
    if let Some(end) = LAST_RESORT.get().filter(|_| held > OVERDRAFT * ceiling) {
        if !IS_ENDING.swap(true, Relaxed) {
            end();
        }
        // Another thread is ending the process.
        std::thread::sleep(Duration::from_millis(100));
    }
}

fn stop_at_limit() {
    WAS_EXCEEDED.store(true, Relaxed);
    interrupt::flag().store(true, Relaxed);
}

fn become_frugal(ceiling: f64) {
    mimalloc::option_set(mimalloc::sys::mi_option_purge_delay, 0);
    mimalloc::collect(true);
    // Huge pages make the gaps between blocks take memory too. Larger work needs their speed.
    if ceiling < 1e9 {
        ARE_HUGE_PAGES_PUT_OFF.store(false, Relaxed);
        allow_huge_pages(false);
    }
}
