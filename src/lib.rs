//! The `linkmill` executable: its settings, the wiring of its roles, and its client commands.

mod cli;
mod client;
mod data_dir;
mod restore;
pub mod server;
mod store_folder;
mod upgrade;

pub use cli::Cli;

/// Every client that speaks TLS needs this first. Calling it again does nothing.
pub fn install_tls_provider() {
    #[expect(
        deprecated,
        reason = "it lacks only post-quantum key exchange, and builds far faster than aws-lc"
    )]
    let _ = rustls::crypto::ring::default_provider().install_default();
}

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

/// An empty variable counts as one that is not set.
fn given(value: &Option<String>) -> Option<&str> {
    value.as_deref().filter(|value| !value.is_empty())
}
