//! From a URL or a file to working short links.

mod bulk_jobs;
mod command_line;
pub mod in_process;
mod kills;
mod leftovers;
mod planned_failures;
mod single_links;
mod start_up;

pub use in_process::InProcess;
