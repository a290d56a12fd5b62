//! Accepting connections, and letting go of them.

mod bodies;
mod connection;
mod listener;
mod liveness;

use std::sync::Arc;
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::time::{Instant, sleep, timeout};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

pub use self::connection::Server;
pub use self::listener::Listener;
use crate::visitor::{self, Peer};

const REFUSAL: &[u8] = b"HTTP/1.1 503 Service Unavailable\r\nretry-after: 1\r\ncache-control: no-store\r\n\
    connection: close\r\ncontent-length: 0\r\n\r\n";

pub async fn serve(server: &Arc<Server>, mut listener: impl Listener, stopping: &CancellationToken) {
    let (connections, refusals, closing) = (TaskTracker::new(), TaskTracker::new(), CancellationToken::new());
    let accept = async {
        let mut warn_from = Instant::now();
        for number in 0..usize::MAX {
            let (stream, peer) = match listener.accept().await {
                Ok(accepted) => accepted,
                Err(error) => {
                    tracing::warn!(%error, "could not accept a connection");
                    sleep(Duration::from_millis(50)).await;
                    continue;
                }
            };
            let address = peer.ip().to_canonical();
            let peer = Peer {
                address,
                is_trusted_proxy: visitor::is_trusted(&server.settings.trusted_proxies, address),
                number,
            };
            if connections.len() < server.settings.max_connections {
                connections.spawn(connection::serve(Arc::clone(server), stream, peer, closing.child_token()));
                continue;
            }
            if warn_from <= Instant::now() {
                tracing::warn!(connections = connections.len(), "refusing new connections");
                warn_from = Instant::now() + Duration::from_mins(1);
            }
            if refusals.len() < server.settings.max_refusals {
                refusals.spawn(timeout(Duration::from_secs(1), refuse(stream)));
            }
        }
    };
    // Load balancers need a moment to notice that it is no longer ready.
    let drain_delay = async {
        stopping.cancelled().await;
        sleep(server.settings.drain_delay).await;
    };
    tokio::select! {
        biased;
        () = drain_delay => {}
        () = accept => {}
    }
    drop(listener);
    closing.cancel();
    connections.close();
    if timeout(server.settings.drain_timeout / 2, connections.wait()).await.is_err() {
        tracing::warn!(connections = connections.len(), "stopping with requests unfinished");
    }
}

async fn refuse(mut stream: impl AsyncRead + AsyncWrite + Unpin) -> std::io::Result<()> {
    // Some clients take an answer that comes before their request for a broken connection.
    stream.read_u8().await?;
    stream.write_all(REFUSAL).await?;
    stream.shutdown().await?;
    // Closing with the request unread would reset the connection, and the answer with it.
    tokio::io::copy(&mut stream, &mut tokio::io::sink()).await?;
    Ok(())
}
