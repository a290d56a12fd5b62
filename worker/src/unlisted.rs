//! Finding the links that a second worker on a chunk made, and died before it listed them.
//!
//! Erasures and a campaign's deletion know links only by the lists. The keys follow from the rows, so the chunk
//! is gone through once more, without claiming any.

use std::collections::BTreeSet;

use linkmill_engine::Engine;
use linkmill_model::job::{ChunkMessage, Job, JobId, Mode};
use linkmill_model::{Time, WorkspaceName};
use linkmill_store::repo::links::Serials;
use linkmill_store::{Error, Result, keys};

use crate::create::links_made_earlier;
use crate::input::{actions_of, manifest_of, rows_of};
use crate::rows::ChunkContext;

pub async fn list_all(engine: &Engine, workspace: &WorkspaceName, submitted_before: Time) -> Result<()> {
    for (job, chunks) in engine.jobs().replayed_before(workspace, submitted_before).await? {
        list_in_chunks(engine, &job, chunks).await?;
    }
    Ok(())
}

pub async fn list_and_erase_job(engine: &Engine, workspace: &WorkspaceName, id: JobId) -> Result<()> {
    let Some(job) = engine.db().get(&keys::job(workspace, id)).await? else { return Ok(()) };
    list_in_chunks(engine, &job, engine.jobs().replayed_chunks(&job).await?).await?;
    engine.jobs().erase_now(None, &job).await.map(drop)
}

async fn list_in_chunks(engine: &Engine, job: &Job, chunks: BTreeSet<u32>) -> Result<()> {
    let serials = Serials::default();
    for chunk in chunks {
        match list_those_of(engine, &serials, job, &job.message(chunk)).await {
            // Rows that are damaged, or have just been erased, lead to no link.
            Ok(()) | Err(Error::Corrupt(_)) => {}
            Err(error) => return Err(error),
        }
    }
    Ok(())
}

async fn list_those_of(engine: &Engine, serials: &Serials, job: &Job, chunk: &ChunkMessage) -> Result<()> {
    let manifest = manifest_of(engine, job).await?;
    if manifest.as_ref().is_some_and(|manifest| manifest.mode == Mode::Update) {
        return Ok(());
    }
    let ((first_row, _), config) = (rows_of(manifest.as_ref(), chunk), engine.config().fresh().await?);
    let context = ChunkContext { engine, job, chunk, config: &config, first_row, is_replay: true };
    let actions = actions_of(engine, job, manifest.as_ref(), chunk.chunk).await?;
    let made = links_made_earlier(&context, serials, actions).await?;
    engine.jobs().add_to_lists(chunk, &made, job.created_at, true).await.map(drop)
}
