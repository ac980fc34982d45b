//! Asking for memory where there is no `Monitor`: in the copies that all work shares.
//!
//! The allocator notices every request that passes the limit, but cannot refuse it, and a copy has no
//! checkpoint before it has filled its pages. So a large one asks here, and unwinds if refused.

use std::borrow::Cow;
use std::sync::OnceLock;

use super::interrupt;

/// Less than this is left to the allocator's count.
const LARGE_BYTES: usize = 1 << 19;

static GRANTOR: OnceLock<fn(f64) -> bool> = OnceLock::new();

/// `grants` says whether so many more bytes fit, and raises the stop flag if they do not.
pub fn set_grantor(grants: fn(f64) -> bool) {
    GRANTOR.get_or_init(|| grants);
}

/// Returns only if there is room for `count` values of `T`.
#[inline]
pub fn ask<T>(count: usize) {
    let bytes = count.saturating_mul(size_of::<T>());
    if bytes >= LARGE_BYTES && GRANTOR.get().is_some_and(|grants| !grants(bytes as f64)) {
        interrupt::checkpoint();
    }
}

#[inline]
pub fn copy_of<T: Clone>(items: &[T]) -> Vec<T> {
    ask::<T>(items.len());
    items.to_vec()
}

pub fn owned<T: Clone>(items: Cow<[T]>) -> Vec<T> {
    match items {
        Cow::Borrowed(items) => copy_of(items),
        Cow::Owned(items) => items,
    }
}

#[inline]
pub fn filled<T: Clone>(value: T, count: usize) -> Vec<T> {
    ask::<T>(count);
    vec![value; count]
}

#[inline]
pub fn with_capacity<T>(count: usize) -> Vec<T> {
    ask::<T>(count);
    Vec::with_capacity(count)
}

/// `collect`, for an iterator that knows its length.
#[inline]
pub fn collect<T>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let items = items.into_iter();
    ask::<T>(items.size_hint().0);
    items.collect()
}
