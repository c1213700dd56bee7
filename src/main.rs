use std::process::ExitCode;

/// The service allocates many small messages on one thread and frees them on another, which glibc does slowly.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// How long the allocator keeps freed memory, in milliseconds. With its own second, a long amendment nears its limit.
const PURGE_DELAY: std::ffi::c_long = 100;

fn main() -> ExitCode {
    mimalloc::option_set(mimalloc::sys::mi_option_purge_delay, PURGE_DELAY);
    campaign_ledger::cli::main()
}
