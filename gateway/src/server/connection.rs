//! One connection: its requests go to the redirect handler or to the API.

use std::convert::Infallible;
use std::future::ready;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use axum::Router;
use axum::body::Body;
use axum::response::Response;
use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Either};
use http::{Request, Uri};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use linkmill_model::Key;
use tokio::net::TcpStream;
use tokio_util::sync::CancellationToken;
use tower_service::Service as _;

use super::bodies::{RequestBody, ResponseBody};
use crate::app::{App, Peer, Service};
use crate::redirect;

/// The most that a request's head may have, and that a connection buffers.
const BUFFER_BYTES: usize = 64 << 10;
const CHECKS_IN_A_TIMEOUT: u32 = 4;

/// Tells a client that has stalled from one that waits for the server. It is cheaper than hyper's
/// own timeout, which sets a timer for every request.
#[derive(Default)]
pub struct Liveness {
    has_moved: AtomicBool,
    is_servers_turn: AtomicBool,
}

impl Liveness {
    pub fn note(&self, is_servers_turn: bool) {
        self.has_moved.store(true, Relaxed);
        self.is_servers_turn.store(is_servers_turn, Relaxed);
    }

    async fn until_stalled(&self, timeout: std::time::Duration) {
        let mut quiet_checks = 0;
        while quiet_checks < CHECKS_IN_A_TIMEOUT {
            tokio::time::sleep(timeout / CHECKS_IN_A_TIMEOUT).await;
            let is_alive = self.has_moved.swap(false, Relaxed) || self.is_servers_turn.load(Relaxed);
            quiet_checks = if is_alive { 0 } else { quiet_checks + 1 };
        }
    }
}

pub async fn serve(app: Arc<App>, router: Router, stream: TcpStream, peer: Peer, closing: CancellationToken) {
    let _ = stream.set_nodelay(true);
    let liveness = Arc::new(Liveness::default());
    let service =
        service_fn(|request: Request<Incoming>| {
            let is_visit = app.settings.service != Service::Operations
                && !Key::is_reserved(request.uri().path().trim_start_matches('/'));
            let request = if is_visit { redirect::answer_at_once(&app, peer, request) } else { Err(request) };
            liveness.note(request.is_err());
            match request {
                Ok(response) => Either::Left(ready(Ok::<_, Infallible>(response))),
                Err(request) => {
                    let request =
                        request.map(|body| Body::new(RequestBody::new(body, app.settings.idle_timeout)));
                    let answer = if is_visit {
                        redirect::answer(Arc::clone(&app), peer, request).boxed()
                    } else {
                        call_api(&router, peer, request)
                    };
                    let liveness = Arc::clone(&liveness);
                    Either::Right(answer.map(|response| {
                        Ok(response.map(|body| Body::new(ResponseBody::new(body, liveness))))
                    }))
                }
            }
        });

    app.metrics.connections.inc();
    let mut builder = http1::Builder::new();
    let mut connection = pin!(
        builder.max_buf_size(BUFFER_BYTES).writev(false).serve_connection(TokioIo::new(stream), service)
    );
    let mut stalled = pin!(liveness.until_stalled(app.settings.idle_timeout));
    let is_closing = tokio::select! {
        biased;
        _ = &mut connection => false,
        () = &mut stalled => false,
        () = closing.cancelled() => true,
    };
    if is_closing {
        connection.as_mut().graceful_shutdown();
        let _ = connection.await;
    }
    app.metrics.connections.dec();
}

fn call_api(router: &Router, peer: Peer, mut request: Request<Body>) -> BoxFuture<'static, Response> {
    if let Some(uri) = without_trailing_slash(request.uri()) {
        *request.uri_mut() = uri;
    }
    request.extensions_mut().insert(peer);
    router.clone().call(request).map(|Ok(response)| response).boxed()
}

fn without_trailing_slash(uri: &Uri) -> Option<Uri> {
    let path = uri.path().strip_suffix('/')?;
    uri.query().map_or_else(|| path.parse(), |query| format!("{path}?{query}").parse()).ok()
}
