//! Any file with a right checksum is refused, or gives a value that can be shown and used.

#![no_main]

use std::cell::RefCell;

use mls_fuzz::Script;

const CODE: &str = include_str!("../../tests/saved/use.mls");

thread_local!(static SCRIPT: RefCell<Script> = RefCell::new(Script::new(CODE, "use_file")));

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    let Some((body, _)) = file.split_last_chunk::<4>() else { return };
    SCRIPT.with_borrow_mut(|script| {
        script.set_file([body, &crc32fast::hash(body).to_le_bytes()].concat());
        script.call("any.mlsd");
    });
});
