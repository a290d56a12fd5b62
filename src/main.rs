use std::process::ExitCode;

use linkmill::Cli;

/// Rows make many small allocations on one thread that are freed on another, which it handles well.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    Cli::from_environment().run()
}
