//! Any text is lexed, parsed and checked, and each mistake in it can be drawn. If it parses, it can
//! be formatted, and a second formatting changes nothing.

#![no_main]

use mls::runtime::{CallLimits, Session};
use mls::syntax::{Source, format, is_incomplete, parse, render};

libfuzzer_sys::fuzz_target!(|text: &str| Session::with_stack(CallLimits::NATIVE, || check(text)));

fn check(text: &str) {
    is_incomplete(text);
    let mut session = mls_fuzz::session(mls_fuzz::sandbox());
    for mistake in session.check("any.mls", text).err().unwrap_or_default() {
        assert!(render(&mistake, &session.machine.sources, false).starts_with("Error: "));
    }
    let source = Source::detached(text);
    if parse(&source).is_ok() {
        let formatted = format(&source).expect("what parses can be formatted");
        assert_eq!(format(&Source::detached(&formatted)).ok(), Some(formatted));
    }
}
