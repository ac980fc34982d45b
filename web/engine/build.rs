//! Caps the module's memory. A browser may close a tab that takes more, and with a cap it is the
//! allocation that fails, which the page can explain.

fn main() {
    if std::env::var("CARGO_CFG_TARGET_FAMILY").is_ok_and(|family| family == "wasm") {
        println!("cargo::rustc-link-arg-cdylib=--max-memory={}", 2_u64 << 30);
    }
}
