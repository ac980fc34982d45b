//! Any bytes are refused, or give a table that can be written again.

#![no_main]

use mls::data::files::ReadOptions;
use mls::data::files::csv::{self, WriteOptions};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let monitor = mls_fuzz::sandbox();
    _ = csv::read_baskets(bytes, None, None, &*monitor);
    let told = ReadOptions {
        header: Some(0),
        skip_footer: Some(1),
        encoding: Some("cp949".to_owned()),
        ..ReadOptions::default()
    };
    for options in [ReadOptions::default(), told] {
        if let Ok(table) = csv::read(bytes, &options, &*monitor) {
            _ = csv::write(
                &table,
                &WriteOptions { bom: None, encoding: None, guard: true },
                &*monitor,
            );
        }
    }
});
