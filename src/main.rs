use std::process::ExitCode;

#[global_allocator]
static ALLOCATOR: mls::app::Allocator = mls::app::Allocator;

fn main() -> ExitCode {
    mls::app::main()
}
