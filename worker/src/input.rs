//! Reading what a chunk's rows ask for.

use linkmill_engine::Engine;
use linkmill_model::job::{ChunkMessage, Job, Manifest, Task};
use linkmill_model::{RowAction, RowCreation};
use linkmill_store::repo::jobs;
use linkmill_store::{Result, with_retries};

use crate::rows::RowActions;

/// A single link has none.
pub async fn manifest_of(engine: &Engine, job: &Job) -> Result<Option<Manifest>> {
    if !matches!(job.task, Task::Rows { .. }) {
        return Ok(None);
    }
    with_retries(|| jobs::manifest(engine.db(), job.id)).await.map(Some)
}

pub async fn actions_of(
    engine: &Engine,
    job: &Job,
    manifest: Option<&Manifest>,
    chunk: u32,
) -> Result<RowActions> {
    Ok(match (manifest, &job.task) {
        (Some(manifest), _) => {
            let rows = with_retries(|| jobs::input(engine.db(), job.id, chunk)).await?;
            rows.iter().map(|row| linkmill_files::interpret(manifest, row, job.created_at)).collect()
        }
        (None, Task::Link { draft, .. }) => {
            vec![Ok(RowAction::Create(RowCreation::of_one((**draft).clone())))]
        }
        (None, _) => Vec::new(),
    })
}

/// The number of the chunk's first row, and how many it has. A single link has no manifest.
pub fn rows_of(manifest: Option<&Manifest>, chunk: &ChunkMessage) -> (u32, usize) {
    manifest.and_then(|manifest| manifest.rows_of(chunk.chunk)).unwrap_or((1, 1))
}
