//! One connection: its requests go to the redirect handler or to the API.

use std::convert::Infallible;
use std::future::ready;
use std::pin::pin;
use std::sync::Arc;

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
use prometheus_client::metrics::gauge::Gauge;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio_util::sync::CancellationToken;
use tower_service::Service as _;

use super::bodies::{RequestBody, ResponseBody};
use super::liveness::Liveness;
use crate::redirect::{self, Redirects};
use crate::settings::{GatewaySettings, Serves};
use crate::visitor::Peer;

/// The most that a request's head may have, and that a connection buffers.
const BUFFER_BYTES: usize = 64 << 10;

/// What connections share.
pub struct Server {
    pub settings: Arc<GatewaySettings>,
    pub redirects: Arc<Redirects>,
    pub router: Router,
    pub connections: Gauge,
}

pub async fn serve(
    server: Arc<Server>,
    stream: impl AsyncRead + AsyncWrite + Unpin,
    peer: Peer,
    closing: CancellationToken,
) {
    let liveness = Arc::new(Liveness::default());
    let service = service_fn(|request| answer(&server, &liveness, peer, request).map(Ok::<_, Infallible>));

    server.connections.inc();
    let mut builder = http1::Builder::new();
    let mut connection = pin!(
        builder.max_buf_size(BUFFER_BYTES).writev(false).serve_connection(TokioIo::new(stream), service)
    );
    let is_crowded = || server.connections.get() as usize * 8 > server.settings.max_connections * 7;
    let mut stalled = pin!(liveness.until_stalled(server.settings.idle_timeout, is_crowded));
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
    server.connections.dec();
}

/// The hot path's answer is ready at once, and its future needs no allocation.
fn answer(
    server: &Server,
    liveness: &Arc<Liveness>,
    peer: Peer,
    mut request: Request<Incoming>,
) -> impl Future<Output = Response> + use<> {
    let is_visit =
        server.settings.serves == Serves::Everything && redirect::is_visit(&server.redirects, &request);
    if is_visit {
        match redirect::answer_at_once(&server.redirects, peer, request) {
            Ok(response) => {
                liveness.note(false);
                return Either::Left(ready(response));
            }
            Err(unanswered) => request = unanswered,
        }
    }

    liveness.note(true);
    let request = request.map(|body| Body::new(RequestBody::new(body, server.settings.idle_timeout)));
    let response = if is_visit {
        redirect::answer(Arc::clone(&server.redirects), peer, request).boxed()
    } else {
        call_api(&server.router, peer, request)
    };
    let liveness = Arc::clone(liveness);
    Either::Right(response.map(|response| response.map(|body| Body::new(ResponseBody::new(body, liveness)))))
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
