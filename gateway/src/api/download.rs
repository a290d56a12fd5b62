//! Streaming a file that is written on a thread of its own.

use std::io::{self, Write};
use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use futures_util::{StreamExt, stream};
use http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use linkmill_engine::Threads;
use linkmill_model::{Code, Problem};
use tokio::sync::mpsc;

use super::state::Api;
use crate::problem::Answer;

/// A client has to take one in every idle timeout.
const PIECE_BYTES: usize = 128 << 10;

/// Hands pieces to the response, and waits while the client is slower than the writer.
pub struct Pipe {
    pieces: mpsc::Sender<Piece>,
    idle_timeout: Duration,
    threads: Arc<dyn Threads>,
}

enum Piece {
    Bytes(Bytes),
    End(Result<(), Problem>),
}

impl Pipe {
    pub fn is_closed(&self) -> impl Fn() -> bool + use<> {
        let pieces = self.pieces.clone();
        move || pieces.is_closed()
    }
}

impl Write for Pipe {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let bytes = &bytes[..bytes.len().min(PIECE_BYTES)];
        let send = self.pieces.send_timeout(Piece::Bytes(Bytes::copy_from_slice(bytes)), self.idle_timeout);
        self.threads.block_on(send).map(|()| bytes.len()).map_err(|_| io::ErrorKind::BrokenPipe.into())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// An error before the first byte becomes a problem. A later one cuts the connection, so that half a
/// file is never taken for a whole one. The permit is kept for as long as the file is being written.
pub async fn download(
    api: &Api,
    permit: impl Send + 'static,
    media_type: &'static str,
    file_name: &str,
    write: impl AsyncFnOnce(Pipe) -> linkmill_store::Result<()> + Send + 'static,
) -> Answer<Response> {
    let (sender, mut pieces) = mpsc::channel(8);
    let threads = Arc::clone(api.engine.threads());
    let pipe = Pipe {
        pieces: sender.clone(),
        idle_timeout: api.settings.idle_timeout,
        threads: Arc::clone(&threads),
    };
    api.engine.threads().spawn(Box::new(move || {
        let written = threads.block_on(write(pipe)).map_err(Problem::from);
        drop(permit);
        let _ = threads.block_on(sender.send(Piece::End(written)));
    }));

    let broke_off = || Code::Internal.because("the download broke off");
    let first = match pieces.recv().await.ok_or_else(broke_off)? {
        Piece::End(Err(problem)) => return Err(problem.into()),
        piece => piece,
    };
    let rest = stream::poll_fn(move |context| pieces.poll_recv(context));
    let all = stream::iter([first]).chain(rest).chain(stream::iter([Piece::End(Err(broke_off()))]));
    let body = all.scan((), |(), piece| {
        std::future::ready(match piece {
            Piece::Bytes(bytes) => Some(Ok(bytes)),
            Piece::End(ending) => ending.err().map(Err),
        })
    });
    let disposition = format!("attachment; filename=\"{file_name}\"");
    Ok(([(CONTENT_TYPE, media_type), (CONTENT_DISPOSITION, &disposition)], Body::from_stream(body))
        .into_response())
}
