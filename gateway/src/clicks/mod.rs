//! Counting clicks without slowing redirects: a visit only adds to a buffer, and once a second
//! that is made into batches for the queue.

mod agents;
mod batches;
mod buffer;

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use linkmill_store::PackedClicks;
use tokio_util::sync::CancellationToken;

pub use agents::{AgentCache, is_prefetch, user_agent};
pub use buffer::ClickBuffer;

use crate::app::App;

const EVERY: Duration = Duration::from_secs(1);
/// While the queue is down. It holds several million clicks.
const WAITING_BYTES: usize = 64 << 20;
const BATCHES_IN_A_PUBLISH: usize = 32;

/// Publishes until `served`, and then until nothing is left. The caller sets the deadline for that.
pub async fn publish_until(app: Arc<App>, served: CancellationToken) {
    let mut waiting = VecDeque::new();
    loop {
        let is_last = served.run_until_cancelled(tokio::time::sleep(EVERY)).await.is_none();
        let hits = app.clicks.take();
        if !hits.is_empty() {
            let app = Arc::clone(&app);
            waiting.extend(
                tokio::task::spawn_blocking(move || batches::pack(&app, hits)).await.unwrap_or_default(),
            );
        }
        publish(&app, &mut waiting).await;
        if is_last && waiting.is_empty() {
            return;
        } else if is_last {
            tokio::time::sleep(EVERY / 4).await;
        }
    }
}

/// A batch is kept, unchanged, until it is confirmed. If it went out twice, its id shows that.
async fn publish(app: &App, waiting: &mut VecDeque<PackedClicks>) {
    while !waiting.is_empty() {
        let count = waiting.len().min(BATCHES_IN_A_PUBLISH);
        if app.bus.publish_clicks(&waiting.make_contiguous()[..count]).await.is_err() {
            break;
        }
        waiting.drain(..count);
    }
    let mut bytes: usize = waiting.iter().map(PackedClicks::size).sum();
    while bytes > WAITING_BYTES
        && let Some(newest) = waiting.pop_back()
    {
        bytes -= newest.size();
        app.metrics.clicks_dropped.inc_by(newest.clicks);
    }
    app.metrics.clicks_waiting.set(waiting.iter().map(|batch| batch.clicks as i64).sum());
}
