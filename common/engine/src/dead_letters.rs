//! Messages that workers gave up on.

use std::sync::Arc;

use linkmill_backend::{DeadLetter, Lane};
use linkmill_model::api::DeadLetterView;
use linkmill_store::{Bus, Error, Page, Result};

use crate::context::Context;

const MOST_LISTED: usize = 1000;

#[derive(Clone, Copy)]
pub struct DeadLetters<'a>(pub(crate) &'a Arc<Context>);

impl DeadLetters<'_> {
    pub async fn count(self) -> Result<u64> {
        let (count, _) = self.0.bus.queue().dead_letters(0).await?;
        Ok(count)
    }

    pub async fn list(self) -> Result<Page<DeadLetterView>> {
        let (_, items) = self.0.bus.queue().dead_letters(MOST_LISTED).await?;
        let view = |letter: DeadLetter| DeadLetterView {
            lane: letter.lane.name().into(),
            content: describe(&letter),
            reason: letter.reason,
        };
        Ok(Page { items, next: None }.map(view))
    }

    /// Tells how many went back to their queues.
    pub async fn replay(self) -> Result<usize> {
        Ok(self.0.bus.queue().replay_dead_letters().await?)
    }
}

fn describe(DeadLetter { lane, body, .. }: &DeadLetter) -> String {
    let described = match lane {
        Lane::Visits => Bus::read_visits(body)
            .map(|batch| format!("{} clicks from {}", batch.visits.entries.len(), batch.visits.start)),
        Lane::Clicks => Bus::read_clicks_of_format_1(body)
            .map(|batch| format!("{} clicks from {}", batch.clicks.count(), batch.clicks.start)),
        _ => Bus::read_chunk(body)
            .map(|message| format!("chunk {} of job {}", message.chunk.chunk, message.chunk.job)),
    };
    match described {
        Ok(description) => description,
        Err(Error::Newer(_)) => format!("{} bytes from a newer linkmill", body.len()),
        Err(_) => format!("{} bytes that cannot be read", body.len()),
    }
}
