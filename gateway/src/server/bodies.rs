//! Bodies that cannot hold a connection for ever.

use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use bytes::Bytes;
use http_body_util::BodyExt;
use hyper::body::{Body, Frame, Incoming, SizeHint};
use linkmill_model::Code;
use tokio::time::{Instant, Sleep, sleep, timeout};

use super::liveness::Liveness;

/// How long the rest of a refused request is read for.
const LINGER: Duration = Duration::from_secs(10);
/// The time that each byte of a body may take, on average: it has to come at about 1 KB a second.
const TIME_FOR_A_BYTE: Duration = Duration::from_millis(1);

/// Fails with a [`linkmill_model::Problem`] when the client stops sending, or only drips.
pub struct RequestBody {
    body: Option<Incoming>,
    idle_timeout: Duration,
    /// How long the client may still keep the server waiting. Each byte adds to it, up to the idle timeout.
    patience: Duration,
    waiting: Option<Pin<Box<Sleep>>>,
}

impl RequestBody {
    pub fn new(body: Incoming, idle_timeout: Duration) -> Self {
        let body = Some(body).filter(|body| !body.is_end_stream());
        Self { body, idle_timeout, patience: idle_timeout, waiting: None }
    }
}

impl Body for RequestBody {
    type Data = Bytes;
    type Error = io::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<io::Result<Frame<Bytes>>>> {
        let Self { body, idle_timeout, patience, waiting } = &mut *self;
        let Some(incoming) = body else { return Poll::Ready(None) };
        let problem = match Pin::new(incoming).poll_frame(context) {
            Poll::Ready(Some(Ok(frame))) => {
                let left = waiting.take().map_or(*patience, |wait| wait.deadline() - Instant::now());
                let earned = TIME_FOR_A_BYTE * frame.data_ref().map_or(0, Bytes::len) as u32;
                *patience = (left + earned).min(*idle_timeout);
                return Poll::Ready(Some(Ok(frame)));
            }
            Poll::Ready(None) => None,
            Poll::Ready(Some(Err(_))) => {
                Some(Code::UploadIncomplete.because("the body ended before its announced end"))
            }
            Poll::Pending => {
                ready!(waiting.get_or_insert_with(|| Box::pin(sleep(*patience))).as_mut().poll(context));
                Some(Code::RequestTimeout.because(format!(
                    "the body came at less than 1 KB a second for {} s or more",
                    idle_timeout.as_secs()
                )))
            }
        };
        *body = None;
        Poll::Ready(problem.map(|problem| Err(io::Error::other(problem))))
    }

    fn size_hint(&self) -> SizeHint {
        self.body.as_ref().map_or(SizeHint::with_exact(0), Body::size_hint)
    }
}

impl Drop for RequestBody {
    /// Many clients read the answer only once they have sent everything, and would otherwise see a
    /// reset in place of the reason for the refusal.
    fn drop(&mut self) {
        if let Some(mut body) = self.body.take().filter(|body| !body.is_end_stream()) {
            tokio::spawn(timeout(LINGER, async move { while let Some(Ok(_)) = body.frame().await {} }));
        }
    }
}

/// Tells the connection whether it is the server or the client that is being waited for.
pub struct ResponseBody {
    body: axum::body::Body,
    liveness: Arc<Liveness>,
}

impl ResponseBody {
    pub fn new(body: axum::body::Body, liveness: Arc<Liveness>) -> Self {
        liveness.note(false);
        liveness.is_answering.store(true, Relaxed);
        Self { body, liveness }
    }
}

impl Drop for ResponseBody {
    fn drop(&mut self) {
        self.liveness.is_answering.store(false, Relaxed);
    }
}

impl Body for ResponseBody {
    type Data = Bytes;
    type Error = axum::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, axum::Error>>> {
        let frame = Pin::new(&mut self.body).poll_frame(context);
        self.liveness.note(frame.is_pending());
        frame
    }

    fn is_end_stream(&self) -> bool {
        self.body.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}
