//! mls, a small scripting language for machine learning.
//!
//! Each layer imports only from those after it: `app`, `tools`, `library`, `models`, `runtime`,
//! `view`, `data`, and then `kernels` and `syntax`, which stand alone. `docs/architecture.md` has
//! the map.

#[cfg(all(panic = "abort", not(target_family = "wasm")))]
compile_error!(
    "mls stops work by unwinding, so Ctrl-C would end the prompt under `panic = \"abort\"`"
);

#[cfg(feature = "app")]
pub mod app;
pub mod data;
pub mod kernels;
pub mod library;
pub mod models;
pub mod runtime;
pub mod syntax;
pub mod tools;
pub mod view;
