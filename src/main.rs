use std::process::ExitCode;

/// The service allocates many small messages on one thread and frees them on another, which glibc does slowly.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    campaign_ledger::cli::main()
}
