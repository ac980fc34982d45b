//! Any text is refused as a formula, or expanded against a table and fitted.

#![no_main]

use std::cell::RefCell;

use mls_fuzz::Script;

const CODE: &str = r#"
rows = table({
  y: [3, 1, 4, 1, 5, 9], a: [2, 7, 1, 8, 2, 8], b: [0, -1, 1, 2, 0.5, 3],
  g: ["p", "q", "p", "r", "q", "r"], d: date_range(date("2024-01-30"), count = 6),
})
fn fit(written) {
  parsed = formula(written)
  [text(parsed), predict(regress(rows, parsed, ridge = 1), rows)]
}"#;

thread_local!(static SCRIPT: RefCell<Script> = RefCell::new(Script::new(CODE, "fit")));

libfuzzer_sys::fuzz_target!(|text: &str| SCRIPT.with_borrow_mut(|script| script.call(text)));
