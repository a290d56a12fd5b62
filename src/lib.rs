//! The `linkmill` executable: its settings, the wiring of its roles, and its client commands.

mod cli;
mod client;
mod data_dir;
mod restore;
pub mod server;

pub use cli::Cli;

/// Resolves on Ctrl-C or SIGTERM. From the call on, those no longer end the process by themselves.
fn interrupted() -> std::io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}
