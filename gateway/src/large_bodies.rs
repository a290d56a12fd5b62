//! A large request or answer that is not streamed counts against its workspace's share of memory, for as long as
//! the client takes to send or read it.

use std::convert::Infallible;
use std::pin::Pin;
use std::sync::{Arc, OnceLock};
use std::task::{Context, Poll};

use axum::body::{Body, HttpBody, to_bytes};
use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use hyper::body::{Frame, SizeHint};
use linkmill_engine::{Engine, Share};
use linkmill_model::{Problem, WorkspaceName, limits};

use crate::problem::ApiError;

/// A connection buffers this much anyway.
const SMALL_BYTES: usize = 64 << 10;
const STRANGERS_BYTES: usize = 4 << 10;

/// Whose share a request draws on. It is set once the caller is known.
#[derive(Clone, Default)]
pub struct Account(Arc<OnceLock<(Engine, WorkspaceName)>>);

impl Account {
    pub fn open(&self, engine: &Engine, workspace: &WorkspaceName) {
        self.0.get_or_init(|| (engine.clone(), workspace.clone()));
    }

    /// Whoever is not known yet has no share to draw on.
    pub fn largest_body(&self) -> usize {
        if self.0.get().is_some() { limits::BODY_BYTES } else { STRANGERS_BYTES }
    }

    pub async fn take(&self, bytes: usize) -> Result<Option<Share>, Problem> {
        let Some((engine, workspace)) = self.0.get().filter(|_| bytes > SMALL_BYTES) else { return Ok(None) };
        engine.permits().body(workspace, bytes).await.map(Some)
    }

    /// Only for the answer to a read, since it may be replaced by a refusal.
    pub async fn hold(&self, response: Response) -> Response {
        match self.take(response.body().size_hint().exact().unwrap_or(0) as usize).await {
            Ok(None) => response,
            Ok(Some(share)) => {
                let (head, body) = response.into_parts();
                let unsent = to_bytes(body, usize::MAX).await.unwrap_or_default();
                Response::from_parts(head, Body::new(HeldBody { unsent, _share: share }))
            }
            Err(problem) => ApiError::from(problem).into_response(),
        }
    }
}

/// It goes out in pieces. The connection would copy a whole body into its buffer, and keep that.
struct HeldBody {
    unsent: Bytes,
    _share: Share,
}

impl HttpBody for HeldBody {
    type Data = Bytes;
    type Error = Infallible;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        _: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Infallible>>> {
        let length = self.unsent.len().min(SMALL_BYTES);
        Poll::Ready((length > 0).then(|| Ok(Frame::data(self.unsent.split_to(length)))))
    }

    fn size_hint(&self) -> SizeHint {
        SizeHint::with_exact(self.unsent.len() as u64)
    }
}
