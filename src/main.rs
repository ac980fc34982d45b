use std::process::ExitCode;

/// Large temporaries cost far less with this than with the system's allocator.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    mls::app::main()
}
