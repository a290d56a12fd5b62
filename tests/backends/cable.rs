//! A TCP proxy in front of a service, which a test can unplug or stall.

use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio_util::task::AbortOnDropHandle;
use url::Url;

#[derive(Clone, Copy, PartialEq)]
pub enum State {
    Working,
    /// Connections are closed.
    Unplugged,
    /// Connections stay open, and nothing passes.
    Stalled,
}

pub struct Cable {
    /// The service's URL, with the proxy's port.
    pub url: String,
    state: watch::Sender<State>,
    _acceptor: AbortOnDropHandle<()>,
}

impl Cable {
    pub async fn to(service: &str, state: State) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let mut url = Url::parse(service).unwrap();
        let port = url.port().unwrap();
        url.set_port(Some(listener.local_addr().unwrap().port())).unwrap();
        let (state, watcher) = watch::channel(state);
        let acceptor = tokio::spawn(async move {
            while let Ok((client, _)) = listener.accept().await {
                tokio::spawn(carry(client, port, watcher.clone()));
            }
        });
        Self { url: url.into(), state, _acceptor: AbortOnDropHandle::new(acceptor) }
    }

    pub fn set(&self, state: State) {
        self.state.send_replace(state);
    }
}

async fn carry(mut client: TcpStream, port: u16, mut state: watch::Receiver<State>) {
    let mut server = TcpStream::connect(("127.0.0.1", port)).await.unwrap();
    tokio::select! {
        biased;
        _ = state.wait_for(|state| *state != State::Working) => {}
        _ = tokio::io::copy_bidirectional(&mut client, &mut server) => return,
    }
    state.wait_for(|state| *state != State::Stalled).await.ok();
}
